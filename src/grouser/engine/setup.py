"""The part of a scenario that says what is simulated: vehicle, ground and settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from grouser.contact.ground import Ground
from grouser.contact.soil.packing import SoftGround
from grouser.driveline.spec import FORMAT as DRIVELINE_FORMAT
from grouser.driveline.spec import find_driveline
from grouser.engine.settings import Settings
from grouser.files import editions, library, limits
from grouser.files.cautions import warn
from grouser.files.documents import Document, Source, parse_key, read_document
from grouser.files.errors import InputError, KeyPath, shown
from grouser.files.layers import lineage
from grouser.files.specs import Reading, validate
from grouser.files.xml import is_xml
from grouser.ground.layout import GroundLayout, lay_out, resolved_table
from grouser.ground.routes.placing import Route, lay_out_route, with_own_start
from grouser.ground.routes.spec import find_route
from grouser.ground.soil.class_maps import place_classes, soil_files
from grouser.ground.soil.reading import FIRM, SoilLayout, find_soil, read_layout
from grouser.ground.soil.regions import ClassGrid
from grouser.ground.spec import describe_shape, read_shape
from grouser.ground.terrain.base import Footprint
from grouser.vehicle.assembling.spec import VehicleSpec
from grouser.vehicle.footprint import footprint_of
from grouser.vehicle.importers.entity_xml import read_entity
from grouser.vehicle.vehicle import Vehicle, read_vehicle

# Keys whose value names another document, into which `set` can reach.
_DOCUMENT_KEYS = ("vehicle", "ground", "soil", "driveline")
_VEHICLE_KEYS = {*VehicleSpec.model_fields, "minimal"} - {"sensors"}  # a scenario may add sensors itself
_SPEED_CONTROL_KEYS = ("control", "turning")
SETUP_KEYS = (*_DOCUMENT_KEYS, "sensors", *Settings.model_fields)


@dataclass(frozen=True)
class Override:
    path: KeyPath
    value: Any
    origin: str  # how the user gave it, such as "--speed"


@dataclass(frozen=True, eq=False)
class Request:
    """A scenario's document, and the changes that wait for the documents that it names."""

    source: Source
    nested: tuple[Override, ...] = ()
    edition: library.Edition = field(default_factory=dict)  # read in place of the shipped files
    vehicle: Source | None = None  # read in place of the vehicle's file, as an editor's unsaved text is

    def changed(self, overrides: list[Override]) -> "Request":
        source, nested = self.source, list(self.nested)
        for override in overrides:
            if override.path[0] in _VEHICLE_KEYS and len(override.path) > 1:
                raise InputError(
                    f"{override.origin}: the vehicle's keys start with vehicle, as in vehicle.hull.mass"
                )
            if (
                override.path[0] == "commands"
                and len(override.path) > 1
                and isinstance(log := source.data.get("commands"), str)
            ):
                source = replace(source, data=source.data | {"commands": {"file": log}})
            if override.path[0] in (*_DOCUMENT_KEYS, "route") and len(override.path) > 1:
                nested.append(override)
            else:
                source = source.changed(override.path, override.value, override.origin)
        return replace(self, source=source, nested=tuple(nested))

    def finished(self, key: str, document: Source) -> Source:
        """Apply the waiting changes to the document that `key` names."""
        for override in self.nested:
            if override.path[0] == key:
                document = document.changed(override.path[1:], override.value, override.origin)
        return document


def keyword_overrides(options: Mapping[str, Any], label: str = "keyword {}") -> list[Override]:
    """Turn Python keywords into overrides. `set` holds dotted keys, and a keyword that is None counts as not given."""
    overrides = [
        Override((key,), plain_value(value, label.format(key)), label.format(key))
        for key, value in options.items()
        if key != "set" and value is not None
    ]
    changes = options.get("set") or {}
    if not isinstance(changes, Mapping):
        raise InputError(
            f'{label.format("set")}: give dotted keys and values, as in {{"vehicle.hull.mass": "9 t"}}'
        )
    for key, value in changes.items():
        origin = f"{label.format('set')} {shown(key)}"
        overrides.append(Override(parse_key(str(key)), plain_value(value, origin), origin))
    return overrides


def plain_value(value: Any, origin: str, depth: int = 0) -> Any:
    """Convert a value to what TOML can hold, so that the scenario can be written out."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if depth <= limits.NESTING:
        if isinstance(value, Mapping):
            return {str(key): plain_value(item, origin, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain_value(item, origin, depth + 1) for item in value]
        if isinstance(value, PurePath | str | int | float):
            return str(value) if isinstance(value, PurePath) else value
    raise InputError(f"{origin}: {shown(value)} cannot be used; give a number, text, a list or a mapping")


@dataclass(frozen=True, eq=False)
class Setup:
    """All that a model is built from."""

    vehicle: Vehicle
    ground: Ground
    settings: Settings
    document: Document  # these keys of the scenario, with nothing left to look up but data files
    files: dict[str, Mapping[str, Path]]  # by key: each data file's name as written there, and its path
    request: Request  # that it was read from
    driveline: Sequence[Source] = ()
    route: Route | None = None
    edition: library.Edition = field(default_factory=dict)  # the shipped files that it was read from
    driveline_documents: Sequence[Document] = ()  # as given, and then the changes to it
    driveline_bases: Sequence[Document] = ()  # that those extend

    def varied(self, changes: Mapping[str, Any]) -> "Setup":
        """Read the setup again with these dotted keys changed. Its soil then has no ruts."""
        overrides = [Override(parse_key(key), value, f"the trial's {key}") for key, value in changes.items()]
        return read_setup(self.request.changed(overrides))


@dataclass(frozen=True, eq=False)
class GroundSetup:
    """The part of a setup that vehicles can share."""

    layout: GroundLayout
    soils: SoilLayout
    classes: ClassGrid | None
    route: Route | None
    document: Document
    files: dict[str, Mapping[str, Path]]


def read_settings(request: Request) -> Settings:
    source = request.source
    given = {key: source.data[key] for key in Settings.model_fields if key in source.data}
    with source.blamed():
        return validate(Settings, given, Reading(source))


def read_setup(request: Request) -> Setup:
    with editions.using(request.edition) as used:
        setup = _with_driveline_layers(_read_setup(request))
    return replace(setup, edition=used)


def read_ground(request: Request, footprint: Footprint) -> GroundSetup:
    source = request.source
    shape = request.finished("ground", describe_shape(source))
    soils = read_soil(request, shape)
    layout, route = _lay_out(request, shape, footprint, bool(soils.polygons))
    placed = soils.with_firm_patches([solid.outline for solid in layout.solids if solid.is_hard])
    placed = replace(
        placed, polygons=[(soil, layout.from_unmoved(corners)) for soil, corners in placed.polygons]
    )
    classes = place_classes(soils, layout)
    if "friction" in source.data and not placed.has_firm_ground:
        raise source.error(("friction",), "soil grips by its own strength, so this has no effect; remove it")
    body = layout.terrain.other_body if layout.terrain else None
    if body and "gravity" not in source.data:
        value = f"{body.gravity:g} m/s2" if body.gravity else "... m/s2"
        warn(f'The terrain is a map of {body.name}, but gravity is the Earth\'s; set gravity = "{value}".')
    ground_table, ground_files = resolved_table(shape, layout)
    document = {"ground": ground_table, "soil": soils.resolved()}
    files: dict[str, Mapping[str, Path]] = {"ground": ground_files, "soil": soil_files(soils)}
    if route:
        document |= {"ground": with_own_start(ground_table, shape, route), "route": route.table}
        files["route"] = route.source.files
    return GroundSetup(layout, placed, classes, route, document, files)


def _read_setup(request: Request) -> Setup:
    source = request.source
    settings = read_settings(request)
    given = {key: source.data[key] for key in Settings.model_fields if key in source.data}
    vehicle = read_vehicle(*vehicle_source(request))
    if vehicle.auto_stations:
        from grouser.engine.static_loads import with_found_loads  # most vehicles have none

        vehicle = replace(vehicle, find_loads=with_found_loads)
    land = read_ground(request, footprint_of(vehicle))
    layout, soils = land.layout, land.soils
    defaults = {"tracks": vehicle.spec.tracks, "friction": None if "friction" in given else soils.friction()}
    settings = settings.model_copy(
        update={key: value for key, value in defaults.items() if value is not None and key not in given}
    )
    soil = (
        SoftGround(soils, land.classes, layout.tilt, settings.surface_gravity, settings.active_effects)
        if soils.soft_soils
        else None
    )
    ground = Ground(
        layout.shape,
        settings.friction,
        settings.grade,
        soil,
        settings.side_slope,
        layout=layout,
        surface_gravity=settings.surface_gravity,
        effects=settings.active_effects,
        soils=soils,
        classes=land.classes,
    )
    document = {
        **settings.model_dump(exclude_none=True),
        **given,
        **land.document,
        "vehicle": vehicle.self_contained(),
    }
    if not vehicle.tracks:
        if "tracks" in given:
            raise source.error(("tracks",), "this has no effect on a wheeled vehicle; remove it")
        del document["tracks"]
    if "joint_filter" in given and not (vehicle.tracks and settings.tracks == "links"):
        raise source.error(("joint_filter",), "this has an effect only on tracks of links; remove it")
    if not soils.has_firm_ground:
        del document["friction"]
    vehicle_files = {name: path for part in vehicle.sources() for name, path in part.files.items()}
    driveline = driveline_sources(request)
    if driveline:
        for key in _SPEED_CONTROL_KEYS:
            if key in given:
                raise source.error(
                    (key,), "this sets sprocket speed control, which a driveline replaces; remove it"
                )
            del document[key]
    files = {"vehicle": vehicle_files, **land.files}
    return Setup(vehicle, ground, settings, document, files, request, driveline, land.route)


def _with_driveline_layers(setup: Setup) -> Setup:
    """Find the files that the driveline extends, so that they count among those that the setup was read from."""
    given = setup.driveline
    layers = lineage(given, lambda name, source, _: find_driveline(name, source), DRIVELINE_FORMAT)
    bases = [layer.data for layer in layers if all(layer is not source for source in given)]
    setup = replace(setup, driveline_documents=[source.data for source in given], driveline_bases=bases)
    if not setup.request.edition:
        return setup
    # A model is built later, and would then look the bases up in today's library.
    whole = [replace(layer, data={k: v for k, v in layer.data.items() if k != "extends"}) for layer in layers]
    return replace(setup, driveline=whole)


def _lay_out(
    request: Request, shape: Source, footprint: Footprint, has_regions: bool
) -> tuple[GroundLayout, Route | None]:
    if request.source.data.get("trial") != "route":
        if origins := [override.origin for override in request.nested if override.path[0] == "route"]:
            raise InputError(f"{origins[0]}: this has no effect unless the trial is route; remove it")
        return lay_out(shape, footprint), None
    read_shape(shape)  # so that its routes are known to be a table
    described, name = find_route(request.source, shape)
    return lay_out_route(shape, request.finished("route", described), name, footprint, has_regions)


def driveline_sources(request: Request) -> list[Source]:
    """List the driveline's document, and then the changes to it."""
    source = request.source
    changes = request.finished("driveline", Source("the changes", {}))
    if "driveline" not in source.data:
        if origins := list(changes.options.values()):
            raise InputError(f"{origins[0]}: there is no driveline to change; give one")
        return []
    value = source.data["driveline"]
    with source.blamed("driveline"):
        base = source.within("driveline") if isinstance(value, dict) else find_driveline(value, source)
    return [base, changes] if changes.data else [base]


def read_soil(request: Request, area: Source | None = None) -> SoilLayout:
    """A scenario's soil takes the place of that of its testing area."""
    source = request.source
    if area and "soil" in area.data and "soil" not in source.data:
        source = replace(area, files={})
    changes = [override for override in request.nested if override.path[0] == "soil"]
    if changes and "soil" not in source.data:
        raise InputError(
            f"{changes[0].origin}: there is no soil to change; choose one too, as in --soil clay"
        )
    return read_layout(request.finished("soil", find_soil(source, ("soil",), source.data.get("soil", FIRM))))


def vehicle_source(request: Request) -> tuple[Source, str]:
    """Find the vehicle's document, and the name that it goes by unless it gives its own."""
    source = request.source
    value = source.data.get("vehicle")
    if isinstance(value, dict):
        return _finished_vehicle(request, source.within("vehicle")), "vehicle"
    if not isinstance(value, str):
        raise source.error(("vehicle",), "give the name of a vehicle, its file, or its tables")
    with source.blamed("vehicle"):
        path = source.file(value) if library.is_file_name(value) else library.find("vehicles", value)
    document = request.vehicle or (read_entity(path) if is_xml(path) else read_document(path))
    return _finished_vehicle(request, document), path.stem


def _finished_vehicle(request: Request, document: Source) -> Source:
    """Lay the scenario's sensors over the vehicle's own, and then apply the waiting changes."""
    source = request.source
    sensors = source.data.get("sensors", {})
    if not isinstance(sensors, dict):
        raise source.error(("sensors",), 'give a table for each by its name, as in {"imu": {"rate": 200}}')
    for name, table in sensors.items():
        path, own = ("sensors", name), document.data.get("sensors")
        if isinstance(own, dict) and isinstance(own.get(name), dict) and isinstance(table, dict):
            table = own[name] | table
        keys = list(table) if isinstance(table, dict) else []
        document = document.changed(path, table, source.place(path))
        for key in (key for key in keys if key in sensors[name]):
            document = replace(
                document, options={**document.options, (*path, key): source.place((*path, key))}
            )
    return request.finished("vehicle", document)
