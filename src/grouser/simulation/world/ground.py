"""A world's ground: its heights and soils, its ruts, and where on Earth it lies."""

from dataclasses import replace

import numpy as np

from grouser.contact.ground import Ground
from grouser.contact.sight import surface_at
from grouser.contact.soil.survey import refined
from grouser.engine.setup import Request, read_ground, read_settings
from grouser.files.errors import InputError, shown
from grouser.ground.earth import Earth
from grouser.ground.ruts.store import SavedTiles, TileStore
from grouser.ground.soil.regions import pack_regions, soils_at
from grouser.ground.terrain.base import Footprint
from grouser.numerics.structs import Array
from grouser.simulation.world.soil import WorldSoil
from grouser.state.snapshots import origin_from

_COARSEST = 1.25 * (1 + 1e-9)  # times the cell that a vehicle would have by itself


class WorldGround:
    """The ground that a world's vehicles share. Its frame is level, since vehicles start anywhere on it."""

    def __init__(self, request: Request, origin: tuple[float, float] | None, shares_ruts: bool) -> None:
        self.settings = read_settings(request)
        self._given = given = read_ground(request, Footprint())
        self.layout = replace(given.layout, slopes=(0.0, 0.0), relief=0.0)
        self.soils = given.soils
        self.shares_ruts = shares_ruts
        self._regions = pack_regions(self.soils.polygons, given.classes)
        self.origin = origin_from(given, self.settings, shared_ruts=shares_ruts)
        if "friction" not in request.source.data and given.soils.friction() is not None:
            self.settings = self.settings.model_copy(update={"friction": given.soils.friction()})
        self.ground = Ground(
            self.layout.shape,
            self.settings.friction,
            0.0,
            layout=self.layout,
            surface_gravity=self.settings.surface_gravity,
            effects=self.settings.active_effects,
            soils=given.soils,
            classes=given.classes,
        )
        self.cell = 0.0  # m, of the ruts; the first vehicle on soft soil decides it
        self.own_ruts: dict[int, TileStore] = {}  # by vehicle, if they are not shared
        self.earth = self._place_on_earth(origin)

    def new_soil(self, cell: float = 0.0) -> WorldSoil | None:
        """The soft soil without any ruts, or None if all the ground is firm."""
        return (
            WorldSoil(
                self.soils,
                self._given.classes,
                self.settings.surface_gravity,
                self.settings.active_effects,
                cell,
            )
            if self.soils.soft_soils
            else None
        )

    def fit_cell(self, wanted: float) -> None:
        """Make the cells small enough for a vehicle. If they change, `ground` is a new one with the same ruts."""
        if not self.cell:
            self.set_cell(wanted)
        while self.cell > _COARSEST * wanted:
            assert self.ground.soil
            shared = refined(self.ground.soil.ruts.shared)
            self.set_cell(self.cell / 2)
            self.ground.soil.ruts.restore(shared)
            for store in self.own_ruts.values():
                store.load(refined(store))

    def set_cell(self, cell: float) -> None:
        if cell != self.cell:
            self.cell = cell
            self.ground = replace(self.ground, soil=self.new_soil(cell) if cell else None)

    def fresh_ruts(self, vehicle: int) -> int:
        """Smooth the ground that a vehicle has to itself. Returns the address of its ruts, or 0 if it has none."""
        if self.shares_ruts or not self.ground.soil:
            return 0
        self.own_ruts[vehicle] = TileStore(self.ground.soil.ruts.layers)
        return self.own_ruts[vehicle].table.address

    def clear_ruts(self) -> None:
        if not self.ground.soil:
            return
        for store in [self.ground.soil.ruts.shared, *self.own_ruts.values()]:
            tiles = store.view()
            store.load(SavedTiles(tiles.places[:0], tiles.nodes[:0]))

    def soil_indices(self, places: Array) -> Array:
        return soils_at(self._regions, places)

    def rut_depths(self, places: Array) -> Array:
        soil = self.ground.soil
        if isinstance(soil, WorldSoil) and len(soil.ruts.shared):
            return soil.depths_at(places)
        return np.zeros(len(places))

    def survey(self, places: Array) -> dict[str, Array]:
        """The ground at (n, 2) places. Heights and normals leave out the ruts, and are NaN off the data."""
        height, normal, _ = surface_at(self.ground, places)
        names = np.array([soil.name for soil in self.soils.soils])
        found = {"height": height, "normal": normal, "soil": names[self.soil_indices(places)]}
        return found | ({"rut_depth": self.rut_depths(places)} if self.shares_ruts else {})

    def on_earth(self) -> Earth:
        if self.earth is None:
            raise InputError(
                "this ground has no place on Earth; give World(origin=(latitude, longitude)), or a terrain that has one"
            )
        return self.earth

    def _place_on_earth(self, origin: tuple[float, float] | None) -> Earth | None:
        own = Earth.of(self.layout)
        if own and origin:
            raise InputError(
                f"origin = {shown(origin)}: this terrain has its own place on Earth; set ground.start instead"
            )
        return Earth(origin) if origin else own
