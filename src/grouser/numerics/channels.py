"""Channels: named views of the state, and formulas over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from grouser.numerics.structs import Array

Values = Mapping[str, Array]  # by channel; the first axis is time
Labels = dict[str, Sequence[str | float]]  # by dimension: the names, numbers or places of its entries
LOSS_PREFIX = "loss_"  # such channels count in the energy balance
TapKind = Literal["sampled", "rate", "peak"]
TAP_KINDS: tuple[TapKind, ...] = ("sampled", "rate", "peak")


@dataclass(frozen=True, eq=False)
class Channel:
    """A named quantity of a run. One whose name starts with _ is not recorded, and only formulas use it."""

    name: str
    unit: str
    meaning: str = ""
    dimension: str | None = None  # None for a scalar


@dataclass(frozen=True, eq=False)
class Tap(Channel):
    """A channel that reads `view`, which is one float field of a state table.

    A sampled field is read as it stands. For a rate the field is a running time integral, so that nothing
    between two readings is lost or aliased. A peak field is set back to zero by each reading.
    """

    view: Array = field(kw_only=True)
    kind: TapKind = field(default="sampled", kw_only=True)
    rows: Sequence[int] | None = field(default=None, kw_only=True)  # the view's rows to read; all by default
    from_start: bool = field(default=False, kw_only=True)  # a sampled field, less its value at time zero
    is_held: bool = field(default=False, kw_only=True)  # a sampled field that jumps, so is never interpolated

    def addresses(self) -> Array:
        rows = np.arange(len(self.view)) if self.rows is None else np.array(self.rows, dtype=np.int64)
        return np.asarray(self.view.ctypes.data + self.view.strides[0] * rows)


@dataclass(frozen=True, eq=False)
class Formula(Channel):
    """A channel that is computed from taps, and from the formulas that are listed before it."""

    compute: Callable[[Values], Array] = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Fixture(Channel):
    """Values along a dimension that do not change with time, such as a route's line."""

    values: Array = field(kw_only=True)


def scaled(name: str, unit: str, meaning: str, channel: str, factor: float) -> Formula:
    return Formula(name, unit, meaning, compute=lambda values: values[channel] * factor)


def last_half(channel: Array) -> Array:
    return channel[len(channel) // 2 :]


def steady(channel: Array) -> float:
    """Average a channel over the last half of the run."""
    return float(np.mean(last_half(channel)))
