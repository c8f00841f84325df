"""The side view of an open vehicle: its outlines, its dimensions, and the parts that can be dragged.

All places are on the paper: in mm from the vehicle's origin, with x forward and y down.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from grouser.files.documents import has_key, value_at
from grouser.files.errors import KeyPath
from grouser.files.units import to_si
from grouser.numerics.structs import Array
from grouser.results.views.as_drawn import sheet_as_drawn
from grouser.studio.editing.forms.values import axis_of
from grouser.vehicle.drawn import VehicleLayout
from grouser.vehicle.footing import ground_run
from grouser.vehicle.supports.tracks import MountedTrack

Json = dict[str, Any]


def drawing_of(drawn: VehicleLayout, side: str) -> Json:
    y, vehicle = 1.0 if side == "left" else -1.0, drawn.vehicle
    sheet = sheet_as_drawn(drawn, y)
    parts = _Parts(drawn, y)
    handles = [*parts.corners(), *parts.track_wheels(), *parts.axles(), *parts.points()]
    corners = np.vstack([sheet.corners(), *([handle["x"], handle["y"]] for handle in handles)])
    wheels = [handle["moves"][0] for handle in handles if handle["radius"]]
    bellies = [-1000 * shape.vertices[:, 2].min() for shape in vehicle.assembly.shapes if shape.spec.contact]
    return {
        "side": side,
        "has_sides": any(track.design.sign for track in vehicle.tracks),
        "paths": sheet.paths(),
        "box": [*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()],
        "floor": float(sheet.corners()[:, 1].max()),
        "belly": max(bellies, default=None),
        "handles": handles,
        "stations": sorted({handle["x"] for handle in handles if handle["is_station"]}),
        "spans": list(parts.spans()),
        "unit": {"name": wheels[-1]["unit"], "size": 1000 * wheels[-1]["size"]},
    }


def _paper(point: Array) -> tuple[float, float]:
    return round(1000 * float(point[0]), 3), round(-1000 * float(point[2]), 3)


class _Parts:
    def __init__(self, drawn: VehicleLayout, y: float) -> None:
        self._vehicle, self._data = drawn.vehicle, drawn.vehicle.source.data
        self._bodies = drawn.vehicle.assembly.bodies
        self._tracks = [track for track in drawn.vehicle.tracks if track.design.y * y >= 0]
        self._tires = [wheel for wheel in drawn.vehicle.wheels if wheel.centre[1] * y >= 0]

    def track_wheels(self) -> Iterator[Json]:
        for track in self._tracks:
            stations: dict[KeyPath, list[str]] = {}
            for wheel in track.design.wheels:
                station = wheel.name.removeprefix(f"{track.design.name}.").split(".")[0]
                known = stations.setdefault(wheel.path, [])
                place = known.count(station)  # a bogie has several wheels, which move together
                known.append(station)
                index = list(dict.fromkeys(known)).index(station)
                count = len(_listed(value_at(track.tables.data, (*wheel.path, "x"))))
                moves = [
                    self._move(self._layer(track, (*wheel.path, key)), index, count if wheel.path[1:] else 0)
                    for key in "xz"
                ]
                number = station.lstrip("abcdefghijklmnopqrstuvwxyz") + "abcdefgh"[place % 8] * bool(place)
                label = " ".join(filter(None, (track.tables.pair, wheel.role, number)))
                # Its fields are those of the table that says most about it.
                tables = [(*layer, *wheel.path) for layer in track.tables.layers]
                table = max(tables, key=lambda path: len(self._table(path)))
                centre = self._bodies[wheel.body].centre
                yield _handle(label, centre, table, moves, wheel.radius, wheel.role != "roller")

    def axles(self) -> Iterator[Json]:
        for wheel in self._tires:
            table = ("wheels", "axles", wheel.axle)
            moves = [self._move((*table, key), 0, 0) for key in "xz"]
            yield _handle(f"axle {wheel.axle + 1}", wheel.centre, table, moves, wheel.tire.spec.radius, True)

    def points(self) -> Iterator[Json]:
        spec = self._vehicle.spec
        for name, part in spec.parts.items():
            yield self._point(name, part.at, ("parts", name), ("parts", name, "at"))
        for name, point in spec.points.items():
            path = ("points", name)
            yield self._point(name, point.at, path, (*path, "at") if self._table(path) else path)
        yield self._point("hull's centre of gravity", spec.hull.centre, ("hull",), ("hull", "centre")) | {
            "mark": "centre"
        }

    def corners(self) -> Iterator[Json]:
        for index, shape in enumerate(self._vehicle.spec.hull.shapes):
            path = ("hull", "shapes", index)
            for place, (x, z) in enumerate(getattr(shape, "outline", ())):
                moves = [self._entry((*path, "outline"), (place, axis)) for axis in (0, 1)]
                label = f"corner {place + 1} of shape {index + 1}"
                yield _handle(label, np.array([x, 0.0, z]), path, moves) | {"mark": "corner"}

    def spans(self) -> Iterator[Json]:
        """Yield the lengths on the ground."""
        for track in self._tracks:
            ends = [_paper(self._bodies[body].centre)[0] for body in ground_run(self._vehicle, track.design)]
            yield {"label": "on the ground", "from": ends[0], "to": ends[1]}

    def _point(self, label: str, at: tuple[float, ...], table: KeyPath, path: KeyPath) -> Json:
        return _handle(label, np.array(at), table, [self._entry(path, (axis,)) for axis in (0, 2)])

    def _table(self, path: KeyPath) -> Json:
        table = value_at(self._data, path)
        return table if isinstance(table, dict) else {}

    def _layer(self, track: MountedTrack, key: KeyPath) -> KeyPath:
        """Find a key in the table that has the last word on it."""
        return [(*layer, *key) for layer in track.tables.layers if has_key(self._data, (*layer, *key))][-1]

    def _move(self, path: KeyPath, index: int, count: int) -> Json:
        """Say how one coordinate of one of `count` stations is written. A value that they share becomes a list."""
        value = value_at(self._data, path)
        if not isinstance(value, list) and count < 2:
            return _coordinate(path, value)
        items = _listed(value)
        return self._entry(path, (index,), items * (count // len(items)))

    def _entry(self, path: KeyPath, inner: KeyPath, whole: Any = None) -> Json:
        """The whole list is written first, since the file may only inherit it."""
        whole = value_at(self._data, path) if whole is None else whole
        was = value_at(whole, inner)
        if self._vehicle.estimates is not None:
            whole = _rounded(whole)
        return _coordinate((*path, *inner), was) | {"seed": {"path": path, "value": whole}}


def _coordinate(path: KeyPath, value: Any) -> Json:
    """`size` is that of the unit in which it is written, so that it can be moved by round amounts."""
    axis = axis_of("m", [value])
    return {"path": path, "si": to_si(value, "m"), "size": axis["size"], "unit": axis["shown"]}


def _handle(
    label: str,
    centre: Array,
    table: KeyPath,
    moves: list[Json],
    radius: float = 0.0,
    is_station: bool = False,
) -> Json:
    x, y = _paper(centre)
    place = {"x": x, "y": y, "radius": 1000 * radius, "is_station": is_station}
    return {"label": label, "table": table, "moves": moves, "mark": "wheel" if radius else "point", **place}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _rounded(value: Any) -> Any:
    """Estimates have more digits than a file needs."""
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 6) if isinstance(value, float) else value
