"""Reports from run folders."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from grouser.engine.setup import Override
from grouser.files import limits
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.text import read_bytes
from grouser.files.units import to_si
from grouser.files.writing import remedy, replacing
from grouser.recording.finishing import read_conditions
from grouser.results.comparison import MOST_RUNS, write_comparison
from grouser.results.page import is_page_of, save_page
from grouser.results.report import report_page
from grouser.results.storage.stored import KEPT_REPORT, REPLAY, RunData, read_run_folder
from grouser.scenario.run import Progress, read_run, run_scenario, scene_of
from grouser.scenario.scenario import Scenario

if TYPE_CHECKING:
    from grouser.results.replay.scene import Scene

_NOTABLE_GAP = 1e-3  # m between the stored path and the repeated one


def rebuild_report(folder: Path, data: RunData, out: Path | None) -> Path:
    path = out or folder / "report.html"
    page = report_page(data, has_replay=(path.parent / REPLAY).is_file())
    if not out and path.is_file() and not (folder / KEPT_REPORT).exists():
        with contextlib.suppress(OSError):  # saving names the problem
            if not is_page_of(path, "run"):
                path.rename(folder / KEPT_REPORT)
    save_page(path, "run", page)
    return path


def film_again(folder: Path, data: RunData, progress: Progress) -> tuple["Scene", list[str]]:
    """The scene of a stored run, and any warning. A folder lacks the parts' motion, so its scenario is repeated."""
    if data.summary["trial"] == "rig":
        raise InputError(f"{folder}: a rig has nothing to show in 3D; leave out --replay and --animation")
    scenario = read_run(folder, None, [Override(("replay",), True, "--replay")])
    status = data.summary["status"]
    # An interrupted run is repeated only as far as it came. Of a search, that is not told by one time.
    if status == "interrupted" and isinstance(scenario, Scenario) and "attempts" not in data.summary:
        until = read_conditions(f"time >= {float(data.series['time'].values[-1]) - 1e-9:.9f} s")
        scenario, status = replace(scenario, trial=scenario.trial.model_copy(update={"until": until})), "ok"
    again = run_scenario(scenario, progress)
    if again.summary["status"] == "interrupted":
        raise KeyboardInterrupt
    if again.summary["status"] == "failed" != data.summary["status"]:
        raise InputError(f"{folder}: the run cannot be repeated: {again.summary['stop']['reason']}")
    counts = [len(series["time"].values) for series in (data.series, again.series)]
    stored, repeated = (
        np.column_stack([series[axis].values[: min(counts)] for axis in "xyz"])
        for series in (data.series, again.series)
    )
    gap = float(np.nan_to_num(np.linalg.norm(stored - repeated, axis=1)).max())
    warnings = []
    if gap > _NOTABLE_GAP or counts[0] != counts[1] or again.summary["status"] != status:
        warnings.append(
            f"This is a repeat of the scenario, and it differs from the stored run: its path by up to {gap:.2g} m, "
            f"and it ends as {again.summary['status']} at {again.summary['simulated_time']:g} s."
        )
    progress("Drawing", None)
    return scene_of(again), warnings


def write_replay(folder: Path, data: RunData, scene: "Scene", warnings: list[str]) -> Path:
    from grouser.results.replay.page import replay_page

    save_page(folder / REPLAY, "replay", replay_page(scene, data.summary, warnings))
    return folder / REPLAY


def check_animation(path: Path, start: str | None, data: RunData) -> float:
    """Check the options before any computing, and return the time at which the animation starts."""
    from grouser.results.replay.animation import COMMENT, LENGTH

    if path.suffix.lower() != ".gif":
        raise InputError(f"--animation {path}: give a file that ends in .gif")
    if path.exists() and COMMENT not in read_bytes(path, limits.REPORT_BYTES):
        raise InputError(f"--animation {path}: this exists and is not an earlier animation; give a new file")
    end = float(data.summary["simulated_time"])
    if start is None:
        return max(0.0, end - LENGTH)
    try:
        if not 0 <= (moment := to_si(start, "s")) < end:
            raise Refusal(f"give a time from 0 to before {end:g} s, where the run ends")
    except Refusal as refusal:
        raise InputError(f"--start {shown(start)}: {refusal}") from None
    return moment


def write_animation(path: Path, scene: "Scene", start: float, progress: Progress) -> None:
    from grouser.results.replay.animation import animation

    content = animation(scene, min(start, scene.times[-1]), lambda share: progress("Drawing", share))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InputError(f"--animation {path}: {remedy(error, 'give another place')}") from None


def compare(folders: Sequence[Path], out: Path) -> dict[str, Any]:
    if len(folders) > MOST_RUNS:
        raise InputError(f"{len(folders)} runs are too many for one page; give at most {MOST_RUNS}, or sweep")
    places = [folder.resolve() for folder in folders]
    for index, place in enumerate(places):
        if place in places[:index]:
            raise InputError(f"{folders[index]}: this folder is given twice; give different runs")
    names = [place.name for place in places]
    labels = names if len(set(names)) == len(names) else map(str, folders)
    runs = {label: read_run_folder(folder) for label, folder in zip(labels, folders, strict=True)}
    differences = write_comparison(out, runs)
    return {
        "report": str(out),
        "runs": {
            label: {key: run.summary[key] for key in ("status", "result")} for label, run in runs.items()
        },
        "differences": differences,
    }
