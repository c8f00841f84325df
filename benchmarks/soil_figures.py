"""The tables of docs/soil.md: vehicles on soil beside the closed forms.

python benchmarks/soil_figures.py
"""

import tomllib
from pathlib import Path

import grouser
from grouser.ground.soil.closed_forms import estimate, estimate_pull

SLIPS = [0.02, 0.05, 0.2]
EVEN = tomllib.loads((Path(__file__).parents[1] / "examples" / "even-crawler.toml").read_text())["set"][
    "vehicle"
]
PLAIN = {"vehicle.track.link.grouser_height": 0}
SPREAD = PLAIN | {
    "vehicle.track.suspension.x": EVEN["track"]["suspension"]["x"],
    "vehicle.parts.upper.centre_x": EVEN["parts"]["upper"]["centre_x"],
}
# Pins 10 mm above the pad in place of 50, with the sprocket, idler and loop refitted round them.
THIN = SPREAD | {
    "vehicle.track.link.pin_height": -0.04,
    "vehicle.track.sprocket.z": 0.185,
    "vehicle.track.idler.x": 1.83,
    "vehicle.track.links": 50,
}
CASES = {
    "`crawler`, even": ("crawler", SPREAD),
    "the same, thin pads": ("crawler", THIN),
    "`crawler`, its own rollers": ("crawler", PLAIN),
    "`carrier`": ("carrier", {}),
}


def beside(value: float, closed: float, size: float) -> str:
    return f"{value / size:.3g} ({value / closed - 1:+.0%})"


def compare_with_closed_forms() -> None:
    print("| Soil | Vehicle | Parked, mm | Moving, mm | Resistance, kN | Pull at 2%, kN | At 5% | At 20% |")
    for soil in ("dry-sand", "clay"):
        for name, (vehicle, changes) in CASES.items():
            parked = grouser.run(vehicle, "equilibrium", soil=soil, set=changes, duration=0.5)
            result = grouser.run(vehicle, "drawbar", soil=soil, set=changes, slips=SLIPS, passes=1).summary[
                "result"
            ]
            spec, footing = parked._model.ground.soil.layout.main.spec, parked._model.gear.footing
            closed, pulls = estimate(spec, footing), result["pull"]["pass_1"]
            cells = [
                beside(parked.summary["mean"]["mean_sinkage"], closed.sinkage, 1e-3),
                beside(result["mean_sinkage"]["pass_1"][-1], closed.sinkage, 1e-3),
                beside(result["resistance"]["pass_1"][-1], closed.resistance, 1e3),
                *(
                    beside(pull, estimate_pull(spec, footing, s), 1e3)
                    for pull, s in zip(pulls, SLIPS, strict=True)
                ),
            ]
            print(f"| `{soil}` | {name} | {' | '.join(cells)} |", flush=True)


def compare_passes() -> None:
    print("\n| Soil | `carrier` at 20% slip | Sinkage, mm | Resistance, kN | Pull, kN |")
    variants = {
        "default": {},
        "half the cell": {"soil.cell": 0.379 / 10},
        "half the step": {"step_scale": 0.5},
    }
    for soil in ("dry-sand", "clay"):
        for name, changes in variants.items():
            result = grouser.run("carrier", "drawbar", soil=soil, set=changes, slips=0.2).summary["result"]
            cells = [
                ", ".join(f"{values[0] / size:.{digits}f}" for values in result[key].values())
                for key, size, digits in (("sinkage", 1e-3, 1), ("resistance", 1e3, 2), ("pull", 1e3, 2))
            ]
            print(f"| `{soil}` | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    compare_with_closed_forms()
    compare_passes()
