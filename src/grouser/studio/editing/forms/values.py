"""Single values and curves as a form shows them: in the units that the file has, with their values in SI."""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from grouser.files.documents import Source
from grouser.files.errors import InputError, Refusal
from grouser.files.names import is_table_name
from grouser.files.schema import Takes
from grouser.files.series import read_series_file
from grouser.files.specs import read_number
from grouser.files.units import looks_like_quantity, split_quantity, unit_factor
from grouser.studio.editing.forms.places import KeyPlace
from grouser.studio.editing.text.edits import written_unit
from grouser.studio.editing.text.splicing import spelt

MOST_CURVE_POINTS = 200  # that can be dragged; a longer curve is only shown, with some points left out

Node = dict[str, Any]


@dataclass(frozen=True)
class _Numbers:
    """The parameters that arithmetic may name."""

    values: Mapping[str, float]

    def number(self, name: str) -> float:
        if name not in self.values:
            raise Refusal(f"'{name}' has no value here")
        return self.values[name]

    def substituted(self, value: Any) -> Any:
        return value


def unit_at(takes: Takes, place: KeyPlace) -> str:
    return takes.angular if takes.angular and place.surrounds.is_angular else takes.unit


def usual_unit(takes: Takes, unit: str) -> str:
    """Give the unit in which a key is shown while the file does not give it."""
    if modulus := takes.readers.get("_modulus"):
        return f"kN/m^(n+{modulus['order']})"
    return "%" if "_read_grade" in takes.readers else {"rad": "deg"}.get(unit, unit)


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.9g}" if isinstance(value, float) else spelt(value)


def si_of(value: Any, unit: str, place: KeyPlace) -> float | None:
    try:
        return read_number(value, unit, _Numbers(place.surrounds.numbers))
    except Refusal:
        return None


def quantity_node(takes: Takes, place: KeyPlace, default: Any) -> Node:
    """`text` and `hint` are the numbers alone, and `shown` is their unit."""
    unit = unit_at(takes, place)
    shown = usual_unit(takes, unit)
    value = default if place.value is None else place.value
    if isinstance(default, float) and place.inherited is None:  # a spec's default, which is in SI
        number = default / unit_factor(shown, unit) if shown in ("deg", "%") else default
        default = "no limit" if math.isinf(default) else f"{number:.6g} {shown}".strip()
    (text, own), (hint, other) = (
        _split(place.own),
        _split(default if place.inherited is None else place.inherited),
    )
    if own is not None:
        shown = own or (shown if unit == "rad" else unit)
        hint = f"{hint} {other}" if other and other != shown else hint
    elif other is not None and place.own is None:
        shown = other or (shown if hint == "0" or unit == "rad" else unit)
    return {
        "kind": "quantity",
        "text": text,
        "hint": hint,
        "unit": unit,
        "shown": shown,
        "bare": own == "" and unit != "rad",  # a number that is typed is then written without a unit too
        "si": si_of(value, unit, place),
    }


def _split(value: Any) -> tuple[str, str | None]:
    """Part the digits from the unit, which is None unless the value is a number or a quantity."""
    if value is None:
        return "", None
    if isinstance(value, str) and looks_like_quantity(value):
        unit = split_quantity(value, "")[1]
        digits = value.strip().removesuffix(unit).strip()
        return (digits, unit) if digits != value.strip() else (f"{split_quantity(value, '')[0]:.9g}", unit)
    return text_of(value), "" if type(value) in (int, float) else None


def curve_node(takes: Takes, place: KeyPlace, default: Any, source: Source) -> Node:
    """A curve is a constant, which has a field of its own, a list of pairs, or the name of a file."""
    value, y_unit = place.value, unit_at(takes, place)
    x_units = takes.against or ("s",)
    node: Node = {"kind": "curve", "steps": "_stepwise" in takes.readers}
    rows = value if isinstance(value, list) else []
    if not all(isinstance(row, list) and len(row) == 2 for row in rows):
        return {"kind": "raw", "text": text_of(value)}
    x_unit = next((unit for x, _ in rows for unit in x_units if written_unit(x, unit)), x_units[0])
    if rows:
        points = [[si_of(x, x_unit, place), si_of(y, y_unit, place)] for x, y in rows]
        if any(None in point for point in points):
            return {"kind": "raw", "text": text_of(place.own) if place.own else "", "hint": text_of(value)}
        node |= {"points": points, "rows": rows if len(rows) <= MOST_CURVE_POINTS else None}
    else:
        node["constant"] = quantity_node(takes, place, default)
    if isinstance(value, str) and is_table_name(value):
        node["file"] = value
        with contextlib.suppress(InputError, Refusal):
            series = read_series_file(source.file(value), x_units, y_unit, str(place.path[-1]))
            node["points"], x_unit = series.points.tolist(), series.x_unit
    levels = [y for _, y in rows] if rows else [one for one in (value, default) if written_unit(one, y_unit)]
    return thinned(node) | {"x": axis_of(x_unit, [x for x, _ in rows]), "y": axis_of(y_unit, levels)}


def thinned(node: Node) -> Node:
    if len(points := node.get("points", [])) <= MOST_CURVE_POINTS:
        return node
    stride = math.ceil(len(points) / MOST_CURVE_POINTS)
    return node | {"points": [*points[:-1:stride], points[-1]], "count": len(points)}


def axis_of(unit: str, cells: list[Any]) -> Node:
    """A column is shown in the first unit that it has. `size` is that unit in SI."""
    units = [written_unit(cell, unit) for cell in cells]
    is_bare = bool(cells) and set(units) == {""} and unit != "rad"
    shown = next(filter(None, units), unit if is_bare else {"rad": "deg"}.get(unit, unit))
    if unit == "rad/s" and None in units and not any(units):  # arithmetic over an engine's speed
        shown = "rpm"
    return {"unit": unit, "shown": shown, "size": unit_factor(shown, unit), "bare": is_bare or not shown}
