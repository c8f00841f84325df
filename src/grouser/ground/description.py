"""A ground as `grouser ground` tells of it: its facts, its picture, and its height at a place."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.files.cautions import warn
from grouser.files.documents import Source
from grouser.files.errors import InputError, Refusal
from grouser.files.specs import Spec
from grouser.ground.asking import top_heights
from grouser.ground.layout import GroundLayout, check_place, lay_out_opened
from grouser.ground.obstacles import lying_across
from grouser.ground.overlays import GroundSpec
from grouser.ground.solids.seating import SeatedSolid
from grouser.ground.spec import HarmonicSpec, ProfileSpec, read_shape
from grouser.ground.terrain.base import Footprint, Picture, Terrain
from grouser.ground.terrain.spec import TerrainSpec
from grouser.numerics.structs import Array

_FOOTPRINT = Footprint()  # with no vehicle at hand, one of middling size stands in
_TRACK_OFFSET = 1.0  # m to each side, where the sections are drawn
_SECTION_POINTS = 4001
_SECTION_LENGTH = 100.0  # m, unless the ground suggests another


@dataclass(frozen=True)
class Description:
    facts: dict[str, Any]  # plain values in SI
    sections: Array  # rows of distance from the start, and the height under the left and the right track
    picture: Picture | None = None
    line: Array | None = None  # of the sections, on the picture
    solids: tuple[SeatedSolid, ...] = ()  # in the start frame


def describe_ground(source: Source) -> Description:
    spec = read_shape(source)
    terrain = spec.open() if isinstance(spec, TerrainSpec) else None
    facts: dict[str, Any] = {"format": 1, "kind": dict(spec)["kind"]}
    if terrain:
        facts |= {"file": terrain.name, **terrain.facts(), "unit": terrain.unit}
        facts["extent"] = dict(zip(terrain.axes, terrain.extent().T.tolist(), strict=True))
    elif isinstance(spec, ProfileSpec):
        facts |= _profile_facts(spec)
    elif isinstance(spec, HarmonicSpec):
        facts |= {"amplitude": spec.amplitude, "wavelength": spec.wavelength, "right_shift": spec.right_shift}
    if spec.roughness:
        facts["roughness"] = spec.roughness.model_dump(include={"iso_class", "seed"}, exclude_none=True)
        if path := spec.roughness.spectrum:
            facts["roughness"] |= {"spectrum": str(path), "rms_height": spec.roughness.lines().rms_height}
    if spec.obstacles:
        facts["obstacles"] = [
            {"kind": dict(obstacle)["kind"], **dict(obstacle)} for obstacle in spec.obstacles
        ]
    if spec.routes:
        facts["routes"] = list(spec.routes)
    picture = terrain.picture() if terrain else None
    try:
        with source.blamed():
            layout = lay_out_opened(spec, terrain, _FOOTPRINT)
    except InputError:
        if not isinstance(spec, TerrainSpec) or spec.start is not None or _has_room(spec, terrain):
            raise
        return Description(_plain(facts), np.empty((0, 3)), picture)  # too small for the stand-in
    for warning in layout.warnings:
        warn(warning)
    sections = _sections(spec, layout)
    solids = tuple(layout.solids_near(np.zeros((1, 2)), math.inf))
    if terrain is None:
        return Description(_plain(facts), sections, solids=solids)
    facts |= {"start": layout.start_keys()["start"], "heading": layout.start.heading if layout.start else 0}
    facts["start_text"] = (
        layout.start_text() + " (a run chooses to suit its vehicle)" * layout.is_start_chosen
    )
    line = terrain.on_picture(layout.site.to_file(sections[::40, :1] * (1, 0)))
    return Description(_plain(facts), sections, picture, line, solids)


def _has_room(spec: GroundSpec, terrain: Terrain | None) -> bool:
    """Tell whether the ground can be laid out without its obstacles, so that a fault must be theirs."""
    try:
        lay_out_opened(spec.model_copy(update={"obstacles": ()}), terrain, _FOOTPRINT)
    except (InputError, Refusal):
        return False
    return True


def describe_place(source: Source, place: Array) -> dict[str, Any]:
    """The ground at a place, with its height in the file's own datum and the overlays added.

    A place that is off the data raises a `Refusal`.
    """
    spec = read_shape(source)
    terrain = spec.open() if isinstance(spec, TerrainSpec) else None
    answer: dict[str, Any] = dict(zip(terrain.axes if terrain else "xy", place, strict=True))
    if terrain:
        check_place(terrain, place)
        answer |= {"height": terrain.heights(place[None])[0], **terrain.details_at(place)}
        if getattr(spec, "voids", None) == "fill":
            answer["is_filled"] = terrain.is_filled(place[None])[0]
    elif isinstance(spec, ProfileSpec):
        distance, height = spec.read()[int(place[1] < 0)].T
        if not distance[0] <= place[0] <= distance[-1]:
            raise Refusal(
                f"x {place[0]:g} is outside the profile, which runs from {distance[0]:g} to {distance[-1]:g} m"
            )
        answer["height"] = np.interp(place[0], distance, height)
    else:
        bare = spec.model_copy(update={"roughness": None, "obstacles": ()})
        answer["height"] = lay_out_opened(bare, None, _FOOTPRINT).heights(place[None])[0]
    if spec.roughness or spec.obstacles:
        with source.blamed():
            answer["height"] += _overlay_height(spec, terrain, place)
    answer["height"] = round(answer["height"], 9) + 0.0
    return _plain(answer)  # type: ignore[no-any-return]


def _overlay_height(spec: GroundSpec, terrain: Terrain | None, place: Array) -> float:
    """Give the height that roughness and obstacles add at a place of the ground's file."""
    layout = lay_out_opened(spec, terrain, _FOOTPRINT)
    if terrain:
        place = layout.site.from_file(place[None])[0]
    elif isinstance(spec, ProfileSpec):
        place = place - (max(profile[0, 0] for profile in spec.read()), 0.0)
    height = sum(top_heights(overlay, place[None])[0] for overlay in spec.pack_overlays())
    if layout.solids and layout.bare_site:
        with_solids = layout.heights(place[None])[0] + layout.datum
        height += np.nan_to_num(with_solids - top_heights(layout.bare_site.shape, place[None])[0])
    return float(height)


def _profile_facts(spec: ProfileSpec) -> dict[str, Any]:
    left, right = spec.read()
    heights = np.append(left[:, 1], right[:, 1])
    return {
        "file": " and ".join(str(path) for path in (spec.file, spec.left, spec.right) if path),
        "points": max(len(left), len(right)),
        "lowest": heights.min(),
        "highest": heights.max(),
        "unit": "m",
        "extent": {"x": [max(left[0, 0], right[0, 0]), min(left[-1, 0], right[-1, 0])]},
    }


def _sections(spec: GroundSpec, layout: GroundLayout) -> Array:
    length = _SECTION_LENGTH
    if isinstance(spec, HarmonicSpec):
        length = 15 + 6 * spec.wavelength
    elif isinstance(spec, ProfileSpec):
        length = min(np.ptp(profile[:, 0]) for profile in spec.read())
    elif layout.terrain:
        ahead = np.arange(1.0, 10 * _SECTION_LENGTH + 1)
        is_unknown = np.isnan(layout.heights(np.outer(ahead, (1, 0))))
        length = ahead[is_unknown.argmax() if is_unknown.any() else -1]
    if spec.obstacles:
        ends = [obstacle.at + obstacle.outline()[-1][0] for obstacle in lying_across(spec.obstacles).values()]
        last = max(ends + [solid.triangles[..., 0].max() for solid in layout.solids])
        length = max(1.2 * last + 5, 10.0)
    x = np.linspace(0, length, _SECTION_POINTS)
    sides = (np.column_stack([x, np.full(len(x), y)]) for y in (_TRACK_OFFSET, -_TRACK_OFFSET))
    return np.column_stack([x, *(layout.heights(places) for places in sides)])


def _plain(value: Any) -> Any:
    """The value in the types that JSON can hold."""
    if isinstance(value, dict | Spec):
        return {key: _plain(item) for key, item in dict(value).items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
