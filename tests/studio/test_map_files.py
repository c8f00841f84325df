"""The map keeps a terrain open and a vehicle measured, and still follows their files."""

import os

import numpy as np
import pyproj
import pytest
from drawn_maps import Drawing, started, unpacked
from terrain_files import write_tiff

from grouser.files import library
from grouser.files.errors import InputError

LEVEL = np.zeros((40, 40))


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_terrain_is_read_again_once_it_is_replaced_even_by_one_of_its_date(tmp_path):
    drawing, marks = Drawing(ground=started("land.tif", (20, 20))), set()
    for west, height in ((0, 1), (5, 1), (5, 2)):
        write_tiff(tmp_path / "new.tif", LEVEL + height, west).replace("land.tif")
        os.utime("land.tif", (1e9, 1e9))
        ground = drawing.plan["ground"]
        assert ground["bounds"][0] == [west, 0]
        assert drawing.heights((20, 20), 1.0, 3)[1] == pytest.approx(height)
        marks.add(ground["relief"])  # by which the page knows to fetch the heights again
    assert len(marks) == 3


def test_a_side_file_that_comes_or_goes_counts(tmp_path):
    write_tiff(tmp_path / "land.tif", LEVEL, 500_000, 4e6)
    drawing = Drawing(ground=started("land.tif", (500_020, 4e6 + 20)))
    assert drawing.plan["ground"]["system"] is None
    (tmp_path / "land.prj").write_text(pyproj.CRS(32633).to_wkt())
    assert "33N" in drawing.plan["ground"]["system"]
    (tmp_path / "land.prj").unlink()
    assert drawing.plan["ground"]["system"] is None


def test_the_tiles_of_a_folder_count(tmp_path):
    (tiles := tmp_path / "tiles" / "east").mkdir(parents=True)
    write_tiff(tiles / "a.tif", LEVEL)
    drawing = Drawing(ground=started("tiles", (20, 20)))
    assert drawing.plan["ground"]["bounds"][1] == [39, 39]
    for columns in (40, 30):
        write_tiff(tiles / "b.tif", LEVEL[:, :columns], 40)
        assert drawing.plan["ground"]["bounds"][1] == [39 + columns, 39]


def test_saving_a_scenario_of_the_terrains_name_leaves_it_open(tmp_path):
    write_tiff(tmp_path / "drawn.tif", LEVEL)
    drawing = Drawing(ground=started("drawn.tif", (20, 20)))
    before, [kept] = drawing.plan, drawing.surveyor.terrains.values()
    drawing.saved()
    assert drawing.plan == before
    assert next(iter(drawing.surveyor.terrains.values())) is kept


def test_the_chosen_start_is_that_of_a_run_after_the_vehicle_has_changed(tmp_path):
    write_tiff(tmp_path / "land.tif", LEVEL)
    drawing, starts = Drawing(vehicle="mine.toml", ground="land.tif"), []
    for name in ("robot", "carrier"):
        (tmp_path / "mine.toml").write_bytes(library.find("vehicles", name).read_bytes())
        starts.append(drawing.plan["start"]["typed"])
        run = drawing.as_a_run_reads_it().setup.ground.layout.start
        assert starts[-1] == pytest.approx(run.place, abs=1e-3)  # as it is rounded
    assert starts[0] != starts[1]


def test_a_soil_map_brings_its_classes(tmp_path):
    write_tiff(tmp_path / "land.tif", np.random.default_rng(0).uniform(0, 0.01, LEVEL.shape))
    write_tiff(tmp_path / "cover.tif", np.tile(np.repeat([41, 7], 20), (40, 1)).astype("u1"))
    drawing = Drawing(ground=started("land.tif", (20, 20)), soil="clay")
    with pytest.raises(InputError, match=r"land\.tif: it is no map of classes"):
        drawing.do("choose_soil_map", file="land.tif")
    drawing.do("choose_soil_map", file="cover.tif")
    soils = {"7": "clay", "41": "clay"}
    assert drawing.data["soil"] == {"base": "clay", "map": {"file": "cover.tif", "classes": soils}}
    drawing.text = drawing.text.replace('7 = "clay"', '7 = "snow"')
    drawing.as_a_run_reads_it()
    relief = drawing.ask("relief", window={"x": 10, "y": 10, "step": 20, "columns": 2, "rows": 2})
    assert [drawing.plan["soils"][i]["name"] for i in unpacked(relief["soils"], "u1")[:2]] == ["clay", "snow"]
    drawing.do("choose_soil_map", file=None)
    assert drawing.data["soil"] == "clay"
