"""A world's vehicles move as a lone simulation does, wherever they stand, and meet each other's ruts."""

import math

import numpy as np
import pytest

import grouser

PATCH = [[40, -10], [60, -10], [60, 10], [40, 10]]


@pytest.fixture(scope="module")
def _sand():
    world = grouser.World(soil={"base": "dry-sand", "regions": [{"soil": "asphalt", "polygon": PATCH}]})
    return world, world.snapshot()


@pytest.fixture
def world(_sand):
    """Empty, but it has its kinds of vehicle built."""
    _sand[0].restore(_sand[1])
    return _sand[0]


@pytest.mark.parametrize(
    ("vehicle", "options", "soil", "effects", "yaw", "tolerance"),
    [
        # Only rounding differs on firm ground, and where the grid of ruts lies under the vehicle as at the origin.
        ("robot", {}, None, False, 2.0, 1e-6),
        ("robot", {"joint_filter": False}, "clay", False, np.pi / 2, 1e-6),
        ("robot", {}, "clay", False, np.pi / 2, 1e-6),
        ("robot", {}, "clay", True, np.pi / 2, 1e-3),
        # The robot's pads lift between its wheels and come down in their own rut, whose edge an askew grid blurs.
        # This holds the manual's figure for that: 5 mm and 5 mrad in a metre.
        ("robot", {}, "clay", False, 2.0, 5e-3),
        ("loader", {}, "clay", True, 2.0, 1e-3),
        ("carrier", {"tracks": "band", "driveline": "double-differential"}, "clay", True, 2.0, 1e-3),
    ],
)
def test_a_vehicle_moves_as_in_a_simulation_wherever_it_is_put(
    vehicle, options, soil, effects, yaw, tolerance
):
    ground = {"effects": effects} | ({"soil": soil} if soil else {})
    simulation, world = grouser.Simulation(vehicle, **ground, **options), grouser.World(**ground)
    here, there = world.add(vehicle, x=[0, 300], y=[0, -200], yaw=[0, yaw], **options)
    for _ in range(60):
        alone = simulation.step(0.02, speed=0.8, yaw_rate=0.1)
        world.step(0.02, speed=0.8, yaw_rate=0.1)
    at_origin, elsewhere = world.channels(here), world.channels(there)
    assert at_origin.keys() == alone.keys()
    # Only rounding differs, as the vehicle is set down once more.
    for name in ("time", "x", "y", "z", "yaw", "speed", "ground_force", "drive_work", "loss_ground"):
        assert at_origin[name] == pytest.approx(alone[name], rel=1e-6, abs=1e-9)
    # Elsewhere the grid of ruts lies askew under it, which a rear tire feels.
    turned = (elsewhere["x"] - 300 + 1j * (elsewhere["y"] + 200)) * np.exp(-1j * yaw)
    assert turned == pytest.approx(alone["x"] + 1j * alone["y"], abs=tolerance)
    assert elsewhere["yaw"] - yaw == pytest.approx(alone["yaw"], abs=tolerance)


def test_a_follower_meets_the_ruts_of_a_leader(world):
    leader, follower, aside = world.add("carrier", x=[8, 0, 0], y=[0, 0, 20], tracks="band")
    world.step(6.0, speed=3.0)
    world.step(1.0)
    drag = dict(zip(world.vehicles, world.channels()["compaction_resistance"], strict=True))
    assert drag[leader] == pytest.approx(drag[aside], rel=0.01)
    assert drag[follower] < 0.5 * drag[aside]
    depth = world.ground(5.0, 20 + np.linspace(-2, 2, 81))["rut_depth"]
    # What stays is the sinkage less the soil's spring-back, which is at most a fifth on this sand.
    assert 0.8 < depth.max() / world.channels(aside)["sinkage"] <= 1.02
    assert depth[40] == 0  # between the tracks
    world.clear_ruts()
    assert not world.ground(5.0, 20 + np.linspace(-2, 2, 81))["rut_depth"].any()


def test_ruts_outlast_their_maker_and_a_finer_grid(world):
    carrier = world.add("carrier", tracks="band")
    world.step(3.0, speed=3.0)
    x, y = np.meshgrid(np.linspace(-4, 8, 30), np.linspace(-2, 2, 50))
    before = world.ground(x, y)["rut_depth"]
    world.remove(carrier)
    world.add("robot", y=30)
    assert world._ground.cell < 0.025 and before.max() > 0.01
    # Halving a bilinear grid keeps its values; the spring-back is then that under a narrower track.
    np.testing.assert_allclose(world.ground(x, y)["rut_depth"], before, rtol=0.02, atol=1e-9)


@pytest.mark.parametrize(
    ("vehicle", "options"), [("loader", {}), ("carrier", {"tracks": "band"}), ("robot", {})]
)
def test_a_vehicle_stands_on_the_soil_of_its_own_place(world, vehicle, options):
    world.add(vehicle, x=[0, 50], **options)
    world.step(0.5)
    channels = world.channels()
    assert channels["sinkage"][1] < 0.1 * channels["sinkage"][0]
    assert channels["ground_force"][1] == pytest.approx(channels["ground_force"][0], rel=0.02)
    assert list(world.ground([0, 50], 0)["soil"]) == ["dry-sand", "asphalt"]


def test_kinds_mix_and_are_commanded_by_number(world):
    first = world.add("loader")
    bands = world.add("carrier", y=[10, 20, 30], tracks="band")
    last = world.add("loader", y=40)
    world.remove(bands[1])
    assert list(world.vehicles) == [first, bands[0], bands[2], last] and len(world) == 4
    world.command([last, bands[0], first], speed=[1.5, -1.0, 0.5])
    world.command(bands[2], track_speed_left=1.0, track_speed_right=2.0)
    world.step(2.5)
    state = world.state()
    assert np.sign(state["position"][:, 0]).tolist() == [1, -1, 1, 1]
    # The speed control has had six of its time constants; the loaders' bounce is what remains.
    np.testing.assert_allclose(state["track_speeds"], [[0.5, 0.5], [-1, -1], [1, 2], [1.5, 1.5]], atol=0.08)
    np.testing.assert_equal(world.commands()["speed"], [0.5, -1.0, 1.5, 1.5])
    assert world.state(last)["position"].tolist() == state["position"][3].tolist()
    assert "wheel_load" in world.channels(last) and "wheel_load" not in world.channels()
    late = world.add("loader", y=60)
    world.step(0.1)
    assert world.channels([first, late])["time"] == pytest.approx([2.6, 0.1])


def test_a_vehicle_starts_at_speed_and_can_start_anew(world):
    vehicle = world.add("carrier", yaw="90 deg", speed="18 km/h", tracks="band")
    first = world.channels(vehicle)
    assert world.state(vehicle)["velocity"] == pytest.approx([0, 5, 0], abs=0.15)  # less its slip
    world.step(1.0)
    assert world.channels(vehicle)["y"] == pytest.approx(first["speed"], rel=0.01)
    world.place(vehicle, x=-30, yaw="90 deg", speed=5)
    for name in ("time", "distance", "drive_work", "speed", "yaw"):
        assert world.channels(vehicle)[name] == pytest.approx(first[name])


def test_the_callers_rate_changes_nothing_but_the_last_inner_step(world):
    world.add("carrier", tracks="band")
    world.command(speed=3.0, delta_v=1.0)
    start, ends = world.snapshot(), []
    for rate in (50, 60, 100, 1000):
        world.restore(start)
        for _ in range(rate):
            world.step(1 / rate)
        ends.append(world.state(0)["position"])
    np.testing.assert_allclose(ends, [ends[0]] * 4, atol=1e-9)


def test_bodies_are_where_the_hull_is(world):
    robot = world.add("robot", x=5, y=6, yaw=1.0)
    bodies = world.bodies(robot)
    assert len(bodies["name"]) == len(bodies["position"]) == len(bodies["rotation"]) > 100
    assert np.linalg.norm(bodies["position"] - [5, 6, 0], axis=1).max() < 0.7
    assert bodies["rotation"][0][:, 0] == pytest.approx([math.cos(1), math.sin(1), 0], abs=0.01)


def test_one_that_stops_is_named_and_the_others_go_on():
    world = grouser.World(friction=1.5)
    tall = world.add("loader", speed=9, set={"vehicle.hull.centre": [0, 0, 6]})
    other = world.add("loader", y=50)
    world.command(tall, steering=1.0)
    world.command(other, speed=1.0)
    stops = world.step(4.0)
    assert {vehicle: stop.status for vehicle, stop in stops.items()} == {tall: "overturned"}
    lying, saved = world.state(tall)["position"], world.snapshot()
    assert world.step(0.5) == {} and list(world.stopped) == [tall]
    assert world.state()["is_stopped"].tolist() == [True, False]
    assert world.state(tall)["position"].tolist() == lying.tolist()
    assert world.channels(other)["time"] == pytest.approx(4.5)
    world.place(tall)
    assert world.step(0.1) == world.stopped == {}
    world.restore(saved)
    assert world.stopped[tall].status == "overturned"


def test_a_step_that_is_too_long_is_named():
    world = grouser.World()
    world.add("robot", step_scale=3)
    assert world.step(1.0, speed=1.0)[0].status == "diverged"


def test_the_error_of_a_force_law_is_raised_once_the_others_have_stepped():
    @grouser.force_law
    def breaks_in_a_world(travel, rate, time):
        return 1 / (time < 0.05) - 1.0

    element = {"law": "python", "function": "breaks_in_a_world", "joint": "suspension1.arm"}
    world = grouser.World(threads=2)
    world.add("carrier", tracks="band", set={"vehicle.track.forces.probe": element})
    world.add("loader", y=10)
    with pytest.raises(grouser.InputError, match="ZeroDivisionError"):
        world.step(0.1)
    assert world.stopped[0].part == "force law" and world.channels(1)["time"] == pytest.approx(0.1)


def test_no_vehicles_are_read_as_empty_arrays(world):
    nothing = world.add("loader", x=[])
    assert world.step(0.02, speed=[]) == {} and world.ground([], [])["normal"].shape == (0, 3)
    empty = world.state(nothing, "z-down")
    world.add("loader", x=[0])
    assert {name: (value.shape[1:], value.dtype) for name, value in world.state().items()} == {
        name: (value.shape[1:], value.dtype) for name, value in empty.items()
    }
    assert len(empty["position"]) == 0


def test_throttle_and_steering_need_no_driveline(world):
    world.add("carrier", y=[0, 10, 20], tracks="band")
    world.step(2.0, throttle=[0.5, 1.0, 1.0], steering=[0.0, 0.0, 0.9])
    state = world.state()
    assert 0 < state["hull_velocity"][0, 0] < state["hull_velocity"][1, 0]
    assert abs(state["yaw"][1]) < 0.01 < state["yaw"][2]
    assert np.isnan(world.commands()["speed"]).all()
