"""Wheels and vehicles on tires from property files."""

import math

import numpy as np
import pytest
from pytest import approx
from tire_bench import Bench
from tire_files import EXAMPLE, GOODYEAR_POINTS, VERSION_61, changed, on_rig
from wheeled import LOAM, at_rest, rig, sound, truck

import grouser


def fitted_truck(path=EXAMPLE, component="independent-axle", **options):
    vehicle = truck(component, tire={"file": str(path), "mass": 100}, **options)
    vehicle["hull"]["mass"] = 6000
    return vehicle


def test_a_rolling_wheel_gives_the_worked_forces_of_a_goodyear_tire(public_data):
    bench = Bench(on_rig(public_data / "tir/feda_60psi.tir"))
    for point, forces in GOODYEAR_POINTS.items():
        assert bench.steady(*point) == approx(forces, abs=0.3)  # as for the command


@pytest.mark.parametrize(("more", "version"), [("", 6), (VERSION_61, 61)], ids=["5.2", "6.1"])
def test_a_wheel_has_the_files_forces_forwards_backwards_and_mirrored(tmp_path, more, version):
    vehicle = fitted_truck(changed(tmp_path, more, FITTYP=version))
    left, right = Bench(vehicle, 0, friction=0.5), Bench(vehicle, 1, friction=0.5)
    for load, slip, angle, camber in np.random.default_rng(2).uniform(
        [3e3, -1, -0.4, -0.1], [4e4, 1, 0.4, 0.1], (6, 4)
    ):
        forces = left.design.spec.fit.forces(load, slip, angle, camber, 0.5)
        expected = np.array([forces.fx, forces.fy, forces.mz])
        assert left.steady(load, slip, angle, camber) == approx(expected)
        assert right.steady(load, slip, -angle, -camber) == approx(expected * [1, -1, -1])
        assert left.steady(load, -slip, -angle, -camber, speed=-10) == approx(expected * [-1, -1, 1])


def test_a_right_hand_tire_is_mirrored_on_the_left(tmp_path):
    own = Bench(fitted_truck(), 0).steady(2e4)[1]
    assert Bench(fitted_truck(changed(tmp_path, TYRESIDE="'RIGHT'")), 0).steady(2e4)[1] == approx(-own) != 0


def test_a_file_in_other_axes_still_resists_drifting(tmp_path):
    bench = Bench(on_rig(changed(tmp_path, PKY1=12, PHY1=0, PVY1=0, QDZ6=0)))
    other = bench.steady(2e4, angle=0.05)
    assert other == approx(Bench(on_rig(changed(tmp_path, PHY1=0, PVY1=0, QDZ6=0))).steady(2e4, angle=0.05))


@pytest.mark.parametrize(
    ("axis", "length"), [(0, 0.7 * 0.5), (1, 2 * 0.5 * math.sin(2 * math.atan(1 / 2.4)))]
)
def test_a_force_builds_up_over_the_files_relaxation_length(axis, length):
    bench, speed, steps = Bench(on_rig(EXAMPLE)), 30.0, 200
    motion = {"slip": 1e-3} if axis == 0 else {"angle": 1e-3}
    end, start = bench.steady(2e4, **motion, speed=speed)[axis], bench.steady(2e4, speed=speed)[axis]
    bench.move(2e4, **motion, speed=speed)
    force = [bench.step(length / speed / steps)[axis] for _ in range(steps)][-1]
    assert (force - start) / (end - start) == approx(
        1 - 1 / math.e, rel=0.01
    )  # the damper's rest leads by 0.4%


@pytest.mark.parametrize("slope", [{"grade": 0.7}, {"side_slope": 0.4}])
def test_a_parked_truck_does_not_creep(slope):
    run = sound(fitted_truck(), "equilibrium", duration=20, **slope)
    assert run.summary["result"]["drift"] < 2e-4  # it starts with the last of its settling
    late = run.series.sel(time=slice(15, None))
    assert max(np.ptp(late.x.values), np.ptp(late.y.values)) < 1e-6


def test_a_truck_starts_on_a_hill_stops_and_backs_down():
    speeds = [[0, 0], [1, 0], [3, 2], [5, 2], [7, 0], [9, 0], [11, -2], [14, -2]]
    vehicle = fitted_truck(differential="locked")
    series = sound(vehicle, "straight", grade=0.5, speed=speeds, duration=14).series
    # The tires slip by about 0.5/11 under the weight's pull.
    assert series.speed.sel(time=[5, 9, 14], method="nearest").values == approx([1.9, 0, -2.1], abs=0.05)
    assert float(abs(series.y).max()) < 1e-6  # the two sides' pulls cancel


def test_the_recorded_forces_in_a_turn_are_the_files_and_coasting_gains_nothing():
    run = sound(fitted_truck(), "steer", speed=10, steering=0.15, duration=8)
    wheel = run.series.isel(time=-1).sel(wheel="axle1.left_wheel")
    slip = float(wheel.wheel_slip / (1 - wheel.wheel_slip))
    fit = run._model.running_gear.tires[0].design.spec.fit
    forces = fit.forces(
        float(wheel.wheel_load), slip, float(wheel.wheel_slip_angle), float(wheel.wheel_inclination)
    )
    recorded = [float(wheel[f"wheel_{name}"]) for name in ("force_x", "force_y", "moment_z")]
    assert recorded == approx([forces.fx, forces.fy, forces.mz], rel=2e-3)  # the turn is steady to about that
    assert not run.summary["warnings"]
    speed = sound(on_rig(EXAMPLE), "straight", speed=10, coast=True, duration=3).series.speed
    radius = fit.rolling_radius(20e3)
    mass = 20e3 / 9.81 + 150 * (0.35 / radius) ** 2
    assert float(speed.sel(time=1) - speed.sel(time=2)) == approx(0.01 * 0.5 * 20e3 / radius / mass, rel=0.01)


def test_on_soil_it_is_the_built_in_tire_of_its_size_and_spring():
    same = rig(20e3, diameter=1.0, width=0.335, stiffness=56e4, damping=1000)
    fitted, built_in = (at_rest(vehicle, soil=LOAM) for vehicle in (on_rig(EXAMPLE), same))
    assert (fitted["sinkage"], fitted["deflection"]) == approx(
        (built_in["sinkage"], built_in["deflection"]), rel=1e-3
    )


def test_every_interface_warns_of_a_load_beyond_the_fit(tmp_path):
    vehicle = fitted_truck(changed(tmp_path, FZMAX=12000))
    simulation, world = grouser.Simulation(vehicle, speed=3), grouser.World()
    world.add(vehicle, 0.0, 0.0, speed=3.0)
    world.add(fitted_truck(), 0.0, 20.0, speed=3.0)
    simulation.step(0.05)
    world.step(0.05)
    (in_world,) = filter(None, world.warnings.values())
    for (warning,) in (
        sound(vehicle, "straight", duration=1).summary["warnings"],
        simulation.warnings,
        in_world,
    ):
        assert (
            "and 3 other wheels reached a load of 1" in warning and "above FZMAX = 12 kN in t.tir" in warning
        )


def test_a_file_that_was_fitted_in_braking_drives_and_warns_only_of_a_real_pull(tmp_path):
    vehicle = fitted_truck(changed(tmp_path, KPUMAX=0))
    assert not sound(vehicle, "straight", speed=3, duration=1).summary["warnings"]
    assert (
        "above KPUMAX = 0"
        in sound(vehicle, "straight", speed=3, duration=1, grade=0.3).summary["warnings"][0]
    )


def test_skid_steering_on_a_fitted_tire_draws_a_warning():
    (warning,) = grouser.Simulation(fitted_truck(steering={"kind": "skid"})).warnings
    assert "skid steering slides its tires slowly" in warning


def test_an_option_puts_a_file_on_a_sample_and_the_file_goes_with_runs_and_snapshots(tmp_path):
    path = changed(tmp_path)
    options = {"speed": 5, "set": {"vehicle.wheels.tire.file": str(path)}}
    first = sound("truck", "steer", duration=1, out=tmp_path / "run", **options).summary["mean"]
    simulation = grouser.Simulation("truck", **options)
    simulation.step(0.5, steering=0.3)
    saved, twin = simulation.snapshot(), grouser.Simulation("truck", **options)
    twin.restore(saved)
    assert twin.step(0.5)["y"] == simulation.step(0.5)["y"]
    changed(tmp_path, PKY1=-6)
    assert sound(tmp_path / "run" / "scenario.toml").summary["mean"] == first
    with pytest.raises(grouser.InputError, match=r"t\.tir"):
        grouser.Simulation("truck", **options).restore(saved)
