"""Writing a sweep's table and report, from the cases that are stored so far."""

from pathlib import Path

import xarray

from grouser.results.page import save_page
from grouser.studies.dispatching.folders import replacing
from grouser.studies.sweeps import table
from grouser.studies.sweeps.report import SUBJECT, sweep_page
from grouser.studies.sweeps.store import Store, read_store

REPORT = "report.html"


def write_results(store: Store) -> xarray.Dataset:
    cases = table.to_dataset(store)
    with replacing(store.folder / "cases.csv") as path:
        table.write_csv(cases, path)
    with replacing(store.folder / "cases.nc") as path:
        table.write_netcdf(cases, path)
    with replacing(store.folder / REPORT) as path:
        path.write_text(sweep_page(store, cases), encoding="utf-8")
    return cases


def rebuild_report(folder: Path, out: Path | None) -> Path:
    """Write the table and the report anew. With `out`, write only the report, there, and leave the folder alone."""
    store = read_store(folder)
    if out:
        save_page(out, SUBJECT, sweep_page(store, table.to_dataset(store)))
    else:
        write_results(store)
    return out or folder / REPORT
