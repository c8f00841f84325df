"""Snapshots exactly as earlier releases saved them. Never edit these files; add to them.

Each is of the stored loader on `SAND`, 3 s after it was told to go 2 m/s. The tracked world has the stored robot there
on links and on bands, 1.5 s after both were told to go 1 m/s, with its ruts cleared.
"""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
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


def test_a_stored_world_of_links_and_bands_drives_on():
    world = grouser.World(soil=SAND)
    world.restore(grouser.Snapshot.load(FOLDER / "tracked-world-format-1.npz"))
    before = world.channels()
    assert world.step(0.2) == {}
    after = world.channels()
    assert after["x"] - before["x"] == pytest.approx(0.2 * before["speed"], rel=0.05)
    assert min(before["speed"]) > 0.9 and all(np.abs(after["energy_imbalance"]) < 0.01 * after["drive_work"])


@pytest.mark.parametrize(("field", "row"), [("soil", 10**9), ("link", -(10**9))])
def test_a_whole_file_with_a_wild_row_number_is_refused(tmp_path, field, row):
    saved = grouser.Snapshot.load(FOLDER / "tracked-world-format-1.npz")
    name = next(name for name, array in saved.arrays.items() if field in (array.dtype.names or ()))
    wild = saved.arrays[name].copy()
    wild[field] = row
    replace(saved, arrays=saved.arrays | {name: wild}).save(tmp_path / "wild.npz")
    world = grouser.World(soil=SAND)
    with pytest.raises(grouser.InputError, match=rf"wild.npz is damaged: .*\.{field} = {row} is no row"):
        world.restore(grouser.Snapshot.load(tmp_path / "wild.npz"))
    assert len(world) == 0
