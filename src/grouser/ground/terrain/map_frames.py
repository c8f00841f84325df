"""Coordinates on a map, and true metres round a point of it.

Map coordinates here are always (x, y) or (longitude, latitude), in the map's own unit.
"""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from grouser.files.errors import Refusal
from grouser.numerics.structs import Array

if TYPE_CHECKING:
    import pyproj

_PROBE = 10.0  # m, the step by which a map's scale and north are measured


@dataclass(frozen=True)
class MapSystem:
    """A coordinate reference system. Without `crs` it is a plain grid in metres."""

    crs: "pyproj.CRS | None" = None

    @classmethod
    def named(cls, text: str) -> "MapSystem":
        """From "local", an EPSG code or well-known text."""
        import pyproj

        if text == "local":
            return cls()
        try:
            crs = (
                pyproj.CRS.from_epsg(text[5:])
                if text.upper().startswith("EPSG:")
                else pyproj.CRS.from_wkt(text)
            )
        except pyproj.exceptions.CRSError:
            raise Refusal("this coordinate system is not known") from None
        in_degrees = crs.is_geographic and math.isclose(
            crs.axis_info[0].unit_conversion_factor, math.pi / 180
        )
        if not (in_degrees or crs.is_projected or crs.is_engineering):
            raise Refusal(f"{crs.name} is neither a map projection nor latitude and longitude in degrees")
        return cls(crs)

    @property
    def name(self) -> str:
        return self.crs.name if self.crs else "local"

    @functools.cached_property
    def is_geographic(self) -> bool:
        return bool(self.crs and self.crs.is_geographic)

    @functools.cached_property
    def is_on_earth(self) -> bool:
        return bool(self.crs and not self.crs.is_engineering)

    @property
    def unit(self) -> float:
        """One unit of x and y in metres; 1 for degrees."""
        return self.crs.axis_info[0].unit_conversion_factor if self.crs and not self.is_geographic else 1.0

    @property
    def height_unit(self) -> float | None:
        """In metres, if the system has heights."""
        axes = self.crs.axis_info if self.crs else []
        return next((axis.unit_conversion_factor for axis in axes if axis.direction == "up"), None)

    def to_degrees(self, places: Array) -> Array:
        if self.is_geographic:
            return places
        x, y = places.T.tolist()
        return np.column_stack(self._projection(x, y, inverse=True))

    def from_degrees(self, places: Array) -> Array:
        return places if self.is_geographic else np.column_stack(self._projection(*places.T.tolist()))

    def converted(self, places: Array, other: "MapSystem") -> Array:
        """(n, 2) places of this system in another."""
        if self == other:
            return places
        assert self.crs and other.crs
        return np.column_stack(_transformer(self.crs, other.crs).transform(*places.T.tolist()))

    @functools.cached_property
    def ellipsoid(self) -> "pyproj.Geod":
        ellipsoid = self.crs and self.crs.get_geod()
        assert ellipsoid
        return ellipsoid

    @functools.cached_property
    def _projection(self) -> "pyproj.Proj":
        import pyproj

        return pyproj.Proj(self.crs)


@functools.cache
def _transformer(source: "pyproj.CRS", target: "pyproj.CRS") -> "pyproj.Transformer":
    import pyproj

    return pyproj.Transformer.from_crs(source, target, always_xy=True)


class LocalFrame:
    """Metres on the ground round `origin`, with y towards the map's north there.

    On the Earth this is the azimuthal equidistant projection, whose scale is true within 1e-5 for 50 km, so the
    map's own scale (a half for web Mercator at 60 degrees) does not reach the slopes.
    """

    def __init__(self, system: MapSystem, origin: Array) -> None:
        self.system, self.origin = system, np.asarray(origin, dtype=float)
        self._north = 0.0  # the true bearing of the map's north, in degrees
        if system.is_on_earth:
            self._degrees = system.to_degrees(self.origin[None])[0]
            if not system.is_geographic:
                east, north = self.from_map(self.origin[None] + (0.0, _PROBE))[0]
                self._north = math.degrees(math.atan2(east, north))

    def to_map(self, places: Array) -> Array:
        """(n, 2) metres as map coordinates."""
        if not self.system.is_on_earth:
            return np.asarray(self.origin + places / self.system.unit)
        bearings = np.degrees(np.arctan2(*places.T)) + self._north
        ends = self.system.ellipsoid.fwd(
            *self._centres(places), bearings.tolist(), np.hypot(*places.T).tolist()
        )
        return self.system.from_degrees(np.column_stack(ends[:2]))

    def from_map(self, places: Array) -> Array:
        if not self.system.is_on_earth:
            return np.asarray((places - self.origin) * self.system.unit)
        ends = self.system.to_degrees(places).T.tolist()
        bearings, _, distances = self.system.ellipsoid.inv(*self._centres(places), *ends)
        angles = np.radians(np.subtract(bearings, self._north))
        return np.column_stack([distances * np.sin(angles), distances * np.cos(angles)])

    def _centres(self, places: Array) -> tuple[list[float], list[float]]:
        return [self._degrees[0]] * len(places), [self._degrees[1]] * len(places)
