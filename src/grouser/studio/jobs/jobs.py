"""The server's side of jobs: starting them, hearing them and ending them."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import AsyncIterator
from typing import Any

from grouser.files.errors import InputError
from grouser.studio.jobs import worker
from grouser.studio.jobs.frames import ENDINGS, HEADER, Message, packed, unpacked

_GRACE = 10.0  # s that a cancelled job has to put its files in order
_REST = 3.0  # s before a spare process is replaced, so that the job which took it starts undisturbed
_WARM_MODULES = ("grouser.scenario.run",)  # what a spare process imports while it waits


class JobProcess:
    """A function at work in a process of its own. Its methods belong to the server's event loop."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin is not None and process.stdout is not None
        self._process, self._outward, self._inward = process, process.stdin, process.stdout
        self._is_cancelled = False
        self.winds_up = False  # whether the server waits for it to obey its `last_order`
        self.ended = asyncio.ensure_future(self._end())

    def send(self, message: Message) -> None:
        if not self._outward.is_closing():
            self._outward.write(packed(message))

    async def messages(self) -> AsyncIterator[Message]:
        """Yield what the job sends, to one reader. The last message is always one of these:

        {"type": "done", "result": ...}, {"type": "error", "message": ..., "crashed": ...} or {"type": "cancelled"}.
        """
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                is_bytes, length = HEADER.unpack(await self._inward.readexactly(HEADER.size))
                message = unpacked(is_bytes, await self._inward.readexactly(length))
                yield message
                if isinstance(message, dict) and message.get("type") in ENDINGS:
                    return
        status = await self._process.wait()
        if self._is_cancelled:
            yield {"type": "cancelled"}
        else:
            problem = (
                f"The job's process ended unexpectedly, with status {status}. It may have run out of memory."
            )
            yield {"type": "error", "message": problem, "crashed": True}

    def cancel(self) -> None:
        """Raise `KeyboardInterrupt` in the job, as Ctrl-C does in a command, and kill it if it goes on."""
        if not self._is_cancelled:
            self._is_cancelled = True
            self.send({"type": worker.CANCEL})
            asyncio.get_running_loop().call_later(_GRACE, self.kill)

    def kill(self) -> None:
        self._is_cancelled = True
        if not self.ended.done():
            self._kill_group()

    def hang_up(self) -> None:
        """Close the line, as the end of the server does."""
        self._outward.close()

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    async def _end(self) -> None:
        await self._process.wait()
        self._kill_group()  # A job that crashed may have left workers.


class JobPool:
    """All jobs of one server."""

    def __init__(self) -> None:
        self._all: set[JobProcess] = set()
        self._spare: asyncio.Future[JobProcess] | None = None
        self._is_closed = False

    def warm(self) -> None:
        """Have a process import the simulator now, so that the next job starts at once."""
        if not self._is_closed and os.environ.get("GROUSER_STUDIO_SPARE") != "0":
            self._spare = self._spare or asyncio.ensure_future(self._spawn(*_WARM_MODULES))

    async def start(self, target: str, /, **arguments: Any) -> JobProcess:
        """Call `module:function` with a `JobLine` and the arguments. A page must never choose the target."""
        order = {"target": target, "arguments": arguments}
        spare, self._spare = self._spare, None
        job = await spare if spare else None
        if job is None or job.ended.done():
            job = await self._spawn()
        job.send(order)
        if spare:
            asyncio.get_running_loop().call_later(_REST, self.warm)
        return job

    async def call(self, target: str, /, **arguments: Any) -> Any:
        """Return the result of a job whose other messages do not matter."""
        job = await self.start(target, **arguments)
        try:
            last = [message async for message in job.messages()][-1]
        except asyncio.CancelledError:
            job.kill()
            raise
        assert isinstance(last, dict)
        if last["type"] != "done":
            raise InputError(last.get("message", "The job was cancelled."))
        return last["result"]

    async def close(self) -> None:
        self._is_closed = True
        if self._spare:
            await self._spare
        if winding := [job for job in self._all if job.winds_up]:
            for job in self._all:
                job.hang_up()
            with contextlib.suppress(OSError):  # The terminal may be gone.
                print("Writing what the runs have recorded so far.", file=sys.stderr)
            await asyncio.wait([job.ended for job in winding], timeout=worker.WINDING_UP)
        for job in self._all:
            job.kill()
        if self._all:
            await asyncio.wait([job.ended for job in self._all], timeout=1.0)

    async def _spawn(self, *modules: str) -> JobProcess:
        # In a session of its own, the process is spared the terminal's Ctrl-C, and can be killed with its workers.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", worker.__name__, *modules),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        job = JobProcess(process)
        self._all.add(job)
        job.ended.add_done_callback(lambda _: self._all.discard(job))
        return job
