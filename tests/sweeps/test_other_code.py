"""Rows from other code never enter a sweep, whether through a worker or through an upgrade."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import manual
import pytest
from distributed.protocol.pickle import dumps
from plans import QUICK, rows, write_plan

import grouser
from grouser.files.version import digest_of_sources, running_code
from grouser.studies.dispatching import dispatch, jobs, worker


@pytest.fixture(scope="module")
def stranger(empty_cluster, tmp_path_factory):
    """The package that the cluster's only worker runs. It has this version's number, and one other soil."""
    package = tmp_path_factory.mktemp("install") / "grouser"
    shutil.copytree(Path(grouser.__file__).parent, package)
    with (package / "library/soils/clay.toml").open("a") as soil:
        soil.write("\n")
    empty_cluster.add_worker(PYTHONPATH=str(package.parent))
    return package


@pytest.mark.parametrize("joins_between_counts", [False, True])
def test_nothing_from_a_worker_with_other_code_is_stored(
    empty_cluster, stranger, cli, monkeypatch, joins_between_counts
):
    if joins_between_counts:
        monkeypatch.setattr(dispatch.Dispatcher, "_count_workers", lambda self: setattr(self, "_threads", 1))
    plan = write_plan(Path("plan.toml"), vary={"speed": [1, 2]})
    outcome = cli("sweep", plan, "--scheduler", empty_cluster.address, "--out", "out")
    assert outcome.status == 2
    assert f"runs other code (sources {digest_of_sources(stranger)})" in outcome.err
    assert f"sources {running_code()})" in outcome.err
    assert list(Path("out/cases").iterdir()) == []


def test_a_worker_that_was_upgraded_without_a_restart_is_refused(empty_cluster, stranger, cli):
    plan = write_plan(Path("plan.toml"), vary={"speed": [1]})
    command = ("sweep", plan, "--scheduler", empty_cluster.address, "--out", "out")
    assert "runs other code" in cli(*command).err
    shutil.copy(Path(grouser.__file__).parent / "library/soils/clay.toml", stranger / "library/soils")
    assert digest_of_sources(stranger) == running_code()
    assert "has had its Grouser changed since it started" in cli(*command).err


@pytest.fixture
def before_the_upgrade(cli, monkeypatch):
    """Runs two cases as other code, and gives the command that would run them again."""
    manual.studies_in_this_process(monkeypatch)
    monkeypatch.setattr("grouser.cli.studies.sweep.start_fork_server", lambda: None)
    command = ("sweep", write_plan(Path("plan.toml"), vary={"speed": [1, 2]}), "--out", "out", "--json")
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "running_code", lambda: "earlier")
        assert cli(*command).json["ran"] == 2
    return command


def stored():
    return {path: path.read_bytes() for path in Path("out").rglob("*.json")}


def test_an_unfinished_sweep_is_not_resumed_after_an_upgrade(before_the_upgrade, cli):
    Path("out/cases/00002.json").unlink()
    before = stored()
    outcome = cli(*before_the_upgrade)
    assert outcome.status == 2
    assert "another version of Grouser computed" in outcome.err
    assert stored() == before
    assert cli("report", "out").status == 0
    assert [row["status"] for row in rows("out")] == ["ok", "pending"]


def test_a_finished_sweep_opens_after_an_upgrade_with_a_warning(before_the_upgrade, cli):
    before = stored()
    outcome = cli(*before_the_upgrade)
    (warning,) = outcome.json["warnings"]
    assert (outcome.status, outcome.json["ran"], outcome.json["statuses"]) == (0, 0, {"ok": 2})
    assert "computed by another version" in warning and warning in outcome.err
    assert stored() == before


def test_an_upgrade_does_not_hide_an_edit_of_the_plan(before_the_upgrade, cli):
    write_plan(Path("plan.toml"), QUICK | {"set": {"vehicle.hull.mass": 3000}}, vary={"speed": [1, 2]})
    assert "differ from the plan in vehicle," in cli(*before_the_upgrade).err
    write_plan(Path("plan.toml"), QUICK | {"duration": 1}, vary={"speed": [1, 2]})
    assert cli(*before_the_upgrade).status == 2


def test_the_folder_names_the_code_of_its_rows(before_the_upgrade):
    manifest = json.loads(Path("out/sweep.json").read_text())
    assert manifest["grouser"] == grouser.__version__
    assert manifest["fingerprint"]["the version of Grouser"] == "earlier"


def test_a_worker_without_these_modules_answers_so_and_does_not_die(empty_cluster):
    """So does one of release 0.1.0. The task is unpickled and run as a worker would do it."""
    script = (
        "import pickle, sys, types, distributed\n"
        "distributed.get_worker = lambda: types.SimpleNamespace(address='there')\n"
        "answer = pickle.load(sys.stdin.buffer)(('', [], []), 'store')\n"
        "print(answer['worker'], isinstance(answer['code'], ImportError))"
    )
    environment = os.environ | {"PYTHONPATH": empty_cluster.without_grouser}
    said = subprocess.check_output(
        [sys.executable, "-c", script], input=dumps(worker.task()), env=environment
    )
    assert said.split() == [b"there", b"True"]
