"""A model through which one thread steps vehicles, and where its state lies in a vehicle's row."""

from typing import Any

import numpy as np

from grouser.engine.audit.kernels import look_now
from grouser.engine.model import Model
from grouser.engine.step import refresh_model, run_steps
from grouser.engine.stepper import Stepper
from grouser.engine.stops import Stop
from grouser.ground.ruts.store import TileStore
from grouser.ground.ruts.tiles import Count, move_tiles
from grouser.numerics.records import named_state_tables
from grouser.numerics.spans import PackedLazyTables, Span
from grouser.numerics.structs import SLOT_BYTES, Array, Number, Table
from grouser.recording.channels import vehicle_meter
from grouser.recording.sampling import Address
from grouser.simulation.world import stepping
from grouser.simulation.world.soil import WorldSoil
from grouser.simulation.world.stepping import LazyPart, Progress, StepJob, VehicleSlot, WorkerTables


class ScratchModel:
    """A stepper that vehicles are copied into. Any two for one kind of vehicle lay their rows out alike."""

    def __init__(self, model: Model, shares_ruts: bool = True) -> None:
        self.model, self.meter = model, vehicle_meter(model)
        self.stepper = Stepper(model, self.meter)
        self.stepper.follow(reads_last_tick=1)
        self.audit = self.stepper.audit
        sampled, rates = self.meter.counts["sampled"], self.meter.counts["rate"]
        self.slot, self.start, self.earlier = Table(VehicleSlot), Table(Number, sampled), Table(Number, rates)
        # A `Count` belongs to the ground.
        tables = {name: t for name, t in named_state_tables(model.compiled).items() if t.struct is not Count}
        self.tables: dict[str, Table[Any]] = tables | {"slot": self.slot}
        kept = (*self.tables.values(), self.start, self.earlier, *self.audit.state)
        spans = [span for table in kept for span in _spans(table)]
        self._lazy = [*model.lazy, PackedLazyTables(self.start)]  # no kernel reads that one
        # What is copied for every step lies together, so that the processor can read ahead.
        lazy_starts = [{start for table in lazy.tables for start in _starts(table)} for lazy in self._lazy]
        seldom = set[int]().union(*lazy_starts)
        spans.sort(key=lambda span: span[0] not in seldom)
        soil, ruts = model.ground.soil, dict[str, Any]()
        if isinstance(soil, WorldSoil):
            grid = soil.grid_of(model.conditions)
            self._own, self.outbox = soil.ruts.writer_of(grid), TileStore(soil.ruts.layers)
            ruts = {"move_tiles": move_tiles, "grid": grid, "outbox": self.outbox.table}
        # A row's last number leads to the vehicle's own ruts, if it has any.
        self._unused = Table(Number)
        spans.append((grid["shared"].ctypes.data if soil and not shares_ruts else self._unused.address, 1))
        self._spans = np.array(spans)
        self.width = int(self._spans[:, 1].sum())
        for lazy, starts in zip(self._lazy, lazy_starts, strict=True):
            lazy.table.lend(spans=self._span_table(np.isin(self._spans[:, 0], list(starts))))
        self._progress = Table(Progress)
        addresses = self.meter.addresses[sampled:]
        self.worker = Table(
            WorkerTables,
            compiled=model.compiled,
            control=self.stepper.control,
            audit=self.audit.table,
            look_now=look_now,
            run_steps=run_steps,
            refresh_model=refresh_model,
            spans=self._span_table(~np.isin(self._spans[:, 0], list(seldom))),
            lazy_parts=Table.of(LazyPart, [{"tables": lazy.table} for lazy in self._lazy]),
            width=self.width,
            rates=Table(Address, rates, value=addresses[:rates]),
            slot=self.slot,
            earlier=self.earlier,
            peaks=Table(Address, len(addresses) - rates, value=addresses[rates:]),
            has_outbox=shares_ruts,
            progress=self._progress,
            **ruts,
        )

    def _span_table(self, is_chosen: Array) -> Table[Span]:
        sizes = self._spans[:, 1]
        columns = (np.cumsum(sizes) - sizes)[is_chosen]
        return Table(Span, len(columns), words=self._spans[is_chosen], column=columns)

    def columns(self, addresses: Array) -> Array:
        """Where the numbers that the model keeps at these addresses lie in a row."""
        starts, sizes = self._spans.T
        order = np.argsort(starts)
        span = order[np.searchsorted(starts[order], addresses, side="right") - 1]
        within = (addresses - starts[span]) // SLOT_BYTES
        assert np.all((within >= 0) & (within < sizes[span])), "only state has a place in a row"
        return np.asarray((np.cumsum(sizes) - sizes)[span] + within)

    def columns_of(self, view: Array) -> Array:
        """Where a view of one of the model's tables lies in a row, in that view's shape."""
        offsets = np.tensordot(np.array(view.strides), np.indices(view.shape), 1)
        return self.columns(view.ctypes.data + offsets)

    def serve(self, rows: Table[Number], jobs: Table[StepJob]) -> None:
        self.worker.lend(rows=rows, jobs=jobs)
        for lazy in self._lazy:
            lazy.table.lend(rows=rows)

    def load(self, row: int, is_whole: bool = True) -> None:
        """Copy a vehicle into the model. Unless it `is_whole`, the lazy tables must not be read."""
        stepping.load_vehicle(self.worker, row, is_whole)

    def store(self, row: int) -> None:
        stepping.store_vehicle(self.worker, row)

    def work(
        self, first: int, end: int, own_ruts: dict[int, TileStore], faults: dict[int, Stop | BaseException]
    ) -> None:
        """Do these jobs, and note by vehicle what has stopped any. Kernels run without the interpreter's lock."""
        self._progress["job"] = first
        while True:
            try:
                stepping.step_vehicles(self.worker, end)
            finally:  # also after Ctrl-C, which is heard as the kernel returns
                if outcome := self._progress.item("outcome"):
                    self.attend(own_ruts, faults)
            if not outcome:
                return

    def attend(self, own_ruts: dict[int, TileStore], faults: dict[int, Stop | BaseException]) -> None:
        """Do for the vehicle in the model what the kernel has returned early for."""
        vehicle = self.slot.item("vehicle")
        if self.model.ground.soil:
            own_ruts.get(vehicle, self.outbox).take(self._own)
        if self._progress.item("outcome") == stepping.HAS_FAULT:
            fault = self.model.elements.failure() or self.stepper.find_stop()
            assert fault, "the kernel looks at the same flags"
            faults[vehicle] = fault


def _starts(table: Table[Any] | Array) -> list[int]:
    """Give the addresses at which the spans of a table begin, or those of a field that is stored by column."""
    if isinstance(table, Table):
        return [start for start, _ in _spans(table)]
    return [column.ctypes.data for column in table.reshape(len(table), -1).T]


def _spans(table: Table[Any]) -> list[tuple[int, int]]:
    """The address and count of each stretch of memory that is in use."""
    slots = table.slots
    if not slots.size:
        return []
    if slots.flags.c_contiguous or slots.flags.f_contiguous:
        return [(table.address, slots.size)]
    return [(table.address + slot * slots.strides[1], len(slots)) for slot in range(slots.shape[1])]
