"""Links on the ground: their probes go to the ground's law, and its forces come back."""

from grouser.contact.probes import Probe, hard_patch, is_clear, may_touch
from grouser.contact.shear_distance import missing_grip, overrun_fading, roll_on
from grouser.ground.shapes.query import WITHOUT_HARD
from grouser.numerics.compiling import inline, routine
from grouser.numerics.intrinsics import call, choose, part, tally
from grouser.numerics.structs import Rows
from grouser.numerics.vectors import ZERO, across, cross, dot, norm, raised, tallied
from grouser.running_gear.links.tables import GroundRun, Track

_PLAIN_PAD = 4  # probes of a link without grousers


@routine
def tread_ground(track: Track, step: float) -> None:
    speed = track.motions[track.teeth.body].rate * track.teeth.pitch_radius
    roll_on(track.shear_law, speed, step)
    if track.patch.has_soil:
        motion, carrier = track.motions[track.carrier], track.patch.soil.carrier
        carrier.velocity, carrier.spin = motion.velocity - cross(motion.spin, motion.position), motion.spin
    for run in part(track.runs, 0, track.state.run_count):
        if len(track.pad) == _PLAIN_PAD:  # with a count that the compiler knows, the loops vectorise
            _tread(track, run, _PLAIN_PAD, step)
        else:
            _tread(track, run, len(track.pad), step)


@inline
def _tread(track: Track, run: GroundRun, per_link: int, step: float) -> None:
    patch, links = track.patch, part(track.links, run.first, run.count)
    probes = part(patch.probes, run.first * per_link, run.count * per_link)
    for index in range(len(links)):
        link = links[index]
        for point in range(per_link):
            probe, lever = probes[index * per_link + point], link.rotation @ track.pad[point].offset
            probe.position = link.position + lever
            probe.velocity = link.velocity + cross(link.spin, lever)
    # The fading rises so steeply with the overrun that it would overshoot if it were held for a tick.
    if track.shear_law.distance > 0.0:
        _fade_overruns(track, probes)
        if patch.part == WITHOUT_HARD:
            _fade_overruns(track, part(hard_patch(patch).probes, run.first * per_link, len(probes)))

    call(patch.law, patch, run.first * per_link, len(probes), step)

    footprints = part(track.footprints, run.first, run.count)
    for index in range(len(links)):
        link, footprint = links[index], footprints[index]
        force, moment, shear, load = ZERO, ZERO, ZERO, 0.0
        for point in range(per_link):
            probe = probes[index * per_link + point]
            force = tallied(force, probe.force)
            moment = tallied(moment, cross(probe.position - link.position, probe.force))
            shear = tallied(shear, probe.force - probe.normal * probe.load)
            load = tally(load, probe.load)
        link.force += force
        link.moment += moment
        footprint.normal_integral += load * step
        footprint.forward_integral += dot(shear, link.rotation.x) * step
        footprint.sideways_integral += dot(shear, link.rotation.y) * step


@routine
def _fade_overruns(track: Track, probes: Rows[Probe]) -> None:
    law = track.shear_law
    for probe in probes:
        stiffness = track.patch.stiffness * probe.area
        has_play = (probe.missing_grip > 0.0) & (probe.farthest > 0.0) & (probe.debt < law.most_debt)
        fading = overrun_fading(law, dot(probe.overrun, probe.overrun), stiffness, probe.missing_grip)
        probe.fading = choose(has_play, fading, 0.0)


@routine
def find_ground_runs(track: Track, horizon: float, slack: float) -> None:
    """List the links that could touch the ground within `horizon` seconds, or that still do."""
    patch, state = track.patch, track.state
    deepest = 0.0
    for run in part(track.runs, 0, state.run_count):
        for probe in part(patch.probes, run.first * len(track.pad), run.count * len(track.pad)):
            deepest = max(deepest, choose(probe.load > 0.0, probe.depth, 0.0))
    state.sinkage, state.run_count = deepest, 0
    was_near = False
    for index in range(len(track.links)):
        is_near = _is_near_ground(track, index, horizon, slack)
        if is_near and not was_near:
            track.runs[state.run_count].first = index
            track.runs[state.run_count].count = 0
            state.run_count += 1
        if is_near:
            track.runs[state.run_count - 1].count += 1
        was_near = is_near
    stored = loss = 0.0
    for probe in patch.probes:
        stored, loss = tally(stored, probe.stored), tally(loss, probe.loss)
    state.ground_stored, state.ground_loss = stored, loss
    if track.shear_law.distance > 0.0:
        _renew_grip(track, patch.probes)
        if patch.part == WITHOUT_HARD:
            _renew_grip(track, hard_patch(patch).probes)


@routine
def _renew_grip(track: Track, probes: Rows[Probe]) -> None:
    """Set the limits of friction near the ground. A link forgets its sliding when it has come round to the top."""
    law, up, per_link = track.shear_law, track.motions[track.carrier].rotation.z, len(track.pad)
    for index in range(len(track.links)):
        if dot(track.links[index].rotation.z, up) < 0.0:
            for probe in part(probes, index * per_link, per_link):
                probe.slid, probe.farthest, probe.overrun = ZERO, 0.0, ZERO
    for run in part(track.runs, 0, track.state.run_count):
        for index in range(run.first, run.first + run.count):
            for probe in part(probes, index * per_link, per_link):
                probe.farthest = raised(probe.farthest, norm(probe.slid))
                sliding = norm(across(probe.velocity, probe.normal))
                missing = missing_grip(law, probe.farthest, sliding, dot(probe.normal, up))
                probe.missing_grip, probe.side = missing, track.links[index].rotation.y


@inline
def _is_near_ground(track: Track, index: int, horizon: float, slack: float) -> bool:
    link, probes = track.links[index], part(track.patch.probes, index * len(track.pad), len(track.pad))
    for probe in probes:
        if probe.depth > 0.0:
            return True
    margin = (norm(link.velocity) + norm(link.spin) * track.pad_radius) * horizon + slack
    if is_clear(probes[0], link.position, track.pad_radius + margin):
        return False
    for point in range(len(probes)):
        probes[point].position = link.position + link.rotation @ track.pad[point].offset
        if may_touch(track.patch, probes[point], margin):
            return True
    return False
