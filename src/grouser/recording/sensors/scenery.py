"""The ground as a scan sees it."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.contact.ground import Ground
from grouser.contact.sight import RutSight
from grouser.ground.features.packing import has_walls
from grouser.ground.lanes import Profiles, Waves
from grouser.ground.ruts.store import TileStore
from grouser.ground.shapes.answers import SKY
from grouser.ground.shapes.ceilings import Ceilings, fill_ceilings
from grouser.ground.shapes.composing import Layers, ShapePlacement, Union, pack_layers
from grouser.ground.shapes.facets import Facets
from grouser.ground.shapes.query import Query, Shape
from grouser.ground.shapes.rays import (
    Fan,
    FanPose,
    RayDirection,
    RayMarch,
    RutQuestion,
    cast_by_marching,
    cast_on_facets,
    cast_with_relief,
    go_on_into_ruts,
)
from grouser.ground.shapes.ribbon import Ribbon
from grouser.ground.shapes.roughness import Roughness
from grouser.ground.shapes.tiles import TileIndex
from grouser.numerics.structs import Array, Number, Table
from grouser.recording.sensors.ruts import RutTables, find_rut

# A ray's least step, in m, and its growth with the range: on smooth ground, and on ground that may have thin walls
_SMOOTH_STEP, _SMOOTH_GROWTH = 0.05, 0.01
_WALL_STEP, _WALL_GROWTH = 0.01, 0.001
_HEADROOM = 1e-3  # m, between a shape's top and its ceiling
_BLOCKS_IN_TILE, _MOST_BLOCKS = 32, 256  # along a side, of a tile and of a grid of ceilings
_CEILINGS_KEPT = 128


class PackedFan:
    def __init__(self, directions: Array) -> None:
        self.directions = directions
        ranges, self._pose = Table(Number, len(directions)), Table(FanPose)
        self.ranges = ranges["value"]
        rows = Table(RayDirection, len(directions), value=directions)
        self.table = Table(Fan, directions=rows, ranges=ranges, pose=self._pose)

    def posed(self, position: Array, rotation: Array) -> Table[Fan]:
        self._pose["position"], self._pose["axes"] = position, rotation.T
        return self.table


class _Raster:
    """The ceilings of a raster, on which other layers stand up to `lift` high. Those lately used are kept."""

    def __init__(self, tiles: Table[TileIndex], lift: float) -> None:
        self._tiles, self._lift = tiles, lift
        self._over = functools.lru_cache(_CEILINGS_KEPT)(self._pack)

    def ceilings(self, position: Array, reach: float) -> Table[Ceilings]:
        side, (x, y) = self._tiles.item("side"), position[:2].tolist()
        return self._over(*(math.floor(end / side) for end in (x - reach, y - reach, x + reach, y + reach)))

    def _pack(self, west: int, south: int, east: int, north: int) -> Table[Ceilings]:
        per_tile = min(_BLOCKS_IN_TILE, max(1, _MOST_BLOCKS // (max(east - west, north - south) + 1)))
        columns, rows = (east - west + 1) * per_tile, (north - south + 1) * per_tile
        ceilings = Table(
            Ceilings,
            tops=Table(Number, columns * rows),
            first_east=west,
            first_north=south,
            per_tile=per_tile,
            columns=columns,
            rows=rows,
            side=self._tiles.item("side") / per_tile,
        )
        fill_ceilings(ceilings, self._tiles, self._lift + _HEADROOM)
        return ceilings


@dataclass(frozen=True, eq=False)
class _Surface:
    """A part of the ground, and the ground frame's origin and axes in that part's own coordinates."""

    cast: Callable[[Any, Any], None]
    data: Table[Any]  # `Facets`, or a `RayMarch`
    origin: Array
    rotation: Array
    raster: _Raster | None = None


class Scenery:
    def __init__(self, ground: Ground) -> None:
        self.ground = ground
        # Triangles come first, since they are cheap and shorten the march.
        surfaces = _surfaces(ground.shape, np.zeros(3), np.eye(3))
        self._surfaces = sorted(surfaces, key=lambda surface: surface.data.struct is not Facets)
        self.ruts = RutSight(ground.soil) if ground.soil else None
        self._into_ruts: Table[RayMarch] | None = None

    def cast(
        self, fan: PackedFan, position: Array, rotation: Array, most: float, ruts: TileStore | None
    ) -> None:
        """Set the fan's ranges, from a pose in the ground frame. Terrain must be loaded to beyond `most`."""
        fan.ranges[:] = most
        for surface in self._surfaces:
            start = surface.origin + surface.rotation @ position
            posed = fan.posed(start, surface.rotation @ rotation)
            if surface.raster:
                surface.data.lend(ceilings=surface.raster.ceilings(start, most))
            surface.cast(posed, surface.data)
        if self.ruts and self.ruts.look_at(ruts):
            self._into_ruts = self._into_ruts or self._march_into(self.ruts)
            go_on_into_ruts(fan.posed(position, rotation), self._into_ruts, most)

    def _march_into(self, sight: RutSight) -> Table[RayMarch]:
        assert self.ground.layout
        ruts = Table(RutTables, contact=sight.contact, grid=sight.grid, tilt=self.ground.layout.tilt.T)
        return Table(
            RayMarch,
            shape=self.ground.shape,
            query=Table(Query),
            least_step=sight.grid.item("cell") / 2,
            find_rut=find_rut,
            ruts=ruts,
            question=Table(RutQuestion),
        )


def _surfaces(shape: Table[Shape], origin: Array, rotation: Array) -> Iterator[_Surface]:
    data: Table[Any] = shape.linked[0]
    if data.struct is ShapePlacement:
        turn = data["axes"][0].T
        yield from _surfaces(data.linked[0], data["origin"][0] + turn @ origin, turn @ rotation)
    elif data.struct is Union:
        for part in data.linked:
            yield from _surfaces(part, origin, rotation)
    elif data.struct is Facets:
        yield _Surface(cast_on_facets, data, origin, rotation)
    else:
        shape, relief = _without_relief(shape)
        least, growth = (_WALL_STEP, _WALL_GROWTH) if has_walls(shape) else (_SMOOTH_STEP, _SMOOTH_GROWTH)
        ceiling = min(_top(shape) + _HEADROOM, SKY)
        fields: dict[str, Any] = {"ceiling": ceiling, "least_step": least, "step_growth": growth} | relief
        raster = _raster_under(shape, 0.0)
        march = Table(RayMarch, shape=shape, query=Table(Query), has_ceilings=bool(raster), **fields)
        yield _Surface(cast_with_relief if relief else cast_by_marching, march, origin, rotation, raster)


def _layers(shape: Table[Shape]) -> list[Table[Shape]]:
    data: Table[Any] = shape.linked[0]
    return [layer for part in data.linked for layer in _layers(part)] if data.struct is Layers else [shape]


def _without_relief(shape: Table[Shape]) -> tuple[Table[Shape], dict[str, Table[Any]]]:
    """Take any last layer of triangles out of a sum of layers, since marching past its walls takes short steps."""
    layers = _layers(shape)
    places = [place for place, layer in enumerate(layers) if layer.linked[0].struct is Facets]
    if not places:
        return shape, {}
    relief = layers.pop(places[-1]).linked[0]
    return functools.reduce(pack_layers, layers), {"relief": relief}


def _raster_under(shape: Table[Shape], lift: float) -> _Raster | None:
    data: Table[Any] = shape.linked[0]
    if data.struct is Layers:
        return _raster_under(data.linked[0], lift + _top(data.linked[1]))
    return _Raster(data, lift) if data.struct is TileIndex else None


def _top(shape: Table[Shape]) -> float:
    """Give a height that the shape nowhere exceeds. A raster's is not known, since it is read piece by piece."""
    data: Table[Any] = shape.linked[0]
    if data.struct is Roughness:
        return sum(float(posts["height"].max()) for posts in data.linked[0].linked)
    if data.struct is Waves:
        return float(abs(data.item("amplitude")))
    if data.struct is Profiles:
        return max(float(curve["y"].max()) for curve in data.linked)
    if data.struct is Facets:
        return float(data.linked[0]["corners"][..., 2].max())
    if data.struct is Ribbon:
        return float(
            np.nanmax(next(part for part in data.linked if "height" in part.struct.fields)["height"])
        )
    if data.struct is Layers:
        return sum(map(_top, data.linked))
    if data.struct is ShapePlacement and data["axes"][0, 2, 2] == 1.0:
        return _top(data.linked[0]) - float(data["origin"][0, 2])
    return math.inf
