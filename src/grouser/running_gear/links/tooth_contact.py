"""Pins against the sprocket's teeth, in the sprocket's plane."""

import math

from grouser.numerics.compiling import inline, routine
from grouser.numerics.vectors import TINY, ZERO, clamp, cross, dot
from grouser.running_gear.links.tables import Teeth, Track, front_pin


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
    on_sprocket, about_sprocket, stored, power, peak = ZERO, ZERO, 0.0, 0.0, state.pin_force_peak
    for index in range(state.pin_pair_count):
        pair = track.pin_pairs[index]
        link = track.connectors[pair.link] if pair.is_connector else track.links[pair.link]
        pin = track.pins[pair.link + pair.is_connector * len(track.links)]
        lever = front_pin(link, track.connector if pair.is_connector else track.link)
        to_axis = link.position + lever - sprocket.position
        along = sprocket.rotation.x * pair.cosine - sprocket.rotation.z * pair.sine
        outward = sprocket.rotation.x * pair.sine + sprocket.rotation.z * pair.cosine

        # The beads' energies are blended by their 4-norm, so that the deepest one sets the stiffness.
        fourth_powers, thrust_x, thrust_z, twist, deepest, centre, radius = (
            0.0,
            0.0,
            0.0,
            ZERO,
            0.0,
            ZERO,
            0.0,
        )
        for bead in teeth.beads:
            is_off_axis = bead.x != 0.0 or bead.z != 0.0
            offset = link.rotation.x * bead.x + link.rotation.z * bead.z if is_off_axis else ZERO
            energy, push_x, push_z = circle_on_profile(
                teeth, dot(to_axis + offset, along), dot(to_axis + offset, outward), bead.radius
            )
            if energy > 0.0:
                weight = energy * energy * energy
                fourth_powers += weight * energy
                thrust_x, thrust_z = thrust_x + weight * push_x, thrust_z + weight * push_z
                if is_off_axis:
                    twist += cross(offset, along * push_x + outward * push_z) * weight
                if energy > deepest:
                    deepest, centre, radius = energy, offset, bead.radius

        dissipative, magnitude = ZERO, 0.0
        if fourth_powers > 0.0:
            energy = deepest if len(teeth.beads) == 1 else math.sqrt(math.sqrt(fourth_powers))
            scale = teeth.stiffness * energy / fourth_powers
            push_x, push_z = thrust_x * scale, thrust_z * scale
            elastic = math.sqrt(push_x * push_x + push_z * push_z)
            per_elastic = 1.0 / (elastic + TINY)
            normal = (along * push_x + outward * push_z) * per_elastic
            tangent = (along * push_z - outward * push_x) * per_elastic
            to_contact = centre - normal * radius
            on_link, on_teeth = lever + to_contact, to_axis + to_contact
            velocity = (
                link.velocity - sprocket.velocity + cross(link.spin, on_link) - cross(sprocket.spin, on_teeth)
            )
            load = max(0.0, elastic - teeth.damping * dot(velocity, normal))
            limit = teeth.friction * load
            friction = clamp(-teeth.damping * dot(velocity, tangent), -limit, limit)
            dissipative = normal * (load - elastic) + tangent * friction
            force = normal * elastic + dissipative
            torque = twist * scale + cross(to_contact, dissipative)
            link.force += force
            link.moment += cross(lever, force) + torque
            on_sprocket -= force
            about_sprocket -= cross(to_axis, force) + torque

            magnitude = math.sqrt(load * load + friction * friction)
            pin.force_integral += magnitude * step
            pin.normal_integral += load * step
            pin.friction_integral += abs(friction) * step
            stored += teeth.stiffness * energy
            # The loss takes each lever as it was in the middle of the last step; see `Track.lag`.
            swerve = on_link * dot(link.spin, link.spin) - on_teeth * dot(sprocket.spin, sprocket.spin)
            power += dot(dissipative + pin.dissipative_force, velocity + swerve * (track.lag * step))
        # A long step overshoots as a pin strikes, so the peak is that of three steps with the weights 1, 2 and 1.
        mean = magnitude + track.lag * (pin.force - magnitude)
        peak = max(peak, mean + track.lag * (pin.mean_force - mean))
        pin.dissipative_force, pin.force, pin.mean_force = dissipative, magnitude, mean
    sprocket.force += on_sprocket
    sprocket.moment += about_sprocket
    state.tooth_stored, state.pin_force_peak = stored, peak
    state.tooth_loss -= 0.5 * step * power
