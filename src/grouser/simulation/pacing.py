"""Holding simulated time to the wall clock."""

import math

_MOST_LAG = (
    0.25  # s of wall time that are made up for. More would let the vehicle race ahead of its controller.
)
_WINDOW = 5.0  # s of wall time over which the pace is judged
_KEPT_UP = 0.95  # of the factor


class Pacer:
    """Simulated time starts at 0 at the wall time `now`, and should run `factor` times as fast."""

    def __init__(self, factor: float, now: float) -> None:
        self._factor, self._origin = factor, now
        self._window = (0.0, now)
        self._told = math.inf  # the slowest pace that has been warned of

    def wait(self, time: float, now: float) -> float:
        """Give the seconds of wall time until the simulated `time` is due."""
        self._origin = max(self._origin, now - time / self._factor - _MOST_LAG)
        return max(0.0, self._origin + time / self._factor - now)

    def shortfall(self, time: float, now: float) -> float | None:
        """Give the factor that was reached, if it is too low, and a fifth below any that was given before."""
        began, began_at = self._window
        if now - began_at < _WINDOW:
            return None
        self._window, reached = (time, now), (time - began) / (now - began_at)
        if reached >= min(_KEPT_UP * self._factor, 0.8 * self._told):
            return None
        self._told = reached
        return reached
