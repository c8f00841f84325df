"""IMUs, odometry and GNSS against kinematics, and what a `Simulation` tells of its state and ground."""

import math
import re

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation
from terrain_files import write_tiff

import grouser

G = 9.81
ROUGH = {"roughness": {"iso_class": "D"}}
NOISY = {"acceleration_noise": 0.5, "angular_velocity_noise": "1 deg/s", "acceleration_drift": 0.1}


def robot(sensors, **options):
    return grouser.Simulation("robot", tracks="band", sensors=sensors, **options)


def turn_of(reading):
    return Rotation.from_quat(np.roll(reading["orientation"], -1, axis=-1))


def test_an_imu_at_rest_reads_gravity_in_its_own_axes():
    angles = [0.3, -0.7, 2.0]
    turned = {"kind": "imu", "at": [0.2, 0.1, 0.3], "orientation": [f"{a} rad" for a in angles]}
    simulation = robot({"imu": {}, "turned": turned}, grade="10 deg", gravity=3.7)
    for duration in (0.0, 1.0):
        duration and simulation.step(duration)
        hull, readings = turn_of(simulation.state()), simulation.sensors()
        assert simulation.state()["pitch"] == approx(-math.radians(10), abs=0.01)
        # What is left of the settling is under 1e-3 m/s2.
        assert readings["imu"]["acceleration"] == approx(hull.inv().apply([0, 0, 3.7]), abs=1e-3)
        own = hull * Rotation.from_euler("xyz", angles)
        assert readings["turned"]["acceleration"] == approx(own.inv().apply([0, 0, 3.7]), abs=1e-3)
        assert (turn_of(readings["turned"]) * own.inv()).magnitude() < 1e-9
        assert np.abs(readings["turned"]["angular_velocity"]).max() < 1e-4


@pytest.mark.parametrize(
    "vehicle, body, steering", [("robot", "hull", "delta_v"), ("loader", None, "steering")]
)
def test_an_integrated_imu_follows_its_body(vehicle, body, steering):
    options = {"tracks": "band"} if vehicle == "robot" else {}
    if body is None:  # the frame beyond the joint that steers
        model = grouser.Simulation(vehicle)._model
        body = model.tree.bodies[model.running_gear.steering.frame_joint].name
    place = {"body": body, "at": [0.3, 0.1, 0.2]}
    sensors = {"imu": place | {"rate": 200, "orientation": ["10 deg", "20 deg", "30 deg"]}}
    simulation = grouser.Simulation(vehicle, ground=ROUGH, sensors=sensors | {"gnss": place}, **options)
    start = simulation.sensors()
    turn, position, velocity, time = turn_of(start["imu"]), start["gnss"]["position"], np.zeros(3), 0.0
    for _ in range(600):
        simulation.step(0.005, speed=1.5, **{steering: 0.4})
        reading = simulation.sensors()["imu"]
        seconds, time = reading["time"] - time, reading["time"]
        half = Rotation.from_rotvec(reading["angular_velocity"] * seconds / 2)
        gain = ((turn * half).apply(reading["acceleration"]) - [0, 0, G]) * seconds
        turn, position, velocity = (
            turn * half * half,
            position + (velocity + gain / 2) * seconds,
            velocity + gain,
        )
    end = simulation.sensors()
    assert np.linalg.norm(end["gnss"]["position"] - start["gnss"]["position"]) > 2.5
    # A mean over 5 ms hides how the body turns within it. 1e-4 rad of that lets 4 mm of gravity through in 3 s.
    assert (turn * turn_of(end["imu"]).inv()).magnitude() < 1e-4
    assert position == approx(end["gnss"]["position"], abs=0.01)
    assert velocity == approx(end["gnss"]["velocity"], abs=0.005)


def test_a_record_holds_each_sample_with_its_bias_and_its_whole_noise():
    errors = {"acceleration_noise": 0.5, "acceleration_bias": [0.3, 0, 0], "angular_velocity_drift": 0.01}
    sensors = {"imu": errors, "gnss": {"horizontal_noise": 2, "origin": [60, 10], "rate": 100}}
    run = grouser.run(
        "robot", "straight", tracks="band", speed=0, duration=20, sample_rate=100, sensors=sensors
    )
    data = run.series
    x, y, z = (data[f"sensor_imu_acceleration_{axis}"].values for axis in "xyz")
    # Of 2,000 samples, a mean is good to 2.2% of the deviation and a deviation to 1.6%. These are 3.5 times that.
    assert (x.mean(), z.mean()) == approx((0.3, G), abs=0.04 + G * abs(float(data["pitch"][0])))
    assert (x.std(), y.std(), z.std()) == approx((0.5,) * 3, rel=0.056)
    assert abs(np.corrcoef(x, y)[0, 1]) < 0.08 and abs(np.corrcoef(x[1:], x[:-1])[0, 1]) < 0.08
    assert np.diff(data["sensor_imu_angular_velocity_z"].values).std() == approx(0.01 * 0.1, rel=0.056)
    # At 60 degrees north, a degree of latitude is 111,412 m long and one of longitude 55,800 m.
    assert (data["sensor_gnss_latitude"].values - 60).std() * 111_412 == approx(2, rel=0.056)
    assert (data["sensor_gnss_longitude"].values - 10).std() * 55_800 == approx(2, rel=0.056)


def test_a_sensor_holds_its_sample_until_the_next_is_due():
    simulation, times = robot({"imu": NOISY | {"rate": 20}}), []
    for _ in range(11):
        simulation.step(0.01)
        reading = simulation.sensors()["imu"]
        times.append((round(reading["time"], 2), *reading["acceleration"]))
    assert [time[0] for time in times] == [0.0] * 4 + [0.05] * 5 + [0.1] * 2 and len(set(times)) == 3


def test_odometry_of_a_skid_turn_knows_of_no_slip():
    sensors = {
        "odometry": {"at": [0, 0, 0]},
        "coarse": {"kind": "odometry", "resolution": 0.01, "gauge": 0.96},
    }
    simulation = robot(sensors)
    simulation.step(4, speed=0.5, delta_v=0.24)
    reading, coarse = simulation.sensors().values()
    left, right = reading["travel"]
    assert (left, right) == approx((0.38 * 4, 0.62 * 4), rel=0.05)  # less what the start takes
    assert (
        reading["yaw"] == approx((right - left) / 0.48) and reading["yaw"] > 1.1 * simulation.state()["yaw"]
    )
    assert (reading["speed"], reading["yaw_rate"]) == approx((0.5, 0.5), rel=0.01)
    # It lies on the circle of 1 m that the commands give, but for the start.
    assert math.hypot(reading["x"], reading["y"] - 1) == approx(1, abs=0.03)
    assert coarse["travel"] == approx(np.round(reading["travel"], 2))
    assert coarse["yaw"] == approx(np.diff(coarse["travel"])[0] / 0.96)


@pytest.mark.parametrize("vehicle", ["truck", "loader"])
def test_odometry_of_a_slow_steered_vehicle_follows_its_path(vehicle):
    simulation = grouser.Simulation(vehicle, sensors={"odometry": {}})
    before, start = simulation.sensors()["odometry"], simulation.state()
    simulation.step(2, speed=1.5)
    simulation.step(8, steering=0.5)
    after, end = simulation.sensors()["odometry"], simulation.state()
    turn = end["yaw"] - start["yaw"]
    # Slip angles and the tires' rolling radius leave a few percent.
    assert after["yaw"] - before["yaw"] == approx(turn, rel=0.04) and turn > 0.6
    reckoned = complex(after["x"] - before["x"], after["y"] - before["y"]) * np.exp(-1j * before["yaw"])
    true = complex(*(end["position"] - start["position"])[:2]) * np.exp(-1j * start["yaw"])
    assert abs(reckoned - true) < 0.04 * abs(true)


def test_gnss_on_a_terrain_gives_its_latitude_longitude_and_height(tmp_path):
    from pyproj import Transformer

    write_tiff(tmp_path / "a.tif", np.full((60, 60), 300.0), 500_000, 5_300_000, crs="EPSG:32632")
    ground = {"file": str(tmp_path / "a.tif"), "start": [500_030, 5_300_030], "heading": "90 deg"}
    simulation, world = robot({"gnss": {"origin": [1, 2]}}, ground=ground), grouser.World(ground=ground)
    world.add("robot", tracks="band", sensors={"gnss": {}})
    simulation.step(3, speed=1), world.step(3, speed=1)
    to_map = Transformer.from_crs(4326, 32632)
    for fix, state in (
        (simulation.sensors()["gnss"], simulation.state()),
        (world.sensors(0)["gnss"], world.state(0)),
    ):
        east, north = np.subtract(to_map.transform(fix["latitude"], fix["longitude"]), (500_030, 5_300_030))
        assert math.hypot(east, north) == approx(0.9996 * state["position"][0], abs=1e-3)  # the map's scale
        assert fix["velocity"] == approx(np.array([east, north, 0]) / math.hypot(east, north), abs=0.02)
        assert fix["height"] == approx(300 + state["position"][2])
    assert world.channels(0)["sensor_gnss_latitude"] == fix["latitude"]


def test_a_simulation_tells_its_state_and_ground_as_a_world_does():
    simulation, world = robot({}, soil="dry-sand"), grouser.World(soil="dry-sand")
    world.add("robot", tracks="band")
    simulation.step(3, speed=0.5, delta_v=0.05), world.step(3, speed=0.5, delta_v=0.05)
    for frame in ("z-up", "z-down"):
        own, other = simulation.state(frame), world.state(0, frame)
        assert own.keys() == other.keys()
        for name, value in own.items():
            assert value == approx(other[name], abs=1e-3), name
    own, other = (each.ground(0.3, [0.24, 3.0]) for each in (simulation, world))
    assert own.keys() == other.keys() and list(own["soil"]) == list(other["soil"])
    assert own["rut_depth"] == approx(other["rut_depth"], abs=5e-4) and own["rut_depth"][0] > 1e-3
    assert simulation.sensors() == world.sensors() == {}


def test_state_and_ground_are_in_the_level_frame_on_a_slope():
    simulation = robot({}, grade=0.2, side_slope=0.1, ground=ROUGH)
    channels, state = simulation.step(2, speed=1), simulation.state()
    assert state["position"][2] == approx(channels["z"]) and state["velocity"][2] > 0.1
    assert turn_of(state).as_euler("xyz") == approx([state[name] for name in ("roll", "pitch", "yaw")])
    assert turn_of(state).apply(state["hull_velocity"]) == approx(state["velocity"])
    ground = robot({}, grade=0.2).ground([0, 10], 3)
    assert ground["height"] == approx([0, 2]) and ground["normal"][0] == approx(
        [-0.2, 0, 1] / np.hypot(0.2, 1)
    )
    found = simulation.ground(7.0, 1.0)
    point = np.array([7.0, 1.0, found["height"]]) @ simulation._model.ground.to_level
    assert simulation._model.ground.ask(point[None])["depth"][0] == approx(0, abs=1e-8)


@pytest.mark.parametrize(
    "sensors, text",
    [
        (["imu"], "give a table for each"),
        ({"front": {}}, "sensors.front.kind: this is missing"),
        ({"imu": {"rat": 5}}, "did you mean 'rate'"),
        ({"imu": {"body": "hul"}}, "there is no such body"),
        ({"imu": {"rate": 0}}, "sensors.imu.rate = 0: it must be at least"),
        ({"imu": {}, "imu_acceleration": {"kind": "gnss"}}, "rename one of them"),
        ({"gnss": {"origin": [120, 40]}}, "give the latitude"),
        ({"lidar": {"rows": 128, "columns": 4096}}, "over the 262,144"),
        ({"lidar": {"elevation": ["-100 deg", "0 deg"]}}, "give angles from"),
        ({"lidar": {"min_range": 200}}, "less than max_range"),
        ({"height_scan": {"spacing": "1 mm"}}, "widen the spacing"),
        ({"height_scan": {"x": [1, -1]}}, "lower value first"),
    ],
)
def test_a_bad_sensor_is_refused_with_its_key(sensors, text):
    with pytest.raises(grouser.InputError, match=f"keyword sensors.*{re.escape(text)}"):
        robot(sensors)


def test_a_scenario_adds_to_the_sensors_of_its_vehicle_and_can_be_repeated(cli, tmp_path):
    (tmp_path / "s.toml").write_text(
        'vehicle = "robot"\ntrial = "straight"\ntracks = "band"\nduration = 0.2\n'
        "[sensors.imu]\nacceleration_noise = 1\nseed = -1\n[set]\nvehicle.sensors.odometry.rate = 5\n"
    )
    with pytest.raises(grouser.InputError, match=r"s.toml, line 7: sensors.imu.seed"):
        grouser.run(tmp_path / "s.toml")
    first = grouser.run(tmp_path / "s.toml", out=tmp_path / "run", set={"sensors.imu.seed": 3})
    again = grouser.run(tmp_path / "run" / "scenario.toml")
    name = "sensor_imu_acceleration_x"
    assert np.array_equal(first.series[name], again.series[name]) and "sensor_odometry_x" in again.series


def test_a_rate_above_that_of_the_steps_draws_a_warning():
    assert any("one sample a step" in text for text in robot({"imu": {"rate": "10 kHz"}}).warnings)
