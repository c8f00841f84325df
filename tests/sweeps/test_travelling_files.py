"""Each file that a case reads goes to the workers, and counts as part of the plan."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from plans import QUICK, fingerprint, write_plan
from terrain_files import plate, write_obj, write_tiff

import grouser
from grouser.files.library import SHIPPED
from grouser.scenario.run import read_run, run_scenario
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.sweeps.plan import read_plan

EXAMPLES = Path(__file__).parents[2] / "examples"
SLOPE = np.tile(np.arange(40.0) / 100, (40, 1))


def write_grid(path, values):
    rows = "\n".join(" ".join(map(str, row)) for row in values)
    path.write_text(f"ncols 40\nnrows 40\nxllcorner 500000\nyllcorner 4000000\ncellsize 1\n{rows}\n")
    path.with_suffix(".prj").write_text("EPSG:32613")


@pytest.fixture
def project(tmp_path):
    """A vehicle with its own component and tire table, in another folder than the plan's."""
    root = tmp_path / "project"
    for folder in ("car/components", "study/tiles", "study/other"):
        (root / folder).mkdir(parents=True)
    car = (SHIPPED / "vehicles/quarter-car.toml").read_text()
    (root / "car/car.toml").write_text(car.replace('"independent-axle"', '"own-axle"'))
    (root / "car/components/own-axle.toml").write_text(
        'extends = "independent-axle"\n[bodies.left]\nat = [0.009000, 0, 0]\n'
    )
    study = root / "study"
    shutil.copy(EXAMPLES / "tires/family.csv", study)
    shutil.copy(EXAMPLES / "tires/truck.tir", study)
    shutil.copy(SHIPPED / "soils/rubicon-sandy-loam.toml", study / "loam.toml")
    (study / "speeds.csv").write_text("0,1\n1,2\n")
    (study / "road.csv").write_text("0,0\n50,0.2\n")
    (study / "other/road.csv").write_text("0,0\n50,0.4\n")
    (study / "other/ground.toml").write_text('kind = "profile"\nleft = "road.csv"\nright = "../road.csv"\n')
    write_grid(study / "hill.asc", SLOPE)
    write_grid(study / "classes.asc", np.ones((40, 40), int))
    write_tiff(study / "tiles/west.tif", SLOPE)
    write_tiff(study / "tiles/east.tif", SLOPE + 0.4, west=40)
    write_obj(study / "plate.obj", [plate(-30, 30, -30, 30)])
    scenario = QUICK | {"vehicle": "../car/car.toml", "speed": "speeds.csv"}
    (study / "scenario.toml").write_text(tomli_w.dumps(scenario))
    return root


# With a start, since choosing one takes seconds.
HILL = {"file": "hill.asc", "start": [500020, 4000020], "heading": 0}
MAPPED = {"base": "loam.toml", "map": {"file": "classes.asc", "classes": {"1": "clay"}}}
TABLE = {"vehicle.wheels.tire.model": ["table"], "vehicle.wheels.tire.table": ["family.csv"]}


@pytest.mark.parametrize(
    ("vary", "files"),
    [
        ({"ground": ["other/ground.toml"]}, ["road.csv", "road.csv"]),
        ({"ground": ["hill.asc"]}, ["hill.asc", "hill.prj"]),
        ({"ground": ["tiles"]}, ["east.tif", "west.tif"]),
        ({"ground": [{"file": "plate.obj", "unit": "m", "up": "z"}]}, ["plate.obj"]),
        ({"soil": ["loam.toml"], "vehicle.wheels.tire.pressure": ["2.6 bar"], **TABLE}, ["family.csv"]),
        ({"vehicle.wheels.tire.file": ["truck.tir"]}, ["truck.tir"]),
        ({"ground": [HILL], "soil": [MAPPED]}, ["classes.asc", "classes.prj", "hill.asc", "hill.prj"]),
    ],
    ids=["profiles", "side file", "folder", "mesh", "tire table", "tire file", "soil map"],
)
def test_a_case_runs_the_same_from_what_was_sent_alone(project, tmp_path, vary, files):
    plan = read_plan(write_plan(project / "study/plan.toml", "scenario.toml", vary=vary))
    at_home = run_scenario(plan.read_case(1)).summary
    with tempfile.TemporaryFile() as spool:
        jobs = Jobs(plan, [], spool, lambda *_: None)
        job = jobs[1]
    assert {Path(name).name for name in job.needs} == {*files, "speeds.csv"}
    away = tmp_path / "away"
    for name in job.needs:
        (away / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(jobs.inputs.by_name[name].path, away / name)
    shutil.rmtree(project)
    (away / "case.toml").write_text(job.scenario)
    summary = run_scenario(read_run(away / "case.toml", None, [])).summary
    assert summary["status"] == "ok"
    assert (summary["result"], summary["mean"]) == (at_home["result"], at_home["mean"])


def test_routes_and_saved_states_are_part_of_the_plan(tmp_path):
    (tmp_path / "route.csv").write_text("x,y\n0,0\n20,0\n40,5\n")
    grouser.run("quarter-car", "straight", duration=0.1, out=tmp_path / "first")
    for scenario, vary, file in (
        ({"vehicle": "loader", "trial": "route"}, {"route": ["route.csv"]}, "route.csv"),
        (QUICK, {"start_from": ["first"]}, "state.npz"),
    ):
        assert f"the file {file}" in fingerprint(write_plan(tmp_path / "plan.toml", scenario, vary=vary))


@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("car/car.toml", "2300 kg", "2400 kg", "vehicle"),
        ("car/components/own-axle.toml", "9000", "8000", "vehicle"),
        ("study/scenario.toml", "0.3 s", "0.4 s", "duration"),
        ("study/speeds.csv", "1,2", "1,3", "the file speeds.csv"),
        ("study/hill.prj", "32613", "32614", "the file hill.prj"),
        ("study/plan.toml", "0.7", "0.6", "what varies"),
    ],
)
def test_a_change_to_any_file_changes_the_plan(project, file, old, new, part):
    vary = {"ground": [HILL], "friction": [0.7]}
    plan = write_plan(project / "study/plan.toml", "scenario.toml", vary=vary)
    before = fingerprint(plan)
    (project / file).write_text((project / file).read_text().replace(old, new))
    assert fingerprint(plan)[part] != before[part]


def test_comments_and_moving_the_files_change_nothing(project, tmp_path, monkeypatch):
    plan = write_plan(project / "study/plan.toml", "scenario.toml", vary={"ground": [HILL, "tiles"]})
    before = fingerprint(plan)
    for path in (plan, project / "car/car.toml"):
        path.write_text("# A remark.\n" + path.read_text())
    monkeypatch.chdir(project.rename(tmp_path / "moved") / "car")
    assert fingerprint("../study/plan.toml") == before
