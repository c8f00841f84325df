"""A closed belt round several pulleys: laid out as single pulleys, joined by the springs of the free spans."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from grouser.driveline.belt_path import Circle, trace_belt
from grouser.driveline.elements import lay_spring
from grouser.driveline.layout import Layout, ShaftPlan
from grouser.driveline.pulley import BEARING_FRICTION, Bearing, BeltKindSpec, Wrap
from grouser.files.errors import Refusal
from grouser.files.specs import Mass, Ratio, SidePoint, Size, Spec, quantity

Force = Annotated[float, quantity("N", above=0)]


class TensionerSpec(Spec):
    """It pushes its pulley into the belt, along the bisector of the wrap."""

    force: Force
    mass: Mass
    stiffness: Annotated[float, quantity("N/m", least=0)] = 0.0
    damping: Annotated[float, quantity("N s/m", least=0)] = 0.0


class StationSpec(Spec):
    shaft: str  # it turns positive when the belt runs in the order of the list
    at: SidePoint
    radius: Size
    side: Literal["inside", "outside"] = "inside"
    bearing_friction: Bearing = BEARING_FRICTION
    tensioner: TensionerSpec | None = None


class BeltDriveSpec(BeltKindSpec):
    pulleys: Annotated[list[StationSpec], Field(min_length=2, max_length=12)]
    stiffness: Force  # of each belt: force over strain
    damping_ratio: Ratio = 0.2  # of each span, on its own mass
    tension: Force | None = None  # of all belts together, at rest; or a tensioner sets it

    @model_validator(mode="after")
    def _check_tensioning(self) -> Self:
        if sum(bool(station.tensioner) for station in self.pulleys) + bool(self.tension) != 1:
            raise Refusal("give either the belt's tension, or a tensioner on one of its pulleys")
        if len({station.shaft for station in self.pulleys}) < len(self.pulleys):
            raise Refusal("a shaft is named twice; give each pulley its own", ("pulleys",))
        return self

    def lay_out(self, layout: Layout) -> None:
        name, stations = layout.element, self.pulleys
        circles = [Circle(s.shaft, complex(*s.at), s.radius, s.side == "outside") for s in stations]
        shafts = [layout.shaft(s.shaft, "pulleys", index, "shaft") for index, s in enumerate(stations)]
        path = trace_belt(circles)
        tension = self.tension or next(
            station.tensioner.force / (2 * math.sin(wrap / 2))
            for station, wrap in zip(stations, path.wraps, strict=True)
            if station.tensioner
        )
        length = sum(path.spans) + sum(s.radius * wrap for s, wrap in zip(stations, path.wraps, strict=True))
        facts = layout.facts[name] = {"length": (length, "m"), "tension_at_rest": (tension, "N")}
        # A span's mass is shared by the slider that leaves one pulley and the one that arrives at the next.
        masses = [self.belts * self.linear_density * span / 2 for span in path.spans]
        arriving, leaving = [], []
        for index, station in enumerate(stations):
            arriving.append(_add_slider(layout, name, f"{station.shaft}_in", masses[index - 1]))
            leaving.append(_add_slider(layout, name, f"{station.shaft}_out", masses[index]))
        for index, span in enumerate(path.spans):
            stiffness = self.belts * self.stiffness / span
            damping = 2 * self.damping_ratio * math.sqrt(stiffness * masses[index] / 2)
            ends = [leaving[index], arriving[(index + 1) % len(stations)]]
            lay_spring(layout, ends, [-1.0, 1.0], stiffness, damping, -tension)
        layout.gauge_heat()
        for index, (station, angle) in enumerate(zip(stations, path.wraps, strict=True)):
            facts[f"wrap_on_{station.shaft}"] = (angle, "rad")
            centre = _lay_tensioner(layout, name, station.tensioner) if station.tensioner else None
            layout.elements.append(layout.claim(f"{name}_{station.shaft}", name))
            sliders = [(arriving[index], -1.0), (leaving[index], 1.0)]
            self.lay_wrap(
                layout, Wrap(shafts[index], station.radius, angle, sliders, centre, station.bearing_friction)
            )


def _add_slider(layout: Layout, owner: str, name: str, mass: float) -> int:
    layout.shafts.append(ShaftPlan(layout.claim(f"{owner}_{name}", owner), mass, is_slider=True))
    return len(layout.shafts) - 1


def _lay_tensioner(layout: Layout, owner: str, spec: TensionerSpec) -> int:
    centre = _add_slider(layout, owner, "tensioner", spec.mass)
    layout.elements.append(layout.claim(f"{owner}_tensioner_spring", owner))
    lay_spring(layout, [centre], [1.0], spec.stiffness, spec.damping, -spec.force)
    return centre
