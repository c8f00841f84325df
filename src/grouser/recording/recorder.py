"""Recording a meter's channels over a run. Finished samples stream to temporary files."""

import math
import shutil
import tempfile
from collections.abc import Callable, Sequence
from typing import IO, Any

import numpy as np
import psutil

from grouser.engine.meter import Meter
from grouser.files.errors import InputError
from grouser.numerics.structs import Array, Number, Table
from grouser.recording.film import Camera
from grouser.recording.finishing import Condition, Watch
from grouser.recording.peak_poses import PeakPoses
from grouser.recording.sampling import HALF_WINDOW, Address, HeldTap, Sampler, SamplerState, take_reading

_LOOK_INTERVAL = 0.02  # s between looks at the finish conditions
# The size of the channels that a finished run works out, over that of its record, as measured for links.
_DERIVED_SHARE = 0.15
_MORE_ROOM = "lower sample_rate, free some space, or set TMPDIR to a folder on a larger disk"


class RecordFullError(InputError):
    """The disk takes no more samples. The earlier samples are whole."""


class Recorder:
    """A record from time zero on. `take_reading` must see `table` at each tick, and `drain` must follow each chunk."""

    def __init__(
        self, meter: Meter, sample_rate: float, longest_chunk: float, until: Sequence[Condition] = ()
    ) -> None:
        self.meter, self.sample_rate = meter, sample_rate
        self.count = 0
        self.watch = Watch(until, meter, sample_rate)
        readings = meter.raw()
        ring = math.ceil(longest_chunk * sample_rate) + 4 * HALF_WINDOW
        self._samples, self._weights = Table(Number, ring * len(readings)), Table(Number, ring)
        self._rows = self._samples["value"].reshape(ring, len(readings))
        self._split = meter.counts["sampled"]
        self._rows[0, : self._split] = readings[: self._split]
        self._state = Table(SamplerState)
        self.table = Table(
            Sampler,
            addresses=Table(Address, len(readings), value=meter.addresses),
            held=Table(HeldTap, len(meter.held_columns), column=meter.held_columns),
            sampled_count=self._split,
            rate_count=meter.counts["rate"],
            interval=1 / sample_rate,
            readings=Table(Number, len(readings), value=readings),
            changes=Table(Number, len(readings)),
            samples=self._samples,
            weights=self._weights,
            state=self._state,
        )
        self.observer = {"observe": take_reading, "observer": self.table}  # fields of a `RunControl`
        self.camera: Camera | None = None
        self.peak_poses: PeakPoses | None = None
        self.on_samples: Callable[[dict[str, Array]], None] | None = None  # is shown those that are stored
        self.peaks: Array | None = None  # set to an array, it gathers the largest value of each peak tap
        # Positions and energies need double precision. The rates, which are most of the record, do not.
        self._spools: list[tuple[IO[bytes], Any]] = [
            (tempfile.TemporaryFile(buffering=0), dtype)  # noqa: SIM115 (closed by `finish`)
            for dtype in (np.float64, np.float32)
        ]
        self._widths = (self._split, len(readings) - self._split)
        self._failure: RecordFullError | None = None

    def check_room(self, duration: float) -> None:
        """Refuse a run whose record cannot fit, rather than fail hours into it."""
        size = duration * self.sample_rate * (8 * self._widths[0] + 4 * self._widths[1])
        folder = tempfile.gettempdir()
        if size > (free := shutil.disk_usage(folder).free):
            raise InputError(
                f"duration = {duration:g} s: its record needs {size / 1e9:.3g} GB in {folder}, which has "
                f"{free / 1e9:.3g} GB free; shorten the run, {_MORE_ROOM}"
            )
        if (held := _DERIVED_SHARE * size) > (memory := psutil.virtual_memory().total):
            raise InputError(
                f"duration = {duration:g} s: its channels need about {held / 1e9:.3g} GB of memory, and this "
                f"machine has {memory / 1e9:.3g} GB; shorten the run or lower sample_rate"
            )

    def follow(self, run: Callable[[int], int], steps: int, step: float) -> None:
        """Run a chunk and drain, in short parts if a condition may end it. `run` returns the steps it took."""
        most = max(1, round(_LOOK_INTERVAL / step)) if self.watch.conditions else steps
        while steps > 0 and not self.watch.finish:
            asked = min(most, steps)
            first = self._nearest_sample()
            steps = steps - asked if run(asked) == asked else 0
            if self.peaks is not None and len(self.peaks):
                places = np.arange(first, self._nearest_sample() + 1) % len(self._rows)
                self.peaks = np.maximum(self.peaks, self._rows[places, -len(self.peaks) :].max(axis=0))
            self.drain()

    def drain(self) -> None:
        """Store the samples whose windows have closed."""
        self._store(math.floor(self._state.item("time") * self.sample_rate) - HALF_WINDOW + 1)

    def finish(self, time: float | None) -> dict[str, Array]:
        """All channels, with `time` first. Give `time` to read the state once more, unless it has diverged."""
        if not self._failure:
            if time is not None:
                take_reading(self.table, time)
            self._store(math.floor(self._state.item("time") * self.sample_rate + 1e-9) + 1)
        elif not self.count:
            raise self._failure
        blocks = []
        for (spool, dtype), width in zip(self._spools, self._widths, strict=True):
            with spool:
                shape = (self.count, width)  # a rig has no rates
                blocks.append(
                    np.asarray(np.memmap(spool, dtype, "c", shape=shape)) if width else np.empty(shape)
                )
        return {"time": np.arange(self.count) / self.sample_rate, **self.meter.counted_values(*blocks)}

    def _nearest_sample(self) -> int:
        return math.floor(float(self._state.item("time")) * self.sample_rate + 0.5)

    def _store(self, end: int) -> None:
        """Work in the ring itself, up to its end at a time, since copies of it would cost as much as the writing."""
        while self.count < end:
            first = self.count % len(self._rows)
            places = slice(first, first + end - self.count)
            rows, weights = self._rows[places], self._weights["value"][places]
            rates = rows[:, self._split : self._split + self.meter.counts["rate"]]
            rates /= np.where(weights > 0, weights, 1.0)[:, None]
            blocks = rows[:, : self._split], rows[:, self._split :]
            if self.watch.conditions and not self.watch.finish:
                values = self.meter.values(*(block.copy() for block in blocks))
                self.watch.look(self.count + np.arange(len(rows)), values)
            if self.on_samples:
                self.on_samples(self.meter.values(*(block.copy() for block in blocks)))
            counted = blocks[0] - self.meter.zeros, blocks[1]
            for (spool, dtype), block in zip(self._spools, counted, strict=True):
                with np.errstate(over="ignore"):
                    self._write(spool, block.astype(dtype, copy=False).ravel().view(np.uint8).data)
            rows[...] = weights[...] = 0.0
            self.count += len(rows)

    def _write(self, spool: IO[bytes], data: memoryview) -> None:
        try:
            while data:
                data = data[spool.write(data) :]
        except OSError as error:
            self._failure = RecordFullError(
                f"the record cannot grow in {tempfile.gettempdir()} ({error.strerror}); {_MORE_ROOM}"
            )
            raise self._failure from None
