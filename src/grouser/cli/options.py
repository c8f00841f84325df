"""Options that several commands share, and turning them into changes to a scenario."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grouser.files.documents import parse_key, parse_toml
from grouser.files.errors import InputError, shown

if TYPE_CHECKING:
    from grouser.engine.setup import Override

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change any value, as in vehicle.hull.mass='9 t'. Repeatable."
    ),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE",
        help="Run this Python file first, for its trials, force laws and tire models.",
    ),
]


def option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text, show_default=False)


def overrides_from(
    values: dict[str, Any], names: dict[str, str | None], changes: list[str] | None
) -> list["Override"]:
    """Turn options into overrides. Each of `values` is read as TOML if it is valid TOML, and `names` stay text."""
    from grouser.engine.setup import Override

    given = {key: _value(text) if isinstance(text, str) else text for key, text in values.items()} | names
    overrides = [
        Override((key,), v, "--" + key.replace("_", "-")) for key, v in given.items() if v is not None
    ]
    for change in changes or ():
        key, equals, text = change.partition("=")
        if not equals or not all(key.strip().split(".")):
            raise InputError(f"--set {shown(change)}: write dotted.key=value, as in vehicle.hull.mass='9 t'")
        overrides.append(Override(parse_key(key.strip()), _value(text.strip()), f"--set {key.strip()}"))
    return overrides


def _value(text: str) -> Any:
    """Read numbers, true and false, lists and tables as TOML does. Anything else is text, which needs no quotes."""
    try:
        parsed = parse_toml(f"value = {text}", shown(text))
    except InputError:
        if text.lstrip().startswith(("[", "{")):
            raise
        return text
    return (
        parsed["value"]
        if isinstance(parsed["value"], int | float | str | list | dict) and len(parsed) == 1
        else text
    )


Workers = Annotated[int | None, option("N", "Processes on this machine. One a core by default.")]
Scheduler = Annotated[str | None, option("ADDRESS", "The scheduler of a running Dask cluster.")]
