"""One side of a vehicle as its file draws it, before it has settled. The paper's origin is the vehicle's."""

import numpy as np

from grouser.recording.pose import Frames, Pose
from grouser.results.replay.meshes import circle
from grouser.results.views.bodies import draw_bodies, silhouette
from grouser.results.views.gear import draw_tire, draw_track
from grouser.results.views.sheet import DrawingSheet
from grouser.running_gear.links.packing import lay_chain
from grouser.running_gear.track.design import TrackDesign
from grouser.vehicle.drawn import VehicleLayout


def sheet_as_drawn(drawn: VehicleLayout, y: float) -> DrawingSheet:
    """Draw the side of `y`. A track that is refused has a line round its wheels, in the layer `envelope`."""
    vehicle, motions = drawn.vehicle, drawn.tree.motions
    sheet = DrawingSheet(np.eye(3), Frames(np.zeros((1, 3)), np.eye(3)[None]), 0)
    pose = Pose(0.0, Frames(motions["position"], motions["rotation"]), {}, {})
    draw_bodies(sheet, pose.bodies, drawn.tree.bodies, vehicle, y)
    for track, route in zip(vehicle.tracks, drawn.routes, strict=True):
        design = track.design
        if design.y * y < 0:
            continue
        if route:
            for kind, table in zip(("link", "connector"), lay_chain(design, route), strict=True):
                pose.loose[f"{design.name} {kind}"] = Frames(table["position"], table["rotation"])
            draw_track(sheet, pose, design)
        else:
            for wheel in design.wheels:
                sheet.add_circle("wheel", pose.bodies.positions[wheel.body], wheel.radius)
        if design.name in drawn.errors:
            _draw_envelope(sheet, pose, design)
    for tire in vehicle.wheels:
        if tire.centre[1] * y >= 0:
            draw_tire(sheet, pose, tire)
    return sheet


def _draw_envelope(sheet: DrawingSheet, pose: Pose, design: TrackDesign) -> None:
    rims = [
        sheet.on_paper(pose.bodies.positions[wheel.body])
        + circle(1000 * (wheel.radius + (wheel.role != "sprocket") * design.link.pins_to_wheel_path), 90)
        for wheel in design.wheels
    ]
    sheet.add("envelope", silhouette(np.vstack(rims)))
