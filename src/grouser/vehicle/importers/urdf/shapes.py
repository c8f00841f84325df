"""A URDF's shapes as those of a vehicle file, whose boxes and cylinders lie along the axes."""

import math
from typing import Any

import numpy as np

from grouser.vehicle.importers.urdf.notes import Notes, listed
from grouser.vehicle.importers.urdf.robot import LinkShape
from grouser.vehicle.importers.writing import place

_ALIGNED = math.cos(math.radians(1))
_MOST_SHAPES = 100  # of a body in a vehicle file
_MOST_SOLID = 8  # shapes of one body that touch the ground; each costs time in every step
_SMALLEST = 1e-3  # m


def shape_rows(
    shapes: list[LinkShape], floor: float | None, notes: Notes
) -> list[tuple[dict[str, Any], str]]:
    """Give each shape's table and comment. Those above `floor` may touch the ground, and with None no shape may."""
    shapes = sorted(
        (s for s in shapes if s.size.max() > _SMALLEST), key=lambda shape: -float(shape.size.prod())
    )
    notes.leave_out(
        f"Shapes beyond a body's {_MOST_SHAPES} largest", *(s.link.name for s in shapes[_MOST_SHAPES:])
    )
    colliding = [shape for shape in shapes[:_MOST_SHAPES] if shape.is_collision]
    clear = [shape for shape in colliding if floor is not None and shape.bottom > floor]
    solid = clear[: _MOST_SOLID - 2]
    solid += sorted(clear[len(solid) :], key=lambda shape: shape.bottom)[:2]
    if floor is not None and (low := [shape.link.name for shape in colliding if shape not in clear]):
        notes.warn(f"Shapes that would drag on level ground are only drawn: {listed(low)}.")
    for shape in colliding if floor is None else clear:
        if shape not in solid:
            notes.leave_out(
                "Ground contact of small shapes and light bodies, which are only drawn", shape.link.name
            )
    rows = []
    for shape in shapes[:_MOST_SHAPES]:
        table, change = _table(shape)
        rows.append((table | ({"contact": True} if shape in solid else {}), shape.link.name + change))
    return rows


def _table(shape: LinkShape) -> tuple[dict[str, Any], str]:
    pose = shape.pose
    centre, along, size = place(pose.position), np.abs(pose.rotation), np.maximum(shape.size, 1e-5)
    if shape.kind == "sphere":
        radius, length = place([size[0] / 2, size[0]])
        table = {"kind": "cylinder", "centre": centre, "radius": radius, "length": length, "axis": "y"}
        return table, ", estimated for a sphere"
    if shape.kind == "cylinder" and along[:, 2].max() > _ALIGNED:
        radius, length = place([size[0] / 2, size[2]])
        axis = "xyz"[along[:, 2].argmax()]
        return {"kind": "cylinder", "centre": centre, "radius": radius, "length": length, "axis": axis}, ""
    change = {"box": "", "mesh": ", estimated as the box round its mesh"}.get(
        shape.kind, ", estimated as a box"
    )
    if along.max(axis=1).min() > _ALIGNED:
        return {"kind": "box", "centre": centre, "size": place(size[along.argmax(axis=1)])}, change
    if along[1].max() > _ALIGNED:
        across = int(along[1].argmax())
        one, other = np.delete(pose.rotation * size / 2, across, axis=1).T
        outline = [
            place((pose.position + a * one + b * other)[::2]) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))
        ]
        return {"kind": "prism", "outline": outline, "width": place(size)[across], "y": centre[1]}, change
    table = {"kind": "box", "centre": centre, "size": place(np.maximum(shape.extent, 1e-5))}
    return table, ", estimated as the box round a turned shape"
