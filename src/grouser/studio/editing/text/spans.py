"""Where each table, key and value stands in a text that is known to be valid TOML."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from grouser.files.errors import KeyPath

# Groups are atomic and not possessive, since Python before 3.11.5 mismatches a possessive group.
_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"' + r"|'[^'\n]*+'"
_LONG_STRING = r'"""(?>(?:[^"\\]|\\[\s\S]|"(?!""))*)"{3,5}' + r"|'''[\s\S]*?'{3,5}"
_SCALAR = re.compile(
    rf"{_LONG_STRING}|{_STRING}|[^\s,\]}}#]++(?: \d[^\s,\]}}#]*+)?"
)  # a date may hold a space
_KEY_PART = re.compile(rf"[ \t\xa0]*+({_STRING}|[\w\-]++)[ \t\xa0]*+(\.?)")
_BLANK = re.compile(r"(?:\s++|#[^\n]*+)*")
_OPENING_COMMENT = re.compile(r"(?>(?:#[^\n]*+\n)+)(?=\s*\n|\Z)")


@dataclass
class TomlSpan:
    """A value with its key, an item of an array, or a header with the keys below it."""

    path: KeyPath
    start: int  # of the key, the item or the header
    value_start: int
    end: int  # of the value, or of a header's last line
    is_section: bool = False
    inner: list["TomlSpan"] = field(default_factory=list)

    def is_under(self, path: KeyPath) -> bool:
        return self.path[: len(path)] == path


class TextSpans:
    """The sections of a text, of which the first holds the keys above all headers."""

    def __init__(self, text: str) -> None:
        self.text = text
        opening = _OPENING_COMMENT.match(text)
        self.sections = [TomlSpan((), 0, 0, opening.end() if opening else 0, is_section=True)]
        self._counts: dict[KeyPath, int] = {}  # of the arrays of tables
        at = self.skip(0)
        while at < len(text):
            if text[at] == "[":
                self.sections.append(self._header(at))
            else:
                section = self.sections[-1]
                section.inner.append(self._pair(section.path, at))
                section.end = self.line_end(section.inner[-1].end)
            at = self.skip(self.sections[-1].end)
        self.by_path = {span.path: span for span, _ in self.walk()}

    def walk(self) -> Iterator[tuple[TomlSpan, TomlSpan | None]]:
        """Yield each span in the order of the text, with the one that holds it."""
        waiting: list[tuple[TomlSpan, TomlSpan | None]] = [
            (section, None) for section in reversed(self.sections)
        ]
        while waiting:
            span, holder = waiting.pop()
            yield span, holder
            waiting += [(inner, span) for inner in reversed(span.inner)]

    def has(self, path: KeyPath) -> bool:
        return path in self.by_path or any(span.is_under(path) for span in self.by_path.values())

    def line_of(self, path: KeyPath) -> int | None:
        """Give the line of the key, or else of the nearest table above it that the text has."""
        found: KeyPath = ()
        for part in path:
            if self.has((*found, part)):
                found += (part,)
            elif part != 0:  # a single value may stand for a list of one
                break
        starts = [span.start for span in self.by_path.values() if found and span.is_under(found)]
        return self.text.count("\n", 0, min(starts)) + 1 if starts else None

    def lines(self) -> list[tuple[KeyPath, int, int]]:
        """List each header and each key below one, with its first and last line."""
        ends = [match.start() for match in re.finditer("\n", self.text)]
        spans = [span for section in self.sections for span in (section, *section.inner) if span.path]
        return [(s.path, bisect_left(ends, s.start) + 1, bisect_left(ends, s.end - 1) + 1) for s in spans]

    def skip(self, at: int) -> int:
        """Pass over spaces, line ends and comments."""
        return _BLANK.match(self.text, at).end()  # type: ignore[union-attr]

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def line_end(self, at: int) -> int:
        return self.text.find("\n", at) + 1 or len(self.text)

    def _header(self, start: int) -> TomlSpan:
        is_array = self.text.startswith("[[", start)
        parts, at = self._key(start + 1 + is_array)
        path: KeyPath = ()
        for number, part in enumerate(parts, start=1):
            path += (part,)
            if is_array and number == len(parts):
                self._counts[path] = self._counts.get(path, 0) + 1
            if path in self._counts:
                path += (self._counts[path] - 1,)
        return TomlSpan(path, start, at + 1 + is_array, self.line_end(at), is_section=True)

    def _key(self, at: int) -> tuple[list[str], int]:
        parts = []
        while match := _KEY_PART.match(self.text, at):
            parts.append(tomllib.loads(f"k = {match[1]}")["k"] if match[1][0] in "\"'" else match[1])
            at = match.end()
            if not match[2]:
                break
        return parts, at

    def _pair(self, table: KeyPath, start: int) -> TomlSpan:
        parts, at = self._key(start)
        return self._value((*table, *parts), start, self.skip(at + 1))

    def _value(self, path: KeyPath, start: int, value_start: int) -> TomlSpan:
        text, span = self.text, TomlSpan(path, start, value_start, value_start)
        if text[value_start] not in "[{":
            span.end = _SCALAR.match(text, value_start).end()  # type: ignore[union-attr]
            return span
        at = self.skip(value_start + 1)
        while text[at] not in "]}":
            is_table = text[value_start] == "{"
            inner = self._pair(path, at) if is_table else self._value((*path, len(span.inner)), at, at)
            span.inner.append(inner)
            at = self.skip(inner.end)
            at = self.skip(at + 1) if text[at] == "," else at
        span.end = at + 1
        return span
