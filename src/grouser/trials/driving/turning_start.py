"""Starting in the bend that a route begins with, as a vehicle starts at its first speed.

From straight running, no driver could keep to a line that bends at once: the steering and the tires need half a
second, in which a truck at 0.4 g runs a metre wide.
"""

import math

import numpy as np

from grouser.control.route_following import Follower
from grouser.engine.faults import find_fault
from grouser.engine.model import Model
from grouser.numerics.records import named_state_tables, set_records
from grouser.state.moving import move_vehicle
from grouser.state.snapshots import records_of

_ROUND = 0.05  # s
_TURN_IN, _DWELL = 2.0, 3.0  # s
_DWELL_LENGTHS, _LONGEST_DWELL = 3.0, 20.0  # of the vehicle, so that a trailer falls into line; and s
_GAIN = 1.5  # 1/s, at which an error of the curvature is made up for
_STRAIGHT = 1e-4  # 1/m
_NEAR_ENOUGH = 0.1  # of the curvature


def start_in_turn(model: Model, follower: Follower) -> None:
    """Bring a vehicle that runs straight into a steady turn, with its centre of gravity moving along x.

    It is left as it was if it steers by skidding, if it cannot hold that turn, or if its start is not level.
    """
    wanted, commands, motions = follower.first_curvature, model.drive.commands, model.tree.motions
    speed, layout = commands.item("speed"), model.ground.layout
    is_level = not (model.ground.gravity[:2].any() or (layout and layout.relief))
    if not (model.vehicle.steering_geometry.has_lock and is_level and speed > 0 and abs(wanted) > _STRAIGHT):
        return
    tables = named_state_tables(model.compiled)
    straight, place = records_of(tables), motions["position"][0].copy()
    dwell = min(max(_DWELL, _DWELL_LENGTHS * follower.size / speed), _LONGEST_DWELL)
    extra = reached = 0.0
    for index in range(1, round((_TURN_IN + dwell) / _ROUND) + 1):
        share = min(index * _ROUND / _TURN_IN, 1.0)
        commands["wheel_lock"] = follower.lock_for(share * wanted + extra)
        model.advance(_ROUND)
        if find_fault(model):
            reached = 0.0
            break
        reached = motions["spin"][0, 2] / max(math.hypot(*motions["velocity"][0, :2]), 0.1 * speed)
        if index * _ROUND > _TURN_IN + 0.5:
            extra += _GAIN * _ROUND * (wanted - reached)
    if not abs(reached / wanted - 1) < _NEAR_ENOUGH:
        for name, records in straight.items():
            set_records(tables[name], records)
        model.refresh()
        return
    course = math.atan2(*motions["velocity"][0, 1::-1])
    cosine, sine = math.cos(course), math.sin(course)
    back = np.array([[cosine, sine, 0.0], [-sine, cosine, 0.0], [0.0, 0.0, 1.0]])
    place[2] = motions["position"][0, 2]
    move_vehicle(model, tables, back, place, 0.0)
    follower.take_over(extra)
