"""Saying what keeps a vehicle from getting from one place to another."""

from collections import Counter

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.reasons import NO_DATA, Reason
from grouser.studies.mobility.routing.costs import BLOCKED, SLOPE_SHARE, RouteCosts
from grouser.studies.mobility.routing.lattice import Lattice


def blocked_end(ground: RouteCosts) -> str | None:
    """Give a sentence on an end that is no-go in every heading."""
    for name, point in (("start", ground.start), ("end", ground.end)):
        points = np.full(len(ground.headings), point)
        if ground.look_up("paces", points, ground.headings).min() >= BLOCKED:
            cause = _cause(ground, point, ground.end - ground.start, 0)
            return f"The {name}, at {_place(ground, point)}, is on no-go ground: {cause}."
    return None


def blocked_way(lattice: Lattice) -> str:
    """Give a sentence on the barrier round the end from which less ground is reached, where it is nearest the other."""
    ground = lattice.ground
    if len(lattice.free_path()):
        return (
            f"Every way that was found needs a turn tighter than {ground.radius:.3g} m in radius, or one on a slope "
            "that is too steep to turn on."
        )
    reached, reaching = (np.flatnonzero(np.isfinite(costs)) for costs in (lattice.from_start, lattice.to_end))
    is_start = len(reached) <= len(reaching)
    own, other = (ground.start, ground.end) if is_start else (ground.end, ground.start)
    points = np.append(lattice.points(reached if is_start else reaching), own)
    nearest = complex(points[np.abs(points - other).argmin()])
    heading = (other - nearest if is_start else nearest - other) or ground.end - ground.start
    cause = _cause(ground, nearest, heading, 2 * lattice.stride + ground.margin + 1)
    names = ("start", "end") if is_start else ("end", "start")
    return (
        f"The {names[0]} is cut off. The ground that is joined to it comes within {abs(nearest - other):.0f} m of the "
        f"{names[1]}, at {_place(ground, nearest)}, and what bars the way there is: {cause}. A pass must be about "
        f"{2 * ground.clearance + lattice.stride * ground.cell:.3g} m wide to be found."
    )


def _place(ground: RouteCosts, point: complex) -> str:
    grid = ground.field.grid
    place: Array = grid.terrain.on_picture(grid.to_map(ground.on_grid(np.array([point]))))[0]
    digits = 6 if grid.system.is_geographic else 1
    return ", ".join(
        f"{axis} {value:.{digits}f}" for axis, value in zip(grid.terrain.axes, place, strict=True)
    )


def _cause(ground: RouteCosts, point: complex, heading: complex, reach: int) -> str:
    """Name the reasons of no-go in this heading within some cells of a point, the commonest first."""
    grid = ground.field.grid
    column, row = np.round(ground.on_grid(np.array(point))).astype(int).tolist()
    rows = range(max(row - reach, 0), min(row + reach + 1, grid.rows))
    block = ground.field.block(rows, range(max(column - reach, 0), min(column + reach + 1, grid.columns)))
    speeds, reasons = block.speed(heading.real, heading.imag, SLOPE_SHARE)
    texts = [
        "a void in the terrain" if reason == NO_DATA else Reason(reason).text
        for reason, _ in Counter(reasons[~(speeds > 0)].tolist()).most_common()
    ]
    return "; ".join(texts) or "too little room beside no-go ground or the map's edge"
