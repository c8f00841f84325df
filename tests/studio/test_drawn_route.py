"""A route is drawn with the mouse in Chromium, and driven."""

import json
import re
import shlex
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from playwright.sync_api import expect
from terrain_files import write_png, write_tiff


def spot_of(locator):
    while not (box := locator.bounding_box()):  # There is none in the instant in which it is drawn anew.
        locator.wait_for()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_a_map_that_is_refused_says_why(studio):
    for out, words in (("../map", "outside the studio's folder"), ("map", "gone.tif: there is no such file")):
        with studio.socket("/api/maps/mobility") as socket:
            socket.send(json.dumps({"keys": {"vehicle": "carrier", "ground": "gone.tif"}, "out": out}))
            assert words in json.loads(socket.recv())["message"]


def test_a_drawn_route_is_driven_and_its_command_repeats_it(studio, page):
    file = studio.folder / "yard.toml"
    file.write_text(
        '# My yard\nvehicle = "carrier"\ntrial = "straight"\ntracks = "band"\nspeed = "10 km/h"\n'
    )
    page.goto(f"{studio.origin}/#/scenario/yard.toml")
    sheet = page.get_by_role("application", name="Map")
    readout = page.get_by_role("group", name="Under the pointer")
    expect(sheet).to_have_attribute("aria-busy", "false")

    def shape(name):
        return sheet.get_by_role("img", name=name, exact=True)

    def place_at(spot):
        """Point at a spot, and read its x and y off the page."""
        page.mouse.move(*spot)
        page.evaluate("() => new Promise(requestAnimationFrame)")
        return [
            float(text.replace("\N{MINUS SIGN}", "-"))
            for text in re.findall(r"[xy] (\S+) m", readout.inner_text())
        ]

    # It starts away from the origin, and heads up the map and to the right.
    page.get_by_role("button", name="Draw route").click()
    expect(page.get_by_role("region", name="Profile")).to_be_visible()
    spots, places = spot_of(sheet) + np.array([[-120, 90], [-50, 10], [60, -20], [150, 60]]), []
    for spot in spots:
        places.append(place_at(spot))
        page.mouse.click(*spot)
    page.keyboard.press("Enter")
    expect(shape("Point 4")).to_be_visible()

    def drag(start, end):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=2)
        page.mouse.up()

    places[3] = place_at(spots[3] - (0, 50))
    drag(spots[3], spots[3] - (0, 50))
    page.get_by_label("Speed at point 4").fill("6")
    page.keyboard.press("Enter")
    expect(sheet.get_by_text("6 km/h")).to_be_visible()
    page.mouse.click(*spot_of(shape("Insert before point 2")))
    expect(shape("Point 5")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(shape("Point 5")).to_be_hidden()

    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("status").filter(has_text="Finished: ok")).to_be_visible()
    assert file.read_text().startswith("# My yard\n")
    points = tomllib.loads(file.read_text())["route"]["points"]
    assert [point[2] for point in points] == ["10 km/h"] * 3 + ["6 km/h"]
    pixel = np.hypot(*np.subtract(places[1], places[0])) / np.hypot(*(spots[1] - spots[0]))
    assert np.array([point[:2] for point in points]) == pytest.approx(np.array(places), abs=pixel)

    # The hull passed each point.
    [run] = (studio.folder / "runs").iterdir()
    summary = json.loads((run / "summary.json").read_text())
    assert summary["result"]["finished"] and summary["result"]["max_deviation"] < 0.5  # a fifth of its width
    command = shlex.split(page.get_by_role("group", name="Command").locator("code").inner_text())
    page.goto(f"{studio.origin}/#/scenario/yard.toml")
    expect(sheet.get_by_label("Driven path")).to_be_attached()
    expect(page.get_by_role("region", name="Profile")).to_be_visible()
    expect(sheet).to_have_attribute("aria-busy", "false")
    driven = sheet.get_by_label("Driven path").get_attribute("d")
    path = np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", driven), float)
    corner = sheet.bounding_box()
    for number in range(1, 5):
        spot = spot_of(shape(f"Point {number}")) - (corner["x"], corner["y"])
        assert np.hypot(*(path - spot).T).min() * pixel < 0.5

    again = subprocess.run(
        [sys.executable, "-m", *command, "--out", "again", "--json"],
        cwd=studio.folder,
        capture_output=True,
        check=True,
    )
    assert json.loads(again.stdout)["result"] == summary["result"]


def test_an_upload_asks_for_the_heights_and_an_image_for_its_scale(studio, page, tmp_path):
    (studio.folder / "site.toml").write_text('vehicle = "carrier"\ntrial = "straight"\n')
    page.goto(f"{studio.origin}/#/scenario/site.toml")
    page.get_by_role("tab", name="Ground").click()
    terrain = page.get_by_role("region", name="Terrain")
    image = write_png(tmp_path / "hill.png", np.zeros((1, 12, 12), "u1"))
    cover = write_tiff(tmp_path / "cover.tif", np.full((12, 12), 41, "u1"))
    terrain.locator("input[type=file]").set_input_files([cover, image])
    page.get_by_role("dialog").get_by_role("combobox").select_option(label="hill.png")
    page.get_by_role("button", name="Use").click()
    expect(page.get_by_text("an image has no scale").first).to_be_visible()
    expect(page.get_by_role("button", name="Zoom in")).to_be_hidden()  # with the map of the ground before
    expect(
        terrain.get_by_role("button", name="optional keys")
    ).to_be_visible()  # which these two are not among
    for key in ("cell", "height.range"):
        terrain.get_by_role("textbox", name=re.compile(key)).fill("1")
        page.keyboard.press("Enter")
    expect(terrain.get_by_text("Starts at")).to_be_visible()
    page.get_by_role("combobox", name="Soil map").select_option("terrain/cover.tif")
    expect(page.get_by_role("combobox", name="Class 41")).to_have_value("firm")
