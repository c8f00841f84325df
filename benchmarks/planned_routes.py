"""Routes that are planned round no-go ground on real terrain, and then driven by the trial `route`.

Run as `python benchmarks/planned_routes.py [NUMBER ...]`, with GROUSER_TEST_DATA set to the folder of public data sets.
Each route must be 1 km or longer, have no-go ground on the straight line between its ends, and be driven to its end
within 20% of the planned time.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

import grouser

# The vehicle, the terrain, both ends in the terrain's coordinates, and further keys.
CASES: list[tuple[str, str, tuple[float, float], tuple[float, float], dict[str, Any]]] = [
    ("carrier", "terrain/sfdem.tif", (603855, 4917105), (603735, 4916085), {}),
    ("carrier", "terrain/N44W072.hgt", (44.33417, -71.30417), (44.3425, -71.29917), {}),
    ("carrier", "landcover/coweeta_dem.tif", (1133726, 1407009), (1133199, 1406144), {}),
    ("carrier", "lidar/swissalti3d_10m.xyz", (2600215, 1196905), (2600905, 1196165), {"soil": "dry-sand"}),
    ("truck", "terrain/sfdem.tif", (603855, 4917105), (603735, 4916085), {}),
]


def no_go_on_the_straight(folder: Path, ends: np.ndarray, length: float) -> float:
    """Give the metres of no-go ground between the two ends."""
    with rasterio.open(folder / "speed.tif") as raster:
        places = np.linspace(*(ends[:, ::-1] if raster.crs and raster.crs.is_geographic else ends), 500)
        return length * np.mean([bands[0] == 0 for bands in raster.sample(places)])


def holds(vehicle: str, file: str, start: tuple, end: tuple, keys: dict[str, Any], folder: Path) -> bool:
    ground = Path(os.environ["GROUSER_TEST_DATA"], file)
    plan = grouser.mobility(vehicle, ground, folder, start=start, end=end, workers=1, **keys).summary["route"]
    name = f"{vehicle} on {ground.name}, {keys.get('soil', 'firm')}"
    if plan["time"] is None:
        print(f"{name}: {plan['blocked_by']}")
        return False
    no_go = no_go_on_the_straight(folder, np.array([start, end]), plan["straight_distance"])
    band = {"tracks": "band"} if vehicle == "carrier" else {}
    run = grouser.run(vehicle, "route", ground=ground, route=folder / "route.geojson", **band, **keys).summary
    time = run["result"]["route_time"]
    driven = (
        f"driven in {time:.0f} s ({time / plan['time'] - 1:+.1%})"
        if time
        else f"{run['status']}: {run['stop']}"
    )
    print(
        f"{name}: {plan['length']:.0f} m round {no_go:.0f} m of no-go; planned {plan['time']:.0f} s, {driven}, "
        f"at most {run['result']['max_deviation']:.1f} m off the line",
        flush=True,
    )
    return bool(time and abs(time / plan["time"] - 1) <= 0.2 and plan["length"] >= 1000 and no_go > 0)


if __name__ == "__main__":
    chosen = [CASES[int(number) - 1] for number in sys.argv[1:]] or CASES
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = [holds(*case, Path(scratch, str(index))) for index, case in enumerate(chosen)]
    sys.exit(not all(outcomes))
