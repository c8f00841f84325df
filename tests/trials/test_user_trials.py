"""Trials that users write as Python functions."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

import grouser
from grouser.trials.registry import TRIALS

EXAMPLE = Path(__file__).parents[2] / "examples/emergency_stop.py"


@pytest.fixture(autouse=True)
def forget_trials():
    built_in = dict(TRIALS)
    yield
    TRIALS.clear()
    TRIALS.update(built_in)


def test_the_example_stops_as_coulomb_friction_says_and_its_folder_repeats(cli):
    options = ("--speed", "36 km/h", "--set", "reaction_time=300 ms", "--friction", "0.3", "--tracks", "band")
    first = cli(
        "run", "carrier", "emergency-stop", "--plugin", EXAMPLE, *options, "--out", "a", "--json"
    ).json
    result = first["result"]
    assert result["stopping_distance"] - result["braking_distance"] == pytest.approx(3, rel=0.01)
    # The tracks take a few hundredths of a second to lock, and the air helps.
    assert result["braking_distance"] == pytest.approx(10**2 / (2 * 0.3 * 9.81), rel=0.03)
    assert "Speed while braking" in Path("a/curves.csv").read_text()
    assert "stopping distance" in Path("a/report.html").read_text()
    assert grouser.run("a").summary["result"] == result
    assert "emergency-stop" in cli("list", "trials", "--plugin", EXAMPLE).out


def test_without_its_plugin_the_trial_is_refused_with_that_remedy(cli):
    assert "--plugin" in cli("run", "carrier", "emergency-stop").err


def test_the_record_and_each_step_are_those_of_a_built_in_trial_and_a_simulation():
    seen = []

    def cruise(simulation, speed=3.0):
        seen.extend(simulation.step(0.1, speed=speed) for _ in range(5))

    own = grouser.run("carrier", cruise, tracks="band")
    built_in = grouser.run("carrier", "straight", speed=3, duration=0.5, tracks="band")
    np.testing.assert_allclose(own.series.wheel_load_left, built_in.series.wheel_load_left, rtol=1e-6)
    simulation = grouser.Simulation("carrier", speed=3, tracks="band")
    for channels in seen:
        expected = simulation.step(0.1)
        assert channels["x"] == pytest.approx(expected["x"])
        # A peak may be from up to a sample before the step.
        np.testing.assert_allclose(
            channels["wheel_load_peak_left"], expected["wheel_load_peak_left"], rtol=0.01
        )


def test_parameters_arrive_and_results_leave_in_si():
    def probe(simulation, push="2 kN", rate="1 kN/mm", count=2, share=0.5, label="a", is_on=False):
        return {
            "given": repr((push, rate, count, share, label, is_on)),
            "pace": (np.float64(36), "km/h"),
            "found": np.True_,
            "nothing": (None, "m"),
        }

    result = grouser.run("quarter-car", probe, push="1 lbf", count=3, share="20%").summary["result"]
    assert result["given"] == repr((4.4482216152605005, 1e6, 3, 0.2, "a", False))
    assert (result["pace"], result["found"], result["nothing"]) == (pytest.approx(10), True, None)
    for options, remedy in (
        ({"push": "1 m"}, "wrong kind"),
        ({"count": 1.5}, "whole"),
        ({"puss": 1}, "'push'"),
    ):
        with pytest.raises(grouser.InputError, match=remedy):
            grouser.run("quarter-car", probe, **options)


@pytest.mark.parametrize(
    ("options", "cause"), [({"duration": 1}, "duration"), ({"until": "time >= 1"}, "finish")]
)
def test_a_function_that_never_ends_is_ended(options, cause):
    def forever(simulation):
        while True:
            simulation.step(0.3)

    summary = grouser.run("quarter-car", forever, **options).summary
    assert (summary["status"], summary["simulated_time"]) == ("ok", 1)
    assert f"ended by its {cause}" in summary["warnings"][0]


def test_a_fault_is_the_runs_status_and_the_function_may_still_report():
    def push_on(simulation):
        try:
            simulation.step(20, speed=1)
        except grouser.Stopped as stopped:
            return {"gave_up": (stopped.time, "s")}

    summary = grouser.run("loader", push_on, friction=0).summary
    assert (summary["status"], summary["result"]) == ("stuck", {"gave_up": summary["stop"]["time"]})


def test_ctrl_c_keeps_the_record(tmp_path):
    def impatient(simulation):
        simulation.step(0.5)
        os.kill(os.getpid(), signal.SIGINT)
        simulation.step(100)

    with pytest.raises(KeyboardInterrupt):
        grouser.run("quarter-car", impatient, out=tmp_path)
    assert '"interrupted"' in (tmp_path / "summary.json").read_text()


def test_an_exception_shows_the_users_line_and_keeps_the_record(cli):
    Path("p.py").write_text("import grouser\n@grouser.trial\ndef oops(s):\n    s.step(0.5)['sped']\n")
    outcome = cli("run", "quarter-car", "oops", "--plugin", "p.py", "--out", "a", "--json")
    assert (outcome.status, outcome.json["status"], outcome.json["simulated_time"]) == (2, "failed", 0.5)
    assert 'p.py", line 4' in outcome.err
    assert "KeyError: 'sped'" in outcome.err


@pytest.mark.parametrize(
    ("source", "remedy"),
    [
        ("def straight(s): pass", "rename the function"),
        ("def f(): pass", "first parameter is the simulation"),
        ("def f(s): yield", "plain function"),
        ("def f(s, load): pass", "a default"),
        ("def f(s, soil=1): pass", "'soil' is taken"),
        ("def f(s, load=None): pass", "give a number"),
        ("def f(s, load='1 foo'): pass", "not a known unit"),
        ("def f(s): return 3", "return a dictionary"),
        ("def f(s): return {'a': [1, 2]}", "for a curve"),
        ("def f(s): return {'a': {'x': [1, 2], 'y': [1]}}", "all of one length"),
        ("def f(s): s.restore(s.snapshot())", "cannot go back in time"),
    ],
)
def test_a_function_that_cannot_be_a_trial_is_refused(source, remedy):
    names = {}
    exec(source, {}, names)
    with pytest.raises(grouser.InputError, match=remedy):
        grouser.run("quarter-car", *names.values())
