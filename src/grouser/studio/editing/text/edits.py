"""Changes to a document by the path of a key, which keep the units that its author wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grouser.files import limits
from grouser.files.documents import has_key, parse_toml, value_at
from grouser.files.errors import InputError, KeyPath, Refusal, shown
from grouser.files.units import NUMBER, is_kind, split_quantity, unit_factor
from grouser.studio.editing.text.rewriting import rewritten

_DIGITS = 9  # of a number that is converted to another unit


@dataclass(frozen=True)
class Edit:
    """One change. It gives a `value`, the `toml` text of one, a number in `si`, or else it says `remove`."""

    path: KeyPath
    value: Any = None
    toml: str | None = None
    si: float | None = None
    unit: str = ""  # the SI unit of that number
    shown: str = ""  # the unit to write it in, where the file has none there yet
    remove: bool = False
    unless_given: bool = False  # nothing changes if the file has the key
    insert: bool = False  # before the item at this place of a list


def apply_edits(text: str, edits: Sequence[Edit], name: str = "the file") -> str:
    """Make the changes in turn. Every other character of the text stays as it is."""
    data = old = parse_toml(text, name)
    for edit in edits:
        try:
            if not 0 < len(edit.path) <= limits.NESTING:
                raise Refusal(f"give a key of 1 to {limits.NESTING} parts")
            is_given = has_key(data, edit.path)
            if not (edit.unless_given if is_given else edit.remove):
                data = _changed(data, edit.path, edit)
        except Refusal as refusal:
            raise InputError(f"{name}: {'.'.join(map(str, edit.path))}: {refusal.problem}") from None
    return rewritten(text, old, data, name)


def written_unit(value: Any, si_unit: str) -> str | None:
    """Give the unit of a quantity as it is written: empty for a bare number, and None for anything else."""
    try:
        unit = split_quantity(value, si_unit)[1]
    except Refusal:
        return None
    return unit if not unit or is_kind(unit, si_unit) else None


def _changed(holder: Any, path: KeyPath, edit: Edit) -> Any:
    """Return a changed copy. Tables and lists are made as the path needs them."""
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        if key == 0 and isinstance(holder, dict) and rest:  # a single table stands for a list of one
            return _changed(holder, rest, edit)
        items = list(holder) if isinstance(holder, list) else [] if holder is None else [holder]
        if (
            rest and isinstance(rest[0], str) and key <= limits.CHANGES
        ):  # tables are laid over others by place
            items += [{} for _ in range(key - len(items))]
        if not 0 <= key <= len(items):
            raise Refusal(f"{key} is not a place in a list of {len(items)}")
        old = items[key] if key < len(items) else None
        if rest:
            items[key : key + 1] = [_changed(old, rest, edit)]
        else:
            like = items[key - 1] if old is None and items else old
            items[key : key + (not edit.insert)] = [] if edit.remove else [_value(edit, like)]
        return items
    if not isinstance(holder, dict | None):
        raise Refusal(f"{shown(holder)} stands where this key's table would; replace that first")
    table = dict(holder or {})
    if edit.remove and not rest:
        del table[key]
    else:
        table[key] = _changed(table.get(key), rest, edit) if rest else _value(edit, table.get(key))
    return table


def _value(edit: Edit, old: Any) -> Any:
    if edit.si is not None:
        return _quantity(edit, edit.si, old)
    if edit.toml is not None:
        try:
            return value_at(parse_toml(f"value = {edit.toml}", ""), ("value",))
        except InputError:
            return edit.toml  # text without its quotes
    _check(edit.value, 0)
    return edit.value


def _check(value: Any, depth: int) -> None:
    if value is None or depth > limits.NESTING:
        raise Refusal("give a number, text, a list or a table, or remove the key")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check(item, depth + 1)


def _quantity(edit: Edit, si: float, old: Any) -> Any:
    if not abs(si) <= limits.LARGEST_NUMBER:
        raise Refusal("give a finite number")
    unit = written_unit(old, edit.unit)
    if unit is None or (not unit and edit.unit == "rad"):  # an angle needs its unit
        unit = edit.shown or ("deg" if edit.unit == "rad" else edit.unit)
    factor = unit_factor(unit, edit.unit) if unit else 1.0
    digits = f"{si / factor + 0.0:.{_DIGITS}g}"
    if not unit:
        return int(digits) if digits.lstrip("-").isdigit() else float(digits)
    is_joined = isinstance(old, str) and re.fullmatch(NUMBER + re.escape(unit), old)
    return f"{digits}{'' if is_joined else ' '}{unit}"
