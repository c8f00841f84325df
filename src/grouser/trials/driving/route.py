"""Following a route."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from grouser.control.route_following import PreviewDriverSpec, follower_of, longest_stable_delay
from grouser.engine.audit.speeds import speed_warnings
from grouser.engine.initialisation import Preparation
from grouser.engine.model import Model
from grouser.engine.settings import FASTEST
from grouser.engine.setup import Setup
from grouser.files.errors import Refusal
from grouser.files.series import Series
from grouser.ground.routes.placing import Route
from grouser.numerics.channels import Fixture, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.finishing import read_condition
from grouser.recording.running import RunPlan
from grouser.trials.driving.following import check_driver, following_model, line_fixtures, prepare_to_follow
from grouser.trials.driving.straight import Straight
from grouser.trials.measures.ride_figures import is_all_ripple, ripple_warnings
from grouser.trials.trial import Curves

# This speed, in m/s, takes the place of a speed of 0 at a point, which the vehicle would never reach or leave.
_CREEP = 0.3
_NOTABLE_LAG = 0.1  # of the distance that it was told to drive
_STRAIGHT = 1e-4  # of full lock
_PLOTTED_POINTS = 3000


class RouteTrial(Straight):
    """Follow a route with the preview driver: a plane curve, or a way over a testing area or real terrain."""

    # a name, a file, a list of points or a table; default: `"circle"`, or an area's first
    route: Any = None  # it is read with the ground, on which it places the vehicle
    driver: PreviewDriverSpec = PreviewDriverSpec.model_construct()  # who follows it
    _route: Route
    _speeds: Array | None = None  # rows of station and speed, if the speed is given along the route

    @model_validator(mode="after")
    def _check_driven(self) -> Self:
        if self.steering:
            raise Refusal("the driver steers along the route; remove this", ("steering",))
        if self.coast:
            raise Refusal("the driver holds the route's speed; remove this", ("coast",))
        if self.gear and self.gear.points[:, 1].min() < 1:
            raise Refusal("a route is driven forwards; give a forward gear", ("gear",))
        speeds = self.speed.points[:, 1]
        if speeds.min() < 0 or not (speeds.any() or self.has_pedals):
            raise Refusal("a route is driven forwards; give a speed above 0", ("speed",))
        return self

    def fit_to(self, setup: Setup) -> Setup:
        assert setup.route
        self._route = setup.route
        check_driver(setup, self.driver)
        if self._takes_own_speeds:
            self._speeds = speeds = setup.route.speeds
            if not 0 < speeds[:, 1].max() <= FASTEST:
                raise setup.route.source.error(
                    (),
                    f"its highest speed is {speeds[:, 1].max():g} m/s; it must be above 0 and at most {FASTEST:g} m/s, "
                    "and a bare number is in m/s",
                )
        elif self.speed.x_unit == "m":
            self._speeds = self.speed.points
        return super().fit_to(setup)

    @property
    def _takes_own_speeds(self) -> bool:
        return "speed" not in self.model_fields_set and len(self._route.speeds) > 0

    def new_model(self, setup: Setup) -> Model:
        speeds = self._speeds
        if speeds is not None:
            moving = speeds[:, 1] > 0
            creep = min(_CREEP, speeds[moving, 1].min())
            speeds = np.column_stack([speeds[:, 0], np.where(moving, speeds[:, 1], creep)])
        return following_model(
            setup, self._route.line, self.driver, speeds=speeds, is_evenly=self._takes_own_speeds
        )

    def prepare(self, model: Model, plan: RunPlan, on_round: Callable[[], None]) -> Preparation:
        return prepare_to_follow(model, plan, on_round)

    def plan(self) -> RunPlan:
        programs, speed = self.programs(), self.speed
        if self._speeds is not None:  # the driver reads it at its place on the route
            del programs["speed"]
            speed = Series(self._speeds, "m")
        # Without a duration, a run ends if the vehicle has been brought to a stand for good.
        return RunPlan(
            speed.at(0.0),
            programs,
            duration=self.duration,
            distance=self.distance,
            until=(replace(read_condition("route_remaining <= 0"), is_reported=False),),
            fault=lambda model: follower_of(model).fault(),
            share_done=lambda model: follower_of(model).station / follower_of(model).length,
        )

    def defaults(self) -> dict[str, Any]:
        defaults = super().defaults()
        return {key: value for key, value in defaults.items() if key != "speed" or not self._takes_own_speeds}

    def fixtures(self, model: Model) -> list[Fixture]:
        return line_fixtures(model)

    def figures(self, values: Values, model: Model) -> Figures:
        deviation, time = values["route_deviation"], float(values["time"][-1])
        is_finished = bool(values["route_remaining"][-1] <= 0)
        is_turning = model.vehicle.steering_geometry.has_lock and bool(
            abs(values["wheel_lock"][0]) > _STRAIGHT
        )
        usual = super().figures(values, model)
        return {
            "route": (self._route.name, ""),
            "finished": (is_finished, ""),
            "route_length": (follower_of(model).length, "m"),
            "route_distance": (min(float(values["route_distance"][-1]), follower_of(model).length), "m"),
            "route_time": (time if is_finished else None, "s"),
            "started_in_turn": (is_turning, ""),
            "max_deviation": (float(np.abs(deviation).max()), "m"),
            "rms_deviation": (float(np.sqrt(np.mean(deviation**2))), "m"),
            **usual,
            # Over the whole run: a route has no steady second half.
            "mean_speed": (float(np.mean(values["speed"])), "m/s"),
            "drive_power": (float(values["drive_work"][-1] / time) if time else None, "W"),
            "drive_force": (float(values["drive_work"][-1] / values["distance"][-1]) if time else None, "N"),
        }

    def curves(self, values: Values, model: Model) -> list[Curves]:
        shown = slice(None, None, 1 + len(values["time"]) // _PLOTTED_POINTS)
        station, along = values["route_distance"][shown], "along the route [m]"
        speeds = {"speed": values["speed"]} | ({} if self.has_pedals else {"asked": values["speed_command"]})
        return [
            Curves(
                "Deviation from the route",
                along,
                "to the left [m]",
                {"deviation": (station, values["route_deviation"][shown])},
            ),
            Curves(
                "Speed along the route",
                along,
                "speed [m/s]",
                {name: (station, speed[shown]) for name, speed in speeds.items()},
            ),
            *super().curves(values, model),
        ]

    def cautions(self, values: Values, model: Model) -> list[str]:
        follower, gain, delay = follower_of(model), self.driver.gain, self.driver.delay
        cautions, speed = list(self._route.warnings), float(values["speed"].max())
        if (
            gain
            and speed > 0
            and delay > longest_stable_delay(gain, speed, model.vehicle.gauge, follower.preview_time)
        ):
            cautions.append(
                f"At {speed:.3g} m/s a gain of {gain:g} 1/s is unstable with a delay of {delay:g} s; "
                "lower driver.gain, or remove it."
            )
        return cautions

    def warnings(self, values: Values, model: Model) -> list[str]:
        warnings, station, deviation = [], values["route_distance"], np.abs(values["route_deviation"])
        if values["route_remaining"][-1] > 0:
            warnings.append(
                f"The run ended after {station[-1]:.4g} m of the route's {follower_of(model).length:.4g} m."
            )
        if deviation.max() > model.vehicle.gauge / 2:
            warnings.append(
                f"The vehicle strayed {deviation.max():.3g} m from the route, "
                f"after {station[deviation.argmax()]:.4g} m; lower the speed there, or ease the bend."
            )
        asked = float(np.mean(values["speed_command"]))
        reached = float(np.mean(np.abs(np.add(*model.running_gear.side_speeds(values))))) / 2
        if model.settings.turning == "one-sided":
            reached = float(np.mean(np.maximum(*model.running_gear.side_speeds(values))))
        if not self.has_pedals and abs(reached - asked) > _NOTABLE_LAG * asked:
            warnings.append(
                f"The drive could not hold the speed: {reached:.3g} m/s on average, for {asked:.3g} m/s asked."
            )
        elif not self.has_pedals:
            warnings += speed_warnings(
                reached,
                reached,
                0.0,
                float(np.mean(np.abs(values["speed"]))),
                model.running_gear.has_belt_slipped,
            )
        return warnings + ripple_warnings(model) * (not is_all_ripple(model))
