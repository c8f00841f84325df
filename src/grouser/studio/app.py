"""The routes of all subjects behind one guard, and the server that runs them."""

import contextlib
import os
import secrets
import signal
import socket
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from grouser.files import library, limits
from grouser.files.confinement import confined
from grouser.files.errors import InputError, Refusal
from grouser.studio.browsing import routes as browsing
from grouser.studio.editing import routes as editing
from grouser.studio.jobs.jobs import JobPool
from grouser.studio.maps import sockets as maps
from grouser.studio.running import drives, runs
from grouser.studio.server import pages, showing
from grouser.studio.server.endpoints import answer_error
from grouser.studio.server.folder import Folder
from grouser.studio.server.guard import ADDRESS, Guard
from grouser.studio.wizard import routes as wizard

_USUAL_PORT = 8642
_ROUTES = [
    *maps.routes,
    *pages.routes,
    *editing.routes,
    *browsing.routes,
    *wizard.routes,
    *showing.routes,
    *runs.routes,
    *drives.routes,
]


def serve(root: Path, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve the folder until Ctrl-C. `announce` is given the address as soon as it can be opened."""
    if not root.is_dir():
        problem = "this is not a folder" if root.exists() else "there is no such folder"
        raise InputError(f"{root}: {problem}; make the folder first, or name another")
    folder, token = Folder(root), secrets.token_urlsafe(24)
    _anchor_settings()
    shelves = {shelf for kind in library.KINDS for shelf in library.search_path(kind)}
    with _listening(port) as listener, confined(folder.root, shelves):
        port = listener.getsockname()[1]
        os.chdir(folder.root)
        app = _application(folder, lambda: announce(f"http://{ADDRESS}:{port}/?token={token}"))
        config = uvicorn.Config(
            Guard(app, port, token),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            lifespan="on",
            ws_max_size=limits.STUDIO_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        # The server ends in order and then repeats the signal, which should still let the scratch folder go.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        uvicorn.Server(config).run([listener])


def _anchor_settings() -> None:
    """The studio moves into its folder, where a relative path in the environment would mean another place."""
    for name in ("GROUSER_PATH", "GROUSER_CACHE"):
        if places := [
            Path(place).absolute() for place in os.environ.get(name, "").split(os.pathsep) if place
        ]:
            os.environ[name] = os.pathsep.join(map(str, places))


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((ADDRESS, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        reason = os.strerror(error.errno or 0)
        raise InputError(f"--port {port}: {reason}; give another port, or leave the option out") from None


def _application(folder: Folder, on_start: Callable[[], None]) -> Starlette:
    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        app.state.folder, app.state.jobs = folder, JobPool()
        on_start()
        try:
            yield
        finally:
            await app.state.jobs.close()

    handlers = dict.fromkeys((InputError, Refusal, OSError, Exception), answer_error)
    return Starlette(routes=_ROUTES, exception_handlers=handlers, lifespan=lifespan)
