"""An optimisation's report: the best design, the history, the front, and which keys matter."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from grouser.results.amounts import DisplayUnit, ShownCell, amount, column_of, largest_of, with_unit
from grouser.results.page import render
from grouser.results.plots.figures import Figure, figure, trace
from grouser.studies.optimising.conclusion import Conclusion
from grouser.studies.varying.between import Variable

SUBJECT = "design study"

_BLUE, _GREY, _RED, _GREEN = "#1f66a8", "#8793a0", "#c0392b", "#2e8b57"
_MARKERS = {
    "breaks a constraint": {"color": _GREY, "symbol": "circle-open", "size": 8},
    "feasible": {"color": _BLUE, "size": 8},
}
_FAILED = {"color": _RED, "symbol": "x", "size": 9}
_BEST = {"color": _GREEN, "symbol": "star", "size": 16, "line": {"color": "#fff", "width": 1}}
_POINTS = 60  # of a predicted curve, and along each side of the map
_MOST_SLICES = 8
_LONGEST_TITLE = 38  # characters, that fit along the upright axis
_LOGARITHMIC_RATIO = 20.0  # of an objective's values, beyond which its axis is logarithmic

_Coordinate = Callable[[int], float | None]  # of the design at a place


def optimization_page(conclusion: Conclusion) -> str:
    problem, designs = conclusion.problem, conclusion.designs
    headings, columns = zip(*_columns(conclusion), strict=True)
    return render(
        "optimization.html.j2",
        SUBJECT,
        title=problem.name,
        description=problem.description,
        task=task_of(conclusion),
        counts=Counter(map(conclusion.verdict, designs)).most_common(),
        is_finished=conclusion.is_finished,
        best=conclusion.best,
        has_front=len(problem.objectives) == 2,
        sections=best_rows(conclusion),
        warnings=conclusion.warnings(),
        plots=list(_Plotter(conclusion).plots()) if designs else [],
        headings=headings,
        rows=list(zip(*columns, strict=True)),
        marked=conclusion.front,
    )


def task_of(conclusion: Conclusion) -> str:
    problem = conclusion.problem
    aims = [f"{'least' if goal.sign > 0 else 'greatest'} {goal.figure.label}" for goal in problem.objectives]
    text = "The " + " and the ".join(aims)
    if len(problem.weights) > 1 and not all(goal.figure.scenario for goal in problem.objectives):
        is_even = len(set(problem.weights.values())) == 1
        names = [
            name if is_even else f"{name} (weight {weight:g})" for name, weight in problem.weights.items()
        ]
        text += f", as the {problem.combine} of {', '.join(names)}"
    if problem.constraints:
        text += ", subject to " + " and ".join(constraint.text for constraint in problem.constraints)
    return text + "."


def best_rows(conclusion: Conclusion) -> dict[str, list[tuple[str, str]]]:
    """Give the best design's values and figures as text, under their titles."""
    if conclusion.best is None:
        return {}
    problem, best = conclusion.problem, conclusion.designs[conclusion.best]

    def rows(title: str, column: int) -> list[tuple[str, str]]:
        one = problem.figures[column]
        each = [
            (f"  in {name}", amount(own[one.label], one.unit, True))
            for name, own in best.by_scenario.items()
            if one.label in own
        ]
        text = amount((best.objectives + best.constrained)[column], one.unit, True)
        return [(title, text), *(each if len(each) > 1 else ())]

    count = len(problem.objectives)
    sections = {
        "Best": [
            (key.name, key.shown(value)) for key, value in zip(problem.variables, best.values, strict=True)
        ],
        "Objective": [
            row for place, goal in enumerate(problem.objectives) for row in rows(goal.figure.label, place)
        ],
        "Constraints": [
            row for place, goal in enumerate(problem.constraints, count) for row in rows(goal.text, place)
        ],
    }
    return {title: section for title, section in sections.items() if section}


def front_rows(conclusion: Conclusion) -> list[list[str]]:
    """Give the headings, and then each design on the front with its values and objectives."""
    count = 1 + len(conclusion.problem.variables) + len(conclusion.problem.objectives)
    headings, columns = zip(*list(_columns(conclusion))[:count], strict=True)
    return [list(headings), *([column[place].text for column in columns] for place in conclusion.front)]


def _columns(conclusion: Conclusion) -> Iterator[tuple[str, list[ShownCell]]]:
    problem, designs = conclusion.problem, conclusion.designs
    yield "design", [ShownCell(str(number), number) for number in range(1, len(designs) + 1)]
    for column, variable in enumerate(problem.variables):
        values = [design.values[column] for design in designs]
        yield _title(variable), [ShownCell(variable.shown(value).split()[0], value) for value in values]
    for column, one in enumerate(problem.figures):
        figures = [(d.objectives + d.constrained)[column] if d.status == "ok" else "" for d in designs]
        yield column_of(one.label, figures, one.unit, is_own=True)
    yield "verdict", [ShownCell(conclusion.verdict(design)) for design in designs]
    yield "reason or warnings", [ShownCell(design.reason or " ".join(design.warnings)) for design in designs]


def _title(variable: Variable) -> str:
    return with_unit(variable.name, variable.typed_unit)


class _Plotter:
    def __init__(self, conclusion: Conclusion) -> None:
        self._conclusion, self._problem, self._designs = conclusion, conclusion.problem, conclusion.designs
        self._objectives = conclusion.problem.objectives
        self._units = [
            DisplayUnit.suiting(
                goal.figure.unit, largest_of([d.objectives[place] for d in conclusion.sound]), True
            )
            for place, goal in enumerate(self._objectives)
        ]

    def plots(self) -> Iterator[Figure]:
        if len(self._objectives) == 2:
            yield self._front()
        yield from map(self._history, range(len(self._objectives)))
        keys = list(range(len(self._problem.variables)))
        if influences := self._conclusion.influences:
            keys.sort(key=lambda key: -list(next(iter(influences.values())).values())[key])
            if len(keys) > 1:
                yield self._influences(keys)
        if len(keys) > 1:
            yield self._map(*sorted(keys[:2]))
        for objective in range(len(self._objectives)):
            yield from (self._slice(objective, key) for key in keys[: _MOST_SLICES // len(self._objectives)])

    def _front(self) -> Figure:
        x, y, front = self._objective(0), self._objective(1), self._conclusion.front
        line = {"name": "Pareto front", "mode": "lines", "line": {"color": _GREEN, "width": 1.5}}
        traces = [line | {"x": list(map(x, front)), "y": list(map(y, front))}, *self._points(x, y)]
        caption = "No feasible design beats one on the front in both objectives. The star is the most even compromise."
        return _plot("Pareto front", caption, self._objective_axis(0), self._objective_axis(1), traces)

    def _history(self, objective: int) -> Figure:
        goal, y, feasible = self._objectives[objective], self._objective(objective), self._conclusion.feasible
        record = goal.sign * np.minimum.accumulate([goal.sign * (y(place) or 0.0) for place in feasible])
        numbers = np.array([*(place + 1 for place in feasible), len(self._designs)][: 2 * len(feasible)])
        line = trace("best so far", numbers, np.append(record, record[-1:]))
        traces = [
            line | {"line": {"shape": "hv", "color": _GREEN}},
            *self._points(lambda place: place + 1, y),
        ]
        caption = (
            "The designs in the order in which they were tried. One without a figure is marked along the top."
        )
        title = "History" + f" of {goal.figure.label}" * (len(self._objectives) > 1)
        return _plot(title, caption, {"title": {"text": "design"}}, self._objective_axis(objective), traces)

    def _influences(self, keys: list[int]) -> Figure:
        names = [self._problem.variables[key].name for key in keys]
        bars = [
            {
                "type": "bar",
                "orientation": "h",
                "name": label,
                "y": names,
                "x": [100 * own[name] for name in names],
            }
            for label, own in self._conclusion.influences.items()
        ]
        caption = (
            "The share of each figure's variation over all the bounds in which a key has a part, estimated from the "
            "designs. Keys that act together both count, so shares may add up to over 100%."
        )
        x = {"title": {"text": "share of the variance [%]"}, "range": [0, 100]}
        return _plot("Which keys matter", caption, x, {"type": "category", "autorange": "reversed"}, bars)

    def _map(self, first: int, second: int) -> Figure:
        traces = self._points(self._value(first), self._value(second))
        caption = "The designs over the two keys that matter most."
        shares = np.linspace(0, 1, _POINTS)
        if predicted := self._predicted(0, [first, second], np.meshgrid(shares, shares)):
            contours: dict[str, Any] = {
                "type": "contour",
                "showscale": False,
                "hoverinfo": "skip",
                "ncontours": 14,
            }
            contours |= {"colorscale": [[0, "#a9b4bf"], [1, "#a9b4bf"]]}
            contours |= {
                "contours": {"coloring": "lines", "showlabels": True, "labelfont": {"color": "#5b6875"}}
            }
            x, y = (self._along(key, shares).tolist() for key in (first, second))
            z = predicted[1].reshape(_POINTS, _POINTS).astype(np.float32).tolist()
            traces.insert(0, contours | {"x": x, "y": y, "z": z, "showlegend": False})
            caption += (
                f" The lines are estimates of {self._objective_axis(0)['title']['text']}, through the best."
            )
        return _plot("Where it searched", caption, self._key_axis(first), self._key_axis(second), traces)

    def _slice(self, objective: int, key: int) -> Figure:
        traces = self._points(self._value(key), self._objective(objective))
        caption, shares = "The points are all designs.", np.linspace(0, 1, _POINTS)
        if predicted := self._predicted(objective, [key], [shares]):
            x, (low, middle, high) = self._along(key, shares), predicted
            band = trace("95% band", np.append(x, x[::-1]), np.append(low, high[::-1]))
            band |= {
                "fill": "toself",
                "fillcolor": "rgba(31,102,168,0.1)",
                "line": {"width": 0},
                "hoverinfo": "skip",
            }
            traces[:0] = [band, trace("estimate", x, middle) | {"line": {"color": _BLUE, "width": 1.5}}]
            caption = "The line is estimated from the designs."
            if len(self._problem.variables) > 1:
                caption += " It holds the other keys at their best values, while the points are all designs."
        title = f"{self._objectives[objective].figure.label} against {self._problem.variables[key].name}"
        return _plot(title, caption, self._key_axis(key), self._objective_axis(objective), traces)

    def _predicted(self, objective: int, keys: list[int], shares: Sequence[Any]) -> list[Any]:
        """Give the low, middle and high estimate of an objective as these keys move from the best design."""
        best, goal = self._conclusion.best, self._objectives[objective]
        process = self._conclusion.processes.get(goal.figure.label)
        if best is None or process is None or process.is_constant:
            return []
        rows = np.repeat(self._problem.shares([self._designs[best]]), shares[0].size, axis=0)
        rows[:, keys] = np.column_stack([share.ravel() for share in shares])
        mean, deviation = process.predict(rows)
        return [process.unwarped(mean + k * deviation) / self._units[objective].size for k in (-2, 0, 2)]

    def _points(self, x: _Coordinate, y: _Coordinate) -> list[dict[str, Any]]:
        groups: dict[str, list[int]] = {verdict: [] for verdict in _MARKERS}
        for place, design in enumerate(self._designs):
            groups.setdefault(self._conclusion.verdict(design), []).append(place)
        groups["best"] = [] if self._conclusion.best is None else [self._conclusion.best]
        traces = []
        for name, places in groups.items():
            if not places or x(places[0]) is None:
                continue
            points: dict[str, Any] = {
                "name": name,
                "mode": "markers",
                "x": list(map(x, places)),
                "y": list(map(y, places)),
            }
            points |= {
                "marker": _BEST if name == "best" else _MARKERS.get(name, _FAILED),
                "cliponaxis": False,
            }
            points |= {"text": [self._described(place) for place in places]}
            if y(places[0]) is None:
                points |= {"y": [1] * len(places), "yaxis": "y2", "hoverinfo": "text+name"}
            traces.append(points)
        return traces

    def _described(self, place: int) -> str:
        values = map(Variable.shown, self._problem.variables, self._designs[place].values)
        return f"design {place + 1}: {', '.join(values)}"

    def _value(self, key: int) -> _Coordinate:
        return lambda place: self._designs[place].values[key] / self._problem.variables[key].typed_size

    def _objective(self, objective: int) -> _Coordinate:
        def value(place: int) -> float | None:
            objectives = self._designs[place].objectives
            return objectives[objective] / self._units[objective].size if objectives else None

        return value

    def _along(self, key: int, shares: Any) -> Any:
        variable = self._problem.variables[key]
        if variable.scale == "whole":
            return variable.low - 0.5 + shares * (variable.high - variable.low + 1)
        return np.array(list(map(variable.at, shares))) / variable.typed_size

    def _key_axis(self, key: int) -> dict[str, Any]:
        variable = self._problem.variables[key]
        return {"title": {"text": _title(variable)}, "type": "log" if variable.scale == "log" else "linear"}

    def _objective_axis(self, objective: int) -> dict[str, Any]:
        values = [design.objectives[objective] for design in self._conclusion.sound]
        is_wide = values and 0 < _LOGARITHMIC_RATIO * min(values) < max(values)
        title = with_unit(self._objectives[objective].figure.label, self._units[objective].name)
        return {"title": {"text": title}, "type": "log" if is_wide else "linear"}


def _plot(
    title: str, caption: str, x: dict[str, Any], y: dict[str, Any], traces: list[dict[str, Any]]
) -> Figure:
    plot = figure(title, "", "", traces)
    plot["caption"] = caption
    x["title"]["standoff"] = 4  # clear of the legend
    if len(text := y.get("title", {}).get("text", "")) > _LONGEST_TITLE:  # or else its unit is cut off
        y["title"]["font"] = {"size": max(9, 13 * _LONGEST_TITLE // len(text))}
    top = {
        "overlaying": "y",
        "range": [0, 1],
        "visible": False,
        "fixedrange": True,
    }  # for designs without a figure
    plot["layout"] |= {"xaxis": x, "yaxis": y, "yaxis2": top, "showlegend": True, "hovermode": "closest"}
    return plot
