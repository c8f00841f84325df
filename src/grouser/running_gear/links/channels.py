"""What is recorded of a track of links."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from grouser.numerics.channels import Channel, Formula, Labels, Tap
from grouser.running_gear.links.packing import PackedTrack
from grouser.running_gear.links.soil_gauge import PackedSoilGauge


def link_channels(track: PackedTrack, labels: Labels) -> Iterator[Channel]:
    side = track.design.name
    link, pin, wheel = f"link_{side}", f"pin_{side}", f"wheel_{side}"
    labels[link], labels[pin] = range(1, len(track.links) + 1), range(1, len(track.pins) + 1)
    labels[wheel] = [wheel.name for wheel in track.design.wheels[1:]]
    for name, meaning, view in (
        (
            "link_ground_force",
            "of the ground on each link, along the ground's normal",
            track.footprints["normal_integral"],
        ),
        ("link_friction_x", "the ground's friction along each link", track.footprints["forward_integral"]),
        ("link_friction_y", "the ground's friction across each link", track.footprints["sideways_integral"]),
        ("link_tension", "along the track, in each link's front joint", track.joints["tension_integral"]),
    ):
        yield Tap(f"{name}_{side}", "N", meaning, link, view=view, kind="rate")
    count = len(track.links)
    pins = np.arange(len(track.pins)).reshape(-1, count).T.ravel().tolist()  # in their order round the loop
    for name, meaning, field in (
        ("pin_force", "the size of the sprocket's force on each pin", "force_integral"),
        ("pin_normal_force", "the part of each pin's force that is normal to the tooth", "normal_integral"),
        ("pin_friction_force", "the size of the tooth's friction on each pin", "friction_integral"),
    ):
        yield Tap(f"{name}_{side}", "N", meaning, pin, view=track.pins[field], kind="rate", rows=pins)
    loaded = partial(Tap, unit="N", dimension=wheel, rows=range(1, len(track.design.wheels)))
    meaning = "the size of the links' resultant force on each wheel"
    yield loaded(f"wheel_load_{side}", meaning=meaning, view=track.wheel_states["load_integral"], kind="rate")
    meaning = "its largest value at any step since the sample before"
    yield loaded(
        f"wheel_load_peak_{side}", meaning=meaning, view=track.wheel_states["load_peak"], kind="peak"
    )


def loop_channels(track: PackedTrack) -> Iterator[Channel]:
    side, sprocket, state = track.design.name, track.design.sprocket, track.state
    yield Formula(
        f"pin_speed_{side}",
        "m/s",
        "sprocket rate x pitch radius",
        compute=lambda v: v[f"sprocket_rate_{side}"] * sprocket.pitch_radius,
    )
    yield Formula(
        f"track_tension_{side}",
        "N",
        "the mean over the loop's joints",
        compute=lambda v: v[f"link_tension_{side}"].mean(axis=1, dtype=float),
    )
    for name, unit, meaning, field in (
        ("link_tension_peak", "N", "the largest joint tension", "tension_peak"),
        ("pin_force_peak", "N", "the largest force of a tooth on a pin", "pin_force_peak"),
        ("joint_gap_peak", "m", "the widest opening of a joint", "gap_peak"),
    ):
        yield Tap(
            f"{name}_{side}",
            unit,
            f"{meaning} at any step since the sample before",
            view=state[field],
            kind="peak",
        )
    yield Tap(f"_sinkage_{side}", "m", view=state["sinkage"])
    yield Formula(
        f"_gear_force_{side}", "N", compute=lambda v: v[f"link_ground_force_{side}"].sum(axis=1, dtype=float)
    )


def soil_channels(name: str, gauge: PackedSoilGauge) -> Iterator[Channel]:
    yield Tap(f"_mean_sinkage_{name}", "m", view=gauge.reading["mean_sinkage"])
    yield Tap(f"_resistance_{name}", "N", view=gauge.reading["resistance_integral"], kind="rate")
