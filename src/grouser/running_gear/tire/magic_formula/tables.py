"""The data of a Magic Formula tire, as its kernel sees it."""

from grouser.numerics.curves import Knot
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.values import Vec


class Coefficients(Constants):
    """The file's keys of the same names, all without a unit."""

    # Scaling factors, which are 1 where the file has none.
    lcx: float
    lmux: float
    lex: float
    lkx: float
    lhx: float
    lvx: float
    lgax: float
    lcy: float
    lmuy: float
    ley: float
    lky: float
    lhy: float
    lvy: float
    lgay: float
    lkyc: float
    ltr: float
    lres: float
    lgaz: float
    lkzc: float
    lxal: float
    lyka: float
    lvyka: float
    ls: float
    lmx: float
    lvmx: float
    lmy: float
    # The force along the wheel.
    pcx1: float
    pdx1: float
    pdx2: float
    pdx3: float
    pex1: float
    pex2: float
    pex3: float
    pex4: float
    pkx1: float
    pkx2: float
    pkx3: float
    phx1: float
    phx2: float
    pvx1: float
    pvx2: float
    ppx1: float
    ppx2: float
    ppx3: float
    ppx4: float
    rbx1: float
    rbx2: float
    rbx3: float
    rcx1: float
    rex1: float
    rex2: float
    rhx1: float
    # The side force.
    pcy1: float
    pdy1: float
    pdy2: float
    pdy3: float
    pey1: float
    pey2: float
    pey3: float
    pey4: float
    pey5: float
    pky1: float
    pky2: float
    pky3: float
    pky4: float
    pky5: float
    pky6: float
    pky7: float
    phy1: float
    phy2: float
    phy3: float
    pvy1: float
    pvy2: float
    pvy3: float
    pvy4: float
    ppy1: float
    ppy2: float
    ppy3: float
    ppy4: float
    ppy5: float
    rby1: float
    rby2: float
    rby3: float
    rby4: float
    rcy1: float
    rey1: float
    rey2: float
    rhy1: float
    rhy2: float
    rvy1: float
    rvy2: float
    rvy3: float
    rvy4: float
    rvy5: float
    rvy6: float
    # The aligning moment.
    qbz1: float
    qbz2: float
    qbz3: float
    qbz4: float
    qbz5: float
    qbz9: float
    qbz10: float
    qcz1: float
    qdz1: float
    qdz2: float
    qdz3: float
    qdz4: float
    qdz6: float
    qdz7: float
    qdz8: float
    qdz9: float
    qdz10: float
    qdz11: float
    qez1: float
    qez2: float
    qez3: float
    qez4: float
    qez5: float
    qhz1: float
    qhz2: float
    qhz3: float
    qhz4: float
    ppz1: float
    ppz2: float
    ssz1: float
    ssz2: float
    ssz3: float
    ssz4: float
    # The overturning moment and the rolling resistance.
    qsx1: float
    qsx2: float
    qsx3: float
    qsx4: float
    qsx5: float
    qsx6: float
    qsx7: float
    qsx8: float
    qsx9: float
    qsx10: float
    qsx11: float
    qsx12: float
    qsx13: float
    qsx14: float
    ppmx1: float
    qsy1: float
    qsy2: float
    qsy3: float
    qsy4: float
    qsy5: float
    qsy6: float
    qsy7: float
    qsy8: float


class MagicFormula(Constants):
    coefficients: Coefficients
    is_61: int  # 1 for the equations of version 6.1, and 0 for those of 5.2 and PAC2002
    has_ellipse: int  # 1 if the friction ellipse combines the slips, and 0 if the R coefficients do
    radius: float  # m, unloaded
    nominal_load: float  # N, FNOMIN
    scaled_load: float  # N, the same times LFZO
    pressure_change: float  # the pressure over the nominal one, less 1
    test_speed: float  # m/s
    most_load: float  # N, beyond which the forces are taken in proportion to the load
    most_camber: float  # the sine of the camber beyond which they stay as they are


class RangeEnd(Constants):
    """One end of a range in which the file was fitted."""

    quantity: int  # which of the load, the slip, the slip angle's tangent and the camber's sine
    sign: float  # 1 at the upper end, -1 at the lower
    value: float


class Excursion(State, name="excursions"):
    """How a tire has been beyond a bound."""

    time: float  # s
    farthest: float  # beyond the bound


class MagicState(State, name="magic_formula"):
    couple: Vec  # m: the overturning moment, 0 and the aligning moment over the load, as they have built up
    time: float  # s on firm ground


class MagicTire(Constants):
    formula: MagicFormula
    side: float  # -1 if the file's tire is mirrored, else 1
    angle_sign: float  # -1 if the file's side force has the sign of its slip angle, else 1
    road_friction: float  # of the ground on which the file's forces hold
    low_speed: float  # m/s, below which the shifts fade
    has_rolling_resistance: int  # 1 if the file's holds
    carcass_along: Rows[Knot]  # N/m against the load
    carcass_across: Rows[Knot]
    bounds: Rows[RangeEnd]
    excursions: Rows[Excursion]
    state: MagicState
