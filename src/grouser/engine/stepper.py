"""The stepper, which advances a vehicle in chunks under its audit and says when it must stop.

Runs and simulations use it directly. A world keeps one for each thread, and its kernel takes many vehicles through it.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from grouser.engine.audit.vehicle_audit import VehicleAudit
from grouser.engine.audit.voids import survey_voids
from grouser.engine.faults import divergence, find_fault, has_fault
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.step import RunControl
from grouser.engine.stops import Stop
from grouser.numerics.structs import Array, Table

LONGEST_CHUNK = 0.5  # s, so that Ctrl-C is heard and terrain is loaded in time
_FIRST_MOMENT = 0.01  # s

# Given the steps of a chunk and their length in s, this yields the steps of each part in which they are to be taken.
Divide = Callable[[int, float], Iterable[int]]


def undivided(steps: int, step: float) -> Iterable[int]:
    return (steps,)


def chunk_steps(steps: int, step: float) -> int:
    """Give the number of steps in the next chunk, when this many are left."""
    return max(1, min(steps, int(LONGEST_CHUNK / step)))


class Stepper:
    """`patience` multiplies the time within which the vehicle must make headway."""

    def __init__(self, model: Model, meter: Meter, patience: float = 1.0) -> None:
        self.model, self.meter = model, meter
        self.audit = VehicleAudit(model, meter, patience)
        self.divide: Divide = undivided
        self.follow()

    def start(self) -> None:
        """Take the present state as the start, from which energies and distances count."""
        self.meter.mark_start()
        self.audit.start(self.model.time)

    def follow(self, observer: Mapping[str, Any] = {}, distance: float = math.inf, **fields: Any) -> None:
        """Set the `RunControl` of the coming steps. `observer` has its fields `observe` and `observer`."""
        self.control = Table(RunControl, distance=distance, **self.audit.observer(observer), **fields)

    def run(self, steps: int) -> int:
        """Take the steps of one chunk, or fewer if a fault or the distance ends it. Returns how many were taken."""
        if not self.model.clock.item("is_running"):  # Every caller would wait for its time for ever.
            raise RuntimeError("the model's clock stands still; prepare the model before it is stepped")
        before = self.model.clock.item("steps")
        for part in self.divide(steps, self.model.step):
            self.model.run(part, self.control)
            if part < steps and self._is_cut_short():
                break
        survey_voids(self.model.ground, self.model, self.audit.headway)
        return int(self.model.clock.item("steps") - before)

    def _is_cut_short(self) -> bool:
        """Whether `run_steps` has come to one of its early returns. That may be at the last step asked of it."""
        model = self.model
        if model.clock.item("until_tick") < model.clock.item("tick_steps"):
            return model.elements.failure() is not None
        return has_fault(model) or model.gauges.item("distance") >= self.control.item("distance")

    def advance(self, seconds: float) -> Stop | None:
        """Take one chunk towards a time that lies this far ahead."""
        self.run(chunk_steps(round(seconds / self.model.step), self.model.step))
        return self.find_stop()

    def refresh(self) -> None:
        """Bring the channels and the audit up to date between two ticks."""
        self.model.refresh(is_moved=False)
        self.audit.look(self.model.time)

    def find_stop(self) -> Stop | None:
        """Say why the vehicle cannot go on, if it cannot. Raises the error of a user's force law that has failed."""
        stop = find_fault(self.model)
        if stop:
            self.audit.look(self.model.time)
        # An unstable step may throw the track or only make it chatter. Either way it makes energy.
        if self.audit.has_diverged and not (stop and stop.status == "diverged"):
            return divergence(self.model, "chatters, and the energy no longer balances")
        return stop

    def first_moment(self) -> tuple[Array, Array, float]:
        """Step briefly, since forces and rates are means over time. The caller must undo those steps.

        Returns the meter's raw rows before and after, and the time between them.
        """
        before, start = self.meter.raw(), self.model.time
        self.model.advance(_FIRST_MOMENT)
        return before, self.meter.raw(), self.model.time - start
