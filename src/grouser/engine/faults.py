"""Naming what has stopped a vehicle."""

import math

import numpy as np

from grouser.driveline.driveline import RunningDriveline
from grouser.engine.model import Model
from grouser.engine.step import CompiledModel, is_at_fault
from grouser.engine.stops import Stop
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Number, Table

_SMALLER_STEP = "lower step_scale, or soften the stiffest part"


@kernel
def _read_flags(compiled: CompiledModel, answer: Number) -> None:
    answer.value = 1.0 if is_at_fault(compiled) else 0.0


def has_fault(model: Model) -> bool:
    answer = Table(Number)
    _read_flags(model.compiled, answer)
    return bool(answer.item("value"))


def find_fault(model: Model) -> Stop | None:
    """Say what has stopped the vehicle, if anything has. Raises the error of a user's force law that has failed."""
    if not has_fault(model):
        return None
    if failure := model.elements.failure():
        raise failure
    if model.driveline and (stop := driveline_fault(model.driveline)):
        return stop
    is_finite = np.isfinite(model.tree.root.slots).all() and math.isfinite(model.gauges.item("distance"))
    if model.running_gear.has_run_away or not is_finite:
        return divergence(model, "ran away")
    if derailment := model.running_gear.derailment():
        return Stop("derailed", model.time, *derailment)
    if (fallen := model.clock.item("is_overturned") - 1) > 0:
        name = model.tree.bodies[fallen].name
        return Stop("overturned", model.time, name, f"{name} has rolled onto its side")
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
    """Describe a divergence, and blame the body that spins fastest.

    Once several bodies have no finite spin, none can be singled out. The part that sets the step is named instead.
    """
    names = [body.name for body in model.tree.bodies]
    spins = [model.tree.motions["spin"]]
    for kind, bodies in model.running_gear.loose_bodies().items():
        names += [f"{kind} {number}" for number in range(1, len(bodies) + 1)]
        spins.append(bodies["spin"])
    rates = np.abs(np.vstack(spins)).max(axis=1)
    if np.count_nonzero(~np.isfinite(rates)) > 1:
        reason = f"the vehicle {symptom}; its step is set by {model.bound.cause}; {_SMALLER_STEP}"
        return Stop("diverged", model.time, "vehicle", reason)
    part = names[int(np.argmax(rates))]
    return Stop("diverged", model.time, part, f"{part} {symptom}; {_SMALLER_STEP}")
