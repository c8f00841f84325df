"""How much faster than real time the band runs on one core, with every channel recorded.

python benchmarks/band_speed.py
"""

from timing import grouser_case, interleaved

ROUGH = {"roughness": {"iso_class": "D", "seed": 1}}
CASES = {
    "`carrier` on `dry-sand`": ("carrier", "straight", {"soil": "dry-sand"}),
    "`carrier` on rough `dry-sand`": ("carrier", "straight", {"soil": "dry-sand", "ground": ROUGH}),
    "`carrier` turning on `clay`": ("carrier", "steer", {"soil": "clay"}),
    "`carrier` on firm ground": ("carrier", "straight", {}),
    "`carrier` with `double-differential`": ("carrier", "straight", {"driveline": "double-differential"}),
    "`heavy` on `dry-sand`": ("heavy", "straight", {"soil": "dry-sand"}),
    "`tank` on `dry-sand`": ("tank", "straight", {"soil": "dry-sand"}),
}

if __name__ == "__main__":
    cases = {
        name: grouser_case(vehicle, trial, tracks="band", speed=5, duration=30, **options)
        for name, (vehicle, trial, options) in CASES.items()
    }
    print("| Case | Times real time |\n|---|---|")
    for name, cost in interleaved(cases).items():
        print(f"| {name} | {1 / cost:.0f} |")
