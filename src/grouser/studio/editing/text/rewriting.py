"""Making a TOML text say other data, with as few changes to it as that takes."""

from collections.abc import Iterator
from typing import Any, Literal

from grouser.files.documents import Document, parse_toml
from grouser.files.errors import InputError, KeyPath
from grouser.studio.editing.text import splicing
from grouser.studio.editing.text.spans import TextSpans, TomlSpan

_MOST_SPLICES = 8  # items that one list gains or loses; with more, a list in brackets is written anew

_Step = tuple[Literal["replace", "add", "insert", "remove", "wrap"], KeyPath, Any]


def rewritten(text: str, old: Document, data: Document, name: str) -> str:
    """The result is read again, so a text that cannot be changed safely is refused and never damaged."""
    spans = TextSpans(text)
    steps = list(_steps(spans, (), old, data))
    replaced = [(spans.by_path[path], value) for action, path, value in steps if action == "replace"]
    for span, value in sorted(replaced, key=lambda pair: -pair[0].start):
        text = (
            text[: span.value_start] + splicing.spelt(value, span.start < span.value_start) + text[span.end :]
        )
    for action, path, value in steps:
        if action == "add":
            text = splicing.with_key(TextSpans(text), path, value)
        elif action == "insert":
            text = splicing.with_list_item(TextSpans(text), path[:-1], int(path[-1]), value)
        elif action == "remove":
            text = splicing.without(TextSpans(text), path)
        elif action == "wrap":
            spans = TextSpans(text)
            text = splicing.as_list_of_one(spans, spans.by_path[path])
    try:
        is_right = is_same(_without_empty(parse_toml(text, name)), _without_empty(data))
    except InputError:
        is_right = False
    if not is_right:
        raise InputError(f"{name}: this change does not fit the way the file is written; make it in the text")
    return text


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells true from 1, and takes nan for nan."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and (one == other or repr(one) == repr(other))


def _without_empty(value: Any) -> Any:
    """A table that only its keys imply goes with the last of them."""
    if isinstance(value, dict):
        items = {key: _without_empty(item) for key, item in value.items()}
        return {key: item for key, item in items.items() if item not in ({}, [])}
    return list(map(_without_empty, value)) if isinstance(value, list) else value


def _steps(spans: TextSpans, path: KeyPath, old: Any, new: Any) -> Iterator[_Step]:
    if is_same(old, new):
        return
    span = spans.by_path.get(path)
    is_inline = span is not None and not span.is_section
    are_lists = isinstance(old, list) and isinstance(new, list)
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (("add", (*path, key), item) for key, item in new.items() if key not in old)
        for key in (key for key in old if key in new):
            yield from _steps(spans, (*path, key), old[key], new[key])
        yield from (("remove", (*path, key), None) for key in old if key not in new)
    elif span and is_inline and are_lists and len(new) > len(old) and _outgrows_its_line(spans, span, new):
        yield "replace", path, new
    elif are_lists and (abs(len(old) - len(new)) <= _MOST_SPLICES if is_inline else splicing.are_tables(new)):
        yield from _list_steps(spans, path, old, new)
    elif span and isinstance(old, dict) and splicing.are_tables(new):
        yield from _steps(spans, path, old, new[0])
        yield "wrap", path, None
        yield from (("insert", (*path, index), new[index]) for index in range(1, len(new)))
    elif is_inline:
        yield "replace", path, new
    else:
        yield "remove", path, None
        yield "add", path, new


def _outgrows_its_line(spans: TextSpans, span: TomlSpan, new: list[Any]) -> bool:
    """A list of points on one line gets a line for each, once that line would be too long."""
    is_one_line = "\n" not in spans.text[span.value_start : span.end]
    return is_one_line and "\n" in splicing.spelt(new, span.start < span.value_start)


def _list_steps(spans: TextSpans, path: KeyPath, old: list[Any], new: list[Any]) -> Iterator[_Step]:
    shared, kept = min(len(old), len(new)), 0  # `kept` items at the end are the same in both
    start = next((index for index in range(shared) if not is_same(old[index], new[index])), shared)
    while kept < shared - start and is_same(old[-1 - kept], new[-1 - kept]):
        kept += 1
    for index in range(start, shared - kept):
        yield from _steps(spans, (*path, index), old[index], new[index])
    yield from (("insert", (*path, index), new[index]) for index in range(shared - kept, len(new) - kept))
    yield from (("remove", (*path, shared - kept), None) for _ in range(len(old) - shared))
