"""What counting cycles adds to the CPU time of a run. The target is at most 15%.

python benchmarks/fatigue_cost.py [ROUNDS [CASE...]]

Runs with and without `fatigue` take turns. Each figure is the median of the rounds' ratios of `cpu_time`, which is
that of stepping and recording alone. All cases take about a CPU minute.
"""

import statistics
import sys
from typing import Any

from timing import grouser_case

_ROUGH = {"roughness": {"iso_class": "D"}}
CASES: dict[str, dict[str, Any]] = {
    "links": {"speed": 5, "duration": 5},
    "links, rough": {"speed": 8, "duration": 5, "ground": _ROUGH},
    "links, no filter": {"speed": 5, "duration": 3, "joint_filter": False},
    "heavy": {"vehicle": "heavy", "speed": 5, "duration": 3},
    "band": {"speed": 8, "duration": 30, "tracks": "band", "ground": _ROUGH},
    "tires": {"vehicle": "truck", "speed": 8, "duration": 30, "ground": _ROUGH},
}

if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 11
    print("| Case | More CPU time with `fatigue` |\n|---|---|")
    for name in sys.argv[2:] or CASES:
        options = {"vehicle": "carrier"} | CASES[name]
        plain, counted = grouser_case(**options), grouser_case(**options, fatigue=True)
        plain(), counted()
        ratio = statistics.median(counted() / plain() for _ in range(rounds))
        print(f"| {name} | {ratio - 1:.1%} |", flush=True)
