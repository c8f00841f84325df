"""The damped oscillations that make up a free motion. See docs/modes.md."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

_MOST_POLES = 14
_MOST_SIGNALS = 10
_NOISE = 2e-3  # of the largest singular value; what is smaller is not given a pole
_ALIKE = 0.7  # the likeness from which two shapes count as that of one mode
_NEAR = 2.0  # the factor in frequency within which they must also lie
# The modes' shares in the energy of one motion sum to 1. Two that are this near in frequency and claim more are one.
_OVERLAPPING, _MOST_SHARES = 1.5, 1.25
_ITERATIONS = 40


@dataclass(frozen=True, eq=False)
class Oscillation:
    """A single mass on a spring and damper, fitted to one mode's part of the kicked motion."""

    rate: float  # rad/s, undamped
    damping_ratio: float
    shape: Array  # of each degree of freedom: the part of its motion that is in phase with the kicked one
    weighted_shape: Array  # complex, in terms of the signals
    reach: float  # its RMS part of the kicked displacement, in any unit
    misfit: float  # the RMS of what the fit leaves of that part, over the RMS of the part
    fitted: Array  # the kicked rate in this mode alone, at each sample

    @property
    def frequency(self) -> float:
        return self.rate / (2 * math.pi)


def is_same_mode(one: Oscillation, other: Oscillation) -> bool:
    return (
        1 / _NEAR < one.rate / other.rate < _NEAR
        and _likeness(one.weighted_shape, other.weighted_shape) > _ALIKE
    )


def _likeness(one: Array, other: Array) -> float:
    """Compare two shapes by the modal assurance criterion: 1 if they are the same, and 0 if they are orthogonal."""
    return float(abs(np.vdot(one, other)) ** 2 / (np.vdot(one, one) * np.vdot(other, other)).real)


def identify(rates: Array, weights: Array, kicked: Array, interval: float) -> list[Oscillation]:
    """Find the modes in the (samples, n) `rates` of the degrees of freedom.

    `weights` turn those into the signals by which shapes are compared, and `kicked` into the rate of the kicked
    motion. The mode that moves that furthest comes first.
    """
    roots = _roots(rates @ weights)
    powers = roots ** np.arange(len(rates))[:, None]
    shapes = np.linalg.lstsq(powers, rates.astype(complex), rcond=None)[0]
    parts, poles = powers * (shapes @ kicked), np.log(roots) / interval
    times = interval * np.arange(len(rates))
    signals, direction = shapes @ weights, np.linalg.lstsq(weights, kicked, rcond=None)[0]
    shares = np.array([_likeness(signal, direction) for signal in signals])
    found = []
    for group in _groups(poles, signals, shares, np.linalg.norm(parts, axis=0), times[-1]):
        alone = rates - (np.delete(powers, group, axis=1) @ np.delete(shapes, group, axis=0)).real
        own = alone @ kicked
        first = poles[group[0]]
        second = first.conjugate() if first.imag else poles[group[1]]
        start = math.sqrt(abs(first * second))
        rate, ratio, fitted = _fit(times, own, start, max(-(first + second).real / (2 * start), 0.0))
        if 1 / times[-1] < rate < 2 / interval:
            reach = float(np.linalg.norm(fitted) / rate)
            misfit = float(np.linalg.norm(own - fitted) / np.linalg.norm(own))
            shape, weighted = fitted @ alone / (fitted @ own), signals[group[0]]
            weighted = weighted if first.imag >= 0 else weighted.conj()
            found.append(Oscillation(rate, ratio, shape, weighted, reach, misfit, fitted))
    return sorted(found, key=lambda mode: -mode.reach)


def _roots(signals: Array) -> Array:
    """Find the factors by which the motion's parts change in a sample (matrix pencil; Hua and Sarkar, 1990)."""
    left, sizes, _ = np.linalg.svd(signals, full_matrices=False)
    main = (left * sizes)[:, :_MOST_SIGNALS]
    span = len(signals) // 2
    windows = np.lib.stride_tricks.sliding_window_view(main, span, axis=0).reshape(-1, span)
    squares, basis = np.linalg.eigh(windows.T @ windows)
    basis = basis[:, squares > _NOISE**2 * squares[-1]][:, -_MOST_POLES:]
    roots = np.linalg.eigvals(np.linalg.lstsq(basis[:-1], basis[1:], rcond=None)[0]).astype(complex)
    return np.asarray(roots[roots != 0])


def _groups(poles: Array, shapes: Array, shares: Array, strengths: Array, duration: float) -> list[list[int]]:
    """Gather the poles of each mode, with the strongest first.

    A linear mode has two: a conjugate pair, or two real ones if it is overdamped. A mode whose frequency changes as it
    dies away shows as several pairs of one shape. `shares` are the parts of their energies that the kicked motion has.
    """
    waiting = [row for row in np.argsort(-strengths).tolist() if abs(poles[row]) * duration > 0.5]
    groups = []
    while waiting:
        first = waiting[0]
        group = [first]
        for row in waiting[1:]:
            is_real = not poles[first].imag, not poles[row].imag
            shape = shapes[row] if poles[row].imag * poles[first].imag >= 0 else shapes[row].conj()
            gap = math.inf if any(is_real) else abs(math.log(abs(poles[row] / poles[first])))
            is_alike = (all(is_real) or gap < math.log(_NEAR)) and _likeness(shapes[first], shape) > _ALIKE
            if is_alike or (gap < math.log(_OVERLAPPING) and shares[first] + shares[row] > _MOST_SHARES):
                group.append(row)
        waiting = [row for row in waiting if row not in group]
        if len(group) > 1:
            groups.append(group)
    return groups


def _fit(times: Array, motion: Array, rate: float, ratio: float) -> tuple[float, float, Array]:
    """Fit one oscillator by least squares, from this first guess. Its start is solved for at each try."""

    def fitted(guess: Array) -> Array:
        rate, ratio = math.exp(guess[0]), guess[1]
        spread = rate * np.sqrt(complex(ratio**2 - 1)) or 1e-9
        slow, fast = (np.exp((-ratio * rate + sign * spread) * times) for sign in (1, -1))
        basis = np.column_stack([(slow + fast).real, ((slow - fast) * rate / spread).real])
        return np.asarray(basis @ np.linalg.lstsq(basis, motion, rcond=None)[0])

    guess = np.array([math.log(rate), ratio])
    best, reach = fitted(guess), 0.2
    for _ in range(_ITERATIONS):
        slopes = np.column_stack([(fitted(guess + nudge) - best) / 1e-6 for nudge in 1e-6 * np.eye(2)])
        step = np.linalg.lstsq(slopes, motion - best, rcond=None)[0]
        if (length := float(np.abs(step).max())) < 1e-5 or reach < 1e-5:
            break
        tried = np.maximum(guess + step * min(1.0, reach / length), [-np.inf, 0.0])
        if np.linalg.norm(motion - (new := fitted(tried))) < np.linalg.norm(motion - best):
            guess, best = tried, new
        else:
            reach = min(reach, length) / 4
    return math.exp(guess[0]), float(guess[1]), best
