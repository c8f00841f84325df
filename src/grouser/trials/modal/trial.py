"""The trial `modes`."""

from collections.abc import Callable
from typing import Annotated, ClassVar

from grouser.engine.initialisation import Preparation
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.stops import Stop
from grouser.files.specs import quantity
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.recording.running import Record, RunPlan
from grouser.trials.modal.study import ModalStudy
from grouser.trials.trial import Curves, Trial

_STANDING_TIME = 0.2  # s that are recorded if there are no modes


class ModesTrial(Trial):
    """Kick the standing hull: its natural frequencies, damping ratios and mode shapes."""

    unused: ClassVar[tuple[str, ...]] = ("start_from",)

    # the speed that a kick gives the hull, for pitch and roll at its radius of gyration; default: about 0.5 m/s, or
    # less if that would lift it off or strike a stop
    kick: Annotated[float, quantity("m/s", least=1e-4, most=5)] | None = None
    # true holds the sprockets and wheels, and false leaves them free; default: held on tracks, and free on wheels
    # unless it would roll away
    brakes: bool | None = None
    _study: ModalStudy

    def plan(self) -> RunPlan:
        return RunPlan(duration=_STANDING_TIME)

    def prepare(self, model: Model, plan: RunPlan, on_round: Callable[[], None]) -> Preparation:
        preparation = super().prepare(model, plan, on_round)
        self._study = ModalStudy(model, self.brakes, self.kick, preparation.stop, on_round)
        return preparation

    def record(
        self, model: Model, meter: Meter, plan: RunPlan, stop: Stop | None, progress: Callable[[float], None]
    ) -> Record:
        """Record the motion after a kick downward."""
        return super().record(model, meter, self._study.kick_down(model, plan), stop, progress)

    def figures(self, values: Values, model: Model) -> Figures:
        return self._study.figures()

    def curves(self, values: Values, model: Model) -> list[Curves]:
        return self._study.curves()

    def cautions(self, values: Values, model: Model) -> list[str]:
        return self._study.warnings
