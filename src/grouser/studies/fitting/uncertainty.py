"""How well a least-squares fit knows its keys. Keys are shares of their ranges, and residuals are over their noise."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

_TWO_SIGMA = 0.97725  # the share of a normal distribution that lies below two standard deviations
_LEAST_FREEDOM = 2.0  # degrees of freedom that a target needs for a noise level of its own
_UNKNOWN_NOISE = 1e-3  # of a target's size, if no reading is left over to show it
_SPARE_GROUPS = 4  # beyond the number of keys, for the scatter between groups of readings to be usable
_MOST_LEVERAGE = 0.7  # beyond this, a residual says too little of its noise to be scaled up further
_LEVERAGE_POWER = 0.75  # 0.5 is too bold for uneven noise, and 1 too timid for even noise
_HISTORY_FREEDOM = 5.0  # more would steady the standard errors, and miss more of a slow drift
_MOST_COSINES = 256
# Singular values of the Jacobian with columns of length 1. For two keys these are correlations of 0.96, 0.999
# and all but 1. The first counts only if it leaves a key with a standard error over `_LOOSE` of its range.
_POORLY_APART, _HARDLY_APART, _NOT_APART = 0.2, 0.03, 2e-3
_LOOSE = 0.05
_INVOLVED = 0.15  # a key's part in a direction of length 1, from which on it belongs to that direction
_SLIGHT = 0.02  # of the readings
_DROWNED = 0.5  # the roughness of a slope, over the slope, at which it tells nothing


@dataclass(frozen=True)
class Readings:
    """Where each measured value of a fit comes from."""

    target: Array
    row: Array
    case: Array  # rows with the same inputs share a case
    is_history: bool


@dataclass(frozen=True)
class Uncertainty:
    errors: Array  # for each key; infinite where the data give none
    correlations: Array  # between the keys' estimates; NaN where there is none
    without_effect: list[int]
    inseparable: list[list[int]]  # groups of keys that can stand in for each other
    freedom: int  # readings beyond the keys that they determine


def noise_levels(slopes: Array, residuals: Array, readings: Readings, levels: Array, sizes: Array) -> Array:
    """Estimate each target's noise from its residuals. These and the slopes are in SI, and were fitted with `levels`.

    A target with hardly more readings than it spends on the keys could be fitted exactly, and would then outweigh
    all others. So it gets at least the noise that all targets have together, in proportion to `sizes`.
    """
    basis = _directions(slopes / levels[readings.target, None])
    freedom = np.bincount(readings.target, 1 - (basis**2).sum(axis=1), len(levels))
    squares = np.bincount(readings.target, residuals**2, len(levels))
    if freedom.sum() < 0.5:
        return _UNKNOWN_NOISE * sizes
    pooled = sizes * math.sqrt((squares / sizes**2).sum() / freedom.sum())
    own = np.sqrt(squares / np.maximum(freedom, 1.0))
    return np.where(freedom >= _LEAST_FREEDOM, own, np.maximum(own, pooled))


def assess(slopes: Array, roughness: Array, residuals: Array, readings: Readings, size: float) -> Uncertainty:
    """`roughness` is the share of each key's slopes that may be the simulation's own noise.

    `size` is the length of the readings' typical values together, weighted as the residuals are.
    """
    count, lengths = slopes.shape[1], np.linalg.norm(slopes, axis=0)
    # Over its whole range, such a key moves all readings together by less than the noise of one. A gross
    # misfit counts as noise too, so the effect must also be small beside the readings.
    is_idle = (lengths < min(1.0, _SLIGHT * size)) | (roughness > _DROWNED)
    keys = np.flatnonzero(~is_idle)
    errors, correlations = np.full(count, np.inf), np.full((count, count), np.nan)
    if not keys.size:
        return Uncertainty(errors, correlations, list(range(count)), [], len(residuals))

    basis, strengths, directions = np.linalg.svd(slopes[:, keys] / lengths[keys], full_matrices=False)
    floors = np.maximum(_NOT_APART, 1.5 * np.linalg.norm(directions * roughness[keys], axis=1))
    is_seen = strengths > floors
    is_lost = np.linalg.norm(directions[~is_seen], axis=0) > _INVOLVED
    basis = basis[:, is_seen]
    # Each row holds what a change of 1 in each reading does to the estimate of one key.
    influences = (directions[is_seen].T / strengths[is_seen]) @ basis.T / lengths[keys, None]
    freedom = len(residuals) - basis.shape[1]
    if freedom > 0:
        error_of = _error_in_history if readings.is_history else _error_in_table
        for key, influence in zip(keys[~is_lost], influences[~is_lost], strict=True):
            errors[key] = error_of(influence, basis, residuals, readings)
        errors[keys] = np.hypot(
            errors[keys], _drift(directions[~is_seen], strengths[~is_seen], lengths[keys])
        )

    spread = directions.T / np.maximum(strengths, _NOT_APART / 10)
    spread /= np.linalg.norm(spread, axis=1, keepdims=True)
    correlations[np.ix_(keys, keys)] = np.where(is_lost == is_lost[:, None], spread @ spread.T, np.nan)
    is_loose = (np.abs(directions[:, (errors[keys] > _LOOSE) & ~is_lost]) > _INVOLVED).any(axis=1) & (
        freedom > 0
    )
    groups = _groups(directions[~is_seen | (strengths < np.where(is_loose, _POORLY_APART, _HARDLY_APART))])
    inseparable = [keys[group].tolist() for group in groups]
    return Uncertainty(errors, correlations, np.flatnonzero(is_idle).tolist(), inseparable, freedom)


def _drift(directions: Array, strengths: Array, lengths: Array) -> Array:
    """Give each key's error from the directions that the data hardly see, in which it may take a small part.

    The keys can move along one until the readings show it, or until one of them has crossed its whole range.
    That whole way counts as two standard errors.
    """
    moves = np.abs(directions) / lengths
    reach = 1 / np.maximum(strengths, 2 * moves.max(axis=1))
    return np.asarray(np.linalg.norm(moves * reach[:, None], axis=0))


def _directions(slopes: Array) -> Array:
    """Give an orthonormal basis of the changes that the keys can make to the readings."""
    lengths = np.linalg.norm(slopes, axis=0)
    basis, strengths, _ = np.linalg.svd(slopes / np.where(lengths > 0, lengths, 1.0), full_matrices=False)
    return np.asarray(basis[:, strengths > _NOT_APART])


def _groups(weak: Array) -> list[Array]:
    """Sort the keys that take part in the weak directions into groups that have nothing to do with each other."""
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(np.abs(weak.T @ weak) > _INVOLVED / 2)
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return [group for group in groups if len(group) > 1]


def _widening(freedom: float) -> float:
    """Give Student's factor, by which two standard errors hold the truth 95% of the time with few readings too."""
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1.0), _TWO_SIGMA)) / 2


def _error_in_table(influence: Array, basis: Array, residuals: Array, readings: Readings) -> float:
    """Sum what each case's residuals do to the key, scaled up for their leverage (MacKinnon and White, 1985).

    That holds where the noise grows with the reading, and where the targets of a row, or the repeats of a case, err
    together. A reading that decides a key by itself has no residual, so the textbook's value sets a floor.
    """
    count, rank = basis.shape
    choices = (np.unique(labels, return_inverse=True)[1] for labels in (readings.case, readings.row))
    group_of = next(
        (labels for labels in choices if labels.max() + 1 >= rank + _SPARE_GROUPS), np.arange(count)
    )
    variance = absorbed = 0.0
    for members in np.split(np.argsort(group_of), np.cumsum(np.bincount(group_of))[:-1]):
        axes, roots, _ = np.linalg.svd(basis[members], full_matrices=False)
        leverages, along = np.minimum(roots**2, _MOST_LEVERAGE), axes.T @ influence[members]
        variance += (along @ (axes.T @ residuals[members] / (1 - leverages) ** _LEVERAGE_POWER)) ** 2
        absorbed += along**2 @ roots**2
    weight = influence @ influence
    textbook = weight * max(1.0, residuals @ residuals / (count - rank))
    variance = max(variance, textbook * max(1 / 3, absorbed / weight))

    # The targets' noise levels are themselves estimates (Meier, 1953), each from its own readings (Satterthwaite).
    shares = np.bincount(readings.target, influence**2) / weight
    freedoms = np.bincount(readings.target, 1 - (basis**2).sum(axis=1))
    freedoms = np.maximum(freedoms, min(_LEAST_FREEDOM, count - rank))
    variance *= 1 + 4 * (shares * (1 - shares) / freedoms).sum()
    freedom = min(1 / (shares**2 / freedoms).sum(), 2 * group_of.max(), count - rank)
    return math.sqrt(variance) * _widening(freedom)


def _error_in_history(influence: Array, basis: Array, residuals: Array, readings: Readings) -> float:
    """Measure the noise at the frequencies and the times that bear on the key, since neighbours err together.

    The influence is multiplied by a few slow cosines, and the residuals are projected on each product (Lazarus,
    Lewis, Stock and Watson, 2018). The sum is scaled for the part of the noise that the fit itself has taken up.
    """
    rows, places = np.unique(readings.row, return_inverse=True)
    angles = np.pi * (places + 0.5) / len(rows)
    most = min(len(rows) - 1, _MOST_COSINES)
    count = min(math.ceil(_HISTORY_FREEDOM), most)
    while True:
        probes = influence[:, None] * np.cos(np.outer(angles, np.arange(1, count + 1)))
        probes -= basis @ (basis.T @ probes)
        overlaps = probes.T @ probes
        size = np.trace(overlaps)
        freedom = size**2 / (overlaps**2).sum() if size > 1e-9 * (influence @ influence) else 0.0
        if freedom >= _HISTORY_FREEDOM or count == most:
            break
        count = min(math.ceil(1.2 * count), most)
    if freedom < 2:  # so few samples bear on the key that they are no history
        return _error_in_table(influence, basis, residuals, readings)
    return math.sqrt(((probes.T @ residuals) ** 2).sum() / size * (influence @ influence)) * _widening(
        freedom
    )


def memory_of(residuals: Array) -> int:
    """Count the samples after which the correlation of a history's residuals has fallen to 1/e."""
    spectrum = np.fft.rfft(residuals, 2 * len(residuals))
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: len(residuals) + 1]
    return int(np.argmax(covariances <= covariances[0] / math.e))
