"""The plan of an optimisation: reading it, and refusing what no case could answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from grouser.files import limits
from grouser.files.documents import Document, Source
from grouser.files.errors import InputError, KeyPath, Refusal, shown, suggest
from grouser.files.specs import ONE_OR_MORE, Name, quantity, read_spec, whole
from grouser.files.units import to_si
from grouser.scenario.run import Progress
from grouser.studies.optimising.choosing import default_budget
from grouser.studies.optimising.goals import (
    Constraint,
    Objective,
    SummaryFigure,
    read_comparison,
    read_figure,
)
from grouser.studies.optimising.problem import Problem
from grouser.studies.varying.between import Variable, first_buildable, list_warnings, read_between, settings
from grouser.studies.varying.evaluator import Case
from grouser.studies.varying.figures import KnownFigures
from grouser.studies.varying.plan import KeyReader, PlanScenario, StudySpec, read_plan_source
from grouser.studies.varying.values import as_numbers

_MOST_CONSTRAINTS = 20
_MOST_SCENARIOS = 50


class OptimizationSpec(StudySpec):
    scenario: Any = None  # a table, a file or a rig's name; default: none, if `[scenarios]` holds whole ones
    # a figure of the summary that is to be least; two objectives in all give a Pareto front
    minimize: Annotated[list[str], ONE_OR_MORE] = []  # noqa: RUF012 (pydantic copies defaults)
    # a figure of the summary that is to be greatest
    maximize: Annotated[list[str], ONE_OR_MORE] = []  # noqa: RUF012
    # such as `"result.drive_power < 30 kW"`; each must hold in every scenario
    subject_to: Annotated[list[str], ONE_OR_MORE] = []  # noqa: RUF012
    # by name: a table of changes to `scenario`, or a scenario's file; every design runs in each
    scenarios: dict[Name, Any] = {}  # noqa: RUF012
    combine: Literal["mean", "worst"] = "mean"  # how the scenarios give one objective
    # of the scenarios in that mean, by name; 1 for each that is left out
    weights: dict[str, Annotated[float, quantity("", above=0)]] = {}  # noqa: RUF012
    # the designs to try; default: 12, and 12 for each variable, and half as many again for two objectives
    budget: Annotated[int, whole(1, limits.OPTIMIZATION_DESIGNS)] | None = None
    batch: Annotated[int, whole(1, limits.SWEEP_WORKERS)] = 4  # the designs that run side by side
    seed: Annotated[int, whole(0, 2**32 - 1)] = 0  # the same seed gives the same designs


@dataclass(frozen=True, eq=False)
class OptimizationPlan:
    problem: Problem
    scenarios: dict[str, PlanScenario]  # by name
    probes: list[Case]  # one of each scenario that can be built

    def cases(self, values: Sequence[float]) -> dict[str, Case]:
        """Give a design's case in each scenario."""
        keys = settings(self.problem.variables, values)
        return {name: Case(scenario, keys) for name, scenario in self.scenarios.items()}


def read_optimization(plan: str | Path | Mapping[str, Any], progress: Progress) -> OptimizationPlan:
    name, source = read_plan_source(plan, "optimization")
    if "vary" in source.data:
        raise source.error(("vary",), "this is a sweep's; give each key's two bounds under [between]")
    spec = read_spec(OptimizationSpec, source)
    scenarios = _read_scenarios(spec, source)
    variables = _read_variables(source, scenarios)
    goals = _GoalReader(source, spec, list(scenarios))
    progress("Checking", None)
    probes = {}
    for label, scenario in scenarios.items():
        try:
            probes[label] = Case(scenario, first_buildable(scenario, variables))
        except InputError as error:
            raise InputError(f"{error}\nThis is the scenario {label}." if label else str(error)) from None
    known = {label: KnownFigures(probe, progress) for label, probe in probes.items()}
    objectives = goals.objectives(known)
    warnings = [text for probe in probes.values() for text in list_warnings(probe.scenario, probe.values)]
    problem = Problem(
        name,
        spec.description,
        variables,
        objectives,
        goals.constraints(known),
        {label: spec.weights.get(label, 1.0) for label in scenarios},
        spec.combine,
        spec.seed,
        spec.budget or default_budget(len(variables), len(objectives)),
        spec.batch,
        list(dict.fromkeys(warnings)),
    )
    return OptimizationPlan(problem, scenarios, list(probes.values()))


def _read_scenarios(spec: OptimizationSpec, source: Source) -> dict[str, PlanScenario]:
    if isinstance(spec.scenario, list):
        raise source.error(
            ("scenario",), 'give several under [scenarios], each by a name, as in road = "road.toml"'
        )
    if len(spec.scenarios) > _MOST_SCENARIOS:
        raise source.error(("scenarios",), f"give at most {_MOST_SCENARIOS} scenarios")
    for key in ("combine", "weights"):
        if key in source.data and not spec.scenarios:
            raise source.error((key,), "this has no effect without [scenarios]; remove it")
    if spec.weights and spec.combine != "mean":
        raise source.error(("weights",), 'this has an effect only with combine = "mean"; remove one')
    for name in spec.weights:
        if name not in spec.scenarios:
            raise source.error(
                ("weights", name), f"there is no such scenario; {suggest(name, spec.scenarios)}"
            )
    if not spec.scenarios:
        return {"": PlanScenario.of(source)}
    if spec.scenario is not None and not any(isinstance(entry, dict) for entry in spec.scenarios.values()):
        raise source.error(
            ("scenario",), "this has no effect, as no entry of [scenarios] changes it; remove it"
        )
    scenarios = {}
    for name, entry in spec.scenarios.items():
        if spec.scenario is None or not isinstance(entry, dict):
            scenarios[name] = PlanScenario.of(source, "scenarios", name)
            continue
        base, changes = PlanScenario.of(source), {}
        reader = KeyReader(source, base.origins)
        for path, value in _leaves(entry):
            key = ".".join(map(str, path)).removeprefix("set.")
            reader.note(key, ("scenarios", name, *path))
            changes[key] = value
        scenarios[name] = replace(base, changes=changes)
    return scenarios


def _leaves(table: Document, start: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in table.items():
        yield from _leaves(value, (*start, key)) if isinstance(value, dict) else [((*start, key), value)]


def _read_variables(source: Source, scenarios: Mapping[str, PlanScenario]) -> list[Variable]:
    """Read `[between]` once for each scenario, which thereby refuses a key that it changes itself."""
    first, *_ = (read_between(source, scenario) for scenario in scenarios.values())
    return first


class _GoalReader:
    """Parses the objectives and constraints at once, and later looks up the figures that they name."""

    def __init__(self, source: Source, spec: OptimizationSpec, scenarios: list[str]) -> None:
        self._source, self._scenarios = source, scenarios
        self._objectives: list[tuple[KeyPath, SummaryFigure, int]] = []
        self._constraints: list[tuple[KeyPath, str, SummaryFigure, str, str]] = []
        for key in (key for key in source.data if key in ("minimize", "maximize")):
            for path, text in self._entries(key, getattr(spec, key)):
                with source.blamed(*path):
                    figure = self._placed(read_figure(text))
                    if any(figure == other for _, other, _ in self._objectives):
                        raise Refusal("this is an objective already; name each once")
                    if len(self._objectives) == 2:
                        raise Refusal(
                            "there may be two objectives; hold the others within limits by subject_to"
                        )
                self._objectives.append((path, figure, 1 if key == "minimize" else -1))
        if not self._objectives:
            raise source.error((), 'there is no objective; add a line like minimize = "result.drive_power"')
        if len(spec.subject_to) > _MOST_CONSTRAINTS:
            raise source.error(("subject_to",), f"give at most {_MOST_CONSTRAINTS} constraints")
        for path, text in self._entries("subject_to", spec.subject_to):
            with source.blamed(*path):
                figure, comparison, limit = read_comparison(text)
                self._constraints.append(
                    (path, " ".join(text.split()), self._placed(figure), comparison, limit)
                )

    def objectives(self, known: Mapping[str, KnownFigures]) -> list[Objective]:
        objectives = []
        for path, figure, sign in self._objectives:
            with self._source.blamed(*path):
                objectives.append(Objective(replace(figure, unit=_unit(figure, known) or ""), sign))
        return objectives

    def constraints(self, known: Mapping[str, KnownFigures]) -> list[Constraint]:
        constraints = []
        for path, text, figure, comparison, limit in self._constraints:
            with self._source.blamed(*path):
                unit = _unit(figure, known)
                if unit is None:  # the limit's own unit is all there is to go by
                    numbers = as_numbers([limit])
                    unit = (numbers.unit or "") if numbers else ""
                if comparison == "==" and (unit or to_si(limit, "") % 1):
                    raise Refusal(
                        "only a count can be hit exactly; give a lower and an upper limit with > and <"
                    )
                constraints.append(
                    Constraint(replace(figure, unit=unit), comparison, to_si(limit, unit), text)
                )
        return constraints

    def _entries(self, key: str, texts: list[str]) -> Iterator[tuple[KeyPath, str]]:
        is_listed = isinstance(self._source.data.get(key), list)
        return (((key, place) if is_listed else (key,), text) for place, text in enumerate(texts))

    def _placed(self, figure: SummaryFigure) -> SummaryFigure:
        if figure.scenario and figure.scenario not in self._scenarios:
            remedy = suggest(figure.scenario, filter(None, self._scenarios))
            raise Refusal(f"there is no scenario {shown(figure.scenario)}; {remedy}")
        return figure


def _unit(figure: SummaryFigure, known: Mapping[str, KnownFigures]) -> str | None:
    units = set()
    for name in [figure.scenario] if figure.scenario else known:
        try:
            units.add(known[name].unit(figure.name))
        except Refusal as refusal:
            remedy = f' To take it from one scenario only, write "NAME: {figure.name}".' * (
                not figure.scenario
            )
            problem = f"in the scenario {name}, {refusal.problem}{remedy}" if name else refusal.problem
            raise Refusal(problem) from None
    if len(units - {None}) > 1:
        raise Refusal(
            f'the scenarios give this in different units; take it from one, as in "NAME: {figure.name}"'
        )
    return next(iter(units - {None}), None)
