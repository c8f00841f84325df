"""Firm ground: a linear spring and damper along the normal, and Coulomb friction that sticks."""

from grouser.ground.contact import Patch, plane_depth, renew_plane
from grouser.numerics.compiling import kernel
from grouser.numerics.lowering import part
from grouser.numerics.vectors import across, dot, shortened


@kernel
def press_firm_ground(patch: Patch, first: int, count: int, step: float) -> None:
    """Friction is a spring that is stretched by sliding and slips at the Coulomb limit.

    A law that depends on velocity alone would let a parked vehicle creep down any slope.
    """
    probes = part(patch.probes, first, count)
    for probe in probes:
        renew_plane(patch, probe, 0.0)
    friction = patch.conditions.friction
    for probe in probes:
        stiffness, damping = patch.stiffness * probe.area, patch.damping * probe.area
        normal, velocity = probe.normal, probe.velocity
        depth = plane_depth(probe)
        elastic = stiffness * max(depth, 0.0)
        load = max(0.0, elastic - damping * dot(velocity, normal)) if depth > 0.0 else 0.0

        sliding = across(velocity, normal)
        grip = shortened(across(probe.grip, normal) - sliding * (stiffness * step), friction * load)
        force = normal * load + shortened(grip - sliding * damping, friction * load)

        # The velocity is that of the step between this force and the last one, hence their mean.
        dissipative = force - normal * elastic
        probe.loss -= 0.5 * step * dot(dissipative + probe.dissipative_force, velocity)
        probe.dissipative_force = dissipative
        probe.stored = 0.5 * elastic * depth
        probe.grip = grip
        probe.force = force
        probe.load = load
        probe.depth = depth
