"""Importing robots from URDF."""

import json
import math
import tomllib

import numpy as np
import pytest
import urdf_files as made
from scipy.spatial.transform import Rotation

import grouser
from grouser.files.documents import read_document
from grouser.files.errors import InputError
from grouser.vehicle.importers.urdf.importing import import_urdf
from grouser.vehicle.vehicle import read_vehicle

ROUNDED = 1e-4  # values are written with six digits, and estimated masses with four


@pytest.fixture
def load(tmp_path):
    """Imports a URDF's text, and gives the vehicle as its file is read back, with what the import told."""

    def call(text, **options):
        (tmp_path / "made.urdf").write_text(text, encoding="utf-8")
        imported = import_urdf(tmp_path / "made.urdf", **options)
        (tmp_path / "made.toml").write_text(imported.text, encoding="utf-8")
        return read_vehicle(read_document(tmp_path / "made.toml"), "made"), imported

    return call


def wheel_places(vehicle):
    return np.array([wheel.centre for wheel in vehicle.wheels])


def body(vehicle, name):
    return vehicle.assembly.bodies[vehicle.assembly.indices[name]]


def angle(vehicle, channels, name):
    joints = [body.name for body in vehicle.assembly.bodies if body.joint == "revolute"]
    return channels["joint_angle"][joints.index(name)]


def assert_drives_a_circle(vehicle, speed, radius, **keys):
    """It turns by a whole circle in about the time that this takes, and is then near its start."""
    simulation = grouser.Simulation(vehicle.source.name, **keys)
    start = simulation.step(2.0, speed=speed, yaw_rate=speed / radius)
    path = [start] + [simulation.step(2 * math.pi * radius / speed / 8) for _ in range(8)]
    distances = [math.hypot(end["x"] - start["x"], end["y"] - start["y"]) for end in path]
    # The hull's centre of gravity is not the point whose speed is commanded, and skidding wheels slip.
    assert distances[4] == pytest.approx(2 * radius, rel=0.2)
    assert distances[8] < 0.2 * radius
    assert not simulation.warnings


FOUR = [[0.25, 0.2, 0], [0.25, -0.2, 0], [-0.25, 0.2, 0], [-0.25, -0.2, 0]]


@pytest.mark.parametrize("name", made.WHEELED)
def test_each_kind_of_wheeled_robot_keeps_its_mass_and_drives_a_circle(load, name):
    text, steering, wheels, mass = made.WHEELED[name]
    vehicle, _ = load(text)
    assert (vehicle.steering, len(vehicle.wheels)) == (steering, wheels)
    assert vehicle.mass == pytest.approx(mass, rel=ROUNDED)
    assert_drives_a_circle(vehicle, 1.0, 2.5)


@pytest.mark.parametrize(
    ("name", "mass", "radius", "wheelbase", "gauges", "speed", "circle"),
    [
        ("husky", 56.812, 0.1651, 0.512, [0.5708] * 2, 1.0, 3.0),
        ("jackal", 18.432, 0.098, 0.262, [0.3756] * 2, 1.0, 2.0),
        ("prius", 1423.0, 0.31265, 2.860, [1.534, 1.586], 5.0, 15.0),
    ],
)
def test_published_robots_keep_their_figures_and_drive_a_circle(
    load, public_data, name, mass, radius, wheelbase, gauges, speed, circle
):
    vehicle, imported = load((public_data / "urdf" / f"{name}.urdf").read_text())
    places = wheel_places(vehicle)
    found = [vehicle.mass, vehicle.wheels[0].tire.spec.radius, np.ptp(places[:, 0]), *(2 * places[::2, 1])]
    assert found == pytest.approx(
        [mass, radius, wheelbase, *gauges], rel=1e-3
    )  # as the check values are rounded
    assert "Meshes that were not found" in imported.warnings[0]
    assert imported.text.count("driven = false") == (name == "prius")  # its plugin gives the rear no torque
    assert_drives_a_circle(vehicle, speed, circle)


def test_a_bag_replays_on_the_imported_jackal(load, public_data):
    vehicle, _ = load((public_data / "urdf" / "jackal.urdf").read_text())
    summary = grouser.run(
        vehicle.source.name, "steer", commands=str(public_data / "bag" / "drive_square")
    ).summary
    # The log is of another robot, whose own odometry gives 3.571 m for these commands.
    assert summary["result"]["path_length"] == pytest.approx(3.571, rel=0.15)
    assert not summary["warnings"]


def test_a_published_tracked_robot_is_refused_as_it_is_and_gets_six_tracks_once_mended(load, public_data):
    text = (public_data / "urdf" / "absolem.urdf").read_text()
    with pytest.raises(InputError, match=r"line 235: .*'base_link', which does not exist.*remove 'ctu/'"):
        load(text)
    vehicle, _ = load(text.replace("ctu/", ""), has_tracks=True)
    main = vehicle.tracks[0].tables.spec
    assert len(vehicle.tracks) == 6
    assert [main.gauge, main.link.width, main.suspension[0].x[0] - main.sprocket.x] == pytest.approx(
        [0.397, 0.097, 0.5]
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "fixed"},
        {"limit": 1e16},
        {"shape": made.sphere(0.1)},
        {"shape": made.sphere(0.1), "kind": "fixed"},
        {"shape": made.cylinder(0.1, 0.05).replace("collision", "visual")},
        {"shape": made.cylinder(0.1, 0.05, rpy=(0, 0, 0)), "rpy": made.ACROSS, "axis": (0, 0, -1)},
        {"shape": made.cylinder(0.1, 0.05, (0, 0.03, 0)), "y": -0.03},
        {"shape": made.cylinder(0.03, 0.08) + made.cylinder(0.1, 0.05)},
    ],
)
def test_wheels_are_found_by_their_geometry_whatever_they_are_called(load, keys):
    spare = made.wheel("front_wheel_left", "base_link", (0, 0, 0.3))
    text = made.skid_steer(**keys).replace("_wheel", "_thing").replace("</robot>", spare + "</robot>")
    vehicle, _ = load(text)
    assert wheel_places(vehicle) == pytest.approx(np.array(FOUR), abs=1e-6)
    assert [(w.tire.spec.radius, w.tire.spec.mass) for w in vehicle.wheels] == [(0.1, 1.0)] * 4
    assert vehicle.mass == pytest.approx(25)


@pytest.mark.parametrize(
    "rpy",
    [
        (0, 0, math.pi),
        (0, 0, math.pi / 2),
        (0, 0, -0.7),
        (-math.pi / 2, 0, 0),
        (math.pi, 0, 0),
        (0, math.pi / 2, math.pi / 2),
    ],
)
def test_a_robot_that_is_drawn_in_other_axes_is_turned_upright_and_forward(load, rpy):
    mount = made.link("base_link") + made.joint("body", "base_link", kind="fixed", rpy=rpy)
    vehicle, imported = load(made.robot(mount, made.car("body")))
    plain, _ = load(made.robot(made.car()))
    assert wheel_places(vehicle) == pytest.approx(np.array(FOUR), abs=1e-6)
    assert [bool(wheel.knuckle) for wheel in vehicle.wheels] == [True, True, False, False]
    assert body(vehicle, "hull").inertia == pytest.approx(body(plain, "hull").inertia, abs=1e-6)
    assert "The axes are not those of base_link" in imported.warnings[0]


def test_the_origin_stays_at_base_link_and_rear_steering_alone_does_not_turn_the_frame(load):
    text = made.robot(made.FOOTPRINT, made.car(steers=("rear",)))
    vehicle, imported = load(text)
    assert wheel_places(vehicle) == pytest.approx(np.array(FOUR))
    assert [bool(wheel.knuckle) for wheel in vehicle.wheels] == [False, False, True, True]
    assert not imported.warnings
    assert load(text, forward="-x")[0].wheels[0].knuckle


def test_an_origin_off_the_middle_is_moved_with_a_warning(load):
    vehicle, imported = load(made.skid_steer(y=0.1))
    assert body(vehicle, "hull").centre == pytest.approx([0, -0.1, 0.05])
    assert "base_link is at y = -0.1 m" in imported.warnings[0]


@pytest.mark.parametrize("seed", range(4))
def test_lumped_links_have_the_inertia_of_their_point_masses(load, seed):
    """A link with these moments equals six point masses on its axes, whose sums need no rule for tensors."""
    random, parts, points = np.random.default_rng(seed), [made.link("base_link"), made.four_wheels()], []
    for index in range(3):
        at, rpy, arms = random.uniform(0, 0.1, 3), random.uniform(-3, 3, 3), random.uniform(0.1, 0.3, 3)
        moments = 2 * (arms @ arms - arms**2)
        parts += [
            made.link(f"p{index}", "", 6.0, tuple(moments)),
            made.joint(f"p{index}", "base_link", at, "fixed", rpy=rpy),
        ]
        points += list(at + Rotation.from_euler("xyz", rpy).apply(np.vstack([np.diag(arms), -np.diag(arms)])))
    hull, centre = body(load(made.robot(*parts))[0], "hull"), np.mean(points, axis=0)
    offsets = points - centre
    assert hull.centre == pytest.approx(centre, abs=1e-6)
    assert hull.inertia == pytest.approx(np.square(offsets).sum() * np.eye(3) - offsets.T @ offsets, abs=1e-5)


@pytest.mark.parametrize("pitch", [0, 0.4, math.pi / 2])
def test_a_pitched_box_keeps_its_corners(load, pitch):
    shape = made.box((0.2, 0.1, 0.04), (0.1, 0.02, 0.3), (0, pitch, 0))
    vehicle, _ = load(made.robot(made.link("base_link", shape, 20, (0.3, 0.7, 0.8)), made.four_wheels()))
    corners = np.array([[x, y, z] for x in (-0.1, 0.1) for y in (-0.05, 0.05) for z in (-0.02, 0.02)])
    wanted = Rotation.from_euler("y", pitch).apply(corners) + np.array([0.1, 0.02, 0.3])
    assert (
        np.linalg.norm(vehicle.assembly.shapes[0].vertices[:, None] - wanted, axis=2).min(axis=0).max() < 1e-5
    )


def test_the_inner_wheel_steers_to_its_joints_limit_and_only_named_wheels_are_driven(load):
    vehicle, _ = load(made.WHEELED["car"][0])
    radius = 1 / vehicle.steering_geometry.middle_curvature(1.0)
    assert math.atan(0.5 / (radius - 0.2)) == pytest.approx(0.6, rel=ROUNDED)
    assert [wheel.tire.is_driven for wheel in vehicle.wheels] == [False, False, True, True]


PLUGIN = '<gazebo><plugin filename="libgazebo_ros_diff_drive.so"><wheelDiameter>0.22</wheelDiameter></plugin></gazebo>'


@pytest.mark.parametrize(
    ("more", "radius", "source"),
    [
        (PLUGIN, 0.11, "plugin"),
        (made.FOOTPRINT, 0.1, "base_footprint"),
        ("", math.sqrt(0.005) / 0.72, "inertia"),
    ],
)
def test_wheels_whose_meshes_are_missing_get_an_estimated_radius(load, more, radius, source):
    vehicle, imported = load(made.skid_steer(more, shape=made.mesh()))
    assert vehicle.wheels[0].tire.spec.radius == pytest.approx(radius, rel=ROUNDED)
    assert "wheel.stl" in imported.warnings[0] and source in imported.warnings[1]
    assert "wheels.tire.diameter" in imported.estimated


@pytest.mark.parametrize("name", ["package://bot/meshes/wheel.stl", "meshes/wheel.stl"])
def test_a_mesh_that_is_there_gives_the_wheels_size(load, tmp_path, name):
    import trimesh

    (tmp_path / "meshes").mkdir()
    lying = trimesh.transformations.rotation_matrix(math.pi / 2, [1, 0, 0])
    trimesh.creation.cylinder(120, 70, transform=lying).export(tmp_path / "meshes" / "wheel.stl")
    vehicle, imported = load(made.skid_steer(shape=made.mesh(name, 0.001)))
    assert (vehicle.wheels[0].tire.spec.radius, vehicle.wheels[0].tire.spec.width) == pytest.approx(
        (0.12, 0.07)
    )
    assert not imported.warnings


def test_a_file_without_any_inertia_gets_estimates_and_drives(load):
    vehicle, imported = load(made.robot(made.chassis(mass=0), made.four_wheels(mass=0)))
    assert {"hull.mass", "hull.inertia", "wheels.tire.mass"} <= set(imported.estimated)
    assert "next to no mass" in imported.warnings[0]
    assert_drives_a_circle(vehicle, 1.0, 2.5)


def test_driven_joints_keep_their_names_and_limits_and_a_mimic_follows(load):
    vehicle, imported = load(made.skid_steer(made.arm()))
    forces = tomllib.loads(imported.text)["forces"]
    assert forces["mast_joint_drive"]["limit"] == "40 N m"
    simulation = grouser.Simulation(vehicle.source.name)
    limits = {name: (joint["lower"], joint["upper"]) for name, joint in simulation.joints.items()}
    assert limits == {"mast_joint": (-2, 2), "finger_joint": (-0.8, 0.8)}
    simulation.step(0.8, joint_position={"finger_joint": 0.5})
    channels = simulation.step(0.1)
    assert angle(vehicle, channels, "finger_joint") == pytest.approx(0.5, abs=0.005)  # the drives are springs
    assert angle(vehicle, channels, "thumb_joint") == pytest.approx(-0.5, abs=0.005)


def test_a_rocker_bogie_keeps_its_wheels_loaded_with_one_of_them_on_a_block(load):
    vehicle, _ = load(made.rocker_bogie())
    block = {
        "kind": "box",
        "at": "1.2 m",
        "y": "0.25 m",
        "length": "0.3 m",
        "width": "0.2 m",
        "height": "40 mm",
    }
    simulation = grouser.Simulation(vehicle.source.name, set={"ground.obstacles": [block]})
    while simulation.step(0.05, speed=0.3)["x"] < 0.78:
        assert simulation.time < 5
    simulation.step(1.5, speed=0)
    channels = simulation.step(0.2)
    # The tires deflect by 2 mm, so a rigid frame would stand on three wheels.
    assert min(channels["wheel_load"]) > 0.6 * np.mean(channels["wheel_load"])
    assert abs(angle(vehicle, channels, "left_rocker_joint")) > 0.02
    assert angle(vehicle, channels, "right_rocker_joint") == pytest.approx(
        -angle(vehicle, channels, "left_rocker_joint"), abs=1e-3
    )


_BOXES = [
    made.link(side, made.box((0.6, 0.08, 0.2)), 3)
    + made.joint(side, "base_link", (0, 0.2 * sign, 0), "fixed")
    for side, sign in made.SIDES
]


@pytest.mark.parametrize(
    ("text", "has_tracks", "count", "mass"),
    [
        (made.skid_steer(), True, 2, 24),
        (made.robot(made.chassis(), *_BOXES), True, 2, 26),
        (made.flipper_robot(), False, 4, 33),
    ],
    ids=["wheels", "boxes", "flippers"],
)
def test_tracks_are_laid_round_the_wheels_and_the_whole_keeps_its_mass(load, text, has_tracks, count, mass):
    vehicle, _ = load(text, has_tracks=has_tracks)
    assert len(vehicle.tracks) == count and vehicle.tracks[0].tables.spec.gauge == 0.4
    summary = grouser.run(vehicle.source.name, "straight", tracks="band", speed=0.5, duration=1).summary
    assert summary["mass"] == pytest.approx(mass, rel=0.005)  # the belts are stretched on
    assert_drives_a_circle(vehicle, 1.0, 2.5, tracks="band")


SKID = made.skid_steer()
_LEG = made.link("leg", made.box((0.05, 0.05, 0.6))) + made.joint("leg", "base_link", limit=1)
BAD = {
    "legs": (made.quadruped(), "no ground vehicle"),
    "drone": (made.drone(), "no ground vehicle"),
    "arm": (made.robot(made.chassis(), made.arm()), "no ground vehicle"),
    "boxes": (made.robot(made.chassis(), *_BOXES), "add --tracks"),
    "xacro": (made.skid_steer('<xacro:include filename="a"/>'), "line 12: .*xacro FILE > robot.urdf"),
    "expression": (SKID.replace('"0.1"', '"${r}"'), "line 4: .*xacro FILE > robot.urdf"),
    "sdf": ("<sdf><model/></sdf>", "no URDF"),
    "cut short": (SKID[:-20], "not valid XML"),
    "empty": (made.robot(), "0 links"),
    "comma": (SKID.replace('"0.1"', '"0,1"'), "line 4: <cylinder>: radius is '0,1'; give a number"),
    "nan": (SKID.replace('"20.0"', '"nan"'), "line 3: <mass>: value is 'nan'"),
    "negative": (SKID.replace('"20.0"', '"-2"'), "line 3: .*give zero or more"),
    "type": (SKID.replace("continuous", "continous"), "line 5: .*did you mean 'continuous'"),
    "axis": (SKID.replace("0 1 0", "0 0 0"), "line 5: .*is zero"),
    "twice": (made.skid_steer(made.link("base_link")), "line 12: .*is taken"),
    "loose": (made.skid_steer(made.link("lamp")), "line 12: .*no joint ties 'lamp'"),
    "unknown": (made.skid_steer(made.joint("lamp", "base_link")), "line 12: .*'lamp', which does not exist"),
    "loop": (made.skid_steer(made.joint("base_link", "rear_left_wheel")), "form a loop"),
    "hips": (made.robot(made.chassis(), made.four_wheels(kind="fixed"), _LEG), "no ground vehicle"),
    "entity": ('<!DOCTYPE robot [<!ENTITY a "b">]><robot name="&a;"/>', "entities"),
    "deep": (made.robot("<a>" * 30, "</a>" * 30), "nest more than 16"),
    "many": (made.robot(*(made.link(f"l{i}") for i in range(1001))), "1 to 1000"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(load, name):
    with pytest.raises(InputError, match=f"made.urdf.*{BAD[name][1]}"):
        load(BAD[name][0])


def test_a_mesh_with_a_host_in_its_name_is_not_looked_for(load, tmp_path):
    """With two slashes, Linux would find this file. Windows would ask another machine for it."""
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 1\nv 0 1 0\nf 1 2 3\n")
    for prefix, is_found in (
        ("", True),
        ("file://", True),
        ("/", False),
        ("file:///", False),
        ("any://", False),
    ):
        lamp = made.link("lamp", made.mesh(f"{prefix}{tmp_path}/a.obj")) + made.joint(
            "lamp", "base_link", kind="fixed"
        )
        assert bool(load(made.skid_steer(lamp))[1].warnings) != is_found


def test_names_cannot_write_keys_into_the_vehicle_file(load):
    text = (
        made.skid_steer(made.arm())
        .replace("mast", "2 ö/&#10;power = 1&#10;&quot;")
        .replace("made", "a&quot;&#10;b")
    )
    vehicle, _ = load(text)
    assert vehicle.spec.power is None and vehicle.mass == pytest.approx(25.2)


def test_the_command_keeps_an_existing_file_unless_it_is_forced(cli, tmp_path):
    (tmp_path / "a.urdf").write_text(SKID)
    (tmp_path / "a.toml").write_text("mine")
    refused = cli("import", "a.urdf", "a.toml")
    assert refused.status == 2 and "--force" in refused.err
    assert cli("import", "a.urdf", "a.urdf", "--force").status == 2
    assert cli("import", "none.urdf", "a.toml", "--force").status == 2
    assert (tmp_path / "a.toml").read_text() == "mine"
    told = json.loads(cli("import", "a.urdf", "a.toml", "--force", "--json").out)
    assert [told[key] for key in ("mass", "wheel_radius", "wheelbase", "gauge")] == [24, 0.1, 0.5, 0.4]
    assert "wheels.tire.stiffness" in told["estimated"]
    assert "grouser import" in cli("check", "a.urdf").err


def test_a_parent_for_one_wheel_needs_a_pair_without_a_component(load):
    name = load(made.rocker_bogie())[0].source.name
    for key, value, problem in (
        ("left_parent", "left_roker", "no such body"),
        ("component", "rigid-axle", "use parent"),
    ):
        with pytest.raises(InputError, match=f"left_parent.*{problem}"):
            grouser.Simulation(name, set={f"vehicle.wheels.axles.1.{key}": value})


@pytest.mark.parametrize(
    "text",
    [
        "\n<!-- first -->\n" + SKID,
        "\ufeff" + SKID.replace("\n", "\r\n"),
        SKID.replace('"0.25 0.2 0"', '" 0.25, 0.2, 0"'),
        SKID.replace('"0.25 0.2 0"', '"$(optenv PATH 0.25 0.2 0)"'),
        made.skid_steer(made.wheel("stand_in", "base_link", (-0.25, 0, 0), mass=0)),
    ],
    ids=["late declaration", "windows", "commas", "optenv", "a wheel within an axle"],
)
def test_untidy_files_give_the_same_vehicle(load, text):
    vehicle, _ = load(text)
    assert wheel_places(vehicle) == pytest.approx(np.array(FOUR))
    assert vehicle.mass == pytest.approx(24)


SENSORS = """
<gazebo reference="mast"><sensor name="top" type="gpu_ray"><pose>0 0 0.37 0 0.3 0</pose><update_rate>20</update_rate>
  <ray><scan><horizontal><samples>3</samples><min_angle>-0.5</min_angle><max_angle>0.5</max_angle></horizontal></scan>
  <range><min>0.1</min><max>30</max></range></ray></sensor><sensor name="eye" type="camera"/></gazebo>
<gazebo reference="base_link"><sensor name="imu" type="imu"><pose>0 0 0 3.141592654 0 0</pose>
  <imu><angular_velocity><z><noise><stddev>0.002</stddev></noise></z></angular_velocity></imu></sensor></gazebo>
<gazebo><plugin filename="libhector_gazebo_ros_gps.so"><bodyName>mast</bodyName>
  <referenceLatitude>47.1234567</referenceLatitude><referenceLongitude>8.5</referenceLongitude></plugin></gazebo>
"""


def test_gazebos_sensors_read_what_their_places_give(load):
    vehicle, imported = load(made.skid_steer(made.arm(), SENSORS))
    simulation = grouser.Simulation(vehicle.source.name)
    simulation.step(0.1)
    readings = simulation.sensors()
    # The lidar looks down from 0.6 m, less the tires' 2 mm. The mast's weight pitches the hull by under 1 mrad.
    assert readings["top"]["ranges"][0] == pytest.approx(
        0.598 / math.sin(0.3) / np.cos([-0.5, 0, 0.5]), rel=0.005
    )
    assert readings["imu"]["acceleration"] == pytest.approx([0, 0, -9.81], abs=0.02)
    assert readings["gnss"]["latitude"] == pytest.approx(47.1234567, abs=1e-7)
    assert vehicle.spec.sensors["imu"].angular_velocity_noise == 0.002
    assert vehicle.spec.sensors["top"].body == "mast_joint"
    assert any(line.endswith(": eye") for line in imported.left_out)


def test_flippers_start_raised_so_that_the_robot_can_turn_on_the_spot(load):
    vehicle, _ = load(made.flipper_robot().replace('xyz="0.3 0 0"', 'xyz="0.3 0 -0.05"'))
    simulation = grouser.Simulation(vehicle.source.name, tracks="band")
    simulation.step(3.0, speed=0, yaw_rate=0.5)
    channels = simulation.step(0.5)
    assert angle(vehicle, channels, "left_flipper_joint") == pytest.approx(-math.radians(30), abs=0.01)
    assert channels["yaw_rate"] == pytest.approx(0.5, rel=0.1)  # the controller is still closing in


def test_a_joint_that_is_too_weak_for_its_arm_draws_a_warning(load):
    boom = made.link("boom", "", 10, centre=(0.5, 0, 0)) + made.joint(
        "boom", "base_link", (-0.3, 0, 0.2), limit=1
    )
    assert "boom_joint will sag: it must hold 49.1 N m" in load(made.skid_steer(boom))[1].warnings[0]


def test_spheres_on_fixed_joints_become_wheels_only_with_a_warning(load):
    feet = [
        made.wheel(f"part{n}", "base_link", at, made.sphere(0.1), kind="fixed") for n, at in enumerate(FOUR)
    ]
    assert any("feet or skids" in warning for warning in load(made.robot(made.chassis(), *feet))[1].warnings)
