"""The command, and whom its server answers. Every request goes to a server that the test has started."""

import http.cookiejar
import json
import signal
import urllib.request

import psutil
import pytest
from studios import serving
from websockets.exceptions import ConnectionClosed, InvalidStatus

from grouser.files import limits
from grouser.studio.app import _ROUTES

ADDRESSES = ["/", "/studio/web/frame/main.js", "/results/renderer/live.js", "/plotly.js"]


def test_the_printed_address_gives_the_page_and_a_cookie_that_opens_only_its_code(studio):
    """Browsers send the cookie to all ports, so whoever has it must get nothing of the folder."""
    jar = http.cookiejar.CookieJar()
    client = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(jar)
    )
    with client.open(studio.url) as page:
        assert b"<title>Grouser studio" in page.read()
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert "HttpOnly; SameSite=Strict" in page.headers["set-cookie"]
    for address in ADDRESSES:
        with client.open(studio.origin + address) as reply:
            assert reply.read()
    (cookie,) = jar
    headers = {"Cookie": f"{cookie.name}={cookie.value}"}
    assert studio.token not in cookie.value
    assert studio.request("GET", "/?token=stale", headers=headers).status == 403
    assert studio.request("GET", "/studio/web/../../api/files", headers=headers).status == 404
    for route in _ROUTES:
        if route.path.startswith(("/api", "/files", "/shown")):
            assert studio.request("GET", route.path, headers=headers).status == 403
    with pytest.raises(InvalidStatus, match="403"):
        studio.socket("/api/presence", headers)
    assert studio.get("/api/files/free-name", path="a.toml", token=studio.token).json == {"path": "a.toml"}


def test_it_listens_on_the_loopback_address_alone(studio):
    process = psutil.Process(studio.process.pid)
    listening = [one.laddr for one in process.net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", studio.port)]


def test_no_route_answers_without_the_token(studio):
    wrong = {"Authorization": f"Bearer {studio.token[:-1]}"}
    for address in [*ADDRESSES, *(route.path for route in _ROUTES)]:
        for method in ("GET", "POST"):
            for query, headers in (("", {}), ("", wrong), ("?token=", {}), ("?token=%C3%A9", {})):
                reply = studio.request(method, address + query, headers=headers)
                assert (reply.status, reply.headers["set-cookie"]) == (403, None), address
                assert studio.token.encode() not in reply.data


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "other.invalid"},
        {"Host": "127.0.0.1.other.invalid:PORT"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_another_host_or_origin_is_refused_even_with_the_token(studio, header):
    headers = studio.credentials | {
        key: value.replace("PORT", str(studio.port)) for key, value in header.items()
    }
    body = json.dumps({"source": "robot", "path": "foreign.toml"})
    assert studio.request("GET", "/api/files", headers=headers).status == 403
    assert studio.request("POST", "/api/files/copy-sample", body, headers).status == 403
    assert not (studio.folder / "foreign.toml").exists()
    handshake = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    handshake["Sec-WebSocket-Key"] = "A" * 22 + "=="
    assert studio.request("GET", "/api/presence", headers=headers | handshake).status == 403


def test_a_socket_needs_the_token_and_keeps_to_the_limit(studio):
    with pytest.raises(InvalidStatus, match="403"):
        studio.socket("/api/presence", {})
    with studio.socket("/api/presence", studio.credentials | {"Origin": studio.origin}) as socket:
        assert socket.ping().wait(60)
        with pytest.raises(ConnectionClosed):
            socket.send("x" * (limits.STUDIO_MESSAGE_BYTES + 1))
            socket.recv(60)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("{", 400, "not valid JSON"),
        ("[" * 100_000, 400, "not valid JSON"),
        ('{"source": "robot", "path": "\\ud800.toml"}', 400, "not valid JSON"),
        ('{"source": "robot"}', 400, "path"),
        ('{"source": "robot", "path": "a.toml", "plugins": ["a.py"]}', 400, "plugins"),
        (" " * (limits.STUDIO_MESSAGE_BYTES + 1), 413, "10 MB"),
    ],
    ids=range(6),
)
def test_a_bad_request_is_told_why(studio, body, status, words):
    reply = studio.request("POST", "/api/files/copy-sample", body)
    assert reply.status == status and words in reply.json["error"]


def test_a_second_studio_has_its_own_token_and_library_and_ctrl_c_ends_it(studio, tmp_path, monkeypatch):
    folder, shelf = tmp_path / "work", tmp_path / "shelf/vehicles"
    folder.mkdir()
    shelf.mkdir(parents=True)
    for file in (shelf / "mine.toml", tmp_path / "private.toml"):
        file.write_text("[hull]\n")
    (shelf / "link.toml").symlink_to(tmp_path / "private.toml")
    (shelf / "dangling.toml").symlink_to("nothing")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GROUSER_PATH", "shelf")
    with serving(folder) as other:
        samples = other.get("/api/files").json["samples"]
        assert [sample["name"] for sample in samples if not sample["is_shipped"]] == ["mine"]
        assert other.post("/api/files/copy-sample", source="link", path="a.toml").status == 403
        assert other.request("GET", "/api/files", headers=studio.credentials).status == 403
        with other.socket("/api/presence") as socket:
            assert socket.ping().wait(60)
            other.process.send_signal(signal.SIGINT)
            assert other.process.wait(60) == 0
        assert other.process.stdout.read() == b""
    assert list(folder.iterdir()) == []


def test_a_busy_port_and_a_missing_folder_are_explained(studio, cli):
    busy, missing = (
        cli("studio", "--port", studio.port, "--no-browser"),
        cli("studio", "nowhere", "--no-browser"),
    )
    assert (busy.status, missing.status) == (2, 2)
    assert f"--port {studio.port}" in busy.err and "another port" in busy.err
    assert "nowhere: there is no such folder" in missing.err
