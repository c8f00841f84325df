"""Reading routes, joining their points, and placing them on the ground."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grouser.engine.setup import keyword_overrides
from grouser.files.errors import InputError
from grouser.ground.routes.line import join_points
from grouser.ground.soil.regions import pack_regions, soils_at
from grouser.scenario.run import read_run

START = (44.31, -71.91)
EARTH = pyproj.Geod(ellps="WGS84")
# Longitude and latitude of a way 100 m to the north-east, and then 50 m to the north-west: a left turn.
SECOND = EARTH.fwd(START[1], START[0], 45, 100)[:2]
WAY = [START[::-1], SECOND, EARTH.fwd(*SECOND, 315, 50)[:2]]
LEFT_TURN = [0, 100, 100 + 50j]


def setup_of(**options):
    return read_run("robot", "route", keyword_overrides(options)).setup


def gpx(body):
    return f'<?xml version="1.0"?><gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'


def tags(name, way=WAY):
    return "".join(f'<{name} lat="{lat}" lon="{lon}"/>' for lon, lat in way)


def feature(coordinates, kind="LineString", **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def collection(*features, **more):
    return json.dumps({"type": "FeatureCollection", "features": features, **more})


UTM = pyproj.Transformer.from_crs(4326, 32619, always_xy=True)
UTM_NAME = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32619"}}
ON_EARTH = {
    "route.gpx": gpx(f"<rte>{tags('rtept')}</rte>"),
    "track.gpx": gpx(
        f"<trk><trkseg>{tags('trkpt', WAY[:2])}</trkseg><trkseg>{tags('trkpt', WAY[1:])}</trkseg></trk>"
    ),
    "marks.gpx": gpx(tags("wpt")),
    "line.geojson": json.dumps(feature(WAY)),
    "marks.geojson": collection(*(feature(place, "Point") for place in WAY)),
    "utm.geojson": collection(feature([UTM.transform(*place) for place in WAY]), crs=UTM_NAME),
    "degrees.csv": "Lat [deg];Lon [deg]\n" + "\n".join(f"{lat};{lon}".replace(".", ",") for lon, lat in WAY),
}


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def plane(write, west, south, cell, crs):
    """An ASCII grid that rises by 1 m a cell to the north."""
    rows = "\n".join(" ".join([str(row)] * 41) for row in range(40, -1, -1))
    head = f"ncols 41\nnrows 41\nxllcenter {west}\nyllcenter {south}\ncellsize {cell}\n"
    return {"file": str(write("plane.asc", head + rows)), "crs": crs}


@pytest.mark.parametrize("name", ON_EARTH)
def test_every_format_gives_the_same_route_in_true_metres(write, name):
    # The meridians converge by 1e-5 rad over the first leg, which moves the end by under 1 mm.
    assert setup_of(route=write(name, ON_EARTH[name])).route.line.places == pytest.approx(LEFT_TURN, abs=2e-3)


@pytest.mark.parametrize("system", ["degrees", "utm"])
def test_the_first_two_points_place_the_vehicle_on_real_terrain(write, system):
    east, north = UTM.transform(*WAY[0])
    grid = (START[1] - 0.01, START[0] - 0.01, 0.0005, "EPSG:4326")
    ground = plane(write, *(grid if system == "degrees" else (east - 1000, north - 1000, 50, "EPSG:32619")))
    setup = setup_of(route=write("a.gpx", ON_EARTH["route.gpx"]), ground=ground)
    assert setup.route.line.places == pytest.approx(LEFT_TURN, abs=2e-3)
    in_file = [place[::-1] if system == "degrees" else UTM.transform(*place) for place in WAY]
    placed = setup.ground.layout.site.from_file(np.array(in_file)) @ (1, 1j)
    assert placed == pytest.approx(LEFT_TURN, abs=2e-3)
    assert "start" not in setup.document["ground"]


def test_a_terrains_obstacles_stay_where_its_own_start_puts_them(write):
    step = {"kind": "step", "at": 30, "height": 2}
    ground = plane(write, 0, 0, 50, "local") | {"start": [500, 500], "heading": "90 deg", "obstacles": [step]}
    setup = setup_of(route=[[550, 500], [510, 500]], ground=ground)  # westwards, off the step
    assert setup.ground.heights(np.array([[19.9, 0], [20.1, 0]])) == pytest.approx([0, -2], abs=1e-6)
    assert setup.document["ground"]["start"] == [500, 500]


def test_a_shipped_route_is_laid_out_from_a_terrains_start(write):
    setup = setup_of(route="circle", ground=plane(write, 0, 0, 50, "local") | {"start": [500, 600]})
    assert setup.ground.layout.start.place == (500, 600)


def test_a_route_that_leaves_the_data_says_where(write):
    setup = setup_of(route=[[1900, 500], [2100, 500]], ground=plane(write, 0, 0, 50, "local"))
    assert "the edge of the data" in setup.route.warnings[0]


def test_an_areas_routes_meet_its_obstacles_and_its_sand(monkeypatch):
    hill = setup_of(ground="proving-ground", route="hill").ground  # it starts at x = 8
    assert hill.heights(np.array([[11, 0], [18, 0], [30, 0], [30, 7], [49, 0]])) == pytest.approx(
        [0, 1.5, 3, 0, 0]
    )

    seen = []
    monkeypatch.setattr(
        "grouser.contact.soil.packing.pack_regions", lambda *a: seen.append(a) or pack_regions(*a)
    )
    setup_of(
        ground="proving-ground", route={"points": [[40, 0], [40, 40]], "relative": False}
    )  # across the pit
    places = np.array([[13, 0], [15, 0], [25, 0], [27, 0], [20, 19], [20, 21], [20, -16]])
    assert soils_at(pack_regions(*seen[0]), places).tolist() == [0, 1, 1, 0, 1, 0, 0]


def test_a_table_gives_speeds_joins_and_several_routes(write):
    rows = "a,0,0,18,\na,10,0,,line\na,20,10,36,Arc\nb,0,0,1,\nb,0,7,1,\n"
    path = write("two.csv", "route,X [m],Y [m],speed [km/h],join\n" + rows)
    route = setup_of(route={"file": path, "name": "a"}).route
    assert route.speeds == pytest.approx(np.array([[0, 5], [10 + 5 * math.pi, 10]]), abs=2e-3)
    assert setup_of(route=path, set={"route.name": "b"}).route.line.places == pytest.approx([0, 7])


def test_a_receivers_scatter_at_a_halt_is_dropped(write):
    halt = [EARTH.fwd(*WAY[0], bearing, 1)[:2] for bearing in (200, 10, 290)]
    path = write("a.gpx", gpx(f"<trk><trkseg>{tags('trkpt', [WAY[0], *halt, *WAY[1:]])}</trkseg></trk>"))
    assert setup_of(route=path).route.line.places == pytest.approx(LEFT_TURN, abs=2e-3)
    assert "doubles back" in setup_of(route={"file": path, "thin": 0}).route.warnings[0]


def test_the_shipped_circle_is_one_and_can_be_lapped():
    line = setup_of(route="circle", set={"route.laps": 2}).route.line
    assert np.abs(line.places - 30j) == pytest.approx(30, abs=1e-9)
    assert line.stations[-1] == pytest.approx(120 * math.pi, rel=2e-5)  # a polygon that sags by 1 mm


def test_a_closed_spline_and_rounded_corners_have_their_closed_forms():
    ring = 30 * np.exp(1j * np.linspace(0, 2 * math.pi, 25))
    spline = join_points(ring, ["spline"] * 25, None)
    assert np.abs(spline.places) == pytest.approx(30, abs=2e-3)  # 5 R h^4 / 384, the bound for a cubic
    assert spline.heading == pytest.approx(math.pi / 2)
    corners = join_points(np.array([0, 20, 20 + 20j, 20j]), ["line"] * 4, 10.0)
    assert corners.stations[-1] == pytest.approx(20 + 10 * math.pi, rel=1e-4)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.floats(5, 50), st.floats(-0.5, 0.5), st.sampled_from(["arc", "spline"])),
        min_size=2,
        max_size=6,
    )
)
def test_curves_pass_through_their_points_without_a_kink(legs):
    lengths, turns, joins = zip(*legs, strict=True)
    points = np.cumsum([0, 10, *(np.array(lengths) * np.exp(1j * np.cumsum(turns)))])
    line = join_points(points, ["line", "line", *joins], None)
    assert line.places[line.marks] == pytest.approx(points, abs=1e-9)
    pieces = np.diff(line.places)
    assert np.abs(np.angle(pieces[1:] / pieces[:-1])).max() < math.radians(
        5
    )  # pieces turn by about 3 degrees


def test_the_manuals_route_and_area_are_read(write):
    route, area = re.findall(
        r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/routes.md").read_text(), re.DOTALL
    )
    assert setup_of(route=write("route.toml", route)).route.line.places[-1] == pytest.approx(-20 + 45j)
    assert setup_of(ground=write("area.toml", area)).route.name == "block"


def test_a_stored_area_keeps_its_meaning():
    route = setup_of(ground=Path(__file__).parents[1] / "stored/area-format-1.toml").route
    assert route.line.stations[-1] == pytest.approx(230 + 20 * math.pi, abs=0.01)
    assert route.speeds[:, 1].tolist() == [2, 2, 3, 3]


def test_the_commands_describe_an_area_and_a_route(cli):
    assert "tour, obstacles, sand-pit, hill" in cli("ground", "proving-ground").out
    assert cli("ground", "proving-ground", "--at", 38, 40, "--json").json["height"] == pytest.approx(3)
    assert cli("check", "proving-ground", "--json").json["route hill"]["length"] == pytest.approx(60)
    assert cli("check", "circle", "--json").json["route circle"]["highest_speed"] == 5


ENTITY = '<?xml version="1.0"?><!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "0,0,1\n5,0,1\n", "have no headings; head them x and y"),
        ("a.csv", "x,y,speed\n0,0,1\n5,0,-1\n", "line 3: the speed is negative"),
        ("a.csv", "x,y,speed\n0,0,100\n5,0,100\n", "highest speed is 100 m/s"),
        ("a.csv", "x,y,join\n0,0,line\n5,0,curve\n", "line 3: 'curve' is no way to join"),
        ("a.csv", "x [km],y\n0,0\n5,0\n", "only one of x and y has a unit"),
        ("a.csv", "x,y\n1,1\n1,1\n", "line 2: all points lie within"),
        ("a.csv", "lat,lon\n120,40\n121,40\n", "line 2: .* not on the Earth"),
        ("a.geojson", json.dumps(feature([[0, 0], [50, 0]])), "point 2: .*route.crs=local"),
        ("a.geojson", json.dumps(feature(WAY, speed=[1, 2])), "3 points has 2 values of speed"),
        ("a.geojson", collection(feature(WAY, name="p"), feature(WAY)), r"2 routes, \['p', '2'\]"),
        ("a.geojson", json.dumps(feature([[0, None], [1, 1]])), "point 1: .* is not a longitude"),
        ("a.geojson", "[" * 100_000, "nest too deeply"),
        ("a.geojson", "[]", "no LineString"),
        ("a.gpx", gpx("<rte>"), "not valid XML"),
        ("a.gpx", ENTITY, "defines XML entities"),
        ("a.dxf", "", "ends in .csv"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_at_its_place(write, name, text, message):
    with pytest.raises(InputError, match=message):
        setup_of(route=write(name, text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"route": "circel"}, "did you mean 'circle'"),
        ({"route": [[0, 0], [1]]}, r"route.points.1 = \[1\]: give \[x, y\]"),
        ({"route": {"points": [[0, 0], [9, 0]], "laps": 2}}, "does not end where it begins"),
        ({"route": {"points": [[0, 0], [9, 0], [9, 9]], "corner_radius": 20}}, "at most 8.99"),
        ({"route": {"points": [[0, 0], [9, 0]], "corner_radius": 2}}, "no effect"),
        ({"route": [[0, 0], [9, 0], {"at": [5, 0], "join": "arc"}]}, "no arc reaches it"),
        ({"speed": -2}, "driven forwards"),
        ({"steering": 1}, "the driver steers"),
        ({"delta_v": 1}, "no effect in the trial 'route'"),
        ({"driver": {"gian": 1}}, "did you mean 'gain'"),
        ({"ground": {"routes": 3}}, "give a table"),
    ],
)
def test_a_bad_setting_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        setup_of(**options)


def test_a_start_beside_a_route_that_places_the_vehicle_is_refused(write):
    ground = plane(write, 0, 0, 50, "local")
    with pytest.raises(InputError, match="the route places the vehicle"):
        setup_of(route=[[90, 90], [99, 90]], ground=ground | {"start": [500, 500]})
    with pytest.raises(InputError, match=r"outside the data.*route.relative=true"):
        setup_of(route=[[-90, 0], [99, 0]], ground=ground)
