"""TOML documents, and where each of their keys came from."""

import contextlib
import itertools
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grouser.files import library, limits
from grouser.files.confinement import OUTSIDE, is_readable
from grouser.files.errors import InputError, KeyPath, Refusal, shown
from grouser.files.foreign import refuse_as_document
from grouser.files.names import split_part
from grouser.files.text import read_text
from grouser.files.xml import is_xml

Document = dict[str, Any]

_ABSENT = object()
_HEADER = re.compile(r"\s*(\[\[?)([^\[\]=]+)\]")
_PLACE = re.compile(r"[0-9]{1,6}")
_KEY = re.compile(r"\s*+([\w\-.\"' ]+)=")
_KEY_PART = r"""(?:[\w\-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[{{,])[\[ \t]*+(?:{_KEY_PART}){{{limits.NESTING}}}", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """A document with its origin, so that a fault at any key can be pointed at."""

    name: str
    data: Document
    folder: Path = field(default_factory=Path)  # files named in the document are relative to it
    text: str = ""
    prefix: KeyPath = ()  # where `data` stands within `text`
    options: Mapping[KeyPath, str] = field(default_factory=dict)  # keys that options set, and those options
    files: dict[str, Path] = field(default_factory=dict)  # filled by validation: each file name as written

    def within(self, *path: str) -> "Source":
        """Return the table at `path`, as a source of its own."""
        options = {key[len(path) :]: v for key, v in self.options.items() if key[: len(path)] == path}
        data = value_at(self.data, path)
        return replace(self, data=data, prefix=self.prefix + path, options=options, files={})

    def changed(self, path: KeyPath, value: Any, option: str) -> "Source":
        """Return a copy in which `option` has set the key at `path`."""
        _check_nesting(value, option, len(path))
        if len(self.options) >= limits.CHANGES:
            raise InputError(f"{option}: over {limits.CHANGES} keys are set; write them into the file itself")
        try:
            data = _with_value(self.data, path, value)
        except Refusal as refusal:
            raise InputError(f"{option}: {refusal.problem}") from None
        return replace(self, data=data, options={**self.options, path: option})

    def file(self, name: str) -> Path:
        """Return the path of a file that the document names, with any sheet or columns after its #.

        A name that an option gave is relative to the working folder. `files` notes the file itself.
        """
        from_option = any(_key_of(value_at(self.data, key), name) is not None for key in self.options)
        file, part = split_part(name)
        path = (Path() if from_option else self.folder) / Path(file).expanduser()
        if not is_readable(path):
            raise self.error(_key_of(self.data, name) or (), OUTSIDE)
        self.files[name] = path
        return Path(f"{self.files[name]}{part}")

    def error(self, path: KeyPath, problem: str) -> InputError:
        value = value_at(self.data, path)
        is_shown = value is not _ABSENT and not isinstance(value, dict)
        key = ".".join(map(_shown_key, self.prefix + path))
        setting = f"{key} = {shown(value)}" if is_shown else key
        return InputError(": ".join(filter(None, (self.place(path), setting, problem))))

    @contextlib.contextmanager
    def blamed(self, *path: str | int) -> Iterator[None]:
        """Turn a `Refusal` of something under `path` into an error that names this source."""
        try:
            yield
        except Refusal as refusal:
            raise self.error(path + refusal.path, refusal.problem) from None

    def place(self, path: KeyPath) -> str:
        for key, option in reversed(list(self.options.items())):
            if _without_indices(path)[: len(_without_indices(key))] == _without_indices(key):
                return option
        line = _line_of(self.text, self.prefix + path)
        return f"{self.name}, line {line}" if line else self.name


def read_document(path: Path) -> Source:
    if is_xml(path):
        refuse_as_document(path)
        raise InputError(f"{path}: XML is read only as a vehicle or as a soil; after a vehicle, give a trial")
    try:
        text = library.read_entry(path) or read_text(path, limits.DOCUMENT_BYTES)
        return Source(str(path), parse_toml(text, str(path)), path.parent, text)
    except InputError:
        refuse_as_document(path)
        raise


def parse_toml(text: str, name: str) -> Document:
    # The parser's time grows with the square of a dotted key's length.
    if _LONG_KEY.search(text):
        raise _too_deep(name)
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        if "\xa0" in text:  # text copied from a web page has no-break spaces
            return parse_toml(text.replace("\xa0", " "), name)
        place = re.search(r"at line (\d+)", str(error))
        line = f" in {shown(text.split(chr(10))[int(place[1]) - 1].strip())}" if place else ""
        raise InputError(
            f"{name}: this is not valid TOML: {error}{line}; give each key once, and put text and values "
            'with units in straight quotes, as in mass = "9 t"'
        ) from None
    _check_nesting(data, name, 0)
    return data


def check_format(source: Source, newest: int) -> None:
    """Every stored document carries its version. One that a person typed without it counts as version 1."""
    version = source.data.get("format", 1)
    if type(version) is not int or version < 1:
        raise source.error(("format",), f"write format = {newest}")
    if version > newest:
        raise source.error(("format",), f"this Grouser reads formats up to {newest}; upgrade Grouser")


def value_at(data: Any, path: KeyPath) -> Any:
    for part in path:
        if isinstance(data, dict) and part == 0:
            continue  # a single table may stand for an array of one
        try:
            data = data[part] if isinstance(data, dict | list) else _ABSENT  # type: ignore[index]
        except (LookupError, TypeError):
            return _ABSENT
    return data


def has_key(data: Any, path: KeyPath) -> bool:
    return value_at(data, path) is not _ABSENT


def merged(base: Any, over: Any) -> Any:
    """Lay `over` on `base`. Tables merge key by key, and arrays of tables place by place."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merged(base.get(key), value) for key, value in over.items()}
    bases, overs = (value if isinstance(value, list) else [value] for value in (base, over))
    if overs and all(isinstance(item, dict) for item in bases + overs):
        return list(itertools.starmap(merged, itertools.zip_longest(bases, overs, fillvalue=Document())))
    return over


def patched(base: Any, change: Any) -> Any:
    """Put `change` in place of `base`, unless it is a table of places in that list, as dotted keys make one."""
    if isinstance(base, dict) and isinstance(change, dict):
        return base | {key: patched(base.get(key), value) for key, value in change.items()}
    if not (isinstance(base, list) and isinstance(change, dict) and _names_places(change)):
        return change
    for place, value in change.items():
        base = _with_value(base, (int(place),), patched(value_at(base, (int(place),)), value))
    return base


def _names_places(table: Mapping[str, Any]) -> bool:
    return bool(table) and all(_PLACE.fullmatch(key) for key in table)


def parse_key(dotted: str) -> KeyPath:
    return tuple(int(part) if _PLACE.fullmatch(part) else part for part in dotted.split("."))


def _with_value(data: Any, path: KeyPath, value: Any) -> Any:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(data, list):
        if isinstance(key, str) and len(data) == 1:
            return [_with_value(data[0], path, value)]
        if isinstance(key, str) or key >= len(data):
            raise Refusal(f"{shown(key)} is not a place in a list of {len(data)}; count from 0")
        return [_with_value(item, rest, value) if i == key else item for i, item in enumerate(data)]
    table = data if isinstance(data, dict) else {}
    if key == 0 and table and not _names_places(table):
        return _with_value(table, rest, value)
    return {**table, str(key): _with_value(table.get(str(key)), rest, value)}


def _key_of(value: Any, text: str) -> KeyPath | None:
    """Return the first key within `value` that holds the text."""
    if not isinstance(value, dict | list):
        return () if isinstance(value, str) and value == text else None
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (rest := _key_of(item, text)) is not None:
            return (key, *rest)
    return None


def _check_nesting(value: Any, name: str, depth: int) -> None:
    if depth > limits.NESTING:
        raise _too_deep(name)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, name, depth + 1)


def _shown_key(part: str | int) -> str:
    return str(part) if shown(part)[1:-1] == part or isinstance(part, int) else shown(part)


def _too_deep(name: str) -> InputError:
    return InputError(f"{name}: tables and arrays nest more than {limits.NESTING} deep; flatten them")


def _without_indices(path: KeyPath) -> KeyPath:
    return tuple(part for part in path if isinstance(part, str))


def _line_of(text: str, path: KeyPath) -> int:
    """Return the line of the header or key that shares the most of `path`, or 0."""

    def parts(dotted: str) -> KeyPath:
        return tuple(part.strip(" \"'") for part in dotted.split("."))

    best_line = best_length = 0
    table: KeyPath = ()
    array_lengths: dict[KeyPath, int] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if header := _HEADER.match(line):
            key = table = parts(header[2])
            if header[1] == "[[":
                array_lengths[key] = array_lengths.get(key, 0) + 1
                key = table = (*key, array_lengths[key] - 1)
        elif assignment := _KEY.match(line):
            key = table + parts(assignment[1])
        else:
            continue
        sought = path if any(isinstance(part, int) for part in key) else _without_indices(path)
        shared = min(len(key), len(sought))
        if key[:shared] == sought[:shared] and shared > best_length:
            best_line, best_length = number, shared
    return best_line
