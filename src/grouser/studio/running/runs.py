"""The routes of runs: starting one, showing it, and what is known of those that have ended."""

import functools
import hashlib
import itertools
import time
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter
from starlette.requests import Request
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from grouser.files import library
from grouser.files.errors import InputError
from grouser.studio.browsing.listing import list_folder
from grouser.studio.running.request import RunRequest, as_argument, command_line, read_origin
from grouser.studio.running.session import PauseOrder, Session, attach, sessions_of
from grouser.studio.server.endpoints import RequestBody, folder_of, get, jobs_of, post
from grouser.studio.server.folder import OWN, Missing

_JOBS = "grouser.studio.running.run_job"
_MOST_RUNNING = 8
_KEPT_COMPARISONS = 4

_Pace = Annotated[float, Field(ge=0.01, le=100)] | None  # times real time; None is as fast as it goes


class _RunStart(RunRequest):
    pace: _Pace = None
    is_paused: bool = False


class _Run(RequestBody):
    path: str


class _Runs(RequestBody):
    paths: Annotated[list[str], Field(min_length=2)]


class _SetPace(RequestBody):
    type: Literal["pace"]
    pace: _Pace


class _Cancel(RequestBody):
    type: Literal["cancel"]


_ORDERS: TypeAdapter[RequestBody] = TypeAdapter(PauseOrder | _SetPace | _Cancel)
_taken: set[str] = set()  # the folders given to runs, which exist only once those have ended


async def _start(request: Request, body: _RunStart) -> dict[str, str]:
    folder, sessions = folder_of(request), sessions_of(request, "runs")
    folder.resolve(body.path)
    asked = RunRequest(path=body.path, trial=body.trial, options=body.options)
    command = asked.command()
    if sum(not session.has_ended for session in sessions.values()) >= _MOST_RUNNING:
        raise InputError(f"{_MOST_RUNNING} runs are going on already; wait for one, or cancel it under Runs")
    title = "-".join(filter(None, (PurePosixPath(body.path).stem[:40], (body.trial or "")[:20])))
    stem = (
        "runs/"
        + "".join(c if c.isalnum() else "-" for c in title).strip("-")
        + time.strftime("-%Y%m%d-%H%M%S")
    )
    names = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
    path = next(name for name in names if name not in _taken and not folder.resolve(name).exists())
    _taken.add(path)
    held = {"pace": body.pace, "is_paused": body.is_paused}
    job = await jobs_of(request).start(f"{_JOBS}:run", request=asked.model_dump(), folder=path, **held)
    job.winds_up = True
    state = {"stage": "Starting", "command": command, "request": asked.model_dump()}
    sessions[path] = Session(job, state | {"pace": body.pace, "is_held": body.is_paused})
    return {"path": path, "command": command}


def _described(request: Request, path: str) -> dict[str, Any]:
    place = folder_of(request).resolve(path)
    if not (place / "summary.json").is_file():
        raise Missing(
            f"{path}: there is no such run; it was moved, or it ended before it had recorded anything"
        )
    modified, origin = (place / "summary.json").stat().st_mtime, read_origin(place)
    return _overview(Path(path), modified) | {
        "path": path,
        "modified": modified,
        "request": origin and origin.model_dump(),
        "command": command_line("run", as_argument(path)),
        "has_replay": (place / "replay.html").is_file(),
    }


@functools.lru_cache(maxsize=4096)
def _overview(folder: Path, modified: float) -> dict[str, Any]:
    from grouser.results.overview import overview_of

    return overview_of(folder)


async def _going(request: Request) -> list[dict[str, Any]]:
    sessions = sessions_of(request, "runs")
    return [{"path": path, **session.state} for path, session in sessions.items() if not session.has_ended]


def _listed(request: Request) -> list[dict[str, Any]]:
    """Every run folder, the newest first. One that cannot be read has a `problem`."""
    found = []
    for run in list_folder(folder_of(request))["runs"]:
        try:
            found.append(_described(request, run["path"]))
        except (InputError, OSError) as error:
            found.append(run | {"problem": str(error)})
    return found


def _rigs(request: Request) -> list[str]:
    return list(library.entries("rigs"))


async def _has_session(request: Request, query: _Run) -> bool:
    return query.path in sessions_of(request, "runs")


def _describe(request: Request, query: _Run) -> dict[str, Any]:
    return _described(request, query.path)


async def _replay(request: Request, body: _Run) -> None:
    folder_of(request).resolve(body.path)
    await jobs_of(request).call(f"{_JOBS}:replay", folder=body.path)


async def _compare(request: Request, body: _Runs) -> dict[str, str]:
    folder = folder_of(request)
    for path in body.paths:
        folder.resolve(path)
    page = f"{OWN}/comparisons/{hashlib.sha256(repr(body.paths).encode()).hexdigest()[:16]}.html"
    earlier = sorted(folder.resolve(page).parent.glob("*.html"), key=lambda path: path.lstat().st_mtime)
    for stale in earlier[:-_KEPT_COMPARISONS]:
        stale.unlink(missing_ok=True)
    await jobs_of(request).call(f"{_JOBS}:compare", folders=body.paths, out=page)
    return {"page": page, "command": command_line("report", *map(as_argument, body.paths))}


async def _show(socket: WebSocket) -> None:
    await attach(socket, "runs", _ORDERS)


routes = [
    get("/api/runs", _listed),
    get("/api/runs/rigs", _rigs),
    get("/api/runs/going", _going),
    get("/api/runs/has-session", _has_session),
    get("/api/runs/describe", _describe),
    post("/api/runs/start", _start),
    post("/api/runs/replay", _replay),
    post("/api/runs/compare", _compare),
    WebSocketRoute("/api/runs/session", _show),
]
