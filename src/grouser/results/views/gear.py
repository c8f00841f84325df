"""Drawing each kind of running gear on a sheet: a track of links, a band and a tire."""

import math
from collections.abc import Iterator

import numpy as np

from grouser.numerics.structs import Array
from grouser.recording.pose import Pose
from grouser.results.replay.meshes import circle, connector_outline, guide_outline, shoe_outline
from grouser.results.views.sheet import DrawingSheet
from grouser.running_gear.tire.wheels import AxleWheel
from grouser.running_gear.track.design import TrackDesign

_BAND_POINTS = 400
_STENCIL = 2  # points to either side, between which the direction of a band is taken
_RIM = 0.55  # of a tire's radius
_TIRE = circle(1.0, 72)


def has_links(pose: Pose, design: TrackDesign) -> bool:
    return f"{design.name} link" in pose.loose


def draw_track(sheet: DrawingSheet, pose: Pose, design: TrackDesign) -> None:
    for wheel in design.wheels[1:]:
        sheet.add_circle("wheel", pose.bodies.positions[wheel.body], wheel.radius)
    if has_links(pose, design):
        _draw_links(sheet, pose, design)
    else:
        _draw_band(sheet, pose, design)


def draw_tire(sheet: DrawingSheet, pose: Pose, wheel: AxleWheel) -> None:
    """A tire is drawn undeflected over the ground's original surface, so its subsidence shows."""
    body, radius = wheel.tire.body, wheel.tire.spec.radius
    sheet.add_outline("tire", pose.bodies, body, radius * _TIRE)
    sheet.add_outline("tire", pose.bodies, body, _RIM * radius * _TIRE[::-1])
    sheet.add_outline("wheel", pose.bodies, body, _RIM * radius * _TIRE)
    sheet.add_outline("arm", pose.bodies, body, np.array([[0.0, 0.0], [_RIM * radius, 0.0]]))


def pins_of(pose: Pose, design: TrackDesign) -> Iterator[tuple[Array, Array]]:
    """Each pin's place and its body's axes, in their order round the loop."""
    link = design.link
    offsets = {"link": (link.chords[0] / 2, link.shoe.pin_height), "connector": (link.pin_spacing / 2, 0.0)}
    for index in range(len(pose.loose[f"{design.name} link"].positions)):
        for kind in list(offsets)[: len(link.chords)]:
            frames = pose.loose[f"{design.name} {kind}"]
            yield frames.positions[index] + offsets[kind] @ frames.axes[index, ::2], frames.axes[index]


def _draw_links(sheet: DrawingSheet, pose: Pose, design: TrackDesign) -> None:
    link, sprocket = design.link, design.sprocket
    rim = sprocket.wheel.radius * _TIRE if sprocket.wheel else sprocket.outline(range(sprocket.teeth))
    sheet.add_outline("sprocket", pose.bodies, design.wheels[0].body, rim)
    links, connectors = (pose.loose[f"{design.name} {kind}"] for kind in ("link", "connector"))
    shoe, guide, strap = shoe_outline(link), guide_outline(link), connector_outline(link)
    for index in range(len(links.positions)):
        sheet.add_outline("guide", links, index, guide)
        sheet.add_outline("link", links, index, shoe)
    for index in range(len(connectors.positions)):
        sheet.add_outline("connector", connectors, index, strap)
    for place, axes in pins_of(pose, design):
        for bead in sprocket.beads:
            sheet.add_circle("pin", place + bead[:2] @ axes[::2], bead[2])


def _draw_band(sheet: DrawingSheet, pose: Pose, design: TrackDesign) -> None:
    link, sprocket = design.link, design.wheels[0]
    sheet.add_circle(
        "sprocket", pose.bodies.positions[sprocket.body], sprocket.radius - link.pins_to_wheel_path
    )
    outside = _evenly_spaced(pose.outlines[design.name])
    along = np.roll(outside, -_STENCIL, axis=0) - np.roll(outside, _STENCIL, axis=0)
    inward = np.cross(along, pose.bodies.axes[design.carrier, 1])
    inward /= np.linalg.norm(inward, axis=1, keepdims=True) + math.ulp(1.0)
    inside = outside + inward * (link.shoe.thickness + link.shoe.grouser_height)
    sheet.add("link", sheet.on_paper(outside))
    sheet.add("link", sheet.on_paper(inside[::-1]))


def _evenly_spaced(loop: Array) -> Array:
    places = np.append(0.0, np.cumsum(np.linalg.norm(np.roll(loop, -1, axis=0) - loop, axis=1)))
    wanted = np.linspace(0, places[-1], _BAND_POINTS, endpoint=False)
    return np.column_stack([np.interp(wanted, places[:-1], column, period=places[-1]) for column in loop.T])
