"""A force and a torque that a user's own loop puts on the hull, such as those of an implement in another program."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from grouser.control.commands import read_number
from grouser.engine.energy import total_channels
from grouser.engine.model import Model
from grouser.files.errors import InputError, shown
from grouser.multibody.tree import Motion
from grouser.numerics.channels import Channel
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.structs import Constants, Rows, State, Table
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import ZERO, dot

LoadAxes = Literal["start", "hull"]
LOAD_UNITS = {"external_force": "N", "external_torque": "N m"}

_LARGEST = 1e9  # N or N m


class ExternalLoadState(State, name="state"):
    external_force: Vec  # N at the hull's centre of gravity, in the axes that the user chose
    external_torque: Vec  # N m
    work: float  # J
    # Half of the last step's impulses, in the ground's axes, whose work waits for the velocity after that step.
    impulse: Vec  # N s
    angular_impulse: Vec  # N m s


class ExternalLoadTables(Constants, name="external_load"):
    motions: Rows[Motion]
    state: ExternalLoadState
    turns_with_hull: int
    from_level: Mat  # from the start frame's axes to the ground's


@inline
def _half_work(state: ExternalLoadState, hull: Motion) -> float:
    """An impulse works at the mean of the velocities before and after it."""
    return dot(state.impulse, hull.velocity) + dot(state.angular_impulse, hull.spin)


@kernel
def step_external_load(load: ExternalLoadTables, step: float) -> None:
    """The load does not depend on the motion, so it has no stiffness to enter the step bound."""
    hull, state = load.motions[0], load.state
    if load.turns_with_hull:
        force, torque = hull.rotation @ state.external_force, hull.rotation @ state.external_torque
    else:
        force, torque = load.from_level @ state.external_force, load.from_level @ state.external_torque
    hull.force += force
    hull.moment += torque
    state.work += _half_work(state, hull)
    state.impulse, state.angular_impulse = force * (0.5 * step), torque * (0.5 * step)
    state.work += _half_work(state, hull)


@kernel
def refresh_external_load(load: ExternalLoadTables, horizon: float) -> None:
    state = load.state
    state.work += _half_work(state, load.motions[0])
    state.impulse = state.angular_impulse = ZERO


class ExternalLoad:
    def __init__(self, model: Model, axes: LoadAxes) -> None:
        if axes not in ("start", "hull"):
            raise InputError(f'external_load = {shown(axes)}: name the load\'s axes, "start" or "hull"')
        self.state = Table(ExternalLoadState)
        tables = Table(
            ExternalLoadTables,
            motions=model.tree.motions,
            state=self.state,
            turns_with_hull=axes == "hull",
            from_level=model.ground.to_level,  # a table holds a matrix by its columns
        )
        self.stage = {"step": step_external_load, "refresh": refresh_external_load, "data": tables}

    def channels(self) -> Iterator[Channel]:
        meaning = "net work of the external force and torque"
        yield from total_channels("external_work", meaning, [self.state["work"]])


def read_loads(model: Model, *values: Any) -> list[tuple[Table[ExternalLoadState], str, list[float]]]:
    """Check a force and a torque. For each that is not None, give the table, the field and the value to write."""
    loads = []
    for (name, unit), value in zip(LOAD_UNITS.items(), values, strict=True):
        if value is None:
            continue
        load = next((part for part in model.equipment if isinstance(part, ExternalLoad)), None)
        if load is None:
            raise InputError(
                f'{name}: this needs a Simulation that was made with external_load="start" or "hull", '
                "which names the load's axes"
            )
        parts = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(parts, list | tuple) or len(parts) != 3:
            raise InputError(f"{name} = {shown(value)}: give its x, y and z, in {unit}")
        vector = [
            read_number(f"{name}.{axis}", part, unit, least=-_LARGEST, most=_LARGEST)
            for axis, part in zip("xyz", parts, strict=True)
        ]
        loads.append((load.state, name, vector))
    return loads
