"""A record as a dataset, and as CSV."""

from pathlib import Path

import numpy as np

from grouser.contact.soil.survey import RutMap
from grouser.engine.meter import Meter
from grouser.recording.running import Excerpt, Record
from grouser.results.storage.arrays import LabelledArray, PlainDataset

FORMAT = 1
_ROWS_AT_ONCE = 20_000
_TIME = {"units": "s", "long_name": "from the end of settling"}


def to_dataset(record: Record) -> PlainDataset:
    variables = {
        channel.name: LabelledArray(
            ("time", channel.dimension) if channel.dimension else ("time",),
            record.values[channel.name],
            {"units": channel.unit or "1", "long_name": channel.meaning},
        )
        for channel in record.meter.channels
    }
    for fixture in record.fixtures:
        attributes = {"units": fixture.unit, "long_name": fixture.meaning}
        variables[fixture.name] = LabelledArray((str(fixture.dimension),), fixture.values, attributes)
    coordinates = {
        name: LabelledArray((name,), np.array(labels), {}) for name, labels in record.meter.labels.items()
    }
    time = LabelledArray(("time",), record.values["time"], _TIME)
    return PlainDataset(variables, {"time": time, **coordinates}, {"format": FORMAT})


def excerpt_to_dataset(excerpt: Excerpt, meter: Meter) -> PlainDataset:
    """A channel of which only some parts were chosen has a dimension of its own."""
    variables, coordinates = {}, {"time": LabelledArray(("time",), excerpt.values["time"], _TIME)}
    channels = {channel.name: channel for channel in meter.channels}
    for name, entries in excerpt.entries.items():
        channel, dimensions = channels[name], ["time"]
        if channel.dimension and entries:
            labels = np.array(meter.labels[channel.dimension])
            dimensions.append(channel.dimension if len(entries) == len(labels) else f"{name}_part")
            coordinates[dimensions[1]] = LabelledArray((dimensions[1],), labels[entries], {})
        attributes = {"units": channel.unit or "1", "long_name": channel.meaning}
        variables[name] = LabelledArray(tuple(dimensions), excerpt.values[name], attributes)
    return PlainDataset(variables, coordinates, {"format": FORMAT})


def ruts_to_dataset(ruts: RutMap) -> PlainDataset:
    variables = {
        name: LabelledArray(("node",), values, {"units": "m", "long_name": meaning})
        for name, values, meaning in (
            ("x", ruts.x, "ahead of the start; on a grade, along the slope"),
            ("y", ruts.y, "to the left of the start"),
            ("depth", ruts.depth.astype(np.float32), "below the original surface, once the load has gone"),
        )
    }
    return PlainDataset(variables, {}, {"format": FORMAT, "cell": ruts.cell})


def write_csv(record: Record, path: Path) -> None:
    units = {"time": "s"} | {c.name: c.unit or "-" for c in record.meter.channels if not c.dimension}
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(f"{name} [{unit}]" for name, unit in units.items()) + "\n")
        for start in range(0, len(record.values["time"]), _ROWS_AT_ONCE):
            rows = np.column_stack([record.values[name][start : start + _ROWS_AT_ONCE] for name in units])
            np.savetxt(file, rows, fmt="%.9g", delimiter=",")
