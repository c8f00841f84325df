"""Reading the plan of an optimisation, and refusing a bad one before any case runs."""

from pathlib import Path

import pytest
from plans import QUICK, write_plan
from pytest import approx

from grouser.files.documents import Source
from grouser.studies.optimising.plan import read_optimization
from grouser.studies.varying.between import list_warnings
from grouser.studies.varying.plan import PlanScenario
from grouser.trials.registry import TRIALS
from grouser.trials.user_trials import register

PLAN = {"maximize": "result.mean_speed", "between": {"speed": ["2 m/s", "15 m/s"]}}
TWO = {"light": {"vehicle.hull.mass": "2 t"}, "heavy": {"vehicle": {"hull": {"mass": "3 t"}}}}


def read(**tables):
    return read_optimization({"scenario": QUICK, **PLAN, **tables}, lambda stage, share: None)


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"between": {"speed": ["50 km/h", "10 m/s"]}}, "wrong order"),
        ({"between": {"speed": ["2 kg", "15 kg"]}}, "wrong kind of unit"),
        ({"between": {"speed": ["2 m/s", "15 kg"]}}, "wrong kind of unit"),
        ({"between": {"speed": [2, 2]}}, "both ends are the same"),
        ({"between": {"speed": [1, 2, 3]}}, "the lower and the upper bound"),
        ({"between": {"speed": {"from": 1, "to": 2, "count": 3}}}, "from, to, scale and keys"),
        ({"between": {"speed": [1, 2], "v": {"from": 1, "to": 2, "keys": ["speed"]}}}, "varies already"),
        ({"between": {"vehicle.hull.mas": ["1 t", "2 t"]}}, "did you mean 'mass'"),
        ({"between": {}}, "this is empty"),
        ({"maximize": "result.mean_sped"}, "did you mean 'result.mean_speed'"),
        ({"maximize": "drive_power"}, "did you mean 'result.drive_power'"),
        ({"maximize": "result.grade_limit"}, "no run of this scenario gives"),
        ({"maximize": "finish.time"}, "no run of this scenario gives"),
        ({"maximize": "result.equivalent_load.wheel_load"}, "add fatigue = true"),
        (
            {"maximize": "result.equivalent_load.pin_force", "scenario": QUICK | {"fatigue": True}},
            "choose from result.equivalent_load.wheel_load",
        ),
        ({"maximize": "result.point"}, "is text"),
        ({"maximize": "2 * mass"}, "name one figure"),
        ({"maximize": []}, "there is no objective"),
        ({"minimize": "result.mean_speed"}, "an objective already"),
        ({"minimize": ["mass", "step"]}, "there may be two"),
        ({"subject_to": ["result.drive_powr < 3 kW"]}, "did you mean 'result.drive_power'"),
        ({"subject_to": ["result.drive_power < 3 kN"]}, "wrong kind of unit"),
        ({"subject_to": ["result.drive_power == 3 kW"]}, "only a count"),
        ({"subject_to": ["1 kW < result.drive_power < 3 kW"]}, "an entry of its own"),
        ({"subject_to": ["__import__('os').getpid() > 0"]}, "name one figure"),
        ({"subject_to": ["hevy: mass < 3 t"], "scenarios": TWO}, "did you mean 'heavy'"),
        ({"scenarios": {"slow": {"speed": 1}}}, "varies already"),
        ({"scenarios": TWO, "weights": {"hevy": 2}}, "did you mean 'heavy'"),
        ({"combine": "worst"}, "no effect without [scenarios]"),
    ],
)
def test_a_bad_plan_is_refused_and_leaves_nothing(cli, monkeypatch, tables, said):
    monkeypatch.setattr("grouser.cli.studies.optimize.start_fork_server", lambda: None)
    outcome = cli("optimize", write_plan(Path("plan.toml"), **PLAN | tables), "--out", "out")
    assert (outcome.status, outcome.out) == (2, "")
    assert said in outcome.err and "plan.toml" in outcome.err
    assert not Path("out").exists()


def test_bounds_and_limits_are_read_in_si():
    both = {"from": "1 deg", "to": "0.1 rad", "keys": ["grade", "side_slope"]}
    plan = read(
        scenario=QUICK | {"vehicle": "loader"},
        between={"speed": ["3.6 km/h", "10 m/s"], "tilt": both},
        subject_to=["abs(mean.pitch) <= 2 deg", "tooth_skips = 0", "energy_residual < 1%"],
    )
    assert [(key.low, key.high) for key in plan.problem.variables] == [
        approx((1, 10)),
        approx((0.0174533, 0.1)),
    ]
    assert [goal.limit for goal in plan.problem.constraints] == approx([0.0349066, 0, 0.01])
    assert plan.cases([5.0, 0.0174532925199])[""].values == {
        "speed": "18 km/h",
        "grade": "1 deg",
        "side_slope": "1 deg",
    }


def test_only_a_key_that_counts_is_whole():
    plan = read(between={"speed": [2, 15], "ground.roughness.seed": [0, 9]}, scenario=QUICK | {
        "ground": {"roughness": {"iso_class": "A"}}
    })  # fmt: skip
    assert [key.scale for key in plan.problem.variables] == ["linear", "whole"]


def test_the_figures_of_a_search_a_rig_and_a_trial_of_ones_own_are_known(monkeypatch):
    def late(simulation):
        simulation.step(0.1)
        return {"sag": (3, "mm")}

    monkeypatch.setitem(TRIALS, "late", TRIALS["straight"])  # so that it is removed again
    del TRIALS["late"]
    mass = {"vehicle.hull.mass": ["2 t", "3 t"]}
    for scenario, between, figure, unit in (
        ({"vehicle": "quarter-car", "trial": "half-round"}, mass, "result.speed_limit", "m/s"),
        ({"vehicle": "quarter-car", "trial": register(late)}, mass, "result.sag", "m"),
        ("hoist", {"duration": ["1 s", "2 s"]}, "result.lift", "m"),
    ):
        assert read(scenario=scenario, between=between, maximize=figure).problem.figures[0].unit == unit


def test_one_value_in_place_of_unequal_ones_draws_a_warning():
    dampers = "vehicle.track.suspension.damping"
    scenario = PlanScenario.of(Source("plan", {"scenario": {"vehicle": "carrier", "trial": "straight"}}))
    (warning,) = list_warnings(scenario, {dampers: "3000 N m s/rad", "vehicle.track.tension": "20 kN"})
    assert "500 N m s/rad, 1200 N m s/rad in the scenario" in warning and f'"{dampers}.0"' in warning
    assert not list_warnings(scenario, {f"{dampers}.0": "3000 N m s/rad"})


def test_check_counts_the_cases(cli):
    checked = cli("check", write_plan(Path("plan.toml"), **PLAN, scenarios=TWO), "--json").json
    assert (checked["designs"], checked["cases"]) == (24, 48)
