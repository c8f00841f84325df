"""Component files: bodies, joints and force elements with named parameters."""

import keyword
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from grouser.files import expressions, library
from grouser.files.documents import Document, Source, check_format, has_key, merged, read_document
from grouser.files.errors import InputError, KeyPath, Refusal, shown, suggest
from grouser.files.specs import ONE_OR_MORE, Factor, Name, Reading, Spec, validate
from grouser.files.units import check_si
from grouser.vehicle.spec import Tables

FORMAT = 1
_MOST_ANCESTORS = 16

Kind = Literal["suspension", "idler", "roller", "sprocket", "link", "part"]


class ParameterSpec(Spec):
    doc: str = ""
    unit: str = ""
    default: Any = None
    optional: bool = False  # then a key whose value names it is left out unless it is given
    above: Factor | None = None
    least: Factor | None = None
    most: Factor | None = None
    choices: dict[str, Factor] | None = None  # words, and the number that each stands for
    against: str | None = None  # makes it a table: the unit of the first column
    require: str | None = None  # a condition on the parameters
    otherwise: str = "change it"  # the remedy when the condition fails


class ComponentSpec(Spec):
    format: int = FORMAT
    kind: Kind
    description: str = ""
    extends: Annotated[list[str], ONE_OR_MORE] = []
    parameters: dict[Name, ParameterSpec] = {}
    derived: dict[Name, Any] = {}
    bodies: Tables = {}
    forces: Tables = {}
    link: dict[str, Any] | None = None
    joint: dict[str, Any] | None = None
    connector: dict[str, Any] | None = None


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
        """Blames the file that has the last word on the key."""
        for length in range(len(path), -1, -1):
            for source in reversed(self.sources):
                if has_key(source.data, path[:length]):
                    return source.error(path, problem)
        raise AssertionError("every source has the empty path")

    @property
    def wheel_count(self) -> int:
        return sum("wheel" in self.body_table(name) for name in self.spec.bodies)

    def body_table(self, name: str) -> Document:
        """A body's keys, with those of the body that it is `like`."""
        table = dict(self.spec.bodies[name])
        model = table.pop("like", None)
        return merged(self.spec.bodies[model], table) if model else table

    def _check_additions(self) -> None:
        """A misspelt override would add a name that nothing uses, and leave the old value standing."""
        words = set(re.findall(r"\w+", " ".join(_texts([source.data for source in self.sources]))))
        inherited: set[str] = set()
        for source in self.sources:
            tables = {table: source.data.get(table, {}) for table in ("parameters", "derived", "forces")}
            for table, entries in tables.items():
                for name in entries.keys() - inherited if "extends" in source.data else ():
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
                if is_twice or keyword.iskeyword(name) or name in expressions.CONSTANTS:
                    raise Refusal("this name is taken; choose another", (table, name))
        for name, parameter in spec.parameters.items():
            for key in ("unit", "against"):
                try:
                    check_si(getattr(parameter, key) or "")
                except Refusal as refusal:
                    raise Refusal(refusal.problem, ("parameters", name, key)) from None
        for name, body in spec.bodies.items():
            originals = [other for other in spec.bodies if "like" not in spec.bodies[other]]
            if "like" in body and body["like"] not in originals:
                raise Refusal(f"name one of {', '.join(originals)}", ("bodies", name, "like"))
        unused = ("bodies", "forces") if spec.kind == "link" else ("link", "joint", "connector")
        for key in unused:
            if key in self.data:
                raise Refusal(f"this has no effect in a component of kind '{spec.kind}'; remove it", (key,))


def _texts(value: Any) -> Iterator[str]:
    """Every text that could name a parameter."""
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
            folder = self._vehicle.folder
            source = self._vehicle.within("components", name) if name in inline else _find(name, folder, [])
            self.used[name] = load_component(name, source)
        component = self.used[name]
        if component.spec.kind != kind:
            raise Refusal(f"this is a component of kind '{component.spec.kind}'; choose one of kind '{kind}'")
        return component


def load_component(name: str, source: Source) -> Component:
    return Component(name, _lineage(source, []))


def _lineage(source: Source, descendants: list[Path]) -> list[Source]:
    """The files that `source` extends, each once and each before those that extend it, then `source`."""
    check_format(source, FORMAT)
    bases = source.data.get("extends", [])
    bases = bases if isinstance(bases, list) else [bases]
    lineage: dict[str, Source] = {}
    for base in bases:
        with source.blamed("extends"):
            if not isinstance(base, str) or len(descendants) + len(bases) > _MOST_ANCESTORS:
                raise Refusal(f"name at most {_MOST_ANCESTORS} components, none of which extends this one")
            chain = [*descendants, Path(source.name).resolve()]
            found = _find(base, source.folder, chain)
        lineage |= {ancestor.name: ancestor for ancestor in _lineage(found, chain)}
    return [*lineage.values(), source]


def _find(name: str, folder: Path, excluded: list[Path]) -> Source:
    """A user's file may extend the shipped one of the same name, so files on the way here are passed over."""
    if library.is_file_name(name):
        if not name.isprintable() or (folder / name).resolve() in excluded:
            raise Refusal(f"{shown(name)} cannot be extended from here; remove it")
        return read_document(folder / name)
    folders = [folder, folder / "components"]
    beside = [place for place in folders if (place / f"{name}.toml").resolve() not in excluded]
    return read_document(library.find("components", name, beside))
