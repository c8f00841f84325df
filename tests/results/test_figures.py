"""Figures as a reader gets them: explained, in units, without noise, and with the time and place of each peak."""

import json
import math
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from vehicles import plain

import grouser
from grouser.results.amounts import amount, column_of
from grouser.results.answer import energy_account, shown_figures
from grouser.results.glossary import meaning_of
from grouser.results.plots.figures import time_plot
from grouser.results.report import plots_of
from grouser.scenario.run import answer_of
from grouser.trials.registry import TRIALS
from grouser.trials.user_trials import UserTrial

BAND, BRIEF = {"tracks": "band"}, {"duration": 0.1}
ROUGH = {"ground": {"kind": "harmonic", "amplitude": 0.01, "wavelength": 3}}
SPEEDS = {"lowest": 6, "highest": 6.1}
# Short runs that between them give every figure of every trial
RUNS = [
    ("equilibrium", "robot", BRIEF),
    ("equilibrium", "carrier", BRIEF | BAND),
    ("equilibrium", "loader", BRIEF),
    ("modes", "truck", {}),
    ("straight", "robot", BRIEF),
    ("steer", "carrier", BRIEF | BAND),
    ("steer", "loader", BRIEF | {"yaw_rate": 0.1}),
    ("route", "loader", BRIEF),
    ("accelerate", "carrier", BRIEF | BAND | {"driveline": "clutch-brake"}),
    ("drawbar", "wheel", {"slips": 0.2, "passes": 1}),
    ("drop", "loader", BRIEF),
    ("tension", "carrier", BAND | {"until": "time > 0.1 s"}),
    ("preload", "robot", {"until": "time > 0.1 s"}),
    ("harmonic-load", "quarter-car", {"frequency": 2}),
    ("spin-up", "robot", {"until": "time > 0.1 s"}),
    ("grade", "loader", {"lowest": 0.1, "highest": 0.11}),
    ("step", "wheel", {"lowest": 0.01, "highest": 0.02}),
    ("gap", "wheel", {"lowest": 0.01, "highest": 0.02}),
    ("circle", "loader", {"radius": 12, "friction": 0.1}),
    ("lane-change", "loader", SPEEDS),
    ("half-round", "quarter-car", SPEEDS),
    ("ride", "quarter-car", SPEEDS | ROUGH | {"distance": 20}),
]


def test_every_trial_is_tried_here():
    built_in = {name for name, trial in TRIALS.items() if not issubclass(trial, UserTrial)}
    assert {trial for trial, _, _ in RUNS} == built_in


@pytest.mark.parametrize(("trial", "vehicle", "options"), RUNS, ids=[f"{t}-{v}" for t, v, _ in RUNS])
def test_every_figure_and_plot_is_explained_and_every_peak_is_placed(trial, vehicle, options):
    run = grouser.run(vehicle, trial, **options)
    own = [{"title": curves.title} for curves in run._curves()]
    plots = plots_of(replace(answer_of(run), exhibits={"plots": own}))
    assert [plot["title"] for plot in plots if plot.get("caption") == ""] == []
    assert [name for name in run.summary["result"] if meaning_of(trial, name) is None] == []
    figures = shown_figures(answer_of(run))
    assert len(figures) == len(run.summary["result"]) > 0
    for figure in figures:
        assert re.fullmatch(r"[A-Z][^{}]+\.", figure.explanation)
        assert not re.search(
            r"\de-\d", " ".join(entry.text for entry in figure.entries(True)) * (figure.name != "set")
        )
        if figure.name.startswith("peak_") and figure.value:
            assert figure.explanation.endswith("Less is better.")
            assert 0 <= figure.peak.time <= run.summary["simulated_time"]


@pytest.mark.parametrize(("speed", "has_force"), [(-0.02, False), (0.4, True)])
def test_a_pivot_that_creeps_has_no_drive_force(speed, has_force):
    result = grouser.run("carrier", "steer", speed=speed, delta_v=1, duration=3, **BAND).summary["result"]
    assert (result["drive_force"] is not None) == has_force


def test_a_rigs_results_are_explained_by_their_definitions():
    figures = shown_figures(answer_of(grouser.run("hoist", duration=0.1)))
    assert figures and all(re.match(r"The \w+ value of \S", figure.explanation) for figure in figures)


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (-1.6e-27, "J", "0 J"),
        (3.8e-6, "m", "0 m"),
        (8.659e-5, "m", "0.09 mm"),
        (-2e-9, "rad", "0 deg"),
        (math.pi / 6, "rad", "30 deg"),
        (2e-17, "", "0"),
        (0.08, "%", "8 %"),
        (66390.2, "N", "66.39 kN"),
        (11342.9, "kg", "11343 kg"),
        (0.0123, "N m", "0.0123 N m"),
        (3e40, "m", "3e+40 m"),
    ],
)
def test_an_amount_has_a_handy_unit_and_no_noise(value, unit, text):
    assert amount(value, unit) == text


def test_a_users_own_figure_keeps_its_unit_and_its_small_size():
    assert amount(2.5e-7, "m", is_own=True) == "2.5e-07 m"


def test_a_column_shares_its_unit_and_its_decimals():
    heading, cells = column_of("load", [1500.0, 20.0, -1e-20, None], "N")
    assert (heading, [cell.text for cell in cells]) == ("load [kN]", ["1.50", "0.02", "0.00", "none"])


def test_the_energy_account_leaves_noise_out():
    energy = {"drive_work": 4e5, "actuator_work": -1.6e-27, "loss_air": 15.0, "imbalance": 1e-9}
    assert energy_account({"energy": energy, "mass": 1e4}) == {
        "drive_work": 4e5,
        "loss_air": 15,
        "imbalance": 0,
    }


@given(st.integers(2, 3000), st.floats(0, 1), st.sampled_from([5.0, -5.0]))
def test_a_plot_keeps_a_peak_wherever_it_lies(count, share, peak):
    """The samples after the last whole stretch are the ones most easily lost, so one of them is always tried."""
    for place in (round(share * (count - 1)), count - 2):
        load = np.sin(np.arange(count))
        load[place] = peak
        series = xarray.Dataset({"load": ("time", load)}, {"time": np.arange(count, dtype=float)})
        (line,) = time_plot(series, "", "", 1, ["load"], 100)["data"]
        assert (place, peak) in zip(line["x"], line["y"], strict=True)
        assert len(line["x"]) <= 104


def test_a_plot_draws_rounding_noise_as_zero():
    series = xarray.Dataset({"roll": ("time", [1e-17, -3e-15], {"units": "rad"})}, {"time": [0.0, 1.0]})
    assert time_plot(series, "", "deg", math.pi / 180, ["roll"], 100)["data"][0]["y"] == [0, 0]


@pytest.mark.parametrize("tracks", ["links", "band"])
def test_a_peak_has_its_time_and_side_and_a_drawing_of_that_moment(tracks, tmp_path):
    """Only the right track meets the bump, whose top the drawing must show under the wheel that is named."""
    bump = {"kind": "half-round", "at": 3.0, "height": 0.12, "across": [-2, 0]}
    run = grouser.run(plain(), "straight", speed=4, duration=0.8, tracks=tracks, ground={"obstacles": [bump]})
    peak = next(figure.peak for figure in shown_figures(answer_of(run)) if figure.name == "peak_wheel_load")
    loads = run.series.wheel_load_peak_right.sel(time=peak.time, wheel_right=peak.place)
    assert (peak.part, float(loads)) == ("right", run.summary["result"]["peak_wheel_load"])

    frames = json.loads((run.save(tmp_path / "run") / "report.json").read_text())["side_views"]
    (frame,) = (frame for frame in frames if "peak_wheel_load" in frame["peaks"])
    assert frame["time"] == approx(peak.time, abs=0.0026)  # a sample holds the peaks of 2.5 ms either side
    ground = re.search(r' d="M([^"]*)z"', frame["sides"][1]["layers"])[1]
    x, y = np.array([point.split(",") for point in ground.split()], float).T
    # The ground is drawn at points 40 mm apart, from the centre of gravity.
    assert x[y.argmin()] / 1000 == approx(3.12 - float(run.series.x.interp(time=frame["time"])), abs=0.04)


@pytest.mark.parametrize(
    ("trial", "options"), [("drop", {"duration": 1}), ("half-round", {"lowest": 3, "highest": 3.1})]
)
def test_the_side_view_has_the_moment_of_each_peak_acceleration(trial, options, tmp_path):
    run = grouser.run("loader", trial, out=tmp_path, **options)
    drawn = np.array(
        [frame["time"] for frame in json.loads((tmp_path / "report.json").read_text())["side_views"]]
    )
    peaks = [f.peak for f in shown_figures(answer_of(run)) if re.match("peak.*acceleration", f.name)]
    # The watch smooths with two lags of 4 ms, and the record with filters of its own.
    assert peaks and all(np.abs(drawn - peak.time).min() < 0.02 for peak in peaks)


def test_a_search_states_its_rule_its_causes_and_the_attempt_that_is_drawn(cli):
    searched = ("--lowest", "5%", "--highest", "40%", "--resolution", "35%")
    printed = cli("run", "loader", "grade", "--friction", 0.3, *searched, "--out", "run").out
    assert re.search(r"grade limit +5 %", printed) and re.search(r"side slope fails at +40 %", printed)
    summary = json.loads(Path("run/summary.json").read_text())
    assert [(row["varied"], row["value"]) for row in summary["attempts"] if row["recorded"]] == [
        ("grade", 0.05)
    ]
    page = Path("run/report.html").read_text(encoding="utf-8")
    for text in ("A grade is passed if the vehicle climbs 1.5", "The attempt at grade 5 %, which passed"):
        assert text in printed and text in page
    assert "5 <small>%</small></b>grade limit" in page and "It kept sliding" in page

    # The first release did not say which attempt it kept.
    shutil.copytree("run", "earlier")
    for row in summary["attempts"]:
        del row["recorded"]
    Path("earlier/summary.json").write_text(json.dumps(summary))
    assert cli("report", "earlier").status == 0
    is_same = Path("earlier/report.html").read_text(encoding="utf-8") == page
    assert is_same


def test_the_drawing_has_a_true_scale_and_the_driver_sits_in_the_hull(cli):
    assert cli("check", "carrier", "--set", "tracks=band", "--drawing", "carrier.svg").status == 0
    whole = Path("carrier.svg").read_text().split("</svg>")[0]
    length, label = re.search(r'class="scale" d="M[^h]*h(\d+)"[^>]*/><text[^>]*>([^<]*)', whole).groups()
    outline = re.search(r'fill="#b9c4b0"[^>]* d="M([^"]*)z"', whole)[1]
    hull = np.array([point.split(",") for point in outline.split()], float)
    assert label == "1 m"
    assert np.ptp(hull[:, 0]) / float(length) == approx(4.17 + 0.214, abs=0.005)  # it stands a little pitched

    driver = np.array(re.search(r'cx="([^"]*)" cy="([^"]*)"[^>]*/><text[^>]*>driver<', whole).groups(), float)
    edges, to_driver = np.roll(hull, -1, axis=0) - hull, driver - hull
    sides = edges[:, 0] * to_driver[:, 1] - edges[:, 1] * to_driver[:, 0]
    assert abs(np.sign(sides).sum()) == len(hull)  # on the inner side of every edge
    assert 700 < driver[1] - hull[:, 1].min() < 1000  # mm under the roof: a person's sitting height
