"""A rig that runs alone, under the same commands and into the same record as a vehicle."""

import math
from collections.abc import Callable, Iterable, Iterator

from grouser.driveline.controls import set_controls
from grouser.driveline.driveline import Driveline, RunningDriveline
from grouser.driveline.ports import Drive, PackedDrive
from grouser.engine.audit.energy_audit import EnergyAudit
from grouser.engine.energy import balance_channel, total_channels
from grouser.engine.faults import driveline_fault
from grouser.engine.meter import Meter
from grouser.engine.step import Clock, RunControl
from grouser.engine.stepper import LONGEST_CHUNK, chunk_steps
from grouser.engine.stops import Stop
from grouser.numerics.channels import Channel, scaled
from grouser.numerics.compiling import kernel
from grouser.numerics.curves import held
from grouser.numerics.intrinsics import call, poke
from grouser.numerics.structs import Constants, Table
from grouser.recording.driveline_channels import driveline_channels
from grouser.recording.pose import Pose
from grouser.recording.recorder import Recorder
from grouser.recording.running import Record, RunPlan, pack_programs, record_run
from grouser.recording.watching import invite_onlooker

_COMMON_PERIOD = 0.001  # s; the step divides it, so that usual sample times are whole steps
_CHUNK_STEPS = 20_000
_LEAST_ENERGY = 1e-9  # J, against which a rig at rest is balanced


class _Stand(Constants):
    drive: Drive
    clock: Clock


@kernel
def run_stand(stand: _Stand, control: RunControl, count: int) -> None:
    drive, clock = stand.drive, stand.clock
    for _ in range(count):
        for program in control.programs:
            poke(program.target, held(program.curve, clock.steps * clock.step)[0])
        call(drive.code, drive, drive.data, clock.step)
        clock.steps += 1
        if clock.steps % clock.tick_steps == 0:
            call(control.observe, control.observer, clock.steps * clock.step)
        if drive.commands.has_failed:
            return


class Bench:
    def __init__(
        self,
        packed: PackedDrive,
        channels: Iterable[Channel],
        step_scale: float,
        driveline: RunningDriveline | None = None,
    ) -> None:
        self._packed, self.driveline = packed, driveline
        self.step = step_scale * _COMMON_PERIOD / math.ceil(_COMMON_PERIOD / packed.longest_step - 1e-9)
        self._clock = Table(Clock, step=self.step, tick_steps=max(1, round(_COMMON_PERIOD / self.step)))
        self._stand = Table(_Stand, drive=self._packed.drive, clock=self._clock)
        own = [*channels, *self._energy_channels()]
        self.meter = Meter([*(driveline_channels(driveline, own) if driveline else ()), *own], {})
        self.audit = EnergyAudit(self.meter, _LEAST_ENERGY)
        self._most_stored = _LEAST_ENERGY
        self._steps = 0
        self._control = Table(RunControl)

    @property
    def time(self) -> float:
        return float(self._clock.item("steps") * self.step)

    @property
    def energy_scale(self) -> float:
        """The most energy in J that the rig has held, which takes the place of a vehicle's weight times a metre."""
        energy = self._packed.energy
        self._most_stored = max(self._most_stored, energy.item("kinetic") + abs(energy.item("stored")))
        return self._most_stored

    def run(self, plan: RunPlan, sample_rate: float, progress: Callable[[float], None]) -> Record:
        assert plan.duration is not None
        commands = self._packed.commands
        set_controls(commands, plan.controls)
        self.meter.mark_start()
        self.audit.start()
        self._recorder = Recorder(
            self.meter, sample_rate, LONGEST_CHUNK + self.step + 1 / sample_rate, plan.until
        )
        self._control = Table(
            RunControl, programs=pack_programs(commands, plan), **self.audit.observer(self._recorder.observer)
        )
        self._steps = math.ceil(plan.duration / self.step - 1e-6)
        self._divide = invite_onlooker(None, self._recorder, self.audit)
        return record_run(self, self._recorder, None, progress)

    @property
    def is_done(self) -> bool:
        return bool(self._clock.item("steps") >= self._steps)

    @property
    def share_done(self) -> float:
        return float(self._clock.item("steps") / self._steps)

    def run_chunk(self) -> Stop | None:
        self.audit.balance["least_energy"] = self.energy_scale
        left = self._steps - self._clock.item("steps")
        self._recorder.follow(self._run, chunk_steps(min(_CHUNK_STEPS, left), self.step), self.step)
        self.audit.look(self.time)
        if self.audit.has_diverged:
            return Stop("diverged", self.time, "rig", "the energy no longer balances; lower step_scale")
        return driveline_fault(self.driveline) if self.driveline else None

    def _run(self, steps: int) -> int:
        before = self._clock.item("steps")
        for part in self._divide(steps, self.step):
            run_stand(self._stand, self._control, part)
            if self._packed.commands.item("has_failed"):
                break
        return int(self._clock.item("steps") - before)

    def wind_up(self, is_sound: bool) -> list[Pose]:
        return []

    def _energy_channels(self) -> Iterator[Channel]:
        energy = self._packed.energy
        yield from total_channels("kinetic_energy", "of all shafts", [energy["kinetic"]], from_start=False)
        yield from total_channels("_kinetic_gain", "", [energy["kinetic"]])
        yield from total_channels("elastic_energy", "gained by springs", [energy["stored"]])
        yield from total_channels("drive_work", "put in by engines, motors and sources", [energy["work"]])
        yield from total_channels("loss_drive", "to friction, and taken out by sources", [energy["loss"]])
        yield balance_channel()


def network_bench(driveline: Driveline, step_scale: float) -> Bench:
    running = RunningDriveline(driveline)
    radii = zip(("left", "right"), driveline.chassis.radii, strict=True) if driveline.chassis else ()
    tracks = [
        scaled(f"track_speed_{side}", "m/s", "sprocket speed x its radius", f"sprocket_{side}_speed", radius)
        for side, radius in radii
    ]
    return Bench(running.packed, tracks, step_scale, running)
