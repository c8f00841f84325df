"""The band's way round its wheels and over the firm ground between them, and how fast it runs along it."""

import math

from grouser.numerics.compiling import inline, routine
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, cross, dot, norm
from grouser.running_gear.band.profile import first_vertex_from
from grouser.running_gear.band.tables import Band, BandWheel, BandWheelState, Crest, hull_velocity

_GRAZE = 1e-4  # of the samples' spacing; ground that reaches less far into a span does not bend it
_SMALL_TURN = 0.15  # its tangent; up to here the series for the angle is right to 1e-15 rad


@inline
def outward(along: Vec) -> Vec:
    return Vec(along.z, 0.0, -along.x)


@inline
def tangent(start: Vec, start_radius: float, end: Vec, end_radius: float) -> tuple[Vec, float]:
    """Find the direction and length of the line that leaves one circle and meets the next, with both on its left."""
    way, growth = end - start, end_radius - start_radius
    square = dot(way, way)
    length = math.sqrt(max(square - growth * growth, 0.0))
    size = square if square >= growth * growth else math.sqrt(square) * abs(growth)
    return (way * length + outward(way) * growth) * (1.0 / (size + TINY)), length


@inline
def turn_between(arriving: Vec, leaving: Vec) -> float:
    return math.atan2(-dot(outward(arriving), leaving), dot(arriving, leaving))


@inline
def _extra_wrap(wheel: BandWheel, arriving: Vec, leaving: Vec) -> float:
    """Give the turn between two spans less the wheel's wrap as drawn. That is mostly small enough for a series."""
    cosine, sine = dot(arriving, leaving), -dot(outward(arriving), leaving)
    x, y = (
        cosine * wheel.wrap_cosine + sine * wheel.wrap_sine,
        sine * wheel.wrap_cosine - cosine * wheel.wrap_sine,
    )
    if not abs(y) < _SMALL_TURN * x:
        return math.atan2(y, x)
    t = y / x
    t2, t4 = t * t, (t * t) * (t * t)
    high = (1 / 9 - t2 * (1 / 11)) + (1 / 13 - t2 * (1 / 15)) * t4
    return t * ((1.0 - t2 * (1 / 3)) + (1 / 5 - t2 * (1 / 7)) * t4 + high * (t4 * t4))


@inline
def angle_to_top(normal: Vec, top: Vec) -> float:
    """Give the angle in the plane from the band's normal to that of an edge's top, positive along the band."""
    return math.atan2(dot(top, outward(normal)), dot(top, normal) + TINY)


@inline
def after(band: Band, index: int) -> int:
    return index + 1 if index + 1 < len(band.wheels) else 0


@inline
def before(band: Band, index: int) -> int:
    return index - 1 if index else len(band.wheels) - 1


@routine
def lay_band(band: Band) -> float:
    """Lay all spans and wraps. Returns the length of the band's way."""
    state = band.state
    # The lower run of a flipper that is folded back lies on top, with all of the ground on its inner side.
    is_folded = dot(band.motions[band.carrier].rotation.x, state.axes.x) < 0.0
    if is_folded and (state.crest_count > 0 or state.sinkage > 0.0):
        state.has_met_folded = 1
    for index in range(len(band.wheels)):
        _lay_span(band, index, index + 1 < band.low_count and not is_folded)
    length = 0.0
    for index in range(len(band.wheels)):
        wheel, span = band.wheels[index], band.wheel_states[index]
        span.extra_wrap = _extra_wrap(wheel, band.wheel_states[before(band, index)].arriving, span.leaving)
        wrap = wheel.wrap + span.extra_wrap
        # A tire's squeeze shortens the way, but only where the wrap is not the one that the length was measured with.
        length += wheel.radius * wrap - span.squeeze * span.extra_wrap + span.length + span.bow_length
    return length


@routine
def _lay_span(band: Band, index: int, meets_ground: bool) -> None:
    """Pull a span taut from wheel to wheel, each time over the vertex that stands furthest in its way."""
    span, goal = band.wheel_states[index], band.wheel_states[after(band, index)]
    point, radius = span.centre, band.wheels[index].radius - span.squeeze
    goal_radius = band.wheels[after(band, index)].radius - goal.squeeze
    span.length = span.bend = span.bend_lean = span.bend_to_top = 0.0
    span.bend_at = span.bend_moment = ZERO
    lean, bent_by = 0.0, -1
    for piece in range(len(band.vertices)):
        along, length = tangent(point, radius, goal.centre, goal_radius)
        found = -1
        if meets_ground and band.state.vertex_count + band.state.crest_count:
            found, along, length = _obstacle(band, point, radius, along, length, goal, goal_radius)
        if piece == 0:
            span.start, span.leaving = point + outward(along) * radius, along
        else:
            force = span.arriving - along
            span.bend += norm(force)
            span.bend_at += point * norm(force)
            span.bend_lean += lean * force.z
            if bent_by >= 0:
                _bend_over_crest(span, band.crests[bent_by], force)
        span.length += length
        span.arriving = along
        if found < 0:
            break
        radius, bent_by = 0.0, found - len(band.vertices)
        if bent_by >= 0:
            crest = band.crests[bent_by]
            point, lean, crest.bends = Vec(crest.place.x, 0.0, crest.place.z), 0.0, index + 1
        else:
            vertex = band.vertices[found]
            point, lean, vertex.bends = Vec(vertex.x, 0.0, vertex.z), vertex.lean, index + 1
    span.end = goal.centre + outward(span.arriving) * goal_radius
    if span.bend:
        span.bend_at *= 1.0 / (span.bend + TINY)
        span.bend_to_top *= 1.0 / (span.bend + TINY)


@routine
def _bend_over_crest(span: BandWheelState, crest: Crest, force: Vec) -> None:
    """Add what a crest has beyond a vertex. Its force is at right angles to the edge, and may act off the middle."""
    span.bend_lean -= dot(crest.slant, force)
    span.bend_moment += cross(Vec(0.0, crest.place.y, 0.0), force)
    span.bend_to_top += norm(force) * angle_to_top(force, crest.top)


@inline
def _obstacle(
    band: Band, point: Vec, radius: float, along: Vec, length: float, goal: BandWheelState, goal_radius: float
) -> tuple[int, Vec, float]:
    """Find the vertex to go to in place of the goal, or -1, with the direction and the distance to it.

    Crests are counted on from the end of the table of vertices.
    """
    out, graze = outward(along), _GRAZE * band.spacing
    start = point + out * radius
    end = start + along * length
    rear, front = min(min(point.x, start.x), min(end.x, goal.centre.x)), max(max(point.x, start.x), end.x)
    front = max(front, goal.centre.x)
    found, best, distance = -1, along, length
    # Near edges, the crests are all that can bend a span, and the profile may be wrong about where they lie.
    for index in range(
        first_vertex_from(band, rear), 0 if band.state.is_near_edges else band.state.vertex_count
    ):
        vertex = band.vertices[index]
        if vertex.x > front:
            break
        place = Vec(vertex.x, 0.0, vertex.z)
        depth = dot(start - place, out)
        if graze < depth < length + goal_radius and graze < dot(place - start, along) < length:
            way, reach = tangent(point, radius, place, 0.0)
            if dot(way, outward(best)) < 0.0 and not vertex.bends:
                found, best, distance = index, way, reach
    for index in range(band.state.crest_count):
        crest = band.crests[index]
        place = Vec(crest.place.x, 0.0, crest.place.z)
        if (
            graze < dot(start - place, out) < length + goal_radius
            and graze < dot(place - start, along) < length
        ):
            way, reach = tangent(point, radius, place, 0.0)
            if dot(way, outward(best)) < 0.0 and not crest.bends:
                found, best, distance = len(band.vertices) + index, way, reach
    return found, best, distance


@inline
def _gain(band: Band, span: BandWheelState) -> float:
    """Tell how much faster the band runs along the hull at the end of a bent span than at its start."""
    if span.bend == 0.0:
        return 0.0
    state = band.state
    return dot(hull_velocity(state, span.start), span.leaving) - dot(
        hull_velocity(state, span.end), span.arriving
    )


@routine
def run_band(band: Band) -> tuple[float, float]:
    """Carry the band's speed from the middle to the sprocket both ways. Returns how fast each strand must stretch."""
    states, sprocket = band.wheel_states, band.wheel_states[band.sprocket]
    rim_speed = band.sprocket_radius * band.motions[band.wheels[band.sprocket].body].rate
    sprocket.band_speed = band.state.drive_slip - rim_speed
    index, speed = band.middle, band.state.speed
    while True:
        span = states[index]
        span.slip = speed + dot(hull_velocity(band.state, span.start), span.leaving)
        index = after(band, index)
        wheel = states[index]
        speed += _gain(band, span) - dot(wheel.velocity, span.arriving)
        if index == band.sprocket:
            break
        wheel.band_speed = speed
        speed += dot(wheel.velocity, wheel.leaving)
    second = sprocket.band_speed - speed

    index, speed = band.middle, band.state.speed
    while True:
        wheel = states[index]
        speed -= dot(wheel.velocity, wheel.leaving)
        if index == band.sprocket:
            break
        wheel.band_speed = speed
        index = before(band, index)
        span = states[index]
        speed += dot(wheel.velocity, span.arriving) - _gain(band, span)
        span.slip = speed + dot(hull_velocity(band.state, span.start), span.leaving)
    return speed - sprocket.band_speed, second
