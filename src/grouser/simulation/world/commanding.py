"""Giving commands to the vehicles of a world. If any is refused, none is given."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from grouser.control.commands import COMMANDS, Each, read_commands
from grouser.control.joints import JOINT_COMMANDS
from grouser.files.errors import InputError, suggest
from grouser.numerics.structs import Array
from grouser.simulation.world import arguments
from grouser.simulation.world.roster import Group, Roster, Vehicles


def give_commands(roster: Roster, vehicles: Vehicles, commands: dict[str, Any]) -> None:
    if unknown := sorted(commands.keys() - COMMANDS):
        raise InputError(f"{unknown[0]}: there is no such command; {suggest(unknown[0], COMMANDS)}")
    groups, count = roster.choose(vehicles)
    if arguments.is_many(commands.get("coast")):
        raise InputError("coast: give one True or False, and name the vehicles that it is for")
    arrays = _with_arrays(commands, lambda name, value: arguments.one_each(name, value, count))
    orders = []
    for group in groups:
        try:
            own = _with_arrays(arrays, partial(_of_group, group))
            orders.append(read_commands(group.fleet.model, own))
        except InputError as error:
            raise InputError(f"{error}{_culprit(group, arrays)}") from None
    for group, order in zip(groups, orders, strict=True):
        order.give(group.fleet.model, group.fleet.field, group.rows)


def _with_arrays(commands: Mapping[str, Any], change: Callable[[str, Any], Any]) -> dict[str, Any]:
    """Change each command that has a value for each vehicle, also within those that are given by joint."""
    changed = dict(commands)
    for name, value in commands.items():
        if name in JOINT_COMMANDS and isinstance(value, Mapping):
            changed[name] = {
                joint: change(f"{name}['{joint}']", each) if arguments.is_many(each) else each
                for joint, each in value.items()
            }
        elif arguments.is_many(value) and name not in JOINT_COMMANDS:
            changed[name] = change(name, value)
    return changed


def _of_group(group: Group, name: str, values: Array) -> Each:
    return Each(values[group.places])


def _at(place: int, name: str, values: Array) -> Any:
    return values[place]


def _culprit(group: Group, commands: dict[str, Any]) -> str:
    """Name the first vehicle of the group whose own commands are refused."""
    for row, place in zip(group.rows, group.places, strict=True):
        try:
            read_commands(group.fleet.model, _with_arrays(commands, partial(_at, place)))
        except InputError:
            return f" (vehicle {group.fleet.slot('vehicle')[row]})"
    return ""
