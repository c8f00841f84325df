"""`report.html`: one page that opens offline."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from grouser.results.drawings import views_of
from grouser.results.page import render
from grouser.results.plots import Figure
from grouser.simulation.model import Model
from grouser.simulation.pose import Pose
from grouser.simulation.running_gear import Figures

_PREFIXED = {"N": "kN", "N m": "kN m", "W": "kW", "J": "kJ", "Pa": "kPa"}
_LISTED = {"N": ("kN", 1e3), "m": ("mm", 1e-3)}  # for rows of figures, which share one unit


def amount(value: Any, unit: str) -> str:
    """A figure as people read it."""
    if isinstance(value, list) and all(isinstance(item, float) for item in value):
        unit, size = _LISTED.get(unit, (unit, 1.0))
        return " ".join([*(f"{item / size:#8.4g}" for item in value), unit]) if value else "none"
    if not isinstance(value, int | float):
        return "none" if value is None else str(value)
    if unit in _PREFIXED and abs(value) >= 1000:
        value, unit = value / 1000, _PREFIXED[unit]
    return f"{value + 0:.0f} {unit}".strip() if abs(value) >= 1000 else f"{value + 0:.4g} {unit}".strip()


def figure_rows(figures: Figures) -> Iterator[tuple[str, str]]:
    for name, (value, unit) in figures.items():
        if isinstance(value, Mapping):
            yield from (
                (f"{name.replace('_', ' ')}: {key}", amount(item, unit)) for key, item in value.items()
            )
        else:
            yield name.replace("_", " "), amount(value, unit)


def run_rows(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    simulated, cpu, residual = summary["simulated_time"], summary["cpu_time"], summary["energy_residual"]
    pace = f" ({simulated / cpu:.3g} times real time)" if simulated and cpu else ""
    rows = [
        *([("start", summary["ground"]["start_text"])] if "ground" in summary else []),
        ("mass", amount(summary["mass"], "kg")),
        ("simulated time", amount(simulated, "s")),
        ("CPU time", f"{cpu:.3g} s{pace}"),
        ("step", amount(summary["step"] * 1e6, "µs")),
        ("energy residual", "none" if residual is None else f"{100 * residual:.2g} %"),
        *([("tooth skips", str(summary["tooth_skips"]))] if "sprocket_rate_left" in summary["mean"] else []),
    ]
    return rows if summary["mass"] else rows[1:]  # a rig has no mass


def side_views(model: Model, poses: Iterable[Pose]) -> list[dict[str, Any]]:
    frames = []
    for pose in poses:
        views = views_of(model, pose)
        sides = [
            {"layers": view.layers(), "whole": view.whole(), "close_up": view.close_up(), "title": view.title}
            for view in views
        ]
        frames.append({"time": round(pose.time, 3), "sides": sides})
    return frames


def write_report(
    path: Path,
    summary: Mapping[str, Any],
    figures: Figures,
    plots: Iterable[Figure],
    frames: list[dict[str, Any]],
) -> None:
    page = render(
        "report.html.j2",
        "run",
        summary=summary,
        tables={
            "Results": list(figure_rows(figures)),
            "Run": run_rows(summary),
            "Energy": list(figure_rows({name: (value, "J") for name, value in summary["energy"].items()})),
        },
        plots=list(plots),
        frames=frames,
    )
    path.write_text(page, encoding="utf-8")
