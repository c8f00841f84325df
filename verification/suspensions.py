"""Suspensions for wheels, and the sample truck's turns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import grouser
from verification.subject import Held, Kind, Row, Subject, off


def _axle_radii(vehicle: Any, steering: float, speed: float, settling: float) -> list[float]:
    """Give the radius of the path of each of three axles' middles in a steady turn."""
    simulation = grouser.Simulation(vehicle, speed=speed)
    model = simulation._model
    names = [[f"axle{axle}.{side}_wheel" for side in ("left", "right")] for axle in (1, 2, 3)]
    wheels = [[model.vehicle.assembly.indices[name] for name in pair] for pair in names]
    simulation.step(settling, steering=steering)
    places = []
    for _ in range(20):
        simulation.step(1.0)
        places.append(model.tree.motions["position"][wheels, :2].mean(axis=1))
    radii = []
    for path in np.swapaxes(places, 0, 1):
        x, y, rest = np.linalg.lstsq(np.column_stack([2 * path, np.ones(len(path))]), (path**2).sum(axis=1))[
            0
        ]
        radii.append(math.sqrt(rest + x**2 + y**2))
    return radii


def _long_trailer() -> dict[str, Any]:
    """Describe a tractor of 3.8 m, whose hitch is 0.5 m behind its rear axle and 8 m from the trailer's."""
    trailer = {"mass": 6000, "reach": -7, "rise": 0.5, "length": 6, "width": 1.5, "height": 0.8}
    axle = {"component": "leaf-axle", "z": 0, "gauge": 2}
    return {
        "hull": {"mass": 7000, "centre": [2, 0, 0.6], "size": [5.5, 2.2, 1.5]},
        "parts": {"trailer": {"component": "hitch", "at": [-0.5, 0, 0.3], **trailer}},
        "steering": {"kind": "ackermann", "max_angle": f"{math.atan(3.8 / 12)} rad"},
        "wheels": {
            "tire": {"diameter": 1.1, "width": 0.33, "mass": 100, "stiffness": 9e5},
            "axles": [
                axle | {"x": 3.8, "steered": True},
                axle | {"x": 0},
                axle | {"x": -8.5, "parent": "trailer.body", "driven": False},
            ],
        },
    }


def off_tracking() -> Iterator[Row]:
    """Off-tracking at 1 m/s: the radius of the front axle's path less that of the trailer's axle."""
    for name, vehicle, steering, radius, wheelbase, hitch, drawbar in (
        (
            "`truck-and-trailer` at full lock",
            "truck-and-trailer",
            1.0,
            3.302 / math.tan(math.radians(31)),
            3.302,
            0.95,
            3.2,
        ),
        ("A trailer of 8 m, on a radius of 12 m", _long_trailer(), 1.0, 12.0, 3.8, 0.5, 8.0),
    ):
        front, _, trailer = _axle_radii(vehicle, steering, 1.0, 30 * drawbar / 3)
        expected = math.hypot(radius, wheelbase) - math.sqrt(radius**2 + hitch**2 - drawbar**2)
        yield Row(name, f"{expected:.4f} m, without slip", Kind.THEORY, off(front - trailer, expected))


SUBJECT = Subject(
    "Suspensions",
    "[Suspensions and brakes for wheels](suspensions.md).",
    [off_tracking],
    {
        "vehicle/test_suspensions.py": [
            Held(
                "A wheel's place and axle on skewed wishbones, in m and rad",
                "The linkage solved hinge by hinge",
                Kind.SOLVER,
                "1e-6",
                "test_wishbones_move_as_another_solution_of_the_linkage_does",
            ),
            Held(
                "Roll centre and camber gain",
                "The instant centre",
                Kind.THEORY,
                "0.1%",
                "test_the_roll_centre_and_the_camber_gain_follow_from_the_instant_centre",
            ),
            Held(
                "A strut's rate and damping at the wheel",
                "Those asked for",
                Kind.ITSELF,
                "0.1%",
                "test_a_strut_is_sized_through_its_motion_ratio",
            ),
            Held(
                "Energy and angular momentum of a tumbling truck, extrapolated to no step",
                "Their conservation",
                Kind.THEORY,
                "1e-6",
                "test_a_tumbling_vehicle_on_paths_keeps_its_energy_and_momentum",
            ),
            Held(
                "Roll in a turn, by roll centre and anti-roll bar",
                "The linear closed form",
                Kind.THEORY,
                "3%",
                "test_the_roll_in_a_turn_follows_the_roll_centre_and_the_bar",
            ),
            Held(
                "A spring's force under jacking",
                "Virtual work",
                Kind.THEORY,
                "0.3%",
                "test_the_roll_in_a_turn_follows_the_roll_centre_and_the_bar",
            ),
            Held(
                "A gas spring's force",
                "The polytrope",
                Kind.THEORY,
                "0.04%",
                "test_a_gas_spring_follows_the_polytrope",
            ),
            Held(
                "A leaf spring's loss in a cycle",
                "The area of its loop",
                Kind.THEORY,
                "0.01%",
                "test_a_leaf_spring_loses_the_area_of_its_loop",
            ),
        ],
        "driveline/test_wheel_drivelines.py": [
            Held(
                "Deceleration under given brake torques",
                "Newton's law",
                Kind.THEORY,
                "0.5%",
                "test_brakes_of_a_given_torque_stop_as_newton_says",
            ),
        ],
    },
    """
    - No suspension has been compared with a measured one. The samples' hard points, springs and bars are estimated.
    - Links and bushings are rigid, and a leaf spring neither winds up nor steers its axle.
      Its friction does not grow with its load.
    - The drive's torque reacts on the upright, so the anti-squat of half shafts is misstated.
    """,
)
