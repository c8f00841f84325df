"""Where every part stands at one moment, for pictures."""

from dataclasses import dataclass
from typing import Any

from grouser.numerics.structs import Array, Table
from grouser.simulation.model import Model


@dataclass(frozen=True, eq=False)
class Frames:
    """In the ground frame. A point `p` of body i, from its centre, is at `positions[i] + p @ axes[i]`."""

    positions: Array
    axes: Array


@dataclass(frozen=True, eq=False)
class Pose:
    time: float
    bodies: Frames
    links: list[Frames]  # by track
    connectors: list[Frames]


def capture_pose(model: Model) -> Pose:
    tables: list[Table[Any]] = [
        model.tree.motions,
        *(t.links for t in model.tracks),
        *(t.connectors for t in model.tracks),
    ]
    frames = [Frames(table["position"].copy(), table["rotation"].copy()) for table in tables]
    count = len(model.tracks)
    return Pose(model.time, frames[0], frames[1 : 1 + count], frames[1 + count :])
