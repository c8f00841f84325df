"""What the designs that were tried come to: the best, the front, which keys matter, and what to doubt."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.results.amounts import amount
from grouser.studies.optimising.outlook import is_pass_or_fail
from grouser.studies.optimising.problem import Design, Problem, front_of
from grouser.studies.optimising.surrogate import GaussianProcess

_AT_BOUND = 0.005  # of a variable's span
_NEAR = 0.1  # the distance between neighbouring designs, in spans
_NOTABLE = 0.02  # of an objective: a scatter or a late gain that is worth a warning


@dataclass(frozen=True, eq=False)
class Conclusion:
    """Designs are given by their places in `designs`, and shown to people by their numbers from 1."""

    problem: Problem
    designs: list[Design]
    is_finished: bool

    @functools.cached_property
    def feasible(self) -> list[int]:
        return [place for place, design in enumerate(self.designs) if self.problem.is_feasible(design)]

    @functools.cached_property
    def sound(self) -> list[Design]:
        return [design for design in self.designs if design.status == "ok"]

    @functools.cached_property
    def front(self) -> list[int]:
        """The feasible designs that no other beats in every objective. One objective has one at most."""
        costs = self.problem.costs([self.designs[place] for place in self.feasible])
        return [self.feasible[row] for row in front_of(costs)]

    @functools.cached_property
    def best(self) -> int | None:
        """On a front, this is the design nearest to the ideal corner, with both extents counted as one."""
        if len(self.front) < 2:
            return self.front[0] if self.front else None
        costs = self.problem.costs([self.designs[place] for place in self.front])
        scaled = (costs - costs.min(axis=0)) / np.ptp(costs, axis=0)
        return self.front[int(np.argmin(np.linalg.norm(scaled, axis=1)))]

    @functools.cached_property
    def processes(self) -> dict[str, GaussianProcess]:
        """A prediction of each figure, by its label, once there are designs enough to make one."""
        problem, shares = self.problem, self.problem.shares(self.sound)
        if len(self.sound) < 2 * len(problem.variables) + 2:
            return {}
        columns = np.array([design.objectives + design.constrained for design in self.sound]).T
        processes: dict[str, GaussianProcess] = {}
        for figure, values in zip(problem.figures, columns, strict=True):
            if figure.label not in processes:
                processes[figure.label] = GaussianProcess(shares, values)
        return processes

    @functools.cached_property
    def influences(self) -> dict[str, dict[str, float]]:
        """By figure and variable: the share of the figure's variance in which the variable has a part."""
        return {
            label: self.by_variable(process.influences().round(3).tolist())
            for label, process in self.processes.items()
        }

    def by_variable(self, values: list[float]) -> dict[str, float]:
        return {
            variable.name: round(value) if variable.scale == "whole" and not value % 1 else value
            for variable, value in zip(self.problem.variables, values, strict=True)
        }

    def verdict(self, design: Design) -> str:
        if design.status != "ok":
            return design.status
        return "feasible" if self.problem.is_feasible(design) else "breaks a constraint"

    def summary(self) -> dict[str, Any]:
        problem, best = self.problem, self._shown(self.best)
        status = "interrupted" if not self.is_finished else "infeasible" if self.best is None else "ok"
        return {
            "plan": problem.name,
            "status": status,
            "best": best.pop("values"),
            **best,
            **({"front": list(map(self._shown, self.front))} if len(problem.objectives) == 2 else {}),
            "on_bounds": dict(self._on_bounds()),
            "influence": self.influences,
            "designs": len(self.designs),
            "feasible": len(self.feasible),
            "statuses": dict(Counter(design.status for design in self.designs).most_common()),
            "warnings": self.warnings(),
        }

    def warnings(self) -> list[str]:
        if self.best is None:
            return [*([self._why_none()] if self.designs else []), *self.problem.warnings]
        best = self.designs[self.best]
        return [
            *self.problem.warnings,
            *(f"The best design's run warns: {warning}" for warning in best.warnings),
            *(
                f"The best {name} lies on its {side} bound; a better value may lie beyond."
                for name, side in self._on_bounds()
            ),
            *self._failing_neighbours(best),
            *self._doubts(best),
        ]

    def _shown(self, place: int | None) -> dict[str, Any]:
        if place is None:
            return dict.fromkeys(("values", "objective", "constraints", "design"))
        design = self.designs[place]
        texts = [constraint.text for constraint in self.problem.constraints]
        return {
            "values": self.by_variable(design.values),
            "objective": design.objectives[0] if len(design.objectives) == 1 else design.objectives,
            "constraints": dict(zip(texts, design.constrained, strict=True)),
            **({} if "" in self.problem.weights else {"scenarios": design.by_scenario}),
            "design": place + 1,
        }

    def _on_bounds(self) -> Iterator[tuple[str, str]]:
        if self.best is None:
            return
        for variable, value in zip(self.problem.variables, self.designs[self.best].values, strict=True):
            for side, bound in (("lower", variable.low), ("upper", variable.high)):
                is_near = abs(variable.share_of(value) - variable.share_of(bound)) <= _AT_BOUND
                if value == bound or (is_near and variable.scale != "whole"):
                    yield variable.name, side

    def _why_none(self) -> str:
        reasons = []
        for status, count in Counter(design.status for design in self.designs).most_common():
            if status != "ok":
                reason = next(design.reason for design in self.designs if design.status == status)
                reasons.append(f"{count} ended as {status} (the first: {reason.strip().rstrip('.')}).")
        for place, constraint in enumerate(self.problem.constraints):
            values = [design.constrained[place] for design in self.sound]
            if broken := sum(not constraint.holds(value) for value in values):
                nearest = amount(min(values, key=constraint.excess), constraint.figure.unit)
                how_near = f", and the nearest gave {nearest}" * (broken == len(values))
                reasons.append(f"{broken} broke '{constraint.text}'{how_near}.")
        return (
            f"No feasible design was found among the {len(self.designs)} that were tried. {' '.join(reasons)} "
            "Widen the bounds, ease a constraint or raise the budget."
        )

    def _failing_neighbours(self, best: Design) -> Iterator[str]:
        """Warn of a best design beside those that fail outright. It may have passed by luck."""
        problem = self.problem
        distances = np.linalg.norm(problem.shares(self.designs) - problem.shares([best]), axis=1)
        columns = np.array([design.constrained for design in self.sound]).T
        sudden = [
            goal for goal, row in zip(problem.constraints, columns, strict=True) if is_pass_or_fail(goal, row)
        ]
        near = [
            design for design, distance in zip(self.designs, distances, strict=True) if 0 < distance < _NEAR
        ]
        causes = [
            design.status if design.status != "ok" else f"'{broken[0].text}' broken"
            for design in near
            if (broken := [goal for goal in problem.broken(design) if goal in sudden])
            or design.status != "ok"
        ]
        if causes:
            yield (
                f"{len(causes)} of the {len(near)} designs closest to the best failed "
                f"({', '.join(dict.fromkeys(causes))}). It lies at the edge of what works; leave a margin."
            )

    def _doubts(self, best: Design) -> Iterator[str]:
        problem = self.problem
        for objective, value in zip(problem.objectives, best.objectives, strict=True):
            figure = objective.figure
            if not (process := self.processes.get(figure.label)):
                yield "Too few designs ran to their end to show where the best one lies; raise the budget."
                return
            scatter = abs(float(process.unwarped(process.warped(np.array(value)) + process.noise)) - value)
            if process.is_constant:
                yield f"{figure.label} is the same in every design, so these keys do not change it."
            elif scatter > _NOTABLE * abs(value) and process.noise > _NOTABLE * process.spread:
                yield (
                    f"{figure.label} scatters by about {amount(float(f'{scatter:.2g}'), figure.unit)} about its trend. "
                    "Designs that differ by less are equally good, and the best owes some of its lead to luck."
                )
        last_batch = (len(self.designs) - 1) // problem.batch * problem.batch
        if self.is_finished and len(problem.objectives) == 1 and len(self.designs) >= problem.budget:
            costs = problem.costs([self.designs[place] for place in self.feasible if place < last_batch])
            gain = costs.min(initial=np.inf) - problem.costs([best]).item()
            if gain > _NOTABLE * max(abs(best.objectives[0]), _NEAR * np.ptp(problem.costs(self.sound))):
                yield "The last batch still gained much. Raise the budget and run the same command to go on."
