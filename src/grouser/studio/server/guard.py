"""Admitting only the page that was opened from the printed address."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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

    The printed address has the token in its query, and the answer to it sets a cookie for the page's further
    requests. Browsers share cookies between ports, so the cookie is named after the port.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._cookie = f"grouser-{port}"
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
                if self._is_token(connection.query_params.get("token")):
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("set-cookie", cookie)
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def _problem_with(self, connection: HTTPConnection) -> str | None:
        host = connection.headers.get("host")
        if host not in self._hosts:
            return "The studio answers only at the address that it printed."
        if connection.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The studio does not answer other pages."
        if self._is_token(connection.query_params.get("token")) or has_pass(connection):
            return None
        # A page on another port is of the same site, so the browser sends the cookie with its requests too.
        is_own = connection.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if is_own and self._is_token(connection.cookies.get(self._cookie)):
            return None
        return "Open the whole address that 'grouser studio' printed, with its token."

    def _is_token(self, text: str | None) -> bool:
        return text is not None and hmac.compare_digest(text.encode(errors="replace"), self._token.encode())
