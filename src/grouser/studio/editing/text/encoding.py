"""Turning edited text back into a file's bytes, with the file's own encoding and line endings."""

import codecs
import contextlib
import difflib
import re
from collections import Counter
from pathlib import Path

from grouser.files.text import decoded

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UNMARKED = ("utf-8", "cp1252", "latin-1", "utf-16-le", "utf-16-be")
_ENDING = re.compile(r"\r\n|\r|\n")


def text_of(data: bytes, path: Path) -> str:
    """Read a file's bytes as the command line does, so that every line ends in a line feed."""
    return decoded(data, path) if data else ""


def encoded_like(text: str, original: bytes, path: Path) -> bytes:
    """Text that the file's encoding cannot hold is written as UTF-8."""
    old = text_of(original, path)
    if text == old:
        return original
    mark = next((mark for mark in _MARKS if original.startswith(mark)), b"")
    for encoding in (_MARKS[mark],) if mark else _UNMARKED:
        raw = original[len(mark) :].decode(encoding, errors="replace")
        if _ENDING.sub("\n", raw).removesuffix("\x1a") == old:
            text = _with_endings(text, old, _ENDING.findall(raw))
            with contextlib.suppress(UnicodeError):
                return mark + text.encode(encoding)
            break
    return text.encode()


def _with_endings(text: str, old: str, endings: list[str]) -> str:
    """A line keeps the ending that it had, and a new line gets the file's usual one."""
    usual = Counter(endings).most_common(1)[0][0] if endings else "\n"
    if len(set(endings)) < 2:
        return text.replace("\n", usual)
    *lines, rest = text.split("\n")
    chosen = [usual] * len(lines)
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(
        None, old.split("\n")[:-1], lines
    ).get_opcodes():
        if end - start == new_end - new_start:
            chosen[new_start:new_end] = endings[start:end]
    return "".join(line + ending for line, ending in zip(lines, chosen, strict=True)) + rest
