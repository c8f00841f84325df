"""Force elements as files describe them. Units follow the place: N and m, or on a revolute joint N m and rad."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import PlainValidator, ValidationInfo, model_validator

from grouser.files.errors import Refusal
from grouser.files.series import Series, read_series, series
from grouser.files.specs import Factor, Point, Reading, Spec, entries, one_of, quantity
from grouser.multibody import elements
from grouser.multibody.laws import BLOCKING
from grouser.numerics.curves import Knot, pack_curve
from grouser.numerics.structs import Table

Travel = Annotated[float, quantity("m", "rad")]
Span = Annotated[float, quantity("m", "rad", above=0)]
Effort = Annotated[float, quantity("N", "N m")]
EffortLimit = Annotated[float, quantity("N", "N m", least=0)]
Rate = Annotated[float, quantity("N/m", "N m/rad", least=0)]
PositiveRate = Annotated[float, quantity("N/m", "N m/rad", above=0)]
Damping = Annotated[float, quantity("N s/m", "N m s/rad", least=0)]

# rad/s. Where friction sticks or a drive holds, a spring stands in for rigidity. By default it gives the
# inertia that it moves this natural frequency, well above a vehicle's own, and critical damping.
_HOLDING_FREQUENCY = 1500.0
# What such a spring may take of a fixed step's stability: stiffness x step^2 and damping x step, over the inertia.
_STIFFEST = 0.8
_STIFFEST_CAGE = 0.6  # the same for a tensioner's cage
_MOST_DAMPED = 0.5
_MOST_DAMPED_STOP = 0.15
_LEAST_BLOCKING = 2.0  # a softened cage stays this many times as stiff as its spring
_CURVED_LENGTHS = 3.0  # a bumper goes straight on from this many times its length
_LEAST_GAS = 0.2  # of its volume at no travel; a gas spring follows its tangent from there
_GAS_KNOTS = 60  # down to that volume; the chords between them are within 0.03% of the force
# A commanded drive changes its speed with this share of its limit, and by at most this many rad/s2 or m/s2.
_ACCELERATING_SHARE, _MOST_ACCELERATION = 0.5, 20.0
_LOSS_RATE = 60.0  # 1/s; the damper in which a drive's loss fades out would stop its joint at this rate


def _capped(constants: dict[str, Any], stiffness: float, damping: float) -> dict[str, Any]:
    return {
        "stiffness": min(constants["stiffness"], stiffness),
        "damping": min(constants["damping"], damping),
    }


class ElementSpec(Spec):
    law: str  # one of those below
    joint: str | None = None  # on which it acts; its travel is the joint's
    # another joint, whose travel times `ratio` is taken off, so that a stiff spring couples the two
    follows: str | None = None
    ratio: Factor = 1.0  # see `follows`
    # of the joint's path, along which it acts; its travel is then the growth of that strut's length
    strut: str | None = None
    # in place of `joint`; its travel is the growth of the distance between the `points`
    between: Annotated[tuple[str, str], entries("body", "other body")] | None = None
    # for `between`
    points: Annotated[tuple[Point, Point], entries("point on the body", "point on the other")] | None = None

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        given = self.model_fields_set & {"joint", "follows", "ratio", "strut", "between", "points"}
        if given not in (
            {"joint"},
            {"joint", "strut"},
            {"joint", "follows"},
            {"joint", "follows", "ratio"},
            {"between", "points"},
        ):
            raise Refusal(
                "give either joint (and perhaps follows and ratio, or strut), or both between and points"
            )
        return self

    @abstractmethod
    def constants(self, inertia: float) -> dict[str, Any]:
        """Give the law's fields of `Element`. `inertia` is the mass or moment of inertia that the element moves."""

    def softened(self, constants: dict[str, Any], inertia: float, step: float) -> dict[str, Any]:
        """Give the constants that must change for a spring that stands in for rigidity to be stable at `step`."""
        return {}

    def steepest(self, constants: dict[str, Any]) -> tuple[float, float]:
        """Give the most stiffness and damping that the element can have, for the step bound."""
        return constants.get("stiffness", 0.0), constants.get("damping", 0.0)


class SpringSpec(ElementSpec):
    stiffness: Rate  # of the spring
    damping: Damping = 0.0  # beside the spring
    preload: Effort = 0.0  # the force at no travel

    def constants(self, inertia: float) -> dict[str, Any]:
        return {
            "law": elements.SPRING,
            "stiffness": self.stiffness,
            "damping": self.damping,
            "preload": self.preload,
        }


class GasSpec(ElementSpec):
    """A piston on a closed volume of gas, with the force preload x (length / (length + travel))^exponent."""

    preload: Annotated[float, quantity("N", "N m", above=0)]  # the force at no travel
    length: Span  # the gas's volume at no travel, over the piston's area; from a fifth of it on, the force is linear
    exponent: Annotated[float, quantity("", least=1, most=2)] = 1.3  # polytropic: 1 is slow, and 1.4 fast
    damping: Damping = 0.0  # of the oil's way to the gas

    def constants(self, inertia: float) -> dict[str, Any]:
        return {"law": elements.TRAVEL_TABLE, "curve": self._curve(math.inf), "damping": self.damping}

    def softened(self, constants: dict[str, Any], inertia: float, step: float) -> dict[str, Any]:
        return {"curve": self._curve(_STIFFEST * inertia / step**2)}

    def steepest(self, constants: dict[str, Any]) -> tuple[float, float]:
        return float(constants["curve"]["slope"].max()), self.damping

    def _curve(self, stiffest: float) -> Table[Knot]:
        """Tabulate the resisting force up to this stiffness, but at least down to half the volume."""
        volumes = _LEAST_GAS ** np.linspace(1, -3, 4 * _GAS_KNOTS + 1)
        forces = self.preload * volumes**-self.exponent
        is_kept = (self.exponent * forces / (volumes * self.length) <= stiffest) | (volumes >= 0.5)
        return pack_curve(np.column_stack([self.length * (volumes - 1), -forces])[is_kept])


class DamperSpec(ElementSpec):
    damping: Damping  # viscous

    def constants(self, inertia: float) -> dict[str, Any]:
        return {"law": elements.SPRING, "damping": self.damping}


class StopSpec(ElementSpec):
    lower: Travel = -math.inf  # the least free travel
    upper: Travel = math.inf  # the most free travel
    stiffness: PositiveRate  # past either
    damping: Damping = 0.0  # past either

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if not self.model_fields_set & {"lower", "upper"} or self.lower >= self.upper:
            raise Refusal("give lower, upper or both, with lower below upper")
        return self

    def constants(self, inertia: float) -> dict[str, Any]:
        ends = {"lower": self.lower, "upper": self.upper}
        return {"law": elements.STOP, "stiffness": self.stiffness, "damping": self.damping, **ends}

    def softened(self, constants: dict[str, Any], inertia: float, step: float) -> dict[str, Any]:
        return _capped(constants, _STIFFEST * inertia / step**2, _MOST_DAMPED_STOP * inertia / step)


class BumperSpec(ElementSpec):
    """A stop that begins `length` before `upper`, with the force stiffness x overrun^2 / length."""

    upper: Travel  # it begins `length` before this travel
    length: Span  # from three of these on it follows its tangent, and on a band perhaps sooner
    stiffness: PositiveRate  # the force is this x overrun^2 / length

    def constants(self, inertia: float) -> dict[str, Any]:
        curve = {"stiffness": self.stiffness / self.length, "limit": _CURVED_LENGTHS * self.length}
        return {"law": elements.BUMPER, "upper": self.upper - self.length, **curve}

    def softened(self, constants: dict[str, Any], inertia: float, step: float) -> dict[str, Any]:
        return {
            "limit": min(constants["limit"], _STIFFEST * inertia / step**2 / (2 * constants["stiffness"]))
        }

    def steepest(self, constants: dict[str, Any]) -> tuple[float, float]:
        return 2 * constants["stiffness"] * constants["limit"], 0.0


class EfficiencySpec(ElementSpec):
    """Friction that takes a share of the drive's effort on a joint. It fades out at the lowest speeds."""

    # the share of the drive's torque that is left; the rest counts in `loss_suspension`
    efficiency: Annotated[float, quantity("", above=0, most=1)]

    @model_validator(mode="after")
    def _check_joint(self) -> Self:
        if not self.joint or self.follows or self.strut:
            raise Refusal("this law acts on one driven joint; give only joint")
        return self

    def constants(self, inertia: float) -> dict[str, Any]:
        return {"law": elements.EFFICIENCY, "limit": 1 - self.efficiency, "damping": _LOSS_RATE * inertia}


class TensionerSpec(ElementSpec):
    stiffness: PositiveRate  # of its spring
    preload: EffortLimit  # at which the spring starts to give
    damping: Damping = 0.0  # beside the spring
    stroke: Span = math.inf  # of the spring, until it is solid
    adjustment: Span = math.inf  # of the rod, each way
    # of the rod; positive tightens the track; default: what gives the track's `tension`
    elongation: Travel | None = None

    @model_validator(mode="after")
    def _check_elongation(self) -> Self:
        if abs(self.elongation or 0.0) > self.adjustment:
            raise Refusal(
                f"it is outside the adjustment of ±{self.adjustment:g}; move the idler", ("elongation",)
            )
        return self

    def constants(self, inertia: float) -> dict[str, Any]:
        spring = {"stiffness": self.stiffness, "damping": self.damping, "preload": self.preload}
        return {"law": elements.TENSIONER, "limit": self.stroke, "blocking": BLOCKING, **spring}

    def softened(self, constants: dict[str, Any], inertia: float, step: float) -> dict[str, Any]:
        blocking = _STIFFEST_CAGE * inertia / step**2 / self.stiffness
        return {"blocking": min(max(blocking, _LEAST_BLOCKING), BLOCKING)}

    def steepest(self, constants: dict[str, Any]) -> tuple[float, float]:
        return constants["blocking"] * self.stiffness, self.damping


def _read_force_table(value: Any, info: ValidationInfo) -> Series:
    reading: Reading = info.context  # type: ignore[assignment]
    travel = "rad" if reading.angular else "m"
    x_unit = travel if info.data.get("against") == "travel" else f"{travel}/s"
    table = read_series(value, (x_unit,), "N m" if reading.angular else "N", reading)
    if table.is_constant:
        raise Refusal(f"give at least two pairs of {x_unit} and force, or a two-column file")
    return table


class TableSpec(ElementSpec):
    against: Literal["travel", "velocity"]  # what the force depends on
    # the force that resists; it runs straight on past its ends
    table: Annotated[Series, PlainValidator(_read_force_table)]

    @model_validator(mode="after")
    def _check_damper(self) -> Self:
        rate, force = self.table.points.T
        slopes = np.diff(force) / np.diff(rate)
        beyond = min(0.0 - rate[0], 0.0) * slopes[0] + max(0.0 - rate[-1], 0.0) * slopes[-1]
        at_rest = self.table.at(0.0) + beyond
        adds_energy = (rate * force < 0).any() or abs(at_rest) > 1e-9 * np.abs(force).max()
        if self.against == "velocity" and adds_energy:
            raise Refusal(
                "this damper would add energy; give the force that resists the motion, which has the sign of "
                "the velocity and is zero at rest",
                ("table",),
            )
        return self

    def constants(self, inertia: float) -> dict[str, Any]:
        law = elements.TRAVEL_TABLE if self.against == "travel" else elements.RATE_TABLE
        return {"law": law, "curve": pack_curve(self.table.points)}

    def steepest(self, constants: dict[str, Any]) -> tuple[float, float]:
        slope = float(np.abs(constants["curve"]["slope"]).max())
        return (slope, 0.0) if self.against == "travel" else (0.0, slope)


class _HoldingSpec(ElementSpec):
    stiffness: PositiveRate | None = None  # of the spring by which it holds; default: for 1,500 rad/s
    damping: Damping | None = None  # of that spring; default: critical

    def holding(self, inertia: float) -> dict[str, float]:
        stiffness = self.stiffness or inertia * _HOLDING_FREQUENCY**2
        critical = 2 * math.sqrt(stiffness * inertia)
        return {"stiffness": stiffness, "damping": critical if self.damping is None else self.damping}

    def softened(self, constants: dict[str, Any], inertia: float, step: float) -> dict[str, Any]:
        if self.stiffness or self.damping is not None:
            return {}
        return _capped(constants, _STIFFEST * inertia / step**2, _MOST_DAMPED * inertia / step)


class FrictionSpec(_HoldingSpec):
    limit: EffortLimit  # at which it slips

    def constants(self, inertia: float) -> dict[str, Any]:
        return {"law": elements.FRICTION, "limit": self.limit, **self.holding(inertia)}


class DriveSpec(_HoldingSpec):
    position: Annotated[Series, series(("s",), "m", "rad")] | None = None  # that it follows
    # that it follows, in place of `position`
    speed: Annotated[Series, series(("s",), "m/s", "rad/s")] | None = None
    limit: EffortLimit = math.inf  # the most that it exerts

    @model_validator(mode="after")
    def _check_motion(self) -> Self:
        if (self.position is None) == (self.speed is None):
            raise Refusal("give either position or speed, as a value or as pairs of time and value")
        return self

    def constants(self, inertia: float) -> dict[str, Any]:
        law = elements.POSITION_DRIVE if self.position else elements.SPEED_DRIVE
        schedule = self.position or self.speed
        assert schedule is not None
        return {
            "law": law,
            "limit": self.limit,
            "curve": pack_curve(schedule.points),
            "command": Table(elements.JointCommand).named("joint_command"),
            "acceleration": min(_ACCELERATING_SHARE * self.limit / inertia, _MOST_ACCELERATION),
            **self.holding(inertia),
        }


class PythonSpec(ElementSpec):
    function: str  # the name of one marked with `@grouser.force_law`
    max_stiffness: Rate = 0.0  # of the law, for the step bound
    max_damping: Damping = 0.0  # of the law, for the step bound

    def constants(self, inertia: float) -> dict[str, Any]:
        return {"law": elements.USER}

    def steepest(self, constants: dict[str, Any]) -> tuple[float, float]:
        return self.max_stiffness, self.max_damping


_read_by_law = one_of(
    "law",
    {
        "spring": SpringSpec,
        "gas": GasSpec,
        "damper": DamperSpec,
        "stop": StopSpec,
        "bumper": BumperSpec,
        "efficiency": EfficiencySpec,
        "tensioner": TensionerSpec,
        "table": TableSpec,
        "friction": FrictionSpec,
        "drive": DriveSpec,
        "python": PythonSpec,
    },
)


def read_element(data: Any, reading: Reading) -> ElementSpec:
    spec = _read_by_law(data, reading)
    assert isinstance(spec, ElementSpec)
    return spec
