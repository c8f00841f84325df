"""A graph of straight moves between nodes on the map, and the least costs over it, whatever the turns."""

import math
from collections.abc import Callable

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.routing.costs import BLOCKED, RouteCosts

MOST_NODES = 1_500_000  # which take 0.3 GB

# Least radii between two nodes. At the first a turn to the next heading always fits. At the second so does one of
# 45 degrees, which makes a hairpin narrower.
FINE, FOR_HAIRPINS = 0.6, 0.84
_BLOCK_CELLS = 384  # a side
_END_NODES = 3  # to each side of an end, to which a leg may run from it
_SHORTEST_LEG = 0.3  # of the nodes' spacing


class Lattice:
    """Nodes are every `stride`th cell of a window, and are numbered row by row.

    A move's cost is summed over all cells that it crosses. So a coarse lattice may miss a narrow pass, but no wall.
    """

    def __init__(
        self, ground: RouteCosts, low: Array, high: Array, stride: int, progress: Callable[[float], None]
    ) -> None:
        """`low` and `high` are the window's first and last column and row."""
        self.ground, self.low, self.stride = ground, low, stride
        self.columns, self.rows = ((high - low) // self.stride + 1).tolist()
        self.count = self.columns * self.rows
        self.legs = ground.in_plane(ground.moves * self.stride)
        self.shifts = ground.moves @ (1, self.columns)
        # SciPy reads this array in place. Its last entries are the legs of one of the route's ends.
        self._weights = np.full(self.count * len(self.legs) + (2 * _END_NODES + 1) ** 2, np.inf)
        self.costs = self._weights[: self.count * len(self.legs)].reshape(self.count, -1)  # of leaving a node
        self.is_open = np.zeros(self.costs.shape, bool)  # whether a vehicle may face that way on a node
        self._fill(progress)
        self.first_legs, self.last_legs = self._end_legs(ground.start, 1), self._end_legs(ground.end, -1)
        self.from_start, self.before = self._least_costs(self.first_legs, 1)
        self._roll(1)
        self.to_end, _ = self._least_costs(self.last_legs, -1)
        self._roll(-1)

    def points(self, nodes: Array) -> Array:
        rows, columns = np.divmod(nodes, self.columns)
        return self.ground.in_plane(np.stack([columns, rows], axis=-1) * self.stride + self.low)

    def _fill(self, progress: Callable[[float], None]) -> None:
        stride, stencils = self.stride, [self._stencil(leg) for leg in self.legs]
        side, halo = max(_BLOCK_CELLS // stride, 1), 2 * stride + 1
        costs, is_open = (each.reshape(self.rows, self.columns, -1) for each in (self.costs, self.is_open))
        corners = [(r, c) for r in range(0, self.rows, side) for c in range(0, self.columns, side)]
        for done, (row, column) in enumerate(corners):
            progress(done / len(corners))
            nodes = np.s_[row : row + side, column : column + side]
            height, width = (stride * (size - 1) + 1 for size in costs[nodes].shape[:2])
            left, top = (self.low + stride * np.array([column, row])).tolist()
            window = self.ground.window(
                range(top - halo, top + height + halo), range(left - halo, left + width + halo)
            )
            on_nodes = window.paces[:, halo : halo + height : stride, halo : halo + width : stride]
            is_open[nodes] = np.moveaxis(np.isfinite(on_nodes), 0, -1)
            for move, (cells, lengths) in enumerate(stencils):
                costs[(*nodes, move)] = sum(
                    length * window.costs[move, r : r + height : stride, c : c + width : stride]
                    for (c, r), length in zip((cells + halo).tolist(), lengths.tolist(), strict=True)
                )
        for move, (across, down) in enumerate(self.ground.moves.tolist()):  # no move leaves the window
            for size, step, view in ((self.rows, down, costs), (self.columns, across, costs.swapaxes(0, 1))):
                reached = np.arange(size) + step
                view[(reached < 0) | (reached >= size), :, move] = np.inf

    def _stencil(self, leg: complex) -> tuple[Array, Array]:
        """Give the cells under a move, counted from its first, and the metres that each stands for."""
        places, aside, _ = self.ground.samples(np.zeros(1, complex), np.array([leg]))
        cells = np.round(self.ground.on_grid(np.concatenate([places, places + aside, places - aside])))
        cells, counts = np.unique(cells.astype(int), axis=0, return_counts=True)
        return cells, abs(leg) * counts / counts.sum()

    def _end_legs(self, end: complex, sense: int) -> tuple[Array, Array]:
        """Give the nodes that an end of the route is joined to, and the costs. `sense` is 1 for the start."""
        column, row = np.round((self.ground.on_grid(np.array(end)) - self.low) / self.stride).astype(int)
        rows, columns = (
            np.arange(max(middle - _END_NODES, 0), min(middle + _END_NODES + 1, size))
            for middle, size in ((row, self.rows), (column, self.columns))
        )
        nodes = np.add.outer(rows * self.columns, columns).ravel()
        points = self.points(nodes)
        costs = self.ground.of_legs(*(np.full(len(nodes), end), points)[::sense])
        is_usable = (costs < BLOCKED) & (
            np.abs(points - end) > _SHORTEST_LEG * self.stride * self.ground.cell
        )
        return nodes[is_usable], costs[is_usable]

    def _roll(self, sense: int) -> None:
        """File each move under the node that it reaches, or back under the one that it leaves."""
        for move, shift in enumerate(self.shifts.tolist()):
            self.costs[:, move] = np.roll(self.costs[:, move], sense * shift)

    def _least_costs(self, legs: tuple[Array, Array], sense: int) -> tuple[Array, Array]:
        """Give each node's cost from an end, which is one more node, and the node before it on that way."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        count, size, (nodes, costs) = self.count, self.costs.size, legs
        targets = np.empty(len(self._weights), np.int32)
        own = np.arange(count, dtype=np.int32)
        np.add.outer(own, sense * self.shifts.astype(np.int32), out=targets[:size].reshape(count, -1))
        targets.clip(0, count - 1, out=targets)
        self._weights[size:] = np.inf
        targets[size : size + len(nodes)], self._weights[size : size + len(nodes)] = nodes, costs
        rows = np.append(np.arange(count + 1) * len(self.legs), len(targets)).astype(np.int32)
        graph = csr_matrix((self._weights, targets, rows), shape=(count + 1, count + 1))
        least, before = dijkstra(graph, indices=count, return_predecessors=True, limit=np.finfo(float).max)
        return least[:count], before[:count]

    def free_path(self) -> Array:
        """Give the nodes of the cheapest way with turns of any sharpness. It is empty if there is no way."""
        nodes, costs = self.last_legs
        totals = self.from_start[nodes] + costs
        path = [int(nodes[totals.argmin()])] if np.isfinite(totals).any() else []
        while path and self.before[path[-1]] != self.count:
            path.append(int(self.before[path[-1]]))
        return np.array(path[::-1], int)

    def may_gain_outside(self, cost: float) -> bool:
        """Whether a way that leaves the window could cost less than this."""
        grid, is_rim = self.ground.field.grid, np.zeros((self.rows, self.columns), bool)
        last = self.low + self.stride * np.array([self.columns, self.rows])
        is_rim[:2] |= self.low[1] > 0
        is_rim[:, :2] |= self.low[0] > 0
        is_rim[-2:] |= last[1] < grid.rows
        is_rim[:, -2:] |= last[0] < grid.columns
        # The way must reach the rim, and come back from it.
        out, back = (each[is_rim.ravel()].min(initial=np.inf) for each in (self.from_start, self.to_end))
        return bool(out + back < cost)


def stride_of(ground: RouteCosts, low: Array, high: Array, radii: float = FINE) -> int:
    """Give the cells between two nodes: as few as the vehicle's turns and the bound on memory allow."""
    for_memory = math.sqrt(np.prod(high - low + 1, dtype=float) / MOST_NODES)
    return math.ceil(max(radii * ground.radius / ground.cell, for_memory))
