"""A tire under a steady load on level soil, from its laws and without a run."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from grouser.ground.soil.closed_forms import plain_law
from grouser.ground.soil.laws import Soil
from grouser.ground.soil.spec import SoftSoil
from grouser.numerics.curves import Knot, extended, pack_curve
from grouser.numerics.structs import Array
from grouser.running_gear.tire.design import TireDesign
from grouser.running_gear.tire.soil import soil_laws
from grouser.running_gear.tire.soil.lugs import Lugs

_HALVINGS = 50
_DEEPEST = 10.0  # diameters; far past where the models hold


@dataclass(frozen=True)
class WheelEstimate:
    pressed: float  # m, the soil's deepest sinkage once this wheel has passed
    sinkage: float  # m below the original surface
    deflection: float  # m
    resistance: float  # N, from compaction
    strength: float  # N, of the soil under it in shear
    is_beyond_curves: bool


def estimate_wheel(tire: TireDesign, soil: SoftSoil, load: float, pressed: float) -> WheelEstimate:
    """Solve a tire's model for a load. `pressed` is how deep the wheels ahead have sunk in its lane."""
    spec, law = tire.spec, plain_law(soil, tire.spec.width)
    factor, curve = tire.fit_to(soil)
    lugs = Lugs.of(spec)
    diameter = lugs.bearing_diameter(lugs.depths_in(soil, tire.load)[0])
    bed = soil_laws.bed_of(law, pressed, factor)
    low, high = 0.0, _DEEPEST * spec.diameter
    for _ in range(_HALVINGS):
        subsidence = (low + high) / 2
        carried, sinkage = _carry(tire, law, bed, curve, diameter, subsidence)
        low, high = (subsidence, high) if carried < load else (low, subsidence)
    deflection = max(0.0, subsidence - sinkage)
    length = soil_laws.contact_length(diameter, sinkage, deflection)
    return WheelEstimate(
        pressed=max(pressed, bed.rut + sinkage),
        sinkage=bed.rut + sinkage,
        deflection=deflection,
        resistance=soil_laws.compaction_resistance(law, bed, spec.width, sinkage),
        strength=law.cohesion * spec.width * length + law.friction * load,
        is_beyond_curves=bool(load > (tire.spring[-1, 1] if curve is None else curve[-1, 0])),
    )


def _carry(
    tire: TireDesign, law: Soil, bed: soil_laws.Bed, curve: Array | None, diameter: float, subsidence: float
) -> tuple[float, float]:
    """Give the load and the sinkage, both from the floor of the rut."""
    spec, spring = tire.spec, _knots(*tire.spring.T)
    on_road = extended(spring, subsidence)[0]
    if curve is not None:
        loads, deflections, sinkages = curve.T
        load, sinkage = (
            extended(_knots(deflections + sinkages, column), bed.rut + subsidence)[0]
            for column in (loads, sinkages)
        )
        return min(load, on_road), min(max(0.0, sinkage - bed.rut), subsidence)
    if spec.model == "rigid":
        return min(soil_laws.rigid_load(law, bed, spec.width, diameter, subsidence), on_road), subsidence
    _, sinkage, deflection, _ = soil_laws.elastic_balance(
        law, bed, spring, spec.width, diameter, subsidence, 0.5
    )
    return extended(spring, deflection)[0], sinkage


def _knots(x: Array, y: Array) -> Any:
    """Make a curve that the laws can read from Python."""
    table = pack_curve(np.column_stack([x, y]))
    names = list(Knot.__annotations__)
    rows = np.column_stack([table[name] for name in names]).tolist()
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in rows]
