"""The workers of one study, which start with its first batch of cases and stay for the later ones."""

import contextlib
import math
import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grouser.files import limits
from grouser.files.errors import InputError, shown
from grouser.recording.running import interruptions
from grouser.scenario.run import Progress
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.dispatching.outcomes import Outcome


@dataclass(frozen=True)
class Cluster:
    """Where cases run: in so many local processes, or on the Dask cluster at an address."""

    workers: int | None = None
    scheduler: str | None = None
    plugins: Sequence[Path] = ()

    def __post_init__(self) -> None:
        _check_choice(self.workers, self.scheduler)


def plugin_paths(plugins: str | Path | Sequence[str | Path]) -> list[Path]:
    return [Path(path) for path in ([plugins] if isinstance(plugins, str | Path) else plugins)]


def _check_choice(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("--workers has no effect with --scheduler, whose cluster has its own; remove one")
    if workers is not None and not (type(workers) is int and 1 <= workers <= limits.SWEEP_WORKERS):
        raise InputError(f"--workers {shown(workers)}: give a whole number from 1 to {limits.SWEEP_WORKERS}")
    if scheduler is not None and not re.fullmatch(
        r"((tcp|tls|wss?)://)?[\w.\-\[\]:]+:\d{1,5}/?", str(scheduler)
    ):
        raise InputError(f"--scheduler {shown(scheduler)}: give its address, as in tcp://10.0.0.5:8786")


class WorkerPool:
    """Runs batches of cases. Workers stay until `stack` closes, and keep the files that they were sent."""

    def __init__(self, cluster: Cluster, stack: contextlib.ExitStack, progress: Progress) -> None:
        self._cluster, self._stack, self._progress = cluster, stack, progress
        self._store = f"grouser-{uuid.uuid4().hex}"
        self._client: Any = None

    def run(
        self, jobs: Jobs, cases: Sequence[int], finish: Callable[[int, Outcome], None], widest: int = 0
    ) -> bool:
        """Call `finish` for each case as it ends, and tell whether Ctrl-C came first.

        No more local workers start than the first batch has cases, or than `widest`, if later batches are larger.
        """
        # Dask is slow to import, and a study whose cases are all stored does not need it.
        from grouser.studies.dispatching.cluster import LOCAL_PATIENCE, local_client, remote_client
        from grouser.studies.dispatching.dispatch import Dispatcher, clear_store

        workers, scheduler = self._cluster.workers, self._cluster.scheduler
        with interruptions() as interrupted:
            if self._client is None:
                self._progress("Starting workers", None)
                self._client = self._stack.enter_context(
                    remote_client(scheduler) if scheduler else local_client(workers, max(widest, len(cases)))
                )
                self._stack.callback(clear_store, self._client, self._store)
            patience = math.inf if scheduler else LOCAL_PATIENCE
            Dispatcher(self._client, jobs, cases, patience, self._store).run(finish, interrupted)
        return interrupted.is_set()
