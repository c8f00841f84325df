"""The running losses: their check values, the simulated drag, and the resistance of whole vehicles."""

import math

import numpy as np
import pytest
from pytest import approx
from vehicles import plain, read

import grouser
from grouser.engine.model import Model
from grouser.engine.setup import Request, keyword_overrides, read_setup
from grouser.files.documents import Source
from grouser.running_gear.track import losses
from grouser.running_gear.track.sticking import stick_or_slip

BOTH = pytest.mark.parametrize("tracks", ["links", "band"])
LINES = [name for name, _ in losses.LOSS_LINES.values()]


def drags(vehicle, speed, **options):
    """The summary of a short run, and each line of its energy account in N."""
    options = {"duration": 1.0, "air_density": 0} | options
    summary = grouser.run(vehicle, "straight", speed=speed, **options).summary
    distance = abs(summary["result"]["distance"])
    return summary, {name: lost / distance for name, lost in summary["energy"].items() if "loss_" in name}


def resistance(vehicle, speed, **options):
    summary, lines = drags(vehicle, speed, **options)
    assert summary["warnings"] == []
    return sum(lines.values()) / (9.81 * summary["mass"])


def test_check_values_of_the_four_drags():
    load, radius, depth = 11_342.86 * 9.81 / 10, 0.305, 0.004
    link = {"pitch": 0.154, "pin_friction": 0.3, "friction_radius": 0.011, "hinge_stiffness": 500}
    wheel = {"radius": radius, "tire_hysteresis": 0.25, "bearing_radius": 0.03, "seal_torque": 2}
    track = {"link": link, "suspension": wheel, "contact": {"wheel_stiffness": 1.5 * load / depth}}
    design = read(plain(track, hull={"mass": 11_342.86})).tracks[0].design
    turns, road_wheel = np.radians([36, 31, 20, 20]), design.wheels[2]
    bearing = losses.bearing_drags(design, road_wheel)
    found = (
        2 * losses.pin_lever(design) * 2 * 10e3 * turns.sum() / 0.154,
        2 * losses.bushing_hysteresis(design) * (turns @ turns) / 0.154,
        10 * losses.tire_drag(design, road_wheel) * depth**2,
        10 * (bearing["bearing_drag"] * load + bearing["seal_drag"]),
    )
    assert found == approx((1601, 712, 845, 87), abs=0.6)  # they are rounded to 1 N


def test_a_flex_of_a_bushing_loses_what_its_loss_factor_says():
    """A cycle of the amplitude a loses pi x loss factor x stiffness x a^2, at any rate."""
    design, flex = read(plain({"link": {"hinge_stiffness": 800, "loss_factor": 0.2}})).tracks[0].design, 0.5
    for step in (1e-4, 1.0):
        angles = flex * np.sin(np.linspace(0, math.pi, 2001)) ** 2
        spring = damper = lost = 0.0
        for angle, turn in zip(angles[1:], np.diff(angles), strict=True):
            limit = losses.bushing_hysteresis(design) * angle
            spring, damper, _, loss = stick_or_slip(spring, damper, turn / step, limit, 1e5, 0.0, step)
            lost += loss
        assert lost == approx(
            math.pi * 0.2 * 800 * (flex / 2) ** 2, rel=0.01
        )  # it sticks over 0.3% of the flex


def test_sticking_friction_accounts_for_all_work_done_on_it_and_gives_none_back():
    random = np.random.default_rng(1)
    spring = damper = work = lost = 0.0
    times = np.arange(3000) * 1e-3
    rates = sum(np.sin(random.uniform(1, 60) * times + random.uniform(0, 7)) for _ in range(5))
    for rate, limit in zip(rates, 10 * np.sin(4 * times) ** 2, strict=True):
        before = spring + damper
        spring, damper, stored, loss = stick_or_slip(spring, damper, rate, limit, 300.0, 0.5, 1e-3)
        work, lost = work - 0.5 * (before + spring + damper) * rate * 1e-3, lost + loss
        assert work == approx(stored + lost, abs=1e-9)  # rounding
        assert lost >= 0


@BOTH
@pytest.mark.parametrize("component", ["bushing-link", "double-pin-link"])
def test_each_line_of_the_simulated_drag_is_that_of_its_closed_form(tracks, component):
    """The track is an oval, so that it bends only on the sprocket and the idler."""
    tension, pitch, radius, stiffness = 30e3, 0.15, 0.28, 4e6
    vehicle = plain(
        {
            "tension": tension,
            "link": {
                "component": component,
                "pin_friction": 0.2,
                "friction_radius": 0.01,
                "loss_factor": 0.3,
            },
            "sprocket": {"z": 0.01, "teeth": 13, "bearing_friction": 0, "seal_torque": 0},
            "idler": {
                "z": 0.01,
                "radius": radius,
                "tire_hysteresis": 0,
                "bearing_friction": 0,
                "seal_torque": 0,
            },
            "suspension": {
                "component": "fixed-wheel",
                "radius": 0.3,
                "tire_hysteresis": 0.2,
                "bearing_friction": 0.02,
                "bearing_radius": 0.03,
                "seal_torque": 3,
            },
            "contact": {"wheel_stiffness": stiffness},
        }
    )
    summary, found = drags(vehicle, 0.6, tracks=tracks)
    tension = np.mean([summary["mean"][f"track_tension_{side}"] for side in ("left", "right")])
    turns = np.array([2 * math.pi / 13, 2 * math.asin(pitch / (2 * (radius + 0.2 * pitch)))])
    load = summary["mass"] * 9.81 / 10
    depth = 1.5 * 8000 * 9.81 / 10 / stiffness * (summary["mass"] / 8000) ** (2 / 3)
    expected = (
        2 * 0.2 * 0.01 * 2 * tension * turns.sum() / pitch,
        2 * math.pi * 0.3 * 500 * (turns @ turns) / (4 * pitch) / (1 + (component == "double-pin-link")),
        10 * 3 / 16 * 0.2 * load * math.sqrt(2 * 0.3 * depth) / 0.3,
        10 * (0.02 * 0.03 * load + 3) / 0.3,
    )
    # The closed forms leave out the give of the hinges, the sag of the top run and the weight of the ground run.
    assert [found[name] for name in LINES] == approx(expected, rel=0.2)
    assert summary["energy_residual"] < 1e-3


@BOTH
@pytest.mark.parametrize("vehicle", ["carrier", "heavy"])
def test_the_resistance_is_that_of_real_vehicles(vehicle, tracks):
    """The law is credited to Wong, Theory of Ground Vehicles. The defaults were calibrated on it."""
    for speed in (1, 5, 12):
        assert resistance(vehicle, speed, tracks=tracks) == approx(0.0222 + 0.0003 * 3.6 * speed, rel=0.3)


@BOTH
def test_the_resistance_rises_with_the_tension(tracks):
    found = [
        resistance("carrier", 3, tracks=tracks, set={"vehicle.track.tension": tension})
        for tension in (11e3, 16e3, 21e3)
    ]
    assert (np.diff(found) > 0.001).all()  # the pins alone add about 0.002 for each 5 kN


@BOTH
def test_the_losses_hold_at_a_creep_and_in_reverse(tracks):
    """At 2 cm/s a wheel's viscous grip on the links could not carry its drag."""
    # Links that scrub on the ground shake their pins, which is no part of the laws that are tested here.
    options = {"tracks": tracks, "set": {"effects.shear_distance": False}}
    walking, creeping = (drags("robot", v, duration=t, **options)[1] for v, t in ((0.3, 0.8), (-0.02, 2)))
    assert [creeping[name] for name in LINES] == approx([walking[name] for name in LINES], rel=0.2)


@BOTH
def test_in_neutral_it_coasts_to_a_stop_and_stays_on_a_slight_grade(tracks):
    options = {"speed": 0.4, "coast": True, "duration": 6.5, "grade": 0.012, "tracks": tracks}
    series = grouser.run("carrier", "straight", **options).series
    late = series.x.sel(time=slice(5, None))  # the hull has rocked on its springs until then
    assert float(late.max() - late.min()) < 1e-3  # without losses it would roll back by 0.1 m
    assert float(late[-1]) > 0.2


@BOTH
def test_without_the_effect_its_lines_are_gone(tracks):
    assert not drags("robot", 1, tracks=tracks, duration=0.1, effects=False)[1].keys() & LINES


def test_a_resistance_that_is_given_replaces_the_losses():
    given = {"vehicle.track.band.resistance": 0.05, "vehicle.track.band.resistance_per_speed": 0}
    assert resistance("carrier", 2, tracks="band", set=given) == approx(0.05, rel=0.005)


@pytest.mark.parametrize("vehicle", ["carrier", "heavy", "crawler", "robot"])
@pytest.mark.parametrize("joint_filter", [False, True])
def test_the_losses_do_not_shorten_the_step(vehicle, joint_filter):
    """The filter leaves the hinge alone, so there its sticking may cost the next step that divides 10 ms."""
    steps = []
    for is_on in (True, False):
        options = {"vehicle": vehicle, "effects": {"running_losses": is_on}, "joint_filter": joint_filter}
        setup = read_setup(Request(Source("the test", {})).changed(keyword_overrides(options)))
        steps.append(Model(setup.vehicle, setup.ground, setup.settings, setup.driveline).step)
    assert round(0.01 / steps[0]) <= round(0.01 / steps[1]) + joint_filter


def test_a_sprocket_has_no_tire():
    with pytest.raises(grouser.InputError, match="a sprocket has no tire"):
        read(plain({"sprocket": {"tire_hysteresis": 0.1}}))
