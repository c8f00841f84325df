"""The built-in tire beside Goodyear's fits to rig tests of a truck tire."""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

import grouser
from grouser.contact.effects import Effects
from grouser.running_gear.tire import grip
from grouser.running_gear.tire.design import TireDesign
from grouser.running_gear.tire.magic_formula.fit import ROAD_FRICTION, TireFit
from grouser.running_gear.tire.magic_formula.reading import read_fit
from grouser.running_gear.tire.tread import brush_share
from verification.chart import Chart, Curve, Style
from verification.subject import ACCEPTED, Finding, Standing, Subject, digits, off, public_file

FILES = {60: "tir/feda_60psi.tir", 40: "tir/feda_40psi.tir"}  # by psi
SPRINGS = {60: 565190, 40: 406520}  # N/m, their VERTICAL_STIFFNESS
REAL, IDEAL = Effects.model_validate(True), Effects.model_validate(False)


@cache
def _tires(psi: int) -> tuple[TireFit, TireDesign, float]:
    """Give the fit, the built-in tire of its size and spring, and the friction of the rig."""
    fit = read_fit(public_file(FILES[psi]))
    tire = {"diameter": 2 * fit.formula.radius, "width": fit.width, "mass": 90, "stiffness": SPRINGS[psi]}
    vehicle = {
        "hull": {"mass": 2000, "centre": [0, 0, 0], "size": [0.8] * 3},
        "wheels": {"guided": True, "tire": tire, "axles": [{"x": 0, "z": 0, "gauge": 0}]},
    }
    design = grouser.Simulation(vehicle)._model.vehicle.wheels[0].tire
    return fit, design, fit.road_grip(fit.formula.nominal_load).along * ROAD_FRICTION


def _built_in(psi: int, effects: Effects, load: float, slip: float, is_along: bool) -> tuple[float, float]:
    """Give the force over the load and the trail in m, for braking at a slip or for drifting at an angle's sine."""
    fit, design, friction = _tires(psi)
    slopes, fields = design.road_grip(load, effects), design.tread_fields(effects)
    scaled = slip * (slopes.slip_stiffness if is_along else slopes.cornering_stiffness) / (friction * load)
    if not effects.tire_grip:
        return friction * brush_share(scaled), 0.0
    grips = grip.grip_shares(load / fields["rated_load"] - 1, fields["side_grip"], fields["sliding_grip"])
    limit, used, trail = grip.steady_grip(scaled, float(is_along), grips, slip * fit.formula.test_speed)
    return friction * limit * used, trail * slopes.trail


def _fitted(psi: int, load: float, angle: float) -> tuple[float, float]:
    """Give the side force over the load, and the aligning moment. The mean of both ways has no ply steer."""
    left, right = (_tires(psi)[0].forces(load, angle=way * angle) for way in (1, -1))
    return (right.fy - left.fy) / (2 * load), (left.mz - right.mz) / 2


def _findings(psi: int) -> Iterator[Finding]:
    fit, design, friction = _tires(psi)
    low, high = (limit.value for limit in fit.limits if limit.key in ("FZMIN", "FZMAX"))
    loads = (low, fit.formula.nominal_load, high)

    def of_grip(
        field: str, scale: Callable[[float, float], float]
    ) -> Callable[[Effects | None, float], float]:
        return lambda effects, load: (
            getattr(design.road_grip(load, effects), field) * scale(load, friction)
            if effects
            else getattr(fit.road_grip(load), field) * scale(load, ROAD_FRICTION)
        )

    def braking(slip: float) -> Callable[[Effects | None, float], float]:
        return lambda effects, load: (
            _built_in(psi, effects, load, slip, True)[0] if effects else -fit.forces(load, -slip).fx / load
        )

    quantities = {
        "Slip stiffness over load": of_grip("slip_stiffness", lambda load, _: 1 / load),
        "Cornering stiffness over load, per rad": of_grip("cornering_stiffness", lambda load, _: 1 / load),
        "Braking force over load at 10% slip": braking(0.1),
        "The same at 80% slip": braking(0.8),
        "Peak friction across": of_grip("across", lambda _, ground: ground),
        "Trail, mm": of_grip("trail", lambda *_: 1e3),
    }
    for what, quantity in quantities.items():
        measured, real, ideal = (
            [quantity(effects, load) for load in loads] for effects in (None, REAL, IDEAL)
        )
        worst = max(zip(real, measured, strict=True), key=lambda pair: abs(pair[0] / pair[1] - 1))
        is_near = abs(worst[0] / worst[1] - 1) <= ACCEPTED
        standing = Standing.CALIBRATED if psi == 60 else Standing.VALIDATED if is_near else Standing.MISSED
        measured_text, real_text, ideal_text = (
            ", ".join(digits(value, 3 if value > 3 else 2) for value in row)
            for row in (measured, real, ideal)
        )
        yield Finding(what, measured_text, real_text, f"up to {off(*worst)}", ideal_text, standing)


def at_60_psi() -> Iterator[Finding | Chart]:
    """At 60 psi, under 10.8, 21.7 and 30.6 kN. The built-in tire's constants were chosen on this fit."""
    yield from _findings(60)
    fit = _tires(60)[0]
    load, slips, angles = fit.formula.nominal_load, np.linspace(0, 0.8, 81), np.linspace(0, 0.195, 40)
    braking = {on: [_built_in(60, on, load, slip, True)[0] for slip in slips] for on in (REAL, IDEAL)}
    drifting = {
        on: np.array([_built_in(60, on, load, math.sin(a), False) for a in angles]) for on in (REAL, IDEAL)
    }
    fitted, degrees = np.array([_fitted(60, load, angle) for angle in angles]), np.degrees(angles)
    for name, title, x_label, y_label, x, measured, ours in (
        (
            "braking",
            "Braking",
            "Slip",
            "Force over load",
            slips,
            [-fit.forces(load, -s).fx / load for s in slips],
            braking,
        ),
        (
            "side",
            "Side force",
            "Slip angle, deg",
            "Force over load",
            degrees,
            fitted[:, 0],
            {on: rows[:, 0] for on, rows in drifting.items()},
        ),
        (
            "aligning",
            "Aligning moment",
            "Slip angle, deg",
            "Moment, N m",
            degrees,
            fitted[:, 1],
            {on: load * rows.prod(axis=1) for on, rows in drifting.items()},
        ),
    ):
        curves = [
            Curve("Goodyear's fit", x, measured, Style.LAW),
            Curve("Built-in tire", x, ours[REAL], Style.MODEL),
            Curve("Without the effects", x, ours[IDEAL], Style.IDEAL),
        ]
        yield Chart(f"truck-tire-{name}", f"{title} at 21.7 kN and 60 psi", x_label, y_label, curves)


def at_40_psi() -> Iterator[Finding]:
    """At 40 psi, under 8.4, 16.9 and 23.8 kN. Only the spring and the rig's friction differ from above."""
    yield from _findings(40)


SUBJECT = Subject(
    "A truck tire",
    """Goodyear's Magic Formula fits to rig tests of a 335/65R22.5, as Project Chrono gives them for the FED-Alpha
    (BSD-3-Clause licence). The fits are first-hand, and the tests behind them are not public. The built-in tire has
    that size and spring and all its defaults, on ground whose friction is the fit's peak under its nominal load.
    """,
    [at_60_psi, at_40_psi],
    {},
    """
    - Both fits are of one tire, so the second tests only what a change of pressure does. The tire's own cornering
      stiffness over load rises as its pressure and load fall together, which the built-in one does not follow.
    - The fit rises more steeply than its first slope. The default slip stiffness is higher, to match it at 10% slip.
    - All is at the rig's speed of 16.5 m/s. That friction falls less at a low speed is an estimate.
    - Driving was not measured. The fits' camber thrust points away from the lean, so it is not compared.
    """,
    list(FILES.values()),
)
