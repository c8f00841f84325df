"""Where a tire meets the ground: one depth and one normal, from the ground's profile in the wheel's plane.

The profile is a polyline through samples that stay in place on the ground, so that an edge does not jitter.
On a plane the ring and the enveloping contact are exact and the same.
"""

import math

from grouser.ground.contact import plane_depth, renew_plane
from grouser.ground.soil.spots import has_moved
from grouser.numerics.compiling import inline, routine
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, clamp, cross, dot, norm, shortened
from grouser.tire.tables import POINT, RING, Tire

SAMPLES_IN_RADIUS = 16
PROFILE_SAMPLES = 2 * SAMPLES_IN_RADIUS + 2  # the probe after these is at the tire's foot
_UP = Vec(0.0, 0.0, 1.0)
_RENEWAL = 0.004  # radii that a sample moves before it is taken again
_BURIED = 0.8  # radii
_POINT_TILT = 0.5  # the sine of the steepest slope that a point feels; a steeper one would stop it dead
_STEEPEST = 0.05  # the least upward part of a normal from which a height is taken


@inline
def find_contact(tire: Tire, centre: Vec, axle: Vec) -> None:
    state, radius = tire.state, tire.radius
    forward = cross(axle, _UP)
    forward *= 1.0 / (norm(forward) + TINY)
    left = cross(_UP, forward)
    probe = tire.patch.probes[PROFILE_SAMPLES]
    probe.position = centre - cross(forward, axle) * radius
    state.rolled += dot(probe.position - state.foot, forward)
    state.foot = probe.position
    renew_plane(tire.patch, probe, 0.0)
    state.depth, state.normal, state.leverage = plane_depth(probe), probe.normal, 1.0
    if tire.contact == POINT:  # it follows the top of the ground, where the probe would catch on a wall
        height = _sample(tire, state.foot + _UP * radius, forward, 0, 0.0) + radius
        normal = tire.patch.probes[0].normal
        tilt = shortened(Vec(normal.x, normal.y, 0.0), _POINT_TILT)
        state.normal = tilt + _UP * math.sqrt(1.0 - dot(tilt, tilt))
        state.depth = height * state.normal.z
        return
    lean = dot(probe.normal, left)
    upright = math.sqrt(max(1.0 - lean * lean, _STEEPEST))
    is_plane = probe.reach > 2.0 * radius + norm(probe.position - probe.anchor)  # under the whole tire
    if is_plane or state.depth > _BURIED * radius:  # in deep soil the profile may pass over the centre
        state.depth += radius * (upright - probe.normal.z)
        return
    depth, ahead, up, state.leverage = _meet_profile(tire, state.foot + _UP * radius, forward)
    state.depth = depth * upright
    state.normal = (forward * ahead + _UP * up) * upright + left * lean


@inline
def _sample(tire: Tire, centre: Vec, forward: Vec, number: int, x: float) -> float:
    """The surface's height over the centre, `x` ahead of it."""
    patch = tire.patch
    probe, place = patch.probes[number % PROFILE_SAMPLES], centre + forward * x
    # Relief that rises out of the levelled ground is known near that ground only.
    level = 0.0 if patch.conditions.is_levelled else centre.z + tire.radius
    probe.position = Vec(place.x, place.y, level)
    # An answer in the air may reach far and still not be the surface, so it serves near its own place only.
    if has_moved(probe.position, probe.anchor, _RENEWAL * tire.radius):
        probe.reach = 0.0
    renew_plane(patch, probe, 0.0)
    return level + plane_depth(probe) / max(probe.normal.z, _STEEPEST) - centre.z


@routine
def _meet_profile(tire: Tire, centre: Vec, forward: Vec) -> tuple[float, float, float, float]:
    """The depth, the normal's forward and upward parts, and the leverage.

    A ring is as deep as its deepest point. An enveloping tire is as deep as it would be in a plane that
    displaced the same area of it (Davis, 1975), and is pushed the way in which that area shrinks fastest.
    """
    radius, spacing, along = tire.radius, tire.radius / SAMPLES_IN_RADIUS, tire.state.rolled
    if not abs(along) < 1e9:  # diverged
        return 0.0, 0.0, 1.0, 1.0
    first = math.floor(along / spacing) - SAMPLES_IN_RADIUS
    x = first * spacing - along
    z = _sample(tire, centre, forward, first, x)
    nearest, near_x, near_z = math.inf, 0.0, -1.0
    area = push_x = push_z = 0.0
    for number in range(first + 1, first + PROFILE_SAMPLES):
        rise = _sample(tire, centre, forward, number, x + spacing) - z
        square = spacing * spacing + rise * rise
        middle = -(x * spacing + z * rise) / square
        share = clamp(middle, 0.0, 1.0)
        at_x, at_z = x + share * spacing, z + share * rise
        distance = at_x * at_x + at_z * at_z
        if distance < nearest:
            nearest, near_x, near_z = distance, at_x, at_z
        if distance < radius * radius and tire.contact != RING:
            half = math.sqrt(max(0.0, middle * middle - (x * x + z * z - radius * radius) / square))
            start, end = max(0.0, middle - half), min(1.0, middle + half)
            area += _displaced(
                radius, x + start * spacing, z + start * rise, x + end * spacing, z + end * rise
            )
            push_x, push_z = push_x - (end - start) * rise, push_z + (end - start) * spacing
        x, z = x + spacing, z + rise
    if area <= 0.0:
        distance = math.sqrt(nearest) + TINY
        return radius - distance, -near_x / distance, -near_z / distance, 1.0
    depth, chord = _segment_of(radius, area)
    push = math.sqrt(push_x * push_x + push_z * push_z) + TINY
    return depth, push_x / push, push_z / push, push / (chord + TINY)


@inline
def _displaced(radius: float, x: float, z: float, end_x: float, end_z: float) -> float:
    """The area between a line inside the circle and the arc behind it."""
    twice_triangle = x * end_z - z * end_x
    return 0.5 * (radius * radius * math.atan2(twice_triangle, x * end_x + z * end_z) - twice_triangle)


@inline
def _segment_of(radius: float, area: float) -> tuple[float, float]:
    """The depth and the chord of a circle's segment: angle - sin(angle) = 2 area / radius^2, by its series."""
    a = math.pow(12.0 * min(area / (radius * radius), 0.5 * math.pi), 1.0 / 3.0)
    square = a * a
    angle = a * (1.0 + square * (1.0 / 60.0 + square * (1.0 / 1400.0 + square / 25200.0)))
    return radius * (1.0 - math.cos(0.5 * angle)), 2.0 * radius * math.sin(0.5 * angle)
