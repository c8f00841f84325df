"""Whole fits on the simulator, with their cases run in this process."""

import csv
import json
import tomllib
from pathlib import Path

import manual
import numpy as np
import pytest

import grouser

ROLLING = "vehicle.wheels.tire.rolling_resistance"
WEIGHT = 2550 * 9.80665  # N, of quarter-car
SCENARIO = {"vehicle": "quarter-car", "trial": "straight", "duration": 0.2}


@pytest.fixture(autouse=True)
def _here(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("grouser.cli.studies.fit.start_fork_server", lambda: None)
    manual.studies_in_this_process(monkeypatch)


def write_forces(forces, grades=(0, 0.02, 0.04) * 2):
    rows = "".join(f"{grade},{force}\n" for grade, force in zip(grades, forces, strict=True))
    Path("m.csv").write_text("grade,result.drive_force [N]\n" + rows)


def climbing_forces(rolling, grades=(0, 0.02, 0.04) * 2):
    angles = np.arctan(grades)
    return WEIGHT * (rolling * np.cos(angles) + np.sin(angles))


def test_the_command_finds_a_rolling_resistance_and_resumes_and_its_best_scenario_runs(cli):
    write_forces(climbing_forces(0.03) + np.array([10, -10, 5, -10, 10, -5]))
    Path("p.toml").write_text(
        'scenario = { vehicle = "quarter-car", trial = "straight", duration = 0.2 }\nmeasured = "m.csv"\n'
        f"[between]\n{ROLLING} = [0.005, 0.05]\n"
    )
    found = cli("fit", "p.toml", "--out", "f", "--json").json
    # The noise has no mean, and the run's force is that of the formula to a few N.
    assert found["best"][ROLLING] == pytest.approx(0.03, rel=0.01)
    assert 0.3 < found["standard_error"][ROLLING] * WEIGHT / (10 / 2) < 3  # 10 N over the root of four rows
    assert found["rms_error"] < 12 > found["held_out_error"]
    assert found["unfitted_error"] == pytest.approx(0.015 * WEIGHT, rel=0.02)
    assert (found["held_out_rows"], found["ran"]) == (2, found["cases"])
    assert json.loads(Path("f/summary.json").read_text()) == found

    rows = [
        row for row in csv.DictReader(Path("f/fitted.csv").read_text().splitlines()) if row["held_out"] == "1"
    ]
    best = grouser.run("f/best.toml", grade=float(rows[0]["grade"])).summary["result"]["drive_force"]
    misses = [best - float(row["measured.result.drive_force [N]"]) for row in rows]
    assert np.sqrt(np.mean(np.square(misses))) == pytest.approx(found["held_out_error"])
    assert "measured, held out" in Path("f/report.html").read_text(encoding="utf-8")

    assert cli("fit", "p.toml", "--out", "f", "--json").json == found | {"ran": 0}
    printed = cli("fit", "p.toml", "--out", "f").out
    assert all(word in printed for word in ("best", "standard_error", "rms_error", "held_out_error"))
    write_forces(climbing_forces(0.02))
    assert "changed since, in the measurements" in cli("fit", "p.toml", "--out", "f").err


def test_a_history_with_its_own_commands_gives_the_mass():
    commands = [[0, 2], [0.3, 2], [1, 3]]
    series = grouser.run("quarter-car", "straight", speed=commands, set={"vehicle.hull.mass": "2.6 t"}).series
    times = series.time.values[::4]
    columns = [times, np.interp(times, *np.transpose(commands)), series.drive_torque.values[::4] / 1e3]
    columns.append(series.wheel_load.values[::4, 0])
    wheel = series[series.wheel_load.dims[1]].values[0]
    header = f"time,command.speed,drive_torque [kN m],wheel_load.{wheel}"
    np.savetxt("m.csv", np.column_stack(columns), delimiter=",", header=header)
    plan = {"scenario": {"vehicle": "quarter-car", "trial": "straight"}, "measured": "m.csv"}
    found = grouser.fit(plan | {"between": {"vehicle.hull.mass": ["1.5 t", "3 t"]}}, "f")
    assert found.best["vehicle.hull.mass"] == pytest.approx(2600, rel=1e-4)  # there is no noise
    assert found.warnings == []
    assert grouser.run("f/best.toml").summary["mean"]["speed"] == pytest.approx(
        float(series.speed[100:].mean()), rel=0.01
    )


def test_a_bound_a_key_without_effect_and_the_runs_warnings_are_told():
    Path("m.csv").write_text("result.peak_wheel_load [kN]\n" + "90\n91\n89\n90\n")
    scenario = {"vehicle": "quarter-car", "trial": "drop", "duration": 0.4}
    between = {"height": ["5 cm", "10 cm"], "air_density": [1.0, 1.3]}
    found = grouser.fit({"scenario": scenario, "measured": "m.csv", "between": between})
    assert found.best["height"] == pytest.approx(0.1)
    assert found.standard_error["air_density"] is None
    assert "air_density" in found.summary["without_effect"]
    text = " ".join(found.warnings)
    for words in (
        "held by its upper bound, 10 cm",
        "not determine air_density",
        "still bouncing",
        "too few rows",
    ):
        assert words in text


@pytest.mark.parametrize(("own", "is_kept"), [(0.8, True), (0.02, False)])
def test_a_key_without_effect_stays_as_it_was_if_that_fits_as_well(own, is_kept):
    """Any friction that holds the wheel on the grade gives the same force."""
    write_forces(climbing_forces(0.03) + np.array([10, -10, 5, -10, 10, -5]))
    between = {ROLLING: [0.005, 0.05], "friction": [0.5, 1.2]}
    found = grouser.fit(
        {"scenario": SCENARIO | {"friction": own}, "measured": "m.csv", "between": between}, "f"
    )
    assert found.summary["without_effect"] == ["friction"]
    assert found.summary["kept"] == ["friction"] * is_kept
    written = tomllib.loads(Path("f/best.toml").read_text())["friction"]
    assert written == pytest.approx(found.best["friction"])
    assert (written == own) == is_kept


def test_keys_that_are_kept_at_their_defaults_report_no_other_value():
    """Nothing moves the vehicle sideways in a drop, so no key can matter."""
    Path("m.csv").write_text("time,y\n" + "".join(f"0.0{i},{(-1) ** i * 0.1}\n" for i in range(8)))
    scenario = {"vehicle": "quarter-car", "trial": "drop", "height": 0.5, "soil": "dry-sand"}
    between = {"soil.shear_deformation": ["10 mm", "80 mm"], "soil.slip_sinkage": [0.0, 0.3]}
    between["vehicle.wheels.axles.damping_ratio"] = [0.1, 0.9]
    found = grouser.fit({"scenario": scenario, "measured": "m.csv", "between": between})
    assert (list(found.best.values()), found.settings) == ([0.025, None, 0.3], {})
    assert "its default" in repr(found)


def test_the_fitted_table_gives_its_inputs_as_numbers_in_si():
    Path("m.csv").write_text("speed [km/h],grade [%],result.drive_force\n18,-1,150\n18,2,900\n")
    grouser.fit({"scenario": SCENARIO, "measured": "m.csv", "between": {ROLLING: [0.005, 0.05]}}, "f")
    rows = list(csv.DictReader(Path("f/fitted.csv").read_text().splitlines()))
    assert [(row["speed [m/s]"], row["grade"]) for row in rows] == [("5", "-0.01"), ("5", "0.02")]


def test_a_row_that_always_fails_ends_the_fit_and_is_named():
    Path("m.csv").write_text("speed,result.drive_force\n2,400\n0,400\n")
    plan = {"scenario": SCENARIO, "measured": "m.csv", "between": {ROLLING: [0.005, 0.05]}}
    with pytest.raises(grouser.InputError, match=r"For line 3, it gives no result\.drive_force"):
        grouser.fit(plan)


def test_a_bad_input_in_a_late_row_is_refused_before_any_case_runs():
    Path("m.csv").write_text("soil,result.drive_force\nclay,400\nclya,400\n")
    plan = {"scenario": SCENARIO, "measured": "m.csv", "between": {ROLLING: [0.005, 0.05]}}
    with pytest.raises(grouser.InputError, match=r"(?s)column 1 .*clya.*No case was run"):
        grouser.fit(plan, "f")
    assert not Path("f").exists()
