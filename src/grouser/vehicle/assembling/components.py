"""Component files: bodies, joints and force elements with named parameters."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from grouser.files import library
from grouser.files.confinement import OUTSIDE, is_readable
from grouser.files.documents import Document, Source, merged, read_document
from grouser.files.errors import InputError, KeyPath, Refusal, suggest
from grouser.files.layers import last_word, lineage
from grouser.files.parameters import Declaration, is_reserved
from grouser.files.specs import ONE_OR_MORE, Factor, Name, Reading, Spec, validate
from grouser.files.units import check_si
from grouser.vehicle.assembling.spec import Tables

FORMAT = 1

Kind = Literal["suspension", "idler", "roller", "sprocket", "link", "axle", "part"]


class ParameterSpec(Declaration):
    optional: bool = False  # then a key whose value names it is left out unless it is given
    choices: dict[str, Factor] | None = None  # words, and the number that each stands for
    against: str | None = None  # makes it a table: the unit of the first column
    point: bool = False  # makes it a list of x, y and z
    require: str | None = None  # a condition on the parameters
    otherwise: str = "change it"  # the remedy when the condition fails


class ComponentSpec(Spec):
    format: int = FORMAT  # the version of the file's format
    kind: Kind  # where a vehicle may use it
    description: str = ""  # a line for `grouser list`
    extends: Annotated[list[str], ONE_OR_MORE] = []  # components that it is laid over, key by key
    parameters: dict[Name, ParameterSpec] = {}  # that a vehicle may set
    derived: dict[Name, Any] = {}  # arithmetic over the parameters, by name
    bodies: Tables = {}  # by name
    forces: Tables = {}  # by name
    steering: dict[str, Any] | None = None  # of a part, with the keys of a vehicle's `steering`
    link: dict[str, Any] | None = None  # of a link component
    joint: dict[str, Any] | None = None  # of a link component
    connector: dict[str, Any] | None = None  # of a link component with double pins


class Component:
    """A component file, laid over those that it extends."""

    def __init__(self, name: str, sources: Sequence[Source]) -> None:
        self.name = name
        self.sources = sources
        self.data: Document = {}
        for source in sources:
            self.data = merged(self.data, source.data)
        self.data.pop("extends", None)
        try:
            self.spec = validate(ComponentSpec, self.data, Reading(sources[-1]))
            self._check()
            self._check_additions()
        except Refusal as refusal:
            raise self.error(refusal.path, refusal.problem) from None

    def error(self, path: KeyPath, problem: str) -> InputError:
        """Blame the file that has the last word on the key."""
        return last_word(self.sources, path).error(path, problem)

    @property
    def wheel_count(self) -> int:
        return sum("wheel" in self.body_table(name) for name in self.spec.bodies)

    def body_table(self, name: str) -> Document:
        """Give a body's keys, with those of the body that it is `like`."""
        table = dict(self.spec.bodies[name])
        model = table.pop("like", None)
        return merged(self.spec.bodies[model], table) if model else table

    def _check_additions(self) -> None:
        """Refuse a name that this file adds and nothing uses.

        A misspelt override would add a name that nothing uses, and leave the old value standing.
        """
        words = set(re.findall(r"\w+", " ".join(_texts([source.data for source in self.sources]))))
        inherited: set[str] = set()
        for source in self.sources:
            tables = {table: source.data.get(table, {}) for table in ("parameters", "derived", "forces")}
            extended = tables if "extends" in source.data else {}
            for table, entries in extended.items():
                for name in entries.keys() - inherited:
                    is_used = "law" in self.spec.forces[name] if table == "forces" else name in words
                    if not is_used:
                        raise Refusal(
                            f"this is new, and nothing uses it; {suggest(name, inherited)}", (table, name)
                        )
            inherited.update(*tables.values())

    def _check(self) -> None:
        spec = self.spec
        for table, names in (("parameters", spec.parameters), ("derived", spec.derived)):
            for name in names:
                is_twice = table == "derived" and name in spec.parameters
                if is_twice or is_reserved(name):
                    raise Refusal("this name is taken; choose another", (table, name))
        for name, parameter in spec.parameters.items():
            try:
                check_si(parameter.against or "")
            except Refusal as refusal:
                raise Refusal(refusal.problem, ("parameters", name, "against")) from None
        for name, body in spec.bodies.items():
            originals = [other for other in spec.bodies if "like" not in spec.bodies[other]]
            if "like" in body and body["like"] not in originals:
                raise Refusal(f"name one of {', '.join(originals)}", ("bodies", name, "like"))
        unused = ("bodies", "forces") if spec.kind == "link" else ("link", "joint", "connector")
        for key in [*unused, *["steering"] * (spec.kind != "part")]:
            if key in self.data:
                raise Refusal(f"this has no effect in a component of kind '{spec.kind}'; remove it", (key,))


def _texts(value: Any) -> Iterator[str]:
    """Give every text that could name a parameter."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("doc", "description", "otherwise")]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


class Catalogue:
    """The components that a vehicle can name: its own, those beside its file, and those on the search path."""

    def __init__(self, vehicle: Source) -> None:
        self._vehicle = vehicle
        self.used: dict[str, Component] = {}

    def get(self, name: str, kind: Kind) -> Component:
        if name not in self.used:
            inline = self._vehicle.data.get("components", {})
            source = (
                self._vehicle.within("components", name) if name in inline else _find(name, self._vehicle, [])
            )
            self.used[name] = load_component(name, source)
        component = self.used[name]
        if component.spec.kind != kind:
            raise Refusal(f"this is a component of kind '{component.spec.kind}'; choose one of kind '{kind}'")
        return component


def load_component(name: str, source: Source) -> Component:
    return Component(name, lineage([source], _find, FORMAT))


def _find(name: Any, source: Source, excluded: Sequence[Path]) -> Source:
    """Find a component's file.

    A user's file may extend the shipped one of the same name, so files on the way here are passed over.
    """
    if not isinstance(name, str) or not name.isprintable():
        raise Refusal("give the name of a component or of a file, in quotes")
    if library.is_file_name(name):
        if not is_readable(source.folder / name):
            raise Refusal(OUTSIDE)
        return read_document(source.folder / name)
    folders = [source.folder, source.folder / "components"]
    beside = [place for place in folders if (place / f"{name}.toml").resolve() not in excluded]
    path = library.find("components", name, beside)
    # An edition, which reading a setup collects, must see each file that is read.
    is_fixed = path.is_relative_to(library.SHIPPED) and library.read_entry(path) is None
    return replace(_read_once(path), files={}) if is_fixed else read_document(path)


_read_once = functools.cache(read_document)  # since the studio reads a vehicle anew for each edit
