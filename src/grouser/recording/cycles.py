"""Counted cycles of load, and the damage that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

BINS = 64  # of a matrix, along its ranges and along its means
# Damage is summed over finer bins of range, which are evenly spaced within each power of two.
FINE_BITS = 5
LEAST_POWER, MOST_POWER = -10, 30
FINE_BINS = (MOST_POWER - LEAST_POWER) << FINE_BITS
CYCLES_IN_AN_HOUR = 3600.0  # the reference for a run that covers no distance

# The unit of each kind of load, and its name in a sentence
LOADS = {
    "pin_force": ("N", "the sprocket's force on a pin"),
    "link_tension": ("N", "the tension in a link"),
    "track_tension": ("N", "a band's mean tension"),
    "wheel_load": ("N", "the load on a wheel"),
    "spring_torque": ("N m", "a torsion spring's own torque"),
    "spring_force": ("N", "a spring's own force"),
    "tensioner_torque": ("N m", "a tensioner's elastic torque"),
    "tensioner_force": ("N", "a tensioner's elastic force"),
    "shaft_torque": ("N m", "the torque in a drive shaft"),
    "driveline_torque": ("N m", "the torque of an element of the driveline"),
}


@dataclass(frozen=True, eq=False)
class PartCycles:
    """The cycles of one part. For the pins or the links of a track, the counts are the mean over its `members`."""

    load: str
    name: str
    members: int
    matrix: Array  # by range from zero, and by mean with zero at the middle edge
    range_width: float  # of the matrix's bins; a power of two, as is the next
    mean_width: float
    fine_counts: Array
    fine_ranges: Array  # the mean range of the cycles in each fine bin, or zero
    largest: float  # of any member's ranges

    @property
    def label(self) -> str:
        return f"{self.load}[{self.name}]"

    @property
    def unit(self) -> str:
        return LOADS[self.load][0]

    @property
    def ranges(self) -> Array:
        """The middles of the matrix's rows."""
        return (np.arange(BINS) + 0.5) * self.range_width

    @property
    def means(self) -> Array:
        """The middles of the matrix's columns."""
        return (np.arange(BINS) + 0.5 - BINS // 2) * self.mean_width

    def damage(self, slope: float) -> float:
        """Give Miner's sum, in units of the damage of one cycle over the largest range."""
        return float(self.fine_counts @ (self.fine_ranges / self.largest) ** slope) if self.largest else 0.0

    def equivalent_load(self, slope: float, cycles: float) -> float:
        """Give the range of which so many `cycles` do the same damage."""
        return float(self.largest * (self.damage(slope) / cycles) ** (1 / slope))


@dataclass(frozen=True, eq=False)
class Cycles:
    """The cycles of all parts, over a run or a duty cycle."""

    parts: list[PartCycles]
    distance: float  # m
    duration: float  # s
    has_travelled: bool  # far enough for figures per km
    slope: float  # of the Wöhler line
    reference_cycles: float  # in each km

    @property
    def exposure(self) -> float:
        """The kilometres that were counted, or the hours if it has not travelled."""
        return self.distance / 1e3 if self.has_travelled else self.duration / 3600

    @property
    def exposure_unit(self) -> str:
        return "km" if self.has_travelled else "hour"

    def equivalent_load(self, part: PartCycles) -> float:
        rate = self.reference_cycles if self.has_travelled else CYCLES_IN_AN_HOUR
        return part.equivalent_load(self.slope, rate * self.exposure)

    def by_load(self) -> dict[str, list[PartCycles]]:
        grouped = {load: [part for part in self.parts if part.load == load] for load in LOADS}
        return {load: parts for load, parts in grouped.items() if parts}

    def worst_parts(self) -> dict[str, PartCycles]:
        return {load: max(parts, key=self.equivalent_load) for load, parts in self.by_load().items()}

    def loads_of_one_cycle(self) -> list[str]:
        """Give the kinds of load in whose worst part the largest cycle does over half of the damage."""
        worst = self.worst_parts()
        return [load for load, part in worst.items() if 0 < part.members * part.damage(self.slope) < 2]

    def equivalent_loads(self) -> dict[str, float]:
        """Give that of the worst part for each kind of load."""
        return {load: self.equivalent_load(part) for load, part in self.worst_parts().items()}


def weighted_part(parts: Sequence[PartCycles], weights: Sequence[float]) -> PartCycles:
    """Add up the cycles of one part in several runs. Bins nest, since their widths are powers of two."""
    range_width, mean_width = max(p.range_width for p in parts), max(p.mean_width for p in parts)
    matrix, counts, sums = np.zeros((BINS, BINS)), np.zeros(FINE_BINS), np.zeros(FINE_BINS)
    for part, weight in zip(parts, weights, strict=True):
        rows = np.floor(part.ranges / range_width).astype(int)
        columns = np.floor(part.means / mean_width).astype(int) + BINS // 2
        np.add.at(matrix, np.ix_(rows, columns), weight * part.matrix)
        counts += weight * part.fine_counts
        sums += weight * part.fine_counts * part.fine_ranges
    first, largest = parts[0], max(part.largest for part in parts)
    ranges = sums / np.where(counts, counts, 1.0)
    return PartCycles(
        first.load, first.name, first.members, matrix, range_width, mean_width, counts, ranges, largest
    )
