"""The shortcuts that make a band fast on soil change no result."""

from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest

import grouser
from grouser.contact.soil_tables import ShearSpring
from grouser.numerics.spans import PackedLazyTables
from grouser.running_gear.band.packing import _WITHIN_STEP
from grouser.running_gear.band.tables import ALL_SOFT, GroundSample, LoadedSample

MUD = {
    "n": 1.0,
    "kc": "1 kN/m^(n+1)",
    "kphi": "60 kN/m^(n+2)",
    "cohesion": "6 kPa",
    "friction_angle": "28 deg",
}
# A vehicle that starts at y = 0 drives from the firm road into mud up to its belly. One at y = 40 stays on the road.
ROAD_AND_MUD = {
    "base": "asphalt",
    "regions": [{"soil": MUD, "polygon": [[5, -20], [99, -20], [99, 20], [5, 20]]}],
}


def rows_after_driving(threads):
    world = grouser.World(soil=ROAD_AND_MUD, threads=threads)
    world.add("carrier", 0.0, [0.0, 40.0, 10.0, 50.0], speed=4.0, tracks="band")
    touched = np.zeros(4, bool)
    for _ in range(30):
        world.step(0.1)
        touched |= world.channels()["belly_force"] > 0
    assert touched.tolist() == [True, False, True, False]
    arrays = world.snapshot().arrays
    for name, records in arrays.items():
        if name.endswith("ground_samples"):  # A step writes these fields before it reads them.
            for field in _WITHIN_STEP:
                records[field] = 0.0
    return arrays


def all_copied():
    build = PackedLazyTables.__init__
    return mock.patch.object(PackedLazyTables, "__init__", lambda self, *tables: build(self))


@pytest.mark.parametrize("threads", [1, 2])
def test_the_state_has_the_same_bits_as_if_every_table_were_copied(threads):
    with all_copied():
        expected = rows_after_driving(1)
    for name, records in rows_after_driving(threads).items():
        assert records.tobytes() == expected[name].tobytes(), name


def test_a_band_that_leaves_firm_ground_alone_on_soil_meets_it_again_as_one_that_always_looks():
    strip = {
        "base": "asphalt",
        "regions": [{"soil": "dry-sand", "polygon": [[4, -9], [14, -9], [14, 9], [4, 9]]}],
    }
    ends, soft_steps = [], set()
    for always_looks in (False, True):
        simulation = grouser.Simulation("carrier", tracks="band", soil=strip, speed=6.0)
        states = [unit.packed.state for unit in simulation._model.running_gear.track_units]
        for _ in range(600):
            for state in states * always_looks:
                state["soft_steps"] = 0
            end = simulation.step(0.005, delta_v=0.2)
            soft_steps.add(states[0].item("soft_steps"))
        ends.append(end)
    assert ALL_SOFT in soft_steps and ends[0]["x"] > 17.0
    np.testing.assert_equal(ends[0], ends[1])


def test_a_vehicle_that_diverges_leaves_nothing_for_the_next_in_its_thread():
    ends = []
    for poison in (0.0, np.nan):
        world = grouser.World(soil="dry-sand", threads=1)
        world.add("carrier", speed=3.0, tracks="band")
        for _ in range(5):
            for table in world._fleets[0].scratch().model.compiled.state_tables():
                if table.struct in (GroundSample, LoadedSample, ShearSpring):
                    for name, field in table.struct.fields.items():
                        if field.hint is not int:  # The spare rows beyond the table's end are spoilt too.
                            columns = table._memory.reshape(table.struct.slots, -1)
                            columns[field.slot : field.slot + table[name][0].size] = poison
            world.step(0.1, delta_v=0.5)
        ends.append(world.channels())
    assert ends[0]["x"] > 1.0
    np.testing.assert_equal(ends[1], ends[0])


def test_the_soil_gives_the_same_forces_in_short_batches():
    ends = []
    for batches in (nullcontext(), mock.patch("grouser.running_gear.band.packing._MOST_LOADED", 8)):
        with batches:
            simulation = grouser.Simulation("carrier", tracks="band", soil="dry-sand", speed=3.0)
        ends.append(simulation.step(1.0, delta_v=0.5))
    for name in ("x", "yaw", "sinkage", "drive_work", "loss_ground"):
        assert ends[1][name] == pytest.approx(ends[0][name], rel=1e-8), (
            name
        )  # Only the order of sums differs.


@pytest.mark.parametrize("speed", [2.0, 6.0])
def test_a_belly_that_waits_for_its_clearance_touches_as_one_that_always_looks(speed):
    loads = []
    for always_looks in (False, True):
        simulation = grouser.Simulation("carrier", tracks="band", soil=ROAD_AND_MUD, speed=speed)
        loads.append([])
        for _ in range(round(10.0 / speed / 0.005)):
            for skid in simulation._model.skids * always_looks:
                skid.state["clearance"] = 0.0
            loads[-1].append(simulation.step(0.005)["belly_force"])
    assert max(loads[0]) > 1e3
    np.testing.assert_allclose(loads[0], loads[1], rtol=1e-9)
