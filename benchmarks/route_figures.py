"""The figures of docs/routes.md. None of them is a timing."""

import sys
from pathlib import Path

import numpy as np

import grouser

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from skid_turn import SIDES, coulomb_turn, ground_loads

DRIVELINES = (
    "clutch-brake",
    "planetary",
    "controlled-differential",
    "maybach",
    "double-differential",
    "double-differential-su",
    "triple-differential",
    "hydrostatic",
)
SIDESTEP = [[0, 0], [5, 0], [15, 1], [240, 1]]


def follow(**options: object) -> None:
    circle = grouser.run("carrier", "route", route="circle", **options).summary["result"]
    straight = grouser.run("carrier", "route", route=SIDESTEP, speed=15, **options)
    end = straight.series.where(straight.series.route_remaining < 50, drop=True)
    print(
        f"{options}: circle {circle['max_deviation']:.2f} m, last 50 m of the straight "
        f"{float(np.abs(end.route_deviation).max()):.2f} m at {float(end.speed.mean()):.1f} m/s",
        flush=True,
    )


def turn(tracks: str) -> None:
    run = grouser.run("carrier", "steer", speed=1, delta_v=0.3, duration=8, tracks=tracks)
    result = run.summary["result"]
    print(
        tracks,
        [round(result[name], 3) for name in ("yaw_rate", "sprocket_torque_left", "sprocket_torque_right")],
    )
    if tracks == "links":
        steady = run.series.sel(time=slice(4, None))
        on_wheels = np.array([steady[f"wheel_load_{side}"].mean("time")[1:] for side in SIDES], float)
        for name, loads in (("ground loads", ground_loads(steady)), ("wheel_load", on_wheels)):
            print(
                f"  Coulomb under {name}",
                loads.round().tolist(),
                np.round(coulomb_turn(steady, loads), 3).tolist(),
            )


if __name__ == "__main__":
    for tracks in ("links", "band"):
        turn(tracks)
        follow(tracks=tracks)
    for driveline in DRIVELINES:
        follow(driveline=driveline, tracks="band")
