"""Choosing the filter across a track's joints, and the step that it allows.

A chain whose hinges all stand at one angle repeats itself, so its modes are waves, and each wave is a small eigenvalue
problem for one pitch. Every link carries every contact that it could meet at once.
 See docs/theory/links.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grouser.multibody.step_bound import SAFETY, Bound
from grouser.numerics.structs import Array
from grouser.running_gear.links.bound import ChainBody, chain_bodies, exclusive_contacts, track_bound
from grouser.running_gear.links.pinching import stiffest_tooth
from grouser.running_gear.track.design import InstalledTrack
from grouser.running_gear.track.losses import joint_constants, widest_turn

# The gains of each pass, by the number of passes. For a mode at the share s of the stiffest, they multiply the
# acceleration by 1 - 0.9 s and by 1 - 2.45 s + 1.57 s^2.
_GAINS = ((), (0.9,), (0.641, 2.45))
_COSTS = (1.0, 1.1, 1.18)  # of a step, by the number of passes, as measured
_TOP = 4 * SAFETY  # the largest eigenvalue that is allowed; the rest up to 4 is for walls
_MOST_IN_IMPACT = 0.52  # rad in one step, of a pin's bounce on a tooth; beyond this its peak force suffers
_WAVES = np.exp(1j * np.linspace(0.0, math.pi, 9))  # the phase from one pitch to the next
_BENDS = np.array([-0.5, 0.0, 0.5, 1.0])  # of the widest turn round a wheel
_FILTERED = np.array([1.0, 1.0, 1.0, 1.0, 0.0, 1.0])  # all of a joint's directions but the hinge
_ROUNDS, _HALVINGS = 12, 6  # of the searches for the step and for the filter's strength
_ORDER = 1.8  # the eigenvalue grows with about this power of the step


@dataclass(frozen=True, eq=False)
class Filter:
    gains: tuple[float, ...]  # one for each pass
    inertances: Array  # kg along a joint's axes, and then kg m2 about them


NO_FILTER = Filter((), np.zeros(6))


class FilterDesign:
    """`bound` is that of the number of passes which computes a second of this track fastest."""

    def __init__(self, track: InstalledTrack, longest_step: float) -> None:
        design, bodies, joint = track.design, chain_bodies(track), joint_constants(track)
        self._name = f"the joints between the {design.name} track's links"
        self._stiffness = np.concatenate([joint["stiffness"], joint["angular_stiffness"]])
        self._damping = np.concatenate([joint["damping"], joint["angular_damping"]])
        self._stiffness[4] += joint["friction_stiffness"]
        self._damping[4] += joint["friction_damping"]
        scale = np.concatenate([body.masses for body in bodies]) ** -0.5
        turn = max(widest_turn(design, wheel) for wheel in design.wheels if wheel.role != "roller")
        self._openings = _openings(bodies, -min(turn, math.pi / 2) * _BENDS) * scale
        self._springs = [spring for body in bodies for spring in body.contacts]
        self._gradients = scale * [
            np.kron(np.eye(len(bodies))[index], spring.gradient)
            for index, body in enumerate(bodies)
            for spring in body.contacts
        ]
        # The stiffnesses and then the dampings, each for a run on the wheels and for one on the sprocket.
        acts = [[spring.name != absent for spring in self._springs] for absent in exclusive_contacts(design)]
        self._contacts = (
            np.array([(spring.stiffness, spring.damping) for spring in self._springs]).T[:, None] * acts
        )

        self._unfiltered = track_bound(track)
        frequency = math.sqrt(stiffest_tooth(design)[0] / sum(body.mass_at_pin for body in bodies))
        impact = Bound(_MOST_IN_IMPACT / frequency, f"the {design.name} links' impacts on the sprocket", 1.0)
        self._bounds = [self._unfiltered, *(self._bound_with(gains) for gains in _GAINS[1:])]
        usable = [self._unfiltered, *(min(b, impact, key=lambda b: b.safe_step) for b in self._bounds[1:])]
        speeds = [
            min(bound.safe_step, longest_step) / cost for bound, cost in zip(usable, _COSTS, strict=True)
        ]
        self._most_passes = int(np.argmax(speeds))
        self.bound = usable[self._most_passes]

    def filter_for(self, step: float) -> Filter:
        """Give the weakest filter that holds this step, so that a shorter step comes closer to the unfiltered model."""
        passes = next((n for n, b in enumerate(self._bounds) if step <= b.safe_step), self._most_passes)
        if not passes:
            return NO_FILTER
        full = self._inertances(step)
        weak, strong = 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (weak + strong) / 2
            matrices = self._stepping(step, Filter(_GAINS[passes], middle * full))[0]
            weak, strong = (weak, middle) if np.linalg.eigvalsh(matrices).max() <= _TOP else (middle, strong)
        return Filter(_GAINS[passes], strong * full)

    def _weights(self, step: float) -> Array:
        return np.asarray(step**2 * self._stiffness + 2 * step * self._damping)

    def _of_joints(self, weights: Array) -> Array:
        openings = self._openings
        return np.asarray((openings.conj().swapaxes(1, 2) * np.resize(weights, openings.shape[1])) @ openings)

    def _inertances(self, step: float) -> Array:
        """Give those of the strongest filter: the joint's weights, scaled so that their stiffest mode is 1."""
        weights = self._weights(step) * _FILTERED
        return np.asarray(weights / np.linalg.eigvalsh(self._of_joints(weights)).max())

    def _stepping(self, step: float, chosen: Filter) -> tuple[Array, Array]:
        """Give the filtered h^2 K + 2 h D by run and wave, made Hermitian, and the maps back to motions."""
        shares, unit = self._of_joints(chosen.inertances), np.eye(self._openings.shape[2])
        passed = unit
        for gain in chosen.gains:
            passed = unit - gain * shares @ passed
        root = np.linalg.cholesky(passed)
        weights = step**2 * self._contacts[0] + 2 * step * self._contacts[1]
        of_contacts = (self._gradients.T * weights[:, None]) @ self._gradients
        whole = self._of_joints(self._weights(step)) + of_contacts[:, None]
        return root.conj().swapaxes(1, 2) @ whole @ root, root

    def _bound_with(self, gains: tuple[float, ...]) -> Bound:
        step = 2 * self._unfiltered.step
        for _ in range(_ROUNDS):
            matrices, roots = self._stepping(step, Filter(gains, self._inertances(step)))
            tops = np.linalg.eigvalsh(matrices)[..., -1]
            if 0.995 * _TOP < tops.max() <= _TOP:
                break
            step *= (0.998 * _TOP / tops.max()) ** (1 / _ORDER)
        run, wave = np.unravel_index(tops.argmax(), tops.shape)
        mode = roots[wave] @ np.linalg.eigh(matrices[run, wave])[1][:, -1]
        opened = np.abs(self._openings[wave] @ mode) ** 2
        totals = {self._name: float(np.resize(self._weights(step), len(opened)) @ opened)}
        weights = step**2 * self._contacts[0, run] + 2 * step * self._contacts[1, run]
        for spring, share in zip(self._springs, weights * np.abs(self._gradients @ mode) ** 2, strict=True):
            totals[spring.name] = totals.get(spring.name, 0.0) + share
        return Bound(float(step), max(totals, key=totals.__getitem__), 1.0)


def _openings(bodies: Sequence[ChainBody], angles: Array) -> Array:
    """Give, for each hinge angle and wave, how a pitch's joints open and turn as its bodies move in their axes."""
    size = 6 * len(bodies)
    openings = np.zeros((len(angles), len(_WAVES), size, size), complex)
    for of_angle, angle in zip(openings, angles, strict=True):
        cosine, sine = math.cos(angle), math.sin(angle)
        turned = np.kron(np.eye(2), [[cosine, 0.0, sine], [0.0, 1.0, 0.0], [-sine, 0.0, cosine]])
        for index, rear in enumerate(bodies):
            ahead = (index + 1) % len(bodies)
            phases = np.ones(len(_WAVES)) if ahead else _WAVES
            own, next_ = slice(6 * index, 6 * index + 6), slice(6 * ahead, 6 * ahead + 6)
            of_angle[:, own, own] -= rear.pin_motion(1)
            of_angle[:, own, next_] += phases[:, None, None] * (turned @ bodies[ahead].pin_motion(-1))
    return openings.reshape(-1, size, size)
