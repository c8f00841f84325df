"""Adding a value to TOML text and removing one, in the style of its neighbours.

tomlkit spells the keys and values. They are spliced into the text here, since its own documents gather arrays of
tables that stand apart, and put a new key between the next table and that table's comment.
"""

from typing import Any

import tomlkit

from grouser.files.errors import KeyPath
from grouser.studio.editing.text.spans import TextSpans, TomlSpan

_LONGEST_LINE = 100  # characters of a list of lists or tables; a longer one gets a line for each item


def spelt(value: Any, may_break: bool = False) -> str:
    """Write a value as it stands to the right of an equals sign."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{_dotted((key,))} = {spelt(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if not isinstance(value, list):
        return str(tomlkit.item(value).as_string())
    items = [spelt(item) for item in value]
    line = f"[{', '.join(items)}]"
    if may_break and len(line) > _LONGEST_LINE and isinstance(value[0], list | dict):
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    return line


def are_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def with_key(spans: TextSpans, path: KeyPath, value: Any) -> str:
    """Add a key that the text lacks."""
    while not spans.has(path[:-1]):
        path, value = path[:-1], {path[-1]: value}
    table = path[:-1]
    holders = [
        holder
        for span, holder in spans.walk()
        if holder and span.is_under(table) and len(holder.path) < len(table) < len(span.path)
    ]
    holder = holders[-1] if holders else spans.by_path.get(table)  # dotted keys come first
    if holder and not holder.is_section:
        pair = f"{_dotted(path[len(holder.path) :])} = {spelt(value)}"
        return _with_item(spans, holder, len(holder.inner), pair)
    sections = [section for section in spans.sections if section.is_under(table)]
    if not holders and (isinstance(value, dict) or are_tables(value)):
        return _with_lines(spans, sections[-1].end, _sections(path, value))
    if holder is None:  # only the headers of its inner tables imply this table
        before = spans.sections[spans.sections.index(sections[0]) - 1]
        return _with_lines(spans, before.end, _sections(table, {path[-1]: value}))
    last = [span for span in holder.inner if span.is_under(table)][-1:]
    indent = spans.text[spans.line_start(last[0].start) : last[0].start] if last else ""
    line = f"{indent}{_dotted(path[len(holder.path) :])} = {spelt(value, may_break=True)}\n"
    return _with_lines(spans, spans.line_end(last[0].end) if last else holder.end, line)


def with_list_item(spans: TextSpans, path: KeyPath, index: int, value: Any) -> str:
    """Insert an item into a list that the text has."""
    if span := spans.by_path.get(path):
        return _with_item(spans, span, index, spelt(value))
    if index:
        before = [section for section in spans.sections if section.is_under((*path, index - 1))][-1]
    else:
        before = spans.sections[spans.sections.index(spans.by_path[*path, 0]) - 1]
    return _with_lines(spans, before.end, _sections(path, [value]))


def as_list_of_one(spans: TextSpans, span: TomlSpan) -> str:
    """Turn a table into the first of an array of tables."""
    start, end = (span.start, span.value_start) if span.is_section else (span.value_start, span.end)
    return f"{spans.text[:start]}[{spans.text[start:end]}]{spans.text[end:]}"


def without(spans: TextSpans, path: KeyPath) -> str:
    """Remove a key, an item or a table. Comments on lines of their own before it stay."""
    found = [
        (span, holder)
        for span, holder in spans.walk()
        if span.is_under(path) and not (holder and holder.is_under(path))
    ]
    # The last goes first, since the places in an array of tables shift.
    span, holder = found[-1]
    text = spans.text
    if holder and not holder.is_section:
        text = _without_item(spans, holder, span)
    else:
        start = spans.line_start(span.start)
        start -= span.is_section and text[:start].endswith("\n\n")
        text = text[:start] + text[span.end if span.is_section else spans.line_end(span.end) :]
    return without(TextSpans(text), path) if len(found) > 1 else text


def _dotted(path: KeyPath) -> str:
    return ".".join(tomlkit.key(part).as_string() for part in path if isinstance(part, str))


def _sections(path: KeyPath, value: Any) -> str:
    """Write a table or an array of tables under headers, each after an empty line."""
    text = ""
    for table in value if isinstance(value, list) else [value]:
        inner = {key: item for key, item in table.items() if isinstance(item, dict) or are_tables(item)}
        if isinstance(value, list):
            text += f"\n[[{_dotted(path)}]]\n"
        elif len(inner) < len(table) or not table:
            text += f"\n[{_dotted(path)}]\n"
        for key in (key for key in table if key not in inner):
            text += f"{_dotted((key,))} = {spelt(table[key], may_break=True)}\n"
        text += "".join(_sections((*path, key), item) for key, item in inner.items())
    return text


def _with_lines(spans: TextSpans, at: int, lines: str) -> str:
    before = spans.text[:at]
    ending = "\n" if before and not before.endswith("\n") else ""
    return before + ending + (lines if before else lines.lstrip("\n")) + spans.text[at:]


def _indent_of(spans: TextSpans, span: TomlSpan) -> str | None:
    """Give the indent of an item that has its lines to itself."""
    before = spans.text[spans.line_start(span.start) : span.start]
    after = spans.text[span.end : spans.line_end(span.end)].partition("#")[0]
    return before if not before.strip() and after.strip() in ("", ",") else None


def _with_item(spans: TextSpans, holder: TomlSpan, index: int, item: str) -> str:
    text = spans.text
    if not holder.inner:
        at, space = holder.value_start + 1, " " * (text[holder.value_start] == "{")
        return f"{text[:at]}{space}{item}{space}{text[at:]}"
    if index < len(holder.inner):
        following = holder.inner[index]
        indent = _indent_of(spans, following)
        gap = " " if indent is None else f"\n{indent}"
        return f"{text[: following.start]}{item},{gap}{text[following.start :]}"
    last = holder.inner[-1]
    indent, at = _indent_of(spans, last), spans.line_end(last.end)
    comma = spans.skip(last.end)
    if indent is None or (text[comma] == "," and comma >= at):
        return f"{text[: last.end]}, {item}{text[last.end :]}"
    old, new = ("", ",") if text[comma] == "," else (",", "")
    return f"{text[: last.end]}{old}{text[last.end : at]}{indent}{item}{new}\n{text[at:]}"


def _without_item(spans: TextSpans, holder: TomlSpan, span: TomlSpan) -> str:
    text, index = spans.text, holder.inner.index(span)
    comma = spans.skip(span.end)
    has_comma, line_end = text[comma] == ",", spans.line_end(span.end)
    if _indent_of(spans, span) is not None and (not has_comma or comma < line_end):
        return text[: spans.line_start(span.start)] + text[line_end:]
    if has_comma:
        return text[: span.start] + text[span.end : comma] + text[comma + 1 :].lstrip(" ")
    if index and text[holder.inner[index - 1].end : span.start].strip() == ",":
        return text[: holder.inner[index - 1].end] + text[span.end :]
    return text[: span.start].rstrip(" ") + text[span.end :].lstrip(" ")
