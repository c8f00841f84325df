"""The network of shafts, and the steering systems built from it."""

from verification.subject import Held, Kind, Subject

SUBJECT = Subject(
    "Drivelines",
    "[Drivelines](driveline.md), on the bench unless a vehicle is named.",
    [],
    {
        "driveline/test_steering_systems.py": [
            Held(
                "Track speeds of the eight steering systems: forward, reverse and neutral",
                "Their [formulas](driveline.md#the-eight-steering-systems)",
                Kind.THEORY,
                "0.1%",
                "test_track_speeds_and_energy",
            ),
            Held("Their energy imbalance", "Zero", Kind.THEORY, "0.01%", "test_track_speeds_and_energy"),
            Held(
                "Heat in a steering brake",
                "The power that the inner track feeds back",
                Kind.THEORY,
                "2%",
                "test_brake_steering_takes_the_most_power_and_shows_it_as_heat",
            ),
            Held(
                "A converter at stall",
                "Its curves",
                Kind.THEORY,
                "0.1%",
                "test_torque_converter_multiplies_torque_at_stall_and_locks_up",
            ),
        ],
        "driveline/test_elements.py": [
            Held(
                "A clutch's final speed and heat",
                "Conservation of momentum and energy",
                Kind.THEORY,
                "1e-9",
                "test_clutch_locks_at_the_speed_that_conserves_momentum",
            ),
            Held(
                "Random networks of clutches and brakes",
                "A search of all their states",
                Kind.SOLVER,
                "1e-7 rad/s",
                "test_random_friction_networks_match_an_exhaustive_search",
            ),
            Held(
                "A gear's loss, either way",
                "Its efficiency",
                Kind.THEORY,
                "1e-6",
                "test_gear_loses_the_same_share_either_way",
            ),
            Held(
                "A mass on a rack and a spring",
                "The closed form",
                Kind.THEORY,
                "0.3%",
                "test_mass_on_a_rack_and_spring_rings_as_theory_says",
            ),
            Held(
                "A governed engine's top speed",
                "Its map",
                Kind.THEORY,
                "0.01%",
                "test_engine_idles_is_governed_stalls_and_restarts",
            ),
        ],
        "driveline/test_wheel_drivelines.py": [
            Held(
                "A truck's pull on split friction, with open, limited-slip and locked differentials",
                "The weak side twice, 1 + the bias ratio times, and the sum of the sides",
                Kind.THEORY,
                "0.1%",
                "test_the_pull_on_split_friction",
            ),
            Held(
                "The torques of a slipping differential, either way",
                "Its bias ratio or its preload",
                Kind.THEORY,
                "1e-6",
                "test_a_slipping_differential_gives_its_bias_ratio_or_its_preload",
            ),
            Held(
                "A truck's acceleration at its motors' torque limit",
                "Newton's law",
                Kind.THEORY,
                "1%",
                "test_motors_keep_to_their_torque_and_then_to_their_power",
            ),
        ],
        "driveline/test_driven_vehicles.py": [
            Held(
                "Energy imbalance of `carrier` as it pulls away, shifts, turns and stops",
                "Zero",
                Kind.THEORY,
                "0.5%",
                "test_carrier_pulls_away_shifts_turns_stops_and_pivots",
            ),
        ],
    },
    """
    - The library's engine and converter curves follow Project Chrono's M113, and all else is estimated. No transmission
      has been compared with a real one.
    - Static and sliding friction are equal, and heat does not fade them.
    - A gear's loss is in proportion to its torque, so it has none without load.
    - The driveline's mass is taken to be part of the hull's.
    """,
)
