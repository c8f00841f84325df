"""What is recorded of any track, and the left and right views of several."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from grouser.driveline.connections import SIDE_SIGNS, Connections
from grouser.multibody.packing import PackedTree
from grouser.numerics.channels import Channel, Formula, Tap, Values
from grouser.numerics.structs import Array
from grouser.running_gear.track.design import TrackDesign
from grouser.running_gear.unit import clamp_channel, torque_channel, weighted_sum

_AT_REST = 0.01  # m/s; below this, slip is reported as zero
# How the view of a side joins a channel of its tracks. The first means leave out tracks that are not driven.
_DRIVEN_MEANS = ("sprocket_rate", "track_speed", "pin_speed", "slip", "belt_slip")
_MEANS = (*_DRIVEN_MEANS, "track_tension")
_SUMS = ("sprocket_torque", "sprocket_power", "thrust", "resistance", "internal_resistance")
_LARGEST = (
    "link_tension_peak",
    "track_tension_peak",
    "pin_force_peak",
    "joint_gap_peak",
    "sinkage",
    "belt_slip_distance",
)


def drive_channels(design: TrackDesign, connections: Connections, tree: PackedTree) -> Iterator[Channel]:
    name, sprocket, body = design.name, design.sprocket, design.wheels[0].body
    rate, speed = f"sprocket_rate_{name}", f"track_speed_{name}"
    taps, ground_speed = _ground_speed(design, tree)

    def slip(values: Values) -> Array:
        ground = ground_speed(values)
        larger = np.maximum(np.abs(values[speed]), np.abs(ground))
        return np.clip(np.where(larger > _AT_REST, (values[speed] - ground) / larger, 0.0), -1.0, 1.0)

    yield from taps
    meaning = "relative to the body that carries the track"
    yield Tap(rate, "rad/s", meaning, view=tree.motions["travel"], kind="rate", rows=[body])
    meaning = "sprocket rate x " + (
        "teeth x pitch / 2 pi" if sprocket.teeth else "the radius of the belt's cords"
    )
    yield Formula(speed, "m/s", meaning, compute=lambda v: v[rate] * sprocket.mean_radius)
    shares = {torque_channel(row): c.terms[body] for row, c in enumerate(connections) if body in c.terms}
    yield Formula(f"_drive_torque_{name}", "N m", compute=partial(weighted_sum, shares))
    meaning = "of the drive on the sprocket, without what a differential lock moves between tracks"
    yield Formula(
        f"sprocket_power_{name}", "W", meaning, compute=lambda v: v[f"_drive_torque_{name}"] * v[rate]
    )
    shares = shares | {clamp_channel(row): t[body] for row, t in enumerate(connections.clamps) if body in t}
    meaning = "of the drive or brake on the sprocket, positive forward"
    yield Formula(f"sprocket_torque_{name}", "N m", meaning, compute=partial(weighted_sum, shares))
    yield Formula(f"slip_{name}", "", "track less ground speed, over the larger of the two", compute=slip)


def _ground_speed(design: TrackDesign, tree: PackedTree) -> tuple[list[Tap], Callable[[Values], Array]]:
    """Give the formula for the speed of a track's middle plane along its carrier, and the taps that it needs."""
    if not design.carrier:
        return [], lambda values: values["speed"] - values["yaw_rate"] * design.y
    motions, prefix = tree.motions, f"_carrier_of_{design.name}"
    vectors = {"velocity": motions["velocity"], "spin": motions["spin"]}
    vectors |= {"forward": motions["rotation"][:, 0], "up": motions["rotation"][:, 2]}
    taps = [
        Tap(f"{prefix}_{name}_{axis}", "", view=view[:, axis], rows=[design.carrier])
        for name, view in vectors.items()
        for axis in range(3)
    ]
    aside = design.y - tree.bodies[design.carrier].centre[1]

    def dot(values: Values, one: str, other: str) -> Array:
        return np.asarray(
            sum(values[f"{prefix}_{one}_{i}"] * values[f"{prefix}_{other}_{i}"] for i in range(3))
        )

    return taps, lambda values: dot(values, "velocity", "forward") - dot(values, "spin", "up") * aside


def side_views(tracks: Sequence[TrackDesign], channels: Sequence[Channel]) -> Iterator[Channel]:
    """Give the channels of a left and a right track to a vehicle whose tracks have other names.

    A single track counts on both sides, and in a sum half of it does.
    """
    if not tracks or tracks[0].name in SIDE_SIGNS:
        return
    units = {channel.name: channel.unit for channel in channels}
    for side, sign in SIDE_SIGNS.items():
        own = [track for track in tracks if track.sign != -sign]
        for stem in (*_MEANS, *_SUMS, *_LARGEST):
            if having := [track for track in own if f"{stem}_{track.name}" in units]:
                yield _side_view(stem, side, units[f"{stem}_{having[0].name}"], having)


def _side_view(stem: str, side: str, unit: str, tracks: list[TrackDesign]) -> Formula:
    if stem in _DRIVEN_MEANS:
        tracks = [track for track in tracks if track.is_driven] or tracks
    weights = {
        f"{stem}_{track.name}": 1 / len(tracks) if stem in _MEANS else 1.0 if track.sign else 0.5
        for track in tracks
    }
    word = "mean" if stem in _MEANS else "sum" if stem in _SUMS else "largest"
    compute = partial(_largest if stem in _LARGEST else weighted_sum, weights)
    return Formula(f"{stem}_{side}", unit, f"the {word} over this side's tracks", compute=compute)


def _largest(names: Mapping[str, float], values: Values) -> Array:
    return np.asarray(np.max([values[name] for name in names], axis=0))
