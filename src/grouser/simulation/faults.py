"""Naming what has stopped a vehicle."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from grouser.driveline.driveline import RunningDriveline
from grouser.simulation.model import Model

Status = Literal["ok", "stuck", "derailed", "overturned", "off_terrain", "diverged", "interrupted", "failed"]

_SMALLER_STEP = "lower step_scale, or soften the stiffest part"


@dataclass(frozen=True)
class Stop:
    status: Status
    time: float  # s
    part: str
    reason: str
    position: tuple[float, float] | None = None  # m, in the start frame

    def __str__(self) -> str:
        return f"{self.status} at {self.time:.3f} s: {self.reason}"


def find_fault(model: Model) -> Stop | None:
    """Raises the error of a user's force law that has failed."""
    if failure := model.elements.failure():
        raise failure
    if model.driveline and (stop := driveline_fault(model.driveline)):
        return stop
    if not (model.tree.surroundings.item("has_fault") or model.conditions.item("has_left_data")):
        return None
    if (
        any(track.state.item("runaway_link") for track in model.tracks)
        or not np.isfinite(model.tree.root.slots).all()
    ):
        return divergence(model, "ran away")
    for track in model.tracks:
        if link := track.state.item("derailed_link"):
            row, part = track.state.item("derailed_wheel"), f"{track.design.side} link {link}"
            where = (
                "ridden over the sprocket's teeth" if row < 0 else f"come off {track.design.wheels[row].name}"
            )
            return Stop("derailed", model.time, part, f"{part} has {where}")
    if model.clock.item("is_overturned"):
        roll, pitch = np.degrees([model.gauges.item("roll"), model.gauges.item("pitch")])
        return Stop(
            "overturned",
            model.time,
            "hull",
            f"the hull has rolled {roll:.0f} deg and pitched {pitch:.0f} deg",
        )
    return _off_terrain(model)


def _off_terrain(model: Model) -> Stop:
    ground, point = model.ground, model.ground.to_level @ model.conditions["left_data_at"][0]
    reason = f"the ground's data ends at x = {point[0]:.2f} m, y = {point[1]:.2f} m"
    if ground.layout and ground.layout.terrain:
        what = ground.layout.why_unknown(ground.on_terrain(point[None])[0])
        reason += f" from the start: {what}"
        if what.startswith("a void") and ground.layout.terrain.can_fill:
            reason += "; start elsewhere, or set ground.voids=fill"
    return Stop("off_terrain", model.time, "ground", reason, (float(point[0]), float(point[1])))


def driveline_fault(driveline: RunningDriveline) -> Stop | None:
    if not driveline.network.totals.item("is_stopped"):
        return None
    time, reason = min(driveline.network.raised_alarms(is_fatal=True))
    return Stop("failed", time, "driveline", reason)


def divergence(model: Model, symptom: str) -> Stop:
    """Blames the body that moves most wildly."""
    names = [body.name for body in model.tree.bodies]
    spins = [model.tree.motions["spin"]]
    for track in model.tracks:
        for kind, bodies in (("link", track.links), ("connector", track.connectors)):
            names += [f"{track.design.side} {kind} {number}" for number in range(1, len(bodies) + 1)]
            spins.append(bodies["spin"])
    part = names[int(np.argmax(np.abs(np.vstack(spins)).max(axis=1)))]
    return Stop("diverged", model.time, part, f"{part} {symptom}; {_SMALLER_STEP}")
