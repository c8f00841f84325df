"""Lidars and height scans against geometry, and all sensors in worlds and snapshots."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation
from terrain_files import plate, write_crg, write_obj, write_tiff

import grouser

ROUGH = {"roughness": {"iso_class": "E"}}
LIDAR = {"at": [0, 0, 0.5]}
ACROSS = [
    {"kind": "ditch", "at": 2, "length": 1, "depth": 0.5},
    {"kind": "step", "at": 12, "height": 0.3, "length": 1},
]
ALL = {
    "imu": {"acceleration_noise": 0.1, "angular_velocity_drift": 0.01, "rate": 30},
    "odometry": {},
    "gnss": {"horizontal_noise": 1},
    "lidar": LIDAR | {"rows": 4, "columns": 20, "noise": 0.02},
    "height_scan": {"noise": 0.01, "spacing": 0.5},
}


def robot(sensors, **options):
    return grouser.Simulation("robot", tracks="band", sensors=sensors, **options)


def rays(scan, elevations=None, azimuths=None):
    """The direction of each ray in the start frame."""
    up = np.radians(np.linspace(-15, 15, 16) if elevations is None else elevations)[:, None]
    around = np.radians(np.arange(-180, 180) if azimuths is None else azimuths)
    own = np.stack(
        np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)), -1
    )
    return own @ Rotation.from_quat(np.roll(scan["orientation"], -1)).as_matrix().T


def test_ranges_to_a_sloping_plane_from_a_tilted_lidar():
    lidar = {"at": [0.2, -0.1, 0.5], "orientation": ["5 deg", "10 deg", "40 deg"], "min_range": 1.5}
    simulation = robot({"lidar": lidar}, grade=0.2)
    simulation.step(1, speed=1, delta_v=0.2)
    scan, normal = simulation.sensors()["lidar"], np.array([-0.2, 0, 1])
    hull = Rotation.from_quat(np.roll(simulation.state()["orientation"], -1))
    assert scan["position"] == approx(simulation.state()["position"] + hull.apply([0.18, -0.1, 0.44]))
    exact = -(scan["position"] @ normal) / (rays(scan) @ normal)
    assert ((exact > 0) & (exact < 1.5)).any() and (exact > 100).any()
    exact[(exact < 1.5) | (exact > 100)] = np.inf
    assert scan["ranges"] == approx(exact, abs=1e-6)
    assert np.array_equal(np.isnan(scan["points"][..., 0]), np.isinf(exact))
    assert np.nanmax(np.abs(np.linalg.norm(scan["points"], axis=-1) - exact)) < 1e-6


def test_ranges_to_a_post():
    post = {"kind": "post", "at": 4.8, "y": 0.3, "diameter": 0.4, "height": 2}
    lidar = LIDAR | {"rows": 1, "columns": 801, "azimuth": ["-10 deg", "10 deg"]}
    scan = robot({"lidar": lidar}, ground={"obstacles": [post], **ROUGH}).sensors()["lidar"]
    ways = rays(scan, [0.0], np.linspace(-10, 10, 801))[0, :, :2]
    centre, square = np.array([5.0, 0.3]) - scan["position"][:2], np.sum(ways**2, axis=1)

    def to_circle(radius):
        with np.errstate(invalid="ignore"):
            root = np.sqrt((ways @ centre) ** 2 - square * (centre @ centre - radius**2))
        return np.nan_to_num((ways @ centre - root) / square, nan=np.inf)

    # A post has 24 sides, which lie between these two circles.
    outer, inner = to_circle(0.2), to_circle(0.2 * np.cos(np.pi / 24))
    ranges = np.where(scan["ranges"][0] < 6, scan["ranges"][0], np.inf)
    assert np.isfinite(inner).sum() > 170
    assert (outer - 1e-6 <= ranges).all() and (ranges <= inner + 1e-6).all()


def test_a_thin_wall_across_rough_ground_is_met_exactly_from_afar():
    wall = {"kind": "step", "at": 40, "height": 8, "length": 0.01}
    lidar = {"at": [0, 0, 2], "rows": 1, "columns": 41, "azimuth": ["-20 deg", "20 deg"]}
    ground = {"obstacles": [wall], "roughness": {"iso_class": "B"}}
    scan = robot({"lidar": lidar}, ground=ground).sensors()["lidar"]
    ways = rays(scan, [0.0], np.linspace(-20, 20, 41))[0]
    assert scan["ranges"][0] == approx((40 - scan["position"][0]) / ways[:, 0], abs=1e-6)


def _ground(kind, folder):
    x, y = np.meshgrid(np.arange(81.0) - 40, np.arange(81.0) - 40)
    if kind.endswith("raster"):
        heights = 100 + 0.05 * x + 0.3 * np.sin(x / 3) * np.cos(y / 4)
        heights[38:43, 46:49] = np.nan
        write_tiff(folder / "a.tif", heights, -40, -40)
        ground = {"file": str(folder / "a.tif"), "start": [0, 0], "heading": "70 deg"}
        return ground | (ROUGH if "rough" in kind else {}) | ({"obstacles": ACROSS} if "cut" in kind else {})
    if kind.endswith("mesh"):
        faces = [plate(-30, 30, -30, 30, lambda x, y: 0.03 * x), plate(6, 8, -2, 2, lambda x, y: 1.0)]
        write_obj(folder / "a.obj", faces)
        ground = {"file": str(folder / "a.obj"), "start": [0, 0], "heading": "20 deg"}
        return ground | (ROUGH if "rough" in kind else {})
    if kind == "road":
        write_crg(folder / "a.crg", 0.05 * np.sin(np.arange(300)[:, None] / 5 + np.arange(9)), 0.1, 4.0)
        return {"file": str(folder / "a.crg")}
    rocks = {"kind": "rock", "at": 2, "height": 0.4, "field": {"count": 30, "length": 15, "width": 15}}
    return {
        "rocks": ROUGH | {"obstacles": [rocks]},
        "step": ROUGH | {"obstacles": [{"kind": "step", "at": 4, "height": 0.3}]},
        "waves": {"kind": "harmonic", "amplitude": 0.3, "wavelength": 6},
    }[kind]


@pytest.mark.parametrize(
    "kind", ["rocks", "step", "waves", "raster", "rough raster", "cut raster", "mesh", "rough mesh", "road"]
)
def test_each_ray_ends_where_it_first_passes_under_the_ground(kind, tmp_path):
    sensors = {
        "lidar": LIDAR | {"columns": 36, "max_range": 20},
        "height_scan": {"x": [-1, 9], "spacing": 0.5},
    }
    simulation = robot(sensors, ground=_ground(kind, tmp_path))
    scan, heights = simulation.sensors().values()
    ways, ranges = rays(scan, azimuths=np.arange(-180, 180, 10)).reshape(-1, 3), scan["ranges"].ravel()

    def above(points):
        return points[..., 2] - simulation.ground(points[..., 0], points[..., 1])["height"]

    ends = scan["position"] + ways * np.minimum(ranges, 20)[:, None]
    is_hit = np.isfinite(ranges)
    assert is_hit.sum() > 50
    assert not (above(ends + 1e-3 * ways)[is_hit] > 2e-6).any()
    assert not (above(ends - 1e-3 * ways)[is_hit] < -2e-6).any()
    lowest = above(scan["position"] + np.linspace(0, 0.999, 200)[:, None, None] * (ends - scan["position"]))
    # A ray may graze a crest within its least step. One that enters a void has no return, whatever lies beyond.
    lowest[np.cumsum(np.isnan(lowest), axis=0) > 0] = 0.0
    assert lowest.min() > -0.01

    heading = Rotation.from_quat(np.roll(heights["orientation"], -1)).as_euler("xyz")[2]
    grid = np.add.outer(np.linspace(-1, 9, 21), [-0.5j, 0, 0.5j]) * np.exp(1j * heading)
    x, y, z = heights["position"]
    exact = simulation.ground(x + grid.real, y + grid.imag)["height"] - z
    assert heights["heights"] == approx(exact, abs=1e-8, nan_ok=True)


def test_a_lidar_sees_a_far_hill_of_a_raster_that_no_vehicle_is_near(tmp_path):
    heights = np.maximum(np.arange(601.0) - 550, 0) * np.ones((41, 1))  # a slope of 45 degrees from x = 250 m
    write_tiff(tmp_path / "a.tif", heights, -300, -20)
    world = grouser.World(ground={"file": str(tmp_path / "a.tif"), "start": [0, 0], "heading": "90 deg"})
    lidar = LIDAR | {"rows": 1, "columns": 2, "elevation": ["2 deg", "2 deg"], "max_range": 300}
    world.add("robot", tracks="band", sensors={"lidar": lidar})
    scan = world.sensors(0)["lidar"]
    (x, _, z), way = scan["position"], rays(scan, [2], [0])[0, 0]
    assert scan["ranges"][0] == approx([np.inf, (250 - x + z) / (way[0] - way[2])], abs=1e-4)


@pytest.mark.parametrize("shared_ruts", [True, False])
def test_scans_see_ruts(shared_ruts):
    behind = {
        "rows": 1,
        "columns": 61,
        "azimuth": ["150 deg", "210 deg"],
        "elevation": ["-30 deg", "-30 deg"],
    }
    sensors = {"lidar": LIDAR | behind, "height_scan": {"x": [-1, -1], "y": [0, 0.24], "spacing": 0.24}}
    worlds = [grouser.World(soil="dry-sand", shared_ruts=each) for each in (shared_ruts, True)]
    for world in worlds:
        world.add("robot", tracks="band", sensors=sensors)
        world.step(3, speed=0.6)
    scan, heights = worlds[0].sensors(0).values()
    ends = scan["position"] + rays(scan, [-30], np.linspace(150, 210, 61))[0] * scan["ranges"].T
    depths = worlds[1].ground(ends[:, 0], ends[:, 1])["rut_depth"]
    assert depths.max() > 1e-3 and ends[:, 2] == approx(-depths, abs=1e-5)
    x, y, z = heights["position"]
    depths = worlds[1].ground(x - 1, [y, y + 0.24])["rut_depth"]
    assert depths[1] > 1e-3 and heights["heights"][0] == approx(-z - depths, abs=1e-5)


def test_a_lidar_sees_other_vehicles_where_they_are_and_not_its_own():
    world, lidar = grouser.World(), {"at": [0, 0, 0.12], "rows": 1, "columns": 4}
    world.add("robot", [0, 5], tracks="band", sensors={"lidar": lidar})
    world.add("truck", 0, 8, sensors={"imu": {}})
    world.command(1, speed=1), world.step(1)
    assert world.sensors() == {}
    scan, ahead = world.sensors([0, 1])["lidar"], world.state(1)["position"][0]
    # The hull's tail is 0.33 m behind the origin of its drawing, and its centre of gravity 0.02 m ahead of that.
    assert scan["ranges"][0, 0, 2] == approx(ahead - 0.35 - scan["position"][0, 0], abs=1e-3) and ahead > 5.5
    assert scan["ranges"][0, 0, 1] > 50
    world.place(2, 0, 8, "90 deg"), world.place(0, 0, 0)
    world.remove(1)
    assert world.sensors(0)["lidar"]["ranges"][0, 2] > 50
    tall = grouser.World()
    tall.add("robot", tracks="band", sensors={"lidar": {"at": [0, 0, 0.4]}}), tall.add("truck", 0, 8)
    points = tall.sensors(0)["lidar"]["points"]
    points = points[points[..., 2] > -0.3]
    assert (
        len(points[points[:, 1] < 12]) > 30 and 6.5 < points[:, 1].min() < 7.3
    )  # half its width is about 1 m


def flat(readings):
    return np.concatenate([np.ravel(value) for reading in readings.values() for value in reading.values()])


def test_a_simulations_sensors_go_on_bit_for_bit_after_a_restore(tmp_path):
    simulation, other = robot(ALL, ground=ROUGH), robot(ALL, ground=ROUGH)
    simulation.step(0.25, speed=1)
    simulation.snapshot().save(tmp_path / "s")
    other.restore(grouser.Snapshot.load(tmp_path / "s"))
    for _ in range(5):
        assert np.array_equal(flat(simulation.sensors()), flat(other.sensors()), equal_nan=True)
        simulation.step(0.03), other.step(0.03)
    assert simulation.sensors()["lidar"]["time"] == approx(0.4, abs=1e-3)


def test_a_worlds_sensors_go_on_bit_for_bit_on_any_number_of_threads(tmp_path):
    world, other = grouser.World(threads=1, ground=ROUGH), grouser.World(threads=3, ground=ROUGH)
    world.add("robot", [0, 3, 6], tracks="band", sensors=ALL)
    world.step(0.25, speed=1)
    world.snapshot().save(tmp_path / "s")
    other.restore(grouser.Snapshot.load(tmp_path / "s"))
    for _ in range(5):
        assert np.array_equal(flat(world.sensors()), flat(other.sensors()), equal_nan=True)
        world.step(0.03), other.step(0.03)


def test_each_vehicle_and_each_sensor_has_noise_of_its_own():
    world, sensors = grouser.World(shared_ruts=False), ALL | {"twin": ALL["gnss"] | {"kind": "gnss"}}
    world.add("robot", [0, 0], tracks="band", sensors=sensors)
    fields = {"imu": "acceleration", "gnss": "latitude", "lidar": "ranges", "height_scan": "heights"}
    readings = world.sensors()
    for name, field in fields.items():
        assert not np.array_equal(*readings[name][field]), name
    assert readings["gnss"]["latitude"][0] != readings["twin"]["latitude"][0]
    assert robot(sensors).sensors()["gnss"]["position"] == approx(readings["gnss"]["position"][0], abs=1e-6)
    world.step(0.5, speed=1), world.place(seed=7), world.step(0.3, speed=1)
    for name, field in fields.items():
        assert np.array_equal(*world.sensors()[name][field]), name
    assert 0.1 < world.sensors(0)["odometry"]["x"] < 0.3
    with pytest.raises(grouser.InputError, match="whole numbers"):
        world.place(seed=0.5)


def test_the_noise_of_a_scan_has_its_deviation():
    scans = robot({"lidar": LIDAR, "noisy": LIDAR | {"kind": "lidar", "noise": 0.03}}).sensors()
    errors = scans["noisy"]["ranges"][:7] - scans["lidar"]["ranges"][:7]
    assert (
        errors.std() == approx(0.03, rel=0.05) and abs(errors.mean()) < 0.002
    )  # 3.5 standard errors of 2,520
