"""The report of a map, which is made from its folder alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grouser.results.amounts import ShownCell
from grouser.results.page import render
from grouser.results.plots.figures import Figure, figure, trace
from grouser.studies.mobility.curves import SlopeLimits, SoilCurves
from grouser.studies.mobility.products.folder import StoredMap
from grouser.studies.mobility.products.pictures import legend, picture_of
from grouser.studies.mobility.products.styles import CHANCE_STOPS
from grouser.studies.mobility.products.wording import MEANINGS, headline_rows, reason_rows, share_text

SUBJECT = "mobility map"

_MARKED = {"mode": "lines+markers", "marker": {"size": 5}}


def map_page(stored: StoredMap) -> str:
    summary, curves = stored.summary, stored.curves
    lines = {name: (stored, name) for name in curves["mean_speeds"]}
    return render(
        "mobility.html.j2",
        SUBJECT,
        title=f"Mobility of {summary['vehicle']} on {summary['ground']}",
        summary=summary,
        headlines=headline_rows(summary),
        meanings=MEANINGS,
        reasons=reason_rows(summary),
        atlas=atlas([picture_of(stored, summary["vehicle"])]),
        plots=[cumulative_plot(lines), *vehicle_plots({"": stored})],
        tables=[
            table
            for table in (_soil_table(summary), _class_table(curves), _case_table(curves))
            if table["rows"]
        ],
    )


def atlas(pictures: list[dict[str, Any]], is_one_grid: bool = False) -> dict[str, Any]:
    chance_ramp = [[share, colour] for share, colour, _ in CHANCE_STOPS]
    return legend() | {"chance_ramp": chance_ramp, "pictures": pictures, "is_one_grid": is_one_grid}


def cumulative_plot(lines: Mapping[str, tuple[StoredMap, str]]) -> Figure:
    """Draw a line for each map and direction, and mark V50 and V80 on the omnidirectional ones."""
    traces, marks = [], []
    for name, (stored, direction) in lines.items():
        shares, speeds = (
            100 * np.array(stored.curves["shares"]),
            np.array(stored.curves["mean_speeds"][direction]),
        )
        traces.append(trace(name, shares, speeds) | ({"line": {"width": 2.5}} if direction == "omni" else {}))
        marks += [(share, stored.summary[f"v{share}"]) for share in (50, 80) if direction == "omni"]
    labels = {"mode": "markers+text", "text": [f"V{share} {speed:.3g}" for share, speed in marks]}
    labels |= {"textposition": "top right"}
    traces.append(
        trace("V50 and V80", *np.array(marks, float).T) | labels | {"marker": {"color": "#1f2933", "size": 8}}
    )
    caption = "The mean speed over the fastest part of the area. It falls away where no-go ground begins."
    return _plot("Cumulative speed", "share of the area [%]", traces, caption)


def vehicle_plots(maps: Mapping[str, StoredMap]) -> list[Figure]:
    speeds, stopping, rides, shocks = [], [], [], []
    for label, stored in maps.items():
        prefix = f"{label}: " if label else ""
        for soil in stored.curves["soils"]:
            if not soil["speeds"]:
                continue
            curves, name = (
                SoilCurves(**soil | {"limits": SlopeLimits(**soil["limits"])}),
                prefix + soil["name"],
            )
            grades = np.linspace(-(curves.limits.descent or 0.0), 0, 40)
            sight, gravity = stored.curves["sight_distance"], stored.curves["vehicle"]["gravity"]
            driven = np.union1d([grade for grade, _ in curves.speeds], grades[0])
            speeds.append(trace(name, 100 * driven, curves.speed_at(driven)) | _MARKED)
            stopping.append(
                trace(f"{name}, {sight:g} m", 100 * grades, curves.stopping_speed(grades, sight, gravity))
            )
            rides.append(trace(name, *(np.array(curves.ride) * (1000, 1)).T) | _MARKED)
        shocks.append(trace(label or "shock", *(np.array(stored.curves["shock"]) * (1000, 1)).T) | _MARKED)
    plots = [
        _plot(
            "Speed against grade",
            "grade [%]",
            speeds,
            "At full throttle, and no faster than on level firm ground. Each line ends at its limits.",
        ),
        _plot(
            "Stopping within sight",
            "grade [%]",
            stopping,
            "The speed from which the brakes stop it within that distance.",
        ),
        _plot(
            "Ride limit",
            "RMS roughness [mm]",
            rides,
            "The speed at which the driver absorbs 6 W. Zero is no-go.",
        ),
        _plot(
            "Shock limit",
            "obstacle's height [mm]",
            shocks,
            "The speed at which a hard half-round gives 2.5 g. Zero is no-go.",
        ),
    ]
    return [plot for plot in plots if plot["data"]]


def _plot(title: str, x_title: str, traces: list[dict[str, Any]], caption: str) -> Figure:
    plot = figure(title, x_title, "speed [m/s]", traces)
    plot["layout"]["yaxis"]["rangemode"] = "tozero"
    plot["layout"]["showlegend"] = True
    return plot | {"caption": caption}


def _share(share: float | None) -> ShownCell:
    return ShownCell(share_text(share), share)


def _number(value: float | None, size: float = 1.0) -> ShownCell:
    return ShownCell(f"{value / size:.3g}", value) if value else ShownCell("")


def _soil_table(summary: dict[str, Any]) -> dict[str, Any]:
    keys = ("grade_limit", "descent_limit", "side_slope_limit")
    rows = [
        [ShownCell(soil["name"]), _share(soil["share"])]
        + [
            ShownCell("no-go") if soil[key] is None else ShownCell(f"{soil[key]:.0%}", soil[key])
            for key in keys
        ]
        for soil in summary["soils"]
    ]
    headings = ["soil", "area", "steepest climb", "steepest descent", "steepest side slope"]
    return {"title": "Soils", "headings": headings, "rows": rows}


def _class_table(curves: dict[str, Any]) -> dict[str, Any]:
    rows = []
    for each in curves["classes"]:
        values = [
            _number(each[key] if each["soil"] else None, size)
            for key, size in (
                ("roughness", 1e-3),
                ("obstacle_height", 1e-3),
                ("sight_distance", 1),
                ("speed_cap", 1),
            )
        ]
        rows.append(
            [ShownCell(each["name"]), _share(each["share"]), ShownCell(each["soil"] or "no-go"), *values]
        )
    headings = ["class", "area", "soil", "roughness [mm]", "obstacles [mm]", "sight [m]", "speed cap [m/s]"]
    return {"title": "Land cover", "headings": headings, "rows": rows}


def _case_table(curves: dict[str, Any]) -> dict[str, Any]:
    rows = [
        [ShownCell(text) for text in (row["case"], row["trial"], row["status"])]
        + [ShownCell(" ".join([row.get("set_aside", ""), *row["warnings"]]).strip())]
        for row in curves["cases"]
    ]
    headings = ["case", "trial", "status", "remarks"]
    return {
        "title": f"The {len(rows)} simulations",
        "headings": headings,
        "rows": rows,
        "text_from": 1,
        "is_folded": True,
    }
