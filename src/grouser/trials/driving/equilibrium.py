"""The vehicle at rest."""

from typing import Any

import numpy as np

from grouser.engine.audit.speeds import speed_warnings
from grouser.engine.model import Model
from grouser.numerics.channels import Values, steady
from grouser.numerics.figures import Figures
from grouser.recording.running import RunPlan
from grouser.trials.trial import RunTime, Trial


class Equilibrium(Trial):
    """Stand on the brakes: ride height, wheel loads and track tension at rest."""

    duration: RunTime = 2.0  # of the run

    def plan(self) -> RunPlan:
        return RunPlan(duration=self.duration)

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"duration": self.duration}

    def warnings(self, values: Values, model: Model) -> list[str]:
        speed = steady(np.hypot(values["speed"], values["lateral_speed"]))
        return speed_warnings(0.0, 0.0, 0.0, speed, model.running_gear.has_belt_slipped)

    def figures(self, values: Values, model: Model) -> Figures:
        place = np.column_stack([values[axis] for axis in "xyz"])
        figures: Figures = {
            "weight": (model.weight, "N"),
            "ground_force": (steady(values["ground_force"]), "N"),
            **model.running_gear.pressure_figures(values),
            "centre_height": (float(model.tree.motions["position"][0, 2]), "m"),
            "pitch": (steady(values["pitch"]), "rad"),
            "roll": (steady(values["roll"]), "rad"),
            "drift": (float(np.linalg.norm(place[-1] - place[0])), "m"),
        }
        if model.running_gear.loose_bodies():
            figures["link_chatter"] = (_link_chatter(model), "rad/s")
        return figures | model.running_gear.rest_figures(values)


def _link_chatter(model: Model) -> float:
    """Measure the largest change of any link's spin over one more step.

    Just past the stable step, links shake by several rad/s a step without ever blowing up.
    """
    tables = model.running_gear.loose_bodies().values()
    before = np.vstack([table["spin"] for table in tables])
    model.advance(model.step)
    return float(np.abs(np.vstack([table["spin"] for table in tables]) - before).max())
