"""A two-axle truck whose load can be moved, the bicycle model of its understeer, and bends to drive it through."""

import math
from typing import NamedTuple

import numpy as np

WHEELBASE, GAUGE = 4.0, 2.05
# Tires with only cornering stiffness
PLAIN = {"rolling_resistance": 0, "camber_stiffness": 0, "trail": 0}
GENTLE = "acceleration_y > 2.8 m/s2"  # a circle's gradients are complete by then


def loaded_truck(x, z=0.95, **tire):
    """11 t on struts, with the hull's centre of gravity `x` ahead of the middle and `z` above the axles."""
    axle = {"component": "independent-axle", "z": 0, "gauge": GAUGE, "frequency": 1.3, "travel": 0.2}
    return {
        "hull": {"mass": 11000, "centre": [x, 0, z], "size": [6, 2.3, 1.9]},
        "wheels": {
            "steering": {"kind": "ackermann", "max_angle": "32 deg"},
            "tire": {"diameter": 1.25, "width": 0.39, "mass": 150, "stiffness": 9e5, **tire},
            "axles": [axle | {"x": WHEELBASE / 2, "steered": True}, axle | {"x": -WHEELBASE / 2}],
        },
    }


def plain_gradient(loads, stiffnesses):
    """In rad per g, from the front and the rear axle's load and cornering stiffness."""
    return loads[0] / stiffnesses[0] - loads[1] / stiffnesses[1]


class Terms(NamedTuple):
    """The parts of the understeer gradient, in rad per g."""

    plain: float
    trail: float  # each side force acts behind its axle
    camber: float  # wheels on struts lean outward with the hull, and their thrust must be made up for
    resistance: float  # the outer wheels carry more, and so drag more


def bicycle_terms(run):
    """For a run of `circle` on `loaded_truck`. Only the roll gradient is taken from the run."""
    model, roll = run._model, run.summary["result"]["roll_gradient"]
    tires = [wheel.tire for wheel in model.vehicle.wheels[::2]]
    bodies = model.vehicle.assembly.bodies
    x, _, z = np.average([body.centre for body in bodies], axis=0, weights=[body.mass for body in bodies])
    loads = model.weight * np.array([0.5 + x / WHEELBASE, 0.5 - x / WHEELBASE])
    grips = [tire.road_grip(load / 2) for tire, load in zip(tires, loads, strict=True)]
    stiffness, camber, trail = np.array(
        [[2 * grip.cornering_stiffness, 2 * grip.camber_stiffness, grip.trail] for grip in grips]
    ).T
    per_moment = (1 / stiffness).sum() / WHEELBASE
    height = z + tires[0].spec.radius - tires[0].deflection
    return Terms(
        plain_gradient(loads, stiffness),
        (loads + roll * camber) @ trail * per_moment,
        roll * plain_gradient(camber, stiffness),
        tires[0].rolling_resistance * model.weight * height * (1 + roll) * per_moment,
    )


def bend(radius, speed):
    """A straight, an arc of up to 6 s and a straight, with no easing between them."""
    turn, start = min(6 * speed / radius, 2.5), 3 * speed
    end = [start + radius * math.sin(turn), radius * (1 - math.cos(turn))]
    onward = [end[0] + 4 * speed * math.cos(turn), end[1] + 4 * speed * math.sin(turn)]
    return [[0, 0], [start, 0], {"at": end, "join": "arc"}, onward]
