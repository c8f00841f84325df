"""Comparing the folders of mobility maps, and making one's report again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.errors import InputError
from grouser.results.amounts import ShownCell
from grouser.results.page import render, save_page
from grouser.studies.mobility.grid import CellGrid, areas_of
from grouser.studies.mobility.products import folder as names
from grouser.studies.mobility.products.folder import StoredMap, read_map
from grouser.studies.mobility.products.pictures import grid_of, picture_of, stored_raster
from grouser.studies.mobility.products.report import SUBJECT, atlas, cumulative_plot, map_page, vehicle_plots
from grouser.studies.mobility.products.wording import headline_rows, reason_rows, share_text

_MOST_MAPS = 4
_SAME_SPEED = 0.01  # speeds within this share count as equal
_CHANGES = {
    "gained": "go here, and no-go in the first",
    "lost": "no-go here, and go in the first",
    "faster": "go in both, and faster here",
    "slower": "go in both, and slower here",
}


def report_on_maps(folders: Sequence[Path], out: Path | None) -> dict[str, Any]:
    """Write the report of one map or the comparison of several, and give what the command prints."""
    try:
        if len(folders) > 1:
            return _compare(folders, out or Path("comparison.html"))
        path = out or folders[0] / names.REPORT
        save_page(path, SUBJECT, map_page(read_map(folders[0])))
    except (LookupError, TypeError) as error:
        damaged = " or ".join(map(str, folders))
        raise InputError(
            f"{damaged}: its summary or its curves are damaged ({error}); make the map again"
        ) from None
    return {"report": str(path)}


def _compare(folders: Sequence[Path], out: Path) -> dict[str, Any]:
    places = [folder.resolve() for folder in folders]
    if len(places) > _MOST_MAPS:
        raise InputError(f"{len(places)} maps are too many for one page; give at most {_MOST_MAPS}")
    if twice := [folder for index, folder in enumerate(folders) if places[index] in places[:index]]:
        raise InputError(f"{twice[0]}: this folder is given twice; give different maps")
    short = [place.name for place in places]
    labels = short if len(set(short)) == len(short) else list(map(str, folders))
    maps = {label: read_map(folder) for label, folder in zip(labels, folders, strict=True)}
    first, *others = maps.values()
    grid = grid_of(first)
    is_one_grid = all(_is_same(grid, grid_of(other)) for other in others)
    changes = {label: _changes(grid, first, maps[label]) for label in labels[1:]} if is_one_grid else {}
    warnings = [] if is_one_grid else ["The maps are not on one grid, so their cells are not compared."]
    changed = [
        [(_CHANGES[key], share_text(share)) for key, share in changes.get(label, {}).items()]
        for label in labels
    ]
    tables = [
        _table("Figures", labels, [headline_rows(each.summary) for each in maps.values()]),
        _table(f"Changes from {labels[0]}, by the area that both have data for", labels[1:], changed[1:]),
        _table("What limits it, by area", labels, [reason_rows(each.summary) for each in maps.values()]),
    ]
    page = render(
        "mobility_comparison.html.j2",
        "comparison",
        title=f"Mobility: {' and '.join(labels)}",
        summaries={label: each.summary for label, each in maps.items()},
        warnings=warnings,
        tables=[table for table in tables if table["rows"]],
        atlas=atlas([picture_of(each, label) for label, each in maps.items()], is_one_grid),
        plots=[
            cumulative_plot({label: (each, "omni") for label, each in maps.items()}),
            *vehicle_plots(maps),
        ],
    )
    save_page(out, "comparison", page)
    keys = ("vehicle", "ground", "go_share", "v50", "v80", "route")
    figures = {
        label: {key: each.summary[key] for key in keys if key in each.summary} for label, each in maps.items()
    }
    return {"report": str(out), "maps": figures, "changes": changes, "warnings": warnings}


def _is_same(grid: CellGrid, other: CellGrid) -> bool:
    if (grid.rows, grid.columns, grid.system) != (other.rows, other.columns, other.system):
        return False
    corners = np.array([[0, 0], [grid.columns, 0], [0, grid.rows]])
    return bool(np.abs(grid.from_map(other.to_map(corners)) - corners).max() < 0.01)


def _changes(grid: CellGrid, first: StoredMap, other: StoredMap) -> dict[str, float]:
    """Give the shares of `_CHANGES`, from the omnidirectional speed of every cell."""
    sums = np.zeros(len(_CHANGES) + 1)
    with stored_raster(first.folder / names.SPEED) as one, stored_raster(other.folder / names.SPEED) as two:
        for rows, columns in grid.blocks():
            window = (rows.start, rows.stop), (columns.start, columns.stop)
            before, after = one.read(1, window=window), two.read(1, window=window)
            areas = areas_of(grid.steps(rows, columns))
            kinds = (
                (before == 0) & (after > 0),
                (before > 0) & (after == 0),
                (before > 0) & (after > before * (1 + _SAME_SPEED)),
                (after > 0) & (before > after * (1 + _SAME_SPEED)),
                np.isfinite(before + after),
            )
            sums += [areas[cells].sum(dtype=float) for cells in kinds]
    return dict(zip(_CHANGES, (sums[:-1] / (sums[-1] or 1.0)).tolist(), strict=True))


def _table(title: str, labels: list[str], columns: list[list[tuple[str, str]]]) -> dict[str, Any]:
    named = dict.fromkeys(name for column in columns for name, _ in column)
    rows = [
        [ShownCell(name), *(ShownCell(dict(column).get(name, "")) for column in columns)] for name in named
    ]
    return {"title": title, "headings": ["", *labels], "rows": rows}
