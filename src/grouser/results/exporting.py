"""Chosen channels of a run as CSV, with a column for each link, pin or wheel."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.errors import InputError, Refusal
from grouser.files.writing import remedy, replacing
from grouser.recording.choosing import chosen_entries
from grouser.results.plots.figures import unit_of
from grouser.results.storage.arrays import AnyDataset
from grouser.results.tables import as_text

_NUMBERS_AT_ONCE = 1_000_000
_FIRST_HEADING = "time [s]"


def export_csv(series: AnyDataset, path: Path, choices: Sequence[str]) -> dict[str, Any]:
    """Write the chosen channels, or all. Only an earlier export is ever replaced. Returns facts about the file."""
    labels = {
        str(name): series[channel.dims[1]].values.tolist() if len(channel.dims) > 1 else None
        for name, channel in series.data_vars.items()
        if channel.dims[:1] == ("time",)
    }
    time = series["time"].values
    headings, blocks = [_FIRST_HEADING], [time[:, None]]
    try:
        chosen = chosen_entries(choices or list(labels), labels)
    except Refusal as refusal:
        raise InputError(f"{path}: {refusal}") from None
    for name, entries in chosen.items():
        unit, values, known = unit_of(series[name]) or "-", series[name].values, labels[name] or ()
        if entries is None:
            headings.append(f"{name} [{unit}]")
        else:
            headings += [f"{name}[{known[entry]}] [{unit}]" for entry in entries]
        is_whole = entries is None or len(entries) == len(known)
        blocks.append(values.reshape(len(time), -1) if is_whole else values[:, entries])
    rows = max(1, _NUMBERS_AT_ONCE // len(headings))
    try:
        _check_destination(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(map(as_text, headings))
            for start in range(0, len(time), rows):
                np.savetxt(file, np.hstack([b[start : start + rows] for b in blocks]), "%.12g", ",")
    except OSError as error:
        raise InputError(f"{path}: {remedy(error, 'give another place')}") from None
    rate = float((len(time) - 1) / (time[-1] - time[0])) if len(time) > 1 else None
    return {"file": str(path), "rows": len(time), "columns": len(headings), "sample_rate": rate}


def _check_destination(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: give a file that ends in .csv")
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(_FIRST_HEADING) + 1) != f"{_FIRST_HEADING},".encode():
                raise InputError(f"{path}: this exists and is not a table of channels; give a new file")
