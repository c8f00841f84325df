"""The sockets of a scenario's map. Each has a job of its own."""

import contextlib

from pydantic import ValidationError
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from grouser.files.documents import Document
from grouser.files.errors import InputError
from grouser.studio.jobs.relay import relay
from grouser.studio.server.endpoints import RequestBody, folder_of, jobs_of


class _Order(RequestBody):
    keys: Document
    out: str


async def _survey(socket: WebSocket) -> None:
    await socket.accept()
    jobs = jobs_of(socket)
    job = await jobs.start("grouser.studio.maps.surveyor:survey")
    jobs.warm()  # A run is likely to follow.
    await relay(socket, job)


async def _make_map(socket: WebSocket) -> None:
    """The first message is the order that the survey gave."""
    await socket.accept()
    with contextlib.suppress(WebSocketDisconnect):
        try:
            order = _Order.model_validate_json(await socket.receive_text())
            folder_of(socket).resolve(order.out)
        except (InputError, ValidationError) as error:
            await socket.send_json({"type": "error", "message": str(error), "crashed": False})
            await socket.close()
            return
        await relay(
            socket, await jobs_of(socket).start("grouser.studio.maps.mobility:make_for", **order.model_dump())
        )


routes = [WebSocketRoute("/api/maps/survey", _survey), WebSocketRoute("/api/maps/mobility", _make_map)]
