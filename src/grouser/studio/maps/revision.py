"""A scenario's keys while a gesture changes them, and the least edits that give its file those keys.

A ground, a soil or a route may be a name or another file. Changing one first writes it into the scenario, so that no
other scenario changes with it.
"""

import copy
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files import library
from grouser.files.documents import Document, Source
from grouser.files.errors import InputError, KeyPath
from grouser.files.names import file_of, split_part
from grouser.files.units import split_quantity, unit_factor
from grouser.ground.terrain.base import Start
from grouser.studio.maps.course import LaidCourse
from grouser.studio.maps.frames import FrameOnMap

_START_KEYS = ("start", "heading")


class Revision:
    def __init__(self, course: LaidCourse, grain: float) -> None:
        self.course = course
        self.grain = 10.0 ** math.floor(
            math.log10(min(max(grain, 1e-3), 1.0))
        )  # m, to which places are rounded
        self.data: Document = copy.deepcopy(course.source.data)
        self.is_start_settled = False

    @property
    def _lacks_a_start(self) -> bool:
        """Whether obstacles are measured from a route that is refused, and so have only a rough place."""
        course = self.course
        is_refused = course.is_placed_by_route and not course.route
        return bool(course.terrain and is_refused and "start" not in course.shape.data)

    @property
    def anchor(self) -> FrameOnMap:
        if self._lacks_a_start:
            raise InputError("This is measured from the route's start; mend the route first.")
        return self.course.anchor

    def rounded(self, length: float) -> float:
        return round(float(length), round(-math.log10(self.grain))) + 0.0

    def refuse_if_set(self, key: str) -> None:
        request = self.course.request
        if any(path[0] == key for path in (*request.source.options, *(each.path for each in request.nested))):
            raise InputError(
                f"{self.course.source.name}: its [set] table changes {key}, which would undo this; write those "
                f"keys under {key} itself"
            )

    def ground(self) -> Document:
        """Give the scenario's own table of the ground, which is made if it has none."""
        self.refuse_if_set("ground")
        if not isinstance(self.data.get("ground"), dict):
            table = self.copied(self.course.shape)
            if "soil" in table:
                self.data.setdefault("soil", table.pop("soil"))
            self.data["ground"] = table
        ground: Document = self.data["ground"]
        if isinstance(ground.get("obstacles"), dict):
            ground["obstacles"] = [ground["obstacles"]]
        return ground

    def soil(self) -> Document:
        """Give the scenario's own table of the soil, which is made if it has none."""
        self.refuse_if_set("soil")
        soils = self.course.soils
        if soils is None:
            raise InputError(self.course.problems[0])
        value = self.data.get("soil")
        if not isinstance(value, dict):
            is_plain = not (soils.polygons or soils.map_file or soils.cell)
            is_named = is_plain and (value or "soil" not in self.course.shape.data)
            self.data["soil"] = {"base": value or "firm"} if is_named else self.copied(soils.source)
        soil: Document = self.data["soil"]
        return soil

    def copied(self, source: Source) -> Document:
        """Copy another document's table, with the files that it names as seen from the scenario."""
        table = {key: value for key, value in source.data.items() if key != "format"}
        return dict(rebased(table, source.folder, self.course.source.folder))

    def set_start(self, start: Start, grain: float, digits: int) -> None:
        """Write the start, with so many digits after the point of its heading in degrees."""
        ground = self.ground()
        ground["start"] = self.course.frame.typed(np.array(start.place), grain)
        ground["heading"] = f"{round(math.degrees(start.heading), digits) % 360:.10g} deg"
        self.is_start_settled = True

    def settle_start(self, is_placed_by_route: bool) -> None:
        """Keep all that is measured from a terrain's start where the map shows it.

        A start that is chosen, or that is the route's, would move later and take obstacles, roughness and soil
        regions with it. So it is written down while there are any. Without them a route allows no start.
        """
        course = self.course
        if course.terrain is None or self.is_start_settled or self._lacks_a_start:
            return
        ground, soil = self.data.get("ground"), self.data.get("soil")
        table = ground if isinstance(ground, dict) else course.shape.data
        regions = soil.get("regions") if isinstance(soil, dict) else course.soils and course.soils.polygons
        if table.get("obstacles") or table.get("roughness") or regions:
            is_unused = course.is_placed_by_route and course.route and not course.route.has_anchor
            if is_unused or not all(key in table for key in _START_KEYS):
                self.set_start(course.frame.start_at(*course.anchor.pose), 1e-3, 5)
        elif is_placed_by_route and any(key in table for key in _START_KEYS):
            for key in _START_KEYS:
                self.ground().pop(key, None)


def written(value: float, unit: str, like: Any = None, shown: str | None = None) -> Any:
    """Write a value that is in the SI `unit` as `like` is written, or else in the unit `shown`."""
    own = (shown or unit) if like is None else split_quantity(like, unit)[1]
    if not own and unit == "rad":  # a bare 0 is the only angle without a unit
        own = "deg"
    number = float(f"{value / unit_factor(own or unit, unit):.9g}") + 0.0
    return f"{number:.9g} {own}" if own else number


def rebased(value: Any, old: Path, new: Path, key: str = "") -> Any:
    """Copy a value, with each text that names a file in the folder `old` naming that file from `new`."""
    if isinstance(value, dict):
        return {own: rebased(item, old, new, own) for own, item in value.items()}
    if isinstance(value, list):
        return [rebased(item, old, new, key) for item in value]
    # A bare word is a name of the library or a choice, unless it is a terrain's folder.
    is_name = isinstance(value, str) and (key == "file" or library.is_file_name(value))
    if is_name and old != new and not Path(value).is_absolute() and os.path.exists(old / file_of(value)):  # noqa: PTH110 (this form never raises)
        return Path(os.path.relpath(old / file_of(value), new)).as_posix() + split_part(value)[1]
    return value


def edits_between(old: Document, new: Document) -> list[dict[str, Any]]:
    """List the edits in the form that the page's document takes."""
    return list(_differences(old, new, ()))


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[dict[str, Any]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ({"path": [*path, key], "remove": True} for key in old if key not in new)
        for key, value in new.items():
            yield from _differences(old.get(key), value, (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and (edits := _list_differences(old, new, path)):
        yield from edits
    else:
        yield {"path": list(path), "value": new}


def _list_differences(old: list[Any], new: list[Any], path: KeyPath) -> list[dict[str, Any]]:
    """Give the edits for items that changed in place, or for one that came or went. Otherwise give none."""
    first = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    if len(old) == len(new):
        return [
            edit
            for i, pair in enumerate(zip(old, new, strict=True))
            for edit in _differences(*pair, (*path, i))
        ]
    if len(new) == len(old) + 1 and old[first:] == new[first + 1 :]:
        return [
            {"path": [*path, first], "value": new[first], **({"insert": True} if first < len(old) else {})}
        ]
    if len(old) == len(new) + 1 and old[first + 1 :] == new[first:]:
        return [{"path": [*path, first], "remove": True}]
    return []
