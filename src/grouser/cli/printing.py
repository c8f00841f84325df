"""Output of the commands. Results go to standard output, and all else to standard error."""

import contextlib
import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

CASE_CRASHED, BAD_INPUT, DIVERGED, INTERRUPTED = 1, 2, 3, 130  # exit statuses


def printable(text: str) -> str:
    """The text with its control characters spelt out, since users' text must not steer the terminal."""
    return "".join(
        letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in text
    )


def say(text: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "replace").decode(encoding))


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_rows(rows: Iterable[tuple[str, str]], indent: str = "  ") -> None:
    rows = list(rows)
    width = max((len(name) for name, _ in rows), default=0)
    for name, value in rows:
        say(f"{indent}{name:<{width}}  {value}".rstrip())


def print_sections(sections: Mapping[str, list[tuple[str, str]]]) -> None:
    """Print each section's title, if it has one, and its rows. The values of all sections line up."""
    width = max((len(name) for rows in sections.values() for name, _ in rows), default=0)
    for title, rows in sections.items():
        if title:
            say(title)
        print_rows((name.ljust(width), value) for name, value in rows)


def print_grid(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)))


class _Notices(logging.Handler):
    def __init__(self, progress: Callable[[str, float | None], None]) -> None:
        super().__init__()
        self._progress = progress
        self._has_compiled = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != "grouser.compiling" or record.levelno > logging.INFO:
            complain(record.getMessage())
            return
        if not self._has_compiled:
            complain("Compiling the kernels. This takes under a minute, once.")
        self._has_compiled = True
        from grouser.numerics.compiling import share_compiled

        self._progress("Compiling", share_compiled())


@contextlib.contextmanager
def working() -> Iterator[Callable[[str, float | None], None]]:
    """Shows a progress bar on a terminal, and keeps what users' code prints off standard output."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
    task = bar.add_task("Reading", total=None)

    def progress(stage: str, share: float | None) -> None:
        nonlocal task
        if share is None and bar.tasks[0].total is not None:  # rich cannot take a task's total back
            bar.remove_task(task)
            task = bar.add_task(stage, total=None)
        bar.update(task, description=stage, total=None if share is None else 1.0, completed=share)

    with noticing(progress), bar, contextlib.redirect_stdout(sys.stderr):
        yield progress


@contextlib.contextmanager
def noticing(progress: Callable[[str, float | None], None]) -> Iterator[None]:
    """Passes on what the library logs, such as that it is compiling."""
    logger, notices = logging.getLogger("grouser"), _Notices(progress)
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        yield
    finally:
        logger.removeHandler(notices)
