"""Where rays first meet a shape.

Triangles are met exactly. Along any other shape a ray advances by the reach of the shape's own answers, but by no less
than a least step, so it can miss only what it would pass through within that step. Where the heights of triangles add
to such a shape, their walls are still met exactly.
"""

import math

from grouser.ground.shapes.answers import AIR_REACH
from grouser.ground.shapes.boxes import Box, _after
from grouser.ground.shapes.ceilings import Ceilings, past_clear_blocks
from grouser.ground.shapes.facets import Facet, Facets
from grouser.ground.shapes.query import Query, Shape
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import call
from grouser.numerics.structs import Constants, Fn, Number, Rows, Scratch, Struct
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import dot, norm

_ON_SURFACE = 1e-6  # m
_REFINEMENTS = 40
_SLOP = 1e-9  # m by which faces are moved out, so that no ray slips between two facets


class RayDirection(Constants):
    value: Vec  # unit, in the axes of the fan


class FanPose(Scratch):
    position: Vec
    axes: Mat


class Fan(Constants):
    """Rays from one point. Each of `ranges` says how far its ray may go, and is lowered to what it meets."""

    directions: Rows[RayDirection]
    ranges: Rows[Number]  # m
    pose: FanPose


class RutQuestion(Scratch):
    point: Vec
    depth: float  # m by which the surface has been lowered there


class RayMarch(Constants):
    shape: Shape
    query: Query
    ceiling: float  # m, a z above all of the shape
    ceilings: Ceilings  # absent but for a raster
    has_ceilings: int
    least_step: float  # m
    step_growth: float  # of the least step, with the range
    relief: Facets  # whose heights add to the shape's; absent but for `cast_with_relief`
    # These are absent but for rays that go on into ruts.
    find_rut: Fn[Struct, RutQuestion]
    ruts: Struct
    question: RutQuestion


@inline
def clipped(near: float, far: float, beyond: float, leaving: float) -> tuple[float, float]:
    """Cut a stretch of a ray to the inside of a plane. The ray starts `beyond` it, and gains `leaving` for each m."""
    if leaving > 0.0:
        return near, min(far, -beyond / leaving)
    if leaving < 0.0:
        return max(near, -beyond / leaving), far
    return near, -1.0 if beyond > 0.0 else far


@inline
def _meets_box(box: Box, start: Vec, inverse: Vec, most: float) -> bool:
    west, east = (box.low_x - _SLOP - start.x) * inverse.x, (box.high.x + _SLOP - start.x) * inverse.x
    south, north = (box.low_y - _SLOP - start.y) * inverse.y, (box.high.y + _SLOP - start.y) * inverse.y
    near = max(0.0, min(west, east), min(south, north))
    far = min(most, max(west, east), max(south, north))
    top = (box.high.z + _SLOP - start.z) * inverse.z
    if inverse.z > 0.0:
        far = min(far, top)
    else:
        near = max(near, top)
    return near <= far and box.low_x <= box.high.x


@inline
def _within_outline(facet: Facet, start: Vec, way: Vec, near: float, far: float) -> tuple[float, float]:
    for index in range(3):
        side = facet.sides[index]
        beyond = side.x * start.x + side.y * start.y - side.z - _SLOP
        near, far = clipped(near, far, beyond, side.x * way.x + side.y * way.y)
    return near, far


@inline
def _range_to_facet(facet: Facet, start: Vec, way: Vec, most: float) -> float:
    """A facet is the top of a column that is solid all the way down."""
    near, far = clipped(0.0, most, dot(facet.normal, start - facet.corners.x), dot(facet.normal, way))
    near, far = _within_outline(facet, start, way, near, far)
    return near if near <= far else most


@inline
def _inverse(value: float) -> float:
    return 1.0 / value if abs(value) > 1e-30 else 1e30


@kernel
def cast_on_facets(fan: Fan, mesh: Facets) -> None:
    start, boxes = fan.pose.position, mesh.boxes
    for ray in range(len(fan.ranges)):
        way, most = fan.pose.axes @ fan.directions[ray].value, fan.ranges[ray].value
        inverse, node = Vec(_inverse(way.x), _inverse(way.y), _inverse(way.z)), 1
        while node:
            if not _meets_box(boxes[node], start, inverse, most):
                node = _after(node)
            elif 2 * node < len(boxes):
                node *= 2
            else:
                most = _range_to_facet(mesh.facets[boxes[node].item], start, way, most)
                node = _after(node)
        fan.ranges[ray].value = most


@kernel
def cast_by_marching(fan: Fan, march: RayMarch) -> None:
    start = fan.pose.position
    for ray in range(len(fan.ranges)):
        way, most = fan.pose.axes @ fan.directions[ray].value, fan.ranges[ray].value
        near, far = clipped(0.0, most, start.z - march.ceiling, way.z)
        if near < far:
            fan.ranges[ray].value = _returned(_march(march, start, way, near, far), most)


@kernel
def cast_with_relief(fan: Fan, march: RayMarch) -> None:
    start, boxes = fan.pose.position, march.relief.boxes
    lowered = start - Vec(0.0, 0.0, march.ceiling)
    for ray in range(len(fan.ranges)):
        way, most = fan.pose.axes @ fan.directions[ray].value, fan.ranges[ray].value
        inverse, node, end = Vec(_inverse(way.x), _inverse(way.y), _inverse(way.z)), 1, most
        while node:
            if not _meets_box(boxes[node], lowered, inverse, abs(end)):
                node = _after(node)
            elif 2 * node < len(boxes):
                node *= 2
            else:
                found = _march_over(march, march.relief.facets[boxes[node].item], start, way, abs(end))
                if abs(found) < abs(end):
                    end = found
                node = _after(node)
        fan.ranges[ray].value = _returned(end, most)


@inline
def _march_over(march: RayMarch, facet: Facet, start: Vec, way: Vec, most: float) -> float:
    """With a facet's height taken off, a ray is still straight, and meets the shape alone where it met their sum."""
    near, far = _within_outline(facet, start, way, 0.0, most)
    origin = Vec(start.x, start.y, dot(facet.normal, start - facet.corners.x) / facet.normal.z)
    sheared = Vec(way.x, way.y, dot(facet.normal, way) / facet.normal.z)
    near, far = clipped(near, far, origin.z - march.ceiling, sheared.z)
    if near >= far:
        return math.inf
    stretch = norm(sheared)
    return _march(march, origin, sheared * (1.0 / stretch), near * stretch, far * stretch) / stretch


@inline
def _returned(end: float, most: float) -> float:
    return end if 0.0 <= end < most else most


@kernel
def go_on_into_ruts(fan: Fan, march: RayMarch, most: float) -> None:
    """Lengthen the rays that have met the original surface where it has been pressed down."""
    start = fan.pose.position
    for ray in range(len(fan.ranges)):
        way, met = fan.pose.axes @ fan.directions[ray].value, fan.ranges[ray].value
        if met < most and _rut_at(march, start + way * met) > _ON_SURFACE:
            fan.ranges[ray].value = _returned(_march(march, start, way, met, most), most)


@inline
def _rut_at(march: RayMarch, point: Vec) -> float:
    march.question.point = point
    call(march.find_rut, march.ruts, march.question)
    return march.question.depth


@inline
def _ask(march: RayMarch, point: Vec) -> None:
    query = march.query
    query.point, query.is_unknown = point, 0
    call(march.shape.code, march.shape.data, query)
    if march.find_rut and query.depth > -_ON_SURFACE:
        query.depth -= _rut_at(march, point) * query.normal.z
        query.reach = 0.0


@routine
def _march(march: RayMarch, start: Vec, way: Vec, near: float, far: float) -> float:
    """Give the range at which a ray meets the surface between `near` and `far`, or infinity.

    It is negative if the ray comes out of a void under the ground, and so has met what the data does not hold.
    """
    query, clear, distance, was_unknown = march.query, near, near, False
    while True:
        if march.has_ceilings:
            further = past_clear_blocks(march.ceilings, start, way, distance, far)
            if further > distance:  # It is still in the air there, unless it has passed through a void.
                clear, distance, was_unknown = further, further, True
        _ask(march, start + way * distance)
        if query.is_unknown:
            step = AIR_REACH
        elif query.depth > -_ON_SURFACE:
            return -distance if was_unknown else _refined(march, start, way, clear, distance)
        else:
            step, approach = (
                max(query.reach, march.least_step + march.step_growth * distance),
                dot(query.normal, way),
            )
            if approach * step < query.depth:
                step = query.depth / approach
        if distance >= far:
            return math.inf
        clear, distance, was_unknown = distance, min(distance + step, far), query.is_unknown != 0


@routine
def _refined(march: RayMarch, start: Vec, way: Vec, clear: float, inside: float) -> float:
    """Close in on the surface by its tangent planes, or else by halves. The query holds the answer at `inside`."""
    query, distance = march.query, inside
    for attempt in range(_REFINEMENTS):
        if abs(query.depth) < _ON_SURFACE or inside - clear < _ON_SURFACE:
            break
        slope = dot(query.normal, way)
        guess = distance + query.depth / slope if slope and attempt % 3 < 2 else clear
        distance = guess if clear < guess < inside else 0.5 * (clear + inside)
        _ask(march, start + way * distance)
        if query.depth > 0.0:
            inside = distance
        else:
            clear = distance
    return distance
