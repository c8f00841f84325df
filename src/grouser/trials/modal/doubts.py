"""Warnings of where a linear mode says little about the vehicle."""

from collections.abc import Iterator

from grouser.engine.model import Model
from grouser.trials.measures.guide_roll import guide_roll_warnings
from grouser.trials.modal.finding import MAIN_MODES, Modes
from grouser.trials.modal.kicking import MOTIONS

_NOTABLE_MISFIT = 0.15
_NOTABLE_UNEVENNESS = 0.15
_NOTABLE_CHANGE = 0.1  # of a frequency, with a lighter kick
_NOTABLE_COUPLING = 0.5  # of a mode's own motion
_COARSE_STEP = 0.12  # rad of a mode's phase in one step


def doubts(modes: Modes, light: Modes | None, model: Model) -> Iterator[str]:
    """`light` are the modes after lighter kicks, if those were sought."""
    main = {name: mode for name, mode in modes.by_name.items() if name in MAIN_MODES}
    if modes.missing:
        yield f"No {' or '.join(modes.missing)} mode was found: that kick set off no swing of its own."
    if modes.resting_stops:
        yield (
            f"The vehicle rests on {_listed(modes.resting_stops)}, so its modes are partly those of the stops; "
            "check the mass and the springs."
        )
    if struck := sorted({stop for mode in main.values() for stop in mode.response.stops}):
        yield f"The kicks struck {_listed(struck)}, which stiffens the modes; give a lighter kick."
    if names := [name for name, mode in main.items() if mode.response.unevenness > _NOTABLE_UNEVENNESS]:
        yield (
            f"In {_listed(names)} the hull moves differently after a kick one way and the other, as when dampers "
            "differ in bump and rebound, a track goes slack or wheels lift. The figures are for the mean of both."
        )
    if changes := [
        f"the {name} frequency is {abs(change):.0%} {'higher' if change > 0 else 'lower'}"
        for name, _, change in (_changes(modes, light) if light else ())
    ]:
        yield (
            f"After a quarter of the kick, {_listed(changes)}. Dry friction and contacts make the modes depend on the "
            "size of the motion; give the kick that you care about."
        )
    for name, mode in main.items():
        oscillation = mode.oscillation
        if oscillation.misfit > _NOTABLE_MISFIT:
            yield (
                f"One linear mode describes the {name} only roughly: it misses the motion by "
                f"{oscillation.misfit:.0%}. Its damping ratio is the less certain figure."
            )
        if oscillation.damping_ratio >= 1:
            yield f"The {name} mode is overdamped: the hull creeps back, and does not swing at its frequency."
    yield from _coupling(modes)
    if model.vehicle.tracks and model.settings.tracks == "band":
        if soft := [name for name, mode in main.items() if mode.oscillation.rate * model.step > _COARSE_STEP]:
            yield (
                f"The band's wheels and stops are softened for its step, which affects modes as fast as "
                f"{_listed(soft)}; use links for them."
            )
    elif "roll" in main:
        stiffness = model.tree.mass_matrix()[3, 3] * main["roll"].oscillation.rate ** 2
        yield from guide_roll_warnings(model, stiffness, "the roll frequency is too high")


def brake_doubts(modes: Modes, other: Modes) -> Iterator[str]:
    """`other` are the modes with the brakes the other way."""
    if changes := [f"{name} is at {frequency:.3g} Hz" for name, frequency, _ in _changes(modes, other)]:
        yield (
            f"These are the modes with the tracks held, as in drop. With the sprockets free, {_listed(changes)}; "
            "give brakes = false for that."
            if modes.is_braked
            else f"These are the modes with the wheels free. On the brakes, as in drop, {_listed(changes)}; "
            "give brakes = true for that."
        )


def _changes(modes: Modes, other: Modes) -> Iterator[tuple[str, float, float]]:
    """Give each main mode that differs notably in `other`, with its frequency there and its relative change."""
    for name in (name for name in MAIN_MODES if name in modes.by_name and name in other.by_name):
        frequency = other.by_name[name].oscillation.frequency
        if abs(change := frequency / modes.by_name[name].oscillation.frequency - 1) > _NOTABLE_CHANGE:
            yield name, frequency, change


def _coupling(modes: Modes) -> Iterator[str]:
    """Roll always comes with sway, and pitch with surge, so those are no surprise."""
    for name in (name for name in MAIN_MODES if name in modes.by_name):
        shares = {other: abs(modes.by_name[name].hull_shape[MOTIONS.index(other)]) for other in MAIN_MODES}
        if others := [o for o, share in shares.items() if o != name and share > _NOTABLE_COUPLING]:
            yield f"The mode that is called {name} holds much {_listed(others)} too; see its shape."


def _listed(names: list[str]) -> str:
    if len(names) > len(MAIN_MODES):
        return f"{names[0]} and {len(names) - 1} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
