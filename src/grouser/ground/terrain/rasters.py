"""Elevation rasters and height-map images as terrain."""

import math
from typing import Any

import numpy as np

from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.ground.shapes.tiles import TileCache
from grouser.ground.terrain.base import PICTURE_POSTS, Footprint, Picture, Site, Start, Terrain, window_round
from grouser.ground.terrain.bodies import EARTH
from grouser.ground.terrain.interpolation import between_posts, grid_points
from grouser.ground.terrain.map_frames import LocalFrame
from grouser.ground.terrain.mosaic import Mosaic
from grouser.ground.terrain.raster_files.gdal_access import FORMAT_NAMES
from grouser.ground.terrain.starts import LANDSCAPE, LONG_ENOUGH, SURVEY_POSTS, Survey, longest_run
from grouser.ground.terrain.statements import SURVEY_FOOT
from grouser.ground.terrain.terraces import warn_of_terraces
from grouser.numerics.structs import Array

_SMALLEST_SURVEY = 150.0  # m, to each side
_DEEPEST, _HIGHEST = -9000.0, 30000.0  # m; the usual marks of a void (-9999, -32768, 32767) lie beyond
_DEEPEST_ELSEWHERE = -9900.0  # m; the Moon's lowest point is 9.1 km down
_UNITS = {
    "m": 1.0,
    "ft": 0.3048,
    "survey_foot": SURVEY_FOOT,
    "km": 1e3,
    "cm": 0.01,
    "mm": 0.001,
    "yd": 0.9144,
}


class RasterTerrain(Terrain):
    heading_sense = "clockwise from north"

    def __init__(self, name: str, mosaic: Mosaic) -> None:
        self.name = name
        self.mosaic = mosaic
        self.system = mosaic.system
        self.fills_voids = mosaic.fills_voids
        self._lattice = mosaic.lattice
        self.rim = 0.6 * self._lattice.cell.max()
        if self.system.is_geographic:
            self.axes, self.unit = ("latitude", "longitude"), "deg"
        elif self.system.crs:
            names = (name for name, size in _UNITS.items() if math.isclose(self.system.unit, size))
            self.unit = next(names, self.system.crs.axis_info[0].unit_name)
            if any(axis.direction == "west" for axis in self.system.crs.axis_info):
                bearing = LocalFrame(self.system, self._lattice.centre).y_bearing % 360
                self.heading_sense = f"clockwise from the map's y axis, whose bearing is {bearing:.0f} deg"
                warn(
                    f"{name} is in {self.system.name}, which counts westwards. Headings are {self.heading_sense}."
                )
        if np.any(mosaic.high - mosaic.low < 1):
            raise InputError(f"{name}: it has only one row or column; a surface needs at least two of each")

    def extent(self) -> Array:
        corners = self._places(grid_points(*np.array([self.mosaic.low, self.mosaic.high]).T))
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def holds(self, place: Array) -> bool:
        return bool(self.mosaic.covers(self._on_lattice(place[None]))[0])

    def facts(self) -> dict[str, Any]:
        lowest, highest, voids = math.nan, math.nan, 0
        for sheet in self.mosaic.sheets:
            for strip in sheet.file.strips():
                lowest = np.fmin(lowest, np.fmin.reduce(strip, axis=None) * sheet.scale)
                highest = np.fmax(highest, np.fmax.reduce(strip, axis=None) * sheet.scale)
                voids += int(np.isnan(strip).sum())
        self._plausible(np.array([lowest, highest]))
        formats = sorted({FORMAT_NAMES.get(s.file.driver, s.file.driver) for s in self.mosaic.sheets})
        columns, rows = np.round(self.mosaic.high - self.mosaic.low + 1).astype(int).tolist()
        return {
            "file_format": ", ".join(formats),
            "files": len(self.mosaic.sheets),
            "crs": self.system.name,
            **({} if self.system.body == EARTH else {"body": self.system.body.name}),
            "rows": rows,
            "columns": columns,
            "spacing": self._lattice.cell.tolist(),
            "lowest": lowest,
            "highest": highest,
            "voids": voids,
            **self._lattice.file.facts(),
        }

    def picture(self, around: Array | None = None) -> Picture:
        low, high = self.on_picture(self.extent())
        frame = LocalFrame(self.system, (low + high) / 2 if around is None else self.on_picture(around)[0])
        per_m = np.abs(np.diag(frame.to_map(np.eye(2)) - frame.origin))
        if around is not None:
            near = self.on_picture(around)
            margin = max(0.25 * np.max(np.ptp(near, axis=0) / per_m), 20.0, 1.5 * self._lattice.cell.max())
            low, high = window_round(near, low, high, margin * per_m)
        x, y = np.linspace(low, high, PICTURE_POSTS).T
        heights = self.mosaic.heights(self._lattice.from_map(grid_points(x, y)), to_edges=True)
        names = self.axes[::-1] if self.system.is_geographic else self.axes
        labels = (f"{names[0]} [{self.unit}]", f"{names[1]} [{self.unit}]")
        return Picture(x, y, heights.reshape(len(y), len(x)), labels, per_m[0] / per_m[1])

    def on_picture(self, places: Array) -> Array:
        """Swap latitude and longitude into a picture's order, or back. Other coordinates keep their order."""
        return places[:, ::-1] if self.system.is_geographic else places

    def heights(self, places: Array) -> Array:
        return self._plausible(self.mosaic.heights(self._on_lattice(places), to_edges=True))

    def posts(self, columns: range, rows: range) -> Array:
        """The heights of a window of the lattice, with NaN where there is no data."""
        return self._plausible(self.mosaic.window(columns, rows))

    def is_filled(self, places: Array) -> Array:
        stored = between_posts(self.mosaic.stored_posts, self._on_lattice(places))
        return np.asarray(np.isnan(stored) & np.isfinite(self.mosaic.heights(self._on_lattice(places))))

    def site(self, start: Start) -> Site:
        frame = self._frame(np.array(start.place))
        warn_of_terraces(self.mosaic, self._on_lattice(np.array([start.place]))[0])
        tiles = TileCache(
            self._lattice.cell.min(),
            lambda places: self._lattice.from_map(frame.to_map(places)),
            self.posts,
        )
        facing_east = Site(
            tiles.shape,
            lambda places: self._places(self._lattice.from_map(frame.to_map(places))),
            lambda places: frame.from_map(self.on_picture(places)),
            tiles.load_near,
        )
        return facing_east.seen_from(np.zeros(2), math.pi / 2 - start.heading)

    def choose_start(self, footprint: Footprint, place: Array | None, heading: float | None) -> Start | None:
        middle = self._places((self.mosaic.low + self.mosaic.high)[None] / 2)[0]
        frame, survey = self._survey(middle if place is None else place)
        if place is None and _is_land(survey.grid).mean() < 0.5 and (land := self._land()) is not None:
            other = self._survey(land)
            if _is_land(other[1].grid).sum() > 1.2 * _is_land(survey.grid).sum():
                frame, survey = other
        yaw = None if heading is None else math.pi / 2 - heading
        found = longest_run(survey, footprint, LANDSCAPE, None if place is None else np.zeros(2), yaw)
        if found is None:
            return None
        a, b = self._places(self._lattice.from_map(frame.to_map(found[0][None])))[0]
        return Start((a, b), math.pi / 2 - found[1])

    def _survey(self, place: Array) -> tuple[LocalFrame, Survey]:
        """The surroundings of a place, if possible so finely that no void lies between the samples."""
        frame = self._frame(place)
        centre, *ends = self._lattice.from_map(frame.to_map(np.array([[0.0, 0], [1, 0], [0, 1]])))
        per_m = np.array(ends) - centre
        corners = grid_points(*np.array([self.mosaic.low, self.mosaic.high]).T)
        corners = (corners - centre) @ np.linalg.inv(per_m)
        radius = np.clip(SURVEY_POSTS * self._lattice.cell.min(), _SMALLEST_SURVEY, 1.2 * LONG_ENOUGH)
        low, high = window_round(np.zeros((1, 2)), corners.min(axis=0), corners.max(axis=0), radius)
        return frame, Survey(lambda places: self.mosaic.heights(centre + places @ per_m), low, high)

    def _land(self) -> Array | None:
        """A place well within data that is neither void nor dead level, as water is."""
        from scipy.ndimage import distance_transform_edt

        picture = self.picture()
        inland = distance_transform_edt(np.pad(_is_land(picture.heights), 1))[1:-1, 1:-1]
        row, column = np.unravel_index(np.argmax(inland), inland.shape)
        return self.on_picture(np.array([[picture.x[column], picture.y[row]]]))[0] if inland.any() else None

    def _frame(self, place: Array) -> LocalFrame:
        return LocalFrame(self.system, self.on_picture(place[None])[0])

    def _on_lattice(self, places: Array) -> Array:
        return self._lattice.from_map(self.on_picture(places))

    def _places(self, on_lattice: Array) -> Array:
        return self.on_picture(self._lattice.to_map(on_lattice))

    def _plausible(self, heights: Array) -> Array:
        deepest = _DEEPEST if self.system.body == EARTH else _DEEPEST_ELSEWHERE
        absurd = heights[(heights < deepest) | (heights > _HIGHEST)]
        if len(absurd):
            raise InputError(
                f"{self.name}: it holds a height of {absurd[0]:g} m; if that marks a void, declare it as the "
                "file's no-data value, and if heights are not in metres, give height_unit"
            )
        return heights


def _is_land(grid: Array) -> Array:
    return np.asarray(np.hypot(*np.gradient(grid)) > 1e-9)
