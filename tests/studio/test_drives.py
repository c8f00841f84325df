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
from grouser.studio.running import drive_job, journals
from grouser.studio.running.broadcast import Timekeeper
from grouser.studio.server.folder import Folder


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


PAUSE = {"type": "pause", "is_paused": True}
ROUND = [(0, stick(1, 0)), (1.2, stick(0.6, 1)), (2.6, stick(-1, -0.5)), (4.0, PAUSE)]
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
    answer = journals.save_drive(Folder(Path()), drive.state["journal"], "lap")
    assert answer == {"path": saved, "command": f"grouser run {saved}", "changed": []}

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


def test_a_drive_that_backs_out_of_being_stuck_is_repeated_to_its_end(cli, monkeypatch):
    Path("wall.toml").write_text(
        'format = 1\nvehicle = "truck"\ntrial = "straight"\nfriction = 0.3\n'
        'ground.obstacles = [{ kind = "step", at = 3, height = 1 }]\n'
    )
    script = [(0, stick(0.2, 0)), (8, stick(-0.5, 0)), (10, PAUSE)]
    drive = scripted_drive(monkeypatch, "wall.toml", {}, script)
    journals.save_drive(Folder(Path()), drive.state["journal"], "out")
    run = grouser.run("out.toml")
    assert (run.summary["status"], run._model.time) == ("ok", drive.frames[-1]["time"])
    assert run.series.speed[-1] < -2 and any("was stuck at" in text for text in run.summary["warnings"])
    assert grouser.run("out.toml", ends_when_stuck=True).summary["status"] == "stuck"
    with pytest.raises(grouser.InputError, match="would never reach its distance"):
        grouser.run("truck", "steer", distance=5, ends_when_stuck=False)


def test_drives_are_saved_after_a_reset_and_a_crash_and_replace_nothing(cli, monkeypatch):
    shutil.copy(library.find("vehicles", "truck"), "own.toml")
    script = [(0, stick(1, 0)), (0.3, {"type": "reset"}), (0, {"type": "reset"})]
    drive = scripted_drive(monkeypatch, "own.toml", {}, [*script, (0, stick(-1, 0)), (0.5, PAUSE)])
    folder = Folder(Path())
    first, last = sorted(journals.list_drives(folder), key=lambda kept: kept["duration"])
    assert (last["name"], last["duration"]) == (drive.state["journal"], drive.frames[-1]["time"])
    assert 0.3 <= first["duration"] < 0.35  # a frame

    with next(Path().glob(f".grouser/drives/{last['name']}.*")).open("a") as journal:
        journal.write(f"[{last['duration']}, -9, 0]\n7")  # as a crash may leave it
    with Path("own.toml").open("a") as vehicle:
        vehicle.write("\n# changed")
    assert journals.save_drive(folder, last["name"], "back")["changed"] == ["own.toml"]
    assert f"duration = {last['duration']}\n" in Path("back.toml").read_text()
    assert -1.1 < np.loadtxt("back.csv", delimiter=",", skiprows=1)[-1, 1] < -0.9  # 0.5 s at 0.2 g

    Path("kept.csv").write_text("mine")
    for name, problem in (("../lap", "plain name"), ("kept", "kept.csv exists already")):
        with pytest.raises(grouser.InputError, match=problem):
            journals.save_drive(folder, first["name"], name)
    assert Path("kept.csv").read_text() == "mine" and not Path("kept.toml").exists()


def test_a_drive_goes_on_and_warns_if_it_cannot_be_kept(cli, monkeypatch):
    Path(".grouser").mkdir()
    Path(".grouser/drives").write_text("in the way")
    drive = scripted_drive(monkeypatch, "truck", {}, [(0, stick(1, 0)), (0.2, PAUSE), (0, PAUSE)])
    assert drive.state["journal"] is None and "cannot be kept" in drive.states[-1]["warnings"][0]


def test_letting_go_of_keys_keeps_a_pause_and_a_new_key_ends_it(cli, monkeypatch):
    releases = [(0, order) for order in (stick(0, 1), None, None, stick(0, 0), None, None)]
    script = [(0, stick(1, 1)), (0.2, PAUSE), *releases]
    assert scripted_drive(monkeypatch, "truck", {}, script).frames[-1]["time"] < 0.2 + 1 / 30
    assert (
        scripted_drive(monkeypatch, "truck", {}, [*script, (0, stick(1, 0)), (0.3, None)]).frames[-1]["time"]
        >= 0.3
    )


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
    monkeypatch.setattr(drive_job, "_DOZING", 0.5)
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
