"""A job's side of a session: posting, and keeping to the clock."""

import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from grouser.numerics.compiling import share_compiled
from grouser.results.live import Posts
from grouser.simulation.pacing import Pacer
from grouser.studio.jobs.worker import JobLine
from grouser.studio.running.posts import packed_post

FRAME = 1 / 30  # s

_WINDOW = 1.5  # s over which the pace is measured


class Broadcast:
    def __init__(self, channel: JobLine) -> None:
        self._channel = channel
        self._state: dict[str, Any] = {}

    def post(self, posts: Posts) -> None:
        if posts:
            self._channel.send(b"".join(packed_post(key, value) for key, value in posts.items()))

    def tell(self, **state: Any) -> None:
        """Change the session's state."""
        if changes := {name: v for name, v in state.items() if (name, v) not in self._state.items()}:
            self._state |= changes
            self._channel.send({"type": "state", **changes})

    def leave_order(self, order: dict[str, Any]) -> None:
        """Have this order come when the server is gone, in place of the job's end."""
        self._channel.last_order = order

    def orders(self, timeout: float | None = 0.0) -> Iterator[dict[str, Any]]:
        """Yield the pages' messages that wait, or else the first that comes within `timeout` seconds."""
        while (order := self._channel.receive(timeout)) is not None:
            yield order
            timeout = 0.0


class Timekeeper:
    """It says how long to wait so that simulated time keeps to the clock, and measures how well it does."""

    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self.start(0.0)

    def start(self, simulated: float, pace: float | None = 1.0) -> None:
        """From now on, simulated time is to go at `pace` times real time, or with None as fast as it can."""
        now = self._clock()
        self._pacer = Pacer(pace, now - simulated / pace) if pace else None
        self._marks = deque([(now, simulated)])

    def lead(self, simulated: float) -> float:
        """The seconds by which a simulated time is early."""
        return self._pacer.wait(simulated, self._clock()) if self._pacer else 0.0

    def factor(self, simulated: float) -> float | None:
        """Simulated time over real time of late, or None if too little has passed to tell."""
        now, marks = self._clock(), self._marks
        marks.append((now, simulated))
        while len(marks) > 2 and now - marks[1][0] > _WINDOW:
            marks.popleft()
        then, earlier = marks[0]
        return (simulated - earlier) / (now - then) if now - then > _WINDOW / 5 else None


@contextlib.contextmanager
def noting_compiles(progress: Callable[[str, float | None], None]) -> Iterator[None]:
    """Show the library's compiling as a stage."""

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            progress("Compiling", share_compiled())

    logger, notices = logging.getLogger("grouser.compiling"), Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        yield
    finally:
        logger.removeHandler(notices)
