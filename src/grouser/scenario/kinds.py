"""Telling from a document's keys what it describes."""

from typing import Literal

from grouser.files.documents import Document
from grouser.ground.soil.cone import CONE_KINDS
from grouser.ground.terrain.spec import TERRAIN_SPECS

DocumentKind = Literal["rig", "scenario", "route", "area", "ground", "soil", "component", "vehicle"]

_RIG_KEYS = {"shafts", "sliders", "extends", "driveline", "frame"}
_SOIL_KEYS = {"kphi", "friction_angle", "base", "cone_index"}
_GROUND_KINDS = ("flat", "harmonic", "profile", *TERRAIN_SPECS)
_GROUND_KEYS = {"file", "left", "right", "amplitude", "wavelength", "roughness", "obstacles"}


def kind_of(data: Document) -> DocumentKind:
    """A driveline counts as a rig. What is nothing else is a vehicle."""
    if data.keys() & {"trial", "vehicle"}:
        return "scenario"
    if data.keys() & _RIG_KEYS and not data.keys() & {"hull", "kind"}:
        return "rig"
    if "hull" not in data:
        if "routes" in data:
            return "area"
        if isinstance(data.get("points"), list) or {"relative", "file"} <= data.keys():
            return "route"
        if data.get("kind") in _GROUND_KINDS or data.keys() & _GROUND_KEYS:
            return "ground"
    if data.get("kind") in ("firm", "soft", *CONE_KINDS) or data.keys() & _SOIL_KEYS:
        return "soil"
    return "component" if "kind" in data and "hull" not in data else "vehicle"
