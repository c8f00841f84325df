"""Bounded least squares on a model that is costly, a little rough, and may fail. Keys are shares of their ranges."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.fitting.uncertainty import Readings, Uncertainty, assess, noise_levels

# For each of several points, the model's value less the measured one for each reading, or NaN where its case failed
Residuals = Callable[[Sequence[Array]], list[Array]]

_SETTLED = 0.15  # standard errors; a step that is shorter changes nothing that the data can tell
_KEPT_PROMISE = 0.5  # of the gain that the linear model foresaw, for its step to be taken whole
_BESIDE_BOUND = 0.005  # of a range
_FINEST = 1e-6  # of a range
_ROUNDS, _STEPS = 6, 25  # of weighting the targets anew, and trial steps in each
_ROUGH = 0.1  # of a slope; with more, other lengths of the difference are tried
_OTHER_LENGTHS = (4.0, 16.0, 0.25)
_LONGEST_DIFFERENCE = 0.25  # of a range
_AS_GOOD = 4.0  # variances of a reading, by which two standard errors of a key raise the sum of squares


@dataclass(frozen=True)
class Solution:
    shares: Array
    uncertainty: Uncertainty
    noise: Array  # of each target, in SI
    bounds: Array  # for each key: -1 on its first bound, 1 on its second, and otherwise 0
    roughness: Array  # of each key's slopes, as a share of them
    is_settled: bool
    is_hemmed_in: bool  # whether cases fail right beside the result


class _Settled(Exception):
    """SciPy's own tests know nothing of the noise, and would go on to digits that mean nothing."""


class LeastSquares:
    """`sizes` are the targets' typical values, and `floors` the least noise that they can have.

    `differences` gives the lengths over which slopes are taken at a point.
    """

    def __init__(
        self,
        residuals: Residuals,
        readings: Readings,
        sizes: Array,
        floors: Array,
        differences: Callable[[Array], Array],
    ) -> None:
        self._model, self._readings, self._differences = residuals, readings, differences
        self._sizes, self._floors = np.maximum(sizes, floors), floors
        self._noise = self._sizes
        self._known: dict[bytes, Array] = {}
        self._stretch: Array | float = 1.0  # of the differences

    def best_of(self, points: Sequence[Array]) -> Array | None:
        """Give the point with the least error, or None if some case fails at each."""
        costs = np.array([np.linalg.norm(self._weighted(residuals)) for residuals in self._at(points)])
        return None if np.isnan(costs).all() else points[int(np.nanargmin(costs))]

    def solve(self, start: Array) -> Solution:
        """Descend, weigh each target by the noise that it then shows, and go on until neither changes the keys."""
        point, is_central = start, False
        for _ in range(_ROUNDS):
            before, point = point, self._descend(self._leap(point, is_central), is_central)
            slopes, roughness = self._smoothest_slopes(point)
            residuals = self._at([point])[0]
            earlier = self._noise
            levels = noise_levels(slopes, residuals, self._readings, earlier, self._sizes)
            self._noise = np.maximum(levels, self._floors)
            step, bounds, length = self._next_step(point, slopes)
            is_weighted = np.ptp(np.log(self._noise / earlier)) < 0.1
            if is_weighted and (length < _SETTLED or (is_central and np.array_equal(point, before))):
                break
            is_central = True
        size = float(np.linalg.norm(self._weighted(self._sizes[self._readings.target])))
        uncertainty = assess(
            self._weighted(slopes), roughness, self._weighted(residuals), self._readings, size
        )
        # What the search has left undone is an error too. It matters if the data have next to no noise.
        is_settled = length < 1 or bool((np.abs(step)[np.isfinite(uncertainty.errors)] < 1e-3).all())
        undone = np.where(np.isfinite(uncertainty.errors), step, 0.0)
        uncertainty = replace(uncertainty, errors=np.hypot(uncertainty.errors, undone))
        beside = self._at([point + offset for offset in self._offsets(point, self._stretch, True)])
        is_hemmed_in = any(np.isnan(residuals).any() for residuals in beside)
        bounds = np.where(np.abs(step) < _BESIDE_BOUND, bounds, 0)
        on_bounds = np.where(bounds, bounds > 0, point)  # SciPy only ever nears a bound
        point = point if np.isnan(self._at([on_bounds])[0]).any() else on_bounds
        return Solution(point, uncertainty, self._noise, bounds, roughness, is_settled, is_hemmed_in)

    def is_as_good(self, residuals: Array, solution: Solution) -> bool:
        """Tell whether other values, which leave these residuals, fit as well as far as the data can tell."""
        best, other = (np.sum(self._weighted(r) ** 2) for r in (self._at([solution.shares])[0], residuals))
        return bool(other <= best + _AS_GOOD * self._scatter(solution.shares) ** 2)

    def _at(self, points: Sequence[Array]) -> list[Array]:
        names = [np.round(point, 12).tobytes() for point in points]
        new = {name: point for name, point in zip(names, points, strict=True) if name not in self._known}
        if new:
            self._known |= zip(new, self._model(list(new.values())), strict=True)
        return [self._known[name] for name in names]

    def _weighted(self, values: Array) -> Array:
        return np.asarray((values.T / self._noise[self._readings.target]).T)

    def _leap(self, point: Array, is_central: bool) -> Array:
        """Take whole steps of the linear model while it holds. Most fits need no more, and a trust region is slower."""
        for _ in range(_STEPS):
            slopes = self._slopes(point, self._stretch, is_central)[0]
            step, _, length = self._next_step(point, slopes)
            if length < _SETTLED:
                break
            end = np.clip(point + step, 0.0, 1.0)
            here, there = self._at([point, end])
            before, foreseen, after = (
                np.sum(self._weighted(r) ** 2) for r in (here, here + slopes @ step, there)
            )
            if not before - after > _KEPT_PROMISE * (before - foreseen):
                break
            point = end
        return point

    def _descend(self, start: Array, is_central: bool) -> Array:
        """SciPy shortens a step that ends where a case fails, so no row ever drops out of the sum.

        It sizes its first step by the point's distance from zero, so the shares are given to it from 1 to 2.
        """
        from scipy.optimize import least_squares

        reached, slopes = start, np.zeros((0, len(start)))
        least = 0.0  # the change in the weighted readings that is worth a step

        def point_of(shifted: Array) -> Array:
            point = np.clip(shifted - 1, 0.0, 1.0)
            return reached if np.abs(point - reached).max() < _FINEST else point

        def residuals(shifted: Array) -> Array:
            point = point_of(shifted)
            if slopes.size and np.linalg.norm(slopes @ (point - reached)) <= least:
                raise _Settled
            return self._weighted(self._at([point])[0])

        def jacobian(shifted: Array) -> Array:
            nonlocal reached, slopes, least
            reached = point_of(shifted)
            plain = self._slopes(reached, self._stretch, is_central)[0]
            slopes, least = self._weighted(plain), _SETTLED / 5 * self._scatter(reached)
            slopes[:, self._is_flat(reached, plain)] = 0.0
            if self._next_step(reached, plain)[2] < _SETTLED:
                raise _Settled
            return slopes

        with contextlib.suppress(_Settled):
            least_squares(residuals, start + 1, jacobian, (1, 2), ftol=None, gtol=None, max_nfev=_STEPS)
        return reached

    def _is_flat(self, point: Array, slopes: Array) -> Array:
        """Mark the keys whose whole range is not worth a step. They would only wander."""
        return np.asarray(
            np.linalg.norm(self._weighted(slopes), axis=0) < _SETTLED / 5 * self._scatter(point)
        )

    def _scatter(self, point: Array) -> float:
        residuals = self._weighted(self._at([point])[0])
        spare = max(len(residuals) - len(point), 1)
        return float(max(np.linalg.norm(residuals) / np.sqrt(spare), (self._floors / self._noise).min()))

    def _next_step(self, point: Array, slopes: Array) -> tuple[Array, Array, float]:
        """Give the step to the linear model's best, the bounds that hold it, and its length in standard errors."""
        from scipy.optimize import lsq_linear

        weighted, residuals = self._weighted(slopes), self._weighted(self._at([point])[0])
        scatter = self._scatter(point)
        weighted[:, self._is_flat(point, slopes)] = 0.0
        # A slight pull towards the point keeps keys that the data do not determine where they are.
        pull = np.diag(0.1 + 1e-3 * np.linalg.norm(weighted, axis=0) / scatter)
        system = np.vstack([weighted / scatter, pull]), np.append(-residuals / scatter, 0 * point)
        solved = lsq_linear(*system, (-point, 1 - point), method="bvls")
        return solved.x, solved.active_mask, float(np.linalg.norm(weighted @ solved.x) / scatter)

    def _offsets(self, point: Array, stretch: Array | float, is_central: bool) -> Array:
        """Give one offset for each key, and then perhaps a second: to the other side, or else twice as far."""
        lengths = np.minimum(self._differences(point) * stretch, _LONGEST_DIFFERENCE)
        first = np.where(point + lengths <= 1, lengths, -lengths)
        second = np.where((point - first >= 0) & (point - first <= 1), -first, 2 * first)
        return np.vstack([np.diag(first), np.diag(second)]) if is_central else np.diag(first)

    def _slopes(self, point: Array, stretch: Array | float, is_central: bool) -> tuple[Array, Array]:
        """Give the Jacobian, and how rough each column is, by how far its two differences disagree.

        A difference in which a case failed is left out, and a key that has none left gets no slope.
        """
        offsets, here = self._offsets(point, stretch, is_central), self._at([point])[0]
        lengths = offsets.sum(axis=1)
        quotients = (np.array(self._at(list(point + offsets))) - here) / lengths[:, None]
        is_whole = ~np.isnan(quotients).any(axis=1)
        if not is_central:
            return (quotients.T, 0 * point) if is_whole.all() else self._slopes(point, stretch, True)
        slopes, roughness = np.zeros((len(here), len(point))), np.zeros(len(point))
        for key in range(len(point)):
            pair = [key, key + len(point)]
            (first, second), (a, b) = quotients[pair], lengths[pair]
            if is_whole[pair].all():
                slopes[:, key] = (b * first - a * second) / (b - a)  # that of the parabola through the three
                # For independent errors in the three values, this is the error of the slope.
                doubt = (first - second) * (12**-0.5 if a * b < 0 else 2.0)
                size = np.linalg.norm(self._weighted(slopes[:, key]))
                roughness[key] = np.linalg.norm(self._weighted(doubt)) / size if size else 0.0
            elif is_whole[pair].any():
                slopes[:, key] = first if is_whole[key] else second
        return slopes, roughness

    def _smoothest_slopes(self, point: Array) -> tuple[Array, Array]:
        """Longer differences ride over a simulation's noise, and shorter ones follow a sharp bend."""
        slopes, roughness = self._slopes(point, self._stretch, True)
        stretch = self._stretch * np.ones(len(point))
        for other in _OTHER_LENGTHS:
            is_flat = self._is_flat(point, slopes)
            tried = np.where(
                np.where(is_flat, other == max(_OTHER_LENGTHS), roughness > _ROUGH), other, stretch
            )
            new_slopes, new_roughness = self._slopes(point, tried, True)
            is_better = new_slopes.any(axis=0) & (is_flat | (new_roughness < roughness))
            slopes[:, is_better], roughness[is_better] = new_slopes[:, is_better], new_roughness[is_better]
            stretch[is_better] = tried[is_better]
        self._stretch = stretch
        return slopes, roughness
