"""One guided wheel, as users run it."""

import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import fsolve
from wheeled import IDEAL_GRIP, LOAM, NOT_DIGGING, SAND, UNDAMPED, at_rest, rig, sound

import grouser

EXAMPLES = Path(__file__).parents[2] / "examples" / "tires"
SETTLED = 1e-3  # settling ends when the vehicle is slower than 0.1 mm/s
PARTS = ("subsidence", "deflection", "sinkage")


def parts(mean):
    return [mean[name] for name in PARTS]


@pytest.mark.parametrize(
    ("soil", "pressure", "expected"),
    [
        (LOAM, "4.5 bar", (0.128486, 0.00570409, 0.122781)),
        (LOAM, "1 bar", (0.133269, 0.0599554, 0.0733132)),
        (SAND, "4.5 bar", (0.0410138, 0.0212923, 0.0197216)),
    ],
)
def test_the_sample_stands_and_rolls_at_the_check_values(soil, pressure, expected):
    options = {"soil": soil, "effects": NOT_DIGGING, "set": {"vehicle.wheels.tire.pressure": pressure}}
    assert parts(at_rest("wheel", **options)) == approx(expected, rel=SETTLED)
    assert parts(sound("wheel", "straight", speed=5, duration=2, **options).summary["mean"]) == approx(
        expected, rel=SETTLED
    )


def test_a_stiff_tire_becomes_the_rigid_wheel_and_hard_soil_the_road():
    rigid = at_rest(rig(model="rigid"), soil=LOAM)
    assert rigid["deflection"] == 0
    assert at_rest(rig(stiffness=1e9), soil=LOAM)["sinkage"] == approx(rigid["sinkage"], rel=SETTLED)
    hard, road = at_rest(rig(), soil=LOAM | {"kphi": 1e11}), at_rest(rig())
    assert (hard["subsidence"], road["subsidence"]) == approx([25000 / 9e5] * 2, rel=SETTLED)


def test_springs_are_interpolated_by_pressure():
    springs = [
        {"pressure": "1 bar", "spring": [[0.05, 1e4], [0.2, 7e4]]},
        {"pressure": "3 bar", "spring": [[0.04, 24e3], [0.2, 152e3]]},
    ]
    # At 2 bar and past 50 mm: (10 kN + 400 kN/m x + 32 kN + 800 kN/m x) / 2
    assert at_rest(rig(springs=springs, pressure="2 bar"))["deflection"] == approx(
        0.05 + 4e3 / 6e5, rel=SETTLED
    )


def decay_rate(run):
    from scipy.signal import find_peaks

    time, z = run.series.time.values, run.series.z.values
    tops, bottoms = find_peaks(z)[0][-12:], find_peaks(-z)[0][-12:]
    return -np.polyfit(time[tops], np.log(z[tops] - z[bottoms]), 1)[0]


@pytest.mark.parametrize("damper", [{"damping": 4000}, {"damper": [[0.5, 2000], [1, 4000]]}])
def test_a_drop_on_a_road_decays_as_a_damped_spring(damper):
    run = sound(rig(**damper), "drop", duration=7)
    assert decay_rate(run) == approx(4000 / (2 * 25000 / 9.81), rel=0.01)  # peaks are sampled at 200 Hz
    assert float(run.series.time[run.series.ground_force > 1e3][0]) == approx(
        math.sqrt(0.2 / 9.81), abs=0.011
    )
    late = run.series.z.sel(time=slice(run.summary["result"]["decay_time"] + 0.005, None))
    assert 0.004 < float(abs(late - late[-400:].mean()).max()) < 0.0051


def test_soft_soil_leaves_the_damper_the_square_of_its_share():
    run = sound(rig(damping=40000), "drop", soil=LOAM, height=0.001, duration=14, effects=UNDAMPED)
    assert decay_rate(run) == approx(0.256798**2 * 40000 / (2 * 25000 / 9.81), rel=0.02)


def test_a_table_sampled_from_the_elastic_model_reproduces_it_between_its_curves():
    for load, bar, strength in (
        (25e3, 2.6, 168e3),
        (12e3, 1.2, 120e3),
        (40e3, 3.8, 330e3),
        (20e3, 1.8, 240e3),
    ):
        options = {"soil": LOAM | {"kc": 0, "kphi": strength / 0.1**0.66}}
        tire = {"pressure": bar * 1e5, "stiffness": [[1e5, 3e5], [4.5e5, 9e5]]}
        elastic = parts(at_rest(rig(load, **tire), **options))
        table = parts(at_rest(rig(load, **tire, model="table", table=EXAMPLES / "family.csv"), **options))
        assert table == approx(elastic, abs=0.02 * elastic[0])


FAMILY = """Pressure [bar];Soil strength [kPa];Driven;Load [kN];Subsidence [mm];Sinkage [mm]
2;100;0;10;40;30
2;100;0;40;160;120
2;100;1;10;60;50
2;100;1;40;240;200
"""


def test_a_table_tells_driven_from_towed_and_says_when_it_is_left(tmp_path):
    (tmp_path / "f.csv").write_text(FAMILY)
    tire = {"model": "table", "table": tmp_path / "f.csv", "pressure": "2 bar", "soil_strength": "100 kPa"}
    pair = rig(50000 - 150 * 9.81, **tire)
    pair["wheels"]["axles"] += [{"x": 2, "z": 0, "gauge": 0, "driven": False}]
    last = sound(pair, "equilibrium", soil=LOAM).series.isel(time=-1)
    assert (last.wheel_load / last.wheel_subsidence).values == approx([10e3 / 0.06, 10e3 / 0.04], rel=SETTLED)
    assert (
        "beyond its model's curves"
        in sound(rig(45e3, **tire), "equilibrium", soil=LOAM).summary["warnings"][0]
    )
    for change in ({"pressure": "3 bar"}, {"soil_strength": "50 kPa"}):
        with pytest.raises(grouser.InputError, match=r"outside f\.csv"):
            at_rest(rig(**tire | change), soil=LOAM)


def test_a_users_model_enters_by_a_plugin(cli):
    changes = ("model=python", "function=flat_patch", "pressure=1 bar")
    options = [word for change in changes for word in ("--set", f"vehicle.wheels.tire.{change}")]
    plugin = EXAMPLES / "flat_patch.py"
    done = cli("check", "wheel", "--set", "soil=rubicon-sandy-loam", "--plugin", plugin, "--json", *options)
    sinkage = done.json["at_rest"]["wheel_sinkages"]["axle1.wheel"]
    assert sinkage == approx((1e5 / (6900 / 0.36 + 752e3)) ** (1 / 0.66), rel=1e-6)


def test_a_users_model_that_fails_is_named():
    @grouser.tire_model
    def falls(subsidence, tire, soil):
        return 1 / subsidence, 0.0

    with pytest.raises(grouser.InputError, match=r"function = 'falls'.*never falls"):
        at_rest(rig(model="python", function="falls"), soil=LOAM)


def test_pull_on_a_road_follows_the_brush_model():
    result = sound(rig(), "drawbar", slips=[-0.1, 0.05, 0.5], passes=1, effects=IDEAL_GRIP).summary["result"]
    slips = np.array(result["slip"]["pass_1"])
    brush = np.sign(slips) * 0.8 * (1 - (1 - np.minimum(1, 10 * abs(slips) / (3 * 0.8))) ** 3)
    assert result["pull"]["pass_1"] == approx(25000 * brush, rel=0.005)


def test_pull_on_soil_is_shear_less_compaction_and_a_second_pass_is_easier():
    result = sound(rig(model="rigid"), "drawbar", soil=LOAM, slips=[0.1, 0.4], effects=NOT_DIGGING).summary[
        "result"
    ]
    sinkage, slips = result["sinkage"]["pass_1"][0], np.array(result["slip"]["pass_1"])
    length, resistance = math.sqrt(1.25 * sinkage), 0.36 * (6900 / 0.36 + 752e3) * sinkage**1.66 / 1.66
    stretch = slips * length / 0.025
    thrust = (3700 * 0.36 * length + 25000 * math.tan(math.pi / 6)) * (1 + np.expm1(-stretch) / stretch)
    assert result["pull"]["pass_1"] == approx(thrust - resistance, rel=0.005)
    assert sinkage < result["sinkage"]["pass_2"][1] < 1.5 * sinkage
    assert result["resistance"]["pass_2"][1] < 0.9 * resistance


def test_a_rolling_tire_leaves_the_rut_of_the_check_values():
    ruts = sound(rig(), "straight", soil=LOAM, speed=2, duration=3, effects=NOT_DIGGING).ruts
    assert float(ruts.depth.median()) == approx(0.119635, rel=SETTLED)
    assert len(np.unique(ruts.y)) * ruts.cell == approx(0.36)
    result = sound(rig(damping=1e5), "drawbar", soil=LOAM, slips=[0.1, 0.1], effects=NOT_DIGGING).summary[
        "result"
    ]
    assert result["sinkage"]["pass_2"][1] == approx(0.119635 + 0.0104508, rel=SETTLED)


@pytest.mark.parametrize(("effects", "stays"), [(False, 1.0), (True, 1 / 0.4)])
def test_slip_digs_at_a_soils_own_rate(effects, stays):
    """A piece of ground stays under the wheel for longer than a piece of its tread, which the ideal law follows."""
    soil = LOAM | {"slip_sinkage": 0.2}
    run = sound(rig(model="rigid"), "drawbar", soil=soil, slips=[0, 0.6], passes=1, effects=effects)
    fresh, dug = run.summary["result"]["sinkage"]["pass_1"]
    assert dug - fresh == approx(stays * 0.2 * 0.6 * math.sqrt(1.25 * fresh), rel=0.02)


def test_a_towed_wheel_agrees_with_wong_and_reece():
    """With the largest pressure under the axle, and the skid at which the wheel's torque vanishes."""
    radius, angles = 0.625, np.linspace(0, 1, 2001)

    def forces(unknowns):
        entry, slip = unknowns
        at = entry * angles
        pressure = (1528e3 + 990 / 0.36) * (radius * (np.cos(at) - np.cos(entry))) ** 1.1
        slid = radius * (entry - at - (1 - slip) * (np.sin(entry) - np.sin(at)))
        shear = np.sign(slid) * (1040 + pressure * math.tan(math.radians(28))) * -np.expm1(-abs(slid) / 0.025)
        up, back = pressure * np.cos(at) + shear * np.sin(at), pressure * np.sin(at) - shear * np.cos(at)
        return radius * 0.36 * np.trapezoid([up, shear, back], at) - [1e4, 0, 0]

    root = fsolve(lambda unknowns: forces(unknowns)[:2], [0.5, -0.05])
    mean = sound(
        rig(1e4, model="rigid"), "straight", soil="dry-sand", speed=5, coast=True, duration=1
    ).summary["mean"]
    expected = radius * (1 - math.cos(root[0])), forces(root)[2]
    assert (mean["sinkage"], mean["compaction_resistance"]) == approx(
        expected, rel=0.05
    )  # parabola against circle


def test_a_coasting_wheel_slows_by_its_rolling_resistance_and_stays_stopped():
    speed = sound(rig(rolling_resistance=0.05), "straight", speed=2, coast=True, duration=12).series.speed
    mass, spinning = 25000 / 9.81, 150 * (0.7 * 0.625) ** 2 / (0.625 - 25000 / 9e5 / 3) ** 2
    assert float(speed.sel(time=1) - speed.sel(time=2)) == approx(0.05 * 25000 / (mass + spinning), rel=0.005)
    assert abs(float(speed[-1])) < 0.02


def test_a_ring_climbs_an_obstacle_that_an_enveloping_tire_swallows():
    """Slowly over a half-round of 50 mm. The ring meets it first, where the two circles touch."""
    ground = {"obstacles": {"kind": "half-round", "height": 0.05, "at": 2}}
    rises, starts = {}, {}
    for contact in ("ring", "enveloping"):
        series = sound(
            rig(contact=contact, damping=6e4), "straight", speed=0.1, duration=25, ground=ground
        ).series
        rise = series.z - series.z[0]
        rises[contact], starts[contact] = float(rise.max()), 2.05 - float(series.x[rise > 2e-4][0])
    assert rises["ring"] == approx(0.05, abs=0.004)  # its samples are 39 mm apart
    assert rises["enveloping"] < 0.8 * rises["ring"]
    assert starts["ring"] == approx(
        math.sqrt((0.625 + 0.05 - 25 / 900) ** 2 - (0.625 - 25 / 900) ** 2), abs=0.02
    )


def test_a_point_follows_short_waves_that_an_enveloping_tire_filters():
    ground, swings = {"kind": "harmonic", "amplitude": 0.002, "wavelength": 0.5}, {}
    for contact in ("point", "enveloping"):
        run = sound(
            rig(contact=contact, damping=6e4),
            "straight",
            speed=0.1,
            duration=170,
            ground=ground,
            sample_rate=20,
        )
        swings[contact] = float(np.ptp(run.series.z.values[-200:]))
    assert swings["point"] == approx(0.004, rel=0.02)
    # The law, linearised: it mixes a sine's plain mean over the contact and its mean under a parabola.
    phase = math.pi / 0.5 * 2 * math.sqrt(0.625**2 - (0.625 - 25 / 900) ** 2)
    plain, weighted = math.sin(phase) / phase, 3 * (math.sin(phase) - phase * math.cos(phase)) / phase**3
    assert swings["enveloping"] == approx(0.004 * (1.5 * plain - 0.5 * weighted), rel=0.1)  # to first order


def test_ring_and_enveloping_contact_agree_on_long_waves():
    ground = {"kind": "harmonic", "amplitude": 0.2, "wavelength": 30}
    ring, enveloping = (
        sound(rig(contact=c), "straight", speed=3, ground=ground).series.z for c in ("ring", "enveloping")
    )
    assert float(abs(ring - enveloping).max()) < 2e-4 < float(np.ptp(ring.values))
