"""Axles, steering, differentials and the samples, as users run them."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from wheeled import IDEAL_GRIP, LOAM, SIZE, UNDAMPED, at_rest, rig, sound, truck

import grouser
from grouser.files import library

EXAMPLES = Path(__file__).parents[2] / "examples" / "tires"
WALKING = 1.2  # m/s


@pytest.mark.parametrize("soil", [None, LOAM])
def test_the_loader_parks_on_a_grade(soil):
    run = sound("loader", "equilibrium", grade=0.3, soil=soil, duration=60)
    assert run.summary["mass"] == approx(18100)
    # It beds in while the last of its bouncing dies away, and then stands.
    assert run.summary["result"]["drift"] < 1e-4
    assert float(np.ptp(run.series.x.sel(time=slice(40, None)).values)) < 1e-6
    assert float(run.series.wheel_force_x[-1].sum()) == approx(
        18100 * 9.81 * math.sin(math.atan(0.3)), rel=1e-3
    )


def test_the_loader_slides_where_friction_is_too_low():
    speed = sound(
        "loader", "equilibrium", grade=0.5, friction=0.3, air_density=0, effects=IDEAL_GRIP
    ).series.speed
    assert float(speed.sel(time=1) - speed.sel(time=2)) == approx(9.81 * 0.2 / math.hypot(1, 0.5), rel=0.02)


@pytest.mark.parametrize(
    ("soil", "steering", "speed"), [(None, 1, WALKING), (LOAM, -1, WALKING), (None, 0.5, -WALKING)]
)
def test_the_loader_follows_its_turning_circle(soil, steering, speed):
    series = sound("loader", "steer", speed=speed, steering=steering, soil=soil, duration=20).series
    x, y = (series[axis].values[1000:] for axis in "xy")
    a, b, c = np.linalg.lstsq(np.column_stack([2 * x, 2 * y, 1 + 0 * x]), x * x + y * y)[0]
    axle_radius = 1.775 / math.tan(math.radians(40 * abs(steering)) / 2)
    assert math.sqrt(c + a * a + b * b) == approx(
        math.hypot(axle_radius, 0.125), rel=0.02
    )  # tires drift a little
    assert b * steering > 0


@pytest.mark.parametrize("component", ["independent-axle", "rigid-axle", "unsprung-axle"])
def test_ackermann_steering_on_each_axle(component):
    run = sound(truck(component), "steer", speed=WALKING)
    rear = 4 / math.tan(math.radians(30))
    assert run.summary["result"]["radius"] == approx(math.hypot(rear, 2), rel=0.01)
    angles = run.series.joint_angle[-1].sel(revolute_joint=["axle1.left_knuckle", "axle1.right_knuckle"])
    assert angles.values == approx([math.atan(4 / (rear - 1)), math.atan(4 / (rear + 1))], abs=0.003)
    if component != "unsprung-axle":  # the springs are preloaded to carry the hull as drawn
        assert abs(run.series.joint_travel[0]).max() < 2e-3


def test_side_force_follows_the_cornering_and_camber_stiffness():
    last = sound(truck("unsprung-axle"), "steer", speed=8, steering=0.1, effects=IDEAL_GRIP).series.isel(
        time=-1
    )
    rear = last.sel(wheel="axle2.left_wheel")
    camber = -float(last["roll"])  # the wheels lean with the hull
    slip = (6 * math.sin(rear.wheel_slip_angle) - 0.6 * camber) / 0.8
    assert float(rear.wheel_force_y / rear.wheel_load) == approx(
        -0.8 * slip * (1 - abs(slip) / 3 + slip**2 / 27), rel=0.01
    )


def test_bulldozing_adds_to_the_side_force():
    def drift(bulldozing):
        soil = LOAM | {"bulldozing": bulldozing, "cohesion": 20e3}
        return float(sound(truck(), "steer", speed=6, steering=0.5, soil=soil).series.wheel_slip_angle[-1, 0])

    assert drift(False) < 1.02 * drift(True) < 0


def test_open_differentials_share_the_torque_and_locked_ones_the_speed():
    def turning(vehicle):
        last = sound(vehicle, "steer", speed=WALKING).series.isel(time=-1)
        return last.wheel_rate.values, (last.wheel_force_x + 0.015 * last.wheel_load).values

    rates, pulls = turning(truck())
    rear = 4 / math.tan(math.radians(30))
    assert rates[3] / rates[2] == approx((rear + 1) / (rear - 1), rel=0.005)
    assert pulls == approx([pulls.mean()] * 4, rel=0.01)
    rates, pulls = turning(truck(axle={"differential": "locked"}, differential="locked"))
    assert rates == approx([rates.mean()] * 4, rel=1e-4)
    assert pulls[2] > 0 > pulls[1]  # the wheel with the shortest path drags that with the longest along


def test_skid_steering_turns_on_the_spot():
    vehicle = truck("unsprung-axle", {"kind": "skid"})
    mean = sound(vehicle, "steer", speed=0, delta_v=4).summary["mean"]
    # With all four wheels sliding, friction's moment vanishes when each slides straight away from the centre.
    assert mean["yaw_rate"] == approx(2 * 1 / (1**2 + 2**2), rel=0.02)


def test_a_pendulum_axle_keeps_its_wheels_loaded_where_an_unsprung_one_cannot():
    ground = {"obstacles": {"kind": "step", "height": 0.2, "at": 5, "side": "left"}}
    loads = {}
    for component in ("pendulum-axle", "unsprung-axle"):
        vehicle = truck("unsprung-axle", axle={"differential": "locked"}, differential="locked")
        vehicle["wheels"]["axles"][1]["component"] = component
        run = sound(vehicle, "straight", speed=0.5, duration=11, ground=ground)
        loads[component] = run.series.wheel_load[-200:].mean("time").values
    assert loads["pendulum-axle"][2] == approx(loads["pendulum-axle"][3], rel=0.1)  # the grip has a lever too
    assert loads["unsprung-axle"].min() < 0.1 * loads["pendulum-axle"].min()


def test_the_rear_wheel_rides_in_the_front_wheels_rut_with_its_load_swings():
    steady = sound(truck(), "straight", soil=LOAM).series.isel(time=-1)
    assert (
        steady.wheel_sinkage[2] > steady.wheel_sinkage[0]
        and steady.wheel_resistance[2] < 0.5 * steady.wheel_resistance[0]
    )
    run = sound("wheel", "drop", soil=LOAM, height=0.01, duration=4)
    middle = run.ruts.where((run.ruts.y == 0) & (run.ruts.x > 5) & (run.ruts.x < 15), drop=True)
    assert np.corrcoef(middle.depth, np.interp(middle.x, run.series.x, run.series.sinkage))[0, 1] > 0.99


def test_the_loader_bounces_longer_on_undamped_loam():
    road, loam = (
        sound(EXAMPLES / "loader-drop.toml", soil=soil, effects=UNDAMPED).summary["result"]
        for soil in ("asphalt", LOAM)
    )
    assert loam["decay_time"] > 10 and road["decay_time"] < 6


def test_the_seat_moves_as_a_lone_oscillator_on_the_hulls_motion():
    from scipy.integrate import solve_ivp
    from scipy.interpolate import CubicSpline

    series = sound(EXAMPLES / "loader-drop.toml", duration=7, effects=UNDAMPED).series
    floor = CubicSpline(series.time, series.z - 1.1 * np.sin(series.pitch) + 1.0 * np.cos(series.pitch))
    spring, cushion = 2 * math.pi * 1.5, 2 * math.pi * 5

    def rates(time, state):
        travel, rate = state[0] - floor(time), state[1] - floor(time, 1)
        stop = cushion**2 * (travel - np.clip(travel, -0.06, 0.06))
        stop += np.clip(0.4 * cushion * rate, -abs(stop), abs(stop))
        return state[1], -(spring**2) * travel - spring * rate - stop

    late = series.time.values[series.time.values > 3]
    motion = solve_ivp(rates, (0, late[-1]), (floor(0), 0), t_eval=late, max_step=2e-3).y
    expected = np.abs(rates(late, motion)[1]).max()
    # The channel is a mean over 5 ms, and the seat's slide tilts with the hull.
    assert float(abs(series.acceleration_of_seat.sel(time=late)).max()) == approx(expected, rel=0.05)


def test_a_bounce_that_the_ruts_feed_is_named():
    def warnings(vehicle, trial, effects=UNDAMPED):
        return " ".join(
            sound(vehicle, trial, soil="rubicon-sandy-loam", speed=3, duration=40, effects=effects).summary[
                "warnings"
            ]
        )

    assert "does not die away" in warnings(truck("unsprung-axle"), "straight")
    assert "does not die away" not in warnings(truck(), "straight") + warnings("loader", "drop")
    assert not warnings(truck("unsprung-axle"), "straight", effects=True)


def test_a_wheeled_run_has_the_channels_of_a_tracked_one():
    mean = sound("wheel", "straight", speed=2, duration=2).summary["mean"]
    radius = 0.625 - 25000 / 9e5 / 3
    for side in ("left", "right"):
        assert (mean[f"track_speed_{side}"], mean[f"track_tension_{side}"]) == approx((2, 0), rel=1e-3)
        assert mean[f"sprocket_torque_{side}"] == approx(0.015 * 25000 * radius / 2, rel=1e-3)


def test_an_axle_chooses_its_own_model_and_spring():
    vehicle = truck()
    front, rear = vehicle["wheels"]["axles"]
    front["tire"], rear["tire"] = {"model": "rigid"}, {"spring": [[0, 0], [0.2, 1e5]]}
    last = sound(vehicle, "equilibrium", soil=LOAM | {"kphi": 1e10}).series.isel(time=-1)
    assert last.wheel_deflection.values == approx([0, 0, *(last.wheel_load.values[2:] / 5e5)], rel=0.01)


@pytest.mark.parametrize(("key", "value"), [("model", "rigid"), ("stiffness", "500 kN/m")])
def test_an_option_displaces_the_samples_keys_and_the_run_repeats(key, value, tmp_path):
    first = at_rest("wheel", soil=LOAM, set={f"vehicle.wheels.tire.{key}": value}, out=tmp_path / "run")
    own = at_rest(rig(**{key: value}, lugs={"height": 0.022}), soil=LOAM)
    assert first["sinkage"] == approx(own["sinkage"], rel=1e-3)  # as far as they have settled
    assert sound(tmp_path / "run" / "scenario.toml").summary["mean"]["sinkage"] == first["sinkage"]


def test_the_estimate_meets_the_check_values(cli):
    found = cli("estimate", "wheel", "--soil", "rubicon-sandy-loam", "--json").json
    assert found["sinkage"] == approx(0.122781, rel=1e-5)
    assert found["resistance"] == approx(0.36 * (6900 / 0.36 + 752e3) * 0.122781**1.66 / 1.66, rel=1e-5)


@pytest.mark.parametrize(
    "tire",
    [{}, {"model": "rigid"}, {"model": "table", "table": EXAMPLES / "family.csv", "pressure": "3 bar"}],
)
def test_the_estimate_agrees_with_a_run_whose_rear_wheels_follow_in_the_rut(tire, cli, tmp_path):
    import tomli_w

    vehicle = truck()
    for axle in vehicle["wheels"]["axles"]:
        axle["x"] *= 10
    vehicle["hull"]["size"] = [40, 2.2, 1.5]
    vehicle["wheels"]["tire"] |= {key: str(value) for key, value in tire.items()}
    if tire.get("model") == "rigid":
        del vehicle["wheels"]["tire"]["stiffness"]
    (tmp_path / "v.toml").write_text(tomli_w.dumps(vehicle))
    found = cli("estimate", tmp_path / "v.toml", "--soil", "rubicon-sandy-loam", "--json").json
    mean = sound(vehicle, "straight", soil="rubicon-sandy-loam", speed=3, duration=60).summary["mean"]
    # Even on this long wheelbase the drive's torque adds 0.5% to the rear's load, and so 1.3% to the resistance.
    assert (found["sinkage"], found["resistance"]) == approx(
        (mean["sinkage"], mean["compaction_resistance"]), rel=0.02
    )


def test_the_loader_is_sound_on_every_soil():
    for name in library.entries("soils"):
        summary = grouser.run("loader", "steer", soil=name, duration=1).summary
        assert (name, summary["status"], summary["energy_residual"] < 0.01) == (name, "ok", True)


def test_each_tire_may_differ():
    flat = at_rest(truck("unsprung-axle", axle={"left_tire": {"stiffness": 3e5}}))
    assert flat["roll"] < -0.02


def test_a_driveline_drives_the_wheels_while_the_frame_steers():
    result = sound("loader", "steer", driveline="hydrostatic", steering=-0.5).summary["result"]
    assert result["radius"] == approx(1.775 / math.tan(math.radians(10)), rel=0.01) and result["yaw_rate"] < 0


def test_a_snapshot_repeats_a_turn_through_ruts():
    simulation = grouser.Simulation("loader", soil=LOAM, speed=2)
    simulation.step(3, steering=1)
    saved = simulation.snapshot()
    first = simulation.step(20)
    simulation.restore(saved)
    assert simulation.step(20)["x"] == first["x"] and first["yaw"] > 2 * math.pi
    with pytest.raises(grouser.InputError, match="give steering"):
        simulation.step(1, delta_v=1)


@pytest.mark.parametrize("name", ["table", "bump", "pressure-and-soil"])
def test_the_examples_run_and_their_folders_repeat_them(cli, name):
    first = cli("run", EXAMPLES / f"{name}.toml", "--duration", 3, "--out", "one", "--json").json
    assert first["status"] == "ok" and "wheels</option>" in Path("one/report.html").read_text()
    assert grouser.run("one/scenario.toml").summary["mean"] == first["mean"]


def test_the_manuals_vehicle_steers(tmp_path):
    page = (EXAMPLES.parents[1] / "docs" / "tires.md").read_text()
    (tmp_path / "v.toml").write_text(page.split("```toml\n")[1].split("```")[0])
    assert sound(tmp_path / "v.toml", "steer").summary["result"]["yaw_rate"] > 0.1


def test_check_draws_the_loader(cli):
    done = cli("check", "loader", "--drawing", "l.svg", "--json").json
    assert done["wheelbase"] == approx(3.55) and "right wheels" in Path("l.svg").read_text()


def test_a_tracked_run_compiles_no_tire_kernel():
    code = (
        "import gc, grouser; grouser.run('robot', 'equilibrium', duration=0.01)\n"
        "from grouser.numerics.compiling import Kernel\n"
        "print({k._function.__module__ for k in gc.get_objects() if type(k) is Kernel and k._compiled})"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "grouser.running_gear.links." in modules and "grouser.running_gear.tire." not in modules


def unguided():
    vehicle = rig()
    del vehicle["wheels"]["guided"]
    return vehicle


@pytest.mark.parametrize(
    ("vehicle", "options", "words"),
    [
        (rig(presure=1), {}, r"wheels\.tire\.presure.*did you mean 'pressure'"),
        (rig(pressure=4.5), {}, "with its unit"),
        (rig(pressure="2 bar"), {}, "no effect on one curve"),
        (rig(pressure="6 bar", stiffness=[[1e5, 3e5], [4e5, 9e5]]), {}, "from 1 to 4 bar"),
        (rig(stiffness=900), {}, "press it flat"),
        (rig(model="rigid", damping=1), {}, "no effect on the model 'rigid'"),
        (rig(spring=[[0.1, 5e4], [0.2, 4e4]]), {}, "both rise"),
        (rig(damper=[[1, -5], [2, 5]]), {}, "zero at rest"),
        (rig(model="python", function="nobody"), {}, "--plugin"),
        (rig(), {"steering": 1}, "no steering"),
        (rig(), {"tracks": "links"}, "no effect on a wheeled"),
        (unguided(), {}, "guided = true"),
        (truck(axle={"gauge": 0.2}), {}, "overlap"),
        (truck(axle={"driven": False}), {}, "no axle is driven"),
        (truck(axle={"tire": {"width": -1}}), {}, r"axles.*tire\.width"),
        (truck(tire=SIZE), {}, "one of stiffness"),
        (
            truck(steering={"kind": "articulated", "max_angle": "9 deg", "joint": "hull"}),
            {},
            "name a body that turns",
        ),
        (truck(steering={"kind": "skid", "max_angle": "9 deg"}), {}, "no effect"),
    ],
)
def test_bad_input_is_refused(vehicle, options, words):
    with pytest.raises(grouser.InputError, match=words):
        grouser.run(vehicle, "straight", **options)
