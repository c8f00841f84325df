"""The kernel that takes vehicles of one kind through one model, each in its turn.

A vehicle is a row of numbers. It is copied into the model's tables, stepped there, and copied back, so the tables
stay in the processor's cache however many vehicles there are.
"""

from grouser.engine.audit.kernels import AuditTables
from grouser.engine.audit.ledger import is_unbalanced
from grouser.engine.step import CompiledModel, RunControl, is_at_fault
from grouser.ground.ruts.tiles import RutGrid, RutTiles
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import call, peek, poke
from grouser.numerics.spans import LazyTables, Span, fetch, load_spans, store_spans
from grouser.numerics.structs import Constants, Fn, Number, Rows, State
from grouser.recording.sampling import Address

DONE, HAS_FAULT, LACKS_ROOM = range(3)


class LazyPart(Constants):
    tables: LazyTables


class VehicleSlot(State):
    """What the world keeps of a vehicle beside its model's state."""

    vehicle: int
    began: float  # s of the world's time, at which its own was zero
    opened: float  # s of its own time, from which its means count
    is_stopped: int


class StepJob(State):
    row: int
    steps: int
    opens: int  # 1 if means and peaks count from here
    closes: int  # 1 if the state is read afterwards


class Progress(State):
    job: int  # the next one
    outcome: int


class WorkerTables(Constants):
    """The work of one thread."""

    compiled: CompiledModel
    control: RunControl
    run_steps: Fn[CompiledModel, RunControl, int]
    refresh_model: Fn[CompiledModel]
    audit: AuditTables
    look_now: Fn[AuditTables, float]
    spans: Rows[Span]  # but for those of the lazy parts
    lazy_parts: Rows[LazyPart]
    rows: Rows[Number]
    width: int  # of a row
    jobs: Rows[StepJob]
    slot: VehicleSlot
    rates: Rows[Address]  # of the meter's taps
    earlier: Rows[Number]  # what those read when the step began
    peaks: Rows[Address]
    move_tiles: Fn[RutTiles, RutTiles]  # absent on firm ground
    grid: RutGrid
    outbox: RutTiles  # where ruts wait until all vehicles have stepped
    has_outbox: int  # 0 if each vehicle has a ground of its own
    progress: Progress


@kernel
def step_vehicles(worker: WorkerTables, end: int) -> None:
    """Step the vehicles of the jobs up to `end`. It returns early when a vehicle needs Python."""
    progress, compiled = worker.progress, worker.compiled
    progress.outcome = DONE
    while progress.job < end and progress.outcome == DONE:
        job = worker.jobs[progress.job]
        progress.job += 1
        _load(worker, job.row)
        if job.opens:
            _open_readings(worker)
        call(worker.run_steps, compiled, worker.control, job.steps)
        if job.closes and compiled.clock.until_tick != compiled.clock.tick_steps:
            call(worker.refresh_model, compiled)
        if job.closes or is_at_fault(compiled):
            call(worker.look_now, worker.audit, compiled.clock.steps * compiled.clock.step)
        _store(worker, job.row)
        if is_at_fault(compiled) or is_unbalanced(worker.audit.ledger):
            progress.outcome = HAS_FAULT
            _fetch_all(worker)
        elif worker.move_tiles and not _hand_over_ruts(worker):
            progress.outcome = LACKS_ROOM


@kernel
def load_vehicle(worker: WorkerTables, row: int, is_whole: int) -> None:
    _load(worker, row)
    if is_whole:
        _fetch_all(worker)


@kernel
def store_vehicle(worker: WorkerTables, row: int) -> None:
    _store(worker, row)


@routine
def _load(worker: WorkerTables, row: int) -> None:
    load_spans(worker.spans, worker.rows, row * worker.width)
    for lazy in worker.lazy_parts:
        lazy.tables.pending.is_pending, lazy.tables.pending.first = 1, row * worker.width


@inline
def _fetch_all(worker: WorkerTables) -> None:
    """Make the vehicle whole, since Python may look at any table."""
    for lazy in worker.lazy_parts:
        fetch(lazy.tables)


@routine
def _store(worker: WorkerTables, row: int) -> None:
    store_spans(worker.spans, worker.rows, row * worker.width)
    for lazy in worker.lazy_parts:
        if not lazy.tables.pending.is_pending:
            store_spans(lazy.tables.spans, worker.rows, row * worker.width)


@inline
def _open_readings(worker: WorkerTables) -> None:
    worker.slot.opened = worker.compiled.clock.steps * worker.compiled.clock.step
    for index in range(len(worker.rates)):
        worker.earlier[index].value = peek(worker.rates[index].value)
    for peak in worker.peaks:
        poke(peak.value, 0.0)


@inline
def _hand_over_ruts(worker: WorkerTables) -> bool:
    """Take a vehicle's ruts out of the model, or results would depend on which vehicles share a thread."""
    own, target = worker.grid.own, worker.outbox if worker.has_outbox else worker.grid.shared
    if own.dropped.value or target.used.value + own.used.value > len(target.places):
        return False
    call(worker.move_tiles, own, target)
    return True
