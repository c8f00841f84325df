"""Cycles of real runs, against the `rainflow` package on the record of every step."""

import numpy as np
import pytest
import rainflow
from pytest import approx

import grouser
from grouser.results.answer import shown_figures
from grouser.scenario.run import answer_of, units_of

ROUGH = {"ground": {"roughness": {"iso_class": "E"}}}
BAND = {"tracks": "band", "speed": 8, "duration": 3, "fatigue": True} | ROUGH


def assert_counted(run, label, histories):
    """`histories` has a column for each member of the part."""
    part = run.fatigue.sel(part=label)
    columns = np.asarray(histories).reshape(len(histories), -1).T
    cycles = np.array([cycle[:3] for column in columns for cycle in rainflow.extract_cycles(column.tolist())])
    sizes, means, counts = cycles[cycles[:, 0] > 0].T
    edges = [
        np.append(m - (m[1] - m[0]) / 2, m[-1] + (m[1] - m[0]) / 2)
        for m in (part["range"].values, part["mean"].values)
    ]
    matrix = np.histogram2d(sizes, means, edges, weights=counts)[0]
    assert matrix.sum() == counts.sum() > 0
    assert np.array_equal(np.round(2 * part.cycles.values * len(columns)), 2 * matrix)
    exact = (counts @ sizes**5 / len(columns) / run.fatigue.distance) ** 0.2  # one reference cycle a metre
    assert float(part.equivalent_load) == approx(exact, rel=5e-4)  # the fine bins' bound at this slope


@pytest.fixture(scope="module")
def links():
    channels = ["pin_force_left", "link_tension_right", "wheel_load_left", "sprocket_torque_left"]
    channels += ["element_spring_torque", "element_spring_force"]
    return grouser.run(
        "carrier", "straight", speed=8, duration=1.5, fatigue=True, unfiltered=channels, **ROUGH
    )


def test_links_have_the_packages_counts(links):
    record = links.unfiltered
    assert_counted(links, "pin_force[left]", record.pin_force_left)
    assert_counted(links, "link_tension[right]", record.link_tension_right)
    assert_counted(links, "shaft_torque[left]", record.sprocket_torque_left)
    for wheel in record.wheel_left.values:
        assert_counted(links, f"wheel_load[{wheel}]", record.wheel_load_left.sel(wheel_left=wheel))
    bar, tensioner = "left.suspension2.bar", "right.idler.tensioner"
    assert_counted(links, f"spring_torque[{bar}]", record.element_spring_torque.sel(rotary_element=bar))
    force = record.element_spring_force.sel(linear_element=tensioner)
    assert_counted(links, f"tensioner_force[{tensioner}]", force)


def test_the_result_has_the_worst_part_of_each_load_in_its_own_unit(links):
    result, parts = links.summary["result"], links.fatigue.equivalent_load.to_series()
    assert (result["fatigue_slope"], result["fatigue_cycles"]) == (5, 1000)
    assert result["equivalent_load"] == parts.groupby(lambda label: label.partition("[")[0]).max().to_dict()
    assert not any(".stop" in label for label in parts.index)
    units = units_of(links)
    assert [units[f"result.equivalent_load.{load}"] for load in ("pin_force", "spring_torque")] == [
        "N",
        "N m",
    ]
    (figure,) = (figure for figure in shown_figures(answer_of(links)) if figure.name == "equivalent_load")
    assert {entry.name: entry.unit for entry in figure.entries(False)}[
        "equivalent_load: shaft_torque"
    ] == "N m"
    assert any("went round only 1.2 times" in warning for warning in links.summary["warnings"])


def test_the_filter_across_the_joints_keeps_to_what_its_note_says(links):
    exact = grouser.run(
        "carrier", "straight", speed=8, duration=1.5, fatigue=True, joint_filter=False, **ROUGH
    )
    assert "up to 5%" in links.summary["notes"][0] and "up to 5%" not in str(exact.summary.get("notes"))
    assert "to size a wheel" in exact.summary["notes"][0]
    for load in ("pin_force", "link_tension"):
        filtered, unfiltered = (run.summary["result"]["equivalent_load"][load] for run in (links, exact))
        assert filtered == approx(unfiltered, rel=0.05)


def test_counting_changes_nothing_else(links):
    plain = grouser.run("carrier", "straight", speed=8, duration=1.5, **ROUGH)
    assert plain.series.identical(links.series)
    assert plain.fatigue is None and plain.unfiltered is None
    assert "equivalent_load" not in plain.summary["result"]


@pytest.mark.parametrize("end", [{"duration": 0.5}, {"distance": 4.1}])
def test_the_sample_rate_changes_no_cycle(end):
    usual, *others = (
        grouser.run("carrier", "straight", speed=8, fatigue=True, sample_rate=rate, **end, **ROUGH).fatigue
        for rate in (200, 3, 1000)
    )
    assert all(usual.identical(other) for other in others)


def test_a_record_with_more_samples_than_ticks_still_filters_every_step():
    options = {"speed": 8, "duration": 0.3, "sample_rate": 1000, "unfiltered": "acceleration_z"}
    run = grouser.run("carrier", "straight", fatigue=True, **options, **ROUGH)
    steps, series = run.unfiltered, run.series.isel(time=slice(3, -3))
    offsets = 1000 * (steps.time.values - steps.time.values[0] / 2 - series.time.values[:, None])  # samples
    weights = np.where(abs(offsets) < 3, np.polyval([0.16, 0.5, 0.34], np.cos(np.pi * offsets / 3)), 0.0)
    exact = weights @ steps.acceleration_z.values / weights.sum(axis=1)
    # The window is taken at the middle of each reading's two or three steps. Readings at the ticks alone miss by more.
    assert np.std(series.acceleration_z.values - exact) < 0.03 * np.std(exact)


@pytest.mark.parametrize("fatigue", [False, True])
def test_no_sample_is_without_its_peak(fatigue):
    series = grouser.run("carrier", "straight", duration=0.1, sample_rate=1000, fatigue=fatigue).series
    assert (series.link_tension_peak_left[:-1] >= series.track_tension_left[:-1]).all()


def test_the_two_pins_of_a_link_are_parts_of_their_own():
    run = grouser.run("heavy", "straight", speed=8, duration=0.3, fatigue=True, unfiltered="pin_force_left")
    assert_counted(run, "pin_force[left.front]", run.unfiltered.pin_force_left[:, ::2])
    assert_counted(run, "pin_force[left.rear]", run.unfiltered.pin_force_left[:, 1::2])


def test_a_load_that_rests_on_one_cycle_is_named():
    def notes(ground):
        options = {"speed": 5, "distance": 50, "ground": ground, "fatigue": True}
        return " ".join(grouser.run("quarter-car", "straight", **options).summary.get("notes", ()))

    wave = {"kind": "harmonic", "amplitude": 0.02}
    assert "over half of the damage in wheel_load, spring_force" in notes(wave | {"wavelength": 50})
    assert "over half" not in notes(wave | {"wavelength": 10})


def test_a_band_and_its_driveline_have_the_packages_counts():
    channels = ["track_tension_left", "wheel_load_right", "sprocket_torque_right", "engine_torque"]
    run = grouser.run("carrier", "straight", driveline="clutch-brake", unfiltered=channels, **BAND)
    record = run.unfiltered
    assert "pin_force" not in run.summary["result"]["equivalent_load"]
    assert_counted(run, "track_tension[left]", record.track_tension_left)
    assert_counted(run, "shaft_torque[right]", record.sprocket_torque_right)
    assert_counted(run, "driveline_torque[engine]", record.engine_torque)
    for wheel in record.wheel_right.values:
        assert_counted(run, f"wheel_load[{wheel}]", record.wheel_load_right.sel(wheel_right=wheel))


def test_tires_have_the_packages_counts():
    run = grouser.run(
        "truck", "straight", speed=8, duration=2, fatigue=True, unfiltered="wheel_load", **ROUGH
    )
    for wheel in run.unfiltered.wheel.values:
        assert_counted(run, f"wheel_load[{wheel}]", run.unfiltered.wheel_load.sel(wheel=wheel))


def test_a_locked_differential_winds_the_shafts_up():
    """In a turn on a road it makes the wheels slide, so their shafts bear far more than the drive's torque."""

    def largest(differential):
        changes = {"vehicle.wheels.differential": differential}
        run = grouser.run("truck", "steer", speed=2, steering=0.8, duration=3, fatigue=True, set=changes)
        return float(run.fatigue.largest_range[run.fatigue.part.str.startswith("shaft_torque")].max())

    assert largest("locked") > 3 * largest("open")


def test_a_spring_that_swings_as_a_sine_has_the_closed_form():
    """A quarter car on a long wave has one cycle in each, of the range that the record shows."""
    ground = {"kind": "harmonic", "amplitude": 0.02, "wavelength": 5}
    options = {"speed": 5, "distance": 500, "ground": ground, "fatigue_slope": 3, "fatigue_cycles": 200}
    run = grouser.run("quarter-car", "straight", fatigue=True, **options)
    swing = float(np.ptp(run.series.element_spring_force.values[-1000:], axis=0).max())
    # The first few of the hundred cycles are those of the start.
    assert run.summary["result"]["equivalent_load"]["spring_force"] == approx(swing, rel=0.02)


def test_a_pivot_has_no_load_per_km():
    run = grouser.run("carrier", "steer", speed=0, delta_v=1, duration=10, tracks="band", fatigue=True)
    result = run.summary["result"]
    assert set(result["equivalent_load"].values()) == {None}
    assert any("no equivalent load per km" in warning for warning in run.summary["warnings"])
    part = run.fatigue.sel(part="shaft_torque[left]")
    each_second = float((part.fine_cycles * part.fine_range**5).sum() / 10) ** 0.2
    assert float(part.equivalent_load) == approx(each_second)
    assert result["hourly_equivalent_load"]["shaft_torque"] >= float(part.equivalent_load) > 0


def test_a_very_short_drive_has_a_load_per_km_and_a_warning():
    summary = grouser.run("carrier", "straight", **BAND | {"duration": 0.2}).summary
    assert summary["result"]["equivalent_load"]["wheel_load"] > 0
    assert any("cannot stand for a km" in warning for warning in summary["warnings"])


def test_a_diverged_run_has_no_figures():
    run = grouser.run("robot", "straight", duration=1, step_scale=3, fatigue=True)
    assert run.summary["status"] == "diverged"
    assert run.fatigue is None and "equivalent_load" not in run.summary["result"]


def test_a_loop_of_ones_own_is_counted():
    def swerving(simulation):
        for step in range(100):
            simulation.step(0.02, speed=5, delta_v=np.sin(step / 10))

    run = grouser.run("carrier", swerving, tracks="band", fatigue=True, unfiltered="sprocket_torque_left")
    assert_counted(run, "shaft_torque[left]", run.unfiltered.sprocket_torque_left)
    assert run.fatigue.duration == approx(2)


def test_a_search_gives_the_cycles_of_the_attempt_that_it_keeps():
    run = grouser.run("quarter-car", "half-round", lowest=2, highest=8, resolution=2, fatigue=True)
    assert len(run.summary["attempts"]) > 1
    assert run.fatigue.duration == approx(run.summary["simulated_time"], abs=0.01)


def test_a_run_from_a_saved_state_counts_anew(tmp_path):
    first = grouser.run("carrier", "straight", out=tmp_path, **BAND)
    run = grouser.run("carrier", "straight", start_from=tmp_path, unfiltered="track_tension_left", **BAND)
    assert run.fatigue.distance == approx(first.fatigue.distance, rel=0.02)
    assert_counted(run, "track_tension[left]", run.unfiltered.track_tension_left)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: grouser.Simulation("robot", fatigue=True), "belongs to a recorded run"),
        (lambda: grouser.World(fatigue=True), "belongs to a recorded run"),
        (lambda: grouser.World().add("robot", unfiltered="speed"), "belongs to a recorded run"),
        (lambda: grouser.run("hoist", fatigue=True), "no effect on a rig"),
        (lambda: grouser.run("robot", "straight", fatigue_slope=3), "no effect without fatigue"),
        (lambda: grouser.run("robot", "straight", fatigue=True, fatigue_slope=-5), "at least 1"),
        (lambda: grouser.run("robot", "straight", fatigue=5), "true or false"),
    ],
)
def test_what_cannot_be_counted_is_refused(make, words):
    with pytest.raises(grouser.InputError, match=words):
        make()
