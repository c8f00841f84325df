"""Objectives and constraints, which are parsed and never evaluated."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

from grouser.files import limits
from grouser.files.errors import Refusal
from grouser.files.units import split_quantity

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
_FIGURE = re.compile(r"(?:(\w+) ?: ?)?(abs ?\( ?)?([\w.\-]+)(?(2) ?\))")
_COMPARISON = re.compile(r"([^<>=!]+?) ?([<>]=?|==?) ?([^<>=]+)")
_FLAGS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class SummaryFigure:
    name: str  # dotted, as in a sweep's table
    scenario: str = ""  # the one that it is taken from; all by default
    is_absolute: bool = False
    unit: str = ""  # SI

    @property
    def label(self) -> str:
        name = f"abs({self.name})" if self.is_absolute else self.name
        return f"{self.scenario}: {name}" if self.scenario else name


@dataclass(frozen=True)
class Objective:
    figure: SummaryFigure
    sign: int  # 1 to minimise and -1 to maximise, so that less of sign times the figure is better


@dataclass(frozen=True)
class Constraint:
    figure: SummaryFigure
    comparison: str
    limit: float  # SI
    text: str

    def holds(self, value: float) -> bool:
        return bool(_OPERATORS[self.comparison](value, self.limit))

    def excess(self, value: float) -> float:
        """Give how far a value lies on the wrong side of the limit. It is negative on the right side."""
        if self.comparison == "==":
            return abs(value - self.limit)
        return value - self.limit if "<" in self.comparison else self.limit - value

    def worst(self, values: Sequence[float]) -> float:
        return max(values, key=self.excess)


def read_figure(text: object) -> SummaryFigure:
    if not (match := _FIGURE.fullmatch(_tidied(text))):
        raise Refusal('name one figure of the summary, as in "result.mean_speed" or "abs(mean.roll)"')
    return SummaryFigure(match[3], match[1] or "", bool(match[2]))


def read_comparison(text: object) -> tuple[SummaryFigure, str, str]:
    """Split a constraint into its figure, its comparison, and its limit as typed."""
    match = _COMPARISON.fullmatch(_tidied(text))
    if not match or re.match(r"[-+.]*\d", match[1]):
        raise Refusal(
            'write a figure, one of < <= > >= ==, and a value, as in "result.drive_power < 30 kW"; '
            "give each comparison as an entry of its own"
        )
    limit = _FLAGS.get(match[3].lower(), match[3])
    split_quantity(limit, "m")
    return read_figure(match[1]), "==" if match[2] == "=" else match[2], limit


def _tidied(text: object) -> str:
    if not isinstance(text, str) or len(text) > limits.EXPRESSION_CHARACTERS:
        return ""
    return " ".join(text.replace("≤", "<=").replace("≥", ">=").split())
