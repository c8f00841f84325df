"""The trials and terrains that a scenario can be given, and the keys that go or stay when it is given another."""

import inspect
from typing import Any

from grouser.driveline.controls import CONTROLS
from grouser.engine.settings import Settings
from grouser.files import library
from grouser.files.documents import Document
from grouser.files.names import TABLE_SUFFIXES
from grouser.ground.terrain.spec import SUFFIXES
from grouser.trials.registry import TRIALS
from grouser.trials.trial import Trial

_NOT_WITH_A_DRIVER = ("steering", "coast", "commands")
_KEPT_ON_ANY_TERRAIN = ("profile", "obstacles")


def choices() -> dict[str, Any]:
    return {
        "trials": {name: _described(name) for name in TRIALS},
        **{kind: list(library.entries(kind)) for kind in ("soils", "areas", "routes")},
        "terrain_suffixes": [suffix for suffixes in SUFFIXES.values() for suffix in suffixes],
        "table_suffixes": [".irr", *TABLE_SUFFIXES],
    }


def _described(name: str) -> dict[str, Any]:
    """Sort a trial's keys: those of its most special class come first, and those of every trial are left out."""
    trial = TRIALS[name]
    unused = [*trial.unused, *(_NOT_WITH_A_DRIVER if name == "route" else ())]
    by_hand = [key for key in CONTROLS if key != "steering" or "delta_v" not in trial.model_fields]
    keys = dict.fromkeys(key for base in trial.__mro__ for key in inspect.get_annotations(base))
    shared = {*Trial.model_fields, *by_hand, *unused}
    return {
        "description": (trial.__doc__ or "").partition("\n")[0],
        "keys": [key for key in keys if key in trial.model_fields and key not in shared],
        "by_hand": [key for key in by_hand if key in trial.model_fields and key not in unused],
        "unused": unused,
    }


def with_trial(data: Document, name: str) -> Document:
    """Give a scenario's keys for another trial, without those that the trial would refuse."""
    trial = TRIALS[name]
    refused = {key for other in TRIALS.values() for key in other.model_fields} - trial.model_fields.keys()
    refused = refused - Settings.model_fields.keys() | set(trial.unused)
    if not trial.model_fields.keys() & {"delta_v", "driver"}:
        refused.add("turning")
    if name == "route":
        refused.update(_NOT_WITH_A_DRIVER)
    return {key: value for key, value in data.items() if key not in refused} | {"trial": name}


def without_route(data: Document) -> Document:
    return with_trial(data, "straight") if data.get("trial") == "route" else data


def with_terrain(data: Document, choice: Document | str) -> Document:
    """Give a scenario's keys on another ground: a testing area's name or file, or the keys of a terrain.

    Obstacles stay, unless an area brings its own. A route stays only if its coordinates keep their meaning.
    """
    old = {} if data.get("ground", "flat") == "flat" else data["ground"]
    if isinstance(choice, str):
        return {key: value for key, value in data.items() if key != "route"} | {"ground": choice}
    if not isinstance(old, dict) or (old | choice).keys() & {"file", "routes"}:
        data = without_route(data)
    table = choice | {key: old[key] for key in _KEPT_ON_ANY_TERRAIN if isinstance(old, dict) and key in old}
    return (
        data | {"ground": table} if table else {key: value for key, value in data.items() if key != "ground"}
    )
