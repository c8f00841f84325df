"""Noticing that the files of one surface disagree, as heights do with a land cover that lies beside them."""

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np

from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.ground.terrain.interpolation import between_posts, grid_points
from grouser.ground.terrain.mosaic import MapSheet, Mosaic
from grouser.ground.terrain.point_files.sheets import GriddedFile
from grouser.numerics.structs import Array

_DISAGREEMENT = 10.0  # m, beyond half of the coarser cell: more than two surveys of one ground differ by
_LEAST_OVERLAP = 0.1  # of the smaller file's sides, so that tiles which only share a margin are not read
_MOST_PAIRS = 4  # that are compared, since each is read for it
_SAMPLES = 9  # along a side of an overlap


def warn_of_disagreement(mosaic: Mosaic) -> None:
    for finer, coarser, places in itertools.islice(_overlaps(mosaic), _MOST_PAIRS):
        with contextlib.suppress(InputError):  # Damage is reported when the vehicle nears it.
            gaps = np.abs(_heights(mosaic, finer, places) - _heights(mosaic, coarser, places))
            gaps = gaps[np.isfinite(gaps)]
            if len(gaps) and np.median(gaps) > _DISAGREEMENT + coarser.cell.max() / 2:
                warn(
                    f"{finer.file.path} and {coarser.file.path} differ by about {np.median(gaps):.0f} m where they "
                    "overlap, so the ground has a cliff where the first ends. If one holds no heights, leave it out."
                )
                return


def _overlaps(mosaic: Mosaic) -> Iterator[tuple[MapSheet, MapSheet, Array]]:
    """Pair each file with the first finer one that it overlaps. Points are left out, as gridding them is slow."""
    lows, highs = mosaic.lows, mosaic.highs
    sizes = highs - lows
    is_grid = np.array([not isinstance(sheet.file, GriddedFile) for sheet in mosaic.sheets])
    for own in np.flatnonzero(is_grid)[1:]:
        low, high = np.maximum(lows[:own], lows[own]), np.minimum(highs[:own], highs[own])
        is_wide = np.all(high - low > _LEAST_OVERLAP * np.minimum(sizes[:own], sizes[own]), axis=1)
        for other in np.flatnonzero(is_wide & is_grid[:own])[:1]:
            sides = np.linspace(low[other], high[other], _SAMPLES + 2)[1:-1].T
            yield mosaic.sheets[other], mosaic.sheets[own], grid_points(*sides)


def _heights(mosaic: Mosaic, sheet: MapSheet, places: Array) -> Array:
    own = np.nan_to_num(mosaic.lattice.places_on(sheet, places), nan=-9, posinf=-9, neginf=-9)
    return between_posts(sheet.file.gather, own, to_edges=True) * sheet.scale
