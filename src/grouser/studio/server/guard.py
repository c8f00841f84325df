"""Admitting only the page that was opened from the printed address."""

import hmac
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grouser.studio.server.pages import is_of_the_page
from grouser.studio.server.showing import has_pass

ADDRESS = "127.0.0.1"

# Plotly styles its plots inline. Scripts come from the server alone.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


class Guard:
    """Checks the host, the origin and the token of every request and socket.

    The token is in the query, as in the printed address, or in the header `Authorization: Bearer`. A browser adds
    neither when it loads the page's modules, so the printed address also sets a cookie. Browsers send cookies to all
    ports of a host, where another user's server may listen. So the cookie has a secret of its own, which opens only the
    page's code.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._cookie, self._cookie_secret = f"grouser-{port}", secrets.token_urlsafe(24)
        self._hosts = {f"{ADDRESS}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        if problem := self._problem_with(connection):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close"})  # The handshake is answered with status 403.
            else:
                await PlainTextResponse(problem, 403, _HEADERS)(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if scope["path"] == "/" and "token" in connection.query_params:
                    cookie = f"{self._cookie}={self._cookie_secret}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("set-cookie", cookie)
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def _problem_with(self, connection: HTTPConnection) -> str | None:
        host = connection.headers.get("host")
        if host not in self._hosts:
            return "The studio answers only at the address that it printed."
        if connection.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The studio does not answer other pages."
        if self._is_admitted(connection):
            return None
        return "Open the whole address that 'grouser studio' printed, with its token."

    def _is_admitted(self, connection: HTTPConnection) -> bool:
        """A wrong token is refused whatever else comes with it, or the page would keep it in place of the right one."""
        bearer = connection.headers.get("authorization", "").removeprefix("Bearer ")
        if "token" in connection.query_params or bearer:
            return _are_same(connection.query_params.get("token", bearer), self._token)
        if is_of_the_page(connection.scope["path"]):
            return _are_same(connection.cookies.get(self._cookie, ""), self._cookie_secret)
        return has_pass(connection)


def _are_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
