"""The constants of a band's internal resistance, from the data of the track that it stands for."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.running_gear.band.design import BandDesign
from grouser.running_gear.track import losses
from grouser.running_gear.track.design import InstalledTrack, TrackWheel
from grouser.running_gear.track.spec import BandSpec

# Without running losses, links lose only in their dampers. Fitted to that, over weight: a constant, and s for each
# link a second.
_IDEAL_RESISTANCE, _IDEAL_RESISTANCE_TIME = 0.004, 2.7e-4
_IMPACTS = 0.95  # what links lose in all their impacts, over the work of the tires' dampers; fitted to links
_FADING = 2.5  # see `_impact_drag`; fitted to links


@dataclass(frozen=True, eq=False)
class BandDrag:
    constants: dict[str, float]  # fields of `Band`
    wheels: list[dict[str, float]]  # and of each `BandWheel`
    at_rest: float  # N, on starting from rest on level ground


def band_drag(
    track: InstalledTrack, band: BandDesign, spec: BandSpec, weight: float, gravity: float
) -> BandDrag:
    """Give the internal resistance of a band that carries this `weight`, in N."""
    design, link = track.design, track.design.link
    if spec.resistance_per_speed is not None:
        constants = {"drag_rate": weight * spec.resistance_per_speed}
    elif track.has_losses and link.is_belt:  # it runs onto its wheels without impacts
        constants = {"drag_rate": 0.0}
    elif track.has_losses:
        constants = _impact_drag(track, band)
    else:
        constants = {"drag_rate": weight * (_IDEAL_RESISTANCE_TIME / link.pitch)}
    if spec.resistance is not None or not track.has_losses:
        turns = np.minimum(np.abs(band.wraps), link.pitch / band.radii).sum()
        ideal = _IDEAL_RESISTANCE + 2 * link.joint.friction * turns / (link.pitch * weight)
        drag = weight * (ideal if spec.resistance is None else spec.resistance)
        return BandDrag(constants | {"drag": drag}, [{}] * len(band.wheels), drag)

    # Each pin turns on to every wheel and off it. The two joints of a connector share the angle.
    constants |= {
        "has_losses": 1,
        "density": link.mass / link.pitch,
        "pin_drag": 2 * losses.pin_lever(design) / link.pitch,
        "hinge_drag": 2 * link.joint.friction / link.pitch,
        "bushing_drag": losses.bushing_hysteresis(design) / (link.pitch * len(link.chords)),
    }
    wheels, at_rest = [], 0.0
    road_wheels = sum(wheel.role == "road wheel" for wheel in band.wheels)
    for wheel, wrap, mass in zip(band.wheels, band.wraps, band.carried_masses, strict=True):
        hanging = mass * gravity * (wheel.role == "roller")
        row = _wheel_drags(track, wheel, wrap) | {"sag_drag": constants["pin_drag"] * hanging}
        wheels.append(row)
        turn = min(abs(wrap), row["widest_turn"])
        load = 2 * track.tension * math.sin(abs(wrap) / 2) + hanging
        load += (weight - band.mass * gravity / 3) / road_wheels * (wheel.role == "road wheel")
        at_rest += (constants["pin_drag"] * track.tension + constants["hinge_drag"]) * turn + row["sag_drag"]
        at_rest += constants["bushing_drag"] * turn**2 + row["bearing_drag"] * load + row["seal_drag"]
        at_rest += row["tire_drag"] * max(0.0, load - track.tension * row["spread"]) ** (4 / 3)
    return BandDrag(constants, wheels, float(at_rest))


def _wheel_drags(track: InstalledTrack, wheel: TrackWheel, wrap: float) -> dict[str, float]:
    design, turn = track.design, losses.widest_turn(track.design, wheel)
    tire = 0.0
    if wheel.role != "sprocket" or design.link.is_belt:  # its load on a plane is `hardness` x depth^1.5
        hardness = 4 / 3 * design.wheel_constants(wheel)["area_stiffness"] * math.sqrt(2 * wheel.radius)
        tire = losses.tire_drag(design, wheel) / hardness ** (4 / 3)
    spread = 2 * max(0.0, math.sin(min(wrap, math.pi) / 2) - math.sin(turn / 2))
    return losses.bearing_drags(design, wheel) | {"widest_turn": turn, "spread": spread, "tire_drag": tire}


def _impact_drag(track: InstalledTrack, band: BandDesign) -> dict[str, float]:
    """Give what links lose as they strike the wheels, which grows with speed.

    A link that turns by an angle meets the wheel at a speed that falls evenly from half that angle times the track's
    speed. So a damper drags with a twelfth of the angle squared. That fades once links come faster than they can swing
    on a tire.
    """
    design, link = track.design, track.design.link
    hinge = np.asarray(losses.joint_constants(track)["angular_damping"])[1] / len(link.chords)
    rate = 0.0
    for wheel, wrap in zip(band.wheels, band.wraps, strict=True):
        turn = min(abs(wrap), losses.widest_turn(design, wheel))
        damping = losses.wheel_constants(track, wheel).get("damping", design.spring_damper("wheel")[1])
        rate += (_IMPACTS * damping / 12 + 2 * hinge / link.pitch**2) * turn**2
    swing = link.pitch * math.sqrt(design.spring_damper("wheel")[0] / link.shoe.mass)  # m/s
    return {"drag_rate": float(rate), "drag_fading": _FADING / swing}
