"""The parameters and named signals of a network's files."""

import ast
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from grouser.driveline.signals import LEVERS, Signal, compile_signal
from grouser.files import expressions, limits
from grouser.files.documents import Source
from grouser.files.errors import Refusal, shown, suggest
from grouser.files.library import SHIPPED
from grouser.files.specs import check_name, check_range, read_number, refuse_unknown_keys
from grouser.files.units import looks_like_quantity, parse_unit, split_quantity, to_si

_DEEPEST = limits.NESTING * 2  # parameters that name each other


@dataclass(frozen=True)
class _Parameter:
    source: Source
    path: tuple[str, ...]
    value: Any
    unit: str | None  # None for one that was never declared: the unit of its value counts
    bounds: Mapping[str, float]


class Parameters:
    """A parameter is worked out when it is first named, so that those without effect can be told."""

    def __init__(self, given: Mapping[str, float]) -> None:
        self._given = given
        self._declared: dict[str, _Parameter] = {}
        self._values: dict[str, float] = {}
        self._pending: list[str] = []
        self._signals: dict[str, Signal] = {}

    def declare(self, source: Source, name: str, value: Any) -> None:
        """A table declares a parameter with its unit. A plain value does so too, or replaces an earlier one."""
        with source.blamed("parameters", name):
            self._check_new_name(name)
            path = ("parameters", name)
            if isinstance(value, dict):
                self._declared[name] = _declaration(source, path, value)
            elif name in self._declared:
                self._declared[name] = replace(self._declared[name], source=source, path=path, value=value)
            else:
                self._declared[name] = _Parameter(source, path, value, None, {})

    def define_signal(self, name: str, text: Any) -> None:
        self._check_new_name(name)
        signal = self.signal(text)
        if signal is None or name in self._declared:
            raise Refusal(f"give it a name of its own, and arithmetic over {', '.join(LEVERS)}")
        self._signals[name] = signal

    def number(self, name: str) -> float:
        if name in self._given:
            return self._given[name]
        if name not in self._declared:
            if name in LEVERS or name in self._signals:
                raise Refusal(f"'{name}' changes as the run goes on, but this value is fixed")
            known = [*self._declared, *self._given, *self._signals, *LEVERS]
            raise Refusal(f"there is no parameter or control {shown(name)}; {suggest(name, known)}")
        if name in self._pending or len(self._pending) > _DEEPEST:
            raise Refusal(f"the parameters {' -> '.join([*self._pending, name])} never end; give one a value")
        if name not in self._values:
            self._pending.append(name)
            self._values[name] = self._evaluate(self._declared[name])
            self._pending.pop()
        return self._values[name]

    def substituted(self, value: Any) -> Any:
        return value

    def signal(self, value: Any) -> Signal | None:
        if not isinstance(value, str) or looks_like_quantity(value):
            return None
        try:
            nodes = list(ast.walk(expressions.parse(value)))
        except Refusal:
            return None  # perhaps a file's name
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        if any(isinstance(node, ast.Attribute) for node in nodes) or not names & {*LEVERS, *self._signals}:
            return None
        return compile_signal(value, self._signals, self.number)

    def check_all_used(self) -> None:
        for name, parameter in self._declared.items():
            is_shipped = parameter.source.folder.is_relative_to(SHIPPED) and not any(
                key[0] == "parameters" for key in parameter.source.options
            )
            if name not in self._values and not is_shipped:
                remedy = "remove it" if parameter.unit is not None else suggest(name, self._values)
                raise parameter.source.error(parameter.path, f"nothing uses this parameter; {remedy}")

    @property
    def values(self) -> dict[str, tuple[float, str]]:
        """Of those that have been used, in SI, each with its unit if that was declared."""
        return {n: (self._values[n], p.unit or "") for n, p in self._declared.items() if n in self._values}

    def document(self) -> dict[str, Any]:
        """Those that have been used, each with its unit and its last value."""
        used = {name: entry for name, entry in self._declared.items() if name in self._values}
        return {
            name: entry.value
            if entry.unit is None
            else {"default": entry.value, "unit": entry.unit, **entry.bounds}
            for name, entry in used.items()
        }

    def _check_new_name(self, name: str) -> None:
        check_name(name)
        if name in self._given or name in LEVERS or name in expressions.CONSTANTS:
            raise Refusal("this name is taken, by the vehicle or by a control; choose another")

    def _evaluate(self, parameter: _Parameter) -> float:
        value, unit = parameter.value, parameter.unit
        with parameter.source.blamed(*parameter.path):
            if isinstance(value, bool):
                return float(value)
            if unit is None and isinstance(value, str) and looks_like_quantity(value):
                unit = split_quantity(value, "")[1]
                return to_si(value, unit) * _si_factor(unit)
            return check_range(read_number(value, unit or "", self), unit or "", **parameter.bounds)


def _declaration(source: Source, path: tuple[str, ...], table: dict[str, Any]) -> _Parameter:
    refuse_unknown_keys(table, ["default", "unit", "doc", "above", "least", "most"])
    unit = table.get("unit", "")
    if "default" not in table:
        raise Refusal("this is missing; add it", ("default",))
    if not isinstance(unit, str) or not math.isclose(_si_factor(unit), 1.0):
        raise Refusal('give an SI unit in quotes, such as "m/s"', ("unit",))
    bounds: dict[str, float] = {
        key: to_si(table[key], unit) for key in ("above", "least", "most") if key in table
    }
    return _Parameter(source, (*path, "default"), table["default"], unit, bounds)


def _si_factor(unit: str) -> float:
    parsed = parse_unit(unit)
    return float(parsed.factor / 1000 ** dict(parsed.dimensions).get("gram", 0.0))
