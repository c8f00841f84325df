"""The history of every channel for live plots, in a memory that does not grow with the run."""

from collections.abc import Sequence

import numpy as np

from grouser.numerics.channels import Channel, Values
from grouser.results.live import Posts

_BLOCK = 32  # bins that are posted together
_BINS = 1024


class Traces:
    """Each bin keeps the lowest and the highest of its samples, so no peak is lost. When the bins are all taken, they
    merge in pairs. Of a channel with parts, such as links, the largest part is kept.
    """

    def __init__(self, channels: Sequence[Channel], sample_rate: float) -> None:
        self._channels, self._sample_rate = channels, sample_rate
        self._lows, self._highs = np.full((2, _BINS, len(channels)), np.nan, np.float32)
        self._count = self._posted = 0  # samples
        self._width = 1  # samples in a bin

    def opening(self) -> Posts:
        described = [
            {"name": c.name, "unit": c.unit, "meaning": c.meaning, "has_parts": c.dimension is not None}
            for c in self._channels
        ]
        return {"channels": {"channels": described, "block": _BLOCK}}

    def add(self, values: Values) -> None:
        columns = (values[channel.name] for channel in self._channels)
        with np.errstate(all="ignore"):  # A diverged state is named elsewhere.
            rows = np.array(
                [c if c.ndim == 1 else c.max(axis=1, initial=-np.inf) for c in columns], np.float32
            ).T
        while self._count + len(rows) > _BINS * self._width:
            for bins, extreme in ((self._lows, np.fmin), (self._highs, np.fmax)):
                bins[: _BINS // 2], bins[_BINS // 2 :] = extreme(bins[::2], bins[1::2]), np.nan
            self._width, self._posted = 2 * self._width, 0
        places = (self._count + np.arange(len(rows))) // self._width
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        for bins, extreme in ((self._lows, np.fmin), (self._highs, np.fmax)):
            bins[places[firsts]] = extreme(bins[places[firsts]], extreme.reduceat(rows, firsts))
        self._count += len(rows)

    def changes(self) -> Posts:
        """The blocks that have changed since the last call, and then how many bins there are."""
        if self._posted == self._count:
            return {}
        used = -(-self._count // self._width)
        posts: Posts = {
            f"samples/{first // _BLOCK}": {
                "lows": self._lows[first : first + _BLOCK].copy(),
                "highs": self._highs[first : first + _BLOCK].copy(),
            }
            for first in range(self._posted // self._width // _BLOCK * _BLOCK, used, _BLOCK)
        }
        self._posted = self._count
        return posts | {"bins": {"count": used, "seconds": self._width / self._sample_rate}}
