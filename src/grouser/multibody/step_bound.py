"""The largest stable step, from the stiffest and most damped mode of a link and of the tree.

Symplectic Euler is stable while the top eigenvalue of M^-1 (h^2 K + 2 h D) is below 4. K and D hold every
spring and damper that a body can meet, all at once. A spring between two bodies that are bounded apart counts
more than once on each, since they may move against each other: (a - b)^2 <= (1 + t) a^2 + (1 + 1/t) b^2.
The derivation is in docs/theory/tree.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

SAFETY = 0.9  # the share of the bound that the step may take
_MODE_ROUNDS = 8
_COMMON_PERIOD = 0.01  # s; the default step divides it, so that usual control periods are whole steps


@dataclass(frozen=True)
class Bound:
    step: float  # s
    cause: str
    safety: float = SAFETY  # 1 if its margin is in `step` already

    @property
    def safe_step(self) -> float:
        return self.safety * self.step


@dataclass(frozen=True, eq=False)
class Spring:
    name: str
    gradient: Array  # its rate of stretch for a unit rate of each degree of freedom
    stiffness: float
    damping: float


def step_within(longest: float) -> float:
    return _COMMON_PERIOD / math.ceil(_COMMON_PERIOD / longest)


def bound_of(mass: Array, springs: Sequence[Spring]) -> Bound:
    gradients = np.linalg.solve(np.linalg.cholesky(mass), np.array([spring.gradient for spring in springs]).T)
    stiffness, damping = np.array([(spring.stiffness, spring.damping) for spring in springs]).T
    step = 1e-3
    for _ in range(_MODE_ROUNDS):  # the worst mode at this step, then the step at which that mode is marginal
        weights = step**2 * stiffness + 2 * step * damping
        mode = np.linalg.eigh((gradients * weights) @ gradients.T)[1][:, -1]
        shares = (mode @ gradients) ** 2
        previous = step
        step = 4 / (damping @ shares + math.sqrt((damping @ shares) ** 2 + 4 * stiffness @ shares))
        if abs(step / previous - 1) < 1e-4:
            break
    totals: dict[str, float] = {}
    for spring, share in zip(springs, weights * shares, strict=True):
        totals[spring.name] = totals.get(spring.name, 0.0) + share
    return Bound(float(step), max(totals, key=totals.__getitem__))


def room_left(mass: Array, springs: Sequence[Spring], step: float) -> Array:
    """Give 4 M - h^2 K - 2 h D. Further springs are stable at this step while they leave it positive definite."""
    gradients = np.array([spring.gradient for spring in springs])
    weights = np.array([step**2 * spring.stiffness + 2 * step * spring.damping for spring in springs])
    return np.asarray(4 * mass - (gradients.T * weights) @ gradients)
