"""A Gaussian process, which predicts a figure between the designs that were tried, and says how sure it is.

The formulas are those of Rasmussen and Williams (2006), chapters 2 and 5, with a Matérn 5/2 kernel that has a length
for each variable. The lengths, the signal and the noise are the most probable ones under wide log-normal priors.
"""

import copy
import math
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from grouser.numerics.structs import Array

_LEAST_NOISE = 1e-8  # of the values' variance, which keeps the covariance positive definite
_LENGTHS = (0.02, 50.0)  # the least and the greatest, in spans of a variable
_SIGNALS = (0.01, 1000.0)  # of the values' variance
_WIDE_RATIO = (
    5.0  # of the greatest value to the least, beyond which positive values are modelled by their logarithms
)


class GaussianProcess:
    """Is fitted to `values` at the rows of `shares`. Predictions are on the scale of `warped`."""

    def __init__(self, shares: Array, values: Array, may_warp: bool = True) -> None:
        self._is_logarithmic = may_warp and 0 < _WIDE_RATIO * values.min() < values.max()
        warped = self.warped(values)
        self.centre = float(warped.mean())
        self.is_constant = bool(np.ptp(warped) <= 1e-12 * abs(self.centre))
        self.spread = 1e-9 * (abs(self.centre) or 1.0) if self.is_constant else float(warped.std())
        self._shares, self._targets = shares, (warped - self.centre) / self.spread
        *logs, signal, noise = np.exp(_most_probable(shares, self._targets))
        self._lengths, self._signal = np.array(logs), signal
        self._noises = np.full(len(shares), noise)
        self.noise = math.sqrt(noise) * self.spread  # the standard deviation of a value about the prediction
        self._factorise()

    def warped(self, values: Array) -> Array:
        return np.log(np.maximum(values, 1e-300)) if self._is_logarithmic else values

    def unwarped(self, values: Array) -> Array:
        return np.exp(values) if self._is_logarithmic else values

    def mean(self, shares: Array) -> Array:
        return np.asarray(self.centre + self.spread * self._covariance(shares) @ self._weights)

    def predict(self, shares: Array) -> tuple[Array, Array]:
        """Give the mean and its standard deviation, which leaves out the noise."""
        covariance = self._covariance(shares)
        explained = solve_triangular(self._factor, covariance.T, lower=True, check_finite=False)
        variance = np.maximum(self._signal - (explained**2).sum(axis=0), 1e-12)
        return self.centre + self.spread * covariance @ self._weights, self.spread * np.sqrt(variance)

    def believing(self, share: Array) -> Self:
        """Take the prediction at a design that is yet to run as known, so that the next is chosen elsewhere.

        This is the kriging believer of Ginsbourger, Le Riche and Carraro (2010).
        """
        believer = copy.copy(self)
        believer._shares = np.vstack([self._shares, share])
        believer._targets = np.append(self._targets, (self.mean(share[None]) - self.centre) / self.spread)
        believer._noises = np.append(self._noises, _LEAST_NOISE)
        believer._factorise()
        return believer

    def influences(self, samples: int = 4096) -> Array:
        """Give the share of the prediction's variance over all the bounds in which each variable has a part.

        These are Sobol's total indices, by the estimator of Jansen (1999).
        """
        first, second = np.random.Generator(np.random.PCG64(0)).random((2, samples, len(self._lengths)))
        base = self.unwarped(self.mean(first))
        if self.is_constant or not base.var():
            return np.zeros(len(self._lengths))
        changed = [
            self.unwarped(self.mean(np.where(one, second, first))) for one in np.eye(first.shape[1]) > 0
        ]
        return np.asarray(np.minimum(((np.array(changed) - base) ** 2).mean(axis=1) / (2 * base.var()), 1.0))

    def _covariance(self, shares: Array) -> Array:
        return np.asarray(self._signal * _matern(shares / self._lengths, self._shares / self._lengths)[0])

    def _factorise(self) -> None:
        self._factor = cholesky(self._covariance(self._shares) + np.diag(self._noises), lower=True)
        self._weights = cho_solve((self._factor, True), self._targets)


def _matern(first: Array, second: Array) -> tuple[Array, Array]:
    """Give the correlations, and minus twice their derivatives by the squared distance."""
    distance = math.sqrt(5) * cdist(first, second)
    decay = np.exp(-distance)
    return (1 + distance + distance**2 / 3) * decay, 5 / 3 * (1 + distance) * decay


def _most_probable(shares: Array, targets: Array) -> Array:
    """Find the logarithms of the lengths, of the signal's variance and of the noise's."""
    count, width = shares.shape
    # Distances in a cube grow with the root of its dimension (Hvarfner, Hellsten and Nardi, 2024).
    usual = np.array([*[math.log(0.5 * math.sqrt(width))] * width, 0.0, math.log(1e-3)])
    doubt = np.array([*[1.0] * width, 2.0, 4.0])
    identity = np.eye(count)

    def cost(logs: Array) -> tuple[float, Array]:
        scaled, (signal, noise) = shares / np.exp(logs[:width]), np.exp(logs[width:])
        correlation, slope = _matern(scaled, scaled)
        factor = cholesky(signal * correlation + noise * identity, lower=True, check_finite=False)
        inverse = cho_solve((factor, True), identity, check_finite=False)
        weights = inverse @ targets
        pull = (inverse - np.outer(weights, weights)) / 2  # the derivative by the covariance
        steep = pull * slope * signal
        by_length = 2 * (steep.sum(axis=1) @ scaled**2 - (scaled * (steep @ scaled)).sum(axis=0))
        gradient = np.append(by_length, [signal * (pull * correlation).sum(), noise * np.trace(pull)])
        surprise = (logs - usual) / doubt
        total = targets @ weights / 2 + np.log(np.diag(factor)).sum() + surprise @ surprise / 2
        return float(total), gradient + surprise / doubt

    bounds = np.log([*[_LENGTHS] * width, _SIGNALS, (_LEAST_NOISE, 2.0)])
    starts = (np.append(usual[:-1], math.log(noise)) for noise in (1e-5, 0.1))  # rough values, or noisy ones
    fits = [minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6) for start in starts]
    return np.asarray(min(fits, key=lambda fit: fit.fun).x)
