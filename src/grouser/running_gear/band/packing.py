"""A band as tables for its kernels. Its springs are no stiffer than its step can carry."""

import math
from functools import partial
from typing import Any

import numpy as np

from grouser.contact.collisions import CollisionLog
from grouser.contact.ground import Ground
from grouser.contact.probes import Conditions
from grouser.contact.rims.pressing import FlankSprings, PackedFlanks
from grouser.contact.shear_distance import ShearLaw
from grouser.contact.soil.packing import Strip
from grouser.contact.soil_tables import ShearSpring
from grouser.ground.lanes import lane_of
from grouser.multibody.packing import PackedTree
from grouser.numerics.spans import PackedLazyTables
from grouser.numerics.structs import Array, Table
from grouser.running_gear.band import tables
from grouser.running_gear.band.design import SPROCKET_SHARE, BandDesign
from grouser.running_gear.band.drag import BandDrag
from grouser.running_gear.band.ground.edge_accounts import find_pending_work
from grouser.running_gear.band.ground.edges import find_edges, join_touches, press_flanks
from grouser.running_gear.band.ground.soil import press_soil_with_band, write_standing_ruts

_SAMPLES_IN_PITCH = 2  # as a link has contact points along it
_SPARE_REACH = 1.1  # for the wheels' travel
# Each of these is stiffness x step^2, or damping x step, over the mass that it moves. Together they stay below 4.
_TIRE, _STRAND, _FRICTION, _FRICTION_DAMPER, _CREEP, _TIRE_DAMPER = 0.9, 0.2, 0.6, 0.4, 0.3, 0.2
_SPROCKET_BEARS, _SPROCKET_DAMPER = 1 / 6, 0.4  # its share of the vehicle's mass, and its damper as above
_FLANK, _FLANK_DAMPER, _FLANK_FRICTION = 0.4, 0.2, 0.3  # the last is a share of the tread's spring and damper
_FLANKS_BEAR = 1.5  # times the mass that a force along the axle moves, shared among a band's wheels
_CRESTS = 40
_MOST_LOADED = tables.LoadedSample.capacity - 8  # samples that go through the soil's law at once
# A world copies the first of these fields of the samples only on firm ground. It never copies the others for a step,
# which writes them before it reads them.
_ON_FIRM_GROUND = ("has_break_point", "before_break_point", "after_break_point")
_WITHIN_STEP = ("z", "lean", "under_slope", "under_wheel", "under_bow")
_CONTACTS = {"idler": "idler", "sprocket": "sprocket"}
_STIFFENING = 3.0  # a tire gets at most this many times as stiff as at rest
_STRAND_DAMPING_RATIO, _SAG_DAMPING_RATIO = 0.3, 0.3
_MOST_COUPLING = 0.2  # the circulation squared, over the band's mass and the carrier's inertia in pitch
_FOOT = 0.2  # of the pitch; fitted to the sinkage of links
_TOUCHDOWN = (
    0.5  # of the pitch: how far a link has come on the ground, on average, while the first wheel is on it
)
_SPAN_SHARE = 0.7  # of the distance between two wheels, over which soil can press on one of them


def _soften_as_belt(design: BandDesign, strands: list[dict[str, float]]) -> float:
    """Give the m/N that the step's softening adds to a belt, which is light, and so is softened far.

    A friction drive's limit depends on how its two strands share a pull, so they keep their proportion.
    """
    own = np.array([design.strand_compliance(spans) for spans in design.strand_spans()])
    factors = np.maximum(1 / (own * [strand["stiffness"] for strand in strands]), 1.0)
    if design.track.sprocket.wheel and design.track.sprocket.wheel.drive == "friction":
        factors[:] = factors.max()
        for strand, compliance in zip(strands, own * factors, strict=True):
            strand["stiffness"] = 1 / compliance
    return float(own @ (factors - 1))


class PackedBand:
    def __init__(
        self,
        design: BandDesign,
        ground_run: tuple[int, int],
        drag: BandDrag,
        idler_give: float,
        step: float,
        tree: PackedTree,
        ground: Ground,
        conditions: Table[Conditions],
        booking: tuple[Table[CollisionLog], int],
        shear_law: Table[ShearLaw],
        tension: float,
    ) -> None:
        """Pack a band. `ground_run` is its rear and front body, and `drag` its internal resistance.

        `idler_give` is the m/N that the loop has gained from a softened tensioner, and must make up for.
        `booking` is the log of collisions, and the band's part in it.
        `tension` is the N that settling will seek, or zero if the file gives the setting.
        """
        self.band, self.design, self.shear_law = design, design.track, shear_law
        self.gravity = ground.surface_gravity  # m/s2
        self._step = step
        self._meets_damping_soil = bool(ground.soil) and ground.effects.soil_damping
        self._tree = tree
        track, link, count = design.track, design.track.link, len(design.wheels)
        bodies = [wheel.body for wheel in design.wheels]
        self.mass = (1 - SPROCKET_SHARE) * design.mass
        self._masses = self._moved_masses()
        self.wheels = Table.of(
            tables.BandWheel, [self._wheel(index) | drag.wheels[index] for index in range(count)]
        )
        strands = [self._strand(spans, idler_give) for spans in design.strand_spans()]
        length = design.length - (_soften_as_belt(design, strands) * tension if link.is_belt else 0.0)
        self.strands = Table.of(tables.Strand, strands)
        self.wheel_states = Table(tables.BandWheelState, count)
        self.touches = Table(tables.Touch, 2 * design.low_count)
        self.state = Table(tables.BandState, is_moved=1)

        origin = np.array([design.centres[[0, design.low_count - 1], 0].mean(), 0.0, self.lowest_point()])
        reach = (
            np.linalg.norm(design.centres - origin, axis=1)
            + (1 + tables.NOSE) * design.radii
            + _FOOT * link.pitch
        )
        half_length = _SPARE_REACH * reach[: design.low_count].max()
        spacing = max(link.pitch / _SAMPLES_IN_PITCH, half_length / (tables.MOST_SAMPLES // 2 - 2))
        sample_count = 2 * math.ceil(half_length / spacing) + 1
        self.vertices = Table(tables.Vertex, 3 * sample_count)
        self.samples = Table(tables.GroundSample, sample_count)
        self.lazy = PackedLazyTables(
            self.vertices, self.touches, *(self.samples[name] for name in _ON_FIRM_GROUND)
        )
        self.passing = PackedLazyTables(*(self.samples[name] for name in _WITHIN_STEP))
        area = link.width * design.lengths[: design.low_count - 1].sum()
        stiffness, damping = _FRICTION * self.mass / step**2, _FRICTION_DAMPER * self.mass / step
        self.friction_spring_damper = (stiffness / design.low_count, damping / design.low_count)
        tire_modulus, tire_damping, most_viscosity = self._tires_on_soil()
        # A belt's tread is broad enough to bear in soil, so its underside there is the tread's mean level.
        tread_share = link.is_belt * track.tip_area / (link.pitch * link.width)
        stiffest_soil = track.spring_damper("ground")[0] / (link.pitch * link.width)
        surface = Strip(link.width, stiffest_soil, link.shoe.grouser_height, *track.digging(tree, ground_run))
        patch = ground.new_patch(conditions, None, stiffness / area, damping / area, surface)
        self.flanks, self.crests = None, Table(tables.Crest, 0)
        at_edges: dict[str, Any] = {}
        if ground.features is not None:
            springs = Table.of(FlankSprings, [self._flank(index) for index in range(design.low_count)])
            self.flanks = PackedFlanks(springs, ground, patch, conditions, float(lane_of(track.y)), booking)
            self.crests = Table(tables.Crest, 2 * _CRESTS)
            at_edges = {"find_edges": find_edges, "join_touches": join_touches, "press_flanks": press_flanks}
            at_edges |= {
                "flanks": self.flanks.table,
                "crests": self.crests,
                "find_pending_work": find_pending_work,
            }
        self.table = Table(
            tables.Band,
            state=self.state,
            wheels=self.wheels,
            wheel_states=self.wheel_states,
            touches=self.touches,
            low_count=design.low_count,
            sprocket=design.sprocket,
            middle=design.middle,
            rear_road_wheel=bodies.index(ground_run[0]),
            front_road_wheel=bodies.index(ground_run[1]),
            sprocket_radius=track.sprocket.mean_radius,
            strands=self.strands,
            strand_states=Table(tables.StrandState, 2),
            length=length,
            joint_count=design.link_count * len(link.chords),
            mass=self.mass,
            circulation=self._circulation(),
            **drag.constants,
            friction_stiffness=self.friction_spring_damper[0],
            friction_damping=self.friction_spring_damper[1],
            offset=origin + np.array([0.0, track.y, 0.0]) - tree.bodies[track.carrier].centre,
            carrier=track.carrier,
            motions=tree.motions,
            surroundings=tree.surroundings,
            patch=patch,
            shear_law=shear_law,
            touchdown=_TOUCHDOWN * link.pitch,
            lane=lane_of(track.y),
            up=ground.up,
            samples=self.samples,
            marks=Table(tables.SampleMark, sample_count),
            loaded=Table(tables.LoadedSample, _MOST_LOADED if ground.soil else 0),
            springs=Table(ShearSpring, _MOST_LOADED if ground.soil else 0),
            vertices=self.vertices,
            firm_tables=self.lazy.table,
            spacing=spacing,
            width=link.width,
            grouser_height=link.shoe.grouser_height * (1 - tread_share),
            foot=_FOOT * link.pitch,
            tire_compliance=1 / tire_modulus,
            tire_damping=tire_damping,
            bridges_ruts=ground.effects.wave_resistance,
            most_viscosity=most_viscosity,
            # On rigid soil a bow would reach its balance in one step.
            bow_damping=tire_modulus * link.width * (8 / 15) * step,
            soil_law=press_soil_with_band if ground.soil else None,
            **at_edges,
        ).named(f"track_{track.name}")
        if ground.soil:
            ground.soil.standing_ruts.append(partial(write_standing_ruts, self.table))

    def leave_ground(self) -> None:
        """Forget the ground and its soil, before the vehicle is set down elsewhere."""
        self.samples.slots[...] = 0.0

    def lowest_point(self) -> float:
        return float((self.band.centres[:, 2] - self.band.radii).min())

    def _circulation(self) -> float:
        """Give the angular momentum for each m/s that the sprocket's inertia lacks, as far as the step can carry it.

        The limit is reached only where the band is about as heavy as the body that carries it.
        """
        band, tree = self.band, self._tree
        missing = band.angular_momentum - SPROCKET_SHARE * band.mass * self.design.sprocket.mean_radius
        pitching = tree.gradients(self.design.carrier, np.zeros(3))[1][:, 1]
        inertia = 1 / float(pitching @ np.linalg.solve(tree.mass_matrix(), pitching))
        return min(missing, math.sqrt(_MOST_COUPLING * self.mass * inertia))

    def _moved_masses(self) -> Array:
        """Find the mass that a force on each wheel moves at least. Wheels on the hull share half of the vehicle."""
        tree, masses = self._tree, []
        mobility = np.linalg.inv(tree.mass_matrix())
        for wheel in self.band.wheels:
            gradient = tree.gradients(wheel.body, tree.motions["position"][wheel.body])[0][:, ::2]
            masses.append(1 / np.linalg.eigvalsh(gradient.T @ mobility @ gradient)[-1])
        shares = np.full(len(masses), 1 / (4 * self.band.low_count))
        shares[self.band.sprocket] = _SPROCKET_BEARS
        return np.asarray(np.minimum(masses, sum(body.mass for body in tree.bodies) * shares))

    def _tire(self, index: int) -> tuple[float, float]:
        """Give a tire's stiffness at rest and its damping. A sprocket gives at its teeth, and hardly rebounds."""
        role, mass = self.band.wheels[index].role, self._masses[index]
        stiffness, damping = self.design.spring_damper(_CONTACTS.get(role, "wheel"))
        stiffness = min(stiffness, _TIRE * mass / self._step**2)
        if role == "sprocket":
            return stiffness, self._dead_damping(index, stiffness)
        return stiffness, min(damping, _TIRE_DAMPER * mass / self._step)

    def most_damping(self, index: int) -> float:
        """Give the N s/m under a wheel with the soil's own. A sprung wheel is too light for more at this step."""
        wheel = self.band.wheels[index]
        is_fixed = self._tree.bodies[wheel.body].parent == self.band.track.carrier
        if self._meets_damping_soil and is_fixed and wheel.role == "road wheel":
            return float(_TIRE_DAMPER * self._masses[index] / self._step)
        return self._tire(index)[1]

    def _dead_damping(self, index: int, stiffness: float) -> float:
        """Give a wheel's critical damping, as far as the step can carry it."""
        mass = self._masses[index]
        return float(min(2 * math.sqrt(stiffness * mass), _SPROCKET_DAMPER * mass / self._step))

    def stiffest_tire(self, index: int) -> float:
        return float(min(_STIFFENING * self._tire(index)[0], _TIRE * self._masses[index] / self._step**2))

    def _flank(self, index: int) -> dict[str, Any]:
        mass, (stiffness, damping) = self._masses[index], self.friction_spring_damper
        tree, body = self._tree, self.band.wheels[index].body
        aside = tree.gradients(body, tree.motions["position"][body] - (0.0, 0.0, self.band.radii[index]))[0][
            :, 1
        ]
        # All wheels of the band may press on a wall at once, and share the mass that a force along the axle moves.
        side_mass = _FLANKS_BEAR / (
            self.band.low_count * (aside @ np.linalg.solve(tree.mass_matrix(), aside))
        )
        mass = min(mass, side_mass)
        return {
            "stiffness": _FLANK * mass / self._step**2,
            "damping": _FLANK_DAMPER * mass / self._step,
            "friction_stiffness": _FLANK_FRICTION * stiffness,
            "friction_damping": _FLANK_FRICTION * damping,
            "side_gain": side_mass / mass,
        }

    def _wheel(self, index: int) -> dict[str, Any]:
        band, wheel = self.band, self.band.wheels[index]
        stiffness, damping = self._tire(index)
        give = 1.5 * self.design.wheel_load / stiffness
        spin_mass = self._tree.bodies[wheel.body].inertia[1, 1] / wheel.radius**2
        creep_mass = min(spin_mass, self.mass / len(band.wheels)) * (wheel.role != "sprocket")
        return {
            "body": wheel.body,
            "radius": band.radii[index],
            "wrap": band.wraps[index],
            "wrap_cosine": math.cos(band.wraps[index]),
            "wrap_sine": math.sin(band.wraps[index]),
            "carried_mass": band.carried_masses[index],
            "hardness": self.design.wheel_load / give**1.5,
            "straight_from": give * (self.stiffest_tire(index) / stiffness) ** 2,
            "damping": damping,
            "edge_damping": max(damping, self._dead_damping(index, stiffness)),
            "rim_radius": wheel.radius,
            "creep_damping": _CREEP * creep_mass / self._step,
        }

    def _strand(self, spans: list[int], idler_give: float) -> dict[str, float]:
        band = self.band
        pulled = self._masses[spans] / np.maximum(np.sin(band.wraps[spans] / 2) ** 2, 1e-6)
        mass = min(self.mass, pulled.min())
        has_idler = any(band.wheels[index].role == "idler" for index in spans[1:])
        compliance = band.strand_compliance(spans) - idler_give * has_idler
        stiffness = 1 / max(compliance, self._step**2 / (_STRAND * mass))
        weight, sag_mass, sag_circulation = band.strand_sag(spans, self.gravity)
        link, load = self.design.link, self.design.wheel_load
        # Short spans would swing faster than the step can follow, when they are slack or very tight.
        sag_mass = max(sag_mass, self._step**2 * (4 * stiffness * link.pitch + 4 * load * band.low_count))
        damping = min(
            2 * _STRAND_DAMPING_RATIO * math.sqrt(stiffness * self.mass), 0.25 * _STRAND * mass / self._step
        )
        return {
            "stiffness": stiffness,
            "damping": damping,
            "weight": weight,
            "sag_mass": sag_mass,
            "sag_circulation": sag_circulation,
            "sag_damping": 2 * _SAG_DAMPING_RATIO * math.sqrt(2 * load * sag_mass),
        }

    def _tires_on_soil(self) -> tuple[float, float, float]:
        """Give the road wheels' stiffness and damping for each m2, in Pa/m and Pa s/m, and what soil may add."""
        band, width = self.band, self.design.link.width
        road = [index for index, wheel in enumerate(band.wheels) if wheel.role == "road wheel"]
        reach = _SPAN_SHARE * band.lengths[: band.low_count - 1].mean()
        modulus = min(
            min(
                self.design.wheel_constants(band.wheels[index])["area_stiffness"],
                self.stiffest_tire(index) / reach,
            )
            for index in road
        )
        damping = min(self._tire(index)[1] for index in road)
        most = min(self.most_damping(index) for index in road)
        return modulus / width, damping / (reach * width), (most - damping) / (reach * width)
