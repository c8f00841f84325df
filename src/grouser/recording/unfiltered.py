"""A record of chosen channels at up to every step, without the recorder's filter."""

import math
from collections.abc import Sequence

import numpy as np

from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.files import limits
from grouser.files.errors import Refusal
from grouser.numerics.channels import Tap
from grouser.numerics.compiling import kernel
from grouser.numerics.intrinsics import part, peek
from grouser.numerics.structs import Array, Constants, Number, Rows, State, Table
from grouser.recording.accelerometers import Accelerometers
from grouser.recording.choosing import chosen_entries
from grouser.recording.driveline_channels import SMOOTHED_FIELDS, unsmoothed_loads
from grouser.recording.running import Excerpt, Record
from grouser.recording.sampling import Address

_LESS = "choose fewer channels or parts, shorten the run or lower unfiltered_rate"


class _Countdown(State):
    steps: int  # until the next sample
    count: int  # of the samples in the buffer


class _StepSampler(Constants):
    addresses: Rows[Address]  # sampled taps, then rates
    sampled_count: int
    stride: int  # steps from one sample to the next; with none, nothing more is stored
    readings: Rows[Number]  # one step before a sample
    samples: Rows[Number]  # a row for each, with a column for each tap
    countdown: _Countdown


@kernel
def _sample_step(sampler: _StepSampler, step: float) -> None:
    """A force or a rate is that of the one step that ends at the sample."""
    countdown, width, per_step = sampler.countdown, len(sampler.addresses), 1.0 / step
    countdown.steps -= 1
    if countdown.steps == 0:
        row = part(sampler.samples, countdown.count * width, width)
        for tap in range(sampler.sampled_count):
            row[tap].value = peek(sampler.addresses[tap].value)
        for tap in range(sampler.sampled_count, width):
            row[tap].value = (peek(sampler.addresses[tap].value) - sampler.readings[tap].value) * per_step
        countdown.steps, countdown.count = sampler.stride, countdown.count + 1
    if countdown.steps == 1:
        for tap in range(sampler.sampled_count, width):
            sampler.readings[tap].value = peek(sampler.addresses[tap].value)


class UnfilteredRecorder:
    """A `StepReader` that gives the record its `unfiltered` channels. `duration` is given if it is certain."""

    def __init__(
        self, model: Model, meter: Meter, choices: Sequence[str], rate: float | None, duration: float | None
    ) -> None:
        self._whole, self._step, self._rate = meter, model.step, rate
        labels = {c.name: meter.labels[c.dimension] if c.dimension else None for c in meter.channels}
        try:
            self._entries = chosen_entries(choices, labels)
            self._meter = meter.restricted(list(self._entries), _unsmoothed_taps(model))
            _check_taps(model, self._meter)
        except Refusal as refusal:
            raise Refusal(refusal.problem, ("unfiltered",)) from None
        self._stride = max(1, math.floor(1 / (rate * model.step) + 1e-9)) if rate else 1
        columns = 1 + sum(1 if rows is None else len(rows) for rows in self._entries.values())
        self._most_samples = limits.UNFILTERED_NUMBERS // columns
        if duration and (samples := duration / (self._stride * model.step)) > self._most_samples:
            raise Refusal(
                f"these would be {samples * columns:,.0f} numbers, past the limit of "
                f"{limits.UNFILTERED_NUMBERS:,}; {_LESS}",
                ("unfiltered",),
            )
        self._width = len(self._meter.addresses)
        self._readings, self._samples = Table(Number, self._width), Table(Number, 0)
        self._countdown = Table(_Countdown, steps=self._stride)
        self._table = Table(
            _StepSampler,
            addresses=Table(Address, self._width, value=self._meter.addresses),
            sampled_count=self._meter.counts["sampled"],
            stride=self._stride,
            readings=self._readings,
            countdown=self._countdown,
        )
        self.observer = {"observe": _sample_step, "observer": self._table}
        self._blocks: dict[str, list[Array]] = {name: [] for name in self._entries}
        self._count, self._is_full = 0, False

    def start(self) -> None:
        self._meter.take_zeros(self._whole)
        self._readings["value"] = self._meter.raw()

    def before_chunk(self, steps: int) -> None:
        if self._countdown.item("count"):
            self._drain()
        if (size := (steps // self._stride + 1) * self._width) > len(self._samples):
            self._samples = Table(Number, size)
            self._table.lend(samples=self._samples)

    def stop(self) -> None:
        """Its record simply ends with the last step that it saw."""

    def _drain(self) -> None:
        count = min(self._countdown.item("count"), self._most_samples - self._count)
        if count < self._countdown.item("count"):
            self._is_full, self._countdown["steps"] = True, 0  # It then never counts down to a sample again.
        rows = self._samples["value"][: count * self._width].reshape(count, self._width)
        split = self._meter.counts["sampled"]
        values = self._meter.values(rows[:, :split], rows[:, split:])
        for name, entries in self._entries.items():
            self._blocks[name].append(np.array(values[name] if entries is None else values[name][:, entries]))
        self._count, self._countdown["count"] = self._count + count, 0

    def finish(self, record: Record) -> None:
        if self._countdown.item("count"):
            self._drain()
        time = (1 + np.arange(self._count)) * (self._stride * self._step)
        if self._is_full:
            record.warnings.append(
                f"The unfiltered record ends at {time[-1]:.4g} s, where it reached its limit of "
                f"{limits.UNFILTERED_NUMBERS:,} numbers; {_LESS}."
            )
        if self._rate and self._rate * self._step > 1 + 1e-9:
            record.warnings.append(
                f"The unfiltered record has {1 / self._step:.4g} Hz, which is every step, and not "
                f"{self._rate:g} Hz; lower step_scale for more."
            )
        if not self._count:
            record.warnings.append("The run ended before the first sample of the unfiltered record.")
            return
        values = {name: np.concatenate(self._blocks.pop(name)) for name in self._entries}
        record.unfiltered = Excerpt({"time": time, **values}, self._entries)


def _unsmoothed_taps(model: Model) -> list[Tap]:
    return [
        Tap(
            reading.name, reading.unit, reading.meaning, view=reading.table[reading.field], rows=[reading.row]
        )
        for reading in (unsmoothed_loads(model.driveline) if model.driveline else ())
    ]


def _check_taps(model: Model, meter: Meter) -> None:
    """Refuse the channels that have no value of their own at a step."""
    names = [channel.name for channel in meter.channels]
    if meter.peak_taps():
        name = next(name for name in names if "_peak" in name)
        raise Refusal(f"{name} is a largest value between samples; choose the load itself, without _peak")
    for reading in model.driveline.readings() if model.driveline else ():
        if reading.name in names and reading.field in SMOOTHED_FIELDS:
            raise Refusal(
                f"{reading.name} exists only smoothed; choose the torque of an element, such as a gear or a clutch"
            )
    has_accelerometers = any(isinstance(equipment, Accelerometers) for equipment in model.equipment)
    if has_accelerometers and any(name.startswith("point_acceleration") for name in names):
        raise Refusal(
            "in a trial of your own the points' accelerations are means over several steps; choose acceleration_z"
        )
