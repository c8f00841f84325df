"""Lidar clouds and XYZ lists as terrain. The made ones are planes, which gridding must keep exactly."""

import shutil
import struct
from pathlib import Path

import laspy
import numpy as np
import pyproj
import pytest

from grouser.files.cautions import collecting
from grouser.files.documents import Source
from grouser.files.errors import InputError
from grouser.ground.spec import describe_shape, read_shape
from grouser.ground.terrain.point_files import gridding, lidar, sheets, xyz

CORNER = np.array([500_000.0, 4_000_000.0])
FOOT, SURVEY_FOOT = 0.3048, 1200 / 3937
STORED = 1e-3  # the files' resolution, in their unit


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plane(places):
    return 100 + (np.asarray(places) - CORNER) @ (0.2, -0.1)


def scattered(count=3000, side=60, seed=0):
    places = CORNER + np.random.default_rng(seed).uniform(0, side, (count, 2))
    return np.column_stack([places, plane(places)])


def write_las(name, points, classes=2, crs="EPSG:32613", keys=None, point_format=6, withheld=False):
    header = laspy.LasHeader(point_format=point_format, version="1.4" if point_format > 5 else "1.2")
    header.scales, header.offsets = np.full(3, STORED), np.floor(points.min(axis=0))
    if keys:
        words = [1, 1, 0, len(keys), *(word for key, value in keys.items() for word in (key, 0, 1, value))]
        header.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", struct.pack(f"<{len(words)}H", *words)))
    elif crs:
        header.add_crs(pyproj.CRS(crs))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    cloud.classification = np.broadcast_to(classes, len(points)).astype(np.uint8)
    cloud.withheld = np.broadcast_to(withheld, len(points)).astype(np.uint8)
    cloud.write(name, laz_backend=laspy.LazBackend.Lazrs)
    return name


def opened(file, **keys):
    source = describe_shape(Source("the ground", {"ground": {"file": str(file), **keys}}))
    with collecting() as warnings, source.blamed():
        return read_shape(source).open(), warnings


PLACES = CORNER + np.random.default_rng(1).uniform(5, 55, (200, 2))


@pytest.mark.parametrize(("name", "point_format"), [("a.las", 1), ("a.LAZ", 3), ("a.laz", 6)])
def test_only_ground_points_that_are_not_withheld_make_the_surface(name, point_format):
    trees, faults = (scattered(900, seed=seed) + np.array([0, 0, 15]) for seed in (2, 3))
    kinds = np.repeat([2, 5, 2], [3000, 900, 900])
    points = np.vstack([scattered(), trees, faults])
    write_las(name, points, kinds, point_format=point_format, withheld=np.arange(4800) >= 3900)
    terrain, warnings = opened(name)
    assert terrain.heights(PLACES) == pytest.approx(plane(PLACES), abs=STORED)
    facts = terrain.facts()
    assert (facts["ground_points"], facts["crs"], warnings) == (3000, "WGS 84 / UTM zone 13N", [])
    assert facts["spacing"] == pytest.approx([1, 1], rel=1e-3)  # the projection's scale
    assert opened(name, classes=5)[0].heights(PLACES) == pytest.approx(plane(PLACES) + 15, abs=STORED)


@pytest.mark.parametrize(
    ("stated", "map_unit", "height_unit", "is_guessed"),
    [
        ({"crs": "EPSG:2992"}, FOOT, FOOT, True),
        ({"crs": "EPSG:2992+5703"}, FOOT, 1, False),
        ({"crs": "EPSG:26913+6360"}, 1, SURVEY_FOOT, False),
        ({"keys": {1024: 1, 3072: 2992, 4099: 9001}}, FOOT, 1, False),
        ({"keys": {1024: 1, 3072: 26913, 4096: 6360}}, 1, SURVEY_FOOT, False),
        # Systems in metres whose units are replaced, as older surveys of the US state them.
        (
            {"keys": {1024: 1, 3072: 26953, 3076: 9003, 4096: 5703, 4099: 9003}},
            SURVEY_FOOT,
            SURVEY_FOOT,
            False,
        ),
    ],
)
def test_units_come_from_the_file(stated, map_unit, height_unit, is_guessed):
    terrain, warnings = opened(
        write_las("a.las", scattered(), point_format=1 if "keys" in stated else 6, **stated)
    )
    assert terrain.system.unit == pytest.approx(map_unit, rel=1e-9)
    assert terrain.heights(PLACES) == pytest.approx(plane(PLACES) * height_unit, abs=STORED)
    assert ["no unit of height" in warning for warning in warnings] == [True] * is_guessed


def test_a_cloud_without_a_system_says_so_and_takes_one_from_a_side_file():
    assert "no coordinate system" in opened(write_las("a.las", scattered(), crs=None))[1][0]
    Path("a.prj").write_text(pyproj.CRS(32613).to_wkt())
    terrain, warnings = opened("a.las")
    assert "13N" in terrain.system.name and not warnings


def test_a_narrow_gap_is_bridged_and_a_wide_one_is_a_void():
    points, pond, bush = scattered(), CORNER + 20, CORNER + 45
    is_seen = (np.hypot(*(points[:, :2] - pond).T) > 8) & (np.hypot(*(points[:, :2] - bush).T) > 3)
    write_las("a.las", points[is_seen])
    places = np.array([pond, bush])
    heights = opened("a.las")[0].heights(places)
    assert np.isnan(heights[0]) and heights[1] == pytest.approx(plane(bush), abs=STORED)
    assert opened("a.las", widest_gap=25)[0].heights(places) == pytest.approx(plane(places), abs=STORED)
    assert np.isnan(opened("a.las", widest_gap=4)[0].heights(places)).all()


def test_tiles_chunks_and_blocks_leave_no_seams(monkeypatch):
    points = scattered()
    points[:, 2] += np.sin(points[:, 0] / 4)
    whole = opened(write_las("a.laz", points))[0].heights(PLACES)
    Path("tiles").mkdir()
    is_west = points[:, 0] < CORNER[0] + 30
    write_las("tiles/west.laz", points[is_west])
    write_las("tiles/east.las", points[~is_west])
    monkeypatch.setattr(gridding, "_BLOCK", 16)
    monkeypatch.setattr(sheets, "_POINTS_HELD", 500)
    monkeypatch.setattr(lidar.lidar_points, "__defaults__", (9000,))
    assert opened("tiles")[0].heights(PLACES) == pytest.approx(whole, abs=1e-6)  # sums in single precision
    # A triangle with sides of h = 3 m misses the wave, of curvature 1/16, by up to h^2/(6 x 16).
    assert whole == pytest.approx(plane(PLACES) + np.sin(PLACES[:, 0] / 4), abs=0.094)
    write_las("tiles/east.las", points[~is_west], crs="EPSG:32614")
    with pytest.raises(InputError, match="is not that of"):
        opened("tiles")


def test_a_vehicle_drives_on_lidar_and_its_run_repeats(cli):
    write_las("a.laz", scattered())
    start = ("--set", f"ground.start={(CORNER + 30).tolist()}", "--set", "ground.heading=90 deg")
    run = ("run", "carrier", "straight", "--tracks", "band", "--duration", 2, "--ground", "a.laz", *start)
    ground = cli(*run, "--out", "a", "--json").json["ground"]
    assert ground["start_height"] == pytest.approx(plane(CORNER + 30), abs=STORED)
    assert cli("run", "a/scenario.toml", "--out", "b", "--json").json["ground"]["end"] == ground["end"]


@pytest.mark.parametrize(
    ("classes", "keys", "words"),
    [
        (1, {}, r"no points of class 2, but 3000 of class 1.*ground.classes = \[1\]"),
        (2, {"cell": "10 mm"}, "set ground.cell to 0.1 m or more"),
        (2, {"widest_gap": 1}, "may be from 2 m to 256 m"),
        (2, {"classes": [300]}, "from 0 to 255"),
    ],
)
def test_bad_settings_are_named(classes, keys, words):
    with pytest.raises(InputError, match=words):
        opened(write_las("a.las", scattered(), classes), **keys)


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_a_cut_file_is_refused_and_a_damaged_one_never_crashes(name):
    data = Path(write_las(name, scattered(300), point_format=1)).read_bytes()
    for size in (0, 3, 100, 240, len(data) // 2, len(data) - 28):
        Path(f"{size}{name}").write_bytes(data[:size])
        with pytest.raises(InputError, match="truncated or corrupt"):
            opened(f"{size}{name}")
    random, refused = np.random.default_rng(0), 0
    for case in range(40):
        changed = bytearray(data)
        changed[random.integers(90, 450)] = random.integers(256)
        Path(f"case{case}{name}").write_bytes(changed)
        try:
            opened(f"case{case}{name}")
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize("point_format", range(6, 11))
def test_a_layer_that_claims_more_than_the_file_holds_is_refused_before_it_is_allocated(point_format):
    cloud = laspy.read(write_las("a.las", scattered(50_100), point_format=point_format))  # two chunks
    cloud.add_extra_dim(laspy.ExtraBytesParams("echo", "u2"))
    cloud.write("a.laz", laz_backend=laspy.LazBackend.Lazrs)
    assert opened("a.laz")[0].heights(PLACES) == pytest.approx(plane(PLACES), abs=0.01)
    data = bytearray(Path("a.laz").read_bytes())
    first_point, _, _, point_size = struct.unpack_from("<IIBH", data, 96)
    struct.pack_into("<I", data, first_point + 8 + point_size + 4, len(data))
    Path("b.laz").write_bytes(data)
    with pytest.raises(InputError, match="a chunk of its points is longer than the file"):
        opened("b.laz")


GRID = np.array(
    [(x, y, plane((x, y))) for y in CORNER[1] + np.arange(0, 61, 5) for x in CORNER[0] + np.arange(0, 61, 4)]
)


def listed(points, form="{} {} {}", head=""):
    return head + "".join(form.format(*(f"{value:.3f}" for value in point)) + "\n" for point in points)


LISTS = {
    "plain": listed(GRID),
    "shuffled": listed(np.random.default_rng(0).permutation(GRID), head="X Y Z\n"),
    "northing first": listed(GRID, "{1},{0},{2},7", "Northing,Easting,Elevation,Code\n"),
    "decimal commas": listed(GRID, "{};{};{}", "x;y;z\n").replace(".", ","),
    "feet": listed(GRID / (1, 1, FOOT), "{}\t{}\t{}", "x [m]\ty [m]\tz [ft]\n"),
    "depths": listed(GRID * (1, 1, -1), head="# a survey\nx y depth\n") + "\n# the end\n",
    "colours": listed(GRID, "{} {} {} 10 20 30"),
}


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("form", LISTS)
def test_every_form_of_a_list_gives_its_grid(form, is_large, monkeypatch):
    monkeypatch.setattr(xyz, "_SMALL_FILE", 0 if is_large else 1e6)
    Path("a.xyz").write_text(LISTS[form])
    terrain, warnings = opened("a.xyz")
    assert terrain.heights(PLACES) == pytest.approx(plane(PLACES), abs=STORED)
    assert terrain.facts()["spacing"] == [4, 5] and not warnings


@pytest.mark.parametrize("is_large", [False, True])
def test_missing_rows_and_marks_are_voids_and_a_bad_row_is_named(is_large, monkeypatch):
    monkeypatch.setattr(xyz, "_SMALL_FILE", 0 if is_large else 1e6)
    lines = LISTS["plain"].splitlines()
    for row, mark in ((120, "-9999"), (130, "NaN"), (140, "-3.4e38")):
        lines[row] = lines[row].rpartition(" ")[0] + " " + mark
    del lines[150]
    Path("a.xyz").write_text("\n".join(lines))
    terrain, _ = opened("a.xyz")
    assert terrain.facts()["voids"] == 4 and np.isnan(terrain.heights(GRID[[120, 130, 140, 150], :2])).all()
    Path("a.xyz").write_text("\n".join([*lines, "500000 4000000 1O0"]))
    with pytest.raises(InputError, match=r"line 208.*1O0"):
        opened("a.xyz")


def test_rounded_degrees_make_a_grid_and_need_their_name():
    rows = [f"{7 + i / 3600:.6f} {46 + j / 3600:.6f} {i + 2 * j}\n" for i in range(30) for j in range(20)]
    Path("a.xyz").write_text("".join(["lon lat height\n", *rows]))
    terrain, _ = opened("a.xyz")
    assert terrain.heights(np.array([[46 + 5 / 3600, 7 + 9 / 3600]])) == pytest.approx(
        19, abs=0.01
    )  # the rounding
    Path("a.xyz").write_text("".join(rows))
    with pytest.raises(InputError, match="look like degrees"):
        opened("a.xyz")


def test_scattered_points_are_gridded_and_any_table_can_hold_them():
    Path("a.csv").write_text(listed(scattered(), "{},{},{}", "x,y,z\n"))
    terrain, (warning,) = opened("a.csv", kind="raster")
    assert (
        terrain.heights(PLACES) == pytest.approx(plane(PLACES), abs=STORED)
        and "not a regular grid" in warning
    )


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        ("0 0\n1 1\n", {}, "head three of them x, y and z"),
        ("1 0 0 5\n2 0 1 5\n3 1 0 5\n", {}, "head three of them x, y and z"),
        ("0 0 1\n5 0 1\n9 0 1\n", {}, "span no area"),
        ("x [ft],y [ft],z\n0,0,1\n1,0,1\n0,1,1\n", {}, "but z is not"),
        (LISTS["plain"], {"crs": "EPSG:2992"}, "does not say what its heights are in"),
        (LISTS["plain"], {"cell": 1}, "a grid already"),
        (LISTS["plain"], {"classes": 2}, "only lidar points have classes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_list_is_refused(text, keys, words):
    Path("a.xyz").write_text(text)
    with pytest.raises(InputError, match=words):
        opened("a.xyz", **keys)


@pytest.mark.parametrize(
    ("name", "place", "lowest", "highest"),
    [
        ("autzen_trim.laz", (636295, 849191), 428.07 * FOOT, 428.22 * FOOT),
        ("autzen_trim.laz", (636793, 849060), 426.41 * FOOT, 426.57 * FOOT),
        ("hexbin_crop.las", (393841, 3689209), 3177.98, 3179.06),
        ("hexbin_crop.las", (393941, 3689121), 3160.00, 3161.04),
        ("swissalti3d_10m.xyz", (2600205, 1196795), 735.79, 735.79),
        ("swissalti3d_10m.xyz", (2600375, 1196255), 858.27, 858.27),
    ],
)
def test_public_files_have_their_heights(public_data, name, place, lowest, highest):
    """For a cloud, the range is that of the eight nearest ground points."""
    assert lowest <= opened(public_data / "lidar" / name)[0].heights(np.array([place], float))[0] <= highest


def test_a_system_that_only_geotiff_keys_spell_out_is_understood(public_data):
    cloud = laspy.read(
        shutil.copy(public_data / "lidar" / "autzen_trim.laz", "a.laz"), laz_backend=laspy.LazBackend.Lazrs
    )
    cloud.header.vlrs[:] = [record for record in cloud.header.vlrs if record.record_id != 2112]
    cloud.write("b.las")
    place = np.array([[636295.0, 849191.0]])
    by_text, by_keys = (opened(name)[0].system.to_degrees(place) for name in ("a.laz", "b.las"))
    assert by_keys == pytest.approx(by_text, abs=1e-8) and by_keys[0] == pytest.approx(
        (-123.07, 44.05), abs=0.01
    )
