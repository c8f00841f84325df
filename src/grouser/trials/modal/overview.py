"""The hull's main modes, as `check` prints them."""

import contextlib

from grouser.engine.model import Model
from grouser.files.errors import InputError
from grouser.numerics.figures import Figures
from grouser.trials.modal.doubts import doubts
from grouser.trials.modal.finding import find_modes
from grouser.trials.modal.kicking import NoModes


def main_modes(model: Model) -> Figures:
    """A file is valid whether or not its vehicle has modes, so this raises no error."""
    try:
        modes = find_modes(model, is_wanted=lambda freedom: not freedom.body)
    except (NoModes, InputError) as failure:
        return {"not_found": (str(failure), "")}
    figures = modes.figures()
    if "pitch" in modes.by_name:
        with contextlib.suppress(NoModes, InputError):
            other = find_modes(
                model,
                not modes.is_braked,
                is_wanted=lambda freedom: not freedom.body and freedom.motion != "roll",
            )
            name = f"pitch_frequency_with_brakes_{'on' if other.is_braked else 'off'}"
            figures[name] = other.figures()["pitch_frequency"]
    has_doubts = any(doubts(modes, None, model))
    note = (
        "rough figures; the trial modes says why" if has_doubts else "the trial modes says how far they hold"
    )
    return figures | {"note": (note, "")}
