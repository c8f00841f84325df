"""The modes of one vehicle, with the further kicks that show how far they hold."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace

from grouser.engine.model import Model
from grouser.engine.stops import Stop
from grouser.numerics.figures import Figures
from grouser.recording.running import RunPlan
from grouser.trials.modal.doubts import brake_doubts, doubts
from grouser.trials.modal.finding import MAIN_MODES, Mode, Modes, find_modes
from grouser.trials.modal.kicking import MOTIONS, Kicker, NoModes
from grouser.trials.modal.pictures import Figurine, decay_plot
from grouser.trials.trial import Curves

_LIGHT_KICK = 0.25  # of the usual one


class ModalStudy:
    """`stop` is a fault that has come while the vehicle settled. The model is left as it was."""

    def __init__(
        self,
        model: Model,
        brakes: bool | None,
        kick: float | None,
        stop: Stop | None,
        on_kick: Callable[[], None],
    ) -> None:
        self._modes = Modes({}, [], bool(brakes), [])
        self._light: Modes | None = None
        self._other: Modes | None = None  # with the brakes the other way
        self._figurine: Figurine | None = None
        try:
            if stop:
                raise NoModes("the vehicle does not stand")
            self._modes = modes = find_modes(model, brakes, lambda freedom: kick, on_kick)
        except NoModes as failure:
            self.warnings = [f"No modes were found: {failure}."]
            return
        speeds = {mode.freedom: _LIGHT_KICK * mode.response.speed for mode in modes.by_name.values()}
        with contextlib.suppress(NoModes):  # These figures are then null.
            self._light = find_modes(model, modes.is_braked, speeds.get, on_kick)
        with contextlib.suppress(NoModes):
            self._other = find_modes(model, not modes.is_braked, lambda freedom: kick, on_kick)
        self._figurine = Figurine(model)
        self.warnings = list(doubts(modes, self._light, model))
        if brakes is None and self._other:
            self.warnings += brake_doubts(modes, self._other)
        if modes.is_braked and brakes is None and not model.vehicle.tracks:
            self.warnings.append("The vehicle would roll away here, so these are its modes on the brakes.")

    def kick_down(self, model: Model, plan: RunPlan) -> RunPlan:
        """Kick the hull in heave, and give the plan that follows its motion."""
        if not (heave := self._modes.by_name.get("heave")):
            return plan
        Kicker(model).kick(heave.freedom, -heave.response.speed)
        duration = math.ceil(10 * heave.response.interval * len(heave.kicked)) / 10
        return replace(plan, duration=duration, is_coasting=not self._modes.is_braked)

    def figures(self) -> Figures:
        found = self._modes.by_name
        braked, free = (self._modes, self._other) if self._modes.is_braked else (self._other, self._modes)

        def each(
            value: Callable[[Mode], float], modes: Modes | None = self._modes
        ) -> dict[str, float | None]:
            return {
                name: value(modes.by_name[name]) if modes and name in modes.by_name else None
                for name in found
            }

        def frequency(mode: Mode) -> float:
            return mode.oscillation.frequency

        def damped(mode: Mode) -> float:
            return frequency(mode) * math.sqrt(max(0.0, 1 - mode.oscillation.damping_ratio**2))

        figures = self._modes.figures() | {
            "frequencies": (each(frequency), "Hz"),
            "damping_ratios": (each(lambda mode: mode.oscillation.damping_ratio), ""),
            "damped_frequencies": (each(damped), "Hz"),
            "kicks": (each(lambda mode: mode.response.speed), "m/s"),
            "light_kick_frequencies": (each(frequency, self._light), "Hz"),
            "braked_frequencies": (each(frequency, braked), "Hz"),
            "free_frequencies": (each(frequency, free), "Hz"),
        }
        for name in (name for name in MAIN_MODES if name in found):
            shape = found[name].hull_shape.round(3) + 0.0
            figures[f"{name}_shape"] = (dict(zip(MOTIONS, shape.tolist(), strict=True)), "")
        return figures

    def curves(self) -> list[Curves]:
        if not (figurine := self._figurine):
            return []
        modes = self._modes.by_name.items()
        return [*(figurine.picture(*entry) for entry in modes), *(decay_plot(*entry) for entry in modes)]
