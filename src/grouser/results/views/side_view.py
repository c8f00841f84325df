"""A vehicle seen from the side with its nose to the right, and a close-up of one track or wheel."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.engine.model import Model
from grouser.ground.lanes import lane_of
from grouser.ground.shapes.query import WITHOUT_HARD
from grouser.ground.solids.outlines import side_outline
from grouser.numerics.channels import Values
from grouser.numerics.structs import Array
from grouser.recording.pose import Pose
from grouser.results.amounts import amount, spaced
from grouser.results.views.bodies import draw_bodies, tracks_beside
from grouser.results.views.gear import draw_tire, draw_track, has_links, pins_of
from grouser.results.views.sheet import DrawingSheet
from grouser.running_gear.track.design import TrackDesign

_MARGIN = 0.06  # of the drawing's length
_GROUND_POINTS = 200
_OBSTACLES_BESIDE = 0.75  # gauges to each side of the vehicle's middle, within which obstacles are drawn
_LEAST_FORCE = 0.02  # of the largest on any pin
_LONGEST_SCALE = 0.25  # of a picture's width
_SAME_PLACE = 0.02  # of the drawing's length; points that lie closer share a label

Box = tuple[float, float, float, float]  # on the paper: left, top, width and height


@dataclass(frozen=True, eq=False)
class Focus:
    """The track or the tires that a view is about. The close-up shows `reach` m round the `body`."""

    title: str
    parts: list[str]  # their names
    y: float  # m, of their middle plane
    carrier: int  # the body that is seen square on
    body: int
    reach: float
    track: TrackDesign | None = None


def views_of(model: Model, pose: Pose) -> list["SideView"]:
    """A view for each track, and one for the tires of each side."""
    foci = []
    for design in _tracks(model):
        title = f"{spaced(design.name)} {'track' if has_links(pose, design) else 'band'}"
        reach = design.sprocket.pitch_radius + design.link.pitch
        foci.append(
            Focus(title, [design.name], design.y, design.carrier, design.wheels[0].body, reach, design)
        )
    wheels = model.vehicle.wheels
    sides = {"left wheels": 1, "right wheels": -1} if any(wheel.side for wheel in wheels) else {"wheels": 0}
    for title, side in sides.items():
        if own := [wheel for wheel in wheels if wheel.side * side >= 0]:
            first = max(own, key=lambda wheel: wheel.centre[0])
            names = [wheel.tire.name for wheel in own]
            y = float(max((wheel.centre[1] for wheel in own), key=abs))
            foci.append(Focus(title, names, y, first.carrier, first.tire.body, 1.15 * first.tire.spec.radius))
    return [SideView(model, pose, focus) for focus in foci]


class SideView:
    """All bodies, and all running gear on the same side as the focus."""

    def __init__(self, model: Model, pose: Pose, focus: Focus) -> None:
        self.focus = focus
        self._model = model
        self._pose = pose
        self._sheet = DrawingSheet(model.ground.to_level, pose.bodies, focus.carrier)
        draw_bodies(self._sheet, pose.bodies, model.tree.bodies, model.vehicle, focus.y)
        for design in tracks_beside(model.vehicle, focus.y):
            draw_track(self._sheet, pose, design)
        for wheel in model.vehicle.wheels:
            if wheel.centre[1] * focus.y >= 0:
                draw_tire(self._sheet, pose, wheel)
        self._places = {
            name: self._sheet.on_paper(
                pose.bodies.positions[point.body] + point.offset @ pose.bodies.axes[point.body]
            )
            for name, point in model.vehicle.points.items()
        }
        corners = np.vstack([self._sheet.corners(), *self._places.values()])
        margin = _MARGIN * np.ptp(corners[:, 0])
        low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
        self.whole = _box(low, high - low)
        reach = 1000 * focus.reach
        self.close_up = _box(
            self._sheet.on_paper(pose.bodies.positions[focus.body]) - reach, np.full(2, 2 * reach)
        )
        self._draw_ground(low, high)
        self._draw_obstacles(1.5 * np.abs([low, high]).max() / 1000)

    def layers(self) -> str:
        return self._sheet.markup()

    def points(self) -> list[tuple[float, float, str]]:
        """The x and y on the paper, and the label, of each of the vehicle's named points."""
        marks: list[tuple[float, float, str]] = []
        for name, place in self._places.items():
            x, y = place.round(1).tolist()
            label = "hull (centre of gravity)" if name == "hull" else name
            near = [mark for mark in marks if math.dist(mark[:2], (x, y)) < _SAME_PLACE * self.whole[2]]
            if near:
                marks[marks.index(near[0])] = (*near[0][:2], f"{near[0][2]}, {label}")
            else:
                marks.append((x, y, label))
        return marks

    def forces(self, sample: Values) -> list[list[float]]:
        """The x and y on the paper, and the size in N, of the force on each loaded pin of the focus."""
        track = self.focus.track
        if track is None or track.link.is_belt or not has_links(self._pose, track):
            return []
        forces = sample[f"pin_force_{track.name}"]
        return [
            [*self._sheet.on_paper(place).round(1).tolist(), float(f"{force:.4g}")]
            for (place, _), force in zip(pins_of(self._pose, track), forces, strict=True)
            if force > _LEAST_FORCE * forces.max()
        ]

    def _draw_ground(self, low: Array, high: Array) -> None:
        """The ground's section under the focus, across the box from `low` to `high` and beyond."""
        frames, carrier = self._pose.bodies, self.focus.carrier
        ahead, left, _ = frames.axes[carrier]
        along = ahead / max(np.linalg.norm(ahead[:2]), 0.1)
        middle = frames.positions[carrier] + left * (
            self.focus.y - self._model.tree.bodies[carrier].centre[1]
        )
        reach = 1.5 * np.abs([low, high]).max() / 1000
        places = middle + np.outer(np.linspace(-reach, reach, _GROUND_POINTS), along)
        surface = self._model.ground.surface_under(places, lane_of(self.focus.y), WITHOUT_HARD)
        line = self._sheet.on_paper(surface[np.isfinite(surface).all(axis=1)])
        if len(line):
            floor = max(high[1], line[:, 1].max()) + 10
            self._sheet.add("ground", np.vstack([line, [line[-1, 0], floor], [line[0, 0], floor]]))

    def _draw_obstacles(self, reach: float) -> None:
        """Draw the hard obstacles that stand in the vehicle's way, across its whole width."""
        layout, frames = self._model.ground.layout, self._pose.bodies
        if layout is None:
            return
        origin, ahead = (
            layout.tilt @ v
            for v in (frames.positions[self.focus.carrier], frames.axes[self.focus.carrier, 0])
        )
        heading = math.atan2(ahead[1], ahead[0])
        axes = np.array(
            [[math.cos(heading), math.sin(heading), 0], [-math.sin(heading), math.cos(heading), 0], [0, 0, 1]]
        )
        for solid in layout.solids_near(origin[None, :2], reach):
            triangles, half_width = (
                (solid.triangles - origin) @ axes.T,
                _OBSTACLES_BESIDE * self._model.vehicle.gauge,
            )
            outline = side_outline(triangles, solid.bottom - origin[2], half_width)
            if solid.is_hard and len(outline):
                self._sheet.add(
                    "obstacle", self._sheet.on_paper((origin + outline @ axes[::2]) @ layout.tilt)
                )


def scale_bar(box: Box) -> tuple[float, float, float, str]:
    """The x and y of its left end, the length and the label of a bar of round length, in a picture's top left."""
    left, top, width, _ = box
    longest = _LONGEST_SCALE * width
    power = 10 ** math.floor(math.log10(longest))
    length = max(digit * power for digit in (1, 2, 5) if digit * power <= longest)
    return round(left + 0.03 * width, 1), round(top + 0.03 * width, 1), length, amount(length / 1000, "m")


def view_box(box: Box) -> str:
    return " ".join(map(str, box))


def _box(corner: Array, size: Array) -> Box:
    left, top, width, height = np.concatenate([corner, size]).round(1).tolist()
    return left, top, width, height


def _tracks(model: Model) -> list[TrackDesign]:
    return [track.design for track in model.vehicle.tracks]
