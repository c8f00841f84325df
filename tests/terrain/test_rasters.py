import numpy as np
import pytest
from terrain_files import facts, height, layout, write_dted, write_png, write_tiff

from grouser.files.errors import InputError, Refusal
from grouser.ground.asking import top_heights

ARC_SECOND = 1 / 3600


def plane(rows, columns, east=0.1, north=0.05):
    return 100 + east * np.arange(columns) + north * np.arange(rows)[:, None]


@pytest.mark.parametrize(("west", "height", "differ"), [(0, 41, True), (0, 712, False), (39, 41, False)])
def test_files_that_overlap_at_other_heights_draw_a_warning(west, height, differ, tmp_path, caplog):
    """The first is a land cover in the terrain's folder, the second a coarser survey, and the last a neighbour."""
    write_tiff(tmp_path / "heights.tif", np.full((40, 40), 700.0))
    write_tiff(tmp_path / "other.tif", np.full((9, 9), float(height)), west + 4, cell=10.0)
    facts(tmp_path)
    assert ("other.tif differ by about 659 m" in caplog.text) == differ
    assert ("differ" in caplog.text) == differ


def test_negative_heights_keep_their_sign(tmp_path):
    assert height(write_dted(tmp_path / "a.dt0", np.full((121, 121), 0x8002)), 45.5, 10.5) == -2
    np.full(1201**2, 0xFFFE, ">u2").tofile(tmp_path / "S01W003.hgt")
    assert height(tmp_path / "S01W003.hgt", -0.5, -2.5) == -2


def test_dted_in_twos_complement_draws_a_warning(tmp_path, caplog):
    assert height(write_dted(tmp_path / "a.dt0", np.full((121, 121), 0xFFFE)), 45.5, 10.5) == -2
    assert "a.dt0: negative heights are stored in two's complement" in caplog.text


def test_one_flipped_byte_of_dted_is_refused_wherever_it_is(tmp_path):
    path = write_dted(tmp_path / "a.dt0", np.full((121, 121), 300))
    sound = path.read_bytes()
    for position in [10, 23, 27, *np.random.default_rng(0).integers(3428, len(sound), 20)]:
        path.write_bytes(sound[:position] + bytes([sound[position] ^ 4]) + sound[position + 1 :])
        with pytest.raises(InputError, match=r"a\.dt0: .*corrupt"):
            height(path, 45.01, 10.01)


def test_a_geographic_raster_of_any_size_keeps_its_slope(tmp_path):
    """On WGS 84 at 60 N, an arc second is 15.500 m eastwards and 30.948 m northwards."""
    file = write_tiff(tmp_path / "a.tif", plane(52, 62, 1.55, 6.1896), 10, 59.993, ARC_SECOND, "EPSG:4326")
    assert facts(file)["spacing"] == pytest.approx([15.5, 30.948], abs=1e-3)
    assert layout(file, start=[60, 10.01], heading="90 deg").slopes == pytest.approx((0.1, 0.2), rel=1e-4)
    assert layout(file, start=[60, 10.01], heading="0 deg").slopes == pytest.approx((0.2, -0.1), rel=1e-4)


def test_a_projections_scale_does_not_reach_the_slope(tmp_path):
    """At 60 N, a unit of web Mercator is 0.50126 m eastwards."""
    file = write_tiff(tmp_path / "a.tif", plane(99, 99, 0.1, 0), 0, 8399690, 1.0, "EPSG:3857")
    assert layout(file, start=[50, 8399738], heading="90 deg").slopes[0] == pytest.approx(
        0.1 / 0.50126, rel=1e-4
    )


def test_heights_on_a_map_in_feet_need_their_unit(tmp_path):
    file = write_tiff(tmp_path / "a.tif", plane(99, 99, 0.1, 0), 3e6, 1.7e6, 1.0, "EPSG:2232")
    with pytest.raises(InputError, match="height_unit"):
        facts(file)
    ground = layout(file, start=[3e6 + 50, 1.7e6 + 50], heading="90 deg", height_unit="ft")
    assert ground.slopes[0] == pytest.approx(0.1, rel=1e-4)


def test_degrees_are_not_taken_for_metres(tmp_path):
    file = tmp_path / "a.asc"
    file.write_text("ncols 2\nnrows 2\nxllcenter 10\nyllcenter 60\ncellsize 0.005\n3 4\n1 2\n")
    with pytest.raises(InputError, match="look like degrees"):
        facts(file)
    assert height(file, 60.005, 10.0025, crs="EPSG:4326") == pytest.approx(3.5)


def test_a_folder_of_tiles_is_one_surface(tmp_path):
    """Also where a tile is coarser, off the lattice and in a subfolder."""
    whole = plane(40, 200)
    (tmp_path / "east").mkdir()
    write_tiff(tmp_path / "a.tif", whole[:, :50])
    write_tiff(tmp_path / "b.tif", whole[:, 50:100], west=50)
    write_tiff(tmp_path / "east" / "c.tif", whole[::3, 97::3] + 0.05, west=97.5, cell=3)
    x = np.linspace(0, 180, 1000)
    heights = layout(tmp_path, start=[10, 20], heading="90 deg").heights(np.outer(x, (1, 0)))
    assert heights == pytest.approx(0.1 * x, abs=1e-8)


def test_dted_tiles_of_two_zones_meet(tmp_path):
    """North of 50 degrees, columns are twice as far apart."""
    write_dted(tmp_path / "n49.dt0", np.add.outer(np.arange(121), np.arange(121)), south=49)
    write_dted(tmp_path / "n50.dt0", np.add.outer(120 + np.arange(121), 2 * np.arange(61)), south=50)
    for latitude in (49.996, 50, 50.004, 50.5):
        assert height(tmp_path, latitude, 10.31) == pytest.approx(120 * (latitude - 49 + 0.31))


def test_tiles_meet_across_the_180th_meridian(tmp_path):
    write_tiff(tmp_path / "a.tif", plane(11, 11, 1, 0), 179.99, -17, 0.001, "EPSG:4326")
    write_tiff(tmp_path / "b.tif", plane(11, 11, 1, 0) + 10, -180, -17, 0.001, "EPSG:4326")
    heights = layout(tmp_path, start=[-16.995, 179.995], heading="90 deg").heights(np.array([[1064.9, 0]]))
    assert heights == pytest.approx(10, abs=0.01)  # 106.49 m to a post


def test_only_what_is_near_is_held_and_the_order_of_loading_leaves_no_trace(tmp_path):
    heights = np.random.default_rng(0).normal(0, 0.1, (30, 12000)).astype("f4")
    file = write_tiff(tmp_path / "a.tif", heights, 5e5, 5e6, 1.0, "EPSG:32632")
    placed = {"start": [5e5 + 10, 5e6 + 15], "heading": "90 deg"}
    line = np.outer(np.arange(0, 10_000, 3.7), (1, 0))
    ground = layout(file, **placed)
    there = ground.heights(line)
    assert np.isnan(top_heights(ground.site.shape, line[:1]))
    assert np.array_equal(ground.heights(line[::-1])[::-1], there)
    assert there[-1] + ground.datum == pytest.approx(
        height(file, *ground.site.to_file(line[-1:])[0]), abs=1e-4
    )


def test_a_void_is_unknown_unless_it_is_filled(tmp_path):
    heights = plane(60, 300)
    heights[20:45, 120:140] = -9999
    file = write_tiff(tmp_path / "a.tif", heights, nodata=-9999)
    placed, places = (
        {"start": [10, 30], "heading": "90 deg"},
        np.array([[108.9, 0], [109.1, 0], [120, 0], [290, 0]]),
    )
    ground = layout(file, **placed)
    assert np.isnan(ground.heights(places)).tolist() == [False, True, True, True]
    assert ground.why_unknown(places[2]) == "a void at x 130.00, y 30.00"
    assert ground.why_unknown(np.array([289.1, 0])).startswith("the edge of the data")
    with pytest.raises(Refusal, match=r'void at x 130.00, y 30.00.*voids = "fill"'):
        height(file, 130, 30)
    filled = layout(file, voids="fill", **placed).heights(places)
    assert filled == pytest.approx([10.89, 10.91, 12, np.nan], nan_ok=True)


def test_a_void_mark_that_the_file_does_not_declare_is_refused(tmp_path):
    with pytest.raises(InputError, match="height of -32768 m"):
        facts(write_tiff(tmp_path / "a.tif", np.where(np.eye(30), -32768, 5).astype("i2")))


def test_a_start_is_chosen_along_a_crooked_strip_of_data(tmp_path):
    rows, columns = np.mgrid[:200, :200]
    heights = np.where(np.abs(rows - 0.6 * columns - 20) < 6, plane(200, 200, 0.01, 0.02), np.nan)
    ground = layout(write_tiff(tmp_path / "a.tif", heights))
    corners = np.array([(x, y) for x in range(-2, 200) for y in (-1.25, 1.25)])
    assert np.isfinite(ground.heights(corners)).all()


def test_a_start_is_chosen_on_land_and_clear_of_cliffs(tmp_path):
    heights = np.zeros((300, 300))
    heights[200:, 20:120] = plane(100, 100, 0.5, 1.0)  # an island with sheer coasts, far from the middle
    ground = layout(write_tiff(tmp_path / "a.tif", heights, cell=30))
    along = ground.heights(np.outer(np.arange(900.0), (1, 0)))
    assert ground.datum > 100
    assert np.abs(np.diff(along)).max() < 0.04


@pytest.mark.parametrize(("bands", "kind", "white"), [(1, "u2", 65535), (3, "u1", 255)])
def test_an_image_is_scaled_as_asked(tmp_path, bands, kind, white):
    file = write_png(
        tmp_path / "a.png", np.tile(np.array([[0, white], [white // 5, 0]], kind), (bands, 1, 1))
    )
    scale = {"cell": "50 cm", "height_range": 10}
    assert [height(file, *place, **scale) for place in ((0, 0), (0.5, 0.5))] == pytest.approx([2, 10])
    with pytest.raises(InputError, match="no scale"):
        facts(file)


def test_a_picture_in_colour_is_no_height_map(tmp_path):
    file = write_png(tmp_path / "a.png", np.arange(3, dtype="u1")[:, None, None] * np.full((4, 4), 90, "u1"))
    with pytest.raises(InputError, match="in colour"):
        facts(file, cell=1, height_range=1)


def test_a_word_in_an_ascii_grid_is_no_height(tmp_path):
    file = tmp_path / "a.asc"
    file.write_text("ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\n3 4\n1 x2\n")
    with pytest.raises(InputError, match="line 7: 'x2' is not a number"):
        facts(file)


def test_a_virtual_raster_is_not_opened_whatever_its_name(tmp_path):
    real = write_tiff(tmp_path / "real.tif", plane(9, 9))
    (tmp_path / "a.tif").write_text(
        '<VRTDataset rasterXSize="9" rasterYSize="9"><GeoTransform>0,1,0,9,0,-1</GeoTransform>'
        f'<VRTRasterBand dataType="Float64" band="1"><SimpleSource><SourceFilename>{real}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(InputError, match="cannot be read as GeoTIFF"):
        facts(tmp_path / "a.tif")
