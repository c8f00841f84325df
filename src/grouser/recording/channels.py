"""What is recorded of any vehicle."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from grouser.engine.energy import energy_channels
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.numerics.channels import Channel, Formula, Labels, Tap, Values
from grouser.numerics.structs import Array
from grouser.recording.driveline_channels import driveline_channels
from grouser.recording.point_channels import point_channels


def vehicle_meter(model: Model) -> Meter:
    labels: Labels = {}
    channels = [
        *_hull_channels(model),
        *model.running_gear.channels(model.drive.ports, labels),
        *_part_channels(model),
    ]
    channels += [channel for part in model.equipment for channel in part.channels()]
    channels += [*_whole_vehicle_channels(model), *_tree_channels(model, labels), *energy_channels(model)]
    channels += point_channels(model, labels)
    if model.sensors:
        from grouser.recording.sensors.channels import sensor_channels  # most vehicles have none

        channels += sensor_channels(model)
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
    yield Tap("_heave_square", "m2/s4", view=gauges["heave_square_integral"], kind="rate")
    meaning = "over the filter's window, of every step's value, so with all frequencies in it"
    yield Formula("acceleration_z_rms", "m/s2", meaning, compute=lambda v: np.sqrt(v["_heave_square"]))


def _part_channels(model: Model) -> Iterator[Channel]:
    tree, meaning = model.tree, "of this part's last body, upward from the ground"
    for part in model.vehicle.spec.parts:
        rows = [row for row, body in enumerate(tree.bodies) if body.name.startswith(f"{part}.")]
        if rows:
            view = tree.motions["velocity"][:, 2]
            yield Tap(f"acceleration_of_{part}", "m/s2", meaning, view=view, kind="rate", rows=rows[-1:])


def _whole_vehicle_channels(model: Model) -> Iterator[Channel]:
    skids = [f"_skid_{index}" for index in range(len(model.skids))]
    for name, skid in zip(skids, model.skids, strict=True):
        yield Tap(name, "N", view=skid.state["load_integral"], kind="rate")
    yield Tap("_hull_solids", "N", view=model.solids.state["hull_load_integral"], kind="rate")
    yield Tap("_wheel_solids", "N", view=model.solids.state["wheel_load_integral"], kind="rate")
    yield Formula(
        "belly_force",
        "N",
        "the ground's normal force on the hull and its parts",
        compute=lambda v: sum((v[name] for name in skids), v["_hull_solids"]),
    )
    meaning = "the normal forces with which walls, obstacles and other vehicles strike or press on any part"
    yield Tap("collision_force", "N", meaning, view=model.collisions.state["load_integral"], kind="rate")
    yield Formula(
        "ground_force",
        "N",
        "the ground's total normal force",
        compute=lambda v: v["belly_force"] + v["_gear_force"] + v["_wheel_solids"],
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
        (False, "linear_element", ("force", "N"), ("element_travel", "m")),
        (True, "rotary_element", ("torque", "N m"), ("element_angle", "rad")),
    ):
        rows = [
            row for row, element in enumerate(model.elements.elements) if element.is_angular == is_angular
        ]
        if rows:
            labels[kind] = [model.elements.elements[row].name for row in rows]
            whole, spring = f"element_{effort}", f"element_spring_{effort}"
            mean = partial(Tap, unit=effort_unit, dimension=kind, kind="rate", rows=rows)
            meaning = "of each force element; positive increases its travel"
            yield mean(whole, meaning=meaning, view=states["force_integral"])
            meaning = "the elastic part: of a spring, a gas, a stop or a tensioner, with any preload"
            yield mean(spring, meaning=meaning, view=states["elastic_integral"])
            meaning = "the part that is not elastic: damping, friction, a drive's effort or a user's law"
            rest = partial(_difference, whole, spring)
            yield Formula(f"element_damper_{effort}", effort_unit, meaning, kind, compute=rest)
            yield Tap(travel, travel_unit, "of each force element", kind, view=states["travel"], rows=rows)


def _difference(name: str, other: str, values: Values) -> Array:
    return np.asarray(values[name] - values[other])
