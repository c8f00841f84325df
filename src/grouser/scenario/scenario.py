"""The scenario: a vehicle, a ground and a trial in one document."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grouser.control.checking import check_steering
from grouser.engine.setup import SETUP_KEYS, Override, Request, Setup, read_setup
from grouser.files.cautions import collecting
from grouser.files.documents import Document, Source, check_format, parse_key, read_document
from grouser.files.errors import InputError, KeyPath, suggest
from grouser.files.names import file_of
from grouser.files.specs import Reading, refuse_unknown_keys, validate
from grouser.trials.driving.straight import Straight
from grouser.trials.registry import TRIALS
from grouser.trials.trial import Trial

FORMAT = 1
_OWN_KEYS = ("format", "trial", "set", "out", "replay")


@dataclass(frozen=True, eq=False)
class Scenario:
    setup: Setup
    trial_name: str
    trial: Trial
    out: Path | None
    document: Document  # with nothing left to look up but data files
    files: dict[str, Mapping[str, Path]]  # by key: each data file's name as written there, and its path
    source: Source
    is_filmed: bool = False  # for a replay
    warnings: tuple[str, ...] = ()  # that were raised while it was read


def request_for(subject: str | Path | Document, trial: str | None, overrides: list[Override]) -> Request:
    """Gather what a run asks for. `subject` is a vehicle if a trial is given, and otherwise a scenario's file."""
    if trial is not None or isinstance(subject, dict):
        vehicle = subject if isinstance(subject, dict) else str(subject)
        arguments = [Override(("vehicle",), vehicle, "the vehicle"), Override(("trial",), trial, "the trial")]
        return Request(Source("the run", {})).changed(arguments + overrides)
    source = Source(str(subject), {"vehicle": str(subject)})
    if Path(subject).suffix or Path(subject).exists():
        path = Path(subject)
        source = read_document(path / "scenario.toml" if path.is_dir() else path)
    if source.data.keys() & {"hull", "minimal"} or not source.text:
        raise source.error(
            (), f"give a scenario's file, a rig, or a vehicle and then a trial: {', '.join(TRIALS)}"
        )
    return request_of(source, overrides)


def request_of(source: Source, overrides: list[Override]) -> Request:
    check_format(source, FORMAT)
    return Request(source).changed([*_own_overrides(source), *overrides])


def read_scenario(request: Request) -> Scenario:
    with collecting() as warnings:
        scenario = _read_scenario(request)
    return replace(scenario, warnings=tuple(warnings))


def read_trial(request: Request) -> tuple[str, Trial, Document]:
    """Check the scenario's keys, and give its trial's name, the trial, and the keys that are the trial's."""
    source = request.source
    name = source.data.get("trial")
    if not isinstance(name, str) or name not in TRIALS:
        problem = "this is missing" if name is None else "there is no such trial"
        own = "" if name is None else " (name the file of a trial of your own with --plugin)"
        raise source.error(("trial",), f"{problem}{own}; {suggest(str(name or ''), TRIALS)}")
    trial_keys = TRIALS[name].model_fields
    _refuse_unused(request, name)
    for key in source.data:
        users = [other for other, spec in TRIALS.items() if key in spec.model_fields]
        if users and key not in trial_keys:
            raise source.error(
                (key,), f"this has no effect in the trial '{name}'; remove it or use {' or '.join(users)}"
            )
    if "turning" in source.data and not _turns_by_speeds(name):
        raise source.error(("turning",), f"this has no effect in the trial '{name}'; remove it or use steer")
    given = {key: value for key, value in source.data.items() if key in trial_keys}
    with source.blamed():
        refuse_unknown_keys(source.data, [*_OWN_KEYS, *SETUP_KEYS, *trial_keys])
        trial = validate(TRIALS[name], given, Reading(source))
        if (
            isinstance(trial, Straight)
            and trial.start_from
            and trial.start_from.speed
            and not given.keys() & {"speed", "commands"}
        ):
            given["speed"] = trial.start_from.speed
            trial = validate(TRIALS[name], given, Reading(source))
    return name, trial, given


def _turns_by_speeds(trial: str) -> bool:
    return bool(TRIALS[trial].model_fields.keys() & {"delta_v", "driver"})


def _read_scenario(request: Request) -> Scenario:
    source = request.source
    name, trial, given = read_trial(request)
    out = source.data.get("out")
    if out is not None and not (isinstance(out, str) and out and out.isprintable()):
        raise source.error(("out",), "give the name of a folder")
    if not isinstance(is_filmed := source.data.get("replay", False), bool):
        raise source.error(("replay",), "give true or false")

    setup = read_setup(trial.start_from.as_made(request) if trial.start_from else request)
    with source.blamed():
        check_steering(setup.vehicle, source.data)
        setup = trial.fit_to(setup)
    document = {"format": FORMAT, "trial": name, **trial.defaults(), **given, **setup.document}
    if not _turns_by_speeds(name) or setup.vehicle.steering != "skid":
        document.pop("turning", None)
    document = {key: value for key, value in document.items() if key not in trial.unused}
    # A copy, taken before `out` is looked up: that may be the folder whose state the run starts from.
    files = {**{key: dict(source.files) for key in given}, **setup.files}
    return Scenario(setup, name, trial, source.file(out) if out else None, document, files, source, is_filmed)


def _refuse_unused(request: Request, name: str) -> None:
    problem = f"this has no effect in the trial '{name}'; remove it"
    for key in TRIALS[name].unused:
        if key in request.source.data:
            raise request.source.error((key,), problem)
        for override in request.nested:
            if override.path[0] == key:
                raise InputError(f"{override.origin}: {problem}")


def _own_overrides(source: Source) -> Iterator[Override]:
    """Yield the overrides in the scenario's `[set]` table, whose dotted keys may be quoted or not."""

    def leaves(table: Document, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
        for key, value in table.items():
            if isinstance(value, dict):
                yield from leaves(value, path + parse_key(key))
            else:
                yield path + parse_key(key), value

    table = source.data.get("set", {})
    if not isinstance(table, dict):
        raise source.error(("set",), 'give a table, as in [set] vehicle.hull.mass = "9 t"')
    for path, value in leaves(table, ()):
        if isinstance(value, str) and file_of(value).suffix and (source.folder / file_of(value)).is_file():
            # An override's files would otherwise be sought from the working folder.
            value = str(source.folder / value)
        yield Override(path, value, f"{source.name}, [set]")
