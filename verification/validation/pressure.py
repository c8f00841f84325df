"""The peaks of ground pressure under a tracked vehicle."""

import math
from collections.abc import Iterator
from typing import Any

import grouser
from grouser.numerics.channels import last_half
from grouser.numerics.constants import GRAVITY
from verification.chart import Chart, Curve, Style
from verification.subject import Finding, Subject, bold, off, run, standing
from verification.validation import TRACKS

MEASURED = 392e3  # Pa
WHOLE_LINK = {"vehicle.track.link.pad_height": 0}
# The road wheels on a side, and in m their diameter and the track's width and pitch.
GEAR = {"carrier": (5, 0.61, 0.379, 0.154), "heavy": (7, 0.64, 0.63, 0.194)}


def _driven(vehicle: str, tracks: str, soil: str, **options: Any) -> grouser.Run:
    return run(vehicle, "straight", speed=1.5, duration=5, tracks=tracks, soil=soil, **options)


def _finding(what: str, measured: float, ours: grouser.Run, ideal: grouser.Run) -> Finding:
    predicted, plain = (each.summary["result"]["mean_maximum_pressure"] for each in (ours, ideal))
    cells = (f"{pressure / 1e3:.0f} kPa" for pressure in (measured, predicted))
    error = predicted / measured - 1
    return Finding(what, *cells, off(predicted, measured), f"{plain / 1e3:.0f} kPa", standing(error))


def _profile(driven: grouser.Run, tracks: str) -> Curve:
    pressures = last_half(driven.series.ground_pressure_left.values).mean(axis=0)
    return Curve(tracks.capitalize(), driven.series.station_left.values, pressures / 1e3, TRACKS[tracks][1])


def _chart(name: str, title: str, profiles: list[Curve], label: str, level: float) -> Chart:
    line = Curve(label, profiles[0].x[[0, -1]], [level / 1e3] * 2, Style.LAW)
    return Chart(name, title, "x on the vehicle, m", "Pressure, kPa", [*profiles, line])


def on_sand() -> Iterator[Finding | Chart]:
    """**On LETE sand**, gauges were buried under a tracked carrier (Wong, Jayakumar and Preston-Thomas 2018, table 6;
    second-hand). `carrier` stands in for it, on `lete-sand`, with the rubber pads of Project Chrono's M113.
    """
    profiles = []
    for tracks, (where, _) in TRACKS.items():
        ours, ideal = (_driven("carrier", tracks, "lete-sand", effects=on) for on in (True, False))
        yield _finding(bold(f"Mean maximum pressure on LETE sand, {where}"), MEASURED, ours, ideal)
        profiles.append(_profile(ours, tracks))
    yield _chart("pressure-sand", "carrier on LETE sand", profiles, "Measured mean maximum", MEASURED)


def on_clay() -> Iterator[Finding | Chart]:
    """**Rowland's formula** (1972; second-hand) sums up gauge readings under tracked vehicles: 1.26 W / (2 n b √(p d)),
    for a weight W, n road wheels a side of diameter d, and a track of width b and pitch p. It takes the whole link to
    bear, so these runs on `clay` have `pad_height = 0`.
    """
    for vehicle, (wheels, diameter, width, pitch) in GEAR.items():
        profiles = []
        for tracks, (where, _) in TRACKS.items():
            ours, ideal = (
                _driven(vehicle, tracks, "clay", set=WHOLE_LINK, effects=on) for on in (True, False)
            )
            rowland = (
                1.26 * ours.summary["mass"] * GRAVITY / (2 * wheels * width * math.sqrt(pitch * diameter))
            )
            what = bold(
                f"Mean maximum pressure on clay by Rowland, `{vehicle}` {where}", vehicle == "carrier"
            )
            yield _finding(what, rowland, ours, ideal)
            profiles.append(_profile(ours, tracks))
        yield _chart(f"pressure-{vehicle}", f"{vehicle} on clay", profiles, "Rowland's mean maximum", rowland)


SUBJECT = Subject(
    "Ground pressure",
    """The [mean maximum pressure](soil.md#ground-pressure) is the mean of the peaks under the road wheels. The runs
    are of the trial `straight`, at 1.5 m/s.
    """,
    [on_sand, on_clay],
    {},
    """
    - Grouser gives the mean over a pad, where a small gauge also feels the edges of one that rocks.
    - On firm sand the figure rests on the pad's area and height, which are not known for the vehicle that was measured.
    - For scale, Wong's own model, NTVPM, is reported to be 21% low on the peak pressure in that sand.
    - Rowland's formula knows no soil, where Grouser's peaks are lower on a softer one.
    """,
)
