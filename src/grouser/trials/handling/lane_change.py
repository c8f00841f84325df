"""The highest speed through a double lane change."""

import math
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from grouser.control.route_following import PreviewDriverSpec, follower_of
from grouser.engine.model import Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.setup import Setup
from grouser.files import library
from grouser.files.documents import read_document
from grouser.files.series import Series
from grouser.files.specs import quantity
from grouser.ground.routes.line import Line, join_points
from grouser.ground.routes.spec import read_route
from grouser.numerics.channels import Fixture, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.running import RunPlan
from grouser.trials.campaign import Attempt, Findings, RunAttempt
from grouser.trials.driving.following import check_driver, following_model, line_fixtures
from grouser.trials.handling.lanes import Lane, lanes_for
from grouser.trials.handling.limit_watch import LIFTED, POWER, exceeds_rating
from grouser.trials.handling.outline import PlanOutline
from grouser.trials.searches.goals import MISHAPS, Criterion, Goal
from grouser.trials.searches.search import Search, Speed, place_of
from grouser.trials.trial import Curves, Trial

_LOWEST, _FIRST, _HIGHEST, _RESOLUTION = 2.0, 10.0, 40.0, 0.1  # m/s
_RUNG_RATIO = 1.25
_PATIENCE = 2.0  # times as long as it would take without slip
_NOTABLE_SHORTFALL = 0.05  # of the speed asked for
_EASINGS = (0.7, 0.5, 0.9)  # s, with which a driver of steered wheels tries each speed until one passes
_DRAWN_EVERY = 2.0  # m


class LaneChange(Search):
    """Find the highest speed through a double lane change, between the lane edges of ISO 3888-1."""

    unused: ClassVar[tuple[str, ...]] = (*Search.unused, "grade", "side_slope", "ground")
    criteria: ClassVar[dict[str, Criterion]] = {
        "speed": Criterion(
            "A speed is passed if the vehicle holds it, and its outline stays between the edges of all three lanes.",
            {
                **{lane.name: f"It crossed an edge of the {lane.name}." for lane in lanes_for(0.0)},
                POWER: "It lacked the power to hold the speed.",
                "stuck": "It did not reach the end in time.",
            },
        )
    }

    lowest: Speed | None = None  # the least speed that is tried; default: 2 m/s
    highest: Speed | None = None  # the greatest; default: 40 m/s
    # to which the limit is found; default: 0.1 m/s
    resolution: Annotated[float, quantity("m/s", least=1e-3)] | None = None
    driver: PreviewDriverSpec = PreviewDriverSpec.model_construct()  # who follows the centre line
    sample_rate: Annotated[float, quantity("Hz", least=50, most=1000)] = 100.0
    _line: Line
    _outline: PlanOutline
    _lanes: list[Lane]

    @property
    def goal(self) -> Goal:
        return Goal("speed_limit", "speed", "m/s", "clearance", "m")

    def usual(self, setup: Setup) -> dict[str, Any]:
        check_driver(setup, self.driver)
        _, points = read_route(read_document(library.find("routes", "double-lane-change")))
        self._line = join_points(points.places @ [1, 1j], [str(join) for join in points.joins], None)
        self._outline = PlanOutline(setup.vehicle)
        self._lanes = lanes_for(self._outline.width)
        return {"lowest": _LOWEST, "highest": _HIGHEST, "resolution": _RESOLUTION}

    def rungs(self) -> tuple[list[float], float]:
        """Slow attempts are long, so the search begins in the middle and goes down in greater steps."""
        lowest, highest, _ = self.range
        first = min(max(lowest, _FIRST), highest)
        speeds = first * _RUNG_RATIO ** np.array([*range(-20, 0, 2), *range(20)])
        return [lowest, *speeds[(lowest < speeds) & (speeds < highest)].tolist(), highest], first

    def new_model(self, setup: Setup) -> Model:
        return following_model(setup, self._line, self.driver)

    @property
    def _finish(self) -> float:
        return self._lanes[-1].end + self._outline.behind

    def plan(self) -> RunPlan:
        return RunPlan(
            self._value,
            self.programs(Series.constant(self._value)),
            duration=min(_PATIENCE * self._finish / self._value, LONGEST_RUN),
            is_over=lambda model: place_of(model)[0] >= self._finish,
            fault=lambda model: follower_of(model).fault(),
        )

    def conduct(self, setup: Setup, run: RunAttempt) -> Findings:
        """Of a driver's tries at one speed the best counts. The next faster attempt is drawn beside the limit."""
        views: dict[float, Curves] = {}

        def run_and_draw(trial: Trial, varied: Setup, name: str) -> Attempt:
            assert isinstance(trial, LaneChange)
            attempt = trial._best_try(varied, run, name)
            views[trial._value] = trial._plan_view(attempt.record.values)
            return attempt

        findings = super().conduct(setup, run_and_draw)
        shown = [views[speed] for key in ("speed_limit", "fails_at") if (speed := findings.figures[key][0])]
        kept = findings.kept.trial
        assert isinstance(kept, LaneChange)
        return replace(findings, curves=[*(shown or [views[kept._value]]), *findings.curves])

    def _best_try(self, setup: Setup, run: RunAttempt, name: str) -> Attempt:
        if setup.vehicle.steering != "ackermann" or self.driver.easing or not self.driver.anticipates:
            return run(self, setup, name)
        tries: list[tuple[float, Attempt]] = []
        for easing in _EASINGS:
            trial = self.model_copy(update={"driver": self.driver.model_copy(update={"easing": easing})})
            attempt = run(trial, setup.varied({}) if tries else setup, name)
            values, stop = attempt.record.values, attempt.record.stop
            if stop.status not in MISHAPS if stop else self.failure(values, attempt.model) in (None, POWER):
                return attempt
            tries.append((-math.inf if stop else self.measure(values, attempt.model), attempt))
        return max(tries, key=lambda pair: pair[0])[1]

    def _clearances(self, values: Values) -> dict[str, float]:
        """The least room to each lane's edges. It is infinite for a lane that was not reached."""
        corners = self._outline.corners(values)
        return {lane.name: float(lane.clearances(corners).min()) for lane in self._lanes}

    def failure(self, values: Values, model: Model) -> str | None:
        """A vehicle that could not reach the speed has not tried the lanes at it, so that comes first."""
        left, right = model.running_gear.side_speeds(values)
        driven = np.maximum(left, right) if model.settings.turning == "one-sided" else (left + right) / 2
        least = (1 - _NOTABLE_SHORTFALL) * self._value
        if driven[values["x"] <= self._lanes[0].end].mean() < least:
            return POWER
        if crossed := [name for name, room in self._clearances(values).items() if room < 0]:
            return crossed[0]
        if driven.mean() < least or exceeds_rating(model, values["drive_work"][-1] / values["time"][-1]):
            return POWER
        return "stuck" if place_of(model)[0] < self._finish else None

    def measure(self, values: Values, model: Model) -> float:
        room = min(self._clearances(values).values())
        return room if math.isfinite(room) else math.nan

    def fixtures(self, model: Model) -> list[Fixture]:
        return line_fixtures(model)

    def figures(self, values: Values, model: Model) -> Figures:
        return {
            "clearance": (self.measure(values, model), "m"),
            "vehicle_width": (self._outline.width, "m"),
            "mean_speed": (float(values["speed"].mean()), "m/s"),
            "max_deviation": (float(np.abs(values["route_deviation"]).max()), "m"),
            "max_lateral_acceleration": (float(np.abs(values["acceleration_y"]).max()), "m/s2"),
            "max_roll": (float(np.abs(values["roll"]).max()), "rad"),
            **super().figures(values, model),
        }

    def warnings(self, values: Values, model: Model) -> list[str]:
        warnings, speed = [], float(values["speed"].mean())
        if speed < (1 - _NOTABLE_SHORTFALL) * self._value:
            warnings.append(
                f"The limit is a speed asked of the drive; at {self._value:g} m/s the hull made {speed:.3g} m/s."
            )
        if model.vehicle.wheels:
            loads = values["wheel_load"]
            lifted = np.flatnonzero(loads.min(axis=0) < LIFTED * loads[0])
            if len(lifted):
                names = ", ".join(model.vehicle.wheels[index].tire.name for index in lifted)
                warnings.append(f"At {self._value:g} m/s wheels left the ground: {names}.")
        return warnings

    def _plan_view(self, values: Values) -> Curves:
        corners, distance = self._outline.corners(values), np.nan_to_num(values["distance"])
        drawn = corners[np.unique(distance // _DRAWN_EVERY, return_index=True)[1]].reshape(-1, 4)
        lines: dict[str, Array] = {
            "body": np.column_stack(
                [drawn, drawn[:, 0], np.full(len(drawn), complex(np.nan, np.nan))]
            ).ravel(),
            "lane edges": np.concatenate([lane.edges() for lane in self._lanes]),
            "centre of gravity": (values["x"] + 1j * values["y"])[::5],
        }
        pairs = {name: (line.real, line.imag) for name, line in lines.items()}
        return Curves(f"Lanes and swept body at {self._value:g} m/s", "x [m]", "y [m]", pairs)
