"""Drawbar pull against slip."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from grouser.driveline.controls import Gears, Switch
from grouser.engine.model import Equipment, Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.setup import Setup
from grouser.files.errors import Refusal
from grouser.files.series import Series
from grouser.files.specs import ONE_OR_MORE, quantity, whole
from grouser.ground.soil.closed_forms import estimate_pull
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.running import RunPlan
from grouser.trials.driving.slip_driver import SlipDriver
from grouser.trials.hull_fixture import Dynamometer
from grouser.trials.trial import Curves, Trial
from grouser.vehicle.footing import standing_length

# Each slip has a stretch of lane, in lengths of the track on the ground. The slip is reached; all links that met
# the slip before leave the soil; the means are taken; and the rear finishes the rut that the front will meet
# while they are taken on the next pass.
_REACHED, _MEASURED_FROM, _MEASURED_TO, _STRETCH = 0.3, 1.5, 2.7, 3.7
_RUN_OUT = 1.5  # after a pass's last stretch, so that the lurch into the next pass does not mark it
# At a low slip, a track's grip on firm ground builds up exponentially, over about one length. So it is given more.
_LOW_SLIP, _BUILD_UP = 0.075, 3.0
_SHORTEST_LENGTH_TIME = 0.8  # s; where the track's length passes faster, the hull has no time to settle
_SHORTEST_DRIVEN_TIME = 2.5  # s, the same with a driveline, whose driver must find the gear and the throttle
_INTEGRAL_TIME = 0.02  # s; at low slip soil is so stiff that the usual speed control would take seconds
_NOTABLE_SLIP_ERROR = 0.004  # and a tenth of the slip

_Slip = Annotated[float, quantity("", least=-0.9, most=0.9)]
_UNITS = {"slip": "", "pull": "N", "sinkage": "m", "mean_sinkage": "m", "resistance": "N", "efficiency": ""}


@dataclass(frozen=True)
class _Schedule:
    length_time: float  # s in which the vehicle moves by its track's length on the ground
    waits: tuple[float, ...]  # lengths that each stretch of a pass gains once its slip is reached

    def time(self, lap: int, stretch: int, lengths: float) -> float:
        waited = lap * sum(self.waits) + sum(self.waits[: stretch + (lengths > _REACHED)])
        passed = (lap * len(self.waits) + stretch) * _STRETCH + lap * _RUN_OUT
        return (passed + waited + lengths) * self.length_time


class Drawbar(Trial):
    """Pull a dynamometer: pull, sinkage, resistance and efficiency against slip, pass after pass."""

    # at which the dynamometer holds the vehicle
    speed: Annotated[float, quantity("m/s", least=0.01, most=10)] = 1.5
    # at which the tracks run, in turn
    slips: Annotated[tuple[_Slip, ...], Field(min_length=1, max_length=50), ONE_OR_MORE] = (
        0.02,
        0.05,
        0.1,
        0.2,
        0.4,
        0.6,
    )
    passes: Annotated[int, whole(1, 50)] = 2  # each in the ruts of those before
    # of the pull, above the underside of the tracks
    hitch_height: Annotated[float, quantity("m", least=0, most=10)] = 0.0
    gear: Gears | None = None  # of a driveline; default: its driver shifts
    low_range: Switch | None = None  # of a driveline that has one
    sample_rate: Annotated[float, quantity("Hz", least=10, most=1000)] = 50.0
    _schedule: _Schedule
    _has_driveline: bool = False

    def fit_to(self, setup: Setup) -> Setup:
        self._has_driveline = bool(setup.driveline)
        if self._controls and not setup.driveline:
            key = next(iter(self._controls))
            raise Refusal("this has no effect without a driveline; remove it or give one", (key,))
        if self.gear and self.gear.points[:, 1].min() < 1:
            raise Refusal("the vehicle pulls ahead; give a forward gear", ("gear",))
        shortest = _SHORTEST_DRIVEN_TIME if setup.driveline else _SHORTEST_LENGTH_TIME
        soil = setup.ground.soil
        builds_up = bool(setup.vehicle.tracks) and setup.ground.effects.shear_distance and not soil
        waits = tuple(_BUILD_UP * (builds_up and abs(slip) < _LOW_SLIP) for slip in self.slips)
        self._schedule = _Schedule(max(standing_length(setup.vehicle) / self.speed, shortest), waits)
        if soil and len(soil.layout.soils) > 1 and self.passes > 1:
            raise Refusal(
                "later passes need one soil throughout; remove its regions or set passes = 1", ("passes",)
            )
        if self._schedule.time(self.passes, 0, 0.0) > LONGEST_RUN:
            raise Refusal(
                "the trial would last over ten hours; raise the speed, or ask for fewer passes", ("speed",)
            )
        if setup.driveline or "integral_time" in setup.settings.control.model_fields_set:
            return setup
        stiff = {"integral_time": _INTEGRAL_TIME}
        settings = setup.settings.model_copy(
            update={"control": setup.settings.control.model_copy(update=stiff)}
        )
        return replace(
            setup, settings=settings, document=setup.document | {"control": setup.document["control"] | stiff}
        )

    def new_model(self, setup: Setup) -> Model:
        """Build the model on a lane whose ruts repeat after one pass, so that it meets its own without turning back."""
        equipment: list[Callable[[Model], Equipment]] = [
            partial(Dynamometer, speed=self.speed, hitch_height=self.hitch_height)
        ]
        if setup.driveline:
            equipment.append(partial(SlipDriver, speeds=self._track_speeds(), carriage_speed=self.speed))
        model = Model(setup.vehicle, setup.ground, setup.settings, setup.driveline, equipment)
        if model.running_gear.axle_controls:
            model.running_gear.axle_controls.brake_by_pedal_only()
        if setup.ground.soil and self.passes > 1:
            setup.ground.soil.ruts.repeat_after(self.speed * self._schedule.time(1, 0, 0.0))
        return model

    def plan(self) -> RunPlan:
        duration = self._schedule.time(self.passes - 1, len(self.slips) - 1, _MEASURED_TO)
        programs = self._controls if self._has_driveline else {"speed": self._track_speeds()}
        return RunPlan(self.speed, programs, duration=duration)

    @property
    def _controls(self) -> dict[str, Series]:
        return {key: series for key, series in (("gear", self.gear), ("low_range", self.low_range)) if series}

    def _track_speeds(self) -> Series:
        schedule, points = self._schedule, [(0.0, self.speed)]
        for lap in range(self.passes):
            for stretch, slip in enumerate(self.slips):
                track_speed = self.speed / (1 - slip) if slip > 0 else self.speed * (1 + slip)
                points += [(schedule.time(lap, stretch, at), track_speed) for at in (_REACHED, _STRETCH)]
            points.append((schedule.time(lap + 1, 0, 0.0), track_speed))
        return Series(np.array(points), "s")

    def defaults(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True, exclude={"gear", "low_range"})

    def figures(self, values: Values, model: Model) -> Figures:
        """Give each figure as a list with a value for each slip that was reached, by pass."""
        means = self._means(values, model)
        return {
            name: ({f"pass_{lap + 1}": [row[name] for row in rows] for lap, rows in enumerate(means)}, unit)
            for name, unit in _UNITS.items()
        }

    def curves(self, values: Values, model: Model) -> list[Curves]:
        def lines(name: str, size: float, label: str = "") -> dict[str, tuple[Array, Array]]:
            ordered = [sorted(rows, key=lambda row: row["slip"]) for rows in self._means(values, model)]
            return {
                f"pass {lap + 1}{label}": (
                    np.array([100 * row["slip"] for row in rows]),
                    np.array([row[name] / size for row in rows]),
                )
                for lap, rows in enumerate(ordered)
            }

        pull, soil = lines("pull", 1e3), model.ground.soil
        is_plain = model.running_gear.has_even_pressure and not (
            model.ground.grade or model.ground.side_slope
        )
        if is_plain and soil and len(soil.layout.soils) == 1 and max(self.slips) > 0:
            slips = np.linspace(0, max(self.slips), 120)
            closed = [
                estimate_pull(soil.layout.soft_soils[0], model.running_gear.footing, slip) for slip in slips
            ]
            pull["closed form, even pressure"] = (100 * slips, np.array(closed) / 1e3)
        sinkage = lines("sinkage", 1e-3, ", deepest") | lines("mean_sinkage", 1e-3, ", mean")
        return [
            Curves("Drawbar pull", "slip [%]", "kN", pull),
            Curves("Sinkage against slip", "slip [%]", "mm", sinkage),
            Curves("Compaction resistance against slip", "slip [%]", "kN", lines("resistance", 1e3)),
            Curves("Tractive efficiency", "slip [%]", "%", lines("efficiency", 0.01)),
        ]

    def warnings(self, values: Values, model: Model) -> list[str]:
        return self._slip_warnings(values, model) + self._shift_warnings(values)

    def _shift_warnings(self, values: Values) -> list[str]:
        time, gears = values["time"], values.get("gear")
        if gears is None:
            return []
        shifts = time[1:][np.diff(gears) != 0]
        disturbed = set()
        for lap, stretch in np.ndindex(self.passes, len(self.slips)):
            start, end = (self._schedule.time(lap, stretch, at) for at in (_MEASURED_FROM, _MEASURED_TO))
            if np.any((shifts > start) & (shifts < end)):
                disturbed.add(self.slips[stretch])
        if not disturbed:
            return []
        return [
            f"The gearbox shifted during the measurement at a slip of {_percentages(sorted(disturbed))}, so the pull "
            "there is not steady; give a gear."
        ]

    def _slip_warnings(self, values: Values, model: Model) -> list[str]:
        missed = {
            asked: row["slip"]
            for rows in reversed(self._means(values, model))
            for asked, row in zip(self.slips, rows, strict=False)
            if abs(row["slip"] - asked) > _NOTABLE_SLIP_ERROR + 0.1 * abs(asked)
        }
        if not missed:
            return []
        asked, reached = _percentages(sorted(missed)), _percentages(missed[slip] for slip in sorted(missed))
        if not self._has_driveline:
            return [
                f"The drive could not hold a slip of {asked}; if it is too weak, raise control.max_torque."
            ]
        return [
            f"The driveline could not hold a slip of {asked} at {self.speed:g} m/s. It gave {reached}, and the results "
            "are for the slip that was measured. Lower the speed if the engine lacks power, or choose another gear; "
            "behind an open differential, see whether one part spins."
        ]

    def _means(self, values: Values, model: Model) -> list[list[dict[str, float]]]:
        schedule, time = self._schedule, values["time"]
        slip, power = model.running_gear.traction(values)
        channels = {
            "slip": slip,
            "pull": values["drawbar_pull"],
            "sinkage": values["sinkage"],
            "mean_sinkage": values.get("mean_sinkage", 0 * time),
            "resistance": values.get("compaction_resistance", 0 * time),
            "power": power,
        }
        means: list[list[dict[str, float]]] = [[] for _ in range(self.passes)]
        for lap, stretch in np.ndindex(self.passes, len(self.slips)):
            start, end = (schedule.time(lap, stretch, at) for at in (_MEASURED_FROM, _MEASURED_TO))
            if end <= time[-1] + 1.01 / self.sample_rate:
                # A window that tapers, so that it does not matter where in a link's passage it ends.
                weights = np.sin(np.pi * np.clip((time - start) / (end - start), 0, 1)) ** 2
                row = {
                    name: float(np.average(channel, weights=weights)) for name, channel in channels.items()
                }
                is_pulling = row["pull"] > 0 and row["power"] > 0
                row["efficiency"] = row["pull"] * self.speed / row["power"] if is_pulling else 0.0
                means[lap].append(row)
        return means


def _percentages(slips: Iterable[float]) -> str:
    return ", ".join(f"{round(100 * slip, 1) + 0.0:g}%" for slip in slips)
