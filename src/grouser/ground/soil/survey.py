"""The ruts as they would be seen: how far the surface lies below the original one."""

from dataclasses import dataclass

import numpy as np

from grouser.ground.soil.laws import rut_depth
from grouser.ground.soil.regions import Regions, soils_at
from grouser.ground.soil.ruts import SavedTiles
from grouser.ground.soil.tables import SoilContact
from grouser.ground.soil.tiles import SIDE
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Array, Constants, Rows, State, Table


@dataclass(frozen=True)
class RutMap:
    """Only the nodes that were pressed, in the start frame without the grade."""

    cell: float  # m between nodes
    x: Array
    y: Array
    depth: Array  # m


class _Node(State):
    soil: int
    depth: float  # m; the deepest sinkage going in, and what stays of it coming out


class _Nodes(Constants):
    rows: Rows[_Node]


@kernel
def _spring_back(contact: SoilContact, nodes: _Nodes) -> None:
    for node in nodes.rows:
        soil = contact.soils[node.soil]
        node.depth = 0.0 if soil.is_firm else rut_depth(soil, node.depth)


def survey_tiles(
    tiles: SavedTiles, cell: float, regions: Table[Regions], contact: Table[SoilContact]
) -> RutMap:
    tile, row, column = np.nonzero(tiles.nodes[:, 0])
    x, y = (tiles.places[tile, 0] * SIDE + column) * cell, (tiles.places[tile, 1] * SIDE + row) * cell
    nodes = Table(
        _Node,
        len(x),
        soil=soils_at(regions, np.column_stack([x, y])),
        depth=tiles.nodes[tile, 0, row, column],
    )
    _spring_back(contact, Table(_Nodes, rows=nodes))
    return RutMap(cell, x, y, nodes["depth"] + tiles.nodes[tile, 1:, row, column].sum(axis=1))
