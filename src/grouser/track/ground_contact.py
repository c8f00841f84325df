"""Links on the ground: their probes go to the ground's law, and its forces come back."""

from grouser.ground.contact import may_touch
from grouser.numerics.compiling import routine
from grouser.numerics.lowering import call
from grouser.numerics.vectors import ZERO, cross, dot, norm
from grouser.track.chain import Track


@routine
def tread_ground(track: Track, step: float) -> None:
    patch, per_link = track.patch, len(track.pad)
    deepest = 0.0
    for run_index in range(track.state.run_count):
        run = track.runs[run_index]
        for index in range(run.first, run.first + run.count):
            link = track.links[index]
            for point in range(per_link):
                probe, lever = patch.probes[index * per_link + point], link.rotation @ track.pad[point].offset
                probe.position = link.position + lever
                probe.velocity = link.velocity + cross(link.spin, lever)

        call(patch.law, patch, run.first * per_link, run.count * per_link, step)

        for index in range(run.first, run.first + run.count):
            link, footprint = track.links[index], track.footprints[index]
            force, moment, shear, load = ZERO, ZERO, ZERO, 0.0
            for point in range(per_link):
                probe = patch.probes[index * per_link + point]
                force += probe.force
                moment += cross(probe.position - link.position, probe.force)
                shear += probe.force - probe.normal * probe.load
                load += probe.load
                deepest = max(deepest, probe.depth if probe.load > 0.0 else 0.0)
            link.force += force
            link.moment += moment
            footprint.normal_integral += load * step
            footprint.forward_integral += dot(shear, link.rotation.x) * step
            footprint.sideways_integral += dot(shear, link.rotation.y) * step
    track.state.sinkage = deepest


@routine
def find_ground_runs(track: Track, horizon: float, slack: float) -> None:
    """List the links that could touch the ground within `horizon` seconds, or that still do."""
    patch, state, per_link = track.patch, track.state, len(track.pad)
    state.run_count = 0
    stored = loss = 0.0
    was_near = False
    for index in range(len(track.links)):
        link = track.links[index]
        margin = (norm(link.velocity) + norm(link.spin) * track.pad_radius) * horizon + slack
        is_near = False
        for point in range(per_link):
            probe = patch.probes[index * per_link + point]
            stored += probe.stored
            loss += probe.loss
            if not is_near:
                probe.position = link.position + link.rotation @ track.pad[point].offset
                is_near = probe.depth > 0.0 or may_touch(patch, probe, margin)
        if is_near and not was_near:
            track.runs[state.run_count].first = index
            track.runs[state.run_count].count = 0
            state.run_count += 1
        if is_near:
            track.runs[state.run_count - 1].count += 1
        was_near = is_near
    state.ground_stored, state.ground_loss = stored, loss
