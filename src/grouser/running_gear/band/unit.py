"""One band, a continuous track without links, as a unit of running gear."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grouser.contact.solids.packing import SolidPart, wheel_solid
from grouser.driveline.connections import Connections
from grouser.driveline.ports import Commands
from grouser.multibody.packing import RigidBody
from grouser.multibody.step_bound import Spring, step_within
from grouser.numerics.channels import Channel, Labels, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array, Table
from grouser.running_gear.band.bound import band_springs
from grouser.running_gear.band.channels import band_channels
from grouser.running_gear.band.design import SPROCKET_SHARE, BandDesign
from grouser.running_gear.band.drag import BandDrag
from grouser.running_gear.band.ground.pressure_gauge import (
    BandPressureGauge,
    StationSoil,
    read_band_pressures,
    step_pressure_gauge,
)
from grouser.running_gear.band.outline import Outlines
from grouser.running_gear.band.packing import PackedBand
from grouser.running_gear.band.stepping import refresh_band, step_band
from grouser.running_gear.track.design import InstalledTrack, TrackDesign
from grouser.running_gear.track.idler import idler_leverage
from grouser.running_gear.track.losses import LOSS_LINES
from grouser.running_gear.track.tensioning import LoopState
from grouser.running_gear.track.unit import TrackUnit, time_scale_of
from grouser.running_gear.unit import Energies, ModelParts

_STEP = 5e-3  # s, for a vehicle of usual size
_FACTOR_TRAVEL = 0.002  # rad; on rough roads it moves the drive's work by under 0.1%


def band_step(design: TrackDesign) -> float:
    """Give a band's step, in s. Stops and the like are softened for it, and do not shorten it."""
    return step_within(_STEP * min(1.0, 1.05 * time_scale_of(design)))


def with_band_masses(bodies: Sequence[RigidBody], bands: Sequence[BandDesign]) -> list[RigidBody]:
    """Add each band's mass to the wheels that carry it, and its spin to its sprocket."""
    bodies = list(bodies)
    for band in bands:
        spin = SPROCKET_SHARE * band.mass * band.track.sprocket.mean_radius**2
        for wheel, mass in zip(band.wheels, band.carried_masses, strict=True):
            body, inertia = bodies[wheel.body], np.diag([0.0, spin * (wheel.role == "sprocket"), 0.0])
            bodies[wheel.body] = replace(body, mass=body.mass + mass, inertia=body.inertia + inertia)
    return bodies


def _idler_give(track: InstalledTrack, site: ModelParts, step: float) -> float:
    """Give the compliance, in m/N, that softening the tensioner's cage adds to the loop. Both strands pull on it."""
    if track.tensioner is None:
        return 0.0
    tensioner, tree = site.elements.elements[track.tensioner], site.tree
    gradient = tensioner.gradient(tree)
    inertia = 1 / float(gradient @ np.linalg.solve(tree.mass_matrix(), gradient))
    own = tensioner.spec.constants(inertia)
    soft = tensioner.spec.softened(own, inertia, step)
    give = (1 / soft["blocking"] - 1 / own["blocking"]) / own["stiffness"]
    return float((2 * idler_leverage(track.design, tensioner, tree)) ** 2 * give)


class BandTrack(TrackUnit[PackedBand]):
    factor_travel = _FACTOR_TRAVEL

    def __init__(
        self,
        track: InstalledTrack,
        band: BandDesign,
        drag: BandDrag,
        step: float,
        site: ModelParts,
    ) -> None:
        self._drag = drag
        give = _idler_give(track, site, step)
        booking = site.collisions.table, site.collisions.part(f"{track.design.name} track")
        packed = PackedBand(
            band,
            track.ground_run,
            drag,
            give,
            step,
            site.tree,
            site.ground,
            site.conditions,
            booking,
            track.shear_law(site.ground.effects),
            0.0 if track.is_tension_set else track.tension,
        )
        super().__init__(track, site, packed)
        site.lazy.extend([packed.lazy, packed.passing])
        self.mass, self.lowest_point, self.longest_step = band.mass, packed.lowest_point(), step

    @property
    def loop(self) -> LoopState:
        state, joint_count = self.packed.state, self.packed.band.link_count * len(self.design.link.chords)
        return LoopState(state, state["tension_integral"], joint_count)

    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        soils = Table(StationSoil, len(self.stations.rows))
        gauge = Table(BandPressureGauge, band=self.packed.table, stations=self.stations.table, soils=soils)
        return [
            {"step": step_band, "refresh": refresh_band, "data": self.packed.table},
            {"step": step_pressure_gauge, "refresh": read_band_pressures, "data": gauge, "is_gauge": 1},
        ]

    def springs(self) -> Iterator[Spring]:
        yield from band_springs(self.packed, self._site.tree)

    def solids(self) -> list[SolidPart]:
        band, bodies, width = self.packed.band, self._site.tree.bodies, self.design.link.width
        solids = [
            wheel_solid(wheel.name, wheel.body, bodies[wheel.body].centre, radius, width)
            for wheel, radius in zip(band.wheels, band.radii, strict=True)
            if wheel.role != "roller"
        ]
        return [replace(solid, meets_ground=False) for solid in solids]

    def outlines(self) -> Mapping[str, Array]:
        return Outlines([self.packed], self._site.tree)

    def shift(self, offset: Array) -> None:
        self.packed.state["is_moved"] = 1
        if self.packed.flanks:
            self.packed.flanks.forget()

    def leave_ground(self) -> None:
        self.packed.leave_ground()

    @property
    def has_run_away(self) -> bool:
        return bool(self.packed.state.item("has_run_away"))

    def warnings(self, values: Values) -> list[str]:
        if not self.packed.state.item("has_met_folded"):
            return []
        return [
            f"The {self.name} band was in soil or near an edge while folded back, when only its wheels meet the "
            'ground; use tracks = "links".'
        ]

    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]:
        yield from band_channels(self.packed, labels)
        yield from super().channels(connections, labels)

    def energies(self) -> Energies:
        state, has_losses = self.packed.state, self.packed.table.item("has_losses")
        lines = {
            name: (meaning, [state[field]]) for field, (name, meaning) in LOSS_LINES.items() if has_losses
        }
        return Energies(
            kinetic=[state["kinetic_energy"]],
            stored=[state["run_stored"], state["ground_stored"], state["pending_work"]],
            ground_loss=[state["ground_loss"]],
            losses=lines
            | {"loss_band": ("the rest within the bands and at their wheels", [state["internal_loss"]])},
        )

    @property
    def depth(self) -> float:
        return float(self.packed.state.item("depth"))

    def peak_figures(self, values: Values) -> Figures:
        return self._peaks(values, "track_tension", "wheel_load")

    def design_figures(self) -> dict[str, Figures]:
        band, table = self.packed.band, self.packed.table
        figures: Figures = {
            "band_length": (band.link_count * self.design.link.pitch, "m"),
            "mean_radius": (self.design.sprocket.mean_radius, "m"),
            "ground_length": (self._track.ground_length, "m"),
            "shear_distance": (self.packed.shear_law.item("distance"), "m"),
            "mass": (band.mass, "kg"),
            "stiffness": (1 / math.fsum(1 / self.packed.strands["stiffness"]), "N/m"),
            "internal_resistance": (self._drag.at_rest, "N"),
            "internal_resistance_per_speed": (table.item("drag_rate"), "N s/m"),
            "contact_spacing": (table.item("spacing"), "m"),
        }
        return {f"{self.name}_track": figures}
