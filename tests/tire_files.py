"""Tire property files for tests."""

import re
from pathlib import Path

from wheeled import rig

EXAMPLE = Path(__file__).parents[1] / "examples" / "tires" / "truck.tir"
# What the example needs, with FITTYP = 61, to use the terms of that version.
VERSION_61 = """
QSY7 = 0.85
QSY8 = -0.4
[LATERAL_COEFFICIENTS]
PKY4 = 1.8
PKY6 = -0.9
[LONGITUDINAL_COEFFICIENTS]
PPX1 = -0.4
[OPERATING_CONDITIONS]
NOMPRES = 4e5
[INFLATION_PRESSURE_RANGE]
PRESMIN = 2e5
[VERTICAL]
Q_FZ2 = 15
PFZ1 = 0.8
[STRUCTURAL]
LONGITUDINAL_STIFFNESS = 8e5
LATERAL_STIFFNESS = 3e5
"""
# Fx, Fy and Mz by load, slip, slip angle and camber, for Goodyear's 335/65R22.5 at 60 psi. They were worked out from
# the published equations, apart from this code.
GOODYEAR_POINTS = {
    (21674, 0, 0, 0): (0, -633.9, 1.10),
    (21674, -0.05, 0, 0): (-8879.9, -542.7, -2.50),
    (21674, -0.8, 0, 0): (-17038.5, -65.3, -21.35),
    (21674, 0, 0.05, 0): (0, -8861.8, 246.1),
    (21674, 0, -0.05, 0): (0, 8093.5, -277.0),
    (12000, 0, 0.15, 0): (0, -8756.3, 2.02),
    (30000, 0, 0.1, 0.05): (0, -17149.5, 329.3),
    (21674, -0.1, 0.1, 0): (-11505.1, -11053.2, 146.8),
    (15000, 0.05, -0.05, 0): (5449.8, 5579.0, -148.9),
}


def changed(folder, more="", **keys):
    """Write the example with more lines at its end and other values. A key that is None is left out."""
    text = EXAMPLE.read_text() + more + "\n"
    for key, value in keys.items():
        text, count = re.subn(rf"(?m)^{key} =.*", "" if value is None else f"{key} = {value}", text)
        assert count == 1, key
    (folder / "t.tir").write_text(text)
    return folder / "t.tir"


def on_rig(path, load=20e3, **keys):
    """One guided wheel with this tire."""
    vehicle = rig(load)
    vehicle["wheels"]["tire"] = {"file": path, "mass": 150} | keys
    return vehicle
