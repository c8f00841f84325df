"""The minimal vehicle file, entity and soil XML, their components, and the throttle without a driveline."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import grouser
from grouser.files.documents import Source
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.elements import apply_elements
from grouser.multibody.laws import bumper_force
from grouser.multibody.packing import PackedTree
from grouser.vehicle.vehicle import read_vehicle

LEAST = {"mass": "20 t", "track_width": "0.5 m", "track_length": "3.5 m"}
ENTITY = """<entity type="ground_vehicle" name="Mule">
  <metrics><height unit="ft">7</height></metrics>
  <mass_balance>
    <combat_weight unit="lb">44000</combat_weight>
    <center_of_gravity unit="cm"><x>10</x><y>5</y><z>20</z></center_of_gravity>
  </mass_balance>
  <tracks><track_width unit="in">20</track_width><track_length>3.5</track_length></tracks>
</entity>"""
SOILS = """<soil_database>
  <soil name="loam"><bekker_parameters>
    <k_c unit="kN/m^(n+1)">5</k_c><k_phi unit="kN/m^(n+2)">1000</k_phi><n>1</n>
    <cohesion unit="kPa">2</cohesion><friction_angle unit="deg">30</friction_angle>
  </bekker_parameters></soil>
  <soil name="ice">
    <bekker_parameters><k_c>1</k_c><k_phi>1</k_phi><n>0.0</n><cohesion>1</cohesion><friction_angle>0</friction_angle>
    </bekker_parameters>
    <surface_properties><friction_coefficient>0.1</friction_coefficient></surface_properties>
  </soil>
</soil_database>"""


def test_check_lists_what_was_estimated_and_nothing_that_was_given(cli):
    found = cli("check", "tank", "--json").json
    assert found["mass"] == approx(62000)
    assert found["left_track"]["ground_length"] == approx(4.6)
    assert found["left_track"]["mean_radius"] == approx(0.33)
    assert {"gauge", "inertia", "tension", "road_wheel_radius"} <= found["estimated"].keys()
    assert not {"sprocket_radius", "spring_rate", "travel", "max_torque"} & found["estimated"].keys()
    assert found["warnings"] == []


@settings(max_examples=6)
@given(st.floats(0.5, 6), st.floats(0.08, 0.2), st.floats(100, 700), st.integers(3, 10))
def test_any_vehicle_of_usual_proportions_drives(length, width, density, wheels):
    minimal = {"mass": density * length**3, "track_length": length, "track_width": width * length}
    summary = grouser.run(
        {"minimal": minimal | {"road_wheels": wheels}}, "straight", speed=1, duration=1
    ).summary
    assert (summary["status"], summary["warnings"]) == ("ok", [])
    assert summary["mass"] == approx(minimal["mass"])
    assert summary["mean"]["speed"] == approx(1, rel=0.02)


def test_entity_xml_is_read_with_its_units_and_its_axes_and_its_run_repeats(cli, tmp_path):
    (tmp_path / "mule.xml").write_text(ENTITY)
    first = cli("run", "mule.xml", "straight", "--duration", 0.5, "--out", "a", "--json").json
    assert first["mass"] == approx(44000 * 0.45359237)
    assert first["mean"]["z"] == approx(
        7 * 0.3048 / 2 - 0.2, abs=0.02
    )  # less what its springs and tires give
    assert first["mean"]["roll"] > 0  # the load lies to the right
    (tmp_path / "mule.xml").unlink()
    assert cli("run", "a/scenario.toml", "--out", "b", "--json").json["mean"] == first["mean"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<track_length>3.5</track_length>", "", "lacks <track_length> in <tracks>"),
        ('unit="lb"', 'unit="m"', "mule.xml, line 4, <combat_weight>"),
        ("<y>5</y>", "", "line 5: <center_of_gravity>: it lacks <y>"),
        ('<height unit="ft">7</height>', "<hieght>2</hieght>", "did you mean 'height'"),
        (">3.5<", ">3500<", "check the units"),
        (">3.5<", ">nan<", "line 7, <track_length>"),
        ("ground_vehicle", "aircraft", "only a ground_vehicle"),
        ("</tracks>", "", "not valid XML"),
        ("<entity", '<!DOCTYPE a [<!ENTITY b "c">]><entity', "remove its DOCTYPE"),
        ("<metrics>", "<a>" * 100 + "</a>" * 100 + "<metrics>", "nest more than"),
    ],
)
def test_bad_entity_xml_is_refused_with_its_place(cli, tmp_path, old, new, words):
    (tmp_path / "mule.xml").write_text(ENTITY.replace(old, new))
    outcome = cli("check", "mule.xml")
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err


def test_springs_that_cannot_carry_the_weight_are_refused():
    with pytest.raises(grouser.InputError, match=r"minimal\.spring_rate.*onto its stop"):
        grouser.run({"minimal": LEAST | {"spring_rate": "30 kN/m", "travel": 0.3}}, "equilibrium")


def test_soil_xml_gives_soft_soil_and_firm_ground_with_its_friction(cli, tmp_path):
    (tmp_path / "soils.xml").write_text(SOILS)
    loam = cli("estimate", "tank", "--soil", "soils.xml#loam", "--json").json
    assert loam["sinkage"] == approx(62000 * 9.81 / (2 * 0.63 * 4.6) / (5e3 / 0.63 + 1e6))
    for options, friction in (((), 0.1), (("--friction", 0.3), 0.3)):
        ice = cli("estimate", "tank", "--soil", "soils.xml#ice", *options, "--json").json
        assert ice["max_traction"] == approx(friction * 62000 * 9.81)
    assert "'loam', 'ice'" in cli("estimate", "tank", "--soil", "soils.xml").err
    assert "did you mean 'loam'" in cli("estimate", "tank", "--soil", "soils.xml#laom").err


def test_every_public_vehicle_file_loads_or_names_what_it_lacks(cli, public_data):
    outcomes = {path.stem: cli("check", path, "--json") for path in (public_data / "vehicles").glob("*.xml")}
    assert "lacks <track_width> in <tracks> and <track_length>" in outcomes.pop("m1a2_loader").err
    assert len(outcomes.pop("soil_types").json["names"].split(",")) == 8
    assert [outcome.json["mass"] for outcome in outcomes.values()] == approx([62000] * 4)


def test_the_sprung_wheel_has_the_force_of_its_source():
    """k = 300 kN/m, c = 30 kN s/m, k_b = 100 kN/m, 0.39 m into a travel of 0.4 m at 0.5 m/s."""
    springs = {"spring_rate": 3e5, "damping_rate": 3e4, "travel": 0.4}
    over = {"suspension": {"bump_stiffness": 1e5, "static_load": 3e4}}
    assembly = read_vehicle(Source("test", {"minimal": LEAST | springs, "track": over}), "test").assembly
    tree, slide = PackedTree(assembly.bodies), assembly.indices["left.suspension1.carrier"]
    elements = PackedElements(assembly.elements, tree)
    tree.motions["travel"][slide], tree.motions["rate"][slide] = 0.39 - 0.1, 0.5
    apply_elements(elements.table, 0.0, 0.0)
    assert tree.motions["effort"][slide] == approx(-132500)


@given(st.floats(-0.1, 0.3))
def test_a_bumper_stores_the_work_of_its_force(overrun):
    energies = [bumper_force(overrun + change, 5e6, 0.06)[1] for change in (-1e-7, 1e-7)]
    assert -bumper_force(overrun, 5e6, 0.06)[0] == approx(
        (energies[1] - energies[0]) / 2e-7, rel=1e-5, abs=1e-3
    )


@pytest.mark.parametrize(("gear", "sign"), [("1", 1), ("R", -1)])
def test_a_throttle_gives_torque_and_the_efficiency_takes_its_share(gear, sign):
    run = grouser.run("tank", "straight", throttle=0.4, gear=gear, duration=3)
    late = run.series.sel(time=slice(1.5, 2.9))
    assert float((late.sprocket_torque_left + late.sprocket_torque_right).mean()) == approx(
        sign * 40e3, rel=1e-4
    )
    lost, work = (float(late[name][-1] - late[name][0]) for name in ("loss_suspension", "drive_work"))
    assert lost / work == approx(0.15, abs=0.005)  # the dampers take a little too
    assert sign * run.summary["mean"]["speed"] > 1


def test_without_a_driveline_it_steers_keeps_to_its_power_and_brakes_to_rest():
    simulation = grouser.Simulation("tank")
    assert simulation.step(4, throttle=0.5, steering=0.5)["yaw_rate"] > 0.1
    simulation.step(10, throttle=1, steering=0)
    fast = simulation.step(0.1)
    power = sum(fast[f"sprocket_torque_{side}"] * fast[f"sprocket_rate_{side}"] for side in ("left", "right"))
    assert power == approx(1500 * 745.7, rel=0.01)
    simulation.step(10, throttle=0, brake=1)
    last = simulation.step(0.1)
    assert abs(last["speed"]) < 0.01
    assert abs(last["energy_imbalance"]) < 0.002 * last["drive_work"]


@pytest.mark.parametrize("soil", ["dry-sand", "wet-sand", "clay", "snow", "asphalt"])
def test_the_62_t_example_gives_the_same_at_50_and_100_hz(soil):
    simulation = grouser.Simulation("tank", soil=soil)
    start, ends = simulation.snapshot(), []
    for rate in (50, 100):
        simulation.restore(start)
        for _ in range(2 * rate):
            channels = simulation.step(1 / rate, throttle=0.8)
        ends.append([channels[name] for name in ("x", "z", "sinkage", "drive_work")])
    assert ends[0][0] > 0.1
    np.testing.assert_array_equal(*ends)


@pytest.mark.parametrize(
    ("soil", "traction", "resistance", "tolerance"),
    [
        ("dry-sand", 329424, 5511.01, 0.15),
        ("wet-sand", 347111, 1957.27, 0.15),
        ("clay", 164414, 1909.74, 0.25),
        ("snow", 223744, 33675.3, 0.15),
    ],
)
def test_its_pull_is_near_that_under_even_pressure(soil, traction, resistance, tolerance):
    """Road wheels press deeper than even pressure would, most of all in clay, whose n is lowest."""
    freed = {"vehicle.minimal.max_torque": "1 MN m", "vehicle.minimal.belly_contact": False}
    summary = grouser.run("tank", "drawbar", soil=soil, slips=0.2, passes=1, set=freed).summary
    stretch = 0.2 * 4.6 / 0.025
    closed = traction * (1 + math.expm1(-stretch) / stretch) - resistance
    assert summary["result"]["pull"]["pass_1"][0] == approx(closed, rel=tolerance)
    assert any("sank" in warning for warning in summary["warnings"]) == (soil == "snow")
