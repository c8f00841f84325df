"""A confined process reaches no file outside its folder, whichever file names it."""

import json
import os
import tempfile
from pathlib import Path

import pytest

import grouser
from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.confinement import confined
from grouser.ground.terrain.raster_files.side_files import read_side_files
from grouser.scenario.checking import check
from grouser.scenario.run import read_run
from grouser.vehicle.importers.urdf.meshes import Meshes

GRID = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 50\n0 0\n0 0\n"
FACET = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 9 0 0\nvertex 0 9 1\nendloop\nendfacet\nendsolid\n"
ROBOT = 'vehicle = "robot"\ntrial = "straight"\n'


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """The working folder is the one to which the process is confined. Its link `door` leads outside."""
    inner, outer = tmp_path / "inner", tmp_path / "outer"
    for folder in (inner, outer):
        folder.mkdir()
    (inner / "door").symlink_to(outer)
    monkeypatch.chdir(inner)
    with confined(inner, [library.SHIPPED]):
        yield outer


NAMING = {
    "a.toml vehicle": 'vehicle = "FILE"\ntrial = "straight"',
    "a.xml vehicle": 'vehicle = "FILE"\ntrial = "straight"',
    "a.toml component": library.find("vehicles", "robot").read_text().replace("fixed-wheel", "FILE"),
    "a.csv tooth": ROBOT + 'set.vehicle.track.sprocket.tooth_profile = "FILE"',
    "a.stl shape": ROBOT + 'set.vehicle.hull.shapes = [{ kind = "mesh", file = "FILE" }]',
    "a.tir tire": 'vehicle = "truck"\ntrial = "straight"\nset.vehicle.wheels.tire.file = "FILE"',
    "a.toml soil": ROBOT + 'soil = "FILE"',
    "a.toml ground": ROBOT + 'ground = "FILE"',
    "a.tif terrain": ROBOT + 'ground = "FILE"',
    "a.toml driveline": ROBOT + 'driveline = "FILE"',
    "a.xlsx#Sheet table": ROBOT + 'speed = "FILE"',
    "a.gpx route": 'vehicle = "robot"\ntrial = "route"\nroute = "FILE"',
    "a.bag log": 'vehicle = "robot"\ntrial = "steer"\ncommands = "FILE"',
    "a out": ROBOT + 'out = "FILE"',
}


@pytest.mark.parametrize("what", NAMING)
def test_a_scenario_names_nothing_outside(outside, what):
    name = what.split()[0]
    (outside / name.split("#")[0]).write_text("private")
    Path(f"link-{name}".split("#")[0]).symlink_to(outside / name.split("#")[0])
    for way in (f"../outer/{name}", f"{outside}/{name}", f"door/{name}", f"link-{name}"):
        Path("s.toml").write_text(NAMING[what].replace("FILE", way))
        with pytest.raises(grouser.InputError, match=r"s\.toml.*outside the studio's folder"):
            check("s.toml", [])


def test_files_that_are_found_beside_a_terrain_do_not_lead_outside(outside):
    Path("tiles").mkdir()
    for file in (Path("dem.asc"), outside / "file"):
        file.write_text(GRID)
    for link in ("dem.prj", "tiles/dem.asc"):
        Path(link).symlink_to(outside / "file")
    with collecting([]) as warnings:
        read_side_files(Path("dem.asc"))
    assert "dem.prj: this lies outside the studio's folder" in warnings[0]
    with pytest.raises(grouser.InputError, match="outside the studio's folder"):
        grouser.run("robot", "straight", ground="tiles")


def test_a_gltf_reads_no_buffer_outside(outside):
    (outside / "a.bin").write_bytes(bytes(36))
    Path("a.bin").symlink_to(outside / "a.bin")
    scene = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    Path("a.gltf").write_text(json.dumps(scene))
    with pytest.raises(grouser.InputError, match="outside"):
        grouser.run("robot", "straight", ground="a.gltf")


def test_a_urdfs_meshes_outside_count_as_missing(outside):
    for folder in (outside, Path()):
        (folder / "a.stl").write_text(FACET)
    meshes, names = (
        Meshes(Path("robot.urdf")),
        ["package://outer/b/../a.stl", f"file://{outside}/a.stl", "door/a.stl"],
    )
    (outside / "b").mkdir()
    assert meshes.bounds("a.stl") is not None
    assert [meshes.bounds(name) for name in names] == [None] * 3 and meshes.missing == names


def test_a_state_outside_is_not_read(outside):
    with pytest.raises(grouser.InputError, match="outside the studio's folder"):
        grouser.Snapshot.load("door/state.npz")


def test_results_go_neither_outside_nor_into_the_library(outside):
    from grouser.results.storage.folder import check_destination, new_destination

    Path("runs").symlink_to(outside)
    for write in (
        lambda: new_destination("robot", "steer"),
        lambda: check_destination(library.SHIPPED / "run"),
    ):
        with pytest.raises(grouser.InputError, match="outside the studio's folder"):
            write()
    assert not any(outside.iterdir())


def test_the_folder_and_the_library_stay_readable(outside):
    Path("maps").mkdir()
    Path("dem.asc").write_text(GRID)
    Path("maps/s.toml").write_text(ROBOT + 'ground = "../dem.asc"\nsoil = "clay"\ndriveline = "electric"')
    assert read_run("maps/s.toml", None, []).setup.vehicle.name == "robot"


def test_it_ends_without_a_trace(tmp_path):
    before = dict(os.environ), tempfile.gettempdir()
    with confined(tmp_path, []):
        scratch = Path(tempfile.mkdtemp())
    assert (dict(os.environ), tempfile.gettempdir()) == before and not scratch.exists()
