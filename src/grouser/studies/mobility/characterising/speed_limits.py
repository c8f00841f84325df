"""The speeds at which rough ground and obstacles become too hard on the driver.

As in the procedure that these are part of, a curve is None while any of its cases has yet to run.
"""

import math
from dataclasses import replace

import numpy as np

from grouser.engine.settings import FASTEST
from grouser.ground.spectra import CLASSES, rms_height
from grouser.studies.mobility.characterising.cases import FIRM_GROUND, MapCase
from grouser.studies.mobility.characterising.log import CaseLog, best_attempt
from grouser.studies.mobility.curves import Build, Points
from grouser.studies.mobility.land.soils import AreaSoil

LONGEST_WAVE = 18.3  # m; RMS roughness leaves out longer waves, as is usual with its 60 ft

# Sizes are shares of the vehicle's length. Those beyond the usual ones are tried only if the area has them.
_LEAST_ROUGHNESS, _USUAL_ROUGHNESS = 0.002, 0.008
_HEIGHTS = (0.02, 0.03, 0.045, 0.065, 0.09, 0.12, 0.16, 0.2, 0.25, 0.3)
_USUAL_HEIGHT = 0.06
_RIDE_LENGTHS, _LONGEST_RIDE = 70, 300.0  # of the vehicle, and in m, as in the trial ride
_CRAWL = 0.075  # Froude number
_HEAD_START = 0.8  # of the limit on ground that is twice as rough


class SpeedLimits:
    def __init__(self, log: CaseLog, vehicle: Build, top_speed: float, point: str | None) -> None:
        self._log, self._length = log, vehicle.length
        self._crawl = float(f"{min(_CRAWL * math.sqrt(vehicle.gravity * vehicle.length), top_speed / 4):.1g}")
        highest = float(f"{min(1.05 * top_speed, FASTEST):.3g}")
        self._keys = {
            "highest": highest,
            "resolution": self._crawl / 5,
            **({"point": point} if point else {}),
        }

    def ride(self, soil: AreaSoil, roughest: float) -> Points | None:
        """Slow attempts cost the most. So below the usual roughness each search starts near the rougher one's limit."""
        classes = {rms_height(name, LONGEST_WAVE): name for name in CLASSES}
        sizes = [size for size in classes if size >= _LEAST_ROUGHNESS * self._length] or [max(classes)]
        usual = _up_to(sizes, _USUAL_ROUGHNESS * self._length)[-1]
        distance = round(max(min(_RIDE_LENGTHS * self._length, _LONGEST_RIDE), 4 * self._length), 1)
        speeds: dict[float, float | None] = {}
        rougher: float | None = 0.0
        for size in reversed(_up_to(sizes, max(roughest, usual))):
            if size >= usual:
                rougher = 0.0
            elif rougher is None:
                return None
            keys = {"trial": "ride", "ground.roughness.iso_class": classes[size], "distance": distance}
            case = MapCase(f"the ride at {1000 * size:.0f} mm RMS on {soil.name}", soil.document, keys)
            speeds[size] = rougher = self._limit(
                case, max(self._crawl, float(f"{_HEAD_START * rougher:.2g}"))
            )
        return _points(speeds)

    def shock(self, highest: float) -> Points | None:
        """A half-round on soil would be made of that soil, and be crushed. Logs and rocks are hard on any."""
        heights = [float(f"{share * self._length:.2g}") for share in _HEIGHTS]
        speeds = {}
        for height in _up_to(heights, max(highest, _USUAL_HEIGHT * self._length)):
            case = MapCase(
                f"the shock on {1000 * height:.0f} mm", FIRM_GROUND, {"trial": "half-round", "height": height}
            )
            speeds[height] = self._limit(case, self._crawl)
        return _points(speeds)

    def _limit(self, plain: MapCase, lowest: float) -> float | None:
        case = replace(plain, keys=plain.keys | self._keys | {"lowest": lowest})
        if (outcome := self._log.outcome(case)) is None:
            return None
        result = outcome["summary"]["result"]
        if passed := best_attempt(case, outcome):
            # The limit is a speed asked of the drive, of which slip takes a part.
            held = result["mean_speed"] if result["search"] == "found" else None
            return float(min(passed["value"], held or math.inf))
        cause = result["limited_by"]
        if lowest > self._crawl:
            self._log.set_aside(case, "It began too fast, and was searched again from a crawl.")
            return self._limit(plain, self._crawl)
        if cause in ("absorbed power", "shock"):
            self._log.warn(
                case, f"Even at {lowest:g} m/s the {cause} is over its limit. The map takes that speed."
            )
            return lowest
        self._log.set_aside(case, f"It failed at the lowest speed ({cause}).")
        return 0.0


def _up_to(sizes: list[float], wanted: float) -> list[float]:
    """Give the sizes up to the first that is as large as the one wanted."""
    return sizes[: int(np.searchsorted(sizes, wanted * (1 - 1e-6))) + 1]


def _points(speeds: dict[float, float | None]) -> Points | None:
    known = sorted((size, speed) for size, speed in speeds.items() if speed is not None)
    return known if len(known) == len(speeds) else None
