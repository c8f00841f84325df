"""Optimising real runs, from the command line and from Python."""

import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import manual
import psutil
import pytest
from browser import chromium, needs_chromium, opened
from plans import QUICK, write_plan
from pytest import approx

import grouser
from grouser.studies.dispatching.workers import WorkerPool

FASTEST = {
    "maximize": "result.mean_speed",
    "subject_to": ["result.drive_power < 3 kW"],
    "between": {"speed": ["2 m/s", "15 m/s"]},
}
MASS = {"vehicle.hull.mass": ["2 t", "3 t"]}


@pytest.fixture
def here(cli, monkeypatch):
    """Runs `grouser optimize` on a plan with these tables, with its cases in this process."""
    manual.studies_in_this_process(monkeypatch)
    monkeypatch.setattr("grouser.cli.studies.optimize.start_fork_server", lambda: None)
    return lambda *options, **tables: cli(
        "optimize", write_plan(Path("p.toml"), **tables), "--out", "out", *options
    )


def test_it_lands_on_its_constraint_and_the_best_scenario_runs_anywhere(here, cli, tmp_path):
    Path("road.csv").write_text("x,z\n-50,0\n0,0\n100,0\n")
    found = here("--json", scenario=QUICK | {"ground": "road.csv"}, **FASTEST, budget=16).json
    assert 2990 < found["constraints"]["result.drive_power < 3 kW"] < 3000
    assert found["best"]["speed"] == approx(found["objective"], rel=0.01)
    Path("road.csv").unlink()
    moved = shutil.move("out", tmp_path / "moved")
    assert grouser.run(moved / "best.toml").summary["result"]["mean_speed"] == found["objective"]
    with (moved / "designs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["feasible"] for row in rows] == [
        str(int(float(r["result.drive_power [W]"]) < 3000)) for r in rows
    ]


def test_a_folder_goes_on_with_a_greater_budget_and_refuses_other_changes(here):
    assert here("--json", **FASTEST, budget=2).json["ran"] == 2
    assert here("--json", **FASTEST, budget=3).json["ran"] == 1
    for change, part in (
        ({"between": {"speed": ["3 m/s", "14 m/s"]}}, "[between]"),
        ({"subject_to": ["result.drive_power < 4 kW"]}, "subject_to"),
        ({"scenario": QUICK | {"duration": 0.4}}, "duration"),
        ({"seed": 1}, "seed"),
    ):
        outcome = here(**FASTEST | change, budget=3)
        assert outcome.status == 2 and f"changed since, in {part}" in outcome.err
    assert Path("out/optimum.json").exists()


def test_designs_that_cannot_be_built_or_get_stuck_are_infeasible(here):
    found = here("--json", minimize="mass", between={"vehicle.hull.mass": ["-1 t", "3 t"]}, budget=8).json
    assert found["statuses"]["failed"] == 2 and found["best"]["vehicle.hull.mass"] > 0
    shutil.rmtree("out")
    weak = QUICK | {
        "duration": 7,
        "speed": 0.3,
        "ground": {"obstacles": {"kind": "step", "at": 0.7, "height": 1}},
    }
    outcome = here(scenario=weak, minimize="mass", between=MASS, budget=2)
    assert (
        outcome.status == 0
        and "No feasible design was found" in outcome.out
        and "2 ended as stuck" in outcome.out
    )
    assert not Path("out/best.toml").exists()


def test_the_warnings_of_the_best_run_are_passed_on(here):
    outcome = here(scenario=QUICK | {"distance": 50}, minimize="mass", between=MASS, budget=2)
    assert "Warning: The best design's run warns: The run ended after" in outcome.out


@pytest.mark.parametrize(("distance", "warns"), [(18, True), (36, False)])
def test_a_run_that_ends_just_beyond_a_lead_in_draws_a_warning(here, distance, warns):
    heights = [f"{x},{0.01 * (x > 14) * (x % 2)}" for x in range(60)]
    Path("road.csv").write_text("\n".join(["x,z", *heights]))
    scenario = {"vehicle": "quarter-car", "trial": "straight", "speed": 10, "distance": distance}
    scenario["ground"] = "road.csv"
    found = here("--json", scenario=scenario, minimize="result.absorbed_power", between=MASS, budget=1).json
    assert any("m of uneven ground, after 1" in warning for warning in found["warnings"]) == warns


@pytest.mark.parametrize(
    ("keys", "extra"),
    [({"weights": {"heavy": 3}}, 75), ({"combine": "worst"}, 100), ({"minimize": "light: mass"}, 0)],
)
def test_scenarios_are_combined_as_the_plan_says(here, keys, extra):
    scenarios = {"light": {}, "heavy": {"vehicle.wheels.axles.hub_mass": "200 kg"}}
    plan = {"minimize": "mass", "subject_to": ["mass < 9 t"], "between": MASS, "budget": 1} | keys
    found = here("--json", scenarios=scenarios, **plan).json
    light = found["best"]["vehicle.hull.mass"] + 250
    assert (found["objective"], found["constraints"]["mass < 9 t"]) == approx((light + extra, light + 100))
    assert found["files"] == ["best-light.toml", "best-heavy.toml"]


def test_ctrl_c_leaves_a_report_and_the_same_command_finishes(here, monkeypatch):
    run = WorkerPool.run
    with monkeypatch.context() as patch:
        patch.setattr(
            WorkerPool, "run", lambda pool, jobs, cases, *rest: run(pool, jobs, cases[:1], *rest) or True
        )
        stopped = here("--json", **FASTEST, budget=2)
    assert (stopped.status, stopped.json["status"]) == (130, "interrupted")
    assert "has not finished" in Path("out/report.html").read_text(encoding="utf-8")
    assert here("--json", **FASTEST, budget=2).json["ran"] == 1


def test_workers_and_a_kill_do_not_change_the_answer(here):
    here(**FASTEST, budget=12)
    command = [sys.executable, "-m", "grouser", "optimize", "p.toml", "--out", "killed", "--workers", "2"]
    with subprocess.Popen(command) as study:
        while study.poll() is None and len(list(Path("killed/cases").glob("[0-9a-f]*"))) < 5:
            time.sleep(0.02)
        for process in (psutil.Process(study.pid), *psutil.Process(study.pid).children(recursive=True)):
            process.kill()
    assert not Path("killed/optimum.json").exists()
    found = grouser.optimize("p.toml", "killed")
    assert found.summary["ran"] <= 7
    assert found.designs["result.mean_speed"].where(found.designs.feasible).max() == found.objective
    for name in ("designs.csv", "optimum.json", "best.toml"):
        assert Path("killed", name).read_bytes() == Path("out", name).read_bytes()


@needs_chromium
def test_the_report_of_two_objectives_shows_the_front_the_history_and_which_keys_matter(here, cli):
    between = FASTEST["between"] | {"<b>": {"from": "-0.5 t", "to": "3 t", "keys": list(MASS)}}
    outcome = here(maximize="result.mean_speed", minimize="result.drive_power", between=between, budget=12)
    front = json.loads(Path("out/optimum.json").read_text())["front"]
    assert "Pareto front" in outcome.out and len(front) > 2
    Path("out/report.html").unlink()
    assert cli("report", "out").status == 0
    with chromium() as browser, opened(browser, "out/report.html") as page:
        titles = page.locator("h2").all_inner_texts()
        assert {"Pareto front", "History of result.mean_speed", "Which keys matter"} <= set(titles)
        assert "result.drive_power against <b>" in titles
        assert page.locator("tr.marked").count() == len(front)
        assert page.evaluate("plot0.data[0].x") == approx([design["objective"][0] for design in front])
