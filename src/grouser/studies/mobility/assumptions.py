"""What a map assumes for lack of data, in sentences, and warnings of input that it could not use."""

from collections.abc import Iterator

from grouser.files.cautions import warn
from grouser.studies.mobility.characterising.speed_limits import LONGEST_WAVE
from grouser.studies.mobility.field import SpeedField
from grouser.studies.mobility.land.layers import RasterLayer
from grouser.studies.mobility.land.reading import ReadLand
from grouser.studies.mobility.land.survey import AreaSurvey
from grouser.studies.mobility.options import MapRequest

_NOTABLE_GAP = 1e-3  # of the area


def warn_of_idle_input(request: MapRequest, read: ReadLand, area: AreaSurvey) -> None:
    given = request.source.data
    if "friction" in given and not read.soils.takes_friction & area.soils.keys():
        raise request.source.error(
            ("friction",),
            "no firm ground in the area takes this, and soil grips by its own strength; remove it",
        )
    if "samples" in given and not any(soil.samples for soil in read.land.soils):
        raise request.source.error(
            ("samples",), "no soil has a range, so this has no effect; give one, or remove this"
        )
    if 0 not in area.soils and (idle := sorted(given.keys() & {"soil", "between"})):
        warn(
            f"The layers give every cell a soil of its own, so {request.source.place((idle[0],))} has no effect."
        )
    for name, meant in read.land.layers.items():
        if (gap := 1 - area.covered[name] / area.area) > _NOTABLE_GAP:
            instead = (
                "has no cover, which is the fastest"
                if name == "land cover"
                else f"has the {name} that it would have without"
            )
            warn(f"{meant.layer.path} says nothing of {gap:.1%} of the area. That part {instead}.")


def assumptions(request: MapRequest, read: ReadLand, area: AreaSurvey, field: SpeedField) -> Iterator[str]:
    yield from _of_land(request, read, area)
    cell, vehicle = field.grid.cell, field.vehicle
    if 2 * cell.max() > vehicle.length:
        yield (
            f"Slopes are means over two cells, or {2 * cell.max():.3g} m. A coarse grid hides steep ground: banks, "
            "ditches and cliffs that are narrower do not show, so the map errs towards go."
        )
    else:
        yield (
            f"Slopes are taken over two cells, or {2 * cell.max():.3g} m, which is less than the vehicle's length. "
            "So a bump that it would cross may show as too steep. A coarse grid hides steep ground instead."
        )
    for name, meant in read.land.layers.items():
        if isinstance(meant.layer, RasterLayer) and meant.layer.cell < 0.75 * cell.max():
            yield f"The layer of {name} is finer than the terrain. Each cell takes the value at its centre."
    if not field.setup.driveline:
        capped = (
            ""
            if request.options.top_speed
            else ", and no gearbox limits its speed. Give a driveline or a top speed"
        )
        yield (
            f"There is no driveline, so all {vehicle.power / 1000:.4g} kW reach the running gear without loss at any "
            f"speed{capped}."
        )
    yield "The limits are where the simulated vehicle fails. They have no margin, and none is validated."


def _of_land(request: MapRequest, read: ReadLand, area: AreaSurvey) -> Iterator[str]:
    land, plain = read.land, read.land.classes[0]
    main = land.soils[0]
    name = main.name
    if main.document.get("kind") == "firm":
        name = f"firm, with a friction of {main.document.get('friction', 0.8)}"
    if "soil" not in land.layers:
        where = (
            "the soil is the cover table's, and where that names none it"
            if "land cover" in land.layers
            else "all ground"
        )
        yield f"There is no map of soils, so {where} is {name}."
    if "land cover" not in land.layers:
        yield (
            "There is no land cover, so there are no trees, buildings, water or obstacles, and a lake counts as level "
            f"ground. The driver sees {plain.sight_distance:g} m ahead."
        )
    if "roughness" not in land.layers:
        if "land cover" in land.layers:
            yield "There is no layer of roughness, so it is the cover table's."
        else:
            everywhere = (
                f"has {1000 * plain.roughness:g} mm RMS"
                if plain.roughness
                else "is smooth, and the ride limits nothing"
            )
            yield f"There is no layer of roughness, so all ground {everywhere}."
    if any(area.roughest.values()):
        yield (
            f"Roughness has the spectrum of ISO 8608, and is the RMS of waves up to {LONGEST_WAVE:.0f} m. Ground of "
            "the same RMS with shorter waves is harsher."
        )
    if area.highest_obstacle:
        yield "A class with obstacles is driven throughout at the speed for crossing one, which is hard and half-round."
    for table in read.tables:
        if table.spec.estimated:
            yield f"All values of the table {table.name} are estimated, and none was measured."
    for number in sorted(area.soils):
        soil = land.soils[number]
        yield from soil.notes
        if soil.samples:
            yield (
                f"The chance of go on {soil.name} is from {len(soil.samples)} soils, spread evenly and independently "
                f"over the ranges of {', '.join(soil.ranges)}. Speeds are for the soil as it is given."
            )
