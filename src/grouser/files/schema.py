"""What a spec says of its keys: what each takes, its default and its meaning.

The file reference and the studio's forms are both made from this. A key's meaning is the comment above its field, or
else the one beside it. A comment may end in "; default: ..." where the code's default is only a placeholder.
"""

import ast
import functools
import inspect
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from grouser.files.series import Series
from grouser.files.specs import ONE_OR_MORE, Spec

_PLAIN = {str: "text", bool: "flag", int: "whole", float: "quantity", Path: "file", Any: "any"}


@dataclass(frozen=True)
class SpecFamily:
    """Specs among which one key of the table chooses."""

    key: str
    specs: Mapping[str, type[Spec]]


@dataclass(frozen=True)
class Takes:
    """What a key takes.

    The kinds are quantity, whole, flag, text, file, choice, curve, signal, entries, list, named, table, union, any and
    other.
    """

    kind: str
    type: Any = None  # the annotation, which for a table is its spec
    unit: str = ""  # in SI; of a curve's second column
    angular: str | None = None  # the unit on a shaft or a revolute joint
    bounds: Mapping[str, float] = field(default_factory=dict)
    against: tuple[str, ...] = ()  # the units that a curve's first column may have
    names: tuple[str, ...] = ()  # of the entries, or the words to choose from
    inner: tuple["Takes", ...] = ()  # the item of a list, of entries or of a table by name; a union's options
    may_be_one: bool = False  # whether a single item may stand for a list
    family: SpecFamily | None = None
    # The arguments of each validator, by the name of the function that made it.
    readers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Key:
    name: str
    takes: Takes
    meaning: str = ""
    default: Any = None  # in SI
    default_note: str = ""  # says in words what holds when the key is left out
    is_required: bool = False
    owner: type | None = None  # the class that declares it


@functools.cache
def keys_of(spec: type[Spec]) -> tuple[Key, ...]:
    keys = []
    for name, info in spec.model_fields.items():
        if name in getattr(spec, "unused", ()):
            continue
        owner = next(base for base in spec.__mro__ if name in inspect.get_annotations(base))
        comments = (_comments(base).get(name) for base in spec.__mro__ if issubclass(base, Spec))
        meaning, _, note = next(filter(None, comments), info.description or "").partition("; default: ")
        default = None if info.is_required() else info.get_default(call_default_factory=True)
        if isinstance(default, Series):
            default = float(default.points[0, 1])
        takes = takes_of(info.annotation, info.metadata)
        is_required = (
            info.is_required() or note == "Required"
        )  # Such a key is checked later, with its own words.
        keys.append(Key(info.alias or name, takes, meaning, default, note, is_required, owner))
    return tuple(keys)


def takes_of(annotation: Any, metadata: list[Any]) -> Takes:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return takes_of(arguments[0], [*arguments[1:], *metadata])
    if origin in (Union, UnionType):
        options = tuple(takes_of(argument, metadata) for argument in arguments if argument is not NoneType)
        return options[0] if len(options) == 1 else Takes("union", annotation, inner=options)
    functions = [item.func for item in metadata if inspect.isfunction(getattr(item, "func", None))]
    made = {_maker(function): _arguments(function) for function in functions}
    takes = Takes("other", annotation, readers=made)
    if given := made.get("quantity") or made.get("_stress"):
        unit, angular = given["si_unit"], given.get("angular")
        return replace(takes, kind="quantity", unit=unit, angular=angular, bounds=given["bounds"])
    if given := made.get("whole"):
        return replace(takes, kind="whole", bounds=given)
    if given := made.get("series"):
        unit, angular = given["y_unit"], given["angular"]
        return replace(takes, kind="curve", unit=unit, angular=angular, against=given["x_units"])
    if given := made.get("signal"):
        return replace(takes, kind="signal", unit=given["unit"], angular=given["angular"], against=("s",))
    if given := made.get("entries"):
        return replace(takes, kind="entries", names=given["names"], inner=(takes_of(arguments[0], []),))
    if origin in (list, tuple):
        item = takes_of(arguments[0], [])
        return replace(takes, kind="list", inner=(item,), may_be_one=ONE_OR_MORE in metadata)
    if origin is dict:
        return replace(takes, kind="named", inner=(takes_of(arguments[1], []),))
    if origin is Literal:
        return replace(takes, kind="choice", names=arguments)
    if inspect.isclass(annotation) and issubclass(annotation, Spec):
        return replace(takes, kind="table", family=next(filter(None, map(family_of, functions)), None))
    return replace(takes, kind="curve" if annotation is Series else _PLAIN.get(annotation, "other"))


def family_of(function: Any) -> SpecFamily | None:
    """Find the family of a reader that `one_of` made, or of a function that calls such a reader."""
    for reader in (function, *inspect.getclosurevars(function).globals.values()):
        if inspect.isfunction(reader) and reader.__qualname__.startswith("one_of."):
            return SpecFamily(**_arguments(reader))
    return None


def sentence(text: str) -> str:
    """Begin a meaning with a capital, unless it begins with a symbol."""
    return text if re.match(r"[a-z] |phi ", text) and text[0] != "a" else text[:1].upper() + text[1:]


def _maker(function: Any) -> str:
    return str(function.__qualname__.split(".")[0])


def _arguments(function: Any) -> dict[str, Any]:
    return dict(inspect.getclosurevars(function).nonlocals)


@functools.cache
def _module(name: str) -> tuple[list[str], list[ast.ClassDef]]:
    try:
        lines = inspect.getsource(sys.modules[name]).splitlines()
    except (OSError, TypeError, KeyError):  # a user's spec need not have a source file
        return [], []
    return lines, [node for node in ast.parse("\n".join(lines)).body if isinstance(node, ast.ClassDef)]


@functools.cache
def _comments(spec: type) -> dict[str, str]:
    """Give the comments of the fields that this class itself declares."""
    (lines, classes), found = _module(spec.__module__), {}
    for node in next((node.body for node in classes if node.name == spec.__name__), []):
        if isinstance(node, ast.AnnAssign):
            first = last = node.lineno - 1
            while lines[first - 1].lstrip().startswith("#"):
                first -= 1
            commented = lines[first:last] or lines[last : node.end_lineno]
            found[ast.unparse(node.target)] = " ".join(line.partition("# ")[2] for line in commented).strip()
    return found
