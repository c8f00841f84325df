"""Sweeps on real schedulers and workers, some of which are killed."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray
from plans import LAW, QUICK, WITH_LAW, rows, write_laws, write_plan

import grouser
from grouser.studies.dispatching import cluster as clusters
from grouser.studies.dispatching import dispatch

COUNT = 6


@pytest.fixture(scope="module")
def study(tmp_path_factory, cluster):
    """Six cases, the third of which can be made to wait, and the folder of an undisturbed sweep of them."""
    root = tmp_path_factory.mktemp("study")
    home = root / "home-only"
    linked = {"speed": [1, 2, 3, 4, 5, 6], LAW: ["calm", "calm", "stall", "calm", "calm", "calm"]}
    write_plan(home / "plan.toml", WITH_LAW | {"ground": "road.csv"}, linked=[linked])
    (home / "road.csv").write_text("0,0\n50,0.2\n")
    write_laws(root).rename(home / "laws.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatch, "_PIECE", 100)  # so that the plugin arrives in pieces
        grouser.sweep(home / "plan.toml", root / "whole", scheduler=cluster.address, plugins=home / "laws.py")
    return root


@pytest.fixture
def gate(study):
    (study / "gate.pid").unlink(missing_ok=True)
    (study / "gate").touch()
    yield study / "gate"
    (study / "gate").unlink(missing_ok=True)


def arguments(study, out):
    return [
        "sweep",
        study / "home-only/plan.toml",
        "--plugin",
        study / "home-only/laws.py",
        "--out",
        out,
        "--json",
    ]


def stalled_process(cluster, gate):
    note = gate.with_suffix(".pid")
    return int(cluster.wait_for(lambda: note.exists() and note.read_text()))


def stored(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("cases/[0-9]*.json")}


def assert_every_row_once(study, folder):
    assert [row["case"] for row in rows(folder)] == [str(case) for case in range(1, COUNT + 1)]
    assert (folder / "cases.csv").read_bytes() == (study / "whole/cases.csv").read_bytes()


def test_a_row_holds_what_a_run_of_its_case_gives(study):
    home, row = study / "home-only", rows(study / "whole")[3]
    alone = grouser.run(
        "quarter-car", "straight", duration=0.3, speed=4, ground=home / "road.csv", set=WITH_LAW["set"]
    )
    assert (row["speed"], row[LAW], row["status"]) == ("4", "calm", "ok")
    assert float(row["result.drive_power [W]"]) == pytest.approx(
        alone.summary["result"]["drive_power"], rel=1e-11
    )
    assert float(row["mean.z [m]"]) == pytest.approx(
        alone.summary["mean"]["z"], rel=1e-11
    )  # 12 digits are written
    with xarray.open_dataset(study / "whole/cases.nc") as cases:
        assert cases["result.drive_power"].sel(case=4) == alone.summary["result"]["drive_power"]
        assert cases["result.drive_power"].units == "W"


def test_a_killed_worker_costs_no_row(study, cluster, gate, tmp_path):
    home = study / "home-only"
    with ThreadPoolExecutor() as pool:
        options = {"scheduler": cluster.address, "plugins": [home / "laws.py"]}
        sweep = pool.submit(grouser.sweep, home / "plan.toml", tmp_path, **options)
        try:
            victim = cluster.workers.pop(stalled_process(cluster, gate))
            victim.kill()
            victim.wait()
        finally:
            gate.unlink()
        assert sweep.result().summary["ran"] == COUNT
    assert_every_row_once(study, tmp_path)


def test_a_killed_sweep_finishes_only_what_is_missing(study, cluster, gate, cli, tmp_path):
    command = [*arguments(study, tmp_path / "out"), "--scheduler", cluster.address]
    with subprocess.Popen([sys.executable, "-m", "grouser", *command]) as sweep:
        try:
            stalled_process(cluster, gate)
            cluster.wait_for(lambda: len(stored(tmp_path / "out")) >= 2)
            assert "another sweep is running" in cli(*command).err
        finally:
            sweep.kill()
    gate.unlink()
    before = stored(tmp_path / "out")
    assert cli(*command).json["ran"] == COUNT - len(before) > 0
    assert stored(tmp_path / "out").items() > before.items()
    assert_every_row_once(study, tmp_path / "out")
    assert cli(*command).json["ran"] == 0


def test_the_local_cluster_is_on_loopback_and_survives_a_kill_and_ctrl_c(study, cluster, gate, cli, tmp_path):
    out = tmp_path / "out"
    (tmp_path / "numba.py").write_text("raise SystemExit")  # the working folder is not searched for modules
    command = [sys.executable, "-P", "-m", "grouser", *arguments(study, out), "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as sweep:
        try:
            first = stalled_process(cluster, gate)
            family = {member.pid: member for member in psutil.Process(sweep.pid).children(recursive=True)}
            sockets = [
                s
                for member in (psutil.Process(sweep.pid), *family.values())
                for s in member.net_connections()
            ]
            assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
            family[first].kill()
            cluster.wait_for(lambda: stalled_process(cluster, gate) != first)
            sweep.send_signal(signal.SIGINT)
            assert "Run the same command" in sweep.communicate(timeout=120)[1]
            assert sweep.returncode == 130
        finally:
            sweep.kill()
    gate.unlink()
    assert rows(out)[2]["status"] == "pending"
    assert cli(*arguments(study, out), "--scheduler", cluster.address).status == 0
    assert_every_row_once(study, out)


def test_a_script_that_does_not_guard_against_being_imported_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(
        "from grouser.studies.dispatching.cluster import local_client\n"
        "open('runs.txt', 'a').write('ran')\n"
        "with local_client(1, 1) as client:\n"
        "    assert client.submit(abs, -1).result() == 1\n"
    )
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=180)
    assert (tmp_path / "runs.txt").read_text() == "ran"


def test_ctrl_c_reaches_a_caller_in_python_once_the_table_is_written(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch.Dispatcher, "_fill", lambda self: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        grouser.sweep({"scenario": QUICK, "vary": {"speed": [1]}}, tmp_path, scheduler=cluster.address)
    assert rows(tmp_path)[0]["status"] == "pending"


def test_a_damaged_case_is_run_again(study, cluster, cli, tmp_path):
    out = shutil.copytree(study / "whole", tmp_path / "out")
    (out / "cases/00002.json").write_text('{"format": 1, "pl')
    assert cli(*arguments(study, out), "--scheduler", cluster.address).json["ran"] == 1
    assert_every_row_once(study, out)


def test_a_changed_plan_is_refused_and_the_folder_stays(study, cli, tmp_path):
    shutil.copytree(study, tmp_path / "copy")
    (tmp_path / "copy/home-only/road.csv").write_text("0,0\n50,0.3\n")
    before = stored(tmp_path / "copy/whole")
    outcome = cli(*arguments(tmp_path / "copy", "copy/whole"))
    assert outcome.status == 2
    assert "has changed since, in ground, the file road.csv;" in outcome.err
    assert stored(tmp_path / "copy/whole") == before


def test_a_case_of_another_plan_or_a_newer_format_is_refused(study, cli, tmp_path):
    path = shutil.copytree(study / "whole", tmp_path / "out") / "cases/00002.json"
    case = json.loads(path.read_text())
    for change, said in (({"plan": "another"}, "not case 2 of the plan"), ({"format": 2}, "upgrade Grouser")):
        path.write_text(json.dumps(case | change))
        assert said in cli(*arguments(study, "out")).err


def test_cases_that_go_wrong_are_rows(cluster, cli):
    linked = {"step_scale": [1, 100, 1], LAW: ["calm", "calm", "faulty"]}
    plan = write_plan(Path("plan.toml"), WITH_LAW | {"duration": 3}, linked=[linked])
    outcome = cli("sweep", plan, "--plugin", write_laws(Path.cwd()), "--scheduler", cluster.address)
    table = rows("runs/plan-sweep")
    assert (outcome.status, [row["status"] for row in table]) == (0, ["ok", "diverged", "failed"])
    assert "ZeroDivisionError" in table[2]["reason"]


def test_cases_with_warnings_are_counted(cluster, cli):
    plan = write_plan(Path("plan.toml"), vary={"step_scale": [1, 1.2]})
    assert "Cases with warnings: 1." in cli("sweep", plan, "--scheduler", cluster.address).out
    assert [(row["status"], bool(row["warnings"])) for row in rows("runs/plan-sweep")] == [
        ("ok", False),
        ("ok", True),
    ]


def test_code_that_is_no_plugin_is_missed_on_the_workers(cluster):
    @grouser.force_law
    def only_here(travel, rate, time):
        return 0.0

    with pytest.raises(grouser.InputError, match="named as a plugin"):
        grouser.sweep({"scenario": WITH_LAW, "vary": {LAW: ["only_here"]}}, scheduler=cluster.address)


def test_a_name_like_a_formula_stays_text_in_the_csv(cluster, cli):
    names = ["=1+1", "<script>alert(1)</script>"]
    plan = write_plan(Path("plan.toml"), vary={"vehicle.name": names})
    assert cli("sweep", plan, "--scheduler", cluster.address, "--out", "out").status == 0
    assert [(row["vehicle.name"], row["vehicle"]) for row in rows("out")] == [("'=1+1",) * 2, (names[1],) * 2]
    with xarray.open_dataset("out/cases.nc") as cases:
        assert list(cases["vehicle"].values) == names


def test_a_rig_is_swept_too(cluster):
    cases = grouser.sweep(
        {"scenario": "capstan", "vary": {"parameters.friction": [0.2, 0.3]}}, scheduler=cluster.address
    ).cases
    exact = np.exp(cases["parameters.friction"].values * np.pi)  # the capstan equation
    assert cases["result.tension_ratio"].values == pytest.approx(exact, rel=0.01)


def test_a_trial_of_several_attempts_is_swept_too(cluster):
    search = {"lowest": "1 m/s", "highest": "4 m/s", "resolution": "1 m/s"}
    plan = {
        "scenario": {"vehicle": "quarter-car", "trial": "half-round", **search},
        "vary": {"height": [0.2]},
    }
    case = grouser.sweep(plan, scheduler=cluster.address).cases.sel(case=1)
    alone = grouser.run("quarter-car", "half-round", height=0.2, **search).summary
    assert len(alone["attempts"]) > 1
    figures = {name: value for name, value in alone["result"].items() if isinstance(value, float | str)}
    assert {name: case[f"result.{name}"].item() for name in figures} == figures != {}


def test_a_scheduler_that_does_not_answer_is_named(cli, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECTING", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = cli(
            "sweep", write_plan(Path("plan.toml"), QUICK, vary={"speed": [1]}), "--scheduler", address
        )
    assert outcome.status == 2
    assert f"--scheduler {address}: no Dask scheduler answers" in outcome.err
