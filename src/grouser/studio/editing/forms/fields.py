"""The tree of fields of a document. `web/editor/types.js` describes its nodes."""

import contextlib
from dataclasses import replace
from typing import Any

from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.documents import Source, read_document
from grouser.files.errors import InputError
from grouser.files.schema import Key, Takes, keys_of, sentence
from grouser.ground.routes.spec import RouteSpec
from grouser.studio.editing.checking import Checked
from grouser.studio.editing.forms.loose_keys import GROUND, SOIL, table_of
from grouser.studio.editing.forms.places import KeyPlace, Surrounds
from grouser.studio.editing.forms.tables import Tables
from grouser.studio.editing.forms.teeth import outline_node
from grouser.studio.editing.forms.values import Node, curve_node, quantity_node, text_of
from grouser.studio.editing.forms.vehicle_tables import VehicleTables
from grouser.vehicle.assembling.components import ComponentSpec
from grouser.vehicle.assembling.spec import VehicleSpec
from grouser.vehicle.vehicle import Vehicle

MOST_ITEMS = 100  # of a list that has fields; a longer one is left to the text

_ROOTS = {
    "vehicle": table_of(VehicleSpec),
    "scenario": table_of("scenario"),
    "component": table_of(ComponentSpec),
    "rig": table_of("rig"),
    "ground": GROUND.inner[0],
    "soil": SOIL.inner[0],
    "route": table_of(RouteSpec),
}
_ANY = Takes("any")


def form_of(checked: Checked) -> Node | None:
    if checked.kind not in _ROOTS:
        return None
    watched = checked.findings.source
    source = Source(watched.name, watched.data, watched.folder)
    fields = _Fields(source, checked.vehicle)
    parameters = checked.driveline.spec.parameters if checked.driveline else {}
    numbers = {name: value for name, (value, _) in parameters.items()}
    place = KeyPlace((), source.data, surrounds=Surrounds(numbers=numbers))
    with collecting():  # the check has warned of these values already
        return fields.node(Key("", _ROOTS[checked.kind]), place)


def node_at(form: Node | None, path: tuple[str | int, ...]) -> Node | None:
    while form and tuple(form["path"]) != path:
        form = next((c for c in form.get("children", ()) if tuple(c["path"]) == path[: len(c["path"])]), None)
    return form


class _Fields:
    def __init__(self, source: Source, vehicle: Vehicle | None) -> None:
        self._source, self._vehicle = source, vehicle
        self._tables = Tables(source, VehicleTables(source, vehicle))

    def node(self, key: Key, place: KeyPlace) -> Node:
        node: Node = {"key": key.name, "path": place.path}
        extras = {
            "set": place.own is not None,
            "inherited": place.inherited is not None,
            "required": key.is_required and place.inherited is None,
            "help": sentence(key.meaning.replace("`", "")),
            "seed": place.seed and {"path": place.seed[0], "value": place.seed[1], "unless_given": True},
        }
        node |= {name: value for name, value in extras.items() if value}
        node |= self._of_kind(key.takes, key, place) or _raw(place, key.default)
        if key.default_note and place.inherited is None:
            node.get("constant", node)["hint"] = key.default_note.replace("`", "").replace('"', "")
        return node

    def _of_kind(self, takes: Takes, key: Key, place: KeyPlace) -> Node | None:
        """Give None for a value that does not have the shape which its key takes."""
        kind, value = takes.kind, place.value
        is_single = not isinstance(value, list | dict)
        if kind == "union":
            return self._of_kind(takes.inner[0], key, place) if takes.inner[0].family else None
        if kind in ("quantity", "whole") and is_single:
            return quantity_node(takes, place, key.default) | {"kind": kind}
        if kind in ("curve", "signal") and not isinstance(value, dict):
            default = key.default if isinstance(key.default, int | float | str) else None
            return curve_node(takes, place, default, self._source)
        if "read_outline" in takes.readers:
            return outline_node(place, self._vehicle)
        if kind == "reference":
            return self._reference(takes, key, place)
        if isinstance(value, dict if kind == "any" else dict | None) and kind in ("table", "named", "any"):
            return self._table(takes, place)
        if kind == "table" and isinstance(value, list) and not takes.family:  # a point, as its place alone
            first = next(iter(keys_of(takes.type)), None) if isinstance(takes.type, type) else None
            return self._of_kind(first.takes, key, place) if first and first.takes.kind == "entries" else None
        if kind in ("entries", "list", "stations"):
            return self._list(takes, key, place)
        usual = key.default if place.inherited is None else place.inherited
        if kind == "flag" and isinstance(value, bool | None):
            return {"kind": "flag", "value": place.own, "usual": usual}
        if kind in ("choice", "text", "file") and isinstance(value, str | None):
            node = {"kind": "text", "text": place.own or "", "hint": "" if usual is None else str(usual)}
            if kind == "choice":
                switches = bool(takes.family) or takes.type in ("trial", "component")
                node |= {"kind": "choice", "choices": takes.names, "switches": switches}
            return node | {"file": kind == "file"}
        return None

    def _table(self, takes: Takes, place: KeyPlace) -> Node:
        if takes.kind != "table":
            item = takes.inner[0] if takes.inner else _ANY
            children = [self.node(Key(name, item), place.at(name)) for name in place.table]
            return {"kind": "named", "children": children, "blank": _blank(item)}
        if takes.names and place.own is None:
            return {"kind": "table", "children": [], "layer": True, "inherited": False}
        contents = self._tables.contents(takes, place)
        known = {key.name for key, _ in contents}
        strays = [name for name in place.own or () if name not in known]
        children = [self.node(key, inner) for key, inner in contents]
        children += [self.node(Key(name, _ANY), place.at(name)) | {"stray": True} for name in strays]
        stations = place.table.get("x")
        for child in children:
            if "stations" in child:
                child["stations"] = len(stations) if isinstance(stations, list) else 1
        return {"kind": "table", "children": children}

    def _reference(self, takes: Takes, key: Key, place: KeyPlace) -> Node | None:
        table, value = takes.inner[0], place.value
        if isinstance(value, dict) and table.kind == "table":
            return self._table(table, place)
        if isinstance(value, list | dict):
            return None
        entries = library.entries(takes.type) if takes.type else {}
        node = {
            "kind": "choice",
            "text": text_of(place.own or ""),
            "hint": key.default or "",
            "library": takes.type,
        }
        node |= {"choices": [*takes.names, *entries], "open": True}
        if table.kind == "table" and takes.type != "vehicles":
            node["expanded"] = self._expanded(takes, value, entries)
        return node

    def _expanded(self, takes: Takes, name: Any, entries: dict[str, Any]) -> Any:
        """Give the table that says the same as a name, and whose keys can then be changed."""
        if not isinstance(name, str) or name in takes.names:
            return {"kind": "firm"} if takes.type == "soils" else {} if takes.type == "areas" else None
        if takes.type in ("soils", "drivelines"):
            return {"base" if takes.type == "soils" else "extends": name}
        if name in entries:
            with contextlib.suppress(InputError):
                return {k: v for k, v in read_document(entries[name]).data.items() if k != "format"}
        return None if name in entries or name.lower().endswith(".toml") else {"file": name}

    def _list(self, takes: Takes, key: Key, place: KeyPlace) -> Node | None:
        item, value = takes.inner[0], place.value
        if takes.kind == "stations" and not isinstance(value, list):
            node = self._of_kind(item, key, place)
            return node and node | {"stations": 1, "one": value if value is not None else key.default}
        holds_tables = item.kind in ("table", "union")
        if not isinstance(value, list | None) and not takes.may_be_one:
            return None
        if isinstance(value, list) and (len(value) > MOST_ITEMS or len(value) != len(takes.names or value)):
            return {"kind": "long", "count": len(value)} if len(value) > MOST_ITEMS else None
        if not isinstance(value, list | None) and not holds_tables:  # one value that stands for a list
            single = self.node(replace(key, takes=item, default=None), place)
            return {"kind": "list", "children": [single], "items": [value], "blank": value}
        default = list(key.default) if isinstance(key.default, list | tuple) else []
        is_layered = holds_tables and place.surrounds.merges_lists
        items = _listed(value) or default or [_blank(item)] * len(takes.names)
        if is_layered:
            items = max(_listed(place.own), _listed(place.inherited), key=len)
        elif place.own is not None:
            place = place.inheriting(None)
        else:
            place = replace(place, seed=place.seed or (place.path, _writable(items, item)))
        children = [
            self.node(
                Key(
                    takes.names[i] if takes.names else str(i + 1),
                    item,
                    default=default[i] if default[i:] else None,
                ),
                place.at(i),
            )
            for i in range(len(items))
        ]
        node = {"kind": "entries" if takes.names else "list", "children": children, "tables": holds_tables}
        if takes.kind == "stations":
            return node | {"kind": "entries", "stations": 1, "items": items}
        blank = _blank(item) if holds_tables or not items else items[-1]
        return node | {"blank": blank, "items": None if holds_tables else _writable(items, item)}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _writable(items: list[Any], item: Takes) -> list[Any]:
    """Give bare numbers in SI their unit, as a new value in a file should have it."""
    has_unit = item.kind == "quantity" and item.unit
    return [f"{text_of(one)} {item.unit}" if has_unit and isinstance(one, float) else one for one in items]


def _blank(item: Takes) -> Any:
    """Give the value with which a new item starts."""
    item = item.inner[0] if item.kind == "union" else item
    if item.kind == "table":
        return {item.family.key: next(iter(item.family.specs))} if item.family else {}
    if item.kind == "entries":
        return [_blank(item.inner[0])] * len(item.names)
    if item.kind in ("quantity", "whole"):
        return f"0 {item.unit}" if item.unit else 0
    return item.names[0] if item.names else ""


def _raw(place: KeyPlace, default: Any) -> Node:
    usual = default if place.inherited is None else place.inherited
    hint = text_of(usual) if isinstance(usual, str | int | float | list) else ""
    return {"kind": "raw", "text": "" if place.own is None else text_of(place.own), "hint": hint}
