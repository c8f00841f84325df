"""A line under the title of each plot of a run, which tells a reader what it shows."""

from grouser.results.plots.figures import Figure

_PEAKS = "A line named peak has the largest value at any step since the sample before."
_MEASURED_IN_PART = ("ride", "half-round")  # the trials whose spectrum is of the measured stretch
_SPECTRUM = "Spectrum of the acceleration"

# By how the title begins. The first that fits is taken, so the longer of two like beginnings comes first.
_CAPTIONS = {
    "Attempts": "Each dot is one run of the search. The limit lies between the last that passed and the next.",
    "Understeer against": "A line that rises means understeer, and one that falls oversteer. The gradient is its "
    "slope at the start.",
    "Yaw gain against": "The rate of turn over what the sides' speeds would give without slip. Where it rises "
    "steeply, the tail is coming round.",
    "Roll against": "How far the hull leans outward. The gradient is the slope at the start.",
    "Sideslip against": "The angle from the hull's heading to its path, positive towards the circle's centre.",
    "Lanes and swept body": "The vehicle's outline every 2 m, seen from above. The width is stretched.",
    "Ride and vibration": "The ride is the motion on the suspension, and the vibration is the buzz on top of it.",
    "Vertical acceleration at": "The shock that a person there would feel, without the buzz. Less is better.",
    "Vertical acceleration of parts": "Of each part that moves on the hull, such as a seat. Less is better.",
    "Speed along the route": "The hull's forward speed, and the one that the driver asked for.",
    "Speeds of the ground": "The hull is held, and the ground under it turns the running gear.",
    "Speed": "The hull's forward speed, and that of the tracks or rims. The gap between them is slip.",
    "Drive torque": "On all driven wheels together. It is positive when driving forward.",
    "Sprocket torque": "The drive's torque on each sprocket. It is positive when driving forward.",
    "Track tension": f"The mean round each track, and the highest in it. {_PEAKS}",
    "Belt slip": "How much faster each drive wheel runs than its belt. It stays near zero while friction holds.",
    "Peak force on a pin": "The hardest that any tooth of the sprocket pushes on a pin. Less is better.",
    "Hull attitude": "Pitch is positive with the nose down, and roll with the left side up.",
    "Hull height": "Of the hull's centre of gravity. It includes the rise and fall of the ground.",
    "Hull acceleration": "At the hull's centre of gravity: x is forward, y to the left and z up.",
    "Yaw rate": "The rate of turn, positive to the left, and what the running gear would give without slip.",
    "Slip": "The running gear's speed less the ground's, over the larger of the two.",
    "Tire slip": "Each rim's speed less the ground's, over the larger of the two.",
    "Sinkage against slip": "How deep the running gear lies in the soil. Less is better.",
    "Sinkage": "How deep the running gear lies in the ground; on firm ground that is the give of the contact. "
    "A tire's deflection and its sinkage add up to its subsidence.",
    "Compaction resistance": "The rearward part of the soil's pressure, from making the rut. Less is better.",
    "Drawbar pull": "The force left at the hitch once the vehicle has moved itself. More is better.",
    "Pull": "The force at the hitch.",
    "Tractive efficiency": "The power at the hitch over the drive's power. More is better.",
    "Ground force": "The ground's total normal force, and that on the belly. On level ground the mean is the weight.",
    "Ground pressure": "What a gauge in the ground reads as the track passes, over the area that bears. It is the "
    "mean over the last half of the run, and the front is to the right. Lower peaks are better.",
    "Tire loads": "The ground's normal force on each tire. At zero the tire is in the air.",
    "Tire forces": "The ground's force on each tire, along the ground.",
    "Wheel loads": "The track's force on each wheel. An idler bears the pull of the track on both of its sides.",
    "Work and losses": "Summed from the start. The imbalance is what is not accounted for, and should stay near zero.",
    "Path beside": "Both begin at the first command, seen from above. Odometry is the robot's estimate, and drifts.",
    "Rate of turn beside": "The hull's rate of turn, positive to the left, and the one that was asked for.",
    "Path": "Where the hull's centre of gravity went, seen from above.",
    "Rut depth": "The ruts that are left when the run ends, seen from above.",
    "Deviation from the route": "How far the vehicle was from the route's centre line. Closer to zero is better.",
    "Mode shape": "The vehicle at one end of its swing, drawn far larger than the motion is.",
    "Motion after the kick": "The speed, for rotations at the radius of gyration. The gap is other modes, or friction.",
    "Height over the final level": "How the hull bounces after the drop. The sooner it dies away, the better.",
    "Force against the hull's travel": "The slope is the stiffness, and the loop's area is the energy absorbed.",
    "Force that holds the hull": "Once the ground is at speed, this is the running gear's resistance.",
    "Mean track tension against": "How the tension grows as the track is tightened.",
    "Histogram of": f"The share of the samples in which each load occurs, with all parts pooled. {_PEAKS}",
}


def captioned(plot: Figure, trial: str) -> Figure:
    """The plot with its `caption`, if there is one for its title."""
    title = plot["title"]
    if title.startswith(_SPECTRUM):
        span = (
            "the measured stretch" if trial in _MEASURED_IN_PART else "the whole run, level ground included"
        )
        caption = (
            f"The frequencies at which the point shakes, over {span}: x is forward, y to the left and z up. "
            "The area under a line is the square of its RMS, so less is better."
        )
    else:
        caption = next((text for start, text in _CAPTIONS.items() if title.startswith(start)), "")
    return plot | {"caption": caption}
