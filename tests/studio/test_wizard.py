"""The frame and the wizard, used in Chromium as a newcomer uses them."""

import contextlib
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect
from studios import serving, visiting
from urdf_files import skid_steer

from grouser.files import library
from grouser.studio.server.folder import Folder
from grouser.studio.wizard.answers import read_answers


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True).first


def enter(page, label, number):
    field(page, label).fill(number)
    field(page, label).press("Tab")


def test_a_new_vehicle_goes_from_the_wizard_to_a_report_with_no_text_typed_but_numbers(page, studio):
    press(page, "Build a vehicle")
    press(page, "Tracked vehicle")
    enter(page, "Mass", "9000")
    enter(page, "Track width", "400")
    expect(page.get_by_role("alert")).to_contain_text("give from")
    enter(page, "Track width", "0.4")
    changes = {
        "Suspension": ("bump_travel", "0.12"),
        "Idler": ("radius", "0.2"),
        "Driveline": ("power", "150"),
    }
    for step in ("Hull", "Suspension", "Sprocket", "Idler", "Links", "Driveline", "Finish"):
        press(page, "Next")
        expect(page.get_by_role("heading", name=step, exact=True, level=2)).to_be_visible()
        if step in changes:
            enter(page, *changes[step])
    enter(page, "Duration", "-1")
    press(page, "Run")
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("First run: duration")
    enter(page, "Speed", "9")
    enter(page, "Duration", "0.5")
    press(page, "Run")
    report = page.frame_locator("iframe[title=Report]")
    expect(report.get_by_role("heading", level=1)).to_contain_text("tracked: straight")

    vehicle = tomllib.loads((studio.folder / "tracked.toml").read_text())
    track = vehicle["track"]
    typed = (
        track["link"]["width"],
        track["suspension"][0]["bump_travel"],
        track["idler"]["radius"],
        vehicle["power"],
    )
    assert typed == ("0.4 m", "0.12 m", "0.2 m", "150 kW")
    summary = json.loads(next(studio.folder.glob("runs/*/summary.json")).read_text())
    assert (summary["status"], summary["warnings"]) == ("ok", [])
    assert summary["mass"] == pytest.approx(9000, rel=0.003)  # two links a side
    assert summary["result"]["mean_speed"] == pytest.approx(2.5, rel=0.02)  # The links make it ripple.


def test_a_urdf_is_uploaded_imported_and_saved_under_another_name(page, studio):
    press(page, "New vehicle")
    with page.expect_file_chooser() as choosing:
        press(page, "Upload a URDF")
    choosing.value.set_files({"name": "rover.urdf", "mimeType": "text/xml", "buffer": skid_steer().encode()})
    press(page, "Driveline")
    page.get_by_role("combobox", name="Driveline").select_option("electric")
    press(page, "Finish")
    enter(page, "File name", "scout")
    press(page, "Save and edit")
    expect(page.get_by_role("heading", name="scout.toml")).to_be_visible()
    assert "Imported from rover.urdf" in (studio.folder / "scout.toml").read_text()
    test = tomllib.loads((studio.folder / "scout-test.toml").read_text())
    assert (test["vehicle"], test["driveline"]) == ("scout.toml", "electric")
    assert (
        not (studio.folder / "rover.toml").exists()
        and "rover.toml" not in studio.get("/api/files").json["drafts"]
    )


def test_a_sample_is_copied_duplicated_renamed_and_deleted_from_the_rail(page, studio):
    def choose(file, action, name=None):
        press(page, f"Actions for {file}")
        page.get_by_role("menuitem", name=action).click()
        if name:
            page.get_by_role("dialog").get_by_role("textbox").fill(name)
        press(page, action)

    press(page, "wheel")
    choose("my-wheel.toml", "Duplicate")
    choose("my-wheel-2.toml", "Rename", "my-wheel")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("exists already")
    page.get_by_role("dialog").get_by_role("textbox").fill("spare #1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="spare #1.toml")).to_be_visible()
    choose("my-wheel.toml", "Delete")
    expect(page.get_by_role("navigation", name="Open tabs").get_by_role("link")).to_have_text(
        ["", "spare #1"]
    )
    assert (studio.folder / "spare #1.toml").read_bytes() == library.find("vehicles", "wheel").read_bytes()
    assert not list(studio.folder.glob("my-wheel*"))


def test_a_page_of_the_folder_runs_its_scripts_and_links_but_cannot_reach_the_server(page, studio):
    script = "fetch('/api/files').then(() => 'reached', () => 'refused').then(word => document.title = word)"
    (studio.folder / "first.html").write_text(f'<a href="second.html">On</a><script>{script}</script>')
    (studio.folder / "second.html").write_text("<script>document.title = origin</script>")
    page.goto(f"{studio.origin}/files/first.html?token={studio.token}")
    expect(page).to_have_title("refused")
    page.get_by_role("link", name="On").click()
    expect(page).to_have_title("null")
    page.troubles[:] = [trouble for trouble in page.troubles if "Content Security Policy" not in trouble]


@pytest.fixture
def servers():
    with contextlib.ExitStack() as stack:
        yield stack


def test_a_reload_and_a_restart_of_the_server_lose_nothing(browser, servers, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # A killed server leaves its scratch folder.
    folder = tmp_path / "work"
    folder.mkdir()
    saved = Path(shutil.copy(library.find("vehicles", "robot"), folder)).read_bytes()

    def has_draft(text):
        return lambda reply: reply.url.endswith("/documents/change") and text in reply.text()

    first = servers.enter_context(serving(folder))
    with visiting(browser, first, "#/new") as page:
        press(page, "Wheeled vehicle")
        field(page, "Mass").fill("800")
        page.reload()
        expect(field(page, "Mass")).to_have_value("800")
        press(page, "Tires")
        with page.expect_response(has_draft("0.21 m")):
            enter(page, "width", "0.21")
        page.get_by_role("link", name="robot", exact=True).click()
        expect(field(page, "power")).to_have_value("150")

        first.process.kill()
        first.process.wait()
        banner = page.get_by_text("The server is not answering.")
        expect(banner).to_be_visible()
        enter(page, "power", "175")
        second = servers.enter_context(serving(folder, first.port))
        with page.expect_response(has_draft("175 W")):
            with page.context.new_page() as other:  # The new address gives the browser its token.
                other.goto(second.url)
                expect(other.get_by_role("navigation", name="Files")).to_be_visible()
            expect(banner).to_be_hidden()
            expect(page.get_by_role("status", name="File")).to_have_text("Edited")
        page.goto("about:blank")
        page.troubles[:] = [
            one for one in page.troubles if "ERR_CONNECTION" not in one and "WebSocket" not in one
        ]

    # A new profile of the browser remembers nothing, so all of this comes from the folder.
    with visiting(browser, second, "#/vehicle/robot.toml") as page:
        expect(field(page, "power")).to_have_value("175")
        page.get_by_role("link", name="wheeled").click()
        expect(field(page, "width")).to_have_value("0.21")
        press(page, "Figures")
        expect(field(page, "Mass")).to_have_value("800")
    assert (folder / "robot.toml").read_bytes() == saved and not (folder / "wheeled.toml").exists()


def test_stored_answers_of_the_wizard_are_read(tmp_path):
    (tmp_path / ".grouser").mkdir()
    shutil.copy(
        Path(__file__).parents[1] / "stored" / "wizard-format-1.json", tmp_path / ".grouser/wizard.json"
    )
    assert read_answers(Folder(tmp_path)) == {
        "tracked.toml": {"gear": "tracks", "mass": "9000", "step": "idler"}
    }
