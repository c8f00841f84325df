"""The data of a tire, as its kernels see it."""

from grouser.contact.probes import Patch
from grouser.contact.profile import ProfileProbe
from grouser.contact.rims.pressing import Flanks
from grouser.multibody.tree import Motion
from grouser.numerics.curves import Knot
from grouser.numerics.structs import Constants, Fn, Rows, State, Struct
from grouser.numerics.values import Vec

RIGID, ELASTIC, TABULATED = range(3)
POINT, RING, ENVELOPING = range(3)


class SoilFit(Constants):
    """What a tire's model makes of one soil."""

    shape_factor: float
    lug_depth: float  # m by which the lugs' tips lie below the tread's mean surface, which bears
    diameter: float  # m, that presses the soil
    digging: float  # the share of the soil's `digging_rate` that the tread reaches in it
    loads: Rows[Knot]  # against subsidence on fresh soil, for a tabulated model
    sinkages: Rows[Knot]
    most_load: float  # N, at which those curves end


class TireState(State, name="state"):
    # Where it meets the ground's original surface.
    depth: float  # m
    normal: Vec
    leverage: float  # the change of that depth for each metre that the wheel moves along the normal
    foot: Vec  # the lowest point of the undeflected tire
    rolled: float  # m that this has moved forward, by which the samples of the profile keep their places
    is_sliced: int  # 1 while those come from its slices, near the ground's features
    # Its motion over the ground, as (forward, left, 0).
    travel: Vec  # m/s, of the wheel's centre
    sliding: Vec  # m/s, of the tread
    camber: float  # the sine of its lean against the ground, positive with its top to the right
    # What the ground's law makes of that.
    is_on_soil: int
    elastic_load: float  # N
    spring_energy: float  # J
    deflection: float  # m
    road_deflection: float  # m, that the same load gives on a road
    sinkage: float  # m below the original surface
    damper_share: float  # of a change of depth, that the tire takes
    soil_damping: float  # N s/m
    cohesion: float  # N of shear strength that need no load
    friction: float
    shear_compliance: float  # the slip at which the soil's first slope would reach its strength
    shear_curvature: float
    resistance: float  # N, against travel
    side_resistance: float  # N, against travel sideways
    wave_slope: float  # by which the ruts under it lift it, for each metre of travel
    # What the tread's law makes of that.
    shear: Vec  # N, as (forward, left, 0)
    couple: Vec  # N m, about the same axes: the overturning moment, 0, and the aligning moment
    rolling_resistance: float  # force at the rim over load
    # Shares of the largest force, which build up over a distance and so hold at standstill.
    tread: Vec
    ploughing: Vec
    rolling: float
    rocked: float  # m that the rim has turned within `rocking_play`
    tread_friction: float  # the friction coefficient that `tread` is a share of
    tread_reserve: float  # J, of each of those springs; see `limit_to_passive`
    ploughing_reserve: float
    rolling_reserve: float
    # Its account of energy; see `book_work`.
    spring_force: Vec  # N, of the tire's spring on firm ground
    credit: float  # J, zero or less: what the tread and the soil have given back and not yet taken again
    returnable: float  # J, the most that those have held
    # For the record.
    force: Vec
    moment: Vec
    slip: float
    slip_angle: float
    inclination: float
    subsidence: float
    load_integral: float  # N s
    force_integral: Vec  # N s, as (forward, left, 0)
    resistance_integral: float
    aligning_integral: float  # N m s
    load_peak: float  # N
    overload: float  # N, the largest load beyond the end of a table of curves
    most_deflection: float  # m, on a road's curve
    stored: float  # J
    loss: float  # J so far


class Trail(State, name="trail"):
    """The soil under a tire, and the last three stretches of its rut, which are still to be written."""

    is_placed: int  # 0 until it has met the real ground, as opposed to the levelled one
    soil: int
    flatness: float
    read_at: Vec
    pressed_ahead: float  # m, as last read
    dug_ahead: float
    pressed: float  # m, which follow those smoothly
    dug_before: float
    riding: float  # the share of a change of `pressed` that the wheel follows under its present load
    dug: float  # m, by this tire's own slip
    heap: float  # m2, the cross section of the soil that it has pushed ahead; negative behind it
    length: float  # m, of the contact
    oldest: Vec  # where each stretch begins
    older: Vec
    newest: Vec
    oldest_marks: Vec  # what it leaves: (deepest sinkage, depth dug, width)
    older_marks: Vec
    newest_marks: Vec


class SliceSample(State, name="slices"):
    """A place on the ground under one slice of a tire's width. It stays behind as the tire rolls on."""

    is_set: int
    number: int  # counted along the way
    surface: Vec
    normal: Vec
    offered: float  # m, the z that the ground and its features have there
    z: float  # m, the z that the tire meets


class Tire(Constants, name="tire"):
    body: int
    motions: Rows[Motion]
    radius: float  # m
    rolling_radius: float  # m
    width: float  # m
    model: int
    contact: int
    spring: Rows[Knot]  # N against m
    damper: Rows[Knot]  # N against m/s
    stiffness: float  # N/m, the spring's slope at rest
    carried_mass: float  # kg
    rolling_resistance: float
    slip_stiffness: float  # force over load, for a unit of slip
    cornering_stiffness: float  # likewise, for a radian
    camber_stiffness: float
    rated_load: float  # N, at which those hold; 0 for an ideal tire, which the next three do not touch either
    side_grip: float  # the peak friction across the wheel, over the ground's
    sliding_grip: float  # the friction of sliding, over the ground's
    trail_share: float  # the trail at a small slip, over half the undeflected tire's chord on the ground
    relaxation_length: float  # m
    rocking_play: float  # m either way that the rim may turn, as on its brake, without rolling on
    stiffest_tread: float  # N/m along the ground, which the step was chosen for
    vertical: Vec  # unit, against gravity
    # These three are zero where their effect is turned off.
    digs: int
    most_soil_damping: float  # the largest share of critical damping that the soil gives
    wave_lag: float  # contact lengths over which it takes up a change in the ruts
    patch: Patch
    probes: Rows[ProfileProbe]  # along the ground's profile, and then one at its foot
    # A tire from a property file has a law of its own on firm ground, which takes the load and the step.
    road_law: Fn["Tire", Struct, float, float]
    road_data: Struct
    soil_law: Fn["Tire", float]  # absent on firm ground
    fits: Rows[SoilFit]
    trail: Trail
    # These are absent on ground that has no features.
    meet_edges: Fn["Tire", float]
    flanks: Flanks
    slices: Rows[SliceSample]
    state: TireState
