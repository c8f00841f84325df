"""A job that lasts as long as a page's socket."""

import asyncio
import contextlib
import json

from starlette.websockets import WebSocket, WebSocketDisconnect

from grouser.studio.jobs.jobs import JobProcess


async def relay(socket: WebSocket, job: JobProcess) -> None:
    """Pass messages both ways on an accepted socket. The page cancels with {"type": "cancel"}, or by leaving."""
    listening = asyncio.ensure_future(_listen(socket, job))
    try:
        async for message in job.messages():
            with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # The page has left.
                await (
                    socket.send_bytes(message) if isinstance(message, bytes) else socket.send_json(message)
                )
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            await socket.close()
    finally:
        listening.cancel()


async def _listen(socket: WebSocket, job: JobProcess) -> None:
    with contextlib.suppress(WebSocketDisconnect, ValueError, KeyError, TypeError, RecursionError):
        while True:
            message = dict(json.loads(await socket.receive_text()))
            if message.get("type") == "cancel":
                job.cancel()
            else:
                job.send(message)
    job.cancel()
