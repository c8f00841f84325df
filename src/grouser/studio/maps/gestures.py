"""What can be done to the ground on the map, each as a change of the scenario's keys. Places are the map's."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from grouser.files import library
from grouser.files.documents import Document, read_document
from grouser.files.errors import InputError, Refusal
from grouser.ground.soil.class_maps import classes_in
from grouser.ground.soil.reading import FIRM
from grouser.studio.maps import obstacles
from grouser.studio.maps.frames import angle_of
from grouser.studio.maps.relief import Coordinate
from grouser.studio.maps.revision import Revision, written

Place = tuple[Coordinate, Coordinate]
Index = Annotated[int, Field(ge=0)]

_SOIL_LAYOUT = ("regions", "map", "cell")


class Gesture(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def apply(self, revision: Revision) -> None: ...


def item_of(items: Any, index: int, name: str) -> Any:
    if index >= len(items):
        raise InputError(f"There is no {name} {index + 1} any more; the file has changed, so try again.")
    return items[index]


def _write(revision: Revision, table: Document, keys: obstacles.Keys) -> None:
    """Write an obstacle's keys, each in the unit that it has."""
    for dotted, value in keys.items():
        *within, key = dotted.split(".")
        own = table[within[0]] if within else table
        if key == "yaw":
            own[key] = written(math.radians(round(math.degrees(value))), "rad", own.get(key), "deg")
        elif key == "across":
            right, left = map(revision.rounded, value)
            edges = right, max(left, right + revision.grain)
            own[key] = [written(y, "m", like) for y, like in zip(edges, own.get(key, (0, 0)), strict=True)]
        elif key == "y" and key not in own and not revision.rounded(value):
            continue
        elif isinstance(value, float):
            is_rounded = key in ("at", "y") or (key in own and value > 5 * revision.grain)
            own[key] = written(revision.rounded(value) if is_rounded else round(value, 3), "m", own.get(key))
        else:
            own[key] = value


class OwnGround(Gesture):
    """Copy a testing area into the scenario, so that its keys can be changed."""

    do: Literal["own_ground"]

    def apply(self, revision: Revision) -> None:
        revision.ground()


class OwnSoil(Gesture):
    do: Literal["own_soil"]

    def apply(self, revision: Revision) -> None:
        revision.soil()


class AddObstacle(Gesture):
    do: Literal["add_obstacle"]
    kind: Literal["half-round", "step", "gap", "ditch", "ramp", "box", "post", "rock", "stairs"]
    at: Place

    def apply(self, revision: Revision) -> None:
        course, table = revision.course, Document()
        _write(
            revision,
            table,
            obstacles.new_obstacle(self.kind, revision.anchor.from_map(self.at)[0], course.footprint),
        )
        revision.ground().setdefault("obstacles", []).append(table)
        revision.settle_start(course.is_placed_by_route)


class DragObstacle(Gesture):
    do: Literal["drag_obstacle"]
    index: Index
    handle: Literal["body", "turn", "front", "left", "right"]
    grabbed: Place
    at: Place

    def apply(self, revision: Revision) -> None:
        course = revision.course
        spec = item_of(course.spec.obstacles, self.index, "obstacle")
        grabbed, dropped = revision.anchor.from_map([self.grabbed, self.at])
        keys = obstacles.dragged(
            spec, obstacles.box_of(spec, course.footprint), self.handle, grabbed, dropped
        )
        _write(revision, revision.ground()["obstacles"][self.index], keys)
        revision.settle_start(course.is_placed_by_route)


class RemoveObstacle(Gesture):
    do: Literal["remove_obstacle"]
    index: Index

    def apply(self, revision: Revision) -> None:
        item_of(revision.course.spec.obstacles, self.index, "obstacle")
        ground = revision.ground()
        del ground["obstacles"][self.index]
        if not ground["obstacles"]:
            del ground["obstacles"]
        revision.settle_start(revision.course.is_placed_by_route)
        if not ground:
            del revision.data["ground"]


class DragStart(Gesture):
    """Obstacles and soil regions are measured from the start, so they go with it."""

    do: Literal["drag_start"]
    handle: Literal["body", "turn"]
    grabbed: Place
    at: Place

    def apply(self, revision: Revision) -> None:
        course = revision.course
        if course.terrain is None or course.is_placed_by_route:
            raise InputError(
                "This start is the origin or the route's first point; draw or move a route instead."
            )
        place, angle = course.start.pose
        if self.handle == "body":
            a, b = course.frame.to_file(place + np.subtract(self.at, self.grabbed))[0].tolist()
            revision.set_start(replace(course.frame.start_at(place, angle), place=(a, b)), revision.grain, 3)
        else:
            revision.set_start(course.frame.start_at(place, angle_of(self.at - place)), 1e-3, 0)


class SetStart(Gesture):
    do: Literal["set_start"]
    place: Place  # in the terrain's own coordinates

    def apply(self, revision: Revision) -> None:
        revision.ground()["start"] = list(self.place)


class AddZone(Gesture):
    do: Literal["add_zone"]
    soil: str
    corners: Annotated[list[Place], Field(min_length=3)]

    def apply(self, revision: Revision) -> None:
        corners = revision.anchor.from_map(self.corners).tolist()
        polygon = [[revision.rounded(value) for value in corner] for corner in corners]
        revision.soil().setdefault("regions", []).append({"soil": self.soil, "polygon": polygon})
        revision.settle_start(revision.course.is_placed_by_route)


class DragZone(Gesture):
    do: Literal["drag_zone"]
    index: Index
    corner: Index | None = None  # without one, the whole zone moves
    grabbed: Place
    at: Place

    def apply(self, revision: Revision) -> None:
        course = revision.course
        polygon = item_of(revision.soil().get("regions", []), self.index, "soil zone")["polygon"]
        assert course.soils
        shift = np.diff(revision.anchor.from_map([self.grabbed, self.at]), axis=0)[0]
        for index, corner in enumerate(course.soils.polygons[self.index][1] + shift):
            if self.corner in (None, index):
                pair = zip(corner.tolist(), polygon[index], strict=True)
                polygon[index] = [written(revision.rounded(value), "m", like) for value, like in pair]
        revision.settle_start(course.is_placed_by_route)


class RemoveZone(Gesture):
    do: Literal["remove_zone"]
    index: Index

    def apply(self, revision: Revision) -> None:
        soil = revision.soil()
        item_of(soil.get("regions", []), self.index, "soil zone")
        del soil["regions"][self.index]
        if not soil["regions"]:
            del soil["regions"]
        revision.settle_start(revision.course.is_placed_by_route)
        if soil.keys() == {"base"}:
            revision.data["soil"] = soil["base"]


class ChooseSoil(Gesture):
    """Take another main soil. Zones of other soils stay."""

    do: Literal["choose_soil"]
    soil: str

    def apply(self, revision: Revision) -> None:
        revision.refuse_if_set("soil")
        table = revision.soil() if revision.course.soils else {}
        kept = {key: table[key] for key in _SOIL_LAYOUT if key in table}
        if kept.keys() == {"cell"} and self.soil == FIRM:
            kept = {}
        revision.data["soil"] = {"base": self.soil, **kept} if kept else self.soil
        if not kept and not _is_firm(self.soil):
            revision.data.pop("friction", None)


class ChooseSoilMap(Gesture):
    """Take a raster of soil classes, or none. Each class has the main soil until it is given another."""

    do: Literal["choose_soil_map"]
    file: str | None

    def apply(self, revision: Revision) -> None:
        soil = revision.soil()
        soil.pop("map", None)
        if self.file is not None:
            try:
                numbers = classes_in(revision.course.source.file(self.file))
            except Refusal as refusal:
                raise InputError(f"{self.file}: {refusal.problem}") from None
            main = {key: value for key, value in soil.items() if key not in (*_SOIL_LAYOUT, "format")}
            given = main["base"] if main.keys() == {"base"} else main
            soil["map"] = {"file": self.file, "classes": dict.fromkeys(map(str, numbers), given)}
        elif soil.keys() == {"base"}:
            revision.data["soil"] = soil["base"]


def _is_firm(soil: str) -> bool:
    shipped = library.entries("soils")
    return soil not in shipped or read_document(shipped[soil]).data.get("kind") == FIRM
