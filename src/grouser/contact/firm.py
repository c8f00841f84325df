"""Probes on firm ground: a linear spring and damper along the normal, and friction that sticks up to a limit."""

from grouser.contact.friction import (
    damper_loss,
    follow_regions,
    friction_coefficient,
    friction_damper_force,
)
from grouser.contact.probes import Patch, Probe, plane_depth, renew_planes
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.intrinsics import choose, part
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, across, dot, norm, shortened

# Links scrub along their track and hardly across it, so sideways the overrun follows this many times as quickly.
_QUICKER = 8.0


@inline
def _friction_limit(patch: Patch, probe: Probe, load: float) -> float:
    return friction_coefficient(patch, probe.friction_change) * load * (1.0 - probe.missing_grip)


@inline
def _pull_with_play(probe: Probe, sliding: Vec, stiffness: float, limit: float, step: float) -> None:
    """Pull the friction spring through a step. Without an overrun, this and `_slip` are `stretch_friction_spring`.

    The overrun keeps the force against the mean sliding, so that it does not turn with each scrub of a link. For
    `_slip`, this leaves the spring's force without any slip in `force`, and that with the overrun in `overrun`.
    """
    spring, overrun = across(probe.friction_spring, probe.normal), across(probe.overrun, probe.normal)
    stretch, faded = sliding * (stiffness * step), min(1.0, probe.fading * step)
    # The bracket keeps the force's sideways stiffness below the spring's, and the quicker fading stable.
    spare = max(0.0, 1.0 - _QUICKER * (limit / (norm(overrun) + limit + TINY) + faded))
    sideways = (_QUICKER - 1.0) * spare * dot(stretch + overrun * faded, probe.side)
    stuck = spring - stretch
    probe.friction_spring, probe.force = spring, stuck
    probe.overrun = stuck + overrun * (1.0 - faded) - across(probe.side, probe.normal) * sideways


@inline
def _slip(probe: Probe, stiffness: float, limit: float) -> None:
    """Cut the spring's force to the limit. What it gives back during a scrub is a debt, so the loss never falls."""
    stuck, pulled = probe.force, probe.overrun
    slipped, half_compliance = shortened(pulled, limit), 0.5 / stiffness
    has_play = probe.fading > 0.0
    probe.overrun = (pulled - slipped) * choose(has_play, 1.0, 0.0)
    loss = dot(probe.friction_spring + slipped, stuck - slipped) * half_compliance
    debt = max(0.0, probe.debt - loss)
    debt = choose(has_play, debt, min(debt, probe.debt))
    probe.loss += loss + (debt - probe.debt)
    probe.friction_spring, probe.debt = slipped, debt
    probe.stored = dot(slipped, slipped) * half_compliance - debt


@kernel
def press_firm_ground(patch: Patch, first: int, count: int, step: float) -> None:
    """Set the forces on these probes. Their loss is the work of the dampers and of slip, and nothing else."""
    probes = part(patch.probes, first, count)
    renew_planes(patch, probes)
    if patch.has_friction_map:
        for probe in probes:
            follow_regions(patch, probe)
    # Three short loops are faster than one long one: the processor overlaps their rounds.
    for probe in probes:
        stiffness, normal = patch.stiffness * probe.area, probe.normal
        depth = plane_depth(probe)
        rising = dot(probe.velocity, normal)
        load = choose(depth > 0.0, max(0.0, stiffness * depth - patch.damping * probe.area * rising), 0.0)
        sliding = probe.velocity - normal * rising
        probe.slid += sliding * choose((depth > 0.0) | (probe.farthest > 0.0), step, 0.0)
        _pull_with_play(probe, sliding, stiffness + TINY, _friction_limit(patch, probe, load), step)
        probe.load = load
        probe.depth = depth
    for probe in probes:
        _slip(probe, patch.stiffness * probe.area + TINY, _friction_limit(patch, probe, probe.load))
    for probe in probes:
        normal, velocity, spring = probe.normal, probe.velocity, probe.friction_spring
        elastic = patch.stiffness * probe.area * max(probe.depth, 0.0)
        limit = _friction_limit(patch, probe, probe.load)
        viscous = probe.overrun + friction_damper_force(
            spring + probe.overrun, across(velocity, normal), patch.damping * probe.area, limit
        )
        damper = viscous + normal * (probe.load - elastic)
        probe.loss += damper_loss(damper, probe.damper_force, velocity, step)
        probe.damper_force = damper
        probe.stored += 0.5 * elastic * probe.depth
        probe.force = normal * probe.load + spring + viscous
