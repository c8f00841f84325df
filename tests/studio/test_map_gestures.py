"""Gestures on the map give a scenario that a run accepts, with the least change to its text."""

import itertools
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from drawn_maps import Drawing, started, unpacked, write_landmark
from made_maps import without_simulation
from terrain_files import write_tiff
from typer.testing import CliRunner

from grouser.cli.main import app
from grouser.files.errors import InputError
from grouser.studio.maps.mobility import make_for
from grouser.studio.maps.obstacles import KINDS
from grouser.trials.registry import TRIALS

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_each_obstacle_is_placed_moved_turned_sized_and_deleted(kind):
    drawing = Drawing()
    before = drawing.text

    def shown():
        return drawing.plan["obstacles"][0]

    drawing.do("add_obstacle", kind=kind, at=[20, 3])
    assert np.mean(shown()["box"], axis=0) == pytest.approx([20, 3], abs=0.01)
    drawing.do("drag_obstacle", index=0, handle="body", grabbed=[20, 3], at=[25, -9])
    assert np.mean(shown()["box"], axis=0) == pytest.approx([25, -9], abs=0.01)
    if shown()["can_turn"]:
        pivot = np.array([shown()["box"][0][0] if kind == "stairs" else 25, -9])
        drawing.do(
            "drag_obstacle",
            index=0,
            handle="turn",
            grabbed=list(np.add(pivot, (1, 0))),
            at=list(np.add(pivot, (1, 1))),
        )
        assert drawing.data["ground"]["obstacles"][0]["yaw"] == "45 deg"
    for handle in shown()["handles"]:
        place, middle = np.array(shown()["handles"][handle]), np.mean(shown()["box"], axis=0)
        further = place + 0.5 * (place - middle) / np.hypot(*(place - middle))
        drawing.do("drag_obstacle", index=0, handle=handle, grabbed=list(place), at=list(further))
        assert shown()["handles"][handle] == pytest.approx(further, abs=0.005)
    layout = drawing.as_a_run_reads_it().setup.ground.layout
    assert abs(layout.heights(np.mean(shown()["box"], axis=0)[None])[0]) > 0.1
    drawing.do("remove_obstacle", index=0)
    assert drawing.text.strip() == before.strip()


def test_a_growing_route_gets_a_line_for_each_point():
    drawing = Drawing()
    drawing.do("draw_route", points=[[0, 0], [10, 0]])
    for x in range(20, 70, 10):
        drawing.do("add_point", at=[x, 0])
    assert drawing.text.count('"7.2 km/h"],\n') == 7


def test_a_drag_keeps_comments_and_units():
    text = """vehicle = "carrier"
trial = "route"  # to the gate

[route]
relative = false
points = [
    [0, 0, "5 mph"],  # the yard
    { at = [30, 0], speed = 3 },
]

[[ground.obstacles]]
kind = "box"  # a kerb
at = "40 ft"
length = "500 mm"
width = 4
height = "100 mm"
"""
    drawing = Drawing(text)
    drawing.do("drag_obstacle", index=0, handle="body", grabbed=[0, 0], at=[3.048, 0])
    drawing.do("drag_point", index=1, grabbed=[0, 0], at=[0, 2])
    drawing.do("set_speed", index=0, speed=4.4704)
    assert drawing.text == text.replace("40 ft", "50 ft").replace("[30, 0]", "[30, 2.0]").replace(
        "5 mph", "10 mph"
    )


def test_drawing_takes_over_the_speed_and_drops_what_would_be_refused():
    drawing = Drawing(trial="steer", speed="18 km/h", delta_v=1, duration=3)
    drawing.do("draw_route", points=[[0, 0], [20, 0]])
    drawing.do("add_point", at=[40, 20])
    drawing.do("set_speed", index=2, speed=7)
    drawing.do("add_point", index=2, at=[30, 8])
    route = drawing.as_a_run_reads_it().setup.route
    assert route.speeds[:, 1] == pytest.approx(
        [5, 5, np.sqrt((25 + 49) / 2), 7], abs=0.02
    )  # even acceleration
    assert (
        drawing.plan["route"]["length"] == route.line.stations[-1] > 20 + np.hypot(10, 8) + np.hypot(10, 12)
    )
    drawing.do("set_join", join="line")
    assert drawing.plan["route"]["length"] == pytest.approx(20 + np.hypot(10, 8) + np.hypot(10, 12))
    for _ in range(3):
        drawing.do("remove_point", index=0)
    assert drawing.data == {"vehicle": "carrier", "trial": "straight"}


@pytest.mark.parametrize(
    "keys",
    [
        {"route": "circle"},
        {"route": [[100, 50], [100, 80], [70, 80]], "speed": 3},  # which is laid from the start
        {"ground": "proving-ground", "route": "sand-pit"},
        {"ground": {"file": "land.tif", "start": [60.002, 10.002], "heading": "40 deg"}, "route": "circle"},
        {"ground": "land.tif", "route": "way.geojson"},
    ],
)
def test_a_route_from_elsewhere_stays_as_it_was_shown_when_it_is_edited(keys, tmp_path):
    write_landmark(tmp_path / "land.tif", "EPSG:4326")
    way = {"type": "LineString", "coordinates": [[10.001, 60.001], [10.002, 60.0015], [10.003, 60.001]]}
    Path("way.geojson").write_text(json.dumps(way))
    drawing = Drawing(trial="route", **keys)
    before = drawing.plan["route"]
    drawing.do("set_speed", index=1, speed=1.5)
    after = drawing.plan["route"]
    assert after["points"][1]["speed"] == pytest.approx(1.5) and not after["is_speed_replaced"]
    assert np.allclose(*([row[3:] for row in route["profile"]] for route in (before, after)), atol=0.01)
    assert drawing.ask("check") == []


def test_an_area_is_copied_into_the_scenario_with_its_files(tmp_path):
    for folder in ("areas", "trials"):
        (tmp_path / folder).mkdir()
    write_landmark(tmp_path / "areas/land.tif", None)
    area = 'file = "land.tif"\nsoil = "clay"\nstart = [1100, -400]\nheading = "0 deg"\n'
    Path("areas/site.toml").write_text(area)
    drawing = Drawing(path="trials/drawn.toml", ground="../areas/site.toml")
    drawing.do("add_obstacle", kind="gap", at=[1100, -380])
    assert drawing.data["ground"]["file"] == "../areas/land.tif" and drawing.data["soil"] == "clay"
    assert drawing.ask("check") == [] and Path("areas/site.toml").read_text() == area


def test_any_order_of_gestures_on_terrain_gives_a_scenario_that_runs(tmp_path):
    """A start is needed for what is measured from it, and is refused with a route if nothing is."""
    write_landmark(tmp_path / "land.tif", None)
    gestures = [
        ("draw_route", {"points": [[1100, -400], [1150, -380]]}),
        ("add_obstacle", {"kind": "box", "at": [1200, -300]}),
        ("add_zone", {"soil": "clay", "corners": [[1100, -300], [1120, -300], [1120, -280]]}),
    ]
    for order in itertools.permutations(gestures):
        drawing = Drawing(ground={"file": "land.tif", "start": [1050, -450], "heading": "100 deg"})
        for name, fields in order:
            drawing.do(name, **fields)
        plan = drawing.plan
        assert np.mean(plan["obstacles"][0]["box"], axis=0) == pytest.approx([1200, -300], abs=0.005)
        assert plan["zones"][0]["corners"][2] == pytest.approx([1120, -280], abs=0.005)
        drawing.do("remove_obstacle", index=0)
        drawing.do("remove_zone", index=0)
        assert drawing.ask("check") == [] and drawing.data["ground"] == {"file": "land.tif"}
    drawing.do("choose_trial", trial="straight")
    assert drawing.data["ground"]["start"] == [1100, -400]


def test_another_trial_terrain_or_soil_drops_only_the_keys_that_it_would_refuse():
    for trial in TRIALS:
        drawing = Drawing(trial="route", route="circle", speed=3, friction=0.6, tracks="band", ground="flat")
        drawing.do("choose_trial", trial=trial)
        assert drawing.data["tracks"] == "band"
        assert not [each for each in drawing.ask("check") if "no effect" in each["message"]]
    drawing = Drawing(friction=0.6)
    drawing.do("add_obstacle", kind="step", at=[20, 0])
    drawing.do("draw_route", points=[[0, 0], [30, 0]])
    drawing.edit("terrain", ground={"roughness": {"iso_class": "C"}})
    drawing.do("choose_soil", soil="clay")
    assert drawing.ask("check") == [] and drawing.plan["obstacles"] and drawing.plan["route"]


def test_what_is_refused_is_still_shown_so_that_it_can_be_mended(tmp_path):
    write_landmark(tmp_path / "land.tif", None)
    ground = {"file": "land.tif", "obstacles": [{"kind": "post", "at": 20, "diameter": 1, "height": 1}]}
    drawing = Drawing(trial="route", ground=ground, route=[[0, 0], [1100, -400]])
    with pytest.raises(InputError, match="mend the route first"):
        drawing.do("add_obstacle", kind="box", at=[1200, -300])
    assert "outside the data" in drawing.ask("check")[0]["message"]
    assert drawing.plan["route"]["line"] == [] and drawing.plan["start"] is None
    drawing.do("drag_point", index=0, grabbed=[0, 0], at=[1100, -450])
    assert drawing.ask("check") == [] and drawing.plan["route"]["length"] == pytest.approx(50)
    assert np.mean(drawing.plan["obstacles"][0]["box"], axis=0) == pytest.approx([1100, -429.5])
    broken = Drawing(ground="gone.tif")
    broken.edit("terrain", ground={})
    assert broken.ask("check") == []
    with pytest.raises(InputError, match=r"\[set\] table changes ground"):
        Drawing(set={"ground.roughness.iso_class": "C"}).do("add_obstacle", kind="box", at=[9, 0])
    with pytest.raises(InputError, match="outside the studio's folder"):
        drawing.ask("driven", run="../run")


def test_a_click_on_the_map_of_the_terrain_before_is_refused(tmp_path):
    write_landmark(tmp_path / "land.tif", None)
    drawing, gesture = Drawing(), {"do": "add_obstacle", "kind": "box", "at": [9, 0]}
    shown = drawing.plan["ground"]["frame"]
    assert drawing.ask("edits", gesture=gesture, frame=shown)
    drawing.edit("terrain", ground={"file": "land.tif", "heading": "90 deg"})
    drawing.do("set_start", place=[1100, -400])
    assert drawing.plan["start"]["at"] == [1100, -400]
    with pytest.raises(InputError, match="The terrain has changed"):
        drawing.ask("edits", gesture=gesture, frame=shown)


def test_a_mobility_map_lies_on_its_terrain_and_its_command_repeats_it(tmp_path, monkeypatch):
    without_simulation(monkeypatch)
    monkeypatch.setattr("grouser.cli.studies.mobility.start_fork_server", lambda: None)
    heights = np.zeros((60, 80))
    heights[20:, 45:50] = 40  # a wall, with a way round it in the south
    write_tiff(tmp_path / "wall.tif", heights, 250_000, 7e6, 10, "EPSG:32633")
    (tmp_path / "trials").mkdir()
    soil = {"base": "dry-sand", "friction_angle": "30 deg"}
    drawing = Drawing(
        path="trials/drawn.toml", ground=started("../wall.tif", (250_100, 7_000_100), voids="fill"), soil=soil
    )
    drawing.do("add_zone", soil="clay", corners=[[0, 0], [10, 0], [0, 10]])
    order = drawing.ask("order", ends=[[-200, 100], [250, 100]], top_speed="20 km/h")

    class Unheard:
        send = staticmethod(lambda message: None)

    make_for(Unheard, order["keys"], order["out"])
    again = CliRunner().invoke(app, [*shlex.split(order["command"])[1:-1], "again"])
    assert again.exit_code == 0, again.output
    for name in ("speed.tif", "route.geojson"):
        assert Path("again", name).read_bytes() == Path(order["out"], name).read_bytes()

    window = {"x": -500, "y": 100, "step": 10, "columns": 100, "rows": 2}
    speeds = unpacked(drawing.ask("layer", map=order["out"], band="omni", window=window)["speeds"], "<f4")[
        :100
    ]
    ground = unpacked(drawing.ask("relief", window=window)["heights"], "<f4")[:100]
    assert (np.isnan(speeds) == np.isnan(ground)).all()
    # The cells on each side of a face are too steep; the samples lie midway between posts.
    assert np.abs(np.flatnonzero(speeds == 0) * 10 - 500 - [50, 50, 100, 100]).max() <= 10

    drawing.do("choose_route", route=f"../{order['out']}/route.geojson")
    line = np.array(drawing.plan["route"]["line"])
    assert np.allclose(line[[0, -1]], [[-200, 100], [250, 100]], atol=0.02) and line[:, 1].min() < -100
    assert drawing.ask("check") == []
