"""The jobs of runs. Each calls what its command calls."""

import json
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grouser.engine.audit.energy_audit import EnergyAudit
from grouser.engine.model import Model
from grouser.engine.setup import Override
from grouser.engine.stepper import Divide
from grouser.files.cautions import raised_so_far
from grouser.files.documents import parse_key
from grouser.numerics.channels import Values
from grouser.recording.recorder import Recorder
from grouser.recording.watching import watched_by
from grouser.results.live.frames import LiveScene
from grouser.results.live.traces import Traces
from grouser.results.storage.stored import read_run_folder
from grouser.scenario import reporting
from grouser.scenario.run import read_run, run_scenario
from grouser.studio.jobs.worker import JobLine
from grouser.studio.running.broadcast import FRAME, Broadcast, Timekeeper, noting_compiles
from grouser.studio.running.request import RunRequest, origin_file

_TELLING = 0.1  # s between reports of the progress and the plots
_AUDITING = 1.0  # s between looks at the warnings


def run(channel: JobLine, request: dict[str, Any], folder: str, pace: float | None, is_paused: bool) -> None:
    asked, audience = RunRequest(**request), Audience(Broadcast(channel), pace, is_paused)
    overrides = [Override(parse_key(key), value, origin) for key, value, origin in asked.changes()]
    with noting_compiles(audience.progress):
        audience.progress("Reading", None)
        with watched_by(audience):
            scenario = read_run(asked.path, asked.trial, [*overrides, Override(("out",), folder, "--out")])
            finished = run_scenario(scenario, audience.progress)
        audience.close()
        finished.save(scenario.out)
    name, origin = origin_file(Path(folder), asked)
    name.write_text(json.dumps(origin), encoding="utf-8")


def replay(channel: JobLine, folder: str) -> None:
    data = read_run_folder(Path(folder))
    scene, warnings = reporting.film_again(Path(folder), data, lambda stage, share: None)
    reporting.write_replay(Path(folder), data, scene, warnings)


def compare(channel: JobLine, folders: list[str], out: str) -> None:
    reporting.compare(list(map(Path, folders)), Path(out))


class Audience:
    """The onlooker of a run, for the pages. It holds the run to their `pace` in times real time, if any."""

    def __init__(self, broadcast: Broadcast, pace: float | None, is_paused: bool) -> None:
        self._broadcast, self._pace, self._is_paused = broadcast, pace, is_paused
        self._is_cancelled = self._is_closed = False
        self._keeper, self.cpu_seconds = Timekeeper(), 0.0
        self._stage, self._stage_told = "", 0.0
        self._attempt, self._time = 0, 0.0

    def progress(self, stage: str, share: float | None) -> None:
        """A cancel is raised here, where the run expects Ctrl-C and keeps its record."""
        if stage != self._stage or time.perf_counter() > self._stage_told + _TELLING:
            self._stage, self._stage_told = stage, time.perf_counter()
            attempt = self._attempt + stage.startswith("Settling")
            self._broadcast.tell(stage=stage, share=share and round(share, 3), attempt=attempt)
        self._obey(0.0)
        if self._is_cancelled and not self._is_closed:
            signal.raise_signal(signal.SIGINT)

    def close(self) -> None:
        """Show the last samples. From here on nothing is cancelled, since the record is being written."""
        self._is_closed = True
        if self._attempt:
            self._broadcast.post(
                self._traces.changes() | (self._scene.frame(self._values) if self._scene else {})
            )
        self.progress("Writing", 1.0)

    def attend(self, model: Model | None, recorder: Recorder, audit: EnergyAudit) -> Divide:
        self._broadcast.leave_order({"type": "cancel"})  # From here on there is a record to lose.
        meter = recorder.meter
        self._recorder, self._audit, self._attempt = recorder, audit, self._attempt + 1
        self._values: Values = meter.since(meter.raw(), 0.0)
        self._traces = Traces(meter.channels, recorder.sample_rate)
        self._scene = LiveScene(model, self._values) if model else None
        self._broadcast.post(self._traces.opening() | (self._scene.opening() if self._scene else {}))
        self._time = self._due = self._told = self._audited = 0.0
        recorder.on_samples = self._take
        self._show()
        self._keeper.start(0.0, self._pace)
        return self._divide

    def _take(self, values: Values) -> None:
        began, self._values = time.process_time(), values
        self._traces.add(values)
        self.cpu_seconds += time.process_time() - began

    def _divide(self, steps: int, step: float) -> Iterator[int]:
        while steps > 0:
            began, before = time.process_time(), self.cpu_seconds
            self._look()
            self.cpu_seconds = before + time.process_time() - began
            is_free = self._pace is None or self._is_cancelled
            part = steps if is_free else min(steps, max(1, int(FRAME * (self._pace or 1.0) / step)))
            yield part
            steps, self._time = steps - part, self._time + part * step

    def _look(self) -> None:
        self._obey(0.0)
        while not self._is_stopping and (lead := self._keeper.lead(self._time)):
            self._obey(lead)
        if self._is_paused:
            self._due = self._told = self._audited = 0.0
        if time.perf_counter() >= self._due:
            self._show()
        while self._is_paused and not self._is_cancelled:
            self._broadcast.tell(is_paused=True)
            self._obey(None)
        self._broadcast.tell(is_paused=False)

    @property
    def _is_stopping(self) -> bool:
        return self._is_paused or self._is_cancelled

    def _show(self) -> None:
        began = time.perf_counter()
        if (
            self._recorder.peaks is None
        ):  # A user's trial reads its peaks from samples that are not yet stored.
            self._recorder.drain()
        posts = self._scene.frame(self._values) if self._scene else {}
        if began > self._told + _TELLING:
            posts |= self._traces.changes()
            factor, self._told = self._keeper.factor(self._time), began
            self._broadcast.tell(time=self._time, factor=factor)
        self._broadcast.post(posts)
        if began > self._audited + _AUDITING:
            self._audited = began
            self._broadcast.tell(warnings=list(dict.fromkeys([*raised_so_far(), *self._audit.warnings()])))
        # A run that goes as fast as it can gives at most a quarter of its time to being shown.
        cost = time.perf_counter() - began
        self._due = began + (FRAME / 2 if self._pace else max(FRAME, 4 * cost))

    def _obey(self, timeout: float | None) -> None:
        for order in self._broadcast.orders(timeout):
            if order["type"] == "cancel":
                self._is_cancelled = True
            elif order["type"] == "pause":
                self._is_paused = order["is_paused"]
            elif order["type"] == "pace":
                self._pace = order["pace"]
            else:
                continue
            self._keeper.start(self._time, self._pace)
            self._broadcast.tell(pace=self._pace, is_held=self._is_paused, is_cancelled=self._is_cancelled)
