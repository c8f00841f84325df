"""A vehicle on tires, whose axles are all driven."""

import math
from typing import Annotated, Literal

import numpy as np

from grouser.files.errors import Refusal
from grouser.files.specs import Size, whole
from grouser.numerics.constants import GRAVITY
from grouser.vehicle.importers.data_sheet.sheet import (
    DataSheet,
    DataSheetSpec,
    body_shape,
    rough,
    rough_lengths,
    stated,
)
from grouser.vehicle.importers.writing import TomlTable

# The estimates follow the library's truck of 5.7 t. Sizes go with the cube root of a mass in kg.
_WHEELBASE = 0.185  # m, of the whole mass
_DIAMETER = 0.089  # m, of the mass on one wheel
_TIRE_MASS = 0.06  # of the mass on one wheel
_DEFLECTION = 0.05  # of a tire's radius, at rest
_WIDEST_GAUGE = 2.4  # m, unless the vehicle would then be narrow for its length
_HEAVIEST_ON = {2: 14_000.0, 3: 24_000.0}  # kg, for each number of axles
_LIGHTEST_CAR = 200.0  # kg; what is lighter is taken for an unsprung, skid-steered robot


class WheeledSheetSpec(DataSheetSpec):
    wheelbase: Size | None = None  # from the first axle to the last
    # between the axles of the rear group and of the front one, which has half of them or fewer; default: all evenly
    tandem: Size | None = None
    gauge: Size | None = None  # between the middles of an axle's tires
    axles: Annotated[int, whole(2, 6)] | None = None
    tire_diameter: Size | None = None
    tire_width: Size | None = None
    steering: Literal["ackermann", "skid"] | None = None
    suspension: Literal["independent-axle", "rigid-axle", "unsprung-axle"] | None = None


def wheeled_file(sheet: DataSheet) -> str:
    mass = sheet.spec.mass
    count = sheet.figure("axles", next((n for n, most in _HEAVIEST_ON.items() if mass <= most), 4))
    is_skid = sheet.figure("steering", "ackermann" if mass >= _LIGHTEST_CAR else "skid") == "skid"
    usual = _WHEELBASE * mass ** (1 / 3)
    # Skid steering needs a vehicle that is hardly longer than it is wide.
    base = sheet.size("wheelbase", 0.7 * usual if is_skid else usual, 0.3 * usual, 3 * usual)
    usual_gauge = base if is_skid else max(min(0.6 * base, _WIDEST_GAUGE), 0.4 * base)
    gauge = sheet.size("gauge", usual_gauge, 0.12 * base, 3 * base)
    share, spacing = mass / (2 * count), base / (count - 1)
    if sheet.figure("tandem", None) is not None:
        if count == 2:
            raise Refusal("two axles have no tandem; leave this empty, or give more axles", ("tandem",))
        spacing = sheet.size("tandem", spacing, 0.2 * spacing, spacing)
    front, rear = np.arange(count // 2), np.arange(count - count // 2)[::-1]
    places = [*(base / 2 - spacing * front), *(spacing * rear - base / 2)]
    usual_tire = max(_DIAMETER * share ** (1 / 3), 0.5 * spacing if is_skid else 0.0)
    diameter = sheet.size("tire_diameter", min(usual_tire, 0.9 * spacing), 0.06 * spacing, spacing)
    tread = sheet.size("tire_width", 0.33 * diameter, 0.05 * diameter, min(1.2 * diameter, 0.6 * gauge))

    description = f"{2 * count}x{2 * count} on tires"
    top = sheet.top(
        description, "midway between the first and the last axle", 14.0 * mass * math.sqrt(min(base, 3.3))
    )
    steering = TomlTable("[steering]")
    steering.add("kind", sheet.figures["steering"])
    if not is_skid:
        steering.add("max_angle", "30 deg", estimated=True)
    tire = TomlTable("[wheels.tire]", "For all wheels.")
    sheet.state(tire, "diameter", stated(diameter, "m"), "tire_diameter")
    sheet.state(tire, "width", stated(tread, "m"), "tire_width")
    tire.add("mass", rough(_TIRE_MASS * share, "kg"), estimated="with its rim")
    stiffness = share * GRAVITY / (_DEFLECTION * diameter / 2)
    tire.add(
        "stiffness", rough(stiffness, "N/m"), estimated=f"for a deflection of {_DEFLECTION:.0%} of its radius"
    )
    hull, shape = _hull(places, gauge, diameter, tread)
    return sheet.finished([top, hull, shape, steering, tire, *_axles(sheet, places)], hull)


def _hull(places: list[float], gauge: float, diameter: float, tread: float) -> tuple[TomlTable, TomlTable]:
    """The centre of gravity lies where all axles carry the same load."""
    base, middle = places[0] - places[-1], float(np.mean(places))
    half, belly = base / 2 + 0.65 * diameter, -0.1 * diameter
    height = max(0.9 * diameter, min(0.42 * base, 0.8 * gauge))
    chin, nose, roof = half - 0.4 * diameter, belly + 0.45 * diameter, belly + height
    hull = TomlTable("[hull]")
    hull.add("centre", rough_lengths([middle, 0.0, belly + 0.4 * height]), estimated=True)
    hull.add("size", rough_lengths([2 * half, gauge + tread, height]), estimated="as a box, for the inertia")
    brow = (half, (nose + roof) / 2)
    outline = [
        (-chin, belly),
        (chin, belly),
        (half, nose),
        brow,
        (0.5 * half, roof),
        (-half, roof),
        (-half, nose),
    ]
    return hull, body_shape(outline, gauge - 1.3 * tread)


def _axles(sheet: DataSheet, places: list[float]) -> list[TomlTable]:
    base, count = sheet.figures["wheelbase"], sheet.figures["axles"]
    is_light = sheet.spec.mass < _LIGHTEST_CAR
    component = sheet.figure("suspension", "unsprung-axle" if is_light else "independent-axle")
    axles = []
    for number, x in enumerate(places):
        axle = TomlTable("[[wheels.axles]]", "" if number else "The axles, from the front.")
        axle.add("component", component)
        sheet.state(axle, "x", stated(float(x), "m", 5), "wheelbase", *("tandem",) * (0 < number < count - 1))
        axle.add("z", "0 m")
        sheet.state(axle, "gauge", stated(sheet.figures["gauge"], "m"), "gauge")
        if sheet.figures["steering"] == "ackermann" and number < count // 2:
            axle.add("steered", True)
        if component != "unsprung-axle":
            axle.add("frequency", rough(1.5 * math.sqrt(max(3.3 / base, 1.0)), "Hz"), estimated=True)
        axles.append(axle)
    return axles
