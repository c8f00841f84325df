"""Plots of a fitted tire's forces in steady rolling."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.results.plots.figures import Figure, figure, trace
from grouser.running_gear.tire.magic_formula.fit import CAMBER, LOAD, SLIP, SLIP_ANGLE, TireFit

_SHARES = (0.5, 1.0, 1.4)  # of the load asked for
_SLIPS = np.sinh(np.linspace(-4, 4, 201)) / math.sinh(4)  # closest where the force turns most
_ANGLES = np.radians(np.linspace(-20, 20, 161))
_CAMBERS = np.radians(np.linspace(-8, 8, 33))
_COMBINED = (1, 2, 5, 10)  # deg


def tire_curves(fit: TireFit, load: float, camber: float, friction: float) -> Iterator[Figure]:
    """Plot the forces around a load in N, at a camber in rad. What lies outside the fitted range is shaded."""

    def by_load(x: Array, scale: float, key: str, field: str, unit: float) -> list[dict[str, Any]]:
        traces = []
        for fz in load * np.array(_SHARES):
            forces = [
                fit.forces(fz, friction=friction, **{"camber": camber, key: value}) for value in x.tolist()
            ]
            y = np.array([getattr(each, field) for each in forces])
            traces.append(trace(f"{fz / 1e3:.3g} kN", x * scale, y / unit))
        return traces

    degree = 180 / math.pi
    for title, x, scale, key, quantity, field, x_title, y_title in (
        ("Force along the wheel", _SLIPS, 1.0, "slip", SLIP, "fx", "slip", "Fx [kN]"),
        ("Side force", _ANGLES, degree, "angle", SLIP_ANGLE, "fy", "slip angle [deg]", "Fy [kN]"),
        ("Aligning moment", _ANGLES, degree, "angle", SLIP_ANGLE, "mz", "slip angle [deg]", "Mz [N m]"),
        ("Camber thrust", _CAMBERS, degree, "camber", CAMBER, "fy", "camber [deg]", "Fy [kN]"),
    ):
        traces = by_load(x, scale, key, field, 1.0 if field == "mz" else 1e3)
        yield _shaded(figure(title, x_title, y_title, traces), fit, quantity, x, scale)

    traces = []
    for angle in _COMBINED:
        forces = [
            fit.forces(load, slip, math.radians(angle), camber, friction)[:2] for slip in _SLIPS.tolist()
        ]
        traces.append(trace(f"slip angle {angle} deg", *np.array(forces).T / 1e3))
    yield figure(
        f"Combined slip at {load / 1e3:.3g} kN, from a slip of -1 to 1", "Fx [kN]", "Fy [kN]", traces
    )

    loads = load * np.linspace(0.1, 2, 39)
    grips = [fit.road_grip(fz) for fz in loads.tolist()]
    slopes = np.array([[grip.slip_stiffness, grip.cornering_stiffness] for grip in grips]).T / loads
    peaks = np.array([[grip.along, grip.across] for grip in grips]).T * friction
    for title, y_title, names, lines in (
        ("Stiffness over load", "for a unit of slip, or a radian", ("slip", "cornering"), slopes),
        ("Peak friction", "force over load", ("along", "across"), peaks),
    ):
        traces = [trace(name, loads / 1e3, line) for name, line in zip(names, lines, strict=True)]
        yield _shaded(figure(title, "load [kN]", y_title, traces), fit, LOAD, loads, 1e-3)
    if fit.spring is not None:
        deflections = np.linspace(0, np.interp(3 * load, *fit.spring.T[::-1]), 100)
        spring = trace("spring", 1e3 * deflections, np.interp(deflections, *fit.spring.T) / 1e3)
        yield figure("Spring", "deflection [mm]", "load [kN]", [spring])


def _shaded(plot: Figure, fit: TireFit, quantity: int, x: Array, scale: float) -> Figure:
    style = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "#888",
        "opacity": 0.15,
        "line": {"width": 0},
    }
    plot["layout"]["shapes"] = [
        style | {"x0": scale * float(np.clip(limit.value, x[0], x[-1])), "x1": scale * float(end)}
        for limit in fit.limits
        if limit.quantity == quantity
        and limit.sign * ((end := x[-1 if limit.sign > 0 else 0]) - limit.value) > 0
    ]
    if plot["layout"]["shapes"]:
        plot["title"] += " (grey: not fitted)"
    return plot
