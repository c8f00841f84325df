"""The data of one band.

The band is a taut string round its wheels. All its geometry is in the plane of the track, in a frame whose origin
is fixed on the hull, whose x is level and forward, and whose y is the hull's. Seen with x to the right, wheels
are listed anticlockwise from the rearmost, and speeds and forces along the band count in that sense. So they are
negative when the vehicle drives forward.
"""

from grouser.contact.probes import Patch
from grouser.contact.rims.pressing import Flanks
from grouser.contact.shear_distance import ShearLaw
from grouser.contact.soil_tables import ShearSpring
from grouser.multibody.tree import Motion, Surroundings
from grouser.numerics.compiling import inline
from grouser.numerics.spans import LazyTables
from grouser.numerics.structs import Constants, Fn, Rows, Scratch, State
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import cross, dot

NOSE = 0.5  # of an end wheel's radius: how far beyond that wheel soil is felt
MOST_SAMPLES = 2560  # under one band; the longest track of links would need fewer
ALL_SOFT = (
    2  # steps without firm ground. The first ends all touches, and from the second on they are left alone.
)
COVERED = -1  # marks a vertex at a wall, which the wheels and spans meet as a feature and not in the profile


class BandWheel(Constants):
    body: int
    radius: float  # m, to the band's outside
    wrap: float  # rad, as drawn
    wrap_cosine: float
    wrap_sine: float
    carried_mass: float  # kg of the band that moves with it
    # On firm ground the load is `hardness` x depth^1.5 up to `straight_from`, and goes straight on from there.
    hardness: float
    straight_from: float  # m
    damping: float  # N s/m
    edge_damping: float  # N s/m, while the band rests on edges, where links would strike and hardly rebound
    rim_radius: float  # m
    creep_damping: float  # N s/m, by which the band turns it
    widest_turn: float  # rad, between two links that wrap it
    spread: float  # its load over the tension, less what one link puts on it
    tire_drag: float  # N over (that link's load in N)^(4/3)
    bearing_drag: float  # over its load
    seal_drag: float  # N
    sag_drag: float  # N, of the pins as the hanging band bends over it


class Touch(State, name="touches"):
    """A wheel on firm ground. Each has two, since it may stand in a corner."""

    depth: float  # m
    weight: float  # 1, or less for a second touch that is nearly the first
    normal: Vec  # unit, in the plane
    lean: float  # the ground's normal, y over z; on an edge, y over its part in the plane
    is_on_edge: int  # 1 + the obstacle's number if it is with a feature, and 0 if it is with the profile
    aside: float  # m, its y on an edge
    to_top: float  # rad, from the normal to that of the edge's upper face; see `angle_to_top`
    load: float  # N
    depth_before: float  # m, at the step before; this and the next are kept near edges only
    normal_before: Vec
    ramp: Vec  # the force that pays for catching up with a jump of its depth, over its tire's load
    drawn_in: float  # N of the tire's load that the band's tension carries, and not the ground
    friction_spring: Vec  # N, in the spring that makes friction stick: along the band, and sideways
    damper_force: Vec  # N at the step before: along the band, sideways and along the normal


class BandWheelState(State, name="wheel_states"):
    """A wheel, and the span that leaves it."""

    centre: Vec
    velocity: Vec  # relative to the hull
    squeeze: float  # m, of its tire on firm ground
    extra_wrap: float  # rad, beyond that as drawn
    band_speed: float  # m/s, of the band round it
    ground_force: Vec  # N, through the band
    band_force: float  # N, of the ground and its rim along the band
    ground_pull: float  # N, the ground's part of that
    sliding: Vec  # m/s, of the band on firm ground at its deeper touch: along the band, and sideways
    slid: Vec  # m, of the band that is now under it, since that touched down
    farthest: float  # m, the greatest length that this has had
    creep_force: float  # N, of the band on its rim
    load: float  # N, of the band on it
    drag: float  # N, the most with which the running losses at this wheel can resist
    load_integral: float  # N s
    load_peak: float
    # The span. It runs straight, but for the firm ground that bends it and the soil that bows it.
    start: Vec
    end: Vec
    leaving: Vec  # unit, at the start
    arriving: Vec  # and at the end
    length: float  # m
    leaving_tension: float  # N, that the wheel feels
    start_tension: float  # the same, but in the middle span, where the band's inertia acts between the two
    tension: float  # the mean of the span's two ends
    bend: float  # the sum of the ground's forces on it, over its tension
    bend_at: Vec  # their centre
    bend_lean: float
    bend_moment: Vec  # m, their moment over the tension, for lying off the band's middle
    bend_to_top: float  # rad, their mean `angle_to_top`
    slip: float  # m/s, over that ground
    friction: float  # N, along it
    friction_spring: Vec  # as for a `Touch`
    damper_force: Vec
    bow: float  # m, upward at its middle
    bowing_force: float  # N
    bow_length: float  # m that the bow takes up
    # Near edges only; see `ground/edge_accounts.py`.
    tire_energy: float  # J at the step before, less any that no work has paid for
    tire_force: Vec  # N, of its tire's spring at the step before
    tire_moment: Vec  # N m, of that about its centre


class GroundSample(State, capacity=MOST_SAMPLES + 88, name="ground_samples"):
    """A place on the ground under the track. It stays behind as the vehicle drives on, and slides with it sideways.

    With this capacity the columns of a usual band fall side by side in the processor's cache.
    """

    number: int  # counted along the way
    is_unknown: int
    is_soft: int
    soil: int
    surface: Vec  # in the ground frame, as are the next
    normal: Vec
    has_break_point: int  # 1 if the ground breaks between the sample before and this one
    before_break_point: Vec
    after_break_point: Vec
    x: float
    z: float
    lean: float
    # This is 1 or -1 if it has slid into a wall on its left or right, and keeps to the ground before that.
    wall_side: float
    wall_depth: float  # m that it has slid into it
    # The band's underside above it.
    under_z: float
    under_slope: float
    under_wheel: float  # a wheel's row, and the share of the way to the next
    under_bow: float  # the share of that span's bow by which it rises
    load: float  # N, of its soil on the band, along the ground's normal
    # Its soil. `Plate` and `SoilMemory` explain these fields.
    is_in_soil: int
    sampled_at: Vec
    first_borne_at: Vec
    last_borne_at: Vec
    last_side: Vec
    has_borne: float
    pressed: float
    peak: float  # Pa, that pressed it so deep
    slope: float  # Pa/m, of unloading from there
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


class SampleMark(Scratch, capacity=GroundSample.capacity):
    """A vectorised loop over all samples leaves here what the loop with branches that follows must do for each."""

    task: int  # 0 for nothing


class LoadedSample(Scratch, capacity=136):
    """A copy of a `GroundSample` that the band presses in this step. Those of one soil lie here without gaps."""

    # A run is a stretch of rows that are neighbours among the samples too. Only its first row has these two.
    first_slot: int
    run_length: int
    under_wheel: float
    under_bow: float
    wheel: int  # the row of the wheel behind it
    share: float  # of the way to the next
    x: float
    z: float  # of the original surface, and once the sinkage is known, of the band
    lean: float
    under_slope: float
    ground: Vec  # its normal, in the band's frame
    reach: float  # m by which the band would be in it, if the tire did not give
    sinkage: float  # m
    wheel_velocity: Vec  # of the wheels above it, relative to the hull
    band_speed: float
    peak: float
    slope: float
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
    # What the law works out.
    is_deeper: float  # 1 if the soil is pressed deeper than before, and else 0
    is_open: float  # 1 while its peak has yet to be found on the loading curve, and else 0
    trial: float  # m, the sinkage at which that is sought
    per_cosine: float  # of the ground's slope
    along: Vec
    side: Vec
    area: float  # m2
    up: Vec  # the direction of the pressure
    velocity: Vec
    pressure: float  # Pa
    edge: float  # N/m
    pressed_still: float  # m, before it slides
    elastic_energy: float  # J
    returnable_energy: float
    shear: Vec  # N
    force: Vec  # N, with the pressure
    pull: float  # N, of that along the band
    load: float  # N, of that along the ground's normal


class Vertex(State, name="vertices"):
    """A corner of the firm ground's profile."""

    x: float
    z: float
    lean: float
    is_joined: int  # to the one before
    bends: int  # 1 + the span that it bends, or 0, or `COVERED`


class Crest(State, name="crests"):
    """The point of one of the ground's edges that is nearest to the band's middle."""

    place: Vec
    slant: Vec  # the edge's way for each m of y; zero at its end
    top: Vec  # the normal of its upper face
    bends: int  # 1 + the span that it bends, or 0


class Strand(Constants):
    """The band from the sprocket to the middle of the ground run, one way round.

    Its free spans swing as one. Their sag is counted by the root of the length that it takes up.
    """

    stiffness: float  # N/m
    damping: float  # N s/m
    weight: float  # N m^0.5; at rest the sag is this over the tension
    sag_mass: float  # kg m
    sag_damping: float  # N s
    sag_circulation: (
        float  # kg m^0.5, by which the band's circulation grows with the sag; negative for a top run
    )


class StrandState(State, name="strands"):
    sag: float  # m^0.5
    sag_rate: float
    sag_drag: float  # of its damper at the step before
    tension: float  # N
    viscous_tension: float


class BandState(State, name="state"):
    origin: Vec  # the frame, in the ground frame
    axes: Mat
    velocity: Vec  # of the hull at the origin, in the frame
    spin: Vec
    pitch_rate_gain: float  # rad/s, of `spin.y` since the step before
    is_moved: int  # 1 after the vehicle was moved by hand
    has_run_away: int
    has_met_folded: int  # 1 once it has been in soil or near an edge with its carrier turned past upright
    travel: float  # m along x so far
    first_sample: int  # the number of the rearmost
    first_slot: int  # and its row
    vertex_count: int
    soft_steps: int  # in a row, this one included and up to `ALL_SOFT`, in which nothing firm was under it
    crest_count: int
    is_near_edges: int
    steps_near_edges: int  # before this one
    way: float  # m round the wheels at the step before; this and the next two are kept near edges only
    way_gain: float  # m, in that step
    way_bend: float  # the sum of the spans' `bend`
    stiffening: float  # the share by which its friction springs are stiffer, while it rests on few edges
    is_at_wall: int  # 1 if any sample has slid into a wall
    speed: float  # m/s, of the ground run along the hull
    drive_slip: float  # m/s, of a belt along the rim of a drive wheel that drives by friction
    imbalance: float  # m, the first strand's stretch less the second's
    take_up: float  # m, by which each joint of the track that it stands for is drawn together
    drag_spring: float  # N, in the spring that makes its internal friction stick
    drag_damper: float  # N, in the damper beside it
    drag: float  # N, the part of the internal resistance that counts in `internal_loss`
    # Of the ground, in this step.
    force: Vec
    moment: Vec
    load: float  # N, along the ground's normal
    thrust: float
    resistance: float
    sinkage: float  # m
    mean_sinkage: float
    depth: float  # m that it would have to rise to be clear
    ground_work: float  # J, done on the vehicle
    ground_elastic: float  # J
    ground_dissipated: float  # J, by slip and dampers on firm ground
    ground_returnable: float  # J, see `book_work`
    # For the record.
    load_integral: float  # N s
    thrust_integral: float
    resistance_integral: float
    drag_integral: float
    tension_integral: float
    tension_peak: float  # N
    kinetic_energy: float  # J
    run_stored: float
    ground_stored: float
    pending_work: float  # J that the last forces near edges have taken from the bodies, and have yet to book
    ground_loss: float
    internal_loss: float
    pin_loss: float
    bushing_loss: float
    tire_loss: float
    bearing_loss: float


class Band(Constants):
    state: BandState
    wheels: Rows[BandWheel]
    wheel_states: Rows[BandWheelState]
    touches: Rows[Touch]
    low_count: int  # the first so many wheels can meet the ground
    sprocket: int
    middle: int  # the wheel whose span has the speed `state.speed`
    rear_road_wheel: int  # the ends of the ground run
    front_road_wheel: int
    sprocket_radius: float  # m of band for a radian
    strands: Rows[Strand]  # from the sprocket to the middle, and on to the sprocket
    strand_states: Rows[StrandState]
    length: float  # m, unstretched
    joint_count: int
    mass: float  # kg that `state.speed` sets moving; the sprocket's inertia has the rest
    # kg m. Its angular momentum about y over `-state.speed`, when taut, beyond what the sprocket's inertia has.
    circulation: float
    has_losses: int  # 1 if its internal friction follows from its loads
    drag: float  # N, of its internal friction otherwise
    drag_rate: float  # N s/m
    drag_fading: float  # s/m; that rate is divided by 1 + this times the speed
    density: float  # kg/m
    # For each wheel that turns the links by an angle:
    pin_drag: float  # times the tension and that angle
    hinge_drag: float  # N, times that angle
    bushing_drag: float  # N, times its square
    friction_stiffness: float  # N/m, of friction that sticks, at one wheel
    friction_damping: float
    offset: Vec  # m, of the frame's origin from the hull's centre
    motions: Rows[Motion]
    carrier: int  # the body that its wheels are mounted on
    surroundings: Surroundings
    # The ground
    patch: Patch
    shear_law: ShearLaw
    touchdown: float  # m before the first wheel on firm ground, from where the band slides on it
    lane: float  # see `Query`
    up: Vec  # the direction in which the shape has heights
    samples: Rows[GroundSample]
    marks: Rows[SampleMark]  # one for each sample
    loaded: Rows[LoadedSample]  # none on firm ground
    springs: Rows[ShearSpring]  # one for each of those
    vertices: Rows[Vertex]
    firm_tables: (
        LazyTables  # the vertices, the touches and the samples' break points, which soil does not need
    )
    spacing: float  # m between samples
    width: float
    grouser_height: float
    foot: float  # m before and behind a wheel's lowest point, over which the track's stiffness spreads it in soil
    soil_law: Fn["Band", float]  # absent on firm ground
    # These are absent on ground that has no features.
    find_edges: Fn["Band", float]
    join_touches: Fn["Band", float]
    press_flanks: Fn["Band", float]
    find_pending_work: Fn["Band", float]
    flanks: Flanks
    crests: Rows[Crest]  # those of this step, and in the second half those of the step before
    tire_compliance: float  # m/Pa, of the wheels' tires, in series with soil
    tire_damping: float  # Pa s/m
    bridges_ruts: int  # 1 if it reads the ruts over its whole width, and 0 if along its middle
    most_viscosity: float  # Pa s/m of the soil's own damping that the step can carry besides
    bow_damping: float  # N s/m for each m of a span


@inline
def hull_velocity(state: BandState, point: Vec) -> Vec:
    return state.velocity + cross(state.spin, point)


@inline
def mean_tension(band: Band) -> float:
    """Give the tension against which anything works that lengthens the band's way without moving it along."""
    return 0.5 * (band.strand_states[0].tension + band.strand_states[1].tension)


@inline
def circulation_of(band: Band) -> float:
    """Give the band's `circulation` with its present sag."""
    first, second = band.strands[0].sag_circulation, band.strands[1].sag_circulation
    return band.circulation + first * band.strand_states[0].sag + second * band.strand_states[1].sag


@inline
def band_velocity(wheel: BandWheelState, along: Vec) -> Vec:
    """Give the band's velocity relative to the hull, where it runs round this wheel in the direction `along`."""
    return wheel.velocity + along * wheel.band_speed


@inline
def load_hull(state: BandState, point: Vec, force: Vec) -> None:
    state.force += force
    state.moment += cross(point, force)


@inline
def load_wheel(wheel: BandWheelState, along: Vec, force: Vec) -> None:
    """Apply a force where `band_velocity` was taken. The same force must go to `load_hull`."""
    wheel.ground_force += force
    wheel.ground_pull += dot(force, along)
