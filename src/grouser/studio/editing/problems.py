"""Errors and warnings of the usual validation, each with the key and the line that it is about."""

import contextlib
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from grouser.files.cautions import collecting
from grouser.files.documents import Source, parse_toml
from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.files.names import file_of
from grouser.studio.editing.text.spans import TextSpans


class TextProblem(TypedDict):
    severity: str  # error or warning
    message: str  # as the command line prints it
    remedy: str  # the same, without the file and the key
    path: KeyPath | None
    line: int | None
    offer: NotRequired[tuple[str, Any]]  # the words of a button, and the value with which it mends the key


# Each error that has been made of the watched document: its message, its key, and the problem alone.
_blamed: ContextVar[list[tuple[str, KeyPath, str]]] = ContextVar("blamed")


class _WatchedSource(Source):
    def error(self, path: KeyPath, problem: str) -> InputError:
        error = super().error(path, problem)
        _blamed.get([]).append((str(error), self.prefix + path, problem))
        return error


class TextFindings:
    """The problems of one text. `source` must be what is validated, within `noting`."""

    def __init__(self, text: str, name: str) -> None:
        self.source = _WatchedSource(name, parse_toml(text, name), Path(name).parent, text)
        self.spans = TextSpans(text)
        self.problems: list[TextProblem] = []
        self._blamed: list[tuple[str, KeyPath, str]] = []

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Note the warnings of this block, and the error that ends it."""
        token = _blamed.set(self._blamed)
        with collecting() as warnings:
            try:
                with self.source.blamed():
                    yield
            except InputError as error:
                self.note(error)
            finally:
                _blamed.reset(token)
        for warning in warnings:
            self._add("warning", warning, warning, self._key_of_warning(warning))

    def note(self, error: InputError | Refusal) -> None:
        message = str(error)
        for own, path, problem in reversed(self._blamed):
            if own in message:  # a component's error ends with the place where it is used
                return self._add("error", message, problem if own == message else message, path)
        if message.startswith(f"{self.source.name}, [set]"):
            return self._add("error", message, message, ("set",))
        named = [
            path
            for path, value in _leaves(self.source.data, ())
            if isinstance(value, str) and value and re.search(_file_pattern(value), message)
        ]
        return self._add("error", message, message, named[0] if named else None)

    def _add(self, severity: str, message: str, remedy: str, path: KeyPath | None) -> None:
        if all(known["message"] != message for known in self.problems):
            line = self.spans.line_of(path) if path else None
            self.problems.append(
                TextProblem(severity=severity, message=message, remedy=remedy, path=path or None, line=line)
            )

    def _key_of_warning(self, warning: str) -> KeyPath | None:
        """A warning is only text, so find the value whose key or unit it quotes."""
        unit = re.match(r"The unit '(\w+)'", warning)
        for path, value in _leaves(self.source.data, ()):
            key = next(part for part in reversed(path) if isinstance(part, str))
            if unit and isinstance(value, str) and re.search(rf"\d.*(?<![A-Za-z]){unit[1]}\b", value):
                return path
            if re.search(
                rf"(?<!\w){re.escape(key)}( = |\b)" if "_" in key else rf"\b{re.escape(key)} = ", warning
            ):
                return path
        return None


def problems_of(text: str, name: str, read: Callable[[Source], object]) -> list[TextProblem]:
    """List what `read` refuses in a text or warns of."""
    try:
        findings = TextFindings(text, name)
    except InputError as error:
        return [syntax_problem(error, text)]
    with findings.noting():
        read(findings.source)
    return findings.problems


def syntax_problem(error: InputError, text: str) -> TextProblem:
    place = re.search(r"\(at (?:line (\d+)|end of document)", str(error))
    line = int(place[1] or text.rstrip().count("\n") + 1) if place else None
    remedy = str(error).partition(": ")[2]
    return TextProblem(severity="error", message=str(error), remedy=remedy, path=None, line=line)


def _file_pattern(value: str) -> str:
    """Match a message that begins with the file or the library entry that a value names."""
    return rf"^(?:[^:,]*[/\\])?{re.escape(file_of(value).name)}(?:\.toml)?[:,#]"


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, key))
    else:
        yield path, value
