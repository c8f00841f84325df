"""The vehicle at rest."""

from typing import Any

import numpy as np

from grouser.simulation.channels import SIDES
from grouser.simulation.meter import Values
from grouser.simulation.model import Model
from grouser.simulation.running import Plan
from grouser.trials.trial import Figures, RunTime, Trial, last_half, steady


class Equilibrium(Trial):
    """Stand on the brakes: ride height, wheel loads and track tension at rest."""

    duration: RunTime = 2.0

    def plan(self) -> Plan:
        return Plan(duration=self.duration)

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"duration": self.duration}

    def figures(self, values: Values, model: Model) -> Figures:
        loads = {
            wheel.name: float(load)
            for track, side in zip(model.tracks, SIDES, strict=True)
            for wheel, load in zip(
                track.design.wheels[1:], last_half(values[f"wheel_load_{side}"]).mean(0), strict=True
            )
        }
        place = np.column_stack([values[axis] for axis in "xyz"])
        figures: Figures = {
            "weight": (model.weight, "N"),
            "ground_force": (steady(values["ground_force"]), "N"),
            "centre_height": (float(model.tree.motions["position"][0, 2]), "m"),
            "pitch": (steady(values["pitch"]), "rad"),
            "roll": (steady(values["roll"]), "rad"),
            "drift": (float(np.linalg.norm(place[-1] - place[0])), "m"),
            "link_chatter": (link_chatter(model), "rad/s"),
        }
        for side in model.vehicle.sides:
            name = side.tables.name
            figures[f"tension_{name}"] = (steady(values[f"track_tension_{name}"]), "N")
            if side.tensioner is not None:
                unit = "rad" if model.elements.elements[side.tensioner].is_angular else "m"
                figures[f"elongation_{name}"] = (
                    float(model.elements.states["setting"][side.tensioner]),
                    unit,
                )
        return figures | {"wheel_loads": (loads, "N")}


def link_chatter(model: Model) -> float:
    """The largest change of any link's spin over one more step.

    Just past the stable step, links shake by several rad/s a step without ever blowing up.
    """
    tables = [bodies for track in model.tracks for bodies in (track.links, track.connectors)]
    before = np.vstack([table["spin"] for table in tables])
    model.advance(model.step)
    return float(np.abs(np.vstack([table["spin"] for table in tables]) - before).max())
