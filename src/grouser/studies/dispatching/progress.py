"""Showing how far a study is, and the time left. It all goes to standard error."""

import contextlib
import datetime
import time
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from grouser.scenario import run

_LINE_INTERVAL = 10.0  # s between lines, where a bar cannot be drawn


class Forecast:
    """The time left in a stage, at its mean pace so far. A stage begins when the share is 0 or not known."""

    def __init__(self) -> None:
        self._began = 0.0

    def time_left(self, share: float | None, now: float) -> str:
        if not share:
            self._began = now
            return ""
        return f"{datetime.timedelta(seconds=round((now - self._began) * (1 - share) / share))} left"


@contextlib.contextmanager
def progress_bar() -> Iterator[run.Progress]:
    """Show a bar on a terminal or in a notebook, and a line now and then in a log."""
    console = Console(stderr=True)
    is_drawn = console.is_terminal or console.is_jupyter
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[left]}")
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4)
    task = bar.add_task("Reading", total=None, left="")
    forecast = Forecast()
    printed = time.monotonic()

    def progress(stage: str, share: float | None) -> None:
        nonlocal printed
        now = time.monotonic()
        left = forecast.time_left(share, now)
        bar.update(task, description=stage, total=1.0, completed=share or 0.0, left=left)
        if left and not is_drawn and now > printed + _LINE_INTERVAL:
            console.print(f"{stage}, {left}", highlight=False)
            printed = now

    with bar if is_drawn else contextlib.nullcontext():
        yield progress
