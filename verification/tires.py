"""Wheeled vehicles beside the paper that their soil models come from."""

from collections.abc import Iterator

import numpy as np

from grouser.trials.driving.drop import decay_time
from verification import ROOT
from verification.subject import Held, Kind, Row, Subject, digits, off, run

EXAMPLES = ROOT / "examples" / "tires"
LOAM, SAND, ROAD = "rubicon-sandy-loam", "lete-sand", "asphalt"


def loader() -> Iterator[Row]:
    """The `loader`, on a road and on loam, which is `rubicon-sandy-loam`."""
    for name, soil in (("a road", ROAD), ("loam", LOAM)):
        turn = run("loader", "steer", speed=1.2, duration=20, soil=soil).summary["result"]
        geometry = f"{turn['no_slip_radius']:.3f} m by geometry"
        error = off(turn["radius"], turn["no_slip_radius"])
        yield Row(f"Radius at full lock and 1.2 m/s, on {name}", geometry, Kind.THEORY, error)
        drift = run("loader", "equilibrium", grade=0.3, duration=60, soil=soil).summary["result"]["drift"]
        yield Row(
            f"Drift in a minute, parked on 30% of {name}", "Zero", Kind.THEORY, f"{digits(1e3 * drift)} mm"
        )


def pressure_and_soil() -> Iterator[list[str]]:
    """**The studies of Fassbender's STINA paper** (published), from [examples/tires](../examples/tires). It gives no
    data for its tires or soils, so ours were chosen once and not tuned, and only trends can be compared. Sand is
    `lete-sand`.
    """
    yield [
        "`wheel` at 18 km/h",
        "Subsidence, mm",
        "Deflection, mm",
        "Sinkage, mm",
        "Decay after a drop of 10 mm, without the effects, s",
    ]
    for name, soil, pressure in (
        ("Loam", LOAM, "4.5 bar"),
        ("Loam", LOAM, "1 bar"),
        ("Sand", SAND, "4.5 bar"),
    ):
        changes = {"vehicle.wheels.tire.pressure": pressure}
        rolling = run("wheel", "straight", speed=5, soil=soil, set=changes).summary["mean"]
        dropped = run(EXAMPLES / "pressure-and-soil.toml", soil=soil, set=changes, effects=False).summary[
            "result"
        ]
        depths = (f"{1e3 * rolling[key]:.1f}" for key in ("subsidence", "deflection", "sinkage"))
        yield [f"{name}, {pressure}", *depths, f"{dropped['decay_time']:.0f}"]


def bouncing() -> Iterator[list[str]]:
    """The paper's soil does not damp. Without the effects, ours does not either, and vehicles bounce for longer on
    loam as they do there. [Tires](tires.md#against-the-paper-and-measurements) explains the seat's figures.
    """
    bumps, decays, seats = [], [], []
    for soil, effects in ((ROAD, True), (LOAM, True), (LOAM, False)):
        series = run(EXAMPLES / "bump.toml", soil=soil, effects=effects).series
        time, heave = series.time.values, series.z.values - series.z.values[-1]
        bumps.append(f"{decay_time(time, heave, 0.05 * 0.06) - np.interp(11.0, series.x, time):.1f} s")
        dropped = run(EXAMPLES / "loader-drop.toml", soil=soil, effects=effects)
        decays.append(f"{dropped.summary['result']['decay_time']:.1f} s")
        seat = abs(dropped.series.acceleration_of_seat)
        seats.append(
            " and ".join(digits(float(seat.sel(time=slice(t, None)).max())) for t in (3, 6)) + " m/s²"
        )
    yield ["At 18 km/h", "Road", "Loam", "Loam, without the effects", "The paper"]
    yield [
        "`quarter-car`: decay after a bump, to 5% of its height",
        *bumps,
        "Over three times as long on loam",
    ]
    yield ["`loader` dropped 100 mm: decay", *decays, "6 s, and over 10 s"]
    yield ["Its seat's peak acceleration after 3 s and after 6 s", *seats, "On loam over 2.5, and 2.0 m/s²"]


SUBJECT = Subject(
    "Tires",
    "[Tires and wheeled vehicles](tires.md), on roads and on soil.",
    [loader, pressure_and_soil, bouncing],
    {
        "tire/test_tire_laws.py": [
            Held(
                "The rigid wheel's load",
                "The integral round the true circle",
                Kind.THEORY,
                "4%",
                "test_the_rigid_wheel",
            ),
            Held("The elastic tire on soil", "Worked values", Kind.THEORY, "1e-5", "test_the_elastic_tire"),
            Held(
                "Shear and brush forces",
                "Their means along the contact",
                Kind.THEORY,
                "1e-5",
                "test_shear_is_the_mean_along_the_contact",
            ),
        ],
        "tire/test_single_wheel.py": [
            Held(
                "A towed rigid wheel's sinkage and drag",
                "Wong and Reece, integrated numerically",
                Kind.SOLVER,
                "5%",
                "test_a_towed_wheel_agrees_with_wong_and_reece",
            ),
            Held(
                "A very stiff tire, and very hard soil",
                "The rigid wheel, and the road",
                Kind.THEORY,
                "0.1%",
                "test_a_stiff_tire_becomes_the_rigid_wheel_and_hard_soil_the_road",
            ),
            Held(
                "Decay of a bounce on a road",
                "A damped spring",
                Kind.THEORY,
                "1%",
                "test_a_drop_on_a_road_decays_as_a_damped_spring",
            ),
            Held(
                "On soil",
                "The damper times the square of the tire's share",
                Kind.THEORY,
                "2%",
                "test_soft_soil_leaves_the_damper_the_square_of_its_share",
            ),
            Held(
                "Pull on a road",
                "The brush model",
                Kind.THEORY,
                "0.5%",
                "test_pull_on_a_road_follows_the_brush_model",
            ),
            Held(
                "Pull on soil",
                "Shear less compaction",
                Kind.THEORY,
                "0.5%",
                "test_pull_on_soil_is_shear_less_compaction_and_a_second_pass_is_easier",
            ),
            Held(
                "Coasting",
                "The rolling resistance",
                Kind.THEORY,
                "0.5%",
                "test_a_coasting_wheel_slows_by_its_rolling_resistance_and_stays_stopped",
            ),
            Held(
                "An enveloping tire on short waves",
                "Its filter's closed form",
                Kind.THEORY,
                "10%",
                "test_a_point_follows_short_waves_that_an_enveloping_tire_filters",
            ),
            Held(
                "The example table, between its curves",
                "The elastic model",
                Kind.ITSELF,
                "2% of the subsidence",
                "test_a_table_sampled_from_the_elastic_model_reproduces_it_between_its_curves",
            ),
        ],
        "tire/test_fitted_wheels.py": [
            Held(
                "A rolling wheel on a Magic Formula file",
                "Nine worked points of a Goodyear tire, in N and N m",
                Kind.THEORY,
                "0.3",
                "test_a_rolling_wheel_gives_the_worked_forces_of_a_goodyear_tire",
            ),
            Held(
                "Its forces after a step in slip",
                "The file's relaxation lengths",
                Kind.THEORY,
                "1%",
                "test_a_force_builds_up_over_the_files_relaxation_length",
            ),
        ],
        "tire/test_soil_damping.py": [
            Held(
                "Decay of a rolling wheel's bounce on damped soil",
                "The pressure's integral",
                Kind.THEORY,
                "4%",
                "test_a_bounce_decays_as_that_of_a_wheel_which_bears_wherever_it_presses_the_soil_down",
            ),
            Held(
                "Work of climbing out of a rut",
                "Weight times rise",
                Kind.THEORY,
                "10%",
                "test_a_wheel_that_backs_out_of_its_rut_pays_for_its_rise",
            ),
        ],
        "tire/test_digging.py": [
            Held(
                "Slip-sinkage",
                "Reece's law",
                Kind.THEORY,
                "3%",
                "test_a_slipping_wheel_digs_by_the_volume_that_its_tread_carries",
            ),
            Held(
                "Sinkage on a slope of sand",
                "Bekker's wheel on the lessened modulus",
                Kind.THEORY,
                "0.2%",
                "test_a_slope_of_sand_bears_less_by_its_factor",
            ),
        ],
        "tire/test_wheeled_vehicles.py": [
            Held(
                "Radius with Ackermann steering",
                "Geometry",
                Kind.THEORY,
                "1%",
                "test_ackermann_steering_on_each_axle",
            ),
            Held(
                "Side force",
                "The brush model",
                Kind.THEORY,
                "1%",
                "test_side_force_follows_the_cornering_and_camber_stiffness",
            ),
            Held(
                "Yaw rate of skid steering on the spot",
                "The closed form",
                Kind.THEORY,
                "2%",
                "test_skid_steering_turns_on_the_spot",
            ),
            Held(
                "The seat's acceleration",
                "An oscillator on the hull's motion",
                Kind.THEORY,
                "5%",
                "test_the_seat_moves_as_a_lone_oscillator_on_the_hulls_motion",
            ),
            Held(
                "Sinkage and resistance with a second axle in the rut",
                "`grouser estimate`",
                Kind.ITSELF,
                "2%",
                "test_the_estimate_agrees_with_a_run_whose_rear_wheels_follow_in_the_rut",
            ),
        ],
    },
    """
    - On a road the built-in tire stands beside the fits of [one truck tire](validation.md#a-truck-tire) only.
      On soil no force of a pneumatic tire has been compared with a measurement of that tire. A braked
      [rigid wheel](validation.md#a-smooth-wheel) sinks and drags less than the measured one.
    - No measurement checks the soil's damping of a wheel. Do not size a seat from a run on soil.
    - Friction does not change with speed, and no moment resists steering at rest. Rut walls do not guide a wheel.
      The ground is felt in the wheel's middle plane only.
    - Theories of the rigid wheel differ. Ours agrees with Wong and Reece when they put the largest pressure under the
      axle. With it at 0.4 of the entry angle, their towed wheel sinks 28% more and drags 52% more than ours.
    """,
)
