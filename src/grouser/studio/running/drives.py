"""The routes of drives."""

import asyncio
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, TypeAdapter
from starlette.requests import Request
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from grouser.files import library
from grouser.studio.running.journals import list_drives, save_drive
from grouser.studio.running.session import PauseOrder, Session, attach, sessions_of
from grouser.studio.server.endpoints import RequestBody, folder_of, get, jobs_of, post

_MOST_DRIVES = 3  # that are kept; one more ends the oldest that no page shows
_starting = asyncio.Lock()

_Share = Annotated[float, Field(ge=-1, le=1)]


class _DriveStart(RequestBody):
    path: str
    # These replace the scenario's keys, and start the drive anew. Without them, a drive of this path goes on.
    options: dict[Literal["tracks", "soil", "ground", "driveline"], JsonValue] | None = None


class _Stick(RequestBody):
    type: Literal["stick"]
    ahead: _Share
    left: _Share
    is_braking: bool = False


class _TopSpeed(RequestBody):
    type: Literal["top_speed"]
    speed: Annotated[float, Field(gt=0, le=60)]


class _Reset(RequestBody):
    type: Literal["reset"]


class _Save(RequestBody):
    journal: Annotated[str, Field(pattern=r"^[\w-]{1,50}$")]
    name: Annotated[str, Field(max_length=200)]


_ORDERS: TypeAdapter[RequestBody] = TypeAdapter(_Stick | PauseOrder | _TopSpeed | _Reset)


async def _start(request: Request, body: _DriveStart) -> dict[str, Any]:
    folder_of(request).resolve(body.path)
    async with _starting:
        drives = sessions_of(request, "drives")
        earlier = drives.get(body.path)
        if earlier is None or earlier.has_ended or body.options is not None:
            options = (
                body.options if body.options is not None else earlier.state["options"] if earlier else {}
            )
            others = [path for path, drive in drives.items() if path != body.path and not drive.is_watched]
            for path in [body.path, *others[: max(0, len(others) + 1 - _MOST_DRIVES)]]:
                if ended := drives.pop(path, None):
                    ended.job.kill()
            job = await jobs_of(request).start(
                "grouser.studio.running.drive_job:drive", path=body.path, options=options
            )
            drives[body.path] = Session(job, {"stage": "Starting", "options": options})
    return {kind: list(library.entries(kind)) for kind in ("soils", "drivelines", "areas")}


def _kept(request: Request) -> list[dict[str, Any]]:
    return list_drives(folder_of(request))


def _save(request: Request, body: _Save) -> dict[str, Any]:
    return save_drive(folder_of(request), body.journal, body.name)


async def _show(socket: WebSocket) -> None:
    await attach(socket, "drives", _ORDERS)


routes = [
    get("/api/drives", _kept),
    post("/api/drives/save", _save),
    post("/api/drives/start", _start),
    WebSocketRoute("/api/drives/session", _show),
]
