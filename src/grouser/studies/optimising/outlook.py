"""What the designs so far say of the others: the chance that one is feasible, and how much it may gain."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, ndtr

from grouser.numerics.structs import Array
from grouser.studies.optimising.goals import Constraint
from grouser.studies.optimising.problem import Design, Problem, front_of
from grouser.studies.optimising.surrogate import GaussianProcess

_LIKELY = 0.75  # the least chance of being feasible, for a design that is to improve on the best for certain
_REFERENCE_MARGIN = 0.1  # of the front's extent: how far beyond its ends a design still adds to it
_TIE_BREAK = 0.01  # the weight of the other objective at an end of the front
_TINY = 1e-300


def is_pass_or_fail(constraint: Constraint, values: Array) -> bool:
    """Tell whether a figure gives no hint of how near its limit is, as a count of no skipped teeth does."""
    is_count = not constraint.figure.unit and not (values % 1).any()
    return is_count or int((values == constraint.limit).sum()) > 1


class Outlook:
    """Holds a Gaussian process for each objective and constraint, and one for all that just passes or fails."""

    def __init__(self, problem: Problem, designs: Sequence[Design]) -> None:
        sound = [design for design in designs if design.status == "ok"]
        shares = problem.shares(sound)
        self._signs = np.array([objective.sign for objective in problem.objectives])
        self._objectives = [GaussianProcess(shares, row) for row in np.array([d.objectives for d in sound]).T]
        # Each margin is a process, a limit and a sign: the sign times the process must stay below the limit.
        self._margins: list[tuple[GaussianProcess, float, int]] = []
        failed = np.array([design.status != "ok" for design in designs])
        is_sound = ~failed
        for constraint, values in zip(
            problem.constraints, np.array([design.constrained for design in sound]).T, strict=True
        ):
            breaks = np.array([not constraint.holds(value) for value in values])
            if not is_pass_or_fail(constraint, values):
                process = GaussianProcess(shares, values, may_warp=constraint.limit > 0)
                sign = -1 if ">" in constraint.comparison else 1
                self._margins.append(
                    (process, sign * float(process.warped(np.array(constraint.limit))), sign)
                )
            elif breaks.all():  # the count then shows the way
                excess = np.log1p([constraint.excess(value) for value in values])
                self._margins.append((GaussianProcess(shares, excess, may_warp=False), 0.0, 1))
            else:
                failed[is_sound] |= breaks
        if failed.any():
            labels = np.where(failed, 1.0, -1.0)
            self._margins.append((GaussianProcess(problem.shares(designs), labels, may_warp=False), 0.0, 1))
        # Predictions stand for the designs' own values, so that no lucky one hides the gain that is left.
        self._reached = self._costs(problem.shares(list(filter(problem.is_feasible, sound))))[0]

    def promise(self, shares: Array) -> Array:
        """Score designs by their expected gain times their chance (Schonlau, Welch and Jones, 1998)."""
        if not len(self._reached):
            return self._log_chance(shares)
        return np.asarray(np.log(self._gain(*self._costs(shares)) + _TINY) + self._log_chance(shares))

    def safe_gain(self, shares: Array, objective: int) -> Array:
        """Score designs by one objective's predicted cost, and rank those that are likely to be feasible first."""
        costs = [
            sign * (process.mean(shares) - process.centre) / process.spread
            for sign, process in zip(self._signs, self._objectives, strict=True)
        ]
        cost, chance = costs.pop(objective) + _TIE_BREAK * sum(costs), self._log_chance(shares)
        return np.where(chance > math.log(_LIKELY), np.pi - np.arctan(cost), chance)

    def expect(self, share: Array) -> None:
        """Count on a design that is yet to run."""
        if self._log_chance(share[None])[0] > math.log(0.5):
            self._reached = np.vstack([self._reached, self._costs(share[None])[0]])
        self._objectives = [process.believing(share) for process in self._objectives]
        self._margins = [(process.believing(share), limit, sign) for process, limit, sign in self._margins]

    def _costs(self, shares: Array) -> tuple[Array, Array]:
        means, deviations = np.array([process.predict(shares) for process in self._objectives]).transpose(
            1, 2, 0
        )
        return means * self._signs, deviations

    def _log_chance(self, shares: Array) -> Array:
        total = np.zeros(len(shares))
        for process, limit, sign in self._margins:
            mean, deviation = process.predict(shares)
            total += log_ndtr((limit - sign * mean) / np.hypot(deviation, process.noise))
        return total

    def _gain(self, means: Array, deviations: Array) -> Array:
        """Give the expected improvement, or with two objectives that of the area which the front dominates.

        The latter is a sum over the strips between the front's steps (Emmerich et al., 2016).
        """
        front = self._reached[front_of(self._reached)]
        if len(self._objectives) == 1:
            return _shortfall(front[0], means, deviations)[:, 0]
        spreads = np.array([process.spread for process in self._objectives])
        reference = front.max(axis=0) + _REFERENCE_MARGIN * np.maximum(np.ptp(front, axis=0), spreads)
        rights = _shortfall(np.append(front[:, 0], reference[0]), means[:, :1], deviations[:, :1])
        heights = _shortfall(np.append(reference[1], front[:, 1]), means[:, 1:], deviations[:, 1:])
        return np.asarray(np.maximum((np.diff(rights, axis=1, prepend=0.0) * heights).sum(axis=1), 0.0))


def _shortfall(levels: Array, mean: Array, deviation: Array) -> Array:
    """Give the expected amount by which a normal variable lies below each level, counting none above it."""
    score = (levels - mean) / deviation
    density = np.exp(-(score**2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray(np.maximum(deviation * (score * ndtr(score) + density), 0.0))
