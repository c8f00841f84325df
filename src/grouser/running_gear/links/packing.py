"""A routed track as tables for its kernels."""

import math
from typing import Any

import numpy as np

from grouser.contact.probes import Probe
from grouser.contact.soil_tables import MOST_PROBES, QUARTERS
from grouser.contact.solids.ground import Lookout
from grouser.contact.solids.law import Contact
from grouser.files.errors import InputError
from grouser.ground.lanes import lane_of
from grouser.multibody.step_bound import SAFETY
from grouser.numerics.structs import LANES, Array, Table
from grouser.running_gear.links import tables as chain
from grouser.running_gear.links.filter_design import Filter
from grouser.running_gear.links.filtering import filter_joints
from grouser.running_gear.links.wall_contact import find_walls, press_walls
from grouser.running_gear.track.contact_points import firm_shares
from grouser.running_gear.track.design import InstalledTrack, TrackDesign
from grouser.running_gear.track.losses import joint_constants, wheel_constants
from grouser.running_gear.track.routing import TrackPath
from grouser.running_gear.track.spec import ConnectorSpec, ShoeSpec
from grouser.running_gear.track.sprocket import Sprocket, distances_to_pieces
from grouser.running_gear.unit import ModelParts

_GRID_COLUMNS = 160


class PackedTrack:
    def __init__(
        self,
        track: InstalledTrack,
        route: TrackPath,
        site: ModelParts,
        safe_step: float,
        **grip: Any,
    ) -> None:
        tree, ground, conditions = site.tree, site.ground, site.conditions
        design = self.design = track.design
        self.route = route
        self.shear_law = track.shear_law(ground.effects)
        link, count, pad = design.link, route.link_count, design.pad_points()
        if count * len(pad) > MOST_PROBES:
            raise InputError(
                f"the {design.name} track, link.contact_points: with {count} links, give at most "
                f"{MOST_PROBES // count - QUARTERS} points"
            )
        stride = len(link.chords)
        self.links, self.connectors = lay_chain(design, route)
        self.joints = Table(chain.Joint, count)
        self.link_filter = Table(chain.FilterRow, count + 1)
        self.connector_filter = Table(chain.FilterRow, len(self.connectors) + 1)
        self.pins = Table(chain.Pin, count * stride)
        self.footprints = Table(chain.LinkImpulse, count)
        self.wheel_states = Table(chain.WheelState, len(design.wheels))
        self.state = Table(chain.TrackState, take_up=-route.stretch * link.pitch / stride)

        area = link.pitch * link.width
        shares = np.tile(firm_shares(link), count)
        self.probes = Table(Probe, count * len(pad), area=area * shares, lane=lane_of(design.y))
        stiffness, damping = design.spring_damper("ground")
        self.walls_state, self.lookout = Table(chain.WallsState), Table(Lookout)
        wheels = [wheel_constants(track, w) | {"parent": tree.bodies[w.body].parent} for w in design.wheels]
        self.table = Table(
            chain.Track,
            links=self.links,
            joints=self.joints,
            connectors=self.connectors,
            connector_joints=Table(chain.Joint, len(self.connectors)).named("connector_joints"),
            pins=self.pins,
            link=_piece(link.shoe, link.chords[0], link.shoe.pin_height),
            connector=_piece(link.connector or link.shoe, link.pin_spacing, 0.0),
            bushing=Table(chain.Bushing, **joint_constants(track)),
            link_filter=self.link_filter,
            connector_filter=self.connector_filter,
            lag=0.5 if site.filters_joints else 0.0,
            pitch=link.pitch,
            wheel_path=link.shoe.thickness / 2,
            wheel_friction=design.contact.wheel_friction,
            wheels=Table.of(chain.Wheel, wheels),
            wheel_states=self.wheel_states,
            guide=Table(chain.Guide, **design.guide_constants()),
            teeth=_pack_teeth(design, route),
            **grip,
            guard_height=design.guard_height
            - link.shoe.thickness / 2
            - tree.bodies[design.carrier].centre[2],
            guard_stiffness=design.spring_damper("guide")[0],
            guard_damping=design.spring_damper("guide")[1],
            pad=Table(chain.PadPoint, len(pad), offset=pad),
            pad_radius=np.linalg.norm(pad, axis=1).max(),
            patch=ground.new_patch(
                conditions,
                self.probes,
                stiffness / area,
                damping / area,
                design.tread(tree, track.ground_run),
            ),
            walls=_pack_walls(track, count, site, self.walls_state, self.lookout, safe_step),
            shear_law=self.shear_law,
            footprints=self.footprints,
            motions=tree.motions,
            carrier=design.carrier,
            surroundings=tree.surroundings,
            wheel_groups=Table(chain.WheelGroup, math.ceil(count / LANES) * len(design.wheels)),
            pin_pairs=Table(chain.PinPair, count * stride),
            runs=Table(chain.GroundRun, count),
            state=self.state,
        ).named(f"track_{design.name}")

    def set_filter(self, chosen: Filter) -> None:
        """This must be called before the first step."""
        table = Table(
            chain.JointFilter,
            apply=filter_joints if chosen.gains else None,
            passes=len(chosen.gains),
            inertance=chosen.inertances[:3],
            angular_inertance=chosen.inertances[3:],
            **dict(zip(("first_gain", "second_gain"), chosen.gains, strict=False)),
        )
        self.table.lend(filter=table)

    def lowest_point(self) -> float:
        heights = (
            self.links["position"][:, None, 2] + (self.design.pad_points() @ self.links["rotation"])[..., 2]
        )
        return float(heights.min())

    def shift(self, offset: Array) -> None:
        self.links["position"] += offset
        self.connectors["position"] += offset
        self.lookout["reach"] = 0.0


def _pack_walls(
    track: InstalledTrack,
    count: int,
    site: ModelParts,
    state: Table[chain.WallsState],
    lookout: Table[Lookout],
    safe_step: float,
) -> Table[chain.Walls]:
    """A flank's contact takes only the room that the safety factor leaves in the link's step bound."""
    design = track.design
    link, room = design.link, 4 * (1 - SAFETY)
    has_edges = site.ground.features is not None
    return Table(
        chain.Walls,
        find=find_walls if has_edges else None,
        press=press_walls if has_edges else None,
        ground=site.solid_ground,
        lookout=lookout,
        contacts=Table(Contact, count),
        part=site.collisions.part(f"{design.name} track"),
        half_width=link.width / 2,
        mobility=1 / (room * link.shoe.mass),
        turning_mobility=(link.width / 2) ** 2 / (room * min(link.shoe.inertia[0], link.shoe.inertia[2])),
        mass=count * link.mass,
        safe_step=safe_step,
        state=state,
    )


def lay_chain(design: TrackDesign, route: TrackPath) -> tuple[Table[chain.Link], Table[chain.Link]]:
    """Place the links and the connectors on a route's pins."""
    link, ends = design.link, np.roll(route.pins, -1, axis=0)
    stride, connectors = len(link.chords), slice(1, None, 2) if link.connector else slice(0)
    return (
        _lay(route.pins[::stride], ends[::stride], design.y, link.shoe.pin_height),
        _lay(route.pins[connectors], ends[connectors], design.y, 0.0).named("connectors"),
    )


def _lay(rear_pins: Array, front_pins: Array, y: float, pin_height: float) -> Table[chain.Link]:
    x, z = (front_pins - rear_pins).T
    angle = -np.arctan2(z, x)  # about y
    cosine, sine, zero = np.cos(angle), np.sin(angle), np.zeros(len(angle))
    axes = np.array([[cosine, zero, -sine], [zero, zero + 1, zero], [sine, zero, cosine]]).transpose(2, 0, 1)
    middle = np.insert((front_pins + rear_pins) / 2, 1, y, axis=1)
    orientation = np.column_stack([np.cos(angle / 2), zero, np.sin(angle / 2), zero])
    position = middle - pin_height * axes[:, 2]
    return Table(chain.Link, len(angle), position=position, orientation=orientation, rotation=axes)


def _piece(spec: ShoeSpec | ConnectorSpec, length: float, pin_height: float) -> Table[chain.Piece]:
    inverse_inertia = 1 / np.array(spec.inertia)
    return Table(
        chain.Piece,
        mass=spec.mass,
        inverse_inertia=inverse_inertia,
        half_length=length / 2,
        pin_height=pin_height,
    )


def profile_constants(sprocket: Sprocket) -> dict[str, Any]:
    """Give the fields of `Teeth` that hold the outlines."""
    outline = sprocket.outline(range(-1, 2))
    pieces = np.diff(outline, axis=0)
    lengths = np.linalg.norm(pieces, axis=1)
    along = pieces / lengths[:, None]
    segments = Table(
        chain.Segment,
        len(pieces),
        x=outline[:-1, 0],
        z=outline[:-1, 1],
        along_x=along[:, 0],
        along_z=along[:, 1],
        length=lengths,
    )
    x, z, radius = sprocket.beads.T
    beads = Table(chain.Bead, len(radius), x=x, z=z, radius=radius)
    return {"segments": segments, "beads": beads, **_grid_constants(sprocket, outline)}


def _grid_constants(sprocket: Sprocket, outline: Array) -> dict[str, Any]:
    """Lay a grid over a pocket and half of each neighbour, further than a pin can go between two refreshes."""
    reach = sprocket.beads[:, 2].max()
    half_width = 2 * math.pi * sprocket.pitch_radius / sprocket.teeth + sprocket.pin_size
    side = 2 * half_width / _GRID_COLUMNS
    within = outline[np.abs(outline[:, 0]) <= half_width, 1]
    low, high = within.min() - 2 * sprocket.pin_size, within.max() + reach + 2 * side
    xs, zs = np.arange(_GRID_COLUMNS) * side - half_width, np.arange(low, high, side)
    all_angles, all_radii = np.arctan2(*outline.T), np.hypot(*outline.T)
    first, end, is_clear = [], [], []
    for z in zs:
        centres = np.column_stack([xs, np.full(len(xs), z)]) + side / 2
        distances = distances_to_pieces(centres, outline)
        # A centre that has sunk past the surface needs the nearest piece, however far that is.
        is_inside = np.hypot(*centres.T) < np.interp(np.arctan2(*centres.T), all_angles, all_radii)
        limit = np.maximum(reach, (distances.min(axis=1) + 0.71 * side) * is_inside) + 0.71 * side
        is_near = distances <= limit[:, None]
        first.append(is_near.argmax(axis=1))
        end.append((is_near.shape[1] - is_near[:, ::-1].argmax(axis=1)) * is_near.any(axis=1))
        is_clear.append(~is_inside & (distances.min(axis=1) > side))
    cells = Table(
        chain.Cell, len(xs) * len(zs), first=np.ravel(first), end=np.ravel(end), is_clear=np.ravel(is_clear)
    )
    return {
        "cells": cells,
        "columns": len(xs),
        "rows": len(zs),
        "grid_x": xs[0],
        "grid_z": low,
        "cells_per_metre": 1 / side,
    }


def _pack_teeth(design: TrackDesign, route: TrackPath) -> Table[chain.Teeth]:
    sprocket = design.sprocket
    if not sprocket.teeth:
        return Table(chain.Teeth, body=design.wheels[0].body, pitch_radius=sprocket.pitch_radius)
    tip = float(np.hypot(*sprocket.pocket.T).max())
    stiffness, damping = design.tooth_spring_damper()
    return Table(
        chain.Teeth,
        body=design.wheels[0].body,
        count=sprocket.teeth,
        pitch_radius=sprocket.pitch_radius,
        outer_radius=tip + sprocket.pin_size,
        seated_radius=(sprocket.pitch_radius + tip + sprocket.pin_size) / 2,
        wrap_middle=route.wrap_middle,
        stiffness=stiffness,
        damping=damping,
        friction=design.contact.sprocket_friction,
        **profile_constants(sprocket),
    )
