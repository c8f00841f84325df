"""Soft ground as Python sees it: it builds the tables of each patch on it, and owns the ruts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from grouser.contact.effects import EVERY_EFFECT, Effects
from grouser.contact.firm import press_firm_ground
from grouser.contact.hard_obstacles import pack_patch
from grouser.contact.probes import Conditions, Patch
from grouser.contact.soil.bodies import press_soil_with_body
from grouser.contact.soil.pads import press_soil_with_pads, write_standing_ruts
from grouser.contact.soil.probe_forces import load_elements
from grouser.contact.soil.survey import RutMap, survey_tiles
from grouser.contact.soil_tables import (
    QUARTERS,
    CarrierMotion,
    Heap,
    Outline,
    Plate,
    ShearSpring,
    SoilContact,
    SoilElement,
)
from grouser.ground.ruts.store import Ruts
from grouser.ground.ruts.tiles import Imprint, RutGrid
from grouser.ground.soil.closed_forms import Footing, digging_values, estimate, law_values, plain_law
from grouser.ground.soil.laws import Soil, slope_grip
from grouser.ground.soil.reading import SoilLayout
from grouser.ground.soil.regions import ClassGrid, pack_regions
from grouser.ground.soil.spec import SoftSoil
from grouser.numerics.constants import GRAVITY
from grouser.numerics.structs import Array, Table

_VISCOSITY = 1e5  # Pa s/m; estimated as loose soil's density times the 60 m/s of its shear waves
_CELLS_IN_WIDTH = 5  # by default
_FEWEST_CELLS, _MOST_CELLS = 4, 40  # with fewer, a second pass meets the blurred walls of the rut
_RUT_BETWEEN_MERGES = 4000.0  # track widths of rut, a width wide, that a vehicle has room for


@dataclass(frozen=True)
class Tread:
    """What soil needs to know of a patch of links."""

    offsets: Array  # (probes of a link, 3): x along, y to the left, z up. Four quarters, then grouser tips
    length: float  # m
    width: float  # m
    grouser_height: float = 0.0  # m
    grouser_area: float = 0.0  # m2, of all the tips of a link
    dig_height: float = 0.0  # m, of its grousers, or an estimate for smooth pads
    contact_length: float = 0.0  # m, of the track on the ground


@dataclass(frozen=True)
class Belly:
    """What soil needs to know of a patch whose probes are spread over one body."""

    width: float  # m, Bekker's b


@dataclass(frozen=True)
class Strip:
    """What soil needs to know of a band or a tire, which calls the soil's laws itself and has no plates."""

    width: float  # m
    stiffest: float  # Pa/m, the most that the soil may have under it
    grouser_height: float = 0.0  # m
    dig_height: float = 0.0  # m, of its grousers or lugs, or an estimate for a smooth tread
    contact_length: float = 0.0  # m; 0 for a tire, whose length changes with its load


class SoftGround:
    def __init__(
        self,
        layout: SoilLayout,
        classes: ClassGrid | None,
        tilt: Array,
        gravity: float = GRAVITY,
        effects: Effects = EVERY_EFFECT,
    ) -> None:
        """Lay soils out. `tilt` turns the ground frame into that of regions and ruts, level but for the grade."""
        self.layout = layout
        self.effects = effects
        self._tilt = tilt
        self._gravity = gravity  # m/s2, which gives a wall of soil its weight
        self.regions = pack_regions(layout.polygons, classes, layout.covers)
        self._ruts: Ruts | None = None
        self._treads: list[Table[SoilContact]] = []
        # Each of these writes the soil that is still under a track or a tire.
        self.standing_ruts: list[Callable[[], None]] = []
        self._plates: list[tuple[int, Table[Plate]]] = []
        self._grids: dict[int, Table[RutGrid]] = {}  # one for each vehicle, by the address of its conditions

    @property
    def ruts(self) -> Ruts:
        assert self._ruts, "the first patch decides the size of a cell"
        return self._ruts

    @property
    def first_contact(self) -> Table[SoilContact]:
        """That of the first track or tire, by whose laws a rut springs back for an onlooker."""
        return self._treads[0]

    def new_patch(self, surface: Tread | Belly | Strip, fields: dict[str, Any]) -> Table[Patch]:
        """Make a patch from all its `fields` but its law and soil. A vehicle's tracks must come first."""
        fields = fields | {"has_soil": 1}
        if isinstance(surface, Strip):
            return Table(Patch, soil=self.new_strip_contact(surface, fields["conditions"]), **fields)
        probes, vehicle = fields["probes"], fields["conditions"].address
        if isinstance(surface, Tread):
            outline = _pack_outline(surface)
            elements = _pack_elements(surface, len(probes) // len(surface.offsets))
        else:
            outline = Table(Outline, probes=1)
            elements = Table(SoilElement, len(probes), area=probes["area"])
        plates = Table(Plate, len(probes) // outline.item("probes"))
        contact = Table(
            SoilContact,
            grid=self._grid(surface.width, vehicle),
            soils=self._pack_soils(surface, fields["stiffness"]),
            regions=self.regions,
            outline=outline,
            plates=plates,
            elements=elements,
            springs=Table(ShearSpring, len(elements)),
            imprint=Table(Imprint),
            heap=Table(Heap),
            carrier=Table(CarrierMotion),
            soft_law=load_elements,
            firm_law=press_firm_ground if self.layout.has_firm_ground else None,
        )
        self._plates.append((vehicle, plates))
        if isinstance(surface, Belly):
            return pack_patch(press_soil_with_body, fields | {"soil": contact})
        patch = pack_patch(press_soil_with_pads, fields | {"soil": contact})
        self._treads.append(contact)
        self.standing_ruts.append(partial(write_standing_ruts, patch))
        return patch

    def new_strip_contact(self, strip: Strip, conditions: Table[Conditions]) -> Table[SoilContact]:
        contact = Table(
            SoilContact,
            soils=self._pack_soils(strip, strip.stiffest),
            regions=self.regions,
            grid=self._grid(strip.width, conditions.address),
            imprint=Table(Imprint),
            heap=Table(Heap),
        )
        self._treads.append(contact)
        return contact

    def lift(self, conditions: Table[Conditions]) -> None:
        """Prepare for a vehicle to be moved by hand, so that it does not drag the ruts under it along."""
        for vehicle, plates in self._plates:
            if vehicle == conditions.address:
                plates["is_placed"] = 0

    def least_grip(self, footing: Footing, slope: float) -> float:
        """Estimate the largest traction over the weight, on the weakest of the soils and on this slope in rad."""
        slope *= self.effects.slope_bearing
        tractions = (
            estimate(soil, footing).max_traction
            * slope_grip(plain_law(soil, footing.width, footing.grouser_height), slope)
            for soil in self.layout.soft_soils
        )
        return min(tractions) / footing.weight

    def survey(self) -> RutMap:
        """Map the ruts so far, with those that vehicles still stand in. Nothing is changed."""
        saved = self.ruts.snapshot()
        for write in self.standing_ruts:
            write()
        self.ruts.merge()
        ruts = survey_tiles(self.ruts.shared.view(), self.ruts.cell, self.regions, self.first_contact)
        self.ruts.restore(saved)
        return ruts

    def _grid(self, width: float, vehicle: int) -> Table[RutGrid]:
        if self._ruts is None:
            is_dug = self.effects.slip_sinkage or any(soil.slip_sinkage for soil in self.layout.soft_soils)
            self._ruts = Ruts(self._cell(width), is_dug, self._tilt)
        if vehicle not in self._grids:
            self._grids[vehicle] = self.ruts.new_grid(_RUT_BETWEEN_MERGES * width**2)
        return self._grids[vehicle]

    def _cell(self, width: float) -> float:
        cell, finest, coarsest = self.layout.cell, width / _MOST_CELLS, width / _FEWEST_CELLS
        if cell and not finest <= cell <= coarsest * (1 + 1e-9):
            raise self.layout.source.error(
                ("cell",),
                f"for a track or tire {width:.3g} m wide, give from {finest:.3g} to {coarsest:.3g} m",
            )
        return cell or width / _CELLS_IN_WIDTH

    def _pack_soils(self, surface: Tread | Belly | Strip, stiffness: float) -> Table[Soil]:
        rows = []
        for soil in self.layout.soils:
            with soil.source.blamed():
                rows.append(
                    self._law(soil.spec, surface, stiffness)
                    if isinstance(soil.spec, SoftSoil)
                    else {"is_firm": 1}
                )
        return Table.of(Soil, rows)

    def _law(self, soil: SoftSoil, surface: Tread | Belly | Strip, stiffness: float) -> dict[str, float]:
        if isinstance(surface, Belly):
            return law_values(soil, surface.width, 0.0, stiffness, self._gravity)
        values = law_values(soil, surface.width, surface.grouser_height, stiffness, self._gravity)
        values["viscosity"] = _VISCOSITY * self.effects.soil_damping
        if self.effects.slip_sinkage:
            values |= digging_values(soil, surface.dig_height, surface.contact_length)
        return values


def _pack_outline(tread: Tread) -> Table[Outline]:
    x, y = (tread.offsets[:QUARTERS] - tread.offsets[:QUARTERS].mean(axis=0)).T[:2]
    assert np.allclose(abs(x), tread.length / 4) and np.allclose(abs(y), tread.width / 4)
    return Table(
        Outline,
        probes=len(tread.offsets),
        rear_right=np.argmax((x < 0) & (y < 0)),
        front_right=np.argmax((x > 0) & (y < 0)),
        rear_left=np.argmax((x < 0) & (y > 0)),
        half_length=tread.length / 2,
        half_width=tread.width / 2,
    )


def _pack_elements(tread: Tread, plates: int) -> Table[SoilElement]:
    tips = len(tread.offsets) - QUARTERS

    def shared(of_pad: float, of_tips: float = 0.0) -> Array:
        return np.tile([of_pad / QUARTERS] * QUARTERS + [of_tips / max(tips, 1)] * tips, plates)

    return Table(
        SoilElement,
        plates * len(tread.offsets),
        area=shared(tread.length * tread.width - tread.grouser_area, tread.grouser_area),
        side_edge=shared(tread.length),
        renewal_sideways=1 / tread.width,
    )
