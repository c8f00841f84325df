"""The filter across the joints, which slows their fastest vibrations so that the step can be longer.

Each joint gets a force against the relative acceleration of its two halves, as from a small inerter. It acts equally
on both bodies, so momentum is kept, and a motion that opens no joint feels nothing. See docs/theory/links.md.
"""

from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import choose, padded, part
from grouser.numerics.structs import Rows
from grouser.numerics.values import Vec
from grouser.numerics.vectors import cross, dot, into, times
from grouser.running_gear.links.tables import FilterRow, Joint, Link, Piece, Track, whole_lanes


@kernel
def filter_joints(track: Track, step: float) -> None:
    """Add the filter's loads to all others. A second pass takes the place of the first, whose result it filters."""
    links, connectors, count = track.links, track.connectors, whole_lanes(len(track.links))
    of_links, of_connectors = padded(track.link_filter), padded(track.connector_filter)
    first, copy = links[0], padded(links)[len(links)]
    for index in range(track.filter.passes):
        _accelerate(part(padded(links), 0, count), of_links, track.link)
        of_links[len(links)].acceleration = of_links[0].acceleration
        of_links[len(links)].spin_rate = of_links[0].spin_rate
        behind, of_behind, joints = links, of_links, track.joints
        if len(connectors):
            ahead = part(padded(connectors), 0, count)
            _accelerate(ahead, of_connectors, track.connector)
            _resist(track, links, of_links, ahead, of_connectors, track.connector, joints, index)
            behind, of_behind, joints = connectors, of_connectors, track.connector_joints
        ahead, of_ahead = part(padded(links), 1, count), part(of_links, 1, count)
        _resist(track, behind, of_behind, ahead, of_ahead, track.link, joints, index)
        first.rear_force, first.rear_moment = copy.rear_force, copy.rear_moment


@routine
def _accelerate(links: Rows[Link], rows: Rows[FilterRow], piece: Piece) -> None:
    """Find the accelerations that the loads so far would give, without gravity, which opens no joint."""
    per_force = 1.0 / piece.mass
    for index in range(len(links)):
        link, row = links[index], rows[index]
        moment = link.moment + link.rear_moment - cross(link.spin, link.momentum)
        row.acceleration = (link.force + link.rear_force) * per_force
        row.spin_rate = link.rotation @ times(piece.inverse_inertia, into(link.rotation, moment))


@inline
def _acceleration_at(link: Link, row: FilterRow, lever: Vec) -> Vec:
    return row.acceleration + cross(row.spin_rate, lever) + cross(link.spin, cross(link.spin, lever))


@inline
def _undone(load: float, is_first: bool) -> float:
    """Give what the pass before has put on a joint."""
    return choose(is_first, 0.0, load)


@routine
def _resist(
    track: Track,
    rears: Rows[Link],
    of_rears: Rows[FilterRow],
    fronts: Rows[Link],
    of_fronts: Rows[FilterRow],
    front_piece: Piece,
    joints: Rows[Joint],
    pass_index: int,
) -> None:
    """Load each joint in the rear body's axes, at the place where its bushing acts. The hinge stays free."""
    is_first = pass_index == 0
    gain = choose(is_first, track.filter.first_gain, track.filter.second_gain)
    inertance, angular = track.filter.inertance * gain, track.filter.angular_inertance * gain
    for index in range(len(fronts)):
        rear, front, of_rear, of_front = (
            padded(rears)[index],
            fronts[index],
            of_rears[index],
            of_fronts[index],
        )
        axes = rear.rotation
        front_lever = front.rotation.z * front_piece.pin_height - front.rotation.x * front_piece.half_length
        rear_lever = front.position - rear.position + front_lever
        parting = _acceleration_at(front, of_front, front_lever) - _acceleration_at(rear, of_rear, rear_lever)
        twisting = of_front.spin_rate - of_rear.spin_rate
        whole = times(inertance, into(axes, parting))
        whole_roll, whole_yaw = angular.x * dot(axes.x, twisting), angular.z * dot(axes.z, twisting)
        before = of_rear.force
        force = whole - Vec(
            _undone(before.x, is_first), _undone(before.y, is_first), _undone(before.z, is_first)
        )
        roll, yaw = whole_roll - _undone(of_rear.roll, is_first), whole_yaw - _undone(of_rear.yaw, is_first)
        of_rear.force, of_rear.roll, of_rear.yaw = whole, whole_roll, whole_yaw
        pull, torque = axes @ force, axes.x * roll + axes.z * yaw
        rear.force += pull
        rear.moment += cross(rear_lever, pull) + torque
        front.rear_force -= pull
        front.rear_moment += cross(pull, front_lever) - torque
        padded(joints)[index].tension += force.x
