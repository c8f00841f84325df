"""What uneven ground costs beside flat ground, and that a long drive over a raster stays as cheap as it starts.

Run as `python benchmarks/terrain.py [KILOMETRES]`.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
import trimesh
from timing import grouser_case, interleaved

import grouser

SPEED = 10.0  # m/s


def hills(x, y):
    return 3 * np.sin(x / 70) + 0.1 * np.sin(x / 6) + 0 * y


def write_raster(path: Path, length: float) -> dict:
    """Posts 1 m apart on a map in UTM, 400 m wide."""
    heights = hills(*np.meshgrid(np.arange(length + 200), np.arange(400))).astype("f4")
    transform = rasterio.Affine(1, 0, 5e5, 0, -1, 5e6 + 200)
    with rasterio.open(
        path, "w", "GTiff", *heights.shape[::-1], 1, "EPSG:32632", transform, "float32", tiled=True
    ) as file:
        file.write(heights, 1)
    return {"file": path, "start": [5e5 + 20, 5e6], "heading": "90 deg"}


def write_mesh(path: Path) -> dict:
    """120,000 triangles with sides of 0.2 m."""
    x, y = np.meshgrid(np.arange(601) / 5, np.arange(-50, 51) / 5)
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (
        corner.ravel() for corner in (index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1])
    )
    faces = np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    trimesh.Trimesh(np.dstack([x, y, hills(x, y)]).reshape(-1, 3), faces).export(path)
    return {"file": path, "start": [20, 0], "heading": 0}


def long_drive(ground: dict, kilometres: int) -> None:
    simulation = grouser.Simulation("carrier", ground=ground, speed=SPEED)
    channels = simulation.channels
    for kilometre in range(1, kilometres + 1):
        began, start = time.process_time(), simulation.time
        while channels["distance"] < 1000 * kilometre:
            channels = simulation.step(0.25, delta_v=-2 * channels["yaw"])
        cost = (time.process_time() - began) / (simulation.time - start)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"km {kilometre:2}: {cost:.3f} CPU s/s, peak memory {memory:.0f} MB", flush=True)


def main(kilometres: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        raster = write_raster(Path(folder, "hills.tif"), 1000 * kilometres)
        long_drive(raster, kilometres)
        rough = {"roughness": {"iso_class": "D"}}
        bumps = {"obstacles": [{"kind": "half-round", "at": at, "height": 0.1} for at in (15, 30, 45)]}
        grounds = {
            "flat": "flat",
            "raster": raster,
            "mesh": write_mesh(Path(folder, "hills.stl")),
            "ISO 8608 D": rough,
            "obstacles": bumps,
            "raster, roughness and obstacles": raster | rough | bumps,
        }
        cases = {name: grouser_case("carrier", ground=g, speed=5, duration=10) for name, g in grounds.items()}
        costs = interleaved(cases, rounds=3)
    for name, cost in costs.items():
        print(f"{name:32} {cost:.3f} CPU s/s, {cost / costs['flat']:.2f} times flat")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
