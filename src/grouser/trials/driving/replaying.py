"""Replaying a log: how the run starts and ends, and its path beside the log's odometry."""

import numpy as np

from grouser.control.logs.log import CommandLog, Odometry
from grouser.numerics.channels import Fixture, Values
from grouser.numerics.figures import Figures
from grouser.trials.trial import Curves

PLOTTED_POINTS = 3000
_AFTERMATH = 1.0  # s for which the last command acts, at the least
_BEFORE = 0.5  # s before the first command, over which the odometry tells whether the robot was under way


def duration_of(log: CommandLog) -> float:
    return max(log.end, float(log.times[-1]) + _AFTERMATH)


def start_speed(log: CommandLog) -> float:
    """The vehicle starts at its first speed, unless the odometry shows that the robot stood before that command."""
    speed = float(log.held(log.speeds).at(0.0))
    before = log.odometry.between(-_BEFORE, 0.0) if log.odometry else None
    return 0.0 if before and before.length < 0.5 * abs(speed) * np.ptp(before.times) else speed


def _odometry(log: CommandLog, end: float) -> Odometry | None:
    return log.odometry.between(0.0, end) if log.odometry else None


def figures(log: CommandLog, values: Values) -> Figures:
    """Both paths are as seen from above. The odometry is cut to the time of the run."""
    time, path = values["time"], values["x"] + 1j * values["y"]
    odometry = _odometry(log, time[-1])
    found: Figures = {
        "path_length": (float(np.abs(np.diff(path)).sum()), "m"),
        "odometry_length": (odometry and odometry.length, "m"),
    }
    if odometry:
        gaps = np.abs(np.interp(odometry.times, time, path) - odometry.places)
        found["odometry_gap"] = (float(gaps.max()), "m")
    return found


def fixtures(log: CommandLog, end: float) -> list[Fixture]:
    if not (odometry := _odometry(log, end)):
        return []
    columns = (
        ("time", "s", odometry.times),
        ("x", "m", odometry.places.real),
        ("y", "m", odometry.places.imag),
    )
    meaning = "the log's odometry in the start frame"
    return [
        Fixture(f"odometry_{name}", unit, meaning, "odometry_point", values=column)
        for name, unit, column in columns
    ]


def path_curves(log: CommandLog, values: Values) -> list[Curves]:
    if not (odometry := _odometry(log, values["time"][-1])):
        return []
    paths = {"simulated": values["x"] + 1j * values["y"], "odometry": odometry.places}
    thinned = {
        name: np.append(path[:: 1 + len(path) // PLOTTED_POINTS], path[-1]) for name, path in paths.items()
    }
    lines = {name: (path.real, path.imag) for name, path in thinned.items()}
    return [Curves("Path beside the log's odometry", "x [m]", "y [m]", lines, is_to_scale=True)]
