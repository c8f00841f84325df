"""Slopes and areas in true metres."""

import math

import numpy as np
import pyproj
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from made_maps import field_of, field_on
from rasterio.transform import Affine
from terrain_files import write_tiff

from grouser.files.cautions import collecting
from grouser.studies.mobility.grid import areas_of, slopes_of

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")  # which older releases of affine lack

GEOD = pyproj.Geod(ellps="WGS84")


def whole(field):
    return field.block(range(field.grid.rows), range(field.grid.columns))


def test_horn_s_slope_has_its_worked_value():
    block = whole(field_of([[4, 6, 9], [2, 4, 6], [1, 2, 4]]))
    assert math.degrees(math.atan(block.slope[1, 1])) == pytest.approx(15.793, abs=5e-4)
    assert block.slope_east[1, 1] > 0 > block.slope_north[1, 1]


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude", "cell", "turn"),
    [
        ("EPSG:4326", 20, 65, 1e-4, 0),
        ("EPSG:3857", 20, 60, 20, 0),  # twice the true size
        ("EPSG:5070", -83.4, 35, 10, 0),  # its scale differs by direction
        ("EPSG:2263", -74, 40.7, 30, 0),  # in feet
        ("EPSG:32633", 17, 50, 10, 35),  # the raster is turned on the map
    ],
)
def test_slopes_are_in_true_metres_on_any_projection(tmp_path, crs, longitude, latitude, cell, turn):
    to_map = pyproj.Transformer.from_crs(pyproj.CRS(crs).geodetic_crs, crs, always_xy=True)
    origin = Affine.translation(*to_map.transform(longitude, latitude))
    transform = origin * Affine.rotation(turn) * Affine.scale(cell, -1.3 * cell)
    rows, columns = np.indices((20, 40)) + 0.5
    longitudes, latitudes = to_map.transform(*(transform * (columns, rows)), direction="INVERSE")
    bearings, _, distances = GEOD.inv(0 * rows + longitude, 0 * rows + latitude, longitudes, latitudes)
    heights = 0.4 * distances * np.cos(np.radians(bearings - 25))
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 40, 20, 1, crs, transform, "float64") as file:
        file.write(heights, 1)
    block = whole(field_on(tmp_path / "a.tif", set={"ground.height_unit": "m"}))
    # The meridians converge by under 1e-4 rad over the raster.
    assert block.slope == pytest.approx(0.4, rel=1e-3)
    corners = transform * (np.array([0, 40, 40, 0]), np.array([0, 0, 20, 20]))
    area, _ = GEOD.polygon_area_perimeter(*to_map.transform(*corners, direction="INVERSE"))
    assert areas_of(block.steps).sum() == pytest.approx(abs(area), rel=1e-3)


def test_cells_shrink_towards_the_pole():
    field = field_of(np.zeros((101, 2)), cell=0.1, west=10, south=50, crs="EPSG:4326")
    widths = whole(field).steps[[0, -1], 0, 0, 0]
    assert widths == pytest.approx([GEOD.inv(10, at, 10.1, at)[2] for at in (60, 50)], rel=1e-5)


@settings(max_examples=25)
@given(st.floats(-2, 2), st.floats(-2, 2), st.integers(0, 2**16))
def test_a_plane_keeps_its_slope_beside_voids(east, north, seed):
    rows, columns = np.indices((8, 8))
    heights = east * 3 * columns - north * 2 * rows
    heights[np.random.default_rng(seed).random((8, 8)) < 0.15] = np.nan
    found = slopes_of(np.pad(heights, 1, constant_values=np.nan), np.array([[3.0, 0], [0, -2]]))
    for slopes, wanted in zip(found, (east, north), strict=True):
        assert slopes[1:-1, 1:-1][np.isfinite(heights[1:-1, 1:-1])] == pytest.approx(wanted, abs=1e-5)


def test_a_cell_does_not_depend_on_its_block():
    heights = np.random.default_rng(1).normal(size=(40, 50)) * 10
    field = field_of(heights, cell=3e-4, west=10, south=50, crs="EPSG:4326")
    part = field.block(range(7, 23), range(17, 50))
    assert np.array_equal(part.directions()["omni"][0], whole(field).directions()["omni"][0][7:23, 17:])


def test_a_folder_of_tiles_is_one_grid_with_no_seam(tmp_path):
    heights = np.random.default_rng(2).normal(size=(6, 10))
    write_tiff(tmp_path / "b.tif", heights[:, :5], cell=10.0)
    write_tiff(tmp_path / "a.tif", heights[:, 5:], west=50.0, cell=10.0)
    joined, one = field_on(tmp_path), field_of(heights)
    assert np.array_equal(joined.grid.placement, one.grid.placement)
    assert np.array_equal(whole(joined).slope, whole(one).slope)


def test_heights_in_whole_metres_on_fine_cells_draw_a_warning():
    with collecting() as warnings:
        field_of(np.round(0.2 * np.indices((60, 60)).sum(axis=0)), cell=1.0)
    assert "even slopes become terraces" in " ".join(warnings)
