"""The editor in Chromium: form, text, side view and curves, which all change one document."""

import contextlib
import re
import tomllib

import pytest
from playwright.sync_api import expect
from studios import visiting

from grouser.files.library import SHIPPED

ROBOT = (SHIPPED / "vehicles" / "robot.toml").read_text(encoding="utf-8")
IN_INCHES = ROBOT.replace('idler = { x = "0.42 m", z = "0.13 m"', 'idler = { x = "16.5 in", z = "5 in"')


@pytest.fixture(scope="module")
def shared_page(browser, studio):
    with visiting(browser, studio) as opened:
        yield opened


@pytest.fixture
def page(shared_page):
    """Each test has a file of its own, so they share one page and spare the time of loading it."""
    yield shared_page
    troubles, shared_page.troubles[:] = list(shared_page.troubles), []
    assert troubles == []


class Editor:
    def __init__(self, page, studio, name, text):
        self.page, self.path = page, studio.folder / name
        self.path.write_text(text, encoding="utf-8")
        page.goto(f"{studio.origin}/#/vehicle/{name}")
        page.get_by_role("heading", name=name).wait_for()
        self.text = page.get_by_label("TOML text")
        expect(self.text).to_have_value(text)

    def field(self, key):
        return self.page.locator(f'[data-path="{key}"]')

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def type(self, key, text):
        self.field(key).fill(text)
        self.field(key).press("Enter")

    def shows(self, words):
        expect(self.text).to_have_value(re.compile(re.escape(words)))

    def drag(self, name, right, down):
        box = self.button(name).bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down, steps=3)
        self.page.mouse.up()

    @contextlib.contextmanager
    def slow(self, action):
        """The first request of this kind reaches the server only after the block."""
        self.settle()
        held = []
        self.page.route(f"**/api/documents/{action}*", lambda route: held.append(route), times=1)

        def wait():
            while not held:
                self.page.wait_for_timeout(20)

        yield wait
        held[0].continue_()

    def put_caret(self, place):
        self.text.focus()
        self.text.evaluate("(area, place) => area.setSelectionRange(place, place)", place)

    def come_back(self):
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def settle(self):
        """Wait until the server has answered all that the page has to send."""
        opening = (
            "async name => void await (await import('/studio/web/editor/document.js')).openDocument(name)"
        )
        self.page.evaluate(opening, self.path.name)

    def saved(self):
        self.page.keyboard.press("Control+s")
        self.settle()
        expect(self.page.get_by_role("status", name="File")).to_have_text("Saved")
        return tomllib.loads(self.path.read_text(encoding="utf-8"))


def test_form_text_and_drawing_stay_in_step_and_share_one_undo(page, studio):
    editor, track = Editor(page, studio, "step.toml", IN_INCHES), page.locator(".side-parts .link")
    editor.type("track.link.width", "120")
    typed = IN_INCHES.replace('width = "100 mm"', 'width = "120 mm"')
    expect(editor.text).to_have_value(typed)

    route = track.get_attribute("d")
    editor.drag("idler", 0, -15)
    expect(track).not_to_have_attribute("d", route)
    expect(editor.field("track.idler.z")).to_be_in_viewport()
    idler = editor.saved()["track"]["idler"]
    assert idler["x"] == "16.5 in" and re.fullmatch(r"[56]\.\d+ in", idler["z"])
    expect(editor.field("track.idler.z")).to_have_value(idler["z"].split()[0])
    dragged = editor.text.input_value()

    editor.button("road wheel 2").press("Shift+ArrowUp")
    editor.shows("z = [0, 0.01, 0, 0]")
    editor.text.fill(editor.text.input_value().replace("33.4 kg", "80 lb"))
    expect(editor.field("hull.mass")).to_have_value("80")
    expect(page.get_by_role("group", name="Figures")).to_contain_text("36.29 kg")
    last = editor.text.input_value()

    page.keyboard.press("Control+z")
    for earlier in (dragged, typed, IN_INCHES):
        editor.button("Undo").click()
        expect(editor.text).to_have_value(earlier)
    expect(track).to_have_attribute("d", route)
    expect(editor.button("Undo")).to_be_disabled()
    for _ in range(4):
        page.keyboard.press("Control+y")
    expect(editor.text).to_have_value(last)


def test_errors_show_at_their_field_and_line_and_a_reload_loses_nothing(page, studio):
    editor, marked = Editor(page, studio, "errors.toml", ROBOT), page.locator('[data-problem="error"]')
    editor.type("hull.centre.2", "6 kg")
    expect(editor.field("hull.centre.2")).to_have_attribute("aria-invalid", "true")
    expect(page.locator('[data-row="hull.centre"]')).to_contain_text("wrong kind of unit")
    expect(marked).to_contain_text("centre = ")
    expect(editor.button("Run…")).to_be_disabled()
    editor.type("hull.centre.2", "70 mm")

    page.get_by_label("Find a key").fill("guide stiff")
    editor.field("track.contact.guide_stiffness").fill("2e5")
    page.evaluate("navigator.sendBeacon = () => true; 0")  # as if the closing page's request came too late
    page.reload()  # while that is still being typed
    editor.shows('[track.contact]\nguide_stiffness = "2e5 N/m"')

    broken = editor.text.input_value().replace('gauge = "0.48 m"', "gauge = 0.48 m")
    editor.text.fill(broken)
    expect(marked).to_have_text("gauge = 0.48 m")
    page.reload()
    expect(editor.text).to_have_value(broken)
    expect(marked).to_have_text("gauge = 0.48 m")
    expect(editor.field("hull.centre.2")).to_have_value("70")
    expect(editor.field("hull.centre.2")).to_be_disabled()
    expect(editor.button("idler")).to_be_visible()
    assert editor.path.read_text(encoding="utf-8") == ROBOT


def test_a_page_that_is_left_sends_what_is_being_typed(browser, studio):
    with visiting(browser, studio) as page:
        editor = Editor(page, studio, "left.toml", ROBOT)
        page.evaluate(
            "() => { fetch = () => new Promise(() => {}); }"
        )  # No ordinary request gets out in time.
        editor.field("hull.mass").fill("44")
        page.goto("about:blank")
        for _ in range(1200):  # Only a failure waits this long.
            if draft := studio.get("/api/documents/peek", path="left.toml").json["draft"]:
                break
            page.wait_for_timeout(50)
    assert draft == ROBOT.replace("33.4 kg", "44 kg")


def test_both_versions_are_offered_when_the_file_has_changed_on_the_disk(page, studio):
    editor, theirs = Editor(page, studio, "shared.toml", ROBOT), ROBOT.replace("150 W", "200 W")
    editor.type("hull.mass", "40")
    editor.path.write_text(theirs, encoding="utf-8")
    editor.button("Save").click()
    expect(page.get_by_role("region", name="On the disk").locator("mark").first).to_contain_text("200 W")
    expect(page.get_by_role("region", name="Yours").locator("mark").last).to_contain_text("40 kg")
    editor.button("Keep both").click()
    expect(editor.text).to_have_value(theirs)
    assert editor.path.read_text(encoding="utf-8") == theirs
    assert (studio.folder / "shared-2.toml").read_text(encoding="utf-8") == ROBOT.replace("33.4 kg", "40 kg")

    editor.path.write_text(ROBOT, encoding="utf-8")  # without edits, the page follows the disk
    editor.come_back()
    expect(editor.text).to_have_value(ROBOT)

    with editor.slow("open") as wait:
        editor.path.write_text(theirs, encoding="utf-8")  # but not if the user types before it can
        editor.come_back()
        wait()
        editor.put_caret(0)
        page.keyboard.type("#")
    page.keyboard.press("Control+s")
    editor.button("Take the disk's").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert editor.path.read_text(encoding="utf-8") == theirs

    editor.type("hull.mass", "41")  # another page takes this edit up, adds to it and saves
    editor.shows("41 kg")
    other = studio.get("/api/documents/open", path="shared.toml").json
    studio.post(
        "/api/documents/save", path="shared.toml", text=f"# more\n{other['text']}", base=other["base"]
    )
    editor.come_back()
    expect(editor.text).to_have_value(f"# more\n{other['text']}")
    expect(page.get_by_role("status", name="File")).to_have_text("Saved")


def test_edits_that_overlap_in_time_are_all_kept(page, studio):
    editor = Editor(page, studio, "quick.toml", ROBOT)
    with editor.slow("change") as wait:
        editor.field("hull.mass").fill("40")
        editor.put_caret(0)
        wait()
        page.keyboard.type('name = "a')  # which is not TOML yet
    editor.shows("40 kg")
    page.keyboard.type('b"\n')
    expect(editor.text).to_have_value('name = "ab"\n' + ROBOT.replace("33.4 kg", "40 kg"))

    with editor.slow("change") as wait:
        editor.field("track.suspension.0.x.0").fill("0.28")
        editor.drag("road wheel 3", 6, 0)  # which is an entry of the same list
        wait()
    before, after = (data["track"]["suspension"] for data in (tomllib.loads(ROBOT), editor.saved()))
    assert [one != other for one, other in zip(before["x"], after["x"], strict=True)] == [
        True,
        False,
        True,
        False,
    ]


def test_leaving_is_questioned_only_if_an_edit_cannot_reach_the_server(browser, studio):
    with visiting(browser, studio, "#/runs") as page:
        sockets = []
        page.route_web_socket(
            "**/api/presence*", lambda socket: socket.close() if sockets else sockets.append(socket)
        )
        page.reload()
        editor = Editor(page, studio, "down.toml", 'kind = "firm"\n')

        def is_questioned(text):
            with editor.slow("change") as wait:
                editor.text.fill(text)
                wait()
                return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")

        assert not is_questioned("# short")
        assert is_questioned("#" * 70_000)  # more than a page that closes can send
        sockets[0].close()
        page.get_by_text("The server is not answering.").wait_for()
        assert is_questioned("# short")


def test_a_speed_becomes_a_curve_that_is_edited_in_its_own_units(page, studio):
    editor = Editor(
        page, studio, "curve.toml", 'vehicle = "robot"\ntrial = "straight"\nspeed = "3 km/h"  # slow\n'
    )
    editor.button("Make speed a curve").click()
    expect(page.get_by_role("group", name="Plot")).to_contain_text("speed [km/h]")
    editor.drag("Point 1", 0, 150)
    editor.button("Point 3").press("Delete")
    editor.button("Add a point after point 2").click()
    page.get_by_label("speed of point 3").fill("4.5")
    page.get_by_label("speed of point 3").press("Enter")
    editor.shows('["5 s", "3 km/h"], ["10 s", "4.5 km/h"]]  # slow')
    editor.drag("Point 2", 900, 0)  # it cannot pass its neighbour
    page.get_by_role("group", name="Plot").dblclick(position={"x": 300, "y": 300})
    expect(editor.button("Point 4")).to_be_visible()
    times, speeds = (
        [float(cell.split()[0]) for cell in column] for column in zip(*editor.saved()["speed"], strict=True)
    )
    assert times[0] == 0 < times[1] < 9 < times[2] < times[3] == 10 and 1 < speeds[0] < 2.5
    editor.button("Done").click()

    page.get_by_label("trial", exact=True).select_option("equilibrium")
    expect(editor.text).to_have_value('vehicle = "robot"\ntrial = "equilibrium"\n')


def test_a_tooth_is_edited_round_its_pin_and_a_file_is_copied_in_before_it_is_changed(page, studio):
    text = ROBOT.replace("teeth = 12", 'teeth = 12, tooth_height = "12 mm"').replace(
        '"80 g"', '"80 g", pin_radius = "4 mm"'
    )
    editor = Editor(page, studio, "tooth.toml", text)
    editor.button("Edit tooth_profile").click()
    xs = [float(page.get_by_label(f"x of point {number}", exact=True).input_value()) for number in (1, 2)]
    pixels = [float(editor.button(f"Point {number}").get_attribute("cx")) for number in (1, 2)]
    radius = float(page.locator(".curve-pin").get_attribute("r"))
    assert radius * (xs[1] - xs[0]) / (pixels[1] - pixels[0]) == pytest.approx(
        4, rel=1e-3
    )  # as the table rounds
    editor.drag("Point 3", 0, -10)
    sprocket = editor.saved()["track"]["sprocket"]
    points = [[float(cell.removesuffix(" mm")) for cell in point] for point in sprocket["tooth_profile"]]
    assert points == [[-x, z] for x, z in reversed(points)] and "tooth_height" not in sprocket
    editor.button("Done").click()
    expect(page.get_by_role("list", name="Problems")).to_be_hidden()

    table = "x [mm],z [mm]\n" + "".join(f"{x},{z}\n" for x, z in points)
    (studio.folder / "tooth.csv").write_text(table)
    editor.text.fill(text.replace('tooth_height = "12 mm"', 'tooth_profile = "tooth.csv"'))
    expect(editor.field("track.sprocket.tooth_profile")).to_have_value("tooth.csv")
    editor.button("Edit tooth_profile").click()
    expect(page.get_by_label("z of point 3", exact=True)).not_to_be_editable()
    editor.button("Copy the points into this file").click()
    expect(editor.button("Point 3")).to_be_visible()
    assert (
        editor.saved()["track"]["sprocket"] == sprocket and (studio.folder / "tooth.csv").read_text() == table
    )


def test_a_dampers_curve_is_added_with_no_text_but_its_name(page, studio):
    editor = Editor(page, studio, "damper.toml", ROBOT)
    page.get_by_role("group", name="track", exact=True).get_by_label("Add forces").click()
    page.get_by_label("Name", exact=True).fill("shock")
    page.keyboard.press("Enter")
    for key, choice in (("law", "table"), ("joint", "idler.carrier"), ("against", "velocity")):
        editor.field(f"track.forces.shock.{key}").select_option(choice)
    editor.button("Make table a curve").click()
    editor.button("Point 3").press("Shift+ArrowDown")
    table = editor.saved()["track"]["forces"]["shock"]["table"]
    assert table == [["-1 m/s", "-10000 N"], ["0 m/s", "0 N"], ["1 m/s", "9000 N"]]
    editor.button("Done").click()
    expect(page.get_by_role("list", name="Problems")).to_be_hidden()


def test_the_vehicle_is_checked_at_rest_as_it_is_edited(page, studio):
    editor = Editor(page, studio, "rest.toml", ROBOT)
    editor.text.fill(ROBOT.replace("33.4 kg", "40 kg").replace("[track]", "[track]\nlinks = 90"))
    page.get_by_role("button", name=re.compile(r"Use \d\d links")).click()
    expect(page.get_by_role("list", name="Problems")).to_be_hidden()
    editor.button("Check at rest").click()
    expect(page.get_by_role("region", name="At rest")).to_be_visible()
    expect(page.get_by_role("region", name="Vehicle", exact=True)).to_contain_text("hull mass40 kg")
    editor.type("hull.mass", "41")
    expect(page.get_by_role("region", name="At rest")).to_be_hidden()
