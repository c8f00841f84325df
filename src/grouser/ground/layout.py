"""A ground table laid out round a start: its surface, its overlays, and the plane that the vehicle starts on."""

import functools
import math
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from grouser.files.documents import Document, Source
from grouser.files.errors import InputError, Refusal
from grouser.files.units import to_si
from grouser.ground.asking import top_heights
from grouser.ground.lane_spec import PROFILE_FILE_KEYS
from grouser.ground.lanes import LEVEL_START, bend_with, lane_of
from grouser.ground.obstacles import AnyObstacle, obstacle_name
from grouser.ground.overlays import GroundSpec
from grouser.ground.shapes.composing import pack_layers, pack_placed
from grouser.ground.shapes.query import WHOLE, Shape
from grouser.ground.solids.seating import SeatedSolid, seat_solids, with_solids
from grouser.ground.spec import FlatSpec, LanesSpec, read_shape, with_kind
from grouser.ground.stations import pack_sections
from grouser.ground.terrain.base import Footprint, Site, Start, Terrain
from grouser.ground.terrain.spec import TerrainSpec, can_be_copied
from grouser.numerics.structs import Array, Table

_LEVEL = 1e-6  # m; relief under the start that is smaller is rounding
_STRAIGHT = 1e-6  # m; a route that leaves a line along x by less runs along it
_PLACES_AT_ONCE = 512  # whose tiles are held together

# The starts that were chosen on each open terrain. The search takes seconds, and a terrain may be laid out often.
_CHOSEN: weakref.WeakKeyDictionary[Terrain, dict[str, Start | None]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class GroundLayout:
    site: Site  # with the overlays on it
    datum: float = 0.0  # m, the site's height at the start frame's origin
    slopes: tuple[float, float] = (0.0, 0.0)  # of the plane under the start: ahead, and to the left
    relief: float = 0.0  # m, the most by which the ground under the start leaves that plane
    terrain: Terrain | None = None
    start: Start | None = None
    is_start_chosen: bool = False  # wholly or in part, not by the user
    level_until: float = -math.inf  # m ahead of the start, of irregularities that fade in
    warnings: tuple[str, ...] = ()
    is_flat: bool = False  # a plane with nothing on it
    # Where the start is in the frame of obstacles and soil regions, and its yaw there. Only a route moves it.
    shift: tuple[float, float, float] = (0.0, 0.0, 0.0)
    # The parts of the shape that have a profile for each side: the ground's own, and one that is laid over it.
    own_lanes: Table[Shape] | None = None
    laid_lanes: Table[Shape] | None = None
    obstacles: tuple[AnyObstacle, ...] = ()
    solids: tuple[SeatedSolid, ...] = ()
    bare_site: Site | None = None  # without the solids, and in the frame of the obstacles

    @functools.cached_property
    def tilt(self) -> Array:
        """The rotation from the ground frame, whose z = 0 is the plane under the start, to the start frame."""
        ahead, up = np.array([1, 0, self.slopes[0]]), np.array([-self.slopes[0], -self.slopes[1], 1])
        ahead, up = ahead / np.linalg.norm(ahead), up / np.linalg.norm(up)
        return np.column_stack([ahead, np.cross(up, ahead), up])

    @functools.cached_property
    def shape(self) -> Table[Shape]:
        """The shape in the ground frame."""
        if not any((self.datum, *self.slopes)):
            return self.site.shape
        return pack_placed(self.site.shape, np.array([0, 0, self.datum]), self.tilt)

    def heights(self, places: Array, lanes: Array | float = 0.0, part: int = WHOLE) -> Array:
        """Give the heights at (n, 2) places, all in the start frame; NaN where the ground is not known.

        With `lanes`, they are those that a vehicle's left or right side meets there. `Query` explains that, and `part`.
        """
        return _heights(self.site, places, lanes, part) - self.datum

    def from_unmoved(self, places: Array) -> Array:
        """Carry (n, 2) places from the frame of obstacles and soil regions into the start frame."""
        *origin, yaw = self.shift
        cosine, sine = math.cos(yaw), math.sin(yaw)
        return np.asarray((places - origin) @ np.array([[cosine, -sine], [sine, cosine]]))

    def solids_near(self, places: Array, radius: float) -> list[SeatedSolid]:
        """List, in the start frame, the solids that may come within `radius` of any of (n, 2) places."""
        near = []
        for solid in self.solids:
            plan = self.from_unmoved(solid.triangles[..., :2])
            low, high = plan.min(axis=(0, 1)) - radius, plan.max(axis=(0, 1)) + radius
            if ((low <= places) & (places <= high)).all(axis=1).any():
                triangles = np.dstack([plan, solid.triangles[..., 2] - self.datum])
                near.append(replace(solid, triangles=triangles, bottom=solid.bottom - self.datum))
        return near

    def name_of(self, obstacle: int) -> str:
        """Name what a query or a feature has met, by its `obstacle`."""
        if obstacle > len(self.obstacles):
            solid = next(solid for solid in self.solids if solid.number == obstacle)
            kind, (x, y) = dict(self.obstacles[solid.entry])["kind"], solid.foot
            return f"obstacle {solid.entry + 1} (the {kind} of its field at x {x:.2f} m, y {y:.2f} m)"
        return obstacle_name(self.obstacles, obstacle - 1) if obstacle else "the ground"

    def start_keys(self) -> dict[str, Any]:
        """Give the keys of a ground table that repeat this start."""
        if self.start is None:
            return {}
        return {"start": list(self.start.place), "heading": f"{math.degrees(self.start.heading):.10g} deg"}

    def start_text(self) -> str:
        assert self.terrain and self.start
        place, heading = self.terrain.place_text(np.array(self.start.place)), self.start_keys()["heading"]
        return f"{place}, heading {heading} {self.terrain.heading_sense}"

    def why_unknown(self, place: Array) -> str:
        """Say why a place of the start frame has no height."""
        if self.terrain is None:
            return "the end of the profile"
        if self.laid_lanes is not None:
            x, y, yaw = self.shift
            unmoved = complex(x, y) + complex(*place[:2]) * np.exp(1j * yaw)
            if np.isnan(top_heights(self.laid_lanes, np.array([[unmoved.real, unmoved.imag]]))[0]):
                return "the end of the profile"
        in_file = self.site.to_file(place[None])[0]
        # Within the rim of the data, the last posts have been passed though their pixels have not.
        around = self.site.to_file(place + self.terrain.rim * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]))
        is_void = all(self.terrain.holds(corner) for corner in around)
        return f"{'a void' if is_void else 'the edge of the data'} at {self.terrain.place_text(in_file)}"


def lay_out(source: Source, footprint: Footprint) -> GroundLayout:
    """Lay out a ground table. What it leaves open of the start is chosen to suit the footprint."""
    spec = read_shape(source)
    with source.blamed():
        terrain = spec.open() if isinstance(spec, TerrainSpec) else None
        return lay_out_opened(spec, terrain, footprint)


def lay_out_opened(spec: GroundSpec, terrain: Terrain | None, footprint: Footprint) -> GroundLayout:
    overlays, start, is_chosen = spec.pack_overlays(), None, False
    own_lanes = laid_lanes = None
    warnings: list[str] = []
    if spec.profile:
        laid_lanes, warnings = spec.profile.pack(), spec.profile.warnings()
        overlays.append(laid_lanes)
    if isinstance(spec, TerrainSpec):
        assert terrain is not None
        start, is_chosen = _start(spec, terrain, footprint), None in (spec.start, spec.heading)
        site = terrain.site(start)
    elif isinstance(spec, FlatSpec):
        if not (overlays or spec.obstacles):
            return GroundLayout(Site(spec.pack()), is_flat=True)
        site = Site(overlays.pop() if overlays else spec.pack())
    else:
        assert isinstance(spec, LanesSpec)
        own_lanes, warnings = spec.pack(), spec.warnings() + warnings
        site = Site(own_lanes)
        if not (overlays or spec.obstacles):
            return GroundLayout(site, level_until=LEVEL_START, warnings=tuple(warnings), own_lanes=own_lanes)
    site = replace(site, shape=functools.reduce(pack_layers, overlays, site.shape))
    layout = GroundLayout(
        site,
        terrain=terrain,
        start=start,
        is_start_chosen=is_chosen,
        warnings=tuple(warnings),
        own_lanes=own_lanes,
        laid_lanes=laid_lanes,
        obstacles=spec.obstacles,
        bare_site=site,
    )
    return _fitted(_seated(layout), footprint)


def _seated(layout: GroundLayout) -> GroundLayout:
    """Stand the solid obstacles on the ground as it is now."""
    bare = layout.bare_site
    if bare is None or not (
        solids := seat_solids(layout.obstacles, lambda places: _heights(bare, places, 0.0))
    ):
        return layout
    site = replace(bare, shape=with_solids(bare.shape, solids))
    x, y, yaw = layout.shift
    return replace(
        layout, solids=solids, site=site.seen_from(np.array([x, y]), yaw) if any(layout.shift) else site
    )


def along_route(layout: GroundLayout, places: Array, footprint: Footprint) -> GroundLayout:
    """Bend the ground's profiles with a route through these places, which are x + iy in the start frame.

    A ground's own profile goes on from where the route starts on it. One that is laid over it begins with the route.
    """
    x, y, yaw = layout.shift
    line = x + 1j * y + places * np.exp(1j * yaw)
    is_along_x = np.ptp(line.imag) < _STRAIGHT and (np.diff(line.real) > 0).all()
    is_bent = False
    for lanes, first_station in ((layout.own_lanes, x), (layout.laid_lanes, 0.0)):
        if lanes is not None and not (is_along_x and first_station == x):
            bend_with(lanes, pack_sections(line, first_station))
            is_bent = True
    return _fitted(_seated(layout), footprint) if is_bent else layout


def moved(layout: GroundLayout, origin: Array, yaw: float, footprint: Footprint) -> GroundLayout:
    """Give the same ground, with the start at `origin` of the present start frame and turned by `yaw`."""
    if not (origin.any() or yaw):
        return layout
    layout = replace(layout, shift=(origin[0], origin[1], yaw), level_until=-math.inf)
    if layout.is_flat:  # a plane looks the same from everywhere
        return replace(layout, site=replace(layout.site.seen_from(origin, yaw), shape=layout.site.shape))
    return _fitted(replace(layout, site=layout.site.seen_from(origin, yaw)), footprint)


def resolved_table(source: Source, layout: GroundLayout) -> tuple[Document, dict[str, Path]]:
    """Give the ground table that repeats `layout`, and those of its files that may be copied to go with it."""
    table = with_kind(source).data | layout.start_keys()
    # The scenario itself holds the soil and the route.
    table = {key: value for key, value in table.items() if key not in ("soil", "routes")}
    if layout.terrain is None or can_be_copied(source.files.values()):
        return table, source.files

    def found(name: str) -> str:
        return str(source.files[name].absolute())

    names, profile = table["file"], table.get("profile")
    table["file"] = found(names) if isinstance(names, str) else [found(name) for name in names]
    if isinstance(profile, str):
        table["profile"] = found(profile)
    elif profile:
        table["profile"] = profile | {key: found(profile[key]) for key in PROFILE_FILE_KEYS if key in profile}
    return table, {}


def check_place(terrain: Terrain, place: Array) -> None:
    if not terrain.holds(place):
        remedy = f"{terrain.name} covers {terrain.extent_text()}"
        if terrain.holds(place[::-1]):
            remedy += f"; give {terrain.axes[0]} first"
        raise Refusal(f"{terrain.place_text(place)} is outside the data; {remedy}")
    if np.isnan(terrain.heights(place[None])[0]):
        remedy = ', or set voids = "fill"' if terrain.can_fill else ""
        raise Refusal(
            f"{terrain.name} has a void at {terrain.place_text(place)}; choose another place{remedy}"
        )


def _start(spec: TerrainSpec, terrain: Terrain, footprint: Footprint) -> Start:
    place, heading = spec.start_in(terrain.unit), spec.heading
    if place is not None:
        try:
            check_place(terrain, place)
        except Refusal as refusal:
            raise Refusal(refusal.problem, ("start",)) from None
    if place is None or heading is None:
        known, asked = _CHOSEN.setdefault(terrain, {}), repr((footprint, spec.start, heading))
        if asked not in known:
            known[asked] = terrain.choose_start(footprint, place, heading)
        chosen = known[asked]
        if chosen is None and place is None:
            raise InputError(
                f"{terrain.name}: it covers {terrain.extent_text()}, and has no room on its data for a vehicle of "
                f"{footprint.behind + footprint.ahead:.1f} m by {2 * footprint.aside:.1f} m; check its unit, or "
                "give a larger terrain or a smaller vehicle"
            )
        if place is None:
            assert chosen is not None
            place = np.round(chosen.place, 7 if terrain.unit == "deg" else 2) + 0.0
        if heading is None:
            heading = math.radians(round(math.degrees(chosen.heading), 3) % 360) if chosen else 0.0
    # As a scenario will write it, so that running that repeats every bit.
    return Start((float(place[0]), float(place[1])), to_si(f"{math.degrees(heading):.10g} deg", "rad"))


def _fitted(layout: GroundLayout, footprint: Footprint) -> GroundLayout:
    places = footprint.samples()
    heights = _heights(layout.site, places, lane_of(places[:, 1]))
    if np.isnan(heights).any():
        place = places[np.isnan(heights)][0]
        can_fill = layout.terrain is not None and layout.terrain.can_fill
        problem = f"the vehicle would stand over {layout.why_unknown(place)}"
        remedy = ', or set voids = "fill"' if can_fill and "void" in problem else ""
        raise Refusal(f"{problem}; start elsewhere{remedy}", ("start",))
    terms = np.column_stack([places, np.ones(len(places))])
    plane: Array = np.linalg.lstsq(terms, heights)[0].round(9)
    relief = float(np.abs(heights - terms @ plane).max())
    along, aside, datum = plane.tolist()
    return replace(layout, datum=datum, slopes=(along, aside), relief=relief if relief > _LEVEL else 0.0)


def _heights(site: Site, places: Array, lanes: Array | float, part: int = WHOLE) -> Array:
    heights, lanes = np.empty(len(places)), np.broadcast_to(lanes, len(places))
    for first in range(0, len(places), _PLACES_AT_ONCE):
        some = places[first : first + _PLACES_AT_ONCE]
        site.load_near(some, 1e-6)
        heights[first : first + len(some)] = top_heights(
            site.shape, some, lanes[first : first + len(some)], part
        )
    return heights
