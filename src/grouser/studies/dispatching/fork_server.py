"""Starting quickly: one process imports all that a worker needs while the plan is checked, and workers fork from it.

This changes the whole process, so it is for the command and not for `grouser.sweep`. It imports nothing heavy.
"""

import contextlib
import gc
import multiprocessing
import os
import sys
from collections.abc import Iterator

_start_method = "spawn"


def start_method() -> str:
    """Name the method by which `multiprocessing` is to start workers."""
    return _start_method


def start_fork_server() -> None:
    """Start the server without waiting for it. Outside Linux forking is unsafe or missing, so nothing is started."""
    global _start_method
    if sys.platform != "linux":
        return
    from multiprocessing import forkserver

    multiprocessing.set_forkserver_preload(["grouser.studies.dispatching.preloading"])
    # The server must find the modules that this process finds, and none in the working folder instead.
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    previous = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        with contextlib.suppress(OSError):  # such as a temporary folder whose path is too long for a socket
            forkserver.ensure_running()
            _start_method = "forkserver"
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(previous)


@contextlib.contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Keep the garbage collector from the objects that imports make, which saves a third of the imports' time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
