"""All that a report shows of a run, and reading that back from its folder."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grouser.files import limits
from grouser.files.confinement import check_readable
from grouser.files.documents import Document, read_document
from grouser.files.errors import InputError
from grouser.files.text import read_bytes
from grouser.numerics.figures import Figures
from grouser.recording.cycles import Cycles
from grouser.results.storage import cycles as stored_cycles
from grouser.results.storage.arrays import AnyDataset, PlainDataset

if TYPE_CHECKING:
    import xarray

FORMAT = 1  # of summary.json and the NetCDF files
EXHIBITS_FORMAT = 2  # of report.json; format 1 has no points, scales or peaks in its side views
EXHIBITS = "report.json"
REPLAY = "replay.html"
UNFILTERED = "unfiltered.nc"
KEPT_REPORT = "report-original.html"  # from before report.json, with drawings that cannot be made again

# The page takes a side view as markup, so it may hold nothing but plain paths.
_PATHS = r'^(<path( (d|(fill|stroke|vector)[a-z-]*)="[\w#., -]*")*/>)*$'

# Folders without report.json do not record their results' units. These are the results that they can hold.
_EARLIER_UNITS = {
    "m": "distance distance_to_speed stopping_distance radius no_slip_radius last_amplitude centre_height drift "
    "elongation_left elongation_right sinkage mean_sinkage wheel_lifts wheel_deflections wheel_sinkages",
    "N": "weight ground_force drive_force pull resistance tension_left tension_right wheel_loads "
    "peak_link_tension peak_pin_force peak_wheel_load",
    "s": "decay_time time_to_speed stopping_time",
    "m/s": "mean_speed top_speed timed_speed braking_speed",
    "m/s2": "vertical_acceleration_rms peak_vertical_acceleration",
    "rad": "pitch roll",
    "rad/s": "yaw_rate no_slip_yaw_rate link_chatter",
    "W": "drive_power",
    "J": "electricity",
    "kg": "fuel",
}


class _Checked(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)


class _Side(_Checked):
    title: str
    layers: Annotated[str, Field(pattern=_PATHS)]
    whole: str
    close_up: str
    forces: list[list[float]]
    parts: list[str] = []
    points: list[tuple[float, float, str]] = []
    scales: dict[str, tuple[float, float, float, str]] = {}


class _Frame(_Checked):
    time: float
    sides: list[_Side]
    peaks: list[str] = []


class _Plot(_Checked):
    title: str
    data: list[dict[str, Any]]
    layout: dict[str, Any]


class _Exhibits(_Checked):
    units: dict[str, str]
    plots: list[_Plot]
    side_views: list[_Frame]


class _Stop(_Checked):
    time: float
    reason: str


class _Site(_Checked):
    start_text: str


class _Flow(_Checked):
    start: str = Field(alias="from")
    to: str
    power: float


class _Finish(_Checked):
    condition: str


class _Attempt(_Checked):
    varied: str
    value: float
    unit: str
    verdict: str
    cause: str | None
    measured: str
    measure: float | None
    measure_unit: str
    simulated_time: float
    cpu_time: float


class _Summary(_Checked):
    grouser: str
    vehicle: str
    trial: str
    status: str
    stop: _Stop | None
    finish: _Finish = _Finish(condition="")
    ground: _Site = _Site(start_text="")
    warnings: list[str]
    notes: list[str] = []
    mass: float | None
    step: float
    simulated_time: float
    cpu_time: float
    energy_residual: float | None
    tooth_skips: int
    result: dict[str, Any]
    energy: dict[str, float | None]
    mean: dict[str, float | None]
    power_flow: list[_Flow] = []
    attempts: list[_Attempt] = []


@dataclass(frozen=True, eq=False)
class RunData:
    summary: dict[str, Any]
    scenario: Document
    series: AnyDataset
    ruts: "AnyDataset | None"
    # The content of report.json, which is what only the live model can give: the results' `units`, the trial's own
    # `plots` and the `side_views`. It is None for a folder from before that file.
    exhibits: dict[str, Any] | None
    cycles: Cycles | None = None  # of load, if they were counted

    @property
    def figures(self) -> Figures:
        if self.exhibits:
            units = self.exhibits["units"]
        elif self.summary["trial"] == "rig":
            units = {}
        else:
            units = {name: unit for unit, names in _EARLIER_UNITS.items() for name in names.split()}
        return {name: (value, units.get(name, "")) for name, value in self.summary["result"].items()}


def read_run_folder(folder: Path) -> RunData:
    head, ruts = read_run_head(folder), folder / "ruts.nc"
    return replace(
        head,
        series=_read_netcdf(folder / "series.nc", ("time",), ()),
        ruts=_read_netcdf(ruts, ("x", "y", "depth", "node"), ("cell",)) if ruts.exists() else None,
        cycles=read_cycles(folder),
    )


def read_run_head(folder: Path) -> RunData:
    """Read a run folder but for its channels, ruts and cycles, which take the most time."""
    if not (folder / "summary.json").is_file():
        problem = "this has no summary.json" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder}: {problem}; give a folder that 'grouser run' wrote")
    summary = _read_json(folder / "summary.json", _Summary, limits.DOCUMENT_BYTES, FORMAT)
    _mark_recorded_attempt(summary)
    exhibits = folder / EXHIBITS
    return RunData(
        summary,
        read_document(folder / "scenario.toml").data,
        PlainDataset({}, {}, {}),
        None,
        _read_json(exhibits, _Exhibits, limits.REPORT_BYTES, EXHIBITS_FORMAT) if exhibits.exists() else None,
    )


def read_series(folder: Path, is_unfiltered: bool) -> "xarray.Dataset":
    read_run_head(folder)
    if is_unfiltered and not (folder / UNFILTERED).exists():
        raise InputError(
            f"{folder}: this has no unfiltered record; run its scenario again with --unfiltered CHANNEL"
        )
    return _read_netcdf(folder / (UNFILTERED if is_unfiltered else "series.nc"), ("time",), ())


def read_cycles(folder: Path) -> Cycles | None:
    path = folder / stored_cycles.CYCLES_FILE
    if not path.exists():
        return None
    dataset = _read_netcdf(path, stored_cycles.VARIABLES, stored_cycles.ATTRIBUTES, stored_cycles.FORMAT)
    try:
        return stored_cycles.cycles_from_dataset(dataset)
    except (ValueError, TypeError) as error:
        raise _damaged(path, str(error)) from None


def _mark_recorded_attempt(summary: dict[str, Any]) -> None:
    """Earlier summaries do not say which attempt was kept. It is the one whose times the summary repeats."""
    for attempt in summary.get("attempts", []):
        attempt.setdefault(
            "recorded", all(attempt[key] == summary[key] for key in ("simulated_time", "cpu_time"))
        )


def _read_json(path: Path, shape: type[_Checked], most_bytes: int, newest: int) -> dict[str, Any]:
    text = read_bytes(path, most_bytes)
    try:
        _check_format(path, _Checked.model_validate_json(text).model_dump().get("format"), newest)
        shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = "it is not a plain drawing" if "pattern" in first["type"] else first["msg"]
        raise _damaged(path, f"{place}: {problem}" if place else problem) from None
    return dict(json.loads(text))


def _read_netcdf(
    path: Path, names: tuple[str, ...], attributes: tuple[str, ...], newest: int = FORMAT
) -> "xarray.Dataset":
    import xarray

    check_readable(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file; restore it, or run the folder's scenario again")
    try:
        with xarray.open_dataset(path, engine="h5netcdf", decode_timedelta=False) as dataset:
            _check_format(path, dataset.attrs.get("format"), newest)
            if dataset.nbytes > limits.SERIES_BYTES:
                raise InputError(
                    f"{path}: this holds over {limits.SERIES_BYTES / 1e9:g} GB; run with a lower sample_rate"
                )
            dataset.load()
    except InputError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError):
        raise _damaged(path, "it cannot be read as NetCDF") from None
    missing = [name for name in names if name not in {*dataset.variables, *dataset.dims}]
    if missing := missing + [name for name in attributes if name not in dataset.attrs]:
        raise _damaged(path, f"it has no {missing[0]}")
    return dataset


def _check_format(path: Path, found: Any, newest: int) -> None:
    if not str(found).isdigit():
        raise _damaged(path, "it has no format")
    if int(found) > newest:
        raise InputError(f"{path}: format {found} is newer than this Grouser reads; upgrade Grouser")


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(f"{path}: this is damaged ({problem}); restore it, or run the folder's scenario again")
