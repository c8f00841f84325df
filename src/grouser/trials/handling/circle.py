"""Steady cornering on a circle, at a speed that rises slowly, in the manner of ISO 4138."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from grouser.control.route_following import PreviewDriverSpec, follower_of
from grouser.driveline.controls import Switch
from grouser.engine.initialisation import Preparation
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.settings import FASTEST, LONGEST_RUN
from grouser.engine.setup import Setup
from grouser.engine.stops import Stop
from grouser.files.errors import Refusal
from grouser.files.series import Series
from grouser.files.specs import quantity
from grouser.ground.routes.line import Line, join_points
from grouser.numerics.channels import Fixture, Values
from grouser.numerics.constants import GRAVITY
from grouser.numerics.figures import Figures
from grouser.recording.running import Record, RunPlan
from grouser.trials.driving.accelerate import ForwardGears
from grouser.trials.driving.following import check_driver, following_model, line_fixtures, prepare_to_follow
from grouser.trials.handling.bicycle import bicycle_gradient
from grouser.trials.handling.cornering import Cornering, Gradient
from grouser.trials.handling.limit_watch import LimitWatch
from grouser.trials.measures.guide_roll import guide_roll_warnings
from grouser.trials.searches.search import rounded
from grouser.trials.trial import Curves, Trial
from grouser.vehicle.footprint import footprint_of

_USUAL_RADIUS, _SMALL = 50.0, 2.0  # m; a vehicle shorter than the second gets a circle in proportion
_AMPLE, _LEAST = (
    2.0,
    1.2,
)  # times the tightest radius: by default, and at the least, to leave lock for understeer
_FIRST_TURN, _LAST_TURN = 0.015, 2.0  # g across
_GAINING = 0.015  # g along; on the usual circle at 0.4 g, the turn then grows by 0.08 m/s2 a second
# Gaining speed moves load to the rear, which at the usual rate adds 0.002 rad per g of understeer. So up to the first
# of these, in g across, a vehicle with a steering angle gains speed at only the second.
_GENTLE_TURN, _GENTLE_GAINING = 0.125, 0.003
_SETTLING = 6.0  # spans at the first speed, and again after the speed has begun to rise
_FRAME_SETTLING = 24.0  # spans more at the first speed, for a frame that swings for a while
_SPAN = 0.6  # s on the usual circle, over which each point is a mean
_NOTABLE_ERROR, _LEAST_ERROR = 0.1, 0.002  # of a gradient, and rad per g


class CircleTrial(Trial):
    """Drive round a circle ever faster: the understeer and roll gradients, and the lateral limit with its cause."""

    unused: ClassVar[tuple[str, ...]] = ("start_from", "grade", "side_slope", "ground")

    # of the circle, to the left; default: 50 m, or less for a small vehicle, and at least twice its tightest
    radius: Annotated[float, quantity("m", least=0.5, most=1000)] | None = None
    driver: PreviewDriverSpec = PreviewDriverSpec.model_construct()  # who follows it
    gear: ForwardGears | None = None  # a forward one, with a driveline; default: by the schedule
    low_range: Switch | None = None  # of a driveline that has one
    sample_rate: Annotated[float, quantity("Hz", least=20, most=1000)] = 50.0
    _radius: float
    _gravity: float
    _has_lock: bool
    _settled: float  # s, from which the turn counts as steady
    _watch: LimitWatch

    def fit_to(self, setup: Setup) -> Setup:
        check_driver(setup, self.driver)
        vehicle, self._gravity = setup.vehicle, setup.ground.surface_gravity
        footprint, geometry = footprint_of(vehicle), vehicle.steering_geometry
        length = footprint.ahead + footprint.behind
        tightest = length / 2
        if geometry.has_lock:
            tightest = max(tightest, 1 / float(geometry.curvature(1.0, vehicle.assembly.bodies[0].centre)))
        usual = _USUAL_RADIUS if length >= _SMALL else rounded(_USUAL_RADIUS * length / _SMALL / 3)
        self._radius = self.radius or max(usual, math.ceil(_AMPLE * tightest))
        if self._radius < _LEAST * tightest:
            raise Refusal(
                f"this is too tight for the vehicle; give at least {1.01 * _LEAST * tightest:.3g} m",
                ("radius",),
            )
        self._has_lock = geometry.has_lock
        self._settled = (2 * _SETTLING + _FRAME_SETTLING * bool(geometry.frame_joint)) * self._span
        return setup

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"radius": self._radius}

    @property
    def _span(self) -> float:
        """The times of the trial go with the root of the radius over gravity, as the whole run's does."""
        return _SPAN * math.sqrt(self._radius / _USUAL_RADIUS * GRAVITY / self._gravity)

    def _speeds(self) -> Series:
        speeds = np.sqrt(np.array([_FIRST_TURN, _GENTLE_TURN, _LAST_TURN]) * self._gravity * self._radius)
        speeds = np.minimum(speeds, FASTEST * np.array([0.25, 0.5, 1.0]))
        rates = np.array([_GENTLE_GAINING if self._has_lock else _GAINING, _GAINING]) * self._gravity
        times = np.cumsum([0.0, self._settled - _SETTLING * self._span, *(np.diff(speeds) / rates)])
        return Series(np.column_stack([times, [speeds[0], *speeds]]), "s")

    def _line(self) -> Line:
        radius, speeds = self._radius, self._speeds().points
        lap = join_points(radius * np.array([0, 1 + 1j, 2j, -1 + 1j, 0]), ["arc"] * 5, None)
        way = np.diff(speeds[:, 0]) @ (speeds[1:, 1] + speeds[:-1, 1]) / 2
        return lap.lapped(math.ceil(way / (math.tau * radius)))

    def new_model(self, setup: Setup) -> Model:
        return following_model(setup, self._line(), self.driver)

    def plan(self) -> RunPlan:
        speeds = self._speeds()
        by_hand = {key: given for key in ("gear", "low_range") if (given := getattr(self, key))}
        return RunPlan(
            speeds.at(0.0),
            {"speed": speeds, **by_hand},
            duration=min(speeds.points[-1, 0], LONGEST_RUN),
            fault=lambda model: None if self._watch.cause else follower_of(model).fault(),
        )

    def prepare(self, model: Model, plan: RunPlan, on_round: Callable[[], None]) -> Preparation:
        return prepare_to_follow(model, plan, on_round)

    def record(
        self, model: Model, meter: Meter, plan: RunPlan, stop: Stop | None, progress: Callable[[float], None]
    ) -> Record:
        self._watch = LimitWatch(model, meter, self._span, self._settled)
        record = super().record(model, meter, replace(plan, is_over=self._watch.is_over), stop, progress)
        self._watch.note(record.stop)
        return record

    def fixtures(self, model: Model) -> list[Fixture]:
        return line_fixtures(model)

    def _cornering(self, values: Values, model: Model) -> Cornering:
        return Cornering.of(values, model, self._span, self._settled, self._watch.ended_at)

    def figures(self, values: Values, model: Model) -> Figures:
        cornering, cause = self._cornering(values, model), self._watch.cause
        understeer, roll = cornering.understeer(), cornering.roll_gradient()
        loads = np.array([load[0] for load in cornering.loads.values() if len(load)])
        top = int(cornering.lateral.argmax()) if cause and len(cornering.lateral) else None
        return {
            "understeer_gradient": (understeer and understeer.slope, "rad/g"),
            "bicycle_gradient": (bicycle_gradient(model, loads) if loads.size else None, "rad/g"),
            "roll_gradient": (roll and roll.slope, "rad/g"),
            "lateral_limit": (None if top is None else float(cornering.lateral[top] * self._gravity), "m/s2"),
            "limited_by": (cause, ""),
            "speed_at_limit": (None if top is None else float(cornering.speed[top]), "m/s"),
            "radius": (self._radius, "m"),
            **model.running_gear.peak_figures(values),
        }

    def curves(self, values: Values, model: Model) -> list[Curves]:
        return self._cornering(values, model).curves()

    def cautions(self, values: Values, model: Model) -> list[str]:
        cornering, cautions = self._cornering(values, model), list(self._watch.remarks)
        gradients: dict[str, Gradient | None] = {"roll": cornering.roll_gradient()}
        if model.vehicle.steering != "skid":
            gradients["understeer"] = cornering.understeer()
        for name, gradient in gradients.items():
            if gradient is None:
                cautions.append(f"The run held too little of a steady turn to give the {name} gradient.")
            elif gradient.error > max(_NOTABLE_ERROR * abs(gradient.slope), _LEAST_ERROR):
                cautions.append(
                    f"The {name} gradient is uncertain by {gradient.error:.2g} rad per g, because the turn was not "
                    "steady; look at its plot, and with a driveline give one gear."
                )
        if (roll := gradients["roll"]) and roll.slope:
            stiffness = model.weight * values["z"][0] / abs(roll.slope)
            cautions += guide_roll_warnings(model, stiffness, "the roll gradient is too low")
        if not self._watch.cause:
            cautions.append(
                "No lateral limit was found: the run ended while the vehicle still held the circle."
            )
        if model.ground.soil and values["route_distance"][-1] > math.tau * self._radius:
            cautions.append(
                "After its first lap the vehicle ran in its own ruts, which carry it better than fresh soil."
            )
        return cautions
