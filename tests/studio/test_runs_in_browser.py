"""Runs and drives in Chromium. Each wait is for a state, so a slow machine only takes longer."""

import json
import re
import shutil
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect
from studios import visiting

import grouser
from grouser.files import library

# A gamepad whose stick and buttons the test moves
GAMEPAD = """() => {
    window.pad = {axes: [0, 0], buttons: Array.from({length: 8}, () => ({value: 0}))};
    navigator.getGamepads = () => [null, window.pad];
    dispatchEvent(new Event("gamepadconnected"));
}"""


@pytest.fixture
def page(browser, studio):
    """A small page, since each pixel of the 3D view is drawn in software."""
    with visiting(browser, studio, "#/runs", 900, 480) as opened:

        def without_scripts(route):
            """Plotly takes seconds to load, and has the tests of reports to itself."""
            name = unquote(urlsplit(route.request.url).path).removeprefix("/files/")
            text = (studio.folder / name).read_text("utf-8")
            route.fulfill(content_type="text/html", body=re.sub(r"(?s)<script.*?</script>", "", text))

        opened.route(f"{studio.origin}/files/**", without_scripts)
        yield opened


def edit_without_saving(studio, name, sample, mass):
    shutil.copy(library.find("vehicles", sample), studio.folder / name)
    state = studio.get("/api/documents/open", path=name).json
    edits = [{"path": ["hull", "mass"], "value": mass}]
    studio.post("/api/documents/change", path=name, text=state["text"], base=state["base"], edits=edits)
    assert mass not in (studio.folder / name).read_text("utf-8")


def status(page):
    return page.locator(".toolbar").get_by_role("status")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def wait_for_reading(page, label, condition):
    """Wait until an instrument's number `x` meets a condition in JavaScript."""
    text = f"document.querySelector('.gauges [aria-label=\"{label}\"]')?.textContent.replace('−', '-')"  # noqa: RUF001
    page.wait_for_function(f"() => {{ const x = parseFloat({text}); return {condition}; }}", polling=50)


def test_a_run_is_paused_reloaded_cancelled_and_compared(page, studio):
    edit_without_saving(studio, "own.toml", "wheel", "1234 kg")
    # The first page draws nothing, since software WebGL takes seconds to start.
    page.route("**/renderer/worker.js", lambda route: route.fulfill(content_type="text/javascript"), times=1)
    page.evaluate("void import('/studio/web/runs/start.js').then((start) => start.chooseRun('own.toml'))")
    expect(page.locator(".run-about")).to_contain_text("Drive straight")
    page.get_by_label("Pace").select_option("Real time")
    page.get_by_label("duration", exact=True).fill("1 h")
    click(page, "Run")
    command = page.get_by_role("group", name="Command")
    expect(command).to_have_text("grouser run own.toml straight --duration '1 h'")

    wait_for_reading(page, "Time and distance", "x > 0.3")
    click(page, "Pause")
    expect(status(page)).to_have_text("Paused")
    held = page.locator(".viewport").get_attribute("data-time")
    page.reload()
    expect(status(page)).to_have_text("Paused")
    expect(page.get_by_role("img", name="The vehicle on its ground")).to_have_attribute("data-time", held)
    page.get_by_label("Channel 1").select_option("distance")
    plot = page.get_by_role("img", name="distance against time")
    # It goes at 2 m/s, and the record lags by three samples.
    assert float(plot.get_attribute("data-largest")) == pytest.approx(2 * float(held), rel=0.02, abs=0.05)

    click(page, "Go on")
    wait_for_reading(page, "Time and distance", f"x > {held} + 0.2")
    click(page, "Cancel")
    expect(status(page)).to_have_text("Stopped: interrupted")
    expect(page.get_by_title("Report").content_frame.get_by_text("stopped by the user")).to_be_visible()
    (summary,) = studio.folder.glob("runs/*/summary.json")
    assert json.loads(summary.read_text())["simulated_time"] > float(held)
    assert "1234 kg" in summary.with_name("scenario.toml").read_text("utf-8")

    grouser.run("wheel", "straight", speed=3, duration=0.2, out=studio.folder / "by-hand")
    page.goto(f"{studio.origin}/#/runs")
    expect(page.get_by_role("row").filter(has_text="by-hand")).to_contain_text(re.compile("ok.*mean speed"))
    for name in ("by-hand", summary.parent.name):
        page.get_by_label(f"Compare {name}").check()
    click(page, "Compare")
    expect(
        page.get_by_title("Comparison", exact=True).last.content_frame.locator("#differences")
    ).to_contain_text("1 h")


def test_a_drive_by_keyboard_and_gamepad_is_saved(page, studio):
    edit_without_saving(studio, "named.toml", "carrier", "8123 kg")
    keys = 'format = 1\nvehicle = "named.toml"\ntrial = "straight"\nsoil = "dry-sand"\n'
    (studio.folder / "sand.toml").write_text(keys)
    page.evaluate("import('/studio/web/runs/start.js').then((start) => start.startDrive('sand.toml'))")
    expect(status(page)).to_have_text("Ready")
    assert "8123 kg" in (studio.folder / "named.toml").read_text("utf-8")
    page.get_by_label("Top speed").fill("4")
    page.keyboard.press("Enter")
    page.keyboard.down("w")
    wait_for_reading(page, "Speed", "x > 3 && x < 4.5")
    page.keyboard.down("ArrowLeft")
    wait_for_reading(page, "Turn", "x > 5")
    wait_for_reading(page, "Tension right", "x > 5")
    wait_for_reading(page, "Slip right", "x > 1")
    page.wait_for_function("() => document.querySelector('.viewport canvas').dataset.time > 0.5", polling=50)

    page.evaluate("dispatchEvent(new Event('blur'))")  # Both keys are still down.
    wait_for_reading(page, "Speed", "Math.abs(x) < 0.2")
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.evaluate(GAMEPAD)
    page.evaluate("pad.buttons[6].value = 1")
    wait_for_reading(page, "Speed", "x < -2")
    page.evaluate("pad.buttons[6].value = 0")

    click(page, "Save as scenario")
    expect(status(page)).to_have_text(re.compile("Paused|Ready"))  # After long enough it has dozed off.
    click(page, "Save")
    command = page.get_by_role("group", name="Command")
    expect(command).to_have_text("grouser run sand-drive.toml")
    shown = float(page.locator(".viewport").get_attribute("data-time"))

    page.goto(f"{studio.origin}/#/runs")
    for name in ("Close", "Recent drives", "Save…", "Save"):
        click(page, name)
    expect(command).to_have_text("grouser run sand-drive-2.toml")
    assert len({log.read_text() for log in studio.folder.glob("sand-drive*.csv")}) == 1
    run = grouser.run(studio.folder / "sand-drive.toml")
    assert run.summary["simulated_time"] == pytest.approx(shown, abs=0.005)  # a sample
    assert run.series.speed.max() > 3 / 3.6 and run.series.speed.min() < -2 / 3.6 and run.series.yaw.max() > 0
