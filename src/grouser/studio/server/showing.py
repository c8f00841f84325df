"""Showing the folder's files, such as reports. Anyone may have written them, so they run in a sandbox.

A sandboxed page has no origin, so the browser sends no cookie when it follows a link, as from a report to its replay.
Its address therefore holds a pass, which opens the files of its own folder for viewing, and nothing else.
"""

import hashlib
import hmac
import secrets
from pathlib import PurePosixPath
from urllib.parse import quote

from starlette.requests import HTTPConnection, Request
from starlette.responses import FileResponse, RedirectResponse, Response

from grouser.studio.server.endpoints import folder_of, get
from grouser.studio.server.folder import Missing

_SECRET = secrets.token_bytes(32)
_SANDBOX = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'unsafe-inline'; img-src data: blob:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def has_pass(connection: HTTPConnection) -> bool:
    parts = connection.scope["path"].split("/", 3)
    if len(parts) < 4 or parts[1] != "shown":
        return False
    return hmac.compare_digest(parts[2].encode(errors="replace"), _pass_for(parts[3]).encode())


def _pass_for(name: str) -> str:
    folder = str(PurePosixPath(name).parent).encode(errors="replace")
    return hmac.new(_SECRET, folder, hashlib.sha256).hexdigest()[:32]


def _lead_to_file(request: Request) -> Response:
    name = request.path_params["name"]
    folder_of(request).resolve(name)
    return RedirectResponse(f"/shown/{_pass_for(name)}/{quote(name)}")


def _show(request: Request) -> Response:
    name = request.path_params["name"]
    path = folder_of(request).resolve(name)
    if not path.is_file() or "\\" in name:
        raise Missing(f"{name}: there is no such file; it may have been moved or deleted")
    return FileResponse(path, headers={"content-security-policy": _SANDBOX, "referrer-policy": "no-referrer"})


routes = [get("/files/{name:path}", _lead_to_file), get("/shown/{pass}/{name:path}", _show)]
