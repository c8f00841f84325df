"""The passive elements and ideal sources of a network, as files describe them."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Protocol, Self, cast

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from grouser.driveline.elements import passive_laws as laws
from grouser.driveline.network.layout import HULL, NetworkLayout, Outlet, ShaftPlan
from grouser.driveline.network.signals import Signal
from grouser.driveline.network.tables import FRICTION, RIGID, SOURCE, STORE, UNLIMITED
from grouser.files.errors import Refusal
from grouser.files.series import Series, read_series
from grouser.files.specs import ONE_OR_MORE, Factor, Reading, Size, Spec, entries, quantity
from grouser.numerics.structs import Table

MOST_RATIO = 1e4  # of one gear; beyond it the network's matrices lose their digits
_FULLY = 0.999  # engaged


class SignalScope(Protocol):
    def signal(self, value: Any) -> Signal | None:
        """Give the signal that `value` describes, or None unless it is arithmetic that names a control."""


def signal(unit: str, angular: str | None = None, least: float = -UNLIMITED, most: float = UNLIMITED) -> Any:
    """Make the validator for `Annotated[Signal, ...]`.

    `angular` replaces `unit` on a shaft, as opposed to a slider.
    """

    def read(value: Any, info: ValidationInfo) -> Signal:
        reading: Reading = info.context  # type: ignore[assignment]
        if of_controls := cast(SignalScope, reading.scope).signal(value):
            return of_controls
        series = read_series(value, ("s",), angular if angular and reading.angular else unit, reading)
        if series.points[:, 1].min() < least or series.points[:, 1].max() > most:
            raise Refusal(f"it must be from {least:g} to {most:g}")
        return Signal(series)

    return PlainValidator(read)


Efficiency = Annotated[float, quantity("", least=0.5, most=1)]
Torque = Annotated[float, quantity("N m", above=0)]
Rate = Annotated[float, quantity("rad/s", above=0)]
Capacity = Annotated[float, quantity("N", "N m", above=0)]
Damping = Annotated[float, quantity("N s/m", "N m s/rad", least=0)]
Engagement = Annotated[Signal, signal("", least=0, most=1)]
Ends = Annotated[list[str], ONE_OR_MORE, Field(min_length=1, max_length=2)]


class ShaftSpec(Spec):
    inertia: Annotated[float, quantity("kg m2", least=0)] = 0.0  # about its axis
    speed: Annotated[float, quantity("rad/s")] | None = None  # at the start
    # in the hull, which then feels its gyroscopic torque
    axis: Annotated[tuple[Factor, Factor, Factor], entries("x", "y", "z")] | None = None

    @model_validator(mode="after")
    def _check_axis(self) -> Self:
        if self.axis and math.hypot(*self.axis) < 1e-9:
            raise Refusal("give a direction, such as [0, 1, 0]", ("axis",))
        return self

    def plan(self, name: str) -> ShaftPlan:
        x, y, z = (part / math.hypot(*self.axis) for part in self.axis) if self.axis else (0.0, 0.0, 0.0)
        return ShaftPlan(name, self.inertia, False, self.speed, (x, y, z))


class SliderSpec(Spec):
    mass: Annotated[float, quantity("kg", least=0)] = 0.0  # that moves with it
    speed: Annotated[float, quantity("m/s")] | None = None  # at the start

    def plan(self, name: str) -> ShaftPlan:
        return ShaftPlan(name, self.mass, True, self.speed)


class NetworkElementSpec(Spec):
    @abstractmethod
    def lay_out(self, layout: NetworkLayout) -> None:
        """Add the element to the layout, or raise a `Refusal` whose path is relative to the element."""


def lay_rigid(layout: NetworkLayout, shafts: Sequence[int], levers: Sequence[float]) -> int:
    return layout.couple(RIGID, shafts, levers, holds=lambda settings: levers)


def lay_spring(
    layout: NetworkLayout,
    shafts: Sequence[int],
    levers: Sequence[float],
    stiffness: float,
    damping: float,
    preload: float = 0.0,
) -> int:
    carries_drive = len(shafts) > 1
    coupling = layout.couple(
        STORE, shafts, levers, stiffness=stiffness, holds=lambda settings: levers if carries_drive else None
    )
    spring = Table(laws.ShaftSpring, coupling=coupling, stiffness=stiffness, preload=preload)
    layout.laws.append((laws.wind_spring, spring))
    if damping:
        lay_damper(layout, shafts, levers, damping)
    return coupling


def lay_damper(layout: NetworkLayout, shafts: Sequence[int], levers: Sequence[float], damping: float) -> int:
    return layout.couple(FRICTION, shafts, levers, limit=UNLIMITED, give=1 / damping)


def lay_spin(layout: NetworkLayout) -> None:
    """Add, for each axis of the hull, a coupling whose rate is the shafts' angular momentum about it.

    Its force is minus the hull's angular acceleration, which shafts that turn freely do not share.
    """
    for axis in range(3):
        momenta = {index: shaft.inertia * shaft.axis[axis] for index, shaft in enumerate(layout.shafts)}
        if spinning := {index: lever for index, lever in momenta.items() if lever}:
            if not layout.spin_couplings:
                layout.elements.append(HULL)
            layout.spin_couplings[axis] = layout.couple(STORE, list(spinning), list(spinning.values()))


def _ends(layout: NetworkLayout, names: Sequence[str], key: str) -> tuple[list[int], list[float]]:
    """Give the shafts and levers of an element between two shafts, or between one and the frame.

    The last shaft counts positive.
    """
    first = layout.shaft(names[0], key, is_slider=None)
    others = [layout.shaft(name, key, is_slider=layout.shafts[first].is_slider) for name in names[1:]]
    return [first, *others], [-1.0, 1.0][-len(names) :]


def check_ratio(ratio: float, *path: str | int) -> None:
    if not 1 / MOST_RATIO <= abs(ratio) <= MOST_RATIO:
        raise Refusal(
            f"it is {ratio:g}; give a ratio from {1 / MOST_RATIO:g} to {MOST_RATIO:g} in size", path
        )


class _MeshSpec(NetworkElementSpec):
    efficiency: Efficiency = 1.0  # the share of the power that it passes on

    def _lay_mesh(
        self, layout: NetworkLayout, shafts: list[int], ratio: float, stiffness: float | None, damping: float
    ) -> None:
        levers = [-1 / ratio, 1.0]
        if stiffness is not None:
            carrier = lay_spring(layout, shafts, levers, stiffness, damping)
        elif damping:
            raise Refusal("a rigid gear has no use for damping; give a stiffness too", ("damping",))
        else:
            carrier = lay_rigid(layout, shafts, levers)
        if self.efficiency < 1:
            loss = layout.add_loss(shafts[1])
            drag = Table(laws.Loss, coupling=loss, carrier=carrier, efficiency=self.efficiency)
            layout.laws.append((laws.drag_gear, drag))
        layout.gauge_load(shafts[1])
        if self.efficiency < 1 or damping:
            layout.gauge_heat()


class GearSpec(_MeshSpec):
    input: str  # a shaft
    output: str  # a shaft
    ratio: Factor  # input speed over output speed
    stiffness: Annotated[float, quantity("N m/rad", above=0)] | None = None  # at the output; default: rigid
    damping: Annotated[float, quantity("N m s/rad", least=0)] = 0.0  # at the output, with a stiffness

    def lay_out(self, layout: NetworkLayout) -> None:
        check_ratio(self.ratio, "ratio")
        shafts = [layout.shaft(self.input, "input"), layout.shaft(self.output, "output")]
        self._lay_mesh(layout, shafts, self.ratio, self.stiffness, self.damping)


class RackSpec(_MeshSpec):
    shaft: str  # of the pinion
    slider: str  # of the rack
    radius: Size  # of the pinion

    def lay_out(self, layout: NetworkLayout) -> None:
        shafts = [layout.shaft(self.shaft, "shaft"), layout.shaft(self.slider, "slider", is_slider=True)]
        self._lay_mesh(layout, shafts, 1 / self.radius, None, 0.0)


class PlanetarySpec(NetworkElementSpec):
    sun: str  # a shaft
    annulus: str  # a shaft
    carrier: str  # a shaft
    ratio: Annotated[float, quantity("", above=1, most=100)]  # teeth of the annulus over those of the sun

    def lay_out(self, layout: NetworkLayout) -> None:
        shafts = [layout.shaft(getattr(self, key), key) for key in ("sun", "annulus", "carrier")]
        lay_rigid(layout, shafts, [-1 / (1 + self.ratio), -self.ratio / (1 + self.ratio), 1.0])
        layout.gauge_load(shafts[-1])


class ShaftSpringSpec(NetworkElementSpec):
    between: Ends  # two shafts or sliders, or one and the frame
    stiffness: Annotated[float, quantity("N/m", "N m/rad", above=0)]  # of the spring
    damping: Damping = 0.0  # beside the spring
    preload: Annotated[float, quantity("N", "N m")] = 0.0  # on the last of its ends, at the start

    def lay_out(self, layout: NetworkLayout) -> None:
        shafts, levers = _ends(layout, self.between, "between")
        lay_spring(layout, shafts, levers, self.stiffness, self.damping, self.preload)
        layout.gauge_load(shafts[-1])
        if self.damping:
            layout.gauge_heat()


class ShaftDamperSpec(NetworkElementSpec):
    between: Ends  # two shafts or sliders, or one and the frame
    damping: Annotated[float, quantity("N s/m", "N m s/rad", above=0)]  # viscous

    def lay_out(self, layout: NetworkLayout) -> None:
        shafts, levers = _ends(layout, self.between, "between")
        lay_damper(layout, shafts, levers, self.damping)
        layout.gauge_load(shafts[-1])
        layout.gauge_heat()


def _lay_friction(
    layout: NetworkLayout, names: Sequence[str], key: str, capacity: float, engaged: Signal
) -> None:
    shafts, levers = _ends(layout, names, key)
    levers = [1.0, -1.0][: len(shafts)]  # its slip is that of the first over the second
    coupling = layout.couple(
        FRICTION,
        shafts,
        levers,
        holds=lambda settings: levers if engaged.at_start(settings) > _FULLY else None,
    )
    friction = Table(laws.Friction, coupling=coupling, limit=capacity, engaged=layout.packed(engaged))
    layout.laws.append((laws.engage_friction, friction))
    if "brake" in engaged.levers:
        layout.braked_shafts.update(shafts)
    layout.gauge_load(shafts[-1])
    layout.gauge_slip(coupling)
    layout.gauge_heat()


class ClutchSpec(NetworkElementSpec):
    between: Annotated[tuple[str, str], entries("input", "output")]  # two shafts or sliders
    capacity: Capacity  # at which it slips when fully engaged
    engaged: Engagement = Signal(Series.constant(1.0))  # the share of its capacity; default: 1

    def lay_out(self, layout: NetworkLayout) -> None:
        _lay_friction(layout, self.between, "between", self.capacity, self.engaged)


class BrakeSpec(NetworkElementSpec):
    shaft: str  # a shaft or a slider
    capacity: Capacity  # at which it slips when fully engaged
    engaged: Engagement = Signal.of_lever("brake")  # the share of its capacity; default: the control `brake`

    def lay_out(self, layout: NetworkLayout) -> None:
        _lay_friction(layout, [self.shaft], "shaft", self.capacity, self.engaged)


class SourceSpec(NetworkElementSpec):
    shaft: str  # a shaft or a slider
    torque: Annotated[Signal, signal("N m")] | None = None  # that it exerts on a shaft
    force: Annotated[Signal, signal("N")] | None = None  # that it exerts on a slider
    # that it keeps, in place of a torque or a force
    speed: Annotated[Signal, signal("m/s", "rad/s")] | None = None
    capacity: Capacity | None = None  # the most that it exerts to keep its speed

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if sum(value is not None for value in (self.torque, self.force, self.speed)) != 1:
            raise Refusal("give one of torque, force and speed")
        if self.capacity and not self.speed:
            raise Refusal("only a source of speed has a capacity; remove it", ("capacity",))
        return self

    def lay_out(self, layout: NetworkLayout) -> None:
        shaft = layout.shaft(self.shaft, "shaft", is_slider=None if self.speed else self.force is not None)
        value = self.speed or self.torque or self.force
        assert value is not None
        start = value.at_start({}) if self.speed and not self.capacity else None
        limit = self.capacity or UNLIMITED
        coupling = layout.couple(SOURCE, [shaft], [1.0], limit=limit, start_rate=start)
        source = Table(
            laws.IdealSource, coupling=coupling, value=layout.packed(value), is_speed=bool(self.speed)
        )
        layout.laws.append((laws.drive_source, source))
        layout.gauge_load(shaft)
        layout.gauge_power()


class OutputSpec(NetworkElementSpec):
    """The elastic shaft to a vehicle's driven joint; on a bench, to the rig's shaft sprocket_left or _right."""

    shaft: str  # that drives the sprocket
    # it drives all on that side that no other output names, through open differentials
    side: Literal["left", "right"] | None = None
    # the tracks, pairs, wheels or axles that it drives, through open differentials; it replaces an inherited `side`
    port: Annotated[list[str], ONE_OR_MORE] | None = None
    carrier: str | None = None  # the shaft of an arm that carries the sprocket
    stiffness: Annotated[float, quantity("N m/rad", above=0)]  # of the elastic shaft
    damping: Annotated[float, quantity("N m s/rad", above=0)]  # of the elastic shaft

    def lay_out(self, layout: NetworkLayout) -> None:
        shaft = layout.shaft(self.shaft, "shaft")
        if not self.side and not self.port:
            raise Refusal('give side = "left" or "right", or the port that it drives')
        side = None if self.port else self.side
        if layout.is_bench and self.port:
            raise Refusal(
                "a bench has no vehicle with ports; give a side, or name a vehicle and give this as its --driveline",
                ("port",),
            )
        if rivals := [outlet.name for outlet in layout.outputs if side and outlet.side == side]:
            raise Refusal(f"'{rivals[0]}' drives this side already", ("side",))
        # The vehicle's joint turns relative to its carrier, but all shafts relative to the frame.
        turning = [shaft, *([layout.shaft(self.carrier, "carrier")] if self.carrier else ())]
        if not layout.is_bench:
            levers = [1.0, -1.0][: len(turning)]
            coupling = layout.couple(STORE, turning, levers, stiffness=self.stiffness, damping=self.damping)
        elif any(plan.name == f"sprocket_{self.side}" for plan in layout.shafts):
            ends = [shaft, layout.shaft(f"sprocket_{self.side}", "side")]
            coupling = lay_spring(layout, ends, [-1.0, 1.0], self.stiffness, self.damping)
        else:
            raise Refusal(f"on a bench an output drives the shaft 'sprocket_{self.side}'; add that shaft")
        outlet = Outlet(
            layout.element, shaft, coupling, self.stiffness, self.damping, side, tuple(self.port or ())
        )
        layout.outputs.append(outlet)
        layout.outputs.sort(key=lambda output: ("left", "right", None).index(output.side))
        layout.gauge_heat()


class JointTieSpec(NetworkElementSpec):
    """An elastic tie to any moving joint of a vehicle, such as that of a chain's arm. A bench holds its far end."""

    shaft: str  # a shaft or a slider
    body: str  # that the joint carries, named as in `joint_angle` or `joint_travel`
    stiffness: Annotated[float, quantity("N/m", "N m/rad", above=0)]  # of the tie
    damping: Annotated[float, quantity("N s/m", "N m s/rad", above=0)]  # of the tie

    def lay_out(self, layout: NetworkLayout) -> None:
        shaft = layout.shaft(self.shaft, "shaft", is_slider=None)
        if self.body in layout.ties:
            raise Refusal(f"'{layout.ties[self.body].name}' is tied to this joint already", ("body",))
        if layout.is_bench:
            coupling = lay_spring(layout, [shaft], [1.0], self.stiffness, self.damping)
        else:
            coupling = layout.couple(STORE, [shaft], [1.0], stiffness=self.stiffness, damping=self.damping)
        layout.ties[self.body] = Outlet(layout.element, shaft, coupling, self.stiffness, self.damping)
        layout.gauge_load(shaft)
        layout.gauge_heat()
