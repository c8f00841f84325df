"""`grouser list` and `grouser new`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from grouser.cli import printing
from grouser.cli.options import Json, Plugins
from grouser.files import library
from grouser.files.documents import read_document
from grouser.files.errors import InputError, Refusal, shown, suggest
from grouser.files.writing import remedy, write_new
from grouser.scenario.plugins import load_plugins

_KINDS = (*library.KINDS, "trials")


def list_entries(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=", ".join(_KINDS))],
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """List what the library holds."""
    if kind not in _KINDS:
        raise InputError(f"{shown(kind)} is not a kind of entry; {suggest(kind, _KINDS)}")
    if plugins and kind != "trials":
        raise InputError(f"--plugin: this has no effect on a list of {kind}; remove it")
    load_plugins(plugins)
    entries: list[dict[str, Any]] = []
    if kind == "trials":
        from grouser.trials.registry import TRIALS

        entries += [
            {"name": name, "description": str(trial.__doc__).split("\n")[0]} for name, trial in TRIALS.items()
        ]
    for name, path in library.entries(kind).items():
        data = read_document(path).data
        entries.append(
            {"name": name, **{key: str(data[key]) for key in ("kind", "description") if key in data}}
        )
    if as_json:
        printing.print_json(entries)
    else:
        rows = [
            (entry["name"], ": ".join(text for key, text in entry.items() if key != "name"))
            for entry in entries
        ]
        printing.print_rows(rows, indent="")


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="See 'grouser list'.")],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Where to put the copy. It must not exist yet.")
    ],
    as_json: Json = False,
) -> None:
    """Copy a commented library entry, to edit it."""
    try:
        write_new(file, library.find_any(name).read_bytes())
    except Refusal as refusal:
        raise InputError(refusal.problem) from None
    except OSError as error:
        raise InputError(f"{file}: {remedy(error, 'give the name of a new file')}") from None
    if as_json:
        printing.print_json({"name": name, "file": str(file)})
    else:
        printing.say(f"Wrote {file}")
