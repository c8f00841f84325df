"""Warnings about the input, raised wherever it is read and reported by whichever interface asked for it."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

log = logging.getLogger("grouser")

_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


def warn(text: str) -> None:
    """Add a warning, in whole sentences, to the run, simulation or world that is being set up or stepped.

    A text that is repeated counts once. If nothing collects warnings, the text is logged. A function whose result is
    cached must not call this, because its second caller would not be warned.
    """
    if not _collectors.get():
        log.warning("%s", text)
    for collected in _collectors.get():
        if text not in collected:
            collected.append(text)


@contextlib.contextmanager
def collecting(into: list[str] | None = None) -> Iterator[list[str]]:
    """Gather the warnings that are raised within this block, in a new list or at the end of a given one.

    A block that encloses this one gets them too.
    """
    collected = [] if into is None else into
    token = _collectors.set((*_collectors.get(), collected))
    try:
        yield collected
    finally:
        _collectors.reset(token)


@contextlib.contextmanager
def muted() -> Iterator[None]:
    """Drop the warnings of this block, which only repeats or rehearses what raises them elsewhere."""
    token = _collectors.set(([],))
    try:
        yield
    finally:
        _collectors.reset(token)


def raised_so_far() -> tuple[str, ...]:
    """Give the warnings that the innermost block has gathered."""
    return tuple(_collectors.get()[-1]) if _collectors.get() else ()
