"""Writing TOML with comments. No text of a user can end a comment or a string."""

import json
import math
import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_COLUMNS = 118
_LONGEST_NAME = 32  # which leaves room for the suffixes of its forces


@dataclass(eq=False)
class TomlTable:
    """A table of the file. `heading` has its brackets."""

    heading: str
    comment: str = ""
    lines: list[str] = field(default_factory=list)
    estimated: list[str] = field(default_factory=list)  # its keys that are estimates

    def add(self, key: str, value: Any, comment: str = "", estimated: str | bool = False) -> None:
        """Add a key. `estimated` marks it as an estimate, and may say how it was made."""
        if estimated:
            self.estimated.append(key)
            comment = "estimated" + (f" {estimated}" if isinstance(estimated, str) else "")
        self.lines.append(f"{key} = {_value(value)}" + (f"  # {_printable(comment)}" if comment else ""))

    def add_rows(self, key: str, rows: list[tuple[dict[str, Any], str]]) -> None:
        """Add an array of tables, each on a line with its comment."""
        if rows:
            self.lines += [
                f"{key} = [",
                *(f"    {_value(row)},  # {_printable(text)}" for row, text in rows),
                "]",
            ]

    def text(self) -> str:
        return "\n".join(filter(None, [*comment_lines(self.comment), self.heading, *self.lines]))


class Names:
    """Hands out names that a vehicle file accepts, each once, and as like the URDF's as they can be."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)

    def new(self, wanted: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", wanted)
        stem = (stem[-40:] if re.match("[A-Za-z]", stem[-40:]) else f"j_{stem[-38:]}")[:40]
        name, count = stem, 1
        while name in self._taken:
            count += 1
            name = f"{stem[:_LONGEST_NAME]}_{count}"
        self._taken.add(name)
        return name


def comment_lines(text: str, first: str = "# ", others: str = "# ") -> list[str]:
    return textwrap.wrap(
        _printable(text), _COLUMNS, initial_indent=first, subsequent_indent=others, break_on_hyphens=False
    )


def amount(value: float, unit: str, digits: int = 6) -> str:
    return f"{float(f'{value:.{digits}g}') + 0.0:.10g} {unit}"


def metres(value: float) -> str:
    return amount(round(float(value), 6), "m")


def degrees(angle: float) -> str:
    return amount(round(math.degrees(angle), 3), "deg")


def place(point: Any) -> list[float]:
    """Round lengths to a micrometre."""
    return [round(float(value), 6) + 0.0 for value in point]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _value(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(_printable(value), ensure_ascii=False)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(_value, value))}]"
    return f"{value + 0.0:.7g}"
