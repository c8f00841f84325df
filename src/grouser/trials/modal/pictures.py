"""The plots of the modes: each one's shape, and the motions that they were found in."""

import itertools

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.structs import Array
from grouser.trials.modal.finding import Mode
from grouser.trials.trial import Curves

_SWING = 0.07  # of the vehicle's length, by which its furthest point is moved in a picture
_GAP = 0.2  # of its length, between the two views
_ROUND = np.linspace(0, 2 * np.pi, 25)
_BREAK = np.full((1, 2), np.nan)  # in a line
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])

Outline = tuple[int, Array]  # a body, and the (n, 3) points of a line on it as the vehicle is drawn


class Figurine:
    """The vehicle at rest as a few outlines, from the right side and from behind."""

    def __init__(self, model: Model) -> None:
        tree, vehicle = model.tree, model.vehicle
        side, rear = list[Outline](), list[Outline]()
        for body in sorted({0, *vehicle.carriers}):
            own = [shape.vertices for shape in vehicle.assembly.shapes if shape.body == body]
            points = np.vstack(own) if own else _box(model, body)
            side.append((body, _silhouette(points, 0)))
            rear.append((body, _silhouette(points, 1)))
        wheels = [(w.body, w.radius, w.width) for track in vehicle.tracks for w in track.design.wheels]
        wheels += [(w.tire.body, w.tire.spec.radius, w.tire.spec.width) for w in vehicle.wheels]
        rearmost = min(tree.bodies[body].centre[0] for body, _, _ in wheels)
        for body, radius, width in wheels:
            # A wheel is drawn on what carries it, so that its spin does not show.
            centre, carrier = tree.bodies[body].centre, tree.bodies[body].parent
            if centre[1] <= 0:
                side.append(
                    (carrier, centre + radius * np.column_stack([np.cos(_ROUND), 0 * _ROUND, np.sin(_ROUND)]))
                )
            if (
                not vehicle.tracks
                or centre[2] - radius < model.running_gear.lowest_point + radius
                or centre[0] == rearmost
            ):
                rear.append((carrier, centre + np.insert(_CORNERS * (width / 2, radius), 0, 0.0, axis=1)))
        # For each view: its lines at rest, and their points' travel for a unit of each degree of freedom
        self._views = [[self._placed(model, *outline) for outline in view] for view in (side, rear)]

    @staticmethod
    def _placed(model: Model, body: int, drawn: Array) -> tuple[Array, Array]:
        points = model.tree.locate(body, drawn)
        return points, np.array([model.tree.gradients(body, point)[0].T for point in points])

    def picture(self, name: str, mode: Mode) -> Curves:
        side, rear = (np.vstack([points for points, _ in view]) for view in self._views)
        length = float(np.ptp(side[:, 0]))
        furthest = max(
            np.abs(travels @ mode.oscillation.shape).max() for view in self._views for _, travels in view
        )
        beside = side[:, 0].max() + _GAP * length + rear[:, 1].max()

        def line(size: float) -> tuple[Array, Array]:
            moved = [
                [points + size * travels @ mode.oscillation.shape for points, travels in view]
                for view in self._views
            ]
            flat = [points[:, ::2] for points in moved[0]] + [
                p[:, 1:] * (-1, 1) + (beside, 0) for p in moved[1]
            ]
            x, z = np.vstack([part for points in flat for part in (points, _BREAK)]).T
            return x, z

        found = mode.oscillation
        title = f"Mode shape: {name}, {found.frequency:.3g} Hz, damping ratio {found.damping_ratio:.2g}"
        lines = {"at rest": line(0.0), "in the mode": line(_SWING * length / furthest)}
        return Curves(title, "from the right side, and from behind [m]", "m", lines, is_to_scale=True)


def decay_plot(name: str, mode: Mode) -> Curves:
    time = mode.response.interval * (np.arange(len(mode.kicked)) + 0.5)
    lines = {"simulated": (time, mode.kicked), "this mode alone": (time, mode.oscillation.fitted)}
    return Curves(f"Motion after the kick in {name}", "time [s]", "m/s", lines)


def _box(model: Model, body: int) -> Array:
    """Give the corners of the even box that has a body's inertia."""
    own = model.tree.bodies[body]
    moments = np.diag(own.inertia) / own.mass
    half = np.sqrt(1.5 * (moments.sum() - 2 * moments).clip(0))
    return np.asarray(own.centre + half * list(itertools.product((-1, 1), repeat=3)))


def _silhouette(points: Array, axis: int) -> Array:
    """Give the closed convex outline in the plane of this axis and z, as the furthest point in many directions."""
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False) + 0.01
    furthest = list(
        dict.fromkeys((points[:, [axis, 2]] @ [np.cos(angles), np.sin(angles)]).argmax(axis=0).tolist())
    )
    outline = points[[*furthest, furthest[0]]]
    outline[:, 1 - axis] = points[:, 1 - axis].mean()
    return np.asarray(outline)
