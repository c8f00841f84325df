"""From a joystick or four keys to a speed and a rate of turn that suit the vehicle's size.

The limits here only shape what is commanded. They are chosen for feel, and no result rests on them.
"""

import math
from dataclasses import dataclass

from grouser.engine.model import Model

_ACCELERATION, _EASING, _BRAKING = 0.2, 0.25, 0.6  # g, of the commanded speed
_LATERAL = 0.4  # g, at most
_USUAL_FROUDE = 1.5  # the top speed over the root of gravity times the gauge
_SPOT_TURN = 0.3  # the rate of turn on the spot, over the root of gravity over the gauge
_STEERING_TIME = 0.25  # s from straight ahead to the full turn
_DIGITS = 4  # of a command in SI, so that a log is short


@dataclass(frozen=True)
class Stick:
    ahead: float = 0.0  # from -1 to 1, of the top speed
    left: float = 0.0  # from -1 to 1, of the tightest turn at the present speed
    is_braking: bool = False


class StickDriver:
    def __init__(self, model: Model) -> None:
        self._gravity, gauge = model.ground.surface_gravity, model.vehicle.gauge
        geometry = model.vehicle.steering_geometry
        self._spot_rate = _SPOT_TURN * math.sqrt(self._gravity / gauge)
        self._curvature = None if geometry.kind == "skid" else abs(float(geometry.middle_curvature(1.0)))
        self.can_reverse = not model.driveline or -1 in model.driveline.driveline.gears
        self.top_speed = _USUAL_FROUDE * math.sqrt(self._gravity * gauge)  # m/s
        self._speed = self._turn = 0.0

    def commands(self, stick: Stick, seconds: float) -> tuple[float, float]:
        """Give the speed in m/s and the rate of turn in rad/s for the coming seconds.

        In reverse the vehicle curves to the side of the stick, as a car does.
        """
        ahead = 0.0 if stick.is_braking else stick.ahead if self.can_reverse else max(stick.ahead, 0.0)
        wanted = ahead * self.top_speed
        if stick.is_braking or wanted * self._speed < 0:
            rate = _BRAKING
        else:
            rate = _ACCELERATION if abs(wanted) > abs(self._speed) else _EASING
        self._speed = _towards(self._speed, wanted, rate * self._gravity * seconds)
        self._turn = _towards(self._turn, stick.left, seconds / _STEERING_TIME)
        speed = round(self._speed, _DIGITS) + 0.0
        most = self._spot_rate if self._curvature is None else self._curvature * abs(speed)
        if speed:
            most = min(most, _LATERAL * self._gravity / abs(speed))
        return speed, round(self._turn * most * (-1 if speed < 0 else 1), _DIGITS) + 0.0


def _towards(value: float, wanted: float, most: float) -> float:
    return wanted if abs(wanted - value) <= most else value + math.copysign(most, wanted - value)
