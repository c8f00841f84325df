"""Giving commands to the vehicles of a world. If any is refused, none is given."""

from typing import Any

from grouser.control.commands import COMMANDS, Each, read_commands
from grouser.files.errors import InputError, suggest
from grouser.numerics.structs import Array
from grouser.simulation.world import arguments
from grouser.simulation.world.roster import Group, Roster, Vehicles


def give_commands(roster: Roster, vehicles: Vehicles, commands: dict[str, Any]) -> None:
    if unknown := sorted(commands.keys() - COMMANDS):
        raise InputError(f"{unknown[0]}: there is no such command; {suggest(unknown[0], COMMANDS)}")
    groups, count = roster.choose(vehicles)
    arrays = {n: arguments.one_each(n, v, count) for n, v in commands.items() if arguments.is_many(v)}
    if "coast" in arrays:
        raise InputError("coast: give one True or False, and name the vehicles that it is for")
    orders = []
    for group in groups:
        try:
            own = {name: Each(values[group.places]) for name, values in arrays.items()}
            orders.append(read_commands(group.fleet.model, commands | own))
        except InputError as error:
            raise InputError(f"{error}{_culprit(group, commands, arrays)}") from None
    for group, order in zip(groups, orders, strict=True):
        order.give(group.fleet.model, group.fleet.field, group.rows)


def _culprit(group: Group, commands: dict[str, Any], arrays: dict[str, Array]) -> str:
    """Name the first vehicle of the group whose own commands are refused."""
    for row, place in zip(group.rows, group.places, strict=True):
        try:
            read_commands(group.fleet.model, commands | {name: v[place] for name, v in arrays.items()})
        except InputError:
            return f" (vehicle {group.fleet.slot('vehicle')[row]})"
    return ""
