"""`grouser ground`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grouser.cli import printing
from grouser.cli.options import Json, option, overrides_from
from grouser.files.cautions import collecting
from grouser.files.errors import InputError, Refusal

if TYPE_CHECKING:
    from grouser.files.documents import Source
    from grouser.ground.description import Description

_IN_METRES = (
    "spacing",
    "widest_gap",
    "lowest",
    "highest",
    "amplitude",
    "wavelength",
    "right_shift",
    "height",
    "grid_height",
)
_SHOWN_OTHERWISE = ("format", "file", "unit", "start", "heading")


def ground(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Terrain, a folder of rasters, a profile, a .toml, or flat.")
    ],
    at: Annotated[
        tuple[float, float] | None,
        option("A B", "Give the height at latitude longitude, at x y, or on a road at u v."),
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in ground.voids=fill. Repeatable."),
    ] = None,
    out: Annotated[Path | None, option("FILE.html", "Also draw it on a page.")] = None,
    profile: Annotated[Path | None, option("FILE.csv", "Also save the heights under both tracks.")] = None,
    length: Annotated[str | None, option("LENGTH", "Of that profile; by default 200 m.")] = None,
    gauge: Annotated[str | None, option("LENGTH", "Between its two tracks; by default 2 m.")] = None,
    as_json: Json = False,
) -> None:
    """Describe and draw a ground, or give its height at a place."""
    if (length or gauge) and not profile:
        raise InputError(
            f"--{'length' if length else 'gauge'}: this has no effect without --profile; add that"
        )
    if out and at:
        raise InputError(f"--out {out}: this has no effect with --at; remove one of them")
    if out and out.suffix.lower() != ".html":
        raise InputError(f"--out {out}: give a file name that ends in .html")
    with printing.working(), collecting() as warnings:
        from grouser.ground.description import describe_ground

        source = _source(file, changes)
        description = None if at else describe_ground(source)
        facts = description.facts if description else _place(source, at)
        if out and description:
            _write_page(out, file, description, warnings)
        if profile:
            _save_profile(profile, source, length or "200 m", gauge or "2 m")
            facts["saved_profile"] = str(profile)
    for warning in warnings:
        printing.complain(f"warning: {warning}")
    if as_json:
        printing.print_json(facts | {"warnings": list(warnings)})
        return
    printing.say(file)
    printing.print_rows(_rows(facts))
    if description:
        from grouser.cli.sketches import sketch_map, sketch_section, sketch_solids

        picture = description.picture
        map_lines = sketch_map(picture, description.line) if picture else []
        for lines in filter(
            None, (map_lines, sketch_solids(description.solids), sketch_section(description.sections))
        ):
            printing.say("\n".join(["", *lines]))
        printing.say(f"\nPage: {out}" if out else "\nAdd --out FILE.html for a page to explore.")


def _source(file: str, changes: list[str] | None) -> "Source":
    from grouser.files.documents import Source
    from grouser.ground.spec import describe_shape

    source = describe_shape(Source("the ground", {}).changed(("ground",), file, "grouser ground"))
    for change in overrides_from({}, {}, changes):
        if change.path[0] != "ground" or len(change.path) < 2:
            raise InputError(f"{change.origin}: the ground's keys start with ground, as in ground.voids=fill")
        source = source.changed(change.path[1:], change.value, change.origin)
    return source


def _save_profile(path: Path, source: "Source", length: str, gauge: str) -> None:
    from grouser.files.specs import check_range
    from grouser.files.units import to_si
    from grouser.files.writing import export_table
    from grouser.ground.saving import profile_table

    place = f"--gauge {gauge}"
    try:
        apart = to_si(gauge, "m")
        check_range(apart, "m", above=0, most=100)
        place = f"--length {length}"
        ahead = to_si(length, "m")
        check_range(ahead, "m", above=0)
        export_table(path, profile_table(source, ahead, apart), "--profile")
    except Refusal as refusal:
        raise InputError(f"{place}: {refusal.problem}") from None


def _place(source: "Source", at: Any) -> dict[str, Any]:
    import numpy as np

    from grouser.ground.description import describe_place

    try:
        if not all(abs(value) < 1e9 for value in at):
            raise Refusal("give two finite numbers of sensible size")
        return describe_place(source, np.array(at))
    except Refusal as refusal:
        raise InputError(f"--at {at[0]:.10g} {at[1]:.10g}: {refusal.problem}") from None


def _rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            shown = {
                key: f"({text(item)})" if isinstance(item, dict) else text(item)
                for key, item in value.items()
            }
            return ", ".join(f"{key} {item}" for key, item in shown.items() if value[key] is not None)
        if isinstance(value, list):
            return " by ".join(f"{item:.4g}" for item in value)
        return (
            f"{value:.10g}"
            if isinstance(value, float) and math.isfinite(value)
            else str(value).removeprefix("None")
        )

    for key, value in facts.items():
        if key == "extent":
            yield from ((axis, f"{text(a)} to {text(b)} {facts['unit']}") for axis, (a, b) in value.items())
        elif key == "routes":
            yield key, ", ".join(value)
        elif key == "obstacles":
            yield from (("obstacle", text(obstacle).removeprefix("kind ")) for obstacle in value)
        elif key in _IN_METRES and value is not None:
            yield key.replace("_", " "), f"{text(round(value, 6) if isinstance(value, float) else value)} m"
        elif key not in _SHOWN_OTHERWISE:
            yield key.removesuffix("_text").replace("_", " "), text(value)


def _write_page(path: Path, title: str, description: "Description", warnings: list[str]) -> None:
    from grouser.results.ground_page import write_ground_page

    rows = [*_rows(description.facts), *(("warning", warning) for warning in warnings)]
    write_ground_page(path, title, rows, description)
