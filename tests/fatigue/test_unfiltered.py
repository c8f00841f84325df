"""The parts of forces as channels, the record without the filter, and tables of channels."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from pytest import approx

import grouser
from grouser.files import limits

ROUGH = {"ground": {"roughness": {"iso_class": "E"}}}
CAR = {"speed": 8, "duration": 1} | ROUGH
PINS = ["pin_force_left", "pin_normal_force_left", "pin_friction_force_left"]
ELEMENTS = ["element_torque", "element_spring_torque", "element_damper_torque", "element_angle"]
CHANGES = {"stiffness": 1e4, "damping": 300, "bump_travel": 0.02}


@pytest.fixture(scope="module")
def links():
    changes = {f"vehicle.track.suspension.0.{key}": value for key, value in CHANGES.items()}
    channels = [*PINS, *ELEMENTS, "link_tension_left"]
    return grouser.run(
        "carrier", "straight", speed=8, duration=1.5, unfiltered=channels, set=changes, **ROUGH
    )


def test_a_bars_parts_follow_its_angle_and_its_rate(links):
    bar = links.unfiltered.sel(rotary_element="left.suspension1.bar")
    angle, step = bar.element_angle.values, links.summary["step"]
    assert np.ptp(bar.element_spring_torque.values + 1e4 * angle) < 1e-5
    assert bar.element_damper_torque.values[1:] == approx(-300 * np.diff(angle) / step, abs=1e-5)


def test_the_parts_add_up_and_a_stop_has_both(links):
    series = links.series
    parts = series.element_spring_torque + series.element_damper_torque
    assert float(abs(parts - series.element_torque).max()) < 0.01  # of single precision, on up to 1e5
    stop = series.sel(rotary_element="left.suspension1.stop")
    assert stop.element_spring_torque.min() < -100 and abs(stop.element_damper_torque).max() > 100


def test_a_pins_parts_are_those_of_its_force(links):
    force, normal, friction = (links.unfiltered[name].values for name in PINS)
    assert np.hypot(normal, friction) == approx(force, abs=1e-5)
    assert (friction / np.maximum(normal, 1.0)).max() == approx(0.2)  # the teeth's friction


def test_the_record_of_every_step_holds_the_peaks_that_the_filter_takes_out(links):
    record, series = links.unfiltered, links.series
    assert np.diff(record.time) == approx(links.summary["step"])
    assert float(record.link_tension_left.max()) == approx(
        float(series.link_tension_peak_left.max()), rel=1e-6
    )
    assert record.pin_force_left.max() > series.pin_force_left.max()


def test_a_lower_rate_picks_steps_and_averages_nothing():
    channels = ["acceleration_z", "x", "wheel_load"]
    whole = grouser.run("quarter-car", "straight", unfiltered=channels, **CAR)
    rate = 1 / (3.5 * whole.summary["step"])
    thinned = grouser.run("quarter-car", "straight", unfiltered=channels, unfiltered_rate=rate, **CAR)
    for name in ("time", *channels):
        assert thinned.unfiltered[name].values == approx(whole.unfiltered[name].values[2::3], rel=1e-12)
    assert whole.unfiltered.x.values[[0, -1]] == approx(whole.series.x.values[[0, -1]], abs=0.03)


def test_a_rate_beyond_the_steps_draws_a_warning():
    run = grouser.run("quarter-car", "straight", unfiltered="speed", unfiltered_rate="1 MHz", **CAR)
    assert any("which is every step" in warning for warning in run.summary["warnings"])


def test_the_record_keeps_to_its_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNFILTERED_NUMBERS", 200)
    with pytest.raises(grouser.InputError, match="past the limit of 200"):
        grouser.run("quarter-car", "straight", unfiltered="speed", **CAR)
    run = grouser.run("quarter-car", "straight", unfiltered="speed", speed=8, distance=20)
    assert len(run.unfiltered.time) == 100
    assert any("reached its limit" in warning for warning in run.summary["warnings"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"unfiltered": "wheel_lod"}, "wheel_load"),
        ({"unfiltered": "speed[1]"}, "remove the brackets"),
        ({"unfiltered": "wheel_load[none]"}, "has no 'none'"),
        ({"unfiltered": "wheel_load_peak"}, "choose the load itself"),
        ({"unfiltered": "speed, x"}, "no channel's name"),
        ({"unfiltered_rate": 100}, "no effect without unfiltered"),
    ],
)
def test_a_bad_choice_is_refused(keys, words):
    with pytest.raises(grouser.InputError, match=words):
        grouser.run("quarter-car", "straight", **keys)


def test_an_export_has_a_column_for_each_part(links, tmp_path):
    path = links.export(tmp_path / "a.csv", "pin_force_left[3]", "element_angle", unfiltered=True)
    table = pandas.read_csv(path)
    assert list(table)[:3] == [
        "time [s]",
        "pin_force_left[3] [N]",
        "element_angle[left.suspension1.bar] [rad]",
    ]
    assert table.iloc[:, 1].to_numpy() == approx(
        links.unfiltered.pin_force_left.sel(pin_left=3).values, rel=1e-11
    )
    assert len(pandas.read_csv(links.export(path, "speed"))) == len(links.series.time)


def test_the_command_exports_either_record(cli):
    wheel = "wheel_load[axle1.left_wheel]"
    cli(
        "run",
        "truck",
        "straight",
        "--duration",
        0.2,
        "--unfiltered",
        wheel,
        "--unfiltered",
        "z",
        "--out",
        "run",
    )
    fast = cli("export", "run", "a.csv", "--unfiltered", "--json").json
    assert list(pandas.read_csv("a.csv")) == ["time [s]", f"{wheel} [N]", "z [m]"]
    assert fast["sample_rate"] > 200
    assert "5 columns and 41 rows at 200 Hz, filtered" in cli("export", "run", "a.csv", "wheel_load").out
    Path("mine.csv").write_text("a,b\n")
    for arguments, words in (
        (("mine.csv",), "give a new file"),
        (("a.txt",), "ends in .csv"),
        (("a.csv", "speed", "--unfiltered"), "no channel 'speed'"),
    ):
        outcome = cli("export", "run", *arguments)
        assert outcome.status == 2 and words in outcome.err
