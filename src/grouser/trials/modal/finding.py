"""The natural modes of a standing vehicle, each under the name of the motion that it serves."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from grouser.engine.model import Model
from grouser.multibody.tree import ROOT_FREEDOMS
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.trials.modal.identifying import Oscillation, identify, is_same_mode
from grouser.trials.modal.kicking import Freedom, Kicker, NoModes, Response, freedoms_of, undone

MAIN_MODES = ("heave", "pitch", "roll")

_LEAST_PERIODS, _USUAL_PERIODS = 2.5, 4.0  # of a mode, that a response must span, and that a second one does
# From this damping ratio on, a lesser part of a motion is taken for sliding, and not for a mode.
_SLIDING = 0.7
_CANDIDATES = 3  # modes of each kick
_LEAST_REACH = 0.1  # of the mode that moves the kicked freedom furthest, for another to be named after it
# For a further mode of the hull to be listed: its least reach, most misfit, and least logarithmic gap in frequency
_CLEAR_REACH, _CLEAR_MISFIT, _CLEAR_GAP = 0.3, 0.05, 0.3


@dataclass(frozen=True, eq=False)
class Mode:
    freedom: Freedom
    oscillation: Oscillation
    response: Response
    kicked: Array  # m/s: the rate of the kicked motion at each sample
    # The hull's `MOTIONS` for a unit of the kicked one, with rotations at the radius of gyration
    hull_shape: Array


@dataclass(frozen=True, eq=False)
class Modes:
    by_name: dict[str, Mode]  # those of `MAIN_MODES` that were found, and then any further ones
    missing: list[str]  # main modes that were sought in vain
    is_braked: bool
    resting_stops: list[str]

    def figures(self) -> Figures:
        figures: Figures = {}
        for name in MAIN_MODES:
            found = self.by_name[name].oscillation if name in self.by_name else None
            figures[f"{name}_frequency"] = (found and found.frequency, "Hz")
            figures[f"{name}_damping_ratio"] = (found and found.damping_ratio, "")
        return figures | {"brakes": ("on" if self.is_braked else "off", "")}


def find_modes(
    model: Model,
    brakes: bool | None = None,
    speeds: Callable[[Freedom], float | None] = lambda freedom: None,
    on_kick: Callable[[], None] = lambda: None,
    is_wanted: Callable[[Freedom], bool] = lambda freedom: True,
) -> Modes:
    """Find the modes of a vehicle that has settled, and leave it as it was. Raises `NoModes` if there are none.

    Unless `brakes` says otherwise, tracks are held, and wheels are free if it then stays where it is. `speeds` gives
    each kick's, in m/s.
    """
    if brakes is None and model.vehicle.tracks:
        brakes = True
    with undone(model):
        model.clock["is_running"] = 0  # so that drives which follow a schedule hold still
        kicker, freedoms = Kicker(model, on_kick), freedoms_of(model)
        if not brakes and kicker.moves_away(is_braked=False):
            if brakes is not None:
                raise NoModes("it rolls away without its brakes")
            brakes = True
        if brakes and kicker.moves_away(is_braked=True):
            raise NoModes("it slides away on its brakes")
        if not brakes:
            kicker.release()
        for freedom in freedoms if model.ground.soil else ():
            kicker.bed_in(freedom, speeds(freedom))
        freedoms = list(filter(is_wanted, freedoms))
        weights = _weights(model, kicker.mass_matrix, bool(brakes))
        candidates = [_candidates(kicker, freedom, speeds(freedom), weights) for freedom in freedoms]
    of_hull = [(f, modes) for f, modes in zip(freedoms, candidates, strict=True) if not f.body]
    by_name = {mode.freedom.motion: mode for mode in _assigned([modes for _, modes in of_hull])}
    if not by_name:
        raise NoModes("the hull does not swing after a kick")
    for name, mode in _further(model, candidates):
        if not any(is_same_mode(mode.oscillation, known.oscillation) for known in by_name.values()):
            by_name.setdefault(name, mode)
    missing = [freedom.motion for freedom, _ in of_hull if freedom.motion not in by_name]
    return Modes(by_name, missing, bool(brakes), kicker.resting_stops)


def _further(model: Model, candidates: Sequence[Sequence[Mode]]) -> Iterator[tuple[str, Mode]]:
    """Name the main mode of each kick of another body, and then every clear mode of the hull's kicks."""
    for modes in filter(None, candidates):
        if body := modes[0].freedom.body:
            yield f"{model.tree.bodies[body].name} {modes[0].freedom.motion}", modes[0]
    for modes in candidates:
        for mode in (mode for mode in modes if not mode.freedom.body):
            one = mode.oscillation
            is_apart = all(
                abs(math.log(one.rate / m.oscillation.rate)) > _CLEAR_GAP for m in modes if m is not mode
            )
            if (
                is_apart
                and one.reach > _CLEAR_REACH * modes[0].oscillation.reach
                and one.misfit < _CLEAR_MISFIT
            ):
                yield f"second {mode.freedom.motion}", mode


def _weights(model: Model, mass_matrix: Array, is_braked: bool) -> Array:
    """Give the matrix that turns rates into signals whose squares sum to twice the kinetic energy.

    In neutral, rolling is left out. Friction makes it stick and slip within one swing, so it is no part of a shape.
    """
    is_kept = np.ones(len(mass_matrix), bool)
    if not is_braked:
        wheels = [wheel.body for track in model.vehicle.tracks for wheel in track.design.wheels]
        wheels += [wheel.tire.body for wheel in model.vehicle.wheels]
        is_kept[[0, *(body + ROOT_FREEDOMS - 1 for body in wheels)]] = False
    weights = np.zeros((len(is_kept), is_kept.sum()))
    weights[is_kept] = np.linalg.cholesky(mass_matrix[np.ix_(is_kept, is_kept)])
    return weights


def _candidates(kicker: Kicker, freedom: Freedom, speed: float | None, weights: Array) -> list[Mode]:
    """Kick one freedom, and list the modes that move it notably."""

    def modes_in(response: Response) -> list[Oscillation]:
        found = identify(response.rates, weights, gauge, response.interval)
        lesser = [one for one in found[1:_CANDIDATES] if one.damping_ratio < _SLIDING]
        return found[:1] + [one for one in lesser if one.reach >= _LEAST_REACH * found[0].reach]

    gauge, response = kicker.gauge(freedom), kicker.respond(freedom, speed)
    found, duration = modes_in(response), response.interval * len(response.rates)
    # A fast mode may have turned the body back early, so that the response is too short for the main one.
    if not found or found[0].frequency * duration < _LEAST_PERIODS:
        longer = _USUAL_PERIODS / found[0].frequency if found else _USUAL_PERIODS * duration
        response = kicker.respond(freedom, response.speed, longer)
        found = modes_in(response)
    return [
        Mode(freedom, one, response, response.rates @ gauge, kicker.gauges(0) @ one.shape) for one in found
    ]


def _assigned(candidates: Sequence[Sequence[Mode]]) -> list[Mode]:
    """Give each kick a mode of its own, so that as many as can be have one, and those move them furthest."""

    def merit(modes: Sequence[Mode]) -> tuple[int, float]:
        reaches = [mode.oscillation.reach / mode.response.speed for mode in modes]
        # Roll and sway make two modes. The slower, about an axis near the ground, is the one that is called roll.
        roll_rates = [mode.oscillation.rate for mode in modes if mode.freedom.motion == "roll"]
        return len(modes), math.prod(reaches) / math.prod(roll_rates) ** 2

    choices = (
        [mode for mode in choice if mode] for choice in itertools.product(*([*c, None] for c in candidates))
    )
    distinct = (
        modes
        for modes in choices
        if not any(is_same_mode(a.oscillation, b.oscillation) for a, b in itertools.combinations(modes, 2))
    )
    return max(distinct, key=merit)
