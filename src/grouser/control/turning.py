"""How much steering a turn takes, as a controller estimates it before any feedback."""

import numpy as np

from grouser.engine.model import Model


def turning_gauge(model: Model) -> float:
    """Give the speed difference over the yaw rate of skid steering, in m. A long vehicle turns as if it were wider."""
    vehicle, geometry = model.vehicle, model.vehicle.steering_geometry
    gauge = geometry.gauge
    if vehicle.tracks:
        length = model.running_gear.length if vehicle.has_one_pair else geometry.contact_length
        return gauge + length**2 / (4 * gauge)
    # With linear tires, the moment of the driven wheels' slip balances that of all wheels' slip angles.
    grips = [wheel.tire.road_grip(wheel.tire.load, model.ground.effects) for wheel in vehicle.wheels]
    x, y, _ = np.transpose([wheel.centre for wheel in vehicle.wheels])
    across = np.array([grip.cornering_stiffness for grip in grips])
    along = np.array([grip.slip_stiffness for grip in grips]) * [w.tire.is_driven for w in vehicle.wheels]
    x = (x - np.average(x, weights=across)).clip(-geometry.contact_length, geometry.contact_length)
    return gauge * (1 + float(across @ x**2 / (along @ y**2)))
