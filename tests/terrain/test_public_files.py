"""Public terrain files, which are kept beside the repository, against values that were read independently."""

import numpy as np
import pytest
from terrain_files import facts, height, source

from grouser.ground.description import describe_place
from grouser.ground.spec import read_shape

RASTERS = {
    "n43_w080.dt0": (
        121,
        121,
        0,
        [(43.833333, -79.066667, 91), (43.308333, -79.875, 135), (43.908333, -80, 460)],
    ),
    "s30_w178.dt0": (
        121,
        121,
        0,
        [(-29.241667, -177.941667, 254), (-29.258333, -177.883333, 12), (-29.266667, -177.908333, 466)],
    ),
    "n00_e006_3arc_v2.dt1": (
        1201,
        1201,
        4072,
        [
            (0.33, 6.588333, 793),
            (0.191667, 6.614167, 147),
            (0.269167, 6.541667, 1979),
            (0.054167, 6.563333, -7),
        ],
    ),
    "N44W072.hgt": (
        1201,
        1201,
        0,
        [(44.8275, -71.226667, 647), (44.3125, -71.913333, 384), (44.270833, -71.303333, 1908)],
    ),
    "dem_squared.tif": (
        129,
        129,
        0,
        [
            (37.995417, -122.211528, 140.655),
            (37.977083, -122.200417, 174.993),
            (37.982639, -122.206806, 318.441),
        ],
    ),
    "sfdem.tif": (
        477,
        634,
        10101,
        [(605505, 4925565, 1175), (593415, 4918425, 1539), (591195, 4915125, 1840)],
    ),
    "west_bijou_gully.asc": (
        89,
        43,
        2739,
        [(559754.5, 4380446.5, 1724.115), (559781.5, 4380338.5, 1700.289), (559790.5, 4380479.5, 1725.433)],
    ),
    "bijou_5m.asc": (
        77,
        105,
        0,
        [(167.12, 316.79, 1724.785), (471.44, 122.22, 1693.523), (2.49, 82.31, 1729.865)],
    ),
}
ROADS = {
    "handmade_straight.crg": (23, 7, 3, [(6, 1.5, 0.022222), (15, 1.5, -0.033333), (19, 0, 0.033333)]),
    "handmade_curved_banked_sloped.crg": (
        23,
        7,
        3,
        [(10, 0, 0.022222), (15, 1.5, -0.033333), (19, 0, 0.033333)],
    ),
    "belgian_block.crg": (
        1001,
        341,
        22228,
        [(732, -0.5, 2.12195), (735, 0, 2.078177), (738, 0.75, 2.108007)],
    ),
    "detrended_rms_course_1in.crg": (
        10096,
        3,
        0,
        [(150, 0, -0.001865), (250, 0, -0.012158), (350, 0, -0.00954)],
    ),
    "detrended_rms_course_2in.crg": (
        10096,
        3,
        0,
        [(150, 0, -0.065048), (250, 0, 0.104445), (350, 0, -0.041694)],
    ),
    "detrended_rms_course_4in.crg": (
        10096,
        3,
        0,
        [(150, 0, -0.120802), (250, 0, 0.011172), (350, 0, -0.028822)],
    ),
}


@pytest.mark.parametrize("name", [*RASTERS, *ROADS])
def test_a_grid_gives_its_check_values(public_data, name):
    *counts, checks = (RASTERS | ROADS)[name]
    found = read_shape(source(public_data / "terrain" / name)).open().facts()
    assert [found["rows"], found["columns"], found["voids"]] == counts
    for a, b, expected in checks:
        answer = describe_place(source(public_data / "terrain" / name), np.array([a, b], float))
        if name in ROADS:
            assert answer["grid_height"] == pytest.approx(expected, abs=1e-6)
        else:  # six decimals of a degree miss a post by up to 5 cm, on slopes of up to 1
            assert answer["height"] == pytest.approx(expected, abs=0.05)


def test_the_image_gives_its_check_values(public_data):
    for row, column, grey in ((20, 100, 198), (64, 64, 127), (110, 30, (218 + 217 + 218) / 3)):
        assert height(
            public_data / "terrain" / "heightmap_bowl.png", column, 128 - row, cell=1, height_range=255
        ) == pytest.approx(grey)


def test_the_meshes_and_the_profile_give_their_check_values(public_data):
    lane, patch = (
        facts(public_data / "terrain" / "halfround_200mm.obj"),
        facts(public_data / "terrain" / "test_terrain_irregular.obj"),
    )
    assert (lane["vertices"], lane["faces"], lane["highest"]) == (46, 44, 0.2)
    assert lane["extent"] == {"x": [-10, 50], "y": [-3, 3]}
    assert (patch["vertices"], patch["faces"], patch["lowest"], patch["highest"]) == (
        100,
        187,
        0.007744,
        0.49954,
    )
    heights = [height(public_data / "terrain" / "road_profile_1.txt", x, 0) for x in (478, 750, 1022)]
    assert heights == pytest.approx([583.137, 582.0568, 583.0498])
