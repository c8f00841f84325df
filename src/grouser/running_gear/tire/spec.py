"""A tire as a vehicle's file describes it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo, model_validator
from pydantic.functional_validators import ModelWrapValidatorHandler

from grouser.files.documents import Document, merged
from grouser.files.errors import Refusal
from grouser.files.series import Series, series
from grouser.files.specs import ONE_OR_MORE, DataFile, Inertia, Mass, Reading, Size, Spec, quantity, validate
from grouser.numerics.structs import Array

if TYPE_CHECKING:
    from grouser.running_gear.tire.magic_formula.fit import TireFit

_LEAST_PRESSURE = 1000.0  # Pa; a smaller number was meant in bar or kPa
_HIGHEST_LUGS = 0.4  # radii
_LONGEST_TRAIL = 0.4  # radii
_SPRING_KEYS, _DAMPER_KEYS = ("stiffness", "spring", "springs"), ("damping", "damper")
_GRIP_KEYS = ("rated_load", "side_grip", "sliding_grip", "trail")
# A property file settles the first of these, and gives defaults for the second.
_FITTED_KEYS = ("diameter", "slip_stiffness", "cornering_stiffness", "camber_stiffness", *_GRIP_KEYS)
_FILED_KEYS = ("width", *_SPRING_KEYS, *_DAMPER_KEYS, "pressure", "rolling_resistance", "relaxation_length")
_MODELS_OF_KEY = {
    **dict.fromkeys(
        ("file", *_SPRING_KEYS, *_DAMPER_KEYS, *_GRIP_KEYS, "pressure"), ("elastic", "table", "python")
    ),
    "table": ("table",),
    "soil_strength": ("table",),
    "function": ("python",),
    "shape_factor": ("elastic", "rigid"),
}


def laid_over(base: Document, over: Document) -> Document:
    """Lay one table of a tire over another. A new file, model, spring or damper drops the keys that it displaces."""
    displaced = {
        key for keys in (_SPRING_KEYS, _DAMPER_KEYS) if over.keys() & keys for key in keys
    } - over.keys()
    if "file" in over:
        displaced |= {*_FITTED_KEYS, *_FILED_KEYS}
    elif "diameter" in over and "width" in over:  # that is another tire
        displaced |= {"file", "pressure"} if "file" in base else set()
    if "model" in over:
        displaced |= {key for key, models in _MODELS_OF_KEY.items() if over["model"] not in models}
    is_one_curve = "spring" in over or str(over.get("stiffness", ""))[:1].isdigit()
    if is_one_curve and "file" not in base and (base | over).get("model", "elastic") == "elastic":
        displaced.add("pressure")
    return dict(merged({key: value for key, value in base.items() if key not in displaced}, over))


def _check_pressure(pressure: float) -> float:
    if pressure < _LEAST_PRESSURE:
        raise Refusal(f'this is only {pressure:g} Pa; give it with its unit, as in "4.5 bar"')
    return pressure


def _check_spring(curve: Series) -> Series:
    points = curve.points if curve.points[0, 0] == 0 else np.vstack([[0.0, 0.0], curve.points])
    if curve.is_constant or points[0, 1] != 0 or (np.diff(points, axis=0) <= 0).any():
        raise Refusal("give pairs of deflection and load that both rise from zero, or a two-column file")
    return Series(points, curve.x_unit)


def _check_damper(curve: Series) -> Series:
    """Check the damper's curve, and mirror one that is given for compression only."""
    points = curve.points
    if points[0, 0] >= 0:
        points = points[points[:, 0] > 0]
        points = np.vstack([-points[::-1], [0.0, 0.0], points])
    is_sound = (
        points[-1, 0] > 0 and abs(np.interp(0, *points.T)) < 1e-9 and (np.diff(points[:, 1]) >= 0).all()
    )
    if curve.is_constant or not is_sound or (curve.points[0, 0] == 0 and curve.points[0, 1] != 0):
        raise Refusal("give pairs of deflection rate and a force that rises with it and is zero at rest")
    return Series(points, curve.x_unit)


Pressure = Annotated[float, quantity("Pa", above=0), AfterValidator(_check_pressure)]
Spring = Annotated[Series, series(("m",), "N"), AfterValidator(_check_spring)]


class InflatedSpring(Spec):
    pressure: Pressure  # of inflation
    spring: Spring  # load against deflection at that pressure


class LugSpec(Spec):
    height: Size  # above the floor of the grooves, or above a wheel's rim
    # of the tread's area that their tips cover; default: 0.4, or 0.05 for the blades of a rigid wheel
    share: Annotated[float, quantity("", above=0, most=0.95)] | None = None


class _FileKeys(Spec):
    """The keys that are needed to read a tire's property file."""

    file: DataFile
    pressure: Pressure | None = None


def _keys_from(fit: "TireFit", given: Document, path: Path) -> Document:
    """Give the keys that a property file stands for, where they are not given."""
    for key in _FITTED_KEYS:
        if key in given:
            raise Refusal(f"{path.name} settles this; remove it, or change that file", (key,))
    keys: Document = {"diameter": 2 * fit.formula.radius}
    if "width" not in given:
        if fit.width is None:
            raise Refusal(f"{path.name} has no WIDTH; add that, or give width", ("file",))
        keys["width"] = fit.width
    if not given.keys() & _SPRING_KEYS:
        if fit.spring is None:
            raise Refusal(
                f"{path.name} has neither a VERTICAL_STIFFNESS nor a [DEFLECTION_LOAD_CURVE]; "
                "add one, or give stiffness",
                ("file",),
            )
        keys["spring"] = fit.spring.tolist()
    if fit.damping and not given.keys() & _DAMPER_KEYS:
        keys["damping"] = fit.damping
    return keys


class TireSpec(Spec):
    # a Magic Formula property file (.tir), which gives the size, the spring and the forces on firm ground
    file: DataFile | None = None
    diameter: Size  # unloaded, over the tips of any lugs; not with a `file`
    width: Size  # of the tread; a `file` gives it
    mass: Mass  # with its rim
    spin_inertia: Inertia | None = None  # with its rim; default: for a radius of gyration of 0.7 radii
    lugs: LugSpec | None = None  # which shear and dig soil; default: a smooth tread
    model: Literal["elastic", "rigid", "table", "python"] = "elastic"  # on soil
    table: DataFile | None = None  # the family of characteristics of the model `table`
    function: str | None = None  # of the model `python`: one marked with `@grouser.tire_model`
    # on the table's own scale; default: the soil's pressure at 100 mm of sinkage
    soil_strength: Annotated[float, quantity("Pa", above=0)] | None = None
    # on fresh soil: the exact integral, 1 - n/3 or 1/(1 + n/2)
    shape_factor: Literal["exact", "bekker", "schmid"] = "exact"
    # of inflation; curves are interpolated linearly, and a pressure outside them is refused
    pressure: Pressure | None = None
    # on a road; or give `spring` or `springs`
    stiffness: Annotated[Series, series(("Pa",), "N/m")] | None = None
    spring: Spring | None = None  # load against deflection on a road
    # such a curve for each of several pressures
    springs: Annotated[list[InflatedSpring], ONE_OR_MORE, Field(min_length=1, max_length=100)] | None = None
    # or give `damper`; default: 5% of critical
    damping: Annotated[float, quantity("N s/m", least=0)] | None = None
    # force against the rate of deflection
    damper: Annotated[Series, series(("m/s",), "N"), AfterValidator(_check_damper)] | None = None
    contact: Literal["enveloping", "ring", "point"] = "enveloping"  # with firm ground
    # the tire's own, on any ground; default: 0.015, or 0 for a rigid wheel
    rolling_resistance: Annotated[float, quantity("", least=0, most=0.5)] | None = None
    # at which the next two and the ground's friction hold; default: that which deflects it by 8% of its radius
    rated_load: Annotated[float, quantity("N", above=0)] | None = None
    # force over load, for a unit of slip
    slip_stiffness: Annotated[float, quantity("", least=0.5, most=100)] = 10.0
    # force over load, for a radian of slip angle; default: 8.5, or 6 without the effect `tire_grip`
    cornering_stiffness: Annotated[float, quantity("", least=0.5, most=100)] | None = None
    # force over load, for a radian of camber
    camber_stiffness: Annotated[float, quantity("", least=0, most=5)] = 0.6
    # the peak friction across the wheel, over that along it, at well over 4 m/s; default: 0.88 for a rated load of up
    # to 7 kN, falling to 0.8 at 17 kN
    side_grip: Annotated[float, quantity("", least=0.3, most=1.5)] | None = None
    # the friction towards which it falls as the tire slides fast, over the peak along the wheel
    sliding_grip: Annotated[float, quantity("", least=0.3, most=1)] = 0.8
    # by which the side force acts behind the wheel's centre, under the rated load; default: 0.08 radii
    trail: Annotated[float, quantity("m", least=0)] | None = None
    relaxation_length: Size | None = None  # over which those forces build up; default: half the radius

    _fit: "TireFit | None" = None

    @model_validator(mode="wrap")
    @classmethod
    def _read_file(cls, data: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        if not isinstance(data, dict) or "file" not in data:
            return handler(data)
        from grouser.running_gear.tire.magic_formula.reading import read_fit

        if data.get("model") == "rigid":
            raise Refusal("this has no effect on the model 'rigid'; remove it", ("file",))
        reading: Reading = info.context  # type: ignore[assignment]
        keys = validate(_FileKeys, {key: data[key] for key in _FileKeys.model_fields if key in data}, reading)
        try:
            fit = read_fit(keys.file, keys.pressure)
        except Refusal:
            if data.get("model", "elastic") == "elastic" and "springs" not in data:
                raise
            fit = read_fit(keys.file)  # the pressure serves the model on soil, or chooses a spring
        spec = handler(data | _keys_from(fit, data, keys.file))
        spec._fit = fit
        return spec

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, model in (("table", "table"), ("function", "python")):
            if self.model == model and getattr(self, key) is None:
                raise Refusal(f"this is missing; the model '{model}' needs it", (key,))
        self._refuse_idle_keys()
        springs = [key for key in _SPRING_KEYS if getattr(self, key)]
        if self.model != "rigid" and len(springs) != 1:
            raise Refusal(
                "give one of stiffness, spring and springs, for the tire on a road", tuple(springs[1:2])
            )
        if self.damping is not None and self.damper:
            raise Refusal("give either damping or damper", ("damper",))
        if self.stiffness and self.stiffness.points[:, 1].min() <= 0:
            raise Refusal("it must be above 0 N/m", ("stiffness",))
        if self.springs and (np.diff([curve.pressure for curve in self.springs]) <= 0).any():
            raise Refusal("the pressures must rise; sort the curves and remove repeats", ("springs",))
        if self.lugs and self.lugs.height > _HIGHEST_LUGS * self.radius:
            raise Refusal(
                f"lugs may be at most {_HIGHEST_LUGS * self.radius:.3g} m high on a diameter of {self.diameter:.3g} m, "
                'which includes them; give the height with its unit, as in "25 mm"',
                ("lugs", "height"),
            )
        if self.trail and self.trail > _LONGEST_TRAIL * self.radius:
            raise Refusal(
                f"a trail lies within the contact, so it may be at most {_LONGEST_TRAIL * self.radius:.3g} m; "
                'give it with its unit, as in "40 mm"',
                ("trail",),
            )
        self._check_pressure()
        return self

    def _refuse_idle_keys(self) -> None:
        for key, models in _MODELS_OF_KEY.items():
            if key in self.model_fields_set and self.model not in models:
                raise Refusal(f"this has no effect on the model '{self.model}'; remove it", (key,))

    def _check_pressure(self) -> None:
        known = [curve.pressure for curve in self.springs or ()]
        if self.stiffness and not self.stiffness.is_constant:
            known = self.stiffness.points[:, 0].tolist()
        if self.pressure is None:
            if known or self.model == "table":
                raise Refusal("this is missing; it chooses between the tire's curves", ("pressure",))
        elif known and not known[0] <= self.pressure <= known[-1]:
            span = f"{known[0] / 1e5:g} to {known[-1] / 1e5:g} bar"
            raise Refusal(
                f"the tire's curves run from {span}; stay within them, or add a curve", ("pressure",)
            )
        elif not known and self.model == "elastic" and not self.file:
            raise Refusal(
                "this has no effect on one curve; remove it, or give springs by pressure", ("pressure",)
            )

    @property
    def fit(self) -> "TireFit | None":
        """What its property file holds."""
        return self._fit

    @property
    def radius(self) -> float:
        return self.diameter / 2

    def road_curve(self) -> Array | None:
        """Give (n, 2) points of load against deflection at the tire's pressure, or None for a rigid wheel."""
        if self.stiffness:
            return np.array(
                [[0.0, 0.0], [self.radius, self.radius * self.stiffness.at(self.pressure or 0.0)]]
            )
        if not self.springs:
            return self.spring.points if self.spring else None
        pressures = [curve.pressure for curve in self.springs]
        weights = [float(np.interp(self.pressure or 0.0, pressures, unit)) for unit in np.eye(len(pressures))]
        used = [(w, curve.spring) for w, curve in zip(weights, self.springs, strict=True) if w]
        end = min(spring.points[-1, 0] for _, spring in used)
        knots = np.unique(np.minimum(np.concatenate([spring.points[:, 0] for _, spring in used]), end))
        return np.column_stack([knots, sum(w * np.interp(knots, *spring.points.T) for w, spring in used)])
