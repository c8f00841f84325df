"""The time from an edit in the studio to the frame that shows it, in Chromium, and the CPU time that it takes.

python benchmarks/studio_edit.py [VEHICLE ...]

Each edit moves a wheel to a place where it has not been, so the tracks are routed anew. The server's cache of kernels
is empty, and must stay so.
"""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from browser import chromium
from studios import serving, visiting

from grouser.files.library import SHIPPED

EDITS = 10  # of each kind

# Each function makes one edit. The time runs until the frame after the one in which the drawing has changed.
TIMING = """async ([way, count]) => {
  const wheels = [...document.querySelectorAll(".side-handle.wheel")];
  const wheel = wheels.find((one) => /^(idler|front idler|axle 1)/.test(one.ariaLabel));
  wheel.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  const field = document.querySelector('[data-path="track.idler.z"], [data-path="wheels.axles.0.z"]');
  const area = document.querySelector("textarea");
  const raised = () => Number((Number(field.value) + 0.0001).toFixed(6));
  const edits = {
    nudge: () => wheel.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp", altKey: true })),
    form() {
      field.value = raised();
      field.dispatchEvent(new Event("change"));
    },
    text() {
      area.value = area.value.replace(`z = "${field.value} m"`, `z = "${raised()} m"`);
      area.dispatchEvent(new Event("input"));
    },
  };
  const times = [];
  while (times.length < count) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    const drawn = new Promise((resolve) => {
      new MutationObserver((_, observer) => resolve(observer.disconnect())).observe(
        document.querySelector(".side-parts"), { childList: true });
    });
    const began = performance.now();
    edits[way]();
    await drawn;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - began);
  }
  return times;
}"""


def cpu_times(server: psutil.Process) -> np.ndarray:
    """Give the ms that the server has used, and all of the browser's processes."""
    browser = [process for process in psutil.Process().children(recursive=True) if "chrom" in process.name()]
    return 1000 * np.array([sum(sum(one.cpu_times()[:2]) for one in group) for group in ([server], browser)])


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        os.environ["GROUSER_CACHE"] = cache
        shutil.copytree(SHIPPED / "vehicles", folder, dirs_exist_ok=True)
        with serving(folder) as studio, chromium() as browser, visiting(browser, studio) as page:
            server = psutil.Process(studio.process.pid)
            print(
                "| Vehicle | Edit | Median | Slowest | Server's CPU | Browser's CPU |\n|---|---|---|---|---|---|"
            )
            for name in names:
                page.goto(f"{studio.origin}/#/vehicle/{name}.toml")
                page.get_by_role("heading", name=f"{name}.toml").wait_for()
                for way in ("nudge", "form", "text"):
                    began = cpu_times(server)
                    times = page.evaluate(TIMING, [way, EDITS])
                    costs = (cpu_times(server) - began) / EDITS
                    cells = (f"{value:.0f} ms" for value in (statistics.median(times), max(times), *costs))
                    print(f"| {name} | {way} | {' | '.join(cells)} |", flush=True)
        print(f"Kernels compiled: {len(list(Path(cache).rglob('*.nbc')))}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["carrier", "articulated", "half-track", "truck"])
