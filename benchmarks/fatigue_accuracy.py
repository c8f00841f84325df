"""How equivalent loads depend on the filter across the joints and on the step.

python benchmarks/fatigue_accuracy.py [CASE...]

Each cell is the difference in % from a quarter of the step without the filter, at a Wöhler slope of 5.
All cases take about 2 CPU minutes.
"""

import sys
from typing import Any

import timing  # noqa: F401 (it keeps NumPy to one thread)

import grouser

CASES: dict[str, dict[str, Any]] = {
    "level, 5 m/s": {"speed": 5, "duration": 8},
    "level, 15 m/s": {"speed": 15, "duration": 4},
    "class E, 8 m/s": {"speed": 8, "duration": 10, "ground": {"roughness": {"iso_class": "E"}}},
    "heavy, class D, 8 m/s": {
        "vehicle": "heavy",
        "speed": 8,
        "duration": 6,
        "ground": {"roughness": {"iso_class": "D"}},
    },
}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "half the step": {"step_scale": 0.5},
    "no filter": {"joint_filter": False},
}
REFERENCE = {"joint_filter": False, "step_scale": 0.25}
LOADS = ("pin_force", "link_tension", "wheel_load", "spring_torque", "shaft_torque")


def equivalent_loads(case: str, **changes: Any) -> dict[str, float]:
    options = {"vehicle": "carrier", "fatigue": True} | CASES[case] | changes
    summary = grouser.run(options.pop("vehicle"), "straight", **options).summary
    if summary["status"] != "ok":
        raise RuntimeError(f"{case}: {summary['status']}")
    return dict(summary["result"]["equivalent_load"])


if __name__ == "__main__":
    print(f"| Case | Variant | {' | '.join(LOADS)} |\n{'|---' * (len(LOADS) + 2)}|")
    for name in sys.argv[1:] or CASES:
        reference = equivalent_loads(name, **REFERENCE)
        for variant, changes in VARIANTS.items():
            own = equivalent_loads(name, **changes)
            cells = " | ".join(f"{100 * (own[load] / reference[load] - 1):+z.1f}" for load in LOADS)
            print(f"| {name} | {variant} | {cells} |", flush=True)
