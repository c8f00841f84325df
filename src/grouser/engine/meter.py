"""The meter, which reads all of a model's channels at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from grouser.numerics.channels import TAP_KINDS, Channel, Formula, Tap, TapKind, Values
from grouser.numerics.structs import Array


class Meter:
    """Lays the taps out as the columns of one row, kind by kind, and turns such rows into channels."""

    def __init__(self, channels: Sequence[Channel], labels: Mapping[str, Sequence[str | float]]) -> None:
        """`labels` names the entries along each dimension."""
        self.channels = [channel for channel in channels if not channel.name.startswith("_")]
        self.labels = labels
        self._formulas = [channel for channel in channels if isinstance(channel, Formula)]
        taps = [channel for channel in channels if isinstance(channel, Tap)]
        self._taps = sorted(taps, key=lambda tap: TAP_KINDS.index(tap.kind))
        addresses = [tap.addresses() for tap in self._taps]
        self.addresses = np.concatenate(addresses)
        sizes = [len(part) for part in addresses]
        self.counts = {
            kind: sum(n for n, t in zip(sizes, self._taps, strict=True) if t.kind == kind)
            for kind in TAP_KINDS
        }
        self.spans = dict(zip(TAP_KINDS, _spans(list(self.counts.values())), strict=True))  # of a raw row
        self._columns = dict(zip((tap.name for tap in self._taps), _spans(sizes), strict=True))
        self._by_name = {channel.name: channel for channel in channels}
        self.from_start = np.repeat([tap.from_start for tap in self._taps], sizes)[: self.counts["sampled"]]
        self.held_columns = np.flatnonzero(np.repeat([tap.is_held for tap in self._taps], sizes))
        self.zeros = np.zeros(self.counts["sampled"])
        self._kept_zeros: Mapping[str, float] = {}

    def raw(self) -> Array:
        """Read every tap's field as it stands."""
        return np.concatenate(
            [tap.view if tap.rows is None else tap.view[list(tap.rows)] for tap in self._taps]
        )

    def mark_start(self) -> None:
        self.zeros = self.raw()[: len(self.zeros)] * self.from_start
        for name, zero in self._kept_zeros.items():
            self.zeros[self._column_of(name)] = zero
        self.clear_peaks()

    def zero_of(self, name: str) -> float:
        """Give the value from which a scalar tap is counted."""
        return float(self.zeros[self._column_of(name)])

    def keep_zeros(self, zeros: Mapping[str, float]) -> None:
        """Count these taps on from where an earlier run did, and not from the start."""
        self._kept_zeros = zeros

    def _column_of(self, name: str) -> int:
        return int(self._columns[name].start)

    def peak_taps(self) -> list[Tap]:
        return [tap for tap in self._taps if tap.kind == "peak"]

    def clear_peaks(self) -> None:
        for tap in self._taps:
            if tap.kind == "peak":
                tap.view[...] = 0.0

    def since(self, earlier: Array, duration: float) -> dict[str, Array]:
        """One sample of every channel, with rates as means over the `duration` since the raw row `earlier`."""
        return self.between(earlier, self.raw(), duration)

    def between(self, earlier: Array, row: Array, duration: float) -> dict[str, Array]:
        """One sample of every channel from a raw row, with rates as means since the raw row `earlier`."""
        return self.means(row[None], earlier[None, self.spans["rate"]], np.array([duration]))

    def means(self, rows: Array, earlier: Array, durations: Array) -> dict[str, Array]:
        """Every channel from raw rows, given what each row's rate taps read so many seconds before it.

        Rates are zero where no time has passed.
        """
        others = rows[:, self.counts["sampled"] :].copy()
        rates = others[:, : self.counts["rate"]]
        with np.errstate(all="ignore"):  # a diverged state is named elsewhere
            rates[...] = (rates - earlier) / np.where(durations, durations, np.inf)[:, None]
        return self.values(rows[:, self.spans["sampled"]], others)

    def values(self, sampled: Array, others: Array) -> dict[str, Array]:
        """Every channel, from rows of the sampled columns and rows of the rates and peaks."""
        return self.counted_values(sampled - self.zeros, others)

    def counted_values(self, sampled: Array, others: Array) -> dict[str, Array]:
        """The same from sampled columns of which `zeros` are already taken off. Those are then not copied."""
        values = dict[str, Array]()
        for tap in self._taps:
            values[tap.name] = self._read_tap(tap, sampled, others)
        with np.errstate(all="ignore"):  # a diverged state is named elsewhere
            for formula in self._formulas:
                values[formula.name] = formula.compute(values)
        return {channel.name: values[channel.name] for channel in self.channels}

    def on_demand(self, sampled: Array, others: Array | None = None) -> Values:
        """Channels that are worked out only when they are asked for. Nothing is counted from the start."""
        if others is None:
            others = np.zeros((len(sampled), len(self.addresses) - self.counts["sampled"]))
        return _ChannelsOnDemand(self._by_name, partial(self._read_tap, sampled=sampled, others=others))

    def restricted(self, names: Sequence[str], substitutes: Sequence[Tap] = ()) -> "Meter":
        """Make a meter of these channels and of those that they are worked out from.

        Each of `substitutes` takes the place of the channel of its name.
        """
        blank = np.zeros((1, len(self.addresses)))
        traced = self.on_demand(blank[:, self.spans["sampled"]])
        assert isinstance(traced, _ChannelsOnDemand)
        with np.errstate(all="ignore"):
            for name in names:
                traced[name]
        channels = self._by_name | {tap.name: tap for tap in substitutes}
        return Meter([channel for name, channel in channels.items() if name in traced.asked], self.labels)

    def take_zeros(self, whole: "Meter") -> None:
        """Count from where the meter does that this one was restricted from."""
        for tap in self._taps:
            if tap.kind == "sampled":
                self.zeros[self._columns[tap.name]] = whole.zeros[whole._columns[tap.name]]

    def weights(self, kind: TapKind) -> Values:
        """For any channel that is linear in the taps of one kind, the weight of each of their columns."""
        # The rows of the unit matrix are views of one line, so that its memory does not grow with their square.
        count, width = self.counts[kind], len(self.addresses)
        line = (np.arange(count + width) == count + self.spans[kind].start).astype(float)
        unit = np.lib.stride_tricks.sliding_window_view(line, width)[:0:-1]
        return self.on_demand(unit[:, self.spans["sampled"]], unit[:, self.counts["sampled"] :])

    def addresses_of(self, kind: TapKind) -> Array:
        return np.asarray(self.addresses[self.spans[kind]])

    def _read_tap(self, tap: Tap, sampled: Array, others: Array) -> Array:
        columns, skip = self._columns[tap.name], 0 if tap.kind == "sampled" else sampled.shape[1]
        block = (sampled if tap.kind == "sampled" else others)[:, columns.start - skip : columns.stop - skip]
        return block if tap.dimension else block[:, 0].astype(float)


def _spans(sizes: Sequence[int]) -> list[slice]:
    return [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes).tolist(), strict=True)]


class _ChannelsOnDemand(Mapping[str, Array]):
    def __init__(self, channels: Mapping[str, Channel], read_tap: Callable[[Tap], Array]) -> None:
        self._channels, self._read_tap = channels, read_tap
        self.asked: set[str] = set()

    def __getitem__(self, name: str) -> Array:
        channel = self._channels[name]
        self.asked.add(name)
        if isinstance(channel, Formula):
            return channel.compute(self)
        assert isinstance(channel, Tap)
        return self._read_tap(channel)

    def __iter__(self) -> Iterator[str]:
        return iter(self._channels)

    def __len__(self) -> int:
        return len(self._channels)
