"""The plots that any run gets, as far as it has the channels for them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from grouser.numerics.channels import LOSS_PREFIX, last_half, steady
from grouser.results.amounts import spaced
from grouser.results.plots.figures import Figure, figure, thinned_trace, time_plot, trace
from grouser.results.storage.arrays import AnyDataset, at_point
from grouser.running_gear.sides import SIDES
from grouser.trials.measures.comfort import LEAST_SAMPLE_RATE, RIDE_BAND, split_at_ride_band
from grouser.trials.measures.tracks import track_names

# Each plot's title, the unit shown, the size of that unit in SI, and the channels. In a channel's name, {track} stands
# for each track and {side} for left and right.
_AGAINST_TIME: list[tuple[str, str, float, tuple[str, ...]]] = [
    ("Speed", "m/s", 1, ("speed", "track_speed_{track}", "rim_speed_{side}")),
    ("Drive torque", "kN m", 1e3, ("drive_torque",)),
    ("Sprocket torque", "kN m", 1e3, ("sprocket_torque_{track}",)),
    (
        "Track tension",
        "kN",
        1e3,
        ("track_tension_{track}", "link_tension_peak_{track}", "track_tension_peak_{track}"),
    ),
    ("Peak force on a pin", "kN", 1e3, ("pin_force_peak_{track}",)),
    ("Hull attitude", "deg", math.pi / 180, ("pitch", "roll")),
    ("Hull height", "m", 1, ("z",)),
    ("Hull acceleration", "m/s²", 1, ("acceleration_z", "acceleration_x", "acceleration_y")),
    ("Yaw rate", "rad/s", 1, ("yaw_rate", "no_slip_yaw_rate")),
    ("Slip", "%", 0.01, ("slip_{track or side}",)),
    ("Belt slip", "m/s", 1, ("belt_slip_{track}",)),
    ("Tire slip", "%", 0.01, ("wheel_slip",)),
    ("Sinkage", "mm", 1e-3, ("sinkage", "mean_sinkage", "deflection", "subsidence")),
    ("Compaction resistance", "kN", 1e3, ("compaction_resistance",)),
    ("Pull", "kN", 1e3, ("drawbar_pull",)),
    ("Ground force", "kN", 1e3, ("ground_force", "belly_force")),
    ("Tire loads", "kN", 1e3, ("wheel_load",)),
    ("Tire forces, forward", "kN", 1e3, ("wheel_force_x",)),
    ("Tire forces, sideways", "kN", 1e3, ("wheel_force_y",)),
]


def standard_plots(series: AnyDataset, point: object, energies: Sequence[str], most: int) -> Iterator[Figure]:
    """The ride is plotted at `point`, and of the losses those among `energies`. A trace has up to `most` points."""
    recorded = list(map(str, series.data_vars))
    tracks = track_names(recorded)
    yield from _ride_plots(series, point, most)
    for title, unit, size, patterns in _AGAINST_TIME:
        names = [name for pattern in patterns for name in _expanded(pattern, tracks) if name in series]
        if names:
            yield time_plot(series, title, unit, size, names, most)
    for track in tracks:
        if f"wheel_load_{track}" in series:
            yield time_plot(series, f"Wheel loads, {spaced(track)}", "kN", 1e3, [f"wheel_load_{track}"], most)
    if "mean_maximum_pressure" in series:
        yield _pressure_plot(series, tracks)
    if parts := [name for name in recorded if name.startswith("acceleration_of_")]:
        yield time_plot(series, "Vertical acceleration of parts", "m/s²", 1, parts, most)
    losses = [name for name in energies if name.startswith(LOSS_PREFIX)]
    yield time_plot(series, "Work and losses", "kJ", 1e3, ("drive_work", *losses, "energy_imbalance"), most)
    if "x" in series and "y" in series:
        yield _path_plot(series, most)


def _expanded(pattern: str, tracks: list[str]) -> list[str]:
    stem, _, field = pattern.partition("{")
    endings = {"": [""], "track}": tracks, "side}": SIDES, "track or side}": tracks or SIDES}[field]
    return [stem + ending for ending in endings]


def _ride_plots(series: AnyDataset, point: object, most: int) -> Iterator[Figure]:
    """The vertical acceleration at the point, with the ride drawn over the vibration that would hide it."""
    time = series["time"].values
    if "point_acceleration_z" not in series or point not in series["point"].values.tolist() or len(time) < 2:
        return
    sample_rate = round(1 / (time[1] - time[0]), 6)
    if sample_rate < LEAST_SAMPLE_RATE:
        return
    ride, vibration = split_at_ride_band(at_point(series, "point_acceleration_z", point), sample_rate)
    traces = [
        thinned_trace(f"vibration, above {RIDE_BAND:g} Hz", time, vibration, "m/s2", 1, most)
        | {"line": {"width": 1, "color": "#c3cad2"}},
        thinned_trace(f"ride, below {RIDE_BAND:g} Hz", time, ride, "m/s2", 1, most)
        | {"line": {"width": 1.6, "color": "#1f66a8"}},
    ]
    yield figure(f"Ride and vibration at {point}, vertical", "time [s]", "m/s²", traces)


def _pressure_plot(series: AnyDataset, tracks: list[str]) -> Figure:
    places = {track: series[f"station_{track}"].values for track in tracks}
    traces = [
        trace(spaced(track), x, last_half(series[f"ground_pressure_{track}"].values).mean(axis=0) / 1e3)
        for track, x in places.items()
    ]
    ends = np.array([min(x[0] for x in places.values()), max(x[-1] for x in places.values())])
    mean = trace("mean maximum", ends, np.full(2, steady(series["mean_maximum_pressure"].values) / 1e3))
    traces.append(mean | {"line": {"width": 1, "dash": "dash"}})
    return figure("Ground pressure along the tracks", "x on the vehicle [m]", "kPa", traces)


def _path_plot(series: AnyDataset, most: int) -> Figure:
    traces = []
    for name, prefix in (("hull", ""), ("route", "route_")):
        if f"{prefix}x" in series:
            x, y = (series[prefix + axis].values.round(5) for axis in "xy")
            kept = np.unique(np.linspace(0, len(x) - 1, most).astype(int))
            traces.append(trace(name, x[kept], y[kept]))
    path = figure("Path", "x [m]", "y [m]", traces)
    path["layout"]["yaxis"]["scaleanchor"] = "x"
    return path
