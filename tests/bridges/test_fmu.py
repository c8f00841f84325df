"""FMUs, written by the command line and run by FMPy through their shared library."""

import json
import math
import shutil
import sys
import zipfile
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu
from terrain_files import write_tiff

import grouser
from grouser.bridges.fmi.contents import read_contents
from grouser.bridges.fmi.inputs import keywords_of
from grouser.bridges.fmi.variables import FmiVariable

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="PythonFMU has no library for macOS")


class Host:
    def __init__(self, file, folder):
        self.description, self.log = fmpy.read_model_description(file), []
        self.variables = {variable.name: variable for variable in self.description.modelVariables}
        self.unit = fmpy.instantiate_fmu(
            fmpy.extract(file, Path(folder).absolute()),
            self.description,
            debug_logging=True,
            logger=lambda _, name, status, category, text: self.log.append((status, text.decode())),
        )
        self.unit.setupExperiment()
        self.unit.enterInitializationMode()
        self.unit.exitInitializationMode()
        self.time = 0.0

    def step(self, duration, inputs={}):  # noqa: B006
        for name, value in inputs.items():
            variable = self.variables[name]
            getattr(self.unit, f"set{variable.type}")([variable.valueReference], [value])
        self.unit.doStep(self.time, duration)
        self.time += duration

    def __getitem__(self, name):
        variable = self.variables[name]
        return getattr(self.unit, f"get{variable.type}")([variable.valueReference])[0]

    def assert_reads(self, channels):
        """Every channel is an output, and has the same bits."""
        for name, value in channels.items():
            if np.ndim(value):
                assert [self[f"{name}[{n + 1}]"] for n in range(len(value))] == value.tolist(), name
            else:
                assert self["simulation_time" if name == "time" else name] == value, name


@pytest.fixture
def host(cli):
    hosts = []

    def new(file="unit.fmu"):
        hosts.append(Host(file, f"host {len(hosts)}"))
        return hosts[-1]

    paths = list(sys.path)
    yield new
    for each in hosts:
        each.unit.freeInstance()
    sys.path[:] = paths


def written(cli, vehicle, *options):
    outcome = cli("fmu", vehicle, "unit.fmu", *options, "--json")
    assert outcome.status == 0, outcome.err
    assert validate_fmu("unit.fmu") == []
    return outcome.json


def test_a_run_equals_that_of_a_simulation_also_across_states(cli, host):
    Path("data").mkdir()
    rows, columns = np.indices((40, 40))
    write_tiff(Path("data/field.tif"), 0.2 * np.sin(rows / 3) * np.cos(columns / 4), cell=1.0)
    setup = {"ground": "data/field.tif", "soil": "dry-sand", "tracks": "band", "speed": 0.5}
    summary = written(cli, "robot", *(word for key, v in setup.items() for word in (f"--{key}", v)))
    assert summary["files"] == ["field.tif"]
    simulation = grouser.Simulation("robot", external_load="start", **setup)
    first = simulation.channels
    # No step is a multiple of the solver's, and one is too short for any.
    steps = [0.0137, 0.1013, summary["solver_step"] / 7, 0.0777, 0.2003]
    loads = {"external_force": (-20, 0, 0), "external_torque": (0, 0, 3)}
    early = [simulation.step(step, speed=0.8, delta_v=0.3, **loads) for step in steps]
    late = [simulation.step(step, speed=0.6, yaw_rate=-0.4) for step in steps]
    shutil.rmtree("data")  # the unit carries its own

    one = host()
    one.assert_reads(first)
    inputs = {"command.speed": 0.8, "command.delta_v": 0.3, "external_force.x": -20, "external_torque.z": 3}
    for step, channels in zip(steps, early, strict=True):
        one.step(step, inputs)
        one.assert_reads(channels)
    state = one.unit.getFMUstate()
    one.step(0.5, {"command.speed": -1.0, "external_force.x": 50})
    one.unit.setFMUstate(state)
    other = host()
    other.unit.setFMUstate(other.unit.deSerializeFMUstate(one.unit.serializeFMUstate(state)))
    for each in (one, other):
        each.assert_reads(early[-1])
        assert each["command.speed"] == 0.8
        for step, channels in zip(steps, late, strict=True):
            each.step(step, {"command.speed": 0.6, "command.delta_v": 0, "command.yaw_rate": -0.4})
            each.assert_reads(channels)
    assert late[-1]["external_work"] < -10 and late[-1]["x"] > 0.3


def test_fmpy_simulates_a_driveline_and_sees_units(cli):
    options = {"tracks": "band", "driveline": "double-differential"}
    written(cli, "carrier", *(word for key, value in options.items() for word in (f"--{key}", value)))
    description = fmpy.read_model_description("unit.fmu")
    units = {variable.name: variable.unit for variable in description.modelVariables}
    assert (units["command.speed"], units["external_torque.z"], units["drive_work"]) == ("m/s", "N.m", "J")
    joule = next(unit.baseUnit for unit in description.unitDefinitions if unit.name == "J")
    assert (joule.kg, joule.m, joule.s, joule.factor) == (1, 2, -2, 1)
    start = {"command.throttle": 0.6, "command.gear": 1}
    result = fmpy.simulate_fmu(
        "unit.fmu", stop_time=1.5, output_interval=0.125, start_values=start, output=["x"]
    )
    simulation = grouser.Simulation("carrier", **options)
    expected = [simulation.step(0.125, throttle=0.6, gear=1)["x"] for _ in range(12)]
    assert result["x"].tolist() == [0.0, *expected] and expected[-1] > 0.1


def test_joints_are_inputs(cli, host):
    written(cli, "flipper-robot", "--tracks", "band")
    simulation = grouser.Simulation("flipper-robot", tracks="band", external_load="start")
    joint, one = next(iter(simulation.joints)), host()
    one.step(0.2, {f"command.joint_position.{joint}": -0.3, f"command.joint_pace.{joint}": 0.5})
    one.assert_reads(simulation.step(0.2, joint_position={joint: -0.3}, joint_speed={joint: 0.5}))


def test_warnings_and_faults_reach_the_log(cli, host):
    written(cli, "robot", "--tracks", "band", "--friction", 0.1)
    one = host()
    state = one.unit.getFMUstate()

    def fails(cause, duration, inputs):
        with pytest.raises(FMICallException):
            one.step(duration, inputs)
        assert one.log[-1][0] == 3 and cause in one.log[-1][1], one.log
        one.unit.setFMUstate(state)

    fails("speed = nan", 0.1, {"command.speed": math.nan})
    fails("yaw_rate has no effect beside delta_v", 0.1, {"command.delta_v": 0.1, "command.yaw_rate": 0.1})
    fails("overturned", 3.0, {"external_torque.x": 500.0})
    assert not any("from nowhere" in text for _, text in one.log)
    one.unit.setFMUstate(one.unit.deSerializeFMUstate(one.unit.serializeFMUstate(state)[:-40]))
    fails("damaged", 0.1, {})
    assert one["warning_count"] == 0
    one.log.clear()
    for _ in range(12):
        one.step(1.0, {"command.speed": 1.0, "external_force.x": -100.0})
    assert one["warning_count"] == len(one.log)  # each comes once
    assert any(status == 1 and "speed was not held" in text for status, text in one.log), one.log


def test_a_message_reaches_the_host_as_it_is_written(cli, host):
    written(cli, "robot", "--tracks", "band")
    with zipfile.ZipFile("unit.fmu") as unit, zipfile.ZipFile("old.fmu", "w") as old:
        for name in unit.namelist():
            content = unit.read(name)
            if name.endswith("unit.json"):
                content = json.dumps(json.loads(content) | {"grouser": "5% slower"})
            old.writestr(name, content)
    assert host("old.fmu").log[0][1].startswith("Grouser 5% slower wrote this FMU")


def test_the_command_says_what_the_host_needs_and_refuses_bad_input(cli, monkeypatch):
    assert "Python 3.11 or later with Grouser" in cli("fmu", "robot", "a.fmu", "--tracks", "band").out
    for arguments, cause in (
        (("robot", "a.zip"), "ends in .fmu"),
        (("robot", "b.fmu", "--grade", "3 kg"), "--grade"),
        (("robot", "b.fmu", "--load-axes", "up"), "start, hull"),
        (("robot", "a.fmu/b.fmu", "--tracks", "band"), "check the folder"),
    ):
        outcome = cli("fmu", *arguments)
        assert outcome.status == 2 and cause in outcome.err, outcome.err
    monkeypatch.setitem(sys.modules, "pythonfmu", None)
    assert 'pip install ".[fmi]"' in cli("fmu", "robot", "b.fmu").err
    assert [path.name for path in Path().iterdir()] == ["a.fmu"]


def test_the_way_in_use_is_the_one_that_is_not_zero_or_else_the_last():
    keys = (
        "speed",
        "delta_v",
        "yaw_rate",
        "track_speed_left",
        "track_speed_right",
        "throttle",
        "brake",
        "coast",
    )
    inputs = [FmiVariable(key, "", "", key) for key in (*keys, "gear")]
    inputs += [FmiVariable(key, "", "", key, 0) for key in ("external_force", "external_torque")]
    ways = {}
    for given, expected in (
        ({}, {"speed": 0, "delta_v": 0}),
        ({"yaw_rate": 1}, {"speed": 0, "yaw_rate": 1}),
        ({"speed": 2}, {"speed": 2, "yaw_rate": 0}),
        ({"throttle": 1, "gear": 0}, {"throttle": 1, "brake": 0, "delta_v": 0, "gear": 0}),
        ({}, {"throttle": 0, "brake": 0, "delta_v": 0, "gear": "auto"}),
        ({"track_speed_left": 1}, {"track_speed_left": 1, "track_speed_right": 0}),
        ({"delta_v": 1}, {"speed": 0, "delta_v": 1}),
        ({"coast": True}, {"coast": True}),
        ({}, {"speed": 0, "delta_v": 0}),
    ):
        values = [({"gear": -2} | given).get(variable.key, 0) for variable in inputs]
        keywords, ways = keywords_of(inputs, values, ways)
        assert keywords == expected | {"external_force": [0], "external_torque": [0]}


def test_a_unit_of_the_first_format_still_runs():
    folder = Path(__file__).parents[1] / "stored" / "fmu-format-1"
    contents = read_contents(folder)
    channels = contents.new_simulation(folder).channels
    outputs = {each.key for each in contents.variables if each.start is None} - {"warning_count"}
    assert len(outputs) > 10 and outputs <= channels.keys()
