"""Wheels on links, guide teeth in the wheels' slots, and the track guard."""

import math

from grouser.multibody.tree import Motion, push, velocity_at
from grouser.numerics.compiling import inline, routine
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, across, cross, dot, norm, shortened
from grouser.track.chain import Guide, Link, Track, Wheel


@inline
def overlap(depth: float, centre: float, radius: float, length: float) -> tuple[float, float, float, float]:
    """A wheel that sinks `depth` into a link's plane, with its `centre` that far from the link's middle.

    The rim is taken as a parabola (Universal Mechanism manual, 18.2.1.4). Returns the area of overlap with
    the link, its moment about the wheel's centre, the integral of half the depth squared, and the link's
    share of the contact's length. Times the area stiffness, the first three are force, moment and energy.
    """
    half_chord = math.sqrt(2.0 * radius * depth)
    start = max(-half_chord, -0.5 * length - centre)
    end = max(start, min(half_chord, 0.5 * length - centre))
    curve = 0.5 / radius
    start2, end2 = start * start, end * end
    span, cubes = end - start, (end2 * end - start2 * start) * (1.0 / 3.0)
    fifths = (end2 * end2 * end - start2 * start2 * start) * 0.2
    area = depth * span - curve * cubes
    moment = (end2 - start2) * (0.5 * depth - 0.25 * curve * (end2 + start2))
    energy = 0.5 * (depth * depth * span + curve * (curve * fifths - 2.0 * depth * cubes))
    return area, moment, energy, span / (2.0 * half_chord + TINY)


@routine
def roll_wheels(track: Track, step: float) -> None:
    state = track.state
    state.wheel_stored = 0.0
    for index in range(state.wheel_pair_count):
        pair = track.wheel_pairs[index]
        wheel, link = track.wheels[pair.wheel], track.links[pair.link]
        motion = track.motions[wheel.body]
        track.wheel_states[pair.wheel].force += _carry(track, wheel, motion, link, step)
        if _guide(track, track.guide, wheel, motion, link, step) > wheel.half_width:
            state.derailed_link, state.derailed_wheel = pair.link + 1, pair.wheel
    for wheel_state in track.wheel_states:
        load = norm(wheel_state.force)
        wheel_state.load_integral += load * step
        wheel_state.load_peak = max(wheel_state.load_peak, load)
        wheel_state.force = ZERO


@inline
def _carry(track: Track, wheel: Wheel, motion: Motion, link: Link, step: float) -> Vec:
    """Returns the force on the wheel.

    Beside the normal force acts a small force along the link, the moment over the radius, so that the whole
    passes through the axle. It cancels between links in a line; without it a kinked track would make energy.
    """
    axes, to_wheel = link.rotation, motion.position - link.position
    height, centre = dot(to_wheel, axes.z) - track.wheel_path, dot(to_wheel, axes.x)
    depth = wheel.radius - height
    beyond = max(abs(centre) - 0.5 * track.pitch, 0.0)
    if 2.0 * wheel.radius * depth <= beyond * beyond or height <= 0.0 or wheel.area_stiffness == 0.0:
        return ZERO
    area, moment, energy, share = overlap(depth, centre, wheel.radius, track.pitch)
    elastic = wheel.area_stiffness * area
    axle_velocity = motion.velocity - link.velocity - cross(link.spin, to_wheel)
    rising = dot(axle_velocity, axes.z)
    load = max(0.0, elastic - wheel.damping * share * rising)

    to_contact = axes.x * (moment / (area + TINY)) - axes.z * height
    sliding = across(axle_velocity + cross(motion.spin - link.spin, to_contact), axes.z)
    friction = shortened(sliding * (-wheel.creep_damping * share), track.wheel_friction * load)
    force = axes.z * load - axes.x * (wheel.area_stiffness * moment / wheel.radius) + friction
    torque = cross(to_contact, friction)
    motion.force += force
    motion.moment += torque
    link.force -= force
    link.moment -= cross(to_wheel, force) + torque

    track.state.wheel_stored += wheel.area_stiffness * energy
    track.state.wheel_loss -= ((load - elastic) * rising + dot(friction, sliding)) * step
    return force


@inline
def guide_forces(
    offset: float, offset_rate: float, roll: float, roll_rate: float, guide: Guide
) -> tuple[float, float]:
    """The side force and roll moment on a link whose tooth is fully in a slot (the manual's 18.2.1.5)."""
    return (
        -guide.stiffness * offset - guide.damping * offset_rate,
        -guide.roll_stiffness * roll - guide.roll_damping * roll_rate,
    )


@inline
def _guide(track: Track, guide: Guide, wheel: Wheel, motion: Motion, link: Link, step: float) -> float:
    """Returns how far the link is off the wheel's plane, if its tooth is within the rim.

    The forces come in over the first part of the tooth, as on a taper. A taper also pushes the tooth out of
    the slot; that force pays for the energy that the side spring gains as it comes in.
    """
    axle, up = motion.rotation.y, link.rotation.z
    to_link = link.position - motion.position
    outward = across(to_link + up * guide.height, axle)
    if dot(outward, outward) >= wheel.radius * wheel.radius:
        return 0.0
    distance = norm(outward)
    engaged = min(1.0, (wheel.radius - distance) / guide.ramp)
    offset, roll, roll_axis = dot(to_link, axle), dot(up, axle), cross(up, axle)
    offset_rate = dot(link.velocity - velocity_at(motion, link.position), axle)
    roll_rate = dot(link.spin - motion.spin, roll_axis)
    side_force, roll_moment = guide_forces(offset, offset_rate, roll, roll_rate, guide)
    energy = 0.5 * (guide.stiffness * offset * offset + guide.roll_stiffness * roll * roll)
    wedge = outward * (energy / (guide.ramp * distance)) if engaged < 1.0 else ZERO
    force = axle * (engaged * side_force) + wedge
    torque = roll_axis * (engaged * roll_moment) + cross(up * guide.height, wedge)
    link.force += force
    link.moment += torque
    motion.force -= force
    motion.moment -= cross(to_link, force) + torque

    power = guide.damping * offset_rate * offset_rate + guide.roll_damping * roll_rate * roll_rate
    track.state.wheel_stored += engaged * energy
    track.state.wheel_loss += engaged * power * step
    return abs(offset)


@routine
def press_guard(track: Track, step: float) -> None:
    """A frictionless plane on the hull, above the track."""
    hull, state = track.motions[0], track.state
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
