"""A network as its elements lay it out, before it is checked and packed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grouser.driveline.network.signals import PackedSignal, Signal
from grouser.driveline.network.tables import FRICTION, Levers
from grouser.files.errors import InputError, KeyPath, Refusal, suggest
from grouser.numerics.compiling import Kernel
from grouser.numerics.structs import Array, Table

HULL = "(hull)"  # the element that stands for the hull's rotation

Settings = Mapping[str, float]  # the levers, by name
Blame = Callable[[KeyPath, str], InputError]


@dataclass
class ShaftPlan:
    name: str
    inertia: float
    is_slider: bool = False
    speed: float | None = None  # at the start
    axis: tuple[float, float, float] = (0.0, 0.0, 0.0)  # unit, in the hull's axes; zero if it is not given

    @property
    def units(self) -> tuple[str, str]:
        """The units of its speed and of its load."""
        return ("m/s", "N") if self.is_slider else ("rad/s", "N m")


@dataclass
class CouplingPlan:
    element: str
    role: int
    shafts: Sequence[int]
    levers: Sequence[float]
    limit: float = 0.0
    give: float = 0.0
    stiffness: float = 0.0  # at most, of a force that a law imposes; for the step bound
    damping: float = 0.0
    # The levers with which it holds without slip under these settings, or None if it lets go.
    holds: Callable[[Settings], Sequence[float] | None] = lambda settings: None
    start_rate: float | None = None  # if it sets one


@dataclass(frozen=True)
class Gauge:
    """A channel of an element. `table` is one of its own, or else the name of one of the network's."""

    element: str
    what: str
    unit: str
    table: str | Table[Any]
    row: int | tuple[str, int]  # a tap is found by its element and shaft
    field: str


@dataclass(frozen=True)
class AlarmPlan:
    message: str
    is_fatal: bool = False


@dataclass(frozen=True)
class Mover:
    """An engine or a motor."""

    name: str
    shaft: int
    top_speed: float  # rad/s
    peak_torque: float  # N m
    power: float  # W
    command: Signal
    idle_speed: float = 0.0
    drag_share: float = 0.0  # its torque with the throttle closed, over its peak torque


@dataclass(frozen=True)
class Transmission:
    """The facts about the gearbox that the driver needs."""

    coupling: int
    ratios: Mapping[int, float]  # by gear; -1 is reverse
    stiffnesses: Mapping[int, float]  # N m/rad at the input, by gear; 0 is rigid
    shift_up: float | None  # rad/s of the input
    shift_down: float | None
    shift_time: float
    shift: Table[Any]


@dataclass(frozen=True)
class Outlet:
    name: str
    shaft: int
    coupling: int
    stiffness: float
    damping: float
    side: str | None = None  # an output drives one side, or else the ports that it names
    ports: tuple[str, ...] = ()
    is_of_each_port: bool = False  # whether it is one of those that the file gives to every port


@dataclass
class NetworkLayout:
    """The shafts, couplings and laws of a network. A layout holds tables of state, so it serves one run."""

    is_bench: bool
    levers: Table[Levers] = field(default_factory=lambda: Table(Levers))
    shafts: list[ShaftPlan] = field(default_factory=list)
    couplings: list[CouplingPlan] = field(default_factory=list)
    laws: list[tuple[Kernel, Table[Any]]] = field(default_factory=list)
    refinements: list[tuple[Kernel, Table[Any]]] = field(default_factory=list)
    gauges: list[Gauge] = field(default_factory=list)
    alarms: list[AlarmPlan] = field(default_factory=list)
    elements: list[str] = field(default_factory=list)  # each has the meter of its index
    blames: dict[str, Blame] = field(default_factory=dict)  # for shafts and elements
    used_levers: set[str] = field(default_factory=set)
    braked_shafts: set[int] = field(default_factory=set)  # on which the control `brake` acts
    movers: list[Mover] = field(default_factory=list)
    slowest_motor: Table[Any] | None = None  # which the motors under traction control share
    gearbox: Transmission | None = None
    spin_couplings: dict[int, int] = field(default_factory=dict)  # by axis of the hull
    # The left output comes first, then the right one, and then those that name ports.
    outputs: list[Outlet] = field(default_factory=list)
    ties: dict[str, Outlet] = field(default_factory=dict)  # by the name of a vehicle's joint
    # Elements put the figures that they derive here, for `check` to show.
    facts: dict[str, dict[str, tuple[float, str]]] = field(default_factory=dict)

    @property
    def element(self) -> str:
        """The name of the element that is being laid out."""
        return self.elements[-1]

    def shaft(self, name: str, *path: str | int, is_slider: bool | None = False) -> int:
        """Find the index of the shaft that the key at `path` names. `is_slider` is None if either kind will do."""
        names = [shaft.name for shaft in self.shafts]
        if name not in names:
            raise Refusal(f"there is no shaft or slider of this name; {suggest(name, names)}", path)
        index = names.index(name)
        if is_slider is not None and self.shafts[index].is_slider != is_slider:
            found, wanted = ("shaft", "slider") if is_slider else ("slider", "shaft")
            raise Refusal(f"'{name}' is a {found}; name a {wanted}", path)
        return index

    def claim(self, name: str, owner: str) -> str:
        """Reserve a name for a shaft or an element that is a part of the element `owner`."""
        if name in self.blames:
            raise Refusal(f"it needs the name '{name}' for one of its parts; rename what has that name")
        self.blames[name] = self.blames[owner]
        return name

    def couple(self, role: int, shafts: Sequence[int], levers: Sequence[float], **details: Any) -> int:
        if len(set(shafts)) < len(shafts):
            twice = next(self.shafts[index].name for index in shafts if shafts.count(index) > 1)
            raise Refusal(f"it joins '{twice}' to itself; name different shafts")
        self.couplings.append(CouplingPlan(self.element, role, shafts, levers, **details))
        return len(self.couplings) - 1

    def add_loss(self, shaft: int) -> int:
        """Add friction between a shaft and the frame, whose limit a law sets."""
        return self.couple(FRICTION, [shaft], [1.0])

    def add_alarm(self, message: str, is_fatal: bool = False) -> int:
        self.alarms.append(AlarmPlan(message, is_fatal))
        return len(self.alarms) - 1

    def packed(self, signal: Signal) -> Table[PackedSignal]:
        self.used_levers |= {"steering" if "turn" in name else name for name in signal.levers}
        return signal.pack(self.levers)

    def gauge(
        self, what: str, unit: str, table: str | Table[Any], row: int | tuple[str, int], field: str
    ) -> None:
        self.gauges.append(Gauge(self.element, what, unit, table, row, field))

    def gauge_load(self, shaft: int) -> None:
        """Record the element's torque or force on a shaft."""
        plan = self.shafts[shaft]
        self.gauge(
            "force" if plan.is_slider else "torque", plan.units[1], "taps", (self.element, shaft), "smoothed"
        )

    def gauge_heat(self) -> None:
        self.gauge("heat", "J", "meters", len(self.elements) - 1, "heat")

    def gauge_power(self) -> None:
        self.gauge("power", "W", "meters", len(self.elements) - 1, "power")

    def gauge_slip(self, coupling: int) -> None:
        unit = self.shafts[self.couplings[coupling].shafts[0]].units[0]
        self.gauge("slip", unit, "couplings", coupling, "rate")

    def is_braked(self, shaft: int) -> bool:
        """Tell whether the control `brake` acts on a shaft, or on any that the network joins to it."""
        joined = {shaft}
        while (
            more := {
                s for c in self.couplings if c.element != HULL and joined & set(c.shafts) for s in c.shafts
            }
            - joined
        ):
            joined |= more
        return bool(joined & self.braked_shafts)

    def row(self, coupling: CouplingPlan, levers: Sequence[float] | None = None) -> Array:
        """Give a coupling's levers over all shafts."""
        row = np.zeros(len(self.shafts))
        row[list(coupling.shafts)] = coupling.levers if levers is None else levers
        return row

    def error(self, names: Sequence[str], problem: str) -> InputError:
        """Blame the last of these shafts or elements, which is the likeliest to have been added by mistake."""
        return self.blames[names[-1]]((), problem)


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in dict.fromkeys(names))
