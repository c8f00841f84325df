"""Triangles from OBJ, STL and glTF files. Materials and textures are never opened."""

import io
import itertools
import json
import logging
import struct
import urllib.parse
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, shown
from grouser.files.text import read_bytes, read_text
from grouser.ground.terrain.raster_checks import damaged
from grouser.numerics.structs import Array

MESH_FORMATS = {".obj": "OBJ", ".stl": "STL", ".gltf": "glTF", ".glb": "glTF"}

_STL_HEADER, _STL_TRIANGLE = 84, 50  # bytes
_MOST_CORNERS = 1000  # of a face
_OBJ_STATEMENTS = {"vt", "vn", "vp", "g", "o", "s", "l", "p", "mg", "usemtl", "mtllib", "usemap", "maplib"}
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization")


def read_triangles(path: Path) -> Array:
    """(n, 3, 3), in the file's own unit and axes."""
    reader = {"OBJ": _read_obj, "STL": _read_stl, "glTF": _read_gltf}[MESH_FORMATS[path.suffix.lower()]]
    triangles = reader(path)
    _check_count(path, len(triangles))
    if not len(triangles):
        raise InputError(
            f"{path}: it holds no faces, so it is cut short or no surface; export it as triangles"
        )
    if not np.all(np.abs(triangles) < 1e9):
        raise damaged(path, "a vertex is not a finite number of sensible size")
    return triangles


def _check_count(path: Path, triangles: int) -> None:
    if triangles > limits.TRIANGLES:
        raise InputError(f"{path}: it has over {limits.TRIANGLES} triangles; simplify it, or use a raster")


def _read_obj(path: Path) -> Array:
    """Read here, since trimesh passes over damaged lines and cannot say where they are."""
    vertices: list[tuple[float, float, float]] = []
    faces: list[tuple[int, list[int]]] = []
    text = read_text(path, limits.TERRAIN_BYTES)
    _check_count(path, text.count("\nf"))
    carried = ""
    for number, line in enumerate(text.split("\n"), start=1):
        line, carried = ("", carried + line[:-1] + " ") if line.endswith("\\") else (carried + line, "")
        statement, *words = line.partition("#")[0].split() or ["g"]
        try:
            if statement == "v":
                x, y, z = map(float, words[:3])
                vertices.append((x, y, z))
            elif statement == "f" and 3 <= len(words) <= _MOST_CORNERS:
                counted = [int(word.partition("/")[0]) for word in words]
                faces.append((number, [n + len(vertices) if n < 0 else n - 1 for n in counted]))
            elif statement not in _OBJ_STATEMENTS:
                raise ValueError(statement)
        except ValueError:
            raise damaged(path, f"line {number}, {shown(line)}, is not a whole vertex or face") from None
    points, triangles = np.array(vertices).reshape(-1, 3), []
    for number, face in faces:
        if min(face) < 0 or max(face) >= len(points):
            raise damaged(path, f"line {number} names a vertex that is not among its {len(points)}")
        triangles += [face] if len(face) == 3 else _triangulated(points, face)
    corners = np.array(triangles, dtype=int).reshape(-1, 3)
    # The format has no end mark, but a cut leaves a line unfinished and vertices without their faces.
    if not text.endswith("\n") and (unused := len(points) - len(np.unique(corners))):
        raise damaged(path, f"its last line has no end, and {unused} vertices belong to no face")
    return np.asarray(points[corners])


def _triangulated(points: Array, face: list[int]) -> list[list[int]]:
    """By clipping ears, since a fan would roof over the notch of a concave face."""
    x, y = (points[face, :2] - points[face[0], :2]).T.tolist()

    def turn(a: int, b: int, c: int) -> float:
        return float((x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a]))

    def is_ear(a: int, b: int, c: int) -> bool:
        others = (p for p in left if (x[p], y[p]) not in ((x[a], y[a]), (x[b], y[b]), (x[c], y[c])))
        return turn(a, b, c) > 0 and not any(
            min(turn(a, b, p), turn(b, c, p), turn(c, a, p)) >= 0 for p in others
        )

    left = list(range(len(face)))
    triangles: list[list[int]] = []
    if sum(turn(0, i, i + 1) for i in range(1, len(face) - 1)) < 0:
        left.reverse()
    while len(left) > 2:
        tip = next((i for i in range(len(left)) if is_ear(left[i - 2], left[i - 1], left[i])), None)
        if tip is None:  # what is left has no area in plan
            return triangles + [[face[left[0]], face[a], face[b]] for a, b in itertools.pairwise(left[1:])]
        triangles.append([face[left[i]] for i in (tip - 2, tip - 1, tip)])
        del left[tip - 1]
    return triangles


def _read_stl(path: Path) -> Array:
    data = read_bytes(path, limits.TERRAIN_BYTES)
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    if len(data) == _STL_HEADER + count * _STL_TRIANGLE:
        _check_count(path, count)
        return _with_trimesh(path, data, "stl")
    if b"endsolid" not in data[-400:].lower().replace(b"\0", b""):
        raise damaged(path, "its length does not fit a binary STL, and it lacks the endsolid of a text one")
    text = read_text(path, limits.TERRAIN_BYTES).lower()
    _check_count(path, text.count("endfacet"))
    triangles = _with_trimesh(path, text.encode(), "stl")
    if len(triangles) != text.count("endfacet"):
        raise damaged(path, f"only {len(triangles)} of its {text.count('endfacet')} facets can be read")
    return triangles


def _read_gltf(path: Path) -> Array:
    data = read_bytes(path, limits.TERRAIN_BYTES)
    is_binary = data.startswith(b"glTF")
    try:
        length, json_length = struct.unpack_from("<II", data, 8) if is_binary else (len(data), 0)
        if length > len(data):
            raise damaged(path, f"it has {len(data)} bytes, but its header promises {length}")
        document = json.loads(data[20 : 20 + json_length] if is_binary else data)
        for extension in set(document.get("extensionsRequired", ())).intersection(_COMPRESSIONS):
            raise InputError(f"{path}: it is compressed with {extension}; export it without compression")
        for accessor in document.get("accessors", ()):
            _check_count(path, accessor["count"] // 3)
        names = [buffer.get("uri", "data:") for buffer in document.get("buffers", ())]
        buffers = {name: _buffer(path, name) for name in names if not name.startswith("data:")}
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, struct.error):
        raise damaged(path, "it does not hold a glTF document") from None
    return _with_trimesh(path, data, "glb" if is_binary else "gltf", resolver=buffers, skip_materials=True)


def _buffer(path: Path, uri: str) -> bytes:
    name = Path(urllib.parse.unquote(uri))
    if ":" in uri or name.is_absolute() or ".." in name.parts or uri.startswith("\\"):
        raise InputError(
            f"{path}: its buffer {shown(uri)} is not a file in its own folder; export it as .glb"
        )
    try:
        return read_bytes(path.parent / name, limits.TERRAIN_BYTES)
    except InputError as error:
        raise InputError(f"{path}: its buffer cannot be read: {error}") from None


def _with_trimesh(path: Path, data: bytes, file_type: str, **options: Any) -> Array:
    import trimesh

    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    try:
        scene = trimesh.load_scene(io.BytesIO(data), file_type=file_type, process=False, **options)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        meshes = [(pose, scene.geometry[name]) for pose, name in placed]
        meshes = [(pose, mesh) for pose, mesh in meshes if isinstance(mesh, trimesh.Trimesh)]
        _check_count(path, sum(len(mesh.faces) for _, mesh in meshes))
        parts = [mesh.vertices[mesh.faces] @ pose[:3, :3].T + pose[:3, 3] for pose, mesh in meshes]
    except InputError:
        raise
    except Exception:  # trimesh raises whatever its parsers happen to meet
        raise damaged(path, f"it cannot be read as {MESH_FORMATS[path.suffix.lower()]}") from None
    return np.concatenate([np.zeros((0, 3, 3)), *parts])
