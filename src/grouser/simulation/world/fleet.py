"""All vehicles of one kind in a world: a row of state for each, and a model for each thread that steps them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from grouser.engine.audit.voids import survey_voids
from grouser.engine.model import Model
from grouser.engine.setup import Setup
from grouser.engine.stops import Stop
from grouser.ground.ruts.store import TileStore
from grouser.numerics.records import record_type
from grouser.numerics.structs import SLOT_BYTES, Array, Number, Table
from grouser.simulation.simulation import LOOP_EQUIPMENT
from grouser.simulation.world.collider import Collider
from grouser.simulation.world.ground import WorldGround
from grouser.simulation.world.placing import StartPose, set_down
from grouser.simulation.world.scratch_model import ScratchModel
from grouser.simulation.world.stepping import StepJob
from grouser.simulation.world.template import SettledRow, Template
from grouser.state.snapshots import completed, origin_of, records_of
from grouser.state.totals import Totals
from grouser.vehicle.footprint import footprint_of

Faults = dict[int, Stop | BaseException]  # by vehicle


class Fleet:
    """The vehicles of one kind, with rows in the order of their numbers. `model`'s tables name the columns."""

    def __init__(
        self, setup: Setup, arguments: dict[str, Any], world_ground: WorldGround, has_collisions: bool
    ) -> None:
        self.arguments, self.origin = arguments, origin_of(setup)
        self.edition = setup.edition
        self._setup, self._ground = setup, world_ground
        self._equipment = (*LOOP_EQUIPMENT, Collider) if has_collisions else LOOP_EQUIPMENT
        self.template = Template(setup, world_ground, self._equipment)
        self.model, self._layout = self.template.model, self.template.scratch
        if self.model.sensors:
            self.model.sensors.earth, self.model.sensors.datum = world_ground.earth, world_ground.layout.datum
        self._blank = records_of(self._layout.tables)  # as it is built, before any settling
        self.samples = footprint_of(setup.vehicle).samples()
        self._scratches: list[ScratchModel] = []
        self._busy: list[ScratchModel] = []
        self._columns: dict[tuple[int, str], Array] = {}
        meter = self._layout.meter
        self._taps = self._layout.columns(meter.addresses)
        self._starts, self._earlier = (
            self.columns(t, "value") for t in (self._layout.start, self._layout.earlier)
        )
        self._rates = self._taps[meter.spans["rate"]]
        audit = np.hstack([self._slots(table).ravel() for table in self._layout.audit.state])
        self._noted_columns = {"start": self._starts, "earlier": self._earlier, "audit": audit}
        self.setup_warnings: list[str] = []  # they hold for every vehicle of this kind
        self._from_start = meter.from_start.copy()
        # Places are the world's, not counted from each vehicle's start.
        self._from_start[
            np.isin(self._taps[: len(self._starts)], self.columns(self.model.gauges, "position"))
        ] = 0
        self.totals = Totals(meter, self._from_start, self._layout.audit.state)
        hull, gauges = self.model.tree.motions, self.model.gauges
        fields: list[tuple[Table[Any], str]] = [
            *((hull, name) for name in ("position", "velocity", "spin", "rotation")),
            (self.model.tree.root, "orientation"),
            *((gauges, name) for name in ("roll", "pitch", "yaw")),
        ]
        ports = self.columns(self.model.drive.ports, "rate")
        self.hull_columns = np.hstack([*(self.columns(*field)[0].ravel() for field in fields), ports])
        self._memory = Table(Number, 0)
        self.rows = np.zeros((0, self._layout.width))
        self.resize(0)

    def __len__(self) -> int:
        return len(self.rows)

    def resize(self, count: int) -> None:
        """Change the number of rows. The first ones stay as they are."""
        width, room = self._layout.width, len(self._memory) // self._layout.width
        if not room // 4 <= count <= room or not room:
            room = max(count + count // 4, 1)
            self._memory, self._jobs = Table(Number, room * width), Table(StepJob, room)
            self._memory["value"][: self.rows[:count].size] = self.rows[:count].ravel()
            for scratch in self._scratches:
                scratch.serve(self._memory, self._jobs)
        self.rows = self._memory["value"][: count * width].reshape(count, width)
        self._fields: dict[tuple[int, str], Array] = {}

    def remove(self, rows: Array) -> None:
        kept = np.delete(np.arange(len(self)), rows)
        for row in np.flatnonzero(kept != np.arange(len(kept))):
            self.rows[row] = self.rows[kept[row]]
        self.resize(len(kept))

    def columns(self, table: Table[Any], name: str) -> Array:
        """Give the columns of a field, in the shape of the table's view of it."""
        if (table.address, name) not in self._columns:
            self._columns[table.address, name] = self._layout.columns_of(table[name])
        return self._columns[table.address, name]

    def field(self, table: Table[Any], name: str) -> Array:
        """A view of a field in a table's first row, with an entry for each vehicle. The table has no capacity."""
        if (view := self._fields.get((table.address, name))) is None:
            columns = self.columns(table, name)[0]
            block = self.rows[:, columns.min() : columns.max() + 1].reshape(len(self), *columns.shape)
            view = self._fields[table.address, name] = block.view(table[name].dtype)
        return view

    def view(self, table: Table[Any], name: str) -> Array:
        """View a field in all rows of a table without a capacity, by vehicle and by row."""
        first, field = self._slots(table)[0, 0], table.struct.fields[name]
        slots = self.rows[:, first : first + table.slots.size].reshape(len(self), *table.slots.shape)
        block = slots[..., field.slot : field.slot + table[name][0].size].view(table[name].dtype)
        return block.reshape(len(self), *table[name].shape)

    def gather(self, rows: Array, columns: Array) -> Array:
        """Copy these columns of these rows."""
        return np.asarray(self._memory["value"].take(rows[:, None] * self._layout.width + columns))

    def addresses(self, table: Table[Any]) -> Array:
        """Give the address of each vehicle's copy of a table without a capacity. They hold until the next `resize`."""
        first = self._slots(table)[0, 0] + self._layout.width * np.arange(len(self))
        return np.asarray(self._memory.address + SLOT_BYTES * first)

    def slot(self, name: str) -> Array:
        return self.field(self._layout.slot, name)

    @property
    def times(self) -> Array:
        return np.asarray(self.field(self.model.clock, "steps") * self.model.step)

    def steps_until(self, time: float) -> Array:
        """Count the steps that bring each vehicle nearest to this time of the world."""
        return np.asarray(np.rint((time - self.slot("began") - self.times) / self.model.step))

    @property
    def own_ruts(self) -> dict[int, TileStore]:
        return self._ground.own_ruts

    def scratch(self, index: int = 0) -> ScratchModel:
        """Give the scratch model of one thread, on the world's ground."""
        setup, world_ground = self._setup, self._ground
        if self._scratches and self._scratches[0].model.ground is not world_ground.ground:
            self._scratches = []
        while len(self._scratches) <= index:
            model = Model(
                setup.vehicle, world_ground.ground, setup.settings, setup.driveline, self._equipment
            )
            scratch = ScratchModel(model, world_ground.shares_ruts)
            assert scratch.width == self._layout.width
            scratch.serve(self._memory, self._jobs)
            self._scratches.append(scratch)
        return self._scratches[index]

    def load(self, row: int) -> Model:
        """Give a model that holds this vehicle until the fleet is next used."""
        self.scratch().load(int(row))
        return self.scratch().model

    def set_down(
        self, row: int, vehicle: int, start: SettledRow, pose: StartPose, time: float, seed: int
    ) -> None:
        scratch = self.scratch()
        self.rows[row] = start.row
        if self.model.sensors:
            self.field(self.model.sensors.stream, "seed")[row] = seed
        self.give_ruts(row, vehicle)
        scratch.load(int(row))
        set_down(scratch, pose, start.clearance)
        scratch.audit.start()
        scratch.slot["vehicle"], scratch.slot["began"] = vehicle, time
        scratch.store(int(row))

    def give_ruts(self, row: int, vehicle: int) -> None:
        self.rows[row, -1:].view(np.int64)[0] = self._ground.fresh_ruts(vehicle)

    def mark_start(self, rows: Array) -> None:
        sampled = self.gather(rows, self._taps[: len(self._starts)])
        self.rows[np.ix_(rows, self._starts)] = sampled * self._from_start

    def plan(
        self, rows: Array, steps: Array | int, opens: bool, closes: bool, threads: int, faults: Faults
    ) -> list[Callable[[], None]]:
        """Make jobs that threads may do at the same time. Call `merge_ruts` once all of it is done."""
        count, jobs = len(rows), self._jobs
        jobs["row"][:count], jobs["steps"][:count] = rows, steps
        jobs["opens"][:count], jobs["closes"][:count] = opens, closes
        parts = min(threads, count)
        return [
            partial(busy.work, part * count // parts, (part + 1) * count // parts, self.own_ruts, faults)
            for part, busy in enumerate(self.engage(parts))
        ]

    def engage(self, threads: int) -> list[ScratchModel]:
        """Give a model for each thread. `merge_ruts` then takes their ruts."""
        self._busy = [self.scratch(thread) for thread in range(threads)]
        return self._busy

    def merge_ruts(self) -> None:
        """Merge the threads' ruts in the order of the vehicles, as the jobs were shared out."""
        if self._ground.shares_ruts and (soil := self._ground.ground.soil):
            for scratch in self._busy:
                if len(scratch.outbox):
                    soil.ruts.shared.take(scratch.outbox)

    def channels(self, rows: Array) -> dict[str, Array]:
        """Give every channel, with an entry for each of these vehicles in place of one for each time."""
        readings, times = self.gather(rows, self._taps), self.times
        readings[:, : len(self._starts)] -= self.gather(rows, self._starts)
        earlier, durations = self.gather(rows, self._earlier), (times - self.slot("opened"))[rows]
        return {"time": times[rows], **self._layout.meter.means(readings, earlier, durations)}

    def survey_voids(self) -> None:
        survey_voids(self._ground.ground, self.model, self._layout.audit.headway, self.field)

    def warnings(self, row: int, stop: Stop | None) -> list[str]:
        scratch = self.scratch()
        scratch.load(row, is_whole=False)
        colliders = [part for part in scratch.model.equipment if isinstance(part, Collider)]
        return [text for part in colliders for text in part.warnings()] + scratch.audit.loop_warnings(stop)

    @property
    def tables(self) -> dict[str, Table[Any]]:
        return self._layout.tables

    def save(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """Give each table as records by vehicle and row, and what the meter and the audit keep by column."""
        records = {
            name: self.rows.take(self._slots(table), axis=1).view(record_type(table.struct))[..., 0]
            for name, table in self.tables.items()
        }
        return records, {name: self.rows[:, own] for name, own in self._noted_columns.items()}

    def restore(self, records: Mapping[str, Array]) -> None:
        """Take these vehicles in place of the present ones. Call `restore_noted` or `count_on` next."""
        self.resize(len(records["slot"]))
        for name, whole in completed(records, self._blank, len(self)).items():
            self.rows[:, self._slots(self.tables[name])] = whole[..., None].view(float)
        for row, vehicle in enumerate(self.slot("vehicle").tolist()):
            self.give_ruts(row, vehicle)

    def restore_noted(self, noted: Mapping[str, Array]) -> None:
        for name, own in self._noted_columns.items():
            self.rows[:, own] = noted[name]

    def count_on(self, totals: Mapping[str, Array]) -> None:
        """Go on from these totals, with means and audits that start now."""
        self.rows[:, self._starts] = self.totals.zeros_for(self.sampled(), totals)
        self.set_means(np.zeros(len(self._earlier)), np.zeros(len(self)))
        for row in range(len(self)):
            model = self.load(row)
            self.scratch().audit.start(model.time)
            self.scratch().store(row)

    def sampled(self) -> Array:
        """Copy each vehicle's sampled columns as they stand, without taking their values at time zero from them."""
        return self.rows[:, self._taps[: len(self._starts)]]

    def means(self) -> tuple[Array, Array]:
        """Give what each vehicle's rate taps have gained in its last step, and the seconds that this took."""
        return self.rows[:, self._rates] - self.rows[:, self._earlier], self.times - self.slot("opened")

    def set_means(self, gains: Array, seconds: Array) -> None:
        self.rows[:, self._earlier] = self.rows[:, self._rates] - gains
        self.slot("opened")[:] = self.times - seconds

    def _slots(self, table: Table[Any]) -> Array:
        if (table.address, "") not in self._columns:
            self._columns[table.address, ""] = self._layout.columns_of(table.slots)
        return self._columns[table.address, ""]
