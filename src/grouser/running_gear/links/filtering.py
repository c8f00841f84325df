"""The filter across the joints, which slows their fastest vibrations so that the step can be longer.

Each joint gets a force against the relative acceleration of its two halves, as from a small inerter. It acts equally
on both bodies, so momentum is kept, and a motion that opens no joint feels nothing. See docs/theory/links.md.
All loops vectorise.
"""

from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import padded, part
from grouser.numerics.structs import Rows
from grouser.numerics.values import Vec
from grouser.numerics.vectors import cross, dot, into, times
from grouser.running_gear.links.tables import FilterRow, JointFilter, Link, Piece, Track, whole_lanes


@kernel
def filter_joints(track: Track, step: float) -> None:
    """Find the loads that `move_links` adds. A second pass takes the place of the first, whose result it filters."""
    count, joint_filter, has_connectors = len(track.links), track.filter, len(track.connectors) > 0
    lanes = whole_lanes(count)
    links, connectors = part(padded(track.links), 0, lanes), part(padded(track.connectors), 0, lanes)
    of_links, of_connectors = padded(track.link_filter), padded(track.connector_filter)
    last, of_last = (connectors, of_connectors) if has_connectors else (links, of_links)  # within a pitch
    ahead_of_links = part(of_links, 1, lanes)
    for index in range(joint_filter.passes):
        if index == 0:
            _accelerate(links, of_links, track.link)
            if has_connectors:
                _accelerate(connectors, of_connectors, track.connector)
        else:
            _respond(links, of_links, of_last, track.link)
            if has_connectors:
                _respond(connectors, of_connectors, ahead_of_links, track.connector)
        # Copies in the spare rows close the loop.
        of_links[count].at_rear, of_links[count].spin_rate = of_links[0].at_rear, of_links[0].spin_rate
        gain = joint_filter.second_gain if index else joint_filter.first_gain
        if has_connectors:
            _resist(joint_filter, gain, links, of_links, of_connectors)
        _resist(joint_filter, gain, last, of_last, ahead_of_links)
        of_last[0].pull, of_last[0].torque = of_last[count].pull, of_last[count].torque


@inline
def _spin_rate(link: Link, piece: Piece, moment: Vec) -> Vec:
    return link.rotation @ times(piece.inverse_inertia, into(link.rotation, moment))


@routine
def _accelerate(links: Rows[Link], rows: Rows[FilterRow], piece: Piece) -> None:
    """Find the accelerations that the loads so far would give, without gravity, which opens no joint."""
    per_force = 1.0 / piece.mass
    for index in range(len(links)):
        link, row = links[index], rows[index]
        spin, along, up = link.spin, link.rotation.x * piece.half_length, link.rotation.z * piece.pin_height
        spin_rate = _spin_rate(link, piece, link.moment + link.rear_moment - cross(spin, link.momentum))
        middle = (
            (link.force + link.rear_force) * per_force + cross(spin_rate, up) + cross(spin, cross(spin, up))
        )
        beyond = cross(spin_rate, along) + cross(spin, cross(spin, along))
        row.at_front, row.at_rear, row.spin_rate = middle + beyond, middle - beyond, spin_rate


@routine
def _resist(
    joint_filter: JointFilter,
    gain: float,
    rears: Rows[Link],
    of_rears: Rows[FilterRow],
    of_fronts: Rows[FilterRow],
) -> None:
    """Find each joint's loads, with its inertances in the rear body's axes. The hinge stays free."""
    inertance, angular = joint_filter.inertance * gain, joint_filter.angular_inertance * gain
    for index in range(len(rears)):
        axes, rear, front, joint = (
            rears[index].rotation,
            of_rears[index],
            of_fronts[index],
            of_rears[index + 1],
        )
        twisting = front.spin_rate - rear.spin_rate
        joint.pull = axes @ times(inertance, into(axes, front.at_rear - rear.at_front))
        joint.torque = axes.x * (angular.x * dot(axes.x, twisting)) + axes.z * (
            angular.z * dot(axes.z, twisting)
        )


@inline
def filter_loads(along: Vec, up: Vec, ahead: FilterRow, behind: FilterRow) -> tuple[Vec, Vec]:
    """Give the force and the moment of a body's two joints, whose pins are at `up` plus and minus `along`."""
    force = ahead.pull - behind.pull
    return force, cross(along, ahead.pull + behind.pull) + cross(up, force) + ahead.torque - behind.torque


@routine
def _respond(links: Rows[Link], rows: Rows[FilterRow], behind: Rows[FilterRow], piece: Piece) -> None:
    """Add the accelerations that the loads of the first pass would give."""
    per_force = 1.0 / piece.mass
    for index in range(len(links)):
        link, row = links[index], rows[index]
        along, up = link.rotation.x * piece.half_length, link.rotation.z * piece.pin_height
        force, moment = filter_loads(along, up, rows[index + 1], behind[index])
        spin_rate = _spin_rate(link, piece, moment)
        middle, beyond = force * per_force + cross(spin_rate, up), cross(spin_rate, along)
        row.at_front += middle + beyond
        row.at_rear += middle - beyond
        row.spin_rate += spin_rate
