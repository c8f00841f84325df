"""Reading a network from a file and the files that it extends.

Each top-level table is a kind of shaft or element, and holds those of that kind by name. A later file adds to
the earlier ones, or changes single keys of what they hold.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from grouser.driveline.belts.belt_drive import BeltDriveSpec
from grouser.driveline.belts.chain import ChainSpec
from grouser.driveline.belts.pulley import PulleySpec
from grouser.driveline.elements import passive as elements
from grouser.driveline.elements import power as power_elements
from grouser.driveline.elements.differential import DifferentialSpec
from grouser.driveline.elements.passive import NetworkElementSpec, ShaftSpec, SliderSpec
from grouser.driveline.network.layout import NetworkLayout
from grouser.driveline.network.parameters import NetworkParameters
from grouser.files import library, limits
from grouser.files.documents import Document, Source, patched, read_document
from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.files.layers import last_word, lineage
from grouser.files.names import file_of
from grouser.files.specs import (
    Reading,
    Spec,
    check_name,
    check_range,
    quantity,
    read_number,
    refuse_unknown_keys,
    validate,
)

FORMAT = 1

_SHAFTS: dict[str, type[ShaftSpec | SliderSpec]] = {"shafts": ShaftSpec, "sliders": SliderSpec}
_ELEMENTS: dict[str, type[NetworkElementSpec]] = {
    "engines": power_elements.EngineSpec,
    "motors": power_elements.MotorSpec,
    "sources": elements.SourceSpec,
    "converters": power_elements.ConverterSpec,
    "gearboxes": power_elements.GearboxSpec,
    "hydrostatics": power_elements.HydrostaticSpec,
    "gears": elements.GearSpec,
    "racks": elements.RackSpec,
    "planetaries": elements.PlanetarySpec,
    "differentials": DifferentialSpec,
    "clutches": elements.ClutchSpec,
    "brakes": elements.BrakeSpec,
    "springs": elements.ShaftSpringSpec,
    "dampers": elements.ShaftDamperSpec,
    "outputs": elements.OutputSpec,
    "joints": elements.JointTieSpec,
    "pulleys": PulleySpec,
    "belts": BeltDriveSpec,
    "chains": ChainSpec,
}
# The keys that name shafts.
_SHAFT_KEYS = {
    "shaft",
    "slider",
    "input",
    "output",
    "outputs",
    "between",
    "sun",
    "annulus",
    "carrier",
    "pump",
    "turbine",
    "motor",
}
NETWORK_KEYS = ("extends", "parameters", "signals", "driver", *_SHAFTS, *_ELEMENTS)


class DriverSpec(Spec):
    # for the steering and the brake to go right over
    lever_time: Annotated[float, quantity("s", least=0)] = 0.0


@dataclass(frozen=True)
class PortCopy:
    """A driven port, for which the tables with `each_port` are repeated."""

    name: str
    figures: Mapping[str, float]
    output_keys: Mapping[str, str]  # by which an output reaches it


@dataclass
class _Entry:
    """A table as one or more files give it."""

    path: tuple[str, ...]
    sources: list[Source] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    of_port: Mapping[str, float] = field(default_factory=dict)  # the figures of the port whose copy it is

    def add(self, source: Source, table: Any) -> None:
        if not isinstance(table, dict):
            raise source.error(self.path, "give a table of keys here")
        for key, value in self.data.items():  # the later file's folder would hide an earlier one's data files
            folder = last_word(self.sources, (*self.path, key)).folder
            if isinstance(value, str) and "." in value and os.path.isfile(folder / file_of(value)):  # noqa: PTH113
                self.data[key] = str((folder / value).absolute())
        self.sources.append(source)
        try:
            self.data = patched(self.data, table)
        except Refusal as refusal:
            raise self.error((), refusal.problem) from None

    def error(self, path: KeyPath, problem: str) -> InputError:
        source = last_word(self.sources, self.path + path[:1])  # a list is replaced whole
        options = [option for key, option in source.options.items() if key[:2] == self.path]
        if options and not source.text:  # no one key may be at fault, but these options changed the table
            source = replace(source, name=", ".join(options))
        return source.error(self.path + path, problem)


@dataclass(frozen=True)
class NetworkSpec:
    shafts: Mapping[str, ShaftSpec | SliderSpec]
    elements: Mapping[str, NetworkElementSpec]
    driver: DriverSpec
    parameters: Mapping[str, tuple[float, str]]  # value and unit
    sources: Sequence[Source]  # every file, each after those that it extends
    document: Document  # all of them as one
    _entries: Mapping[str, _Entry]

    @property
    def files(self) -> dict[str, Path]:
        """Give each data file's name as `document` writes it, and its path."""
        return {name: path for source in self.sources for name, path in source.files.items()}

    def lay_out(self, is_bench: bool) -> NetworkLayout:
        layout = NetworkLayout(is_bench, blames={name: entry.error for name, entry in self._entries.items()})
        layout.shafts.extend(spec.plan(name) for name, spec in self.shafts.items())
        for name, element in self.elements.items():
            layout.elements.append(name)
            try:
                element.lay_out(layout)
            except Refusal as refusal:
                raise self._entries[name].error(refusal.path, refusal.problem) from None
        layout.outputs = [
            replace(outlet, is_of_each_port=bool(self._entries[outlet.name].of_port))
            for outlet in layout.outputs
        ]
        return layout


def read_network(
    sources: Sequence[Source],
    given: Mapping[str, float],
    ports: Callable[[NetworkParameters], Sequence[PortCopy]],
    for_outputs: Sequence[str] = (),
) -> NetworkSpec:
    """Read one network from all of `sources`, whose keys are `NETWORK_KEYS`.

    `given` are the vehicle's figures, and `ports` lists its driven ports. `for_outputs` are parameters that a
    network with outputs must have.
    """
    files = _layers(sources)
    parameters = _read_parameters(files, given)
    merged = _merge_entries(files)
    entries = {
        name: entry
        for name, entry in _for_each_port(merged, partial(ports, parameters)).items()
        if _is_wanted(entry, parameters)
    }
    shafts = {n: _read(_SHAFTS[e.path[0]], e, parameters) for n, e in entries.items() if e.path[0] in _SHAFTS}
    sliders = [name for name, shaft in shafts.items() if isinstance(shaft, SliderSpec)]
    found = {
        name: _read(spec, entry, parameters, is_angular=_first_shaft(entry) not in sliders)
        for kind, spec in _ELEMENTS.items()
        for name, entry in entries.items()
        if entry.path[0] == kind
    }
    if not shafts or not found:
        raise sources[-1].error(
            (), "a network needs shafts and elements; add a [shafts.NAME] and what acts on it"
        )
    if any(entry.path[0] == "outputs" for entry in entries.values()):
        for name in for_outputs:
            with sources[-1].blamed("parameters", name):
                check_range(parameters.number(name), "", above=0)
    driver = _Entry(("driver",))
    for source in files:
        driver.add(source, source.data.get("driver", {}))
    driver_spec = _read(DriverSpec, driver, parameters)
    parameters.check_all_used()
    signals = {name: text for source in files for name, text in _table(source, "signals").items()}
    document: Document = {"parameters": parameters.document(), "signals": signals, "driver": driver.data}
    for name, entry in merged.items():
        document.setdefault(entry.path[0], {})[name] = entry.data
    document = {key: table for key, table in document.items() if table}
    return NetworkSpec(shafts, found, driver_spec, parameters.values, files, document, entries)


def find_driveline(name: Any, source: Source) -> Source:
    """Find the file for `name`: a library entry, one of their shared parts, or a file beside `source`."""
    if not isinstance(name, str) or not name.isprintable():
        raise Refusal("give the name of a driveline or of a file, in quotes")
    if library.is_file_name(name):
        return read_document(source.file(name))
    return read_document(
        library.entries(library.DRIVELINE_PARTS).get(name) or library.find("drivelines", name)
    )


def needs_vehicle(source: Source) -> bool:
    """Tell whether a network has outputs, and nothing of its own for them to drive."""
    files = _layers([source])
    has_sprockets = any("sprocket_left" in _table(file, "shafts") for file in files)
    return any(_table(file, "outputs") for file in files) and not has_sprockets


def _layers(sources: Sequence[Source]) -> list[Source]:
    files = lineage(sources, lambda name, source, _: find_driveline(name, source), FORMAT)
    for file in files:
        with file.blamed():
            refuse_unknown_keys(file.data, ["format", "description", *NETWORK_KEYS])
    return files


def _table(source: Source, key: str) -> dict[str, Any]:
    table = source.data.get(key, {})
    if not isinstance(table, dict):
        raise source.error((key,), f"give a table of names here, as in [{key}.NAME]")
    return table


def _read_parameters(files: Sequence[Source], given: Mapping[str, float]) -> NetworkParameters:
    parameters = NetworkParameters(given)
    for source in files:
        for name, value in _table(source, "parameters").items():
            parameters.declare(source, name, value)
    for source in files:
        for name, text in _table(source, "signals").items():
            with source.blamed("signals", name):
                parameters.define_signal(name, text)
    return parameters


def _merge_entries(files: Sequence[Source]) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for source in files:
        for kind in (*_SHAFTS, *_ELEMENTS):
            for name, table in _table(source, kind).items():
                with source.blamed(kind, name):
                    entry = entries.setdefault(check_name(name), _Entry((kind, name)))
                    if entry.path[0] != kind:
                        raise Refusal(f"this name is among the {entry.path[0]} too; rename one of them")
                    if len(entries) > limits.NETWORK_PARTS:
                        raise Refusal(f"a network has at most {limits.NETWORK_PARTS} shafts and elements")
                entry.add(source, table)
    return entries


def _for_each_port(
    merged: Mapping[str, _Entry], ports: Callable[[], Sequence[PortCopy]]
) -> dict[str, _Entry]:
    """Replace each table that has `each_port` by one for every driven port, with the port's name added to its own."""
    for entry in merged.values():
        if not isinstance(entry.data.get("each_port", False), bool):
            raise entry.error(("each_port",), "give true or false")
    repeated = {name for name, entry in merged.items() if entry.data.get("each_port")}

    def renamed(value: Any, suffix: str) -> Any:
        if isinstance(value, list):
            return [renamed(item, suffix) for item in value]
        return value + suffix if isinstance(value, str) and value in repeated else value

    entries = {name: entry for name, entry in merged.items() if name not in repeated}
    for port in ports() if repeated else ():
        suffix = "_" + port.name.replace(".", "_")
        for name, entry in ((name, entry) for name, entry in merged.items() if name in repeated):
            data = {
                key: renamed(value, suffix) if key in _SHAFT_KEYS else value
                for key, value in entry.data.items()
            }
            if entry.path[0] == "outputs":
                if given := sorted(data.keys() & {"side", "port"}):
                    raise entry.error(
                        (given[0],), "with each_port every copy drives its own port; remove this"
                    )
                data |= port.output_keys
            if name + suffix in entries:
                raise entry.error(
                    (), f"one of its copies needs the name '{name}{suffix}'; rename what has that"
                )
            entries[name + suffix] = replace(entry, data=data, of_port=port.figures)
            if len(entries) > limits.NETWORK_PARTS:
                problem = f"a network has at most {limits.NETWORK_PARTS} shafts and elements, with all copies"
                raise entry.error(("each_port",), f"{problem}; drive several ports from one output")
    return entries


def _is_wanted(entry: _Entry, parameters: NetworkParameters) -> bool:
    parameters.of_port = entry.of_port
    condition = entry.data.get("when", True)
    try:
        return condition if isinstance(condition, bool) else bool(read_number(condition, "", parameters))
    except Refusal as refusal:
        raise entry.error(("when",), refusal.problem) from None


def _first_shaft(entry: _Entry) -> Any:
    """Name an element's first shaft, which decides its units if it fits both shafts and sliders."""
    names = entry.data.get("between", entry.data.get("shaft"))
    return names[0] if isinstance(names, list) and names else names


def _read(spec: type[Any], entry: _Entry, parameters: NetworkParameters, is_angular: bool = True) -> Any:
    keys = {
        key: value
        for key, value in entry.data.items()
        if key not in ("when", "each_port") or entry.path == ("driver",)
    }
    parameters.of_port = entry.of_port
    try:
        return validate(spec, keys, Reading(entry.sources[-1], parameters, is_angular))
    except Refusal as refusal:
        raise entry.error(refusal.path, refusal.problem) from None
