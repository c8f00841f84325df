"""The error of the default model of links, against a quarter of the step without the filter across the joints.

python benchmarks/joint_filter.py [CASE...]

Each cell is a difference in %, but the last, which is the default model's energy residual. The first quarter of
each run is left out. Peaks and 99th percentiles are those of the peak channels of both tracks.
All cases take about 3 CPU minutes.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import timing  # noqa: F401 (it keeps NumPy to one thread)

import grouser

LINK = "vehicle.track.link"
TURN = {"trial": "steer", "speed": 5, "delta_v": 1}
REFERENCE = {"joint_filter": False, "step_scale": 0.25}
OVAL_PIN = "OVAL_PIN"


def _over(**obstacle: Any) -> dict[str, Any]:
    return {"ground": {"obstacles": [obstacle]}}


CASES: dict[str, dict[str, Any]] = {
    "5 m/s": {"speed": 5},
    "15 m/s": {"speed": 15},
    "turn": TURN,
    "sand": {"speed": 5, "soil": "dry-sand"},
    "turn on sand": TURN | {"soil": "dry-sand"},
    "grade of 40%": {"speed": 2, "grade": 0.4},
    "driveline": TURN | {"driveline": "double-differential"},
    "stiff along": TURN | {"set": {f"{LINK}.stiffness_x": 5e8, f"{LINK}.stiffness_z": 5e7}},
    "raised pins": {"speed": 5, "set": {f"{LINK}.pin_height": 0.01}},
    "shaped pins": {"speed": 5, "set": {"vehicle.track.sprocket.pin_profile": OVAL_PIN}},
    "heavy, turn": TURN | {"vehicle": "heavy"},
    "heavy, 15 m/s": {"vehicle": "heavy", "speed": 15},
    "crawler, turn": {"vehicle": "crawler", "trial": "steer", "speed": 1.2, "delta_v": 0.4},
    "robot, turn": {"vehicle": "robot", "trial": "steer", "speed": 1.5, "delta_v": 0.4},
    "harsh: rough road": {"speed": 10, "ground": {"roughness": {"iso_class": "D"}}},
    "harsh: step": {"speed": 1.5, **_over(kind="step", at=4, height=0.5)},
    "harsh: half-round": {"speed": 7, "duration": 3, **_over(kind="half-round", at=10, height=0.2)},
    "harsh: pivot": {"trial": "steer", "speed": 0, "delta_v": 2},
    "harsh: turn at 12 m/s": TURN | {"speed": 12},
}
COLUMNS = ("Force", "Yaw rate", "Tension", "Pin p99", "Tension p99", "Pin peak", "Tension peak")


def figures(case: str, **changes: Any) -> dict[str, float]:
    """Force is the mean size of the sprockets' mean torques, so that the two sides of a turn do not cancel."""
    options = {"vehicle": "carrier", "trial": "straight", "duration": 5} | CASES[case] | changes
    with tempfile.TemporaryDirectory() as folder:
        pin = Path(folder, "pin.txt")
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        np.savetxt(pin, np.column_stack([0.016 * np.cos(angles), 0.013 * np.sin(angles)]))
        options["set"] = {k: str(pin) if v == OVAL_PIN else v for k, v in options.get("set", {}).items()}
        run = grouser.run(options.pop("vehicle"), options.pop("trial"), **options)
    if run.summary["status"] != "ok":
        raise RuntimeError(f"{case}: {run.summary['status']}")
    series = run.series.isel(time=slice(len(run.series.time) // 4, None))

    def both(name: str) -> np.ndarray:
        return np.array([series[f"{name}_{side}"].values for side in ("left", "right")])

    pins, tensions = both("pin_force_peak"), both("link_tension_peak")
    return {
        "Force": np.abs(both("sprocket_torque").mean(axis=1)).mean(),
        "Yaw rate": float(series.yaw_rate.mean()) if "delta_v" in options else np.nan,
        "Tension": both("track_tension").mean(),
        "Pin p99": np.percentile(pins, 99),
        "Tension p99": np.percentile(tensions, 99),
        "Pin peak": pins.max(),
        "Tension peak": tensions.max(),
        "step": run.summary["step"],
        "residual": run.summary["energy_residual"],
    }


def row(case: str, own: dict[str, float], reference: dict[str, float]) -> str:
    errors = [100 * (own[name] / reference[name] - 1) for name in COLUMNS]
    cells = ["" if np.isnan(error) else f"{error:+.1f}" for error in errors]
    return f"| {case} | {own['step'] * 1e6:.0f} | {' | '.join(cells)} | {100 * own['residual']:.2f} |"


if __name__ == "__main__":
    print(f"| Case | Step, µs | {' | '.join(COLUMNS)} | Residual |\n{'|---' * (len(COLUMNS) + 3)}|")
    for name in sys.argv[1:] or CASES:
        print(row(name, figures(name), figures(name, **REFERENCE)), flush=True)
