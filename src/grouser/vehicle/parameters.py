"""The values of a component's parameters at one place on a vehicle."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from grouser.files import expressions, limits
from grouser.files.documents import Source
from grouser.files.errors import InputError, KeyPath, Refusal, suggest
from grouser.files.series import Series, read_series
from grouser.files.specs import Reading, check_range, read_number
from grouser.vehicle.components import Component, ParameterSpec

Blame = Callable[[KeyPath, str], InputError]


class Parameters:
    """Each value is worked out when first needed, so defaults may rest on each other in any order.

    That also shows which of the user's settings had no effect.
    """

    def __init__(
        self,
        component: Component,
        given: Mapping[str, Any],
        facts: Mapping[str, float],
        vehicle: Source,
        blame: Blame,
    ) -> None:
        """`facts` are about the vehicle, and `blame` points at keys of the table that `given` came from."""
        self._component = component
        self._declared = component.spec.parameters
        self._given = given
        self._facts = facts
        self._vehicle = vehicle
        self._blame = blame
        self._values: dict[str, float | Series] = {}
        self._pending: list[str] = []
        self._used: set[str] = set()
        self._checks_running = 0
        self.reading = Reading(component.sources[-1], self)

    def check_keys(self, other_keys: Iterable[str]) -> None:
        for key in self._given:
            if key not in self._declared:
                remedy = suggest(key, [*self._declared, *other_keys])
                raise self._blame((key,), f"this is not a parameter of '{self._component.name}'; {remedy}")

    def check_all_used(self) -> None:
        for key in self._given:
            if key not in self._used:
                raise self._blame((key,), "this has no effect beside the other values given here; remove it")

    def number(self, name: str) -> float:
        value = self._value(name)
        if isinstance(value, Series):
            raise Refusal(f"'{name}' is a table, so it can only stand alone")
        return value

    def substituted(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        for name in re.findall(r"[A-Za-z]\w*", value):
            parameter = self._declared.get(name)
            if parameter and parameter.optional and name not in self._given:
                return None
        return self._value(value) if value in self._declared and self._declared[value].against else value

    def error(self, path: KeyPath, problem: str, value: Any) -> InputError:
        """For a fault at `path` in the component. Where that only passes on a user's value, blame the user's."""
        if isinstance(value, str) and value in self._given:
            return self._blame((value,), problem)
        return InputError(f"{self._component.error(path, problem)} ({self._blame((), 'as used here')})")

    def _value(self, name: str) -> float | Series:
        spec = self._component.spec
        if name not in self._declared and name not in spec.derived:
            if name not in self._facts:
                names = [*self._declared, *spec.derived, *self._facts]
                raise Refusal(f"there is no parameter '{name}'; {suggest(name, names)}")
            return self._facts[name]
        if not self._checks_running:
            self._used.add(name)
        if name in self._values:
            return self._values[name]
        if name in self._pending or len(self._pending) > limits.NESTING:
            raise Refusal(f"{' needs '.join([*self._pending, name])}; break this chain")
        self._pending.append(name)
        value = self._values[name] = self._work_out(name)
        self._pending.pop()
        if name in self._declared:
            self._check(name, self._declared[name])
        return value

    def _work_out(self, name: str) -> float | Series:
        parameter = self._declared.get(name)
        if parameter and name in self._given:
            try:
                return _read(self._given[name], parameter, Reading(self._vehicle))
            except Refusal as refusal:
                raise self._blame((name, *refusal.path), refusal.problem) from None
        if parameter and parameter.default is None:
            meaning = ", ".join(filter(None, (parameter.doc, parameter.unit and f"in {parameter.unit}")))
            raise self._blame((name,), f"this is missing; add it ({meaning or 'a number'})")
        try:
            if parameter:
                return _read(parameter.default, parameter, self.reading)
            return read_number(self._component.spec.derived[name], "", self)
        except Refusal as refusal:
            path = ("parameters", name, "default") if parameter else ("derived", name)
            raise self.error(path, refusal.problem, None) from None

    def _check(self, name: str, parameter: ParameterSpec) -> None:
        if not parameter.require:
            return
        known = dict(self._values)
        self._checks_running += 1
        try:
            holds = expressions.evaluate(parameter.require, self.number)
        except Refusal as refusal:
            raise self.error(("parameters", name, "require"), refusal.problem, None) from None
        finally:
            self._checks_running -= 1
            self._values = known  # what only the check needed does not count as used
        if not holds:
            is_default = (
                "" if name in self._given else f"its default of {known[name]:g} {parameter.unit} fails: "
            )
            raise self._blame((name,), is_default + parameter.otherwise)


def _read(value: Any, parameter: ParameterSpec, reading: Reading) -> float | Series:
    if parameter.choices:
        if not isinstance(value, str) or value not in parameter.choices:
            raise Refusal(f"choose from {', '.join(parameter.choices)}")
        return parameter.choices[value]
    if parameter.against:
        return read_series(value, (parameter.against,), parameter.unit, reading)
    number = read_number(value, parameter.unit, reading.scope)
    return check_range(number, parameter.unit, parameter.above, parameter.least, parameter.most)
