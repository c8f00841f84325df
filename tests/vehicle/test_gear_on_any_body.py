"""Tracks and tires on any body: trailers, articulated carriers and half-tracks. See docs/theory/steering.md."""

import math

import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import fsolve
from vehicles import plain, read

import grouser

TIRE = {"diameter": 1.0, "width": 0.3, "mass": 80, "stiffness": 6e5}
G = 9.81


def hitch(**keys):
    box = {"length": 3, "width": 2, "height": 1}
    return {
        "component": "hitch",
        "at": [-2.6, 0, 0.3],
        "mass": 2000,
        "reach": -2.4,
        "rise": 0.6,
        **box,
        **keys,
    }


def tracks_and_trailer(**keys):
    axle = {"parent": "trailer.body", "x": -5.6, "z": 0.16, "gauge": 2, "driven": False}
    return plain(parts={"trailer": hitch(**keys)}, wheels={"tire": TIRE, "axles": [axle]})


def truck(trailer=True, reach=-2.4):
    axles = [
        {"component": "independent-axle", "x": 2, "z": 0, "gauge": 2, "steered": True},
        {"component": "independent-axle", "x": -2, "z": 0, "gauge": 2},
        {"component": "rigid-axle", "parent": "trailer.body", "x": -5.6, "z": 0, "gauge": 2, "driven": False},
    ]
    return {
        "hull": {"mass": 8000, "centre": [0, 0, 0.8], "size": [5, 2.2, 1.6]},
        "parts": {"trailer": hitch(reach=reach)} if trailer else {},
        "steering": {"kind": "ackermann", "max_angle": "30 deg"},
        "wheels": {"tire": TIRE, "axles": axles[: 2 + trailer]},
    }


def saved(tmp_path, vehicle):
    (tmp_path / "v.toml").write_text(tomli_w.dumps(vehicle))
    return tmp_path / "v.toml"


def late(run, name):
    return float(run.series[name].sel(time=slice(0.7 * float(run.series.time[-1]), None)).mean())


def no_slip_radius(angle, a=1.8, b=2.0):
    """The front unit's, with the joint `a` behind its middle and `b` ahead of the rear unit's."""
    return (b + a * math.cos(angle)) / math.sin(angle)


def test_the_radius_without_slip_is_the_worked_value():
    assert no_slip_radius(math.radians(30)) == pytest.approx(7.1177, abs=5e-5)
    run = grouser.run("articulated", "steer", tracks="band", speed=1, steering=30 / 34, duration=7)
    # The hull's centre of gravity lies over the front tracks' middle. The lock is reached before the last half.
    assert run.summary["result"]["no_slip_radius"] == pytest.approx(7.1177, rel=1e-3)


def sliding_radius(angle, loads):
    """Solve the balance of forces for Coulomb friction under each road wheel of `articulated`, at no speed."""
    curvature, turn = 1 / no_slip_radius(angle), np.exp(-1j * angle)
    rear_speed = no_slip_radius(angle, 2.0, 1.8) * curvature
    pads = np.linspace(0.78, -0.78, 5)[:, None] + 1j * np.array([-0.155, 0.155])

    def unbalance(motion):
        force = moment = 0.0
        for centre, heading, speed, load in (
            (0, 1, 1, loads[0]),
            (-1.8 - 2 * turn, turn, rear_speed, loads[1]),
        ):
            for y in (0.62, -0.62):
                places = centre + heading * (pads + 1j * y)
                sliding = (
                    motion[0] + 1j * motion[1] + 1j * motion[2] * places - heading * (speed - curvature * y)
                )
                friction = -load[:, None] * sliding / abs(sliding)
                force, moment = force + friction.sum(), moment + (places.conj() * friction).imag.sum()
        return force.real, force.imag, moment

    forward, sideways, yaw_rate = fsolve(unbalance, [1, 0.01, 0.9 * curvature])
    return math.hypot(forward, sideways) / yaw_rate


@pytest.mark.parametrize("tracks", ["links", "band"])
def test_the_articulated_carrier_turns_a_little_wider_than_without_slip(tracks):
    run = grouser.run("articulated", "steer", tracks=tracks, speed=1.2, duration=8)
    radius, angle = run.summary["result"]["radius"], math.radians(34)
    assert (run.summary["status"], run.summary["warnings"]) == ("ok", [])
    assert 1.0 < radius / no_slip_radius(angle) < 1.1
    assert late(run, "track_speed_left") == pytest.approx(
        (late(run, "track_speed_front_left") + late(run, "track_speed_rear_left")) / 2
    )
    assert late(run, "sprocket_torque_right") == pytest.approx(
        late(run, "sprocket_torque_front_right") + late(run, "sprocket_torque_rear_right")
    )
    # The rear car points 34 degrees away from the hull. Taken along the hull, its tracks would seem to slip by 17%.
    assert abs(late(run, "slip_rear_left")) < 0.03
    if tracks == "links":
        # The ends of the ground run lose the lift of the sloping runs, which the wheels' loads still hold.
        forces = np.array([0.14, 0.24, 0.24, 0.24, 0.14])
        # The solution puts each wheel's load on one line, and links spread it over a pitch, so 3% is allowed.
        assert radius == pytest.approx(sliding_radius(angle, (0.6 * forces, 0.4 * forces)), rel=0.03)


@pytest.mark.parametrize("tracks", ["links", "band"])
def test_the_half_track_stands_on_both_and_follows_its_front_wheels(tracks):
    run = grouser.run("half-track", "steer", tracks=tracks, speed=1.5, steering=0.5, duration=5)
    assert (run.summary["status"], run.summary["warnings"]) == ("ok", [])
    without_slip = 3.44 / math.tan(math.radians(14))
    # The short tracks resist the turn, so the front tires slip sideways by a degree or so of their 14.
    assert 1.0 < run.summary["result"]["radius"] / without_slip < 1.12
    assert late(run, "ground_force") == pytest.approx(9000 * G, rel=0.01)  # its mass to two figures


def test_a_trailer_has_no_say_in_the_steering(tmp_path, cli):
    alone, towing = (
        cli("check", saved(tmp_path, truck(trailer)), "--json").json for trailer in (False, True)
    )
    for figures in (alone, towing):
        assert figures["wheelbase"] == 4
        assert figures["turning_radius"] == pytest.approx(math.hypot(4 / math.tan(math.radians(30)), 2))


def test_a_trailer_settles_at_the_angle_of_its_closed_form(tmp_path):
    run = grouser.run(saved(tmp_path, truck()), "steer", speed=1.5, steering=0.6, duration=14)
    radius, overhang, drawbar = 4 / math.tan(math.radians(18)), 0.6, 3.0
    bend = math.atan(overhang / radius) + math.asin(drawbar / math.hypot(radius, overhang))
    # Tires slip sideways by a few tenths of a degree at this speed, of 17 degrees.
    assert -float(run.series.joint_angle.sel(revolute_joint="trailer.yaw")[-1]) == pytest.approx(
        bend, rel=0.02
    )
    left, right = run.series.wheel_force_y[-1, :2].values
    assert (
        abs(left - right) < 300
    )  # N; front tires that are steered about another centre fight with several kN


@settings(max_examples=15)
@given(reach=st.floats(-3.2, -1.0))
def test_default_springs_are_sized_by_the_lever_rule(reach):
    vehicle = read(truck(reach=reach))
    on_trailer = 1960 * -reach / 3.0  # kg; the joint's two light links lie on the hinge
    on_rear = 4000 + (2000 - on_trailer) * 4.6 / 4
    loads = [2 * wheel.share * 10000 for wheel in vehicle.wheels[::2]]
    assert loads == pytest.approx([10000 - on_rear - on_trailer, on_rear, on_trailer])


@pytest.mark.parametrize("tracks", ["links", "band"])
def test_tracks_tow_a_trailer_on_wheels_through_a_turn(tmp_path, tracks):
    run = grouser.run(saved(tmp_path, tracks_and_trailer()), "steer", tracks=tracks, speed=2, duration=5)
    assert (run.summary["status"], run.summary["warnings"]) == ("ok", [])
    assert (
        0.5 < run.summary["result"]["yaw_rate"] / (0.5 / 2.1) < 1
    )  # skidding loses less than half of the turn
    assert late(run, "rim_speed_right") > late(run, "rim_speed_left") > 1.5
    assert late(run, "drive_torque") == 0
    # By the lever rule; the push of the turn and rolling resistance at the hitch's height move it a little.
    assert late(run, "wheel_load") == pytest.approx((1960 * 2.4 / 3 / 2 + 80) * G, rel=0.02)


def test_wheels_tow_a_trailer_on_tracks_that_are_not_driven(tmp_path):
    vehicle = truck()
    del vehicle["wheels"]["axles"][2]
    vehicle["parts"]["trailer"] |= {"mass": 6000, "reach": -3.3, "pitch": "free"}
    vehicle["track"] = plain()["track"] | {
        "parent": "trailer.body",
        "offset": [-6, 0, -0.16],
        "driven": False,
    }
    run = grouser.run(saved(tmp_path, vehicle), "straight", tracks="band", speed=2, duration=2)
    assert (run.summary["status"], run.summary["warnings"]) == ("ok", [])
    assert late(run, "sprocket_torque_left") == 0
    assert late(run, "track_speed_left") == pytest.approx(2, rel=0.02)  # they roll along, but for their creep


@pytest.mark.parametrize(
    ("keys", "angle"),
    [
        ({"roll": "locked"}, 0.0),
        ({"roll": "steered", "roll_angle": "2 deg"}, math.radians(2)),
    ],
)
def test_a_held_axis_keeps_its_angle(tmp_path, keys, angle):
    run = grouser.run(
        saved(tmp_path, tracks_and_trailer(**keys)), "equilibrium", tracks="links", duration=0.1
    )
    # Lifting one of the trailer's wheels takes about 15 kN m, by which the servo gives microradians.
    assert float(run.series.joint_angle.sel(revolute_joint="trailer.body")[-1]) == pytest.approx(
        angle, abs=1e-4
    )


def test_a_sprung_axis_resists_in_proportion(tmp_path):
    vehicle = truck()
    vehicle["parts"]["trailer"] |= {"yaw": "sprung", "yaw_stiffness": 5000}
    series = grouser.run(saved(tmp_path, vehicle), "steer", speed=2, duration=6).series.isel(time=-1)
    angle = float(series.joint_angle.sel(revolute_joint="trailer.yaw"))
    torque = float(series.element_torque.sel(rotary_element="trailer.yaw_spring"))
    assert angle < -0.2 and torque == pytest.approx(
        -5000 * angle, rel=0.01
    )  # the torque is a mean over a sample


def test_a_trailer_that_rolls_over_stops_the_run(tmp_path):
    vehicle = truck()
    vehicle["parts"]["trailer"] |= {"rise": 3.0, "roll_limit": "170 deg", "height": 0.2, "width": 0.5}
    stop = grouser.run(saved(tmp_path, vehicle), "steer", speed=8, duration=8).summary
    assert stop["status"] == "overturned" and "trailer.body" in str(stop["stop"])


def test_a_single_track_counts_on_both_sides(tmp_path):
    vehicle = plain({"gauge": 0, "offset": [-1, 0, 0]}, steering={"kind": "ackermann", "max_angle": "20 deg"})
    axle = {"x": 2.4, "z": 0.16, "gauge": 2, "steered": True, "driven": False}
    vehicle["wheels"] = {"tire": TIRE, "axles": [axle]}
    run = grouser.run(saved(tmp_path, vehicle), "straight", tracks="band", speed=2, duration=1)
    assert late(run, "track_speed_left") == late(run, "track_speed_middle") == pytest.approx(2, rel=0.01)
    assert late(run, "sprocket_torque_left") == pytest.approx(late(run, "sprocket_torque_middle") / 2)


def test_four_tracks_on_one_hull_steer_by_their_sides(tmp_path):
    pairs = {"front": {"offset": [2.4, 0, 0]}, "rear": {"offset": [-2.4, 0, 0], "gauge": 4.2}}
    vehicle = plain({"pairs": pairs})
    run = grouser.run(saved(tmp_path, vehicle), "steer", tracks="band", speed=3, delta_v=0.4, duration=4)
    speeds = [
        late(run, f"track_speed_{name}") for name in ("rear_left", "front_left", "front_right", "rear_right")
    ]
    assert speeds == pytest.approx(
        [2.8, 2.9, 3.1, 3.2], abs=0.01
    )  # in proportion to their places across the hull


@pytest.mark.parametrize("name", ["articulated", "half-track"])
def test_the_samples_drive_in_a_world_as_they_do_alone(name):
    world, alone = grouser.World(), grouser.Simulation(name, tracks="band")
    vehicle = world.add(name, tracks="band")
    world.command(vehicle, speed=2.0, steering=0.5)
    world.step(3.0)
    channels = alone.step(3.0, speed=2.0, steering=0.5)
    state = world.state(vehicle)
    # A world settles its vehicles less finely, by millimetres.
    assert state["yaw"] == pytest.approx(channels["yaw"], abs=0.005) and channels["yaw"] > 0.1
    assert state["track_speeds"][0] < 2 < state["track_speeds"][1]


def test_the_tension_of_each_of_four_tracks_is_found_and_can_be_set():
    result = grouser.run("articulated", "tension", tracks="band", tension=4000).summary["result"]
    assert "vehicle.track.pairs.rear.right.idler.elongation" in result["set"]
    again = grouser.run("articulated", "equilibrium", tracks="band", set=result["set"]).summary["result"]
    names = [f"tension_{pair}_{side}" for pair in ("front", "rear") for side in ("left", "right")]
    assert [again[name] for name in names] == pytest.approx(
        [4000] * 4, rel=0.01
    )  # the search ends within 0.5%


STEERED = {"kind": "articulated", "joint": "trailer.yaw", "max_angle": "30 deg"}


@pytest.mark.parametrize(
    ("vehicle", "words"),
    [
        (plain({"parent": "hul"}), ["track.parent = 'hul'", "no such body", "did you mean 'hull'"]),
        (plain({"pairs": {"a": {}, "b": {"parent": "x"}}}), ["track.pairs.b.parent", "no such body"]),
        (plain({"driven": False}), ["track.driven", "no track is driven", "drive one"]),
        (plain({"pairs": {"a": {}, "b": {}}}), ["track.pairs.b", "overlap", "offset"]),
        (plain({"pairs": {"peak": {}}}), ["track.pairs.peak", "choose another"]),
        (plain({"pairs": {"a": {"guage": 2}}}), ["track.pairs.a.guage", "did you mean 'gauge'"]),
        (plain({"gauge": 0}), ["one line cannot stand", "a gauge"]),
        (plain(steering={"kind": "ackermann", "max_angle": "9 deg"}), ["steering.kind", "no axle steers"]),
        (tracks_and_trailer(yaw="steered", yaw_limit="30 deg") | {"steering": STEERED}, ["one steering"]),
        (tracks_and_trailer(yaw="sprung"), ["parts.trailer.yaw_stiffness", "missing"]),
        (tracks_and_trailer(yaw="steered"), ["yaw_limit", "up to 60 deg"]),
    ],
)
def test_bad_running_gear_is_refused_with_its_file_line_and_remedy(tmp_path, cli, vehicle, words):
    error = cli("check", saved(tmp_path, vehicle)).err
    assert all(word in " ".join(error.split()) for word in ["v.toml, line", *words]), error


def test_the_estimate_shares_a_half_track_between_its_tracks_and_wheels(cli):
    figures = cli("estimate", "half-track", "--soil", "asphalt", "--friction", "0.5", "--json").json
    on_wheels = 9000 * G * 1.05 / 3.44  # by the lever rule, from the hull's centre of gravity
    assert figures["weight"] == pytest.approx(9000 * G, rel=1e-3)
    assert sum(figures["wheel_loads"].values()) == pytest.approx(on_wheels, rel=1e-3)
    assert figures["max_traction"] == pytest.approx(0.5 * figures["weight"])


def raised_pair():
    """A narrow pair of tracks on the ground, and a wider pair that hangs in the air, as raised flippers do."""
    pairs = {"main": {}, "upper": {"gauge": 3.2, "offset": [0, 0, 0.5]}}
    return plain({"pairs": pairs})


def test_the_speed_difference_of_several_pairs_is_that_of_the_outermost(tmp_path):
    run = grouser.run(saved(tmp_path, raised_pair()), "steer", tracks="band", delta_v=0.8, duration=4)
    assert not any("speed difference" in warning for warning in run.summary["warnings"])
    # The speed control's integral has left under 1% of its error by the last half.
    assert run.summary["result"]["no_slip_yaw_rate"] == pytest.approx(0.8 / 3.2, rel=0.01)


@pytest.mark.parametrize(("keys", "moves"), [({}, True), ({"centre_differential": "open"}, False)])
def test_a_pair_in_the_air_takes_the_whole_drive_only_behind_an_open_differential(tmp_path, keys, moves):
    vehicle = saved(tmp_path, raised_pair() | keys)
    simulation = grouser.Simulation(vehicle, tracks="band", driveline="hydrostatic", grade="15%")
    assert (simulation.step(4.0, speed=1.0)["speed"] > 0.8) == moves


def test_a_sprocket_s_torque_includes_what_the_centre_lock_passes_to_it(tmp_path):
    vehicle = saved(tmp_path, raised_pair())
    run = grouser.run(vehicle, "straight", tracks="band", driveline="hydrostatic", grade="30%", duration=3)
    radius = late(run, "track_speed_main_left") / late(run, "sprocket_rate_main_left")
    downhill = run.summary["mass"] * G * math.sin(math.atan(0.3))
    # The tracks on the ground pull all of it, and their own resistance, which is a few per cent of the weight.
    assert 1 < 2 * late(run, "sprocket_torque_main_left") / radius / downhill < 1.2
    assert abs(late(run, "sprocket_torque_upper_left")) < 0.1 * late(run, "sprocket_torque_main_left")


def test_full_throttle_gives_tracks_and_wheels_together_the_power_of_the_engine():
    series = grouser.run("half-track", "straight", tracks="band", throttle=1, speed=4, duration=2).series
    work = series.drive_work.sel(time=[1, 2], method="nearest").values
    # The motors' forces differ and so do their slips, whose product is well under 1% of the power.
    assert work[1] - work[0] == pytest.approx(110e3, rel=0.01)


def test_the_yaw_rate_without_slip_allows_for_the_longer_way_of_steered_wheels(tmp_path):
    result = grouser.run(saved(tmp_path, truck(False)), "steer", speed=1, duration=6).summary["result"]
    radius = 4 / math.tan(math.radians(30))
    paths = [radius - 1, radius + 1, math.hypot(radius - 1, 4), math.hypot(radius + 1, 4)]
    assert result["no_slip_yaw_rate"] == pytest.approx(1 / np.mean(paths), rel=1e-3)
    assert result["no_slip_radius"] == pytest.approx(math.hypot(radius, 2), rel=1e-6)


def test_a_vehicle_that_slews_under_its_brakes_has_not_stopped_until_it_stands(tmp_path):
    vehicle = truck(False)
    vehicle["hull"]["centre"] = [0, 0, 0.1]
    vehicle["wheels"]["axles"][0]["driven"] = False
    only_the_rear_locks = {"wheel_brakes": False}
    run = grouser.run(
        saved(tmp_path, vehicle), "accelerate", duration=12, side_slope="10%", effects=only_the_rear_locks
    )
    assert any("slewed" in warning for warning in run.summary["warnings"])
    result = run.summary["result"]
    assert result["stopping_distance"] > result["braking_speed"] ** 2 / (2 * 0.8 * G)
    # It slides on sideways at most, by a small part of the speed from which it braked.
    last = run.series.isel(time=-1)
    assert math.hypot(last.speed, last.lateral_speed) < 0.2 * result["braking_speed"]


@pytest.mark.parametrize(
    ("name", "option", "words"),
    [
        ("articulated", "track.pairs.raer.tension=5000", ["--set", "no pair", "did you mean 'rear'"]),
        ("carrier", "track.pairs.front.tension=9000", ["--set", "no pair", "leave pairs.NAME out"]),
        ("carrier", "centre_differential=locked", ["no effect", "remove it"]),
        ("loader", "centre_differential=locked", ["no effect", "wheels.differential"]),
    ],
)
def test_an_option_for_pairs_that_the_vehicle_lacks_is_refused(cli, name, option, words):
    error = " ".join(cli("check", name, "--set", f"vehicle.{option}").err.split())
    assert all(word in error for word in words), error


def test_a_body_is_printed_by_the_name_that_files_give_it(cli):
    printed = cli("run", "articulated", "equilibrium", "--tracks", "band", "--duration", "0.1").out
    assert "wheel loads: front_left.idler.wheel" in printed
