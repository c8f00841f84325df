"""Numbers as people read them: in a handy unit, to four digits, and without rounding noise."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

PER_CENT = "%"  # stands for the unit of a ratio that is shown in per cent

_DIGITS = 4
_KILO_UNITS = frozenset(("N", "N m", "N s", "N/m", "N s/m", "N m/rad", "N m s/rad", "W", "J", "Pa"))
_LONGEST_IN_MILLIMETRES = 0.1  # m
_LARGEST_IN_FULL = 1e9  # a larger number is written with an exponent

# The finest step that is shown of a value in each unit. Each lies far below what matters to a robot of one kilogram,
# and above the rounding errors and the last creep of a settled vehicle.
_RESOLUTIONS = {
    PER_CENT: 1e-5,
    "m": 1e-5,
    **dict.fromkeys(("rad", "rad/g"), math.radians(1e-3)),
    "N": 1e-3,
    **dict.fromkeys(("m/s", "m/s2", "m/s^1.75", "rad/s", "Hz", "N m", "W", "J"), 1e-4),
}
ROUNDING = 1e-12  # the resolution of all other values


class ShownCell(NamedTuple):
    """A cell of a table, and the number by which it is sorted. Without a number it is sorted by its text."""

    text: str
    order: float | None = None


@dataclass(frozen=True)
class DisplayUnit:
    """The unit in which one value, or a column of values, is shown."""

    name: str
    size: float  # in SI
    resolution: float  # in SI

    @classmethod
    def suiting(cls, unit: str, largest: float, is_own: bool = False) -> "DisplayUnit":
        """Choose the unit for SI values up to `largest`. A user's own figure keeps its unit and digits."""
        resolution = ROUNDING if is_own else resolution_of(unit)
        if unit in _KILO_UNITS and largest >= 1000:
            return cls(f"k{unit}", 1e3, resolution)
        if is_own:
            return cls(unit, 1.0, resolution)
        if unit == "m" and resolution / 2 < largest < _LONGEST_IN_MILLIMETRES:
            return cls("mm", 1e-3, resolution)
        if unit in ("rad", "rad/g"):
            return cls(unit.replace("rad", "deg"), math.pi / 180, resolution)
        return cls(unit, 0.01 if unit == PER_CENT else 1.0, resolution)

    @property
    def _most_decimals(self) -> int:
        return round(math.log10(self.size / self.resolution))

    def converted(self, value: float) -> float:
        """The SI value in this unit, rounded to the resolution."""
        return round(value / self.size, self._most_decimals) + 0.0

    def number(self, value: float) -> str:
        shown = self.converted(value)
        return f"{shown:.0f}" if 1000 <= abs(shown) < _LARGEST_IN_FULL else f"{shown:.{_DIGITS}g}"

    def aligned_numbers(self, values: list[float]) -> list[str]:
        """All with the same decimals: as many as the largest has digits for, less those that are always zero."""
        top = self.converted(largest_of(values))
        if not 0 < top < _LARGEST_IN_FULL:
            return [self.number(value) for value in values]
        most = max(0, min(_DIGITS - 1 - math.floor(math.log10(top)), self._most_decimals))
        shown = [round(value / self.size, most) for value in values]
        decimals = next((count for count in range(most) if all(round(x, count) == x for x in shown)), most)
        return [f"{number:z.{decimals}f}" for number in shown]


def resolution_of(unit: str) -> float:
    return _RESOLUTIONS.get(unit, ROUNDING)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def largest_of(values: list[Any]) -> float:
    """The largest size among those values that are finite numbers."""
    return max((abs(value) for value in values if is_number(value) and math.isfinite(value)), default=0.0)


def number_and_unit(value: Any, unit: str, is_own: bool = False) -> tuple[str, str]:
    """The two parts of `amount`. Text has no unit."""
    if isinstance(value, list) and all(isinstance(item, float) for item in value):
        shown = DisplayUnit.suiting(unit, largest_of(value), is_own)
        numbers = " ".join(number.rjust(8) for number in shown.aligned_numbers(value))
        return (numbers, shown.name) if value else ("none", "")
    if isinstance(value, bool):
        return "yes" if value else "no", ""
    if not is_number(value):
        return "none" if value is None else str(value), ""
    shown = DisplayUnit.suiting(unit, abs(value), is_own)
    return shown.number(value), shown.name


def amount(value: Any, unit: str, is_own: bool = False) -> str:
    """An SI value, or a row of them, with its unit."""
    return " ".join(filter(None, number_and_unit(value, unit, is_own)))


def column_of(title: str, values: list[Any], unit: str, is_own: bool = False) -> tuple[str, list[ShownCell]]:
    """The heading and the cells of a column whose values share one unit."""
    shown = DisplayUnit.suiting(unit, largest_of(values), is_own)
    numbers = iter(shown.aligned_numbers(list(filter(is_number, values))))
    cells = [
        ShownCell(next(numbers), value) if is_number(value) else ShownCell(amount(value, ""))
        for value in values
    ]
    return with_unit(title, shown.name), cells


def with_unit(title: str, unit: str) -> str:
    return f"{title} [{typeset(unit)}]" if unit else title


def typeset(text: str) -> str:
    """A page writes the powers in units as superscripts."""
    return text.replace("m/s2", "m/s²").replace(")^2", ")²").replace("m/s^1.75", "m/s¹·⁷⁵")


def spaced(name: str) -> str:
    return name.replace("_", " ")
