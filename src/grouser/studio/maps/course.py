"""A scenario's ground, soil and route, laid out as a run lays them out.

Unlike a run, this goes on past what is refused, so that the map still shows the part that has to be mended.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from grouser.engine.setup import Request, read_setup, read_soil
from grouser.files.documents import Source
from grouser.files.errors import InputError, Refusal
from grouser.files.stamps import Stamps, stamps_of
from grouser.files.text import noting_reads
from grouser.ground.lanes import pack_flat
from grouser.ground.layout import GroundLayout, lay_out
from grouser.ground.overlays import GroundSpec
from grouser.ground.routes.placing import Route, is_laid_from_start, lay_out_route, point_places
from grouser.ground.routes.spec import RouteSpec, find_route, read_route
from grouser.ground.routes.waypoints import Waypoints
from grouser.ground.soil.reading import SoilLayout
from grouser.ground.spec import describe_shape, read_shape
from grouser.ground.terrain.base import Footprint, Site, Start, Terrain
from grouser.ground.terrain.spec import TerrainSpec
from grouser.numerics.structs import Array
from grouser.scenario.scenario import request_of
from grouser.studio.maps.frames import FrameOnMap, MapFrame, angle_of
from grouser.vehicle.footprint import footprint_of


@dataclass(frozen=True, eq=False)
class GivenRoute:
    """A route's points, whether or not a line can join them."""

    source: Source
    name: str
    spec: RouteSpec
    points: Waypoints
    places: Array  # as `point_places` gives them
    is_relative: bool


@dataclass(frozen=True, eq=False)
class LaidCourse:
    source: Source  # the scenario as it is written
    request: Request
    footprint: Footprint
    shape: Source  # the ground's table
    spec: GroundSpec
    frame: MapFrame
    start: FrameOnMap
    anchor: FrameOnMap  # the frame of obstacles, roughness and soil regions
    layout: GroundLayout | None
    soils: SoilLayout | None
    given: GivenRoute | None
    route: Route | None
    problems: list[str]
    stamps: Stamps = field(default_factory=dict)  # of the data files that it was read from

    @property
    def terrain(self) -> Terrain | None:
        return self.frame.terrain

    @property
    def is_placed_by_route(self) -> bool:
        return self.given is not None and not self.given.is_relative

    @property
    def route_points(self) -> Array:
        """The route's points on the map."""
        if self.given is None:
            return np.empty((0, 2))
        return (self.start.to_map if self.given.is_relative else self.frame.from_file)(self.given.places)


def footprint_in(request: Request) -> Footprint:
    """Measure a scenario's vehicle. One of middling size stands in for one that is refused."""
    source = request.source
    alone = replace(source, data={"vehicle": source.data.get("vehicle")})
    nested = tuple(override for override in request.nested if override.path[0] == "vehicle")
    try:
        return footprint_of(read_setup(Request(alone, nested)).vehicle)
    except InputError:
        return Footprint()


def read_course(source: Source, footprint: Footprint) -> LaidCourse:
    """Raise an `InputError` only if the ground's own table or file is refused."""
    with noting_reads() as files:
        course = _laid_out(source, footprint)
    if course.soils and course.soils.map_file:
        files.add(course.soils.map_file)
    return replace(course, stamps=stamps_of(path for path in files if path.suffix != ".toml"))


def _laid_out(source: Source, footprint: Footprint) -> LaidCourse:
    request = request_of(source, [])
    shape = request.finished("ground", describe_shape(request.source))
    spec = read_shape(shape)
    with shape.blamed():
        terrain = spec.open() if isinstance(spec, TerrainSpec) else None
    problems: list[str] = []
    soils = given = route = layout = None
    with _noting(problems):
        soils = read_soil(request, shape)
    if request.source.data.get("trial") == "route":
        with _noting(problems):
            given = given_route(request, shape, terrain)
            has_regions = bool(soils and soils.polygons)
            layout, route = lay_out_route(shape, given.source, given.name, footprint, has_regions)
    # A route that is refused leaves no start, and one that was chosen in its place would be neither used nor shown.
    needs_no_start = terrain and given and not given.is_relative and "start" not in shape.data
    if layout is None and not needs_no_start:
        with _noting(problems):
            layout = lay_out(shape, footprint)
    frame = MapFrame(terrain)
    site = layout.site if layout else _site_as_given(spec, terrain)
    if layout is None and terrain and given and needs_no_start:
        first, second = frame.from_file(given.places[:2])
        site = terrain.site(frame.start_at(first, angle_of(second - first)))
    start = frame.frame_of(site)
    x, y, yaw = layout.shift if layout else (0.0, 0.0, 0.0)
    anchor = start.shifted((x, y), yaw)
    return LaidCourse(
        source, request, footprint, shape, spec, frame, start, anchor, layout, soils, given, route, problems
    )


def given_route(request: Request, shape: Source, terrain: Terrain | None) -> GivenRoute:
    described, name = find_route(request.source, shape)
    source = request.finished("route", described)
    spec, points = read_route(source)
    places = point_places(spec, points, source, terrain)
    return GivenRoute(source, name, spec, points, places, is_laid_from_start(spec, terrain is not None))


def _site_as_given(spec: GroundSpec, terrain: Terrain | None) -> Site:
    """Give the site of a start on which the vehicle or an obstacle cannot stand."""
    if terrain is None or not isinstance(spec, TerrainSpec):
        return Site(pack_flat())
    place = None
    with contextlib.suppress(Refusal):
        place = spec.start_in(terrain.unit)
    a, b = terrain.extent().mean(axis=0) if place is None else place
    return terrain.site(Start((a, b), spec.heading or 0.0))


@contextlib.contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.append(str(error))
