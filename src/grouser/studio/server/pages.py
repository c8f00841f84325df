"""The page's own files, and the socket by which it knows that the server is there."""

import importlib.util
import mimetypes
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from grouser.studio.server.endpoints import get, jobs_of

WEB = Path(__file__).parents[1] / "web"
_RENDERER = Path(__file__).parents[2] / "results" / "renderer"

# Windows takes these from its registry, where other programs change them.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


def is_of_the_page(address: str) -> bool:
    """Whether an address is of the page's own code, which is the same for everyone."""
    return address in ("/", "/plotly.js") or address.startswith(("/studio/web/", "/results/renderer/"))


def _page(request: Request) -> Response:
    return FileResponse(WEB / "index.html")


def _plotly(request: Request) -> Response:
    package = importlib.util.find_spec("plotly")
    assert package is not None and package.origin is not None
    return FileResponse(Path(package.origin).parent / "package_data" / "plotly.min.js")


async def _presence(socket: WebSocket) -> None:
    await socket.accept()
    jobs_of(socket).warm()
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


# The addresses follow the package's folders, so that a module's relative imports also hold for the type checker.
routes = [
    get("/", _page),
    get("/plotly.js", _plotly),
    Mount("/studio/web", StaticFiles(directory=WEB)),
    Mount("/results/renderer", StaticFiles(directory=_RENDERER)),
    WebSocketRoute("/api/presence", _presence),
]
