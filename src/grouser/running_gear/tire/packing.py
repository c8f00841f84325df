"""A tire on its wheel as the tables that its kernels use."""

from functools import partial
from typing import Any

import numpy as np

from grouser.contact.collisions import Collisions
from grouser.contact.ground import Ground
from grouser.contact.probes import Conditions
from grouser.contact.profile import ProfileProbe
from grouser.contact.rims.pressing import FlankSprings, PackedFlanks
from grouser.contact.soil.packing import Strip
from grouser.ground.lanes import lane_of
from grouser.ground.soil.spec import SoftSoil
from grouser.multibody.packing import PackedTree
from grouser.numerics.constants import GRAVITY
from grouser.numerics.curves import pack_curve
from grouser.numerics.structs import Table
from grouser.running_gear.tire import tables
from grouser.running_gear.tire.contact import PROFILE_SAMPLES
from grouser.running_gear.tire.design import MOST_SOIL_DAMPING, TireDesign
from grouser.running_gear.tire.edges import SLICES, meet_edges
from grouser.running_gear.tire.soil.lugs import Lugs
from grouser.running_gear.tire.soil.on_soil import press_soil_with_tire
from grouser.running_gear.tire.soil.trail import write_standing_rut
from grouser.running_gear.tire.stepping import meet_ground

_ROCKING_PLAY = 0.02  # radii
_STIFFEST_SOIL = 1e10  # Pa/m; the tire's spring limits the step, so the soil needs no cap
_WAVE_LAG = 0.4  # contact lengths, about the reach of the pressure to either side of its centre
LONGEST_STEP = 1e-3  # s
# A flank's stiffness x step^2, and its damping x step, over the mass that it moves, which is at most the last share
# of the tire's load at rest.
_FLANK, _FLANK_DAMPER, _FLANK_BEARS = 0.15, 0.15, 0.5
_MODELS = {"rigid": tables.RIGID, "elastic": tables.ELASTIC}
_CONTACTS = {"point": tables.POINT, "ring": tables.RING, "enveloping": tables.ENVELOPING}


class PackedTire:
    def __init__(
        self,
        design: TireDesign,
        tree: PackedTree,
        ground: Ground,
        conditions: Table[Conditions],
        collisions: Collisions,
    ) -> None:
        self.design, spec, effects = design, design.spec, ground.effects
        self.state, self.trail = Table(tables.TireState), Table(tables.Trail, flatness=0.5)
        self.probes = Table(
            ProfileProbe, PROFILE_SAMPLES + 1, lane=lane_of(tree.bodies[design.body].centre[1])
        )
        lugs = Lugs.of(spec, effects.lugs)
        on_soil: dict[str, Any] = {}
        if ground.soil:
            fits = [
                _pack_fit(design, lugs, soil.spec) if isinstance(soil.spec, SoftSoil) else {}
                for soil in ground.soil.layout.soils
            ]
            on_soil = {"soil_law": press_soil_with_tire, "fits": Table.of(tables.SoilFit, fits)}
        strip = Strip(spec.width, _STIFFEST_SOIL, dig_height=lugs.dig_height)
        patch = ground.new_patch(conditions, None, 0.0, 0.0, strip)
        self.flanks, self._slices = None, Table(tables.SliceSample, SLICES * PROFILE_SAMPLES)
        at_edges: dict[str, Any] = {}
        if ground.features is not None:
            springs, lane = _flank_springs(design, tree), float(self.probes["lane"][0])
            booking = collisions.table, collisions.part(design.name)
            self.flanks = PackedFlanks(springs, ground, patch, conditions, lane, booking)
            at_edges = {"meet_edges": meet_edges, "flanks": self.flanks.table, "slices": self._slices}
        self.fitted = None
        if spec.fit:
            from grouser.running_gear.tire.magic_formula.packing import PackedFit

            resists = spec.rolling_resistance is None and spec.fit.rolling_lever(design.load) is not None
            side = int(np.sign(tree.bodies[design.body].centre[1]))
            self.fitted = PackedFit(spec.fit, design.name, side, design.carcass, resists)
        self.table = Table(
            tables.Tire,
            body=design.body,
            motions=tree.motions,
            radius=spec.radius,
            rolling_radius=design.rolling_radius,
            width=spec.width,
            model=_MODELS.get(spec.model, tables.TABULATED),
            contact=_CONTACTS[spec.contact],
            spring=pack_curve(design.spring),
            damper=pack_curve(design.damper),
            stiffness=design.stiffness,
            carried_mass=design.load / GRAVITY,
            rolling_resistance=design.rolling_resistance,
            relaxation_length=design.relaxation_length,
            rocking_play=_ROCKING_PLAY * spec.radius,
            stiffest_tread=design.stiffest_tread,
            vertical=ground.to_level[2],
            digs=int(effects.slip_sinkage),
            most_soil_damping=MOST_SOIL_DAMPING * effects.soil_damping,
            wave_lag=_WAVE_LAG * effects.wave_resistance,
            patch=patch,
            probes=self.probes,
            trail=self.trail,
            state=self.state,
            **design.tread_fields(effects),
            **(self.fitted.fields if self.fitted else {}),
            **on_soil,
            **at_edges,
        )
        if ground.soil:
            ground.soil.standing_ruts.append(partial(write_standing_rut, self.table))

    def lift(self) -> None:
        """Prepare to be moved by hand: ask the ground afresh, and drag no rut along."""
        self.probes["reach"], self.trail["is_placed"] = 0.0, 0
        if self.flanks:
            self.flanks.forget()
            self._slices["is_set"] = 0
        meet_ground(self.table, 0.0)


def _flank_springs(design: TireDesign, tree: PackedTree) -> Table[FlankSprings]:
    """Make the flanks and the rim as stiff as the step can carry on the least mass that a force on them moves."""
    mobility, centre = np.linalg.inv(tree.mass_matrix()), tree.motions["position"][design.body]
    at_rim = [tree.gradients(design.body, centre + way * design.spec.radius)[0] for way in np.eye(3)[::2]]
    # A force along the normal passes through the axle, but friction also spins the wheel.
    pressing = [*(rim[:, 1:2] for rim in at_rim), tree.gradients(design.body, centre)[0]]
    normal, sliding = (
        min(
            _FLANK_BEARS * design.load / GRAVITY,
            *(1 / np.linalg.eigvalsh(g.T @ mobility @ g)[-1] for g in gradients),
        )
        for gradients in (pressing, at_rim)
    )
    stiffness, damping = _FLANK / LONGEST_STEP**2, _FLANK_DAMPER / LONGEST_STEP
    return Table(
        FlankSprings,
        stiffness=stiffness * normal,
        damping=damping * normal,
        friction_stiffness=stiffness * sliding,
        friction_damping=damping * sliding,
        side_gain=1.0,
    )


def _pack_fit(design: TireDesign, lugs: Lugs, soil: SoftSoil) -> dict[str, Any]:
    factor, curve = design.fit_to(soil)
    lug_depth, dig_height = lugs.depths_in(soil, design.load)
    fields = {
        "shape_factor": factor,
        "lug_depth": lug_depth,
        "diameter": lugs.bearing_diameter(lug_depth),
        "digging": dig_height / lugs.dig_height if soil.slip_sinkage is None else 1.0,
    }
    if curve is None:
        return fields
    subsidence = curve[:, 1] + curve[:, 2]
    return fields | {
        "loads": pack_curve(np.column_stack([subsidence, curve[:, 0]])),
        "sinkages": pack_curve(np.column_stack([subsidence, curve[:, 2]])),
        "most_load": curve[-1, 0],
    }
