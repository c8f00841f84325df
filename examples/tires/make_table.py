"""Make family.csv: stand the sample `wheel` on soils of five strengths, at five pressures and eleven loads.

python examples/tires/make_table.py
"""

import itertools
from pathlib import Path

import grouser

N, WHEEL_MASS = 0.66, 150.0
HEADING = f"""\
# A 14.00R20 tire on loam. NOT measured: make_table.py sampled Grouser's elastic model, with the estimated
# tire of the sample vehicle wheel, on soils with n = {N}. Strength is a soil's pressure at 100 mm of sinkage.
# That model makes no difference between driven and towed wheels, so there is no column for that.
pressure [bar],strength [kPa],load [kN],deflection [mm],sinkage [mm]
"""


def row(bar: float, strength: float, load: float) -> str:
    soil = {"n": N, "kc": 0, "kphi": 1e3 * strength / 0.1**N, "cohesion": "4 kPa", "friction_angle": "30 deg"}
    changes = {
        "vehicle.wheels.tire.pressure": f"{bar} bar",
        "vehicle.hull.mass": 1e3 * load / 9.81 - WHEEL_MASS,
    }
    mean = grouser.run("wheel", "equilibrium", soil=soil, duration=0.05, set=changes).summary["mean"]
    return f"{bar:g},{strength:g},{load:g},{1e3 * mean['deflection']:.4g},{1e3 * mean['sinkage']:.4g}\n"


if __name__ == "__main__":
    loads = (3, 6, 10, 14, 18, 23, 29, 36, 45, 57, 72)
    cases = itertools.product((1, 1.5, 2.2, 3.2, 4.5), (100, 140, 200, 280, 400), loads)
    Path(__file__).with_name("family.csv").write_text(HEADING + "".join(row(*case) for case in cases))
