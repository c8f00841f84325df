"""The soil element: a piece of a vehicle's surface and the soil under it, which is pressed, sheared and dug.

Links, skids and bands are made of such elements. A tire is one lumped contact, and takes its strength, its wall of
soil and its digging from here. So an effect of the soil is written once, in this file or in the laws that it calls.
Nothing here branches, so that loops over elements vectorise. The equations are in docs/theory/soil.md.
"""

import math
from typing import NamedTuple, Protocol

from grouser.contact.passivity import limit_to_passive
from grouser.contact.probes import Patch, is_resisting
from grouser.contact.soil_tables import ShearSpring
from grouser.ground.soil.laws import (
    Soil,
    compaction_work,
    reloading_pressure,
    shear_strength,
    slope_bearing,
    slope_grip,
    slope_walls,
    wall_resistance,
    yield_radius,
)
from grouser.numerics.compiling import inline
from grouser.numerics.intrinsics import choose
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, clamp, dot, raised, updated

_SHEAR_DAMPER = 0.02  # s, the damping in shear over the stiffness
_MOST_DAMPED = 2.0  # times the elastic pressure, so that touching down is smooth


class SoilMemory(Protocol):
    """The soil under an element.

    The element carries this along, and leaves it in the grid of ruts only afterwards, so it never meets its own rut.
    """

    has_borne: float  # 1 once it has carried load, 0 before
    pressed: float  # m, the deepest sinkage so far
    dug: float  # m, by which slip has lowered the surface that sinkage counts from
    deepest: float  # m, the largest `pressed` since its rut was last written
    stretch_along: float  # of the shear spring, in units of K
    stretch_sideways: float
    radius: float  # see `yield_radius`
    shear_reserve: float  # J, see `limit_to_passive`
    # The soil beyond the leading edge.
    ahead_pressed: float  # m
    ahead_dug: float  # m
    ahead_surface: float  # m below the original one
    ahead_work: float  # J/m2 that have gone into it already


class Face(NamedTuple):
    """An element's side that bears on the soil."""

    area: float  # m2
    along: Vec  # unit, its axes
    side: Vec
    end_edge: float  # m, its share of the edge that leads when it slides along
    side_edge: float  # m, and when it slides sideways
    # 1/m. The share of the soil under it that is replaced for each m that it slides, along and sideways.
    # Along a track it is zero: the elements before and behind have pressed that soil already.
    renewal_along: float
    renewal_sideways: float


class Hold(NamedTuple):
    """What the slope and a heap do to all elements of a patch on one soil. The first three are 1 on level ground."""

    bearing: float  # see `slope_bearing`
    walls: float  # see `slope_walls`
    grip: float  # see `slope_grip`
    heap: float  # see `Heap.friction`


@inline
def hold_of(patch: Patch, soil: Soil, heap: float) -> Hold:
    """This has a branch, so call it before a loop over elements."""
    slope = patch.conditions.slope
    if slope == 0.0:
        return Hold(1.0, 1.0, 1.0, heap)
    walls = slope_walls(soil, slope)
    return Hold(slope_bearing(soil, slope), walls, slope_grip(soil, slope), heap * walls)


@inline
def press_element(
    soil: Soil,
    element: SoilMemory,
    depth: float,
    peak: float,
    slope: float,
    damper: float,
    approach: float,
    facing: float,
) -> tuple[float, float, float]:
    """Press an element to `depth` below the original surface.

    `peak` is the loading curve's pressure at the deepest sinkage, this one included, and `slope` that of unloading
    from there. `damper` is in Pa, and `facing` the share of all this that acts. Returns the pressure, its elastic
    part, and the force in N/m on an edge that advances: it must compact the soil ahead to the element's level, and push
    the wall of it along.

    The damper may exceed the loading curve only while the wheels above near the ground, at `approach` in m/s. The
    element's own rate would add drag in steady rolling.
    """
    sinkage = depth - element.dug
    pressed = max(sinkage, element.pressed + 0.0)  # `raised` explains the zero
    elastic = reloading_pressure(sinkage, pressed, peak, slope)
    most = peak + soil.viscosity * max(approach, 0.0)
    pressure = clamp(elastic + damper, 0.0, min(most, _MOST_DAMPED * elastic)) * facing
    element.pressed = pressed
    element.has_borne = updated(pressure > 0.0, 1.0, element.has_borne)
    element.deepest = raised(element.deepest, pressed * element.has_borne)

    level = max(sinkage, 0.0) / (pressed + TINY)
    compaction = max(0.0, compaction_work(soil, pressed, peak) * level * level - element.ahead_work)
    edge = compaction + wall_resistance(soil, max(0.0, depth - element.ahead_surface))
    return pressure, elastic, edge * facing


@inline
def pressing_direction(patch: Patch, ground_normal: Vec, face_normal: Vec) -> Vec:
    """Give the direction of the pressure: the face's normal, so that compaction resistance arises where it slopes.

    While a vehicle settles no shear holds it, and any slope would push it along, so it is the ground's normal then.
    """
    share = choose(is_resisting(patch), 1.0, 0.0)
    return face_normal * share + ground_normal * (1.0 - share)


@inline
def returnable_energy(soil: Soil, peak: float, compliance: float) -> float:
    """Bound the J/m2 that an element can give back in rebound, over `compliance` in m/Pa, and from its shear spring."""
    return 0.5 * peak * peak * compliance + 2.0 * shear_strength(soil, peak) * soil.shear_deformation


@inline
def strength_under(patch: Patch, soil: Soil, pressure: float, grip: float) -> float:
    """Give the share `grip` of the shear strength in Pa, with any friction that is lent to it before a run."""
    return grip * shear_strength(soil, pressure) + pressure * patch.conditions.added_friction


@inline
def lumped_strength(patch: Patch, soil: Soil, load: float, area: float) -> tuple[float, float]:
    """Split the strength under a whole contact into N that need no load, and a friction coefficient."""
    grip = slope_grip(soil, patch.conditions.slope)
    friction = grip * soil.friction + patch.conditions.added_friction
    cohesion = max(0.0, area * strength_under(patch, soil, load / area, grip) - friction * load)
    share = choose(is_resisting(patch), 1.0, 0.0)
    return share * cohesion, share * friction


@inline
def dug_after(rate: float, dug: float, dug_ahead: float, renewed: float, slid: float) -> float:
    """Give the depth dug after sliding by `slid` m under load, while the share `renewed` of the soil is replaced."""
    return dug + renewed * (dug_ahead - dug) + rate * slid


@inline
def set_spring(
    patch: Patch,
    soil: Soil,
    element: SoilMemory,
    face: Face,
    hold: Hold,
    velocity: Vec,
    pressure: float,
    edge: float,
    spring: ShearSpring,
) -> None:
    """Fill `spring` for this step. Then call `stretch_spring`, and after that `dig_element` and `shear_force`.

    Each is a chain of divisions and roots. They run faster in separate loops, where the processor overlaps the chains.
    """
    strength, edge = strength_under(patch, soil, pressure, hold.grip) * face.area, edge * hold.walls
    strength_along, strength_sideways = strength + edge * face.end_edge, strength + edge * face.side_edge
    strength_along += (
        choose(element.stretch_along * hold.heap > 0.0, abs(hold.heap), 0.0) * pressure * face.area
    )
    # Neither the spring nor the damper may be stiffer than those of firm ground.
    strongest = max(strength_along, strength_sideways)
    # Soil that a slope has softened is as much softer in shear as in bearing.
    length = max(soil.shear_deformation / hold.bearing, strongest / (face.area * patch.stiffness))
    lead = min(_SHEAR_DAMPER, patch.damping * face.area * length / (strongest + TINY))
    per_length = element.has_borne / length
    rate_along, rate_sideways = dot(velocity, face.along) * per_length, dot(velocity, face.side) * per_length
    spring.strength_along, spring.strength_sideways = strength_along, strength_sideways
    spring.length, spring.lead, spring.rate_along, spring.rate_sideways = (
        length,
        lead,
        rate_along,
        rate_sideways,
    )


@inline
def stretch_spring(soil: Soil, element: SoilMemory, spring: ShearSpring, step: float) -> tuple[float, float]:
    """Pull the spring, which yields along the soil's curve. Returns the m that it gave way, along and sideways."""
    along = element.stretch_along + spring.rate_along * step
    sideways = element.stretch_sideways + spring.rate_sideways * step
    stretch = math.sqrt(along * along + sideways * sideways)
    radius = yield_radius(soil, element.radius, stretch)
    elastic = min(1.0, radius / (stretch + TINY))
    pull_along, pull_sideways = spring.strength_along * along, spring.strength_sideways * sideways
    reach = elastic * spring.length
    work = (pull_along * spring.rate_along + pull_sideways * spring.rate_sideways) * step * reach
    energy = 0.5 * (pull_along * along + pull_sideways * sideways) * elastic * reach
    element.shear_reserve, passive = limit_to_passive(element.shear_reserve, work, energy)
    kept, yielded = elastic * passive, (1.0 - elastic) * spring.length
    element.radius, element.stretch_along, element.stretch_sideways = radius, along * kept, sideways * kept
    return abs(along) * yielded, abs(sideways) * yielded


@inline
def shear_force(element: SoilMemory, face: Face, spring: ShearSpring) -> Vec:
    """Give the force of the stretched spring and its damper on the element."""
    along = element.stretch_along + spring.rate_along * spring.lead
    sideways = element.stretch_sideways + spring.rate_sideways * spring.lead
    scale = -min(1.0, element.radius / (math.sqrt(along * along + sideways * sideways) + TINY))
    along, sideways = spring.strength_along * along * scale, spring.strength_sideways * sideways * scale
    return face.along * along + face.side * sideways


@inline
def dig_element(
    soil: Soil, element: SoilMemory, face: Face, depth: float, pressure: float, along: float, sideways: float
) -> None:
    """Bring soil from beyond the leading edge under an element that has slid by so many m, and dig."""
    renewed = min(1.0, along * face.renewal_along + sideways * face.renewal_sideways)
    slid = choose(pressure > 0.0, math.sqrt(along * along + sideways * sideways), 0.0)
    element.pressed += renewed * (max(depth - element.dug, element.ahead_pressed) - element.pressed)
    element.dug = dug_after(soil.slip_sinkage, element.dug, element.ahead_dug, renewed, slid)
