"""What is optimised, and the designs that have been tried. A design is a value for each variable."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.dispatching.outcomes import CRASHED, Outcome, figures_of
from grouser.studies.optimising.goals import Constraint, Objective, SummaryFigure
from grouser.studies.varying.between import Variable

NO_VALUE = "no_value"  # the status of a design whose runs ended well but lack a figure


@dataclass(frozen=True)
class Design:
    values: list[float]  # SI, of each variable
    status: str  # `ok` if all its cases ended so and gave all figures
    reason: str = ""  # for any other status
    objectives: list[float] = field(default_factory=list)  # combined over the scenarios, if it is ok
    constrained: list[float] = field(default_factory=list)  # each constraint's figure, in its worst scenario
    warnings: list[str] = field(default_factory=list)
    by_scenario: dict[str, dict[str, float]] = field(default_factory=dict)  # the figures, by their labels
    cases: list[str] = field(default_factory=list)  # the names of their files


@dataclass(frozen=True)
class Problem:
    name: str
    description: str
    variables: list[Variable]
    objectives: list[Objective]
    constraints: list[Constraint]
    weights: dict[str, float]  # by scenario; the only one of a plan without `[scenarios]` has no name
    combine: str  # mean or worst
    seed: int
    budget: int  # designs
    batch: int  # designs that are chosen together
    warnings: list[str] = field(default_factory=list)  # about the plan itself

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Problem":
        """Read what `asdict` has written."""

        def with_figure(goal: Mapping[str, Any]) -> dict[str, Any]:
            return {**goal, "figure": SummaryFigure(**goal["figure"])}

        parts = {
            "variables": [Variable(**variable) for variable in stored["variables"]],
            "objectives": [Objective(**with_figure(goal)) for goal in stored["objectives"]],
            "constraints": [Constraint(**with_figure(goal)) for goal in stored["constraints"]],
        }
        return cls(**{**stored, **parts})

    @property
    def figures(self) -> list[SummaryFigure]:
        return [goal.figure for goals in (self.objectives, self.constraints) for goal in goals]

    def judge(self, values: Sequence[float], outcomes: Mapping[str, Outcome], cases: list[str]) -> Design:
        """Make a design from the outcome of each of its scenarios."""

        def named(scenario: str, text: str) -> str:
            return f"{scenario}: {text}" if scenario else text

        warnings = [
            named(scenario, warning)
            for scenario, outcome in outcomes.items()
            for warning in (*outcome["summary"].get("warnings", ()), *_lead_in_warnings(outcome))
        ]
        found: dict[str, dict[str, float]] = {}
        for scenario, outcome in sorted(outcomes.items(), key=lambda item: item[1]["status"] != CRASHED):
            if outcome["status"] != "ok":
                reason = named(scenario, outcome["reason"])
                return Design(list(values), outcome["status"], reason, warnings=warnings, cases=cases)
            figures, found[scenario] = figures_of(outcome), {}
            for figure in (figure for figure in self.figures if figure.scenario in ("", scenario)):
                if not math.isfinite(value := figures.get(figure.name, math.nan)):
                    reason = named(scenario, f"the run gave no value of {figure.name}")
                    return Design(list(values), NO_VALUE, reason, warnings=warnings, cases=cases)
                found[scenario][figure.label] = abs(value) if figure.is_absolute else value

        def each(figure: SummaryFigure) -> dict[str, float]:
            return {name: own[figure.label] for name, own in found.items() if figure.label in own}

        objectives = [self._combined(goal, each(goal.figure)) for goal in self.objectives]
        constrained = [goal.worst(list(each(goal.figure).values())) for goal in self.constraints]
        return Design(list(values), "ok", "", objectives, constrained, warnings, found, cases)

    def broken(self, design: Design) -> list[Constraint]:
        pairs = zip(
            self.constraints, design.constrained, strict=False
        )  # a design that is not ok has no figures
        return [constraint for constraint, value in pairs if not constraint.holds(value)]

    def is_feasible(self, design: Design) -> bool:
        return design.status == "ok" and not self.broken(design)

    def shares(self, designs: Sequence[Design]) -> Array:
        """Give a row for each design: where each of its values lies between the bounds, from 0 to 1."""
        rows = [list(map(Variable.share_of, self.variables, design.values)) for design in designs]
        return np.array(rows).reshape(len(designs), len(self.variables))

    def costs(self, designs: Sequence[Design]) -> Array:
        """Give a row for each of these ok designs: its objectives, signed so that less is better."""
        signs = [objective.sign for objective in self.objectives]
        objectives = np.array([design.objectives for design in designs])
        return np.asarray(objectives.reshape(len(designs), len(signs)) * signs)

    def _combined(self, objective: Objective, values: Mapping[str, float]) -> float:
        if self.combine == "worst" or len(values) == 1:
            return max(values.values(), key=lambda value: objective.sign * value)
        return float(np.average(list(values.values()), weights=[self.weights[name] for name in values]))


def _lead_in_warnings(outcome: Outcome) -> list[str]:
    """Warn of a run that spent longer on a road's level lead-in than on the road, and ended on the road."""
    figures = figures_of(outcome)
    start, end, distance = (
        figures.get(f"result.{name}", math.nan) for name in ("measured_from", "measured_to", "distance")
    )
    if not (end - start < start and math.isclose(end, distance, rel_tol=1e-3)):
        return []
    return [
        f"It met only {end - start:.3g} m of uneven ground, after {start:.3g} m of level ground. "
        "Drive further, or the design suits that stretch alone."
    ]


def front_of(costs: Array) -> list[int]:
    """Find the rows that no other row beats in all of one or two columns, in the order of the first column."""
    front: list[int] = []
    for row in np.lexsort(costs.T[::-1]).tolist():
        if not front or costs[row, -1] < costs[front[-1], -1]:
            front.append(row)
    return front
