"""The constants of a track's rate-independent losses, for links and for the band. See docs/theory/links.md."""

import math

import numpy as np

from grouser.numerics.structs import Array
from grouser.running_gear.track.design import InstalledTrack, TrackDesign, TrackWheel, damping_of

# The defaults of keys. They are estimates, and their sum is calibrated; see docs/constants.md.
_DRY_PIN, _BUSHED_PIN = 0.3, 0.08  # coefficients of friction
_PIN_RADIUS = 0.07  # of the pitch
_BEARING_RADIUS = 0.1  # of the wheel's radius
_SEAL_DRAG = 0.001  # at a wheel's rim, over a road wheel's load at rest
_TIRE_DAMPING_RATIO = 0.05  # of idlers and rollers, beside their hysteresis
# How far friction gives before it slips, at rest: a hinge in rad, and a wheel's rim in radii.
_HINGE_GIVE, _RIM_GIVE = 0.0175, 0.002
# The same for a belt's hinge, as a share of its angle on the drive wheel. The ripple of its segments stays within this.
_BELT_GIVE = 0.06
_STUCK_DAMPING_RATIO = 0.02  # of a link on a hinge that sticks

LOSS_LINES = {
    "pin_loss": ("loss_pin_friction", "to friction in the track's pins"),
    "bushing_loss": ("loss_bushing_hysteresis", "to hysteresis in the track's rubber bushings"),
    "tire_loss": ("loss_wheel_hysteresis", "to hysteresis in the tires of road wheels, idlers and rollers"),
    "bearing_loss": ("loss_bearings", "in the bearings and seals of the track's wheels"),
}  # by the field of a track's state: the channel and its meaning


def pin_lever(design: TrackDesign) -> float:
    """Give a pin's friction torque over its load, in m. A hinge without a spring has no bushing, so its pin is dry."""
    joint = design.link.joint
    default = _BUSHED_PIN if joint.angular_stiffness[1] else _DRY_PIN
    coefficient = default if joint.pin_friction is None else joint.pin_friction
    return coefficient * (joint.friction_radius or _PIN_RADIUS * design.link.pitch)


def bushing_hysteresis(design: TrackDesign) -> float:
    """Give the friction torque for each radian of a hinge's angle, by which a flex loses what its loss factor says."""
    joint = design.link.joint
    return math.pi / 4 * joint.loss_factor * joint.angular_stiffness[1]


def widest_turn(design: TrackDesign, wheel: TrackWheel) -> float:
    """Give the angle, in rad, between two links that wrap this wheel."""
    radius = wheel.radius + design.link.pins_to_wheel_path * (wheel.role != "sprocket")
    return 2 * math.asin(min(1.0, design.link.pitch / (2 * radius)))


def tire_drag(design: TrackDesign, wheel: TrackWheel) -> float:
    """Give the drag of a wheel's tire over the square of its deflection, in N/m2."""
    return 0.5 * wheel.losses.hysteresis * design.wheel_constants(wheel).get("area_stiffness", 0.0)


def bearing_drags(design: TrackDesign, wheel: TrackWheel) -> dict[str, float]:
    """Give the drag at a wheel's rim: the bearing's over the load on it, and the seals' in N."""
    losses = wheel.losses
    radius = losses.bearing_radius or _BEARING_RADIUS * wheel.radius
    seal = _SEAL_DRAG * design.wheel_load if losses.seal_torque is None else losses.seal_torque / wheel.radius
    return {"bearing_drag": losses.bearing_friction * radius / wheel.radius, "seal_drag": seal}


def _usual_tension(track: InstalledTrack) -> float:
    """Give the tension, in N, for which sticking friction is sized. A slack track tightens as soon as it pulls."""
    return max(track.tension, track.design.wheel_load)


def joint_constants(track: InstalledTrack) -> dict[str, Array | float]:
    """Give the fields of a link's `Bushing`.

    Hysteresis takes the place of the hinge's damping ratio. The spring and damper by which it sticks take no more of
    the step bound than that damper did.
    """
    design, joint = track.design, track.design.link.joint
    constants = design.bushing_constants()
    if not track.has_losses:
        return constants
    lever, hysteresis = pin_lever(design), bushing_hysteresis(design)
    constants |= {"pin_lever": lever, "hysteresis": hysteresis}
    angle = widest_turn(design, design.wheels[0]) / len(design.link.chords)
    give = _BELT_GIVE * angle if design.link.is_belt else _HINGE_GIVE
    stiffness = (lever * _usual_tension(track) + hysteresis * angle) / give
    if stiffness > constants["friction_stiffness"]:
        inertia = min(piece.inertia[1] for piece in (design.link.shoe, design.link.connector) if piece)
        damping = max(
            float(constants["friction_damping"]), damping_of(_STUCK_DAMPING_RATIO, stiffness, inertia)
        )
        constants |= {"friction_stiffness": stiffness, "friction_damping": damping}
    if hysteresis and joint.hinge_damping is None:
        constants["angular_damping"] = constants["angular_damping"] * np.array([1.0, 0.0, 1.0])
    return constants


def wheel_constants(track: InstalledTrack, wheel: TrackWheel) -> dict[str, float]:
    """Give the fields of a `Wheel` on links."""
    design = track.design
    constants = design.wheel_constants(wheel)
    if not track.has_losses:
        return constants
    constants |= bearing_drags(design, wheel) | {"tire_drag": tire_drag(design, wheel)}
    load = design.wheel_load if wheel.role in ("road wheel", "roller") else 2 * _usual_tension(track)
    drag = constants["bearing_drag"] * load + constants["seal_drag"]
    drag += constants["tire_drag"] * design.static_give(wheel, _usual_tension(track)) ** 2
    stiffness, mass = drag / (_RIM_GIVE * wheel.radius), design.link.shoe.mass
    constants |= {"drag_stiffness": stiffness, "drag_damping": damping_of(1.0, stiffness, mass)}
    is_given = f"{wheel.role}_damping_ratio" in design.contact.model_fields_set
    if wheel.role != "road wheel" and "damping" in constants and wheel.losses.hysteresis and not is_given:
        constants["damping"] = damping_of(_TIRE_DAMPING_RATIO, design.wheel_stiffness(wheel), mass)
    return constants
