"""Reaching workers: a local Dask cluster on loopback, or a scheduler that runs already."""

import contextlib
import logging
import os
import sys
import tempfile
import types
from collections.abc import Iterator

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from grouser.files.errors import InputError
from grouser.studies.dispatching.fork_server import start_method

LOCAL_PATIENCE = 120.0  # s without a worker. Dask restarts a local one within seconds, and no other will join

_LOOPBACK = "127.0.0.1"
_CONNECTING = 10.0  # s
_LOCAL_SETTINGS = {
    # Dask starts an HTTP server even with no dashboard; these leave it nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 1,
    # Nobody looks at Dask's measurements of itself, which take time from the cases.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask keeps these logs of tasks and events, which would grow with the study.
    "distributed.admin.low-level-log-length": 100,
    "distributed.admin.log-length": 100,
    "distributed.diagnostics.computations.max-history": 1,
}


@contextlib.contextmanager
def local_client(workers: int | None, cases: int) -> Iterator[Client]:
    with (
        dask.config.set(_LOCAL_SETTINGS | {"distributed.worker.multiprocessing-method": start_method()}),
        _main_module_hidden(),
        tempfile.TemporaryDirectory(prefix="grouser-", ignore_cleanup_errors=True) as scratch,
        LocalCluster(
            n_workers=min(workers or CPU_COUNT, cases),
            threads_per_worker=1,
            processes=True,
            host=_LOOPBACK,
            scheduler_port=0,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,  # Dask would pause a worker for good that holds over its share
            local_directory=scratch,
            silence_logs=logging.CRITICAL + 1,
            preload=[__name__],
            env={"OPENBLAS_NUM_THREADS": "1"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def dask_setup(worker: object) -> None:
    """Leave Ctrl-C and standard output to the study's own process. Dask calls this in each local worker."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)


@contextlib.contextmanager
def remote_client(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers there ({error}); check the address, or leave "
            "it out to run on this machine"
        ) from None
    with client:
        yield client


@contextlib.contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Hide the caller's script from new processes. They would import it, and an unguarded one would run again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
