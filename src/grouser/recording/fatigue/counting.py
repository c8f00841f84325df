"""Counting a vehicle's cycles through one run, and saying how far the result can be trusted."""

from collections.abc import Iterator

import numpy as np

from grouser.engine.model import Model
from grouser.recording.cycles import Cycles
from grouser.recording.fatigue.counter import Counter
from grouser.recording.fatigue.loads import counted_parts
from grouser.recording.fatigue.rainflow import count_step
from grouser.recording.running import Record
from grouser.running_gear.links.unit import LinkTrack

_LEAST_LAPS = 3.0  # of a track of links
_LEAST_DISTANCE = 0.2  # m, that the hull must move and the running gear must roll for figures per km
_FILTER_NOTE = (
    "With the filter across the joints, the equivalent loads of pins and links read about 2% low, and up to 5%; "
    "run the deciding case with joint_filter = false."
)
_WHEEL_NOTE = (
    "At speed a link meets a road wheel in less than a step, so that wheel's equivalent load may read 15% low; "
    "to size a wheel, repeat the run with step_scale = 0.25."
)


class FatigueCount:
    """A `StepReader` that gives the record its `cycles`."""

    def __init__(self, model: Model, slope: float, reference_cycles: float) -> None:
        self._model, self._slope, self._reference_cycles = model, slope, reference_cycles
        self._chains = [unit for unit in model.running_gear.track_units if isinstance(unit, LinkTrack)]
        self._counter = Counter(counted_parts(model))
        self.observer = {"observe": count_step, "observer": self._counter.table}
        self._start: tuple[float, float] | None = None
        self._end: tuple[float, float] | None = None

    def _odometer(self) -> tuple[float, float]:
        return float(self._model.gauges.item("distance")), self._model.time

    def start(self) -> None:
        self._counter.start()
        self._start = self._odometer()

    def before_chunk(self, steps: int) -> None:
        self._counter.make_room(steps)

    def stop(self) -> None:
        self._end = self._odometer()

    def finish(self, record: Record) -> None:
        if record.stop and record.stop.status == "diverged":
            record.warnings.append("The run diverged, so its cycles of load mean nothing and are left out.")
            return
        end = self._end or self._odometer()
        distance, duration = np.subtract(end, self._start or end).tolist()
        if not duration:
            record.warnings.append("The run took no step, so no cycles of load were counted.")
            return
        # A hull that shakes or pivots on the spot has a path too, which says nothing of wear in service.
        left, right = self._model.running_gear.side_speeds(record.values)
        has_travelled = min(distance, float(np.abs(left + right).mean()) / 2 * duration) > _LEAST_DISTANCE
        record.cycles = Cycles(
            self._counter.finish(), distance, duration, has_travelled, self._slope, self._reference_cycles
        )
        record.warnings += self._doubts(record, record.cycles)
        if any(unit.filter.gains for unit in self._chains):
            record.notes.append(_FILTER_NOTE)
        if self._chains and self._model.settings.step_scale > 0.25:
            record.notes.append(_WHEEL_NOTE)
        if loads := record.cycles.loads_of_one_cycle():
            record.notes.append(
                f"One cycle did over half of the damage in {', '.join(loads)}. The equivalent load takes it to recur "
                f"every {f'{distance:.4g} m' if has_travelled else f'{duration:.4g} s'}; if it is only the start or "
                "a rare blow, run for longer."
            )

    def _doubts(self, record: Record, cycles: Cycles) -> Iterator[str]:
        if not cycles.has_travelled:
            yield (
                "The vehicle did not drive anywhere, so it has no equivalent load per km; "
                "hourly_equivalent_load gives that for one cycle a second."
            )
            return
        laps = [
            np.abs(record.values[f"track_speed_{unit.name}"]).mean()
            * cycles.duration
            / (len(unit.packed.links) * unit.design.link.pitch)
            for unit in self._chains
        ]
        if laps and max(laps) < _LEAST_LAPS:
            yield (
                f"The tracks went round only {max(laps):.1f} times, so the links' largest cycles are cut short; "
                f"count at least {_LEAST_LAPS:g} laps."
            )
        elif cycles.distance < self._model.running_gear.length:
            yield (
                f"Cycles were counted over only {cycles.distance:.2g} m, which is less than the vehicle's length "
                "and cannot stand for a km; drive further."
            )
