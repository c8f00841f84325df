"""A trial of your own: brake with locked tracks or wheels, and measure the stop.

grouser run carrier emergency-stop --plugin examples/emergency_stop.py --speed "40 km/h" --set reaction_time=0.3
"""

import grouser


@grouser.trial
def emergency_stop(simulation, speed="30 km/h", reaction_time="0.7 s"):
    """Drive on for the driver's reaction time, then brake to rest."""
    channels = simulation.step(reaction_time, speed=speed)
    braked_at, distances, speeds, dive = channels["distance"], [], [], 0.0
    while channels["speed"] > 0.05:
        channels = simulation.step(0.01, speed=0)
        distances.append(channels["distance"])
        speeds.append(channels["speed"])
        dive = max(dive, channels["pitch"])
    return {
        "stopping_distance": (channels["distance"], "m"),
        "braking_distance": (channels["distance"] - braked_at, "m"),
        "nose_dive": (dive, "rad"),
        "Speed while braking": {"distance [m]": distances, "speed [m/s]": speeds},
    }
