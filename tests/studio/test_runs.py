"""Runs in the studio: the same as on the command line, whoever watches and however slowly."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sessions import ScriptedLine, viewing
from studios import serving

import grouser
from grouser.cli.options import overrides_from
from grouser.files import library
from grouser.numerics.channels import Channel
from grouser.results.live.traces import Traces
from grouser.results.storage.stored import read_run_folder
from grouser.studio.running import run_job
from grouser.studio.running.broadcast import Timekeeper
from grouser.studio.running.request import RunRequest, read_origin


def history(posts, name, side):
    names = [channel["name"] for channel in posts["channels"]["channels"]]
    count, block = posts["bins"]["count"], posts["channels"]["block"]
    blocks = [posts[f"samples/{index}"][side] for index in range(-(-count // block))]
    return np.concatenate(blocks).reshape(-1, len(names))[:count, names.index(name)]


def test_the_shown_command_gives_the_summary_of_the_watched_run(studio, cli, monkeypatch):
    name = "-the 'new' $one.toml"
    shutil.copy(library.find("vehicles", "carrier"), studio.folder / name)
    options = {
        "vehicle.hull.mass": "9 t",
        "speed": [["0 s", "10 km/h"], [1, 3.5]],
        "soil": "dry-sand",
        "ground": {"roughness": {"iso_class": "D"}},
        "distance": 2.5,
    }
    started = studio.post(
        "/api/runs/start", path=name, trial="steer", options=options, pace=2, is_paused=True
    ).json
    with viewing(studio, "runs", started["path"]) as deaf:  # This page takes nothing while the run goes on.
        with viewing(studio, "runs", started["path"]) as viewer:
            viewer.send("pause", is_paused=False)
            assert viewer.ending()["type"] == "done"
        for _ in range(4):
            deaf.socket.recv(180)  # s; only a failure waits this long
        with pytest.raises(TimeoutError):
            deaf.socket.recv(0)
    watched = read_run_folder(studio.folder / started["path"])

    monkeypatch.chdir(studio.folder)
    repeated = cli(*shlex.split(started["command"])[1:], "--json").json
    assert repeated | {"cpu_time": 0} == watched.summary | {"cpu_time": 0}
    assert repeated["mass"] > 9000

    with viewing(studio, "runs", started["path"]) as late:  # as after a reload
        late.ending()
    for posts in (viewer.posts, late.posts):
        assert posts["frame"]["time"] == pytest.approx(repeated["simulated_time"], abs=0.005)  # a sample
        assert history(posts, "speed", "highs") == pytest.approx(watched.series.speed.values, rel=1e-6)
        assert history(posts, "link_tension_left", "highs").max() == watched.series.link_tension_left.max()
        tiles = [posts[key] for key in posts["tiles"]["keys"]]
        deepest = max(tile["depths"].max() for tile in tiles if "depths" in tile)
        assert deepest == pytest.approx(float(watched.ruts.depth.max()), rel=1e-5)  # single precision

    listed = {run["path"]: run for run in studio.get("/api/runs").json}
    own = listed.pop(started["path"])
    (other,) = (run for path, run in listed.items() if path.startswith("runs/"))
    assert own["request"] == {"path": name, "trial": "steer", "options": options} and other["request"] is None
    assert own["figures"] == other["figures"] and own["warnings"] == repeated["warnings"]
    assert own["figures"][0]["text"] == f"{repeated['result']['yaw_rate']:.4f} rad/s"


def test_a_job_that_dies_is_reported(studio):
    started = studio.post("/api/runs/start", path="capstan", is_paused=True).json
    with viewing(studio, "runs", started["path"]) as viewer:
        assert [run["path"] for run in studio.get("/api/runs/going").json] == [started["path"]]
        for job in psutil.Process(studio.process.pid).children():
            job.kill()
        assert viewer.ending()["crashed"] and "ended unexpectedly" in viewer.ending()["message"]


def test_a_server_that_is_stopped_keeps_the_record_of_a_run(tmp_path):
    with serving(tmp_path) as first:
        path = first.post("/api/runs/start", path="capstan", options={"duration": 600}, pace=1).json["path"]
        with viewing(first, "runs", path) as viewer:
            viewer.until(lambda: viewer.state.get("time"))
            viewer.send("pause", is_paused=True)
            viewer.until(lambda: viewer.state.get("is_paused"))
    kept = read_run_folder(tmp_path / path)
    assert kept.summary["status"] == "interrupted" and kept.summary["stop"]["time"] >= viewer.state["time"]
    assert read_origin(tmp_path / path).options == {"duration": 600}


@pytest.mark.parametrize(
    ("address", "body", "status"),
    [
        ("runs/start", {"path": "../a.toml"}, 403),
        ("runs/start", {"path": "demo", "options": {"out": "elsewhere"}}, 400),
        ("runs/start", {"path": "demo", "options": {"speed": None}}, 400),
        ("runs/start", {"path": "demo", "plugin": "a.py"}, 400),
        ("runs/start", {"path": "demo", "pace": 0}, 400),
        ("runs/replay", {"path": "../run"}, 403),
        ("runs/compare", {"paths": ["runs/a", "../b"]}, 403),
        ("drives/start", {"path": "../a.toml"}, 403),
        ("drives/save", {"journal": "../a", "name": "b"}, 400),
        ("drives/save", {"journal": "a", "name": "b"}, 404),
        ("drives/start", {"path": "demo", "options": {"out": "elsewhere"}}, 400),
    ],
)
def test_a_bad_request_starts_nothing(studio, address, body, status):
    assert studio.post(f"/api/{address}", **body).status == status


def run_here(line, path, trial=None, **options):
    run_job.run(line, {"path": path, "trial": trial, "options": options}, "run", None, False)
    return json.loads(Path("run/summary.json").read_text())


def test_a_search_counts_its_attempts_and_a_cancel_keeps_those_so_far(cli):
    orders = [{"type": "cancel"}]
    line = ScriptedLine(lambda line: orders.pop() if orders and line.state.get("attempt") == 2 else None)
    summary = run_here(line, "carrier", "grade", tracks="band", slope="climb")
    stages = list(dict.fromkeys((state["stage"].split()[0], state["attempt"]) for state in line.states))
    assert [stage for stage in stages if stage[0] != "Compiling"] == [
        ("Reading", 0),
        ("Settling", 1),
        ("Running", 1),
        ("Settling", 2),
        ("Writing", 1),
    ]
    assert summary["status"] == "interrupted" and len(summary["attempts"]) == 1


@pytest.mark.parametrize("arguments", [("capstan",), ("carrier", "harmonic-load"), ("truck", "modes")])
def test_rigs_stands_and_wheels_are_shown(cli, arguments):
    options = {"tracks": "band", "until": "time > 1.2 s"} if "carrier" in arguments else {}
    summary = run_here(line := ScriptedLine(), *arguments, **options)
    assert summary | {"cpu_time": 0} == grouser.run(*arguments, **options).summary | {"cpu_time": 0}
    series = read_run_folder(Path("run")).series
    assert history(line.posts, "drive_work", "highs").max() == pytest.approx(float(series.drive_work.max()))
    assert ("frame" in line.posts) == (summary["trial"] != "rig")


def test_a_run_that_was_replaced_has_no_origin(cli):
    run_here(ScriptedLine(), "capstan", duration=0.1)
    assert read_origin(Path("run")).command() == "grouser run capstan --duration 0.1"
    cli("run", "capstan", "--duration", "0.2", "--out", "run")
    assert read_origin(Path("run")) is None


def test_a_run_that_diverges_while_it_is_watched_is_kept(cli):
    run_job.run(
        line := ScriptedLine(),
        {"path": "carrier", "trial": "straight", "options": {"step_scale": 4}},
        "run",
        100,
        False,
    )
    assert read_run_folder(Path("run")).summary["status"] == "diverged"
    assert np.isfinite(line.posts["frame"]["offsets"]).all()
    assert any("above the stable bound" in warning for warning in line.state["warnings"])


VALUES = st.recursive(
    st.booleans() | st.integers(-(2**62), 2**62) | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@given(VALUES | st.sampled_from(["1", "true", "'a'", "[1]", "1979-05-27", "a # b", "2 # m", " a", ""]))
def test_the_command_line_reads_back_any_value(value):
    words = shlex.split(RunRequest(path="demo", options={"a.b": value}).command())
    (override,) = overrides_from({}, {}, [words[-1]])
    assert words[:-1] == ["grouser", "run", "demo", "--set"]
    assert (override.path, override.value, type(override.value)) == (("a", "b"), value, type(value))


def test_the_plots_keep_every_peak_of_a_long_run_in_a_fixed_room():
    random = np.random.default_rng(1)
    samples, traces, posts = (
        random.normal(size=20_000).astype(np.float32),
        Traces([Channel("a", "")], 100),
        {},
    )
    for batch in np.split(samples, np.unique(random.integers(1, len(samples), 60))):
        traces.add({"a": batch})
        posts |= traces.changes()
    posts |= traces.opening()
    assert posts["bins"] == {"count": 625, "seconds": 0.32} and len(posts) <= 34
    assert np.array_equal(history(posts, "a", "highs"), samples.reshape(-1, 32).max(axis=1))
    assert np.array_equal(history(posts, "a", "lows"), samples.reshape(-1, 32).min(axis=1))


def test_the_pace_is_kept_and_a_slow_machine_is_measured_as_slow():
    now = [100.0]
    keeper = Timekeeper(lambda: now[0])
    keeper.start(10.0, 4.0)
    assert keeper.lead(12.0) == pytest.approx(0.5)
    for step in range(1, 41):  # 0.1 s on the clock for each 0.05 s
        now[0] += 0.1
        factor = keeper.factor(10.0 + 0.05 * step)
    assert keeper.lead(12.0) == 0 and factor == pytest.approx(0.5)


def test_a_cancelled_run_gets_a_replay_of_as_much_as_it_ran(studio, monkeypatch):
    monkeypatch.chdir(studio.folder)
    orders = [{"type": "cancel"}]
    line = ScriptedLine(lambda line: orders.pop() if orders and "frame" in line.posts else None)
    assert run_here(line, "wheel", "straight", duration=20)["status"] == "interrupted"
    assert not studio.get("/api/runs/describe", path="run").json["has_replay"]
    run_job.replay(line, "run")
    assert studio.get("/api/runs/describe", path="run").json["has_replay"]
    assert "differs from the stored run" not in Path("run/replay.html").read_text(encoding="utf-8")
