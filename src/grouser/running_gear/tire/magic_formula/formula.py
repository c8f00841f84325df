"""The Magic Formula in steady rolling, the same in Python and in kernels.

The equations are Pacejka's (Tire and Vehicle Dynamics, third edition, section 4.3.2) without turn slip, as versions
5.2 and 6.1 of the property files use them. Axes are those of ISO 8855, at the contact point.
"""

import math
from typing import NamedTuple

from grouser.numerics.compiling import inline, routine
from grouser.numerics.vectors import TINY, clamp
from grouser.running_gear.tire.magic_formula.tables import MagicFormula

_LEAST_FACTOR = 0.1  # to which camber may lower a friction or a stiffness
_STEEPEST = 1.5  # rad, short of a tangent's pole


class OperatingPoint(NamedTuple):
    """The conditions in which a tire rolls forward."""

    load: float  # N
    slip: float  # the rim's speed over the ground's, less 1
    drift: float  # the slip angle's tangent
    camber: float  # the camber's sine
    friction: float  # the ground's, over that on which the tire was measured
    shifts: float  # the share of the forces at zero slip that counts, which falls to 0 at rest


class Curve(NamedTuple):
    """One force against its own slip."""

    force: float  # N
    stiffness: float  # N for a unit of slip
    peak: float  # N, of either sign
    rise: float  # N, the vertical shift
    offset: float  # both shifts as one of the slip: the force is zero at minus this slip


class Forces(NamedTuple):
    fx: float  # N
    fy: float
    mx: float  # N m
    mz: float
    along: Curve
    across: Curve
    scale: float  # by which the forces exceed those curves', under a load that is beyond them


@routine
def steady_forces(formula: MagicFormula, given: OperatingPoint) -> Forces:
    load, camber = (
        min(given.load, formula.most_load),
        clamp(given.camber, -formula.most_camber, formula.most_camber),
    )
    at = OperatingPoint(load, given.slip, given.drift, camber, given.friction, given.shifts)
    along, across = pure_along(formula, at), pure_across(formula, at, camber)
    if formula.has_ellipse:
        fx, weight, induced = _by_ellipse(at, along, across)
    else:
        fx, weight, induced = _by_weights(formula, at, along, across)
    fy = weight * across.force + induced
    # The trail is the lever of the side force that the slip angle makes, which version 6.1 takes without camber.
    trailing = weight * (pure_across(formula, at, 0.0).force if formula.is_61 else across.force)
    mz = _aligning(formula, at, along, across, trailing) + _lever_of_fx(formula, at, fy) * fx
    scale = given.load / load
    return Forces(
        fx * scale, fy * scale, _overturning(formula, at, fy) * scale, mz * scale, along, across, scale
    )


@inline
def _angle(slope: float, shape: float, curvature: float, slip: float) -> float:
    """Give the angle of which the Magic Formula takes the sine or the cosine."""
    x = slope * slip
    return shape * math.atan(x - min(curvature, 1.0) * (x - math.atan(x)))


@inline
def _cosine_of_atan(x: float) -> float:
    return 1.0 / math.sqrt(1.0 + x * x)


@inline
def _over(value: float, divisor: float) -> float:
    return value / (divisor + math.copysign(TINY, divisor))


@inline
def _excess(formula: MagicFormula, at: OperatingPoint) -> float:
    return at.load / formula.scaled_load - 1.0


@routine
def pure_along(formula: MagicFormula, at: OperatingPoint) -> Curve:
    c, dfz, dpi = formula.coefficients, _excess(formula, at), formula.pressure_change
    grip, shape = c.lmux * at.friction, c.pcx1 * c.lcx
    peak = at.load * (c.pdx1 + c.pdx2 * dfz) * (1.0 + dpi * (c.ppx3 + c.ppx4 * dpi)) * grip
    peak *= max(1.0 - c.pdx3 * (at.camber * c.lgax) ** 2, _LEAST_FACTOR)
    stiffness = at.load * (c.pkx1 + c.pkx2 * dfz) * math.exp(c.pkx3 * dfz) * c.lkx
    stiffness *= 1.0 + dpi * (c.ppx1 + c.ppx2 * dpi)
    shift = (c.phx1 + c.phx2 * dfz) * c.lhx * at.shifts
    rise = at.load * (c.pvx1 + c.pvx2 * dfz) * c.lvx * grip * at.shifts
    slip = at.slip + shift
    curvature = (c.pex1 + dfz * (c.pex2 + c.pex3 * dfz)) * (1.0 - c.pex4 * math.copysign(1.0, slip)) * c.lex
    force = peak * math.sin(_angle(_over(stiffness, shape * peak), shape, curvature, slip)) + rise
    return Curve(force, stiffness, peak, rise, shift + _over(rise, stiffness))


@routine
def pure_across(formula: MagicFormula, at: OperatingPoint, camber: float) -> Curve:
    c, dfz, dpi = formula.coefficients, _excess(formula, at), formula.pressure_change
    gamma, grip, shape = camber * c.lgay, c.lmuy * at.friction, c.pcy1 * c.lcy
    peak = at.load * (c.pdy1 + c.pdy2 * dfz) * (1.0 + dpi * (c.ppy3 + c.ppy4 * dpi)) * grip
    peak *= max(1.0 - c.pdy3 * gamma * gamma, _LEAST_FACTOR)
    stiffest_at = (c.pky2 + c.pky5 * gamma * gamma) * (1.0 + c.ppy2 * dpi)
    stiffness = (
        c.pky1 * formula.scaled_load * math.sin(c.pky4 * math.atan(_over(1.0 + dfz, stiffest_at))) * c.lky
    )
    stiffness *= (1.0 + c.ppy1 * dpi) * max(1.0 - c.pky3 * abs(gamma), _LEAST_FACTOR)
    camber_rise = at.load * (c.pvy3 + c.pvy4 * dfz) * gamma * c.lkyc * grip
    if formula.is_61:
        thrust = at.load * (c.pky6 + c.pky7 * dfz) * (1.0 + c.ppy5 * dpi) * gamma * c.lkyc
        camber_shift = _over(thrust - camber_rise, stiffness)
    else:
        camber_shift = c.phy3 * gamma * c.lkyc
    shift = ((c.phy1 + c.phy2 * dfz) * c.lhy + camber_shift) * at.shifts
    rise = (at.load * (c.pvy1 + c.pvy2 * dfz) * c.lvy * grip + camber_rise) * at.shifts
    slip = at.drift + shift
    lopsided = (c.pey3 + c.pey4 * gamma) * math.copysign(1.0, slip)
    curvature = (c.pey1 + c.pey2 * dfz) * (1.0 + c.pey5 * gamma * gamma - lopsided) * c.ley
    force = peak * math.sin(_angle(_over(stiffness, shape * peak), shape, curvature, slip)) + rise
    return Curve(force, stiffness, peak, rise, shift + _over(rise, stiffness))


@inline
def _by_ellipse(at: OperatingPoint, along: Curve, across: Curve) -> tuple[float, float, float]:
    """Give Fx, the weight of the pure side force, and the side force that slip along the wheel induces."""
    u, v = abs(at.slip + along.offset), abs(math.sin(math.atan(at.drift) + across.offset))
    used_along = _over(along.force - along.rise, across.peak)
    used_across = _over(across.force - across.rise, along.peak)
    return (
        along.force * u / (math.sqrt(u * u + (v * used_along) ** 2) + TINY),
        v / (math.sqrt(v * v + (u * used_across) ** 2) + TINY),
        0.0,
    )


@inline
def _by_weights(
    formula: MagicFormula, at: OperatingPoint, along: Curve, across: Curve
) -> tuple[float, float, float]:
    """Give the same as `_by_ellipse`, from the file's R coefficients."""
    c, dfz, square = formula.coefficients, _excess(formula, at), at.camber * at.camber
    slope = (c.rbx1 + c.rbx3 * square) * _cosine_of_atan(c.rbx2 * at.slip) * c.lxal
    fx = along.force * _weight(slope, c.rcx1, c.rex1 + c.rex2 * dfz, c.rhx1, at.drift)
    slope = (c.rby1 + c.rby4 * square) * _cosine_of_atan(c.rby2 * (at.drift - c.rby3)) * c.lyka
    weight = _weight(slope, c.rcy1, c.rey1 + c.rey2 * dfz, c.rhy1 + c.rhy2 * dfz, at.slip)
    induced = across.peak * (c.rvy1 + c.rvy2 * dfz + c.rvy3 * at.camber) * _cosine_of_atan(c.rvy4 * at.drift)
    return fx, weight, induced * math.sin(c.rvy5 * math.atan(c.rvy6 * at.slip)) * c.lvyka * at.shifts


@routine
def _weight(slope: float, shape: float, curvature: float, shift: float, other_slip: float) -> float:
    """Give the share of a force that the other slip leaves. A fit may take it below zero, which no tire does."""
    at_zero = math.cos(_angle(slope, shape, curvature, shift))
    return max(_over(math.cos(_angle(slope, shape, curvature, other_slip + shift)), at_zero), 0.0)


@inline
def _aligning(
    formula: MagicFormula, at: OperatingPoint, along: Curve, across: Curve, trailing: float
) -> float:
    """Give the moment of the side force `trailing` on the pneumatic trail, and the residual moment."""
    c, dfz, dpi = formula.coefficients, _excess(formula, at), formula.pressure_change
    gamma, grip = at.camber * c.lgaz, c.lmuy * at.friction
    trail_slip = at.drift + c.qhz1 + c.qhz2 * dfz + (c.qhz3 + c.qhz4 * dfz) * gamma
    residual_slip = at.drift + across.offset
    slope = (
        (c.qbz1 + dfz * (c.qbz2 + c.qbz3 * dfz)) * (1.0 + c.qbz4 * gamma + c.qbz5 * abs(gamma)) * c.lky / grip
    )
    lopsided = (c.qez4 + c.qez5 * gamma) * (2.0 / math.pi) * math.atan(slope * c.qcz1 * trail_slip)
    curvature = (c.qez1 + dfz * (c.qez2 + c.qez3 * dfz)) * (1.0 + lopsided)
    if not formula.has_ellipse:
        as_angle = at.slip * _over(along.stiffness, across.stiffness)
        trail_slip, residual_slip = _combined(trail_slip, as_angle), _combined(residual_slip, as_angle)
    trail = formula.radius * (1.0 + dfz) * (c.qdz1 + c.qdz2 * dfz) * (1.0 - c.ppz1 * dpi) * c.ltr
    trail *= (1.0 + gamma * (c.qdz3 + c.qdz4 * gamma)) * math.cos(
        _angle(slope, c.qcz1, curvature, trail_slip)
    )

    of_camber = (c.qdz8 + c.qdz9 * dfz) * (1.0 + c.ppz2 * dpi) + (c.qdz10 + c.qdz11 * dfz) * abs(gamma)
    residual = (
        at.load * formula.radius * ((c.qdz6 + c.qdz7 * dfz) * c.lres + of_camber * gamma * c.lkzc) * grip
    )
    residual_slope = c.qbz9 * c.lky / grip + c.qbz10 * _over(across.stiffness, across.peak)
    residual *= _cosine_of_atan(residual_slope * residual_slip) * at.shifts
    return (residual - trail * trailing) * _cosine_of_atan(at.drift)


@inline
def _combined(angle: float, other: float) -> float:
    """Give the slip angle that uses as much of the contact as both slips together. Only its size matters."""
    return math.atan(math.sqrt(math.tan(min(abs(angle), _STEEPEST)) ** 2 + other * other))


@inline
def _lever_of_fx(formula: MagicFormula, at: OperatingPoint, fy: float) -> float:
    c = formula.coefficients
    of_camber = (c.ssz3 + c.ssz4 * _excess(formula, at)) * at.camber
    return formula.radius * (c.ssz1 + c.ssz2 * fy / formula.nominal_load + of_camber) * c.ls


@inline
def _overturning(formula: MagicFormula, at: OperatingPoint, fy: float) -> float:
    c, gamma = formula.coefficients, at.camber
    load, side = at.load / formula.nominal_load, fy / formula.nominal_load
    lever = c.qsx1 * c.lvmx - c.qsx2 * gamma * (1.0 + c.ppmx1 * formula.pressure_change) + c.qsx3 * side
    if c.qsx4 != 0.0 or c.qsx10 != 0.0:
        mixed = math.sin(c.qsx7 * gamma + c.qsx8 * math.atan(c.qsx9 * side))
        lever += c.qsx4 * math.cos(c.qsx5 * math.atan((c.qsx6 * load) ** 2)) * mixed
        lever += c.qsx10 * math.atan(c.qsx11 * load) * gamma
    lever -= c.qsx12 * gamma * abs(gamma)
    return formula.radius * c.lmx * (at.load * lever + fy * (c.qsx13 + c.qsx14 * abs(gamma)))


@inline
def rolling_lever(formula: MagicFormula, load: float, fx: float, camber: float, speed: float) -> float:
    """Give the moment of rolling resistance over the load, in m."""
    c, share, pace = formula.coefficients, load / formula.nominal_load, abs(speed) / formula.test_speed
    lever = c.qsy1 + c.qsy2 * fx / formula.nominal_load + c.qsy3 * pace + c.qsy4 * pace**4
    if formula.is_61:
        lever += (c.qsy5 + c.qsy6 * share) * camber * camber
        lever *= max(share, _LEAST_FACTOR) ** (c.qsy7 - 1.0) * (1.0 + formula.pressure_change) ** c.qsy8
    return max(formula.radius * lever * c.lmy, 0.0)
