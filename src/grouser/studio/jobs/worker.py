"""A job's own process. It waits for one job, does it and ends. It also ends when the server is gone."""

import _thread
import contextlib
import importlib
import math
import os
import queue
import signal
import sys
import threading
import time
import traceback
from typing import Any, BinaryIO, NoReturn

from grouser.files.errors import InputError, Refusal
from grouser.studio.jobs.frames import HEADER, Message, packed, unpacked

CANCEL = "_cancel"  # the type of the message that acts as Ctrl-C
WINDING_UP = 300.0  # s that a job with a `last_order` may outlive the server
_LONGEST_WAIT = 0.2  # s; a cancel that comes just as a wait begins is heard only after it


class JobLine:
    """A job's end of the line to the server.

    When the server is gone the job is killed, unless it has set a `last_order`. It then receives that, so that it can
    write what it has, and all that it sends is dropped.
    """

    def __init__(self, inward: BinaryIO, outward: BinaryIO) -> None:
        self.last_order: Message | None = None
        self.is_orphaned = False
        self._inward = inward
        self._received: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._unsent: queue.Queue[bytes] = queue.Queue(maxsize=2)
        self._outward = outward
        # Threads do the reading and writing, so that a cancel cannot cut a message in two.
        for work in (self._listen, self._write):
            threading.Thread(target=work, daemon=True).start()

    def send(self, message: Message) -> None:
        """Send a table with a `type`, or bytes. This waits while the server is far behind in reading."""
        self._unsent.put(packed(message))

    def receive(self, timeout: float | None = 0.0) -> Any:
        """Return the next message, or None if none comes within `timeout` seconds. None waits for ever."""
        end = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            try:
                return self._received.get(timeout=min(max(end - time.monotonic(), 0.0), _LONGEST_WAIT))
            except queue.Empty:
                if time.monotonic() >= end:
                    return None

    def flush(self) -> None:
        self._unsent.join()

    def _listen(self) -> None:
        while len(header := self._inward.read(HEADER.size)) == HEADER.size:
            is_bytes, length = HEADER.unpack(header)
            if len(data := self._inward.read(length)) < length:
                break
            message = unpacked(is_bytes, data)
            if message == {"type": CANCEL}:
                _interrupt()
            else:
                self._received.put(message)
        self.is_orphaned = True
        if self.last_order is not None:
            self._received.put(self.last_order)
            time.sleep(WINDING_UP)
        _end_with_children()

    def _write(self) -> None:
        while True:
            data = self._unsent.get()
            with contextlib.suppress(OSError):  # The server is gone, which `_listen` hears too.
                self._outward.write(data)
                self._outward.flush()
            self._unsent.task_done()


def _interrupt() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # A real signal also ends a wait.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _end_with_children() -> NoReturn:
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _outcome(line: JobLine) -> Message:
    try:
        try:
            for module in sys.argv[1:]:
                importlib.import_module(module)
            order = line.receive(None)
            module, name = order["target"].split(":")
            result = getattr(importlib.import_module(module), name)(line, **order["arguments"])
            packed({"result": result})  # A result that is not JSON fails here, where that is reported.
            return {"type": "done", "result": result}
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    except KeyboardInterrupt:
        return {"type": "cancelled"}
    except (InputError, Refusal) as error:
        return {"type": "error", "message": str(error).replace(f"{os.getcwd()}/", ""), "crashed": False}  # noqa: PTH109
    except Exception as error:
        traceback.print_exc()
        return {
            "type": "error",
            "message": f"Grouser failed: {type(error).__name__}: {error}",
            "crashed": True,
        }


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    inward, outward = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Neither what the job prints nor the processes that it starts may touch the line.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    line = JobLine(inward, outward)
    line.send(_outcome(line))
    line.flush()
    if line.is_orphaned:  # No server is left to end its workers.
        _end_with_children()


if __name__ == "__main__":
    main()
