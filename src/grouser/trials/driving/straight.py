"""Driving straight ahead."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, model_validator

from grouser.driveline.controls import PEDALS
from grouser.engine.audit.speeds import speed_warnings, table_warnings
from grouser.engine.model import Model
from grouser.engine.settings import FASTEST
from grouser.engine.setup import Setup
from grouser.files.errors import Refusal
from grouser.files.series import Series, series
from grouser.files.specs import Size
from grouser.numerics.channels import Values, last_half, steady
from grouser.numerics.figures import Figures
from grouser.recording.finishing import UNTIL_DURATION
from grouser.recording.running import RunPlan
from grouser.trials.commanded import Commanded
from grouser.trials.measures.comfort import Comfort, choose_point
from grouser.trials.measures.ride_figures import is_all_ripple, ride_figures, ripple_warnings
from grouser.trials.trial import Curves, RunTime, Trial

_DEFAULT_SPEED = 2.0  # m/s
_PIVOT_THROTTLE = 0.5
_DEFAULT_DURATION = 10.0  # s
_NOTABLE_YAW = 0.1  # rad; the sides then shift by a tenth of the gauge, which changes the roll by about 5%
_PIVOT_RADIUS = (
    0.1  # of the gauge; in a tighter turn the work goes into turning, and not into the metres driven
)


def _check_speeds(speeds: Series) -> Series:
    if np.abs(speeds.points[:, 1]).max() > FASTEST:
        raise Refusal(
            f'a speed is at most {FASTEST:g} m/s; a bare number is in m/s, so write "30 km/h" for km/h'
        )
    return speeds


Speeds = Annotated[Series, series(("s", "m"), "m/s"), AfterValidator(_check_speeds)]


def _slant_warnings(values: Values, model: Model) -> list[str]:
    """Profiles run along x, so a vehicle that has yawed meets the two with another shift than the one given."""
    layout, yaw = model.ground.layout, float(np.abs(values["yaw"]).max())
    if layout is None or (layout.own_lanes is None and layout.laid_lanes is None) or yaw < _NOTABLE_YAW:
        return []
    shift = model.vehicle.gauge * np.sin(min(yaw, np.pi / 2))
    return [
        f"The vehicle turned up to {np.degrees(yaw):.0f} deg off its way, so that one side met its profile "
        f"{shift:.2g} m before the other, which changes the roll. To hold the heading, use the trial route with a "
        "straight route."
    ]


class Straight(Trial, Commanded):
    """Drive straight: at a constant speed, to a table of speeds against time or distance, or coasting."""

    # 0 holds the vehicle on its brakes; default: 2 m/s, or a route's own
    speed: Speeds = Series.constant(_DEFAULT_SPEED)
    coast: bool = False  # roll freely from the first speed
    duration: RunTime | None = None  # ends the run
    distance: Size | None = None  # ends the run
    # at which the ride is measured; default: the first of `[points]`, the part `seat`, or `hull`
    point: str | None = None
    _steers_wheels: bool = False

    @model_validator(mode="before")
    @classmethod
    def _add_implied(cls, data: Any) -> Any:
        return cls._implied(data) | data if isinstance(data, dict) else data

    @classmethod
    def _implied(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Give the defaults that the controls of a driveline change."""
        gear = str(given.get("gear")).strip().upper()
        if given.keys() & PEDALS:
            return {"speed": 0.0}
        is_pivot = "steering" in given and given.get("speed") == 0
        if gear in ("N", "0") and ("speed" not in given or is_pivot):
            return {"speed": 0.0} if "delta_v" in given else {"speed": 0.0, "throttle": _PIVOT_THROTTLE}
        return {"speed": -_DEFAULT_SPEED} if gear in ("R", "-1") else {}

    @model_validator(mode="after")
    def _check_speed(self) -> Self:
        if self.coast and (self.throttle or self.gear):
            raise Refusal(
                "coasting is neutral with the throttle closed; remove throttle and gear", ("coast",)
            )
        if self.coast and not self.speed.is_constant:
            raise Refusal(
                "a table has no effect on a coasting vehicle; give the speed that it starts at", ("speed",)
            )
        if self.speed.x_unit == "m" and self.speed.at(0.0) == 0:
            raise Refusal(
                "a speed against distance must not start at zero, or the vehicle never leaves", ("speed",)
            )
        return self

    def fit_to(self, setup: Setup) -> Setup:
        choose_point(setup.vehicle, self.point)
        self._steers_wheels = setup.vehicle.steering != "skid"
        return setup

    def programs(self) -> dict[str, Series]:
        by_hand = self.by_hand()
        if self._steers_wheels and self.steering:
            by_hand["wheel_lock"] = by_hand.pop("steering")
        return by_hand | ({} if self.has_pedals else {"speed": self.speed})

    def plan(self) -> RunPlan:
        """Unless it is told when to end, a run lasts as long as its tables, or else ten seconds."""
        programs, duration, distance = self.programs(), self.duration, self.distance
        if duration is None and distance is None and self.until:
            duration = UNTIL_DURATION
        elif duration is None and distance is None:
            tables = [
                value
                for value in self.__dict__.values()
                if isinstance(value, Series) and not value.is_constant
            ]
            ends = {
                table.x_unit: float(table.points[-1, 0])
                for table in sorted(tables, key=lambda t: t.points[-1, 0])
            }
            distance = ends["m"] if ends.get("m", 0) > 0 else None
            duration = None if distance else ends["s"] if ends.get("s", 0) > 0 else _DEFAULT_DURATION
        return RunPlan(self.speed.at(0.0), programs, self.coast, duration, distance)

    def defaults(self) -> dict[str, Any]:
        plan = self.plan()
        ends = {
            key: value for key, value in (("duration", plan.duration), ("distance", plan.distance)) if value
        }
        throttle = {"throttle": self.throttle.at(0.0)} if self.throttle else {}
        return super().defaults() | {"speed": self.speed.at(0.0)} | throttle | ends

    def figures(self, values: Values, model: Model) -> Figures:
        halves = (last_half(values[name]) for name in ("time", "drive_work", "distance"))
        time, work, distance = (half[-1] - half[0] for half in halves)
        is_moving = distance > 0.01 * time > 0 and abs(steady(values["speed"])) * time > 0.5 * distance
        is_moving = is_moving and (self.has_pedals or bool(self.speed.points[:, 1].any()))
        left, right = map(steady, model.running_gear.side_speeds(values))
        is_pivot = abs(left + right) / 2 < _PIVOT_RADIUS * abs(right - left)

        return {
            "distance": (float(values["distance"][-1]), "m"),
            "mean_speed": (steady(values["speed"]), "m/s"),
            "drive_power": (float(work / time) if time else None, "W"),
            "drive_force": (float(work / distance) if is_moving and not is_pivot else None, "N"),
            **model.running_gear.pressure_figures(values),
            **model.running_gear.peak_figures(values),
            **ride_figures(self.point, values, model, self.sample_rate),
        }

    def curves(self, values: Values, model: Model) -> list[Curves]:
        if is_all_ripple(model):
            return []
        return Comfort.at(self.point, model.vehicle, values, self.sample_rate).curves()

    def _speed_warnings(self, values: Values, model: Model) -> list[str]:
        """The last half of a run is judged, and if the speed follows a table, also the whole of it."""
        asked = np.interp(values["distance" if self.speed.x_unit == "m" else "time"], *self.speed.points.T)
        lefts, rights = model.running_gear.side_speeds(values)
        left, right = steady(lefts), steady(rights)
        warnings = speed_warnings(
            steady(asked),
            (left + right) / 2,
            right - left,
            steady(values["speed"]),
            model.running_gear.has_belt_slipped,
        )
        if warnings or self.speed.is_constant or not asked.any():
            return warnings
        driven = asked != 0
        means = (np.abs(asked), np.abs(rights - lefts), values["speed"] * np.sign(asked))
        return table_warnings(*(float(speeds[driven].mean()) for speeds in means))

    def warnings(self, values: Values, model: Model) -> list[str]:
        warnings = [] if self.coast or self.has_pedals else self._speed_warnings(values, model)
        if type(self) is Straight and not self.steering:  # the trials that extend this one turn on purpose
            warnings += _slant_warnings(values, model)
        if not is_all_ripple(model):
            warnings += ripple_warnings(model)
        if self.until:  # it was asked to end early
            return warnings
        if self.distance and values["distance"][-1] < self.distance:
            warnings.append(
                f"The run ended after {values['distance'][-1]:.4g} m of the {self.distance:g} m asked for."
            )
        end = values["distance" if self.speed.x_unit == "m" else "time"][-1]
        if not self.speed.is_constant and end < 0.99 * self.speed.points[-1, 0]:
            warnings.append(
                "The run ended before its table of speeds did; raise or remove duration and distance."
            )
        return warnings
