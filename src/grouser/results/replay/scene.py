"""All that is drawn of a filmed run. Its frame is the start frame without the grade, in which the ground is known."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import gaussian_filter1d

from grouser.engine.model import Model
from grouser.numerics.channels import Values
from grouser.numerics.structs import Array
from grouser.recording.film import Film
from grouser.results.amounts import spaced
from grouser.results.replay import meshes
from grouser.results.replay.bodies import DrawnVehicle, top_of_scale
from grouser.results.replay.landscape import (
    GroundMesh,
    grid_spacing,
    ground_colour,
    heights_beside,
    lay_tiles,
    level_turn,
    obstacle_mesh,
)
from grouser.results.replay.lines import evenly, on_ground, path_ribbon, route_ribbon
from grouser.results.storage.arrays import AnyDataset
from grouser.running_gear.track.design import TrackDesign

# From no load to the highest, evenly spaced.
LOAD_COLOURS = ((44, 66, 140), (38, 130, 200), (60, 196, 176), (240, 222, 70), (246, 138, 38), (208, 34, 40))
SUN = (0.35, -0.45, 0.82)  # towards it
_HIGHEST_SHOWN = 99.8  # percentile of the loads, so that one blow does not leave all else blue
_STEADYING = 0.6  # s over which the camera smooths the hull's heave and yaw
_ON_GROUND = 0.95  # the least cosine between a link's z and its carrier's
_ACROSS = np.linspace(-0.4, 0.4, 3)  # widths


@dataclass(frozen=True, eq=False)
class Colouring:
    name: str
    bodies: list[int]
    loads: Array  # (time, body), N

    @property
    def highest(self) -> float:
        """The load at the top of the colour scale, rounded up to two digits."""
        loaded = self.loads[self.loads > 0]
        return top_of_scale(float(np.percentile(loaded, _HIGHEST_SHOWN)) if len(loaded) else 1.0)


@dataclass(frozen=True, eq=False)
class CloseUp:
    """A sprocket and what runs over it. Outlines and offsets are (x, z) in their bodies' axes."""

    title: str
    is_right: bool
    carrier: int  # the body that is seen square on
    sprocket: int
    reach: float
    teeth: Array
    outlines: list[tuple[list[int], Array]]  # bodies, and the outline of each
    pin_bodies: list[int]  # in their order round the loop
    pin_offsets: Array
    pin_radius: float
    pin_forces: Array  # (time, pin), N


class Scene:
    """A point `p` of body i is at `positions[frame, i] + p @ axes[frame, i]`. Body 0 is the hull."""

    def __init__(self, model: Model, film: Film, values: Values, series: AnyDataset) -> None:
        self._values, ground, self.times = values, model.ground, film.times
        turn = level_turn(ground)
        self.to_level = ground.to_level @ turn
        positions, axes = film.positions @ turn, film.axes @ turn
        self.vehicle = vehicle = DrawnVehicle(model, film.loose, positions[0], axes[0])
        travels = np.reshape([self._travel(band) for band in vehicle.bands], (-1, len(self.times)))
        self.positions, self.axes = vehicle.posed(positions, axes, travels)
        self.parts, self.reach = vehicle.parts, vehicle.reach
        self.close_ups: list[CloseUp] = []
        self._steps: list[Array] = []
        for track in model.vehicle.tracks:
            self._add_track(track.design, film)
        frames = np.arange(len(self.times))
        for wheel in model.vehicle.wheels:
            self._add_steps(frames, np.full(len(frames), wheel.tire.body), wheel.tire.spec.width)
        self.colourings = [self._colouring(*item) for item in vehicle.colourings(values).items()]
        self.speeds = self._at_frames("speed")[:, 0]
        self.focus, self.headings = self._follow()

        path = self.positions[:, 0, :2]
        heights = heights_beside(ground, path, self.axes[:, 0, 1, :2])
        self.ground_colour, self.grid = ground_colour(ground), grid_spacing(self.reach)
        ruts = ground.soil.survey() if ground.soil else None
        self.tiles: list[GroundMesh] = lay_tiles(
            heights, evenly(path, self.reach / 2), self.reach, ruts, np.vstack(self._steps)
        )
        self.obstacles = obstacle_mesh(ground, evenly(path, self.reach), self.reach)
        self.rut_depth = max(float(np.percentile(ruts.depth, 95)), 1e-3) if ruts and len(ruts.x) else 1.0
        self.ribbons = path_ribbon(path, heights, self.reach)
        self.has_route = "route_x" in series
        if self.has_route:
            route = on_ground(ground, series["route_x"].values, series["route_y"].values)
            self.ribbons += route_ribbon(route, heights, self.reach)

    def _at_frames(self, channel: str) -> Array:
        time, values = self._values["time"], self._values[channel]
        place = np.interp(self.times, time, np.arange(len(time)))
        before, columns = place.astype(int), values.reshape(len(values), -1)
        after, share = np.minimum(before + 1, len(time) - 1), (place - before)[:, None]
        return np.asarray(
            np.nan_to_num(columns[before] * (1 - share) + columns[after] * share, posinf=0, neginf=0)
        )

    def _travel(self, band: TrackDesign) -> Array:
        speeds = self._at_frames(f"track_speed_{band.name}")[:, 0]
        return np.asarray(cumulative_trapezoid(speeds, self.times, initial=0))

    def _colouring(self, name: str, groups: list[tuple[list[int], str]]) -> Colouring:
        loads = [
            np.broadcast_to(self._at_frames(channel), (len(self.times), len(bodies)))
            for bodies, channel in groups
        ]
        return Colouring(name, [body for bodies, _ in groups for body in bodies], np.hstack(loads))

    def _add_track(self, design: TrackDesign, film: Film) -> None:
        links = self.vehicle.links[design.name]
        if f"{design.name} link" in film.loose and not design.link.is_belt:
            self.close_ups.append(self._close_up(design, links, film.loose[f"{design.name} connector"]))
        frames, low = np.nonzero(
            np.einsum("flk,fk->fl", self.axes[:, links, 2], self.axes[:, design.carrier, 2]) > _ON_GROUND
        )
        self._add_steps(frames, np.array(links)[low], design.link.width)

    def _add_steps(self, frames: Array, bodies: Array, width: float) -> None:
        places, across = self.positions[frames, bodies, :2], self.axes[frames, bodies, 1, :2]
        self._steps += [
            np.column_stack([places + share * width * across, self.times[frames]]) for share in _ACROSS
        ]

    def _close_up(self, design: TrackDesign, links: list[int], connectors: list[int]) -> CloseUp:
        link, sprocket = design.link, design.sprocket
        offsets = [(link.chords[0] / 2, link.shoe.pin_height), (link.pin_spacing / 2, 0.0)][
            : len(link.chords)
        ]
        return CloseUp(
            spaced(design.name),
            design.sign < 0,
            design.carrier,
            design.wheels[0].body,
            sprocket.pitch_radius + link.pitch,
            sprocket.outline(range(sprocket.teeth)),
            [(links, meshes.shoe_outline(link)), (connectors, meshes.connector_outline(link))],
            np.reshape(links + connectors, (-1, len(links))).T.ravel().tolist(),
            np.tile(offsets, (len(links), 1)),
            link.shoe.pin_radius,
            self._at_frames(f"pin_force_{design.name}"),
        )

    def triangles(self, frame: int) -> Array:
        return self.vehicle.triangles(self.positions[frame], self.axes[frame])

    def _follow(self) -> tuple[Array, Array]:
        """At each time, the point to look at and the heading."""
        hull, axes = self.positions[:, 0], self.axes[:, 0]
        focus, ahead = hull + self.vehicle.middle @ axes, axes[:, 0] @ self.to_level.T
        width = _STEADYING * (len(self.times) - 1) / max(self.times[-1], _STEADYING) + 1e-6
        focus[:, 2] = gaussian_filter1d(focus[:, 2], width, mode="nearest")
        headings = gaussian_filter1d(np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])), width, mode="nearest")
        return focus, headings
