"""The parameters and named signals of a network's files."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from grouser.driveline.network.signals import LEVERS, Signal, compile_signal
from grouser.files import expressions
from grouser.files.documents import Source
from grouser.files.errors import Refusal, shown, suggest
from grouser.files.library import SHIPPED
from grouser.files.parameters import Declaration, LazyValues, is_reserved
from grouser.files.specs import Reading, check_name, read_number, validate
from grouser.files.units import looks_like_quantity, si_factor, split_quantity, to_si

PORT_FIGURES = ("port_radius", "port_share", "port_turn", "port_is_track")


@dataclass(frozen=True)
class _Parameter:
    source: Source
    path: tuple[str, ...]
    value: Any
    declaration: Declaration | None  # without one, the unit of its value counts

    @property
    def unit(self) -> str:
        return self.declaration.unit if self.declaration else ""

    def entry(self) -> Any:
        if not self.declaration:
            return self.value
        limits = self.declaration.model_dump(exclude={"doc", "default"}, exclude_none=True)
        return {"default": self.value, **limits}


class NetworkParameters:
    def __init__(self, given: Mapping[str, float]) -> None:
        self._given = given
        self.of_port: Mapping[str, float] = {}  # the figures of one port, while its copy of a table is read
        self._declared: dict[str, _Parameter] = {}
        self._values = LazyValues(self._evaluate, link="->")
        self._signals: dict[str, Signal] = {}

    def declare(self, source: Source, name: str, value: Any) -> None:
        """Declare a parameter from a table with its unit, or from a plain value, which may replace an earlier one."""
        with source.blamed("parameters", name):
            self._check_new_name(name)
            path = ("parameters", name)
            if isinstance(value, dict):
                declaration = validate(Declaration, value, Reading(source))
                if declaration.default is None:
                    raise Refusal("this is missing; add it", ("default",))
                self._declared[name] = _Parameter(
                    source, (*path, "default"), declaration.default, declaration
                )
            elif name in self._declared:
                self._declared[name] = replace(self._declared[name], source=source, path=path, value=value)
            else:
                self._declared[name] = _Parameter(source, path, value, None)

    def define_signal(self, name: str, text: Any) -> None:
        self._check_new_name(name)
        signal = self.signal(text)
        if signal is None or name in self._declared:
            raise Refusal(f"give it a name of its own, and arithmetic over {', '.join(LEVERS)}")
        self._signals[name] = signal

    def number(self, name: str) -> float:
        if name in self.of_port:
            return self.of_port[name]
        if name in self._given:
            return self._given[name]
        if name not in self._declared:
            if name in LEVERS or name in self._signals:
                raise Refusal(f"'{name}' changes as the run goes on, but this value is fixed")
            if name in PORT_FIGURES:
                raise Refusal(f"'{name}' is known only to a shaft or an element with each_port = true")
            known = [*self.of_port, *self._declared, *self._given, *self._signals, *LEVERS]
            raise Refusal(f"there is no parameter or control {shown(name)}; {suggest(name, known)}")
        of_port, self.of_port = self.of_port, {}  # a parameter has one value for all ports
        try:
            return self._values[name]
        finally:
            self.of_port = of_port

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
            is_changed = any(key[:1] == ("parameters",) for key in parameter.source.options)
            is_shipped = parameter.source.folder.is_relative_to(SHIPPED) and not is_changed
            if name not in self._values.known and not is_shipped:
                remedy = "remove it" if parameter.declaration else suggest(name, self._values.known)
                raise parameter.source.error(parameter.path, f"nothing uses this parameter; {remedy}")

    @property
    def values(self) -> dict[str, tuple[float, str]]:
        """The values of the parameters that have been used, in SI, each with its unit if that was declared."""
        return {name: (self._values[name], parameter.unit) for name, parameter in self._used().items()}

    def document(self) -> dict[str, Any]:
        """Give the parameters that have been used, each with its unit and its last value."""
        return {name: parameter.entry() for name, parameter in self._used().items()}

    def _used(self) -> dict[str, _Parameter]:
        return {name: parameter for name, parameter in self._declared.items() if name in self._values.known}

    def _check_new_name(self, name: str) -> None:
        check_name(name)
        if name in self._given or name in LEVERS or is_reserved(name):
            raise Refusal("this name is taken, by the vehicle or by a control; choose another")

    def _evaluate(self, name: str) -> float:
        parameter = self._declared[name]
        value = parameter.value
        with parameter.source.blamed(*parameter.path):
            if isinstance(value, bool):
                return float(value)
            if parameter.declaration:
                return parameter.declaration.number(value, self)
            if isinstance(value, str) and looks_like_quantity(value):
                unit = split_quantity(value, "")[1]
                return to_si(value, unit) * si_factor(unit)
            return read_number(value, "", self)
