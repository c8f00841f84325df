"""What a page sees of a run or a drive, without a browser."""

import contextlib
import json
import struct
from urllib.parse import urlencode

import numpy as np

_PATIENCE = 180  # s; only a failure waits this long


def posts_in(message):
    """Yield the key and the value of each post, with its arrays."""
    start = 0
    while start < len(message):
        text, arrays = struct.unpack_from("<II", message, start)
        middle = start + 8 + text

        def revived(value, middle=middle):
            if "array" not in value:
                return value
            return np.frombuffer(message, value["array"], value["length"], middle + value["offset"])

        yield json.loads(message[start + 8 : middle], object_hook=revived)
        start = middle + arrays


class Viewer:
    """`posts` has the newest of each key, and `frames` every frame that has come."""

    def __init__(self, socket):
        self.socket, self.posts, self.frames, self.bytes = socket, {}, [], 0

    @property
    def state(self):
        return self.posts.get("state", {})

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def until(self, condition):
        """Take messages until the condition holds. An ending that does not meet it is a failure."""
        while not condition():
            assert not self.state.get("ending"), self.state
            message = self.socket.recv(_PATIENCE)
            self.bytes += len(message)
            for key, value in posts_in(message):
                self.posts[key] = value
                self.frames += [value] * (key == "frame")
            self.send("seen")

    def ending(self):
        self.until(lambda: self.state.get("ending"))
        return self.state["ending"]


@contextlib.contextmanager
def viewing(studio, kind, path):
    with studio.socket(f"/api/{kind}/session?{urlencode({'path': path})}") as socket:
        yield Viewer(socket)


class ScriptedLine:
    """Stands in for a job's line to the server. `orders(line)` gives the next message of the pages, or None."""

    def __init__(self, orders=lambda line: None):
        self._orders, self.state, self.states, self.posts = orders, {}, [], {}

    def send(self, message):
        if isinstance(message, bytes):
            self.posts |= dict(posts_in(message))
        else:
            self.state = self.state | json.loads(json.dumps(message, allow_nan=False))
            self.states.append(self.state)

    def receive(self, timeout=0.0):
        return self._orders(self)
