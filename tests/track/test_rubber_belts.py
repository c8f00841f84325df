"""Rubber belts, in segments and as a band. See docs/theory/rubber-tracks.md."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vehicles import plain, read

import grouser
from grouser.engine.setup import Override
from grouser.multibody.packing import PackedTree
from grouser.running_gear.belt.capstan import slip_force
from grouser.scenario.checking import check
from grouser.vehicle.layout import lay_track

BOTH = pytest.mark.parametrize("tracks", ["links", "band"])
# Of belt-tractor. Its wrap is half a turn and the angle between the outer tangents of its two end wheels.
TENSION, CORD_RADIUS, DENSITY = 45e3, 0.746, 42.0
WRAP = math.pi + math.asin((0.78 + 0.746 - 0.54 - 0.496) / 3.26) - math.asin(0.05 / 0.78)
CAGED = {"idler.preload": 4e5, "idler.stiffness": 2e6}
BELT = {"component": "rubber-belt", "width": 0.4, "thickness": 0.03}
DRIVE_WHEEL = {"x": -2, "z": 0.4, "radius": 0.3, "drive": "friction"}


def track(keys):
    return {f"vehicle.track.{key}": value for key, value in keys.items()}


def slipping(tracks, slip, keys, speed=2):
    """Pull or brake against a dynamometer, harder than the belts can."""
    return grouser.run(
        "belt-tractor", "drawbar", tracks=tracks, speed=speed, slips=slip, passes=1, set=track(keys)
    )


def rim_force(run):
    return abs(run.summary["mean"]["sprocket_torque_left"]) / CORD_RADIUS


def slip_warnings(warnings):
    return [warning for warning in warnings if "capstan limit" in warning]


def belted(link=BELT, sprocket=DRIVE_WHEEL, without=(), **keys):
    vehicle = plain(without=without)
    return vehicle | {"track": vehicle["track"] | {"link": link, "sprocket": sprocket} | keys}


@pytest.mark.parametrize(("tension", "tight", "slack"), [(12935, 0, 1), (42935, 1, 0), (27935, 1, 1)])
def test_the_closed_form_has_the_three_usual_cases(tension, tight, slack):
    """These tensions pass 30 kN with a friction of 0.4 over half a turn, and 1 kN of each is centrifugal."""
    assert slip_force(tension - 1000, math.exp(0.4 * math.pi), tight, slack) == pytest.approx(30e3, rel=1e-4)


@BOTH
@pytest.mark.parametrize("slip", [0.2, -0.2])
def test_a_friction_belt_slips_at_the_capstan_limit_and_says_so(tracks, slip):
    run, ratio = slipping(tracks, slip, {"sprocket.friction": 0.2}), math.exp(0.2 * WRAP)
    # The sprung idler holds the top run, which is slack when pulling. Its spring and the running losses add about 2%.
    assert rim_force(run) == pytest.approx(TENSION * (ratio - 1) / (1 if slip > 0 else ratio), rel=0.03)
    assert len(slip_warnings(run.summary["warnings"])) == 2
    late = run.series.isel(time=slice(-100, None))
    power = np.polyfit(late.time, late.loss_belt_drive, 1)[0]
    # Both belts lose their force times their slip. The bearing takes a part of that force, which is under 1%.
    assert power == pytest.approx(
        2 * rim_force(run) * np.sign(slip) * late.belt_slip_left.values.mean(), rel=0.02
    )
    # The slip's loss is a sixth of all work, so the account would show an error of 1% in it.
    assert run.summary["energy_residual"] < 1e-3


def test_the_tensions_of_a_fast_belt_have_the_capstan_ratio_beyond_their_centrifugal_part():
    run = slipping("links", 0.2, {"sprocket.friction": 0.2, **CAGED}, speed=10)
    late = run.series.link_tension_left.values[-100:]
    slack, centrifugal = np.percentile(late, 25), DENSITY * run.summary["mean"]["speed"] ** 2
    # Over half of the loop is slack. The centrifugal part is 11% of that tension, and 3% covers the wheels' drags.
    assert rim_force(run) == pytest.approx((math.exp(0.2 * WRAP) - 1) * (slack - centrifugal), rel=0.03)


@BOTH
def test_check_gives_the_force_at_which_a_belt_slips_between_fixed_centres(tracks):
    keys = {"sprocket.friction": 0.2, **CAGED}
    options = [
        Override(tuple(key.split(".")), value, key)
        for key, value in (track(keys) | {"tracks": tracks}).items()
    ]
    figures = check("belt-tractor", options).sections["left_track"]
    assert figures["tension_ratio_limit"][0] == pytest.approx(math.exp(0.2 * WRAP), rel=0.005)
    # The closed form leaves out the suspension's give.
    for slip, name in ((0.2, "slip_force_forward"), (-0.2, "slip_force_reverse")):
        assert rim_force(slipping(tracks, slip, keys)) == pytest.approx(figures[name][0], rel=0.05)


@BOTH
@pytest.mark.parametrize("share", [0.95, 1.05])
def test_a_belt_holds_just_below_its_limit_and_slips_just_above_it(tracks, share):
    limit, weight, drag = TENSION * (math.exp(0.15 * WRAP) - 1), 14.73e3 * 9.81, 650.0
    grade = math.tan(math.asin(2 * (share * limit - drag) / weight))
    keys = {"tracks": tracks, "speed": 0.5, "duration": 2, "set": track({"sprocket.friction": 0.15})}
    summary = grouser.run("belt-tractor", "straight", grade=grade, **keys).summary
    assert summary["mass"] * 9.81 == pytest.approx(weight, rel=0.002)
    assert bool(slip_warnings(summary["warnings"])) == (share > 1)
    assert (summary["result"]["belt_slip_distance"] > 0.03) == (share > 1)
    assert any("because a belt slipped" in warning for warning in summary["warnings"]) == (share > 1)


@BOTH
def test_lugs_hold_where_friction_slips(tracks):
    vehicle = belted(sprocket=DRIVE_WHEEL | {"drive": "lugs"}, tension=1e4)
    summary = grouser.run(vehicle, "straight", tracks=tracks, speed=-1, grade="-50%", duration=1).summary
    # Each belt pulls with twice its tension. Slip on the ground and the tire's give take a few per cent of the speed.
    assert summary["mean"]["speed"] == pytest.approx(-1, rel=0.06)
    assert all("lugs may jump" in warning for warning in summary["warnings"])
    assert "belt_slip_left" not in summary["mean"]


def lugged(**idler):
    vehicle = belted(sprocket=DRIVE_WHEEL | {"drive": "lugs"}, tension=1e4)
    vehicle["track"]["idler"] = vehicle["track"]["idler"] | idler
    return vehicle


@BOTH
@pytest.mark.parametrize("way", [1, -1])
def test_lugs_are_doubted_when_the_pull_draws_a_sprung_idler_back(tracks, way):
    """In reverse the idler bears twice the pull, which is beyond its preload. Forward it lies in the slack run."""
    vehicle = lugged(preload=2.2e4, stiffness=4e5, stroke=0.08)
    keys = {"tracks": tracks, "speed": way, "grade": 0.5 * way, "duration": 1}
    warnings = grouser.run(vehicle, "straight", **keys).summary["warnings"]
    assert sum("lugs may jump" in warning for warning in warnings) == (2 if way < 0 else 0)


def test_lugs_may_jump_from_the_force_that_frees_their_height():
    def forces(height):
        wheel = {"x": -1.65, "z": 0.78, "radius": 0.73, "drive": "lugs"}
        keys = track({"sprocket": wheel, "link.guide_lug_height": height})
        options = [Override(tuple(key.split(".")), value, key) for key, value in keys.items()]
        figures = check("belt-tractor", options).sections["left_track"]
        return figures["jump_force_forward"][0], figures["jump_force_reverse"][0]

    (forward, reverse), (_, higher) = forces(0.1), forces(0.2)
    # In reverse the idler's 50 kN/m free 4 / 50 mm for each N. It is wrapped by a little less than half a turn.
    assert higher - reverse == pytest.approx(0.3 * 0.1 * 50e3 / 4, rel=0.03)
    assert reverse == pytest.approx(TENSION, rel=0.02) and forward > 2 * TENSION


def test_a_band_that_is_a_belt_has_no_drag_from_impacts():
    energy = grouser.run("flipper-robot", "straight", tracks="band", speed=1, duration=0.5).summary["energy"]
    assert energy["loss_band"] < 1e-3 * energy["drive_work"]


def test_a_run_on_segments_is_saved_with_no_channel_of_pins(tmp_path):
    run = grouser.run("belt-tractor", "straight", tracks="links", duration=0.1)
    run.save(tmp_path / "run")
    assert not [name for name in run.series.data_vars if name.startswith("pin_")]


def test_the_ripple_of_segments_is_not_passed_off_as_the_ride():
    def summary(tracks, **keys):
        return grouser.run("belt-tractor", "straight", tracks=tracks, duration=1, **keys).summary

    flat, bumpy = (
        summary("links"),
        summary("links", ground={"obstacles": [{"kind": "step", "at": 3, "height": 0.02}]}),
    )
    assert "vertical_acceleration_rms" not in flat["result"] and not flat["warnings"]
    assert "vertical_acceleration_rms" in bumpy["result"].keys() & summary("band")["result"].keys()
    assert any("segments of a belt add vibration" in warning for warning in bumpy["warnings"])


def test_fast_belts_do_not_flutter_after_a_hard_landing():
    summary = grouser.run("flipper-robot", "drop", height=0.28, speed=5, duration=0.4).summary
    # The landing has 110 J, and flutter made three times that.
    assert summary["status"] == "ok" and abs(summary["energy"]["imbalance"]) < 3


def test_the_energy_that_a_band_gains_in_a_hard_landing_falls_with_the_step():
    keys = {"tracks": "band", "height": 0.31, "speed": 0.3, "duration": 0.45}
    coarse, fine = (
        grouser.run("flipper-robot", "drop", step_scale=scale, **keys).summary["energy"]["imbalance"]
        for scale in (1, 0.25)
    )
    landing = 41.09 * 9.81 * 0.31
    assert abs(coarse) < 0.04 * landing and abs(fine) < 0.01 * landing


def test_the_pull_at_a_low_slip_on_firm_ground_is_steady():
    """Firm ground keeps no ruts, so a pass that comes from a higher slip must give what the first does."""
    pull = grouser.run("belt-tractor", "drawbar", tracks="band", slips=[0.02, 0.2]).summary["result"]["pull"]
    # They near it from either side, and were a half apart when measured at once.
    assert pull["pass_2"] == pytest.approx(pull["pass_1"], rel=0.04)


def test_a_slipping_belt_warns_in_a_simulation_and_in_a_world_and_survives_a_snapshot():
    keys = {"tracks": "band", "set": track({"sprocket.friction": 0.02})}
    simulation = grouser.Simulation("belt-tractor", **keys)
    simulation.step(0.3, speed=3.0)
    saved, first = simulation.snapshot(), simulation.step(0.3)["belt_slip_left"]
    simulation.restore(saved)
    assert simulation.step(0.3)["belt_slip_left"] == first > 1 and slip_warnings(simulation.warnings)
    world = grouser.World()
    driven, parked = (world.add("belt-tractor", y=y, **keys) for y in (0, 10))
    world.command(driven, speed=3.0)
    world.step(0.6)
    assert slip_warnings(world.warnings[driven]) and not world.warnings[parked]


@BOTH
def test_bending_round_the_wheels_loses_what_the_closed_form_says(tracks):
    keys = track({"pairs.main.link.loss_factor": 0, "link.bending_stiffness": 0.02, "link.loss_factor": 0.2})
    run = grouser.run("flipper-robot", "straight", tracks=tracks, speed=1, duration=0.5, set=keys)
    drag = math.pi * 0.2 * 0.02 / 4 * (1 / 0.089**2 + 1 / 0.054**2)  # of each flipper, which is in the air
    # A segment turns by 0.6 rad on the tip's wheel, and the error goes with the square of that.
    assert run.summary["energy"]["loss_bushing_hysteresis"] == pytest.approx(4 * drag * 0.5, rel=0.06)
    assert run.summary["energy_residual"] < 1e-3 and not run.summary["warnings"]


def test_links_and_band_agree_on_the_tractor_s_speed_and_resistance():
    links, band = (
        grouser.run("belt-tractor", "straight", tracks=tracks, speed=3, duration=1).summary
        for tracks in ("links", "band")
    )
    # On links the drive wheel's tire gives by 0.5% of its radius, and the segments' ripple loses a few per cent.
    assert links["mean"]["speed"] == pytest.approx(band["mean"]["speed"], rel=0.007)
    # The band loses only what a belt does. Segments also lose in their impacts.
    of_belt = ("loss_bushing_hysteresis", "loss_wheel_hysteresis", "loss_bearings", "loss_air")
    lost = sum(links["energy"][name] for name in of_belt)
    assert lost == pytest.approx(band["energy"]["drive_work"], rel=0.03)


@pytest.mark.parametrize(("front", "rear", "climbs"), [(45, 0, True), (80, 80, False)])
def test_the_flipper_robot_climbs_a_step_only_with_its_flippers_down(front, rear, climbs):
    ends = {"front": front, "rear": rear}
    angles = {
        f"vehicle.parts.{end}_{side}.angle": f"{ends[end]} deg" for end in ends for side in ("left", "right")
    }
    ground = {"obstacles": [{"kind": "step", "at": 1, "height": 0.25}]}
    keys = {"tracks": "band", "speed": 0.3, "duration": 9, "friction": 0.6, "ground": ground, "set": angles}
    series = grouser.run("flipper-robot", "straight", **keys).series
    assert (float(series.x[-1]) > 1.7, float(series.z[-1] - series.z[0]) > 0.24) == (climbs, climbs)


@pytest.mark.parametrize(("soil", "warns"), [({}, False), ({"soil": "dry-sand"}, True)])
def test_a_band_that_is_folded_back_runs_and_warns_in_soil(soil, warns):
    keys = {
        "tracks": "band",
        "speed": 0.3,
        "duration": 0.3,
        "set": {"vehicle.parts.rear_left.angle": "170 deg"},
    }
    summary = grouser.run("flipper-robot", "straight", **keys, **soil).summary
    assert summary["mean"]["track_tension_rear_left"] == pytest.approx(200, rel=0.02)  # as it was set
    assert any("rear_left band was in soil" in warning for warning in summary["warnings"]) == warns


def test_a_band_that_is_softer_than_its_belt_warns_of_a_given_elongation():
    vehicle = belted()
    vehicle["track"]["idler"] = vehicle["track"]["idler"] | {"elongation": 0.01}
    assert any(
        "too little tension" in warning for warning in grouser.Simulation(vehicle, tracks="band").warnings
    )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.05, 1.5), st.floats(0.3, 1.0), st.floats(4.5, 12.0), st.floats(0.0, 0.5))
def test_a_belt_without_an_idler_is_cut_to_fit_its_wheels(radius, tip, length, rise):
    vehicle = belted(
        {"component": "rubber-belt", "width": radius, "thickness": 0.08 * radius},
        {"x": -length * radius / 2, "z": (1 + rise) * radius, "radius": radius, "drive": "lugs"},
        without=["idler"],
        gauge=5 * radius,
        suspension={
            "component": "fixed-wheel",
            "x": [length * radius / 2, 0],
            "z": tip * radius,
            "radius": tip * radius,
        },
    )
    vehicle["hull"] = {"mass": 2e4 * radius**3, "centre": [0, 0, radius], "size": [radius] * 3}
    read_vehicle = read(vehicle)
    route = lay_track(read_vehicle, read_vehicle.tracks[0], PackedTree(read_vehicle.assembly.bodies))
    assert abs(route.stretch) < 0.005  # beyond which a loop is refused


@pytest.mark.parametrize(
    ("vehicle", "message"),
    [
        (belted(sprocket={"x": -2, "z": 0.4, "teeth": 11}), r"sprocket.teeth = 11: a belt has no teeth"),
        (belted(sprocket={"x": -2, "z": 0.4, "radius": 0.3}), r"sprocket.drive: this is missing"),
        (belted(sprocket={"x": -2, "z": 0.4, "radios": 0.3, "drive": "lugs"}), r"did you mean 'radius'"),
        (belted(sprocket=DRIVE_WHEEL | {"fricton": 0.3}), r"did you mean 'friction'"),
        (belted(sprocket=DRIVE_WHEEL | {"drive": "lugs", "friction": 0.3}), "no effect with lugs"),
        (belted(BELT | {"pitch": 0.3}), r"link.pitch = 0.3: .* at most 0.24 m"),
        (belted(BELT | {"thickness": 30}), r"link.thickness = 30: .* check its unit"),
        (belted(links=20), r"links = 20: .* give at least"),
        (belted(contact={"sprocket_friction": 0.3}), "this is for teeth"),
        (
            belted({"pitch": 0.15, "width": 0.4, "mass": 16}, {"x": -2, "z": 0.4}),
            r"teeth: this is missing.*rubber-belt",
        ),
        (belted({"width": 0.4, "mass": 16}), r"link.pitch: this is missing"),
    ],
)
def test_bad_belts_are_refused_with_the_remedy(vehicle, message):
    with pytest.raises(grouser.InputError, match=message):
        read(vehicle)
