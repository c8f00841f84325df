"""Soil from a cone index, and the cone indices and mean maximum pressure of a vehicle."""

import math
from pathlib import Path

import numpy as np
import pytest

import grouser
from grouser.files.documents import Source
from grouser.files.errors import InputError
from grouser.ground.soil.closed_forms import Footing
from grouser.ground.soil.reading import read_layout
from grouser.vehicle.cone_indices import TireSet, tire_indices, track_indices

PSI = 6894.757
TRUCK = """
hull = { mass = "5600 kg", centre = [0, 0, 0.5], size = [4.5, 2, 1.2] }
steering = { kind = "ackermann", max_angle = "30 deg" }
[wheels]
tire = { diameter = 0.94, width = 0.32, mass = 100, stiffness = "294.3 kN/m" }
axles = [
    { component = "unsprung-axle", x = 1.6, z = 0, gauge = 1.8, steered = true },
    { component = "unsprung-axle", x = -1.6, z = 0, gauge = 1.8 },
]
"""


def layout(**table):
    return read_layout(Source("soil", table))


def test_the_formulas_have_their_worked_values():
    """The tolerances are the last digit of values that were worked apart from this code."""
    m113 = track_indices(Footing(11343 * 9.81, 0.379, 2.667), 10, 0.61, 0.154, 0.41)
    assert (m113.vci1 / PSI, m113.vci50 / PSI) == pytest.approx((17.28, 40.72), abs=0.015)
    assert m113.mean_maximum_pressure == pytest.approx(120.7e3, abs=50)
    truck = tire_indices(TireSet(6000 * 9.81, 4, 2, 0.32, 0.94, 0.05, 0.26), 0.4)
    assert (truck.vci1 / PSI, truck.vci50 / PSI) == pytest.approx((25.64, 62.12), abs=0.02)
    assert truck.mean_maximum_pressure == pytest.approx(346.4e3, abs=50)


def test_estimate_finds_them_from_the_vehicles_files(cli):
    """The clearances and the tire's section height are not quite those of the worked values, which makes up to 1%."""
    Path("truck.toml").write_text(TRUCK)
    for vehicle, worked in (("carrier", (17.28, 40.72, 120.7e3)), ("truck.toml", (25.64, 62.12, 346.4e3))):
        found = cli("estimate", vehicle, "--soil", "clay", "--json").json
        ours = (found["vci1"] / PSI, found["vci50"] / PSI, found["mean_maximum_pressure"])
        assert ours == pytest.approx(worked, rel=0.01)
    assert "unconfirmed" in " ".join(found["notes"])


def test_the_indices_never_fall_as_a_vehicle_gets_heavier():
    """The wheeled curves change their form at a mobility index of 115, where the two forms differ by under 3%."""
    weights = np.geomspace(250, 6e5, 300)
    for indices in (
        [track_indices(Footing(weight, 0.3, 2.0), 8, 0.5, 0.15, 0.4) for weight in weights],
        [tire_indices(TireSet(weight, 4, 2, 0.4, 1.2, 0.05, 0.3), 0.4) for weight in weights],
    ):
        one, fifty = np.array([(each.vci1, each.vci50) for each in indices]).T
        assert (one >= 0).all() and (fifty > one).all() and (one[1:] >= 0.97 * one[:-1]).all()


def test_a_cone_pushed_into_the_estimated_sand_reads_the_index():
    sand = layout(kind="sand", cone_index="400 kPa").main.spec
    radii = (np.arange(2000) + 0.5) / 2000
    depths = 0.0254 * (3 + 1.5 * (1 - radii))
    assert np.mean(2 * radii * sand.kphi * depths**sand.n) == pytest.approx(400e3, rel=1e-6)
    loose = layout(
        kind="sand", cone_index="15.7 psi"
    ).main.spec  # the reading that Janosi's sum gives dry-sand
    assert loose.kphi == pytest.approx(1528e3, rel=0.02)  # it has no kc, which bears the rest
    assert math.degrees(loose.friction_angle) == pytest.approx(28, abs=0.05)


@pytest.mark.parametrize("kind", ["clay", "sand"])
def test_a_higher_index_never_makes_a_weaker_soil(kind):
    soils = [layout(kind=kind, cone_index=index).main.spec for index in np.geomspace(2e4, 1e7, 40).tolist()]
    values = np.array([(soil.kphi, soil.cohesion, soil.friction_angle) for soil in soils])
    assert (np.diff(values, axis=0) >= 0).all() and (np.diff(values[:, 0]) > 0).all()


def test_every_way_to_give_it_makes_the_same_soil_and_says_that_it_is_estimated(cli):
    Path("field.toml").write_text('kind = "clay"\ncone_index = "300 kPa"\n')
    Path("based.toml").write_text('base = "heavy-clay-25"\ncone_index = "0.3 MPa"\n')
    Path("other.toml").write_text('kind = "clay"\ncone_index = "90 psi"\n')
    change = ("--set", "soil.cone_index=300 kPa")
    for soil in (("field.toml",), ("based.toml",), ("clay", *change), ("other.toml", *change)):
        shown = cli("soil", "show", *soil, "--json").json
        assert (shown["kind"], shown["cohesion"], shown["n"]) == ("clay", 15e3, 0.4)
        assert shown["kphi"] * 0.2**0.4 == pytest.approx(5.1416 * 25e3, rel=1e-4)
        assert {"n", "kphi", "cohesion", "friction_angle"} <= set(shown["estimated"])
    run = cli(
        "run",
        "carrier",
        "straight",
        "--tracks",
        "band",
        "--soil",
        "clay",
        *change,
        "--duration",
        0.5,
        "--out",
        "a",
    )
    assert "from a cone index of 300 kPa (44 psi) in clay" in run.out
    assert "cone index of 300 kPa" in cli("run", "a/scenario.toml", "--out", "b").out
    assert "cone index of 300 kPa" in grouser.World(soil={"kind": "loam", "cone_index": 3e5}).notes[0]


def test_a_measured_value_replaces_its_estimate():
    soil = layout(kind="silt", cone_index="300 kPa", cohesion="9 kPa").main.spec
    assert soil.cohesion == 9e3 and "cohesion" not in soil.estimates and "kphi" in soil.estimates


def test_estimate_warns_below_the_one_pass_index(cli):
    for index, is_warned in (("15 psi", True), ("20 psi", False)):
        found = cli(
            "estimate", "carrier", "--soil", "clay", "--set", f"soil.cone_index={index}", "--json"
        ).json
        assert any("below vci1" in warning for warning in found["warnings"]) == is_warned


def test_a_run_and_a_world_warn_of_it_too():
    for index, is_warned in (("15 psi", True), ("20 psi", False)):
        soil = {"kind": "clay", "cone_index": index}
        world = grouser.World(soil=soil)
        world.add("carrier")
        world.step(0.02)
        for warnings in (grouser.Simulation("carrier", tracks="band", soil=soil).warnings, world.warnings):
            assert ("below the vehicle's vci1 of 119 kPa" in str(warnings)) == is_warned


WHOLE = {"n": 1, "kc": 0, "kphi": 1e6, "cohesion": 1e3, "friction_angle": "30 deg"}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"cone_index": "300 kPa"}, "set kind to one of"),
        ({"base": "snow", "cone_index": "300 kPa"}, "set kind to one of"),
        ({"kind": "firm", "cone_index": "300 kPa"}, "set kind to one of"),
        ({"kind": "clay"}, "cone_index: this is missing"),
        ({"kind": "clay", "cone_indx": "300 kPa"}, "did you mean 'cone_index'"),
        ({"kind": "clay", "cone_index": 40}, '"40 psi" or "40 kPa"'),
        ({"kind": "clay", "cone_index": "300 MPa"}, "check its unit"),
        ({"kind": "clay", "cone_index": "3 m"}, "cone_index"),
        ({"kind": "clay", "cone_index": "300 kPa", "n": 1}, "all of n, kc and kphi"),
        ({"kind": "clay", "cone_index": "300 kPa", **WHOLE}, "has no effect"),
    ],
)
def test_bad_input_is_named(table, words):
    with pytest.raises(InputError, match=words):
        layout(**table)
