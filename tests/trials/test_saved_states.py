"""Starting a run from the final state of another."""

from pathlib import Path

import numpy as np
import pytest

import grouser

BAND = {"tracks": "band"}
WAVES = {"kind": "harmonic", "amplitude": 0.1, "wavelength": 8}


@pytest.fixture(scope="module")
def turned(tmp_path_factory):
    """Links at 4 m/s, straight again after a turn of about 40 degrees."""
    delta_v = [[0, 0], [0.2, 2], [1.2, 2], [1.4, 0]]
    run = grouser.run("carrier", "steer", speed=4, delta_v=delta_v, duration=2.5)
    assert float(run.series.yaw[-1]) > 0.5
    return run.save(tmp_path_factory.mktemp("turned"))


@pytest.fixture(scope="module")
def on_waves(tmp_path_factory):
    run = grouser.run("loader", "straight", speed=5, duration=4, ground=WAVES, soil="dry-sand")
    return run.save(tmp_path_factory.mktemp("waves"))


def test_links_start_at_the_origin_at_once_at_another_speed(turned):
    run = grouser.run("carrier", "straight", speed=8, duration=1, start_from=turned)
    assert (run.summary["status"], run.summary["tooth_skips"]) == ("ok", 0)
    # The rolling resistance has doubled, which the speed control takes a moment to make up.
    np.testing.assert_allclose(run.series.speed, 8, rtol=0.015)
    assert float(run.series.x[-1]) == pytest.approx(8, rel=0.01)
    assert float(abs(run.series.y).max()) < 0.05
    assert run.summary["energy_residual"] < 0.01


def test_a_run_on_uneven_soil_goes_on_as_if_it_had_not_ended(on_waves, tmp_path):
    options = {"ground": WAVES, "soil": "dry-sand"}
    whole = grouser.run("loader", "straight", speed=5, duration=5, **options)
    rest = grouser.run("loader", "straight", duration=1, start_from=on_waves, out=tmp_path, **options)
    for name in ("x", "z", "pitch"):  # the first run's last step is cut at another place among the ticks
        np.testing.assert_allclose(rest.series[name], whole.series[name][-201:], atol=1e-3)
    assert len(rest.ruts.depth) == pytest.approx(len(whole.ruts.depth), rel=0.01)
    assert grouser.run(tmp_path).summary["mean"] == rest.summary["mean"]


def test_uneven_ground_keeps_a_speed_that_is_too_far_off_and_says_so(on_waves):
    run = grouser.run("loader", "equilibrium", start_from=on_waves, ground=WAVES, soil="dry-sand")
    assert float(run.series.speed[0]) > 4
    assert "too far from 0 m/s" in run.summary["warnings"][0]


def test_a_state_at_rest_is_brought_to_any_speed_and_grade(tmp_path):
    found = grouser.run("carrier", "tension", tension="22 kN", out=tmp_path, **BAND).summary["result"]
    options = {"speed": -3, "grade": "10%", "duration": 1, "set": found["set"], **BAND}
    fresh = grouser.run("carrier", "straight", **options).summary
    resumed = grouser.run("carrier", "straight", start_from=tmp_path, **options).summary
    assert resumed["warnings"] == []
    for name in ("speed", "z", "track_tension_left"):
        assert resumed["mean"][name] == pytest.approx(fresh["mean"][name], rel=0.005)


def test_a_vehicle_that_is_stopped_from_a_turn_keeps_none_of_its_forces(tmp_path):
    grouser.run("carrier", "steer", speed=3, delta_v=1.5, duration=1, out=tmp_path, **BAND)
    fresh, stopped = (
        grouser.run("carrier", "equilibrium", duration=0.1, start_from=state, **BAND).summary["result"]
        for state in (None, tmp_path)
    )
    # The band's internal friction holds a little. In the turn the outer idler bears half as much again.
    assert stopped["wheel_loads"] == pytest.approx(fresh["wheel_loads"], rel=0.02)


def test_a_run_that_replaces_the_one_it_started_from_can_be_repeated(tmp_path):
    options = {"duration": 0.5, "out": tmp_path}
    grouser.run("loader", "steer", **options)
    second = grouser.run("loader", "straight", start_from=tmp_path, **options)
    assert grouser.run(tmp_path).summary["mean"] == second.summary["mean"]


def test_a_driveline_takes_over_a_spun_up_band_from_the_command_line(cli):
    assert cli("run", "carrier", "spin-up", "--tracks", "band", "--speed", "6", "--out", "a").status == 0
    options = ("--tracks", "band", "--driveline", "double-differential", "--duration", "1", "--json")
    summary = cli("run", "carrier", "straight", "--start-from", "a", *options).json
    assert summary["mean"]["speed"] == pytest.approx(6, rel=0.02)  # the saved speed, unless another is given
    assert cli("run", "a", "--out", "b").status == 0


def test_a_state_that_does_not_fit_is_refused(turned, on_waves, tmp_path):
    grouser.Simulation("loader").snapshot().save(tmp_path / "snapshot.npz")
    (tmp_path / "cut.npz").write_bytes((turned / "state.npz").read_bytes()[:5000])
    waves = {"start_from": on_waves, "ground": WAVES, "soil": "dry-sand"}
    for vehicle, trial, options, remedy in (
        ("heavy", "straight", {"start_from": turned}, 'vehicle.name is "carrier" in the saved state'),
        ("carrier", "straight", {"start_from": turned, **BAND}, "give the same tracks"),
        ("carrier", "straight", {"start_from": turned, "soil": "clay"}, "give the same soil"),
        ("carrier", "tension", {"start_from": turned}, "no effect"),
        ("loader", "straight", waves | {"ground": None}, "give the same ground"),
        ("loader", "drawbar", waves, "starts at the origin"),
        ("loader", "straight", {"start_from": tmp_path}, "has no state.npz"),
        ("loader", "straight", {"start_from": tmp_path / "nothing"}, "no such file"),
        ("loader", "straight", {"start_from": tmp_path / "cut.npz"}, "damaged"),
        ("loader", "straight", {"start_from": tmp_path / "snapshot.npz"}, "taken of a simulation"),
    ):
        with pytest.raises(grouser.InputError, match=remedy):
            grouser.run(vehicle, trial, **options)


def test_a_stored_state_still_starts_its_run():
    """It was saved by a spin-up to 5 m/s."""
    folder = Path(__file__).parents[1] / "stored"
    scenario = folder / "from-state-format-1.toml"
    assert float(grouser.run(scenario).series.speed[0]) == pytest.approx(7, rel=0.01)
