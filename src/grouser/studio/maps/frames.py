"""The frame in which a map is drawn, and where the frames of a run lie in it.

The map's frame is in metres and belongs to the terrain alone, so nothing moves on the screen when the start does.
Without a terrain file it is the frame of the obstacles. On a map of the Earth, its y points to the map's north.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grouser.ground.terrain.base import Site, Start, Terrain
from grouser.ground.terrain.interpolation import grid_points
from grouser.ground.terrain.map_frames import LocalFrame
from grouser.ground.terrain.roads import RoadTerrain
from grouser.numerics.structs import Array

Carry = Callable[[Array], Array]  # takes (n, 2) places from one frame into another


def pairs(places: ArrayLike) -> Array:
    return np.asarray(places, float).reshape(-1, 2)


def turned(places: ArrayLike, angle: float) -> Array:
    """Turn (n, 2) places anticlockwise about the origin."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.asarray(pairs(places) @ np.array([[cosine, sine], [-sine, cosine]]))


def angle_of(direction: Array) -> float:
    return math.atan2(direction[1], direction[0])


@dataclass(frozen=True)
class FrameOnMap:
    """A frame in metres, such as the start frame."""

    _to_map: Carry
    _from_map: Carry

    def to_map(self, places: ArrayLike) -> Array:
        return self._to_map(pairs(places))

    def from_map(self, places: ArrayLike) -> Array:
        return self._from_map(pairs(places))

    def shifted(self, origin: ArrayLike, yaw: float) -> "FrameOnMap":
        """Give the frame in which this one has that origin and yaw."""
        return FrameOnMap(
            lambda places: self.to_map(turned(places - pairs(origin), -yaw)),
            lambda places: turned(self.from_map(places), yaw) + pairs(origin),
        )

    @property
    def pose(self) -> tuple[Array, float]:
        """Its origin on the map, and the direction of its x, anticlockwise from the map's."""
        origin, ahead = self.to_map([(0, 0), (1, 0)])
        return origin, angle_of(ahead - origin)


class MapFrame:
    def __init__(self, terrain: Terrain | None) -> None:
        self.terrain = terrain
        self.north: float | None = None  # rad, anticlockwise from the map's x
        self.is_plain = False  # with the same x and y as the ground's own coordinates
        self._to_file: Carry
        self._from_file: Carry
        if isinstance(terrain, RoadTerrain):
            site = terrain.site(Start((terrain.extent()[0, 0], 0.0), 0.0))
            self._to_file, self._from_file = site.to_file, site.from_file
        elif terrain and terrain.system.crs:
            local = LocalFrame(terrain.system, terrain.on_picture(terrain.extent()).mean(axis=0))
            self._to_file = lambda places: terrain.on_picture(local.to_map(places))
            self._from_file = lambda places: local.from_map(terrain.on_picture(places))
            self.north = math.radians(90 + local.y_bearing) if terrain.system.is_on_earth else None
        else:
            self._to_file = self._from_file = np.asarray
            self.is_plain = True

    def to_file(self, places: ArrayLike) -> Array:
        """Give places of the map in the ground's own coordinates, in the order that users type."""
        return self._to_file(pairs(places))

    def from_file(self, places: ArrayLike) -> Array:
        return self._from_file(pairs(places))

    def bounds(self) -> Array | None:
        """The least and the greatest place of the terrain, as rows. Other grounds have no end."""
        if self.terrain is None:
            return None
        low, high = self.terrain.extent()
        places = self.from_file(grid_points(*np.linspace(low, high, 33).T))
        return np.array([places.min(axis=0), places.max(axis=0)])

    def frame_of(self, site: Site) -> FrameOnMap:
        """Find a site's start frame on the map."""
        if not isinstance(self.terrain, RoadTerrain):
            return FrameOnMap(
                lambda places: self.from_file(site.to_file(places)),
                lambda places: site.from_file(self.to_file(places)),
            )
        # Places beside a road have no u and v, so two places on it fix the shift and the turn between the frames.
        on_road = self.terrain.extent()[0] + np.array([(0, 0), (0, 1)])
        (here, here_too), (there, there_too) = site.from_file(on_road), self.from_file(on_road)
        yaw = angle_of(there_too - there) - angle_of(here_too - here)
        return FrameOnMap(
            lambda places: turned(places - here, yaw) + there,
            lambda places: turned(places - there, -yaw) + here,
        )

    def start_at(self, place: Array, angle: float) -> Start:
        """Give the terrain's own start for a place of the map, and a direction anticlockwise from the map's x."""
        assert self.terrain
        a, b = self.to_file(place)[0].tolist()
        unturned = self.frame_of(self.terrain.site(Start((a, b), 0.0)))
        yaw = angle_of(np.diff(unturned.from_map(place + turned([(0, 0), (1, 0)], angle)), axis=0)[0])
        return Start((a, b), -yaw if self.terrain.heading_sense.startswith("clockwise") else yaw)

    def typed(self, place: Array, grain: float) -> list[float]:
        """Round a place in the ground's own coordinates to about `grain` metres or less."""
        unit = self.terrain.unit if self.terrain else "m"
        metres = 1e5 if unit == "deg" else self.terrain.system.unit if self.terrain else 1.0
        digits = math.ceil(-math.log10(grain / metres) - 1e-9)
        return [round(value, digits) + 0.0 for value in place.tolist()]
