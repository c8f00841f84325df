"""What each figure of the built-in trials means, and whether less or more of it is better."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from grouser.results.amounts import spaced
from grouser.trials.measures.comfort import RIDE_BAND
from grouser.trials.registry import TRIALS
from grouser.trials.user_trials import UserTrial

Better = Literal["less", "more"] | None

RESULTS = "Results"
LOADS = "Peak loads"
FATIGUE = "Fatigue"
RIDE = "Ride"
VIBRATION = "Vibration from the running gear"
# The groups of figures in the order in which they are shown, each with its introduction
GROUPS = {
    RESULTS: "",
    LOADS: "Each is the largest at any step of the run. A peak rests on estimated stiffnesses of the contacts.",
    FATIGUE: "From the cycles of load at every step. An equivalent load is a range, from valley to peak, and that of "
    "the worst part.",
    RIDE: "How the vehicle moves a person at the point. The weightings count the frequencies to which people "
    "are most sensitive. Means leave out level ground before and after the uneven stretch.",
    VIBRATION: "Mostly the buzz of links passing under the wheels, or of tires hopping. "
    "It says little about the suspension, and a seat takes much of it out. It is measured over the same "
    "stretch as the ride.",
}


@dataclass(frozen=True)
class Meaning:
    text: str
    better: Better = None  # None where that depends on the purpose
    group: str = RESULTS
    is_ratio: bool = False  # shown in per cent if it has no unit
    is_own: bool = False  # defined by the user


OWN_FIGURE = Meaning("A result of your own trial or rig.", is_own=True)

_AXES = {"x": "fore and aft", "y": "sideways", "z": "vertical"}
_SEARCH = {
    "search": Meaning("Whether the search found the limit between its lowest and its highest value."),
    "fails_at": Meaning(
        "The next value that was tried above the limit, which failed.", "more", is_ratio=True
    ),
    "limited_by": Meaning("How that attempt failed."),
}
_SETTING = {"set": Meaning("The keys that give a new run the wanted tension, for --set or a file.")}

FATIGUE_FIGURES = {
    "equivalent_load": Meaning(
        "The range of which the reference cycles in each km do the damage that was counted.", "less", FATIGUE
    ),
    "hourly_equivalent_load": Meaning(
        "The range of which one cycle a second does the damage that was counted.", "less", FATIGUE
    ),
    "fatigue_slope": Meaning(
        "The slope of the Wöhler line: a cycle's damage grows with its range to this power.", group=FATIGUE
    ),
    "fatigue_cycles": Meaning("The reference cycles of the equivalent load, in each km.", group=FATIGUE),
}

_COMMON = {
    "static_loads": Meaning(
        'What static_load = "auto" found for each station, with which it stands as drawn.'
    ),
    **FATIGUE_FIGURES,
    "distance": Meaning("The length of the path of the hull's centre of gravity."),
    "mean_speed": Meaning("The hull's forward speed, over the last half of the run."),
    "drive_power": Meaning("The drive's mean net power, over the last half of the run.", "less"),
    "drive_force": Meaning(
        "The drive's work for each metre driven, over the last half of the run: all resistances together. "
        "A vehicle that stands or pivots has none.",
        "less",
    ),
    "mean_maximum_pressure": Meaning(
        "The mean of the peaks of ground pressure under the road wheels, over the last half of the run. It is "
        "over the area that bears, which rests on the link's pad_area and pad_height.",
        "less",
    ),
    "peak_link_tension": Meaning("The largest pull in a joint between two links.", "less", LOADS),
    "peak_track_tension": Meaning("The largest tension of a band at its sprocket.", "less", LOADS),
    "belt_slip_distance": Meaning(
        "How far a belt has slid on its drive wheel at the limit of friction. It should be zero.", "less"
    ),
    "peak_pin_force": Meaning("The largest force of a sprocket's tooth on a pin.", "less", LOADS),
    "peak_wheel_load": Meaning("The largest force on a road wheel, idler, roller or tire.", "less", LOADS),
    "point": Meaning("The place on the vehicle at which the ride is measured.", group=RIDE),
    "measured_from": Meaning("The distance driven at which the stretch of these means begins.", group=RIDE),
    "measured_to": Meaning("The distance driven at which that stretch ends.", group=RIDE),
    "absorbed_power": Meaning(
        "The vertical vibration that a seated person absorbs. The usual limit for a long drive is 6 W.",
        "less",
        RIDE,
    ),
    "ride_acceleration_rms": Meaning(
        f"The vertical acceleration below {RIDE_BAND:g} Hz, unweighted: the motion on the suspension.",
        "less",
        RIDE,
    ),
    **{
        f"weighted_rms_{axis}": Meaning(f"The {way} acceleration, weighted as in ISO 2631-1.", "less", RIDE)
        for axis, way in _AXES.items()
    },
    **{
        f"dose_value_{axis}": Meaning(
            f"The {way} vibration dose of ISO 2631-1, summed over the whole run, level ground included. "
            "It stresses shocks, and grows with the run's length.",
            "less",
            RIDE,
        )
        for axis, way in _AXES.items()
    },
    "peak_acceleration": Meaning("The hardest vertical shock at the point, up to 30 Hz.", "less", RIDE),
    "vibration_acceleration_rms": Meaning(
        f"The vertical acceleration at the point above {RIDE_BAND:g} Hz, up to 0.4 of the sample rate.",
        "less",
        VIBRATION,
    ),
    "vertical_acceleration_rms": Meaning(
        "The vertical acceleration of the hull's centre of gravity at all frequencies, ride and buzz together.",
        "less",
        VIBRATION,
    ),
    "link_passing_frequency": Meaning(
        f"How often a link passes a wheel. Below {RIDE_BAND:g} Hz its buzz counts as ride.", group=VIBRATION
    ),
    "yaw_rate": Meaning("The rate of turn, positive to the left, over the last half of the run."),
    "no_slip_yaw_rate": Meaning("The rate of turn that the tracks or wheels would give without slip."),
    "radius": Meaning("The radius of the path of the hull's centre of gravity."),
    "no_slip_radius": Meaning("The radius that the tracks or wheels would give without slip."),
    "turning_moment": Meaning("The right sprockets' pull less the left's, times half the gauge."),
    "grade_limit": Meaning("The steepest slope that it climbed, as rise over run.", "more", is_ratio=True),
    "side_slope_limit": Meaning("The steepest side slope on which it stood still.", "more", is_ratio=True),
    "descent_limit": Meaning("The steepest slope down which its brakes stopped it.", "more", is_ratio=True),
    "step_limit": Meaning("The highest vertical step that it climbed.", "more"),
    "gap_limit": Meaning("The widest trench that it crossed.", "more"),
    **_SEARCH,
    **{f"side_slope_{name}": meaning for name, meaning in _SEARCH.items()},
}

_BY_TRIAL = {
    "equilibrium": {
        "weight": Meaning("The weight of the whole vehicle."),
        "ground_force": Meaning("The ground's total normal force. On level ground it equals the weight."),
        "centre_height": Meaning("The height of the hull's centre of gravity above the ground."),
        "pitch": Meaning("The hull's pitch, positive with the nose down."),
        "roll": Meaning("The hull's roll, positive with the left side up."),
        "drift": Meaning("How far the hull moved while it stood. It should be close to zero.", "less"),
        "link_chatter": Meaning("How fast the links still turn. It should be close to zero.", "less"),
        "wheel_loads": Meaning("The force of the track or the ground on each wheel."),
        "wheel_lifts": Meaning("How far each road wheel stands above where it was drawn."),
        "wheel_deflections": Meaning("How far each tire is pressed in."),
        "wheel_sinkages": Meaning("How far each tire has sunk into the soil.", "less"),
    },
    "route": {
        "route": Meaning("The route that the driver followed."),
        "finished": Meaning("Whether the vehicle reached the route's end."),
        "route_length": Meaning("The length of the whole route."),
        "route_distance": Meaning("How far along the route the vehicle came.", "more"),
        "route_time": Meaning("The time that the whole route took.", "less"),
        "max_deviation": Meaning("The vehicle's greatest distance from the route.", "less"),
        "started_in_turn": Meaning("Whether the vehicle was already turning with the route at the start."),
        "rms_deviation": Meaning("The root mean square of its distance from the route.", "less"),
        "mean_speed": Meaning("The hull's forward speed, over the whole run."),
        "drive_power": Meaning("The drive's mean net power, over the whole run.", "less"),
        "drive_force": Meaning("The drive's work for each metre driven, over the whole run.", "less"),
    },
    "steer": {
        "path_length": Meaning("The length of the simulated path, as seen from above."),
        "odometry_length": Meaning("The length of the log's odometry over the same time, if it has any."),
        "odometry_gap": Meaning(
            "The greatest distance between the vehicle and that odometry at one time.", "less"
        ),
    },
    "circle": {
        "bicycle_gradient": Meaning(
            "The understeer gradient that the tires' cornering stiffnesses alone give."
        ),
        "understeer_gradient": Meaning(
            "The steering angle that each g of a gentle turn takes, beyond that without slip. A vehicle that "
            "oversteers has a negative one, and one that steers by skidding has none."
        ),
        "roll_gradient": Meaning("How far the hull leans outward for each g of a gentle turn.", "less"),
        "lateral_limit": Meaning("The highest lateral acceleration at which it held the circle.", "more"),
        "limited_by": Meaning("What set that limit: a slide, the lift of a wheel or a track, or the power."),
        "speed_at_limit": Meaning("The speed at that limit.", "more"),
        "radius": Meaning("The radius of the circle."),
    },
    "lane-change": {
        "speed_limit": Meaning("The highest speed at which the driver kept it within the lanes.", "more"),
        "clearance": Meaning("The least room between the vehicle's outline and a lane's edge.", "more"),
        "vehicle_width": Meaning("The width of that outline, to which the lanes are sized."),
        "mean_speed": Meaning("The hull's forward speed, in the attempt that is drawn."),
        "max_deviation": Meaning("The vehicle's greatest distance from the centre line.", "less"),
        "max_lateral_acceleration": Meaning("The largest acceleration along the hull's y."),
        "max_roll": Meaning("The hull's largest roll, to either side.", "less"),
    },
    "accelerate": {
        "top_speed": Meaning("The highest speed before the brakes came on.", "more"),
        "timed_speed": Meaning("The speed to which the time and the distance are taken."),
        "time_to_speed": Meaning("The time from rest to the timed speed.", "less"),
        "distance_to_speed": Meaning("The distance from rest to the timed speed.", "less"),
        "distance": Meaning("The distance driven before the brakes came on.", "more"),
        "fuel": Meaning("The fuel burnt before the brakes came on.", "less"),
        "electricity": Meaning("The electric energy drawn before the brakes came on.", "less"),
        "braking_speed": Meaning("The speed at which the brakes came on."),
        "stopping_time": Meaning("The time from then until the vehicle stood.", "less"),
        "stopping_distance": Meaning("The distance from there until the vehicle stood.", "less"),
    },
    "drawbar": {
        "slip": Meaning(
            "The running gear's speed less the hull's, over the larger of the two.", is_ratio=True
        ),
        "pull": Meaning("The force left at the hitch once the vehicle has moved itself.", "more"),
        "sinkage": Meaning("The depth of the running gear's deepest point in the soil.", "less"),
        "mean_sinkage": Meaning("The running gear's mean depth in the soil.", "less"),
        "resistance": Meaning("The rearward part of the soil's pressure, from making the rut.", "less"),
        "efficiency": Meaning("The power at the hitch over the drive's power.", "more", is_ratio=True),
    },
    "modes": {
        **{
            f"{mode}_{figure}": Meaning(text.format(mode))
            for mode in ("heave", "pitch", "roll")
            for figure, text in {
                "frequency": "The undamped natural frequency of the hull's {} mode.",
                "damping_ratio": "The {} mode's damping over the critical one, with all friction at this kick.",
                "shape": "The hull's motions for a unit of {}. Rotations count at the radius of gyration.",
            }.items()
        },
        "brakes": Meaning("Whether the sprockets and wheels were held. That changes pitch most."),
        "frequencies": Meaning("Undamped, of the hull's modes and those of any trailer."),
        "damping_ratios": Meaning("Over the critical damping."),
        "damped_frequencies": Meaning("At which the mode swings as it dies away; zero if it is overdamped."),
        "kicks": Meaning("The speed that the kick gave the body, for rotations at its radius of gyration."),
        "light_kick_frequencies": Meaning("Undamped, after a quarter of that kick."),
        "braked_frequencies": Meaning("Undamped, with the sprockets and wheels held."),
        "free_frequencies": Meaning("Undamped, with the sprockets and wheels free to turn."),
    },
    "drop": {
        "decay_time": Meaning("When the hull last left its final level by over 5% of the drop.", "less"),
        "last_amplitude": Meaning("How much the hull still bounces at the end of the run.", "less"),
        "peak_vertical_acceleration": Meaning("The hull's largest vertical acceleration.", "less"),
    },
    "half-round": {
        "speed_limit": Meaning("The highest speed at which the shock stayed within the threshold.", "more"),
        "mean_speed": Meaning("The hull's speed on the approach, in the attempt that is drawn."),
    },
    "ride": {
        "speed_limit": Meaning("The highest speed at which the power stayed within the threshold.", "more"),
        "mean_speed": Meaning("The hull's speed over the measured stretch, in the attempt that is drawn."),
    },
    "harmonic-load": {
        "force": Meaning("The largest force with which the hull was pressed down."),
        "travel": Meaning("How far the hull moved in the last cycle."),
        "stiffness": Meaning("The vertical stiffness of the whole suspension, at this frequency."),
        "hysteresis": Meaning("The energy that the suspension absorbs in one cycle."),
        "loss_factor": Meaning("The damping force over the spring force, as a plain ratio."),
        "damping": Meaning("The viscous damper that would absorb the same energy."),
    },
    "spin-up": {
        "ground_speed": Meaning("The speed of the ground under the held hull."),
        "resistance": Meaning("The force that it takes to keep the running gear turning.", "less"),
    },
    "tension": _SETTING,
    "preload": _SETTING,
}

# Figures whose name ends in that of a track or a side, such as `slip_left`
_OF_EACH_TRACK = {
    "slip": Meaning(
        "The {} running gear's speed less the ground's, over the larger of the two.", is_ratio=True
    ),
    "sprocket_torque": Meaning("The drive's torque on the {} sprocket or wheels, positive forward."),
    "tension": Meaning("The mean tension round the {} track."),
    "wanted_tension": Meaning("The tension that was asked for in the {} track."),
    "tension_range": Meaning("The least and the greatest tension of the {} track during the ramp."),
    "elongation": Meaning("How far the {} idler is moved out to give that tension."),
    "preload": Meaning("The preload of the {} track's joints that gives that tension."),
    "speed": Meaning("The speed of the {} track or rims, from their rate of turn."),
    "pin_speed": Meaning("The speed of the pins on the {} sprocket's pitch circle."),
}
PART_PEAK = "peak_acceleration_of_"


def is_own_trial(trial: str) -> bool:
    """Whether a user defined the trial or the rig, so that its names may mean anything."""
    return trial not in TRIALS or issubclass(TRIALS[trial], UserTrial)


def meaning_of(trial: str, name: str) -> Meaning | None:
    """The meaning of a figure of this trial, or None if the glossary lacks it."""
    if is_own_trial(trial):
        return OWN_FIGURE
    if known := _BY_TRIAL.get(trial, {}).get(name) or _COMMON.get(name):
        return known
    if name.startswith(PART_PEAK):
        part = spaced(name.removeprefix(PART_PEAK))
        return Meaning(f"The largest vertical acceleration of the {part}.", "less")
    for stem in sorted(_OF_EACH_TRACK, key=len, reverse=True):
        if track := re.fullmatch(rf"{stem}_(\w+)", name):
            meaning = _OF_EACH_TRACK[stem]
            return replace(meaning, text=meaning.text.format(spaced(track[1])))
    return None


# The facts about any run, by the name under which they are shown
RUN_FACTS = {
    "start": "Where the vehicle started, in the terrain's own coordinates.",
    "mass": "The whole vehicle's.",
    "simulated time": "From the end of settling.",
    "ended by": "The finish condition that was met.",
    "CPU time": "Of the stepping alone.",
    "step": "The time step of the integration.",
    "energy residual": "The share of the energy that is not accounted for. Less is better; expect under 1%.",
    "tooth skips": "How often a track jumped a tooth. There should be none.",
}
