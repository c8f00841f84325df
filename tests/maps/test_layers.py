"""Land cover, soil and roughness from rasters and polygons."""

import json
import struct

import numpy as np
import pyproj
import pytest
from made_maps import field_of
from terrain_files import write_tiff

from grouser import InputError
from grouser.studies.mobility.land.survey import survey_area
from grouser.studies.mobility.reasons import Reason

UTM, WEST, SOUTH = "EPSG:32617", 280e3, 3880e3
X, Y = np.meshgrid(WEST + 10 * np.arange(30), SOUTH + 10 * np.arange(20)[::-1])
OUTLINE, HOLE = [(45, 45), (245, 45), (245, 145), (45, 145)], [(95, 75), (95, 105), (145, 105), (145, 75)]
IS_WITHIN = (
    (abs(X - WEST - 145) < 100)
    & (abs(Y - SOUTH - 95) < 50)
    & ~((abs(X - WEST - 120) < 25) & (abs(Y - SOUTH - 90) < 15))
)


def level(crs=UTM, **options):
    return field_of(np.zeros((20, 30)), west=WEST, south=SOUTH, crs=crs, **options)


def surface(field):
    return field.land.surface(range(20), range(30), np.ones((20, 30), bool))


def surveyed(field):
    return survey_area(field.grid, field.land, lambda share: None)


def omni(field):
    return field.block(range(20), range(30)).directions()["omni"]


def rings_in(crs):
    convert = pyproj.Transformer.from_crs(UTM, crs, always_xy=True).transform
    return [[convert(WEST + x, SOUTH + y) for x, y in [*ring, ring[0]]] for ring in (OUTLINE, HOLE)]


def geojson(path, *features, **members):
    listed = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "MultiPolygon", "coordinates": [rings]},
        }
        for rings, properties in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": listed, **members}))
    return path


def test_a_raster_in_another_system_is_read_at_each_cell_s_centre(tmp_path):
    x, y = pyproj.Transformer.from_crs(UTM, "EPSG:5070", always_xy=True).transform(X, Y)
    west, south = x.min() - 40.3, y.min() - 40.7
    codes = np.random.default_rng(0).choice([11, 21, 41, 81], (20, 20)).astype("uint8")
    field = level(land_cover=write_tiff(tmp_path / "c.tif", codes, west, south, 30.0, "EPSG:5070"))
    wanted = codes[np.round((y - south) / 30).astype(int), np.round((x - west) / 30).astype(int)]
    names = np.array([each.name[:2] for each in field.land.classes])
    assert np.array_equal(names[surface(field).classes].astype(int), wanted)
    speed, reason = omni(field)
    assert set(reason[wanted == 11]) == {Reason.LAND_COVER} and np.array_equal(speed == 0, wanted == 11)
    assert speed[wanted == 41] == pytest.approx(8 / 3.6)


@pytest.mark.parametrize("kind", ["degrees", "stated", "unstated", ".shp", ".gpkg"])
def test_polygons_with_holes_are_read_in_any_system(tmp_path, kind):
    if kind.startswith("."):
        raw = pytest.importorskip("pyogrio.raw")
        rings = [
            struct.pack("<I", len(ring)) + np.array(ring, "<f8").tobytes() for ring in rings_in("EPSG:3857")
        ]
        shapes = np.array([struct.pack("<BII", 1, 3, 2) + b"".join(rings)], object)
        columns = [np.array([7]), np.array(["clay"], object)]
        raw.write(
            str(tmp_path / f"a{kind}"),
            shapes,
            columns,
            ["id", "Texture"],
            crs="EPSG:3857",
            geometry_type="Polygon",
        )
        name = f"{tmp_path}/a{kind}#texture"
    else:
        crs = {"degrees": "EPSG:4326", "stated": "EPSG:2264", "unstated": UTM}[kind]
        members = {"crs": {"type": "name", "properties": {"name": crs}}} if kind == "stated" else {}
        name = geojson(tmp_path / "a.geojson", (rings_in(crs), {"id": 7, "soil": "clay"}), **members)
    field = level(soil_map=name)
    soils = surface(field).soils
    assert [soil.name for soil in field.land.soils] == ["firm", "clay"]
    assert np.array_equal(soils == 1, IS_WITHIN)


def test_a_polygon_round_the_world_lies_under_later_ones(tmp_path):
    world = [[(-180, -90), (180, -90), (180, 90), (-180, 90)]]
    path = geojson(tmp_path / "a.geojson", (world, {"rms": 0.02}), (rings_in("EPSG:4326"), {"rms": "2 in"}))
    assert surface(level(roughness=path)).roughness == pytest.approx(np.where(IS_WITHIN, 0.0508, 0.02))


def test_soil_and_roughness_lie_over_the_cover_but_open_no_water(tmp_path):
    def layer(name, values):
        return write_tiff(tmp_path / name, values[::-1], WEST, SOUTH, 10.0, nodata=0)

    (tmp_path / "soils.toml").write_text('[classes]\n5 = { soil = "clay" }\n')
    is_water = X > WEST + 200
    field = level(
        land_cover=layer("cover.tif", np.where(is_water, 11, 81).astype("uint8")),
        soil_map=layer("soils.tif", 5 * IS_WITHIN.astype("uint8")),
        soil_table=tmp_path / "soils.toml",
        roughness=layer("rough.tif", 40.0 * IS_WITHIN),
        roughness_unit="mm",
        soil="dry-sand",
    )
    names = np.array([soil.name for soil in field.land.soils] + ["none"])[surface(field).soils]
    assert np.array_equal(names, np.where(is_water, "none", np.where(IS_WITHIN, "clay", "dry-sand")))
    assert omni(field)[0] == pytest.approx(np.where(is_water, 0, np.where(IS_WITHIN, 4, 8)))
    area = surveyed(field)
    assert {field.land.soils[number].name: rms for number, rms in area.roughest.items()} == pytest.approx(
        {"dry-sand": 0.02, "clay": 0.04}
    )


def test_the_map_in_a_soil_s_file_is_a_layer(tmp_path):
    path = write_tiff(tmp_path / "a.tif", 1 + IS_WITHIN[::-1].astype("uint8"), WEST, SOUTH, 10.0)
    field = level(soil={"base": "snow", "map": {"file": str(path), "classes": {"1": "snow", "2": "clay"}}})
    names = np.array([soil.name for soil in field.land.soils])[surface(field).soils]
    assert np.array_equal(names, np.where(IS_WITHIN, "clay", "snow"))


def test_friction_acts_on_firm_soils_that_state_none(tmp_path):
    (tmp_path / "t.toml").write_text(
        '[classes]\n1.soil = "firm"\n2.soil = { kind = "firm", friction = 0.2 }\n3.soil = "clay"'
    )
    cover = write_tiff(tmp_path / "a.tif", np.ones((2, 2), "uint8"), WEST, SOUTH, 500.0)
    land = level(land_cover=cover, cover_table=tmp_path / "t.toml", friction=0.5).land
    assert [land.soils[each.soil].document.get("friction") for each in land.classes] == [0.5, 0.5, 0.2, None]


def test_faults_in_layers_are_named(tmp_path):
    def raster(name, value, west=WEST, crs=UTM):
        return write_tiff(tmp_path / name, np.full((2, 2), value, "uint8"), west, SOUTH, 500.0, crs)

    (tmp_path / "virtual.shp").write_text("<OGRVRTDataSource/>")
    several = geojson(tmp_path / "b.geojson", (rings_in("EPSG:4326"), {"a": "cley", "b": 2}))
    for options, message in [
        ({"land_cover": raster("far.tif", 41, west=400e3)}, r"far.tif and .*ground.tif do not overlap"),
        (
            {"land_cover": raster("odd.tif", 77)},
            r"odd.tif: it holds the class 77, which the table nlcd lacks",
        ),
        ({"land_cover": raster("a.tif", 41), "crs": None}, r"ground.tif has no place on the Earth"),
        ({"land_cover": tmp_path / "none.tif"}, r"none.tif: there is no such file"),
        ({"land_cover": tmp_path / "virtual.shp"}, r"virtual.shp: (its content is not|reading this needs)"),
        ({"land_cover": several}, r"no attribute class; name one of a, b"),
        ({"soil_map": f"{several}#a"}, r"b.geojson.*'cley'.*did you mean 'clay'"),
        ({"soil_map": raster("s.tif", 1)}, r"give a soil table"),
        ({"roughness": raster("r.tif", 2)}, r"r.tif: .* has 2 m; .* give the roughness unit"),
        ({"roughness": 25}, r"has 25 m; write its unit"),
        ({"cover_table": "nlcd"}, r"no effect without a layer of land cover"),
        ({"soil": "clay", "between": {"cohesoin": ["1 kPa", "2 kPa"]}}, r"between.*did you mean 'cohesion'"),
    ]:
        with pytest.raises(InputError, match=message):
            surveyed(level(**options))


def test_the_classes_of_a_real_basin_have_their_known_shares(public_data):
    from made_maps import field_on

    folder = public_data / "landcover"
    field = field_on(folder / "coweeta_dem.tif", land_cover=folder / "coweeta_nlcd.tif")
    area = surveyed(field)
    shares = {field.land.classes[number].name[:2]: part / area.area for number, part in area.classes.items()}
    # Those shares were counted with no shift of datum, and are given to a tenth of a point.
    assert [shares[code] for code in ("41", "43", "21", "42")] == pytest.approx(
        [0.527, 0.409, 0.039, 0.022], abs=2e-3
    )
    assert area.area == pytest.approx((612 * 607 - 141344) * 8.783 * 9.011, rel=2e-4)
