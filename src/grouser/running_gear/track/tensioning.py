"""Bringing a track to its tension while the vehicle settles."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.multibody.element_spec import TensionerSpec
from grouser.multibody.laws import tensioner_squeeze
from grouser.numerics.structs import Array, Table
from grouser.running_gear.track.design import InstalledTrack
from grouser.running_gear.track.idler import idler_leverage
from grouser.running_gear.unit import ModelParts

_TOLERANCE = 0.003  # of the wanted tension
_NOTABLE_TAKE_UP, _MOST_TAKE_UP = 0.01, 0.03  # of the pitch
_MOST_BELT_TAKE_UP = 0.08  # a belt may be meant to stretch onto its wheels


@dataclass(frozen=True, eq=False)
class LoopState:
    """The parts of a track's state by which its tension is read and changed."""

    state: Table[Any]  # it has `take_up`, by which each joint is drawn together, in m
    impulses: Array  # N s: time integrals of the tension, whose mean is that round the loop
    joint_count: int  # a band counts the joints of the track that it stands for


class Tensioning(ABC):
    """A way to adjust one track's tension between rounds of settling."""

    def __init__(self, track: InstalledTrack, loop: LoopState) -> None:
        self.track, self.loop, self.name, self.wanted = track, loop, track.design.name, track.tension
        self.tension = 0.0
        self._integral = 0.0

    def measure(self, duration: float) -> None:
        """Take the mean tension over the round that has just ended."""
        integral = float(self.loop.impulses.mean())
        self.tension, self._integral = (integral - self._integral) / duration, integral

    @property
    def is_reached(self) -> bool:
        return self.track.is_tension_set or abs(self.tension / self.wanted - 1) < _TOLERANCE

    @abstractmethod
    def ramp(self, share: float) -> None:
        """Apply this share of the first guess, or of a setting that the user gave."""

    @abstractmethod
    def adjust(self) -> None: ...

    @abstractmethod
    def finish(self) -> list[str]:
        """Fix the setting, and return any warnings."""

    def refuse(self, problem: str) -> Exception:
        doubt = (
            "if those are right, check the hull's mass, the springs and the stops, which set how it stands"
        )
        return self.track.tension_error(f"the {self.name} track {problem}; {doubt}")


def tensioning_for(track: InstalledTrack, loop: LoopState, site: ModelParts) -> Tensioning:
    return _ByPreload(track, loop) if track.tensioner is None else _ByIdler(track, loop, site)


class _ByPreload(Tensioning):
    """Tensioning without a tensioner: the joints are drawn together, which in effect trims the pitch."""

    def __init__(self, track: InstalledTrack, loop: LoopState) -> None:
        super().__init__(track, loop)
        joint = track.design.link.joint
        self._stiffness, self._slack = joint.stiffness[0], loop.state.item("take_up")
        self._target = self._slack + self.wanted / self._stiffness
        if joint.preload is not None:
            self._target = joint.preload / self._stiffness
        self._pitch = track.design.link.pitch / len(track.design.link.chords)
        self._gain, self._last_error = 1.0, 0.0

    def ramp(self, share: float) -> None:
        self.loop.state["take_up"] = self._slack + share * (self._target - self._slack)

    def adjust(self) -> None:
        """Change the joints' preload towards the wanted tension.

        The loop is far softer than its joints, by an unknown factor; the gain grows until it is found.
        """
        if self.track.is_tension_set:
            return
        error = self.wanted - self.tension
        progress = error / self._last_error if self._last_error else 1.0
        self._gain = max(1.0, self._gain * (0.4 if progress < 0 else 1.3 if progress > 0.8 else 1.0))
        self._last_error, most = error, 3e-4 * self._pitch
        self._gain = min(self._gain, 10 * most * self._stiffness / self.wanted)
        self.loop.state["take_up"] += np.clip(self._gain * error / self._stiffness, -most, most)
        most = _MOST_BELT_TAKE_UP if self.track.design.link.is_belt else _MOST_TAKE_UP
        if abs(self.loop.state.item("take_up")) > most * self._pitch:
            raise self.refuse(
                f"cannot be brought to {self.wanted:.4g} N without an idler; change the pitch or add one"
            )

    def finish(self) -> list[str]:
        trim = -self.loop.state.item("take_up") / self._pitch
        if abs(trim) < _NOTABLE_TAKE_UP or self.track.design.link.is_belt:  # a belt is made to fit
            return []
        return [f"The {self.name} track's pitch was changed by {trim:+.1%} to reach its tension."]


class _ByIdler(Tensioning):
    """Tensioning by the idler.

    The tensioner pushes with a held force, to which tension is nearly proportional whatever the slack.

    The elongation that gives the same force in the same place then follows from the tensioner's law.
    """

    def __init__(self, track: InstalledTrack, loop: LoopState, site: ModelParts) -> None:
        super().__init__(track, loop)
        assert track.tensioner is not None
        self._row, self._states = track.tensioner, site.elements.states
        self._blocking = site.elements.constants["blocking"][self._row]
        element, tree = site.elements.elements[self._row], site.tree
        assert isinstance(element.spec, TensionerSpec)
        self._spec, self._closing_travel = element.spec, element.travel(tree)
        self._leverage = idler_leverage(track.design, element, tree)
        self._first_guess = 1.8 * self.wanted * self._leverage

    def ramp(self, share: float) -> None:
        joint = self.track.design.link.joint
        self.loop.state["take_up"] = share * (joint.preload or 0.0) / joint.stiffness[0]
        if self._spec.elongation is None:
            self._states["held_force"][self._row] = share * self._first_guess
        else:
            setting = self._closing_travel + share * (self._spec.elongation - self._closing_travel)
            self._states["setting"][self._row] = setting

    def adjust(self) -> None:
        if self.track.is_tension_set:
            return
        ratio = np.clip(self.wanted / max(self.tension, 1e-9), 0.5, 2.0)
        self._states["held_force"][self._row] *= ratio**0.4
        travel = self._states["travel"][self._row]
        if (abs(travel) - self._spec.adjustment) * self._leverage > 0.5 * self.track.design.link.pitch:
            remedy = "remove a link or lower the tension" if travel > 0 else "add a link or raise the tension"
            raise self.refuse(
                f"cannot be brought to {self.wanted:.4g} N: its idler runs out of adjustment; {remedy}"
            )

    def finish(self) -> list[str]:
        if self.track.is_tension_set:
            return []
        spec, force = self._spec, self._states["held_force"][self._row]
        elongation = self._states["travel"][self._row] + tensioner_squeeze(
            force, spec.preload, spec.stiffness, spec.stroke, self._blocking
        )
        self._states["setting"][self._row], self._states["held_force"][self._row] = elongation, 0.0
        excess = (abs(elongation) - spec.adjustment) * self._leverage
        if excess <= 0:
            return []
        return [f"The {self.name} idler stands {1000 * excess:.0f} mm beyond its adjustment."]
