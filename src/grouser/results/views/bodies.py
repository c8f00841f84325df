"""Drawing a vehicle's bodies on a sheet: their shapes, and the arms and struts between them."""

import math
from collections.abc import Sequence

import numpy as np

from grouser.multibody.packing import RigidBody
from grouser.numerics.structs import Array
from grouser.recording.pose import Frames
from grouser.results.views.sheet import DrawingSheet
from grouser.running_gear.track.design import TrackDesign
from grouser.vehicle.vehicle import Vehicle


def draw_bodies(
    sheet: DrawingSheet, frames: Frames, bodies: Sequence[RigidBody], vehicle: Vehicle, y: float
) -> None:
    """Draw all shapes. On the side of `y`, a line goes from each joint to the one that it hangs from."""

    def located(body: int, points: Array) -> Array:
        """Where points of a body, as the vehicle is drawn, lie on the paper."""
        return sheet.on_paper(frames.positions[body] + (points - bodies[body].centre) @ frames.axes[body])

    def line(layer: str, body: int, start: Array, other: int, end: Array) -> None:
        sheet.add(layer, np.array([located(body, start), located(other, end)]), is_closed=False)

    for shape in vehicle.assembly.shapes:
        paper = located(shape.body, shape.vertices)
        sheet.add("hull", paper[: len(paper) // 2] if shape.spec.kind == "prism" else silhouette(paper))
    prefixes = ("left." if y > 0 else "right.", *(f"{design.name}." for design in tracks_beside(vehicle, y)))
    carriers = {0, *vehicle.carriers}
    for index, body in enumerate(bodies):
        if body.name.startswith(prefixes) and body.parent not in carriers:
            line("arm", body.parent, bodies[body.parent].anchor, index, body.anchor)
        if body.path and body.anchor[1] * y >= 0:
            for inner, outer in body.anchor + np.reshape(body.path.links, (-1, 2, 3)):
                line("arm", body.parent, inner, index, outer)
    for index in sorted(carriers - {0}):  # such as a trailer, from its hitch
        line("arm", index, bodies[index].anchor, index, bodies[index].centre)
    for element in vehicle.assembly.elements:
        if element.points is not None and element.name.startswith(prefixes):
            line("strut", element.body, element.points[0], element.other, element.points[1])


def tracks_beside(vehicle: Vehicle, y: float) -> list[TrackDesign]:
    """List the tracks on the side of `y`, and those in the middle."""
    return [track.design for track in vehicle.tracks if track.design.y * y >= 0]


def silhouette(points: Array) -> Array:
    """The convex hull, as the furthest point in each of many directions."""
    angles = np.linspace(0, 2 * math.pi, 180, endpoint=False)
    furthest = [int(np.argmax(points @ (math.cos(angle), math.sin(angle)))) for angle in angles]
    return np.asarray(points[list(dict.fromkeys(furthest))])
