"""A gearbox that winds up, against two masses on a spring."""

import math

import numpy as np
import pytest
from bench import Bench
from pytest import approx

import grouser

J_IN, J_OUT, TORQUE = 0.5, 8.0, 100.0
RATIOS, STIFFNESSES = {-1: -5, 1: 4, 2: 2}, {-1: 2e4, 1: 2e4, 2: 5e4}


def geared(keys="", capacity=1000):
    return Bench(f"""
        shafts = {{ a.inertia = {J_IN}, b.inertia = {J_OUT} }}
        sources.load = {{ shaft = "a", torque = [[0.1, 0], [0.100001, {TORQUE}]] }}
        [gearboxes.box]
        input = "a"
        output = "b"
        ratios = [4, 2]
        reverse = 5
        stiffness = [2e4, 5e4]
        capacity = {capacity}
        shift_time = 0.05
        {keys}
    """)


@pytest.mark.parametrize("gear", [-1, 1, 2])
def test_each_gear_rings_at_its_own_frequency_and_makes_no_heat(gear):
    bench, ratio = geared().set(gear=gear).run(0.1), RATIOS[gear]
    torque = np.array([abs(b["box_torque"]) for b in bench.steps(2)])
    frequency = math.sqrt(STIFFNESSES[gear] * (1 / (J_IN * ratio**2) + 1 / J_OUT))
    mean = TORQUE * abs(ratio) * J_OUT / (J_OUT + J_IN * ratio**2)
    rises = np.flatnonzero((torque[:-1] < mean) & (torque[1:] >= mean))
    # The midpoint rule is slow by a twelfth of the angle of a step squared, here 0.07%, and a count is a step off.
    assert 2 * math.pi / (np.diff(rises).mean() * bench.step) == approx(frequency, rel=1.5e-3)
    assert torque[-400:].max() == approx(2 * mean, rel=2e-3)  # a sudden load doubles, and nothing damps it
    assert abs(bench["box_heat"]) < 1e-5 and bench.residual < 1e-8


def test_damping_leaves_the_static_twist_and_burns_as_much_as_it_stores():
    bench = geared("damping = 100").set(gear=1).run(2)
    torque, (a, b) = TORQUE * 4 * J_OUT / (J_OUT + J_IN * 16), bench.network.shafts["angle"]
    assert a / 4 - b == approx(torque / 2e4, rel=1e-4)
    assert bench["box_heat"] == approx(torque**2 / (2 * 2e4), rel=1e-4)


def test_slipping_and_shifting_keep_the_energy_account():
    bench, heat = geared(capacity=70), 0.0
    for gear in np.random.default_rng(0).integers(-1, 3, 20):
        for _ in bench.set(gear=gear).steps(0.2):
            assert abs(bench["box_torque"]) <= 70 * 5 + 1e-9 and bench["box_heat"] >= heat
            heat = bench["box_heat"]
    assert bench.residual < 1e-3  # as for any clutch, whose last step of slip may gain a little


def test_a_vehicle_accelerates_alike_with_a_stiff_gearbox():
    keys = {"driveline": "maybach", "tracks": "band", "duration": 8}
    elastic = {"driveline.gearboxes.gearbox.stiffness": 1e5, "driveline.gearboxes.gearbox.damping": 30}
    soft, rigid = (grouser.run("carrier", "accelerate", set=s, **keys).summary for s in (elastic, {}))
    # A shift may come a few milliseconds later.
    assert soft["result"]["top_speed"] == approx(rigid["result"]["top_speed"], rel=0.01)
    assert soft["warnings"] == rigid["warnings"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [("stiffness = [1, 2, 3]", "one for each of the 2 gears"), ("damping = 3", "give a stiffness too")],
)
def test_bad_keys_are_refused(keys, message):
    box = 'gearboxes.box = { input = "a", output = "b", ratios = [4, 2], capacity = 1, ' + keys + " }"
    with pytest.raises(grouser.InputError, match=message):
        Bench("shafts = { a.inertia = 1, b.inertia = 1 }\n" + box)
