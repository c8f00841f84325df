"""Values with units, such as "30 km/h", as SI numbers.

The number and the structure of the unit are parsed here, and pint is asked only about single unit names.
Given whole strings it would read "1,5 m" as 15 m and "50 Hz" as 50 rad/s. Angle counts as a dimension.
"""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

from grouser.files import limits
from grouser.files.errors import Refusal, shown

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_QUANTITY = re.compile(rf"\s*({NUMBER})\s*([^\d\s.,].*?|1/.*?)?\s*", re.ASCII)
_FACTOR = re.compile(r"([A-Za-zµμΩ_]+|°|%|1)\^?(-?\d{1,2}(?:\.\d+)?)?")
_SPELLINGS = str.maketrans({"²": "^2", "³": "^3", "·": "*", "⋅": "*", "\u2212": "-", "\xa0": " "})
_JOINED = {
    **{f"{k}Nm": f"{k}N m" for k in ("", "k", "M")},
    **{f"{k}Ns": f"{k}N s" for k in ("", "k", "M")},
    **{f"{k}Nms": f"{k}N m s" for k in ("", "k", "M")},
    **dict.fromkeys(("kpa", "Kpa", "KPa", "KPA"), "kPa"),
    "kgm": "kg m",
    "°": "deg",
    "%": "percent",
    "rev": "revolution",
    "1": "",
}
_AMBIGUOUS = {"ton": "t (1000 kg) or short_ton", "tons": "t (1000 kg) or short_ton", "mil": "thou or mm"}


@dataclass(frozen=True)
class Unit:
    factor: float  # to SI
    dimensions: frozenset[tuple[str, float]]


def to_si(value: object, si_unit: str) -> float:
    """A number or a "number unit" text in `si_unit`, which is "" for a pure number.

    A bare number is taken as SI, except for an angle, where nobody could tell degrees from radians.
    """
    number, unit = split_quantity(value, si_unit)
    if not unit and si_unit == "rad" and number != 0:
        raise Refusal(f'an angle needs its unit; write "{number:g} deg" or "{number:g} rad"')
    result = number * unit_factor(unit, si_unit) if unit else number
    if not abs(result) <= limits.LARGEST_NUMBER:
        raise Refusal(f"give a finite number of at most {limits.LARGEST_NUMBER:g}")
    return result


def split_quantity(value: object, si_unit: str) -> tuple[float, str]:
    """The number and the unit's text, which may be empty. `si_unit` only serves the message."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return (float(value) if abs(value) < 1e300 else math.inf), ""
    example = f'a number with a unit, such as "2.5 {si_unit}"' if si_unit else "a number"
    if not isinstance(value, str) or len(value) > limits.QUANTITY_CHARACTERS:
        raise Refusal(f"give {example}")
    match = _QUANTITY.fullmatch(value.translate(_SPELLINGS))
    if match:
        return float(match[1]), match[2] or ""
    if re.search(r"\d,\d", value):
        raise Refusal("a comma in a number is ambiguous; use a decimal point and no thousands separator")
    raise Refusal(f"give {example}")


def looks_like_quantity(text: str) -> bool:
    """True for "0.5 m", false for arithmetic such as "0.5 * radius"."""
    match = _QUANTITY.fullmatch(text.translate(_SPELLINGS))
    return bool(match and match[2] and re.match(r"[^\W\d]|[°%]|1/", match[2]))


def unit_factor(unit: str, si_unit: str) -> float:
    """What one `unit` is in `si_unit`."""
    if unit == si_unit:
        return 1.0
    given, wanted = parse_unit(unit), parse_unit(si_unit)
    if given.dimensions != wanted.dimensions:
        remedy = f"give it in {si_unit} or a unit of the same kind" if si_unit else "give a plain number"
        if re.search(r"\b(lb|kg|t)\b", unit) and "N" in si_unit:
            remedy += " (lbf and kgf are forces; lb, kg and t are masses)"
        raise Refusal(f"{shown(unit)} is the wrong kind of unit; {remedy}")
    return given.factor / wanted.factor


def si_factor(unit: str) -> float:
    """What one `unit` is in the SI unit of its kind."""
    parsed = parse_unit(unit)
    return float(parsed.factor / 1000 ** dict(parsed.dimensions).get("gram", 0.0))  # pint counts in grams


def check_si(unit: str) -> None:
    if not math.isclose(si_factor(unit), 1.0):
        raise Refusal('give the SI unit, such as "N/m", since bare numbers and arithmetic are in SI')


def is_kind(unit: str, si_unit: str) -> bool:
    """Whether `unit` is a known unit of the same kind as `si_unit`."""
    try:
        return parse_unit(unit).dimensions == parse_unit(si_unit).dimensions
    except Refusal:
        return False


@functools.lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """Read a product of unit names with powers, such as "kN s/m", "kg*m2" or "N/(m s)"."""
    if len(text) > limits.QUANTITY_CHARACTERS:
        raise Refusal(f"the unit {shown(text)} is too long")
    factor, powers = 1.0, dict[str, float]()
    for position, group in enumerate(text.translate(_SPELLINGS).replace("**", "^").split("/")):
        bare = group.strip()
        bracketed = bare.startswith("(") and bare.endswith(")")
        words = re.split(r"\s*\*\s*|\s+|(?<=[a-zA-Z])[-.](?=[a-zA-Z])", bare[1:-1] if bracketed else bare)
        if position and len(words) > 1 and not bracketed:
            raise Refusal(f"the unit {shown(text)} is ambiguous; put what follows the / in brackets")
        for word in words if text else ():
            match = _FACTOR.fullmatch(word)
            if not match:
                raise Refusal(f"{shown(text)} is not a unit; write one like m, km/h, kN s/m or kg m2")
            names = _JOINED.get(match[1], match[1]).split()
            for name in names:  # in kgm2 the power belongs to the last name
                power = float(match[2] or 1) if name is names[-1] else 1.0
                unit = _named_unit(name)
                power *= -1 if position else 1
                for dimension, exponent in unit.dimensions:
                    powers[dimension] = powers.get(dimension, 0.0) + exponent * power
                decades = math.log10(factor) + power * math.log10(unit.factor)
                if abs(decades) > 60 or any(abs(exponent) > 20 for exponent in powers.values()):
                    raise Refusal(f"the unit {shown(text)} is out of range; use a smaller power")
                factor *= unit.factor**power
    return Unit(factor, frozenset((name, round(p, 6)) for name, p in powers.items() if round(p, 6)))


def _named_unit(name: str) -> Unit:
    import pint

    if name in _AMBIGUOUS:
        raise Refusal(f"the unit '{name}' is ambiguous; write {_AMBIGUOUS[name]}")
    registry = _registry()
    try:
        factor, root = registry.get_root_units(registry.get_name(name) or "dimensionless")
        if not 0 < factor < math.inf:
            raise ValueError(name)
    except (pint.PintError, ValueError, TypeError, KeyError):
        raise Refusal(f"{shown(name)} is not a known unit; check its spelling and capitals") from None
    return Unit(float(factor), frozenset(registry.Quantity(1, root).unit_items()))


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
