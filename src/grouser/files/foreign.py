"""Files of kinds that Grouser knows but does not read in the place where they were given."""

import json
import re
from pathlib import Path

from grouser.files import limits
from grouser.files.errors import InputError
from grouser.files.names import WORKBOOK_SUFFIXES, file_of
from grouser.files.text import read_text

_AS_VEHICLE = "describe the vehicle in a TOML file, which 'grouser new carrier FILE' starts"
_AS_GROUND = "give its mesh or height map to --ground"
_AS_SOIL = "write its n, kc, kphi, cohesion and friction_angle into a TOML file, which 'grouser new clay FILE' starts"
# A vehicle's model that is given in one of these places is wanted for a part of it.
_FOR_PART = {"a ground": _AS_GROUND, "a table": "copy its numbers into a CSV file or a workbook"}
_IMPORT = "make a vehicle file of it with 'grouser import FILE.urdf OUT.toml'"
_EXPAND = f"expand it with ROS's 'xacro FILE > FILE.urdf', and {_IMPORT}"
_URDF = ("a URDF robot description", _IMPORT)
_XACRO = ("a xacro template of a URDF robot description", _EXPAND)
_SDF = ("an SDF model or world of Gazebo", _AS_VEHICLE)
_MJCF = ("an MJCF model of MuJoCo", _AS_VEHICLE)
_KML = ("a KML file of Google Earth", "give it to --route, under a name that ends in .kml or .kmz")
_BY_ROOT = {"robot": _URDF, "sdf": _SDF, "gazebo": _SDF, "mujoco": _MJCF, "mujocoinclude": _MJCF, "kml": _KML}
_BY_SUFFIX = {
    ".urdf": _URDF,
    ".xacro": _XACRO,
    ".sdf": _SDF,
    ".world": _SDF,
    ".mjcf": _MJCF,
    ".mjb": _MJCF,
    **dict.fromkeys((".kml", ".kmz"), _KML),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), ("a USD scene", _AS_VEHICLE)),
    **dict.fromkeys((".las", ".laz"), ("a lidar point cloud", "give it to --ground")),
    **dict.fromkeys((".bag", ".db3", ".mcap"), ("a ROS bag", "export the topic that you need as CSV")),
    **dict.fromkeys((".xlsb", ".numbers"), ("a binary workbook", "save it as .xlsx")),
    ".tir": (
        "a Magic Formula tire property file",
        "name it as the tire's file in the vehicle's file, or give it to 'grouser tire'",
    ),
    ".shp": ("a shapefile", "export a route as GeoJSON"),
    ".mat": ("a MATLAB data file", "export the table as CSV"),
}
_TABLE = "tables hold curves, histories, profiles, routes and soil tests"
# Grouser reads these, but not as documents.
_DATA_FILES = {
    **dict.fromkeys(WORKBOOK_SUFFIXES, f"a workbook; {_TABLE}"),
    **dict.fromkeys((".csv", ".tsv"), f"a table; {_TABLE}"),
    **dict.fromkeys((".tif", ".tiff", ".asc", ".hgt", ".dt0", ".dt1", ".dt2"), "a raster, for --ground"),
    **dict.fromkeys((".obj", ".stl", ".gltf", ".glb"), "a mesh, for --ground or a vehicle's shapes"),
    **dict.fromkeys((".gpx", ".geojson"), "a file of map features, for --route"),
    **dict.fromkeys((".yaml", ".yml"), "YAML, which Grouser does not read"),
    ".xyz": "a list of points, for --ground",
    ".crg": "an OpenCRG road, for --ground",
    ".json": "JSON, which Grouser reads only as a GeoJSON route",
}
_XML_ROOT = re.compile(
    r"\s*+(?>(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^>]*+>\s*+)*)<([\w.:-]+)([^>]*)", re.DOTALL
)
_CHRONO_KEY = re.compile(r'"(Template|Soil Parameters|Bekker Kphi|Patches|Input File)"\s*:')
_CHRONO_TYPE = re.compile(r'"Type"\s*:\s*"(\w{1,30})"')


def refuse_foreign(path: Path, wanted: str, text: str | None = None) -> None:
    """Refuse a file of another program, by its content or else by its suffix, and return if it is none.

    `wanted` says what the file was given as, such as "a route". `text` is its content, if that is at hand.
    """
    file = file_of(path)
    if text is None:
        try:
            text = read_text(file, limits.DOCUMENT_BYTES)
        except InputError:
            if not file.is_file():
                return
            text = ""  # it is binary or large, so only its suffix can tell
    if kind := _by_content(text) or _BY_SUFFIX.get(file.suffix.lower()):
        remedy = _FOR_PART.get(wanted, kind[1]) if kind[1] in (_AS_VEHICLE, _IMPORT, _EXPAND) else kind[1]
        raise InputError(f"{file}: this is {kind[0]}, which Grouser does not read as {wanted}; {remedy}")


def refuse_as_document(path: Path) -> None:
    """Say what a file is that could not be read as TOML, if its kind is known."""
    refuse_foreign(path, "a vehicle, a soil, a driveline or a scenario")
    file = file_of(path)
    if file.is_file() and (kind := _DATA_FILES.get(file.suffix.lower())):
        raise InputError(f"{file}: a TOML file is needed here, but this is {kind}")


def _by_content(text: str) -> tuple[str, str] | None:
    if root := _XML_ROOT.match(text):
        kind = _BY_ROOT.get(root[1].lower())
        return _XACRO if kind == _URDF and "<xacro:" in text else kind
    # Chrono's files may hold comments, so they are known by their keys and not by parsing them.
    if (
        re.match(r"(?>(\s|//.*)*)\{", text)
        and (key := _CHRONO_KEY.search(text))
        and '"coordinates"' not in text
    ):
        if "Soil Parameters" in text or "Bekker" in text:
            return "a JSON file of Project Chrono with the parameters of an SCM soil", _AS_SOIL
        stated = _CHRONO_TYPE.search(text)
        is_terrain = key[1] == "Patches" or (stated and stated[1] == "Terrain")
        remedy = _AS_GROUND if is_terrain else _AS_VEHICLE
        return "a JSON file of Project Chrono" + (
            f" of type {json.dumps(stated[1])}" if stated else ""
        ), remedy
    return None
