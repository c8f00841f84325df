"""The paths of wheel carriers as files describe them: by curves against travel, or by the hard points of wishbones.

A path describes a left wheel whose centre is the joint's place. Camber is positive with the top outward, toe with the
front inward, and rise towards the hull.
"""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import PlainValidator, ValidationInfo

from grouser.files.cautions import warn
from grouser.files.errors import Refusal
from grouser.files.series import Series, series
from grouser.files.specs import Name, Point, Size, Spec, one_of, quantity
from grouser.multibody.path_packing import JointPath, angles_of, rotations_of
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.wishbones import on_wishbone, solve_upright

_SAMPLES = 81
_OVERRUN = (
    1.25  # times the travel, which is sampled because the stops give; beyond that a path runs straight on
)
_MOST_ANGLE = math.radians(30)
_MOST_KINGPIN_TILT = math.radians(35)
_LEAST_MOTION_RATIO = 0.05

AngleCurve = Annotated[Series, series(("m",), "rad")]
LengthCurve = Annotated[Series, series(("m",), "m")]
Alignment = Annotated[float, quantity("rad", least=-0.2, most=0.2)]
_NONE = Series.constant(0.0, "m")


class PathSpec(Spec):
    kind: str  # one of those below
    travel: Size  # each way, to the stops; from a quarter beyond that the path runs straight on

    def build(self, centre: Array, sense: float) -> JointPath:
        """Work out the path of a wheel at `centre`. `sense` is 1 if the joint's travel is upward, and else -1."""
        travels = _OVERRUN * self.travel * np.linspace(-1, 1, _SAMPLES)
        return self._build(centre, travels, sense * travels)

    @abstractmethod
    def _build(self, centre: Array, travels: Array, rises: Array) -> JointPath: ...


class CurvesSpec(PathSpec):
    radius: Size  # from the wheel's centre down to the ground
    camber: AngleCurve = _NONE  # against the wheel's rise; positive with the top outward; default: 0
    toe: AngleCurve = _NONE  # against the rise; positive with the front inward; default: 0
    track_change: LengthCurve = (
        _NONE  # against the rise: the outward shift of this wheel's contact; default: 0
    )
    recession: LengthCurve = _NONE  # against the rise: the rearward shift of the wheel's centre; default: 0

    def _build(self, centre: Array, travels: Array, rises: Array) -> JointPath:
        camber, toe = (self._sampled(key, rises, is_angle=True) for key in ("camber", "toe"))
        outward, rearward = (
            self._sampled(key, rises, is_angle=False) for key in ("track_change", "recession")
        )
        shifts = np.column_stack([-rearward, outward + self.radius * np.sin(camber), rises])
        angles = np.column_stack([-camber, 0 * rises, -toe])
        return JointPath(travels, shifts - shifts[_SAMPLES // 2], angles)

    def _sampled(self, key: str, rises: Array, is_angle: bool) -> Array:
        curve: Series = getattr(self, key)
        x, y = curve.points.T
        if np.abs(y).max() > (_MOST_ANGLE if is_angle else 2 * self.travel):
            unit, example = ("rad", '"-1.5 deg"') if is_angle else ("m", '"12 mm"')
            problem = (
                f"it reaches {np.abs(y).max():g} {unit}, which no wheel does; give units, as in {example}"
            )
            raise Refusal(problem, (key,))
        if curve.is_constant:
            if y[0] and not is_angle:
                raise Refusal(
                    'a constant has no effect; give pairs, as in [["-0.1 m", "-8 mm"], ...]', (key,)
                )
            return np.full(len(rises), y[0])
        if not x[0] <= 0 <= x[-1] or x[-1] - x[0] > 20 * self.travel:
            raise Refusal(
                f"its rises run from {x[0]:g} to {x[-1]:g} m, for a travel of ±{self.travel:g} m; measure them from "
                'the position at rest, with units, as in "-80 mm"',
                (key,),
            )
        if min(-x[0], x[-1]) < 0.99 * self.travel:
            warn(
                f"The suspension's {key} is given from {x[0]:g} to {x[-1]:g} m of rise, and is continued straight on "
                f"to its travel of ±{self.travel:g} m."
            )
        return _smooth(x, y, rises)


def _smooth(x: Array, y: Array, wanted: Array) -> Array:
    """Join points by cubics with a continuous slope, since a corner would strike the wheel. A parabola is kept."""
    slopes = np.gradient(y, x, edge_order=min(2, len(x) - 1))  # type: ignore[call-overload]
    within = np.clip(wanted, x[0], x[-1])
    row = np.clip(np.searchsorted(x, within) - 1, 0, len(x) - 2)
    span, rise = np.diff(x)[row], np.diff(y)[row]
    share = (within - x[row]) / span
    bow = (1 - share) * (slopes[row] * span - rise) - share * (slopes[row + 1] * span - rise)
    beyond = (wanted - within) * np.where(wanted < 0, slopes[0], slopes[-1])
    return np.asarray(y[row] + share * (rise + (1 - share) * bow) + beyond)


class StrutSpec(Spec):
    top: Point  # on the mount
    foot: Point  # on the part that `on` names
    on: Literal["lower", "upper", "upright"] = "lower"  # a wishbone, or the upright


class WishbonesSpec(PathSpec):
    lower_front: Point  # the lower wishbone's front pivot
    lower_rear: Point  # its rear pivot
    lower_ball: Point  # its joint with the upright
    upper_front: Point  # the upper wishbone's front pivot
    upper_rear: Point  # its rear pivot
    upper_ball: (
        Point  # its joint with the upright; a steered wheel turns about the line through the two balls
    )
    tie_inner: Point  # the tie rod's end on the mount, with the steering straight
    tie_outer: Point  # its end on the upright
    camber: Alignment = 0.0  # at rest; positive with the top outward
    toe: Alignment = 0.0  # at rest; positive with the front inward
    struts: dict[Name, StrutSpec] = {}  # along which force elements may act, by name

    def _build(self, centre: Array, travels: Array, rises: Array) -> JointPath:
        inner_keys = ["lower_front", "lower_rear", "upper_front", "upper_rear", "tie_inner"]
        outer_keys = ["lower_ball", "lower_ball", "upper_ball", "upper_ball", "tie_outer"]
        inner, outer = (
            np.array([getattr(self, key) for key in keys]) - centre for keys in (inner_keys, outer_keys)
        )
        self._check_places(centre, [*inner_keys, *outer_keys])
        solved = solve_upright(inner, outer, rises)
        if solved is None:
            raise Refusal(
                f"the wishbones and the tie rod cannot guide the wheel through ±{rises.max():.3g} m, which is the "
                "travel and a quarter more; shorten the travel, or check the hard points",
                ("travel",),
            )
        shifts, turns = solved[0], rotations_of(solved[1])
        struts = {}
        for name, strut in self.struts.items():
            foot = np.array(strut.foot) - centre
            if strut.on == "upright":
                feet = shifts + turns @ foot
            else:
                row = 0 if strut.on == "lower" else 2
                feet = on_wishbone(foot, inner[row], inner[row + 1], outer[row], shifts + turns @ outer[row])
            lengths = np.linalg.norm(feet + centre - strut.top, axis=1)
            if (-np.diff(lengths) / np.diff(rises)).min() < _LEAST_MOTION_RATIO:
                problem = "the strut must shorten as the wheel rises, over all of its travel; move its ends"
                raise Refusal(problem, ("struts", name, "foot"))
            struts[name] = lengths - lengths[_SAMPLES // 2]
        # The body's axes are the wheel's, which the alignment turns against the upright as it is drawn.
        aligned = rotations_of(np.array([-self.camber, 0.0, -self.toe]))
        links = [np.array(ends) for ends in zip(inner, outer @ aligned, strict=True)]
        return JointPath(travels, shifts, angles_of(turns @ aligned), struts, outer[[0, 2]] @ aligned, links)

    def _check_places(self, centre: Array, keys: list[str]) -> None:
        for key in keys:
            if np.linalg.norm(getattr(self, key) - centre) > 2 * centre[1] + 10 * self.travel:
                raise Refusal(
                    "this is far from the wheel; measure it from the axle's middle, with units", (key,)
                )
        for key in ("lower_ball", "upper_ball", "tie_outer"):
            if getattr(self, key)[1] <= 0:
                raise Refusal("give the point of the left wheel, whose y is positive", (key,))
        kingpin = np.subtract(self.upper_ball, self.lower_ball)
        if kingpin[2] <= math.cos(_MOST_KINGPIN_TILT) * np.linalg.norm(kingpin):
            problem = (
                f"it must lie above lower_ball, within {math.degrees(_MOST_KINGPIN_TILT):.0f} deg of upright"
            )
            raise Refusal(problem, ("upper_ball",))


_read_by_kind = one_of("kind", {"curves": CurvesSpec, "wishbones": WishbonesSpec})


def _read_path(value: Any, info: ValidationInfo) -> Spec:
    return _read_by_kind(value, info.context)  # type: ignore[arg-type]


AnyPath = Annotated[PathSpec, PlainValidator(_read_path)]
