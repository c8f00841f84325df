"""Scenarios exactly as earlier releases wrote them into run folders. Never edit these files; add to them."""

import json
import math
from pathlib import Path

import pytest
from resumed import tolerance

import grouser
from grouser.engine.setup import keyword_overrides
from grouser.scenario.run import read_run

FOLDER = Path(__file__).parent
MEANS = json.loads((FOLDER / "means-format-1.json").read_text())  # as the first release ran each scenario


@pytest.mark.parametrize(
    ("name", "mass"),
    [("carrier-format-1", 11342.86), ("loader-format-1", 18100), ("minimal-format-1", 20000)],
)
def test_a_stored_vehicle_run_still_runs_as_it_did(name, mass):
    summary = grouser.run(FOLDER / f"{name}.toml", effects=False).summary
    assert (summary["status"], summary["simulated_time"]) == ("ok", 1)
    assert summary["mass"] == pytest.approx(mass)
    for channel, then in MEANS[name.removesuffix("-format-1")].items():
        assert summary["mean"][channel] == pytest.approx(then, abs=tolerance(channel, then)), channel


@pytest.mark.parametrize("name", ["carrier-format-1.toml", "robot-run-format-1", "wheel-run-format-1"])
def test_a_stored_run_reads_nothing_from_the_library(name):
    assert read_run(FOLDER / name, None, []).setup.edition == {}
    assert read_run("carrier", "straight", []).setup.edition.keys() > {"vehicles/carrier.toml"}


def test_a_stored_rig_still_runs():
    ratio = grouser.run(FOLDER / "capstan-format-1.toml").summary["result"]["tension_ratio"]
    assert ratio == pytest.approx(math.exp(0.3 * math.pi), rel=0.01)  # the capstan equation


def test_a_stored_planned_route_keeps_its_line_and_speeds():
    keys = keyword_overrides({"route": FOLDER / "route-format-1.geojson"})
    route = read_run("carrier", "route", keys).setup.route
    assert route.line.stations[-1] == pytest.approx(20) and route.speeds[0, 1] == 0.3 < route.speeds[1, 1]


def test_a_stored_journal_of_a_drive_is_saved_as_a_scenario(tmp_path):
    from grouser.studio.running.journals import save_drive
    from grouser.studio.server.folder import Folder

    Folder(tmp_path).write(".grouser/drives/a.txt", (FOLDER / "drive-format-1.txt").read_bytes())
    trial = read_run(tmp_path / save_drive(Folder(tmp_path), "a", "lap")["path"], None, []).trial
    assert trial.duration == 0.08 and trial.commands.speeds.tolist() == [0, 0.0654, 0.1308]


def test_a_stored_note_of_the_studio_names_its_run(tmp_path):
    from grouser.studio.running.request import read_origin

    (tmp_path / "summary.json").write_text("{}")
    (tmp_path / "studio.json").write_bytes(Path(__file__).with_name("studio-format-1.json").read_bytes())
    assert read_origin(tmp_path).command() == "grouser run a.toml steer --speed '20 km/h'"
