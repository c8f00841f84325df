"""Choosing the next batch of designs. It depends on the seed and the designs so far, and on nothing else."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from grouser.numerics.structs import Array
from grouser.studies.optimising.outlook import Outlook
from grouser.studies.optimising.problem import Design, Problem
from grouser.studies.varying.between import Variable
from grouser.studies.varying.values import latin_shares

_RESOLUTION = 2e-4  # of a variable's span; values are rounded to the next power of ten below
_LEAST_SOUND = 3  # designs that ended well, before anything is predicted from them
_CANDIDATES = 512  # in each round of the search for the most promising design
_STEPS = (0.1, 0.03, 0.01, 0.002)  # of the spans, by which those rounds scatter about the leaders
_LEADERS = 8
# A design teaches little if it is within so many spans of its first, second or third neighbour.
_CROWDED_FIRST, _CROWDED_SECOND, _CROWDED_THIRD = 0.002, 0.01, 0.02
_CROWDED = (_CROWDED_FIRST, _CROWDED_SECOND, _CROWDED_THIRD)
_LAST_RESORT = 1e9  # off the score of such a design
_END_GAP = 0.03  # spans; an end of the front counts as found once a design lies this near to it


def default_budget(variables: int, objectives: int) -> int:
    return min(12 + 12 * variables, 300) * (objectives + 1) // 2


def next_batch(problem: Problem, designs: Sequence[Design]) -> list[list[float]]:
    """Give the SI values of new designs. There are none once every combination of whole numbers has been tried.

    The first batches are a Latin hypercube. After them every fourth design is the best that is predicted to be
    feasible, and the others are the most promising. With two objectives the fourth designs seek each end of the front
    in turn, to which the others would only creep. The budget only cuts the last batch short, so a greater one carries
    the study on.
    """
    chooser = _BatchChooser(problem, designs)
    width = len(problem.variables)
    opening = problem.batch * math.ceil(max(8, 2 * width + 2) / problem.batch)
    if len(designs) < opening:
        for share in latin_shares(opening, width, problem.seed).T[len(designs) :][: problem.batch]:
            if not chooser.take(share):
                chooser.take_best(chooser.remoteness)
    elif sum(design.status == "ok" for design in designs) < _LEAST_SOUND:
        for _ in range(problem.batch):
            chooser.take_best(chooser.remoteness)
    else:
        outlook = Outlook(problem, designs)
        for number in range(len(designs), len(designs) + problem.batch):
            count = len(problem.objectives)
            safe_gain = functools.partial(outlook.safe_gain, objective=number // 4 % count)
            is_taken = number % 4 == 0 and chooser.take_best(safe_gain, _END_GAP * (count > 1))
            if is_taken or chooser.take_best(chooser.apart(outlook.promise)):
                outlook.expect(chooser.shares[-1])
    return chooser.chosen[: problem.budget - len(designs)]


class _BatchChooser:
    def __init__(self, problem: Problem, designs: Sequence[Design]) -> None:
        self._variables = problem.variables
        self._random = np.random.Generator(np.random.PCG64([problem.seed, len(designs)]))
        self._tried = {tuple(design.values) for design in designs}
        self.shares = problem.shares(designs)  # of those that were tried or chosen
        self.chosen: list[list[float]] = []

    def remoteness(self, shares: Array) -> Array:
        return np.asarray(cdist(shares, self.shares).min(axis=1))

    def apart(self, score: Callable[[Array], Array]) -> Callable[[Array], Array]:
        """Rank crowded designs last. A process that is sure of its optimum would spend the budget right beside it."""

        def spaced(shares: Array) -> Array:
            nearest = np.sort(cdist(shares, self.shares), axis=1)[:, : len(_CROWDED)]
            return np.asarray(score(shares) - _LAST_RESORT * (nearest < _CROWDED).any(axis=1))

        return spaced

    def take(self, share: Array) -> bool:
        """Choose the design at these shares, unless it has been tried."""
        values = list(map(_rounded, self._variables, share.tolist()))
        if tuple(values) in self._tried:
            return False
        self._tried.add(tuple(values))
        self.chosen.append(values)
        self.shares = np.vstack([self.shares, list(map(Variable.share_of, self._variables, values))])
        return True

    def take_best(self, score: Callable[[Array], Array], gap: float = 0.0) -> bool:
        """Choose the untried design of the highest score, by a random search that closes in on its leaders.

        None is chosen if that score lies within `gap` of an earlier design.
        """
        width = len(self._variables)
        shares = np.vstack([self._snapped(self._random.random((_CANDIDATES, width))), self.shares])
        scores = score(shares)
        for step in _STEPS:
            leaders = shares[np.argsort(-scores, kind="stable")[:_LEADERS]]
            near = np.repeat(leaders, _CANDIDATES // _LEADERS, axis=0)
            near = self._snapped(near + step * self._random.standard_normal(near.shape))
            shares, scores = np.vstack([shares, near]), np.append(scores, score(near))
        if self.remoteness(shares[[scores.argmax()]]).item() < gap:
            return False
        return any(self.take(shares[row]) for row in np.argsort(-scores, kind="stable"))

    def _snapped(self, shares: Array) -> Array:
        """Move shares into the bounds, and those of whole numbers to the middles of their stretches."""
        shares = np.clip(shares, 0.0, 1.0)
        for column, variable in zip(shares.T, self._variables, strict=True):
            if variable.scale == "whole":
                count = variable.high - variable.low + 1
                column[:] = (np.minimum(np.floor(column * count), count - 1) + 0.5) / count
        return shares


def _rounded(variable: Variable, share: float) -> float:
    """Give the value at a share, with few enough digits in its typed unit to be typed again."""
    value = variable.at(share)
    if variable.scale == "whole" or share in (0.0, 1.0):
        return value if variable.scale == "whole" else (variable.high if share else variable.low)
    step = abs(variable.at(share + _RESOLUTION) - value) / variable.typed_size
    typed = round(value / variable.typed_size, -math.floor(math.log10(step)))
    return min(max(typed * variable.typed_size, variable.low), variable.high)
