"""The layers together: which soil, class of cover and roughness each cell has."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.land.layers import Layer
from grouser.studies.mobility.land.soils import AreaSoil

NO_SOIL = -1  # that of a class which is forbidden, so that its soil need not be simulated


@dataclass(frozen=True)
class CoverClass:
    """A class of land cover, in SI, with the map's own values where its table gives none."""

    name: str
    soil: int
    roughness: float
    sight_distance: float
    obstacle_height: float = 0.0
    speed_cap: float = math.inf

    @property
    def is_go(self) -> bool:
        return self.soil != NO_SOIL


@dataclass(frozen=True, eq=False)
class MeantLayer:
    """A layer, and what its values mean. `meaning` turns its distinct values into numbers, or refuses one."""

    layer: Layer
    meaning: Callable[[Array], Array]

    def read(self, rows: range, columns: range, is_wanted: Array) -> tuple[Array, Array]:
        """Give which of the wanted cells the layer covers, and its meaning in each of those."""
        values = self.layer.values(rows, columns)
        is_covered = is_wanted & ~np.isnan(values)
        distinct, places = np.unique(values[is_covered], return_inverse=True)
        return is_covered, self.meaning(distinct)[places]


@dataclass(frozen=True, eq=False)
class Surface:
    """What the cells of a block have."""

    classes: Array
    soils: Array
    roughness: Array  # m RMS
    covered: dict[str, Array]  # by layer: the cells for which it has a value


@dataclass(frozen=True, eq=False)
class Land:
    soils: list[AreaSoil]
    classes: list[CoverClass]  # the first is for cells that have none
    layers: dict[str, MeantLayer]  # any of "land cover", "soil" and "roughness"

    def surface(self, rows: range, columns: range, has_data: Array) -> Surface:
        """The layers of soil and of roughness lie over what the land cover gives, but open no forbidden class."""
        covered = {}

        def overlaid(name: str, values: Array) -> Array:
            if name in self.layers:
                covered[name], meanings = self.layers[name].read(rows, columns, has_data)
                values[covered[name]] = meanings
            return values

        classes = overlaid("land cover", np.zeros(has_data.shape, np.int32))
        soils = np.array([each.soil for each in self.classes], np.int32)[classes]
        is_forbidden = soils == NO_SOIL
        soils = np.where(is_forbidden, NO_SOIL, overlaid("soil", soils))
        roughness = overlaid(
            "roughness", np.array([each.roughness for each in self.classes], np.float32)[classes]
        )
        return Surface(classes, soils, roughness, covered)
