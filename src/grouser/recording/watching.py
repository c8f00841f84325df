"""Watching a run while it goes on, without changing it.

An onlooker divides each chunk of steps into parts, and reads the state between them. All that a run decides between
chunks is still decided at the same steps, so its results are the same bit for bit.
"""

import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Protocol

from grouser.engine.audit.energy_audit import EnergyAudit
from grouser.engine.model import Model
from grouser.engine.stepper import Divide, undivided
from grouser.recording.recorder import Recorder


class Onlooker(Protocol):
    cpu_seconds: float  # that it has taken so far, and that do not count as the run's

    def attend(self, model: Model | None, recorder: Recorder, audit: EnergyAudit) -> Divide:
        """Take note of a record that begins, and say how its chunks are divided. A rig has no model."""


_onlooker: ContextVar[Onlooker | None] = ContextVar("onlooker", default=None)


@contextlib.contextmanager
def watched_by(onlooker: Onlooker) -> Iterator[None]:
    """Show the onlooker every record that is made within this block."""
    token = _onlooker.set(onlooker)
    try:
        yield
    finally:
        _onlooker.reset(token)


def invite_onlooker(model: Model | None, recorder: Recorder, audit: EnergyAudit) -> Divide:
    onlooker = _onlooker.get()
    return onlooker.attend(model, recorder, audit) if onlooker else undivided


def unwatched_cpu_time() -> float:
    """The CPU seconds of this process, less those of the onlooker."""
    onlooker = _onlooker.get()
    return time.process_time() - (onlooker.cpu_seconds if onlooker else 0.0)
