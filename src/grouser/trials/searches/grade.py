"""The steepest slopes that a vehicle climbs, holds across, and stops on going down."""

import math
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator

from grouser.engine.model import Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.settings import Grade as Slope
from grouser.engine.setup import Setup
from grouser.files.errors import Refusal
from grouser.files.series import Series
from grouser.files.specs import check_range
from grouser.numerics.channels import Values
from grouser.recording.running import RunPlan
from grouser.trials.campaign import Findings, RunAttempt
from grouser.trials.searches.goals import Criterion, Goal
from grouser.trials.searches.search import Search, Speed, interrupted, place_of

_WALK = 0.15  # Froude number; 1 m/s for a vehicle 4.5 m long
_START = 1.0  # s, over which the speed comes on
_CLIMB = 1.5  # of the vehicle's length, so that on soil all of it comes onto new ground
_LEAST_PACE = 0.2  # of the speed asked for; less would be over 80% of slip
_LOST = 0.5  # of the vehicle's length: if it has slid so far, the attempt is over
_HOLD = 6.0  # s on the side slope
_WATCHED = 2.0  # s, the last of them, in which it must stand
_CREEP = 1e-3  # of the vehicle's length each second, which counts as standing
_LEAST_BRAKING = 0.01  # of gravity, with which it must stop after a descent; that is about a point of grade
_STOPPED = 0.05  # of the speed asked for

_Rising = Annotated[Slope, AfterValidator(lambda slope: check_range(slope, "", least=0))]


class Grade(Search):
    """Find the steepest slope that the vehicle climbs from rest, and the steepest side slope that it holds."""

    criteria: ClassVar[dict[str, Criterion]] = {
        "grade": Criterion(
            f"A grade is passed if the vehicle climbs {_CLIMB:g} of its lengths from rest, at {_LEAST_PACE:.0%} "
            "or more of the speed asked for.",
            {
                "stuck": f"It climbed at under {_LEAST_PACE:.0%} of the speed asked for, or not at all.",
                "slid": f"It slid back by over {_LOST:g} of its length.",
            },
        ),
        "side slope": Criterion(
            f"A side slope is passed if the vehicle, parked across it, stays upright and stands still after "
            f"{_HOLD - _WATCHED:g} s.",
            {"slid": f"It kept sliding, by over {_CREEP:.1%} of its length each second."},
            prefix="side_slope_",
        ),
        "descent": Criterion(
            f"A descent is passed if the vehicle, rolling down it at the speed asked for, is stopped by its full "
            f"brakes with {_LEAST_BRAKING:g} g or more, and stays upright.",
            {"slid": "It ran away, or did not stop."},
            prefix="descent_",
        ),
    }

    # which limits to find; `both` is the climb and the side slope; default: `"both"`
    slope: Literal["both", "climb", "side", "descent"] | None = None
    speed: Speed | None = None  # of the climb or the descent; default: 1 m/s, scaled
    lowest: _Rising | None = None  # where the search begins; default: 0
    highest: _Rising | None = None  # where it ends; default: 150%
    # to which the limit is found; default: 1%
    resolution: Annotated[Slope, AfterValidator(lambda slope: check_range(slope, "", least=1e-4))] | None = (
        None
    )

    @property
    def goal(self) -> Goal:
        if self._is_side:
            return Goal("side_slope_limit", "side slope", "", "drift", "m", prefix="side_slope_")
        if self._is_descent:
            return Goal("descent_limit", "descent", "", "distance", "m", prefix="descent_")
        return Goal("grade_limit", "grade", "", "mean speed", "m/s")

    @property
    def _is_side(self) -> bool:
        return self.slope == "side"

    @property
    def _is_descent(self) -> bool:
        return self.slope == "descent"

    def usual(self, setup: Setup) -> dict[str, Any]:
        axles = setup.vehicle.axles
        usual: dict[str, Any] = {"lowest": 0.0, "highest": 1.5, "resolution": 0.01}
        usual |= {} if self._is_side else {"speed": self.scaled_speed(_WALK)}
        is_guided = axles is not None and axles.is_guided
        if is_guided and self.slope in ("both", "side"):
            raise Refusal(
                'a rig holds this vehicle upright, so it has no side slope; give "climb"', ("slope",)
            )
        return usual | {"slope": "climb" if is_guided else "both"}

    def fit_to(self, setup: Setup) -> Setup:
        setup = super().fit_to(setup)
        for key, others in (("grade", ("side",)), ("side_slope", ("climb", "descent"))):
            if getattr(setup.settings, key) and self._chosen["slope"] not in others:
                raise Refusal("the search sets this itself; remove it, or give lowest and highest", (key,))
        driving_keys = sorted({"speed", "gear", "low_range"} & self.model_fields_set)
        if self._is_side and driving_keys:
            raise Refusal("on a side slope the vehicle stands on its brakes; remove this", (driving_keys[0],))
        if self._is_descent and (idle := [key for key in driving_keys if key != "speed"]):
            raise Refusal("a descent is a matter of the brakes alone; remove this", (idle[0],))
        return setup

    def conduct(self, setup: Setup, run: RunAttempt) -> Findings:
        """With both searches, the record is that of the climb, unless the other ended badly."""
        first = super().conduct(setup, run)
        if self._chosen["slope"] != "both" or first.figures["search"][0] == "abandoned":
            return first
        try:
            side = Search.conduct(self.model_copy(update={"slope": "side"}), setup, run)
        except KeyboardInterrupt:
            return replace(first, kept=interrupted(first.kept))
        is_side_kept = side.figures["side_slope_search"][0] == "abandoned"
        for row in (first if is_side_kept else side).attempts:
            row["recorded"] = False
        return Findings(
            side.kept if is_side_kept else first.kept,
            first.figures | side.figures,
            first.curves + side.curves,
            first.warnings + side.warnings,
            first.attempts + side.attempts,
        )

    def changes(self, setup: Setup) -> dict[str, Any]:
        if self._is_descent:
            return {"grade": -self._value}
        return {"side_slope" if self._is_side else "grade": self._value}

    def plan(self) -> RunPlan:
        if self._is_side:
            return RunPlan(0.0, {"speed": Series.constant(0.0)}, duration=_HOLD, is_over=self._is_lost)
        speed, finish = self._chosen["speed"], _CLIMB * self.length
        if self._is_descent:
            pedals = {"brake": Series.constant(1.0), "throttle": Series.constant(0.0)}
            duration = min(2 * _START + self._stopping_time, LONGEST_RUN)
            return RunPlan(speed, pedals, duration=duration, is_over=self._is_lost)
        return RunPlan(
            0.0,
            self.programs(Series(np.array([[0.0, 0.0], [_START, speed]]), "s")),
            duration=min(_START + finish / (_LEAST_PACE * speed), LONGEST_RUN),
            is_over=lambda model: place_of(model)[0] >= finish or self._is_lost(model),
            patience=self.patience,
        )

    @property
    def _stopping_time(self) -> float:
        return float(self._chosen["speed"] / (_LEAST_BRAKING * self._gravity))

    def _is_lost(self, model: Model) -> bool:
        ahead, aside, _ = place_of(model)
        if self._is_descent:
            way: float = self._chosen["speed"] * (_START + self._stopping_time / 2)
            return math.hypot(ahead, aside) > way + _LOST * self.length
        return (math.hypot(ahead, aside) if self._is_side else -ahead) > _LOST * self.length

    def failure(self, values: Values, model: Model) -> str | None:
        if self._is_lost(model):
            return "slid"
        if self._is_side:
            last = np.column_stack([values[axis] for axis in "xyz"])[values["time"] >= _HOLD - _WATCHED]
            return "slid" if np.linalg.norm(last[-1] - last[0]) > _CREEP * self.length * _WATCHED else None
        if self._is_descent:
            last = values["time"] >= values["time"][-1] - _START
            drift = np.hypot(values["speed"][last].mean(), values["lateral_speed"][last].mean())
            return "slid" if drift > _STOPPED * self._chosen["speed"] else None
        return None if place_of(model)[0] >= _CLIMB * self.length else "stuck"

    def measure(self, values: Values, model: Model) -> float:
        ahead, aside, _ = place_of(model)
        return math.hypot(ahead, aside) if self._is_side or self._is_descent else ahead / model.time

    def has_stalled(self, values: Values, model: Model) -> bool:
        return not self._is_descent and super().has_stalled(values, model)

    def warnings(self, values: Values, model: Model) -> list[str]:
        if model.ground.layout and not model.ground.layout.is_flat:
            return ["The limits are slopes added to the ground's own, where the vehicle starts."]
        return []
