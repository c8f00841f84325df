"""The understeer that the tires' cornering stiffnesses give by themselves."""

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.steering import frame_of


def bicycle_gradient(model: Model, wheel_loads: Array) -> float | None:
    """Give the bicycle model's gradient in rad per g, for steered wheels on firm ground under these loads in N.

    With two axles it is W/C of the front less that of the rear. A trailer counts by its load on the hitch.
    """
    vehicle, geometry = model.vehicle, model.vehicle.steering_geometry
    steered = [wheel for wheel in vehicle.wheels if wheel.knuckle]
    if geometry.kind != "ackermann" or vehicle.tracks or model.ground.soil or not steered:
        return None
    axles = np.array([wheel.axle for wheel in vehicle.wheels])
    frame = frame_of(vehicle.assembly, steered[0].carrier)
    slopes, forces = np.zeros((2, 2)), np.zeros(2)
    for wheel in vehicle.wheels:
        if frame_of(vehicle.assembly, wheel.carrier) != frame:
            continue
        load = float(wheel_loads[axles == wheel.axle].mean())
        stiffness = wheel.tire.road_grip(load, model.ground.effects).cornering_stiffness
        x = (wheel.centre[0] - geometry.pivot_line) / geometry.lever
        # At 1 g the side forces have the sum and the moment of the loads. Each is its tire's stiffness times the
        # hull's drift and its share of the extra steering.
        slopes += stiffness * np.outer([1.0, x], [1.0, x if wheel.knuckle else 0.0])
        forces += load * np.array([1.0, x])
    return float(np.linalg.solve(slopes, forces)[1]) if np.linalg.matrix_rank(slopes) == 2 else None
