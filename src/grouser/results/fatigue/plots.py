"""Plots of counted cycles: how often each range is exceeded, and the matrices of range and mean."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from grouser.recording.cycles import LOADS, Cycles, PartCycles
from grouser.results.amounts import DisplayUnit, resolution_of, spaced
from grouser.results.plots.figures import Figure, figure, trace

_LEAST_RANGE = 0.01  # of a part's largest; the many smaller cycles would stretch the axis and do no damage
_MOST_IN_LEGEND = 6


def fatigue_plots(cycles: Cycles) -> Iterator[Figure]:
    worst = cycles.worst_parts()
    for load, parts in cycles.by_load().items():
        unit, largest = LOADS[load][0], max(part.largest for part in parts)
        if worst[load].largest > resolution_of(unit):
            shown = DisplayUnit.suiting(unit, largest)
            yield _exceedance_plot(cycles, [part for part in parts if part.largest], shown)
            yield _matrix_plot(cycles, worst[load], shown)


def _exceedance_plot(cycles: Cycles, parts: list[PartCycles], shown: DisplayUnit) -> Figure:
    load, traces = parts[0].load, []
    for part in parts:
        kept = np.flatnonzero(part.fine_ranges >= _LEAST_RANGE * part.largest)[::-1]
        exceeded = np.cumsum(part.fine_counts[kept]) / cycles.exposure
        line = {"line": {"width": 1.3, "shape": "vh"}} | ({"mode": "markers"} if len(kept) == 1 else {})
        traces.append(trace(part.name, exceeded, part.fine_ranges[kept] / shown.size) | line)
    x_title = f"cycles of at least this range, per {cycles.exposure_unit}"
    plot = figure(f"Exceedance of {spaced(load)}", x_title, f"range [{shown.name}]", traces)
    plot["layout"]["xaxis"] |= {"type": "log", "exponentformat": "power", "dtick": 1}
    plot["layout"]["yaxis"]["rangemode"] = "tozero"
    if len(traces) > _MOST_IN_LEGEND:
        plot["layout"]["legend"] = {"font": {"size": 10}}
    caption = f"How often {LOADS[load][1]} swings by at least each range. Lower and further left is better."
    return plot | {"caption": caption}


def _matrix_plot(cycles: Cycles, part: PartCycles, shown: DisplayUnit) -> Figure:
    rows, columns = (slice(max(used.min() - 1, 0), used.max() + 2) for used in np.nonzero(part.matrix))
    counts = part.matrix[rows, columns] / cycles.exposure
    powers = np.log10(np.where(counts > 0, counts, np.nan))
    ticks = list(range(int(np.floor(np.nanmin(powers))), int(np.ceil(np.nanmax(powers))) + 1))
    heatmap: dict[str, Any] = {
        "type": "heatmap",
        "x": (part.means[columns] / shown.size).tolist(),
        "y": (part.ranges[rows] / shown.size).tolist(),
        "z": [[round(power, 3) if np.isfinite(power) else None for power in row] for row in powers.tolist()],
        "text": [[f"{count:.3g}" if count else "" for count in row] for row in counts.tolist()],
        "hovertemplate": "mean %{x:.4g}, range %{y:.4g}: %{text}<extra></extra>",
        "hoverongaps": False,
        "colorscale": "Viridis",
        "colorbar": {
            "title": {"text": f"per {cycles.exposure_unit}"},
            "tickvals": ticks,
            "ticktext": [f"{10.0**tick:,.10g}" for tick in ticks],
            "thickness": 12,
        },
    }
    title = f"Range and mean of {spaced(part.load)}"
    plot = figure(title, f"mean [{shown.name}]", f"range [{shown.name}]", [heatmap])
    return plot | {"caption": f"The cycles in each bin, for the worst part: {part.name}."}
