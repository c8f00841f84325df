"""Driving by hand, and the scenario that repeats a drive."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sessions import ScriptedLine

import grouser
from grouser.control.stick import Stick, StickDriver
from grouser.files import library
from grouser.results.live.surroundings import GroundInSight
from grouser.scenario.driving import HandDrive, driving_source
from grouser.studio.running import drive_job
from grouser.studio.running.broadcast import Timekeeper


class Over(Exception):
    """The script of a drive has run out."""


def scripted_drive(monkeypatch, path, options, script):
    """Run a drive's job without waiting for the clock. Each order is given once its condition holds."""
    monkeypatch.setattr(Timekeeper, "lead", lambda self, simulated: 0.0)
    script, frames = list(script), []

    def orders(line):
        frames.append(line.posts["frame"])
        if not script:
            raise Over
        condition = script[0][0]
        is_due = condition(line) if callable(condition) else line.posts["frame"]["time"] >= condition
        assert is_due or line.state.get("stage") != "Stopped", line.state
        return script.pop(0)[1] if is_due else None

    with pytest.raises(Over):
        drive_job.drive(line := ScriptedLine(orders), path, options)
    return SimpleNamespace(state=line.state, states=line.states, frames=frames)


def stick(ahead, left, is_braking=False):
    return {"type": "stick", "ahead": ahead, "left": left, "is_braking": is_braking}


def saving(name):
    return {"type": "save", "name": name, "ticket": ""}


ROUND = [(0, stick(1, 0)), (1.2, stick(0.6, 1)), (2.6, stick(-1, -0.5)), (4.0, saving("lap"))]
SCENARIO = """
format = 1
vehicle = "own.toml"
trial = "straight"
speed = 3
soil = "dry-sand"
ground.roughness.iso_class = "D"
[set]
duration = 1
vehicle.hull.mass = "9 t"
"""


@pytest.mark.parametrize(
    ("path", "options", "saved"),
    [
        ("sub/dunes.toml", {}, "sub/lap.toml"),
        ("carrier", {"tracks": "band", "driveline": "hydrostatic"}, "lap.toml"),
        ("truck", {}, "lap.toml"),
    ],
)
def test_a_saved_drive_is_repeated_to_a_nanometre(cli, monkeypatch, path, options, saved):
    Path("sub").mkdir()
    Path("sub/dunes.toml").write_text(SCENARIO)
    shutil.copy(library.find("vehicles", "carrier"), "sub/own.toml")
    drive = scripted_drive(monkeypatch, path, options, ROUND)
    assert drive.state["saved"]["command"] == f"grouser run {saved}"

    run = grouser.run(saved)
    model, last = run._model, drive.frames[-1]
    assert (run.summary["status"], model.time) == ("ok", last["time"])
    # The same steps are taken, so only the turn into the scene's frame rounds.
    assert model.tree.motions["position"][0] @ model.ground.layout.tilt.T == pytest.approx(
        last["hull"], abs=1e-9
    )
    assert run.series.distance[-1] > 1.5 and run.series.yaw.max() > 0.05
    assert not any("cease" in warning for warning in run.summary["warnings"])
    assert path != "sub/dunes.toml" or (run.summary["mass"] > 9000 and run.ruts is not None)


@pytest.mark.parametrize(("name", "problem"), [("../lap", "plain name"), ("kept", "kept.csv exists already")])
def test_saving_replaces_nothing_and_stays_in_its_folder(cli, monkeypatch, name, problem):
    Path("kept.csv").write_text("mine")
    drive = scripted_drive(monkeypatch, "carrier", {"tracks": "band"}, [(0, saving(name))])
    assert problem in drive.state["saved"]["error"]
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("kept.csv", "mine")]


def test_an_overturned_vehicle_stops_and_a_reset_puts_it_back(cli, monkeypatch):
    Path("ramp.toml").write_text(
        'format = 1\nvehicle = "carrier"\ntrial = "straight"\ntracks = "band"\n'
        'ground.obstacles = [{ kind = "ramp", at = 6, length = 8, height = 4, across = [0.3, 5] }]\n'
    )
    script = [(0, stick(1, 0)), (lambda line: line.state["stop"], {"type": "reset"})]
    drive = scripted_drive(monkeypatch, "ramp.toml", {}, script)
    assert [state["stop"]["status"] for state in drive.states if state["stop"]][-1] == "overturned"
    assert drive.state["stop"] is None and drive.frames[-1]["hull"] == drive.frames[0]["hull"]


def test_a_page_that_leaves_lets_go_and_pauses(cli, monkeypatch):
    script = [
        (0, stick(1, 0)),
        (0.5, {"type": "pages", "count": 0}),
        (lambda line: line.state["stage"] == "Paused", {"type": "pause", "is_paused": False}),
        (lambda line: line.state["stage"] == "Ready", {"type": "pages", "count": 1}),  # It has dozed off.
    ]
    speeds = [
        f["readings"]["speed"]
        for f in scripted_drive(monkeypatch, "carrier", {"tracks": "band"}, script).frames
    ]
    assert 0.5 < max(speeds) < 1.3 and abs(speeds[-1]) < 0.01  # 0.5 s at 0.2 g


def test_the_stick_keeps_to_the_top_speed_and_to_the_lock():
    model = HandDrive(driving_source("truck", {})).model
    driver = StickDriver(model)
    driver.top_speed = 20.0
    assert driver.commands(Stick(0, 1), 1.0) == (0, 0)  # Steered wheels cannot turn on the spot.
    speeds, rates = np.transpose([driver.commands(Stick(1, 1), 0.1) for _ in range(150)])
    assert speeds[-1] == 20.0 and (speeds * rates).max() == pytest.approx(0.4 * 9.81, rel=1e-3)
    assert rates[5] / speeds[5] == pytest.approx(
        model.vehicle.steering_geometry.middle_curvature(1.0), rel=1e-3
    )
    assert driver.commands(Stick(1, 0, is_braking=True), 4.0) == (0, 0)


def test_a_pit_of_sand_in_firm_ground_is_marked():
    pit = {"kind": "firm", "regions": [{"soil": "dry-sand", "polygon": [[6, -2], [9, -2], [9, 2], [6, 2]]}]}
    posts = GroundInSight(HandDrive(driving_source("carrier", {"soil": pit})).model, 3.0).follow(
        np.zeros(2), np.ones(2)
    )
    soft = np.vstack(
        [
            tile["square"][:2]
            + np.argwhere(tile["firm"] == 0)[:, ::-1] * tile["square"][2] / (tile["square"][3] - 1)
            for tile in map(posts.get, posts["tiles"]["keys"])
        ]
    )
    assert [*soft.min(axis=0), *soft.max(axis=0)] == pytest.approx([6, -2, 9, 2], abs=0.35)  # a cell there


def test_the_ground_follows_to_any_distance_in_a_fixed_room():
    waves = {"kind": "harmonic", "amplitude": 0.1, "wavelength": 8}
    ground, tiles = GroundInSight(HandDrive(driving_source("carrier", {"ground": waves})).model, 3.0), {}
    for x in (0.0, 20.0, 5000.0, 100_003.0):
        posts = ground.follow(np.array([x, 1.0]), np.array([0.0, 1.0]))
        tiles = {key: tile for key, tile in (tiles | posts).items() if tile and key.startswith("tile/")}
        assert sorted(tiles) == sorted(posts["tiles"]["keys"]) and len(tiles) < 200
    (under,) = [
        t
        for t in tiles.values()
        if all(0 <= p - t["square"][k] < t["square"][2] for k, p in enumerate((x, 1)))
    ]
    first, _, size, count = under["square"]
    assert size == 1.5
    assert under["heights"][-1] == pytest.approx(
        0.1 * np.sin(np.linspace(first, first + size, count) * np.pi / 4), abs=1e-6
    )
