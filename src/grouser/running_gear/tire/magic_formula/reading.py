"""Reading a tire property file as a fitted tire, and judging whether it makes sense."""

import functools
import math
import typing
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from grouser.files import limits
from grouser.files.cautions import warn
from grouser.files.errors import Refusal, shown
from grouser.files.text import decoded, read_bytes
from grouser.numerics.structs import Array
from grouser.running_gear.tire.magic_formula import fit
from grouser.running_gear.tire.magic_formula.fit import Limit, Relaxation, TireFit
from grouser.running_gear.tire.magic_formula.formula import OperatingPoint, pure_across, pure_along
from grouser.running_gear.tire.magic_formula.property_file import PropertyFile
from grouser.running_gear.tire.magic_formula.tables import Coefficients, MagicFormula

_VERSIONS = {5: "5.2", 6: "5.2", 21: "5.2", 52: "5.2", 61: "6.1", 62: "6.1"}  # by FITTYP
_FORMATS = ("PAC2002", "MF_05", "MF_52", "MF52")  # that mean 5.2 by themselves
_OPEN_FORMATS = (
    "",
    "USER",
    "MF-TYRE",
    "MF_TYRE",
    "SWIFT-TYRE",
    "MF-SWIFT",
    "MF_06",
    "MF_61",
    "MF61",
    "MF_62",
)
_OTHER_MODELS = (
    "PAC89",
    "PAC94",
    "TIME",
    "MC",
    "FIALA",
    "UATIRE",
    "FTIRE",
    "5.2.1",
)  # parts of their formats
_NEEDED = ("PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1", "PKY2")
_EXPONENTS = ("pkx3", "qsy7", "qsy8")
_LARGEST_COEFFICIENT = 1e7
_OTHER_NAMES = {
    "PPZ1": "QPZ1",
    "PPMX1": "QPX1",
    "PFZ1": "QPFZ1",
    "Q_FZ1": "QFZ1",
    "Q_FZ2": "QFZ2",
}  # of PAC2002
_OTHER_NAMES |= {"Q_RE0": "QRE0", "INFLPRES": "IP", "NOMPRES": "IP_NOM"}
# These are read elsewhere, or belong to the belt's dynamics and to turn slip, which the manual says are left out.
_NOT_OF_FORMULA = "LFZO LSGKP LSGAL LGYR LMP PTX1 PTX2 PTX3 PTY1 PTY2 QTZ1 MBELT QPZ1 QPX1"
_FORMULA_SECTIONS = ("SCALING", "LONGITUDINAL", "LATERAL", "ALIGNING", "OVERTURNING", "ROLLING")
_LOPSIDED = "rhx1 qsx1 pey3 phy1 phy2 pvy1 pvy2 rby3 rvy1 rvy2 qbz4 qdz3 qdz6 qdz7 qez4 qhz1 qhz2 ssz1"
_RANGES = {fit.LOAD: "FZ", fit.SLIP: "KPU", fit.SLIP_ANGLE: "ALP", fit.CAMBER: "CAM"}
_SMALLEST, _LARGEST = 0.01, 3.0  # m, of a radius
_NOTHING = 1e-3  # in SI; less than any radius, load or scaling factor that the formula divides by
_LEAST_LEFT = 0.25  # of a friction or a stiffness at the nominal load; a fit that has lost more has run away
_MOST_EXTRAPOLATED = 2.0  # times FZMAX
_MOST_LOAD = 10.0  # times the nominal load
_MOST_CAMBER = 0.3  # rad, unless the file was fitted further
_USUAL_SPEED = 16.7  # m/s, of a test rig


def read_fit(path: Path, pressure: float | None = None) -> TireFit:
    """Read a tire at a pressure in Pa, or at its file's own. A pressure that it cannot take is a `Refusal`."""
    tire = _fit_of(path, read_bytes(path, limits.TIRE_FILE_BYTES), pressure)
    for caution in tire.cautions:
        warn(caution)
    return tire


@functools.lru_cache(maxsize=8)  # each wheel of a vehicle asks
def _fit_of(path: Path, content: bytes, pressure: float | None) -> TireFit:
    return _Reader(PropertyFile(path, decoded(content, path))).fit(pressure)


class _Reader:
    def __init__(self, file: PropertyFile) -> None:
        self._file, self._name = file, file.path.name
        self._cautions: list[str] = []

    def fit(self, pressure: float | None) -> TireFit:
        file, speed = self._file, self._file.length / self._file.time
        version = self._version()
        if file.missing_units:
            self._caution(f"[UNITS] gives no {' or '.join(file.missing_units)}, so the file is read in SI.")
        radius = self._positive("UNLOADED_RADIUS", file.length)
        if not _SMALLEST <= radius <= _LARGEST:
            raise file.error("UNLOADED_RADIUS", f"this is {radius:g} m; check it, and LENGTH in [UNITS]")
        nominal_load, stated = self._positive("FNOMIN", file.force), list(self._limits())
        coefficients = self._coefficients()
        cambers = [abs(limit.value) for limit in stated if limit.quantity == fit.CAMBER]
        fields = SimpleNamespace(
            coefficients=coefficients,
            is_61=int(version == "6.1"),
            has_ellipse=int(
                file.word("FE_METHOD") == "YES"
                or not coefficients.rbx1 * coefficients.rcx1 * coefficients.rby1 * coefficients.rcy1
            ),
            radius=radius,
            nominal_load=nominal_load,
            scaled_load=nominal_load * self._positive("LFZO", default=1.0),
            pressure_change=self._pressure_change(pressure),
            test_speed=max(abs(file.number("LONGVL", unit=speed)) or _USUAL_SPEED, 0.01),
            most_camber=math.sin(min(max([_MOST_CAMBER, *cambers]), 1.0)),
        )
        formula = typing.cast(MagicFormula, fields)
        angle_sign = self._check_signs(formula)
        most_stated = min((limit.value for limit in stated if limit.key == "FZMAX"), default=math.inf)
        soundest = _soundest_load(formula, _MOST_EXTRAPOLATED * most_stated)
        fields.most_load = soundest.value
        width = file.number("WIDTH", unit=file.length)
        if width and not 0.01 * radius < width < 5 * radius:
            raise file.error(
                "WIDTH", f"this is {width:g} m on a radius of {radius:g} m; check both, and [UNITS]"
            )
        damping = file.number("VERTICAL_DAMPING", unit=file.force / speed)
        if damping < 0:
            raise file.error("VERTICAL_DAMPING", "it must not be negative")
        spring = self._spring(formula)
        return TireFit(
            name=self._name,
            version=version,
            formula=formula,
            width=width or None,
            spring=spring,
            damping=damping or None,
            side=self._side(),
            angle_sign=angle_sign,
            low_speed=abs(file.number("VXLOW", unit=speed)) or 1.0,
            radius_terms=self._radius_terms(formula, spring),
            relaxation=self._relaxation(formula),
            limits=(*stated, soundest),
            cautions=tuple(self._cautions),
            notes=tuple(self._notes()),
        )

    def _caution(self, text: str) -> None:
        self._cautions.append(f"In {self._name}, {text}")

    def _number(self, key: str, default: float = 0.0, unit: float = 1.0) -> float:
        return self._file.number(key, self._file.number(_OTHER_NAMES.get(key, ""), default, unit), unit)

    def _positive(self, key: str, unit: float = 1.0, default: float = math.nan) -> float:
        value = self._file.number(key, default, unit)
        if not value > _NOTHING:
            raise self._file.error(
                key, "this is missing; add it" if math.isnan(value) else f"it must be above {_NOTHING:g}"
            )
        return value

    def _version(self) -> str:
        file, known = self._file, "Grouser reads PAC2002 and the Magic Formula 5.2 and 6.1"
        kind, number = file.word("PROPERTY_FILE_FORMAT"), file.number("FITTYP", math.nan)
        is_known = kind in (*_FORMATS, *_OPEN_FORMATS)
        if not is_known and (math.isnan(number) or any(model in kind for model in _OTHER_MODELS)):
            raise file.error(
                "PROPERTY_FILE_FORMAT", f"this model is not known; {known}, so export it as one of those"
            )
        if math.isnan(number) and kind in _FORMATS:
            number = 6
        if number not in _VERSIONS:
            problem = "this is missing" if math.isnan(number) else "this version is not known"
            raise file.error("FITTYP", f"{problem}; {known}, whose FITTYP is 5, 6, 21 or 61")
        if not is_known:
            self._caution(
                f"PROPERTY_FILE_FORMAT = {shown(kind)} is not known, so FITTYP alone chose the equations."
            )
        if number == 62:
            self._caution("FITTYP = 62 is read as 6.1, without the terms that 6.2 adds to the tire's spring.")
        if (mode := abs(file.number("USE_MODE", 4.0))) % 10 < 4:
            self._caution(f"USE_MODE = {mode:g} leaves some forces out or uncombined. All are combined here.")
        return _VERSIONS[int(number)]

    def _coefficients(self) -> SimpleNamespace:
        file = self._file
        values = {name: self._number(name.upper(), float(name[0] == "l")) for name in Coefficients.fields}
        for name, value in values.items():
            if abs(value) > (most := 20 if name in _EXPONENTS else _LARGEST_COEFFICIENT):
                raise file.error(name.upper(), f"no tire has this; it must lie within {most:g} of zero")
        for key in _NEEDED:
            if not values[key.lower()]:
                raise file.error(
                    key, "the tire has no force without this; give a file with all its coefficients"
                )
        for key in ("LCX", "LMUX", "LKX", "LCY", "LMUY", "LKY"):
            self._positive(key, default=1.0)
        for key, scale in (("PCX1", "lcx"), ("PCY1", "lcy")):
            if not 0.1 <= abs(values[key.lower()] * values[scale]) <= 5:
                raise file.error(
                    key, "with its scaling, a shape factor must be from 0.1 to 5; it is usually 1 to 2"
                )
        values["pky4"] = values["pky4"] or 2.0
        if not file.word("QSY7"):
            values["qsy7"] = 1.0
        if file.word("TYRESIDE") == "SYMMETRIC":
            values |= dict.fromkeys(_LOPSIDED.split(), 0.0)
        if lacking := [key for key in ("QBZ1", "QCZ1", "QDZ1") if not values[key.lower()]]:
            self._caution(f"{lacking[0]} is missing or 0, so the aligning moment is not that of a real tire.")
        known = {*map(str.upper, values), *_NOT_OF_FORMULA.split()}
        unused = [
            key
            for key, entries in file.entries.items()
            if key not in known
            and entries[0].section.removesuffix("_COEFFICIENTS") in _FORMULA_SECTIONS
            and file.number(key) != float(key[0] == "L" and key != "LMUV")
        ]
        if unused:
            self._caution(
                f"no equation here uses {', '.join(key[:20] for key in unused[:10])}. Check the spelling."
            )
        return SimpleNamespace(**values)

    def _check_signs(self, formula: MagicFormula) -> int:
        """Refuse a tire that no wheel could run on, and give the sign of its slip angle against that of ISO 8855."""
        at = OperatingPoint(formula.scaled_load, 0.0, 0.0, 0.0, 1.0, 1.0)
        along, across = pure_along(formula, at), pure_across(formula, at, 0.0)
        for key, what, value, least, most in (
            ("PDX1", "friction", abs(along.peak), 0.01, 5),
            ("PDY1", "friction", abs(across.peak), 0.01, 5),
            ("PKX1", "slip stiffness", along.stiffness, 0.1, 500),
            ("PKY1", "cornering stiffness", abs(across.stiffness), 0.5, 500),
        ):
            if not least <= value / at.load <= most:
                problem = f"with its scaling this gives a {what} of {value / at.load:.3g} times the load"
                raise self._file.error(
                    key, f"{problem}; it must be from {least} to {most}, with angles in rad"
                )
        if across.stiffness < 0:
            return 1
        self._caution(
            "PKY1 gives the side force the sign of the slip angle, so the axes are not those of ISO 8855. "
            "A wheel takes the slip angle to be reversed, and the camber not."
        )
        return -1

    def _side(self) -> int:
        side = self._file.word("TYRESIDE")
        if side not in ("", "LEFT", "RIGHT", "UNKNOWN", "SYMMETRIC"):
            raise self._file.error("TYRESIDE", "choose 'LEFT', 'RIGHT', 'SYMMETRIC' or 'UNKNOWN'")
        return -1 if (side == "RIGHT") != (self._file.number("USE_MODE") < 0) else 1

    def _limits(self) -> Iterator[Limit]:
        file = self._file
        for quantity, stem in _RANGES.items():
            unit = {fit.LOAD: file.force, fit.SLIP: 1.0}.get(quantity, file.angle)
            low, high = file.number(f"{stem}MIN", -math.inf, unit), file.number(f"{stem}MAX", math.inf, unit)
            if low > high or (quantity == fit.LOAD and high < 0):
                raise file.error(f"{stem}MAX", f"this is below {stem}MIN, or negative; correct the range")
            ends = Limit(f"{stem}MIN", quantity, -1, low), Limit(f"{stem}MAX", quantity, 1, high)
            if low or high:  # two zeros stand for no range
                yield from (
                    end for end in ends if math.isfinite(end.value) and (end.value or quantity != fit.LOAD)
                )

    def _pressure_change(self, asked: float | None) -> float:
        unit = self._file.pressure
        nominal = self._number("NOMPRES", unit=unit)
        if asked is not None and not nominal > 0:
            raise Refusal(
                f"{self._name} has no NOMPRES, so it holds for one pressure only; remove this", ("pressure",)
            )
        if not nominal > 0:
            return 0.0
        pressure = asked or self._number("INFLPRES", unit=unit) or nominal
        if not 0.1 <= pressure / nominal <= 10:
            problem = f"this is {pressure / nominal:.3g} times the NOMPRES of {nominal / 1e5:.3g} bar; check the units"
            raise Refusal(problem, ("pressure",)) if asked else self._file.error("INFLPRES", problem)
        for key, sign in (("PRESMIN", -1), ("PRESMAX", 1)):
            if (bound := self._number(key, unit=unit)) and sign * (pressure - bound) > 1e-9 * bound:
                self._caution(
                    f"{key} is {bound / 1e5:.3g} bar, so the forces at {pressure / 1e5:.3g} bar are extrapolated."
                )
        return pressure / nominal - 1

    def _spring(self, formula: MagicFormula) -> Array | None:
        file, radius, nominal = self._file, formula.radius, formula.nominal_load
        rate, key = file.force / file.length, "[DEFLECTION_LOAD_CURVE]"
        spring = file.load_curve(key.strip("[]"))
        if spring is None:
            key, square = "VERTICAL_STIFFNESS", max(self._number("Q_FZ2"), 0.0)
            slope = file.number(key, unit=rate) * radius / nominal  # at the nominal load
            linear = self._number("Q_FZ1") or math.sqrt(max(slope * abs(slope) - 4 * square, 0.0))
            if slope < 0 or (slope and linear <= 0):
                raise file.error(key, "it must be above 0, and leave room for any Q_FZ2")
            if linear <= 0:
                return None
            shares = np.linspace(0, 0.5, 51 if square else 2)
            spring = np.column_stack([radius * shares, nominal * shares * (linear + square * shares)])
        elif not spring[1, 1]:
            raise file.error(
                key, "the load must rise from the first deflection on; remove the rows without one"
            )
        spring[:, 1] *= max(1 + self._number("PFZ1") * formula.pressure_change, 0.05)
        if spring[1, 1] / spring[1, 0] * radius < 0.1 * formula.scaled_load:
            raise file.error(
                key, "the nominal load would press this spring flat; check FNOMIN, this and [UNITS]"
            )

        rim, stiffness = file.number("RIM_RADIUS", unit=file.length), file.number("BOTTOM_STIFF", unit=rate)
        bottom, free = (
            file.load_curve("BOTTOMING_CURVE"),
            radius - rim - file.number("BOTTOM_OFFST", unit=file.length),
        )
        if bottom is None and rim > 0 and stiffness > 0 and 0 < free < radius:
            bottom = np.array([[0.0, 0.0], [free, 0.0], [radius, stiffness * (radius - free)]])
        if bottom is None:
            return spring
        knots = np.unique(np.round(np.concatenate([spring[:, 0], bottom[:, 0]]), 9))
        return np.column_stack([knots, _extended(spring, knots) + _extended(bottom, knots)])

    def _radius_terms(self, formula: MagicFormula, spring: Array | None) -> tuple[float, float, float, float]:
        file, free = self._file, formula.radius * (self._number("Q_RE0") or 1.0)
        stiffness = file.number("VERTICAL_STIFFNESS", unit=file.force / file.length)
        stiffness *= max(1 + self._number("PFZ1") * formula.pressure_change, 0.05)
        if stiffness > 0:
            give = formula.nominal_load / stiffness
        else:
            give = 0.0 if spring is None else float(np.interp(formula.nominal_load, *spring.T[::-1]))
        if not 0.9 < free / formula.radius < 1.1:
            raise file.error("Q_RE0", "the free radius over UNLOADED_RADIUS must be near 1")
        for key in ("DREFF", "FREFF"):
            if abs(file.number(key)) > 3:
                raise file.error(
                    key, "the rolling radius would lose over three times the deflection; correct this"
                )
        return free, file.number("BREFF"), give * file.number("DREFF"), give * file.number("FREFF")

    def _relaxation(self, formula: MagicFormula) -> Relaxation:
        number, rate = self._file.number, self._file.force / self._file.length

        def carcass(key: str, stem: str) -> tuple[float, float, float]:
            size = number(key, unit=rate) * (1 + number(f"{stem}3") * formula.pressure_change) * formula.is_61
            return size, size * number(f"{stem}1"), size * number(f"{stem}2")

        along, across = number("LSGKP", 1.0), number("LSGAL", 1.0) * number("LFZO", 1.0)
        return Relaxation(
            carcass("LONGITUDINAL_STIFFNESS", "PCFX"),
            carcass("LATERAL_STIFFNESS", "PCFY"),
            (along * number("PTX1"), along * number("PTX2"), number("PTX3")),
            (across * number("PTY1"), number("PTY2")),
        )

    def _notes(self) -> Iterator[str]:
        lines = [section.line for section in self._file.sections if section.name == "DEFLECTION_LOAD_CURVE"]
        if len(lines) > 1:
            yield f"[DEFLECTION_LOAD_CURVE] stands {len(lines)} times. The first, at line {lines[0]}, is the spring."


def _extended(curve: Array, x: Array) -> Array:
    """Read a curve that runs straight on past its end."""
    run, rise = curve[-1] - curve[-2]
    return np.asarray(np.interp(x, *curve.T) + np.maximum(x - curve[-1, 0], 0) * rise / run)


def _soundest_load(formula: MagicFormula, most: float) -> Limit:
    """Find the load up to which the fit keeps a fair part of its frictions and stiffnesses.

    They are polynomials in the load, so many a file loses them, or turns their signs, even within its stated range.
    """

    def measures(load: float) -> Array:
        at = OperatingPoint(load, 0.0, 0.0, 0.0, 1.0, 1.0)
        try:
            along, across = pure_along(formula, at), pure_across(formula, at, 0.0)
        except OverflowError:
            return np.zeros(4)
        return np.array([along.peak / load, across.peak / load, along.stiffness / load, across.stiffness])

    keys = ("PDX1 and PDX2", "PDY1 and PDY2", "PKX1 to PKX3", "PKY1 to PKY4")
    sound = formula.scaled_load
    nominal, most = measures(sound), max(sound, min(most, _MOST_LOAD * max(sound, formula.nominal_load)))
    for load in np.geomspace(sound, most, 100).tolist():
        for key, left in zip(keys, measures(load) / nominal, strict=True):
            if left < _LEAST_LEFT:
                return Limit(f"the coefficients {key}", fit.LOAD, 1, sound, is_stated=False)
        sound = load
    return Limit("the coefficients", fit.LOAD, 1, sound, is_stated=False)
