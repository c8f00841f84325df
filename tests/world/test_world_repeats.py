"""A world repeats bit for bit, stays finite and the same size, and refuses bad input without a trace."""

import copy
import signal

import numpy as np
import pytest
from memory import growth_over_a_thousand

import grouser

GROUND = {"soil": "dry-sand", "ground": {"roughness": {"iso_class": "B"}}}


def populate(world):
    """Each kind in a column, so that the one behind runs in the ruts of the one ahead."""
    world.add("robot", x=[0, 1.1, 2.2], y=20)
    world.add("carrier", x=[0, 5, 10], tracks="band")
    world.add("loader", x=[0, 5], y=[1.0, 1.1], yaw=[0, 0.1])


def drive(world, seed, steps):
    generator = np.random.default_rng(seed)
    for _ in range(steps):
        world.step(0.1, speed=generator.uniform(1, 2, len(world)), yaw_rate=generator.uniform(-0.1, 0.1))
    return world.snapshot().arrays


@pytest.fixture(scope="module")
def mixed():
    world = grouser.World(threads=2, **GROUND)
    populate(world)
    drive(world, 0, 8)
    return world, world.snapshot(), drive(world, 1, 6)


def assert_same_bits(arrays, others):
    assert arrays.keys() == others.keys()
    assert [name for name in arrays if arrays[name].tobytes() != others[name].tobytes()] == []


@pytest.mark.parametrize("threads", [1, 3])
def test_a_file_continues_bit_for_bit_in_an_empty_world_at_any_thread_count(mixed, threads, tmp_path):
    _, saved, later = mixed
    assert later["ruts/nodes"].sum() > saved.arrays["ruts/nodes"].sum() > 0
    saved.save(tmp_path / "world.npz")
    world = grouser.World(threads=threads, **GROUND)
    world.restore(grouser.Snapshot.load(tmp_path / "world.npz"))
    assert_same_bits(drive(world, 1, 6), later)


def test_a_snapshot_undoes_adding_removing_and_clearing(mixed):
    world, saved, later = mixed
    world.remove([1, 3, 6, 7])
    world.add("carrier", x=3, tracks="band")
    world.clear_ruts()
    world.restore(saved)
    assert_same_bits(drive(world, 1, 6), later)


def test_ruts_that_are_not_shared_are_felt_by_their_maker_alone_and_restored():
    world, alone = grouser.World(soil="dry-sand", shared_ruts=False), grouser.World(soil="dry-sand")
    world.add("loader", x=[0, 2])
    alone.add("loader")
    for each in (world, alone):
        each.step(2.0, speed=2.0)
    saved = world.snapshot()
    for each in (world, alone):
        each.step(2.0, speed=-2.0)
    np.testing.assert_equal(world.state(0), alone.state(0))
    later = world.snapshot().arrays
    world.restore(saved)
    world.step(2.0, speed=-2.0)
    assert_same_bits(world.snapshot().arrays, later)


NAN_FOR_THE_LAST = [1.0] * 7 + [np.nan]
REFUSALS = [
    (lambda w: w.step(0.02, speed=NAN_FOR_THE_LAST), r"speed = nan: .*finite.*\(vehicle 7\)"),
    (lambda w: w.step(0.02, speed=1.0, yaw_rate=np.nan), "yaw_rate = nan"),
    (lambda w: w.step(np.nan, speed=1.0), "duration"),
    (lambda w: w.step(0.02, speed=np.full(8, np.inf)), "finite"),
    (lambda w: w.step(0.02, speed=np.full(8, 61)), "at most 60"),
    (lambda w: w.step(0.02, speed=[1, 2]), "one for each"),
    (lambda w: w.step(0.02, speed=["1 m/s"] * 8), "plain numbers"),
    (lambda w: w.step(0.02, speed=1.0, delta_v=0.5), r"delta_v: .*\(vehicle 6\)"),
    (lambda w: w.step(0.02, sped=1.0), "did you mean 'speed'"),
    (lambda w: w.step(0.02, clutch=1), "driveline"),
    (lambda w: w.command([0, 0], speed=1), "once"),
    (lambda w: w.command(np.ones(8, bool), speed=1), "mask"),
    (lambda w: w.remove([0, 99]), "no vehicle 99"),
    (lambda w: w.remove(0.5), "no vehicle 0.5"),
    (lambda w: w.place([0, 7], x=[1, np.nan]), "x = nan"),
    (lambda w: w.place([0, 7], x=[1, 2, 3]), "one for each"),
    (lambda w: w.add("robot", x=[1, 2], y=[1, 2, 3]), "as many of each"),
    (lambda w: w.add("robot", x=np.zeros(100_000)), "holds 8 GB"),
    (lambda w: w.add("robot", soil="clay"), "give this to the world"),
    (lambda w: w.add("robot", set={"soil.n": 1}), "give this to the world"),
    (lambda w: w.add("robot", trax="band"), "did you mean 'tracks'"),
    (lambda w: w.add("robbot"), "did you mean 'robot'"),
    (lambda w: w.state(frame="ned"), "z-down"),
    (lambda w: w.ground(np.nan, 0), "finite"),
    (lambda w: w.restore("world.npz"), "Snapshot.load"),
    (lambda w: w.restore(grouser.World(soil="clay").snapshot()), "does not fit"),
    (lambda w: grouser.World(threads=0), "whole number"),
    (lambda w: grouser.World(tracks="band"), "each vehicle"),
    (lambda w: grouser.World(grade="10%"), "a world is level"),
    (lambda w: grouser.World(origin=(91, 0)), "latitude"),
]


def test_bad_input_is_refused_and_leaves_the_state_untouched(mixed):
    world, saved, _ = mixed
    world.restore(saved)
    for call, problem in REFUSALS:
        with pytest.raises(grouser.InputError, match=problem):
            call(world)
    assert_same_bits(world.snapshot().arrays, saved.arrays)
    assert world.snapshot().facts == saved.facts
    with pytest.raises(TypeError, match="snapshot"):
        copy.deepcopy(world)


def test_a_step_that_ctrl_c_cut_short_is_made_up_in_the_next(mixed):
    world, saved, _ = mixed
    world.restore(saved)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            world.step(600.0)
    finally:
        signal.signal(signal.SIGALRM, previous)
    world.step(0.02)
    assert world.channels()["time"] == pytest.approx(np.full(8, world.time), abs=0.003)


def test_a_thousand_resets_leave_memory_flat():
    world = grouser.World(soil="dry-sand")
    world.add("carrier", speed=5, tracks="band")
    saved = world.snapshot()

    def episode():
        world.step(0.04)
        world.restore(saved)

    assert growth_over_a_thousand(episode) < 20_000  # bytes; any object lost each time would be more


def test_ten_minutes_of_random_commands_stay_finite():
    """On bands, which are quick; benchmarks/world_endurance.py runs links, tires and a driveline too."""
    world, generator = grouser.World(**GROUND, threads=1), np.random.default_rng(0)
    world.add("carrier", tracks="band")
    while world.time < 600:
        speed, delta_v = generator.uniform(-60, 60, 2)
        for vehicle, stop in world.step(generator.uniform(0.02, 2), speed=speed, delta_v=delta_v).items():
            assert stop.status == "overturned"
            world.place(vehicle)
        assert all(np.isfinite(value).all() for value in world.channels().values())
