"""Watching a vehicle that corners ever faster, until something sets its limit."""

import math
from collections import deque

import numpy as np

from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.stops import Stop
from grouser.numerics.channels import Values

SLIDE, WHEEL_LIFT, POWER = "slide", "wheel lift", "power"

LIFTED = 0.01  # of a wheel's or a track's load in the first moments
_NEARLY_LIFTED = 0.25  # a wheel that spins with less than this share does so because it is lifting
_STRAYED = 0.5  # of the gauge, beyond which it has left the circle
_WATCHED = 16  # spans over which it must gain speed ...
_LEAST_GAIN = 0.2  # ... by this share of what it was told to gain
_SPINNING, _SPINNING_ON_SOIL = (
    1.05,
    1.3,
)  # the drive's speed over the hull's, from which it lacks grip and not power


def exceeds_rating(model: Model, power: float) -> bool:
    """Tell whether ideal motors give more than the vehicle's `power`. A driveline has limits of its own."""
    return not model.driveline and power > (model.vehicle.spec.power or math.inf)


class LimitWatch:
    """It judges means over `span` seconds. Until the time `settled` the driver may still be finding the line."""

    def __init__(self, model: Model, meter: Meter, span: float, settled: float) -> None:
        self._model, self._meter, self._span, self._settled = model, meter, span, settled
        self._time, self._row = model.time, meter.raw()
        self._first_loads: dict[str, float] = {}
        self._history: deque[tuple[float, float, float]] = deque(maxlen=_WATCHED + 1)
        self.cause: str | None = None
        self.ended_at = math.inf  # s, up to which the vehicle held the circle
        self.remarks: list[str] = []

    def is_over(self, model: Model) -> bool:
        duration = model.time - self._time
        if not self.cause and duration >= 0.9 * self._span:
            row, spans = self._meter.raw(), self._meter.spans
            others = row.copy()
            others[spans["rate"]] = (row - self._row)[spans["rate"]] / duration
            values = self._meter.on_demand(row[None, spans["sampled"]], others[None, spans["sampled"].stop :])
            self.cause = self._judge(values)
            if self.cause:
                self.ended_at = self._time if self.cause != WHEEL_LIFT else model.time - duration / 2
            self._time, self._row = model.time, row
        return self.cause is not None

    def note(self, stop: Stop | None) -> None:
        """Take account of a fault that came between two looks."""
        if stop and not self.cause:
            self.cause = {"overturned": WHEEL_LIFT, "off_route": SLIDE}.get(stop.status)
            self.ended_at = self._time - self._span

    def _loads(self, values: Values) -> dict[str, float]:
        """Give the ground's force on each tire and each track."""
        model = self._model
        tires = (
            zip(model.vehicle.wheels, values["wheel_load"][0], strict=True) if model.vehicle.wheels else ()
        )
        loads = {wheel.tire.name: float(load) for wheel, load in tires}
        for name in (unit.design.name for unit in model.running_gear.track_units):
            loads[f"the track {name}"] = values[f"_gear_force_{name}"].item()
        return loads

    def _judge(self, values: Values) -> str | None:
        model, loads = self._model, self._loads(values)
        # What carries next to nothing from the start, such as a raised flipper, cannot lift.
        self._first_loads = self._first_loads or {n: x for n, x in loads.items() if x > LIFTED * model.weight}
        shares = {name: loads[name] / first for name, first in self._first_loads.items()}
        lightest = min(shares, key=shares.__getitem__, default="")
        if shares.get(lightest, 1.0) < LIFTED:
            return WHEEL_LIFT
        asked, speed = (
            model.drive.commands.item("speed"),
            math.hypot(values["speed"].item(), values["lateral_speed"].item()),
        )
        self._history.append((asked, speed, values["drive_work"].item()))
        if model.time < self._settled:
            return None
        if abs(values["route_deviation"].item()) > _STRAYED * max(model.vehicle.gauge, 1.0):
            if (
                abs(model.drive.commands.item("wheel_lock")) >= 1
                and model.time < self._settled + 2 * self._span
            ):
                self.remarks.append(
                    "Even slowly the vehicle could not turn as tightly as this; give a greater radius."
                )
            return SLIDE
        power = (self._history[-1][2] - self._history[-2][2]) / (model.time - self._time)
        told, gained, _ = np.subtract(self._history[-1], self._history[0])
        is_stalled = len(self._history) > _WATCHED and gained < _LEAST_GAIN * told
        if not (is_stalled or exceeds_rating(model, power)):
            return None
        driven = np.mean(model.running_gear.side_speeds(values))
        if driven < (_SPINNING_ON_SOIL if model.ground.soil else _SPINNING) * speed:
            return POWER
        if model.vehicle.wheels and model.vehicle.steering != "skid":
            self.remarks.append(
                "The vehicle went no faster because driven wheels spun, while "
                f"{lightest} had {100 * shares[lightest]:.0f}% of its load left; locked differentials may go further."
            )
            return WHEEL_LIFT if shares[lightest] < _NEARLY_LIFTED else SLIDE
        return SLIDE
