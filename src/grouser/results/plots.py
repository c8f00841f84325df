"""The report's plots, as plotly figures in plain dictionaries."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.simulation.meter import LOSS_PREFIX
from grouser.simulation.running import Record
from grouser.trials.trial import Curves

Figure = dict[str, Any]

_MOST_POINTS = 3000  # in a trace; a longer one keeps the extremes of each stretch
_MOST_MARKERS = 50

# Title, the unit shown, what one of it is in SI, and the channels. A channel that a run lacks is passed over.
_AGAINST_TIME: list[tuple[str, str, float, tuple[str, ...]]] = [
    (
        "Speed",
        "m/s",
        1,
        ("speed", "track_speed_left", "track_speed_right", "rim_speed_left", "rim_speed_right"),
    ),
    ("Drive torque", "kN m", 1e3, ("drive_torque",)),
    ("Sprocket torque", "kN m", 1e3, ("sprocket_torque_left", "sprocket_torque_right")),
    (
        "Track tension",
        "kN",
        1e3,
        ("track_tension_left", "track_tension_right", "link_tension_peak_left", "link_tension_peak_right"),
    ),
    ("Peak force on a pin", "kN", 1e3, ("pin_force_peak_left", "pin_force_peak_right")),
    ("Hull attitude", "deg", math.pi / 180, ("pitch", "roll")),
    ("Hull height", "m", 1, ("z",)),
    ("Hull acceleration", "m/s²", 1, ("acceleration_z", "acceleration_x", "acceleration_y")),
    ("Yaw rate", "rad/s", 1, ("yaw_rate", "no_slip_yaw_rate")),
    ("Slip", "%", 0.01, ("slip_left", "slip_right")),
    ("Sinkage", "mm", 1e-3, ("sinkage", "mean_sinkage", "deflection", "subsidence")),
    ("Compaction resistance", "kN", 1e3, ("compaction_resistance",)),
    ("Pull", "kN", 1e3, ("drawbar_pull",)),
    ("Ground force", "kN", 1e3, ("ground_force", "belly_force")),
    ("Wheel loads", "kN", 1e3, ("wheel_load",)),
    ("Wheel forces, forward", "kN", 1e3, ("wheel_force_x",)),
    ("Wheel forces, sideways", "kN", 1e3, ("wheel_force_y",)),
    ("Wheel loads, left", "kN", 1e3, ("wheel_load_left",)),
    ("Wheel loads, right", "kN", 1e3, ("wheel_load_right",)),
]


def standard_plots(record: Record) -> Iterator[Figure]:
    passed_over = ("track_", "sprocket_") if "rim_speed_left" in record.values else ()  # stand-ins, on wheels
    for title, unit, size, channels in _AGAINST_TIME:
        names = [name for name in channels if not name.startswith(passed_over)]
        if any(name in record.values for name in names):
            yield time_plot(record, title, unit, size, names)
    if parts := [name for name in record.values if name.startswith("acceleration_of_")]:
        yield time_plot(record, "Vertical acceleration of parts", "m/s²", 1, parts)
    losses = [name for name, value in record.values.items() if name.startswith(LOSS_PREFIX) and value[-1]]
    yield time_plot(record, "Work and losses", "kJ", 1e3, ("drive_work", *losses, "energy_imbalance"))
    if "x" in record.values:
        stride = max(1, len(record.values["x"]) // _MOST_POINTS)
        path = figure(
            "Path", "x [m]", "y [m]", [trace("hull", *(record.values[axis][::stride] for axis in "xy"))]
        )
        path["layout"]["yaxis"]["scaleanchor"] = "x"
        yield path


def curves_plot(curves: Curves) -> Figure:
    traces = [
        trace(name, x, y) | ({"mode": "lines+markers"} if len(x) <= _MOST_MARKERS else {})
        for name, (x, y) in curves.lines.items()
    ]
    return figure(curves.title, curves.x_title, curves.y_title, traces)


def time_plot(record: Record, title: str, unit: str, size: float, names: Sequence[str]) -> Figure:
    dimensions = {channel.name: channel.dimension for channel in record.meter.channels}
    traces = []
    for name in filter(dimensions.__contains__, names):
        dimension, values = dimensions[name], record.values[name]
        labels = record.meter.labels[dimension] if dimension else [name]
        for label, column in zip(labels, values.reshape(len(values), -1).T, strict=True):
            kept = _extremes(column)
            traces.append(trace(str(label), record.values["time"][kept], column[kept] / size))
    return figure(title, "time [s]", unit, traces)


def trace(name: str, x: Array, y: Array) -> dict[str, Any]:
    def listed(values: Array, digits: int) -> list[float | None]:
        return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in values.tolist()]

    return {"name": name, "mode": "lines", "line": {"width": 1.3}, "x": listed(x, 8), "y": listed(y, 6)}


def figure(title: str, x_title: str, y_title: str, traces: list[dict[str, Any]]) -> Figure:
    layout = {
        "xaxis": {"title": {"text": x_title, "standoff": 4}},
        "yaxis": {"title": {"text": y_title}},
        "legend": {"orientation": "h", "y": -0.2, "yanchor": "top"},
        "margin": {"l": 60, "r": 15, "t": 10, "b": 40},
        "height": 340,
    }
    return {"title": title, "data": traces, "layout": layout}


def _extremes(values: Array) -> Array:
    stretch = math.ceil(2 * len(values) / _MOST_POINTS)
    if stretch <= 2:
        return np.arange(len(values))
    blocks = values[: len(values) // stretch * stretch].reshape(-1, stretch)
    starts = stretch * np.arange(len(blocks))
    return np.unique(
        [0, *(starts + blocks.argmin(axis=1)), *(starts + blocks.argmax(axis=1)), len(values) - 1]
    )
