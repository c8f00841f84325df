"""A first pass over an area, which finds what the vehicle must be characterised for, and any fault in the layers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from grouser.files.errors import InputError
from grouser.studies.mobility.grid import MapGrid, areas_of
from grouser.studies.mobility.land.land import NO_SOIL, Land


@dataclass
class AreaSurvey:
    """Areas are in m2, and count only cells that have a height."""

    area: float = 0.0
    soils: Counter[int] = field(default_factory=Counter)
    classes: Counter[int] = field(default_factory=Counter)
    covered: Counter[str] = field(default_factory=Counter)  # by layer
    roughest: dict[int, float] = field(default_factory=dict)  # m RMS, by soil
    highest_obstacle: float = 0.0  # m


def survey_area(grid: MapGrid, land: Land, progress: Callable[[float], None]) -> AreaSurvey:
    found, blocks = AreaSurvey(), list(grid.blocks())
    for index, (rows, columns) in enumerate(blocks):
        progress(index / len(blocks))
        has_data = np.isfinite(grid.heights(rows, columns))
        if not has_data.any():
            continue
        surface, areas = land.surface(rows, columns, has_data), areas_of(grid.steps(rows, columns))
        found.area += float(areas[has_data].sum(dtype=float))
        for name, is_covered in surface.covered.items():
            found.covered.update({name: areas[is_covered].sum(dtype=float).item()})
        has_soil = has_data & (surface.soils != NO_SOIL)
        for totals, numbers, cells in (
            (found.classes, surface.classes, has_data),
            (found.soils, surface.soils, has_soil),
        ):
            sums = np.bincount(numbers[cells], areas[cells]).tolist()
            totals.update({number: area for number, area in enumerate(sums) if area})
        for soil in found.soils:
            roughest = float(surface.roughness[has_soil & (surface.soils == soil)].max(initial=0.0))
            found.roughest[soil] = max(found.roughest.get(soil, 0.0), roughest)
    if not found.area:
        raise InputError(f"{grid.terrain.name}: all of it is void; check its no-data value")
    for name, meant in land.layers.items():
        if not found.covered[name]:
            raise InputError(
                f"{meant.layer.path} and {grid.terrain.name} do not overlap, or only where one has no data; give "
                f"a layer of {name} for this area, and check the coordinate systems of both"
            )
    found.highest_obstacle = max(land.classes[number].obstacle_height for number in found.classes)
    return found
