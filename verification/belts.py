"""Pulleys, belts, chains and the reduction of spinning shafts."""

import math
from collections.abc import Iterator

from verification.subject import Held, Kind, Row, Subject, digits, off, run


def rigs() -> Iterator[Row]:
    """The library's rigs, as they come."""
    ratio = run("capstan").summary["result"]["tension_ratio"]
    error = off(ratio, math.exp(0.3 * math.pi))
    yield Row("`capstan`: the tension ratio at which it slips", "exp(friction x wrap)", Kind.THEORY, error)
    advantage = run("hoist").summary["result"]["mechanical_advantage"]
    yield Row("`hoist`: load over rope tension", "2", Kind.THEORY, off(advantage, 2))
    ratio = run("belt-drive").summary["result"]["speed_ratio"]
    yield Row("`belt-drive`: the speed ratio under load", "That of the radii", Kind.THEORY, off(ratio, 2))
    deviation = f"{digits(run('shaft-reduction').summary['result']['max_deviation'], 1)} rad"
    yield Row("`shaft-reduction`: the frame's attitude", "The complete model", Kind.ITSELF, deviation)


SUBJECT = Subject(
    "Belts and chains",
    "[Belts, chains and spinning shafts](belts-and-chains.md).",
    [rigs],
    {
        "driveline/test_belts.py": [
            Held(
                "A pulley's tensions and torque, with continuous friction",
                "Worked values",
                Kind.THEORY,
                "1e-5",
                "test_continuous_friction",
            ),
            Held("With modal friction", "Worked values", Kind.THEORY, "1e-5", "test_modal_friction"),
            Held(
                "The start of gross slip, for flat and V-belts",
                "The capstan ratio",
                Kind.THEORY,
                "0.2%",
                "test_gross_slip_starts_at_the_capstan_ratio",
            ),
            Held(
                "A closed V-belt's slip",
                "The capstan ratio",
                Kind.THEORY,
                "1%",
                "test_belt_drive_carries_its_load_and_slips_at_the_capstan_limit",
            ),
            Held(
                "Tension from a tensioner",
                "Statics",
                Kind.THEORY,
                "0.2%",
                "test_wraps_and_tension_follow_the_tensioner",
            ),
        ],
        "driveline/test_chains.py": [
            Held("A chain's geometry", "Worked values", Kind.THEORY, "1e-5", "test_geometry_of_the_runs"),
            Held("Its impact", "Worked values", Kind.THEORY, "1e-5", "test_impact_is_plastic"),
            Held(
                "Its moment on the arm",
                "Statics",
                Kind.THEORY,
                "0.1%",
                "test_chain_moment_holds_the_arm_against_its_spring",
            ),
            Held(
                "A very stiff elastic chain",
                "The inextensible one",
                Kind.ITSELF,
                "0.2%",
                "test_damped_elastic_chain_tends_to_the_inextensible_one",
            ),
        ],
        "driveline/test_shaft_reduction.py": [
            Held("The reduced pair of shafts", "Worked values", Kind.THEORY, "1e-5", "test_worked_example"),
            Held(
                "Its kinetic energy",
                "The complete model",
                Kind.THEORY,
                "1e-12",
                "test_both_models_have_the_same_energy_and_motion",
            ),
            Held(
                "A hull's roll under gyroscopic torque",
                "The same couple, from weight",
                Kind.ITSELF,
                "10%",
                "test_spinning_shaft_rolls_a_turning_hull_as_the_same_couple_of_weight_would",
            ),
        ],
    },
    """
    - The belt in a wrap has no mass, and the model needs tension at both ends.
    - A tensioner's inertia and the spans' stiffness stay as drawn.
    - A chain is two straight runs, without links or teeth. The impacts of the inextensible one are plastic, so take
      peak loads from the elastic one.
    - The reduction holds for balanced, rigidly geared shafts along y.
    """,
)
