"""Obstacles on the map: their outlines and handles, and the keys that a drag of a handle gives them.

All places here are in the frame of the obstacles, and all keys are in SI.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.ground.obstacles import AnyObstacle, DitchSpec, HalfRoundSpec, ObstacleSpec
from grouser.ground.solids.seating import SeatedSolid
from grouser.ground.solids.spec import PostSpec, SolidSpec, StairsSpec
from grouser.ground.terrain.base import Footprint
from grouser.numerics.structs import Array
from grouser.studio.maps.frames import angle_of, turned

Keys = dict[str, Any]

KINDS = ("half-round", "step", "gap", "ditch", "ramp", "box", "post", "rock", "stairs")

_ENDLESS = 2000.0  # m to each side, to which an obstacle without an edge is drawn
_SMALLEST = 0.005  # m


@dataclass(frozen=True)
class ObstacleBox:
    """The rectangle that an obstacle covers: from `rear` to `front` along its own x, about its pivot."""

    pivot: Array
    yaw: float
    rear: float
    front: float
    right: float
    left: float

    def placed(self, places: Any) -> Array:
        return np.asarray(turned(places, self.yaw) + self.pivot)

    @property
    def corners(self) -> Array:
        return self.placed(
            [
                (self.rear, self.right),
                (self.front, self.right),
                (self.front, self.left),
                (self.rear, self.left),
            ]
        )


def box_of(spec: AnyObstacle, footprint: Footprint) -> ObstacleBox:
    if isinstance(spec, ObstacleSpec):
        right, left = spec.across or np.clip(spec.edges, -_ENDLESS, _ENDLESS).tolist()
        # A step that never comes down again is drawn as a narrow strip behind its face.
        length = spec.outline()[-1][0] or 0.05 * (footprint.behind + footprint.ahead)
        return ObstacleBox(np.array([spec.at, 0.0]), 0.0, 0.0, length, right, left)
    if spec.field:
        half = spec.field.width / 2
        return ObstacleBox(np.array([spec.at, spec.y]), 0.0, 0.0, spec.field.length, -half, half)
    corners = spec.form([])[..., :2].reshape(-1, 2)
    (rear, right), (front, left) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return ObstacleBox(np.array([spec.at - rear, spec.y]), spec.turn(0.0), rear, front, right, left)


def outlines_of(spec: AnyObstacle) -> list[Array]:
    """Give the outline of each of an obstacle's solids, or of each step of a single flight of stairs."""
    if not isinstance(spec, SolidSpec):
        return []
    tops = [solid.triangles for solid in spec.solids()]
    if isinstance(spec, StairsSpec) and not spec.field:
        tops = list(tops[0].reshape(-1, 2, 3, 3))
    return [SeatedSolid(top, 0.0, 0, 0, top[0, 0, :2], True).outline for top in tops]


def handles_of(spec: AnyObstacle, box: ObstacleBox) -> dict[str, Array]:
    """Give the place of each handle that sizes an obstacle, by its name."""
    middle, along = (box.right + box.left) / 2, (box.rear + box.front) / 2
    handles = {"front": (box.front, middle), "left": (along, box.left), "right": (along, box.right)}
    if isinstance(spec, ObstacleSpec):
        if not spec.across:
            handles = {"front": (box.front, min(max(0.0, box.right), box.left))}
        if not spec.outline()[-1][0]:
            del handles["front"]
    elif isinstance(spec, PostSpec) and not spec.field:
        handles = {"front": handles["front"]}
    return {name: box.placed(place)[0] for name, place in handles.items()}


def can_turn(spec: AnyObstacle) -> bool:
    """Those that lie across the way have no yaw, and the rectangle of a field has none."""
    return isinstance(spec, SolidSpec) and "yaw" in type(spec).model_fields and not spec.field


def dragged(spec: AnyObstacle, box: ObstacleBox, handle: str, grabbed: Array, dropped: Array) -> Keys:
    """Give the keys that change, by their dotted names. The handle "body" moves it, and "turn" turns it."""
    if handle == "body":
        ahead, aside = (dropped - grabbed).tolist()
        if isinstance(spec, SolidSpec):
            return {"at": spec.at + ahead, "y": spec.y + aside}
        return {"at": spec.at + ahead} | ({"across": [y + aside for y in spec.across]} if spec.across else {})
    if handle == "turn":
        turn = angle_of(dropped - box.pivot) - angle_of(grabbed - box.pivot)
        return {"yaw": math.remainder(box.yaw + turn, math.tau)} if can_turn(spec) else {}
    x, y = turned(dropped - box.pivot, -box.yaw)[0].tolist()
    if isinstance(spec, ObstacleSpec):
        return _sized_across(spec, box, handle, max(x, _SMALLEST), y)
    if handle != "front":
        return {"field.width" if spec.field else "width": max(2 * abs(y), _SMALLEST)}
    if spec.field:
        return {"field.length": max(x, 0.0)}
    if isinstance(spec, StairsSpec):
        return {"landing": max(spec.landing + x - box.front, _SMALLEST)}
    length = max(2 * x, _SMALLEST)  # its middle stays where it is
    return {"at": box.pivot[0] - length / 2, "diameter" if isinstance(spec, PostSpec) else "length": length}


def _sized_across(spec: ObstacleSpec, box: ObstacleBox, handle: str, length: float, y: float) -> Keys:
    if handle == "left":
        return {"across": [box.right, max(y, box.right + _SMALLEST)]}
    if handle == "right":
        return {"across": [min(y, box.left - _SMALLEST), box.left]}
    if isinstance(spec, HalfRoundSpec):
        return {"height": length / 2}
    if isinstance(spec, DitchSpec) and spec.bottom:
        return {"length": length, "bottom": spec.bottom * length / spec.length}
    return {"length": length}


def new_obstacle(kind: str, place: Array, footprint: Footprint) -> Keys:
    """Give the keys of an obstacle with its middle at a place. Its size is one that the vehicle is likely to cross."""
    size = footprint.behind + footprint.ahead

    def part(share: float) -> float:
        return float(f"{max(share * size, _SMALLEST):.1g}")

    width = float(f"{6 * footprint.aside:.1g}")
    keys, length = {
        "half-round": ({"height": part(0.03)}, 2 * part(0.03)),
        "step": ({"height": part(0.04), "length": part(1.5)}, part(1.5)),
        "gap": ({"length": part(0.15), "depth": part(0.3)}, part(0.15)),
        "ditch": ({"length": part(1.5), "depth": part(0.1)}, part(1.5)),
        "ramp": ({"length": part(2.0), "height": part(0.3)}, part(2.0)),
        "box": ({"length": part(0.3), "width": part(0.8), "height": part(0.04)}, part(0.3)),
        "post": ({"diameter": part(0.06), "height": part(0.2)}, part(0.06)),
        "rock": ({"length": part(0.2), "width": part(0.15), "height": part(0.06)}, part(0.2)),
        "stairs": (
            {"rise": part(0.03), "run": part(0.08), "width": width, "landing": part(1.5)},
            4 * part(0.08) + part(1.5),
        ),
    }[kind]
    x, y = place.tolist()
    if kind in KINDS[:5]:
        return {"kind": kind, "at": x - length / 2, **keys, "across": [y - width / 2, y + width / 2]}
    flight = {"steps": 3, "down": True} if kind == "stairs" else {}
    return {"kind": kind, "at": x - length / 2, "y": y, **flight, **keys}
