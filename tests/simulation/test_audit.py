"""Whatever the audit finds reaches a run, a simulation, a world and the environments alike."""

import gymnasium
import numpy as np
import pytest
from pytest import approx
from terrain_files import write_tiff

import grouser
import grouser.gym
from grouser.contact import ground as ground_module
from grouser.contact.firm import press_firm_ground
from grouser.contact.probes import Patch
from grouser.engine import setup
from grouser.engine.audit.unused_keys import OF_LINKS
from grouser.files import library
from grouser.files.cautions import warn
from grouser.numerics.compiling import kernel, routine
from grouser.numerics.intrinsics import part
from grouser.numerics.values import Vec
from grouser.numerics.vectors import dot
from grouser.running_gear.track.spec import GENERATED_TOOTH_KEYS

NAME = "Grouser/FollowRoute-v0"
BAND = {"tracks": "band"}
TOP_SPEED = 5.0  # m/s, of the environment's full action


def split(options):
    """The options of the world, and those of its vehicle."""
    of_world = {key: value for key, value in options.items() if key in ("ground", "soil", "friction")}
    return of_world, {key: value for key, value in options.items() if key not in of_world}


def everywhere(vehicle, speed, duration, **options):
    """The warnings of each interface as one text, after the vehicle was told to go at this speed for so long."""
    run = grouser.run(vehicle, "straight", speed=speed, duration=duration, **options)
    simulation = grouser.Simulation(vehicle, **options)
    simulation.step(duration, speed=speed)
    of_world, of_vehicle = split(options)
    world = grouser.World(**of_world)
    number = world.add(vehicle, **of_vehicle)
    world.step(duration, speed=speed)
    course = {"vehicle": vehicle, "ground": "flat", "soil": "firm", "spread": 0} | options
    single, vector = gymnasium.make(NAME, **course), gymnasium.make_vec(NAME, 2, **course)
    single.reset(seed=0)
    vector.reset(seed=0)
    action = np.array([speed / TOP_SPEED, 0.0])
    for _ in range(round(duration / 0.1)):
        info, infos = single.step(action)[4], vector.step(np.array([action, action]))[4]
    found = {
        "run": run.summary["warnings"],
        "simulation": simulation.warnings,
        "world": world.warnings[number],
        "environment": info["warnings"],
        "vector": infos["warnings"][1],
    }
    assert all(type(texts) is list for texts in found.values()) and infos["_warnings"].all()
    return {name: " ".join(texts) for name, texts in found.items()}


def lacking(text, found):
    return {name: warnings for name, warnings in found.items() if text not in warnings}


sound_law = routine(press_firm_ground._function)


@routine
def push_along(patch, first, count, step, booked_share):
    """The ground pushes ahead harder than its friction can hold, once the settling is over."""
    sound_law(patch, first, count, step)
    if not patch.conditions.is_levelled:
        for probe in part(patch.probes, first, count):
            push = Vec(1.2 * probe.load, 0.0, 0.0)
            probe.force += push
            probe.loss -= booked_share * dot(push, probe.velocity) * step


@kernel
def law_that_books_its_gain(patch: Patch, first: int, count: int, step: float) -> None:
    push_along(patch, first, count, step, 1.0)


@kernel
def law_that_hides_its_gain(patch: Patch, first: int, count: int, step: float) -> None:
    push_along(patch, first, count, step, 0.0)


@pytest.mark.parametrize(
    ("law", "text"),
    [(law_that_books_its_gain, "loss_ground fell"), (law_that_hides_its_gain, "came from nowhere")],
)
def test_a_ground_law_that_makes_energy_is_reported_everywhere(monkeypatch, law, text):
    monkeypatch.setattr(ground_module, "press_firm_ground", law)
    assert not lacking(text, everywhere("robot", 0.0, 0.3))


def ledge(height, aside):
    return {"obstacles": [{"kind": "step", "at": 5, "height": height, "across": [aside, 50]}]}


def gains_or_warns(step, read, weight, steps):
    """Energy may appear only with a warning. The gain is worked out from the channels, apart from the audit."""
    gains = []
    for _ in range(steps):
        step()
        channels, warnings = read()
        gains.append(-channels["energy_imbalance"] - channels["loss_ground"])
    gain = np.max(gains - np.minimum.accumulate(gains))
    return gain < 0.05 * weight or any("from nowhere" in warning for warning in warnings)


def test_a_tire_that_is_lifted_onto_a_ledge_gains_nothing_unwarned():
    simulation = grouser.Simulation("loader", speed=3, ground=ledge(0.5, 2.5))
    weight = simulation.channels["ground_force"]
    assert gains_or_warns(
        lambda: simulation.step(0.05, steering=0.05),
        lambda: (simulation.channels, simulation.warnings),
        weight,
        200,
    )


def test_a_band_that_meets_a_wall_at_a_slant_gains_nothing_unwarned():
    world = grouser.World(ground={"obstacles": [{"kind": "step", "at": 6, "height": 3}]})
    vehicle = world.add("carrier", yaw="60 deg", speed=5, **BAND)
    weight = world.channels(vehicle)["ground_force"]
    assert gains_or_warns(
        lambda: world.step(0.02), lambda: (world.channels(vehicle), world.warnings[vehicle]), weight, 200
    )


@pytest.mark.parametrize(("vehicle", "options"), [("carrier", BAND), ("wheel", {})])
def test_no_library_soil_is_taken_to_make_energy(vehicle, options):
    for soil in library.entries("soils"):
        simulation = grouser.Simulation(vehicle, soil=soil, **options)
        for speed in (3.0, -1.0, 0.0):
            simulation.step(0.4, speed=speed)
        assert not any("energy" in warning for warning in simulation.warnings), soil


def test_a_sound_run_draws_no_warning_anywhere():
    assert not any(everywhere("carrier", 2.0, 3.0, soil="dry-sand", **BAND).values())


def test_a_bogged_vehicle_warns_of_its_speed_and_sinkage_everywhere():
    found = everywhere("loader", 3.0, 2.5, soil="snow")
    assert not lacking("The speed was not held", found) and not lacking("The vehicle sank", found)


def test_a_weak_drive_warns_everywhere():
    found = everywhere("carrier", 3.0, 2.5, soil="dry-sand", set={"control.max_torque": "100 N m"}, **BAND)
    assert not lacking("The drive could not hold the speed", found)


def test_wheels_that_spin_on_a_side_slope_warn_alone_and_in_a_sweep(tmp_path):
    keys = {"speed": "10 km/h", "duration": 4, "soil": "clay", "side_slope": "30%"}
    keys["effects"] = {
        "slip_sinkage": False
    }  # wheels that dig in are held by their walls, and gain some speed
    summary = grouser.run("loader", "straight", **keys).summary
    assert summary["result"]["mean_speed"] < 0.1 and "The speed was not held" in summary["warnings"][0]
    scenario = {"vehicle": "loader", "trial": "straight", **keys}
    del scenario["side_slope"]
    plan = {"scenario": scenario, "vary": {"side_slope": ["0%", "30%"]}}
    cases = grouser.sweep(plan, out=tmp_path / "sweep", workers=1).cases
    assert ["not held" in text for text in cases["warnings"].values.ravel()] == [False, True]


@pytest.mark.parametrize(
    "table", [[[0, 0], [1, 3], [3, 3], [4, 0], [9, 0]], [[0, 0], [1, -3], [2, -3], [3, 0], [7, 0]]]
)
def test_a_table_of_speeds_that_ends_at_rest_warns_if_it_was_not_followed(table):
    uphill = {"speed": table, "grade": 0.1 if table[1][1] > 0 else -0.2}
    assert grouser.run("loader", "straight", **uphill).summary["warnings"] == []
    bogged = grouser.run("loader", "straight", soil="clay", **uphill).summary
    assert any("The speed was not held" in warning for warning in bogged["warnings"])


def test_a_speed_that_is_still_being_reached_is_no_shortfall():
    simulation = grouser.Simulation("carrier", driveline="double-differential", **BAND)
    for speed, duration in ((12.0, 4.0), (3.0, 6.0)):
        channels = simulation.step(duration, speed=speed)
        assert simulation.warnings == [] and (channels["speed"] < 9 or speed == 3)


WALL = {"ground": {"obstacles": [{"kind": "step", "at": 1.0, "height": 1}]}, "friction": 0.1}


def test_being_stuck_is_a_warning_that_follows_restore_place_and_remove(tmp_path):
    assert (
        grouser.run("robot", "straight", speed=0.5, duration=9, **WALL, **BAND).summary["status"] == "stuck"
    )
    simulation, world = grouser.Simulation("robot", **WALL, **BAND), grouser.World(**WALL)
    gone, stuck, free = world.add("robot", yaw=[0.0, 0.0, np.pi], **BAND).tolist()

    def flags():
        return [
            "was stuck" in " ".join(w)
            for w in (simulation.warnings, world.warnings[stuck], world.warnings[free])
        ]

    for subject in (simulation, world):
        subject.step(4.0, speed=0.5)
        subject.snapshot().save(tmp_path / type(subject).__name__)
        subject.step(5.0)
    told = simulation.warnings, world.warnings
    assert flags() == [True, True, False] and not world.stopped
    for subject in (simulation, world):
        subject.restore(grouser.Snapshot.load(tmp_path / type(subject).__name__))
    assert flags() == [False, False, False]
    for subject in (simulation, world):
        subject.step(5.0)
    assert (simulation.warnings, world.warnings) == told
    world.remove(gone)
    new = world.add("robot", **BAND)
    assert world.warnings == {stuck: told[1][stuck], free: [], new: []}
    world.place(stuck)
    assert world.warnings[stuck] == []


def test_an_episode_tells_of_being_stuck_until_it_is_reset():
    env = gymnasium.make(NAME, ground="flat", soil="firm", friction=0.0)
    env.reset(seed=0)
    for _ in range(60):
        _, _, has_ended, _, info = env.step(np.array([0.5, 0.0]))
    assert not has_ended and "was stuck" in " ".join(info["warnings"])
    assert env.reset()[1]["warnings"] == []


def test_a_readers_warning_reaches_every_interface_once(monkeypatch):
    def warning_first(read, text):
        return lambda *arguments: warn(text) or warn(text) or read(*arguments)

    monkeypatch.setattr(setup, "read_vehicle", warning_first(setup.read_vehicle, "The vehicle is odd."))
    monkeypatch.setattr(setup, "describe_shape", warning_first(setup.describe_shape, "The ground is odd."))
    for warnings in everywhere("robot", 0.0, 0.1, **BAND).values():
        assert warnings.count("The vehicle is odd.") == warnings.count("The ground is odd.") == 1


def test_the_way_over_filled_voids_is_measured_in_a_loop(tmp_path):
    heights = np.zeros((30, 40))
    heights[:, 14:17] = np.nan  # the ground between the posts at 13 and 17 m is a guess
    ground = {"file": str(write_tiff(tmp_path / "gap.tif", heights)), "voids": "fill", "start": [8, 15]}
    ground |= {"heading": "90 deg"}
    simulation, world = grouser.Simulation("robot", ground=ground, **BAND), grouser.World(ground=ground)
    world.add("robot", **BAND)
    for subject in (simulation, world):
        subject.step(7.0, speed=2.0)
    for warnings in (simulation.warnings, world.warnings[0]):
        (text,) = (warning for warning in warnings if "filled voids" in warning)
        assert float(text.split()[0]) == approx(
            4.0, abs=0.25
        )  # each edge is found within an eighth of a metre


def test_a_key_of_the_other_track_model_warns_everywhere():
    on_band = everywhere("robot", 0.0, 0.1, set={"vehicle.track.guard_height": 0.3}, **BAND)
    assert not lacking("guard_height has no effect on a band", on_band)
    changes = {"vehicle.track.left.band.resistance": 0.1}
    assert "band.resistance has no effect on links" in grouser.Simulation("robot", set=changes).warnings[0]
    assert grouser.Simulation("robot", set=changes, **BAND).warnings == []


@pytest.mark.parametrize("vehicle", ["carrier", "crawler", "heavy"])
def test_the_librarys_own_keys_draw_no_warning_on_a_band(vehicle):
    assert grouser.Simulation(vehicle, **BAND).warnings == []


@pytest.mark.parametrize(
    "teeth",
    [
        {"tooth_shape": "rounded", "seat_radius": 0.02, "pressure_angle": "9 deg"},
        {"tooth_shape": "wedge", "root_radius": 0.02, "wedge_angle": "30 deg", "tip_angle": "9 deg"},
    ],
)
def test_the_keys_that_are_said_to_have_no_effect_on_a_band_have_none(teeth):
    values = {"guard_height": 1.0, "pin_radius": 0.016, "guide_height": 0.08, "tooth_height": 0.04, **teeth}
    of_other_parts = ("connector", "tooth_profile", "pin_profile", "interpolation")
    of_other_parts += tuple(key for key in GENERATED_TOOTH_KEYS if key not in values)
    keys = [key for key in OF_LINKS if not key[-1].startswith(of_other_parts)]
    changes = {"vehicle.track." + ".".join(key): values.get(key[-1], 0.3) for key in keys}
    options = {"speed": 3, "ground": {"obstacles": [{"kind": "step", "at": 2.5, "height": 0.3}]}, **BAND}
    rigid = {"vehicle.track.link.component": "rigid-link"}
    plain, changed = (grouser.Simulation("carrier", set=rigid | more, **options) for more in ({}, changes))
    np.testing.assert_equal(plain.step(1.0, delta_v=1.0), changed.step(1.0, delta_v=1.0))
    assert all(".".join(key) in changed.warnings[0] for key in keys)


def test_a_loop_has_every_channel_of_a_run():
    options = {"soil": "dry-sand", "driveline": "double-differential", **BAND}
    recorded = set(grouser.run("carrier", "straight", duration=0.05, **options).series.data_vars) | {"time"}
    world = grouser.World(soil="dry-sand")
    world.add("carrier", **split(options)[1])
    assert set(grouser.Simulation("carrier", **options).step(0.02)) == set(world.channels()) == recorded


@pytest.mark.parametrize("duration", [0.02, 2.0])
def test_an_accelerometer_in_a_steady_turn_reads_speed_times_yaw_rate(duration):
    centre = {"vehicle.points.driver": [-2.006, 0, 0.406]}
    simulation, world = grouser.Simulation("carrier", speed=6, set=centre, **BAND), grouser.World()
    world.add("carrier", yaw=2.0, speed=6, set=centre, **BAND)
    assert (
        np.abs(world.channels(0)["point_acceleration_y"]).max() < 0.05
    )  # setting it down is no acceleration
    for subject in (simulation, world):
        subject.step(6.0, delta_v=1.0)
        subject.step(duration)
    for channels in (simulation.channels, world.channels(0)):
        expected = channels["speed"] * channels["yaw_rate"] + 9.81 * np.sin(channels["roll"])
        assert channels["point_acceleration_y"][0] == approx(
            expected, rel=0.02
        )  # the turn is not quite steady
        along = -channels["lateral_speed"] * channels["yaw_rate"] - 9.81 * np.sin(channels["pitch"])
        assert channels["point_acceleration_x"][0] == approx(along, abs=0.02 * expected)


@pytest.mark.parametrize(("grade", "slides"), [(0.75, False), (0.9, True)])
def test_a_vehicle_that_slides_where_it_should_stand_warns(grade, slides):
    """The friction is 0.8."""
    warnings = grouser.run("loader", "equilibrium", grade=grade, duration=2).summary["warnings"]
    assert any("for 0 m/s asked" in text for text in warnings) == slides


def test_a_start_that_an_edge_has_spoilt_warns():
    def spoilt(at):
        step = {"ground.obstacles": [{"kind": "step", "at": at, "height": 0.1}]}
        run = grouser.run("loader", "straight", speed=2, duration=0.1, soil="dry-sand", set=step)
        return any("under its start" in text for text in run.summary["warnings"])

    assert spoilt(4) and not spoilt(12)  # the front tires stand at 3.7 m
