"""Suspension kinematics, gas springs and leaf springs, against closed forms and another solution of the linkage."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation
from vehicles import plain, read
from wheeled import sound, truck

import grouser
from grouser.multibody.dynamics import refresh_tree
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.elements import apply_elements
from grouser.multibody.packing import PackedTree
from grouser.running_gear.axles.alignment import kinematic_figures
from grouser.scenario.run import scene_of

G = 9.81
# The front suspension of FED-Alpha, from Project Chrono's model. No axis of it lies along the vehicle.
SKEWED = {
    "lower_front": [0.16781, 0.2245, -0.08],
    "lower_rear": [-0.45219, 0.22245, -0.119],
    "lower_ball": [0.00789, 0.80719, -0.13904],
    "upper_front": [0.0478, 0.2324, 0.3469],
    "upper_rear": [-0.3215, 0.2324, 0.3469],
    "upper_ball": [-0.01759, 0.6744, 0.30589],
    "tie_inner": [-0.24078, 0.379095, 0.04],
    "tie_outer": [-0.207, 0.82618, 0],
    "spring_top": [0.09397, 0.493925, 0.46209],
    "spring_foot": [0.09397, 0.65153, -0.119],
}
CURVES = {
    "camber": [["-0.2 m", "3 deg"], [0, "-1 deg"], ["0.2 m", "-7 deg"]],
    "toe": [["-0.2 m", "-1 deg"], ["0.2 m", "2 deg"]],
    "track_change": [["-0.2 m", "-60 mm"], [0, 0], ["0.2 m", "20 mm"]],
    "recession": [["-0.2 m", "-20 mm"], ["0.2 m", "20 mm"]],
}


class Rig:
    """A vehicle's tree and force elements, whose joints are moved by hand."""

    def __init__(self, document):
        self.assembly = read(document).assembly
        self.tree = PackedTree(self.assembly.bodies)
        self.elements = PackedElements(self.assembly.elements, self.tree)

    def move(self, joint, travel, rate=0.0, step=0.0):
        """Return the elements' force on the joint."""
        body = self.assembly.indices[joint]
        self.tree.motions["travel"][body], self.tree.motions["rate"][body] = travel, rate
        self.tree.place()
        apply_elements(self.elements.table, 0.0, step)
        return float(self.tree.motions["effort"][body])

    def state(self, element, field):
        return float(self.elements.states[field][[e.name for e in self.elements.elements].index(element)])


def wishbones_by_hinges(points, lower_angle, centre):
    """Solve the linkage one hinge after another, as on a drawing board: the wheel's centre and axle, and the strut."""
    p = {name: np.array(point, dtype=float) for name, point in points.items()}

    def swung(point, start, end, angle):
        turn = Rotation.from_rotvec((end - start) / np.linalg.norm(end - start) * angle)
        return start + turn.apply(point - start)

    def gap(one, other, drawn, other_drawn):
        return np.linalg.norm(one - other) - np.linalg.norm(p[drawn] - p[other_drawn])

    lower, foot = (
        swung(p[k], p["lower_rear"], p["lower_front"], lower_angle) for k in ("lower_ball", "spring_foot")
    )

    def upper_at(angle):
        return swung(p["upper_ball"], p["upper_rear"], p["upper_front"], angle)

    upper = upper_at(
        brentq(lambda a: gap(upper_at(a), lower, "upper_ball", "lower_ball"), -0.7, 0.7, xtol=1e-14)
    )
    tilt = Rotation.align_vectors([upper - lower], [p["upper_ball"] - p["lower_ball"]])[0]

    def on_upright(point, steer):
        return swung(lower + tilt.apply(point - p["lower_ball"]), lower, upper, steer)

    steer = brentq(
        lambda a: gap(on_upright(p["tie_outer"], a), p["tie_inner"], "tie_outer", "tie_inner"),
        -0.5,
        0.5,
        xtol=1e-14,
    )
    hub = on_upright(centre, steer)
    return (
        hub,
        on_upright(np.add(centre, [0, 1, 0]), steer) - hub,
        gap(foot, p["spring_top"], "spring_foot", "spring_top"),
    )


@pytest.mark.parametrize("seed", range(4))
def test_wishbones_move_as_another_solution_of_the_linkage_does(seed):
    """Cubics between samples 5 mm apart are good to a micrometre, and a strut's straight pieces to ten."""
    random = np.random.default_rng(seed)
    points = {
        k: (np.array(v) + random.uniform(-0.015, 0.015, 3) * bool(seed)).tolist() for k, v in SKEWED.items()
    }
    rig = Rig(truck("wishbone-axle", axle=points | {"travel": 0.15}))
    for angle in random.uniform(-0.22, 0.22, 4):
        hub, axle, stroke = wishbones_by_hinges(points, angle, np.array([0.0, 1.0, 0.0]))
        for side, mirror in (("left", [1, 1, 1]), ("right", [1, -1, 1])):
            rig.move(f"axle2.{side}", -hub[2])
            wheel = rig.assembly.indices[f"axle2.{side}_wheel"]
            assert rig.tree.motions["position"][wheel] == pytest.approx(hub * mirror - [2, 0, 0], abs=1e-6)
            assert rig.tree.rotation(wheel)[:, 1] == pytest.approx(axle * mirror * mirror[1], abs=1e-6)
            assert rig.state(f"axle2.{side}_spring", "travel") == pytest.approx(stroke, abs=1e-5)


def test_the_roll_centre_and_the_camber_gain_follow_from_the_instant_centre():
    """The arms' lines meet in the instant centre, and the line from the contact to that passes the roll centre."""
    (y1, z1), (y2, z2), (y3, z3), (y4, z4) = (0.25, -0.12), (0.88, -0.16), (0.4, 0.2), (0.82, 0.27)
    points = {
        "lower_ball": [0, y2, z2],
        "upper_ball": [0, y4, z4],
        "tie_inner": [-0.2, y1, z1],
        "tie_outer": [-0.2, y2, z2],
    }
    for end, x in (("front", 0.2), ("rear", -0.2)):
        points |= {f"lower_{end}": [x, y1, z1], f"upper_{end}": [x, y3, z3]}
    vehicle = read(truck("wishbone-axle", axle=points))
    sections = kinematic_figures(vehicle.wheels, vehicle.assembly.bodies)
    lower, upper = (z2 - z1) / (y2 - y1), (z4 - z3) / (y4 - y3)
    y = (z3 - z1 + lower * y1 - upper * y3) / (lower - upper)
    height = z1 + lower * (y - y1) + 0.625 - (9000 / 4 + 210) * G / 9e5
    figures = {name: value for name, (value, _) in sections["axle2"].items()}
    assert figures["roll_centre_height"] == pytest.approx(height / (1 - y), rel=1e-3)
    assert figures["camber_gain"] == pytest.approx(-1 / (1 - y), rel=1e-3)
    assert figures["toe_gain"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("spring", ["steel", "gas"])
def test_a_strut_is_sized_through_its_motion_ratio(spring):
    """Over 2 mm the chords of the gas's curve are within 3% of its tangent; the steel spring has only rounding."""
    rig, load = Rig(truck("wishbone-axle", axle=SKEWED | {"travel": 0.15, "spring": spring})), 9000 * G / 4
    assert rig.move("axle2.left", 0.0) == pytest.approx(load, rel=1e-6)
    rate = (rig.move("axle2.left", -0.001) - rig.move("axle2.left", 0.001)) / 0.002
    assert rate == pytest.approx(load / G * (2 * math.pi * 1.5) ** 2, rel=1e-3)
    damping = rig.move("axle2.left", 0.0, -1.0) - load
    assert damping == pytest.approx(2 * 0.25 * math.sqrt(rate * load / G), rel=1e-3)
    # What the strut stores is the work done at the wheel. The trapezoids are good to a few parts in a million.
    travels, start = (
        np.linspace(0, -0.08, 200),
        rig.state(f"axle2.left_{'gas' if spring == 'gas' else 'spring'}", "stored"),
    )
    work = -np.trapezoid([rig.move("axle2.left", travel) for travel in travels], travels)
    stored = rig.state(f"axle2.left_{'gas' if spring == 'gas' else 'spring'}", "stored")
    assert stored - start == pytest.approx(work, rel=1e-4)


def test_a_wheel_passes_through_the_points_of_its_tables():
    rig = Rig(truck("kinematic-axle", axle=CURVES | {"travel": 0.2}))
    for side, sign in (("left", 1), ("right", -1)):
        wheel, contacts = rig.assembly.indices[f"axle2.{side}_wheel"], []
        for rise, camber, toe in ((-0.2, 3, -1), (0, -1, 0.5), (0.2, -7, 2)):
            rig.move(f"axle2.{side}", -rise)
            x, y, z = sign * rig.tree.rotation(wheel)[:, 1]
            assert np.degrees([-math.asin(z), math.atan2(x, sign * y)]) == pytest.approx(
                [camber, toe], abs=1e-6
            )
            centre = rig.tree.motions["position"][wheel]
            assert centre[::2] == pytest.approx([-2 - 0.1 * rise, rise])
            contacts.append(sign * centre[1] + 0.625 * z)
        assert np.diff(contacts) == pytest.approx([0.06, 0.02])


@pytest.mark.parametrize(("component", "axle"), [("wishbone-axle", SKEWED), ("kinematic-axle", CURVES)])
def test_a_tumbling_vehicle_on_paths_keeps_its_energy_and_momentum(component, axle):
    """Symplectic Euler's errors halve with the step. A wrong velocity or acceleration term would leave a remainder."""
    bodies = read(truck(component, axle=axle | {"travel": 0.15, "hub_mass": 900})).assembly.bodies

    def drifts(steps):
        tree, random = PackedTree(bodies), np.random.default_rng(0)
        motions = tree.motions
        motions["spin"][0], motions["rate"][1:] = [2.0, -1.0, 1.5], random.uniform(-1, 1, len(bodies) - 1)

        def totals():
            momentum = sum(
                body.mass * np.cross(motions["position"][i], motions["velocity"][i])
                + tree.rotation(i) @ body.inertia @ tree.rotation(i).T @ motions["spin"][i]
                for i, body in enumerate(bodies)
            )
            return np.array([tree.root.item("kinetic_energy"), *momentum])

        tree.place()
        start = totals()
        for _ in range(steps):
            tree.advance(tree.table, 0.12 / steps)
            refresh_tree(tree.table)
        return (totals() - start) / np.abs(start[[0, 3, 3, 3]])

    assert np.abs(2 * drifts(1000) - drifts(500)).max() < 1e-6


@pytest.mark.parametrize(("roll_centre", "bar"), [(0.0, 0.0), (0.4, 0.0), (0.4, 2e5)])
def test_the_roll_in_a_turn_follows_the_roll_centre_and_the_bar(roll_centre, bar):
    """The closed form is linear, and leaves out jacking and the steered wheels' angle, which are worth 2% here."""
    stiffness, unsprung, radius = 2e5, 4 * 210, 0.6
    axle = {
        "stiffness": stiffness,
        "anti_roll_stiffness": bar,
        "track_change": [[-0.2, -0.2 * roll_centre], [0.2, 0.2 * roll_centre]],
    }
    run = sound(truck("kinematic-axle", axle=axle), "steer", speed=10, steering=0.12, duration=6)
    end = run.series.isel(time=-1)
    left, right = (
        end.joint_travel.sel(prismatic_joint=[f"axle1.{s}", f"axle2.{s}"]) for s in ("left", "right")
    )
    sideways = float(end.speed * end.yaw_rate + G * end["roll"])
    moment = (9000 * (0.5 + radius - roll_centre) + unsprung * radius) * sideways
    assert float(left.mean() - right.mean()) / 2 == pytest.approx(
        moment / (2 * (2 * stiffness + bar)), rel=0.03
    )
    # Jacking: by virtual work, each spring is spared its wheel's side force times the slope of the contact's path.
    for side, sign in (("left", 1), ("right", -1)):
        wheel = end.sel(wheel=f"axle2.{side}_wheel")
        pushes = end.element_force.sel(
            linear_element=[f"axle2.{side}_spring", *["axle2.anti_roll_bar"] * bool(bar)]
        )
        upward = wheel.wheel_load - wheel.wheel_force_y * end["roll"] - 210 * G
        inward = wheel.wheel_force_y + wheel.wheel_load * end["roll"] - 210 * sideways
        expected = float(upward + sign * roll_centre * inward)
        assert float(pushes @ pushes.copy(data=[1, sign][: len(pushes)])) == pytest.approx(expected, rel=3e-3)


def test_wheels_on_tilted_kingpins_steer_to_ackermanns_angles():
    """The servo gives by some 1e-4 rad under the tire's moment, and the body's roll steers these wheels a little."""
    end = sound("truck", "steer", speed=0.5, steering=1, duration=4).series.isel(time=-1)
    radius = 3.302 / math.tan(math.radians(31))
    inner, outer = (math.atan(3.302 / (radius + side * 1.953 / 2)) for side in (-1, 1))
    assert end.wheel_toe.values == pytest.approx([-inner, outer, 0, 0], abs=1e-3)
    assert (
        end.wheel_camber.values[0] > 0.05
    )  # caster and the kingpin's inclination both lean the inner wheel out


def test_in_the_replay_each_wishbone_runs_from_its_pivot_to_its_ball(tmp_path):
    """The film keeps its poses in single precision."""
    run = grouser.run("truck", "steer", speed=10, steering=0.3, duration=2, replay=True, out=tmp_path / "run")
    scene, bodies = scene_of(run), run._model.tree.bodies
    links = [(index, link) for index, body in enumerate(bodies) if body.path for link in body.path.links]
    assert len(links) == 20
    for row, (index, (inner, outer)) in enumerate(links, len(bodies)):
        ball = scene.positions[-1, index] + outer @ scene.axes[-1, index]
        end = scene.positions[-1, row] + np.linalg.norm(outer - inner) * scene.axes[-1, row, 0]
        assert end == pytest.approx(ball, abs=1e-4)


def test_a_gas_spring_follows_the_polytrope():
    """Its chords are within 0.03% of the curve."""
    area, volume, load = math.pi * 0.04**2, 1.2e-3, 9000 * G / 4
    rig = Rig(
        truck("hydropneumatic-axle", axle={"piston_diameter": 0.08, "gas_volume": volume, "exponent": 1.4})
    )
    for travel in (-0.18, -0.07, 0.0, 0.05, 0.18):
        assert rig.move("axle1.left", travel) == pytest.approx(
            load * (1 + area * travel / volume) ** -1.4, rel=4e-4
        )


@pytest.mark.parametrize("tracks", ["band", "links"])
def test_a_hydropneumatic_arm_rests_as_a_torsion_arm_of_its_rate_does(tracks):
    def rest(component):
        vehicle = plain()
        vehicle["track"]["suspension"] |= {"component": component, "static_travel": 0.1}
        run = grouser.run(vehicle, "equilibrium", tracks=tracks, duration=0.1)
        assert run.summary["status"] == "ok"
        return float(run.series.z[-1]), run.series.wheel_load_left.values[-1]

    (height, loads), (steel_height, steel_loads) = rest("hydropneumatic-arm"), rest("torsion-arm")
    # The track lifts the end wheels by centimetres, over which the two curves part.
    assert height == pytest.approx(steel_height, abs=3e-3)
    assert loads == pytest.approx(steel_loads, abs=0.05 * float(steel_loads.mean()))


def test_a_leaf_spring_loses_the_area_of_its_loop():
    friction, sticking, reach, count = 2000.0, 1e6, 0.03, 1000
    rig = Rig(truck("leaf-axle", axle={"friction": friction, "sticking_stiffness": sticking, "damping": 0}))
    travels, works = reach * np.sin(np.linspace(0, 4 * math.pi, 2 * count + 1)), []
    for travel, change in zip(travels[1:], np.diff(travels), strict=True):
        rig.move("axle1.slider", travel, change, 1.0)
        works.append(rig.state("axle1.left_friction", "work"))
    assert works[count - 1] - works[-1] == pytest.approx(
        4 * friction * (reach - friction / sticking), rel=1e-4
    )


def test_the_trailer_tracks_off_as_the_closed_form_says():
    """The closed form has no slip. At 1.5 m/s that of the tires is worth 1.5%."""
    simulation = grouser.Simulation("truck-and-trailer", speed=1.5)
    tree, indices = simulation._model.tree, simulation._model.vehicle.assembly.indices
    simulation.step(20.0, steering=0.7)
    paths = []
    for _ in range(12):
        simulation.step(1.0)
        wheels = [[indices[f"axle{axle}.{side}_wheel"] for side in ("left", "right")] for axle in (1, 2, 3)]
        paths.append(tree.motions["position"][wheels, :2].mean(axis=1))

    def radius_of(path):
        x, y, rest = np.linalg.lstsq(np.column_stack([2 * path, np.ones(len(path))]), (path**2).sum(axis=1))[
            0
        ]
        return math.sqrt(rest + x**2 + y**2)

    front, rear, trailer = map(radius_of, np.swapaxes(paths, 0, 1))
    expected = math.hypot(rear, 3.302) - math.sqrt(rear**2 + 0.95**2 - 3.2**2)
    assert front - trailer == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("component", "axle", "message"),
    [
        (
            "kinematic-axle",
            {"camber": [[-0.2, "2 rad"], [0.2, "-3 rad"]]},
            r"camber.*reaches 3 rad.*give units",
        ),
        ("kinematic-axle", {"toe": [[-200, 0], [200, "1 deg"]]}, r"toe.*rises run from -200 to 200 m"),
        ("kinematic-axle", {"track_change": "5 mm"}, r"track_change.*a constant has no effect"),
        ("wishbone-axle", {"travel": 0.6}, r"travel.*cannot guide the wheel"),
        ("wishbone-axle", {"tie_inner": [0, 0.3]}, r"tie_inner.*give 3 values"),
        ("wishbone-axle", {"tie_inner": [-240, 379, 40]}, r"tie_inner.*far from the wheel"),
        ("wishbone-axle", {"lower_ball": [0, -0.88, -0.2]}, r"lower_ball.*left wheel"),
        ("wishbone-axle", {"upper_ball": [0, 0.8, -0.3]}, r"upper_ball.*above lower_ball"),
        ("wishbone-axle", {"spring_top": [0, 0.7, -0.6]}, r"spring_foot|must shorten"),
        ("independent-axle", {"gas_volume": "1 L"}, r"gas_volume.*no effect"),
        ("hydropneumatic-axle", {"gas_volume": "1 L", "frequency": 1}, r"frequency.*no effect"),
    ],
)
def test_a_wrong_suspension_is_refused_by_its_key(component, axle, message):
    with pytest.raises(grouser.InputError, match=message):
        read(truck(component, axle=axle))


def test_a_table_that_ends_before_the_stops_is_warned_of():
    vehicle = truck("kinematic-axle", axle={"toe": [[-0.05, 0], [0.05, "0.2 deg"]]})
    warnings = grouser.run(vehicle, "equilibrium", duration=0.1).summary["warnings"]
    assert any("toe is given from -0.05 to 0.05 m" in text for text in warnings)
