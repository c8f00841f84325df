"""The ground as an onlooker sees it: its surface at places of the start frame, and the depth of its ruts."""

import numpy as np

from grouser.contact.ground import Ground
from grouser.contact.soil.packing import SoftGround
from grouser.contact.soil.survey import depths_at
from grouser.ground.ruts.store import TileStore
from grouser.ground.ruts.tiles import Count, RutGrid
from grouser.ground.shapes.answers import SKY
from grouser.numerics.structs import Array, Table

_PLACES_AT_ONCE = 2048  # whose terrain is held together
_ROUNDS = 30  # at most, of the search for the place that a grade has turned under a given one
_FOUND = 1e-9  # m


def surface_at(ground: Ground, places: Array) -> tuple[Array, Array, Array]:
    """Give the height and the normal, without ruts, at (n, 2) places of the start frame; NaN off the data.

    The third array has the places at which those points lie without the grade, where soils and ruts are mapped.
    """
    tilt = ground.layout.tilt if ground.layout else np.eye(3)
    if not (ground.grade or ground.side_slope):
        return (*_ungraded_surface(ground, tilt, places), places)
    graded = ground.to_level @ tilt.T
    heights = -(places @ graded[:2, 2]) / graded[2, 2]
    for _ in range(_ROUNDS):
        points = np.column_stack([places, np.nan_to_num(heights)]) @ graded
        found, normals = _ungraded_surface(ground, tilt, points[:, :2])
        normals = normals @ graded.T
        # This is Newton's step: to where the vertical meets the surface's tangent plane.
        rise = (found - points[:, 2]) * (normals @ graded[:, 2]) / normals[:, 2]
        heights = np.nan_to_num(heights) + rise
        if not (np.abs(rise) > _FOUND).any():
            break
    return heights, normals, points[:, :2]


def _ungraded_surface(ground: Ground, tilt: Array, places: Array) -> tuple[Array, Array]:
    heights, normals = np.empty(len(places)), np.empty((len(places), 3))
    for first in range(0, len(places), _PLACES_AT_ONCE):
        some = slice(first, first + _PLACES_AT_ONCE)
        answers = ground.ask(np.insert(places[some], 2, SKY, axis=1) @ tilt)
        normals[some] = np.where(answers["is_unknown"][:, None], np.nan, answers["normal"] @ tilt.T)
        heights[some] = SKY + answers["depth"] / normals[some, 2]
    return heights, normals


class RutSight:
    """The ruts that have been merged into a store, in the start frame without the grade."""

    def __init__(self, soil: SoftGround) -> None:
        self._soil, self.contact = soil, soil.first_contact
        self._none = TileStore(soil.ruts.layers, 1)
        self.grid = Table(
            RutGrid, cell=soil.ruts.cell, tilt=np.eye(3), own=self._none.table, period=Table(Count)
        )

    def look_at(self, store: TileStore | None = None) -> bool:
        """Point `grid` at a vehicle's own ruts, or by default at the shared ones, and tell whether there are any."""
        store = self._soil.ruts.shared if store is None else store
        self.grid.lend(shared=store.table)
        return len(store) > 0

    def depths(self, places: Array, store: TileStore | None = None) -> Array:
        if not self.look_at(store):
            return np.zeros(len(places))
        return depths_at(places, self._soil.regions, self.contact, self.grid)
