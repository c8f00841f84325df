"""ESRI ASCII grids. They are read here, since GDAL takes any word that is not a number for a height of 0."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, shown, suggest
from grouser.files.text import read_text
from grouser.ground.terrain.raster_checks import damaged
from grouser.numerics.structs import Array

_KEYS = "ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value".split()  # noqa: SIM905
_HEADER_LINE = re.compile(r"\s*((?!nan|inf|null)[a-z_]+)[ \t]+(\S+)[ \t]*\n", re.IGNORECASE)


@dataclass(frozen=True)
class AsciiGrid:
    values: Array  # the northern row first
    corner: tuple[float, float]  # north-west
    cell: tuple[float, float]
    no_data: float | None


def read_ascii_grid(path: Path) -> AsciiGrid:
    text = read_text(path, limits.TERRAIN_BYTES)
    header: dict[str, float] = {}
    position = 0
    while match := _HEADER_LINE.match(text, position):
        key, line = match[1].lower(), text.count("\n", 0, match.end())
        if key not in _KEYS or key in header:
            remedy = "give it once" if key in header else suggest(key, _KEYS)
            raise InputError(
                f"{path}, line {line}: {shown(match[1])} does not belong in the header; {remedy}"
            )
        header[key] = _numbers(path, line, match[2])[0]
        position = match.end()

    def stated(*keys: str) -> float:
        value = next((header[key] for key in keys if key in header), np.nan)
        if not abs(value) < limits.LARGEST_NUMBER:
            raise InputError(f"{path}: the header of this ASCII grid lacks a number for {keys[0]}; add it")
        return value

    columns, rows, cell = (
        stated("ncols"),
        stated("nrows"),
        (stated("cellsize", "dx"), stated("cellsize", "dy")),
    )
    if min(columns, rows, *cell) <= 0 or columns % 1 or rows % 1:
        raise InputError(
            f"{path}: ncols and nrows must be whole, and they and cellsize above 0; correct them"
        )
    west = stated("xllcorner", "xllcenter") - ("xllcorner" not in header) * cell[0] / 2
    south = stated("yllcorner", "yllcenter") - ("yllcorner" not in header) * cell[1] / 2
    lines = enumerate(text[position:].split("\n"), start=text.count("\n", 0, position) + 1)
    values = np.concatenate([_numbers(path, number, line) for number, line in lines])
    if len(values) != columns * rows:
        raise damaged(
            path, f"it has {len(values)} heights, but its header promises {columns:.0f} x {rows:.0f}"
        )
    corner = (west, south + rows * cell[1])
    return AsciiGrid(values.reshape(int(rows), -1), corner, cell, header.get("nodata_value"))


def _numbers(path: Path, line: int, text: str) -> Array:
    words = text.replace(",", ".").lower().replace("null", "nan").split()  # ArcGIS writes decimal commas
    try:
        if not any(word.endswith(".") for word in words if "," in text):
            return np.array(words, dtype=float)
    except ValueError:
        pass
    wrong = next((w for w in text.split() if not re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", w)), text)
    raise InputError(
        f"{path}, line {line}: {shown(wrong)} is not a number; correct it, and part numbers by spaces"
    )
