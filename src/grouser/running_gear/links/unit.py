"""One track, link by link, as a unit of running gear."""

from collections.abc import Iterator
from typing import Any

from grouser.contact.solids.packing import SolidPart
from grouser.driveline.connections import Connections
from grouser.driveline.ports import Commands
from grouser.multibody.step_bound import Bound, Spring
from grouser.numerics.channels import Channel, Labels, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array, Table
from grouser.running_gear.links.bound import track_bound, wheel_springs
from grouser.running_gear.links.channels import link_channels, loop_channels, soil_channels
from grouser.running_gear.links.filter_design import NO_FILTER, FilterDesign
from grouser.running_gear.links.packing import PackedTrack
from grouser.running_gear.links.pressure_gauge import (
    LinkPressureGauge,
    Passage,
    read_link_pressures,
    step_pressure_gauge,
)
from grouser.running_gear.links.soil_gauge import PackedSoilGauge
from grouser.running_gear.links.stepping import refresh_track, step_track
from grouser.running_gear.track.design import InstalledTrack
from grouser.running_gear.track.figures import route_figures
from grouser.running_gear.track.losses import LOSS_LINES
from grouser.running_gear.track.routing import TrackPath
from grouser.running_gear.track.tensioning import LoopState
from grouser.running_gear.track.unit import TrackUnit
from grouser.running_gear.unit import Derailment, Energies, ModelParts

# The filtered model takes a longer tick, but none in which a part that moves at this speed would pass a whole pitch.
_LONGEST_TICK, _TICK_SPEED = 2.5e-3, 60.0  # s and m/s
_PEAK_ERROR = "single peaks of pin force and tension may be off by 10%; size parts with joint_filter = false"


class LinkTrack(TrackUnit[PackedTrack]):
    longest_step = 5e-4

    def __init__(self, track: InstalledTrack, path: TrackPath, site: ModelParts, **grip: Any) -> None:
        self._filters = FilterDesign(track, self.longest_step) if site.filters_joints else None
        self._bound = self._filters.bound if self._filters else track_bound(track)
        self.filter = NO_FILTER
        if self._filters:
            self.tick = min(max(track.design.link.pitch / _TICK_SPEED, self.tick), _LONGEST_TICK)
        packed = PackedTrack(track, path, site, self._bound.safe_step, **grip)
        super().__init__(track, site, packed)
        self.mass, self.lowest_point = len(packed.links) * track.design.link.mass, packed.lowest_point()
        self._soil_gauge = (
            PackedSoilGauge(packed, *track.ground_run, site.ground.effects.slip_sinkage)
            if site.ground.soil
            else None
        )

    @property
    def loop(self) -> LoopState:
        joint_count = len(self.packed.links) * len(self.design.link.chords)
        return LoopState(self.packed.state, self.packed.joints["tension_integral"], joint_count)

    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        own = {"step": step_track, "refresh": refresh_track, "data": self.packed.table}
        passages = Table(Passage, len(self.stations.rows))
        gauge = Table(
            LinkPressureGauge, track=self.packed.table, stations=self.stations.table, passages=passages
        )
        pressure = {"step": step_pressure_gauge, "refresh": read_link_pressures, "data": gauge}
        return [own, self._soil_gauge.stage, pressure] if self._soil_gauge else [own, pressure]

    def springs(self) -> Iterator[Spring]:
        yield from wheel_springs(self._track, self._site.tree, self.packed.route.wrap_angle)

    def own_bounds(self) -> list[Bound]:
        return [self._bound]

    def set_step(self, step: float) -> None:
        if self._filters:
            self.filter = self._filters.filter_for(step)
        self.packed.set_filter(self.filter)

    def loose_bodies(self) -> dict[str, Table[Any]]:
        return {f"{self.name} link": self.packed.links, f"{self.name} connector": self.packed.connectors}

    def solids(self) -> list[SolidPart]:
        return self.wheel_solids()

    def shift(self, offset: Array) -> None:
        self.packed.shift(offset)
        self.packed.probes["reach"] = 0.0

    def start_run(self) -> None:
        self.packed.state["tooth_skips"] = 0

    @property
    def tooth_skips(self) -> int:
        return int(self.packed.state.item("tooth_skips"))

    @property
    def has_run_away(self) -> bool:
        return bool(self.packed.state.item("runaway_link"))

    def derailment(self) -> Derailment | None:
        link, row = self.packed.state.item("derailed_link"), self.packed.state.item("derailed_wheel")
        if not link:
            return None
        part = f"{self.name} link {link}"
        where = "ridden over the sprocket's teeth" if row < 0 else f"come off {self.design.wheels[row].name}"
        return Derailment(part, f"{part} has {where}")

    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]:
        yield from link_channels(self.packed, labels)
        yield from super().channels(connections, labels)
        yield from loop_channels(self.packed)
        if self._soil_gauge:
            yield from soil_channels(self.name, self._soil_gauge)

    def energies(self) -> Energies:
        def parts(*fields: str) -> list[Array]:
            return [self.packed.state[field] for field in fields]

        walls, has_losses = self.packed.walls_state, self._track.has_losses
        lines = {name: (meaning, parts(field)) for field, (name, meaning) in LOSS_LINES.items() if has_losses}
        of_joints = parts("joint_loss") if has_losses else parts("joint_loss", "pin_loss")
        return Energies(
            kinetic=parts("kinetic_energy"),
            potential=parts("potential_energy"),
            stored=[
                *parts("joint_stored", "ground_stored", "wheel_stored", "tooth_stored", "guard_stored"),
                walls["stored"],
            ],
            ground_loss=[*parts("ground_loss"), walls["loss"]],
            losses={
                **lines,
                "loss_track_joints": ("the rest in bushings and pins", of_joints),
                "loss_sprocket_teeth": ("between pins and teeth", parts("tooth_loss")),
                "loss_wheels": ("at wheels, guide teeth and guards", parts("wheel_loss", "guard_loss")),
            },
        )

    @property
    def depth(self) -> float:
        return float(max(0.0, self.packed.probes["depth"].max()))

    def peak_figures(self, values: Values) -> Figures:
        return self._peaks(values, "link_tension", "pin_force", "wheel_load")

    def design_figures(self) -> dict[str, Figures]:
        figures: Figures = {
            **route_figures(self.design, self.packed.route, self._track.ground_length),
            "shear_distance": (self.packed.shear_law.item("distance"), "m"),
            "mass": (self.mass, "kg"),
            "filter_passes": (len(self.filter.gains), ""),
            **({"filter_error": (_PEAK_ERROR, "")} if self.filter.gains else {}),
        }
        return {f"{self.name}_track": figures}
