"""Differentials, the transfer case, motors at each port, and the wheels' brakes."""

import numpy as np
import pytest
from bench import Bench
from wheeled import SIZE, sound, truck

import grouser

G = 9.81
WEAK, STRONG = 0.1, 0.45
SPLIT = {
    "kind": "firm",
    "friction": STRONG,
    "regions": [
        {"soil": {"kind": "firm", "friction": WEAK}, "polygon": [[-20, 0], [200, 0], [200, 9], [-20, 9]]}
    ],
}
# A tire of one friction, which rolls freely, so that the closed forms are exact.
IDEAL = {"effects": {"tire_grip": False}, "air_density": 0}


def free_truck(**keys):
    return truck(tire=SIZE | {"stiffness": 9e5, "rolling_resistance": 0}, **keys) | {"power": "250 kW"}


def driveline(name, **parameters):
    return {"extends": name, "parameters": parameters}


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, 2 * WEAK),
        ({"front_bias": 2.5, "rear_bias": 2.5}, (1 + 2.5) * WEAK),
        ({"front_locked": True, "rear_locked": True}, WEAK + STRONG),
    ],
    ids=["open", "limited-slip", "locked"],
)
def test_the_pull_on_split_friction(parameters, expected):
    """The centre is locked, since the pull moves load to the rear. The means are steady to far better than 0.1%."""
    fitted = driveline("4x4", centre_locked=True, **parameters)
    run = sound(free_truck(), "drawbar", driveline=fitted, soil=SPLIT, slips=[0.5], passes=1, gear=1, **IDEAL)
    pull, weight = run.summary["result"]["pull"]["pass_1"][0], run.summary["mass"] * G
    assert pull == pytest.approx(expected * weight / 2, rel=1e-3)


def test_traction_control_lets_motors_use_the_grip_of_each_wheel():
    """Every wheel then slides, but the weak side no more than 1.8 times as fast. Without it the driver eases off."""

    def pull(**parameters):
        fitted = driveline("electric", **parameters)
        run = sound(free_truck(), "drawbar", driveline=fitted, soil=SPLIT, slips=[0.6], passes=1, **IDEAL)
        return run.summary["result"]["pull"]["pass_1"][0] / (run.summary["mass"] * G / 2)

    assert pull() == pytest.approx(WEAK + STRONG, rel=1e-3)
    assert pull(most_lead=0) < 0.7 * (WEAK + STRONG)


def test_a_trailer_rolls_freely_behind_a_truck_that_holds_back_a_dynamometer():
    series = sound("truck-and-trailer", "drawbar", slips=[-0.05], passes=1, speed=5).series.isel(time=-1)
    ratios = (series.wheel_force_x / series.wheel_load).values
    assert ratios[:4].max() < -0.3 and ratios[4:].min() > -0.02  # which is rolling resistance


def test_the_shipped_4x4_is_checked_on_the_truck(cli):
    assert "1 low" in cli("check", "4x4").out


@pytest.mark.parametrize("sense", [1, -1])
@pytest.mark.parametrize(("share", "weak"), [(0.5, "a"), (0.3, "a"), (0.3, "b")])
@pytest.mark.parametrize("preload", [0, 400])
def test_a_slipping_differential_gives_its_bias_ratio_or_its_preload(sense, share, weak, preload):
    """One output is held, and the other slips against 100 N m at a steady speed."""
    bench = Bench(f"""
        shafts = {{ case.inertia = 0.1, a.inertia = 0.1, b.inertia = 0.1 }}
        sources.motor = {{ shaft = "case", speed = "{10 * sense} rad/s" }}
        brakes.weak = {{ shaft = "{weak}", capacity = 100, engaged = 1 }}
        brakes.strong = {{ shaft = "{"b" if weak == "a" else "a"}", capacity = 1e5, engaged = 1 }}
        [differentials.gears]
        input = "case"
        outputs = ["a", "b"]
        share = {share}
        bias_ratio = 3
        preload = {preload}
    """)
    bench.run(0.5)
    own = share if weak == "a" else 1 - share
    expected = (100 + preload) * (1 - own) / own + preload if preload else 3 * 100 * (1 - own) / own
    assert bench["strong_torque"] == pytest.approx(-sense * expected, rel=1e-6)


def test_the_low_range_divides_the_speed():
    def top(**options):
        end = sound(
            "truck", "straight", driveline="4x4", gear=1, throttle=1, duration=4, **options
        ).series.isel(time=-1)
        return float(end.speed / end.crank_speed)

    assert top() / top(low_range=True) == pytest.approx(
        2.5, rel=2e-3
    )  # the tires slip by a tenth of a per cent


def test_motors_keep_to_their_torque_and_then_to_their_power():
    """The rotors and wheels add their inertia, and the gears lose 4%."""
    vehicle, pull, power = free_truck(), 30e3, 200e3
    run = sound(
        vehicle, "accelerate", driveline=driveline("electric", pull=pull, power=power), duration=6, **IDEAL
    )
    series, mass = run.series, run.summary["mass"]
    spinning = 0.96 * 0.06 * mass + 4 * 150 * (0.7 * 0.625 / 0.616) ** 2
    speeds = series.speed.sel(time=[0.8, 1.8], method="nearest").values
    assert np.diff(speeds)[0] == pytest.approx(0.96 * pull / (mass + spinning), rel=0.01)
    motors = [name for name in series.data_vars if name.startswith("motor_") and name.endswith("_power")]
    assert len(motors) == 4
    assert sum(float(series[name].sel(time=5, method="nearest")) for name in motors) == pytest.approx(
        power, rel=1e-3
    )


@pytest.mark.parametrize("speed", [1.0, 0.0, -1.0])
def test_motors_steer_a_skid_vehicle_of_four_ports(speed):
    vehicle = free_truck(steering={"kind": "skid"})
    for axle in vehicle["wheels"]["axles"]:
        axle["x"] /= 2
    end = sound(vehicle, "steer", driveline="electric", speed=speed, delta_v=0.6, duration=6).series.isel(
        time=-1
    )
    assert [end.rim_speed_left, end.rim_speed_right] == pytest.approx([speed - 0.3, speed + 0.3], abs=0.05)


def test_a_figure_of_a_port_outside_its_tables_is_refused():
    with pytest.raises(grouser.InputError, match=r"port_share.*each_port = true"):
        grouser.run("truck", "straight", driveline=driveline("electric", power="port_share * 1e5"))


def deceleration(run):
    series, start = run.series, run.summary["result"]["braking_speed"]
    stopping = series.sel(time=slice(5, None))
    middle = stopping.where((stopping.speed < 0.6 * start) & (stopping.speed > 0.2 * start), drop=True)
    return -np.polyfit(middle.time, middle.speed, 1)[0], middle


@pytest.mark.parametrize("fitted", [None, "4x4", "electric", "controlled-differential"])
def test_the_pedal_brakes_every_wheel_of_a_truck_and_its_trailer(fitted):
    """The wheels' inertia and rolling resistance are each worth a few per cent of a wheel's force."""
    options = {"driveline": fitted} if fitted else {}
    _, braking = deceleration(sound("truck-and-trailer", "accelerate", duration=5, brake=0.5, **options))
    ratios = (-braking.wheel_force_x / braking.wheel_load).mean("time").values
    assert ratios[4:] == pytest.approx(0.35, abs=0.015)
    if fitted in (None, "electric"):  # an engine brakes too
        assert ratios == pytest.approx(0.35, abs=0.025)


def test_brakes_of_a_given_torque_stop_as_newton_says():
    vehicle = free_truck()
    vehicle["wheels"]["axles"][0] |= {"driven": False, "brake_torque": 6000}
    vehicle["wheels"]["axles"][1] |= {"brake_torque": 2000}
    run = sound(vehicle, "accelerate", duration=5, **IDEAL)
    radius = 0.616  # m, rolling
    mass = run.summary["mass"] + 4 * 150 * (0.7 * 0.625 / radius) ** 2
    assert deceleration(run)[0] == pytest.approx(2 * 8000 / radius / mass, rel=5e-3)


def test_a_trailer_brakes_when_speed_control_slows_the_truck():
    """It follows the driven wheels, less the tenth of their load with which those retard alone."""
    series = sound("truck-and-trailer", "straight", speed=[[0, 15], [1, 15], [5, 0]], duration=4).series
    forces, loads = (
        series[name].sel(time=slice(3, 4)).mean("time").values for name in ("wheel_force_x", "wheel_load")
    )
    assert forces[4:].sum() / loads[4:].sum() == pytest.approx(
        forces[:4].sum() / loads[:4].sum() + 0.1, abs=0.03
    )


def test_the_driver_stops_on_a_steep_descent():
    """A pedal in proportion to the speed alone would settle at a creep of 1 m/s."""
    run = sound(
        "truck", "straight", driveline="4x4", grade="-45%", speed=[[0, 1], [1, 1], [1.5, 0]], duration=6
    )
    assert abs(run.series.speed[-1]) < 0.01


def test_the_4x4_refuses_a_third_driven_axle():
    vehicle = truck()
    vehicle["wheels"]["axles"].append(vehicle["wheels"]["axles"][1] | {"x": -0.5})
    with pytest.raises(grouser.InputError, match=r"nothing drives 'axle3\.left_wheel'"):
        grouser.Simulation(vehicle, driveline="4x4")
