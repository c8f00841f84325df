"""The values of a component's parameters at one place on a vehicle."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from grouser.files import expressions
from grouser.files.documents import Source
from grouser.files.errors import InputError, KeyPath, Refusal, suggest
from grouser.files.parameters import LazyValues
from grouser.files.series import Series, read_series
from grouser.files.specs import Reading, read_number
from grouser.vehicle.assembling.components import Component, ParameterSpec

Blame = Callable[[KeyPath, str], InputError]
Value = float | Series | tuple[float, ...]

STATIC_LOAD, STATIC_BIAS, AUTO = "static_load", "static_bias", "auto"
_PART_SHARE = 1000.0  # N for a hull of usual mass: the first guess of a load of which nothing is known


class ComponentParameters:
    def __init__(
        self,
        component: Component,
        given: Mapping[str, Any],
        facts: Mapping[str, float],
        vehicle: Source,
        blame: Blame,
        found: Mapping[str, float] = {},
    ) -> None:
        """`facts` are about the vehicle, and `blame` points at keys of the table that `given` came from.

        `found` holds the values of automatic parameters. Without it they have a first guess.
        """
        self._found = found
        self._component = component
        self._declared = component.spec.parameters
        self._given = given
        self._facts = dict(facts)
        self._vehicle = vehicle
        self.blame = blame
        self._values = LazyValues(self._work_out, self._check)
        self.reading = Reading(component.sources[-1], self)

    def check_keys(self, other_keys: Iterable[str]) -> None:
        for key in self._given:
            if key not in self._declared:
                remedy = suggest(key, [*self._declared, *other_keys])
                raise self.blame((key,), f"this is not a parameter of '{self._component.name}'; {remedy}")

    def learn(self, facts: Mapping[str, float]) -> None:
        """Add facts that follow from the component's own bodies, for its force elements to use."""
        self._facts |= facts

    def automatic_loads(self) -> dict[str, float]:
        """Give the values of the parameters that are to be found, of which there are usually none.

        With an axle's load goes the bias between its sides, unless that is given.
        """
        if not self._is_auto(STATIC_LOAD) or STATIC_LOAD not in self._values.known:
            return {}
        has_bias = STATIC_BIAS in self._values.known and STATIC_BIAS not in self._given
        return {name: self.number(name) for name in (STATIC_LOAD, STATIC_BIAS)[: 1 + has_bias]}

    def _is_auto(self, name: str) -> bool:
        parameter = self._declared.get(name)
        if name != STATIC_LOAD or not parameter or parameter.against or parameter.point or parameter.choices:
            return False
        return bool(self._given.get(name, parameter.default) == AUTO)

    def used_numbers(self) -> dict[str, float]:
        """Give the numbers that were needed, in SI, or none while they may rest on a guess of a load."""
        known = {} if self.automatic_loads() else self._values.known
        return {name: value for name, value in known.items() if isinstance(value, int | float)}

    def check_all_used(self) -> None:
        for key in self._given:
            if key not in self._values.known:
                raise self.blame((key,), "this has no effect beside the other values given here; remove it")

    def number(self, name: str) -> float:
        value = self._value(name)
        if isinstance(value, Series | tuple):
            raise Refusal(f"'{name}' is a table or a point, so it can only stand alone")
        return value

    def substituted(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        for name in re.findall(r"[A-Za-z]\w*", value):
            parameter = self._declared.get(name)
            if parameter and parameter.optional and name not in self._given:
                return None
        parameter = self._declared.get(value)
        return self._value(value) if parameter and (parameter.against or parameter.point) else value

    def error(self, path: KeyPath, problem: str, value: Any) -> InputError:
        """Blame `path` in the component, or the user's own key where the component only passes on its value."""
        if isinstance(value, str) and value in self._given:
            return self.blame((value,), problem)
        return InputError(f"{self._component.error(path, problem)} ({self.blame((), 'as used here')})")

    def _value(self, name: str) -> Value:
        spec = self._component.spec
        if name not in self._declared and name not in spec.derived:
            if name not in self._facts:
                names = [*self._declared, *spec.derived, *self._facts]
                raise Refusal(f"there is no parameter '{name}'; {suggest(name, names)}")
            return self._facts[name]
        return self._values[name]

    def _work_out(self, name: str) -> Value:
        parameter = self._declared.get(name)
        if name in self._found:
            return self._found[name]
        if parameter and self._is_auto(name):
            if parameter.default in (None, AUTO):
                facts = self._facts
                return (
                    facts.get("wheel_share")
                    or facts.get("axle_load", 0) / 2
                    or _PART_SHARE * facts["mass_scale"]
                )
        elif parameter and name in self._given:
            try:
                return _read(self._given[name], parameter, Reading(self._vehicle))
            except Refusal as refusal:
                is_word = isinstance(self._given[name], str) and self._given[name].isalpha()
                hint = f' (only {STATIC_LOAD} may be "{AUTO}", in lower case)' * is_word
                hint *= name == STATIC_LOAD or self._given[name] == AUTO
                raise self.blame((name, *refusal.path), refusal.problem + hint) from None
        if parameter and parameter.default is None:
            meaning = ", ".join(filter(None, (parameter.doc, parameter.unit and f"in {parameter.unit}")))
            raise self.blame((name,), f"this is missing; add it ({meaning or 'a number'})")
        try:
            if parameter:
                return _read(parameter.default, parameter, self.reading)
            return read_number(self._component.spec.derived[name], "", self)
        except Refusal as refusal:
            path = ("parameters", name, "default") if parameter else ("derived", name)
            raise self.error(path, refusal.problem, None) from None

    def _check(self, name: str) -> None:
        parameter = self._declared.get(name)
        if not parameter or not parameter.require:
            return
        try:
            with self._values.uncounted():
                holds = expressions.evaluate(parameter.require, self.number)
        except Refusal as refusal:
            raise self.error(("parameters", name, "require"), refusal.problem, None) from None
        if not holds:
            is_default = (
                ""
                if name in self._given
                else f"its default of {self._values[name]:g} {parameter.unit} fails: "
            )
            raise self.blame((name,), is_default + parameter.otherwise)


def _read(value: Any, parameter: ParameterSpec, reading: Reading) -> Value:
    if parameter.choices:
        if not isinstance(value, str) or value not in parameter.choices:
            raise Refusal(f"choose from {', '.join(parameter.choices)}")
        return parameter.choices[value]
    if parameter.point:
        if not isinstance(value, list | tuple) or len(value) != 3:
            raise Refusal("give 3 values: [x, y, z]")
        return tuple(parameter.number(entry, reading.scope) for entry in value)
    if parameter.against:
        return read_series(value, (parameter.against,), parameter.unit, reading)
    return parameter.number(value, reading.scope)
