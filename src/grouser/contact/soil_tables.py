"""The data by which a patch meets soil.

Probes come in plates. A link's first four stand at the centres of its pad's quarters, and give its axes; any
others are the tips of grousers. On a body, such as a hull, each probe is a plate.
"""

from typing import TYPE_CHECKING, Any

from grouser.ground.ruts.tiles import Imprint, RutGrid
from grouser.ground.soil.laws import Soil
from grouser.ground.soil.regions import Regions
from grouser.numerics.structs import Constants, Fn, Rows, Scratch, State
from grouser.numerics.values import Vec

if TYPE_CHECKING:
    Patch = Any  # it points at these tables, and so is declared after them

MOST_PROBES = 8200  # in a patch
QUARTERS = 4


class Outline(Constants):
    """The shape that all plates of a patch have in common."""

    probes: int
    # Three of the four quarters: the one at the rear right, and those ahead of it and to its left.
    rear_right: int
    front_right: int
    rear_left: int
    half_length: float  # m
    half_width: float


class Plate(State, name="plates"):
    soil: int
    is_in_soil: int  # 1 from when it sinks below the original surface until it rises above it
    has_borne: int  # 1 if it has carried load since its rut was last written
    is_placed: int  # 0 until it has met the real ground, as opposed to the levelled one
    looked_up_at: Vec  # where its soil was chosen
    sampled_at: Vec  # where it last read the grid
    first_borne_at: Vec  # its centre; the rut to be written runs from here
    last_borne_at: Vec  # to here
    last_side: Vec


class SoilElement(State, capacity=MOST_PROBES, name="soil_elements"):
    """A probe's part of a plate, and the soil under it. `Face` and `SoilMemory` explain most fields."""

    area: float
    side_edge: float
    end_edge: float
    renewal_along: float
    renewal_sideways: float
    along: Vec
    side: Vec
    facing: float  # 1 if the plate faces the ground, 0 if it faces away
    pressure: float  # Pa
    edge: float  # N for each m of an edge that advances into the soil ahead
    elastic_energy: float  # J
    returnable_energy: float  # J, the most that it may give back beyond that
    known_sinkage: float  # m; a point of Bekker's curve near the present one, from which it is expanded
    known_pressure: float  # Pa
    has_borne: float
    pressed: float
    dug: float
    deepest: float
    stretch_along: float
    stretch_sideways: float
    radius: float
    shear_reserve: float
    ahead_pressed: float
    ahead_dug: float
    ahead_surface: float
    ahead_work: float


class ShearSpring(Scratch, capacity=MOST_PROBES + 80):
    """The soil under an element as a spring in two directions, as it is in this step."""

    strength_along: float  # N
    strength_sideways: float
    length: float  # m of sliding for each unit of stretch
    lead: float  # s, its damping over its stiffness
    rate_along: float  # 1/s, at which it is stretched
    rate_sideways: float


class Heap(State, name="heap"):
    """The soil that a skidding track pushes along."""

    area: float  # m2 of its cross section; negative if it lies behind the track
    friction: float  # its resistance over the track's load, with the same sign
    soil: int
    # These are sums over the track's elements since the heap was last pushed.
    load: float  # N
    loaded_sliding: float  # N m/s
    loaded_sinkage: float  # N m


class CarrierMotion(State, name="carrier_motion"):
    """How the body that carries a track of links moves, as of this step."""

    velocity: Vec  # m/s, of its point at the ground frame's origin
    spin: Vec  # rad/s


class SoilContact(Constants):
    """The soils and ruts as one patch meets them. Bands and tires have no plates, and leave the last fields out."""

    soils: Rows[Soil]
    regions: Regions
    grid: RutGrid
    imprint: Imprint
    heap: Heap  # only that of a track grows
    carrier: CarrierMotion
    outline: Outline
    plates: Rows[Plate]
    elements: Rows[SoilElement]
    springs: Rows[ShearSpring]  # one for each element
    soft_law: Fn["Patch", Soil, int, int, float]
    firm_law: Fn["Patch", int, int, float]  # for plates in a region of firm ground
