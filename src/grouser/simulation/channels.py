"""What is recorded of a tracked vehicle."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from grouser.numerics.structs import Array
from grouser.simulation.driving import driveline_channels
from grouser.simulation.energy import energy_channels
from grouser.simulation.meter import Channel, Formula, Meter, Tap, Values
from grouser.simulation.model import Model

SIDES = ("left", "right")
_AT_REST = 0.01  # m/s; below this, slip is reported as zero

Labels = dict[str, Sequence[str | int]]


def vehicle_meter(model: Model) -> Meter:
    labels: Labels = {}
    channels = [*_hull_channels(model)]
    for index in range(len(model.tracks)):
        channels += [*_link_channels(model, index, labels), *_side_channels(model, index)]
    channels += [
        *_soil_channels(model),
        *(channel for part in model.equipment for channel in part.channels()),
    ]
    channels += [*_whole_vehicle_channels(model), *_tree_channels(model, labels), *energy_channels(model)]
    if model.driveline:
        channels += list(driveline_channels(model.driveline, channels))
    return Meter(channels, labels)


def _hull_channels(model: Model) -> Iterator[Channel]:
    gauges = model.gauges
    velocity, spin = gauges["velocity_integral"], gauges["spin_integral"]
    yield Tap("distance", "m", "path length of the hull's centre of gravity", view=gauges["distance"])
    yield Tap("speed", "m/s", "along the hull's x, negative in reverse", view=velocity[:, 0], kind="rate")
    yield Tap("lateral_speed", "m/s", "along the hull's y", view=velocity[:, 1], kind="rate")
    for axis, name in enumerate("xyz"):
        meaning = "the hull's centre of gravity in the start frame"
        yield Tap(name, "m", meaning, view=gauges["position"][:, axis], from_start=name != "z")
    yield Tap("roll", "rad", "positive with the left side up", view=gauges["roll"])
    yield Tap("pitch", "rad", "positive with the nose down", view=gauges["pitch"])
    yield Tap("yaw", "rad", "positive to the left, unwrapped", view=gauges["yaw"])
    yield Tap("yaw_rate", "rad/s", "about the hull's z", view=spin[:, 2], kind="rate")
    for axis, name in enumerate("xyz"):
        meaning = "of the centre of gravity along the hull's axis, without gravity"
        yield Tap(
            f"acceleration_{name}",
            "m/s2",
            meaning,
            view=gauges["acceleration_integral"][:, axis],
            kind="rate",
        )


def _link_channels(model: Model, index: int, labels: Labels) -> Iterator[Channel]:
    track, side = model.tracks[index], SIDES[index]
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
    meaning = "the size of the sprocket's force on each pin"
    yield Tap(
        f"pin_force_{side}", "N", meaning, pin, view=track.pins["force_integral"], kind="rate", rows=pins
    )
    loaded = partial(Tap, unit="N", dimension=wheel, rows=range(1, len(track.design.wheels)))
    meaning = "the size of the links' resultant force on each wheel"
    yield loaded(f"wheel_load_{side}", meaning=meaning, view=track.wheel_states["load_integral"], kind="rate")
    meaning = "its largest value at any step since the sample before"
    yield loaded(
        f"wheel_load_peak_{side}", meaning=meaning, view=track.wheel_states["load_peak"], kind="peak"
    )


def _side_channels(model: Model, index: int) -> Iterator[Channel]:
    track, side, ports = model.tracks[index], SIDES[index], model.drive.ports
    sprocket, y, state = track.design.sprocket, track.design.y, track.state
    rate, speed, body = f"sprocket_rate_{side}", f"track_speed_{side}", track.design.wheels[0].body

    def slip(values: Values) -> Array:
        ground = values["speed"] - values["yaw_rate"] * y
        larger = np.maximum(np.abs(values[speed]), np.abs(ground))
        return np.clip(np.where(larger > _AT_REST, (values[speed] - ground) / larger, 0.0), -1.0, 1.0)

    yield Tap(
        rate, "rad/s", "relative to the hull", view=model.tree.motions["travel"], kind="rate", rows=[body]
    )
    yield Formula(
        speed, "m/s", "sprocket rate x teeth x pitch / 2 pi", compute=lambda v: v[rate] * sprocket.mean_radius
    )
    yield Formula(
        f"pin_speed_{side}",
        "m/s",
        "sprocket rate x pitch radius",
        compute=lambda v: v[rate] * sprocket.pitch_radius,
    )
    meaning = "of the drive or brake on the sprocket, positive forward"
    yield Tap(
        f"sprocket_torque_{side}", "N m", meaning, view=ports["torque_integral"], kind="rate", rows=[index]
    )
    yield Formula(
        f"track_tension_{side}",
        "N",
        "the mean over the loop's joints",
        compute=lambda v: v[f"link_tension_{side}"].mean(axis=1, dtype=float),
    )
    yield Formula(f"slip_{side}", "", "track less ground speed, over the larger of the two", compute=slip)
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


def _whole_vehicle_channels(model: Model) -> Iterator[Channel]:
    skids = [f"_skid_{index}" for index in range(len(model.skids))]
    for name, skid in zip(skids, model.skids, strict=True):
        yield Tap(name, "N", view=skid.state["load_integral"], kind="rate")
    yield Formula(
        "belly_force",
        "N",
        "the ground's normal force on the hull and its parts",
        compute=lambda v: sum((v[name] for name in skids), np.zeros(len(v["speed"]))),
    )
    yield Formula(
        "ground_force",
        "N",
        "the ground's total normal force",
        compute=lambda v: sum(
            (v[f"link_ground_force_{s}"].sum(axis=1, dtype=float) for s in SIDES), v["belly_force"]
        ),
    )
    yield Formula(
        "sinkage",
        "m",
        "of the deepest loaded point",
        compute=lambda v: np.maximum(*(v[f"_sinkage_{s}"] for s in SIDES)),
    )
    yield Formula(
        "no_slip_yaw_rate",
        "rad/s",
        "the difference of the track speeds over the gauge",
        compute=lambda v: (v["track_speed_right"] - v["track_speed_left"]) / model.vehicle.gauge,
    )


def _soil_channels(model: Model) -> Iterator[Channel]:
    if not model.soil_gauges:
        return
    for side, gauge in zip(SIDES, model.soil_gauges, strict=True):
        yield Tap(f"_mean_sinkage_{side}", "m", view=gauge.reading["mean_sinkage"])
        yield Tap(f"_resistance_{side}", "N", view=gauge.reading["resistance_integral"], kind="rate")
    yield Formula(
        "mean_sinkage",
        "m",
        "of the pads along the tracks' length on the ground",
        compute=lambda v: (v["_mean_sinkage_left"] + v["_mean_sinkage_right"]) / 2,
    )
    yield Formula(
        "compaction_resistance",
        "N",
        "the rearward part of the soil's pressure on the tracks",
        compute=lambda v: v["_resistance_left"] + v["_resistance_right"],
    )


def _tree_channels(model: Model, labels: Labels) -> Iterator[Channel]:
    for kind, name, unit in (("revolute", "joint_angle", "rad"), ("prismatic", "joint_travel", "m")):
        rows = [row for row, body in enumerate(model.tree.bodies) if body.joint == kind]
        if rows:
            labels[f"{kind}_joint"] = [model.tree.bodies[row].name for row in rows]
            meaning = f"of each {kind} joint, from the drawn position"
            yield Tap(name, unit, meaning, f"{kind}_joint", view=model.tree.motions["travel"], rows=rows)
    states = model.elements.states
    for is_angular, kind, (effort, effort_unit), (travel, travel_unit) in (
        (False, "linear_element", ("element_force", "N"), ("element_travel", "m")),
        (True, "rotary_element", ("element_torque", "N m"), ("element_angle", "rad")),
    ):
        rows = [
            row for row, element in enumerate(model.elements.elements) if element.is_angular == is_angular
        ]
        if rows:
            labels[kind] = [model.elements.elements[row].name for row in rows]
            meaning = "of each force element; positive increases its travel"
            yield Tap(
                effort, effort_unit, meaning, kind, view=states["force_integral"], kind="rate", rows=rows
            )
            yield Tap(travel, travel_unit, "of each force element", kind, view=states["travel"], rows=rows)
