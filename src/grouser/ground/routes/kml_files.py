"""A route from Google Earth's KML or KMZ. Nothing that such a file links to is opened."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from grouser.files import limits
from grouser.files.cautions import warn
from grouser.files.errors import InputError
from grouser.files.text import read_bytes
from grouser.ground.routes.map_files import FoundRoute, as_waypoints, decimal, xml_root
from grouser.ground.routes.waypoints import WGS_84, Waypoints
from grouser.ground.terrain.map_frames import MapSystem
from grouser.ground.terrain.statements import damaged

# In their order of rank: a file's outlines count only if it has no lines.
_SHAPES = (("LineString", "Track"), ("outerBoundaryIs",), ("LinearRing",))


def read_kml_route(path: Path, name: str | None) -> Waypoints:
    """Read a file's paths and tracks, or else its outlines, or else its points in their order."""
    data = read_bytes(path, limits.ROUTE_BYTES)
    root = xml_root(path, _unpacked(path, data) if data.startswith(b"PK") else data, "KML")
    marks = root.findall(".//{*}Placemark")
    ranked = ([found for mark in marks if (found := _candidate(mark, tags))] for tags in _SHAPES)
    candidates = next(filter(None, ranked), [])
    if not candidates and (pins := _candidate(root, ("Point",))):
        candidates = [pins]
    has_links = root.find(".//{*}NetworkLink") is not None
    if not candidates:
        if has_links:
            raise InputError(
                f"{path}: it only links to other files, which are not opened; save the path itself as KML or KMZ"
            )
        raise InputError(
            f"{path}: it holds no path, track or points; draw the route as a path, and save that"
        )
    if has_links:
        warn(f"{path} links to other files, which are not opened. Only its own paths are read.")
    return as_waypoints(path, candidates, name, MapSystem.named(WGS_84))


def _unpacked(path: Path, data: bytes) -> bytes:
    """The main document of a KMZ is doc.kml, or else the first KML file that lies least deep."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if re.search(r"(^|/)[^./][^/]*\.kml$", name, re.I)]
            if not names:
                raise InputError(f"{path}: this archive holds no KML file; save the route again as KMZ")
            main = archive.getinfo(min(names, key=lambda name: (name.count("/"), name.lower() != "doc.kml")))
            if main.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError  # KMZ has no other method, and those unpack without a bound
            with archive.open(main) as member:
                text = member.read(limits.ROUTE_BYTES + 1)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise damaged(path, "it cannot be unpacked as KMZ") from None
    if len(text) > limits.ROUTE_BYTES:
        raise InputError(f"{path}: it unpacks to over {limits.ROUTE_BYTES / 1e6:g} MB; save the route alone")
    return text


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _candidate(mark: Any, tags: tuple[str, ...]) -> FoundRoute | None:
    """Join the shapes of these kinds within an element into one route."""
    shapes = [element for element in mark.iter() if _tag(element) in tags]
    parts = list(filter(None, map(_places, shapes)))
    if not parts:
        return None
    name = (mark.findtext("{*}name") or "").strip()
    is_recorded = any(_tag(shape) == "Track" for shape in shapes)
    return FoundRoute(name, [(place, None, None) for part in parts for place in part], is_recorded)


def _places(shape: Any) -> list[Any]:
    """A place with over three numbers, as decimal commas make it, stays text and so is refused."""
    if _tag(shape) == "Track":
        places = [(element.text or "").replace(",", " ").split() for element in shape.iterfind("{*}coord")]
    else:
        text = ",".join(part.strip() for part in (shape.findtext(".//{*}coordinates") or "").split(","))
        places = [place.split(",") for place in text.split()]
    return [list(map(decimal, place)) if len(place) <= 3 else ",".join(place) for place in places if place]
