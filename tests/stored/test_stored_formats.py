"""Scenarios exactly as earlier releases wrote them into run folders. Never edit these files; add to them."""

import math
from pathlib import Path

import pytest

import grouser

FOLDER = Path(__file__).parent


@pytest.mark.parametrize(
    ("name", "mass"),
    [("carrier-format-1", 11342.86), ("loader-format-1", 18100), ("minimal-format-1", 20000)],
)
def test_a_stored_vehicle_run_still_runs(name, mass):
    summary = grouser.run(FOLDER / f"{name}.toml").summary
    assert (summary["status"], summary["simulated_time"]) == ("ok", 1)
    assert summary["mass"] == pytest.approx(mass)


def test_a_stored_rig_still_runs():
    ratio = grouser.run(FOLDER / "capstan-format-1.toml").summary["result"]["tension_ratio"]
    assert ratio == pytest.approx(math.exp(0.3 * math.pi), rel=0.01)  # the capstan equation
