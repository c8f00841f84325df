"""What a vehicle needs to collide with others: its solids, and the stage that applies their impulses."""

from collections.abc import Iterator

import numpy as np

from grouser.contact.collisions import CollisionState
from grouser.contact.solids.packing import Solid, SolidPart, pack_solids, wheel_solid
from grouser.contact.solids.shape import convex_pieces
from grouser.engine.energy import TURNOVER, total_channels
from grouser.engine.model import Model
from grouser.multibody.tree import Motion
from grouser.numerics.channels import Channel
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.structs import Constants, Rows, State, Table
from grouser.numerics.values import Vec
from grouser.numerics.vectors import ZERO, dot
from grouser.running_gear.track.design import TrackDesign
from grouser.vehicle.hull_box import hull_box
from grouser.vehicle.solids import shape_solids
from grouser.vehicle.vehicle import Vehicle

EXCHANGE_INTERVAL = 1e-3  # s of the world's time, between two exchanges of impulses
_TRACK_SIDES = 12  # of the polygon that stands for a wheel in a track's outline
_THINNEST_BOX = 0.05  # of its longest side
_CRUSHED = 0.25  # of a vehicle's middle dimension


class SolidImpulse(State, name="impulses"):
    """What other vehicles have given one solid. Moments are about the centre of its body."""

    waiting: Vec  # N s, that the vehicle's steps have yet to apply
    waiting_moment: Vec
    applied: Vec  # in the last step, until its work has been booked
    applied_moment: Vec


class ColliderState(State, name="state"):
    time_left: float  # s, over which the waiting impulses are spread
    waiting_load: float  # N s, the normal parts of those impulses, for `collision_force`
    has_applied: int
    work: float  # J, that other vehicles have done on this one
    turnover: float  # J, the same without its sign, step by step
    deepest: float  # m, the furthest that it has been pressed into another
    deepest_in: int  # that vehicle


class ColliderTables(Constants, name="collider"):
    solids: Rows[Solid]
    motions: Rows[Motion]
    impulses: Rows[SolidImpulse]
    state: ColliderState
    log: CollisionState


@kernel
def step_collider(collider: ColliderTables, step: float) -> None:
    state = collider.state
    _book_applied(collider)
    if state.time_left <= 0.0:
        return
    share = min(1.0, step / state.time_left)
    state.time_left -= step
    collider.log.load_integral += state.waiting_load * share
    state.waiting_load *= 1.0 - share
    for index in range(len(collider.solids)):
        impulse, motion = collider.impulses[index], collider.motions[collider.solids[index].body]
        impulse.applied, impulse.applied_moment = impulse.waiting * share, impulse.waiting_moment * share
        impulse.waiting -= impulse.applied
        impulse.waiting_moment -= impulse.applied_moment
        motion.force += impulse.applied * (1.0 / step)
        motion.moment += impulse.applied_moment * (1.0 / step)
        _book_half(state, impulse, motion)
    state.has_applied = 1


@kernel
def refresh_collider(collider: ColliderTables, horizon: float) -> None:
    _book_applied(collider)


@inline
def _book_half(state: ColliderState, impulse: SolidImpulse, motion: Motion) -> None:
    """An impulse does its work at the mean of the velocities before and after it, so each of them books half."""
    work = 0.5 * (dot(impulse.applied, motion.velocity) + dot(impulse.applied_moment, motion.spin))
    state.work += work
    state.turnover += abs(work)


@inline
def _book_applied(collider: ColliderTables) -> None:
    if collider.state.has_applied:
        collider.state.has_applied = 0
        for index in range(len(collider.solids)):
            impulse = collider.impulses[index]
            _book_half(collider.state, impulse, collider.motions[collider.solids[index].body])
            impulse.applied = impulse.applied_moment = ZERO


class Collider:
    """The equipment of every vehicle in a world with collisions."""

    def __init__(self, model: Model) -> None:
        parts = _solid_parts(model.vehicle)
        numbers = [model.collisions.part(part.name) for part in parts]
        self.solids = pack_solids(parts, numbers, model.tree, model.room)
        self.impulses, self.state = Table(SolidImpulse, len(parts)), Table(ColliderState)
        self.size = float(np.median(np.ptp(np.vstack([part.prism.corners for part in parts]), axis=0)))  # m
        tables = Table(
            ColliderTables,
            solids=self.solids,
            motions=model.tree.motions,
            impulses=self.impulses,
            state=self.state,
            log=model.collisions.state,
        )
        self.stage = {"step": step_collider, "refresh": refresh_collider, "data": tables}

    def channels(self) -> Iterator[Channel]:
        yield from total_channels("collision_work", "net work of other vehicles", [self.state["work"]])
        yield from total_channels(TURNOVER, "", [self.state["turnover"]])

    def warnings(self) -> list[str]:
        depth, other = self.state.item("deepest"), self.state.item("deepest_in")
        if depth <= _CRUSHED * self.size:
            return []
        return [
            f"The vehicle was pressed {depth:.2g} m into vehicle {other}. A real one would be crushed, so what "
            "follows is not to be trusted."
        ]


def collider_of(model: Model) -> Collider:
    return next(part for part in model.equipment if isinstance(part, Collider))


def _solid_parts(vehicle: Vehicle) -> list[SolidPart]:
    """List the solids. The first is on the hull."""
    parts = shape_solids(vehicle)
    if not any(part.body == 0 for part in parts):
        parts.append(box_solid(vehicle))
    parts += [track_solid(vehicle, track.design) for track in vehicle.tracks]
    for wheel in vehicle.wheels:
        tire = wheel.tire
        parts.append(wheel_solid(tire.name, tire.body, wheel.centre, tire.spec.radius, tire.spec.width))
    return sorted(parts, key=lambda part: part.body != 0)


def box_solid(vehicle: Vehicle) -> SolidPart:
    low, high = hull_box(vehicle)
    size = np.maximum(high - low, _THINNEST_BOX * np.max(high - low))
    corners = np.array([(x, y, z) for y in (0, 1) for x, z in ((0, 0), (1, 0), (1, 1), (0, 1))])
    (prism,) = convex_pieces((low + high - size) / 2 + corners * size)
    return SolidPart(vehicle.assembly.bodies[0].name, 0, prism)


def track_solid(vehicle: Vehicle, track: TrackDesign) -> SolidPart:
    """Wrap one prism round a track as it is drawn. It is fixed to the body that carries the track."""
    from scipy.spatial import ConvexHull  # slow to import, and only collisions need it

    angles = np.linspace(0.0, 2 * np.pi, _TRACK_SIDES, endpoint=False)
    circle, thickness = np.column_stack([np.cos(angles), np.sin(angles)]), track.link.shoe.thickness
    rims = [
        vehicle.assembly.bodies[wheel.body].centre[[0, 2]]
        + circle * (wheel.radius + (thickness / 2 if wheel.role == "sprocket" else thickness))
        for wheel in track.wheels
    ]
    points = np.vstack(rims)
    outline = points[ConvexHull(points).vertices]
    ends = [np.insert(outline, 1, track.y + side * track.link.width / 2, axis=1) for side in (-1, 1)]
    (prism,) = convex_pieces(np.vstack(ends))
    return SolidPart(f"{track.name} track", track.carrier, prism)
