"""Terrain under a world, and poses in other frames."""

import math

import numpy as np
import pytest
from pyproj import Geod, Transformer
from scipy.spatial.transform import Rotation
from terrain_files import write_tiff

import grouser

WEST, SOUTH = 600_000.0, 5_000_000.0  # in UTM zone 32, where grid north is 0.9 deg off true north
RISE = np.array([0.15, -0.05])  # to the east and to the north


@pytest.fixture(scope="module")
def _hillside(tmp_path_factory):
    north, east = np.mgrid[:300, :300] * 2.0
    path = tmp_path_factory.mktemp("terrain") / "hillside.tif"
    write_tiff(path, 400 + RISE[0] * east + RISE[1] * north, WEST, SOUTH, 2.0, "EPSG:32632")
    world = grouser.World(ground={"file": path, "start": [WEST + 300, SOUTH + 300], "heading": "90 deg"})
    return world, world.snapshot()


@pytest.fixture
def hillside(_hillside):
    _hillside[0].restore(_hillside[1])
    return _hillside[0]


def test_heights_and_normals_are_those_of_the_plane(hillside):
    found = hillside.ground([[10.0, -250.0, 900.0]], [[40.0, 100.0, 0.0]])
    # The map's scale is 0.9997 here, which is 0.013 m of the larger height.
    np.testing.assert_allclose(found["height"], [[1.5 - 2.0, -37.5 - 5.0, np.nan]], atol=0.02)
    np.testing.assert_allclose(
        found["normal"][0, 1], [-0.15, 0.05, 1] / np.hypot(1, np.hypot(*RISE)), atol=1e-4
    )
    assert hillside.ground(0, 0)["soil"] == "firm"


@pytest.mark.parametrize(
    ("vehicle", "options"), [("loader", {}), ("carrier", {"tracks": "band"}), ("robot", {})]
)
def test_vehicles_come_to_rest_on_a_slope_at_any_heading(hillside, vehicle, options):
    yaws = np.array([0.0, 1.5, -2.5])
    x, y = np.array([[-200.0, 0.0, 150.0], [100.0, 0.0, -220.0]])
    hillside.add(vehicle, x, y, yaws, **options)
    start = hillside.state()
    hillside.step(1.0)
    state = hillside.state()
    assert np.abs(state["position"] - start["position"]).max() < 0.005
    # Springs and brakes give a little.
    np.testing.assert_allclose(state["position"][:, :2], np.column_stack([x, y]), atol=0.1)
    np.testing.assert_allclose(state["yaw"], yaws, atol=0.01)
    climbs = np.column_stack([np.cos(yaws), np.sin(yaws)]) @ RISE
    np.testing.assert_allclose(-state["pitch"], np.arctan(climbs), atol=0.035)
    assert (
        np.abs(hillside.channels()["energy_imbalance"]).max() < 1e-3 * hillside.channels()["ground_force"][0]
    )


def test_the_edge_of_the_data_refuses_a_start_and_stops_a_vehicle(hillside):
    with pytest.raises(grouser.InputError, match=r"x = 299, y = 0: .* the edge of the data"):
        hillside.add("loader", x=[0, 299])
    assert len(hillside) == 0
    hillside.add("loader", x=[0, -290], yaw=math.pi)
    assert {vehicle: stop.status for vehicle, stop in hillside.step(4.0, speed=4).items()} == {
        1: "off_terrain"
    }


def test_geodetic_poses_agree_with_the_projection(hillside):
    vehicle = hillside.add("loader", x=100, y=-50, yaw=0.4)
    pose, state = hillside.geodetic(vehicle), hillside.state(vehicle)
    east, north = Transformer.from_crs(4326, 32632).transform(pose["latitude"], pose["longitude"])
    assert [east - WEST - 300, north - SOUTH - 300] == pytest.approx(
        0.99972 * state["position"][:2], abs=0.005
    )
    assert pose["height"] == pytest.approx(400 + RISE.sum() * 300 + state["position"][2], abs=1e-3)
    convergence = math.radians(pose["longitude"] - 9) * math.sin(math.radians(pose["latitude"]))
    assert pose["heading"] == pytest.approx(math.pi / 2 - state["yaw"] + convergence, abs=1e-4)
    assert hillside.locate(pose["latitude"], pose["longitude"]) == pytest.approx(
        state["position"][:2], abs=1e-5
    )


def test_z_down_is_the_same_pose_turned_over(hillside):
    hillside.add("loader", x=[20, 40], y=30, yaw=[0.7, -2.0])
    hillside.step(1.0, speed=2.0, steering=0.5)
    up, down = hillside.state(), hillside.state(frame="z-down")
    for state in (up, down):  # within each frame, the angles, the quaternion and the velocities agree
        turn = Rotation.from_quat(state["orientation"][:, [1, 2, 3, 0]])
        angles = np.column_stack([state["yaw"], state["pitch"], state["roll"]])
        np.testing.assert_allclose(turn.as_euler("ZYX"), angles, atol=1e-9)
        np.testing.assert_allclose(turn.apply(state["hull_velocity"]), state["velocity"], atol=1e-9)
    np.testing.assert_equal(down["position"], up["position"] * [1, -1, -1])
    assert np.all(up["hull_spin"][:, 2] > 0) and np.all(down["hull_spin"][:, 2] < 0)


def test_an_origin_puts_a_plain_ground_on_earth():
    world = grouser.World(origin=(48.0, 11.0))
    x, y = world.locate([48.0, 48.01], [11.01, 11.0])
    lengths = Geod(ellps="WGS84").inv([11, 11], [48, 48], [11.01, 11.0], [48.0, 48.01])[2]
    assert [x[0], y[1]] == pytest.approx(lengths, abs=1e-3)
    with pytest.raises(grouser.InputError, match="no place on Earth"):
        grouser.World().locate(48.0, 11.0)
