"""Which cases characterise a vehicle, and the curves that come of them.

Later cases depend on earlier ones. So each function here asks for all that it can already name, and gives None while
any of that is missing. It is called again when those cases have run.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from grouser.files.documents import Document
from grouser.files.errors import InputError
from grouser.studies.dispatching.outcomes import Outcome
from grouser.studies.mobility.characterising.cases import FIRM_GROUND, MapCase
from grouser.studies.mobility.characterising.log import CaseLog, best_attempt
from grouser.studies.mobility.characterising.speed_limits import SpeedLimits
from grouser.studies.mobility.curves import Build, Capability, Points, SlopeLimits, SoilCurves
from grouser.studies.mobility.land.soils import AreaSoil
from grouser.studies.mobility.land.survey import AreaSurvey

_SLOPES = {"climb": "", "descent": "descent_", "side": "side_slope_"}  # each with the prefix of its figures
_UPHILL = (0.1, 0.25, 0.5, 0.75, 1.0)  # of the limit: the grades that are driven first
_DOWNHILL = (0.1, 0.4, 1.0)
_GRADE_STEP = 0.005  # all grades are multiples of this
_NEAR_SPEEDS = 1.08  # no grade is tried between two whose speeds are within this ratio
_PREDICTED = 0.03  # nor on either side of one whose speed was interpolated so well
# A gearbox's steps may meet the interpolation by chance. So with one it counts only for speeds within this ratio.
_NEAR_GEARED_SPEEDS = 1.18
_SLOW_RATE = 20.0  # Hz, of a record from which only a mean is taken
_LEAST_RESISTANCE = 0.015  # of the weight; it only sizes the time that a run is given
_TIME_CONSTANTS = 5
_SHORTEST_RUN, _SHORTEST_GEARED_RUN, _LONGEST_RUN = 30.0, 90.0, 360.0  # in units of sqrt(length / g)
_MOST_YAW = (
    0.2  # rad. Nobody steers, so a run ends when it has turned so far that it meets 2% less of the grade.
)
_STOPPED = 0.1  # of the speed from which it brakes


class Procedure:
    def __init__(self, log: CaseLog, vehicle: Build, has_driveline: bool, point: str | None) -> None:
        self._log, self._vehicle, self._has_driveline = log, vehicle, has_driveline
        self._point = point
        self._time_scale = math.sqrt(vehicle.length / vehicle.gravity)

    def capability(self, soils: list[AreaSoil], area: AreaSurvey) -> Capability | None:
        case = self._throttle_case(FIRM_GROUND, "firm", 0.0)
        outcome = self._log.outcome(case)
        top_speed = self._held_speed(outcome) if outcome else None
        if outcome and not top_speed:
            raise InputError(
                f"{self._vehicle.name} cannot drive on level firm ground at full throttle "
                f"({outcome['reason'] or 'it made no headway'}); see why with the trial straight and throttle = 1"
            )
        curves = {
            number: self._soil(soils[number], top_speed, area.roughest[number])
            for number in sorted(area.soils)
        }
        shock = self._speed_limits(top_speed).shock(area.highest_obstacle) if top_speed else None
        if top_speed is None or shock is None or None in curves.values():
            return None
        vehicle = replace(self._vehicle, top_speed=min(top_speed, self._vehicle.top_speed))
        return Capability(vehicle, {number: each for number, each in curves.items() if each}, shock)

    def _soil(self, soil: AreaSoil, top_speed: float | None, roughest: float) -> SoilCurves | None:
        limits = self._limits(soil.document, soil.name)
        samples = [
            self._limits(
                sample, f"{soil.name} with {', '.join(f'{key} {sample[key]}' for key in soil.ranges)}"
            )
            for sample in soil.samples
        ]
        if limits is None or top_speed is None:
            return None
        speeds: Points | None = []
        braking: Points | None = []
        ride: Points | None = []
        if limits.least >= 0:
            ride = self._speed_limits(top_speed).ride(soil, roughest)
            speeds = self._speeds(soil, limits, top_speed)
            braking = self._braking(soil, limits, dict(speeds)[0.0]) if speeds else None
        if speeds is None or braking is None or ride is None or None in samples:
            return None
        return SoilCurves(soil.name, limits, speeds, braking, ride, tuple(filter(None, samples)))

    def _speed_limits(self, top_speed: float) -> SpeedLimits:
        return SpeedLimits(self._log, self._vehicle, top_speed, self._point)

    def _slope_case(self, soil: Document, name: str, slope: str) -> MapCase:
        words = "side slope" if slope == "side" else slope
        return MapCase(f"the steepest {words} on {name}", soil, {"trial": "grade", "slope": slope})

    def _limits(self, soil: Document, name: str) -> SlopeLimits | None:
        cases = {slope: self._slope_case(soil, name, slope) for slope in _SLOPES}
        outcomes = {slope: self._log.outcome(case) for slope, case in cases.items()}
        if None in outcomes.values():
            return None
        limits = {}
        for slope, outcome in outcomes.items():
            assert outcome
            passed = best_attempt(cases[slope], outcome, _SLOPES[slope])
            limits[slope] = passed["value"] if passed else None
            if passed is None:
                self._log.set_aside(cases[slope], "It failed on level ground.")
        return SlopeLimits(**limits)

    def _throttle_case(
        self, soil: Document, name: str, grade: float, top_speed: float | None = None
    ) -> MapCase:
        """At a constant power P, a speed v is neared with the time constant m v^2 / P."""
        vehicle = self._vehicle
        speed = vehicle.power / (vehicle.mass * vehicle.gravity * (_LEAST_RESISTANCE + max(grade, 0.0)))
        needed = _TIME_CONSTANTS * vehicle.mass * speed**2 / vehicle.power
        shortest = _SHORTEST_GEARED_RUN if self._has_driveline else _SHORTEST_RUN
        duration = math.ceil(np.clip(needed, shortest * self._time_scale, _LONGEST_RUN * self._time_scale))
        keys = {
            "trial": "straight",
            "throttle": 1,
            "grade": grade,
            "duration": duration,
            "sample_rate": _SLOW_RATE,
        }
        if grade:
            fastest = [f"speed > {top_speed:.6g} m/s"] if grade < 0 else []
            keys["until"] = [*fastest, f"yaw > {_MOST_YAW} rad", f"yaw < {-_MOST_YAW} rad"]
        return MapCase(f"full throttle at {100 * grade:g}% on {name}", soil, keys)

    def _held_speed(self, outcome: Outcome) -> float | None:
        summary = outcome["summary"]
        if outcome["status"] != "ok":
            return None
        if summary["finish"] and summary["finish"]["condition"].startswith("speed"):
            return math.inf
        speed = summary["result"]["mean_speed"]
        return float(speed) if speed and speed > 0 else None

    def _speeds(self, soil: AreaSoil, limits: SlopeLimits, top_speed: float) -> Points | None:
        """Drive at full throttle on a few grades, and then between any two where the curve may have a step."""
        climb = self._slope_case(soil.document, soil.name, "climb")
        searched = self._log.outcome(climb)
        assert searched and limits.climb is not None and limits.descent is not None
        crawls = sorted(
            (row["value"], row["measure"])
            for row in searched["summary"]["attempts"]
            if row["verdict"] == "passed"
        )
        speeds: dict[float, float | None] = {}

        def drive(grade: float) -> float | None:
            case = self._throttle_case(soil.document, soil.name, grade, top_speed)
            if grade not in speeds and (outcome := self._log.outcome(case)):
                held = self._held_speed(outcome)
                # At full throttle it may dig in or rear up where it climbs at a crawl.
                crawl = float(np.interp(grade, *np.array(crawls).T))
                if held is None or held < min(crawl, self._stalling_speed):
                    self._log.set_aside(
                        case, "It held no speed at full throttle, so that of a crawl is used."
                    )
                    held = min(crawl, self._stalling_speed) if grade >= 0 else speeds.get(0.0) or crawl
                    if outcome["status"] in ("diverged", "failed"):
                        self._log.warn(
                            climb,
                            f"The run at full throttle at {grade:.1%} {outcome['status']}: {outcome['reason']}.",
                        )
                speeds[grade] = min(held, top_speed)
            return speeds.setdefault(grade, None)

        def refine(low: float, high: float) -> None:
            slow, fast, middle = speeds[high], speeds[low], _on_step((low + high) / 2)
            if not (slow and fast) or middle in (low, high) or max(fast / slow, slow / fast) < _NEAR_SPEEDS:
                return
            expected = 1 / np.interp(middle, (low, high), (1 / fast, 1 / slow))
            may_hide_steps = self._has_driveline and max(fast / slow, slow / fast) > _NEAR_GEARED_SPEEDS
            if (speed := drive(middle)) and (may_hide_steps or abs(speed / expected - 1) > _PREDICTED):
                refine(low, middle)
                refine(middle, high)

        level = drive(0.0)
        for share in _UPHILL:
            drive(_on_step(share * limits.climb))
        if level and level < top_speed:
            for share in _DOWNHILL:
                drive(_on_step(-share * limits.descent))
        for low, high in pairwise(sorted(speeds)):
            refine(low, high)
        known = sorted((grade, speed) for grade, speed in speeds.items() if speed)
        return known if len(known) == len(speeds) else None

    @property
    def _stalling_speed(self) -> float:
        """The speed up to which the power can pull the whole weight. An ideal drive's crawl knows no limit."""
        return self._vehicle.power / (self._vehicle.mass * self._vehicle.gravity)

    def _braking(self, soil: AreaSoil, limits: SlopeLimits, level_speed: float) -> Points | None:
        """Brake fully on the level and halfway to the limit. Just beyond it the brakes only balance the slope."""
        assert limits.descent is not None
        speed = float(f"{min(level_speed, self._vehicle.length / self._time_scale):.3g}")
        beyond = limits.descent + 2 * _GRADE_STEP
        points, is_complete = {-beyond: beyond}, True
        for grade in (_on_step(-limits.descent / 2), 0.0):
            keys = {"trial": "straight", "speed": speed, "brake": 1, "grade": grade}
            keys |= {
                "until": f"speed < {_STOPPED * speed:.6g} m/s",
                "duration": math.ceil(60 * self._time_scale),
            }
            case = MapCase(f"full braking at {100 * grade:g}% on {soil.name}", soil.document, keys)
            if (outcome := self._log.outcome(case)) is None:
                is_complete = False
            elif (
                outcome["status"] == "ok"
                and outcome["summary"]["finish"]
                and outcome["summary"]["result"]["distance"]
            ):
                deceleration = (1 - _STOPPED**2) * speed**2 / (2 * outcome["summary"]["result"]["distance"])
                points[grade] = deceleration / self._vehicle.gravity * math.hypot(1, grade) - grade
            else:
                self._log.set_aside(
                    case, "It did not stop upright, so the force at the steepest descent is used."
                )
        return sorted(points.items()) if is_complete else None


def _on_step(grade: float) -> float:
    return round(round(grade / _GRADE_STEP) * _GRADE_STEP, 6) + 0.0
