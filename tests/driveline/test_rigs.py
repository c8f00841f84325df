"""The library's rigs, from the command line."""

import math

import pytest
from pytest import approx


@pytest.mark.parametrize(
    ("rig", "expected"),
    [
        ("capstan", {"tension_ratio": approx(math.exp(0.3 * math.pi), rel=1e-3)}),
        ("belt-drive", {"speed_ratio": approx(2, rel=1e-3)}),
        ("hoist", {"lift": approx(1.75), "mechanical_advantage": approx(2)}),
        # The chain carries the engine's 150 N m and -20 N m, but for the few percent that spin its sprocket.
        (
            "half-bike",
            {"drive_tension": approx(150 / 0.04, rel=0.03), "coast_tension": approx(20 / 0.04, rel=0.05)},
        ),
        ("shaft-reduction", {"max_deviation": approx(0, abs=1e-9)}),
    ],
)
def test_rig_runs_reports_and_repeats(cli, tmp_path, rig, expected):
    summary = cli("run", rig, "--out", "run", "--json").json
    assert (summary["status"], summary["warnings"]) == ("ok", [])
    assert {name: summary["result"][name] for name in expected} == expected
    assert summary["energy_residual"] < 1e-3
    assert (tmp_path / "run/report.html").is_file()
    assert cli("check", "run/scenario.toml").status == 0


def test_tension_limit_ends_the_run_with_an_error_and_keeps_the_record(cli, tmp_path):
    outcome = cli("run", "capstan", "--set", "pulleys.pulley.max_tension=200 N", "--out", "run")
    assert outcome.status == 2
    assert "at 5.00" in outcome.err and "the belt at 'pulley' reached its max_tension = 200 N" in outcome.err
    assert float((tmp_path / "run/series.csv").read_text().splitlines()[-1].split(",")[0]) == approx(
        5, abs=0.01
    )


def test_check_prints_the_reduction_of_each_gear(cli):
    table = cli("check", "shaft-reduction", "--json").json["shaft_reduction"]
    assert [row["gear"] for row in table] == [1, 2, 3]
    assert (table[0]["ratio"], table[0]["torque_share_crank"]) == approx((3.1803, 1.13197), rel=1e-5)
    assert "from 1 to 3" in cli("run", "shaft-reduction", "--gear", "4").err
    assert len(cli("check", "maybach", "--json").json["shaft_reduction"]) == 7


def test_capstan_finds_the_slip_at_any_friction_or_says_that_it_did_not(cli):
    summary = cli("run", "capstan", "--set", "parameters.friction=0.6", "--json").json
    assert summary["result"]["tension_ratio"] == approx(math.exp(0.6 * math.pi), rel=2e-3)
    summary = cli("run", "capstan", "--set", "pulleys.pulley.belt=v", "--json").json
    assert "'tension_ratio' has no value" in summary["warnings"][0]


def test_set_reaches_into_the_lists_of_a_network(cli):
    changes = ("--set", "belts.belt.pulleys.2.radius=0.15", "--set", "belts.belt.pulleys.0.radius=50 mm")
    assert cli("run", "belt-drive", *changes, "--json").json["result"]["speed_ratio"] == approx(3, rel=1e-3)
    for change, words in (("2.at=[0.1, 0]", "overlap"), ("3.radius=1", "not a place in a list of 3")):
        error = cli("run", "belt-drive", "--set", f"belts.belt.pulleys.{change}").err
        assert words in error and "--set belts.belt.pulleys." in error


def test_power_of_a_driveline_can_be_set_on_the_bench(cli):
    changes = ("--set", "driveline.parameters.power=100 kW", "--gear", "1", "--duration", "0.1")
    assert cli("run", "maybach", *changes).status == 0
