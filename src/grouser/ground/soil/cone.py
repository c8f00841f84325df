"""A soft soil estimated from its cone index, which is the pressure that pushes a standard cone into it.

One reading cannot fix five parameters, so the kind of soil supplies the rest. The rules are in docs/soil.md.
"""

import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import model_validator

from grouser.files.documents import Document
from grouser.files.errors import Refusal
from grouser.files.specs import check_range, quantity, refuse_unknown_keys
from grouser.files.units import split_quantity, to_si
from grouser.ground.soil.spec import SoftSoil

ConeKind = Literal["clay", "silt", "loam", "sand"]
CONE_KINDS: tuple[ConeKind, ...] = get_args(ConeKind)
PSI = 6894.757  # Pa
FROM_THE_CONE = ("n", "kc", "kphi", "cohesion", "friction_angle")

_SOFTEST, _HARDEST = 20e3, 1e7  # Pa
_LOADING = ("n", "kc", "kphi")
# The first of these that a soil's description or name holds gives its kind, so that a sandy loam is a loam.
_KIND_OF_WORD = {"loam": "loam", "clay": "clay", "silt": "silt", "fine-grain": "silt"}
_KIND_OF_WORD |= {"sand": "sand", "coarse-grain": "sand"}

_CONE_FACTOR = 12.0  # the cone index over the undrained strength; cavity expansion gives 11 to 12.5
_BEARING_FACTOR = 2 + math.pi  # Prandtl's pressure under a strip, over that strength
_BEARING_DEPTH = 0.2  # m, at which fine-grained soil is taken to reach that pressure
_FINE_N = 0.4  # the clays of Wong's table have 0.11 to 0.7
_MOST_COHESION = 15e3  # Pa; no tread is taken to get hold of more
# Soil that is softer than the first, in Pa, has no friction. Its tan(phi) grows by 1 for the second, in Pa, of strength
# beyond that. This gives 0.2 at a strength of 20 kPa, where the wet clays of Wong's table have 0.11 and 0.19.
_FRICTIONLESS, _PER_FRICTION = 8e3, 6e4
_MOST_FRICTION = 0.55

_SAND_N, _SAND_COHESION = 1.1, 1e3  # those of loose dry sand; the second is in Pa
_LOOSE_SAND, _LOOSE_ANGLE = 108e3, 28.0  # that sand's cone index in Pa, and its friction angle in degrees
_ANGLE_PER_DOUBLING = 3.0  # degrees, for each doubling of the cone index
_SAND_ANGLES = (26.0, 36.0)  # degrees
_CONE_DEPTH, _CONE_HEIGHT = 0.0762, 0.0381  # m: its base in the middle of the top 6 in; its height


def read_cone_index(value: Any) -> float:
    number, unit = split_quantity(value, "Pa")
    if not unit and 0 < number < _SOFTEST:
        raise Refusal(
            f'without a unit this would be {number:g} Pa; write it like "{number:g} psi" or "{number:g} kPa"'
        )
    index = check_range(to_si(value, "Pa"), "Pa", above=0)
    if not _SOFTEST <= index <= _HARDEST:
        raise Refusal(
            f"give a cone index from {_SOFTEST / 1e3:g} kPa to {_HARDEST / 1e6:g} MPa; check its unit, "
            'or take kind = "firm" for harder ground'
        )
    return index


class ConeSoil(SoftSoil):
    # the first three are fine-grained, and share one rule
    kind: ConeKind  # type: ignore[assignment]
    # the mean over the top 150 mm; of a soil that traffic weakens, its rating cone index
    cone_index: Annotated[float, quantity("Pa", least=_SOFTEST, most=_HARDEST)]

    @model_validator(mode="before")
    @classmethod
    def _estimate(cls, data: Any) -> Any:
        """Add the parameters that the table does not give, and name them as estimated."""
        if "cone_index" not in data:
            refuse_unknown_keys(data, list(cls.model_fields))
            raise Refusal(
                f'this is missing; kind = "{data["kind"]}" goes with a cone index such as "300 kPa". '
                f'For a soil of the library write base = "NAME" instead',
                ("cone_index",),
            )
        try:
            index = read_cone_index(data["cone_index"])
        except Refusal as refusal:
            raise Refusal(refusal.problem, ("cone_index",)) from None
        if 0 < len(data.keys() & _LOADING) < len(_LOADING):
            given = next(key for key in _LOADING if key in data)
            raise Refusal("beside a cone index give all of n, kc and kphi, or none of them", (given,))
        values = _sand(index) if data["kind"] == "sand" else _fine_grained(index)
        if not (added := [key for key in values if key not in data]):
            raise Refusal(
                f"{', '.join(values)} are all given, so this has no effect; remove it or them",
                ("cone_index",),
            )
        named = data.get("estimated", ())
        return values | data | {"estimated": [*named, *added] if isinstance(named, list | tuple) else named}

    @property
    def origin(self) -> str:
        """The words that say what its parameters come from."""
        return f"a cone index of {self.cone_index / 1e3:.0f} kPa ({self.cone_index / PSI:.0f} psi) in {self.kind}"


def _fine_grained(index: float) -> Document:
    strength = index / _CONE_FACTOR
    cohesion = min(strength, _MOST_COHESION)
    friction = min(max(strength - _FRICTIONLESS, 0.0) / _PER_FRICTION, _MOST_FRICTION)
    return _table(
        _FINE_N, _BEARING_FACTOR * strength / _BEARING_DEPTH**_FINE_N, cohesion, math.atan(friction)
    )


def _sand(index: float) -> Document:
    """The cone index is Bekker's pressure summed over the cone's surface, as Janosi proposed."""
    n, base, tip = _SAND_N, _CONE_DEPTH, _CONE_DEPTH + _CONE_HEIGHT
    integral = tip * (tip ** (n + 1) - base ** (n + 1)) / (n + 1) - (tip ** (n + 2) - base ** (n + 2)) / (
        n + 2
    )
    angle = _LOOSE_ANGLE + _ANGLE_PER_DOUBLING * math.log2(index / _LOOSE_SAND)
    angle = min(max(angle, _SAND_ANGLES[0]), _SAND_ANGLES[1])
    return _table(n, index * _CONE_HEIGHT**2 / (2 * integral), _SAND_COHESION, math.radians(angle))


def _table(n: float, kphi: float, cohesion: float, angle: float) -> Document:
    return dict(zip(FROM_THE_CONE, (n, 0.0, kphi, cohesion, f"{angle!r} rad"), strict=True))


def with_cone_index(base: Document, name: str, own: Document) -> Document:
    """Lay keys that hold a cone index over another soil, which then only says what kind of soil it is."""
    words = f"{base.get('description', '')} {Path(name).name}".lower()
    kind = next((kind for word, kind in _KIND_OF_WORD.items() if re.search(rf"\b{word}", words)), None)
    return {"kind": kind, **own} if kind else own
