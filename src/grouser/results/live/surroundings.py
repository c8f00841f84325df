"""The ground round a vehicle that may go anywhere: tiles that follow it, its ruts, obstacles and lines."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from grouser.control.route_following import Follower
from grouser.engine.model import Model
from grouser.files.errors import InputError
from grouser.numerics.structs import Array
from grouser.results.live import Posts
from grouser.results.live.ruts import PresentRuts
from grouser.results.replay import landscape
from grouser.results.replay.landscape import CELLS, SURROUNDINGS, Heights
from grouser.results.replay.lines import on_ground, path_ribbon, route_ribbon
from grouser.results.replay.meshes import Mesh

# Lengths are in reaches of the vehicle.
_STRIDE = 0.5  # after which the tiles are laid anew
_OVERDUE = 1.5  # after which that is done at once, and not a little with each frame
_LONG_STRIDE = 4.0  # after which obstacles and the route are
_TRAIL_SPACING = 0.1
_FINE_TRAIL = 9.0  # from the vehicle, within which its ruts are drawn
_TRAIL_POINTS = 20_000  # that are remembered
_FINE_POINTS = 600  # the latest of those that are near, under which the tiles are fine
_PATH_POINTS = 200
_BUDGET = 0.003  # s of each frame for laying tiles
_SHAPE = (CELLS + 1, CELLS + 1)

_Square = tuple[float, float, float]  # a tile's x, y and size


class GroundInSight:
    def __init__(self, model: Model, reach: float) -> None:
        self._ground, self._reach, soil = model.ground, reach, model.ground.soil
        self._finest = landscape.finest_tile(reach, soil.ruts.cell if soil else None)
        self._ruts = PresentRuts(soil) if soil else None
        lines = [part.places for part in model.equipment if isinstance(part, Follower)]
        self._route = on_ground(self._ground, lines[0].real, lines[0].imag) if lines else np.zeros((0, 2))
        self._trail = np.zeros((0, 4))  # places, and the directions to the left there
        self._heights: dict[_Square, Array] = {}
        self._firm: dict[_Square, Array] = {}  # 1 at the firm posts of a ground that also has soil
        self._depths: dict[_Square, Array] = {}  # of the tiles that are shown, and fine enough for ruts
        self._laying: Iterator[Posts] | None = None
        self._laid_at = self._furnished_at = self._seen_at = np.full(2, np.inf)

    def follow(self, place: Array, left: Array) -> Posts:
        """Give what has changed, now that the vehicle is at this place."""
        if self._ruts:
            self._ruts.look()
        posts = self._deepen(place)
        if not len(self._trail) or self._gone(self._trail[-1, :2], place) > _TRAIL_SPACING:
            self._trail = np.vstack([self._trail[-_TRAIL_POINTS:], [*place, *left]])
        is_overdue = self._gone(self._laid_at, place) > _OVERDUE
        if is_overdue or (not self._laying and self._gone(self._laid_at, place) > _STRIDE):
            self._laying = self._lay(place)
        deadline = time.perf_counter() + _BUDGET
        while self._laying and (is_overdue or time.perf_counter() < deadline):
            if laid := next(self._laying):
                posts, self._laying = posts | laid, None
        return posts

    def _gone(self, start: Array, place: Array) -> float:
        return float(np.linalg.norm(place - start) / self._reach)

    def _lay(self, place: Array) -> Iterator[Posts]:
        """Yield nothing after each piece of the work, and then all of its posts, so that no hole is ever shown."""
        gaps = np.linalg.norm(self._trail[:, :2] - place, axis=1) / self._reach
        near = self._trail[gaps < _FINE_TRAIL][-_FINE_POINTS:]
        heights_at = self._forgiving(landscape.heights_beside(self._ground, near[:, :2], near[:, 2:]))
        fine = np.vstack([near[::-3, :2] if self._ruts else near[-1:, :2], place])
        squares: list[_Square] = [
            (x, y, size)
            for x, y, size in landscape.squares_round(cKDTree(fine), self._reach, self._finest).tolist()
        ]
        heights, firm = dict(self._heights), dict(self._firm)
        fresh = [square for square in squares if square not in self._heights]
        for square in fresh:
            yield {}
            places = landscape.posts_of(np.array(square))
            heights[square] = heights_at(places).reshape(_SHAPE)
            is_firm = self._ruts.is_firm(places) if self._ruts else np.zeros(len(places))
            firm[square] = is_firm.astype(np.float32).reshape(_SHAPE)
        yield {}
        self._heights, self._firm = (
            {square: field[square] for square in squares} for field in (heights, firm)
        )
        posts: Posts = {_key(square): None for square in heights if square not in self._heights}
        self._depths = {square: depths for square, depths in self._depths.items() if square in self._heights}
        self._depths |= self._read_ruts([square for square in fresh if square[2] < 3 * self._finest])
        posts |= {_key(square): self._tile(square) for square in fresh}
        posts["tiles"] = {"keys": list(map(_key, squares))}
        path = self._trail[-_PATH_POINTS:, :2]
        posts["mesh/path"] = path_ribbon(path, heights_at, self._reach).arrays()
        if self._gone(self._furnished_at, place) > _LONG_STRIDE:
            posts["mesh/fixed"], self._furnished_at = self._fixed(place, heights_at).arrays(), place
        self._laid_at = place
        yield posts

    def _fixed(self, place: Array, heights_at: Heights) -> Mesh:
        """The obstacles, and each stretch of the route that is in sight."""
        mesh = landscape.obstacle_mesh(self._ground, place[None], self._reach)
        seen = np.flatnonzero(np.linalg.norm(self._route - place, axis=1) < SURROUNDINGS * self._reach)
        for stretch in np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1):
            if len(stretch) > 1:
                mesh += route_ribbon(self._route[stretch], heights_at, self._reach)
        return mesh

    def _deepen(self, place: Array) -> Posts:
        """Read the ruts again wherever the vehicle may have been since the last frame."""
        start, self._seen_at = self._seen_at, place
        if not self._depths:
            return {}
        squares = np.array(list(self._depths))
        low, high = np.minimum(start, place) - self._reach, np.maximum(start, place) + self._reach
        is_near = ((squares[:, :2] < high) & (squares[:, :2] + squares[:, 2:] > low)).all(axis=1)
        posts: Posts = {}
        for square, depths in self._read_ruts(
            [s for s, near in zip(self._depths, is_near, strict=True) if near]
        ).items():
            if not np.array_equal(depths, self._depths[square]):
                self._depths[square] = depths
                posts[_key(square)] = self._tile(square)
        return posts

    def _read_ruts(self, squares: list[_Square]) -> dict[_Square, Array]:
        if not (self._ruts and squares):
            return {}
        depths = self._ruts.depths(np.vstack([landscape.posts_of(np.array(square)) for square in squares]))
        return dict(zip(squares, depths.astype(np.float32).reshape(-1, *_SHAPE), strict=True))

    def _tile(self, square: _Square) -> dict[str, object]:
        heights, depths = self._heights[square], self._depths.get(square)
        is_rutted = depths is not None and depths.any()
        firm = self._firm[square]
        if not is_rutted and firm.all() == firm.any() and landscape.is_flat(heights, square[2]):
            heights, firm = heights[::CELLS, ::CELLS], firm[::CELLS, ::CELLS]
        tile = {"square": [*square, len(heights)], "heights": heights.astype(np.float32)}
        return tile | ({"depths": depths} if is_rutted else {}) | ({"firm": firm} if firm.any() else {})

    @staticmethod
    def _forgiving(heights_at: Heights) -> Heights:
        """More is drawn than the run reads. Terrain that proves damaged there is left out, and stops nothing."""

        def heights(places: Array) -> Array:
            try:
                return heights_at(places)
            except InputError:
                return np.full(len(places), np.nan)

        return heights


def _key(square: _Square) -> str:
    x, y, size = square
    return f"tile/{size:.6g}/{round(x / size)}/{round(y / size)}"
