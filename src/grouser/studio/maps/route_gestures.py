"""Drawing and changing a route on the map. Places are the map's.

A route that is changed becomes a table of the scenario, with its points in the ground's own coordinates, so that each
point is where it was put.
"""

import itertools
import math
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from grouser.engine.settings import FASTEST
from grouser.files.documents import Document
from grouser.files.errors import InputError, Refusal, suggest
from grouser.files.units import to_si
from grouser.ground.routes.waypoints import Join
from grouser.scenario.scenario import request_of
from grouser.studio.maps.choices import with_trial, without_route
from grouser.studio.maps.course import GivenRoute, given_route
from grouser.studio.maps.gestures import Gesture, Index, Place, item_of
from grouser.studio.maps.plan import MOST_EDITED_POINTS
from grouser.studio.maps.revision import Revision, written
from grouser.trials.registry import TRIALS

_USUAL_SPEED = 2.0  # m/s
_SPEED_UNIT = "km/h"
_CUT_SHORT_BY = ("speed", "distance", "duration")
_KEPT_WITH_POINTS = ("description", "label", "join", "corner_radius", "laps")


def _own_speed(data: Document) -> float:
    """Give the scenario's speed, if that is a single one that a route can have."""
    try:
        speed = to_si(data.get("speed"), "m/s")
    except Refusal:
        return _USUAL_SPEED
    return speed if speed > 0 else _USUAL_SPEED


def _speed_text(speed: float, like: Any = None) -> Any:
    return written(speed, "m/s", like, _SPEED_UNIT)


def _point(at: list[Any], speed: Any, join: str | None) -> Any:
    if join:
        return {"at": at, "join": join, **({} if speed is None else {"speed": speed})}
    return [*at] if speed is None else [*at, speed]


def _parts(point: Any) -> tuple[Any, Any, str | None]:
    """Give a point's place, speed and join, as they are written."""
    if isinstance(point, dict):
        return point["at"], point.get("speed"), point.get("join")
    return point[:2], point[2] if len(point) > 2 else None, None


def _changed(point: Any, **keys: Any) -> Any:
    at, speed, join = _parts(point)
    whole = {"at": at, "speed": speed, "join": join} | keys
    is_table = isinstance(point, dict) or whole["join"]
    return {key: value for key, value in whole.items() if value is not None} if is_table else _point(**whole)


def _typed(revision: Revision, place: Place) -> list[float]:
    frame = revision.course.frame
    return frame.typed(frame.to_file(place)[0], revision.grain)


def _own_route(revision: Revision) -> tuple[Document, GivenRoute]:
    """Give the scenario's own table of the route, which is made if it has none."""
    course, given = revision.course, revision.course.given
    revision.refuse_if_set("route")
    if given is None:
        raise InputError(course.problems[0] if course.problems else "There is no route; draw one first.")
    places = course.frame.to_file(course.route_points)
    if len(places) > MOST_EDITED_POINTS:
        raise InputError(
            f"The route has {len(places):,} points, and the map edits {MOST_EDITED_POINTS:,}; thin its file."
        )
    table = revision.copied(given.source)
    is_in_metres = course.terrain is None or course.terrain.unit == "m"
    is_as_typed = (
        given.spec.points and not given.points.system and (given.points.axes == "typed" or is_in_metres)
    )
    if not (is_as_typed and np.abs(places - given.points.places).max() < 1e-7):
        usual = given.spec.join
        table = {key: value for key, value in table.items() if key in (*_KEPT_WITH_POINTS, "thin")}
        if given.points.is_recorded:
            table.setdefault("thin", "3 m")
        table["points"] = [
            _point(
                course.frame.typed(place, 1e-3),
                None if math.isnan(speed) else _speed_text(speed),
                None if join == usual else join,
            )
            for place, speed, join in zip(
                places, given.points.speeds.tolist(), given.points.joins, strict=True
            )
        ]
    elif isinstance(revision.data.get("route"), dict):
        table = revision.data["route"]
    if course.terrain is None or "relative" in table:
        table["relative"] = False
    revision.data["route"] = table
    revision.settle_start(True)
    return table, given


def _drop_idle_keys(route: Document) -> None:
    """Take out those keys of a route that its points have left without effect, since they would be refused."""
    _, speeds, joins = zip(*map(_parts, route["points"]), strict=True)
    if None not in speeds:
        route.pop("speed", None)
    if all(joins[1:]):
        route.pop("join", None)
    are_lines = [(join or route.get("join", "line")) == "line" for join in joins[1:]]
    if not any(map(all, itertools.pairwise(are_lines))):
        route.pop("corner_radius", None)


def start_route(revision: Revision, route: Any) -> None:
    """Make the scenario drive this route to its end, at the route's own speeds."""
    revision.refuse_if_set("route")
    data = with_trial(revision.data, "route")
    revision.data = {key: value for key, value in data.items() if key not in _CUT_SHORT_BY} | {"route": route}


class DrawRoute(Gesture):
    do: Literal["draw_route"]
    points: Annotated[list[Place], Field(min_length=2, max_length=MOST_EDITED_POINTS)]

    def apply(self, revision: Revision) -> None:
        speed = _speed_text(_own_speed(revision.data))
        points = [_point(_typed(revision, place), speed, None) for place in self.points]
        placing = {} if revision.course.terrain else {"relative": False}
        start_route(revision, {**placing, "join": "spline", "points": points})
        revision.settle_start(True)


class AddPoint(Gesture):
    do: Literal["add_point"]
    index: Index | None = None  # of the point that it comes before; without one, it goes last
    at: Place

    def apply(self, revision: Revision) -> None:
        route, given = _own_route(revision)
        points = route["points"]
        index = len(points) if self.index is None else min(self.index, len(points))
        # It has the speed that the route had there, and is reached as that stretch was.
        near = points[max(index - 1, 0) : index + 1]
        speeds = [_parts(point)[1] for point in near]
        speed = speeds[0] if len(set(speeds)) == 1 else None
        if speed is None and None not in speeds:
            between = math.sqrt(np.mean(given.points.speeds[index - 1 : index + 1] ** 2))
            speed = _speed_text(round(3.6 * between, 1) / 3.6)
        points.insert(index, _point(_typed(revision, self.at), speed, _parts(near[-1])[2]))


class DragPoint(Gesture):
    do: Literal["drag_point"]
    index: Index
    grabbed: Place
    at: Place

    def apply(self, revision: Revision) -> None:
        points, places = _own_route(revision)[0]["points"], revision.course.route_points
        x, y = item_of(places, self.index, "point") + np.subtract(self.at, self.grabbed)
        ends = (0, len(points) - 1)
        is_on_ring = self.index in ends and np.allclose(places[0], places[-1], rtol=0, atol=1e-3)
        for index in ends if is_on_ring else [self.index]:
            points[index] = _changed(points[index], at=_typed(revision, (x, y)))


class RemovePoint(Gesture):
    do: Literal["remove_point"]
    index: Index

    def apply(self, revision: Revision) -> None:
        route = _own_route(revision)[0]
        item_of(route["points"], self.index, "point")
        del route["points"][self.index]
        if len(route["points"]) < 2:
            revision.data = without_route(revision.data)
        else:
            _drop_idle_keys(route)


class SetSpeed(Gesture):
    """The scenario's own speed would take the place of the points' speeds, so it goes to the other points."""

    do: Literal["set_speed"]
    index: Index | None = None  # without one, of every point
    speed: Annotated[float, Field(ge=0, le=FASTEST)] | None  # m/s; without one, the point is passed over

    def apply(self, revision: Revision) -> None:
        route = _own_route(revision)[0]
        points = route["points"]
        item_of(points, self.index or 0, "point")
        replacing = _own_speed(revision.data) if "speed" in revision.data else None
        revision.data.pop("speed", None)
        for index, point in enumerate(points):
            speed = self.speed if self.index in (None, index) else replacing
            if self.index in (None, index) or replacing:
                points[index] = _changed(
                    point, speed=None if speed is None else _speed_text(speed, _parts(point)[1])
                )
        _drop_idle_keys(route)


class SetJoin(Gesture):
    do: Literal["set_join"]
    index: Index | None = None  # without one, of every point
    join: Join

    def apply(self, revision: Revision) -> None:
        route = _own_route(revision)[0]
        points = route["points"]
        if self.index is None:
            route |= {"points": [_point(*_parts(point)[:2], None) for point in points], "join": self.join}
        else:
            own = None if self.join == route.get("join", "line") else self.join
            points[self.index] = _point(*_parts(item_of(points, self.index, "point"))[:2], own)
        _drop_idle_keys(route)


class ChooseRoute(Gesture):
    do: Literal["choose_route"]
    route: str  # a name, or a file as the scenario names it

    def apply(self, revision: Revision) -> None:
        course = revision.course
        start_route(revision, self.route)
        given = given_route(
            request_of(replace(course.source, data=revision.data), []), course.shape, course.terrain
        )
        revision.settle_start(not given.is_relative)


class ChooseTrial(Gesture):
    do: Literal["choose_trial"]
    trial: str

    def apply(self, revision: Revision) -> None:
        course = revision.course
        if self.trial not in TRIALS:
            raise InputError(f"there is no such trial; {suggest(self.trial, TRIALS)}")
        has_no_start = (
            course.terrain and course.route and course.is_placed_by_route and not course.route.has_anchor
        )
        if has_no_start and self.trial != "route":  # the vehicle stays where the route put it
            revision.set_start(course.frame.start_at(*course.start.pose), 1e-3, 3)
        revision.data = with_trial(revision.data, self.trial)
