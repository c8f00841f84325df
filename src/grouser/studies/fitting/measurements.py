"""A measured table as a fit uses it: the inputs of its cases, its targets in SI, and the rows that are held out."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.results.amounts import resolution_of
from grouser.studies.fitting.uncertainty import Readings

_LEAST_NOISE = 1e-5  # of a target's size; channels are recorded in single precision
_VARIED = 5  # readings from which on their spread is a target's size, and not their magnitude


@dataclass(frozen=True)
class Target:
    name: str  # a figure of the summary, or a channel
    unit: str  # SI
    typed_unit: str  # that of its column
    typed_size: float  # what one typed unit is in SI

    def shown(self, value: float | None) -> str:
        return (
            "none"
            if value is None
            else f"{float(f'{value / self.typed_size:.3g}'):g} {self.typed_unit}".strip()
        )


@dataclass(frozen=True, eq=False)
class Measurements:
    path: Path
    targets: list[Target]
    values: Array  # (rows, targets) in SI; NaN where nothing was measured
    lines: Array  # of each row, in the file
    cases: list[dict[str, Any]]  # the inputs of each, by dotted key; a history has one
    case_of: Array  # each row
    times: Array | None = None  # s, of each row of a history

    def readings(self, rows: Array) -> Readings:
        """List the measured values of the rows that a mask selects."""
        row, target = np.nonzero(~np.isnan(self.values) & rows[:, None])
        return Readings(target, row, self.case_of[row], self.times is not None)

    def sizes(self) -> tuple[Array, Array]:
        """Give each target's typical value, by which it is weighted at first, and the least noise that it can have."""
        magnitudes, spreads = np.sqrt(np.nanmean(self.values**2, axis=0)), np.nanstd(self.values, axis=0)
        is_varied = ((~np.isnan(self.values)).sum(axis=0) >= _VARIED) & (spreads > _LEAST_NOISE * magnitudes)
        resolutions = np.array([resolution_of(target.unit) for target in self.targets])
        floors = np.maximum(_LEAST_NOISE * magnitudes, 0.01 * resolutions)
        return np.where(is_varied, spreads, magnitudes), floors

    def held_out(self, share: float, seed: int, keys: int) -> Array:
        """Mark the rows that the fit does not see: one stretch of a history, or else whole cases at random.

        Fewer are marked if the rest would be too few for the keys, or would lack a target.
        """
        generator, rows = np.random.Generator(np.random.PCG64(seed)), len(self.values)
        # The repeats of a case stay together, since one would give the others away.
        by_case = self.times is None and len(self.cases) >= keys + 2
        group_of = self.case_of if by_case else np.arange(rows)
        groups = group_of.max() + 1
        order, place = generator.permutation(groups), generator.random()
        count = max(1, round(share * groups)) if share else 0
        while count:
            # A history's first stretch is never held out: it often has the only excitation.
            start = min(count + math.floor(place * (groups - 2 * count + 1)), groups - count)
            is_held = np.isin(
                group_of, order[:count] if self.times is None else np.arange(start, start + count)
            )
            left = (~np.isnan(self.values[~is_held])).sum(axis=0)
            if left.min() and left.sum() >= keys + 3:
                return is_held
            count //= 2
        return np.zeros(rows, bool)
