"""Opening the terrain and the layers that a request names."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from grouser.engine.setup import Request, read_settings, read_soil
from grouser.files import limits
from grouser.files.documents import Source
from grouser.files.errors import InputError, Refusal, shown
from grouser.files.units import looks_like_quantity, to_si, unit_factor
from grouser.ground.overlays import GroundSpec
from grouser.ground.soil.reading import SoilLayout
from grouser.ground.spec import describe_shape, read_shape
from grouser.ground.terrain.rasters import RasterTerrain
from grouser.ground.terrain.spec import TerrainSpec
from grouser.ground.terrain.statements import stated_length
from grouser.ground.terrain.terraces import warn_of_terraces
from grouser.numerics.structs import Array
from grouser.studies.mobility.grid import MapGrid
from grouser.studies.mobility.land.land import NO_SOIL, CoverClass, Land, MeantLayer
from grouser.studies.mobility.land.layers import Layer, RasterLayer, open_layer
from grouser.studies.mobility.land.soils import SoilList
from grouser.studies.mobility.land.tables import ROUGHEST, ClassTable, class_key, read_table
from grouser.studies.mobility.options import MapRequest

_IDLE_GROUND_KEYS = {"start", "heading", *GroundSpec.model_fields} - {"format", "description"}
_MOST_NAMED = 12  # classes in one message


@dataclass(frozen=True, eq=False)
class ReadLand:
    land: Land
    tables: list[ClassTable]
    soils: SoilList


def open_grid(request: MapRequest) -> MapGrid:
    if "ground" not in request.source.data:
        raise InputError("a mobility map needs terrain; give an elevation file as its ground")
    shape = request.whole.finished("ground", describe_shape(request.source))
    spec = read_shape(shape)
    with shape.blamed():
        terrain = spec.open() if isinstance(spec, TerrainSpec) else None
    if not isinstance(terrain, RasterTerrain):
        raise request.source.error(
            ("ground",), "a mobility map needs a grid of heights; give an elevation raster or lidar"
        )
    if idle := sorted(_IDLE_GROUND_KEYS & shape.data.keys()):
        raise shape.error(
            (idle[0],),
            "this has no effect on a mobility map, which has options and layers of its own; remove it",
        )
    warn_of_terraces(terrain.mosaic, (terrain.mosaic.low + terrain.mosaic.high) / 2)
    return MapGrid(terrain)


def read_land(request: MapRequest, grid: MapGrid) -> ReadLand:
    source, options = request.source, request.options
    friction = read_settings(request.whole).friction if "friction" in source.data else None
    soils = SoilList(friction, options.samples)
    cover = read_table(source, "cover_table", options.cover_table) if options.land_cover else None
    soil_table = read_table(source, "soil_table", options.soil_table) if options.soil_table else None
    tables = [table for table in (soil_table, cover) if table]
    main = _main_soil(request, tables)
    soils.add(main.main, (source, ("between",), options.between), is_main=True)

    layers, roughness = {}, 0.0
    if isinstance(options.roughness, str) and not _is_amount(options.roughness):
        layer = open_layer(source.file(options.roughness), grid, ("roughness", "rms"))
        layers["roughness"] = MeantLayer(layer, _roughness_meaning(layer, source, options.roughness_unit))
    elif options.roughness is not None:
        if options.roughness_unit:
            raise source.error(("roughness_unit",), "this is for a layer; write the unit after the roughness")
        with source.blamed("roughness"):
            roughness = to_si(options.roughness, "m")
            _check_roughness(np.array([roughness]), 'write its unit, as in "25 mm"')
    classes = [CoverClass("no class", 0, roughness, options.sight_distance)]
    if options.land_cover and cover:
        layer = open_layer(options.land_cover, grid, ("class", "cover", "code"))
        classes += _cover_classes(cover, soils, classes[0])
        numbers = {key: number for number, key in enumerate(cover.spec.classes, 1)}
        layers["land cover"] = MeantLayer(layer, _by_class(layer, numbers, f"the table {cover.name}"))
    if soil_layer := _soil_layer(request, grid, main, soil_table, soils):
        layers["soil"] = soil_layer
    return ReadLand(Land(soils.soils, classes, layers), tables, soils)


def _is_amount(text: str) -> bool:
    return looks_like_quantity(text) and not Path(text.partition("#")[0]).suffix[1:].isalpha()


def _main_soil(request: MapRequest, tables: list[ClassTable]) -> SoilLayout:
    """Read the soil of cells that have no other: the one given, or else a table's, or else firm ground."""
    table = next((table.source for table in tables if table.spec.soil is not None), None)
    layout = read_soil(Request(request.source, request.whole.nested), table)
    if layout.polygons:
        raise layout.source.error(
            ("regions",), "these lie round a run's start, which a map lacks; give them as a soil map"
        )
    if layout.cell:
        raise layout.source.error(("cell",), "this has no effect on a mobility map; remove it")
    return layout


def soil_of_class(table: ClassTable, label: str, soils: SoilList) -> int:
    entry, path = table.spec.classes[label], ("classes", label)
    if not entry.go:
        return NO_SOIL
    if entry.soil is None:
        return 0
    soil = soils.named(table.source, (*path, "soil"), entry.soil)
    if soil.name == "custom":
        soil = replace(soil, name=entry.name or f"class {label}")
    return soils.add(soil, (table.source, (*path, "between"), entry.between))


def _cover_classes(table: ClassTable, soils: SoilList, plain: CoverClass) -> list[CoverClass]:
    return [
        CoverClass(
            f"{label} {entry.name}".strip(),
            soil_of_class(table, label, soils),
            plain.roughness if entry.roughness is None else entry.roughness,
            entry.sight_distance or plain.sight_distance,
            entry.obstacle_height,
            entry.speed_cap or plain.speed_cap,
        )
        for label, entry in table.spec.classes.items()
    ]


def _soil_layer(
    request: MapRequest, grid: MapGrid, main: SoilLayout, table: ClassTable | None, soils: SoilList
) -> MeantLayer | None:
    """A layer's classes get their soils from a table or from the main soil's own map, or else they name them."""
    source, file = request.source, request.options.soil_map
    if file and main.map_file:
        raise source.error(("soil_map",), "the soil has a map of its own; remove one")
    if not (file := file or main.map_file):
        return None
    layer, no_ranges = open_layer(file, grid, ("soil", "class", "code")), (source, (), None)
    if main.map_file:
        numbers = {str(key): soils.add(main.soils[index], no_ranges) for key, index in main.classes.items()}
        return MeantLayer(layer, _by_class(layer, numbers, f"map.classes of {main.source.name}"))
    if table:
        for label, entry in table.spec.classes.items():
            if idle := sorted(entry.model_fields_set - {"name", "soil", "between"}):
                raise table.source.error(
                    ("classes", label, idle[0]), "this belongs in a table of land cover; remove it"
                )
        numbers = {label: soil_of_class(table, label, soils) for label in table.spec.classes}
        return MeantLayer(layer, _by_class(layer, numbers, f"the table {table.name}"))
    if isinstance(layer, RasterLayer):
        raise source.error(
            ("soil_map",), "a raster holds only numbers; give a soil table, which names the soil of each"
        )
    known: dict[Any, int] = {}

    def named(values: Array) -> Array:
        for label in map(layer.label, values.tolist()):
            if label not in known:
                if not isinstance(label, str):
                    raise InputError(
                        f"{layer.path}: its class {shown(label)} names no soil; give a soil table"
                    )
                owner = Source(str(layer.path), {"soil": label}, layer.path.parent)
                known[label] = soils.add(soils.named(owner, ("soil",), label), no_ranges)
        if len(soils.soils) > limits.SOILS:
            raise InputError(f"{layer.path}: it names over {limits.SOILS} soils; merge some")
        return np.array([known[layer.label(value)] for value in values.tolist()], int)

    return MeantLayer(layer, named)


def _by_class(layer: Layer, numbers: dict[str, int], table: str) -> Callable[[Array], Array]:
    def meaning(values: Array) -> Array:
        keys = [class_key(layer.label(value)) for value in values.tolist()]
        if missing := [key for key in keys if key not in numbers]:
            listed = ", ".join(missing[:_MOST_NAMED]) + ", ..." * (len(missing) > _MOST_NAMED)
            raise InputError(
                f"{layer.path}: it holds the class{'es' * (len(missing) > 1)} {listed}, which {table} lacks; give a "
                "table that has them all, or if a value marks a void, declare it as the layer's no-data value"
            )
        return np.array([numbers[key] for key in keys], int)

    return meaning


def _roughness_meaning(layer: Layer, source: Source, unit: str | None) -> Callable[[Array], Array]:
    with source.blamed("roughness_unit"):
        size = unit_factor(unit, "m") if unit else stated_length(layer.unit) if layer.unit else 1.0
    if size is None:
        raise InputError(
            f"{layer.path}: its unit {shown(layer.unit)} is no known length; give the roughness unit"
        )

    def meaning(values: Array) -> Array:
        try:
            if isinstance(layer, RasterLayer):
                lengths = values * size
            else:
                labels = map(layer.label, values.tolist())
                lengths = np.array([_length_of(label, size) for label in labels])
            _check_roughness(lengths, "if the layer is not in metres, give the roughness unit")
        except Refusal as refusal:
            raise InputError(f"{layer.path}: {refusal.problem}") from None
        return lengths

    return meaning


def _length_of(label: Any, size: float) -> float:
    try:
        return float(label) * size
    except ValueError:
        return to_si(label, "m")


def _check_roughness(lengths: Array, remedy: str) -> None:
    if len(wrong := lengths[~((lengths >= 0) & (lengths <= ROUGHEST))]):
        raise Refusal(f"an RMS roughness is from 0 to {ROUGHEST:g} m, and this has {wrong[0]:g} m; {remedy}")
