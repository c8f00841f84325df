"""The values that one key takes: spread over a range, and read back as numbers."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from grouser.files import limits
from grouser.files.errors import Refusal
from grouser.files.specs import Spec, whole
from grouser.files.units import is_kind, si_factor, split_quantity, to_si, unit_factor
from grouser.numerics.structs import Array

_DIGITS = 10
_POWER_OF_N = re.compile(r"(?:\^|\*\*)\s*\(\s*n\s*\+\s*(\d)\s*\)")  # in the units of Bekker's moduli
SI_UNITS = (
    *("", "m", "kg", "s", "rad", "m2", "m3", "m/s", "m/s2", "rad/s", "Hz", "N", "N m", "W", "Pa", "Pa/m"),
    *("N/m", "N s/m", "N m/rad", "N m s/rad", "kg m2", "kg/m", "kg/m3"),
)


class Range(Spec):
    start: Any = Field(alias="from")  # the first value
    to: Any  # the last value
    count: Annotated[int, whole(2, limits.SWEEP_CASES)] | None = None  # of values, except in a hypercube
    scale: Literal["linear", "log", "whole"] = "linear"  # `whole` is for counts

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any, info: Any) -> Any:
        """Refuse unknown keys. This replaces the check of `Spec`, which does not know the alias `from`."""
        if unknown := [key for key in data if key not in ("from", "to", "count", "scale")]:
            raise Refusal("a range has the keys from, to, count and scale; remove this", (unknown[0],))
        return data

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        low, high, _ = self._ends()
        if low == high:
            raise Refusal("both ends are the same; give a range, or set the value in the scenario")
        if self.scale == "log" and low * high <= 0:
            raise Refusal("a log scale cannot reach or cross zero; move an end, or remove scale")
        if self.scale == "whole" and (low % 1 or high % 1):
            raise Refusal('give whole numbers as the ends, or remove scale = "whole"')
        return self

    def at(self, shares: Array) -> list[Any]:
        """Give the values at these shares of the way, in the unit of the first end that has one."""
        low, high, unit = self._ends()
        if self.scale == "whole":  # each number has an equal stretch
            span = abs(high - low)
            numbers = low + np.sign(high - low) * np.minimum(np.floor(shares * (span + 1)), span)
        else:
            numbers = low * (high / low) ** shares if self.scale == "log" else low + (high - low) * shares
        texts = [f"{number:.{_DIGITS}g}" for number in numbers]
        return [f"{text} {unit}" if unit else json.loads(text) for text in texts]

    def _ends(self) -> tuple[float, float, str]:
        ends = [split_quantity(end, "m") for end in (self.start, self.to)]
        unit = ends[0][1] or ends[1][1]
        if any(number and not given for number, given in ends) and unit:
            raise Refusal("give both ends with a unit, or both without")
        low, high = (to_si(number, "") * unit_factor(given or unit, unit) for number, given in ends)
        return low, high, unit


def latin_shares(samples: int, keys: int, seed: int) -> Array:
    """Draw a row for each key, with one share in each of `samples` equal stretches of 0 to 1 (McKay et al., 1979)."""
    draws = np.random.Generator(np.random.PCG64(seed)).random((keys, 2, samples))
    return np.asarray((draws[:, 0].argsort() + draws[:, 1]) / samples)


@dataclass(frozen=True)
class Numbers:
    """Values that are all quantities of one kind."""

    si: Array
    unit: str | None  # SI; not known if all were bare numbers
    typed_unit: str
    typed_size: float  # what one typed unit is in SI


def as_numbers(values: Sequence[Any]) -> Numbers | None:
    try:
        quantities = [split_quantity(value, "") for value in values]
        typed = next((unit for _, unit in quantities if unit), "")
        if not typed:
            return Numbers(np.array([number for number, _ in quantities]), None, "", 1.0)
        if power := _POWER_OF_N.search(typed):
            sizes = [_modulus_size(unit) if unit else 1.0 for _, unit in quantities]
            moduli = np.array([number for number, _ in quantities]) * sizes
            return Numbers(moduli, f"N/m^(n+{power[1]})", typed, _modulus_size(typed))
        if is_kind(typed, "rad") and any(number and not unit for number, unit in quantities):
            return None  # a bare grade is no angle
        size = si_factor(typed)
        si = [number * unit_factor(unit, typed) * size if unit else number for number, unit in quantities]
    except Refusal:
        return None
    unit = next((unit for unit in SI_UNITS if is_kind(typed, unit)), "SI")
    return Numbers(np.array(si), unit, typed, size)


def _modulus_size(unit: str) -> float:
    """Give what one of a unit such as kN/m^(n+2) is in SI. Only with metres is that the same for every n."""
    sizes = [si_factor(_POWER_OF_N.sub(f"^{power}", unit)) for power in (2, 3)]
    if not (_POWER_OF_N.search(unit) and math.isclose(*sizes)):
        raise Refusal("its size depends on n")
    return sizes[0]


def label(value: Any) -> str:
    """Write a value much as it was typed."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
