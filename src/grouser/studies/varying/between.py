"""The table `[between]`: the keys that a study may choose, each within its bounds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grouser.files.cautions import collecting, muted
from grouser.files.documents import Source, parse_key, value_at
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.specs import Reading, validate
from grouser.scenario.run import resolved
from grouser.studies.varying.plan import KeyReader, PlanScenario, is_range
from grouser.studies.varying.values import Range, as_numbers, label, latin_shares

_DIGITS = 10  # of a value in a scenario
_TRIES = 12  # points beside the middle, before a plan is held to build nowhere
_EXAMPLE = '["2 m/s", "15 m/s"]'


@dataclass(frozen=True)
class Variable:
    """One number that a study chooses. It is set at each of its `keys`."""

    name: str
    keys: tuple[str, ...]
    low: float  # SI
    high: float  # SI
    scale: str  # linear, log or whole
    unit: str  # SI; empty if the bounds are bare numbers
    typed_unit: str  # that of the bounds
    typed_size: float  # what one typed unit is in SI

    def at(self, share: float) -> float:
        """Give the value at a share of the way from the lower bound to the upper."""
        if self.scale == "whole":  # each number has an equal stretch
            return min(self.low + math.floor(share * (self.high - self.low + 1)), self.high)
        if self.scale == "log":
            return float(self.low * (self.high / self.low) ** share)
        return float(self.low + (self.high - self.low) * share)

    def share_of(self, value: float) -> float:
        if self.scale == "whole":
            return (value - self.low + 0.5) / (self.high - self.low + 1)
        if self.scale == "log":
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def typed(self, value: float) -> float | str:
        """Write an SI value as a scenario takes it."""
        if self.typed_unit:
            return f"{value / self.typed_size:.{_DIGITS}g} {self.typed_unit}"
        return round(value) if self.scale == "whole" else float(f"{value:.{_DIGITS}g}")

    def shown(self, value: float, digits: int = 5) -> str:
        """Write an SI value for people, in the unit of the bounds."""
        number = float(f"{value / self.typed_size:.{digits}g}")
        return f"{number:.{_DIGITS}g} {self.typed_unit}".strip()


def settings(variables: Sequence[Variable], values: Iterable[float]) -> dict[str, Any]:
    """Turn an SI value for each variable into the dotted keys of a case."""
    return {
        key: variable.typed(value)
        for variable, value in zip(variables, values, strict=True)
        for key in variable.keys
    }


def read_between(source: Source, scenario: PlanScenario) -> list[Variable]:
    reader = KeyReader(source, scenario.origins)
    variables: list[Variable] = []
    for name, path, value in reader.keys(source.data["between"], ("between",)):
        with source.blamed(*path):
            variable = _read_variable(name, value, source)
        if variable.keys != (name,):
            del scenario.origins[name]
            for key in variable.keys:
                reader.note(key, (*path, "keys"))
        if any(other.name == name for other in variables):
            raise source.error(path, "this varies already; give each key once")
        variables.append(_whole_if_counted(variable, scenario))
    if not variables:
        raise source.error(("between",), f"this is empty; add a line like speed = {_EXAMPLE}")
    return variables


def first_buildable(
    scenario: PlanScenario, variables: Sequence[Variable], extra: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Find settings whose model can be built: those at the middle of the bounds, or else others.

    An unknown key or a wrong unit fails everywhere, and is refused here. `extra` are further keys to set.
    """
    errors = []
    for shares in ([0.5] * len(variables), *latin_shares(_TRIES, len(variables), 0).T):
        values = settings(variables, map(Variable.at, variables, shares))
        try:
            with collecting():
                resolved(scenario.read({**(extra or {}), **values}))
        except InputError as error:
            errors.append(error)
        else:
            return values
    raise InputError(f"{errors[0]}\nNo values within the bounds mend this. No case was run.")


def own_value(document: Mapping[str, Any], key: str) -> Any:
    """Give what a scenario's document has at a dotted key, in which an array of one table needs no index."""
    value: Any = document
    for part in parse_key(key):
        is_only_table = isinstance(value, list) and len(value) == 1 and isinstance(part, str)
        value = value_at(value[0] if is_only_table else value, (part,))
    return value


def list_warnings(scenario: PlanScenario, values: Mapping[str, Any]) -> list[str]:
    """Warn of each key whose one value takes the place of unequal ones, as of stations with and without a damper."""
    warnings = []
    for key in values:
        try:
            with muted():
                document = scenario.read({name: values[name] for name in values if name != key}).document
        except InputError:  # the scenario needs this key, so it has no value of its own there
            continue
        own = own_value(document, key)
        if isinstance(own, list) and (numbers := as_numbers(own)) and len(set(numbers.si)) > 1:
            warnings.append(
                f"{key} is {', '.join(map(label, own))} in the scenario, but every run gives all {len(own)} places "
                f'one value. To vary only some, list them, as in keys = ["{key}.0", "{key}.1"].'
            )
    return warnings


def _read_variable(name: str, value: Any, source: Source) -> Variable:
    if isinstance(value, list) and len(value) == 2:
        value = dict(zip(("from", "to"), value, strict=True))
    if not is_range(value):
        raise Refusal(f"give the lower and the upper bound, as in {_EXAMPLE}")
    if unknown := [key for key in value if key not in ("from", "to", "scale", "keys")]:
        raise Refusal("bounds have the keys from, to, scale and keys; remove this", (unknown[0],))
    keys = value.get("keys", [name])
    if not (isinstance(keys, list) and keys and all(isinstance(key, str) for key in keys)):
        raise Refusal("give a list of the dotted keys that take this value, each in quotes", ("keys",))
    bounds = validate(Range, {key: value[key] for key in value if key != "keys"}, Reading(source))
    numbers = as_numbers([bounds.start, bounds.to])
    if numbers is None and keys[0].endswith((".kc", ".kphi")):
        raise Refusal(
            f"give both bounds in kN/m^(n+{1 if keys[0].endswith('.kc') else 2}), which holds for any n"
        )
    if numbers is None:
        raise Refusal(f"give two numbers in units of one kind, as in {_EXAMPLE}")
    low, high = map(float, numbers.si)
    if low > high:
        raise Refusal(
            f"the bounds are in the wrong order; give the lower one first, as in "
            f"[{shown(bounds.to)}, {shown(bounds.start)}]"
        )
    if bounds.scale == "whole" and numbers.typed_unit:
        raise Refusal('scale = "whole" is for counts, which have no unit; remove it')
    unit = numbers.unit or ""
    return Variable(name, tuple(keys), low, high, bounds.scale, unit, numbers.typed_unit, numbers.typed_size)


def _whole_if_counted(variable: Variable, scenario: PlanScenario) -> Variable:
    """Give the scale `whole` to a key that refuses a fraction, such as a number of links."""
    if variable.typed_unit or variable.scale == "whole" or variable.low % 1 or variable.high % 1:
        return variable
    try:
        with collecting():
            scenario.read(settings([variable], [math.floor(variable.at(0.5)) + 0.5]))
    except InputError as error:
        if "whole number" in str(error):
            return replace(variable, scale="whole")
    return variable
