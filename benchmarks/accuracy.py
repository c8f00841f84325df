"""The figures of docs/verification.md that come from whole runs of `carrier`.

Give a road profile's file to include the energy balance on it.
"""

import math
import sys

import numpy as np

import grouser

SLOPE = math.atan(0.6)


def run(trial: str, **options: object) -> grouser.Run:
    return grouser.run("carrier", trial, **options)


def off(value: float, reference: float) -> str:
    return f"{value:.6g} against {reference:.6g}: {100 * (value / reference - 1):+.2g} %"


def torque(summary: dict) -> float:
    return summary["mean"]["sprocket_torque_left"] + summary["mean"]["sprocket_torque_right"]


def main() -> None:
    rest = run("equilibrium").summary["result"]
    print("ground force at rest:", off(rest["ground_force"], rest["weight"]))
    print("tension at rest:", off(rest["tension_left"], 16e3), "and", off(rest["tension_right"], 16e3))
    print(f"change of a link's spin over a step, at rest: {rest['link_chatter']:.2g} rad/s")

    for speed in (5, 15):
        full, half = (run("straight", speed=speed, step_scale=scale).summary for scale in (1, 0.5))
        print(f"speed, with {full['tooth_skips']} skips:", off(full["mean"]["speed"], speed))
        print("  drive torque at half the step:", off(torque(half), torque(full)))
    full, half = (run("steer", speed=5, delta_v=1, step_scale=scale).summary for scale in (1, 0.5))
    print("yaw rate at half the step:", off(half["mean"]["yaw_rate"], full["mean"]["yaw_rate"]))

    place = run("straight", speed=0, grade=0.6).series[["x", "y", "z"]].to_array().values
    print(f"drift in 10 s, braked on 60 %: {1000 * math.dist(place[:, 0], place[:, -1]):.2g} mm")
    sliding = run("straight", speed=0, grade=0.6, friction=0.5, duration=5).series.sel(time=slice(1, None))
    coulomb = 9.81 * (math.sin(SLOPE) - 0.5 * math.cos(SLOPE))
    print("sliding at friction 0.5:", off(-np.polyfit(sliding.time, sliding.speed, 1)[0], coulomb))

    rigid = run("straight", speed=15, duration=5, set={"vehicle.track.link.component": "rigid-link"}).series
    gap = max(rigid.joint_gap_peak_left.max(), rigid.joint_gap_peak_right.max())
    print(f"widest opening of rigid pins at 15 m/s: {1000 * gap:.3f} mm")

    for road in sys.argv[1:]:
        for scale in (1, 0.5, 0.25):
            energy = run("straight", ground=road, speed="30 km/h", distance=200, step_scale=scale).summary[
                "energy"
            ]
            share = energy["imbalance"] / energy["drive_work"]
            print(f"imbalance over drive work, step x {scale}: {100 * share:.2g} %")


if __name__ == "__main__":
    main()
