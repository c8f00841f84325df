import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tomllib
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
import tomli_w
import xarray
from playwright.sync_api import sync_playwright
from vehicles import plain, write_bump

ROOT = Path(__file__).parents[2]
SHORT = ("run", "robot", "straight", "--duration", "0.2")
FILES = {
    "report.json",
    "scenario.toml",
    "summary.json",
    "series.csv",
    "series.nc",
    "state.npz",
    "curves.csv",
    "report.html",
}


def test_a_run_folder_holds_everything_and_repeats_the_run(cli):
    write_bump(Path("road.txt"), 0.05, 1.0)
    Path("speeds.csv").write_text("time [s];speed [km/h]\n0;18\n3;21,6\n")
    first = cli(
        "run",
        "carrier",
        "steer",
        "--ground",
        "road.txt",
        "--speed",
        "speeds.csv",
        "--grade",
        "3 deg",
        "--json",
    )
    (folder,) = Path("runs").iterdir()
    assert first.status == 0
    assert {path.name for path in folder.iterdir()} == FILES | {"inputs"}
    assert json.loads((folder / "summary.json").read_text()) == first.json
    assert tomllib.loads((folder / "scenario.toml").read_text())["format"] == first.json["format"] == 1

    heading, *rows = (folder / "series.csv").read_text().splitlines()
    assert heading.startswith("time [s],distance [m],speed [m/s],")
    assert all(re.fullmatch(r"\w+ \[.+\]", name) for name in heading.split(","))
    with xarray.open_dataset(folder / "series.nc") as series:
        assert series.link_tension_right.shape == (len(rows), 64) == (601, 64)
        assert series.wheel_load_left.attrs["units"] == "N"
        assert first.json["mean"]["speed"] == pytest.approx(float(series.speed[300:].mean()))

    for name in ("road.txt", "speeds.csv"):
        Path(name).unlink()
    again = cli("run", folder / "scenario.toml", "--out", folder, "--json").json
    assert again | {"cpu_time": 0} == first.json | {"cpu_time": 0}
    assert len(list((folder / "inputs").iterdir())) == 2


def test_only_a_run_folder_is_overwritten_and_only_its_own_files(cli):
    Path("thesis").mkdir()
    Path("thesis/summary.json").write_text('{"status": "draft"}')
    for taken in ("thesis", "thesis/summary.json"):
        outcome = cli(*SHORT, "--out", taken)
        assert (outcome.status, "not a run folder" in outcome.err) == (2, True)
    assert Path("thesis/summary.json").read_text() == '{"status": "draft"}'

    cli(*SHORT, "--out", "mine")
    Path("mine/notes.txt").write_text("keep")
    assert cli(*SHORT, "--speed", "1", "--out", "mine").status == 0
    assert {path.name for path in Path("mine").iterdir()} == FILES | {"notes.txt"}
    assert "speed = 1\n" in Path("mine/scenario.toml").read_text()


def test_divergence_exits_with_3_and_still_writes_the_folder(cli):
    outcome = cli(*SHORT, "--step-scale", "5", "--out", "run", "--json")
    assert (outcome.status, outcome.json["status"]) == (3, "diverged")
    assert re.search(r"diverged at [\d.]+ s: \w+ link \d+", outcome.err)
    assert {path.name for path in Path("run").iterdir()} == FILES - {"state.npz"}


def test_an_exception_in_a_force_law_stops_the_run_and_is_shown(cli):
    Path("laws.py").write_text(
        "import grouser\nprint('loading')\n@grouser.force_law\n"
        "def blow_off_damper(travel, rate, time):\n    return 1 / (time < 0.5) - 1\n"
    )
    outcome = cli(
        "run", ROOT / "examples/damper/scenario.toml", "--plugin", "laws.py", "--out", "run", "--json"
    )
    assert (outcome.status, outcome.json["status"]) == (2, "failed")
    assert outcome.json["simulated_time"] == pytest.approx(0.5, abs=0.006)
    for part in (".front_damper", 'laws.py", line 5', "ZeroDivisionError"):
        assert part in outcome.err


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_the_record_so_far(tmp_path, request_to_stop):
    terminal, child_end = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "grouser",
        "run",
        "carrier",
        "straight",
        "--duration",
        "3000",
        "--out",
        "run",
    ]
    environment = os.environ | {"TERM": "xterm"}

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(
        command, cwd=tmp_path, stderr=child_end, env=environment, preexec_fn=hear_interrupts
    ) as process:
        os.close(child_end)
        shown = b""
        while b"Running" not in shown:  # the progress bar
            shown += os.read(terminal, 4096)
        process.send_signal(request_to_stop)
        with pytest.raises(OSError, match="Input/output"):
            while os.read(terminal, 4096):
                pass
    os.close(terminal)
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert (process.returncode, summary["status"]) == (130, "interrupted")
    assert 0 < summary["simulated_time"] < 3000


def test_new_copies_an_entry_but_never_over_a_file(cli):
    assert cli("new", "robot", "mine.toml").status == 0
    Path("mine.toml").write_text(Path("mine.toml").read_text().replace("33.4 kg", "43.4 kg"))
    assert cli("new", "robot", "mine.toml").status == 2
    assert cli("check", "mine.toml", "--json").json["hull_mass"] == 43.4


def test_check_is_the_track_wizard(cli):
    found = cli("check", "carrier", "--json", "--drawing", "gear.svg").json
    right = found["right_track"]
    assert (right["links"], right["recommended_links"], right["workable_links"]) == (64, 63, [62, 64])
    assert right["recommended_pitch"] == pytest.approx(right["envelope_length"] / 64)
    assert right["pitch_radius"] == pytest.approx(0.249177, rel=1e-5)
    assert len(found["at_rest"]["wheel_loads"]) == 12
    assert "impacts on the sprocket" in found["step_limited_by"]
    assert len(ElementTree.parse("gear.svg").findall("{*}svg")) == 4


@pytest.mark.parametrize("kind", ["vehicles", "components"])
def test_every_library_entry_is_listed_and_valid(cli, kind):
    entries = cli("list", kind, "--json").json
    assert len(entries) >= 4
    for entry in entries:
        assert cli("check", entry["name"], "--json").json["warnings"] == []


def test_help_loads_nothing_heavy():
    code = "import sys, grouser.cli.main; print(*{'numpy', 'numba', 'pint', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_draws_offline_and_keeps_a_name_as_text(cli):
    name = '</title></script><img src=x onerror="document.title=1">'
    Path("v.toml").write_text(tomli_w.dumps(plain(name=name)))
    cli("run", "v.toml", "straight", "--duration", "1", "--out", "run")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, troubles = browser.new_context(offline=True).new_page(), []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("requestfailed", lambda request: troubles.append(request.url))
        page.goto(Path("run/report.html").absolute().as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=180_000)
        assert page.title() == f"{name}: straight"
        assert page.locator("img").count() == 0
        assert page.locator(".plot .scatterlayer path").count() > 20
        last = page.inner_html("#whole")
        page.locator("#frame").fill("0")
        assert "<path" in last != page.inner_html("#whole")
        assert troubles == []
