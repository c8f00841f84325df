"""The arrays that a user's own loop hands in and gets back."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grouser.control.commands import read_number
from grouser.files.errors import InputError, shown
from grouser.numerics.structs import Array

Coordinates = ArrayLike | str

FARTHEST = 1e6  # m from the origin


def as_numbers(name: str, value: Any) -> Array:
    try:
        numbers = np.asarray(value)
    except ValueError:
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"{name} = {shown(value)}: give plain numbers; in a list or an array they are SI")
    return numbers.astype(float)


def coordinates(**given: tuple[Any, str, float]) -> list[Array]:
    """Read each value or array, given with its unit and its largest size, and bring them all to one shape."""
    arrays = []
    for name, (value, unit, most) in given.items():
        is_text = isinstance(value, str)
        numbers = np.array(read_number(name, value, unit)) if is_text else as_numbers(name, value)
        if len(bad := numbers[~(np.abs(numbers) <= most)]):
            raise InputError(
                f"{name} = {bad[0]:g}: give a finite number from {-most:g} to {most:g} {unit}".strip()
            )
        arrays.append(numbers)
    try:
        return list(np.broadcast_arrays(*arrays))
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise InputError(
            f"{', '.join(given)} have the shapes {shapes}; give as many of each, or one"
        ) from None


def unpacked(value: Array) -> Any:
    return value if value.ndim else value.item()


def of_one(values: dict[str, Array]) -> dict[str, Any]:
    """Drop the axis of the vehicles from the readings of a single one."""
    return {name: unpacked(value[0]) for name, value in values.items()}


def surveyed(x: Coordinates, y: Coordinates, survey: Callable[[Array], dict[str, Array]]) -> dict[str, Any]:
    """Give what `survey` finds at (n, 2) places, in the shape of x and y."""
    xs, ys = coordinates(x=(x, "m", FARTHEST), y=(y, "m", FARTHEST))
    found = survey(np.column_stack([xs.ravel(), ys.ravel()]))
    return {name: unpacked(value.reshape(xs.shape + value.shape[1:])) for name, value in found.items()}
