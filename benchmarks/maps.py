"""The time and memory of mobility maps: with the vehicle's cases to run, with them stored, and on a larger raster.

python benchmarks/maps.py FOLDER

FOLDER holds terrain/N44W072.hgt, and landcover/coweeta_dem.tif with coweeta_nlcd.tif. All is kept in a scratch
cache, so the first row compiles the kernels. A link to the usual cache would not help: Numba files code by its path.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import rasterio
import timing  # noqa: F401 (it keeps the linear algebra on one core)

from grouser.studies.mobility.characterising.store import store_root

SAMPLING = 0.2  # s


def measured(name: str, scratch: Path, *options: object) -> float:
    """Run the command, print its cost with that of its workers, and give its own CPU seconds."""
    command = [sys.executable, "-m", "grouser", "mobility", "carrier", "--json", "--out", scratch / "map"]
    began, before, seconds, memory = time.perf_counter(), _seconds_of_children(), {}, [0]
    process = psutil.Popen(
        list(map(str, [*command, *options])), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    done = threading.Event()

    def watch() -> None:
        while not done.wait(SAMPLING):
            try:
                family = [process, *process.children(recursive=True)]
                seconds.update({member.pid: sum(member.cpu_times()[:2]) for member in family})
                memory.append(sum(member.memory_info().rss for member in family))
            except psutil.Error:
                continue

    threading.Thread(target=watch, daemon=True).start()
    printed, complaints = process.communicate()
    done.set()
    if process.returncode:
        sys.exit(complaints)
    summary = json.loads(printed)
    cells = summary["grid"]["rows"] * summary["grid"]["columns"]
    print(
        f"{name:28} {cells / 1e6:8.2f} {summary['ran']:6} {time.perf_counter() - began:8.1f} "
        f"{sum(seconds.values()):7.1f} {max(memory) / 1e6:7.0f}",
        flush=True,
    )
    return _seconds_of_children() - before


def _seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def mirrored(tile: Path, path: Path, side: int) -> Path:
    """Write a square of the tile, which is mirrored at its edges if it is too small."""
    with rasterio.open(tile) as source:
        heights, profile = source.read(1), source.profile
    heights = np.pad(heights, (0, max(0, side - len(heights))), "symmetric")[:side, :side]
    layout = {
        "driver": "GTiff",
        "width": side,
        "height": side,
        "tiled": True,
        "blockxsize": 256,
        "blockysize": 256,
    }
    with rasterio.open(path, "w", **(dict(profile) | layout)) as file:
        file.write(heights, 1)
    return path


def main() -> None:
    data = Path(sys.argv[1])
    tile, cover = data / "terrain/N44W072.hgt", data / "landcover"
    coweeta = ("--ground", cover / "coweeta_dem.tif", "--land-cover", cover / "coweeta_nlcd.tif")
    print(f"{'map':28}   Mcells    ran  seconds     CPU      MB")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["GROUSER_CACHE"] = str(scratch / "cache")
        measured("(to compile)", scratch, *coweeta)
        for name, options in (("Coweeta with its cover", coweeta), ("N44W072", ("--ground", tile))):
            shutil.rmtree(store_root())
            measured(name, scratch, *options)
            measured("  again", scratch, *options)
        fixed, one, ten = (
            measured(f"  {side} cells a side", scratch, "--ground", mirrored(tile, scratch / "dem.tif", side))
            for side in (8, 1201, 3798)
        )
    print(
        f"Ten times the cells take {(ten - fixed) / (one - fixed):.1f} times the CPU time, less that of starting."
    )


if __name__ == "__main__":
    main()
