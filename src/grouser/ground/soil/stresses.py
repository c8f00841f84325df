"""The soil's forces on probes, in loops without branches, so that they vectorise."""

import math

from grouser.ground.contact import Patch, Probe
from grouser.ground.soil.laws import (
    Soil,
    capped,
    compaction_work,
    reloading_pressure,
    shear_strength,
    unloading_slope,
    wall_resistance,
    yield_radius,
)
from grouser.ground.soil.tables import SoilContact, Spot
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.lowering import choose, part
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, clamp, cross, dot

_DAMPER_SHARE = 0.1  # of the firm-ground damper; more would show as resistance at speed
_SHEAR_DAMPER = 0.02  # s
# The shear spring holds the work done on it up to the first multiple of its energy, and lets go below the second.
# They lie far apart, so that swings of pressure, under a wheel or a parked vehicle, leave the shear law as it is.
_WORK_HELD, _LETTING_GO = 2.0, 0.1


@kernel
def load_spots(patch: Patch, contact: SoilContact, soil: Soil, first: int, count: int, step: float) -> None:
    """Pressure acts along each plate's normal, so compaction resistance arises on the plates that slope."""
    probes, spots = part(patch.probes, first, count), part(contact.spots, first, count)
    settling = float(patch.conditions.is_settling)
    for index in range(count):
        probe, spot = probes[index], spots[index]
        stored = _press(patch, soil, probe, spot, -dot(probe.velocity, _up(probe, spot, settling)))
        probe.loss -= stored - probe.stored
        probe.stored = stored
    for index in range(count):
        probe, spot = probes[index], spots[index]
        along, sideways, slid_along, slid_sideways = _shear(patch, soil, probe, spot, step)
        _move_on(soil, probe, spot, slid_along, slid_sideways)
        pressing = _up(probe, spot, settling) * (spot.pressure * spot.area)
        force = pressing - spot.along * along - spot.side * sideways
        # The velocity is that of the step between this force and the last one, hence their mean.
        probe.loss -= 0.5 * step * dot(force + probe.force, probe.velocity)
        probe.force = force
        probe.load = dot(force, probe.normal)


@inline
def _up(probe: Probe, spot: Spot, settling: float) -> Vec:
    """While a vehicle settles no shear holds it, so any slope of the pressure would push it along."""
    return probe.normal * settling + cross(spot.along, spot.side) * (1.0 - settling)


@inline
def _bekker_pressure(soil: Soil, spot: Spot, sinkage: float) -> float:
    """A power costs as much as all the rest, so the curve is expanded round a known point."""
    n, e = soil.n, (sinkage - spot.known_sinkage) / (spot.known_sinkage + TINY)
    series = 1.0 + e * n * (1.0 + e * (0.5 * (n - 1.0)) * (1.0 + e * ((n - 2.0) / 3.0)))
    return capped(soil, spot.known_pressure * series, sinkage)


@inline
def _press(patch: Patch, soil: Soil, probe: Probe, spot: Spot, rate: float) -> float:
    """Sets the spot's pressure and edge force, and returns its elastic energy."""
    sinkage = probe.depth - spot.dug
    pressed = max(sinkage, spot.pressed)
    peak = _bekker_pressure(soil, spot, pressed)
    slope = unloading_slope(soil, pressed, peak)
    elastic = reloading_pressure(sinkage, pressed, peak, slope)
    damped = clamp(elastic + _DAMPER_SHARE * patch.damping * rate, 0.0, peak if elastic > 0.0 else 0.0)
    spot.pressed = pressed
    spot.pressure = damped * spot.facing
    spot.has_borne = choose(spot.pressure > 0.0, 1.0, spot.has_borne)
    spot.deepest = max(spot.deepest, pressed * spot.has_borne)

    # An edge must compact the soil ahead down to the plate's level, and push the wall of it along.
    share = max(sinkage, 0.0) / (pressed + TINY)
    compaction = max(0.0, compaction_work(soil, pressed, peak) * share * share - spot.ahead_work)
    edge = compaction + wall_resistance(soil, max(0.0, probe.depth - spot.ahead_surface))
    spot.edge = edge * spot.facing
    return 0.5 * spot.area * spot.facing * elastic * elastic / slope


@inline
def _shear(
    patch: Patch, soil: Soil, probe: Probe, spot: Spot, step: float
) -> tuple[float, float, float, float]:
    """The forces against sliding, along and sideways, and how far the soil gave way in each direction."""
    pressure, edge = spot.pressure, spot.edge
    strength = (shear_strength(soil, pressure) + pressure * patch.conditions.added_friction) * spot.area
    strength_along, strength_sideways = strength + edge * spot.end_edge, strength + edge * spot.side_edge
    # Neither the spring nor the damper may be stiffer than those of firm ground.
    strongest = max(strength_along, strength_sideways) / spot.area
    length = max(soil.shear_deformation, strongest / patch.stiffness)
    lead = min(_SHEAR_DAMPER, patch.damping * length / (strongest + TINY))

    per_length = spot.has_borne / length
    rate_along = dot(probe.velocity, spot.along) * per_length
    rate_sideways = dot(probe.velocity, spot.side) * per_length
    along, sideways = spot.stretch_along + rate_along * step, spot.stretch_sideways + rate_sideways * step
    stretch = math.sqrt(along * along + sideways * sideways)
    radius = yield_radius(soil, spot.radius, stretch)
    kept = min(1.0, radius / (stretch + TINY))
    pull_along, pull_sideways = strength_along * along * kept, strength_sideways * sideways * kept
    work = (pull_along * rate_along + pull_sideways * rate_sideways) * step * length
    held = kept * _affordable(
        spot, work, 0.5 * length * kept * (pull_along * along + pull_sideways * sideways)
    )
    spot.radius, spot.stretch_along, spot.stretch_sideways = radius, along * held, sideways * held

    damped_along, damped_sideways = along * held + rate_along * lead, sideways * held + rate_sideways * lead
    damped = math.sqrt(damped_along * damped_along + damped_sideways * damped_sideways)
    scale, gave = min(1.0, radius / (damped + TINY)), (1.0 - kept) * length
    return (
        strength_along * damped_along * scale,
        strength_sideways * damped_sideways * scale,
        abs(along) * gave,
        abs(sideways) * gave,
    )


@inline
def _affordable(spot: Spot, work: float, energy: float) -> float:
    """The share of its stretch that the shear spring keeps, which has this energy after this work was done on it.

    Its stiffness grows with pressure, so a spring that was stretched under a light load would give back more
    under a heavy one than it was given. So it lets go if, in springing back, it runs out of the work that it holds.
    """
    spot.shear_work = clamp(spot.shear_work + work, 0.0, max(spot.shear_work, _WORK_HELD * energy))
    return choose(work < 0.0, math.sqrt(min(1.0, spot.shear_work / (_LETTING_GO * energy + TINY))), 1.0)


@inline
def _move_on(soil: Soil, probe: Probe, spot: Spot, along: float, sideways: float) -> None:
    """Sliding brings the soil from beyond the leading edge under the plate, and digs."""
    renewed = min(1.0, along * spot.renewal_along + sideways * spot.renewal_sideways)
    digging = choose(
        spot.pressure > 0.0, soil.slip_sinkage * math.sqrt(along * along + sideways * sideways), 0.0
    )
    spot.pressed += renewed * (max(probe.depth - spot.dug, spot.ahead_pressed) - spot.pressed)
    spot.dug += renewed * (spot.ahead_dug - spot.dug) + digging
