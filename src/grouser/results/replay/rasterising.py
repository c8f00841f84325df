"""Drawing triangles into a picture, without a browser or a graphics card."""

import math
from typing import Self

import numba
import numpy as np
from PIL import Image

from grouser.numerics.structs import Array
from grouser.results.replay.scene import SUN

_FINER = 2  # samples along a pixel
_SHADOW_PIXELS = 700
_SKY = (219, 230, 240)


@numba.njit  # type: ignore[untyped-decorator]
def _rasterise(corners: Array, width: int, height: int) -> tuple[Array, Array]:
    """For each pixel, the nearest triangle or -1, and its nearness. A corner is a column, a row and a nearness."""
    owners, nearness = np.full((height, width), -1), np.full((height, width), -1e9)
    for index in range(len(corners)):
        x, y, z = corners[index, :, 0], corners[index, :, 1], corners[index, :, 2]
        x1, y1, x2, y2 = x[1] - x[0], y[1] - y[0], x[2] - x[0], y[2] - y[0]
        area = x1 * y2 - x2 * y1
        if not abs(area) > 1e-9:
            continue
        for row in range(
            max(0, math.ceil(min(y[0], y[1], y[2]))), min(height, int(max(y[0], y[1], y[2])) + 1)
        ):
            for column in range(
                max(0, math.ceil(min(x[0], x[1], x[2]))), min(width, int(max(x[0], x[1], x[2])) + 1)
            ):
                u = ((column - x[0]) * y2 - (row - y[0]) * x2) / area
                v = ((row - y[0]) * x1 - (column - x[0]) * y1) / area
                here = z[0] + u * (z[1] - z[0]) + v * (z[2] - z[0])
                if min(u, v, 1 - u - v) > -1e-9 and here > nearness[row, column]:
                    owners[row, column], nearness[row, column] = index, here
    return owners, nearness


class Projection:
    """A parallel projection along `back`, with `reach` on either side of `centre`."""

    def __init__(self, centre: Array, back: Array, up: Array, reach: float, width: int, height: int) -> None:
        right = _unit(np.cross(up, back))
        self.centre, self._middle = centre, np.array([width / 2, height / 2, 0])
        self._size, self.pixel = (width, height), 2 * reach / width
        self.back = back
        self._axes = np.array([right, np.cross(right, back), back])

    @classmethod
    def towards(
        cls,
        focus: Array,
        bearing: float,
        elevation: float,
        reach: float,
        size: tuple[int, int],
        to_level: Array,
    ) -> Self:
        """Look at `focus` from a bearing and an elevation of the level frame, for a picture of this size."""
        back = _unit(np.array([math.cos(bearing), math.sin(bearing), math.tan(elevation)])) @ to_level
        return cls(focus, back, to_level[2], reach, _FINER * size[0], _FINER * size[1])

    def project(self, points: Array) -> Array:
        flat = (points.reshape(-1, 3) - self.centre) @ self._axes.T / self.pixel + self._middle
        return np.asarray(flat.reshape(points.shape))

    def draw(self, triangles: Array) -> tuple[Array, Array]:
        owners, nearness = _rasterise(self.project(triangles), *self._size)
        return owners, nearness

    def points(self, nearness: Array) -> Array:
        rows, columns = np.indices(nearness.shape)
        seen = np.stack([columns, rows, nearness], axis=-1).reshape(-1, 3) - self._middle
        return np.asarray(seen @ (self._axes * self.pixel) + self.centre)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-300))


def shaded(view: Projection, triangles: Array, colours: Array, casters: Array, reach: float) -> Image.Image:
    """Draw triangles in sunlight. `casters` are those that throw shadows, within `reach` of the view's centre."""
    back, sun = view.back, _unit(np.array(SUN))
    owners, nearness = view.draw(triangles)
    owners, points = owners.ravel(), view.points(nearness)
    normals = _unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    normals *= np.sign(normals @ back)[:, None]

    from_sun = Projection(view.centre, sun, np.array([0, 0, 1]), 1.2 * reach, _SHADOW_PIXELS, _SHADOW_PIXELS)
    seen = from_sun.project(points + 2 * from_sun.pixel * normals[owners])
    columns, rows = np.clip(np.nan_to_num(seen[:, :2]) + 0.5, 0, _SHADOW_PIXELS - 1).astype(int).T
    is_sunlit = seen[:, 2] >= from_sun.draw(casters)[1][rows, columns]
    ambient, direct = 0.5 + 0.1 * normals[:, 2] + 0.14 * normals @ back, 0.44 * np.maximum(normals @ sun, 0)
    pixels = colours[owners] * (ambient[owners] + direct[owners] * is_sunlit)[:, None]
    pixels[owners < 0] = _SKY
    picture = Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8).reshape(*nearness.shape, 3))
    return picture.reduce(_FINER)
