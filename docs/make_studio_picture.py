"""Take the picture of the studio, `images/studio.png`: a run on rolling sand, paused in a turn."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium
from sessions import viewing
from studios import serving

import grouser
from grouser.files import library

SIZE = {"width": 1440, "height": 810}
MOMENT = 12.0  # s
DUNES = """format = 1
vehicle = "carrier.toml"
trial = "steer"
speed = [["0 s", "6 km/h"], ["5 s", "14 km/h"]]
yaw_rate = [["3 s", "0 deg/s"], ["4 s", "-14 deg/s"], ["8 s", "-14 deg/s"], ["9.5 s", "18 deg/s"]]
duration = "20 s"
soil = "dry-sand"

[ground]
kind = "harmonic"
amplitude = "130 mm"
wavelength = "9 m"
roughness.iso_class = "C"

[[ground.obstacles]]
kind = "rock"
at = "15 m"
y = "13 m"
height = "0.5 m"
field = { count = 60, length = "60 m", width = "20 m", size_spread = 0.6 }
"""

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch, "vehicles")
    folder.mkdir()
    for name in ("carrier", "robot", "truck"):
        shutil.copy(library.find("vehicles", name), folder)
    (folder / "dunes.toml").write_text(DUNES)
    shutil.copy(library.find("scenarios", "demo"), folder / "rough-track.toml")
    for vehicle, trial in (("truck", "drop"), ("carrier", "equilibrium")):
        grouser.run(vehicle, trial, out=folder / "runs" / trial)

    with serving(folder) as studio:
        path = studio.post("/api/runs/start", path="dunes.toml", pace=1).json["path"]
        with viewing(studio, "runs", path) as viewer:
            viewer.until(lambda: viewer.frames and viewer.frames[-1]["time"] > MOMENT)
            viewer.send("pause", is_paused=True)
            viewer.until(lambda: viewer.state["is_paused"])
        with chromium() as browser:
            page = browser.new_page(viewport=SIZE, device_scale_factor=2)
            page.set_default_timeout(300_000)
            page.goto(f"{studio.url}#/run/{path}")
            for place, channel in enumerate(("speed", "link_tension_right", "sprocket_torque_right"), 1):
                page.get_by_label(f"Channel {place}").select_option(channel)
            expect(page.locator(".viewport canvas")).to_have_attribute("data-sharpness", "1", timeout=300_000)
            page.evaluate("document.activeElement.blur()")
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.resize(tuple(SIZE.values()), Image.Resampling.LANCZOS).save(
        Path(__file__).parent / "images/studio.png", optimize=True
    )
