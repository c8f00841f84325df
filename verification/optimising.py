"""Optimising, where the optimum is known."""

import math
import tomllib
from collections.abc import Iterator

import grouser
from grouser.files import library
from verification.subject import Held, Kind, Row, Subject, beside, digits


def best_damper() -> Iterator[Row]:
    """**The best damper.** On a road whose slope is white noise, the mean square acceleration of a linear quarter car's
    body goes as M k²/c + k_t c, where M is the whole mass. So the best damper is k √(M/k_t). The run covers all
    6.5 km of a road of class A, at 20 m/s, with the default budget."""
    spring, tire, mass = 250e3, 900e3, 2300 + 100 + 150
    car = tomllib.loads(library.find("vehicles", "quarter-car").read_text(encoding="utf-8"))
    car["wheels"]["tire"] |= {"damping": 0, "contact": "point"}
    axle = car["wheels"]["axles"][0]
    del axle["frequency"], axle["damping_ratio"]
    axle["stiffness"] = spring
    drive = {"speed": 20, "distance": 6500, "sample_rate": 20, "ground": {"roughness": {"iso_class": "A"}}}
    key = "vehicle.wheels.axles.damping"
    plan = {
        "scenario": {"vehicle": car, "trial": "straight", **drive},
        "minimize": "result.vertical_acceleration_rms",
        "between": {key: ["2 kN s/m", "60 kN s/m"]},
    }
    best, expected = grouser.optimize(plan, workers=1).summary["best"][key], spring * math.sqrt(mass / tire)
    yield Row(
        "The damper of least RMS acceleration, among 2 to 60 kN s/m",
        f"The closed form, {digits(expected / 1e3, 3)} kN s/m",
        Kind.THEORY,
        beside(best, expected, 1e3),
    )


SUBJECT = Subject(
    "Optimising",
    "[`grouser optimize`](optimizing.md#optimising), on a vehicle and on functions whose optimum is known.",
    [best_damper],
    {
        "optimising/test_choosing.py": [
            Held(
                "The least of two keys under two constraints, with three local optima, in 36 designs",
                "Gramacy et al. (2016), 0.5998",
                Kind.PUBLISHED,
                "0.005",
                "test_it_finds_the_constrained_optimum_of_gramacys_problem",
            ),
            Held(
                "Which keys matter",
                "Sobol's indices of a plane",
                Kind.THEORY,
                "0.03",
                "test_influences_are_sobols_indices",
            ),
        ],
    },
    """
    - A search of a few dozen runs may miss a narrow optimum, or a small feasible region to which no figure leads.
    """,
)
