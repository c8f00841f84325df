"""What `grouser tire` tells of a property file."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from grouser.files.cautions import collecting
from grouser.files.documents import Source
from grouser.files.errors import InputError
from grouser.files.specs import Reading, Spec, quantity, validate
from grouser.files.units.quantities import split_quantity
from grouser.numerics.figures import Figures
from grouser.results.plots.tire import tire_curves
from grouser.running_gear.tire.magic_formula.fit import ROAD_FRICTION, TireFit, amount
from grouser.running_gear.tire.magic_formula.reading import read_fit
from grouser.running_gear.tire.spec import Pressure
from grouser.scenario.soil_studies import Study

_Angle = Annotated[float, quantity("rad", least=-math.pi / 2, most=math.pi / 2)]


class _TirePoint(Spec):
    load: Annotated[float, quantity("N", above=0, most=1e8)] | None = None
    slip: Annotated[float, quantity("", least=-100, most=100)] = 0.0
    slip_angle: _Angle = 0.0
    camber: _Angle = 0.0
    pressure: Pressure | None = None
    friction: Annotated[float, quantity("", least=0.01, most=5)] = ROAD_FRICTION


def show_tire(path: Path, options: Mapping[str, str | None], has_plots: bool) -> Study:
    """Describe a tire at the point that the options give. A bare angle is in rad, as in the formula."""
    source = Source("the tire", {})
    for key, text in options.items():
        if text is not None:
            source = source.changed((key,), text, "--" + key.replace("_", "-"))
    with source.blamed(), collecting() as warnings:
        given = dict(source.data)
        for key in given.keys() & {"slip_angle", "camber"}:
            with source.blamed(key):
                given[key] += "" if split_quantity(given[key], "rad")[1] else " rad"
        point = validate(_TirePoint, given, Reading(source))
        fit = read_fit(path, point.pressure)
    if fit.spring is None:
        warnings.append(
            f"{fit.name} has neither a VERTICAL_STIFFNESS nor a [DEFLECTION_LOAD_CURVE], "
            "so a vehicle must give a stiffness."
        )
    load = point.load or fit.formula.scaled_load
    values = (load, point.slip, point.slip_angle, point.camber)
    for limit in fit.limits:
        if limit.sign * (values[limit.quantity] - limit.value) > 1e-9 * abs(limit.value):
            warnings.append(f"This point has {fit.beyond(limit, values[limit.quantity])}")
    try:
        figures = _figures(fit, load, point)
        plots = list(tire_curves(fit, load, point.camber, point.friction)) if has_plots else []
    except ArithmeticError:
        raise InputError(f"{path}: its coefficients give no finite force here; check their sizes") from None
    data: dict[str, object] = {"version": fit.version, "notes": list(fit.notes)}
    return Study(fit.name, data, _rows(fit), figures, warnings, plots, list(fit.notes))


def _figures(fit: TireFit, load: float, point: _TirePoint) -> Figures:
    forces, grip = (
        fit.forces(load, point.slip, point.slip_angle, point.camber, point.friction),
        fit.road_grip(load),
    )
    along, across = fit.relaxation_lengths(load)
    lever, radius = fit.rolling_lever(load, fit.formula.test_speed), fit.rolling_radius(load)
    figures = {
        "load": (load, "N"),
        "slip": (point.slip, ""),
        "slip_angle": (point.slip_angle, "rad"),
        "camber": (point.camber, "rad"),
        "fx": (forces.fx, "N"),
        "fy": (forces.fy, "N"),
        "mz": (forces.mz, "N m"),
        "mx": (forces.mx, "N m"),
        "slip_stiffness": (grip.slip_stiffness, "N"),
        "cornering_stiffness": (grip.cornering_stiffness, "N/rad"),
        "trail": (grip.trail, "m"),
        "peak_friction_along": (grip.along * point.friction, ""),
        "peak_friction_across": (grip.across * point.friction, ""),
        "relaxation_length_along": (along, "m"),
        "relaxation_length_across": (across, "m"),
        "rolling_resistance": (None if lever is None else lever / (radius or fit.formula.radius), ""),
        "rolling_radius": (radius, "m"),
        "radius": (fit.formula.radius, "m"),
        "width": (fit.width, "m"),
        "nominal_load": (fit.formula.nominal_load, "N"),
    }
    return {name: (value + 0.0, unit) for name, (value, unit) in figures.items() if value is not None}


def _rows(fit: TireFit) -> list[tuple[str, str]]:
    ranges: dict[str, list[str]] = {}
    for limit in fit.limits:
        if limit.is_stated:
            name = ("load", "slip", "slip angle", "camber")[limit.quantity]
            end = f"{'to' if limit.sign > 0 else 'from'} {amount(limit.quantity, limit.value)}"
            ranges.setdefault(f"fitted {name}", []).append(end)
    return [
        ("equations", f"Magic Formula {fit.version}"),
        (
            "combined slip",
            "by the friction ellipse" if fit.formula.has_ellipse else "by the file's coefficients",
        ),
        ("mirrored on", "the right" if fit.side > 0 else "the left"),
        *((name, " ".join(ends)) for name, ends in ranges.items()),
    ]
