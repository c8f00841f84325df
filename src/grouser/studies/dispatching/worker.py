"""What runs on a worker. Each study has a folder there, its `store`, which the files of its cases are sent to."""

import contextlib
import functools
import shutil
import threading
import traceback
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from grouser.files.errors import InputError
from grouser.scenario.plugins import load_plugins
from grouser.studies.dispatching.inputs import file_digest
from grouser.studies.dispatching.outcomes import CRASHED, Outcome, without_summary

if TYPE_CHECKING:
    from grouser.scenario.run import Run

_loading = threading.Lock()


class Job(NamedTuple):
    """All that a worker needs to know of a case. Files are named as `Inputs` names them."""

    scenario: str  # TOML, as in a run folder
    needs: list[str]
    plugins: list[str]
    channels: Sequence[str] = ()  # whose series are wanted


class _Abandoned(Exception):
    """The study has ended, so that nobody waits for this case."""


def task() -> Callable[[tuple[Any, ...], str], dict[str, Any]]:
    """Make the function that Dask runs for a job, given as a plain tuple.

    Each answer names the `worker`, and the `code` that it was running when the case ended. The function is nested so
    that Dask sends it whole: a worker dies, without a word, of a task that names a module which it lacks.
    """

    def run(job: tuple[Any, ...], store: str) -> dict[str, Any]:
        from distributed import get_worker

        worker = get_worker()
        try:
            from grouser.files.version import running_code
            from grouser.studies.dispatching.worker import Job, run_job
        except ImportError as error:
            return {"worker": worker.address, "code": error}
        return run_job(Job(*job), store, worker) | {"worker": worker.address, "code": running_code()}

    return run


def run_job(job: Job, store: str, worker: Any) -> dict[str, Any]:
    """Give the case's `outcome`, the files that this worker `lacks`, or why it `cannot` run the plan."""
    folder = _folder(worker, store)
    folder.mkdir(exist_ok=True)
    if lacks := lacking(store, job.needs, worker):
        return {"lacks": lacks}
    try:
        return {"outcome": _outcome(job, folder)}
    except InputError as error:  # the plan was valid where it was read, so the fault is this worker's
        return {"cannot": str(error).replace(f"{folder}/", "")}
    except _Abandoned:
        return {}
    except Exception:
        return {"outcome": without_summary(CRASHED, traceback.format_exc().rstrip())}


def _outcome(job: Job, folder: Path) -> Outcome:
    def check_wanted(stage: str, share: float | None) -> None:
        if not folder.is_dir():
            raise _Abandoned

    with _loading:
        # The engine is slow to import, and a worker that only receives files does not need it yet.
        from grouser.scenario.run import read_run, resolved, run_scenario

        _load_once(*(folder / name for name in job.plugins))
    path = folder / f"{uuid.uuid4().hex}.toml"
    path.write_text(job.scenario, encoding="utf-8")
    try:
        scenario = read_run(path, None, [])
    finally:
        path.unlink(missing_ok=True)
    try:
        finished = run_scenario(scenario, check_wanted)
    except InputError as error:  # such as a tension that only settling shows to be out of reach
        resolved(scenario)  # raises if it is rather that this worker cannot build the model
        return without_summary(
            "failed", str(error).replace(str(path), "the scenario").replace(f"{folder}/", "")
        )
    outcome = outcome_of(finished, job.channels)
    outcome["reason"] = outcome["reason"].replace(f"{folder}/", "")
    return outcome


def outcome_of(finished: "Run", channels: Sequence[str] = ()) -> Outcome:
    from grouser.scenario.run import series_of, units_of

    summary = finished.summary
    reason = summary["stop"]["reason"] if summary["stop"] else ""
    outcome = Outcome(status=summary["status"], reason=reason, summary=summary, units=units_of(finished))
    if channels:
        outcome["series"] = series_of(finished, ["time", *channels])
    return outcome


@functools.lru_cache(maxsize=1)
def _load_once(*plugins: Path) -> None:
    load_plugins(plugins)


def lacking(store: str, names: list[str], dask_worker: Any) -> list[str]:
    return [name for name in names if not (_folder(dask_worker, store) / name).is_file()]


def receive(store: str, name: str, start: int, piece: bytes, digest: str | None, dask_worker: Any) -> bool:
    """Add a piece to a file. `digest` comes with the last, and the file then appears only if it matches."""
    path = _folder(dask_worker, store) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _folder(dask_worker, store) / "arriving"
    with partial.open("ab" if start else "wb") as file:
        file.write(piece)
    if digest and file_digest(partial) != digest:
        return False
    if digest:
        partial.replace(path)
    return True


def clear(store: str, dask_worker: Any) -> None:
    """Delete the study's folder on this worker, which also stops its cases that still run here."""
    with contextlib.suppress(OSError):
        shutil.rmtree(_folder(dask_worker, store))


def _folder(worker: Any, store: str) -> Path:
    return Path(worker.local_directory, store)
