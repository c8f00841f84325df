"""The soil's forces on probes, in loops without branches, so that they vectorise."""

import math

from grouser.contact.passivity import book_work
from grouser.contact.probes import Patch, Probe
from grouser.contact.soil.element import (
    Face,
    dig_element,
    hold_of,
    press_element,
    pressing_direction,
    returnable_energy,
    set_spring,
    shear_force,
    stretch_spring,
)
from grouser.contact.soil.ruts import forget_loads
from grouser.contact.soil_tables import ShearSpring, SoilElement
from grouser.ground.soil.laws import Soil, capped, unloading_slope
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.intrinsics import part
from grouser.numerics.vectors import TINY, cross, dot

_DAMPER_SHARE = 0.1  # of the firm-ground damper; more would show as resistance at speed
_EXPANSION_REACH = 0.04  # relative sinkage within which the series for Bekker's curve is good to 1e-5


@inline
def prepare_element(soil: Soil, probe: Probe, element: SoilElement, forgets: bool) -> None:
    """Do what has branches, before `load_elements`."""
    if forgets:
        forget_loads(element)
    pressed = max(element.pressed, probe.depth - element.dug)
    if abs(pressed - element.known_sinkage) > _EXPANSION_REACH * element.known_sinkage:
        element.known_sinkage, element.known_pressure = pressed, soil.modulus * math.pow(pressed, soil.n)


@kernel
def load_elements(patch: Patch, soil: Soil, first: int, count: int, step: float) -> None:
    """Set the forces on these probes, which share a soil, and book their work."""
    probes, elements = part(patch.probes, first, count), part(patch.soil.elements, first, count)
    hold = hold_of(patch, soil, patch.soil.heap.friction)
    for index in range(count):
        _press(patch, soil, hold.bearing, probes[index], elements[index])
    springs = part(patch.soil.springs, 0, count)
    for index in range(count):
        element, velocity, spring = elements[index], probes[index].velocity, springs[index]
        set_spring(
            patch, soil, element, _face(element), hold, velocity, element.pressure, element.edge, spring
        )
    for index in range(count):
        element, depth = elements[index], probes[index].depth
        along, sideways = stretch_spring(soil, element, springs[index], step)
        dig_element(soil, element, _face(element), depth, element.pressure, along, sideways)
    for index in range(count):
        _load(patch, probes[index], elements[index], springs[index], step)


@inline
def _bekker_pressure(soil: Soil, element: SoilElement, sinkage: float) -> float:
    """Expand the loading curve round a known point, since a power costs as much as all the rest."""
    n, e = soil.n, (sinkage - element.known_sinkage) / (element.known_sinkage + TINY)
    series = 1.0 + e * n * (1.0 + e * (0.5 * (n - 1.0)) * (1.0 + e * ((n - 2.0) / 3.0)))
    return capped(soil, element.known_pressure * series, sinkage)


@inline
def _press(patch: Patch, soil: Soil, bearing: float, probe: Probe, element: SoilElement) -> None:
    pressed = max(probe.depth - element.dug, element.pressed)
    peak = _bekker_pressure(soil, element, pressed)
    slope = unloading_slope(soil, pressed, peak)
    up = pressing_direction(patch, probe.normal, cross(element.along, element.side))
    damper = -_DAMPER_SHARE * patch.damping * dot(probe.velocity, up)
    carrier = patch.soil.carrier
    approach = -dot(carrier.velocity + cross(carrier.spin, probe.position), probe.normal)
    facing = element.facing * bearing
    element.pressure, elastic, element.edge = press_element(
        soil, element, probe.depth, peak, slope, damper, approach, facing
    )
    compliance = 1.0 / slope
    element.elastic_energy = 0.5 * element.area * facing * elastic * elastic * compliance
    element.returnable_energy = element.area * returnable_energy(soil, peak, compliance)


@inline
def _face(element: SoilElement) -> Face:
    return Face(
        element.area,
        element.along,
        element.side,
        element.end_edge,
        element.side_edge,
        element.renewal_along,
        element.renewal_sideways,
    )


@inline
def _load(patch: Patch, probe: Probe, element: SoilElement, spring: ShearSpring, step: float) -> None:
    face = _face(element)
    up = pressing_direction(patch, probe.normal, cross(face.along, face.side))
    force = up * (element.pressure * face.area) + shear_force(element, face, spring)
    # The velocity is that of the step between this force and the last one, hence their mean.
    work = -0.5 * step * dot(force + probe.force, probe.velocity)
    probe.stored, loss = book_work(probe.stored, work, element.elastic_energy, element.returnable_energy)
    probe.loss += loss
    probe.force = force
    probe.load = dot(force, probe.normal)
