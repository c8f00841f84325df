"""A kind of vehicle, settled once on a level plane of its own. Every vehicle of the kind starts as a copy."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from grouser.numerics.structs import Array, Number, Table
from grouser.simulation.chores import prepare
from grouser.simulation.commands import check_direction
from grouser.simulation.model import Model
from grouser.simulation.setup import Setup
from grouser.simulation.simulation import FIRST_MOMENT, Stopped
from grouser.simulation.world.land import Land
from grouser.simulation.world.stepping import Job
from grouser.simulation.world.workplace import Workplace
from grouser.simulation.yaw_hold import YawHold

log = logging.getLogger("grouser")

_SPEEDS_KEPT = 8
_AIR_GAP = 0.002  # m under a vehicle of usual size that is lifted clear


@dataclass(frozen=True, eq=False)
class Start:
    row: Array
    clearance: float  # m by which it must rise to leave the ground


class Template:
    """Its plane has the soil of the world's origin and never any ruts, so a start does not depend on its time."""

    def __init__(self, setup: Setup, land: Land) -> None:
        ground = replace(setup.ground, friction=land.settings.friction, soil=land.new_soil())
        self.model = Model(setup.vehicle, ground, setup.settings, setup.driveline, [YawHold])
        self.workplace = Workplace(self.model)
        self._rows = Table(Number, 2 * self.workplace.width)  # as drawn, and as it starts
        self.workplace.serve(self._rows, Table(Job))
        self.workplace.store(0)
        self._starts: dict[float, Start] = {}

    def start(self, speed: float) -> Start:
        if speed not in self._starts:
            self._starts = dict(list(self._starts.items())[1 - _SPEEDS_KEPT :]) | {
                speed: self._prepared(speed)
            }
        return self._starts[speed]

    def _prepared(self, speed: float) -> Start:
        model, workplace, soil = self.model, self.workplace, self.model.ground.soil
        check_direction(model, speed)
        workplace.load(0)
        preparation = prepare(model, speed)
        if preparation.stop:
            raise Stopped(preparation.stop)
        for warning in preparation.warnings:
            log.warning(warning)
        clearance = model.gear.depth + _AIR_GAP * model.gear.pace**2
        # Means at time zero come from a moment that is then undone, and set back into the past.
        meter = workplace.meter
        meter.clear_peaks()
        workplace.store(1)
        before, smooth = meter.raw(), soil.ruts.snapshot() if soil else None
        model.advance(FIRST_MOMENT)
        moment, after = model.time, meter.raw()
        if soil and smooth:
            soil.ruts.restore(smooth)
        row, peaks = np.array(self._rows["value"][workplace.width :]), len(after) - meter.counts["peak"]
        row[workplace.columns_of(workplace.earlier["value"])] = (2 * before - after)[
            meter.counts["sampled"] : peaks
        ]
        row[workplace.columns(meter.addresses[peaks:])] = after[peaks:]
        row[workplace.columns_of(workplace.berth["opened"])] = -moment
        return Start(row, clearance)
