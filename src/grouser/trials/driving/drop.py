"""A fall from a height while rolling."""

from typing import Annotated, Any

import numpy as np

from grouser.engine.model import Model
from grouser.engine.settings import FASTEST
from grouser.files.series import Series
from grouser.files.specs import quantity
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.running import RunPlan
from grouser.trials.trial import Curves, RunTime, Trial

_BAND = 0.05  # of the height
_QUIET = 1.0  # s that the hull must have stayed within the band when the run ends
_LAST_SHARE = 0.25  # of the run, over which the final level is taken


class Drop(Trial):
    """Fall from a height while rolling: how long the hull goes on bouncing, and how hard."""

    height: Annotated[float, quantity("m", least=1e-3, most=10)] = 0.1  # of clearance above the ground
    speed: Annotated[float, quantity("m/s", least=-FASTEST, most=FASTEST)] = 5.0  # at which it rolls
    duration: RunTime = 10.0  # of the run

    def plan(self) -> RunPlan:
        return RunPlan(
            self.speed,
            {"speed": Series.constant(self.speed)},
            duration=self.duration,
            drop_height=self.height,
        )

    def defaults(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def figures(self, values: Values, model: Model) -> Figures:
        time, heave = values["time"], _heave(values, model)
        last = time >= time[-1] - _QUIET
        figures: Figures = {
            "decay_time": (decay_time(time, heave, _BAND * self.height), "s"),
            "last_amplitude": (float(np.ptp(heave[last]) / 2), "m"),
            "peak_vertical_acceleration": (float(np.abs(values["acceleration_z"]).max()), "m/s2"),
        }
        for name in values:
            if name.startswith("acceleration_of_"):
                figures[f"peak_{name}"] = (float(np.abs(values[name]).max()), "m/s2")
        return figures | model.running_gear.peak_figures(values)

    def curves(self, values: Values, model: Model) -> list[Curves]:
        line = values["time"], 1e3 * _heave(values, model)
        return [Curves("Height over the final level", "time [s]", "mm", {"hull": line})]

    def warnings(self, values: Values, model: Model) -> list[str]:
        if decay_time(values["time"], _heave(values, model), _BAND * self.height) is not None:
            return []
        return ["The hull was still bouncing when the run ended; for its decay time give a longer duration."]


def _heave(values: Values, model: Model) -> Array:
    """Give the hull's height, in m, over the plane that it started on, less its final level."""
    height = np.column_stack([values[axis] for axis in "xyz"]) @ model.ground.to_level[:, 2]
    return np.asarray(height - height[int((1 - _LAST_SHARE) * len(height)) :].mean())


def decay_time(time: Array, heave: Array, band: float) -> float | None:
    """Find when the heave last left the band, or give None if it has not stayed within for long enough to tell."""
    last = float(time[np.abs(heave) > band].max(initial=0.0))
    return last if last <= time[-1] - _QUIET else None
