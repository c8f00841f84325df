"""Reading a plan: the cases that it makes, and what is refused before any of them runs."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plans import QUICK, write_plan

import grouser
from grouser.studies.dispatching.progress import Forecast
from grouser.studies.sweeps.plan import read_plan
from grouser.studies.varying.values import as_numbers

STUDY = Path(__file__).parents[2] / "examples" / "speed-study.toml"
SPEEDS = {"speed": [1, 2]}


def cases(**tables):
    plan = read_plan({"scenario": QUICK, **tables})
    return [plan.values(case) for case in range(1, plan.count + 1)]


def test_the_shipped_study_is_the_manuals(cli):
    plan = read_plan(STUDY)
    assert [tuple(plan.values(case).values()) for case in range(1, plan.count + 1)] == [
        (f"{speed} km/h", f"{amplitude} cm", f"{length} m")
        for speed in (10, 20, 30, 40, 50)
        for amplitude, length in ((3, 5), (4, 7), (5, 9))
    ]
    last = plan.read_case(15)
    assert (last.trial.distance, last.document["ground"]["wavelength"]) == (100, "9 m")
    assert cli("check", STUDY, "--json").json["cases"] == 15


def test_dotted_keys_may_be_quoted_or_not():
    nested = cases(vary={"vehicle": {"hull": {"mass": ["2 t", "3 t"]}}})
    assert nested == cases(vary={"vehicle.hull.mass": ["2 t", "3 t"]})
    assert nested == [{"vehicle.hull.mass": "2 t"}, {"vehicle.hull.mass": "3 t"}]


@pytest.mark.parametrize(
    ("spread", "values"),
    [
        ({"from": "18 km/h", "to": "10 m/s", "count": 3}, ["18 km/h", "27 km/h", "36 km/h"]),
        ({"from": 0, "to": "1 m/s", "count": 2}, ["0 m/s", "1 m/s"]),
        ({"from": 0.01, "to": 10, "count": 4, "scale": "log"}, [0.01, 0.1, 1, 10]),
        ({"from": 60, "to": 66, "count": 4, "scale": "whole"}, [60, 62, 64, 66]),
    ],
)
def test_a_range_is_spread_evenly(spread, values):
    assert [case["speed"] for case in cases(vary={"speed": spread})] == values


@given(samples=st.integers(2, 60), seed=st.integers(0, 2**32 - 2))
def test_a_hypercube_has_one_sample_in_each_stretch_of_each_key(samples, seed):
    between = {"speed": [2, 4], "friction": {"from": 0.01, "to": 1, "scale": "log"}}
    drawn = cases(hypercube={"samples": samples, "seed": seed, "between": between})
    shares = np.array([((case["speed"] - 2) / 2, math.log10(case["friction"]) / 2 + 1) for case in drawn])
    assert (np.arange(samples) == np.sort(np.floor(shares * samples), axis=0).T).all()
    assert drawn == cases(hypercube={"samples": samples, "seed": seed, "between": between})
    assert drawn != cases(hypercube={"samples": samples, "seed": seed + 1, "between": between})


def test_the_keys_of_a_hypercube_are_drawn_apart():
    drawn = cases(hypercube={"samples": 400, "between": {"speed": [0, 1], "friction": [0, 1]}})
    correlation = np.corrcoef([list(case.values()) for case in drawn], rowvar=False)[0, 1]
    assert abs(correlation) < 4 / math.sqrt(400)  # four standard deviations


@pytest.mark.parametrize(
    ("values", "si", "unit"),
    [
        (["36 km/h", 3], [10, 3], "m/s"),
        (["9 t", "500 kg"], [9000, 500], "kg"),
        (["30 kN m/rad"], [30000], "N m/rad"),
        (["60%", 0.1], [0.6, 0.1], ""),
        ([1, 2], [1, 2], None),
    ],
)
def test_values_are_tabled_in_si(values, si, unit):
    numbers = as_numbers(values)
    assert (list(numbers.si), numbers.unit) == (pytest.approx(si), unit)


@pytest.mark.parametrize("values", [["10 deg", 0.3], ["10 deg", "30%"], ["1", "R"], [True, False], [[1, 2]]])
def test_values_of_several_kinds_stay_text(values):
    assert as_numbers(values) is None


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({}, "nothing varies"),
        ({"vari": SPEEDS}, "did you mean 'vary'"),
        ({"vary": SPEEDS, "format": 2}, "upgrade Grouser"),
        ({"vary": {"speed": 3}}, "vary.speed = 3: give a list"),
        ({"vary": {"speed": []}}, "give a list"),
        ({"vary": {"speed": [1, 1]}}, "occurs twice"),
        ({"vary": {"out": ["a", "b"]}}, "cannot vary"),
        ({"vary": {"sped": [1, 2]}}, "did you mean 'speed'"),
        ({"vary": {"speed": [1, "2 kg"]}}, "This is case 2 (speed = '2 kg')"),
        ({"vary": {"vehicle.hull.mass": ["2 t", "-1 t"]}}, "it must be above 0 kg"),
        ({"vary": {"ground": ["flat", "none.csv"]}}, "no such file"),
        ({"vary": {"driveline": ["none-such"]}}, "not among the drivelines"),
        ({"vary": {"until": ["speed > 1", "sped > 1"]}}, "case 2"),
        ({"vary": {"speed": {"from": 1, "to": 2}}}, "count = 5"),
        ({"vary": {"speed": {"from": 1, "count": 2}}}, "to: this is missing"),
        ({"vary": {"speed": {"from": 1, "to": 2, "step": 1}}}, "from, to, count and scale"),
        ({"vary": {"speed": {"from": 10, "to": "50 km/h", "count": 2}}}, "both ends with a unit"),
        ({"vary": {"speed": {"from": 0, "to": 2, "count": 2, "scale": "log"}}}, "cross zero"),
        ({"vary": SPEEDS, "linked": [SPEEDS]}, "varies already"),
        ({"linked": [SPEEDS | {"friction": [1]}]}, "need as many each"),
        ({"hypercube": {"samples": 5, "between": {"speed": [1, 2, 3]}}}, "two ends"),
        ({"hypercube": {"samples": 10**6, "between": SPEEDS}}, "from 2 to 20000"),
        (
            {"vary": {key: list(range(1000)) for key in "abc"}},
            "1,000,000,000 cases, over the limit of 20,000",
        ),
        ({"vary": SPEEDS, "scenario": QUICK | {"out": "x"}}, "no effect in a plan"),
        ({"vary": SPEEDS, "scenario": QUICK | {"replay": True}}, "no effect in a plan"),
        ({"vary": SPEEDS, "scenario": 3}, "give a scenario's file"),
    ],
)
def test_a_bad_plan_is_refused_and_leaves_nothing(cli, tables, said):
    outcome = cli("sweep", write_plan(Path("plan.toml"), **tables), "--out", "out")
    assert (outcome.status, outcome.out) == (2, "")
    assert said in outcome.err
    assert not Path("out").exists()


def test_a_bad_value_is_blamed_on_its_line(cli):
    Path("p.toml").write_text(
        'scenario = {vehicle = "wheel", trial = "straight"}\n[vary]\nspeed = [1, "2 kg"]\n'
    )
    assert "p.toml, line 3: scenario.speed = '2 kg'" in cli("sweep", "p.toml").err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--workers", "0"], "from 1 to 256"),
        (["--workers", "2", "--scheduler", "x"], "remove one"),
        (["--scheduler", "no address"], "give its address"),
        (["--case", "3"], "1 to 2"),
        (["--out", "."], "not a sweep's folder"),
    ],
)
def test_bad_options_are_refused(cli, options, said):
    outcome = cli("sweep", write_plan(Path("plan.toml"), vary=SPEEDS), *options)
    assert outcome.status == 2
    assert said in outcome.err


def test_one_case_runs_alone_into_a_run_folder(cli):
    outcome = cli("sweep", write_plan(Path("plan.toml"), vary=SPEEDS), "--case", 2, "--out", "two", "--json")
    assert (
        outcome.json["result"]
        == grouser.run("quarter-car", "straight", speed=2, duration=0.3).summary["result"]
    )
    assert Path("two/series.csv").is_file()


def test_the_time_left_follows_the_pace_of_the_stage():
    forecast = Forecast()
    assert forecast.time_left(None, 100.0) == ""
    assert forecast.time_left(0.25, 130.0) == "0:01:30 left"
