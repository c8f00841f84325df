"""The making of plots, as plotly figures in plain dictionaries."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.results.amounts import resolution_of, typeset
from grouser.results.storage.arrays import AnyDataset, AnyVariable
from grouser.trials.trial import Curves

Figure = dict[str, Any]

MOST_POINTS = 2000  # in a trace; a longer one keeps the extremes of each stretch
_DECADES = 7  # of a logarithmic axis; a line that is zero but for rounding would stretch it further
_MOST_MARKERS = 50
_NOISE = 0.01  # of a unit's resolution; a plot draws what is smaller as zero


def curves_plot(curves: Curves) -> Figure:
    traces = [
        trace(name, x, y) | ({"mode": "lines+markers"} if len(x) <= _MOST_MARKERS else {})
        for name, (x, y) in curves.lines.items()
    ]
    plot = figure(curves.title, typeset(curves.x_title), typeset(curves.y_title), traces)
    if curves.is_to_scale:
        plot["layout"]["yaxis"]["scaleanchor"] = "x"
    if curves.is_logarithmic and 0 < (most := max(y.max() for _, y in curves.lines.values())) < math.inf:
        top = math.log10(most) + 0.3
        least = min(y.min() for _, y in curves.lines.values())
        bottom = math.log10(max(least, 10 ** (top - _DECADES)))
        ticks = [digit * 10.0**power for power in range(-2, 4) for digit in (1, 2, 5)]
        plot["layout"]["xaxis"] |= {"type": "log", "tickvals": ticks, "ticktext": [f"{x:g}" for x in ticks]}
        plot["layout"]["yaxis"] |= {"type": "log", "range": [bottom, top], "exponentformat": "power"}
    return plot


def time_plot(
    series: AnyDataset, title: str, unit: str, size: float, names: Sequence[str], most: int
) -> Figure:
    time, traces = series["time"].values, []
    for name in filter(series.__contains__, names):
        channel = series[name]
        labels = series[channel.dims[1]].values if len(channel.dims) > 1 else [name]
        for label, column in zip(labels, channel.values.reshape(len(time), -1).T, strict=True):
            traces.append(thinned_trace(str(label), time, column, unit_of(channel), size, most))
    return figure(title, "time [s]", unit, traces)


def thinned_trace(name: str, time: Array, values: Array, unit: str, size: float, most: int) -> dict[str, Any]:
    """A line of about `most` points that keeps every peak. The values are in the SI `unit`, and drawn over `size`."""
    kept = _extremes(values, most)
    return trace(name, time[kept], without_noise(values[kept], unit) / size)


def without_noise(values: Array, unit: str) -> Array:
    """An axis fits itself to its values, so it would blow rounding errors up to the height of the plot."""
    return np.where(np.abs(values) < _NOISE * resolution_of(unit), 0.0, values)


def unit_of(channel: AnyVariable) -> str:
    unit = str(channel.attrs.get("units", ""))
    return "" if unit == "1" else unit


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


def _extremes(values: Array, most: int) -> Array:
    """The indices of both ends, and of the least and the greatest value in each of `most` / 2 stretches."""
    stretch = math.ceil(2 * len(values) / most)
    if stretch <= 2:
        return np.arange(len(values))
    # The last stretch is filled up with copies of the last value, of which argmin and argmax find the original.
    blocks = np.pad(values, (0, -len(values) % stretch), "edge").reshape(-1, stretch)
    starts = stretch * np.arange(len(blocks))
    return np.unique(
        [0, *(starts + blocks.argmin(axis=1)), *(starts + blocks.argmax(axis=1)), len(values) - 1]
    )
