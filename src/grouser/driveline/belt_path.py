"""The path of a closed belt round its pulleys, in a plane."""

import cmath
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from grouser.files.errors import Refusal


@dataclass(frozen=True)
class Circle:
    name: str
    centre: complex  # m
    radius: float
    is_outside: bool  # whether it presses on the back of the belt


@dataclass(frozen=True)
class BeltPath:
    wraps: list[float]  # rad, on each pulley
    spans: list[float]  # m, from each pulley to the next


def trace_belt(circles: Sequence[Circle]) -> BeltPath:
    """The belt visits `circles` in their order, which may go either way round."""
    for one, other in itertools.combinations(circles, 2):
        overlap = one.radius + other.radius - abs(one.centre - other.centre)
        if overlap >= 0:
            raise Refusal(f"'{one.name}' and '{other.name}' overlap by {overlap:.3g} m; move them apart")
    for sense in (1, -1):
        if path := _traced(circles, sense):
            return path
    raise Refusal(
        f"no belt can run round {', '.join(circle.name for circle in circles)} in this order and touch each; "
        "list them in their order round the loop, and move an idler further into the belt"
    )


def _traced(circles: Sequence[Circle], sense: int) -> BeltPath | None:
    """Anticlockwise for a sense of 1. None if the belt would miss a pulley, or run through one or through itself."""
    turns = [-sense if circle.is_outside else sense for circle in circles]
    headings, spans, lines = [], [], []
    for index, start in enumerate(circles):
        following = (index + 1) % len(circles)
        reach = circles[following].centre - start.centre
        offset = turns[following] * circles[following].radius - turns[index] * start.radius
        heading = cmath.phase(reach) - math.asin(offset / abs(reach))
        span, along = math.sqrt(abs(reach) ** 2 - offset**2), cmath.rect(1, heading)
        leaving = start.centre - 1j * along * turns[index] * start.radius
        for other in circles:
            place = (other.centre - leaving) / along
            nearest = min(max(place.real, 0), span)
            if other not in (start, circles[following]) and abs(place - nearest) < other.radius:
                return None
        headings.append(heading)
        spans.append(span)
        lines.append((leaving, leaving + along * span))
    if any(_cross(one, other) and _cross(other, one) for one, other in itertools.combinations(lines, 2)):
        return None
    wraps = [turn * (headings[i] - headings[i - 1]) % math.tau for i, turn in enumerate(turns)]
    is_simple = math.isclose(
        sum(turn * wrap for turn, wrap in zip(turns, wraps, strict=True)), sense * math.tau
    )
    return BeltPath(wraps, spans) if is_simple and min(wraps) > 1e-3 else None


def _cross(line: tuple[complex, complex], other: tuple[complex, complex]) -> bool:
    """Whether the ends of `other` lie on either side of `line`."""
    first, second = (((end - line[0]) / (line[1] - line[0])).imag for end in other)
    return first * second < 0
