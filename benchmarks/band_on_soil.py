"""The 62 t `tank` beside Bekker's closed forms, at 20% slip, without its torque limit and its belly.

python benchmarks/band_on_soil.py
"""

import grouser
from grouser.files.documents import Source
from grouser.ground.soil.closed_forms import Footing, estimate, estimate_pull
from grouser.simulation.setup import Request, read_soil

FOOTING = Footing(62000 * 9.81, 0.63, 4.6)
FREED = {"vehicle.minimal.max_torque": "1 MN m", "vehicle.minimal.belly_contact": False}

if __name__ == "__main__":
    print(
        "| Soil | Pull, kN | Closed form | Difference | Deepest sinkage, mm | Closed form |\n"
        + "|---" * 6
        + "|"
    )
    for name in ("dry-sand", "wet-sand", "clay", "snow"):
        soil = read_soil(Request(Source("the table", {"soil": name}))).soft_soils[0]
        result = grouser.run("tank", "drawbar", soil=name, slips=0.2, passes=1, set=FREED).summary["result"]
        pull, closed = result["pull"]["pass_1"][0], estimate_pull(soil, FOOTING, 0.2)
        sinkages = result["sinkage"]["pass_1"][0], estimate(soil, FOOTING).sinkage
        pulls = f"{pull / 1e3:.0f} | {closed / 1e3:.0f} | {pull / closed - 1:+.0%}"
        print(f"| `{name}` | {pulls} | {1e3 * sinkages[0]:.0f} | {1e3 * sinkages[1]:.0f} |")
