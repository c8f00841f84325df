"""Vehicles of one kind whose sensors are read: the one of a simulation, or a fleet of a world."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from grouser.engine.model import Model
from grouser.ground.ruts.store import TileStore
from grouser.numerics.structs import Array, Table

# This gives a writable view of a field of one of the model's tables, by vehicle and by row of the table.
View = Callable[[Table[Any], str], Array]


def _of_one(table: Table[Any], name: str) -> Array:
    return table[name][None]


def _shared_ruts(row: int) -> TileStore | None:
    return None


@dataclass(frozen=True, eq=False)
class SensedVehicles:
    model: Model
    view: View = _of_one
    own_ruts: Callable[[int], TileStore | None] = _shared_ruts  # of the vehicle in a row

    def field(self, table: Table[Any], name: str) -> Array:
        """View a field of a table that has one row, by vehicle."""
        return self.view(table, name)[:, 0]
