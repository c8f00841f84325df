"""`grouser studio`."""

import contextlib
import json
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from grouser.cli import printing
from grouser.cli.options import Json


def studio(
    folder: Annotated[
        Path,
        typer.Argument(metavar="[FOLDER]", help="The studio reads and writes only here.", show_default=False),
    ] = Path(),
    port: Annotated[
        int | None,
        typer.Option("--port", metavar="N", min=0, max=65535, help="Without it, or with 0, a free one."),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    as_json: Json = False,
) -> None:
    """Build, drive and compare vehicles in the browser."""
    import webbrowser

    from grouser.studio.app import serve

    def announce(url: str) -> None:
        if as_json:
            print(json.dumps({"url": url}))
        else:
            printing.say(f"The studio is at {url}\nIt works in {Path.cwd()}. Ctrl-C ends it.")
        sys.stdout.flush()
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        serve(folder, port, announce)
