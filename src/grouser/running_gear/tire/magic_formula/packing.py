"""A fitted tire on its wheel as the tables that its kernel uses, and the warnings that those gather."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grouser.numerics.curves import pack_curve
from grouser.numerics.structs import Array, Table
from grouser.running_gear.tire.magic_formula import tables
from grouser.running_gear.tire.magic_formula.fit import (
    CAMBER,
    ROAD_FRICTION,
    SLIP,
    SLIP_ANGLE,
    Limit,
    TireFit,
)
from grouser.running_gear.tire.magic_formula.stepping import shear_by_formula

_ROLLING_SLIP = (
    0.02  # of a wheel that only keeps its speed; a range that ends at zero slip is taken to hold this
)
# A tire is outside a range if it has been there for this long, in s, or for this share of a shorter run.
_NOTABLE_TIME, _NOTABLE_SHARE = 0.1, 0.2
_STEEPEST = 1.57  # rad


class PackedFit:
    """`side` is 1 on the left, -1 on the right, and 0 for a single wheel, which runs as the file has it.

    `carcass` is (n, 3): loads in N, and the stiffness in N/m along and across the wheel under each.
    """

    def __init__(
        self, fit: TireFit, name: str, side: int, carcass: Array, has_rolling_resistance: bool
    ) -> None:
        self.fit, self.name = fit, name
        self._state, self._excursions = Table(tables.MagicState), Table(tables.Excursion, len(fit.limits))
        formula = vars(fit.formula) | {
            "coefficients": Table(tables.Coefficients, **vars(fit.formula.coefficients))
        }
        bounds = [{"quantity": end.quantity, "sign": end.sign, "value": _watched(end)} for end in fit.limits]
        table = Table(
            tables.MagicTire,
            formula=Table(tables.MagicFormula, **formula),
            side=side * fit.side or 1,
            angle_sign=fit.angle_sign,
            road_friction=ROAD_FRICTION,
            low_speed=fit.low_speed,
            has_rolling_resistance=int(has_rolling_resistance),
            carcass_along=pack_curve(carcass[:, [0, 1]]),
            carcass_across=pack_curve(carcass[:, [0, 2]]),
            bounds=Table.of(tables.RangeEnd, bounds),
            excursions=self._excursions,
            state=self._state,
        )
        self.fields: dict[str, Any] = {"road_law": shear_by_formula, "road_data": table}  # of its `Tire`

    def start_run(self) -> None:
        self._state["time"] = self._excursions["time"] = self._excursions["farthest"] = 0.0

    def excursions(self) -> dict[Limit, float]:
        """Give the farthest value beyond each limit that the tire has notably passed."""
        notable = min(_NOTABLE_TIME, _NOTABLE_SHARE * self._state.item("time"))
        found = {}
        for limit, (time, beyond) in zip(self.fit.limits, self._excursions.slots.tolist(), strict=True):
            if time > notable:
                value = _watched(limit) + limit.sign * beyond
                if limit.quantity == CAMBER:
                    value = math.asin(np.clip(value, -1, 1))
                found[limit] = math.atan(value) if limit.quantity == SLIP_ANGLE else value
        return found


def _watched(limit: Limit) -> float:
    """Give a limit as the kernel meets its quantity."""
    if limit.quantity in (SLIP_ANGLE, CAMBER):
        angle = float(np.clip(limit.value, -_STEEPEST, _STEEPEST))
        return math.tan(angle) if limit.quantity == SLIP_ANGLE else math.sin(angle)
    return limit.sign * _ROLLING_SLIP if limit.quantity == SLIP and not limit.value else limit.value


def range_warnings(tires: Sequence[PackedFit]) -> list[str]:
    """Warn once of each limit of each file, and name the wheel that went farthest beyond it."""
    passed: dict[tuple[str, Limit], list[tuple[float, PackedFit]]] = {}
    for tire in tires:
        for limit, value in tire.excursions().items():
            passed.setdefault((tire.fit.name, limit), []).append((limit.sign * value, tire))
    warnings = []
    for (_, limit), cases in passed.items():
        value, tire = max(cases, key=lambda case: case[0])
        others = {1: "", 2: " and another wheel"}.get(len(cases), f" and {len(cases) - 1} other wheels")
        warnings.append(f"{tire.name}{others} reached {tire.fit.beyond(limit, limit.sign * value)}")
    return warnings
