"""What is put at a spot of the map is where a run meets it."""

import math

import numpy as np
import pytest
from drawn_maps import RASTERS, Drawing, metres_between, started, unpacked, write_landmark
from terrain_files import plate, write_crg, write_obj, write_tiff

import grouser
from grouser.files.documents import read_document
from grouser.files.errors import InputError
from grouser.ground.description import describe_place
from grouser.ground.spec import describe_shape

NEAR = 0.012  # m: the landmark is found to 5 mm, and places are written to 1 mm


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def move_start(drawing, place, towards):
    drawing.do("drag_start", handle="body", grabbed=drawing.plan["start"]["at"], at=list(place))
    drawing.do("drag_start", handle="turn", grabbed=list(place), at=list(towards))


def middle_of(obstacle):
    return np.mean(obstacle["box"], axis=0)


@pytest.mark.parametrize("crs", RASTERS)
def test_what_is_put_on_a_landmark_has_its_place_in_the_file(crs, tmp_path):
    peak = write_landmark(tmp_path / "land.tif", crs)
    drawing = Drawing(ground=started("land.tif", peak, height_unit="m"))
    spot = drawing.landmark()
    window = {"x": spot[0], "y": spot[1], "step": 1.0, "columns": 2, "rows": 2}
    assert (
        metres_between(crs, unpacked(drawing.ask("relief", window=window)["coordinates"], "<f8")[:2], peak)
        < NEAR
    )

    def height_on_peak():
        return describe_place(describe_shape(read_document(tmp_path / drawing.saved())), np.array(peak))[
            "height"
        ]

    move_start(drawing, np.add(spot, (-70, 40)), np.add(spot, (-90, 75)))  # away from the landmark
    drawing.do("add_obstacle", kind="post", at=list(spot))
    assert height_on_peak() == pytest.approx(100.05 + 0.9, abs=1e-3)  # the post is 0.3 m thick and 0.9 m high

    # A route moves the start, and the post must stay.
    drawing.do("draw_route", points=[list(np.add(spot, (50, -60))), list(np.add(spot, (30, -10)))])
    drawing.do("add_point", at=list(spot))
    drawing.do("drag_point", index=0, grabbed=[0, 0], at=[11, 7])
    setup = drawing.as_a_run_reads_it().setup
    end, layout = setup.route.line.places[-1], setup.ground.layout
    end = np.array([[end.real, end.imag]])
    assert metres_between(crs, layout.site.to_file(end)[0], peak) < NEAR
    assert layout.heights(end)[0] + layout.datum == pytest.approx(100.95, abs=1e-3)
    plan = drawing.plan
    assert np.allclose([plan["route"]["line"][-1], middle_of(plan["obstacles"][0])], spot, atol=NEAR)
    assert np.allclose(plan["start"]["at"], np.add(spot, (61, -53)), atol=NEAR)


def test_north_is_the_true_one(tmp_path):
    peak = write_landmark(tmp_path / "land.tif", "EPSG:32633")
    # At 10.05 degrees east and 63.04 north, 4.95 degrees west of the zone's middle, meridians lean to the right.
    lean = math.atan(math.tan(math.radians(4.95)) * math.sin(math.radians(63.04)))
    assert Drawing(ground=started("land.tif", peak)).plan["ground"]["north"] == pytest.approx(
        math.pi / 2 - lean, abs=1e-3
    )


def test_a_run_from_a_turned_start_meets_the_obstacle_where_it_was_put(tmp_path):
    peak = write_landmark(tmp_path / "land.tif", "EPSG:32633")
    drawing = Drawing(ground=started("land.tif", peak), tracks="band", speed=2, duration=2, grade="10%")
    start, way = np.array([-60.0, 35.0]), np.array([math.cos(math.radians(215)), math.sin(math.radians(215))])
    move_start(drawing, start, start + way)
    assert drawing.data["ground"]["heading"] == "235 deg"
    drawing.do("add_obstacle", kind="post", at=list(start + 5 * way))

    [contact, *_] = grouser.run(drawing.saved(), out="run").summary["contacts"]
    x, y, z = contact["position"]  # z is vertical, and the grade tilts the terrain
    assert contact["other"].startswith("obstacle 1 (post")
    # The hull meets the post's near side, within the few millimetres that one step and its flat facets make.
    assert ((x + 0.1 * z) / math.hypot(1, 0.1), y) == pytest.approx((5 - 0.15, 0), abs=0.02)
    path = np.array(drawing.ask("driven", run="run")["line"]) - start
    early = path[: len(path) // 2]
    assert np.abs(early @ (-way[1], way[0])).max() < 0.02  # it drove along the arrow
    assert early[-1] @ way - early[0] @ way == pytest.approx(2.0, abs=0.05)  # for 1 s, with a little slip


def test_a_drawn_route_on_flat_ground_leaves_obstacles_and_zones_in_place():
    drawing = Drawing()
    drawing.do("add_obstacle", kind="box", at=[30, 12])
    drawing.do("add_zone", soil="clay", corners=[[10, 0], [20, 0], [20, 10]])
    drawing.do("draw_route", points=[[30, -8], [30, 12]])
    ground = drawing.as_a_run_reads_it().setup.ground
    # The run's x points up the map from (30, -8), and its y to the map's left.
    assert ground.layout.heights(np.array([[20.0, 0], [12, 0]])) == pytest.approx([0.2, 0])
    assert ground.soils.polygons[0][1] == pytest.approx(np.array([[8, 20], [8, 10], [18, 10]]))
    plan = drawing.plan
    assert (plan["start"]["at"], plan["start"]["angle"]) == ([30, -8], pytest.approx(math.pi / 2))
    assert plan["zones"][0]["corners"] == [[10, 0], [20, 0], [20, 10]]
    assert plan["route"]["length"] == pytest.approx(20) and plan["route"]["profile"][-1][1] == 0.2


@pytest.mark.parametrize("kind", ["mesh", "road"])
def test_headings_that_count_anticlockwise(kind, tmp_path):
    if kind == "mesh":
        file = write_obj(tmp_path / "yard.obj", [plate(500, 600, -40, 40)])
        start, post = np.array([540.0, -5]), np.array([548.0, 1])
    else:  # a bend to the left, with a radius of 50 m about (0, 50)
        file = write_crg(tmp_path / "bend.crg", np.zeros((601, 5)), 0.1, 10, phi=np.arange(601) * 0.002)
        start, post = (np.array([r * math.sin(a), 50 - r * math.cos(a)]) for r, a in ((52, 0.4), (47, 0.6)))
    drawing = Drawing(ground=file.name)
    move_start(drawing, start, post)
    drawing.do("add_obstacle", kind="post", at=list(post))
    ground = drawing.data["ground"]
    assert ground["start"] == pytest.approx([540, -5] if kind == "mesh" else [20, -2], abs=0.06)
    assert np.allclose(middle_of(drawing.plan["obstacles"][0]), post, atol=NEAR)
    ahead = np.array([[np.hypot(*(post - start)), 0.0]])  # headings are written in whole degrees
    assert drawing.as_a_run_reads_it().setup.ground.layout.heights(ahead) == pytest.approx(0.9)


def test_a_wide_window_has_the_heights_of_a_near_one(tmp_path):
    """The two are read in different ways."""
    hills = 30 * np.sin(np.arange(150) / 7)[:, None] * np.cos(np.arange(150) / 5)
    write_tiff(tmp_path / "hills.tif", hills, 250_000, 7e6, 30, "EPSG:32633")
    table = {
        "file": "hills.tif",
        "start": [252_000, 7_002_100],
        "heading": "70 deg",
        "roughness": {"iso_class": "F"},
    }
    drawing = Drawing(ground=table | {"obstacles": [{"kind": "step", "at": 50, "height": 2}]})
    (near_places, near), (wide_places, wide) = (
        drawing.heights((0, 0), 100, 9),
        drawing.heights((0, 0), 100, 61),
    )
    shared = [np.flatnonzero((wide_places == place).all(axis=1))[0] for place in near_places]
    assert wide[shared] == pytest.approx(near, abs=2e-3)  # a run's tiles follow the projection within 1 mm
    assert np.isnan(wide[0])


def test_a_run_is_placed_by_its_own_start_and_only_on_its_terrain(tmp_path):
    drawing = Drawing(tracks="band")
    drawing.do("draw_route", points=[[5, 5], [5, 7]])
    grouser.run(drawing.saved(), out="run")
    drawing.do("draw_route", points=[[-20, 0], [-30, 0]])
    line = drawing.ask("driven", run="run")["line"]
    assert np.allclose([line[0], line[-1]], [[5, 5], [5, 7]], atol=0.05)
    peak = write_landmark(tmp_path / "land.tif", None)
    with pytest.raises(InputError, match="another terrain"):
        Drawing(ground=started("land.tif", peak)).ask("driven", run="run")
