"""Where on Earth the places of a ground's start frame lie."""

from typing import Self

import numpy as np

from grouser.ground.layout import GroundLayout
from grouser.ground.terrain.map_frames import LocalFrame, MapSystem
from grouser.numerics.structs import Array

_AHEAD = 10.0  # m, to the place by which a bearing is measured


class Earth:
    """A terrain's own place, or else the latitude and longitude of the origin of a ground whose x is east."""

    def __init__(self, place: GroundLayout | tuple[float, float]) -> None:
        self._place = place
        self._frame: LocalFrame | None = None  # made when first needed, since projections are slow to import

    @classmethod
    def of(cls, layout: GroundLayout | None) -> Self | None:
        return cls(layout) if layout and layout.terrain and layout.terrain.system.is_on_earth else None

    def to_degrees(self, places: Array) -> Array:
        """(n, 2) places as longitude and latitude, which are in WGS 84 whatever the map's datum."""
        if isinstance(self._place, tuple):
            return self._local_frame(self._place).to_map(places)
        terrain = self._place.terrain
        assert terrain
        on_map = terrain.on_picture(self._place.site.to_file(places))
        return terrain.system.converted(on_map, terrain.system.for_positions)

    def from_degrees(self, degrees: Array) -> Array:
        if isinstance(self._place, tuple):
            return self._local_frame(self._place).from_map(degrees)
        terrain = self._place.terrain
        assert terrain
        on_map = terrain.system.for_positions.converted(degrees, terrain.system)
        return np.asarray(self._place.site.from_file(terrain.on_picture(on_map)))

    def bearings(self, places: Array, yaw: Array) -> Array:
        """Give the bearings, in rad clockwise from true north, of these headings at (n, 2) places."""
        starts = self.to_degrees(places)
        ends = self.to_degrees(places + _AHEAD * np.column_stack([np.cos(yaw), np.sin(yaw)]))
        if isinstance(self._place, tuple):
            system = self._local_frame(self._place).system
        else:
            assert self._place.terrain
            system = self._place.terrain.system.for_positions
        degrees = system.ellipsoid.inv(*starts.T.tolist(), *ends.T.tolist())[0]
        return np.asarray(np.radians(np.mod(degrees, 360)))

    def _local_frame(self, origin: tuple[float, float]) -> LocalFrame:
        self._frame = self._frame or LocalFrame(MapSystem.named("EPSG:4326"), np.array(origin[::-1]))
        return self._frame
