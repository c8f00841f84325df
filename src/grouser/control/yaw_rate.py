"""Steering to a rate of turn. Tracks skid, so they turn far more slowly than their speeds alone would have it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from grouser.control.turning import turning_gauge
from grouser.driveline.ports import Commands
from grouser.engine.model import Model
from grouser.multibody.tree import Motion
from grouser.numerics.channels import Channel
from grouser.numerics.compiling import kernel
from grouser.numerics.curves import Knot, held, pack_curve
from grouser.numerics.structs import Constants, Rows, State, Table
from grouser.numerics.vectors import clamp, dot

FASTEST_TURN = 20.0  # rad/s
_GAIN = 4.0  # 1/s, at which an error of the rate is made up for
_WHEEL_GAIN = 1.0  # the same for wheels, whose steering takes time to turn
_DRIVELINE_GAIN = 1.0  # and for a driveline, whose lever does
_LAG, _WHEEL_LAG, _DRIVELINE_LAG = 0.05, 0.1, 0.4  # s in which each is expected to answer
_MOST_EXTRA = 3.0  # times the rate asked for, so that a vehicle that cannot turn does not wind up
_LEAST_EXTRA = 0.1  # rad/s, to hold a straight line
_LOCKS = np.linspace(-1, 1, 41)


class Turn(State, name="turn"):
    is_held: int
    rate: float  # rad/s about the hull's z
    extra: float  # rad/s that the steering asks for beyond that
    expected: float  # rad/s that the vehicle should have reached by now


class _YawController(Constants, name="yaw_rate_control"):
    motions: Rows[Motion]
    commands: Commands
    turn: Turn
    gain: float  # 1/s
    lag: float  # s
    gauge: float  # m, the speed difference over the rate of turn; 0 unless it steers by skidding
    locks: Rows[Knot]  # against the curvature without slip
    steering_rate: float  # 1/m of that curvature a second


@kernel
def step_yaw_hold(hold: _YawController, step: float) -> None:
    """The steering is fed forward. The integral acts only on what the vehicle lacks of its expected answer."""
    turn, commands, hull = hold.turn, hold.commands, hold.motions[0]
    if not turn.is_held:
        turn.expected = dot(hull.spin, hull.rotation.z)
        return
    change = (turn.rate - turn.expected) * step / (hold.lag + step)
    if not hold.gauge:
        reach = abs(commands.speed) * hold.steering_rate * step
        change = clamp(change, -reach, reach) if commands.speed else -turn.expected
    turn.expected += change
    most = _MOST_EXTRA * abs(turn.rate) + (_LEAST_EXTRA if commands.speed else 0.0)
    error = turn.expected - dot(hull.spin, hull.rotation.z)
    turn.extra = clamp(turn.extra + hold.gain * error * step, -most, most)
    if hold.gauge:
        commands.delta_v = hold.gauge * (turn.rate + turn.extra)
    elif commands.speed:
        commands.wheel_lock = held(hold.locks, (turn.rate + turn.extra) / commands.speed)[0]
        if abs(commands.wheel_lock) == 1.0 and error * (turn.rate + turn.extra) > 0.0:
            turn.extra -= hold.gain * error * step


@kernel
def refresh_yaw_hold(hold: _YawController, horizon: float) -> None:
    """The controller has no contacts to list."""


class YawRateControl:
    def __init__(self, model: Model) -> None:
        geometry, self.turn = model.vehicle.steering_geometry, Table(Turn)
        fields: dict[str, Any] = {"gain": _WHEEL_GAIN, "lag": _WHEEL_LAG, "locks": Table(Knot, 0)}
        if geometry.kind == "skid":
            gain, lag = (_DRIVELINE_GAIN, _DRIVELINE_LAG) if model.driveline else (_GAIN, _LAG)
            fields |= {"gain": gain, "lag": lag, "gauge": turning_gauge(model)}
        elif geometry.has_lock:
            curvatures = geometry.middle_curvature(_LOCKS)
            fields["locks"] = pack_curve(np.column_stack([curvatures, _LOCKS]))
            fields["steering_rate"] = curvatures[-1] / geometry.spec.time
        table = Table(
            _YawController,
            motions=model.tree.motions,
            commands=model.drive.commands,
            turn=self.turn,
            **fields,
        )
        self.stage = {"step": step_yaw_hold, "refresh": refresh_yaw_hold, "data": table}

    def channels(self) -> Iterator[Channel]:
        yield from ()


def turn_of(model: Model) -> Table[Turn]:
    return next(part.turn for part in model.equipment if isinstance(part, YawRateControl))
