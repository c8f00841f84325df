"""Each element against its closed form."""

import itertools
import math

import numpy as np
import pytest
from bench import Bench
from pytest import approx

CLUTCH = """
shafts.a.inertia = 0.5
shafts.b.inertia = 2.0
clutches.clutch = { between = ["a", "b"], capacity = "100 N m" }
"""


def test_clutch_locks_at_the_speed_that_conserves_momentum():
    bench = Bench(CLUTCH + "shafts.a.speed = 100").run(1)
    assert (bench["a_speed"], bench["b_speed"]) == approx((20, 20), rel=1e-9)
    assert bench["clutch_heat"] == approx(0.5 * 0.5 * 100**2 - 0.5 * 2.5 * 20**2, rel=1e-9)


def test_locked_clutch_does_not_creep():
    held = 'brakes.held = { shaft = "b", capacity = 1000, engaged = 1 }\n'
    bench = Bench(CLUTCH + held + 'sources.load = { shaft = "a", torque = 99.9 }').run(20)
    assert abs(bench.network.shafts["angle"]).max() < 1e-10
    assert bench["clutch_torque"] == approx(99.9)


def test_clutch_slips_at_its_rated_torque():
    held = 'sources.held = { shaft = "b", speed = 50 }\nshafts.a.speed = 50\n'
    bench = Bench(CLUTCH + held + 'sources.load = { shaft = "a", torque = [[0, 0], [2, 200]] }')
    slipping = next(b for b in bench.steps(2) if abs(b["clutch_slip"]) > 1e-6)
    assert slipping["load_torque"] == approx(100, abs=100 * bench.step * 1.01)  # one step of the ramp
    assert bench.run(0.5)["clutch_torque"] == approx(100)


@pytest.mark.parametrize(("torque", "holds"), [(119, True), (121, False)])
def test_redundant_locks_hold_the_sum_of_their_capacities(torque, holds):
    bench = Bench(f"""
        shafts = {{ a.inertia = 1e-3, b.inertia = 300, c = {{}} }}
        gears.gear = {{ input = "b", output = "c", ratio = 2 }}
        clutches.clutch = {{ between = ["a", "b"], capacity = 500 }}
        brakes.on_a = {{ shaft = "a", capacity = 20, engaged = 1 }}
        brakes.on_b = {{ shaft = "b", capacity = 70, engaged = 1 }}
        brakes.on_c = {{ shaft = "c", capacity = 60, engaged = 1 }}
        sources.load = {{ shaft = "a", torque = {torque} }}
    """).run(1)
    assert bench["b_speed"] == approx(0 if holds else 1 / 300.001, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_random_friction_networks_match_an_exhaustive_search(seed):
    """Of all ways to stick and slip, the true one has the least of a convex function of the new speeds."""
    random = np.random.default_rng(seed)
    inertias, speeds = 10 ** random.uniform(-2, 2, 4), random.normal(0, 0.02, 4)
    pairs = [(0, 1), (1, 2), (2, 3), (0, 2), (1, None), (3, None)]
    capacities = 10 ** random.uniform(0, 2.5, len(pairs))
    lines = [f"shafts.s{i} = {{ inertia = {inertias[i]}, speed = {speeds[i]} }}" for i in range(4)]
    rows = np.zeros((len(pairs), 4))
    for k, (a, b) in enumerate(pairs):
        rows[k, a] = 1
        if b is None:
            lines.append(f'brakes.f{k} = {{ shaft = "s{a}", capacity = {capacities[k]}, engaged = 1 }}')
        else:
            rows[k, b] = -1
            lines.append(f'clutches.f{k} = {{ between = ["s{a}", "s{b}"], capacity = {capacities[k]} }}')
    bench = Bench("\n".join(lines))
    candidates = []
    for signs in map(np.array, itertools.product((-1, 0, 1), repeat=len(pairs))):
        free = speeds - bench.step * rows.T @ (signs * capacities) / inertias
        stuck = rows[signs == 0]
        candidates.append(
            free - stuck.T @ np.linalg.pinv(stuck / inertias @ stuck.T) @ stuck @ free / inertias
        )
    best = min(
        candidates, key=lambda v: inertias @ (v - speeds) ** 2 / 2 + bench.step * capacities @ abs(rows @ v)
    )
    assert bench.run(bench.step).network.shafts["speed"] == approx(best, abs=1e-7)


@pytest.mark.parametrize("elastic", ["", ", stiffness = 1e4, damping = 100"])
@pytest.mark.parametrize(("load", "needed"), [(-90, 90 / 3 / 0.9), (90, -90 / 3 * 0.9)])
def test_gear_loses_the_same_share_either_way(load, needed, elastic):
    bench = Bench(f"""
        shafts = {{ a.inertia = 1, b = {{ inertia = 1, speed = 10 }} }}
        gears.gear = {{ input = "a", output = "b", ratio = 3, efficiency = 0.9 {elastic} }}
        sources.motor = {{ shaft = "a", speed = 30 }}
        sources.load = {{ shaft = "b", torque = {load} }}
    """).run(2)
    assert bench["motor_torque"] == approx(needed, rel=1e-6)
    assert bench["b_torque"] == approx(90, rel=1e-6)
    assert bench.residual < 1e-5


def test_planetary_and_differential_split_torque():
    bench = Bench("""
        shafts = { sun.inertia = 1, ring.inertia = 1, carrier = {}, one.inertia = 1, two = {} }
        planetaries.set = { sun = "sun", annulus = "ring", carrier = "carrier", ratio = 3 }
        differentials.split = { input = "carrier", outputs = ["one", "two"], share = 0.4 }
        sources.on_sun = { shaft = "sun", speed = 40 }
        sources.on_ring = { shaft = "ring", speed = 8 }
        sources.on_one = { shaft = "one", speed = 10 }
        sources.load = { shaft = "two", torque = -60 }
    """).run(0.1)
    assert (bench["carrier_speed"], bench["two_speed"]) == approx((16, 20))
    assert [bench[f"on_{name}_torque"] for name in ("sun", "ring", "one")] == approx([25, 75, -40])


def test_mass_on_a_rack_and_spring_rings_as_theory_says():
    bench = Bench("""
        shafts.pinion.inertia = "0.02 kg m2"
        sliders.mass = { mass = "8 kg", speed = "1 m/s" }
        racks.rack = { shaft = "pinion", slider = "mass", radius = "0.1 m" }
        springs.spring = { between = "mass", stiffness = "1 kN/m", damping = "20 N s/m" }
    """).run(0.8)
    damped = math.sqrt(100 - 1)
    # The scheme is of first order in the damping: 1 x 0.5 ms of the amplitude, and half a step in phase.
    assert bench["mass_position"] == approx(math.exp(-0.8) * math.sin(damped * 0.8) / damped, rel=3e-3)
    assert bench.residual < 1e-4


def test_stiff_spring_shortens_the_step_and_keeps_its_energy():
    bench = Bench('shafts.a = { inertia = 1e-3, speed = 10 }\nsprings.s = { between = "a", stiffness = 1e5 }')
    assert bench.step == approx(0.3 / 1e4)
    assert max(b.residual for b in bench.steps(0.1)) < 1e-12


ENGINE = """
shafts.crank.inertia = 1
[engines.engine]
shaft = "crank"
idle_speed = 60
full_torque = [[50, 400], [150, 600], [300, 500]]
drag_torque = [[0, 30], [300, 90]]
specific_fuel = "180 g/kWh"
"""
DYNAMOMETER = '[sources.dynamometer]\nshaft = "crank"\nspeed = 150\n'


@pytest.mark.parametrize(("throttle", "torque"), [(1, 600), (0.5, 270), (0, -60)])
def test_engine_follows_its_map_and_burns_fuel_for_its_indicated_work(throttle, torque):
    bench = Bench(ENGINE + DYNAMOMETER).set(throttle=throttle).run(2)
    assert bench["dynamometer_torque"] == approx(-torque)
    assert bench["engine_fuel"] == approx(0.18 / 3.6e6 * (torque + 60) * 150 * 2)


def test_part_load_lines_bend_the_map():
    bench = Bench(ENGINE + "part_load = [{ throttle = 0.25, torque = 300 }]\n" + DYNAMOMETER)
    assert bench.set(throttle=0.625).run(0.01)["engine_torque"] == approx(450)


def test_engine_idles_is_governed_stalls_and_restarts():
    bench = Bench(ENGINE + '[brakes.brake]\nshaft = "crank"\ncapacity = 900')
    assert bench.set(throttle=1).run(3)["crank_speed"] == approx(300 * (1 + 0.05 * 500 / 590), rel=1e-4)
    assert bench.set(throttle=0).run(8)["crank_speed"] == approx(60, rel=1e-3)
    assert not bench.network.raised_alarms()
    bench.set(brake=1).run(1).set(brake=0, throttle=1).run(1)
    assert bench["crank_speed"] == approx(0, abs=1e-9)
    assert "stalled" in bench.network.raised_alarms()[0][1]
    assert bench.set(gear=0, throttle=0).run(3)["crank_speed"] == approx(60, rel=1e-3)


@pytest.mark.parametrize(
    ("speed", "torque", "drawn"), [(50, 100, 5e3 / 0.8), (200, 50, 1e4 / 0.8), (-50, 100, -4e3)]
)
def test_motor_has_constant_torque_then_constant_power(speed, torque, drawn):
    bench = Bench(f"""
        shafts.rotor.inertia = 0.1
        motors.motor = {{ shaft = "rotor", torque = 100, power = "10 kW", top_speed = 400, efficiency = 0.8 }}
        sources.dynamometer = {{ shaft = "rotor", speed = {speed} }}
    """)
    bench.set(throttle=1).run(1)
    assert (bench["motor_torque"], bench["motor_electricity"]) == approx((torque, drawn))


def test_gearbox_shifts_on_schedule_up_and_down():
    bench = Bench(
        ENGINE
        + """
        [shafts.out]
        inertia = 40
        speed = 20
        [gearboxes.box]
        input = "crank"
        output = "out"
        ratios = [3, 2, 1.4]
        capacity = 1500
        shift_up = 250
        shift_down = 120
        [brakes.brake]
        shaft = "out"
        capacity = 500
        """
    )

    def shifts(duration):
        gears = [(int(b["gear"]), b["out_speed"]) for b in bench.steps(duration)]
        return [after for before, after in itertools.pairwise(gears) if before[0] != after[0]]

    bench.set(throttle=1)
    assert shifts(10) == [(2, approx(250 / 3, rel=1e-3)), (3, approx(250 / 2, rel=1e-3))]
    assert bench["crank_speed"] == approx(1.4 * bench["out_speed"])
    bench.set(throttle=0, brake=1)
    assert shifts(12) == [(2, approx(120 / 1.4, rel=1e-3)), (1, approx(120 / 2, rel=1e-3))]
    assert bench.residual < 1e-6


def test_hydrostatic_drive_leaks_and_relieves():
    def loaded(torque):
        return Bench(f"""
            shafts = {{ pump.inertia = 1, motor.inertia = 0.1 }}
            hydrostatics.drive = {{ pump = "pump", motor = "motor", ratio = 0.5, capacity = 200, leakage = 4 }}
            sources.engine = {{ shaft = "pump", speed = 100 }}
            sources.load = {{ shaft = "motor", torque = {torque} }}
        """).set(steering=-0.6)

    bench = loaded(100).run(1)
    assert (bench["motor_speed"], bench["engine_torque"]) == approx((-30 + 2, 30))
    assert loaded(250).run(0.1)["drive_torque"] == approx(-200)


def test_signals_combine_controls_parameters_and_each_other():
    bench = Bench("""
        parameters.most = "0.2 kN m"
        signals.either = "max(turn_left, brake) - abs(steering) / 4"
        shafts.a.inertia = 1
        sources.s = { shaft = "a", torque = "-either * most + sqrt(4)" }
    """)
    assert bench.set(steering=-0.4, brake=0.5).run(0.01)["s_torque"] == approx(-78)
