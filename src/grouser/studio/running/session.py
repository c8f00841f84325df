"""A job that outlives the pages that show it."""

import asyncio
import contextlib
import itertools
import json
from typing import Any, Literal

from pydantic import TypeAdapter
from starlette.requests import HTTPConnection
from starlette.websockets import WebSocket, WebSocketDisconnect

from grouser.studio.jobs.jobs import JobProcess
from grouser.studio.running.posts import packed_post, split_posts
from grouser.studio.server.endpoints import RequestBody

_UNCONFIRMED = 4  # messages that may be on their way to a page
_KEPT_ENDED = 6  # sessions whose last picture, or whose error, can still be shown
_OPENINGS = (
    "channels",
    "drive",
)  # the keys of posts that begin an attempt or a drive, and void all earlier ones


class PauseOrder(RequestBody):
    type: Literal["pause"]
    is_paused: bool


class Session:
    """The server keeps only the newest post under each key, and sends a page those that it has not seen whenever the
    page is ready. So a slow page skips frames and never holds the job up, and a new page starts with all there is.

    `state` is the post of that name. The job changes it with {"type": "state", ...}, and its last message becomes
    `state["ending"]`.
    """

    def __init__(self, job: JobProcess, state: dict[str, Any]) -> None:
        self.job, self.state = job, {"ending": None}
        self._posts: dict[str, tuple[int, bytes]] = {}  # with their numbers, the oldest first
        self._numbers = itertools.count(1)
        self._pages: set[asyncio.Event] = set()
        self._change(state)
        self._hearing = asyncio.ensure_future(self._hear())

    @property
    def has_ended(self) -> bool:
        return self.state["ending"] is not None

    @property
    def is_watched(self) -> bool:
        return bool(self._pages)

    async def _hear(self) -> None:
        async for message in self.job.messages():
            if isinstance(message, bytes):
                for key, value, data in split_posts(message):
                    if key in _OPENINGS:
                        self._posts = {"state": self._posts["state"]}
                    self._post(key, None if value is None else data)
            elif message["type"] == "state":
                self._change({name: value for name, value in message.items() if name != "type"})
            else:
                self._change({"ending": message})

    def _change(self, changes: dict[str, Any]) -> None:
        self.state |= changes
        self._post("state", packed_post("state", self.state))

    def _post(self, key: str, data: bytes | None) -> None:
        self._posts.pop(key, None)
        if data is not None:
            self._posts[key] = next(self._numbers), data
        for news in self._pages:
            news.set()

    async def show(self, socket: WebSocket, orders: TypeAdapter[RequestBody]) -> None:
        """Serve a page on an accepted socket until it leaves. It answers each message with {"type": "seen"}.

        Its `orders` go to the job. Any other message ends the connection.
        """
        news, credit = asyncio.Event(), asyncio.Semaphore(_UNCONFIRMED)
        sending = asyncio.ensure_future(self._send(socket, news, credit))
        self._pages.add(news)
        self.job.send({"type": "pages", "count": len(self._pages)})
        try:
            with contextlib.suppress(WebSocketDisconnect, ValueError, KeyError, TypeError, RecursionError):
                while True:
                    message = dict(json.loads(await socket.receive_text()))
                    if message["type"] == "seen":
                        credit.release()
                    elif message["type"] == "kill":
                        self.job.kill()
                    else:
                        self.job.send(orders.validate_python(message).model_dump())
        finally:
            sending.cancel()
            self._pages.discard(news)
            self.job.send({"type": "pages", "count": len(self._pages)})

    async def _send(self, socket: WebSocket, news: asyncio.Event, credit: asyncio.Semaphore) -> None:
        seen = 0
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # The page has left.
            while await credit.acquire():
                while not (unseen := [post for post in self._posts.values() if post[0] > seen]):
                    news.clear()
                    await news.wait()
                seen = unseen[-1][0]
                await socket.send_bytes(b"".join(data for _, data in unseen))


async def attach(socket: WebSocket, kind: str, orders: TypeAdapter[RequestBody]) -> None:
    """Show the session whose name is the `path` in the socket's address, or close the socket if there is none."""
    await socket.accept()
    if session := sessions_of(socket, kind).get(socket.query_params.get("path", "")):
        await session.show(socket, orders)
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):
        await socket.close()


def sessions_of(connection: HTTPConnection, kind: str) -> dict[str, Session]:
    """The server's sessions of one kind, by name and the oldest first. Those that ended long ago are forgotten."""
    state = connection.app.state
    if not hasattr(state, "sessions"):
        state.sessions = {}
    sessions: dict[str, Session] = state.sessions.setdefault(kind, {})
    for name in [name for name, session in sessions.items() if session.has_ended][:-_KEPT_ENDED]:
        del sessions[name]
    return sessions
