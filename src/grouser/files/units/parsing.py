"""The structure of a unit, such as "kN s/m". pint is asked only about single names.

Given whole strings, pint would read "1,5 m" as 15 m and "50 Hz" as 50 rad/s. Here, angle counts as a dimension.
"""

import functools
import math
import re
from dataclasses import dataclass, replace
from typing import Any

from grouser.files import limits
from grouser.files.errors import Refusal, shown
from grouser.files.units import spellings

_FACTOR = re.compile(r"""([A-Za-zµμΩ_]+|[°%‰"'1])\^?(-?\d{1,2}(?:\.\d+)?)?""")
_TIMES = re.compile(r"\s*\*\s*|\s+|(?<=[a-zA-Z])[-.](?=[a-zA-Z])|(?<=[a-z]\d)\.(?=[a-zA-Z])")
_PER_RATIO = re.compile(r"\s*/\s*\((\w+)/(\w+)\)$")  # as in a density of m2/(cycle/m)
# With any other prefix, a short name is a slip or a word: pint reads "am" as attometres and "exam" as exametres.
_PREFIXES = ("", "nano", "micro", "milli", "centi", "deci", "deca", "hecto", "kilo", "mega", "giga")
_NEVER_PREFIXED = ("ton", "mile_per_hour", "kilometer_per_hour", "minute", "hour", "mil")

# pint takes longer to load than a short run takes to step, so the usual metric names are listed here, as pint gives
# them. Each row has a kind's powers of the base units, and the factors of its names, with mass in grams.
_BASES = ("meter", "gram", "second", "radian")
_USUAL_KINDS: dict[tuple[int, int, int, int], dict[str, float]] = {
    (0, 0, 0, 0): {"percent": 0.01},
    (1, 0, 0, 0): {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3},
    (0, 1, 0, 0): {"g": 1.0, "kg": 1e3, "t": 1e6},
    (0, 0, 1, 0): {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0},
    (0, 0, 0, 1): {"deg": math.pi / 180, "rad": 1.0, "revolution": 2 * math.pi},
    (0, 0, -1, 0): {"Hz": 1.0},
    (0, 0, -1, 1): {"rpm": math.pi / 30},
    (1, 0, -2, 0): {"g0": 9.80665},
    (1, 1, -2, 0): {"N": 1e3, "kN": 1e6, "MN": 1e9, "GN": 1e12},
    (-1, 1, -2, 0): {"Pa": 1e3, "kPa": 1e6, "bar": 1e8, "MPa": 1e9, "GPa": 1e12},
    (2, 1, -2, 0): {"J": 1e3, "kJ": 1e6, "MJ": 1e9, "kWh": 3.6e9},
    (2, 1, -3, 0): {"W": 1e3, "kW": 1e6},
}


class _Ambiguity(Refusal):
    """A name has several meanings of one kind, so that no other spelling of it may be tried."""


@dataclass(frozen=True)
class ParsedUnit:
    factor: float  # to SI, but with mass in grams
    dimensions: frozenset[tuple[str, float]]
    doubts: tuple[str, ...] = ()  # warnings about names that are often meant otherwise
    is_on_a_scale: bool = False  # a logarithmic or offset one, as dB and degC are


def parse_unit(text: str) -> ParsedUnit:
    """Read a product of unit names with powers, such as "kN s/m", "kg*m2" or "N/(m s)", in its likeliest meaning."""
    return readings(text)[0]


@functools.lru_cache(maxsize=1024)
def readings(text: str) -> tuple[ParsedUnit, ...]:
    """Return every unit that a text may stand for, the likeliest first. "1/min" is rpm, or else a frequency."""
    if len(text) > limits.QUANTITY_CHARACTERS:
        raise Refusal(f"the unit {shown(text)} is too long")
    plain = text.translate(spellings.SIGNS).replace("**", "^").replace("^-^", "^-")
    plain = _PER_RATIO.sub(r" \2/\1", plain)
    units, refusals = [], []
    for meaning in dict.fromkeys(spellings.meanings(plain)):
        try:
            units.append(_product(meaning, text))
        except _Ambiguity as ambiguity:
            raise Refusal(ambiguity.problem) from None
        except Refusal as refusal:
            refusals.append(refusal)
    if not units:
        raise refusals[0]
    return tuple(units)


def _product(text: str, typed: str) -> ParsedUnit:
    factor = 1.0
    powers: dict[str, float] = {}
    named = [(_named_unit(name), power) for name, power in _factors(text, typed)]
    for unit, power in named:
        for dimension, exponent in unit.dimensions:
            powers[dimension] = powers.get(dimension, 0.0) + exponent * power
        decades = math.log10(factor) + power * math.log10(unit.factor)
        if abs(decades) > 60 or any(abs(exponent) > 20 for exponent in powers.values()):
            raise Refusal(f"the unit {shown(typed)} is out of range; use a smaller power")
        factor *= unit.factor**power
    return ParsedUnit(
        factor,
        frozenset((name, round(power, 6)) for name, power in powers.items() if round(power, 6)),
        tuple(doubt for unit, _ in named for doubt in unit.doubts),
        any(unit.is_on_a_scale for unit, _ in named),
    )


def _factors(text: str, typed: str) -> list[tuple[str, float]]:
    """Return each name in a unit with its power."""
    if not text:
        return []
    factors = []
    for position, group in enumerate(text.split("/")):
        bare = group.strip()
        is_bracketed = bare.startswith("(") and bare.endswith(")")
        words = _TIMES.split(bare[1:-1] if is_bracketed else bare)
        if position and len(words) > 1 and not is_bracketed:
            raise Refusal(f"the unit {shown(typed)} is ambiguous; put what follows the / in brackets")
        sign = -1.0 if position else 1.0
        for word in words:
            match = _FACTOR.fullmatch(word)
            if word == "g0":  # standard gravity, and not grams to the power of 0
                factors.append((word, sign))
            elif not match:
                raise Refusal(f"{shown(typed)} is not a unit; write one like m, km/h, kN s/m or kg m2")
            elif names := spellings.pint_names(match[1]):
                factors += [(name, sign) for name in names[:-1]]
                factors.append((names[-1], sign * float(match[2] or 1)))
    return factors


def _named_unit(name: str) -> ParsedUnit:
    for powers, factors in _USUAL_KINDS.items():
        if name in factors:
            dimensions = zip(_BASES, powers, strict=True)
            return ParsedUnit(factors[name], frozenset((base, power) for base, power in dimensions if power))
    if name in spellings.AMBIGUOUS:
        raise _Ambiguity(f"the unit '{name}' is ambiguous; write {spellings.AMBIGUOUS[name]}")
    if name in spellings.DEFINED:
        multiple, base = spellings.DEFINED[name]
        return replace(_named_unit(base), factor=multiple * _named_unit(base).factor)
    return _from_pint(name)


def _from_pint(name: str) -> ParsedUnit:
    import pint

    registry = _registry()
    try:
        full_name = registry.get_name(name) or "dimensionless"
        factor, root = registry.get_root_units(full_name)
        if not 0 < factor < math.inf or _has_stray_prefix(name):
            raise ValueError(name)
        is_on_a_scale = registry.Quantity(0.0, full_name).to(root).magnitude != 0
    except (pint.PintError, ValueError, TypeError, KeyError):
        raise Refusal(f"{shown(name)} is not a known unit; check its spelling and capitals") from None
    doubts = []
    if full_name in spellings.DOUBTFUL and name not in spellings.CONFIRMED:
        doubts.append(f"The unit '{name}' is read as {spellings.DOUBTFUL[full_name]}.")
    dimensions = frozenset(registry.Quantity(1, root).unit_items())
    return ParsedUnit(float(factor), dimensions, tuple(doubts), bool(is_on_a_scale))


def _has_stray_prefix(name: str) -> bool:
    parses = _registry().parse_unit_name(name)
    if any(not prefix or name.startswith(prefix + base[:3]) for prefix, base, _ in parses):
        return False
    return any(prefix not in _PREFIXES or base in _NEVER_PREFIXED for prefix, base, _ in parses[:1])


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
