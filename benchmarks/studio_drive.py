"""Driving `carrier` on links in the studio: does it hold real time, at 30 updates a second?

    python benchmarks/studio_drive.py [SECONDS]

Each ground is driven round a circle twice: by a bare socket, which counts what the server delivers, and by Chromium,
which also counts the frames that it draws. Without a graphics card, drawing takes most of the machine.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium
from sessions import viewing
from studios import serving, visiting

SECONDS = float(sys.argv[1]) if len(sys.argv) > 1 else 10.0
RUN_UP = 3.0  # s
GROUNDS = {
    "firm": {"tracks": "links"},
    "rough sand": {"tracks": "links", "soil": "dry-sand", "ground": {"roughness": {"iso_class": "D"}}},
}
COUNTS = """() => {
    const [view, canvas] = [".viewport", ".viewport canvas"].map((name) => document.querySelector(name)?.dataset);
    return [performance.now() / 1000, view?.time, view?.received, canvas?.drawn].map(Number);
}"""


def cpu_seconds(studio):
    server = psutil.Process(studio.process.pid)
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))


def by_socket(studio):
    with viewing(studio, "drives", "carrier") as viewer:
        viewer.until(lambda: viewer.state.get("stage") == "Ready")
        viewer.send("stick", ahead=1, left=0.3)
        viewer.until(lambda: viewer.frames[-1]["time"] > RUN_UP)
        first, size, cpu, arrivals = (
            len(viewer.frames),
            viewer.bytes,
            cpu_seconds(studio),
            [time.perf_counter()],
        )
        while arrivals[-1] < arrivals[0] + SECONDS:
            viewer.until(lambda: len(viewer.frames) >= first + len(arrivals))
            arrivals.append(time.perf_counter())
        wall, simulated = (
            arrivals[-1] - arrivals[0],
            viewer.frames[-1]["time"] - viewer.frames[first - 1]["time"],
        )
        return (
            f"{simulated / wall:.3f} of real time, {(len(arrivals) - 1) / wall:.1f} updates/s, longest gap "
            f"{1000 * np.diff(arrivals).max():.0f} ms, {(viewer.bytes - size) / wall / 1e6:.2f} MB/s, "
            f"{(cpu_seconds(studio) - cpu) / simulated:.2f} CPU s of job and server for each simulated s"
        )


def by_page(studio, browser):
    with visiting(browser, studio, "#/drive/carrier") as page:
        page.get_by_role("status").get_by_text("Ready").wait_for()
        page.locator(".viewport canvas[data-drawn]").wait_for()
        page.keyboard.down("w")
        page.keyboard.down("a")
        page.wait_for_function(f"() => ({COUNTS})()[1] > {RUN_UP}", polling=200)
        before = page.evaluate(COUNTS)
        page.wait_for_timeout(1000 * SECONDS)
        wall, simulated, received, drawn = np.subtract(page.evaluate(COUNTS), before)
        sharpness = float(page.locator(".viewport canvas").get_attribute("data-sharpness"))
        return (
            f"{simulated / wall:.3f} of real time, {received / wall:.1f} updates/s received, {drawn / wall:.1f} drawn, "
            f"at {sharpness:.0%} of the screen's resolution"
        )


with tempfile.TemporaryDirectory() as folder, serving(folder) as studio:
    for name, options in GROUNDS.items():
        studio.post("/api/drives/start", path="carrier", options=options)
        print(f"{name}, socket: {by_socket(studio)}", flush=True)
    with chromium() as browser:
        for name, options in GROUNDS.items():
            studio.post("/api/drives/start", path="carrier", options=options)
            print(f"{name}, Chromium at 1280 x 720: {by_page(studio, browser)}", flush=True)
