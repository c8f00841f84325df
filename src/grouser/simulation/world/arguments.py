"""Checking what callers hand to a world."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grouser.engine.setup import SETUP_KEYS, Request, keyword_overrides
from grouser.files.documents import Source
from grouser.files.errors import InputError, shown
from grouser.files.specs import refuse_unknown_keys
from grouser.numerics.structs import Array
from grouser.recording.fatigue.keys import refuse_outside_runs
from grouser.simulation.arrays import FARTHEST, as_numbers, coordinates

WORLD_KEYS = ("ground", "soil", "friction", "gravity", "air_density", "effects")
_SLOPES = ("grade", "side_slope")
VEHICLE_KEYS = tuple(key for key in SETUP_KEYS if key not in (*WORLD_KEYS, *_SLOPES))


def new_request(caller: str, options: Mapping[str, Any], keys: Sequence[str]) -> Request:
    overrides = keyword_overrides(options)
    for override in overrides:
        key = override.path[0]
        if key in _SLOPES:
            raise InputError(f"{override.origin}: a world is level; give it a terrain or a ramp that slopes")
        if key in SETUP_KEYS and key not in keys:
            owner = "the world, in World(...)" if key in WORLD_KEYS else "each vehicle, in World.add(...)"
            raise InputError(f"{override.origin}: give this to {owner}")
    request = Request(Source(caller, {})).changed(overrides)
    with request.source.blamed():
        refuse_outside_runs(request.source.data)
        refuse_unknown_keys(request.source.data, list(keys))
    return request


def is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def one_each(name: str, value: Any, count: int) -> Array:
    numbers = as_numbers(name, value)
    if numbers.shape != (count,):
        raise InputError(
            f"{name} has the shape {numbers.shape}; give one value for all {count} vehicles, or one for each"
        )
    return numbers


def read_poses(x: Any, y: Any, yaw: Any) -> Array:
    """Give x, y and yaw in the shape (3,) for one vehicle, or (n, 3) for many."""
    parts = coordinates(x=(x, "m", FARTHEST), y=(y, "m", FARTHEST), yaw=(yaw, "rad", FARTHEST))
    if parts[0].ndim > 1:
        raise InputError(f"x, y and yaw have the shape {parts[0].shape}; give flat lists, as with x.ravel()")
    return np.stack(parts, axis=-1)


def read_degrees(latitude: Any, longitude: Any) -> list[Array]:
    return coordinates(latitude=(latitude, "", 90.0), longitude=(longitude, "", 360.0))


def read_origin(origin: Any) -> tuple[float, float] | None:
    if origin is None:
        return None
    if not is_many(origin) or as_numbers("origin", origin).shape != (2,):
        raise InputError(f"origin = {shown(origin)}: give (latitude, longitude) in degrees")
    latitude, longitude = read_degrees(*origin)
    return float(latitude), float(longitude)


def read_seeds(seed: Any, count: int) -> Array:
    numbers = one_each("seed", seed, count) if is_many(seed) else np.full(count, as_numbers("seed", seed))
    if not ((numbers >= 0) & (numbers < 2**53) & (numbers == np.floor(numbers))).all():
        raise InputError(f"seed = {shown(seed)}: give whole numbers from 0 to 2**53 - 1")
    return numbers.astype(np.int64)


def read_count(name: str, value: Any, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 1 <= value <= most:
        raise InputError(f"{name} = {shown(value)}: give a whole number from 1 to {most}")
    return int(value)
