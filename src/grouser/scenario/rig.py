"""A bench rig: a network, its controls and its results in one document."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from grouser.control.checking import check_controls
from grouser.driveline.driveline import Driveline
from grouser.driveline.fitting import fit_to_bench
from grouser.driveline.spec import NETWORK_KEYS, find_driveline, needs_vehicle
from grouser.engine.setup import SETUP_KEYS, Override, Request
from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.documents import Document, Source, check_format, read_document
from grouser.files.errors import Refusal
from grouser.files.specs import Reading, read_spec, refuse_unknown_keys, validate
from grouser.recording.fatigue.keys import STEP_KEYS
from grouser.recording.finishing import check_conditions
from grouser.scenario.kinds import kind_of
from grouser.trials.stands.bench import Bench, network_bench
from grouser.trials.stands.frame_spec import FrameSpec
from grouser.trials.stands.rig import RigRun
from grouser.trials.stands.tumbling import Tumbler

FORMAT = 1
_BENCH_FOR_DRIVELINES = "steering-bench"
_SHORTEST_STEP = 1e-7  # s
_FRAME_KEYS = (
    "format",
    "description",
    "name",
    "out",
    "duration",
    "until",
    "sample_rate",
    "step_scale",
    "gear",
    "result",
    "frame",
)
_OWN_KEYS = ("format", "description", "name", "driveline", "out", *RigRun.model_fields)


@dataclass(frozen=True, eq=False)
class Rig:
    name: str
    specimen: Driveline | FrameSpec
    run: RigRun
    source: Source
    out: Path | None
    document: Document  # with nothing left to look up but data files
    files: dict[str, Mapping[str, Path]]  # by key: each data file's name as written there, and its path
    warnings: tuple[str, ...] = ()  # that were raised while it was read

    def new_bench(self) -> Bench:
        if isinstance(self.specimen, Driveline):
            bench = network_bench(self.specimen, self.run.step_scale)
        else:
            tumbler = Tumbler(self.specimen, self.run.fixed_gear or 1)
            if tumbler.packed.longest_step < _SHORTEST_STEP:
                raise self.source.error(
                    ("frame",), "it turns or nods too fast to follow; check speeds and inertias"
                )
            bench = Bench(tumbler.packed, tumbler.channels(), self.run.step_scale)
        for name, result in self.run.result.items():
            with self.source.blamed("result", name):
                result.check_names(["time", *(channel.name for channel in bench.meter.channels)])
        with self.source.blamed():
            check_conditions(self.run.until, bench.meter)
        return bench


def find_rig(subject: str | Path | Document) -> Source | None:
    """Read the document of a rig or a driveline, if that is what `subject` names."""
    if isinstance(subject, dict):
        return None
    path = Path(subject)
    if not library.is_file_name(str(subject)) and not path.exists():
        known = library.entries("drivelines") | library.entries("rigs")
        return read_document(known[str(subject)]) if str(subject) in known else None
    source = read_document(path / "scenario.toml" if path.is_dir() else path)
    return source if kind_of(source.data) == "rig" else None


def driveline_of(source: Source) -> Driveline | None:
    """Check a rig's or a driveline's document, which need not be saved, and give its network if it has one."""
    if not source.data.keys() & {"frame", "driveline"} and needs_vehicle(_network_part(source)):
        bench = read_document(library.find("rigs", _BENCH_FOR_DRIVELINES))
        return fit_to_bench([source, _network_part(bench)])
    specimen = read_rig(source, []).specimen
    return specimen if isinstance(specimen, Driveline) else None


def read_rig(source: Source, overrides: list[Override]) -> Rig:
    """Read and check a rig. A driveline that needs a vehicle is put on the steering bench."""
    with collecting() as warnings:
        rig = _read_rig(source, overrides)
    return replace(rig, warnings=tuple(warnings))


def _read_rig(source: Source, overrides: list[Override]) -> Rig:
    check_format(source, FORMAT)
    path = Path(source.name)
    name = source.data.get("name", path.stem)
    if not isinstance(name, str):
        raise source.error(("name",), "give text in quotes")
    if "frame" in source.data:
        return _read_frame_rig(name, Request(source).changed(overrides).source)
    if "driveline" not in source.data and needs_vehicle(_network_part(source)):
        source = read_document(library.find("rigs", _BENCH_FOR_DRIVELINES))
        overrides = [Override(("driveline",), str(path), name), *overrides]
    changes = Source("the changes", {})
    others = []
    for override in overrides:
        keys = override.path[1:] if override.path[0] == "driveline" else override.path
        if keys and keys[0] in NETWORK_KEYS:
            changes = changes.changed(keys, override.value, override.origin)
        else:
            others.append(override)
    source = Request(source).changed(others).source
    driveline = fit_to_bench(
        [*_driveline_part(source), _network_part(source), *[changes] * bool(changes.data)]
    )
    given = _run_keys(source, driveline)
    with source.blamed():
        run = validate(RigRun, given, Reading(source))
        for key in ("speed", "delta_v"):
            if key in given and not driveline.chassis:
                raise Refusal("this has no effect on a rig without outputs; give a source that speed", (key,))
        check_controls(driveline, run.programs())
    return _rig(name, driveline, run, source, given | driveline.spec.document, driveline.spec.files)


def _read_frame_rig(name: str, source: Source) -> Rig:
    given = {key: value for key, value in source.data.items() if key in RigRun.model_fields}
    with source.blamed():
        refuse_unknown_keys(source.data, list(_FRAME_KEYS))
        run = validate(RigRun, given, Reading(source))
    frame = read_spec(FrameSpec, source.within("frame"))
    if run.gear and run.fixed_gear not in range(1, frame.gear_count + 1):
        raise source.error(("gear",), f"give one gear for the whole run, from 1 to {frame.gear_count}")
    return _rig(name, frame, run, source, given | {"frame": source.data["frame"]}, {})


def _rig(
    name: str,
    specimen: Driveline | FrameSpec,
    run: RigRun,
    source: Source,
    keys: Document,
    files: dict[str, Path],
) -> Rig:
    out = source.data.get("out")
    if out is not None and not (isinstance(out, str) and out and out.isprintable()):
        raise source.error(("out",), "give the name of a folder")
    defaults = {key: getattr(run, key) for key in ("duration", "sample_rate", "step_scale")}
    document = {"format": FORMAT, "name": name, **defaults, **keys}
    by_key: dict[str, Mapping[str, Path]] = dict.fromkeys(document, source.files | files)
    return Rig(name, specimen, run, source, source.file(out) if out else None, document, by_key)


def _network_part(source: Source) -> Source:
    return replace(source, data={key: value for key, value in source.data.items() if key in NETWORK_KEYS})


def _driveline_part(source: Source) -> list[Source]:
    if "driveline" not in source.data:
        return []
    with source.blamed("driveline"):
        return [find_driveline(source.data["driveline"], source)]


def _run_keys(source: Source, driveline: Driveline) -> Document:
    for key in source.data:
        if key not in _OWN_KEYS and key in (*SETUP_KEYS, "distance", "coast", "replay", *STEP_KEYS):
            raise source.error((key,), "this has no effect on a rig; remove it")
    with source.blamed():
        refuse_unknown_keys(source.data, [*_OWN_KEYS, *NETWORK_KEYS])
    given = {key: value for key, value in source.data.items() if key in RigRun.model_fields}
    is_undirected = "throttle" in driveline.controls and not given.keys() & {"throttle", "speed"}
    return {"throttle": 1.0} | given if is_undirected else given
