"""The audit of a vehicle: its energy, its progress, and the cautions of its ground, running gear and driveline."""

import math
from collections import ChainMap
from typing import Any

import numpy as np

from grouser.engine.audit import progress
from grouser.engine.audit.energy_audit import EnergyAudit
from grouser.engine.audit.ledger import Addend, pack_sums
from grouser.engine.audit.progress import Headway, HeldSpeeds
from grouser.engine.audit.speeds import difference_warnings, speed_warnings
from grouser.engine.audit.unused_keys import unused_key_warnings
from grouser.engine.contacts import contact_warnings
from grouser.engine.energy import DIVERGED_RESIDUAL
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.stops import Stop
from grouser.ground.soil.closed_forms import BOGGED_SINKAGE
from grouser.numerics.channels import Values
from grouser.numerics.structs import Number, Table
from grouser.vehicle.cone_indices import cone_index_warnings
from grouser.vehicle.footprint import footprint_of

_NOTABLE_STEP_SCALE = 1.1
# The energy that may appear is the vehicle's weight times this height, in m for a vehicle of usual size. Some losses
# count the energy in the springs of sticking friction, which comes back, and the imbalance holds the step's own error
# in a hard impact. The library's vehicles stay below 0.02 m in drops, on steps, against walls and on rough ground.
_ALLOWED_LIFT = 0.03


class VehicleAudit(EnergyAudit):
    """`patience` multiplies the time within which the vehicle must make headway."""

    def __init__(self, model: Model, meter: Meter, patience: float = 1.0) -> None:
        self._model, self._meter = model, meter
        layout = model.ground.layout
        self._standing = [*(layout.warnings if layout else ()), *unused_key_warnings(model)]
        if soil := model.ground.soil:
            self._standing += cone_index_warnings(model.vehicle, model.weight, soil.layout.soft_soils)
        self._ahead = footprint_of(model.vehicle).ahead
        self._watched = (progress.CHECKPOINTS - 1) * progress.CHECKPOINT_INTERVAL * patience  # s
        self._columns = np.flatnonzero(~meter.from_start)
        self.headway, self._speeds = Table(Headway), Table(HeldSpeeds, 2)
        self._highs, self._heave_bins = Table(Number, len(self._columns)), Table(Number, progress.HEAVE_BINS)
        state: dict[str, Table[Any]] = {
            "totals": Table(Number, progress.COLUMNS),
            "trail": Table(Number, progress.COLUMNS * progress.CHECKPOINTS),
            "speeds": self._speeds,
            "highs": self._highs,
            "heave_bins": self._heave_bins,
            "headway": self.headway,
        }
        rates = meter.weights("rate")
        left, right = model.running_gear.side_speeds(rates)
        weights = {"drive": (left + right) / 2, "difference": right - left, "belly": rates["belly_force"]}
        watch = {
            "commands": model.drive.commands,
            "gauges": model.gauges,
            "sums": pack_sums(weights, meter.addresses_of("rate")),
            "is_skid_steered": model.vehicle.steering == "skid",
            "interval": progress.CHECKPOINT_INTERVAL * patience,
            "sampled": Table(Addend, len(self._columns), address=meter.addresses[self._columns]),
        }
        # Links may chatter, as may anything at too long a step, and then no result has a meaning. Otherwise a large
        # imbalance stems from one event at the ground, after which the vehicle moves soundly again: that is a warning.
        can_chatter = model.step > model.safe_step or bool(model.running_gear.loose_bodies())
        super().__init__(
            meter, model.weight * 1.0, DIVERGED_RESIDUAL if can_chatter else math.inf, [watch | state]
        )
        self.state += state.values()

    @property
    def stuck(self) -> Stop | None:
        """The first time that the vehicle made too little headway, if it ever did."""
        if not (elapsed := self.headway.item("stuck_time")):
            return None
        moved, asked = self.headway.item("stuck_moved"), self.headway.item("stuck_asked")
        reason = f"the vehicle moved {moved:.2g} m in {self._watched:g} s, when told to go {asked:.3g} m"
        return Stop("stuck", self._times.item("began") + elapsed, "vehicle", reason)

    def has_stood_since(self, time: float) -> bool:
        """Whether the vehicle has stood still for as long as it is watched, and all of that after `time`."""
        is_still = self.headway.item("moved") < progress.STANDING * self._watched
        return bool(is_still and time < self._model.time - self._watched)

    def warnings(self) -> list[str]:
        """Give those that hold whatever the vehicle was asked to do."""
        model, extremes = self._model, self._extremes()
        warnings = self._standing + model.running_gear.warnings(extremes)
        if model.settings.step_scale > _NOTABLE_STEP_SCALE:
            warnings.append(
                "The step is above the stable bound, so parts may chatter and forces may be wrong."
            )
        if (sinkage := extremes["sinkage"].item()) > BOGGED_SINKAGE:
            warnings.append(
                f"The vehicle sank {sinkage:.2g} m, which is beyond what soil parameters are measured for."
            )
        if (belly := self.headway.item("belly_force")) > 0:
            warnings.append(f"The hull or a part on it touched the ground, with up to {belly / 1000:.3g} kN.")
        warnings += contact_warnings(model)
        if model.driveline:
            warnings += model.driveline.warnings()
        if filled := self.headway.item("filled_distance"):
            warnings.append(f"{filled:.3g} m of the run lay on filled voids, whose heights are a guess.")
        return warnings + super().warnings()

    def course_warnings(self) -> list[str]:
        """Warn if the vehicle has not reached the ground that it was to be tried on."""
        layout = self._model.ground.layout
        if layout and self.headway.item("farthest_x") + self._ahead < layout.level_until:
            return [f"The vehicle never met the irregularities, which begin {layout.level_until:g} m ahead."]
        return []

    def speed_warnings(self) -> list[str]:
        """Warn of a steady command that was not held: the present one, or else the worst of the earlier ones."""
        belt_slips = self._model.running_gear.has_belt_slipped
        for numbers in self._speeds.slots.tolist():
            held = dict(zip(HeldSpeeds.fields, numbers, strict=True))
            warnings = speed_warnings(
                held["asked"], held["drive"], held["difference"], held["hull"], belt_slips
            )
            if held["asked_difference"]:
                warnings += difference_warnings(held["asked_difference"], held["difference"])
            if held["miss"] and warnings:
                return warnings
        return []

    def loop_warnings(self, stop: Stop | None) -> list[str]:
        """Give all warnings for a user's own loop, where no trial judges the progress and no status reports it."""
        warnings = self.warnings() + self.speed_warnings()
        if self._model.time and not stop:
            warnings += self.course_warnings()
        if stuck := self.stuck:
            warnings.append(f"The vehicle was {stuck}.")
        if stop:
            warnings.append(f"The vehicle has stopped, with the status {stop}.")
        return warnings

    def _extremes(self) -> Values:
        """Give one row with the highest value of each sampled channel, and a coarse history of the hull's heave."""
        highs = np.full((1, self._meter.counts["sampled"]), np.nan)
        highs[0, self._columns] = self._highs["value"]
        bin_time = self.headway.item("bin_time")
        elapsed = self._times.item("looked") - self._times.item("began")
        count = max(1, min(int(elapsed / bin_time + 1e-6), progress.HEAVE_BINS))
        history = {
            "time": np.minimum(bin_time * np.arange(1, count + 1), elapsed),
            "acceleration_z_rms": np.sqrt(self._heave_bins["value"][:count] / bin_time),
        }
        return ChainMap(history, self._meter.on_demand(highs))  # type: ignore[arg-type]

    def _allowed_fall(self) -> float:
        return self._model.weight * _ALLOWED_LIFT * self._model.running_gear.time_scale**2
