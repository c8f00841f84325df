"""Counted cycles as the dataset of `fatigue.nc`, and back."""

from typing import Any

import numpy as np

from grouser.recording.cycles import BINS, FINE_BINS, LOADS, Cycles, PartCycles
from grouser.results.storage.arrays import AnyDataset, LabelledArray, PlainDataset

FORMAT = 1
CYCLES_FILE = "fatigue.nc"

# By variable: the field of a part, the dimensions after `part`, and the meaning. Loads are in the part's `unit`.
_VARIABLES = {
    "unit": ("unit", (), "of the part's ranges and means"),
    "members": ("members", (), "the pins or links whose counts are averaged; 1 for any other part"),
    "cycles": ("matrix", ("range_bin", "mean_bin"), "counted in each bin; a half cycle counts 0.5"),
    "range": ("ranges", ("range_bin",), "from valley to peak, at the middle of each bin"),
    "mean": ("means", ("mean_bin",), "at the middle of each bin"),
    "largest_range": ("largest", (), "of any cycle"),
    "fine_cycles": ("fine_counts", ("fine_bin",), "counted in finer bins of range, for sums of damage"),
    "fine_range": ("fine_ranges", ("fine_bin",), "the mean range of the cycles in each of those"),
}
_SIZES = {"range_bin": BINS, "mean_bin": BINS, "fine_bin": FINE_BINS}
VARIABLES = ("part", *_VARIABLES)
ATTRIBUTES = ("distance", "duration", "has_travelled", "slope", "reference_cycles")


def cycles_to_dataset(cycles: Cycles) -> PlainDataset:
    parts = cycles.parts
    variables = {
        name: LabelledArray(
            ("part", *dims), np.array([getattr(part, field) for part in parts]), {"long_name": meaning}
        )
        for name, (field, dims, meaning) in _VARIABLES.items()
    }
    loads = np.array([cycles.equivalent_load(part) for part in parts])
    meaning = f"the range that does the same damage in each {cycles.exposure_unit}"
    variables["equivalent_load"] = LabelledArray(("part",), loads, {"long_name": meaning})
    facts: dict[str, Any] = {name: getattr(cycles, name) for name in ATTRIBUTES}
    facts["has_travelled"] = int(cycles.has_travelled)  # NetCDF has no truth values.
    labels = LabelledArray(("part",), np.array([part.label for part in parts]), {})
    return PlainDataset(variables, {"part": labels}, {"format": FORMAT, **facts})


def cycles_from_dataset(dataset: AnyDataset) -> Cycles:
    """Raises a `ValueError` that says what is wrong with a damaged one."""
    labels = [str(label) for label in dataset["part"].values]
    arrays = {name: np.asarray(dataset[name].values, float) for name in _VARIABLES if name != "unit"}
    for name, values in arrays.items():
        if values.shape != (len(labels), *(_SIZES[dim] for dim in _VARIABLES[name][1])):
            raise ValueError(f"its {name} has the wrong shape")
        if not np.isfinite(values).all() or (name != "mean" and (values < 0).any()):
            raise ValueError(f"its {name} holds an impossible number")
    distance, duration, has_travelled, slope, reference = (float(dataset.attrs[name]) for name in ATTRIBUTES)
    if not np.all(np.array([distance if has_travelled else 1.0, duration, slope, reference]) > 0):
        raise ValueError("its distance, duration, slope or reference is not above zero")
    parts = []
    for row, label in enumerate(labels):
        load, _, name = label.removesuffix("]").partition("[")
        if load not in LOADS:
            raise ValueError("it names an unknown load")
        parts.append(
            PartCycles(
                load,
                name,
                int(arrays["members"][row]),
                arrays["cycles"][row],
                float(2 * arrays["range"][row, 0]),
                float(2 * arrays["mean"][row, BINS // 2]),
                arrays["fine_cycles"][row],
                arrays["fine_range"][row],
                float(arrays["largest_range"][row]),
            )
        )
    return Cycles(parts, distance, duration, bool(has_travelled), slope, reference)
