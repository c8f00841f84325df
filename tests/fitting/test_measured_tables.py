"""Reading a fit's table: what each column stands for, what is refused, and which rows are held out."""

from pathlib import Path

import numpy as np
import pytest

from grouser import InputError
from grouser.files.cautions import collecting
from grouser.studies.fitting.measurements import Measurements
from grouser.studies.fitting.plan import read_fit_plan

ROLLING = "vehicle.wheels.tire.rolling_resistance"
ROWS = "18,1.5\n36,3.25\n18,1.75\n"


@pytest.fixture
def read(tmp_path):
    def plan(text, scenario=None, **keys):
        (tmp_path / "m.csv").write_text(text, encoding="utf-8")
        scenario = {"vehicle": "quarter-car", "trial": "straight"} | (scenario or {})
        given = {"scenario": scenario, "measured": tmp_path / "m.csv", "between": {ROLLING: [0.005, 0.05]}}
        return read_fit_plan(given | keys, tmp_path)

    return plan


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("speed [km/h],result.drive_power [kW]\n" + ROWS, {}),
        ("Speed (km/h),Result.Drive_Power in kW\n" + ROWS, {}),
        ("speed_km_h,result.drive_power/kW\n" + ROWS, {}),
        ("Trial 4\nspeed;result.drive_power\nkm/h;kW\n" + ROWS.replace(",", ";").replace(".", ","), {}),
        ("speed [km/h],result.drive_power [kW]\n-,kW\n" + ROWS, {}),
        ("v [km/h],P\n" + ROWS, {"columns": {"v": "speed", "P": "result.drive_power [kW]"}}),
        ("gps_km_h,shaft_kW\n" + ROWS, {"columns": {"gps_km_h": "speed", "shaft_kW": "result.drive_power"}}),
        ("speed [km/h],result.drive_power [kW],driver\n" + ROWS.replace("\n", ",A\n"), {"ignore": "driver"}),
        ("speed [km/h],result.drive_power [kW]\n9,\n18,1.5\n27,NaN\n36,3.25\n18,1.75\n,\n", {}),
    ],
)
def test_a_table_is_read_however_it_is_headed_and_equal_inputs_share_a_case(read, text, keys):
    table = read(text, **keys).measurements
    assert table.cases == [{"speed": "18 km/h"}, {"speed": "36 km/h"}]
    assert (table.case_of.tolist(), table.values.tolist()) == ([0, 1, 0], [[1500], [3250], [1750]])


def test_inputs_may_be_names_and_targets_may_have_gaps(read):
    text = (
        "soil,vehicle.hull.mass [t],grade,mean.sinkage [mm],mean.pitch [deg]\nclay,2,5%,30,\nsnow,3,0,,90\n"
    )
    table = read(text).measurements
    assert table.cases[0] == {"soil": "clay", "vehicle.hull.mass": "2 t", "grade": "5 %"}
    np.testing.assert_allclose(table.values, [[0.03, np.nan], [np.nan, np.pi / 2]])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (
            "speed,result.drive_powr\n" + ROWS,
            {},
            "column 2 .* matches nothing; did you mean 'result.drive_power'",
        ),
        ("speed,drive_power [kW]\n" + ROWS, {}, "did you mean 'result.drive_power'"),
        ("sped,result.drive_power\n" + ROWS, {}, "column 1 .* did you mean 'speed'"),
        ("speed_left_kmh,result.drive_power\n" + ROWS, {}, "column 1 .* matches nothing"),
        ("vehicle.hull.mas,result.drive_power\n" + ROWS, {}, "column 1 .*did you mean 'mass'"),
        ("speed [kg],result.drive_power\n" + ROWS, {}, "column 1 .*wrong kind of unit"),
        ("speed,result.drive_power [kN]\n" + ROWS, {}, "column 2: .*wrong kind of unit"),
        ("speed,mean.pitch\n" + ROWS, {}, "angles need their unit"),
        ("mass [t],result.drive_power\n" + ROWS, {}, "column 1 .* did you mean 'vehicle.hull.mass'"),
        (
            "speed,result.drive_power\n" + ROWS,
            {"between": {"soil.kphi": ["2 lb/in^(n+2)", "9 lb/in^(n+2)"]}},
            r"give both bounds in kN/m\^\(n\+2\)",
        ),
        ("speed,friction\n" + ROWS, {}, "only inputs"),
        ("speed [km/h],result.drive_power\nm/s,W\n" + ROWS, {}, "stands over the unit 'm/s'"),
        (ROWS, {}, "no headings"),
        ("speed,result.drive_power\n1,2\n,3\n4,5\n", {}, "line 3: the input speed has no value"),
        ("speed,result.drive_power\n1,2\n2,3x\n4,5\n", {}, "line 3: '3x'"),
        ("mean.speed,mean.speed [km/h]\n" + ROWS, {}, "column 2 .* is mean.speed too"),
        (f"{ROLLING},result.drive_power\n" + ROWS, {}, "is also given at"),
        ("speed,result.drive_power\n" + ROWS, {"ignore": ["sped"]}, "no column 'sped'; did you mean 'speed'"),
        (
            "speed,result.drive_power\n1,2\n",
            {"between": {ROLLING: [0, 0.1], "friction": [0.1, 1]}},
            "cannot determine",
        ),
        ("time,result.drive_power\n0,1\n1,2\n", {}, "matches nothing.*a channel"),
        ("time,z\n0,1\n2,2\n1,2\n", {}, "line 4: this is earlier"),
        ("time,friction,z\n0,1,1\n1,0.5,1\n", {}, "only commands can change"),
        ("time,z\n0,1\n2,2\n", {"scenario": {"duration": 1}}, "lasts 2 s"),
    ],
)
def test_a_fault_is_refused_with_its_place(read, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(text, **keys)


def test_a_soils_moduli_take_the_units_of_its_file(read):
    between = {"soil.kphi": ["500 kN/m^(n+2)", "3000 kN/m^(n+2)"], "soil.n": [0.5, 1.2]}
    text = "soil.kc [kN/m^(n+1)],mean.sinkage [mm]\n1,80\n20,70\n"
    plan = read(text, {"soil": "dry-sand"}, between=between)
    assert (plan.variables[0].low, plan.variables[0].high) == pytest.approx((5e5, 3e6))
    soil = plan.probes()[1].read().document["soil"]
    assert (soil["kc"], soil["kphi"]) == ("20 kN/m^(n+1)", "1750 kN/m^(n+2)")


@pytest.mark.parametrize(("ignore", "count"), [([], 1), (["grade"], 0)])
def test_an_empty_column_draws_a_warning_unless_it_is_ignored(read, ignore, count):
    with collecting() as warnings:
        read("speed,grade [%],result.drive_power,\n1,,2,\n2,,3,\n", ignore=ignore)
    assert ["'grade [%]'" in warning for warning in warnings] == [True] * count


def test_a_key_that_replaces_a_list_of_unequal_values_draws_a_warning(read):
    between = {"vehicle.track.suspension.damping": [500, 3000]}
    with collecting() as warnings:
        read("speed,result.drive_power\n" + ROWS, {"vehicle": "carrier", "tracks": "band"}, between=between)
    assert sum("places one value" in warning for warning in warnings) == 1


def test_a_history_gives_its_commands_to_the_run_and_sets_its_length(read):
    text = "time [ms],command.speed [km/h],speed [km/h],yaw [deg]\n0,18,18,170\n500,,27,-170\n1500,36,,-150\n"
    plan = read(text)
    table, trial = plan.measurements, plan.probes()[0].read().trial
    assert ([target.name for target in table.targets], plan.inputs) == (["speed", "yaw"], ["speed"])
    assert (trial.speed.points.tolist(), trial.duration) == ([[0, 5], [1.5, 10]], 1.5)
    assert np.degrees(table.values[:, 1]) == pytest.approx([170, 190, 210])


@pytest.mark.parametrize(("scenario", "inputs"), [({}, ["speed"]), ({"speed": 5, "coast": True}, [])])
def test_a_logged_speed_is_the_command_only_if_nothing_else_sets_the_speed(read, scenario, inputs):
    with collecting() as warnings:
        plan = read("time,speed,x\n0,5,0\n1,4,4.5\n", scenario)
    assert (plan.inputs, len(plan.measurements.targets), len(warnings)) == (
        inputs,
        2 - len(inputs),
        len(inputs),
    )


def table_of(case_of, times=None):
    rows = len(case_of)
    return Measurements(
        Path(), [], np.ones((rows, 1)), np.arange(rows), [{}] * (max(case_of) + 1), case_of, times
    )


def test_whole_cases_are_held_out_by_the_seed():
    table = table_of(np.repeat(np.arange(10), 3))
    held = [table.held_out(0.2, seed, 2) for seed in (0, 0, 1)]
    assert held[0].tolist() == held[1].tolist() != held[2].tolist()
    assert sorted(held[0].reshape(10, 3).sum(axis=1)) == [0] * 8 + [3] * 2
    assert not table.held_out(0, 0, 2).any()
    assert not table_of(np.arange(5)).held_out(0.2, 0, 2).any()


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_one_stretch_of_a_history_is_held_out_and_never_its_start(share):
    for seed in range(20):
        held = np.flatnonzero(table_of(np.zeros(100, int), np.arange(100.0)).held_out(share, seed, 2))
        assert held.tolist() == list(range(held[0], held[0] + round(100 * share)))
        assert held[0] >= 20
