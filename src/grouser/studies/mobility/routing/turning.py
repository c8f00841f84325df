"""The cheapest way over a lattice whose turns the vehicle can make.

A state is a node and the move by which it was reached. There are too many for a whole map, so only those are searched
that lie near the way with free turns, or on a way that costs little more.
"""

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.routing.lattice import Lattice

_SHARPEST = 4  # headings by which a way turns on one node
_BESIDE = 4  # nodes to each side of the free way that are always searched
_CORRIDORS = (5_000, 25_000, 100_000)  # further nodes, for each attempt


def turning_way(lattice: Lattice) -> tuple[Array, float] | None:
    """Give the way's corners with both ends, and its cost."""
    path, through = lattice.free_path(), lattice.from_start + lattice.to_end
    if not len(path):
        return None
    steps = np.arange(-_BESIDE, _BESIDE + 1)
    beside = (
        np.add.outer(path, np.add.outer(steps * lattice.columns, steps)).ravel().clip(0, lattice.count - 1)
    )
    usable = np.flatnonzero(np.isfinite(through))
    usable = usable[np.argsort(through[usable])]
    for count in _CORRIDORS:
        nodes = np.union1d(beside[np.isfinite(through[beside])], usable[:count])
        if (way := _search(lattice, nodes)) or count >= len(usable):
            return way
    return None


def _search(lattice: Lattice, nodes: Array) -> tuple[Array, float] | None:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import dijkstra

    ground, legs, moves = lattice.ground, lattice.legs, len(lattice.legs)
    start, end = len(nodes) * moves, len(nodes) * moves + 1
    numbers = np.full(lattice.count, -1, np.int32)
    numbers[nodes] = np.arange(len(nodes))
    reached = numbers[np.add.outer(nodes, lattice.shifts).clip(0, lattice.count - 1)]
    leaving, is_open = np.where(reached >= 0, lattice.costs[nodes], np.inf), lattice.is_open[nodes]
    edges: list[tuple[Array, Array, Array]] = []

    def turn_cost(first: Array, second: Array, room: Array) -> Array:
        """A corner is rounded by an arc, which takes `room` from each of its legs at most."""
        angles = np.abs(np.angle(second / first))
        return np.where(ground.radius * np.tan(angles / 2) <= room, ground.turn_time * angles, np.inf)

    def join(sources: Array | int, targets: Array | int, costs: Array) -> None:
        kept = np.isfinite(costs)
        sources, targets = (
            np.broadcast_to(each, costs.shape)[kept].astype(np.int32) for each in (sources, targets)
        )
        edges.append((sources, targets, costs[kept]))

    own = np.arange(len(nodes)) * moves
    for first in range(moves):
        for turn in range(-_SHARPEST, _SHARPEST + 1):
            second, swept = (
                (first + turn) % moves,
                (first + np.arange(min(turn, 0), max(turn, 0) + 1)) % moves,
            )
            cost = turn_cost(legs[first], legs[second], np.abs(legs[[first, second]]).min() / 2)
            costs = np.where(is_open[:, swept].all(axis=1), leaving[:, second] + cost, np.inf)
            join(own + first, reached[:, second] * moves + second, costs)
    for is_first, (near, costs) in ((True, lattice.first_legs), (False, lattice.last_legs)):
        near, costs = near[numbers[near] >= 0], costs[numbers[near] >= 0, None]
        leg = (lattice.points(near) - ground.start if is_first else ground.end - lattice.points(near))[
            :, None
        ]
        costs = costs + turn_cost(leg, legs, np.minimum(np.abs(leg), np.abs(legs) / 2))
        costs[~_can_sweep(lattice, near, leg)] = np.inf
        if is_first:
            join(start, reached[numbers[near]] * moves + np.arange(moves), costs + leaving[numbers[near]])
        else:
            join(numbers[near, None] * moves + np.arange(moves), end, costs)

    sources, targets, weights = (np.concatenate(column) for column in zip(*edges, strict=True))
    edges.clear()
    graph = csr_matrix((weights, (sources, targets)), shape=(end + 1, end + 1))
    least, before = dijkstra(graph, indices=start, return_predecessors=True)
    if not np.isfinite(least[end]):
        return None
    states = [before[end]]
    while before[states[-1]] != start:
        states.append(before[states[-1]])
    visited, arrivals = np.divmod(np.array(states[::-1]), moves)
    points = lattice.points(nodes[visited])
    corners = points[np.append(np.diff(arrivals) != 0, True)]
    return np.array([ground.start, points[0] - legs[arrivals[0]], *corners, ground.end]), float(least[end])


def _can_sweep(lattice: Lattice, nodes: Array, leg: Array) -> Array:
    """For each node and move, whether the node is open to all headings between its own leg's and that move's."""
    angles = np.angle(lattice.legs / leg)
    is_between = (angles[:, None] * angles[..., None] > 0) & (
        np.abs(angles[:, None]) <= np.abs(angles[..., None])
    )
    return np.asarray((lattice.is_open[nodes][:, None] | ~is_between).all(axis=2))
