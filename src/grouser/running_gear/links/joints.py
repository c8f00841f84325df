"""The joints between links, and the links' own motion. All loops vectorise."""

import math

from grouser.contact.probes import is_resisting
from grouser.numerics.compiling import inline, routine
from grouser.numerics.intrinsics import choose, padded, part
from grouser.numerics.structs import Rows
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, cross, dot, into, raised, rotation_of, times, turned
from grouser.running_gear.links.filtering import filter_loads
from grouser.running_gear.links.tables import Joint, Link, Piece, Track, front_pin, whole_lanes
from grouser.running_gear.track.sticking import stick_or_slip


@routine
def join_links(track: Track, step: float) -> None:
    """Set every body's loads to those of its joints. Contacts then add to them."""
    links, connectors = track.links, track.connectors
    rows = whole_lanes(len(links))
    behind, piece, joints = links, track.link, track.joints
    if len(connectors):
        _join(track, links, track.link, part(padded(connectors), 0, rows), track.connector, joints, step)
        behind, piece, joints = connectors, track.connector, track.connector_joints
    # A copy of the first link, in the spare row after the last, closes the loop.
    first, copy = links[0], padded(links)[len(links)]
    copy.position, copy.rotation = first.position, first.rotation
    copy.velocity, copy.spin = first.velocity, first.spin
    _join(track, behind, piece, part(padded(links), 1, rows), track.link, joints, step)
    first.rear_force, first.rear_moment = copy.rear_force, copy.rear_moment


@inline
def _past_velocity(link: Link, lever: Vec, lag: float) -> Vec:
    """Give the velocity of the point that is now at `lever`, with the lever that it had `lag` seconds ago."""
    swing = cross(link.spin, lever)
    return link.velocity + swing - cross(link.spin, swing) * lag


@inline
def hinge_angle(cosine: float, sine: float) -> float:
    """Give atan2 without a call, from a Padé form of the half angle's tangent: within 0.03 % up to 90 degrees."""
    run = max(1.0 + cosine, 0.1)  # the tangent is the sine over this
    s2, r2 = sine * sine, run * run
    shared = 945.0 * r2 * r2
    above, below = shared + s2 * (735.0 * r2 + 64.0 * s2), shared + s2 * (1050.0 * r2 + 225.0 * s2)
    return 2.0 * sine * above / (run * below)


@routine
def _join(
    track: Track,
    rears: Rows[Link],
    rear_piece: Piece,
    fronts: Rows[Link],
    front_piece: Piece,
    joints: Rows[Joint],
    step: float,
) -> None:
    """Apply a linear bushing in the rear body's axes. Its force acts on both bodies at the front body's pin.

    So placed, the elastic forces are the exact gradient of the stored energy.
    """
    bushing, take_up = track.bushing, track.state.take_up
    # While the vehicle settles, the tension must be free to even out round the loop.
    pin_lever = choose(is_resisting(track.patch), bushing.pin_lever, 0.0)
    hysteresis = choose(is_resisting(track.patch), bushing.hysteresis, 0.0)
    lag = track.lag * step
    # Two short loops are faster than one long one: the processor overlaps their rounds.
    for index in range(len(fronts)):
        rear, front, joint = padded(rears)[index], fronts[index], padded(joints)[index]
        axes, front_axes = rear.rotation, front.rotation
        front_lever = front_axes.z * front_piece.pin_height - front_axes.x * front_piece.half_length
        rear_lever = front.position - rear.position + front_lever
        velocity = _past_velocity(front, front_lever, lag) - _past_velocity(rear, rear_lever, lag)
        opening = into(axes, rear_lever - front_pin(rear, rear_piece))
        stretch = opening + Vec(take_up, 0.0, 0.0)
        stretch_rate = into(axes, velocity)
        elastic = times(bushing.stiffness, stretch)
        viscous = times(bushing.damping, stretch_rate)
        pull = axes @ (elastic + viscous)
        rear.force, rear.moment = pull, cross(rear_lever, pull)
        front.rear_force, front.rear_moment = -pull, cross(pull, front_lever)
        joint.loss += 0.5 * step * dot(viscous + joint.dissipative_force, stretch_rate)
        joint.dissipative_force = viscous
        joint.stored = 0.5 * dot(elastic, stretch)
        joint.tension = elastic.x + viscous.x
        joint.pin_load = math.sqrt(elastic.x * elastic.x + elastic.z * elastic.z)
        joint.gap = raised(joint.gap, dot(opening, opening))

    for index in range(len(fronts)):
        rear, front, joint = padded(rears)[index], fronts[index], padded(joints)[index]
        axes, front_axes = rear.rotation, front.rotation
        # Roll and yaw are the tilt of the front body's hinge axis, so they hold at any hinge angle.
        roll, yaw = dot(front_axes.y, axes.z), dot(front_axes.y, axes.x)
        hinge = hinge_angle(dot(front_axes.x, axes.x), -dot(front_axes.x, axes.z))
        turn_rate = into(axes, front.spin - rear.spin)
        angular = bushing.angular_stiffness
        of_pin = bushing.friction_limit + pin_lever * joint.pin_load
        of_rubber = hysteresis * abs(hinge)
        spring, damper, stuck_energy, slip_loss = stick_or_slip(
            joint.friction_spring,
            joint.friction_damper,
            turn_rate.y,
            of_pin + of_rubber,
            bushing.friction_stiffness,
            bushing.friction_damping,
            step,
        )
        joint.friction_spring, joint.friction_damper = spring, damper
        rubber_loss = slip_loss * of_rubber / (of_pin + of_rubber + TINY)
        joint.pin_loss += slip_loss - rubber_loss
        joint.bushing_loss += rubber_loss
        resisting = times(bushing.angular_damping, turn_rate)
        hinge_torque = angular.y * hinge + bushing.torque_preload
        aligning = cross(front_axes.y, axes.z * (angular.x * roll) + axes.x * (angular.z * yaw))
        torque = aligning + axes @ (resisting + Vec(0.0, hinge_torque - spring - damper, 0.0))

        rear.moment += torque
        front.rear_moment -= torque

        joint.loss += 0.5 * step * dot(resisting + joint.dissipative_moment, turn_rate)
        joint.dissipative_moment = resisting
        twisted = (
            angular.x * roll * roll + angular.z * yaw * yaw + (hinge_torque + bushing.torque_preload) * hinge
        )
        joint.stored += 0.5 * twisted + stuck_energy


@routine
def move_links(track: Track, is_connector: int, step: float) -> None:
    """Take a symplectic Euler step. Stepping the angular momentum takes care of the gyroscopic terms.

    The filter's loads stay zero if it has no pass.
    """
    links, joints, piece = track.links, track.joints, track.link
    ahead = part(padded(track.link_filter), 1, len(links))
    behind = padded(track.connector_filter if len(track.connectors) else track.link_filter)
    if is_connector:
        links, joints, piece = track.connectors, track.connector_joints, track.connector
        ahead, behind = part(behind, 1, len(links)), ahead
    fall = track.surroundings.gravity * step
    kept = 1.0 - track.surroundings.settling_damping * step
    per_force = step / piece.mass
    for index in range(len(links)):
        link, joint = links[index], joints[index]
        along, up = link.rotation.x * piece.half_length, link.rotation.z * piece.pin_height
        force, moment = filter_loads(along, up, ahead[index], behind[index])
        tension = joint.tension + dot(ahead[index].pull, link.rotation.x)
        joint.tension_integral += tension * step
        joint.tension_peak = raised(joint.tension_peak, tension)
        velocity = link.velocity * kept + (link.force + link.rear_force + force) * per_force + fall
        momentum = link.momentum * kept + (link.moment + link.rear_moment + moment) * step
        spin = link.rotation @ times(piece.inverse_inertia, into(link.rotation, momentum))
        orientation = turned(link.orientation, spin * step)
        link.velocity, link.momentum, link.spin = velocity, momentum, spin
        link.position += velocity * step
        link.orientation = orientation
        link.rotation = rotation_of(orientation)
