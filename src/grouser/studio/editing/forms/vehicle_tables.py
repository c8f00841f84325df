"""The keys of a vehicle's tables that no spec lists: its components' parameters, its sides and its pairs."""

import contextlib
import functools
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from grouser.files import library
from grouser.files.documents import Document, Source, merged, read_document
from grouser.files.errors import InputError, Refusal
from grouser.files.parameters import Declaration
from grouser.files.schema import Key, Takes, keys_of
from grouser.files.units import looks_like_quantity, unit_factor
from grouser.multibody.packing import RigidBody
from grouser.running_gear.tire.spec import laid_over
from grouser.running_gear.track.spec import DriveWheelSpec, TeethSpec
from grouser.studio.editing.forms.loose_keys import by_name, table_of
from grouser.studio.editing.forms.places import KeyPlace
from grouser.studio.editing.forms.values import usual_unit
from grouser.vehicle.assembling import spec as specs
from grouser.vehicle.assembling.components import Catalogue, Component, ComponentSpec, Kind, load_component
from grouser.vehicle.minimal import MinimalSpec, expand_minimal
from grouser.vehicle.supports.wheel_spec import AxleMount, WheelsSpec
from grouser.vehicle.vehicle import Vehicle, read_vehicle

_KINDS: dict[Any, Kind] = {
    specs.LinkMount: "link",
    specs.SprocketMount: "sprocket",
    specs.IdlerMount: "idler",
    specs.SuspensionMount: "suspension",
    specs.RollerMount: "roller",
    specs.PartMount: "part",
    AxleMount: "axle",
}
_SIDES = ("left", "right")
_SIDE = Takes(
    "table", specs.SideSpec, names=("layer",)
)  # its keys are shown only once the file has the table


def parameter_key(name: str, parameter: Declaration) -> Key:
    meaning, _, note = parameter.doc.partition("default: ")
    takes, default = Takes("quantity", unit=parameter.unit), parameter.default
    if choices := getattr(parameter, "choices", None):
        takes = Takes("choice", names=tuple(choices))
    elif against := getattr(parameter, "against", None):
        takes = Takes("curve", unit=parameter.unit, against=(against,))
    elif getattr(parameter, "point", False):
        takes = Takes("entries", names=("x", "y", "z"), inner=(takes,))
    if isinstance(default, str) and not choices and not looks_like_quantity(default):
        note, default = default, None
    is_required = parameter.default is None and not getattr(parameter, "optional", False)
    return Key(name, takes, meaning.rstrip("; "), default, note, is_required)


class VehicleTables:
    def __init__(self, source: Source, vehicle: Vehicle | None) -> None:
        self._source, self._vehicle = source, vehicle
        self._inline: dict[str, Any] = {}  # the components that the vehicle's own file holds

    def contents(self, spec: Any, keys: list[Key], place: KeyPlace) -> list[tuple[Key, KeyPlace]]:
        """Complete the keys of any spec, and give each its place."""
        if spec is specs.VehicleSpec:
            minimal = Key("minimal", table_of(MinimalSpec), "a few figures, from which the rest is estimated")
            keys, place = [*keys[:6], minimal, *keys[6:]], self._vehicle_place(place)
        elif spec is specs.SideSpec:
            return self._track(keys, place)
        elif spec is WheelsSpec:
            place = place.knowing(tire=place.at("tire").table)
        elif spec is ComponentSpec:
            place = self._component_place(place)
        elif spec is specs.BodySpec:
            keys = [*keys, Key("when", Takes("any"), "it exists only if this arithmetic is not 0")]
            if "components" in place.path or self._vehicle is None:
                keys.append(Key("like", Takes("text"), "another body, from whose keys it starts"))
        elif spec in _KINDS:
            keys = self._mount_keys(spec, keys, place)
        places = {key.name: place.at(key.name) for key in keys}
        if spec is AxleMount:
            shared = dict(place.surrounds.tire)
            places["tire"] = places["tire"].inheriting(shared)
            for side in _SIDES:
                laid = laid_over(shared, place.at("tire").table)
                places[f"{side}_tire"] = places[f"{side}_tire"].inheriting(laid)
            layers = ("tire", "left_tire", "right_tire")
            keys = [
                replace(k, takes=replace(k.takes, names=_SIDE.names)) if k.name in layers else k for k in keys
            ]
        return [(key, places[key.name]) for key in keys]

    def is_angular(self, force: KeyPlace) -> bool:
        """Tell whether a force element acts on a revolute joint."""
        joint, bodies = force.table.get("joint"), force.surrounds.bodies
        if not isinstance(joint, str):
            return False
        if isinstance(bodies.get(joint), dict):
            return bool(bodies[joint].get("joint", "revolute") == "revolute")
        return next((b.joint == "revolute" for b in self._bodies if f".{b.name}".endswith(f".{joint}")), True)

    def joints(self, force: KeyPlace) -> list[str]:
        """List the joints on which a force element may act, by the names that they have in its table."""
        if "components" in force.path or not self._bodies:
            return list(force.surrounds.bodies)
        names = [body.name for body in self._bodies if body.joint != "fixed"]
        if force.path[0] != "track":
            return names
        of_tracks = (
            re.fullmatch(r"\w+\.((?:suspension\d+|roller\d+|idler|sprocket)\..+)", name) for name in names
        )
        return list(dict.fromkeys(match[1] for match in of_tracks if match))

    @functools.cached_property
    def _bodies(self) -> list[RigidBody]:
        """A force element is wrong until all its keys are given, so the vehicle is then read without any."""
        vehicle = self._vehicle
        if vehicle is None:
            with contextlib.suppress(InputError, Refusal):
                vehicle = read_vehicle(replace(self._source, data=_without_forces(self._source.data)), "")
        return vehicle.assembly.bodies if vehicle else []

    def _vehicle_place(self, place: KeyPlace) -> KeyPlace:
        source = Source(self._source.name, place.table, self._source.folder)
        if "minimal" in source.data:
            with contextlib.suppress(InputError):
                alone = replace(source, data={"minimal": source.data["minimal"]})
                place = place.inheriting(expand_minimal(alone)[0].data)
        tables = place.at("components").table
        self._inline = {name: table for name, table in tables.items() if isinstance(table, dict)}
        own = replace(source, data={"components": self._inline})
        catalogue = self._vehicle.catalogue if self._vehicle else Catalogue(own)
        return place.knowing(catalogue=catalogue, bodies=place.at("bodies").table)

    def _component_place(self, place: KeyPlace) -> KeyPlace:
        if "extends" in place.table:
            with contextlib.suppress(InputError, Refusal):
                bases = Source(self._source.name, {"extends": place.table["extends"]}, self._source.folder)
                place = place.inheriting(load_component("", bases).data)
        return place.knowing(bodies=place.at("bodies").table)

    def _track(self, keys: list[Key], place: KeyPlace) -> list[tuple[Key, KeyPlace]]:
        """A side's table is laid over that of its pair, and a pair's over `[track]`."""
        link = self._component(specs.LinkMount, place.at("link"))
        place = place.knowing(is_belt=bool(link and link.data.get("link", {}).get("belt")))
        contents = [(key, place.at(key.name)) for key in keys]
        shared = {key: value for key, value in place.table.items() if key not in (*_SIDES, "pairs")}
        if place.path[-1] not in _SIDES:
            for side in _SIDES:
                layer = Key(side, _SIDE, "any of these keys, for that side alone")
                contents.append(
                    (layer, place.at(side).inheriting(merged(shared, place.at(side).inherited or {})))
                )
        if place.path[-1] == "track" and "pairs" not in place.path:
            pairs = place.at("pairs")
            sides = {side: place.table[side] for side in _SIDES if side in place.table}
            key = Key(
                "pairs",
                by_name(table_of(specs.SideSpec)),
                "several pairs of tracks, by name",
            )
            contents.append((key, pairs.inheriting(dict.fromkeys(pairs.table, shared | sides) or None)))
        return contents

    def _component(self, spec: Any, place: KeyPlace) -> Component | None:
        name = place.table.get("component", spec.model_fields["component"].default)
        with contextlib.suppress(InputError, Refusal, TypeError):
            if isinstance(name, str) and place.surrounds.catalogue:
                return place.surrounds.catalogue.get(name, _KINDS[spec])
        return None

    def _mount_keys(self, spec: Any, keys: list[Key], place: KeyPlace) -> list[Key]:
        names = [name for name, kind in self._kinds.items() if kind == _KINDS[spec]]
        choice = Takes("choice", "component", names=tuple(names))
        component = self._component(spec, place)
        meaning = component.spec.description if component else "a name or a file"
        own = {key.name: key for key in keys if not (place.surrounds.is_belt and key.owner is TeethSpec)}
        own = {"component": replace(own.pop("component"), takes=choice, meaning=meaning), **own}
        if spec is specs.SprocketMount and place.surrounds.is_belt:
            own |= {key.name: key for key in keys_of(DriveWheelSpec)}
        mounted = self._vehicle.read_parameters.get(place.path, ()) if self._vehicle else ()
        numbers = [parameters.used_numbers() for parameters in mounted]
        for name, parameter in component.spec.parameters.items() if component else ():
            key = parameter_key(name, parameter)
            if key.default_note and key.takes.kind == "quantity" and name not in place.table:
                key = _worked_out(key, [used[name] for used in numbers if name in used])
            if issubclass(spec, specs.StationsMount) and key.takes.kind in ("quantity", "choice"):
                key = replace(key, takes=Takes("stations", inner=(key.takes,)))
            # A toothed sprocket's component takes its radius from the teeth.
            if not (spec is specs.SprocketMount and name == "radius"):
                own.setdefault(name, key)
        if issubclass(spec, specs.StationsMount):
            own["z"] = replace(own["z"], takes=Takes("stations", inner=own["z"].takes.inner))
        return list(own.values())

    @functools.cached_property
    def _kinds(self) -> dict[str, str | None]:
        """The kind of each component that the vehicle can name."""
        folder = self._source.folder
        kinds = {}
        for name, path in library.entries("components", [folder, folder / "components"]).items():
            with contextlib.suppress(OSError):
                kinds[name] = _kind_of_file(path.absolute(), path.stat().st_mtime_ns)
        for name, table in self._inline.items():
            kinds[name] = table.get("kind") or kinds.get(str(table.get("extends")))
        return kinds


def _worked_out(key: Key, values: list[float]) -> Key:
    """Show a default that is arithmetic by its value, or by its range over the stations and sides that share it."""
    if not values:
        return key
    shown = usual_unit(key.takes, key.takes.unit)
    size = unit_factor(shown, key.takes.unit) if shown else 1.0
    low, high = (f"{float(f'{end(values) / size:.4g}'):g}".replace("e+0", "e") for end in (min, max))
    meaning = "; ".join(filter(None, (key.meaning, f"unless given, {key.default_note}")))
    if low != high:
        return replace(key, meaning=meaning, default_note=f"{low} to {high}")
    return replace(key, meaning=meaning, default=f"{low} {shown}" if shown else float(low), default_note="")


def _without_forces(table: Document) -> Document:
    return {
        key: _without_forces(value) if isinstance(value, dict) and key != "components" else value
        for key, value in table.items()
        if key != "forces"
    }


@functools.lru_cache(maxsize=1024)
def _kind_of_file(path: Path, modified: int) -> str | None:
    try:
        return load_component(path.stem, read_document(path)).spec.kind
    except InputError:
        return None
