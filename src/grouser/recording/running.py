"""Running a prepared model in chunks, between which the record streams and Ctrl-C is heard."""

import contextlib
import math
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from grouser.control.yaw_rate import Turn, turn_of
from grouser.driveline.controls import CONTROLS
from grouser.driveline.ports import Commands
from grouser.engine.audit.energy_audit import EnergyAudit
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.step import Program, StepObserver
from grouser.engine.stepper import LONGEST_CHUNK, Stepper, chunk_steps
from grouser.engine.stops import Stop
from grouser.files.errors import InputError
from grouser.files.series import Series
from grouser.multibody.user_laws import ForceLawError
from grouser.numerics.channels import Fixture
from grouser.numerics.compiling import finish_compiling
from grouser.numerics.curves import pack_curve
from grouser.numerics.structs import Array, Table
from grouser.recording.cycles import Cycles
from grouser.recording.film import Camera, Film
from grouser.recording.finishing import Condition, Finish
from grouser.recording.peak_poses import PeakPoses
from grouser.recording.pose import Pose, capture_pose
from grouser.recording.recorder import Recorder, RecordFullError
from grouser.recording.watching import invite_onlooker, unwatched_cpu_time

_CHUNK_STEPS = 4000  # a few hundredths of a second of computing
_MOST_POSES = 24


class StepReader(Protocol):
    """What reads the state after every step from time zero on, and adds its findings to the record."""

    @property
    def observer(self) -> Mapping[str, Any]:
        """The fields of its `StepObserver`."""

    def start(self) -> None: ...
    def before_chunk(self, steps: int) -> None: ...
    def stop(self) -> None:
        """Take note that it sees no more steps, although the run may go on to its next sample."""

    def finish(self, record: "Record") -> None: ...


@dataclass(frozen=True)
class RunPlan:
    """What a trial asks of the simulation. It ends at the first of its duration, its distance and `until`."""

    start_speed: float = 0.0
    programs: Mapping[str, Series] = field(default_factory=dict)  # by field of `Commands`, or `yaw_rate`
    is_coasting: bool = False
    duration: float | None = None
    distance: float | None = None
    drop_height: float | None = None  # m by which the running gear clears the ground at time zero
    is_over: Callable[[Model], bool] = lambda model: False  # asked between chunks
    until: tuple[Condition, ...] = ()
    fault: Callable[[Model], Stop | None] = lambda model: None  # of the trial's own; asked between chunks
    share_done: Callable[[Model], float] = lambda model: 0.0
    is_filmed: bool = False
    patience: float = 1.0  # times the usual wait, before a vehicle that makes no headway counts as stuck
    ends_when_stuck: bool = True
    step_readers: tuple[StepReader, ...] = ()
    keeps_tick: bool = False  # at any sample rate, so that the rate cannot change the run

    @property
    def controls(self) -> dict[str, float]:
        """The values at time zero of the controls that are given by hand."""
        return {name: series.at(0.0) for name, series in self.programs.items() if name in CONTROLS}


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some of a meter's channels, with a `time` of their own."""

    values: dict[str, Array]
    entries: Mapping[str, list[int] | None]  # by channel: the columns that it holds, or None for a scalar


@dataclass
class Record:
    meter: Meter
    values: dict[str, Array]
    poses: list[Pose]
    stop: Stop | None
    cpu_seconds: float
    audit: EnergyAudit
    error: InputError | None = None
    finish: Finish | None = None  # the condition that ended it
    overrun: float = 0.0  # s that were stepped after the last sample, before that condition was seen
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # which, unlike warnings, cast no doubt on the run
    fixtures: list[Fixture] = field(default_factory=list)
    film: Film | None = None
    peak_poses: dict[str, Pose] = field(default_factory=dict)  # by the name of the figure
    shock_poses: dict[str, Pose] = field(default_factory=dict)  # by the name of the point
    cycles: Cycles | None = None  # of load, if they were counted
    unfiltered: Excerpt | None = None


@contextlib.contextmanager
def interruptions() -> Iterator[threading.Event]:
    """Within this, the first Ctrl-C or request to terminate only sets the event, so that the record stays whole."""
    event, previous = threading.Event(), dict[int, Any]()

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def note(number: int, frame: object) -> None:
        event.set()
        restore()

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not None:
                previous[number] = signal.signal(number, note)
    try:
        yield event
    finally:
        restore()


def run_plan(
    model: Model,
    meter: Meter,
    plan: RunPlan,
    sample_rate: float,
    stop: Stop | None,
    progress: Callable[[float], None],
) -> Record:
    """`stop` is a fault that came before time zero; the record then has its first sample only."""
    if plan.drop_height is not None and not stop:
        model.shift(np.array([0.0, 0.0, plan.drop_height + model.running_gear.depth]))
    runner, recorder = start_plan(model, meter, plan, sample_rate)
    if plan.duration and not (plan.distance or plan.until):
        recorder.check_room(plan.duration)
    record = record_run(runner, recorder, stop, progress)
    if not plan.ends_when_stuck and (stuck := runner.audit.stuck):
        record.warnings.append(f"The vehicle was {stuck}.")
    return record


def start_plan(
    model: Model, meter: Meter, plan: RunPlan, sample_rate: float
) -> tuple["PlanRunner", Recorder]:
    if not plan.keeps_tick:
        model.fit_tick(sample_rate)
    stepper = Stepper(model, meter, plan.patience)
    stepper.start()
    recorder = Recorder(meter, sample_rate, max(LONGEST_CHUNK, model.step) + 1 / sample_rate, plan.until)
    recorder.peak_poses = PeakPoses(model, meter, recorder.observer)
    recorder.observer = recorder.peak_poses.observer
    if plan.is_filmed:
        recorder.camera = Camera(model, recorder.observer)
        recorder.observer = recorder.camera.observer
    stepper.divide = invite_onlooker(model, recorder, stepper.audit)
    return PlanRunner(stepper, plan, recorder), recorder


class Runner(Protocol):
    """A vehicle or a rig, on its way through a plan."""

    @property
    def audit(self) -> EnergyAudit: ...
    @property
    def time(self) -> float: ...
    @property
    def is_done(self) -> bool: ...
    @property
    def share_done(self) -> float: ...
    def run_chunk(self) -> Stop | None: ...
    def wind_up(self, is_sound: bool) -> list[Pose]: ...


def record_run(
    runner: Runner, recorder: Recorder, stop: Stop | None, progress: Callable[[float], None]
) -> Record:
    error: InputError | None = None
    finish_compiling()  # This is no part of the run's cost.
    began = unwatched_cpu_time()
    with interruptions() as interrupted:
        try:
            while not (stop or runner.is_done or recorder.watch.finish):
                stop = runner.run_chunk()
                progress(runner.share_done)
                if interrupted.is_set() and not stop:
                    stop = Stop("interrupted", runner.time, "", "stopped by the user")
        except ForceLawError as failure:
            error, stop = failure, Stop("failed", runner.time, "force law", str(failure))
        except RecordFullError as failure:
            error, stop = failure, Stop("failed", runner.time, "record", str(failure))
        except InputError as failure:  # terrain is read as the vehicle nears it
            error, stop = failure, Stop("failed", runner.time, "ground", str(failure))
    is_sound = not (stop and stop.status == "diverged")
    poses = runner.wind_up(is_sound)
    values = recorder.finish(runner.time if is_sound else None)
    record = Record(recorder.meter, values, poses, stop, unwatched_cpu_time() - began, runner.audit, error)
    if not stop:  # a fault that follows close on a condition is not cut from the record
        record.warnings = recorder.watch.warnings()
        if finish := recorder.watch.finish:
            record.values = {name: value[: finish.sample + 1] for name, value in values.items()}
            record.finish, record.overrun = finish, runner.time - float(record.values["time"][-1])
    if recorder.peak_poses and is_sound:
        # The last sample holds the peaks of the half interval after it.
        end = record.values["time"][-1] + 0.5 / recorder.sample_rate
        record.peak_poses = recorder.peak_poses.at_loads(end)
        record.shock_poses = recorder.peak_poses.at_shocks(end)
    if recorder.camera:
        record.film = recorder.camera.finish(runner.time - record.overrun)
    return record


def pack_programs(
    commands: Table[Commands], plan: RunPlan, turn: Table[Turn] | None = None
) -> Table[Program]:
    """The program `yaw_rate` sets the rate of `turn`, and any other the command of its name."""
    programs = [
        {
            "curve": pack_curve(series.points),
            "is_by_distance": series.x_unit == "m",
            "target": (
                turn["rate"] if turn is not None and name == "yaw_rate" else commands[name]
            ).ctypes.data,
        }
        for name, series in plan.programs.items()
    ]
    return Table.of(Program, programs)


def _between_ticks(model: Model, recorder: Recorder) -> list[Mapping[str, Any]]:
    """Give the step observer that a record needs if the tick is too long for it."""
    most_steps = model.steps_between_readings(recorder.sample_rate)
    if model.clock.item("tick_steps") <= most_steps:
        return []
    from grouser.recording.between_ticks import reader_between_ticks  # few runs need its kernel

    return [reader_between_ticks(model, recorder.table, most_steps)]


class PlanRunner:
    """A vehicle's stepper on its way through a plan."""

    def __init__(self, stepper: Stepper, plan: RunPlan, recorder: Recorder) -> None:
        self.stepper, self._plan, self._recorder = stepper, plan, recorder
        self._model, self.audit = stepper.model, stepper.audit
        self._end = plan.duration or LONGEST_RUN
        turn = turn_of(self._model) if "yaw_rate" in plan.programs else None
        if turn is not None:
            turn["is_held"] = 1
        self._programs = pack_programs(self._model.drive.commands, plan, turn)
        self._readers, self._between_ticks = plan.step_readers, _between_ticks(self._model, recorder)
        for reader in self._readers:
            reader.start()
        self._stop_at(plan.distance or math.inf)
        self._chunks = 0
        self._pose_interval = 1
        self.poses = [capture_pose(self._model)]
        self._model.drive.commands["is_coasting"] = plan.is_coasting

    @property
    def time(self) -> float:
        return self._model.time

    def wind_up(self, is_sound: bool) -> list[Pose]:
        if is_sound:
            self.stepper.refresh()
            self.poses.append(capture_pose(self._model))
        return list({pose.time: pose for pose in self.poses}.values())

    @property
    def is_done(self) -> bool:
        return self._steps_left() <= 0

    @property
    def share_done(self) -> float:
        by_distance = self._model.gauges.item("distance") / (self._plan.distance or math.inf)
        return float(
            min(1.0, max(self._model.time / self._end, by_distance, self._plan.share_done(self._model)))
        )

    def run_chunk(self, most_steps: int = _CHUNK_STEPS) -> Stop | None:
        model = self._model
        steps = chunk_steps(min(most_steps, self._steps_left()), model.step)
        for reader in self._readers:
            reader.before_chunk(steps)
        self._recorder.follow(self.stepper.run, steps, model.step)
        stop = self.stepper.find_stop()
        if model.gauges.item("distance") >= self._distance or self._plan.is_over(model):
            self._end_at_next_sample()
        if not stop:
            self._keep_pose()
        return stop or self._plan.fault(model) or self._watch_headway()

    def _steps_left(self) -> int:
        return math.ceil((self._end - self._model.time) / self._model.step - 1e-6)

    def _stop_at(self, distance: float) -> None:
        self._distance = distance
        observers = Table.of(StepObserver, [*self._between_ticks, *(each.observer for each in self._readers)])
        self.stepper.follow(
            self._recorder.observer, distance, programs=self._programs, step_observers=observers
        )

    def _end_at_next_sample(self) -> None:
        """The steps up to there depend on the sample rate, so the step readers do not see them."""
        for reader in self._readers:
            reader.stop()
        self._readers = ()
        rate = self._recorder.sample_rate
        self._end = min(self._end, math.ceil(self._model.time * rate) / rate)
        self._stop_at(math.inf)

    def _keep_pose(self) -> None:
        """Keep poses evenly spread over the run, however long it turns out to be."""
        self._chunks += 1
        if self._chunks % self._pose_interval == 0:
            self.poses.append(capture_pose(self._model))
        if len(self.poses) > _MOST_POSES:
            self.poses, self._pose_interval = self.poses[::2], 2 * self._pose_interval

    def _watch_headway(self) -> Stop | None:
        if self._plan.ends_when_stuck and (stuck := self.audit.stuck):
            return replace(stuck, time=self.time)
        plan = self._plan
        if plan.duration is None and (plan.is_coasting or not self._model.drive.commands.item("speed")):
            ends = [series.points[-1, 0] for series in plan.programs.values() if series.x_unit != "m"]
            if self.audit.has_stood_since(max(ends, default=-math.inf)):
                self._end_at_next_sample()  # it has stopped for good, short of its distance
        return None
