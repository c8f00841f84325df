"""Refusing saved state whose row numbers lead far outside their tables. Kernels follow them without looking."""

from collections.abc import Mapping
from typing import Any

from grouser.driveline import network
from grouser.driveline.ports import Tie
from grouser.files.errors import InputError
from grouser.ground.soil.laws import Soil
from grouser.ground.soil.tables import Plate
from grouser.multibody.elements import ElementFault, ElementState
from grouser.multibody.tree import Motion
from grouser.numerics.records import named_state_tables
from grouser.numerics.structs import Array, Struct, Table
from grouser.tire.tables import Trail
from grouser.track import chain
from grouser.track.band.tables import BandState, Post, Vertex

# The fields that count or name rows, and of what.
_ROWS_OF: dict[type[Struct], dict[str, type[Struct]]] = {
    Post: {"soil": Soil},
    Plate: {"soil": Soil},
    Trail: {"soil": Soil},
    BandState: {"first_slot": Post, "vertex_count": Vertex},
    ElementFault: {"element": ElementState},
    Tie: {"body": Motion},
    chain.WheelGroup: {"wheel": chain.WheelState, "first": chain.Link},
    chain.PinPair: {"link": chain.Link},
    chain.Run: {"first": chain.Link, "count": chain.Link},
    chain.TrackState: {
        "wheel_group_count": chain.WheelGroup,
        "pin_pair_count": chain.PinPair,
        "run_count": chain.Run,
    },
    network.Term: {"shaft": network.Shaft, "tap": network.Tap},
    network.Coupling: {"meter": network.Meter, "first_term": network.Term, "term_count": network.Term},
    network.Tap: {"shaft": network.Shaft},
    network.Unknown: {"coupling": network.Coupling},
}


def check_rows(name: str, saved: Mapping[str, Array], machine: Table[Any]) -> None:
    """The records have passed `check_tables`."""
    tables, lengths = named_state_tables(machine), _lengths(machine)
    for key in saved.keys() & tables:
        for part, target in _ROWS_OF.get(tables[key].struct, {}).items():
            if part in (saved[key].dtype.names or ()):
                rows = saved[key][part]
                for row in rows[(rows < -1) | (rows > lengths.get(target, 0))][:1]:  # -1 stands for none
                    raise InputError(
                        f"{name} is damaged: {key}.{part} = {row} is no row of this vehicle; "
                        "use another copy, or save it again"
                    )


def _lengths(root: Table[Any]) -> dict[type[Struct], int]:
    """Of the longest table of each kind."""
    found, seen, lengths = [root], {root.address}, dict[type[Struct], int]()
    for table in found:  # grows as it is walked
        lengths[table.struct] = max(lengths.get(table.struct, 0), len(table))
        found += {other.address: other for other in table.linked if other.address not in seen}.values()
        seen.update(other.address for other in table.linked)
    return lengths
