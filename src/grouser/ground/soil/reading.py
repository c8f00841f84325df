"""The `soil` key of a scenario: a library name, a file or a table, with any regions of other soils."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from grouser.files import library, limits
from grouser.files.documents import Document, Source, check_format, read_document
from grouser.files.errors import KeyPath
from grouser.files.specs import DataFile, Length, Reading, Size, Spec, entries, one_of, validate
from grouser.files.xml import is_xml
from grouser.ground.soil.cone import CONE_KINDS, FROM_THE_CONE, ConeSoil, with_cone_index
from grouser.ground.soil.spec import FirmSoil, SoftSoil
from grouser.ground.soil.xml_files import read_xml_soil, split_soil_name
from grouser.numerics.structs import Array

FORMAT = 1
FIRM = "firm"  # the name of plain firm ground

_ESTIMATES = {
    **dict.fromkeys(("k0", "au"), "the unloading slope (k0, au), which sets how much of a rut stays"),
    "shear_deformation": "shear_deformation, which sets the slip that a pull needs",
    "density": "density, which acts in bulldozing and on slopes",
}
_LAYOUT_KEYS = ("cell", "regions", "map")
_Corner = Annotated[tuple[Length, Length], entries("x", "y")]
_read_parameters = one_of("kind", {"soft": SoftSoil, "firm": FirmSoil, **dict.fromkeys(CONE_KINDS, ConeSoil)})


class _RegionSpec(Spec):
    soil: Any  # a name, a file or a table
    # its corners, ahead of the start and to its left
    polygon: Annotated[list[_Corner], Field(min_length=3, max_length=limits.POLYGON_CORNERS)]


class _MapSpec(Spec):
    file: DataFile  # a GeoTIFF or an ASCII grid of whole numbers
    classes: dict[str, Any]  # the soil of each of those numbers


class _LayoutSpec(Spec):
    # of the ruts' grid, 1/40 to 1/4 of the track's width; default: 1/5 of that width
    cell: Size | None = None
    # of other soils; later ones lie on top
    regions: Annotated[tuple[_RegionSpec, ...], Field(max_length=limits.SOIL_REGIONS)] = ()
    map: _MapSpec | None = None  # of other soils, under the regions


@dataclass(frozen=True)
class NamedSoil:
    name: str
    spec: SoftSoil | FirmSoil
    source: Source  # its parameters as they were written, with those of its base


@dataclass(frozen=True)
class SoilLayout:
    """A ground's soils, which regions and classes name by index. The main soil, for everywhere else, is first."""

    soils: list[NamedSoil]
    source: Source
    cell: float | None
    polygons: list[tuple[int, Array]]
    map_file: Path | None
    classes: dict[int, int]
    covers: int = 0  # how many of the last polygons are the outlines of hard obstacles

    @property
    def main(self) -> NamedSoil:
        return self.soils[0]

    @property
    def soft_soils(self) -> list[SoftSoil]:
        return [soil.spec for soil in self.soils if isinstance(soil.spec, SoftSoil)]

    @property
    def has_firm_ground(self) -> bool:
        return len(self.soft_soils) < len(self.soils)

    @property
    def notes(self) -> list[str]:
        """Say which of the soft soils' values are estimated. Soils that have the same ones share a note."""
        alike: dict[tuple[str, ...], dict[str, None]] = {}
        for soil in self.soils:
            if isinstance(soil.spec, SoftSoil) and soil.spec.estimates:
                words = _ESTIMATES
                if isinstance(soil.spec, ConeSoil):
                    from_cone = [key for key in FROM_THE_CONE if key in soil.spec.estimates]
                    words = words | dict.fromkeys(
                        from_cone, f"{', '.join(from_cone)}, from {soil.spec.origin}"
                    )
                named = dict.fromkeys(words.get(key, key) for key in soil.spec.estimates)
                alike.setdefault(tuple(named), {})[soil.name] = None
        return [
            f"The results rest on estimated values of the soil{'s' * (len(names) > 1)} {', '.join(names)}: "
            f"{'; '.join(values)}."
            for values, names in alike.items()
        ]

    def friction(self) -> float | None:
        """Give the friction of the first firm soil, if it states one. A scenario takes that as its default."""
        firm = [soil.spec for soil in self.soils if isinstance(soil.spec, FirmSoil)]
        return firm[0].friction if firm else None

    def frictions(self, scenario_friction: float) -> list[float]:
        """List each soil's friction as firm ground.

        The scenario's friction takes the place of that of the first firm soil, wherever that value is stated, and
        serves the soils that state none.
        """
        replaced = (None, self.friction())
        stated = [soil.spec.friction if isinstance(soil.spec, FirmSoil) else None for soil in self.soils]
        return [scenario_friction if own is None or own in replaced else own for own in stated]

    def with_firm_patches(self, outlines: list[Array]) -> "SoilLayout":
        """Lay plain firm ground over all else within these polygons, unless it is everywhere already."""
        if not outlines or (len(self.soils) == 1 and self.has_firm_ground):
            return self
        firm = _read_soil(Source(FIRM, {"kind": "firm"}))
        patches = [(len(self.soils), outline) for outline in outlines]
        return replace(self, soils=[*self.soils, firm], polygons=self.polygons + patches, covers=len(patches))

    def resolved(self) -> Document:
        """Give the same layout as one table that names no other soil."""
        document = dict(self.main.source.data)
        if self.cell:
            document["cell"] = self.source.data["cell"]
        if self.polygons:
            document["regions"] = [
                {"soil": self.soils[soil].source.data, "polygon": corners.tolist()}
                for soil, corners in self.polygons
            ]
        if self.map_file:
            classes = {str(number): self.soils[soil].source.data for number, soil in self.classes.items()}
            document["map"] = {"file": str(self.map_file.absolute()), "classes": classes}
        return document


def find_soil(owner: Source, path: KeyPath, value: Any) -> Source:
    """Find the table that describes a soil which `owner` gives at `path`, by name, by file or in place."""
    if isinstance(value, dict):
        return replace(owner.within(*path), files=owner.files)  # type: ignore[arg-type]
    if not isinstance(value, str) or not value.isprintable():
        raise owner.error(path, "give a soil's name, a file, or a table of its parameters")
    if value == FIRM:
        return Source(FIRM, {"kind": "firm"})
    file, name = split_soil_name(value)
    if is_xml(file):
        return read_xml_soil(Path(str(owner.file(value)).removesuffix(value[len(file) :])), name)
    with owner.blamed(*path):
        source = read_document(
            owner.file(value) if library.is_file_name(value) else library.find("soils", value)
        )
    check_format(source, FORMAT)
    return source


def read_layout(source: Source) -> SoilLayout:
    check_format(source, FORMAT)
    with source.blamed():
        own = {key: value for key, value in source.data.items() if key in _LAYOUT_KEYS}
        layout = validate(_LayoutSpec, own, Reading(source))
    soils = [_read_soil(source, _LAYOUT_KEYS)]
    named: dict[str, int] = {}

    def index_of(value: Any, *path: str | int) -> int:
        if repr(value) not in named:
            if len(soils) == limits.SOILS:
                raise source.error(path, f"a ground has at most {limits.SOILS} soils; merge some")
            named[repr(value)] = len(soils)
            soils.append(_read_soil(find_soil(source, path, value)))
        return named[repr(value)]

    polygons = [
        (index_of(region.soil, "regions", i, "soil"), _checked_polygon(source, i, np.array(region.polygon)))
        for i, region in enumerate(layout.regions)
    ]
    classes = {
        _class_number(source, key): index_of(value, "map", "classes", key)
        for key, value in (layout.map.classes if layout.map else {}).items()
    }
    result = SoilLayout(
        soils, source, layout.cell, polygons, layout.map.file if layout.map else None, classes
    )
    if layout.cell and not result.soft_soils:
        raise source.error(("cell",), "all of this ground is firm, so this has no effect; remove it")
    stated = {soil.spec.friction for soil in soils if isinstance(soil.spec, FirmSoil)}
    if own and not result.soft_soils and len(stated) == 1:
        problem = "all of this ground is firm and of one friction, so this has no effect"
        raise source.error(
            (next(iter(own)),), f"{problem}; remove it, or give a region a friction of its own"
        )
    return result


def _read_soil(source: Source, other_keys: tuple[str, ...] = ()) -> NamedSoil:
    data = _parameters(source, other_keys, 0)
    if "cone_index" in data and data.get("kind") not in CONE_KINDS:
        kinds = ", ".join(f'"{kind}"' for kind in CONE_KINDS)
        raise source.error(("cone_index",), f"say what soil it was measured in: set kind to one of {kinds}")
    with source.blamed():
        spec = _read_parameters({"kind": "soft", **data}, Reading(source))
        assert isinstance(spec, SoftSoil | FirmSoil)
    unnamed = spec.kind if isinstance(spec, ConeSoil) else "custom"
    name = source.data.get("base", unnamed) if source.prefix else source.name
    return NamedSoil(split_soil_name(name)[1] or Path(name).stem, spec, replace(source, data=data))


def _parameters(source: Source, other_keys: tuple[str, ...], depth: int) -> Document:
    """Lay a soil's own keys over those of its `base`."""
    for key in _LAYOUT_KEYS:
        if key in source.data and key not in other_keys:
            raise source.error((key,), "only the main soil may have this; move it there")
    own = {key: value for key, value in source.data.items() if key not in ("format", "base", *other_keys)}
    if "base" not in source.data:
        changed = {key: value for key, value in own.items() if (key,) in source.options}
        if "cone_index" in changed and all(key in own for key in FROM_THE_CONE):
            # An option lays its cone index over a whole soil, as a table does over its base.
            return with_cone_index(own, source.name, changed)
        return own
    if depth == limits.NESTING:
        raise source.error(("base",), "these soils are based on each other in a circle; break it")
    base = find_soil(source, ("base",), source.data["base"])
    inherited = _parameters(base, (), depth + 1)
    _read_soil(replace(base, data=inherited))  # so that a fault in the base is blamed on its own file
    if "cone_index" in own and "cone_index" not in inherited:
        return with_cone_index(inherited, base.name, own)
    if "estimated" in inherited:
        inherited["estimated"] = [key for key in inherited["estimated"] if key not in own]
    return {**inherited, **own}


def _checked_polygon(source: Source, index: int, corners: Array) -> Array:
    if np.linalg.matrix_rank(corners - corners[0]) < 2:
        raise source.error(("regions", index, "polygon"), "these corners lie on one line; enclose an area")
    return corners


def _class_number(source: Source, key: str) -> int:
    if not (key.isascii() and key.removeprefix("-").isdigit() and len(key) < 10):
        raise source.error(("map", "classes", key), 'name a class by its whole number, as in 3 = "clay"')
    return int(key)
