"""Use every dependency of Grouser once, in the working folder. `check-install floors` runs this on the oldest ones."""

import contextlib
import importlib.metadata
import io
import json
import struct
import subprocess
import sys
import urllib.request
from pathlib import Path

import gymnasium
import laspy
import numpy as np
import openpyxl
import pyogrio.raw
import rasterio
import xarray
from packaging.utils import canonicalize_name
from rasterio.transform import Affine
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from websockets.sync.client import connect

import grouser
import grouser.gym
from grouser.cli.main import main
from grouser.studies.mobility.land.polygon_files import read_polygons

BAND = ("--tracks", "band", "--duration", 1)


def command(*arguments, status=0):
    """Run the command line in this process, and give what it prints."""
    sys.argv = ["grouser", *map(str, arguments)]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            main()
        except SystemExit as exit_:
            assert (exit_.code or 0) == status, f"{arguments} ended with the status {exit_.code}"
    return printed.getvalue()


def figures(*arguments):
    return json.loads(command(*arguments, "--json"))


def the_command_line_helps_and_refuses():
    assert "--speed" in command("run", "--help")
    with contextlib.redirect_stderr(io.StringIO()):
        command("run", "--no-such-flag", status=2)
        command("run", "carrier", "straight", "--speed", "3 kg", status=2)


def links_run_and_are_drawn():
    arguments = ("carrier", "straight", "--speed", "16.4 ft/s", "--soil", "dry-sand", "--duration", 0.5)
    assert abs(figures("run", *arguments, "--out", "links")["result"]["mean_speed"] - 5) < 0.2
    command("report", "links", "--animation", "links.gif")
    assert xarray.load_dataset("links/series.nc").speed.units == "m/s"
    assert Path("links.gif").read_bytes().startswith(b"GIF") and Path("links/report.html").stat().st_size


def maps_meshes_and_routes_are_read():
    west, north = 499_900, 100  # m in UTM zone 31 N, whose point (500,000, 0) is at 0° N, 3° E
    with rasterio.open(
        "map.tif", "w", "GTiff", 200, 200, 1, "EPSG:32631", Affine(1, 0, west, 0, -1, north), "float32"
    ) as file:
        file.write(np.full((200, 200), 12.0, "float32"), 1)
    assert figures("ground", "map.tif", "--at", 500_000, 0)["height"] == 12.0
    Path("route.gpx").write_text(
        '<gpx><rte><rtept lat="0" lon="3"/><rtept lat="0" lon="3.0001"/></rte></gpx>'
    )
    route = figures("run", "carrier", "route", "--ground", "map.tif", "--route", "route.gpx", *BAND[:2])
    assert route["status"] == "ok"
    corners = "".join(f"vertex {corner}\n" for corner in ("0 0 0", "40 0 4", "40 40 4"))
    Path("ramp.stl").write_text(
        f"solid\nfacet normal 0 0 1\nouter loop\n{corners}endloop\nendfacet\nendsolid\n"
    )
    assert abs(figures("ground", "ramp.stl", "--at", 20, 10)["height"] - 2) < 1e-6


def lidar_is_read():
    cloud = laspy.create(point_format=1, file_version="1.2")
    cloud.x, cloud.y = np.random.default_rng(0).uniform(0, 30, (2, 900))
    cloud.z, cloud.classification = np.full(900, 12.0), np.full(900, 2, np.uint8)
    cloud.write("cloud.laz")
    assert abs(figures("ground", "cloud.laz", "--at", 15, 15)["height"] - 12) < 1e-6


def tables_are_read():
    rows = [("time [s]", "speed [km/h]"), (0, 9), (5, 9)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("speed.xlsx")
    Path("speed.csv").write_text("# at 20 °C\n" + "".join(f"{a};{b}\n" for a, b in rows), encoding="cp1252")
    for table in ("speed.xlsx", "speed.csv"):
        speed = figures("run", "carrier", "straight", "--speed", table, *BAND)["result"]["mean_speed"]
        assert abs(speed - 2.5) < 0.05


def a_sweep_runs():
    scenario = {"vehicle": "carrier", "trial": "straight", "tracks": "band", "duration": 0.5}
    sweep = grouser.sweep({"scenario": scenario, "vary": {"speed": [1, 2]}}, "sweep", workers=1)
    assert sweep.summary["statuses"] == {"ok": 2}


def the_environments_step():
    environments = gymnasium.make_vec("Grouser/FollowRoute-v0", num_envs=2)
    environments.reset(seed=0)
    assert np.isfinite(environments.step(np.full((2, 2), 0.5))[0]).all()


def an_fmu_is_written():
    assert "command.speed" in figures("fmu", "carrier", "carrier.fmu", *BAND[:2])["inputs"]


def polygons_are_read():
    corners = (0, 0, 9, 0, 9, 9, 0, 0)
    shapes = np.array([struct.pack("<BIII8d", 1, 3, 1, 4, *corners)], dtype=object)  # a polygon as WKB
    soils = [np.array(["clay"], dtype=object)]
    pyogrio.raw.write("soil.gpkg", shapes, soils, ["soil"], geometry_type="Polygon", crs="EPSG:32617")
    assert len(read_polygons(Path("soil.gpkg")).polygons) == 1


def a_bag_is_replayed():
    store = get_typestore(Stores.ROS1_NOETIC)
    kind, vector = "geometry_msgs/msg/Twist", store.types["geometry_msgs/msg/Vector3"]
    twist = store.serialize_ros1(store.types[kind](vector(2.0, 0.0, 0.0), vector(0.0, 0.0, 0.0)), kind)
    with rosbag1.Writer("drive.bag") as bag:
        topic = bag.add_connection("/cmd_vel", kind, typestore=store)
        for tenth in range(10, 31):
            bag.write(topic, tenth * 100_000_000, twist)
    result = figures("run", "carrier", "steer", "--commands", "drive.bag", *BAND[:2])["result"]
    assert abs(result["path_length"] - 6) < 0.1  # 2 s of commands, and the last one holds for 1 s


def the_studio_serves_its_page():
    line = [sys.executable, "-m", "grouser", "studio", "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"frame/main.js" in client.open(url).read()
            for path in ("studio/web/runs/start.js", "results/renderer/live.js", "plotly.js", "api/files"):
                assert client.open(url.replace("?", f"{path}?")).read()
            with connect(url.replace("http", "ws", 1).replace("?", "api/presence?"), proxy=None) as socket:
                assert socket.ping().wait(60)
        finally:
            server.terminate()
    importlib.import_module("grouser.studio.app")  # what the server has used
    importlib.import_module("tomlkit")


def every_dependency_was_used():
    """A new dependency therefore needs a step in this file."""
    providers = importlib.metadata.packages_distributions()
    used = {canonicalize_name(name) for module in list(sys.modules) for name in providers.get(module, ())}
    floors = dict(line.split("==") for line in Path("floors.txt").read_text().split())
    unused = {canonicalize_name(name) for name in floors} - used
    assert not unused, f"nothing here uses {sorted(unused)}"


if __name__ == "__main__":
    the_command_line_helps_and_refuses()
    links_run_and_are_drawn()
    maps_meshes_and_routes_are_read()
    lidar_is_read()
    tables_are_read()
    a_sweep_runs()
    the_environments_step()
    an_fmu_is_written()
    polygons_are_read()
    a_bag_is_replayed()
    the_studio_serves_its_page()
    every_dependency_was_used()
