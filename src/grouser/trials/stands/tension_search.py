"""From a curve of tension to the setting that gives a wanted one in a new run.

The curve was taken on the move, and the tension at rest depends on where the links come to lie. So the setting that
it gives is only a first guess, which is put right by settling new vehicles.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grouser.engine.initialisation import prepare
from grouser.engine.model import Model
from grouser.engine.setup import Setup
from grouser.files.documents import parse_key
from grouser.numerics.structs import Array
from grouser.trials.stands.tension_ramp import Adjuster, TensionGauge
from grouser.vehicle.supports.tension_settings import without_tension
from grouser.vehicle.vehicle import Vehicle, read_vehicle

Changes = Mapping[str, str | float]  # as a scenario's `set` takes them
Line = tuple[Array, Array]  # settings, which rise, and tensions

_TOLERANCE = 0.005  # of the wanted tension
_MOST_TRIES = 6
_STANDING_TIME = 0.5  # s
_SLOPE_SPAN = 0.2  # of the wanted tension, each way


class Found(NamedTuple):
    settings: list[float]  # for each track
    tensions: list[float]  # N, that a new run has with them
    is_on_curve: list[bool]  # a track whose curve misses its wanted tension was set to the nearest end
    model: Model  # of that run


def changed_vehicle(vehicle: Vehicle, changes: Changes) -> Vehicle:
    """Read the vehicle again with these changes, and without its `tension`."""
    source = without_tension(vehicle.source, [track.tables.name for track in vehicle.tracks])
    for key, value in changes.items():
        source = source.changed(parse_key(key)[1:], value, "the trial")
    return replace(read_vehicle(source, vehicle.name), find_loads=vehicle.find_loads)


def find_settings(
    setup: Setup,
    lines: Sequence[Line],
    wanted: Array,
    changes: Callable[[Sequence[float]], Changes],
    adjusters: Sequence[Adjuster],
) -> Found | None:
    """Return None if no curve reaches its wanted tension, or the vehicle cannot stand with those settings."""
    is_on_curve = [bool(y.min() < aim < y.max()) for (_, y), aim in zip(lines, wanted, strict=True)]
    if not any(is_on_curve):
        return None
    settings, slopes = np.array([_crossing(*pair) for pair in zip(lines, wanted, strict=True)]).T
    limits = np.array([adjuster.limit for adjuster in adjusters]) * (1 - 1e-6)
    best, least_miss = None, math.inf
    for _ in range(_MOST_TRIES):
        settings = np.array([float(f"{setting:.7g}") for setting in np.clip(settings, -limits, limits)])
        model = Model(
            changed_vehicle(setup.vehicle, changes(settings.tolist())), setup.ground, setup.settings
        )
        if prepare(model).stop:
            break
        gauge = TensionGauge(model)
        model.advance(_STANDING_TIME)
        tensions = gauge.read(model.time)
        if (miss := np.abs(tensions / wanted - 1)[is_on_curve].max()) < least_miss:
            best, least_miss = Found(settings.tolist(), tensions.tolist(), is_on_curve, model), miss
        if not miss > _TOLERANCE:
            break
        settings = settings + is_on_curve * (wanted - tensions) / slopes
    return best


def _crossing(line: Line, tension: float) -> tuple[float, float]:
    """Find the setting at which a curve first reaches that tension, and its slope around there."""
    settings, highest = line[0], np.maximum.accumulate(line[1])
    ends = np.clip(tension * np.array([1 - _SLOPE_SPAN, 1 + _SLOPE_SPAN]), highest[0], highest[-1])
    low, high = settings[np.searchsorted(highest, ends)]
    slope = (ends[1] - ends[0]) / (high - low) if high > low else math.inf
    return float(np.interp(tension, highest, settings)), float(slope)
