"""The command, its folder and its pages, on curves that are given by hand."""

import json
import math
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from browser import chromium, needs_chromium, opened
from made_maps import without_simulation
from terrain_files import write_tiff

import grouser
from grouser.studies.mobility import grid
from grouser.studies.mobility.products import rasters
from grouser.studies.mobility.reasons import Reason

# Four planes, each five columns wide, with a void after each.
GRADES = (0.0, 0.3, 0.45, 0.9)
HEIGHTS = np.hstack(
    [np.where(np.arange(6) < 5, 10 * grade * np.arange(20)[:, None], np.nan) for grade in GRADES]
)


@pytest.fixture
def mapped(cli, monkeypatch):
    without_simulation(monkeypatch)
    monkeypatch.setattr("grouser.cli.studies.mobility.start_fork_server", lambda: None)
    # Freezing would keep all that earlier tests have left.
    monkeypatch.setattr("gc.freeze", lambda: None)
    write_tiff("dem.tif", HEIGHTS, 500e3, 4e6, 10.0, "EPSG:32633", nodata=np.nan)
    return lambda *options, out="map": cli(
        "mobility", "carrier", "--ground", "dem.tif", "--out", out, *options
    )


def test_the_folder_holds_the_map_on_the_terrain_s_grid(mapped, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_TILES", 1)
    for module in (grid, rasters):  # so that there are four blocks
        monkeypatch.setattr(module, "TILE", 16)
    summary = mapped("--json").json
    assert summary == json.loads(Path("map/summary.json").read_text())
    with (
        rasterio.open("dem.tif") as dem,
        rasterio.open("map/speed.tif") as speed,
        rasterio.open("map/reason.tif") as reason,
    ):
        for file in (speed, reason):
            assert (file.crs, file.transform, file.shape) == (dem.crs, dem.transform, dem.shape)
            assert np.array_equal(file.read_masks(1), dem.read_masks(1))
        assert speed.descriptions == ("omni", "up", "down", "across")
        # The scale of UTM is 0.9996 here.
        assert speed.read(2)[:, ::6] == pytest.approx(np.tile([10, 4, 1 / 0.325, 0], (20, 1)), rel=4e-4)
        assert reason.read(1)[0, ::6].tolist() == [Reason.TOP_SPEED, Reason.POWER, Reason.POWER, Reason.CLIMB]
        assert reason.colormap(1)[Reason.CLIMB] == (0xD7, 0x19, 0x1C, 255)
    paces = np.array([0.1, 0.15, 0.175, 1 / 0.044704])
    assert summary["go_share"] == pytest.approx(0.75)
    assert summary["v50"] == pytest.approx(1 / paces[:2].mean(), rel=4e-4)
    assert summary["v80"] == pytest.approx(0.8 / (paces @ [0.25, 0.25, 0.25, 0.05]), rel=4e-4)
    assert summary["reasons"] == pytest.approx({"top_speed": 0.25, "power": 0.5, "climb": 0.25})
    stops = ElementTree.parse("map/speed.qml").findall(
        "pipe/rasterrenderer/rastershader/colorrampshader/item"
    )
    assert (stops[0].get("label"), float(stops[-1].get("value"))) == ("no-go", 10)
    said = " ".join(summary["assumptions"])
    assert all(
        words in said for words in ("no map of soils", "no land cover", "is smooth", "coarse grid hides")
    )


def test_the_chance_of_go_is_the_share_of_the_range_that_holds_the_slope(mapped):
    summary = mapped(
        "--soil", "dry-sand", "--between", "friction_angle=10 deg..30 deg", "--samples", 40, "--json"
    ).json
    wanted = np.clip([(30 - math.degrees(math.atan(grade))) / 20 for grade in GRADES], 0, 1)
    with rasterio.open("map/chance.tif") as file:
        assert file.read(1)[0, ::6] == pytest.approx(wanted, abs=0.5 / 40)  # half of a sample's stretch
        assert np.isnan(file.read(1)[0, 5])
    assert summary["expected_go_share"] == pytest.approx(wanted.mean(), abs=0.5 / 40)
    assert mapped().status == 0 and not Path("map/chance.tif").exists()


def test_a_layer_that_misses_part_of_the_area_warns_in_python_too(mapped):
    write_tiff("cover.tif", np.full((10, 24), 41, "uint8"), 500e3, 4e6, 10.0, "EPSG:32633")
    (warning,) = grouser.mobility("carrier", "dem.tif", "map", land_cover="cover.tif").summary["warnings"]
    assert "cover.tif says nothing of 50.0% of the area" in warning
    assert warning in Path("map/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            ["--from", 500e3, 4e6, "--to", 500050, 4e6],
            "--to: end = ['500050', '4000000.0']: this lies on a void of dem.tif",
        ),
        (
            ["--from", -1, 4e6, "--to", 500e3, 4e6],
            "--from: start = ['-1', '4000000.0']: this lies outside dem.tif",
        ),
        (["--from", 500e3, 4e6], "no effect without the route's other end"),
        (["--soil", "clay", "--friction", 0.5], "--friction: friction = 0.5: no firm ground"),
        (["--set", "grade=0.1"], "--set grade: a mobility map has no such key"),
        (["--set", "ground.roughness.iso_class=E"], "no effect on a mobility map"),
        (["--between", "cohesion"], "write key=low..high"),
        (["--ground", "flat"], "needs a grid of heights"),
        (["--out", "."], "is not a mobility map's folder"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(mapped, options, message):
    outcome = mapped(*options)
    assert outcome.status == 2 and message in outcome.err
    assert not Path("map").exists()


def test_maps_are_compared_cell_by_cell(mapped, cli):
    mapped(out="a")
    mapped("--soil", "dry-sand", "--set", "soil.friction_angle=20 deg", "--roughness", "20 mm", out="b")
    changes = cli("report", "a", "b", "--json").json["changes"]["b"]
    assert changes == pytest.approx({"gained": 0, "lost": 0.25, "faster": 0, "slower": 0.5})
    write_tiff("dem.tif", HEIGHTS, 600e3, 4e6, 10.0, "EPSG:32633")
    mapped(out="c")
    assert "not on one grid" in cli("report", "a", "c").out
    assert "maps are compared only with maps" in cli("report", "a", ".").err


def test_a_stored_map_still_gets_its_report(cli):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "map-format-1", "old")
    assert cli("report", "old").status == 0
    assert "75.0%" in Path("old/report.html").read_text(encoding="utf-8")


@needs_chromium
def test_the_pages_give_the_reasons_under_the_pointer(mapped, cli):
    mapped(out="a")
    mapped("--roughness", "20 mm", out="<b>")
    cli("report", "a", "<b>")
    with chromium() as browser:
        for path, shown, words in (
            ("a/report.html", "reason", "down: 10 m/s"),
            ("comparison.html", "change", "<b>: "),
        ):
            with opened(browser, path) as page:
                page.wait_for_selector("#atlas[data-ready]")
                page.select_option("#shown", shown)
                canvas = page.locator("#atlas canvas").first
                box = canvas.bounding_box()
                cell = min(box["width"] / 24, box["height"] / 20)
                for column, wanted in (
                    (8, "up: 4 m/s, limited by power"),
                    (8, words),
                    (20, "up: no-go: too steep to climb"),
                    (5, "no data"),
                ):
                    canvas.hover(
                        position={"x": box["width"] / 2 + (column - 11.5) * cell, "y": box["height"] / 2}
                    )
                    assert wanted in page.inner_text("#pointed")


def test_a_class_table_is_checked_with_its_soils(cli):
    assert cli("check", "nlcd", "--json").json["no_go_classes"] == 1
    Path("mine.toml").write_text('[classes]\n1 = { soil = "cley" }')
    assert "mine.toml, line 2: classes.1.soil = 'cley'" in cli("check", "mine.toml").err
    Path("mine.toml").write_text('soil = ""\n[classes]\n1 = {}')
    assert "mine.toml, line 1: soil = ''" in cli("check", "mine.toml").err


def test_a_route_comes_with_the_command_that_drives_it(mapped):
    options = ("--friction", 0.6, "--set", "vehicle.hull.mass=9 t", "--json")
    summary = mapped("--from", 500020, 4000020, "--to", 500020, 4000170, *options).json
    assert summary["route"]["length"] == pytest.approx(150, rel=0.01)
    assert summary["route_command"] == (
        "grouser run carrier route --route map/route.geojson --tracks band --friction 0.6 --ground dem.tif "
        "--set 'vehicle.hull.mass=9 t'"
    )


def test_that_command_finds_a_soil_s_file_that_lies_beside_the_cover_s_table(mapped):
    Path("tables").mkdir()
    Path("tables/sand.toml").write_text('base = "dry-sand"')
    Path("tables/cover.toml").write_text('soil = "sand.toml"\n[classes]\n1 = {}')
    write_tiff("cover.tif", np.ones(HEIGHTS.shape, "uint8"), 500e3, 4e6, 10.0, "EPSG:32633")
    cover = ("--land-cover", "cover.tif", "--cover-table", "tables/cover.toml", "--json")
    words = shlex.split(
        mapped("--from", 500020, 4000020, "--to", 500020, 4000170, *cover).json["route_command"]
    )
    assert Path(words[words.index("--soil") + 1]).samefile("tables/sand.toml")
