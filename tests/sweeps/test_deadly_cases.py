"""Workers that die. The cluster is a stand-in, since real workers take seconds to restart."""

import logging
import threading
from concurrent.futures import Future

import pytest
from distributed import KilledWorker

from grouser import InputError
from grouser.files.version import running_code
from grouser.studies.dispatching import dispatch
from grouser.studies.dispatching.dispatch import Dispatcher

DEADLY = 2


class Numbers:
    code = "ours"

    def __getitem__(self, case):
        return (case,)


class Restarting:
    """One worker, which is replaced when it dies. Jobs are just their numbers."""

    status = "running"

    def __init__(self, has_files):
        self._has_files, self._supplied, self.deaths = has_files, set(), 0

    def nthreads(self):
        return {f"worker {self.deaths}": 1}

    def run(self, function, *arguments, workers=(), on_error=None):
        if function is running_code:
            return dict.fromkeys(workers, Numbers.code)
        self._supplied.update(workers)
        return dict.fromkeys(workers, ())

    def cancel(self, futures):
        pass

    def submit(self, function, job, store, **options):
        (case,) = job
        assert self.deaths < 20, "the sweep would never end"
        future = Future()
        future.release = lambda: None
        if case == DEADLY and self._is_ready():
            self.deaths += 1
        sender = {"worker": f"worker {self.deaths}", "code": Numbers.code}
        if not self._is_ready():
            future.set_result(sender | {"lacks": ["road.csv"]})
        elif case == DEADLY:
            future.set_exception(KilledWorker("case", None, 0))
        else:
            future.set_result(sender | {"outcome": {"status": "ok"}})
        return future

    def _is_ready(self):
        return not self._has_files or f"worker {self.deaths}" in self._supplied


@pytest.mark.parametrize("has_files", [False, True])
def test_it_is_given_up_and_the_others_finish(has_files):
    finished = []
    dispatcher = Dispatcher(Restarting(has_files), Numbers(), [1, 2, 3, 4])
    dispatcher.run(lambda case, outcome: finished.append((case, outcome["status"])), threading.Event())
    assert sorted(finished) == [(1, "ok"), (2, "crashed"), (3, "ok"), (4, "ok")]


class Vanishing(Restarting):
    """Its worker is missing from the second count on, for so many counts."""

    def __init__(self, counts_without):
        super().__init__(has_files=False)
        self._counts = iter([1, *[0] * counts_without])

    def nthreads(self):
        return super().nthreads() if next(self._counts, 1) else {}


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(dispatch, "_COUNTING_INTERVAL", 0.0)
    monkeypatch.setattr(dispatch, "_POLL", 0.001)
    monkeypatch.setattr(logging.getLogger("grouser"), "propagate", True)


def test_a_cluster_that_loses_all_its_workers_says_so_once_and_goes_on_with_the_next(hurried, caplog):
    finished = []
    Dispatcher(Vanishing(5), Numbers(), [3, 4, 5, 6]).run(
        lambda case, _: finished.append(case), threading.Event()
    )
    assert caplog.text.count("The cluster has lost all its workers") == 1
    assert sorted(finished) == [3, 4, 5, 6]


def test_a_local_cluster_whose_workers_never_return_is_given_up(hurried):
    with pytest.raises(InputError, match=r"all workers have died.*finished cases are kept"):
        Dispatcher(Vanishing(1000), Numbers(), [3, 4, 5, 6], patience=0.0).run(print, threading.Event())
