"""Wheels on links, guide teeth in the wheels' slots, and the track guard."""

import math
from typing import NamedTuple

from grouser.contact.probes import is_resisting
from grouser.multibody.tree import push, velocity_at
from grouser.numerics.compiling import inline, routine
from grouser.numerics.intrinsics import choose, padded, part, tally
from grouser.numerics.structs import LANES
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, across, clamp, cross, dot, into, norm, tallied
from grouser.running_gear.links.tables import Guide, Track, Wheel, WheelGroup
from grouser.running_gear.track.sticking import stick_or_slip


class _WheelFromLink(NamedTuple):
    """A wheel as a link sees it. The laws are worked in the link's axes, where most of their terms vanish."""

    place: Vec  # m, from the link's centre
    velocity: Vec  # m/s, less that of the link's centre
    axle: Vec
    spin: Vec  # rad/s
    link_spin: Vec


@inline
def overlap(depth: float, centre: float, radius: float, length: float) -> tuple[float, float, float, float]:
    """Measure a wheel that sinks `depth` into a link's plane, with its `centre` that far from the link's middle.

    The rim is taken as a parabola (Universal Mechanism manual, 18.2.1.4). Returns the area of overlap with
    the link, its moment about the wheel's centre, the integral of half the depth squared, and the link's
    share of the contact's length. Times the area stiffness, the first three are force, moment and energy.
    """
    half_chord = math.sqrt(2.0 * radius * depth)
    start = max(-half_chord, -0.5 * length - centre)
    end = max(start, min(half_chord, 0.5 * length - centre))
    curve = 0.5 / radius
    # Each result has the factor `span`, so it is exactly zero for a link that the wheel does not touch.
    span, squares, product = end - start, end * end + start * start, end * start
    mean_square = (squares + product) * (1.0 / 3.0)
    mean_fourth = (squares * (squares + product) - product * product) * 0.2
    area = span * (depth - curve * mean_square)
    moment = span * (end + start) * (0.5 * depth - 0.25 * curve * squares)
    energy = 0.5 * span * (depth * depth + curve * (curve * mean_fourth - 2.0 * depth * mean_square))
    return area, moment, energy, span / (2.0 * half_chord + TINY)


@routine
def roll_wheel(track: Track, group: WheelGroup, step: float) -> None:
    """Roll a wheel on links. The loop has no branches, as both laws give zero for a link that is out of reach."""
    wheel, state = track.wheels[group.wheel], track.state
    links = part(padded(track.links), group.first, LANES)
    motion, wheel_state = track.motions[wheel.body], track.wheel_states[group.wheel]
    drag_share, pressing, pressed_energy, pressed_slip = wheel_state.drag_share, 0.0, 0.0, 0.0
    carried, given, twisted, stored, power, derailed = ZERO, ZERO, ZERO, 0.0, 0.0, -1
    for index in range(LANES):
        link, is_link = links[index], group.first + index < len(track.links)
        axes, to_wheel = link.rotation, motion.position - link.position
        seen = _WheelFromLink(
            into(axes, to_wheel),
            into(axes, motion.velocity - link.velocity),
            into(axes, motion.rotation.y),
            into(axes, motion.spin),
            into(axes, link.spin),
        )
        load, load_torque, load_energy, load_power, elastic = _carry(track, wheel, seen, is_link)
        passing = seen.velocity - cross(seen.spin, seen.place)  # of the wheel, where the link's centre is
        side, side_torque, side_energy, side_power, offset = _guide(
            track.guide, wheel, seen, passing, is_link
        )
        force = axes @ (Vec(side.x - drag_share * elastic, side.y, side.z) - load)
        moment = axes @ (side_torque - load_torque - cross(seen.place, load))
        link.force += force
        link.moment += moment
        pressing, pressed_slip = tally(pressing, elastic), tally(pressed_slip, elastic * passing.x)
        pressed_energy = tally(pressed_energy, load_energy)
        carried, given = tallied(carried, axes @ load), tallied(given, force)
        twisted = tallied(twisted, moment - cross(to_wheel, force))
        stored, power = tally(stored, side_energy), tally(power, load_power + side_power)
        derailed = index if offset > wheel.half_width else derailed
    motion.force -= given
    motion.moment -= twisted
    wheel_state.force += carried
    wheel_state.pressing += pressing
    wheel_state.pressed_energy += pressed_energy
    wheel_state.pressed_slip += pressed_slip
    state.wheel_stored += stored + pressed_energy
    state.wheel_loss += power * step
    if derailed >= 0:
        state.derailed_link, state.derailed_wheel = group.first + derailed + 1, group.wheel


@inline
def _carry(
    track: Track, wheel: Wheel, seen: _WheelFromLink, is_link: bool
) -> tuple[Vec, Vec, float, float, float]:
    """Give the force on the wheel, its moment about the axle, the energy stored, the power lost and the elastic load.

    Beside the normal force acts a small force along the link, the moment over the radius, so that the whole
    passes through the axle. It cancels between links in a line; without it a kinked track would make energy.
    """
    height = seen.place.z - track.wheel_path
    can_carry = is_link & (height > 0.0) & (wheel.area_stiffness > 0.0)
    depth = choose(can_carry, max(0.0, wheel.radius - height), 0.0)
    area, moment, energy, share = overlap(depth, seen.place.x, wheel.radius, track.pitch)
    elastic = wheel.area_stiffness * area
    axle_velocity = seen.velocity - cross(seen.link_spin, seen.place)
    load = max(0.0, elastic - wheel.damping * share * axle_velocity.z)

    ahead, spin = (
        moment / (area + TINY),
        seen.spin - seen.link_spin,
    )  # the contact is so far ahead of the axle
    sliding_x, sliding_y = (
        axle_velocity.x - spin.y * height,
        axle_velocity.y + spin.z * ahead + spin.x * height,
    )
    squared = sliding_x * sliding_x + sliding_y * sliding_y
    slope = min(wheel.creep_damping * share, track.wheel_friction * load / (math.sqrt(squared) + TINY))
    friction_x, friction_y = -slope * sliding_x, -slope * sliding_y
    force = Vec(friction_x - moment * (wheel.area_stiffness / wheel.radius), friction_y, load)
    torque = Vec(height * friction_y, -height * friction_x, ahead * friction_y)
    power = (elastic - load) * axle_velocity.z + slope * squared
    return force, torque, wheel.area_stiffness * energy, power, elastic


@routine
def drag_wheels(track: Track, step: float) -> None:
    """Book each wheel's load in this step, and find the drag of its tire, bearing and seals from that.

    The drag acts between the links and the body that bears the axle. Through the wheel's grip on the links, which is
    viscous at low speeds, it would let a vehicle creep. Links take their shares at the next step.
    """
    state, resists = track.state, 1.0 if is_resisting(track.patch) else 0.0
    for row in range(len(track.wheels)):
        wheel, sums = track.wheels[row], track.wheel_states[row]
        load, sums.force = norm(sums.force), ZERO
        sums.load_integral += load * step
        sums.load_peak = max(sums.load_peak, load)
        if wheel.drag_stiffness > 0.0:
            motion, parent = track.motions[wheel.body], track.motions[wheel.parent]
            axle, per_load = motion.rotation.y, 1.0 / (sums.pressing + TINY)
            depth = 2.5 * sums.pressed_energy * per_load  # exact on a plane
            of_tire = wheel.tire_drag * depth * depth
            of_bearing = wheel.bearing_drag * norm(motion.force) + wheel.seal_drag
            has_tire = wheel.area_stiffness > 0.0
            if has_tire:  # a wheel that the track hardly touches stands still, and the links slide over it
                of_bearing = min(of_bearing, track.wheel_friction * sums.pressing)
            drag = of_tire + of_bearing
            lever = wheel.radius + track.wheel_path - depth if has_tire else track.teeth.pitch_radius
            rate = sums.pressed_slip * per_load + lever * dot(motion.spin - parent.spin, axle)
            acting = sums.drag_share * sums.pressing
            sums.drag_spring, sums.drag_damper, stored, loss = stick_or_slip(
                sums.drag_spring,
                sums.drag_damper,
                rate,
                resists * drag,
                wheel.drag_stiffness,
                wheel.drag_damping,
                step,
            )
            sums.drag_share = (sums.drag_spring + sums.drag_damper) * per_load if has_tire else 0.0
            torque = axle * (lever * (acting if has_tire else sums.drag_spring + sums.drag_damper))
            motion.moment += torque
            parent.moment -= torque
            tire_loss = loss * of_tire / (drag + TINY)
            state.wheel_stored += stored
            state.tire_loss += tire_loss
            state.bearing_loss += loss - tire_loss
        sums.pressing = sums.pressed_energy = sums.pressed_slip = 0.0


@inline
def guide_forces(
    offset: float, offset_rate: float, roll: float, roll_rate: float, guide: Guide
) -> tuple[float, float]:
    """Give the side force and roll moment on a link whose tooth is fully in a slot (the manual's 18.2.1.5)."""
    return (
        -guide.stiffness * offset - guide.damping * offset_rate,
        -guide.roll_stiffness * roll - guide.roll_damping * roll_rate,
    )


@inline
def _guide(
    guide: Guide, wheel: Wheel, seen: _WheelFromLink, passing: Vec, is_link: bool
) -> tuple[Vec, Vec, float, float, float]:
    """Give the force and moment on the link, the energy stored, the power lost, and its way off the wheel's plane.

    All are zero unless its tooth is within the rim. The forces come in over the first part of the tooth, as on a
    taper. A taper also pushes the tooth out of the slot; that force pays for the energy that the side spring gains.
    """
    axle, spin = seen.axle, seen.spin - seen.link_spin
    outward = across(Vec(-seen.place.x, -seen.place.y, guide.height - seen.place.z), axle)
    distance, per_ramp = norm(outward), 1.0 / guide.ramp
    engaged = choose(is_link, clamp((wheel.radius - distance) * per_ramp, 0.0, 1.0), 0.0)
    offset, offset_rate = -dot(seen.place, axle), -dot(passing, axle)
    roll, roll_rate = axle.z, spin.x * axle.y - spin.y * axle.x  # about the link's z cross the axle
    side_force, roll_moment = guide_forces(offset, offset_rate, roll, roll_rate, guide)
    energy = 0.5 * (guide.stiffness * offset * offset + guide.roll_stiffness * roll * roll)
    is_on_taper = (engaged > 0.0) & (engaged < 1.0)
    wedge = outward * choose(is_on_taper, energy * per_ramp / distance, 0.0)
    force = axle * (engaged * side_force) + wedge
    rolling = engaged * roll_moment
    torque = Vec(-axle.y * rolling - guide.height * wedge.y, axle.x * rolling + guide.height * wedge.x, 0.0)
    power = guide.damping * offset_rate * offset_rate + guide.roll_damping * roll_rate * roll_rate
    return force, torque, engaged * energy, engaged * power, choose(engaged > 0.0, abs(offset), 0.0)


@routine
def press_guard(track: Track, step: float) -> None:
    """Press the links against a frictionless plane on the hull, above the track."""
    hull, state = track.motions[track.carrier], track.state
    up = hull.rotation.z
    state.guard_stored = 0.0
    for link in track.links:
        depth = dot(link.position - hull.position, up) - track.guard_height
        if depth > 0.0:
            rising = dot(link.velocity - velocity_at(hull, link.position), up)
            elastic = track.guard_stiffness * depth
            load = max(0.0, elastic + track.guard_damping * rising)
            link.force -= up * load
            push(hull, link.position, up * load)
            state.guard_stored += 0.5 * elastic * depth
            state.guard_loss += (load - elastic) * rising * step
