"""The syntax and the units of a tire property file: sections of keys and of tables, as ADAMS writes them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.units.quantities import NUMBER, unit_factor
from grouser.files.units.spellings import SIGNS
from grouser.numerics.structs import Array

_CONTENT = re.compile(r"""(?:[^$!#'"]++|'[^']*+'|"[^"]*+"|['"])*""")  # a line up to its comment
_SECTION = re.compile(r"\[([^\]]*)\]")
_ASSIGNMENT = re.compile(r"(\w++)\s*+=\s*+(.*)")
_NUMBER = re.compile(NUMBER, re.ASCII)
_QUOTES = "'\"\u2018\u2019\u201c\u201d "  # straight and typographic
# A key in one of these, or in a section of coefficients or of a range, wins over a maker's own of the same name.
_STANDARD = ("MODEL", "DIMENSION", "VERTICAL", "STRUCTURAL", "OPERATING_CONDITIONS", "TIRE_CONDITIONS")
_SI = {"LENGTH": "m", "FORCE": "N", "ANGLE": "rad", "TIME": "s", "PRESSURE": "Pa"}
_SPELLINGS = {
    "m": ("meter", "meters", "metre", "metres"),
    "N": ("n", "newton", "newtons"),
    "kN": ("kn", "knewton", "kilo_newton"),
    "kgf": ("kg_force", "kilogram_force"),
    "lbf": ("pound_force", "lb_force"),
    "kip": ("kpound_force", "kpf"),
    "rad": ("radian", "radians"),
    "deg": ("degree", "degrees"),
    "s": ("sec", "second", "seconds"),
    "Pa": ("pa", "pascal"),
    "kPa": ("kpa",),
    "MPa": ("mpa",),
}
_USUAL_NAMES = {name: usual for usual, names in _SPELLINGS.items() for name in names}


class Entry(NamedTuple):
    section: str
    line: int
    text: str


@dataclass
class Section:
    name: str
    line: int
    rows: list[Entry] = field(default_factory=list)  # the lines that set no key


class PropertyFile:
    """A file's keys and tables. Only what is asked for is judged, since makers add sections of their own."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.entries: dict[str, list[Entry]] = {}
        self.sections = [Section("", 0)]
        for number, whole in enumerate(text.split("\n"), 1):
            line = "".join(_CONTENT.findall(whole)[:1]).strip()
            section = self.sections[-1]
            if header := _SECTION.match(line):
                self.sections.append(Section(header[1].strip().upper(), number))
            elif assignment := _ASSIGNMENT.match(line):
                if value := assignment[2].strip(_QUOTES):
                    self.entries.setdefault(assignment[1].upper(), []).append(
                        Entry(section.name, number, value)
                    )
            elif not any(map(str.isalnum, line)):  # empty, or a rule between sections
                continue
            elif section.name.endswith(("_COEFFICIENTS", "_RANGE", "UNITS")):
                raise InputError(f"{path}, line {number}: {shown(line)} sets no key; write KEY = value")
            else:
                section.rows.append(Entry(section.name, number, line))
        if len(self.sections) == 1 or not self.entries:
            raise InputError(
                f"{path}: this is not a tire property file, which has sections such as [DIMENSION] with lines "
                "such as UNLOADED_RADIUS = 0.5; give a .tir file"
            )
        units = {kind: self._unit(kind) for kind in _SI}
        self.missing_units = [kind for kind in ("LENGTH", "FORCE") if units[kind] is None]
        self.length, self.force, self.angle, self.time = (units[kind] or 1.0 for kind in list(_SI)[:4])
        self.pressure = units["PRESSURE"] or self.force / self.length**2

    def error(self, key: str, problem: str) -> InputError:
        if entry := self._entry(key):
            return InputError(f"{self.path}, line {entry.line}: {key} = {shown(entry.text)}: {problem}")
        return InputError(f"{self.path}: {key}: {problem}")

    def word(self, key: str) -> str:
        """Give a text in capitals, or an empty one."""
        entry = self._entry(key)
        return entry.text.upper() if entry else ""

    def number(self, key: str, default: float = 0.0, unit: float = 1.0) -> float:
        """Give a value times its `unit`, or else the default."""
        entry = self._entry(key)
        if entry is None:
            return default
        if (value := _number(entry.text)) is None:
            remedy = (
                "use a decimal point" if "," in entry.text else "give one plain number, in the file's [UNITS]"
            )
            raise self.error(key, f"this is not a number of at most {limits.LARGEST_NUMBER:g}; {remedy}")
        return value * unit

    def load_curve(self, name: str) -> Array | None:
        """Give the first table of this name as (n, 2) points of deflection in m and load in N, from the origin on."""
        section = next((section for section in self.sections if section.name == name and section.rows), None)
        points, order = [[0.0, 0.0]], 1
        for row in section.rows if section else ():
            if row.text.startswith("{"):
                order = -1 if row.text.strip("{} ").lower().startswith("f") else 1
                continue
            numbers = [_number(word) for word in row.text.split()][::order]
            point = [number for number in numbers if number is not None]
            place = f"{self.path}, line {row.line}: [{name}] {shown(row.text)}"
            if len(point) != 2 or len(numbers) != 2:
                raise InputError(f"{place}: give a deflection and a load, with decimal points")
            if point == points[-1]:
                continue
            if point[0] <= points[-1][0] or point[1] < points[-1][1] or point[1] == points[-1][1] != 0:
                raise InputError(f"{place}: deflection and load must both rise from zero; correct this row")
            points.append(point)
        return np.array(points) * [self.length, self.force] if points[-1][1] else None

    def _entry(self, key: str, in_units: bool = False) -> Entry | None:
        entries = [entry for entry in self.entries.get(key, ()) if (entry.section == "UNITS") == in_units]
        standard = [
            e for e in entries if e.section in _STANDARD or e.section.endswith(("_COEFFICIENTS", "_RANGE"))
        ]
        if not entries:
            return None
        first, *others = standard or entries
        for other in others:
            if _meaning(other.text) != _meaning(first.text):
                raise InputError(
                    f"{self.path}, line {other.line}: {key} = {shown(other.text)}: line {first.line} gives "
                    f"{shown(first.text)}; remove one of them"
                )
        return first

    def _unit(self, kind: str) -> float | None:
        entry = self._entry(kind, in_units=True)
        if entry is None:
            return None
        name = (
            entry.text if "/" in entry.text else entry.text.lower()
        )  # a name may be in capitals, unlike N/mm2
        try:
            return unit_factor(_USUAL_NAMES.get(name, name), _SI[kind])
        except Refusal as refusal:
            raise InputError(
                f"{self.path}, line {entry.line}: {kind} = {shown(entry.text)}: {refusal}"
            ) from None


def _number(text: str) -> float | None:
    plain = text.translate(SIGNS).lower().replace("d", "e")  # Fortran writes 1.5D+03
    return float(plain) if _NUMBER.fullmatch(plain) and abs(float(plain)) <= limits.LARGEST_NUMBER else None


def _meaning(text: str) -> float | str:
    number = _number(text)
    return text.upper() if number is None else number
