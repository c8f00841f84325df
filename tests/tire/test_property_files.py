"""Reading Magic Formula property files, and `grouser tire`."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from tire_files import EXAMPLE, GOODYEAR_POINTS, VERSION_61, changed, on_rig

import grouser
from grouser.files.cautions import collecting
from grouser.running_gear.tire.magic_formula.reading import read_fit

TABLES = "[DEFLECTION_LOAD_CURVE]\n{pen fz}\n0 0\n%r %r\n%r %r\n"


def test_the_command_gives_the_worked_forces_of_a_goodyear_tire(cli, public_data):
    for (load, slip, angle, camber), (fx, fy, mz) in GOODYEAR_POINTS.items():
        point = ("--load", load, "--slip", slip, "--slip-angle", angle, "--camber", camber)
        found = cli("tire", public_data / "tir/feda_60psi.tir", *point, "--json").json
        # They were worked with the camber itself, where its sine stands here.
        assert (found["fx"], found["fy"]) == approx((fx, fy), abs=0.3)
        assert found["mz"] == approx(mz, abs=0.06)


@pytest.mark.parametrize(
    ("pressure", "point", "forces"),
    [
        (244866.8, (11467.34, -0.003474, -0.130885, 0), (-406.96, 10719.22, 59.735, -69.875)),
        (227770.4, (10308.21, 0.156962, 0, -0.043372), (10957.94, 134.68, 146.725, 0.090)),
        (231912.7, (6618.91, -0.129205, -0.129499, 0.091631), (-4076.10, 3277.79, -248.700, 20.943)),
        (236675.4, (7454.29, 0, 0, 0.055610), (50.06, -528.99, -132.979, -24.581)),
        (311250.6, (5129.61, -0.317242, 0.058923, -0.071762), (-5017.06, -1136.39, 169.264, -5.480)),
    ],
)
def test_version_61_gives_the_forces_of_another_program(public_data, pressure, point, forces):
    """Fx, Fy, Mx and Mz are those of MFeval.jl, as the project robertscholz22/autonomousim recorded them."""
    found = read_fit(public_data / "tir/mf61_example.tir", pressure).forces(*point)
    # That program takes the camber itself in a few terms, where its sine stands here.
    assert found[:4] == approx(forces, abs=0.3)


@pytest.mark.parametrize(
    ("name", "version", "radius", "deflection", "load"),
    [
        ("feda_40psi", "5.2", 0.4987, 0.05, 17876.049),
        ("feda_60psi", "5.2", 0.4987, 0.05, 27439.167),
        ("polaris_pac02", "5.2", 0.3683, 0.05, 0.05 * 82715.55118),
    ],
)
def test_public_files_are_read_without_a_warning(public_data, name, version, radius, deflection, load):
    with collecting() as warnings:
        fit = read_fit(public_data / f"tir/{name}.tir")
    assert (fit.version, fit.formula.radius, warnings) == (version, radius, [])
    assert np.interp(deflection, *fit.spring.T) == approx(load)


def test_the_slopes_and_peaks_are_those_that_the_coefficients_stand_for(tmp_path):
    fit = read_fit(changed(tmp_path, PHY1=0, PVY1=0, QDZ6=0))
    small = 1e-6
    assert fit.forces(20e3, slip=small).fx == approx(11 * 20e3 * small)
    assert fit.forces(48e3, angle=small).fy == approx(-12 * 20e3 * small)
    at = fit.forces(20e3, angle=small)
    assert -at.mz / at.fy == approx(0.08 * 0.5)
    # The samples miss each peak by a little.
    assert max(fit.forces(40e3, slip=k).fx for k in np.linspace(0, 0.5, 200)) == approx(0.85 * 40e3, rel=1e-4)
    assert min(fit.forces(40e3, angle=a).fy for a in np.linspace(0, 0.6, 200)) == approx(
        -0.65 * 40e3, rel=1e-4
    )
    # With RCX1 = 1 and no curvature, each weight is the cosine of one arc tangent.
    both, along, across = fit.forces(20e3, 0.1, 0.1), fit.forces(20e3, 0.1), fit.forces(20e3, 0, 0.1)
    drift = math.tan(0.1)
    assert both.fx == approx(along.fx / math.hypot(1, 10 * drift / math.hypot(1, 0.9)))
    assert both.fy == approx(across.fy / math.hypot(1, 0.8 / math.hypot(1, 7 * drift)))


def test_friction_scales_the_peaks_and_not_the_stiffnesses(tmp_path):
    plain, scaled = read_fit(EXAMPLE), read_fit(changed(tmp_path, "[SCALING_COEFFICIENTS]\nLMUX=.5\nLMUY=.5"))
    assert scaled.forces(15e3, -0.1, 0.1)[:4] == approx(plain.forces(15e3, -0.1, 0.1, friction=0.4)[:4])
    one, other = plain.road_grip(15e3), scaled.road_grip(15e3)
    assert (other.along, other.across) == approx((one.along / 2, one.across / 2))
    assert (other.slip_stiffness, other.cornering_stiffness) == (one.slip_stiffness, one.cornering_stiffness)


def test_a_scaled_nominal_load_is_another_nominal_load(tmp_path):
    scaled = read_fit(changed(tmp_path, "[SCALING_COEFFICIENTS]\nLFZO = 0.5", FNOMIN=40000))
    assert scaled.forces(15e3, -0.1, 0.1, 0.02)[:4] == approx(
        read_fit(EXAMPLE).forces(15e3, -0.1, 0.1, 0.02)[:4]
    )


def test_version_61_has_its_own_camber_pressure_spring_and_relaxation(tmp_path):
    path = changed(tmp_path, VERSION_61, FITTYP=61, PHY1=0, PVY1=0)
    fit, soft = read_fit(path), read_fit(path, 3e5)
    grip = fit.road_grip(20e3)
    assert grip.camber_stiffness == approx(0.9 * 20e3, rel=1e-4)
    assert grip.cornering_stiffness == approx(12 * 20e3 * math.sin(1.8 * math.atan(1 / 2.4)))
    assert fit.relaxation_lengths(20e3) == approx((11 * 20e3 / 8e5, grip.cornering_stiffness / 3e5))
    assert soft.road_grip(20e3).slip_stiffness == approx(grip.slip_stiffness * (1 + 0.4 / 4))
    assert soft.rolling_lever(10e3) == approx(0.5 * 0.01 * 2 * 0.5**0.85 * 0.75**-0.4)
    # VERTICAL_STIFFNESS is the slope under the nominal load. The curve is a polygon with corners 5 mm apart.
    below, above = np.interp([19e3, 21e3], *fit.spring.T[::-1])
    assert 2e3 / (above - below) == approx(560e3, rel=0.01)
    assert soft.spring[5, 1] == approx(fit.spring[5, 1] * (1 - 0.8 / 4))


def test_a_symmetric_tire_is_its_own_mirror_image(tmp_path):
    fit = read_fit(changed(tmp_path, TYRESIDE="'SYMMETRIC'"))
    left, right = fit.forces(15e3, -0.05, 0.1, 0.03), fit.forces(15e3, -0.05, -0.1, -0.03)
    assert left[:4] == approx((right.fx, -right.fy, -right.mx, -right.mz))


@pytest.mark.parametrize(
    ("length", "metre", "force", "newton", "time", "second"),
    [
        ("mm", 1e3, "kNewton", 1e-3, "millisecond", 1e3),
        ("inch", 1 / 0.0254, "pound_force", 0.2248089431, "sec", 1),
    ],
)
def test_any_units_give_the_same_tire(tmp_path, length, metre, force, newton, time, second):
    def written(m, n, s, **units):
        table = TABLES % (0.02 * m, 9e3 * n, 0.1 * m, 6e4 * n)
        sizes = {"UNLOADED_RADIUS": 0.5 * m, "WIDTH": 0.335 * m, "VXLOW": m / s, "LONGVL": 16.7 * m / s}
        loads = {"FNOMIN": 2e4 * n, "FZMIN": 1e3 * n, "FZMAX": 45e3 * n, "VERTICAL_STIFFNESS": 56e4 * n / m}
        fit = read_fit(changed(tmp_path, table, VERTICAL_DAMPING=1e3 * n * s / m, **sizes, **loads, **units))
        return [
            *fit.forces(15e3, -0.1, 0.1, 0.02)[:4],
            *fit.spring.ravel(),
            *fit.relaxation_lengths(15e3),
            *(limit.value for limit in fit.limits),
            *(fit.width, fit.damping, fit.low_speed, fit.formula.test_speed, fit.rolling_radius(15e3)),
        ]

    angles = {"ANGLE": "'degrees'"} | {
        stem + end: math.degrees(sign * size)
        for stem, size in (("ALP", 0.5), ("CAM", 0.2))
        for end, sign in (("MIN", -1), ("MAX", 1))
    }
    assert written(metre, newton, second, LENGTH=length, FORCE=force, TIME=time, **angles) == approx(
        written(1, 1, 1)
    )


def test_a_file_may_be_saved_and_typed_in_many_ways(tmp_path):
    text = "[MAKER]\nWIDTH = 335\nNOTE = 'costs 5$'\nfree words\n" + EXAMPLE.read_text()
    text = text.replace("PDX1 = 0.9 ", "\tpdx1=9.0D-001 ! x").replace("'", '"') + "PDX3 =\n------\n"
    (tmp_path / "T.TIR").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    fit = read_fit(tmp_path / "T.TIR")
    assert (fit.forces(2e4, 0.1, 0.1), fit.width) == (read_fit(EXAMPLE).forces(2e4, 0.1, 0.1), 0.335)


@pytest.mark.parametrize(
    ("more", "keys", "words"),
    [
        ("", {"UNLOADED_RADIUS": None}, "UNLOADED_RADIUS: this is missing"),
        ("", {"UNLOADED_RADIUS": 500}, r"line 23: UNLOADED_RADIUS = '500'.*LENGTH"),
        ("", {"VERTICAL_STIFFNESS": None}, r"tire\.file.*VERTICAL_STIFFNESS"),
        ("", {"VERTICAL_STIFFNESS": 560}, "VERTICAL_STIFFNESS = '560'.*flat"),
        ("", {"FNOMIN": 0}, "FNOMIN"),
        ("", {"FITTYP": 70}, "FITTYP = '70': this version is not known"),
        ("", {"FITTYP": None, "PROPERTY_FILE_FORMAT": "'USER'"}, "FITTYP: this is missing"),
        ("", {"PROPERTY_FILE_FORMAT": "'PAC89'"}, "PROPERTY_FILE_FORMAT = 'PAC89'"),
        ("", {"LENGTH": "'newton'"}, "LENGTH = 'newton'"),
        ("", {"PDY1": "0,75"}, "PDY1 = '0,75'.*decimal point"),
        ("", {"PKY1": None}, "PKY1"),
        ("", {"PKY1": -0.2}, "PKY1 = '-0.2'.*in rad"),
        ("", {"PEY1": "nan"}, "PEY1"),
        ("", {"TYRESIDE": "'UP'"}, "TYRESIDE"),
        ("QSY2 0.1", {}, "sets no key"),
        ("QSY1 = 0.02", {}, r"QSY1 = '0.02': line \d+ gives '0.01'"),
        (TABLES % (0.02, 9e3, 0.1, 6e3), {}, "must both rise"),
        ("!" * 1_000_000, {}, "limit of 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_by_its_key(tmp_path, more, keys, words):
    with pytest.raises(grouser.InputError, match=words):
        grouser.Simulation(on_rig(changed(tmp_path, more, **keys)))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"diameter": 1}, "truck.tir settles this"),
        ({"cornering_stiffness": 5}, "truck.tir settles this"),
        ({"pressure": "3 bar"}, r"tire\.pressure.*no NOMPRES"),
        ({"model": "rigid"}, "no effect on the model 'rigid'"),
        ({"widht": 1}, "did you mean 'width'"),
    ],
)
def test_keys_that_contradict_a_file_are_refused(keys, words):
    with pytest.raises(grouser.InputError, match=words):
        grouser.Simulation(on_rig(EXAMPLE, **keys))


@pytest.mark.parametrize(
    ("more", "keys", "options", "words"),
    [
        ("", {}, ("--load", "50 kN"), "above FZMAX = 45 kN"),
        ("", {}, ("--slip-angle", "-40 deg"), "below ALPMIN"),
        ("PDYI = 0.8", {}, (), "no equation here uses PDYI"),
        ("", {"PROPERTY_FILE_FORMAT": "'OWN'"}, (), "PROPERTY_FILE_FORMAT = 'OWN'"),
        ("", {"QDZ1": None}, (), "QDZ1 is missing"),
        ("", {"PKY1": 12}, (), "not those of ISO 8855"),
        ("", {"PDY2": -0.6}, ("--load", 44e3), "PDY1 and PDY2 .* make sense only up to 38"),
        (VERSION_61, {"FITTYP": 61}, ("--pressure", "1 bar"), "PRESMIN is 2 bar"),
        (VERSION_61, {"FITTYP": 62}, (), "FITTYP = 62"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_doubtful_draws_one_warning(cli, tmp_path, more, keys, options, words):
    (warning,) = cli("tire", changed(tmp_path, more, **keys), "--slip", 0, *options, "--json").json[
        "warnings"
    ]
    assert re.search(words, warning)


def test_without_a_point_the_command_draws_the_curves(cli):
    found = cli("tire", EXAMPLE, "--json").json
    assert (found["load"], found["warnings"]) == (20e3, [])
    assert "Aligning moment" in Path("runs/tire-truck.html").read_text()


def test_no_damaged_value_gives_anything_but_finite_forces_or_a_refusal(tmp_path):
    keys, random = (
        re.findall(r"^(\w+) =", EXAMPLE.read_text() + VERSION_61, re.MULTILINE),
        np.random.default_rng(0),
    )
    read = 0
    for _ in range(150):
        damage = {
            str(key): random.choice(["0", "-1", "1e19", "-1e19", "1e-300", "x"])
            for key in random.choice(keys, 2)
        }
        try:
            fit = read_fit(changed(tmp_path, VERSION_61, **{"FITTYP": 61} | damage))
        except grouser.InputError:
            continue
        read += 1
        for load in (1e3, 2e4, 6e4):
            figures = [*fit.forces(load, 0.1, 0.1, 0.1)[:4], *vars(fit.road_grip(load)).values()]
            figures += [value or 0 for value in (*fit.relaxation_lengths(load), fit.rolling_lever(load, 20))]
            assert np.isfinite(figures).all(), damage
    assert read > 20
