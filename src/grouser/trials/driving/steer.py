"""Steering by hand, to a rate of turn, or as a log says."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator, model_validator

from grouser.control.logs.log import CommandLog
from grouser.control.logs.spec import read_log
from grouser.control.yaw_rate import FASTEST_TURN, YawRateControl
from grouser.engine.audit.speeds import difference_warnings
from grouser.engine.model import Model
from grouser.engine.setup import Setup
from grouser.files.errors import Refusal
from grouser.files.series import Series, series
from grouser.numerics.channels import Fixture, Values, last_half, steady
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.running import RunPlan
from grouser.running_gear.sides import SIDES
from grouser.trials.driving import replaying
from grouser.trials.driving.straight import Speeds, Straight
from grouser.trials.trial import Curves

_DEFAULT_DELTA_V = 0.5  # m/s
_DEFAULT_LOCK = 1.0
_TURN_IN = 0.5  # s over which a constant speed difference comes on
_NOTABLE_MISS = 0.15  # of the turning that was asked for
_AVERAGED = 1.0  # s over which the rate of turn is judged, so that the lag at a step does not count


def _check_rates(rates: Series) -> Series:
    if np.abs(rates.points[:, 1]).max() > FASTEST_TURN:
        raise Refusal(
            f'a rate of turn is at most {FASTEST_TURN:g} rad/s; a bare number is in rad/s, so write "30 deg/s"'
        )
    return rates


class Steer(Straight):
    """Turn by a difference of the sides' speeds, by steering, at a rate of turn, or as a robot's log commands."""

    delta_v: Speeds = Series.constant(_DEFAULT_DELTA_V)  # the right track's speed less the left's
    # that a controller steers for, with any kind of steering; left is positive
    yaw_rate: Annotated[Series, series(("s", "m"), "rad/s"), AfterValidator(_check_rates)] | None = None
    # a log of speeds and rates of turn to replay: its file, or a table
    commands: Annotated[CommandLog, PlainValidator(read_log)] | None = Field(default=None, exclude=True)
    ends_when_stuck: bool = True  # false goes on with a warning, as for commands that back out again

    @model_validator(mode="after")
    def _take_rates(self) -> Self:
        key, given = "commands" if self.commands else "yaw_rate", self.model_fields_set
        rivals = [
            "delta_v",
            "steering",
            "throttle",
            "brake",
            *(("speed", "yaw_rate") if self.commands else ()),
        ]
        if (self.commands or self.yaw_rate) and (present := [rival for rival in rivals if rival in given]):
            raise Refusal(f"this has no effect beside {key}; give one of them", (present[0],))
        if log := self.commands:  # the spec is frozen, and from here on the log stands for these two keys
            vars(self).update(speed=log.held(log.speeds), yaw_rate=log.held(log.yaw_rates))
        return self

    @model_validator(mode="after")
    def _check_driven(self) -> Self:
        if self.coast:
            raise Refusal("a coasting vehicle cannot steer by its sprockets; remove this", ("coast",))
        if self.distance and not (self.duration or self.has_pedals or self.speed.points[:, 1].any()):
            raise Refusal(
                "a vehicle that turns on the spot covers no distance; give a duration", ("distance",)
            )
        if not (self.ends_when_stuck or self.commands or super().plan().duration):
            raise Refusal(
                "a stuck vehicle would never reach its distance; give a duration", ("ends_when_stuck",)
            )
        return self

    def fit_to(self, setup: Setup) -> Setup:
        if setup.vehicle.steering == "none":
            raise Refusal(
                "this vehicle has no steering; choose another trial, or give it [steering]", ("trial",)
            )
        is_spot_turn = (
            self.yaw_rate and self.yaw_rate.points[:, 1].any() and not self.speed.points[:, 1].any()
        )
        if is_spot_turn and setup.vehicle.steering != "skid":
            raise Refusal(
                f"{setup.vehicle.steering} steering cannot turn on the spot; give a speed as well",
                ("commands" if self.commands else "yaw_rate",),
            )
        return super().fit_to(setup)

    def new_model(self, setup: Setup) -> Model:
        if not self.yaw_rate:
            return super().new_model(setup)
        model = Model(setup.vehicle, setup.ground, setup.settings, setup.driveline, [YawRateControl])
        if driveline := model.driveline and model.driveline.driveline:
            key = "commands" if self.commands else "yaw_rate"
            if not self._steers_wheels and "steering" not in driveline.controls:
                raise Refusal("nothing in this driveline responds to steering; choose another", (key,))
            if self.commands and self.commands.speeds.min() < 0 and -1 not in driveline.gears:
                raise Refusal(
                    "the log reverses, and this driveline has no reverse gear; choose another", (key,)
                )
        return model

    def plan(self) -> RunPlan:
        plan = replace(super().plan(), ends_when_stuck=self.ends_when_stuck)
        if not self.commands:
            return plan
        duration = self.duration or replaying.duration_of(self.commands)
        return replace(plan, start_speed=replaying.start_speed(self.commands), duration=duration)

    def programs(self) -> dict[str, Series]:
        if self.yaw_rate:
            return super().programs() | {"yaw_rate": self.yaw_rate}
        if self._steers_wheels:
            return {"wheel_lock": Series.constant(_DEFAULT_LOCK)} | super().programs()
        if self.steering:
            return super().programs()
        delta_v = self.delta_v
        if delta_v.is_constant:
            delta_v = Series(np.array([[0.0, 0.0], [_TURN_IN, delta_v.at(0.0)]]), "s")
        return super().programs() | {"delta_v": delta_v}

    def defaults(self) -> dict[str, Any]:
        usual = {"steering": _DEFAULT_LOCK} if self._steers_wheels else {"delta_v": _DEFAULT_DELTA_V}
        if self.commands:
            return {key: value for key, value in super().defaults().items() if key != "speed"}
        return super().defaults() | ({} if self.steering or self.yaw_rate else usual)

    def _asked_rates(self, values: Values) -> Array:
        assert self.yaw_rate
        places = values["distance" if self.yaw_rate.x_unit == "m" else "time"]
        return np.asarray(np.interp(places, *self.yaw_rate.points.T))

    def _rate_warnings(self, values: Values) -> list[str]:
        """A constant rate is judged over the last half of the run, and any other over all of it."""
        assert self.yaw_rate
        asked, reached = self._asked_rates(values), values["yaw_rate"]
        if self.yaw_rate.is_constant:
            asked, reached = last_half(asked), last_half(reached)
        count = max(1, min(len(asked), round(_AVERAGED * self.sample_rate)))
        sums = np.cumsum(np.append(0.0, asked - reached))
        missed, turning = np.abs(sums[count:] - sums[:-count]).mean() / count, np.abs(asked).mean()
        if missed <= _NOTABLE_MISS * turning + 0.01:
            return []
        return [
            f"The rate of turn was not held: it was off by {missed:.2g} rad/s on average, of {turning:.2g} rad/s "
            "asked. The vehicle may lack the lock, the torque or the grip for it."
        ]

    def fixtures(self, model: Model) -> list[Fixture]:
        return replaying.fixtures(self.commands, model.time) if self.commands else []

    def curves(self, values: Values, model: Model) -> list[Curves]:
        if not self.yaw_rate:
            return super().curves(values, model)
        own = replaying.path_curves(self.commands, values) if self.commands else []
        shown = slice(None, None, 1 + len(values["time"]) // replaying.PLOTTED_POINTS)
        rates = {"simulated": values["yaw_rate"], "asked": self._asked_rates(values)}
        lines = {name: (values["time"][shown], line[shown]) for name, line in rates.items()}
        return [
            *own,
            Curves("Rate of turn beside its command", "time [s]", "rad/s", lines),
            *super().curves(values, model),
        ]

    def warnings(self, values: Values, model: Model) -> list[str]:
        if self.yaw_rate:
            return super().warnings(values, model) + self._rate_warnings(values)
        places = values["distance" if self.delta_v.x_unit == "m" else "time"]
        asked = steady(np.interp(places, *self.delta_v.points.T))
        left, right = model.running_gear.side_speeds(values)
        if self.steering or self._steers_wheels:
            return super().warnings(values, model)
        return super().warnings(values, model) + difference_warnings(asked, steady(right - left))

    def figures(self, values: Values, model: Model) -> Figures:
        if self.commands:  # a log has no steady turn
            usual = super().figures(values, model)
            unsteady = ("mean_speed", "drive_power", "drive_force", "mean_maximum_pressure")
            return replaying.figures(self.commands, values) | {
                k: v for k, v in usual.items() if k not in unsteady
            }
        yaw_rate, no_slip_yaw_rate = steady(values["yaw_rate"]), steady(values["no_slip_yaw_rate"])
        speed = steady(np.hypot(values["speed"], values["lateral_speed"]))
        no_slip_speed = steady(np.add(*model.running_gear.side_speeds(values))) / 2

        def radius(speed: float, yaw_rate: float) -> tuple[float | None, str]:
            return abs(speed / yaw_rate) if abs(yaw_rate) > 1e-4 else None, "m"

        no_slip_radius = radius(no_slip_speed, no_slip_yaw_rate)
        if model.running_gear.steering.has_lock:
            no_slip_radius = (model.running_gear.no_slip_radius(steady(values["wheel_lock"])), "m")
        by_tracks: Figures = {}
        if model.vehicle.steering == "skid" and model.vehicle.tracks:
            by_tracks["turning_moment"] = (steady(model.running_gear.turning_moment(values)), "N m")
        return {
            "yaw_rate": (yaw_rate, "rad/s"),
            "no_slip_yaw_rate": (no_slip_yaw_rate, "rad/s"),
            "radius": radius(speed, yaw_rate),
            "no_slip_radius": no_slip_radius,
            **by_tracks,
            **{
                f"{name}_{side}": (steady(values[f"{name}_{side}"]), unit)
                for name, unit in (("slip", ""), ("sprocket_torque", "N m"))
                for side in SIDES
            },
            **super().figures(values, model),
        }
