"""Where every body stands throughout a run, for the replay. Filming only reads the state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.compiling import kernel
from grouser.numerics.intrinsics import call, part, peek
from grouser.numerics.structs import Array, Constants, Fn, Number, Rows, State, Struct, Table
from grouser.recording.sampling import Address

_FIRST_INTERVAL = 0.01  # s
_MOST_FRAMES = 3200
_MOST_POSES = 520_000  # bodies times frames
_WILD = 3.0  # times the vehicle's size: a part that is this far from the hull has run away


@dataclass(frozen=True, eq=False)
class Film:
    """The poses of all bodies through a run, laid out as `Frames` with time as the first axis."""

    times: Array
    positions: Array
    axes: Array
    loose: dict[str, list[int]]  # the other bodies, by the name of their kind


class _FrameClock(State):
    count: int
    interval: float  # s


class _FrameStore(Constants):
    addresses: Rows[Address]
    frames: Rows[Number]  # a row for each of `times`, with a column for each address
    times: Rows[Number]  # an even number of them
    clock: _FrameClock
    observe: Fn[Struct, float]  # of the observer that the camera stands in for
    observer: Struct


@kernel
def _capture_frame(store: _FrameStore, time: float) -> None:
    """Store a frame if one is due.

    When the store is full, every other frame goes. So a run of any length takes the same memory.
    """
    call(store.observe, store.observer, time)
    clock, width = store.clock, len(store.addresses)
    if time < clock.count * clock.interval - 1e-9:
        return
    if clock.count == len(store.times):
        clock.count, clock.interval = clock.count // 2, 2 * clock.interval
        for frame in range(clock.count):
            store.times[frame].value = store.times[2 * frame].value
            for column in range(width):
                store.frames[frame * width + column].value = store.frames[2 * frame * width + column].value
    row = part(store.frames, clock.count * width, width)
    for column in range(width):
        row[column].value = peek(store.addresses[column].value)
    store.times[clock.count].value = time
    clock.count += 1


class Camera:
    """A recorder of poses from time zero on.

    Its `observer` takes the place of the one given, and passes each tick on to it.
    """

    def __init__(self, model: Model, observer: dict[str, Any]) -> None:
        self._model = model
        self._tables, self._loose = moving_bodies(model)
        addresses = self._gathered(addresses_of).ravel()
        capacity = min(_MOST_FRAMES, _MOST_POSES // sum(map(len, self._tables))) // 2 * 2
        self._frames, self._times = Table(Number, capacity * len(addresses)), Table(Number, capacity)
        self._clock = Table(_FrameClock, interval=_FIRST_INTERVAL)
        store = Table(
            _FrameStore,
            addresses=Table(Address, len(addresses), value=addresses),
            frames=self._frames,
            times=self._times,
            clock=self._clock,
            **observer,
        )
        _capture_frame(store, 0.0)
        self.observer = {"observe": _capture_frame, "observer": store}

    def finish(self, end: float) -> Film:
        """Give the film up to the record's `end`, with the present state if that is where the run stopped."""
        count, now, present = self._clock.item("count"), self._model.time, self._gathered(np.asarray)
        times = np.append(self._times["value"][:count], now)
        frames = np.vstack([self._frames["value"].reshape(-1, *present.shape)[:count], present[None]])
        with np.errstate(all="ignore"):
            sizes = np.abs(frames[:, :, 0] - frames[:, :1, 0]).max(axis=(1, 2))
            is_sound = (sizes <= _WILD * sizes[0] + 1.0) & (np.abs(frames[:, :, 1:]) < 1.1).all(
                axis=(1, 2, 3)
            )
        is_kept = is_sound & (times < end + _FIRST_INTERVAL) & (np.diff(times, prepend=-1.0) > 0)
        return Film(times[is_kept], frames[is_kept, :, 0], frames[is_kept, :, 1:], self._loose)

    def _gathered(self, read: Callable[[Array], Array]) -> Array:
        """Give an array of (body, 4, 3) that holds each body's position, and then its three axes."""
        return np.vstack(
            [np.hstack([read(t["position"])[:, None], read(t["rotation"])]) for t in self._tables]
        )


def moving_bodies(model: Model) -> tuple[list[Table[Any]], dict[str, list[int]]]:
    """Give the tables of all bodies, the tree's first, and the numbers of the others by the name of their kind."""
    loose = model.running_gear.loose_bodies()
    tables = [model.tree.motions, *loose.values()]
    ends = np.cumsum([len(table) for table in tables]).tolist()
    return tables, {kind: list(range(*ends[index : index + 2])) for index, kind in enumerate(loose)}


def addresses_of(view: Array) -> Array:
    return np.asarray(view.ctypes.data + np.tensordot(view.strides, np.indices(view.shape), 1))
