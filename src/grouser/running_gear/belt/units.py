"""A rubber belt as a unit of running gear: in segments, or as a band."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from grouser.driveline.connections import Connections
from grouser.driveline.ports import Commands
from grouser.multibody.packing import PackedTree
from grouser.numerics.channels import Channel, Labels, Tap, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Table
from grouser.running_gear.band.design import BandDesign, design_band
from grouser.running_gear.band.drag import BandDrag
from grouser.running_gear.band.packing import PackedBand
from grouser.running_gear.band.unit import BandTrack
from grouser.running_gear.belt.band_grip import (
    BandGrip,
    SlipEnergy,
    refresh_band_grip,
    slip_band,
    watch_band_lugs,
)
from grouser.running_gear.belt.capstan import capstan_figures, run_compliances, tensioner_compliance
from grouser.running_gear.belt.jumping import jump_forces, mesh_height
from grouser.running_gear.belt.link_grip import GripEnergy, LinkGrip, SegmentGrip, grip_segments
from grouser.running_gear.belt.slipping import BeltSlip
from grouser.running_gear.links.packing import PackedTrack
from grouser.running_gear.links.unit import LinkTrack
from grouser.running_gear.track.design import InstalledTrack
from grouser.running_gear.track.routing import TrackPath
from grouser.running_gear.track.tensioning import Tensioning
from grouser.running_gear.track.unit import TrackUnit
from grouser.running_gear.unit import Energies, ModelParts

_NOTABLE_SLIP = 0.05  # radii of the drive wheel
_LUG_FORCE = 10.0  # on one segment, over the weight on the track; so lugs hold whatever the vehicle can pull
_NOTABLE_OVERRUN = 0.5  # radii of the drive wheel, which is a lug or two
_DRIVE_LOSS = ("loss_belt_drive", "where belts creep or slip on their drive wheels")
_OF_ANY_LOOP = ("mean_radius", "ground_length", "shear_distance", "mass", "filter_passes")
_NOTABLE_SOFTENING = 1.2  # the loop's compliance on the band, over the belt's own

PackedT = TypeVar("PackedT")


class _Belt(TrackUnit[PackedT]):
    """What both models report of a belt. One with lugs has no slip to report, but may be overloaded."""

    slip: Table[BeltSlip]
    _count: int  # of its segments
    _tensioning: Tensioning | None = None

    @property
    def friction(self) -> float:
        """The coefficient of a friction drive, or zero for lugs."""
        wheel = self.design.sprocket.wheel
        return wheel.friction if wheel and wheel.drive == "friction" else 0.0

    def start_run(self) -> None:
        super().start_run()
        self.slip["distance"] = self.slip["overrun"] = 0.0
        if self._track.is_tension_set:
            self._set_jump_forces()

    def tensioning(self) -> Tensioning:
        self._tensioning = super().tensioning()
        return self._tensioning

    def _as_drawn(self) -> tuple[InstalledTrack, BandDesign]:
        """Give the track with its tension at rest, which settling has found if the file gives a setting instead."""
        track = self._track
        if track.is_tension_set and self._tensioning and self._tensioning.tension:
            track = replace(track, tension=self._tensioning.tension)
        elif track.is_tension_set:
            track = replace(track, tension=self.tension)
        positions = PackedTree(self._site.tree.bodies).motions["position"]
        return track, design_band(self.design, self._count, positions)

    def _set_jump_forces(self) -> None:
        if not self.friction:
            forces = jump_forces(*self._as_drawn(), self._site, self._site.ground.surface_gravity)
            self.slip["jump_force_forward"], self.slip["jump_force_reverse"] = forces

    def slip_channels(self) -> Iterator[Channel]:
        if self.friction:
            meaning = "the drive wheel's speed less its belt's, positive when it spins forward"
            yield Tap(f"belt_slip_{self.name}", "m/s", meaning, view=self.slip["travel"], kind="rate")
            meaning = "how far the belt has slid on its drive wheel at the limit of friction"
            yield Tap(f"belt_slip_distance_{self.name}", "m", meaning, view=self.slip["distance"])

    def slip_figures(self, values: Values) -> Figures:
        name = f"belt_slip_distance_{self.name}"
        return {"belt_slip_distance": (float(values[name][-1]), "m")} if self.friction else {}

    @property
    def has_belt_slipped(self) -> bool:
        notable = _NOTABLE_SLIP * self.design.sprocket.pitch_radius
        return bool(self.friction and self.slip.item("distance") > notable)

    def warnings(self, values: Values) -> list[str]:
        if (overrun := self.slip.item("overrun")) > _NOTABLE_OVERRUN * self.design.sprocket.pitch_radius:
            forward, reverse = (self.slip.item(f"jump_force_{way}") / 1e3 for way in ("forward", "reverse"))
            return [
                f"The {self.name} belt ran {overrun:.2g} m so slack that real lugs may jump, which is from about "
                f"{forward:.2g} kN forward and {reverse:.2g} kN in reverse or braking. Here they held; raise its "
                "tension or its idler's preload.",
                *super().warnings(values),
            ]
        if not self.has_belt_slipped:
            return super().warnings(values)
        distance = self.slip.item("distance")
        return [
            f"The {self.name} belt slipped {distance:.2g} m on its drive wheel, at the capstan limit; raise its "
            "tension or its wrap, or drive it by lugs.",
            *super().warnings(values),
        ]

    def belt_figures(self) -> Figures:
        """Describe the belt as it is drawn, with the limits of its drive."""
        (track, band), link = self._as_drawn(), self.design.link
        figures: Figures = {
            "belt_length": (self._count * link.pitch, "m"),
            "mass_per_length": (link.mass / link.pitch, "kg/m"),
            "tensile_stiffness": (link.joint.stiffness[0] * link.pitch, "N"),
            "bending_stiffness": (link.joint.angular_stiffness[1] * link.pitch, "N m2"),
            "drive": ("friction" if self.friction else "lugs", ""),
            "wrap_angle": (float(band.wraps[band.sprocket]), "rad"),
        }
        if not self.friction:
            forward, reverse = jump_forces(track, band, self._site, self._site.ground.surface_gravity)
            return figures | {"jump_force_forward": (forward, "N"), "jump_force_reverse": (reverse, "N")}
        return figures | capstan_figures(track, band, self._site, self.friction)

    @property
    @abstractmethod
    def tension(self) -> float:
        """The present mean tension, in N."""


class LinkBelt(_Belt[PackedTrack], LinkTrack):
    def __init__(self, track: InstalledTrack, path: TrackPath, site: ModelParts) -> None:
        self.design = design = track.design
        self.slip, self._energy, link = Table(BeltSlip), Table(GripEnergy), design.link
        stiffness, damping = design.tooth_spring_damper()
        weight = design.wheel_load * sum(wheel.role == "road wheel" for wheel in design.wheels)
        lug_height = mesh_height(design)
        grip = Table(
            LinkGrip,
            segments=Table(SegmentGrip, path.link_count),
            friction=self.friction,
            lug_force=0.0 if self.friction else _LUG_FORCE * weight,
            lug_height=lug_height,
            reach=design.sprocket.pitch_radius + lug_height + link.pitch,
            stiffness=stiffness,
            damping=damping,
            energy=self._energy,
            slip=self.slip,
        )
        super().__init__(track, path, site, grip_law=grip_segments, grip=grip)
        self._count = path.link_count
        self._set_jump_forces()

    @property
    def tension(self) -> float:
        links, link = self.packed.links, self.design.link
        along = links["rotation"][:, 0] * link.pitch / 2
        gaps = np.roll(links["position"] - along, -1, axis=0) - links["position"] - along
        stretch = np.mean(np.sum(gaps * links["rotation"][:, 0], axis=1)) + self.packed.state.item("take_up")
        return float(link.joint.stiffness[0] * stretch)

    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]:
        yield from (
            each for each in super().channels(connections, labels) if not each.name.startswith("pin_")
        )
        del labels[f"pin_{self.name}"]
        yield from self.slip_channels()

    def energies(self) -> Energies:
        energies = super().energies()
        energies.stored.append(self._energy["stored"])
        del energies.losses["loss_sprocket_teeth"]
        energies.losses[_DRIVE_LOSS[0]] = (_DRIVE_LOSS[1], [self._energy["loss"]])
        return energies

    def peak_figures(self, values: Values) -> Figures:
        return self._peaks(values, "link_tension", "wheel_load") | self.slip_figures(values)

    def design_figures(self) -> dict[str, Figures]:
        ((section, figures),) = super().design_figures().items()
        kept = {name: figure for name, figure in figures.items() if name in _OF_ANY_LOOP}
        segments = {"segments": figures["links"], "segment_length": figures["pitch"]}
        return {section: self.belt_figures() | segments | kept}


class BandBelt(_Belt[PackedBand], BandTrack):
    def __init__(
        self, track: InstalledTrack, band: BandDesign, drag: BandDrag, step: float, site: ModelParts
    ) -> None:
        super().__init__(track, band, drag, step, site)
        self.slip, self._energy = Table(BeltSlip), Table(SlipEnergy)
        link, whole = track.design.link, sum(run_compliances(track, band, site))
        softened = float(np.sum(1 / self.packed.strands["stiffness"])) + tensioner_compliance(
            track, band, site
        )
        self._softening = softened / whole
        # The band's tension is what its wheels feel. It falls with speed only as far as the belt itself is what gives.
        stretching = band.link_count / link.joint.stiffness[0] / whole
        self._grip = Table(
            BandGrip,
            band=self.packed.table,
            friction=self.friction,
            mass=self.packed.mass,
            lifting=stretching * link.mass / link.pitch,
            ground_strand=band.sprocket > band.middle,
            energy=self._energy,
            slip=self.slip,
        ).named(f"grip_{self.name}")
        self._count = band.link_count
        self._set_jump_forces()

    @property
    def tension(self) -> float:
        return float(np.average(self.packed.wheel_states["tension"], weights=self.packed.band.lengths))

    def warnings(self, values: Values) -> list[str]:
        if not (self._track.is_tension_set and self._softening > _NOTABLE_SOFTENING):
            return super().warnings(values)
        return [
            f"The {self.name} band is {self._softening:.2g} times as soft as its belt, so an elongation or a preload "
            'gives it too little tension; give the tension instead, or use tracks = "links".',
            *super().warnings(values),
        ]

    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        step = slip_band if self.friction else watch_band_lugs
        return [*super().stages(commands), {"step": step, "refresh": refresh_band_grip, "data": self._grip}]

    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]:
        yield from super().channels(connections, labels)
        yield from self.slip_channels()

    def energies(self) -> Energies:
        energies = super().energies()
        if self.friction:
            energies.kinetic.append(self._energy["kinetic"])
            energies.losses[_DRIVE_LOSS[0]] = (_DRIVE_LOSS[1], [self._energy["loss"]])
        return energies

    def peak_figures(self, values: Values) -> Figures:
        return super().peak_figures(values) | self.slip_figures(values)

    def design_figures(self) -> dict[str, Figures]:
        ((section, figures),) = super().design_figures().items()
        del figures["band_length"]
        return {section: self.belt_figures() | figures}
