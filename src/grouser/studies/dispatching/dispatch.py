"""Handing cases to workers, a few at a time, and sending each worker the files that it turns out to lack."""

import contextlib
import logging
import math
import queue
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any

from distributed import Client, Future, KilledWorker

from grouser.files.errors import InputError
from grouser.files.version import VERSION, running_code
from grouser.studies.dispatching import worker
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.dispatching.outcomes import CRASHED, Outcome, without_summary

log = logging.getLogger("grouser.sweeps")

_PIECE = 4_000_000  # bytes of a file in one message
_POLL = 0.2  # s
_COUNTING_INTERVAL = 2.0  # s between counts of the workers
_CASES_A_THREAD = 2  # one runs, and one waits so that the thread never idles
_MOST_FAILURES = 3  # of one case or one sending
_SUSPECT_DEATHS = 2
_KEPT = "The finished cases are kept; run the same command again to finish."


class Dispatcher:
    """Runs cases on a cluster, and accepts answers only from workers that run the code which checked the plan.

    `patience` is how long to wait, in s, while the cluster has no worker. Workers keep the cases' files in the
    folder `store`, which whoever named it must `clear_store`.
    """

    def __init__(
        self,
        client: Client,
        jobs: Jobs,
        cases: Iterable[int],
        patience: float = math.inf,
        store: str = "grouser",
    ) -> None:
        self._client = client
        self._jobs = jobs
        self._patience = patience
        self._store = store
        self._waiting = deque(cases)
        self._suspects: deque[int] = deque()  # cases under which workers died; each runs alone at the end
        self._alone: int | None = None
        self._running: dict[Future[Any], int] = {}
        self._returned: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._failures: Counter[int | str] = Counter()  # by case, or by worker
        self._askers: dict[int, set[str]] = {}  # by case: the workers that lacked its files
        self._checked: set[str] = set()  # the workers that are known to run this code
        self._threads: int | None = None  # of all workers, at the last count
        self._counted = -math.inf  # when they were last counted
        self._empty_since = math.inf  # when the cluster was found to have no worker

    def run(self, finish: Callable[[int, Outcome], None], interrupted: threading.Event) -> None:
        """Call `finish` once for each case, unless it is `interrupted` first."""
        try:
            while (self._waiting or self._running or self._suspects) and not interrupted.is_set():
                self._fill()
                with contextlib.suppress(queue.Empty):
                    future = self._returned.get(timeout=_POLL)
                    case = self._running.pop(future)
                    outcome = self._outcome(case, future)
                    future.release()
                    if outcome:
                        finish(case, outcome)
                    elif case not in self._suspects:
                        self._waiting.appendleft(case)
        finally:
            with contextlib.suppress(Exception):  # the cluster may be gone
                if self._client.status == "running":
                    self._client.cancel(list(self._running))

    def _fill(self) -> None:
        if self._client.status != "running":
            raise _lost_scheduler()
        try:
            self._count_workers()
            if self._suspects and not (self._waiting or self._running):
                self._alone = self._suspects.popleft()
                self._waiting.append(self._alone)
            while self._waiting and len(self._running) < _CASES_A_THREAD * (self._threads or 0):
                case = self._waiting.popleft()
                key = f"grouser-case-{uuid.uuid4().hex}"
                job = tuple(self._jobs[case])
                future = self._client.submit(worker.task(), job, self._store, key=key, priority=-case)
                self._running[future] = case
                future.add_done_callback(self._returned.put)
        except (OSError, RuntimeError) as error:
            raise _lost_scheduler() from error

    def _count_workers(self) -> None:
        """Count the workers, which may come and go, and ask each new one which code it runs."""
        now = time.monotonic()
        if self._threads and now < self._counted + _COUNTING_INTERVAL:
            return
        threads = self._client.nthreads()
        if not threads and self._threads != 0:
            self._empty_since = now
            state = "has no workers" if self._threads is None else "has lost all its workers"
            log.warning("The cluster %s; waiting for one to join. Ctrl-C keeps the finished cases.", state)
        if not threads and now >= self._empty_since + self._patience:
            raise InputError(f"all workers have died and none has restarted; check the free memory. {_KEPT}")
        self._threads = sum(threads.values())
        self._counted = now
        if new := [address for address in threads if address not in self._checked]:
            for address, code in self._client.run(running_code, workers=new, on_error="return").items():
                if isinstance(
                    code, str | ImportError | None
                ):  # anything else is from a worker that just died
                    self._check_code(address, code)
                    self._checked.add(address)

    def _check_code(self, address: str, code: str | ImportError | None) -> None:
        """Refuse a worker whose `running_code`, or the error from importing that function, shows other code."""
        if code == self._jobs.code:
            return
        if code is None:
            problem = "has had its Grouser changed since it started"
        elif isinstance(code, ImportError):
            problem = "has no Grouser, or an older one"
        else:
            problem = f"runs other code (sources {code})"
        raise InputError(
            f"the worker {address} {problem}, so nothing from it was stored; give every worker the Grouser that runs "
            f"here (version {VERSION}, sources {self._jobs.code}) and restart it. {_KEPT}"
        )

    def _outcome(self, case: int, future: "Future[Any]") -> Outcome | None:
        """Give the outcome of a case that has come back, or None if it must be handed out again."""
        try:
            answer = future.result(timeout=60)
        except Exception as error:  # such as an answer that was lost with its worker
            if self._client.status != "running":
                raise _lost_scheduler() from error
            # A worker that has just joined with other code may fail in any way, which is no fault of the case.
            self._counted = -math.inf
            with contextlib.suppress(OSError, RuntimeError):  # the next round reports a lost scheduler
                self._count_workers()
            if isinstance(error, KilledWorker):
                return self._suspect(case)
            self._failures[case] += 1
            return without_summary(CRASHED, repr(error)) if self._failures[case] >= _MOST_FAILURES else None
        self._check_code(answer["worker"], answer["code"])
        if "cannot" in answer:
            raise InputError(
                f"the worker {answer['worker']} cannot read case {case}: {answer['cannot']}\nWorkers know only "
                f"the Python code that is named as a plugin. {_KEPT}"
            )
        if "lacks" in answer:
            return self._supply(case, answer["worker"], answer["lacks"])
        self._askers.pop(case, None)
        outcome: Outcome | None = answer.get("outcome")
        return outcome

    def _suspect(self, case: int) -> Outcome | None:
        """Set a case aside to run alone, or give it up if it did. Dask blames every case that a dead worker held."""
        self._askers.pop(case, None)
        if case == self._alone:
            return without_summary(CRASHED, "each worker that ran this case died, perhaps for lack of memory")
        self._suspects.append(case)
        return None

    def _supply(self, case: int, address: str, names: list[str]) -> Outcome | None:
        """Send a worker the files that it lacks. The case has an outcome only if it is given up."""
        askers = self._askers.setdefault(case, set())
        askers.add(address)
        try:
            alive = self._client.nthreads().keys()
            # A dead worker's successor asks for the files anew, which resets Dask's own count of deaths.
            if len(askers - alive) >= _SUSPECT_DEATHS:
                return self._suspect(case)
            if address in alive:  # a call to one that has died would wait for long
                for name in self._call(address, worker.lacking, names):  # some may have arrived since
                    self._send(address, name)
        except (OSError, KeyError) as error:  # the worker died, or a disk is full
            self._failures[address] += 1
            if self._failures[address] >= _MOST_FAILURES:
                raise InputError(f"files cannot be sent to the worker {address} ({error}). {_KEPT}") from None
        return None

    def _send(self, address: str, name: str) -> None:
        item = self._jobs.inputs.by_name[name]
        with item.path.open("rb") as file:
            is_last = False
            while not is_last:
                start = file.tell()
                piece = file.read(_PIECE)
                is_last = len(piece) < _PIECE
                if not self._call(
                    address, worker.receive, name, start, piece, item.digest if is_last else None
                ):
                    raise InputError(
                        f"{item.path}: this changed while the study ran; undo the change. {_KEPT}"
                    )

    def _call(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.run(function, self._store, *arguments, workers=[address])[address]


def clear_store(client: Client, store: str) -> None:
    """Delete a study's files on every worker, which also stops its cases that still run."""
    with contextlib.suppress(Exception):  # the cluster may be gone
        if client.status == "running":
            client.run(worker.clear, store, on_error="ignore")


def _lost_scheduler() -> InputError:
    return InputError(f"the connection to the scheduler was lost. {_KEPT}")
