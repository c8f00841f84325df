"""The plan of a fit: its scenario, the keys to fit, and the measurements."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import StrictStr

from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.files.specs import ONE_OR_MORE, DataFile, quantity, read_spec, whole
from grouser.files.tables import read_sheet
from grouser.scenario.run import Progress
from grouser.studies.fitting.columns import read_columns
from grouser.studies.fitting.measurements import Measurements
from grouser.studies.fitting.roles import ColumnSorter
from grouser.studies.varying.between import Variable, first_buildable, list_warnings, read_between
from grouser.studies.varying.evaluator import Case
from grouser.studies.varying.plan import PlanScenario, StudySpec, read_plan_source


class FitSpec(StudySpec):
    measured: DataFile  # a table of steady results, or with a column `time`, a history
    # for a heading, the name that it stands for, perhaps with a [unit]
    columns: dict[str, StrictStr] = {}  # noqa: RUF012 (pydantic copies defaults)
    # the headings of columns to leave out
    ignore: Annotated[list[StrictStr], ONE_OR_MORE] = []  # noqa: RUF012
    hold_out: Annotated[float, quantity("", least=0, most=0.9)] = (
        0.2  # the share of rows that the fit does not see
    )
    seed: Annotated[int, whole(0, 2**32 - 1)] = (
        0  # chooses those rows, and the points that the search tries first
    )


@dataclass(frozen=True, eq=False)
class FitPlan:
    name: str
    spec: FitSpec
    scenario: PlanScenario
    variables: list[Variable]
    measurements: Measurements
    inputs: list[str]  # the names of the columns that are given to the runs
    buildable: dict[str, Any]  # settings of the variables with which a model can be built

    def probes(self) -> list[Case]:
        """Give a case for each row's inputs. All must build before any runs."""
        return [Case(self.scenario, inputs | self.buildable) for inputs in self.measurements.cases]


def read_fit_plan(
    plan: str | Path | Mapping[str, Any], scratch: Path, progress: Progress = lambda stage, share: None
) -> FitPlan:
    """A history's commands are written to `scratch`, which must last as long as the fit."""
    name, source = read_plan_source(plan, "fit")
    spec = read_spec(FitSpec, source)
    scenario = PlanScenario.of(source)
    variables = read_between(source, scenario)
    if counts := [variable.name for variable in variables if variable.scale == "whole"]:
        raise source.error(
            ("between", counts[0]),
            "a whole number has no standard error; fit once for each value of it instead",
        )
    columns = read_columns(read_sheet(spec.measured), spec.columns, spec.ignore, source)
    sorter = ColumnSorter(scenario, variables, columns, scratch, progress)
    measurements = sorter.measurements()
    if (count := int((~np.isnan(measurements.values)).sum())) < len(variables):
        raise InputError(
            f"{spec.measured}: {count} measured values cannot determine {len(variables)} keys; measure more, or "
            "remove keys from [between]"
        )
    buildable = first_buildable(sorter.scenario, variables, measurements.cases[0])
    for warning in list_warnings(sorter.scenario, measurements.cases[0] | buildable):
        warn(warning)
    return FitPlan(name, spec, sorter.scenario, variables, measurements, sorter.inputs, buildable)
