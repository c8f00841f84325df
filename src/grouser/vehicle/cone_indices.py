"""Empirical measures of the soil that a vehicle needs: its cone indices and its mean maximum pressure.

The vehicle cone indices are those of the US Army's Waterways Experiment Station (WES), after Priddy and Willoughby
(2006). Their formulas are in pounds, inches and psi, and hold for fine-grained soil.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from grouser.ground.soil.closed_forms import Footing
from grouser.ground.soil.cone import PSI, ConeSoil
from grouser.ground.soil.spec import SoftSoil
from grouser.numerics.constants import GRAVITY
from grouser.numerics.figures import Figures
from grouser.vehicle.footing import footing_of
from grouser.vehicle.hull_box import hull_box
from grouser.vehicle.vehicle import Vehicle

_POUND, _INCH = 4.448222, 0.0254  # N, m
_WEAK_ENGINE = 10 * 745.7 / 907.185  # W/kg, which is 10 hp for each short ton
_LIGHTEST = 2000 * _POUND  # N; WES fitted its formulas to trucks and carriers
# A tire's section height is taken as the lesser of these shares of its width and of its diameter; estimated.
_SECTION_OF_WIDTH, _SECTION_OF_DIAMETER = 0.8, 0.28
# Larminie's factor for 2, 3 and 4 driven axles. No copy of his paper was at hand to confirm it.
_LARMINIE = {2: 3.65, 3: 3.9, 4: 4.1}


@dataclass(frozen=True)
class Indices:
    """All are in Pa."""

    vci1: float  # the least rating cone index for one pass
    vci50: float  # and for fifty
    mean_maximum_pressure: float


@dataclass(frozen=True)
class TireSet:
    """A vehicle's tires as the formulas see them, in SI."""

    weight: float  # on all of them
    count: int
    axles: int
    width: float
    diameter: float
    deflection: float  # on a road
    section_height: float


def track_indices(
    footing: Footing, road_wheels: int, diameter: float, pitch: float, clearance: float, is_weak: bool = False
) -> Indices:
    """`road_wheels` counts those of all tracks. The mean maximum pressure is Rowland's."""
    pounds, width = footing.weight / _POUND, footing.width / _INCH
    heaviness = (1.0, 1.2, 1.4, 1.8)[int(np.searchsorted((5e4, 7e4, 1e5), pounds, "right"))]
    grousers = 1.1 if footing.grouser_height > 1.5 * _INCH else 1.0
    contact = footing.weight / footing.area / PSI * heaviness / (width / 100 * grousers)
    bogies = pounds / (10 * road_wheels * width * pitch / _INCH)
    index = _mobility_index(contact + bogies, clearance, is_weak)
    return Indices(
        PSI * max(7 + 0.2 * index - 39.2 / (index + 5.6), 0.0),
        PSI * (19.27 + 0.43 * index - 125.79 / (index + 7.08)),
        1.26 * footing.weight / (road_wheels * footing.width * math.sqrt(pitch * diameter)),
    )


def tire_indices(tires: TireSet, clearance: float, is_weak: bool = False) -> Indices:
    """All wheels count as driven."""
    kips, width = tires.weight / tires.axles / _POUND / 1000, tires.width / _INCH
    slope, offset = ((0.553, 0.0), (0.033, 1.05), (0.142, -0.42), (0.278, -3.115))[
        int(np.searchsorted((2, 13.5, 20), kips, "right"))
    ]
    pressure = tires.weight / (0.5 * tires.width * tires.diameter * tires.count) / PSI
    contact = pressure * (slope * kips + offset) / ((10 + width) / 100)
    index = _mobility_index(contact + kips / 2, clearance, is_weak)
    flattening = tires.deflection / tires.section_height
    if index <= 115:
        one, fifty = (
            11.48 + 0.2 * index - 39.2 / (index + 3.74),
            28.23 + 0.43 * index - 92.67 / (index + 3.67),
        )
    else:
        one, fifty = 4.1 * index**0.446, 9 * index**0.446
    factor = _LARMINIE[min(max(tires.axles, min(_LARMINIE)), max(_LARMINIE))]
    bearing = tires.count * tires.width**0.85 * tires.diameter**1.15 * math.sqrt(flattening)
    return Indices(PSI * one * (0.15 / flattening) ** 0.25, PSI * fifty, factor * tires.weight / bearing)


def _mobility_index(loading: float, clearance: float, is_weak: bool) -> float:
    """The gearbox counts as automatic. A light vehicle's index is held at 0, below which the curves have a pole."""
    return max(loading - clearance / _INCH / 10, 0.0) * (1.05 if is_weak else 1.0)


def index_figures(vehicle: Vehicle, weight: float) -> tuple[Figures, list[str]]:
    """Give the figures, and notes on what they rest on. `weight` is in N, with the tracks."""
    clearance, power = _clearance(vehicle), vehicle.spec.power
    is_weak = power is not None and power < _WEAK_ENGINE * weight / GRAVITY
    found, notes = [], []
    if vehicle.tracks:
        designs = [track.design for track in vehicle.tracks]
        radii = [wheel.radius for design in designs for wheel in design.wheels if wheel.role == "road wheel"]
        pitch, diameter = float(np.mean([design.link.pitch for design in designs])), 2 * float(np.mean(radii))
        found.append(
            track_indices(footing_of(vehicle, weight), len(radii), diameter, pitch, clearance, is_weak)
        )
    if any(wheel.tire.spec.model == "rigid" for wheel in vehicle.wheels):
        notes.append("The cone indices and the mean maximum pressure have no formula for rigid wheels.")
        return dict.fromkeys(Indices.__annotations__, (None, "Pa")), notes
    if vehicle.wheels:
        tires = _tires_of(vehicle, weight)
        found.append(tire_indices(tires, clearance, is_weak))
        notes.append(
            f"The tires' cone indices and mean maximum pressure rest on an estimated section height of "
            f"{tires.section_height:.2g} m. That pressure is after Larminie, with factors that are unconfirmed."
        )
        if not all(wheel.tire.is_driven for wheel in vehicle.wheels):
            notes.append("The cone indices take all wheels as driven, so this vehicle needs firmer soil.")
    if len(found) > 1:
        notes.append(
            "The cone indices and the mean maximum pressure are the greater of the tracks' and the tires'."
        )
    if weight < _LIGHTEST:
        notes.append(
            "The cone indices were fitted to vehicles of a tonne and more, and say little of this one."
        )
    return {name: (max(getattr(one, name) for one in found), "Pa") for name in Indices.__annotations__}, notes


def cone_index_warnings(vehicle: Vehicle, weight: float, soils: Iterable[SoftSoil]) -> list[str]:
    """Warn of fine-grained soil that is softer than the vehicle's one-pass index, since a run may still cross it."""
    fine = [soil for soil in soils if isinstance(soil, ConeSoil) and soil.kind != "sand"]
    if not fine:
        return []
    softest, needed = min(soil.cone_index for soil in fine), index_figures(vehicle, weight)[0]["vci1"][0]
    if needed is None or softest >= needed:
        return []
    return [
        f"A soil's cone index of {softest / 1e3:.0f} kPa is below the vehicle's vci1 of {needed / 1e3:.0f} kPa. "
        "By that empirical measure it cannot cross this soil once, even where the simulation does."
    ]


def _tires_of(vehicle: Vehicle, weight: float) -> TireSet:
    """Where the tires differ, their mean stands for all."""
    wheels = vehicle.wheels
    sizes = [(w.tire.spec.width, w.tire.spec.diameter, w.tire.deflection) for w in wheels]
    width, diameter, deflection = np.mean(sizes, axis=0).tolist()
    share = sum(wheel.share for wheel in wheels) if vehicle.tracks else 1.0
    height = min(_SECTION_OF_WIDTH * width, _SECTION_OF_DIAMETER * diameter)
    return TireSet(
        share * weight, len(wheels), len({w.axle for w in wheels}), width, diameter, deflection, height
    )


def _clearance(vehicle: Vehicle) -> float:
    """Give the height in m of the hull's floor over the ground, as drawn."""
    bodies = vehicle.assembly.bodies
    bottoms = [wheel.centre[2] - wheel.tire.spec.radius + wheel.tire.deflection for wheel in vehicle.wheels]
    bottoms += [
        bodies[wheel.body].centre[2] - wheel.radius - track.design.link.shoe.thickness
        for track in vehicle.tracks
        for wheel in track.design.wheels
        if wheel.role == "road wheel"
    ]
    floors = [shape.vertices[:, 2].min() for shape in vehicle.assembly.shapes if shape.spec.contact]
    return max(float(min(floors, default=hull_box(vehicle)[0][2]) - min(bottoms)), 0.0)
