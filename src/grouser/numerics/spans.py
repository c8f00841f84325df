"""Copying stretches of a model's state from and to a row of numbers, at once or when a kernel first needs them."""

from typing import Any

from grouser.numerics.compiling import inline
from grouser.numerics.intrinsics import copy_words, part
from grouser.numerics.structs import Array, Constants, Number, Rows, Scratch, Table


class Span(Constants):
    """Consecutive numbers of the model's state."""

    words: Rows[Number]
    column: int  # of the first, in a row


class PendingRow(Scratch):
    is_pending: int  # 1 while the tables still hold the numbers of another row
    first: int  # where the row begins


class LazyTables(Constants):
    """Large tables that are seldom used. A kernel must call `fetch` before it touches them.

    A world lends the spans and its rows. Elsewhere nothing is ever pending.
    """

    spans: Rows[Span]
    rows: Rows[Number]
    pending: PendingRow


class PackedLazyTables:
    """Each of `tables` is a table, or the view of one field of a table that is stored by column."""

    def __init__(self, *tables: Table[Any] | Array) -> None:
        self.tables = tables
        self.table = Table(LazyTables, pending=Table(PendingRow))


@inline
def load_spans(spans: Rows[Span], rows: Rows[Number], first: int) -> None:
    for span in spans:
        copy_words(part(rows, first + span.column, len(span.words)), span.words)


@inline
def store_spans(spans: Rows[Span], rows: Rows[Number], first: int) -> None:
    for span in spans:
        copy_words(span.words, part(rows, first + span.column, len(span.words)))


@inline
def fetch(lazy: LazyTables) -> None:
    if lazy.pending.is_pending:
        lazy.pending.is_pending = 0
        load_spans(lazy.spans, lazy.rows, lazy.pending.first)
