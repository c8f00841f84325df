"""Understeer beside the bicycle model, and the driver of steered wheels beside its line."""

import math
from collections.abc import Iterator

from bicycle import GENTLE, PLAIN, bend, bicycle_terms, loaded_truck

from verification.subject import Held, Kind, Subject, beside, digits, run

_PLACES = {"forward": 0.8, "aft": -0.8}  # m


def understeer() -> Iterator[list[str]]:
    """**The understeer gradient** (theory), in rad per g, of an 11 t truck with its load 0.8 m forward or aft, from
    `circle`. The plain bicycle model is W/C of the front axle less that of the rear, on the tires' own stiffnesses.
    Plain tires have no trail, camber thrust or rolling resistance. The usual ones have all three, each of which
    [adds a term](theory/steering.md#understeer) to the model.
    The model is for small angles, so it is nearer on the larger circle. This soft truck rolls by 0.39 rad per g.
    """
    yield [
        "Tires",
        "Load",
        "Plain model",
        "Trail",
        "Camber",
        "Rolling resistance",
        "Sum",
        "At 50 m",
        "At 100 m",
    ]
    for name, tire in (("Plain", PLAIN), ("Usual", {})):
        for place, x in _PLACES.items():
            finished = run(loaded_truck(x, **tire), "circle", sample_rate=20, until=GENTLE)
            wide = run(loaded_truck(x, **tire), "circle", sample_rate=20, until=GENTLE, radius=100)
            terms = bicycle_terms(finished)
            gradients = [each.summary["result"]["understeer_gradient"] for each in (finished, wide)]
            yield [
                name,
                place,
                *(digits(term + 0.0, 3) for term in (*terms, sum(terms))),
                *(beside(gradient, sum(terms)) for gradient in gradients),
            ]


def holding_the_line() -> Iterator[list[str]]:
    """**The driver of steered wheels** beside its line (itself): the largest deviation in m, at the speed at which the
    line takes 0.4 g. Each bend is an arc between two straights, with no easing; the circle is entered
    already turning. The 11 t truck has its load lowered
    by 0.35 m, since it would otherwise lift a wheel at 0.4 g.
    """
    yield ["Vehicle", "Circle of 30 m", "Bend of 12 m", "Of 30 m", "Of 100 m", "Double lane change"]
    routes = [("circle", 30), *((None, radius) for radius in (12, 30, 100)), ("double-lane-change", 30)]
    trucks = {f"11 t, load {place}": loaded_truck(x, 0.6) for place, x in _PLACES.items()}
    for name, vehicle in (trucks | {"`truck`": "truck"}).items():
        cells = []
        for route, radius in routes:
            speed = math.sqrt(0.4 * 9.81 * radius)
            finished = run(vehicle, "route", route=route or bend(radius, speed), speed=speed, sample_rate=20)
            cells.append(f"{finished.summary['result']['max_deviation']:.2f}")
        yield [name, *cells]


SUBJECT = Subject(
    "Handling",
    "The trials [`circle` and `lane-change`](handling.md), and the driver of steered wheels.",
    [understeer, holding_the_line],
    {
        "trials/test_handling.py": [
            Held(
                "The understeer gradient on plain tires",
                "The bicycle model",
                Kind.THEORY,
                "10%",
                "test_on_plain_tires_the_gradient_is_that_of_the_bicycle_model",
            ),
            Held(
                "The lateral limit on ice",
                "The tires' friction",
                Kind.THEORY,
                "10%",
                "test_on_ice_the_limit_is_a_slide_at_the_tires_friction",
            ),
            Held(
                "The roll gradient",
                "Springs and tires in series, less the weight's own moment",
                Kind.THEORY,
                "10%",
                "test_the_roll_gradient_is_that_of_the_springs",
            ),
        ],
    },
    """
    - No measured vehicle has been held against these trials.
    - The speed through the lane change is that of the vehicle with this driver. A practised person may be faster.
    """,
)
