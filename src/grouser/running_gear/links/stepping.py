"""A track's two kernels: the step, and the refresh that runs at each tick."""

import math

from grouser.multibody.tree import Motion
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.intrinsics import call, part
from grouser.numerics.structs import LANES, Rows
from grouser.numerics.vectors import across, dot, into, norm
from grouser.running_gear.links.ground_contact import find_ground_runs, tread_ground
from grouser.running_gear.links.joints import join_links, move_links
from grouser.running_gear.links.tables import Joint, Link, Piece, Track, Wheel, front_pin
from grouser.running_gear.links.tooth_contact import mesh_teeth
from grouser.running_gear.links.wheel_contact import drag_wheels, press_guard, roll_wheel

_RUNAWAY_SPEED = 1000.0  # m/s; a link that is faster has diverged
_SLACK = 0.02  # of the pitch: what a part may move between refreshes beyond what its speed foretells
_FASTEST_CLOSING = 60.0  # m/s, of a link on a wheel
_LEAP = 4  # links that are passed over after one that is far from a wheel
_LONGEST_STRIDE = 1.1  # pitches from one link's centre to the next
_LONGEST_UNSEATED = 0.5  # s that a track may ride over the teeth before it counts as thrown


@kernel
def step_track(track: Track, step: float) -> None:
    """Load the tree's bodies, and move the links on."""
    join_links(track, step)
    track.state.wheel_stored = 0.0
    for group in part(track.wheel_groups, 0, track.state.wheel_group_count):
        roll_wheel(track, group, step)
    mesh_teeth(track, step)
    drag_wheels(track, step)
    if track.grip_law:
        call(track.grip_law, track, track.grip, step)
    tread_ground(track, step)
    if track.walls.lookout.is_near:
        call(track.walls.press, track, step)
    if track.guard_height < math.inf:
        press_guard(track, step)
    if track.filter.passes:
        call(track.filter.apply, track, step)
    for is_connector in range(2 if len(track.connectors) else 1):
        move_links(track, is_connector, step)


@kernel
def refresh_track(track: Track, horizon: float) -> None:
    """Add up the energies, look for faults, and list what could touch within `horizon` seconds."""
    state = track.state
    state.kinetic_energy = state.potential_energy = state.joint_stored = state.joint_loss = 0.0
    state.pin_loss = state.bushing_loss = 0.0
    _audit(track, track.links, track.joints, track.link)
    _audit(track, track.connectors, track.connector_joints, track.connector)
    if state.runaway_link or state.derailed_link:
        track.surroundings.has_fault = 1
        return
    find_ground_runs(track, horizon, _SLACK * track.pitch)
    if track.walls.find:
        call(track.walls.find, track, horizon)
    _find_wheel_groups(track, horizon)
    if not track.teeth.count:
        return
    state.pin_pair_count = 0
    _find_pin_pairs(track, track.links, track.link, 0, horizon)
    _find_pin_pairs(track, track.connectors, track.connector, 1, horizon)
    _count_skips(track, horizon)


@routine
def _audit(track: Track, links: Rows[Link], joints: Rows[Joint], piece: Piece) -> None:
    state = track.state
    kinetic = potential = stored = loss = pin_loss = bushing_loss = gap = 0.0
    for index in range(len(links)):
        link, joint = links[index], joints[index]
        speed_squared = dot(link.velocity, link.velocity)
        # Written so that NaN fails the test too.
        if not (speed_squared < _RUNAWAY_SPEED**2 and joint.gap < track.pitch * track.pitch):
            state.runaway_link = index + 1
        kinetic += piece.mass * speed_squared + dot(link.spin, link.momentum)
        potential -= dot(track.surroundings.gravity, link.position)
        stored += joint.stored
        loss += joint.loss
        pin_loss += joint.pin_loss
        bushing_loss += joint.bushing_loss
        gap = max(gap, joint.gap)
        state.tension_peak = max(state.tension_peak, joint.tension_peak)
        joint.gap = joint.tension_peak = 0.0
    state.kinetic_energy += 0.5 * kinetic
    state.potential_energy += piece.mass * potential
    state.joint_stored += stored
    state.joint_loss += loss
    state.pin_loss += pin_loss
    state.bushing_loss += bushing_loss
    state.gap_peak = max(state.gap_peak, math.sqrt(gap))


@routine
def _find_wheel_groups(track: Track, horizon: float) -> None:
    count = 0
    link_radius = math.hypot(0.5 * track.pitch, max(track.wheel_path, track.guide.height))
    for row in range(len(track.wheels)):
        wheel = track.wheels[row]
        motion = track.motions[wheel.body]
        along_slot = wheel.radius + link_radius + _FASTEST_CLOSING * horizon
        near = math.sqrt(along_slot * along_slot + wheel.half_width * wheel.half_width)
        far, index = near + _LEAP * _LONGEST_STRIDE * track.pitch, 0
        while index < len(track.links):
            link = track.links[index]
            to_link = link.position - motion.position
            squared = dot(to_link, to_link)
            if squared > far * far:
                index += 1 + _LEAP
            elif squared < near * near and _may_meet(track, wheel, motion, link, link_radius, horizon):
                track.wheel_groups[count].wheel, track.wheel_groups[count].first = row, index
                count += 1
                index += LANES
            else:
                index += 1
    track.state.wheel_group_count = count


@inline
def _may_meet(
    track: Track, wheel: Wheel, motion: Motion, link: Link, link_radius: float, horizon: float
) -> bool:
    closing = norm(motion.velocity - link.velocity) + norm(link.spin) * link_radius
    margin = closing * horizon + _SLACK * track.pitch
    local = into(link.rotation, motion.position - link.position)
    beyond = max(abs(local.x) - 0.5 * track.pitch - margin, 0.0)
    depth = wheel.radius + track.wheel_path - local.z + margin
    may_carry = wheel.area_stiffness > 0.0 and 2.0 * wheel.radius * depth > beyond * beyond
    tip = local.z - track.guide.height
    return may_carry or local.x * local.x + tip * tip < (wheel.radius + margin) ** 2


@routine
def _find_pin_pairs(track: Track, links: Rows[Link], piece: Piece, is_connector: int, horizon: float) -> None:
    teeth, state = track.teeth, track.state
    sprocket = track.motions[teeth.body]
    pocket_angle = 2.0 * math.pi / teeth.count
    for index in range(len(links)):
        link = links[index]
        to_link = link.position - sprocket.position
        if dot(to_link, to_link) < (teeth.outer_radius + 2.0 * track.pitch) ** 2:
            local = into(sprocket.rotation, to_link + front_pin(link, piece))
            closing = norm(sprocket.velocity - link.velocity) + norm(link.spin) * piece.half_length
            reach = teeth.outer_radius + closing * horizon + _SLACK * track.pitch
            if local.x * local.x + local.z * local.z < reach * reach:
                angle = pocket_angle * math.floor(math.atan2(local.x, local.z) / pocket_angle + 0.5)
                pair = track.pin_pairs[state.pin_pair_count]
                pair.link, pair.is_connector = index, is_connector
                pair.cosine, pair.sine = math.cos(angle), math.sin(angle)
                state.pin_pair_count += 1


@routine
def _count_skips(track: Track, horizon: float) -> None:
    """Follow the seated pin that is nearest the middle of the wrap. Its pocket must advance as its link does."""
    teeth, state = track.teeth, track.state
    sprocket, hull = track.motions[teeth.body], track.motions[track.carrier]
    middle = hull.rotation.x * math.sin(teeth.wrap_middle) + hull.rotation.z * math.cos(teeth.wrap_middle)
    best, best_score = -1, 0.5 * teeth.pitch_radius
    for index in range(state.pin_pair_count):
        pair = track.pin_pairs[index]
        link = track.links[pair.link]
        to_pin = across(link.position + front_pin(link, track.link) - sprocket.position, sprocket.rotation.y)
        if not pair.is_connector and norm(to_pin) < teeth.seated_radius and dot(to_pin, middle) > best_score:
            best, best_score = index, dot(to_pin, middle)
    if best < 0:
        state.unseated_time += horizon
        if state.unseated_time > _LONGEST_UNSEATED:
            state.derailed_link, state.derailed_wheel = max(state.seated_link, 1), -1
        return
    pair = track.pin_pairs[best]
    pocket = math.floor(math.atan2(pair.sine, pair.cosine) * teeth.count / (2.0 * math.pi) + 0.5)
    if state.seated_link:
        # Links are numbered against the sprocket's positive sense.
        advance = _nearest_remainder(pair.link + 1 - state.seated_link, len(track.links))
        state.tooth_skips += abs(_nearest_remainder(pocket - state.seated_pocket + advance, teeth.count))
    state.seated_link, state.seated_pocket, state.unseated_time = pair.link + 1, pocket, 0.0


@routine
def _nearest_remainder(number: int, period: int) -> int:
    return (number + period // 2) % period - period // 2
