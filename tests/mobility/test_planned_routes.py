"""The route of least time, on made ground whose answer is known.

The made vehicle is 5 m by 2.5 m and drives at 10 m/s on the level. There it gathers speed and brakes at up to 0.2 g.
"""

import json
import math
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made_maps import CURVES, VEHICLE, field_of, without_simulation
from scipy.optimize import minimize_scalar
from terrain_files import write_tiff

from grouser.studies.mobility.routing import lattice
from grouser.studies.mobility.routing.planning import plan_route

CLASSES = "[classes]\n0 = {}\n1 = { go = false }\n2 = { speed_cap = 2 }\n3 = { speed_cap = 4 }\n"
GRIP = 0.2 * 9.81


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def covered(classes, cell=10.0, **options):
    """A level field. Class 1 is no-go, and 2 and 3 cap the speed at 2 and 4 m/s. The southern row is first."""
    Path("cover.toml").write_text(CLASSES)
    layer = write_tiff(Path("cover.tif"), classes.astype(np.uint8), 0.0, 0.0, cell)
    return field_of(np.zeros(classes.shape), cell, land_cover=layer, cover_table="cover.toml", **options)


def planned(field, start, end):
    return plan_route(field, *field.grid.from_map(np.array([start, end], float)), lambda stage, share: None)


def line_of(route, step=0.25):
    """Its points as x + iy, and places along it that are `step` apart."""
    points = np.array(route.geojson["features"][0]["geometry"]["coordinates"]) @ (1, 1j)
    stations = np.append(0, np.cumsum(np.abs(np.diff(points))))
    return points, np.interp(np.arange(0, stations[-1], step), stations, points)


def tightest_radius(points):
    legs = np.diff(points)
    turns = np.abs(np.angle(legs[1:] / legs[:-1]))
    return np.min((np.abs(legs[1:]) + np.abs(legs[:-1])) / 2 / (turns + 1e-12))


def lost(fast, slow):
    """The time that a change of speed costs, beside driving that stretch at the higher one."""
    return (fast - slow) ** 2 / (2 * GRIP * fast)


def test_across_two_speeds_it_bends_by_snells_law():
    classes = np.full((61, 81), 3)
    classes[30:] = 2  # from y = 295 on
    route = planned(covered(classes), (50, 50), (750, 550))
    best = minimize_scalar(lambda x: math.hypot(x - 50, 245) / 4 + math.hypot(750 - x, 255) / 2, (50, 750))
    # The ends are passed at 0.3 m/s. A point of the line every 2.5 m makes each change of speed up to 0.5 s slower.
    assert route.figures["time"] == pytest.approx(
        best.fun + lost(4, 0.3) + lost(4, 2) + lost(2, 0.3), abs=1.5
    )
    places = line_of(route)[1]
    assert places[np.argmax(places.imag > 295)].real == pytest.approx(best.x, abs=10)  # a cell


@pytest.mark.parametrize(("cell", "most_nodes"), [(10.0, None), (10.0, 300), (2.0, None)])
def test_it_goes_round_a_wall_with_room_to_spare(cell, most_nodes, monkeypatch):
    """The wall is one cell thick, and a lattice that is much coarser must still see it."""
    monkeypatch.setattr(lattice, "MOST_NODES", most_nodes or lattice.MOST_NODES)
    classes = np.zeros((int(400 / cell) + 1, int(500 / cell) + 1))
    classes[: int(300 / cell) + 1, int(250 / cell)] = 1
    route = planned(covered(classes, cell), (50, 100), (450, 100))
    places = line_of(route)[1]
    beside = np.hypot((np.abs(places.real - 250) - cell / 2).clip(0), (places.imag - 300 - cell / 2).clip(0))
    assert beside.min() > VEHICLE.width / 2 + 1
    taut = 2 * math.hypot(200 - cell / 2, 200 + cell / 2) + cell
    assert taut < route.figures["length"] < 1.06 * taut  # the room that it keeps, which is up to 25 m
    speeds = np.array(route.geojson["features"][0]["properties"]["speed"])
    assert speeds.max() == pytest.approx(10) and speeds[0] == speeds[-1] == 0.3
    assert (np.abs(np.diff(speeds**2)) <= 2.01 * GRIP * np.abs(np.diff(line_of(route)[0]))).all()


def test_a_detour_far_beyond_the_first_window_is_found():
    classes = np.zeros((200, 21))
    classes[:180, 10] = 1
    assert planned(covered(classes), (50, 50), (150, 50)).figures["length"] == pytest.approx(3540, rel=0.02)


def test_uphill_takes_as_long_as_the_curve_says_and_downhill_less():
    field = field_of(np.tile(0.3 * 10.0 * np.arange(60), (9, 1)))
    up, down = (planned(field, *ends).figures for ends in ([(40, 40), (540, 40)], [(540, 40), (40, 40)]))
    surface = 500 * math.hypot(1, 0.3)
    assert up["length"] == pytest.approx(500) and up["climb"] == pytest.approx(150)
    # Starting and stopping on the slope, at 0.05 g, add under 8 s.
    assert 0 < up["time"] - surface * (0.1 + 0.5 * 0.3) < 8 and down["time"] < 0.6 * up["time"]


def test_a_slope_that_can_only_be_descended_is_a_way_in_one_direction():
    heights = np.tile(6.4 * np.arange(40).clip(15, 25), (20, 1))
    field = field_of(heights)
    down, up = planned(field, (350, 100), (50, 100)), planned(field, (50, 100), (350, 100))
    assert down.figures["length"] == pytest.approx(300, rel=0.01) and "near one of" in down.warnings[0]
    assert up.geojson is None and "too steep to climb" in up.figures["blocked_by"]


def test_it_climbs_a_steep_slope_at_a_slant():
    curves = replace(CURVES, limits=replace(CURVES.limits, climb=0.25))
    route = planned(
        field_of(np.tile(3.0 * np.arange(50).clip(15, 35), (60, 1)), curves=curves), (50, 300), (450, 300)
    )
    places = line_of(route, 2.0)[1]
    on_slope = (places.real[1:] > 165) & (places.real[1:] < 335)
    assert 0.3 * np.diff(places.real)[on_slope].max() / 2.0 <= 0.25


def test_no_turn_is_tighter_than_the_vehicle_can_make():
    classes = np.ones((70, 120))
    classes[10:24, 5:100] = classes[26:40, 5:100] = classes[10:40, 86:100] = 0  # a hairpin, 30 m across
    ends = (12, 17), (12, 33)
    nimble, clumsy = (replace(VEHICLE, steering="ackermann", turning_radius=radius) for radius in (6.0, 16.0))
    points, places = line_of(planned(covered(classes, 1.0, vehicle=nimble), *ends))
    assert (
        tightest_radius(points) >= 6.0
        and not classes[places.imag.round().astype(int), places.real.round().astype(int)].any()
    )
    assert planned(covered(classes, 1.0, vehicle=clumsy), *ends).geojson is None


@pytest.mark.parametrize("seed", range(4))
def test_among_random_obstacles_it_stays_on_ground_that_it_may_drive(seed):
    random = np.random.default_rng(seed)
    cell, classes = (
        (4.0, 30.0)[seed % 2],
        random.choice(4, (20, 20), p=(0.5, 0.2, 0.15, 0.15)).repeat(3, 0).repeat(3, 1),
    )
    classes[:9, :9] = classes[-9:, -9:] = 0
    field = covered(classes, cell, vehicle=replace(VEHICLE, turning_radius=6.0 * (seed // 2)))
    route = planned(field, (4.3 * cell, 3.6 * cell), (55.4 * cell, 54.8 * cell))
    points, places = line_of(route)
    sides = np.outer(1j * np.gradient(places) / 0.25, (-1.25, 0, 1.25))
    under = classes[
        tuple(
            np.round(part / cell).astype(int)
            for part in ((places[:, None] + sides).imag, (places[:, None] + sides).real)
        )
    ]
    assert (under != 1).all() and tightest_radius(points) >= max(field.vehicle.turning_radius, 2.9)
    at_the_caps = 0.25 * np.sum(1 / np.array([10, 0, 2, 4])[under[:, 1]])
    assert route.figures["time"] > at_the_caps


def test_what_blocks_the_way_is_named():
    classes = np.zeros((30, 30))
    classes[np.arange(30), 29 - np.arange(30)] = 1  # cells that touch only at their corners
    field = covered(classes)
    blocked = planned(field, (50, 50), (250, 250))
    assert blocked.geojson is None and blocked.figures["time"] is None
    assert "cut off" in blocked.figures["blocked_by"] and "impassable land cover" in blocked.warnings[0]
    assert (
        "The end, at x 100.0, y 190.0, is on no-go"
        in planned(field, (50, 50), (100, 190)).figures["blocked_by"]
    )
    assert "same place" in planned(field, (50, 50), (50, 50)).figures["blocked_by"]
    heights = np.zeros((30, 30))
    heights[15] = np.nan
    assert "a void" in planned(field_of(heights), (50, 50), (250, 250)).figures["blocked_by"]


def test_ends_that_are_near_each_other_or_beside_no_go_ground_are_joined():
    classes = np.zeros((12, 12))
    classes[:, 3] = 1
    field = covered(classes)
    assert planned(field, (61, 60), (62, 61)).figures["length"] == pytest.approx(math.sqrt(2))
    (warning,) = planned(field, (60, 60), (109, 60)).warnings
    assert "end is so near" in warning
    assert planned(field, (35.5, 60), (90, 60)).figures["length"] == pytest.approx(54.5, rel=0.01)


@pytest.mark.parametrize(
    ("placement", "ends"),
    [
        ((0.0, 0.0, 10.0, None), ((40, 60), (260, 60))),
        ((-71.0, 60.0, 1e-4, "EPSG:4326"), ((60.0006, -70.9996), (60.0006, -70.9974))),
    ],
)
def test_the_trial_route_drives_it_in_its_time(cli, monkeypatch, placement, ends):
    without_simulation(monkeypatch)
    heights = np.zeros((25, 31))
    heights[:12, 14:17] = 30.0
    write_tiff(Path("hill.tif"), heights, *placement)
    mapped = cli(
        "mobility",
        "carrier",
        "--ground",
        "hill.tif",
        "--from",
        *ends[0],
        "--to",
        *ends[1],
        "--out",
        "map",
        "--json",
    )
    plan = mapped.json["route"]
    assert plan["length"] > 1.2 * plan["straight_distance"]
    assert (
        json.loads(Path("map/route.geojson").read_text())["features"][0]["properties"]["time"] == plan["time"]
    )
    run = cli(*shlex.split(mapped.json["route_command"])[1:], "--json")
    result = run.json["result"]
    assert result["finished"] and result["route_length"] == pytest.approx(plan["length"], rel=1e-4)
    # The drive lags its command by a moment at both ends, where the speed is low.
    assert result["route_time"] == pytest.approx(plan["time"], rel=0.05) and result["max_deviation"] < 1.0
