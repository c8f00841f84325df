"""The shares of an area at each speed, gathered block by block in a fixed amount of memory."""

import numpy as np

from grouser.numerics.structs import Array

NO_GO_SPEED = 0.044704  # m/s. No-go ground counts as 0.1 mph in a mean speed, which would otherwise be zero.

_SLOWEST, _FASTEST, _BINS = 1e-3, 100.0, 8192  # m/s; the speeds within a bin differ by 0.14%


class SpeedShares:
    def __init__(self) -> None:
        # The fastest bin is first, and no-go is last.
        self._areas, self._times = (
            np.zeros(_BINS + 1),
            np.zeros(_BINS + 1),
        )  # m2, and the sum of area over speed

    def add(self, speeds: Array, areas: Array) -> None:
        is_go = speeds > 0
        counted = np.where(is_go, speeds, NO_GO_SPEED)
        places = np.log(_FASTEST / counted) * (_BINS / np.log(_FASTEST / _SLOWEST))
        bins = np.where(is_go, np.clip(places, 0, _BINS - 1), _BINS).astype(int)
        self._areas += np.bincount(bins, areas, _BINS + 1)
        self._times += np.bincount(bins, areas / counted, _BINS + 1)

    @property
    def go_share(self) -> float:
        return float(1 - self._areas[-1] / self._areas.sum())

    def mean_speed(self, shares: Array | float) -> Array:
        """Give the harmonic mean speed over the fastest share of the area, such as V50 for 0.5."""
        areas, times = (
            np.concatenate([[0], np.cumsum(sums[self._areas > 0])]) for sums in (self._areas, self._times)
        )
        wanted = np.multiply(shares, areas[-1])
        return np.asarray(wanted / np.interp(wanted, areas, times))

    def figures(self) -> dict[str, float]:
        return {
            "go_share": self.go_share,
            "v50": float(self.mean_speed(0.5)),
            "v80": float(self.mean_speed(0.8)),
        }
