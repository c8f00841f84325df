"""Speed fields from curves that are given by hand, so that tests of maps and routes need no simulation."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from terrain_files import write_tiff

from grouser.engine.setup import keyword_overrides
from grouser.studies.mobility.characterising import characterise
from grouser.studies.mobility.characterising.log import CaseLog
from grouser.studies.mobility.curves import Build, Capability, SlopeLimits, SoilCurves
from grouser.studies.mobility.field import SpeedField
from grouser.studies.mobility.land.reading import open_grid, read_land
from grouser.studies.mobility.options import read_request

VEHICLE = Build("made", 5.0, 2.5, 2.0, 10_000.0, 1.0, "skid", 0.0, 150e3, 9.81, top_speed=10.0)
# The time for a metre is 0.1 s on the level, and 0.5 s more for each unit of grade.
CURVES = SoilCurves(
    "made",
    SlopeLimits(climb=0.6, descent=0.7, side=0.5),
    speeds=[(0.0, 10.0), (0.6, 2.5)],
    braking=[(0.0, 0.8)],
    ride=[(0.01, 16.0), (0.04, 4.0), (0.16, 1.0)],
)
SHOCK = [(0.1, 8.0), (0.2, 4.0), (0.4, 0.0)]

_SCRATCH = tempfile.TemporaryDirectory()


def field_on(ground, vehicle=VEHICLE, curves=CURVES, **options):
    """The field on a terrain file, with the same curves on every soil. `options` are those of a map."""
    request = read_request("carrier", keyword_overrides({"ground": ground, **options}))
    grid = open_grid(request)
    land = read_land(request, grid).land
    return SpeedField(
        grid, land, Capability(vehicle, dict.fromkeys(range(len(land.soils)), curves), SHOCK), None
    )


def field_of(heights, cell=10.0, west=0.0, south=0.0, crs=None, **options):
    """`heights[row, column]` has the southern row first; on the field's grid the northern one is."""
    path = Path(tempfile.mkdtemp(dir=_SCRATCH.name), "ground.tif")
    return field_on(write_tiff(path, np.asarray(heights, float), west, south, cell, crs), **options)


def curves_for(soil):
    """A soft soil holds the slope of its friction angle, which must be given in degrees."""

    def limits(document):
        if "friction_angle" not in document:
            return CURVES.limits
        return SlopeLimits(*[math.tan(math.radians(float(document["friction_angle"].split()[0])))] * 3)

    return replace(
        CURVES, name=soil.name, limits=limits(soil.document), samples=tuple(map(limits, soil.samples))
    )


def without_simulation(monkeypatch):
    """Make whole maps from the curves above."""

    def made(self, soils, area, progress):
        curves = {number: curves_for(soils[number]) for number in sorted(area.soils)}
        return characterise.Characterisation(
            Capability(VEHICLE, curves, SHOCK), CaseLog(lambda case: None), 0
        )

    monkeypatch.setattr(characterise.MappedVehicle, "characterise", made)
