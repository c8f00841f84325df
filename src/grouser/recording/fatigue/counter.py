"""The tables of the rainflow counter, and what comes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from grouser.numerics.structs import Array, Number, Table
from grouser.recording.cycles import BINS, FINE_BINS, LEAST_POWER, PartCycles
from grouser.recording.fatigue import rainflow

_CACHE_LINE = 8  # numbers


class StateField(NamedTuple):
    """One float of the state."""

    view: Array
    row: int

    @property
    def address(self) -> int:
        return int(self.view.ctypes.data + self.row * self.view.strides[0])


class LoadTerm(NamedTuple):
    source: StateField
    weight: float
    is_integral: bool  # over time, of what is wanted


@dataclass(frozen=True, eq=False)
class CountedPart:
    """Either each of `integrals` gives the history of one of its like members, or its `terms` add up to one history."""

    load: str
    name: str
    integrals: Sequence[StateField] = field(default=())
    terms: Sequence[LoadTerm] = field(default=())


class Counter:
    """`start` begins the histories, `make_room` must go before each chunk of steps, and `finish` ends them."""

    def __init__(self, parts: Sequence[CountedPart]) -> None:
        self._parts = parts
        self._integrals = [source for part in parts for source in part.integrals]
        summed = [row for row, part in enumerate(parts) if part.terms]
        self._terms = [term for row in summed for term in parts[row].terms]
        tallies = [row for row, part in enumerate(parts) for _ in part.integrals] + summed
        addresses = [source.address for source in self._integrals] + [0] * len(summed)
        self._histories = Table(rainflow.History, len(tallies), address=addresses)
        self._summands = Table(
            rainflow.Summand,
            len(self._terms),
            history=[place for place, row in enumerate(summed) for _ in parts[row].terms],
            address=[term.source.address for term in self._terms],
            weight=[term.weight for term in self._terms],
            is_integral=[term.is_integral for term in self._terms],
        )
        self._stacks = Table(rainflow.Stack, len(tallies), tally=tallies)
        self._points, self._state = Table(Number, 0), Table(rainflow.RainflowState)
        finest = 2.0**-LEAST_POWER
        self._tallies = Table(rainflow.Tally, len(parts), per_range=finest, per_mean=finest)
        self._cells = Table(Number, len(parts) * BINS * BINS)
        self._fine = Table(rainflow.FineBin, len(parts) * FINE_BINS)
        self.table = Table(
            rainflow.Rainflow,
            histories=self._histories,
            summands=self._summands,
            sums=Table(Number, len(summed)),
            stacks=self._stacks,
            turns=Table(rainflow.TurningPoint, len(tallies)),
            tallies=self._tallies,
            cells=self._cells,
            fine=self._fine,
            state=self._state,
        )

    def start(self) -> None:
        self._histories["reading"][: len(self._integrals)] = [view[row] for view, row in self._integrals]
        self._summands["reading"] = [view[row] for (view, row), _, _ in self._terms]

    def make_room(self, steps: int) -> None:
        """A step adds at most one point to a stack. Memory that no stack reaches is never touched."""
        size, depth = self._state.item("stack_size"), int(self._stacks["depth"].max())
        if depth + steps <= size:
            return
        # An odd number of cache lines spreads the stacks over the processor's cache.
        count, larger = len(self._stacks), ((2 * depth + steps + 100) // _CACHE_LINE | 1) * _CACHE_LINE
        points = Table(Number, count * larger)
        points["value"].reshape(count, larger)[:, :depth] = self._points["value"].reshape(count, size)[
            :, :depth
        ]
        self._points, self._state["stack_size"] = points, larger
        self.table.lend(points=points)

    def finish(self) -> list[PartCycles]:
        self.make_room(1)
        rainflow.count_residue(self.table)
        matrices = self._cells["value"].reshape(-1, BINS, BINS)
        counts, sums = (self._fine[name].reshape(-1, FINE_BINS) for name in ("count", "range_sum"))
        ranges = sums / np.where(counts, counts, 1.0)
        return [
            PartCycles(
                part.load,
                part.name,
                members := len(part.integrals) or 1,
                matrices[row] / members,
                float(1 / self._tallies["per_range"][row]),
                float(1 / self._tallies["per_mean"][row]),
                counts[row] / members,
                ranges[row],
                float(self._tallies["largest"][row]),
            )
            for row, part in enumerate(self._parts)
        ]
