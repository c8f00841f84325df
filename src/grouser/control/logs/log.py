"""A log of commanded speeds and rates of turn, and perhaps of where the robot believed itself to be."""

from dataclasses import dataclass

import numpy as np

from grouser.files.series import Series
from grouser.numerics.structs import Array

_SWITCH = 1e-6  # s in which one command gives way to the next


@dataclass(frozen=True, eq=False)
class Odometry:
    times: Array  # s, rising
    places: Array  # complex, x + iy, in m
    headings: Array | None  # rad

    def between(self, start: float, end: float) -> "Odometry":
        """Give the part between two times, moved and turned so that it begins at the origin, heading along x."""
        start, end = np.clip([start, end], self.times[0], self.times[-1])
        times = np.concatenate([[start], self.times[(start < self.times) & (self.times < end)], [end]])
        places = np.interp(times, self.times, self.places)
        places -= places[0]
        if self.headings is None:  # it is taken to have begun by driving forward
            reach = np.abs(places)
            return Odometry(
                times, places * np.exp(-1j * np.angle(places[np.argmax(reach >= 0.02 * reach.max())])), None
            )
        headings = np.interp(times, self.times, np.unwrap(self.headings))
        return Odometry(times, places * np.exp(-1j * headings[0]), headings - headings[0])

    @property
    def length(self) -> float:
        return float(np.abs(np.diff(self.places)).sum())


@dataclass(frozen=True, eq=False)
class CommandLog:
    """Times count from the first command. Each command holds until the next, as on a robot."""

    times: Array  # s, never falling
    speeds: Array  # m/s
    yaw_rates: Array  # rad/s
    odometry: Odometry | None

    @property
    def end(self) -> float:
        """The time of its last entry, in s."""
        return float(max(self.times[-1], self.odometry.times[-1] if self.odometry else 0.0))

    def with_timeout(self, timeout: float) -> "CommandLog":
        """Give the log with a stop wherever no command has come for so many seconds."""
        late = np.flatnonzero(np.diff(self.times, append=np.inf) > timeout)
        times = np.insert(self.times, late + 1, self.times[late] + timeout)
        speeds, yaw_rates = (np.insert(values, late + 1, 0.0) for values in (self.speeds, self.yaw_rates))
        return CommandLog(times, speeds, yaw_rates, self.odometry)

    def held(self, values: Array) -> Series:
        """Give one of its columns as a curve of steps. Of commands that come at one time the last counts."""
        is_last = np.diff(self.times, append=np.inf) > 2 * _SWITCH
        times, values = self.times[is_last], values[is_last]
        changes = np.flatnonzero(np.diff(values)) + 1
        x = np.column_stack([times[changes] - _SWITCH, times[changes]]).ravel()
        y = np.column_stack([values[changes - 1], values[changes]]).ravel()
        return Series(np.column_stack([np.append(0.0, x), np.append(values[0], y)]), "s")
