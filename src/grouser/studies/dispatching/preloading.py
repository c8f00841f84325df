"""The work that the fork server does once for all workers. Nothing else imports this file."""

import contextlib
import importlib
import signal

from grouser.studies.dispatching.fork_server import garbage_collection_paused

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the study

# A fault is left for the study to meet and report.
with garbage_collection_paused(), contextlib.suppress(Exception):
    for module in (
        "grouser.studies.dispatching.cluster",
        "grouser.studies.dispatching.jobs",
        "pandas",
    ):
        importlib.import_module(module)
