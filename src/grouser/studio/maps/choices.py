"""The trials and terrains that a scenario can be given, and the keys that go or stay when it is given another."""

from typing import Any

from grouser.engine.settings import Settings
from grouser.files import library
from grouser.files.documents import Document
from grouser.files.names import TABLE_SUFFIXES
from grouser.ground.terrain.spec import SUFFIXES
from grouser.trials.registry import TRIALS

_NOT_WITH_A_DRIVER = ("steering", "coast", "commands")
_KEPT_ON_ANY_TERRAIN = ("profile", "obstacles")


def choices() -> dict[str, Any]:
    return {
        "trials": {
            name: {"description": (trial.__doc__ or "").partition("\n")[0], "unused": trial.unused}
            for name, trial in TRIALS.items()
        },
        **{kind: list(library.entries(kind)) for kind in ("soils", "areas", "routes")},
        "terrain_suffixes": [suffix for suffixes in SUFFIXES.values() for suffix in suffixes],
        "table_suffixes": [".irr", *TABLE_SUFFIXES],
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
