"""A studio's server as the command starts it, with a plain client and a page in Chromium."""

import contextlib
import http.client
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

_PATIENCE = 180  # s; only a failure waits this long


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    data: bytes

    @property
    def json(self):
        return json.loads(self.data)


class Studio:
    def __init__(self, folder, process, url):
        self.folder, self.process, self.url = Path(folder), process, url
        self.port, self.token = urlsplit(url).port, parse_qs(urlsplit(url).query)["token"][0]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.credentials = {"Authorization": f"Bearer {self.token}"}

    def request(self, method, path, data=None, headers=None):
        """Send the path as it is written. Without `headers`, the request has the token."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, _PATIENCE)) as connection:
            connection.request(method, path, data, self.credentials if headers is None else headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, address, /, **query):
        return self.request("GET", f"{address}?{urlencode(query)}" if query else address)

    def post(self, address, /, **body):
        return self.request("POST", address, json.dumps(body))

    def socket(self, address, headers=None):
        from websockets.sync.client import connect

        headers = self.credentials if headers is None else headers
        return connect(
            f"ws://127.0.0.1:{self.port}{address}", additional_headers=headers, proxy=None, max_size=None
        )


@contextlib.contextmanager
def serving(folder, port=0):
    command = [sys.executable, "-m", "grouser", "studio", folder, "--port", port, "--no-browser", "--json"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        try:
            yield Studio(folder, process, json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()


@contextlib.contextmanager
def visiting(browser, studio, place="", width=1280, height=720, patience=_PATIENCE):
    """The studio's page at `place`, such as "#/new". It fails on any error in its console, and on any request to
    another host. A test that provokes an error takes it out of `page.troubles`."""
    viewport = {"width": width, "height": height}
    with browser.new_context(viewport=viewport, reduced_motion="reduce") as context:
        context.set_default_timeout(1000 * patience)
        page = context.new_page()
        page.troubles = troubles = []

        def note_message(message):
            # The browser logs each refusal of bad input, which the page handles.
            is_refusal = any(f"with a status of {status}" in message.text for status in (400, 409))
            if message.type == "error" and not is_refusal:
                troubles.append(f"{message.text} at {message.location['url']}")

        def note_address(request):
            if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
                troubles.append(request.url)

        context.on("weberror", lambda failure: troubles.append(failure.error.stack))
        context.on("console", note_message)
        context.on("request", note_address)
        page.on("websocket", note_address)
        page.goto(studio.url + place)
        try:
            yield page
        except Exception as error:
            error.add_note(f"The page's troubles: {troubles}")
            raise
        assert troubles == []
