"""What is recorded of a vehicle's wheels."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from grouser.driveline.connections import SIDE_SIGNS, Connection, Connections
from grouser.multibody.packing import PackedTree
from grouser.numerics.channels import Channel, Formula, Labels, Tap, TapKind, Values
from grouser.numerics.structs import Array
from grouser.running_gear.tire.packing import PackedTire
from grouser.running_gear.tire.wheels import AxleWheel
from grouser.running_gear.unit import torque_channel, weighted_sum

TIRES = "all tires"  # the name of their unit; with its space it cannot be that of a track

# The channel's name after wheel_, its unit, the field and its component, the kind of tap, and the meaning
_OF_EACH_WHEEL: list[tuple[str, str, str, int, TapKind, str]] = [
    ("load", "N", "load_integral", 0, "rate", "of the ground on each tire, along the ground's normal"),
    ("load_peak", "N", "load_peak", 0, "peak", "its largest value at any step since the sample before"),
    ("force_x", "N", "force_integral", 0, "rate", "of the ground along the wheel: thrust less resistance"),
    ("force_y", "N", "force_integral", 1, "rate", "of the ground across the wheel, positive to the left"),
    ("moment_z", "N m", "aligning_integral", 0, "rate", "the aligning moment, about the ground's normal"),
    ("resistance", "N", "resistance_integral", 0, "rate", "the rearward part of the soil's pressure"),
    ("subsidence", "m", "subsidence", 0, "sampled", "sinkage and deflection together"),
    ("deflection", "m", "deflection", 0, "sampled", "of each tire"),
    ("sinkage", "m", "sinkage", 0, "sampled", "of each tire, below the original surface"),
    ("slip", "", "slip", 0, "sampled", "rim less ground speed, over the larger of the two"),
    ("slip_angle", "rad", "slip_angle", 0, "sampled", "positive when the wheel drifts to its left"),
    ("inclination", "rad", "inclination", 0, "sampled", "to the ground, positive with its top to the right"),
]


def tire_channels(
    tires: Sequence[PackedTire], tree: PackedTree, labels: Labels, has_soil: bool
) -> Iterator[Channel]:
    labels["wheel"] = [tire.design.name for tire in tires]
    for name, unit, field, component, kind, meaning in _OF_EACH_WHEEL:
        parts = [f"_wheel_{name}_{index}" for index in range(len(tires))]
        for part, tire in zip(parts, tires, strict=True):
            yield Tap(
                part, unit, dimension="_", view=tire.state[field].reshape(1, -1)[:, component], kind=kind
            )
        yield Formula(f"wheel_{name}", unit, meaning, "wheel", compute=partial(_side_by_side, parts))
    bodies = [tire.design.body for tire in tires]
    yield Tap(
        "wheel_rate", "rad/s", "on its axle", "wheel", view=tree.motions["travel"], kind="rate", rows=bodies
    )
    yield Formula(f"_gear_force_{TIRES}", "N", compute=partial(_total, "wheel_load"))
    for name in ("subsidence", "deflection"):
        yield Formula(name, "m", "the largest of any wheel", compute=partial(_largest, f"wheel_{name}"))
    yield Formula(f"_sinkage_{TIRES}", "m", compute=partial(_largest, "wheel_sinkage"))
    if has_soil:
        yield Formula(f"_mean_sinkage_{TIRES}", "m", compute=lambda v: v["wheel_sinkage"].mean(axis=1))
        yield Formula(f"_resistance_{TIRES}", "N", compute=partial(_total, "wheel_resistance"))


def drive_channels(
    wheels: Sequence[AxleWheel], connections: Connections, has_tracks: bool
) -> Iterator[Channel]:
    """A single wheel counts on both sides. Without tracks, wheels also have the channels of tracks."""
    any_driven = any(wheel.tire.is_driven for wheel in wheels)
    torques = {
        torque_channel(row): _share_of_wheels(connection) for row, connection in enumerate(connections)
    }
    for side, sign in SIDE_SIGNS.items():
        chosen = np.array(
            [(wheel.tire.is_driven or not any_driven) and wheel.side != -sign for wheel in wheels]
        )
        weights = chosen / chosen.sum()
        radii = weights * [wheel.tire.rolling_radius for wheel in wheels]
        meaning = f"the mean over this side's {'driven ' * any_driven}wheels"
        yield Formula(f"rim_speed_{side}", "m/s", meaning, compute=partial(_weighted, "wheel_rate", radii))
        if has_tracks:
            continue
        yield Formula(f"slip_{side}", "", meaning, compute=partial(_weighted, "wheel_slip", weights))
        yield Formula(f"track_speed_{side}", "m/s", "the rim speed", compute=itemgetter(f"rim_speed_{side}"))
        yield Formula(
            f"track_tension_{side}", "N", "zero: there is no track", compute=partial(weighted_sum, {})
        )
        meaning = "of the drive on this side's wheels, before any differential lock or parking brake"
        shares = {torque_channel(row): (1 + sign * c.side) / 2 for row, c in enumerate(connections)}
        yield Formula(f"sprocket_torque_{side}", "N m", meaning, compute=partial(weighted_sum, shares))
    meaning = "of the drive on all wheels together, positive forward"
    yield Formula("drive_torque", "N m", meaning, compute=partial(weighted_sum, torques))
    terms = {
        torque_channel(row): np.array([connection.terms.get(wheel.tire.body, 0.0) for wheel in wheels])
        for row, connection in enumerate(connections)
    }
    yield Formula(
        "wheel_drive_power", "W", "of the drive on all wheels together", compute=partial(_power, terms)
    )


def _power(terms: dict[str, Array], values: Values) -> Array:
    return np.asarray(
        sum(values[torque] * (values["wheel_rate"] @ shares) for torque, shares in terms.items())
    )


def _share_of_wheels(connection: Connection) -> float:
    """Give the share of a connection's torque that goes to wheels."""
    if not connection.has_track:
        return 1.0
    return sum(connection.terms[port.body] for port in connection.ports if not port.is_track)


def _total(name: str, values: Values) -> Array:
    return np.asarray(values[name].sum(axis=1, dtype=float))


def _side_by_side(parts: list[str], values: Values) -> Array:
    return np.concatenate([values[part] for part in parts], axis=1)


def _largest(name: str, values: Values) -> Array:
    return np.asarray(values[name].max(axis=1))


def _weighted(name: str, weights: Array, values: Values) -> Array:
    return np.asarray(values[name] @ weights)
