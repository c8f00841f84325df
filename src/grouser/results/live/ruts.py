"""The ruts at one moment of a run, with those that the vehicle stands in."""

import numpy as np

from grouser.contact.soil.packing import SoftGround
from grouser.contact.soil.survey import depths_at
from grouser.ground.ruts.store import TileStore
from grouser.ground.ruts.tiles import Count, RutGrid
from grouser.ground.soil.regions import soils_at
from grouser.ground.soil.spec import SoftSoil
from grouser.numerics.structs import Array, Table


class PresentRuts:
    """Soil is written to the grid only when the running gear leaves it, so the grid alone would bury the tracks."""

    def __init__(self, soil: SoftGround) -> None:
        self._soil, ruts = soil, soil.ruts
        self._standing = TileStore(ruts.layers)
        self._none = TileStore(ruts.layers, 1).view()
        stores = {"own": self._standing.table, "shared": ruts.shared.table}
        self._grid = Table(RutGrid, cell=ruts.cell, tilt=np.eye(3), period=Table(Count), **stores)

    def look(self) -> None:
        """Note where the vehicle stands. Call this between steps, when its own ruts have been merged."""
        ruts = self._soil.ruts
        self._standing.load(self._none)
        for write in self._soil.standing_ruts:
            write()
        # What was just written goes into a store that the run never reads.
        shared, ruts.shared = ruts.shared, self._standing
        try:
            ruts.merge()
        finally:
            ruts.shared = shared

    def is_firm(self, places: Array) -> Array:
        """Whether the ground takes no ruts, at (n, 2) places of the scene."""
        soils = self._soil.layout.soils
        kinds = np.array([not isinstance(soil.spec, SoftSoil) for soil in soils])
        return np.asarray(
            kinds[soils_at(self._soil.regions, places)] if kinds.any() else np.zeros(len(places), bool)
        )

    def depths(self, places: Array) -> Array:
        """Give the depths in m at (n, 2) places of the scene."""
        return depths_at(places, self._soil.regions, self._soil.first_contact, self._grid)
