"""Snapshots exactly as earlier releases saved them. Never edit these files; add to them.

Each is of the stored loader on `SAND`, 3 s after it was told to go 2 m/s.
"""

import tomllib
from pathlib import Path

import pytest

import grouser

FOLDER = Path(__file__).parent
LOADER = tomllib.loads((FOLDER / "loader-format-1.toml").read_text())["vehicle"]
SAND = {
    "n": 1.1,
    "kc": "1 kN/m^(n+1)",
    "kphi": "1500 kN/m^(n+2)",
    "cohesion": "1 kPa",
    "friction_angle": "28 deg",
}


def assert_drives_on(before, after):
    assert (before["time"], after["time"]) == pytest.approx((3.0, 3.2))
    # No jolt: the speed is steady but for the hull's bounce, and the energy still balances.
    assert after["x"] - before["x"] == pytest.approx(0.2 * before["speed"], rel=0.05)
    assert before["speed"] > 1.5 and abs(after["energy_imbalance"]) < 0.01 * after["drive_work"]


def test_a_stored_simulation_drives_on():
    simulation = grouser.Simulation(LOADER, soil=SAND)
    simulation.restore(grouser.Snapshot.load(FOLDER / "simulation-format-1.npz"))
    assert_drives_on(simulation.channels, simulation.step(0.2))


def test_a_stored_world_drives_on_with_its_ruts():
    world = grouser.World(soil=SAND)
    world.restore(grouser.Snapshot.load(FOLDER / "world-format-1.npz"))
    before = world.channels(0)
    world.step(0.2)
    assert_drives_on(before, world.channels(0))
    assert world.ground(1.0, [-1.2, -1.1, -1.0])["rut_depth"].max() > 0.05
