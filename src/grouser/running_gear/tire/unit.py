"""All tires of a vehicle as one unit of its running gear."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from grouser.contact.solids.packing import SolidPart, wheel_solid
from grouser.driveline.connections import Connections
from grouser.driveline.ports import Commands
from grouser.multibody.step_bound import Spring
from grouser.numerics.channels import Channel, Labels, Values, last_half
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array, Table
from grouser.numerics.vectors import TINY
from grouser.running_gear.tire.channels import TIRES, drive_channels, tire_channels
from grouser.running_gear.tire.packing import LONGEST_STEP, PackedTire
from grouser.running_gear.tire.stepping import refresh_tire, step_tire
from grouser.running_gear.tire.tread import DAMPER_TIME
from grouser.running_gear.tire.wheels import Axles
from grouser.running_gear.unit import Energies, ModelParts, Support

# m. The initialisation's times scale with the root of the radius over this, as a pendulum's period does.
_REFERENCE_RADIUS = 0.6
_HITCH_FREQUENCY = 25.0  # rad/s, at that radius
_SKID_SPACING = 0.4  # radii
_FLAT = 0.5  # radii of deflection, about at which a tire's rim would strike
_NOTABLE_BOUNCE = 0.5  # m/s2, rms
_TIME_TO_TELL = 8.0  # s


class Tires(Support):
    name = TIRES
    longest_step = LONGEST_STEP

    def __init__(self, axles: Axles, site: ModelParts, has_tracks: bool) -> None:
        tree, ground = site.tree, site.ground
        self._axles, self._tree, self._has_tracks = axles, tree, has_tracks
        self._has_soil, self._effects = bool(ground.soil), ground.effects
        self._is_damped = self._has_soil and ground.effects.soil_damping
        is_flat = ground.layout is None or ground.layout.is_flat
        self._meets_only_ruts = is_flat and self._has_soil and (axles.span > 0 or has_tracks)
        designs = [wheel.tire for wheel in axles.wheels]
        self.tires = [
            PackedTire(design, tree, ground, site.conditions, site.collisions) for design in designs
        ]
        self.is_driven = any(design.is_driven for design in designs)
        radius = float(np.mean([design.spec.radius for design in designs]))
        self.time_scale, self.skid_spacing = math.sqrt(radius / _REFERENCE_RADIUS), _SKID_SPACING * radius
        self.hitch_frequency = _HITCH_FREQUENCY / self.time_scale
        self.lowest_point = min(
            tree.motions["position"][design.body, 2] - design.spec.radius for design in designs
        )

    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        return [{"step": step_tire, "refresh": refresh_tire, "data": tire.table} for tire in self.tires]

    def springs(self) -> Iterator[Spring]:
        tree = self._tree
        for tire in self.tires:
            design = tire.design
            tread = tree.motions["position"][design.body] - [0.0, 0.0, design.rolling_radius]
            name, linear = f"the tire of {design.name}", tree.gradients(design.body, tread)[0]
            steepest = design.steepest_on_soil if self._is_damped else design.steepest
            yield Spring(name, linear[:, 2], *steepest)
            yield Spring(
                name,
                tree.gradients(design.body, tree.motions["position"][design.body])[0][:, 0],
                *steepest,
            )
            for axis in (0, 1):
                yield Spring(
                    name, linear[:, axis], design.stiffest_tread, design.stiffest_tread * DAMPER_TIME
                )
            if tire.flanks:
                flank = tire.flanks.springs.item
                yield Spring(name, linear[:, 1], flank("stiffness"), flank("damping"))
                yield Spring(name, linear[:, 0], flank("friction_stiffness"), flank("friction_damping"))

    def solids(self) -> list[SolidPart]:
        bodies = self._tree.bodies
        solids = [
            wheel_solid(
                design.name, design.body, bodies[design.body].centre, design.spec.radius, design.spec.width
            )
            for design in (tire.design for tire in self.tires)
        ]
        return [replace(solid, meets_ground=False) for solid in solids]

    def shift(self, offset: Array) -> None:
        for tire in self.tires:
            tire.lift()

    def start_run(self) -> None:
        for tire in self.tires:
            tire.state["overload"] = tire.state["most_deflection"] = 0.0
            if tire.fitted:
                tire.fitted.start_run()

    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]:
        yield from tire_channels(self.tires, self._tree, labels, self._has_soil)
        yield from drive_channels(self._axles.wheels, connections, self._has_tracks)

    def energies(self) -> Energies:
        states: list[Table[Any]] = [tire.state for tire in self.tires]
        states += [tire.flanks.state for tire in self.tires if tire.flanks]
        return Energies(
            stored=[state["stored"] for state in states], ground_loss=[state["loss"] for state in states]
        )

    def warnings(self, values: Values) -> list[str]:
        warnings = []
        for tire, sinkage in zip(self.tires, values["wheel_sinkage"].max(axis=0), strict=True):
            design, deflection = tire.design, tire.state.item("most_deflection")
            if load := tire.state.item("overload"):
                warnings.append(
                    f"{design.name} carried {load / 1e3:.3g} kN, which is beyond its model's curves."
                )
            if deflection > _FLAT * design.spec.radius:
                warnings.append(
                    f"{design.name} deflected {deflection:.2g} m, where a real tire's rim would strike."
                )
            elif deflection > design.spring[-1, 0]:
                warnings.append(
                    f"{design.name} deflected {deflection:.2g} m, beyond the end of its spring's curve."
                )
            if sinkage > design.spec.radius:
                warnings.append(f"{design.name} sank past its axle, where no wheel-soil model holds.")
        if fitted := [tire.fitted for tire in self.tires if tire.fitted]:
            from grouser.running_gear.tire.magic_formula.packing import range_warnings

            warnings += range_warnings(fitted)
        if self._meets_only_ruts and _keeps_bouncing(values):
            warnings.append(
                "The bounce does not die away on flat soil: the waves that the front wheels leave in their ruts "
                "feed it through what follows them. "
                + (
                    "How hard it bounces rests on the soil's damping, which is estimated. "
                    if self._is_damped
                    else "Without the effect soil_damping, this is overstated, and so are sinkage and resistance. "
                )
                + "More damping in the tires or a suspension calms it."
            )
        return warnings

    @property
    def depth(self) -> float:
        return float(max(0.0, *(tire.state.item("depth") for tire in self.tires)))

    def traction(self, values: Values) -> tuple[Array, Array]:
        """The slip is that of the mean rim speed, which is what the drive sets through open differentials."""
        rim, ground = (values["rim_speed_left"] + values["rim_speed_right"]) / 2, values["speed"]
        slip = (rim - ground) / np.maximum(np.maximum(np.abs(rim), np.abs(ground)), TINY)
        return slip, values["wheel_drive_power"]

    def peak_figures(self, values: Values) -> Figures:
        return {"peak_wheel_load": (float(values["wheel_load_peak"].max()), "N")}

    def rest_figures(self, values: Values) -> Figures:
        names = [tire.design.name for tire in self.tires]
        return {
            f"wheel_{name}s": (
                dict(zip(names, last_half(values[f"wheel_{name}"]).mean(0).tolist(), strict=True)),
                unit,
            )
            for name, unit in (("load", "N"), ("deflection", "m"), ("sinkage", "m"))
        }

    def design_figures(self) -> dict[str, Figures]:
        return {
            design.name: {
                "model": (design.spec.model, ""),
                "contact": (design.spec.contact, ""),
                "driven": ("yes" if design.is_driven else "no", ""),
                "rolling_radius": (design.rolling_radius, "m"),
                "stiffness": (design.stiffness, "N/m"),
                "damping": (design.steepest[1], "N s/m"),
                "cornering_stiffness": (
                    design.road_grip(design.load, self._effects).cornering_stiffness,
                    "N/rad",
                ),
            }
            for design in (tire.design for tire in self.tires)
        }


def _keeps_bouncing(values: Values) -> bool:
    """Tell whether the hull bounces notably in the run's last half, and about as hard as in its first quarter."""
    if values["time"][-1] < _TIME_TO_TELL:
        return False
    squares = values["acceleration_z_rms"] ** 2
    early, late = math.sqrt(squares[: len(squares) // 4 + 1].mean()), math.sqrt(last_half(squares).mean())
    return late > max(_NOTABLE_BOUNCE, 0.9 * early)
