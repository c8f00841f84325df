"""Mobility maps of tilted planes, against direct runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import rasterio
from rasterio.transform import Affine

import grouser
from grouser.studies.mobility.characterising.speed_limits import SpeedLimits
from verification.subject import Held, Kind, Subject, off, run

GRADES = np.arange(0, 1.2, 0.0025)  # of the planes
CELL = 10.0  # m
TURNED = ["yaw > 15 deg", "yaw < -15 deg"]  # Nobody steers, and a vehicle that veers meets less of the grade.
SETUPS: dict[str, tuple[str, dict[str, Any]]] = {
    "`carrier`, firm": ("carrier", {"tracks": "band"}),
    "`carrier`, `dry-sand`": ("carrier", {"tracks": "band", "soil": "dry-sand"}),
    "`carrier`, firm, `double-differential`": (
        "carrier",
        {"tracks": "band", "driveline": "double-differential"},
    ),
    "`robot`, friction 0.5": ("robot", {"tracks": "band", "friction": 0.5}),
    "`truck`, firm, `4x4`": ("truck", {"driveline": "4x4"}),
}
SHARES = (0.07, 0.17, 0.33, 0.57, 0.83)  # of the limit: grades that the characterisation does not begin with


def _speeds_on_planes(vehicle: str, options: dict[str, Any]) -> np.ndarray:
    """Map planes that rise to the north-east and lie side by side between voids. Give the four bands of each."""
    rows, columns = np.indices((3, 4))
    plane = np.where(columns < 3, CELL * (0.6 * columns - 0.8 * rows), np.nan)
    heights = np.hstack([grade * plane for grade in GRADES])
    with tempfile.TemporaryDirectory() as folder:
        ground, transform = Path(folder, "planes.tif"), Affine(CELL, 0, 1000, 0, -CELL, 1000)
        with rasterio.open(ground, "w", "GTiff", *heights.shape[::-1], 1, None, transform, "float64") as file:
            file.write(heights, 1)
        # The searches for ride and shock take half of the time, and limit nothing on a smooth plane.
        unused = mock.Mock(return_value=[(1.0, 1.0)])
        with mock.patch.multiple(SpeedLimits, ride=unused, shock=unused):
            made = grouser.mobility(vehicle, ground, Path(folder, "map"), **options)
        with rasterio.open(made.folder / "speed.tif") as file:
            return file.read()[:, 1, 1::4]


def planes() -> Iterator[list[str]]:
    """The steepest plane that the map calls go, beside the trial `grade`. Its speed uphill at five grades, against
    `straight` at full throttle for 120 s, or until it veers. Its speed downhill, against what `straight` holds when
    asked for it."""
    yield [
        "Vehicle and ground",
        "Climb: map, trial",
        "Side slope: map, trial",
        "Speed up, worst",
        "Speed down, worst",
    ]
    for name, (vehicle, options) in SETUPS.items():
        _, up, down, across = _speeds_on_planes(vehicle, options)
        limits = grouser.run(vehicle, "grade", **options).summary["result"]
        climbs, descents = [], []
        for share in SHARES:
            index = round(share * np.count_nonzero(up))
            keys = options | {"sample_rate": 20, "grade": GRADES[index]}
            held = run(vehicle, "straight", throttle=1, duration=120, until=TURNED, **keys).summary["result"][
                "mean_speed"
            ]
            climbs.append((float(up[index]), held))
        for share in SHARES[1::2]:
            index = round(share * np.count_nonzero(down))
            keys = options | {"sample_rate": 20, "grade": -GRADES[index], "speed": float(down[index])}
            descents.append(
                (keys["speed"], run(vehicle, "straight", duration=20, **keys).summary["result"]["mean_speed"])
            )
        yield [
            name,
            f"{GRADES[up > 0].max():.1%}, {limits['grade_limit']:.0%}",
            f"{GRADES[across > 0].max():.1%}, {limits['side_slope_limit']:.0%}",
            *(off(*max(pairs, key=lambda pair: abs(pair[0] / pair[1] - 1))) for pairs in (climbs, descents)),
        ]


SUBJECT = Subject(
    "Mobility maps",
    "[Maps](maps.md) look cells up in curves. This shows that they agree with the runs that they stand for.",
    [planes],
    {
        "maps/test_grid.py": [
            Held(
                "A plane's slope, in degrees, web Mercator, Albers and feet",
                "Geodesics",
                Kind.THEORY,
                "0.1%",
                "test_slopes_are_in_true_metres_on_any_projection",
            ),
        ],
        "maps/test_characterising.py": [
            Held(
                "Speed against grade with five gears",
                "The steps of their closed form",
                Kind.THEORY,
                "5%",
                "test_grades_are_added_until_a_gearbox_s_steps_are_followed",
            ),
        ],
    },
    """
    - With a gearbox the speed falls in steps. Within half a point of grade of one, the map may be off by that step.
    - A cell's speed is steady, and its slope is a plane's. Crests, ditches and trees are not simulated.
    - No map has been compared with a real vehicle on real terrain.
    """,
)
