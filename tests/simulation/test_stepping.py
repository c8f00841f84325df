"""The user's own loop, and what happens when things go wrong."""

import math

import numpy as np
import pytest
from vehicles import plain

import grouser

WALL = {"kind": "step", "at": 3, "height": 3}


def test_a_restored_snapshot_repeats_bit_for_bit_in_another_simulation():
    def drive(simulation):
        return [simulation.step(0.02, speed=3 + index / 20, delta_v=0.5) for index in range(25)]

    ground = {"kind": "harmonic", "amplitude": 0.05, "wavelength": 3}
    first, second = (grouser.Simulation("carrier", speed=3, ground=ground) for _ in range(2))
    first.step(2.013)
    saved = first.snapshot()
    expected = drive(first)
    for simulation in (first, second):
        simulation.restore(saved)
        np.testing.assert_equal(drive(simulation), expected)
    assert first.time == pytest.approx(2.513, abs=first._model.step / 2)  # the nearest whole step
    with pytest.raises(grouser.InputError, match="same arguments"):
        grouser.Simulation("carrier").restore(saved)


def test_a_bad_command_is_refused_and_leaves_the_state_alone():
    simulation = grouser.Simulation("robot")
    before = simulation.snapshot()
    for commands in (
        {"speed": math.nan},
        {"speed": 1, "delta_v": "1 kg"},
        {"speed": 1e3},
        {"speed": 1, "coast": True},
        {"coast": "no"},
    ):
        with pytest.raises(grouser.InputError):
            simulation.step(0.02, **commands)
    np.testing.assert_equal(simulation.snapshot().arrays, before.arrays)


def test_random_full_range_commands_leave_the_track_whole():
    simulation, random = grouser.Simulation("carrier"), np.random.default_rng(2)
    for _ in range(80):
        channels = simulation.step(
            random.choice([0.001, 0.02, 0.5, 1.0]), speed=random.uniform(-8, 8), delta_v=random.uniform(-3, 3)
        )
        assert max(channels["joint_gap_peak_left"], channels["joint_gap_peak_right"]) < 0.003
    assert abs(channels["energy_imbalance"]) < 0.01 * channels["drive_work"]


def test_skipped_teeth_are_counted():
    """A slack track on low teeth cannot hold a grade. The count is the turning that the track did not follow."""
    track = {
        "sprocket": {"tooth_height": 0.02, "pressure_angle": "35 deg"},
        "idler": {"preload": 0, "stiffness": 1e5},
    }
    simulation = grouser.Simulation(plain(track | {"tension": "8 kN"}))
    model = simulation._model

    def lead():
        """Of each sprocket over its track, in teeth."""
        leads = []
        for track in model.running_gear.tracks:
            body = track.design.wheels[0].body
            behind = model.tree.motions["position"][body] - 0.25 * model.tree.rotation(0)[:, 0]
            leads.append(
                [
                    np.argmin(np.linalg.norm(track.links["position"] - behind, axis=1)),
                    model.tree.motions["travel"][body],
                ]
            )
        return np.array(leads)

    samples = [lead()]
    for index in range(400):
        simulation.step(0.01, speed=-4 if index < 150 else 0)
        samples.append(lead())
    links, angles = np.moveaxis(samples, 2, 0)
    links = np.unwrap(links, period=len(model.running_gear.tracks[0].links), axis=0)
    lost = np.abs((links[-1] - links[0]) - (angles[-1] - angles[0]) * 11 / (2 * math.pi)).sum()
    assert lost > 3
    assert simulation.tooth_skips >= lost - 2  # the nearest link is known to within one on each side


@pytest.mark.parametrize(
    ("status", "part", "vehicle", "options"),
    [
        (
            "overturned",
            "hull",
            plain(hull={"centre": [0, 0, 2.2]}),
            {"speed": 10, "delta_v": 2.5, "friction": 1.5},
        ),
        ("derailed", "link", plain({"contact": {"guide_stiffness": 2e4}}), {"speed": 4, "delta_v": 3}),
        (
            "stuck",
            "vehicle",
            "carrier",
            {"speed": 0.5, "delta_v": 0, "friction": 0.4, "ground": {"obstacles": [WALL]}},
        ),
    ],
)
def test_a_fault_is_named_with_its_time_and_part_and_the_record_is_kept(status, part, vehicle, options):
    run = grouser.run(vehicle, "steer", duration=20, **options)
    stop = run.summary["stop"]
    assert (run.summary["status"], part in stop["part"]) == (status, True)
    assert stop["time"] - 0.006 <= run.series.time[-1] <= stop["time"] < 20
    assert all(np.isfinite(values).all() for values in run.series.data_vars.values())


@pytest.mark.parametrize("step_scale", [2, 3, 4, 6])
def test_a_divergence_points_to_the_links_even_once_it_has_spread_to_the_hull(step_scale):
    run = grouser.run("carrier", "steer", speed=5, step_scale=step_scale)
    stop = run.summary["stop"]
    assert run.summary["status"] == "diverged"
    assert "link" in stop["reason"] and "hull" not in stop["reason"]
    # The last sample is at most one interval before the last sound tick, and the stop is at the tick after that.
    assert stop["time"] - 0.005 - 0.0025 <= run.series.time[-1] <= stop["time"]
    assert all(np.isfinite(values).all() for values in run.series.data_vars.values())


def test_the_end_of_a_profile_ends_the_run(tmp_path):
    (tmp_path / "short.irr").write_text("0 0\n12 0.01")
    run = grouser.run("carrier", "straight", speed=5, ground=tmp_path / "short.irr")
    assert run.summary["status"] == "off_terrain"
    # A point in the air asks again only when it has moved by its height. The belly's front edge is 2.05 m ahead and
    # 0.45 m up, so the ticks decide where in that stretch the end is seen.
    assert 12 - 2.25 - 0.15 < run.series.x[-1] < 12 - 2.05 + 0.45
    run = grouser.run("carrier", "straight", speed=5, ground=tmp_path / "short.irr", joint_filter=False)
    assert run.summary["status"] == "off_terrain"
    assert run.series.x[-1] == pytest.approx(12 - 2.25, abs=0.15)  # the nose is that far ahead


def test_a_stopped_simulation_says_so_until_it_is_restored():
    simulation = grouser.Simulation(plain({"contact": {"guide_stiffness": 2e4}}), speed=4)
    saved = simulation.snapshot()
    for _ in range(2):
        with pytest.raises(grouser.Stopped, match="derailed at"):
            simulation.step(10, delta_v=3)
    simulation.restore(saved)
    assert simulation.step(0.1)["speed"] == pytest.approx(4, rel=0.01)


def test_a_model_whose_clock_stands_still_is_refused_and_not_stepped_for_ever():
    simulation = grouser.Simulation("quarter-car")
    simulation._stepper.model.clock["is_running"] = 0  # as before it has settled
    with pytest.raises(RuntimeError, match="clock stands still"):
        simulation._stepper.run(1)
