"""Pins against the sprocket's teeth, in the sprocket's plane."""

import math

from grouser.multibody.tree import push, velocity_at
from grouser.numerics.compiling import inline, routine
from grouser.numerics.values import Vec
from grouser.numerics.vectors import TINY, ZERO, across, cross, dot, norm, shortened
from grouser.running_gear.links.tables import Teeth, Track, front_pin, past_velocity


@inline
def circle_on_profile(teeth: Teeth, x: float, z: float, radius: float) -> tuple[float, float, float]:
    """Give half the depth squared of a circle in the profile, and the push (x, z) that is minus its gradient.

    Every piece of the profile that holds the foot of the circle's centre counts once, and every corner makes
    up for what its two pieces count twice or not at all. So a flat or convex profile gives the one nearest
    contact, a wedged pin gets both flanks, and the force never jumps.
    """
    column = min(max(int((x - teeth.grid_x) * teeth.cells_per_metre), 0), teeth.columns - 1)
    row = min(max(int((z - teeth.grid_z) * teeth.cells_per_metre), 0), teeth.rows - 1)
    cell = teeth.cells[row * teeth.columns + column]
    energy = push_x = push_z = 0.0
    nearest, nearest_x, nearest_z, is_inside = math.inf, 0.0, 0.0, False
    is_past_last, last_height = False, 0.0
    furthest_corner = radius * radius if cell.is_clear else math.inf  # m2
    for index in range(cell.first, cell.end):
        segment = teeth.segments[index]
        to_x, to_z = x - segment.x, z - segment.z
        height = to_z * segment.along_x - to_x * segment.along_z
        if height >= radius and cell.is_clear:  # so neither the piece nor its corners are within reach
            continue
        along = to_x * segment.along_x + to_z * segment.along_z
        is_before, is_past = along <= 0.0, along >= segment.length
        if not (is_before or is_past):
            if 0.0 <= height < radius:
                depth = radius - height
                energy += 0.5 * depth * depth
                push_x -= depth * segment.along_z
                push_z += depth * segment.along_x
            if abs(height) < nearest:
                nearest, is_inside = abs(height), height < 0.0
                nearest_x, nearest_z = -segment.along_z, segment.along_x
        squared = to_x * to_x + to_z * to_z
        if is_before == is_past_last and index > cell.first and squared < furthest_corner:
            distance = math.sqrt(squared) + TINY
            away_x, away_z = to_x * (1.0 / distance), to_z * (1.0 / distance)
            is_behind = height + last_height < 0.0
            if distance < radius and not is_behind:
                depth = (radius - distance) * (1.0 if is_before else -1.0)
                energy += 0.5 * depth * (radius - distance)
                push_x += depth * away_x
                push_z += depth * away_z
            if is_before and distance < nearest:
                nearest, is_inside = distance, is_behind
                nearest_x, nearest_z = -away_x, -away_z
        is_past_last, last_height = is_past, height
    if is_inside and not cell.is_clear:  # the centre itself has passed the surface: out by the shortest way
        depth = radius + nearest
        return 0.5 * depth * depth, depth * nearest_x, depth * nearest_z
    return energy, push_x, push_z


@routine
def mesh_teeth(track: Track, step: float) -> None:
    teeth, state = track.teeth, track.state
    sprocket = track.motions[teeth.body]
    axle = sprocket.rotation.y
    state.tooth_stored = 0.0
    for index in range(state.pin_pair_count):
        pair = track.pin_pairs[index]
        link = track.connectors[pair.link] if pair.is_connector else track.links[pair.link]
        pin = track.pins[pair.link + pair.is_connector * len(track.links)]
        axis = link.position + front_pin(link, track.connector if pair.is_connector else track.link)
        along = sprocket.rotation.x * pair.cosine - sprocket.rotation.z * pair.sine
        outward = sprocket.rotation.x * pair.sine + sprocket.rotation.z * pair.cosine

        # The beads' energies are blended by their 4-norm, so that the deepest one sets the stiffness.
        fourth_powers, thrust, twist, deepest, centre, radius = 0.0, ZERO, ZERO, 0.0, axis, 0.0
        for bead in teeth.beads:
            offset = link.rotation.x * bead.x + link.rotation.z * bead.z
            to_bead = axis + offset - sprocket.position
            energy, push_x, push_z = circle_on_profile(
                teeth, dot(to_bead, along), dot(to_bead, outward), bead.radius
            )
            if energy > 0.0:
                weighted = (along * push_x + outward * push_z) * (energy * energy * energy)
                fourth_powers += energy * energy * energy * energy
                thrust += weighted
                twist += cross(offset, weighted)
                if energy > deepest:
                    deepest, centre, radius = energy, axis + offset, bead.radius

        dissipative, magnitude = ZERO, 0.0
        if fourth_powers > 0.0:
            energy = deepest if len(teeth.beads) == 1 else math.sqrt(math.sqrt(fourth_powers))
            scale = teeth.stiffness * energy / fourth_powers
            elastic = norm(thrust) * scale
            normal: Vec = thrust * (scale / (elastic + TINY))
            contact = centre - normal * radius
            velocity = across(velocity_at(link, contact) - velocity_at(sprocket, contact), axle)
            load = max(0.0, elastic - teeth.damping * dot(velocity, normal))
            friction = shortened(across(velocity, normal) * -teeth.damping, teeth.friction * load)
            dissipative = normal * (load - elastic) + friction
            force = normal * load + friction
            torque = twist * scale + cross(contact - axis, dissipative)
            push(link, axis, force)
            push(sprocket, axis, -force)
            link.moment += torque
            sprocket.moment -= torque

            magnitude = norm(force)
            pin.force_integral += magnitude * step
            state.pin_force_peak = max(state.pin_force_peak, magnitude + track.lag * (pin.force - magnitude))
            state.tooth_stored += teeth.stiffness * energy
            lag = track.lag * step
            moved = past_velocity(link, contact - link.position, lag)
            moved -= past_velocity(sprocket, contact - sprocket.position, lag)
            state.tooth_loss -= 0.5 * step * dot(dissipative + pin.dissipative_force, across(moved, axle))
        pin.dissipative_force, pin.force = dissipative, magnitude
