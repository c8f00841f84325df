"""The path that a finished run drove, on the map of a scenario."""

from pathlib import Path
from typing import Any

import numpy as np

from grouser.engine.setup import read_setup
from grouser.files.errors import InputError
from grouser.ground.terrain.base import Terrain
from grouser.results.storage.stored import read_run_folder
from grouser.scenario.scenario import request_for
from grouser.studio.maps.course import LaidCourse
from grouser.studio.maps.plan import listed

_MOST_POINTS = 5000


def driven_path(course: LaidCourse, folder: Path) -> dict[str, Any]:
    """The run is placed by its own scenario, since the open one may have been given another start since."""
    run = read_run_folder(folder)
    if not all(axis in run.series for axis in "xyz"):
        raise InputError(f"{folder}: this run has no path; choose a run of a vehicle")
    ground = read_setup(request_for(folder, None, [])).ground
    assert ground.layout
    if not _is_same(ground.layout.terrain, course.terrain):
        raise InputError(f"{folder}: this run was on another terrain; choose one that was on this")
    path = np.column_stack([run.series[axis].values for axis in "xyz"])
    path = path[np.isfinite(path).all(axis=1)]
    path = path[np.unique(np.linspace(0, len(path) - 1, min(len(path), _MOST_POINTS)).astype(int))]
    return {
        "line": listed(course.frame.frame_of(ground.layout.site).to_map(ground.on_terrain(path))),
        "status": run.summary["status"],
        "max_deviation": run.summary["result"].get("max_deviation"),
    }


def _is_same(own: Terrain | None, other: Terrain | None) -> bool:
    """Tell whether places on one mean the same on the other. A run folder has its own copy of a small file."""
    if own is None or other is None:
        return own is other
    (low, high), (other_low, other_high) = own.extent(), other.extent()
    overlaps = (low <= other_high).all() and (other_low <= high).all()
    return bool(type(own) is type(other) and own.system == other.system and overlaps)
