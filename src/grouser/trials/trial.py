"""What all trials have in common. A trial's fields are top-level keys of a scenario."""

import os
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from grouser.engine.initialisation import Preparation, prepare
from grouser.engine.meter import Meter
from grouser.engine.model import Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.setup import Setup
from grouser.engine.stops import Stop
from grouser.files.errors import Refusal
from grouser.files.specs import ONE_OR_MORE, Reading, Spec, quantity
from grouser.numerics.channels import Fixture, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.fatigue.keys import CYCLES_BOUNDS, SLOPE_BOUNDS, STEP_KEYS
from grouser.recording.finishing import Conditions
from grouser.recording.running import Record, RunPlan, StepReader, run_plan
from grouser.state.saved_state import STATE_FILE, SavedState

RunTime = Annotated[float, quantity("s", least=0.01, most=LONGEST_RUN)]


def _read_state(value: Any, info: ValidationInfo) -> SavedState:
    if not (isinstance(value, str) and value and value.isprintable()):
        raise Refusal(f"give a run folder, or its {STATE_FILE}")
    reading: Reading = info.context  # type: ignore[assignment]
    path = reading.source.file(value)
    if os.path.isdir(path):  # noqa: PTH112 (this form never raises)
        path = reading.source.files[value] = path / STATE_FILE
        if not path.exists():
            raise Refusal(
                f"this has no {STATE_FILE}; give the folder of a vehicle's run that ended without a fault"
            )
    return SavedState.load(path)


@dataclass(frozen=True)
class Curves:
    title: str
    x_title: str
    y_title: str
    lines: dict[str, tuple[Array, Array]]
    is_logarithmic: bool = False  # on both axes
    is_to_scale: bool = False  # with one scale on both axes, as a map has


class Trial(Spec):
    """The first line of a trial's docstring is its description."""

    unused: ClassVar[tuple[str, ...]] = ()  # keys of the setup, or of this class, that have no effect in it

    sample_rate: Annotated[float, quantity("Hz", least=1, most=1000)] = 200.0  # of the record
    until: Conditions = ()  # the first that is met ends the run, unless the trial has ended
    # a run folder or its `state.npz`, in place of settling
    start_from: Annotated[SavedState, PlainValidator(_read_state)] | None = Field(default=None, exclude=True)
    fatigue: bool = (
        False  # counts the cycles of load on pins, links, wheels, springs and shafts at every step
    )
    # of the Wöhler line: a cycle's damage grows with its range to this power
    fatigue_slope: Annotated[float, quantity("", **SLOPE_BOUNDS)] = 5.0
    # of the equivalent load, in each km
    fatigue_cycles: Annotated[float, quantity("", **CYCLES_BOUNDS)] = 1000.0
    # channels that also get a record without the filter, such as `"pin_force_left[12]"`
    unfiltered: Annotated[tuple[str, ...], ONE_OR_MORE] = ()
    # the least rate of that record; default: every step
    unfiltered_rate: Annotated[float, quantity("Hz", above=0)] | None = None

    @model_validator(mode="after")
    def _check_step_keys(self) -> Self:
        for key in sorted(self.model_fields_set.intersection(STEP_KEYS)):
            needed = key.partition("_")[0]
            if key != needed and needed not in self.model_fields_set:
                raise Refusal(f"this has no effect without {needed}; add that, or remove this", (key,))
        return self

    def step_readers(self, model: Model, meter: Meter, plan: RunPlan) -> tuple[StepReader, ...]:
        """Their kernels are imported only by a run that asks for them."""
        readers: list[StepReader] = []
        if self.fatigue:
            from grouser.recording.fatigue.counting import FatigueCount

            readers.append(FatigueCount(model, self.fatigue_slope, self.fatigue_cycles))
        if self.unfiltered:
            from grouser.recording.unfiltered import UnfilteredRecorder

            is_timed = "duration" in self.model_fields_set and not (plan.distance or plan.until)
            duration = plan.duration if is_timed else None
            readers.append(UnfilteredRecorder(model, meter, self.unfiltered, self.unfiltered_rate, duration))
        return tuple(readers)

    def fit_to(self, setup: Setup) -> Setup:
        """Take what the plan needs from the setup, and return it with the trial's own defaults, or refuse it."""
        return setup

    def new_model(self, setup: Setup) -> Model:
        return Model(setup.vehicle, setup.ground, setup.settings, setup.driveline)

    @abstractmethod
    def plan(self) -> RunPlan: ...

    def prepare(self, model: Model, plan: RunPlan, on_round: Callable[[], None]) -> Preparation:
        """Do all that comes before time zero, unless a saved state takes its place."""
        return prepare(model, plan.start_speed, on_round, plan.controls)

    def record(
        self, model: Model, meter: Meter, plan: RunPlan, stop: Stop | None, progress: Callable[[float], None]
    ) -> Record:
        return run_plan(model, meter, plan, self.sample_rate, stop, progress)

    def final_model(self, model: Model) -> Model:
        """Give the model whose state is saved."""
        return model

    @abstractmethod
    def figures(self, values: Values, model: Model) -> Figures:
        """The trial's own results."""

    def curves(self, values: Values, model: Model) -> list[Curves]:
        """Plots that go first in the report."""
        return []

    def fixtures(self, model: Model) -> list[Fixture]:
        """Give the values that do not change with time, to be stored with the channels."""
        return []

    def warnings(self, values: Values, model: Model) -> list[str]:
        return []

    def cautions(self, values: Values, model: Model) -> list[str]:
        """Warnings that stand even if a fault has stopped the run, which they may explain."""
        return []

    def defaults(self) -> dict[str, Any]:
        """The keys that were left out and matter, for the resolved scenario."""
        counting = {"fatigue_slope": self.fatigue_slope, "fatigue_cycles": self.fatigue_cycles}
        return {"sample_rate": self.sample_rate, **(counting if self.fatigue else {})}
