"""The data of one track: its links, their joints, and what they touch.

A link's origin is its centre of gravity. On the ground run its x points forward, to the next link, y to the
left and z up, to the wheels. Joint i is at the front of link i. A double-pin track has a connector there,
and a second joint at the connector's front.
"""

from grouser.contact.probes import Patch
from grouser.contact.shear_distance import ShearLaw
from grouser.contact.solids.ground import Lookout, SolidGround
from grouser.contact.solids.law import Contact
from grouser.multibody.tree import Motion, Surroundings
from grouser.numerics.compiling import inline
from grouser.numerics.structs import LANES, Constants, Fn, Rows, Scratch, State, Struct
from grouser.numerics.values import Mat, Quat, Vec
from grouser.running_gear.track.limits import MOST_LINKS

_CAPACITY = MOST_LINKS + 8  # the spare rows let loops run on to a whole number of lanes


class Link(State, capacity=_CAPACITY, name="links"):
    """A link or a connector. Vectors are in ground-frame coordinates."""

    position: Vec
    orientation: Quat
    rotation: Mat
    velocity: Vec
    spin: Vec  # rad/s
    momentum: Vec  # kg m2/s, angular
    force: Vec  # from the front joint and all contacts
    moment: Vec
    rear_force: Vec  # from the joint behind; kept apart so that the loop over joints can vectorise
    rear_moment: Vec


class Joint(State, capacity=_CAPACITY, name="joints"):
    friction_spring: float  # N m, in the spring that makes the pin's friction stick
    friction_damper: float  # N m, in the damper beside it
    dissipative_force: Vec  # at the step before
    dissipative_moment: Vec
    stored: float  # J
    loss: float  # J so far, in the dampers
    pin_loss: float
    bushing_loss: float
    gap: float  # m2, the largest square of the opening since the last refresh
    tension: float  # N, in this step, without the filter's part
    pin_load: float  # N, across the pin
    tension_integral: float  # N s
    tension_peak: float  # N, since the last refresh


class FilterRow(Scratch, capacity=_CAPACITY):
    """The accelerations of a link or a connector, and the filter's loads on the one in the row before."""

    at_front: Vec  # m/s2, of its pins
    at_rear: Vec
    spin_rate: Vec  # rad/s2
    pull: Vec  # N, of that body's front joint
    torque: Vec


class JointFilter(Constants):
    """See `filtering.py`. The kernel is absent if there is no pass."""

    apply: Fn["Track", float]
    passes: int
    first_gain: float
    second_gain: float
    inertance: Vec  # kg, in the axes of the body behind
    angular_inertance: Vec  # kg m2; none about the hinge


class Pin(State, name="pins"):
    """A joint's pin, against the sprocket."""

    force_integral: float  # N s
    normal_integral: float  # N s, of the part that presses on the tooth's flank
    friction_integral: float  # N s, of the size of the part along that flank
    dissipative_force: Vec  # at the step before
    force: float  # N, at the step before
    mean_force: float  # N, of that step and the one before it


class LinkImpulse(State, capacity=_CAPACITY, name="impulses"):
    """The impulse in N s that the ground has given a link: along its normal, and in the link's x and y."""

    normal_integral: float
    forward_integral: float
    sideways_integral: float


class Piece(Constants):
    """What all links, or all connectors, have in common."""

    mass: float  # kg
    inverse_inertia: Vec  # 1/(kg m2)
    half_length: float  # m, from the middle to each pin
    pin_height: float  # m, of the pins above the centre of gravity


class Bushing(Constants):
    stiffness: Vec  # N/m, in the axes of the body behind
    damping: Vec
    angular_stiffness: Vec  # N m/rad; y is the hinge
    angular_damping: Vec
    torque_preload: float  # N m, that bends the joint towards the wheels
    # The hinge slips at the sum of these three.
    friction_limit: float  # N m
    pin_lever: float  # m, times the pin's load
    hysteresis: float  # N m/rad, times the hinge's angle
    friction_stiffness: float
    friction_damping: float


class Wheel(Constants):
    """A road wheel, idler, roller or sprocket."""

    body: int
    radius: float  # m; for the sprocket, that of the guide slot's rim
    half_width: float  # m; a guide tooth that is further off the wheel's plane has missed it
    area_stiffness: float  # N/m2, force per area of overlap; zero for a sprocket that touches pins only
    damping: float  # N s/m
    creep_damping: float  # N s/m, the slope of friction against sliding speed below the Coulomb limit
    parent: int  # the body that bears its axle
    # Its drag along the track is the sum of these three.
    tire_drag: float  # N/m2, times the square of the tire's deflection
    bearing_drag: float  # times the load on its bearing
    seal_drag: float  # N
    drag_stiffness: float  # N/m, while the drag sticks; zero if it has none
    drag_damping: float  # N s/m


class WheelState(State, name="wheel_states"):
    load_integral: float  # N s
    force: Vec  # N, of the links on the wheel, while a step adds it up
    load_peak: float  # N, since the record last looked
    # Sums over the links that press it, while a step adds them up.
    pressing: float  # N, of the tire's elastic forces
    pressed_energy: float  # J
    pressed_slip: float  # N m/s, of those forces times the speed of the wheel over the link's centre
    drag_spring: float  # N, in the spring that makes its drag stick
    drag_damper: float
    drag_share: float  # its drag over `pressing`, which each link takes of its own elastic force


class Guide(Constants):
    height: float  # m, of the guide tooth's tip above the link's centre
    stiffness: float  # N/m
    damping: float
    roll_stiffness: float  # N m/rad
    roll_damping: float
    ramp: float  # m of engagement over which the forces come in


class Segment(Constants):
    """A straight piece of the tooth profile, in a pocket's frame: x along the rim, z outward from the axle."""

    x: float
    z: float
    along_x: float
    along_z: float
    length: float


class Cell(Constants):
    """The segments that a bead can touch while its centre is within one square of a grid over the pocket."""

    first: int
    end: int
    is_clear: int  # 1 if the whole square is outside the teeth


class Bead(Constants):
    """One of the circles that make up the pin's outline, from the pin's axis in the link's x and z."""

    x: float
    z: float
    radius: float


class Teeth(Constants):
    body: int
    count: int
    segments: Rows[Segment]  # one pocket and its two neighbours
    cells: Rows[Cell]  # row by row
    columns: int
    rows: int
    grid_x: float  # m, of the first cell's corner
    grid_z: float
    cells_per_metre: float
    beads: Rows[Bead]
    pitch_radius: float  # m
    outer_radius: float  # m; a pin whose axis is further out touches nothing
    seated_radius: float  # m; a pin whose axis is further in is held by the teeth
    wrap_middle: float  # rad, about the hull's y from its z, to the middle of the track's wrap
    stiffness: float  # N/m
    damping: float  # N s/m
    friction: float


class WheelGroup(State, name="wheel_groups"):
    """`LANES` consecutive rows of links, of which the first is near the wheel. They may run past the last link."""

    wheel: int
    first: int


class PinPair(State, name="pin_pairs"):
    link: int
    is_connector: int  # whether the pin is at the front of that link's connector
    cosine: float  # of the nearest pocket's angle on the sprocket
    sine: float


class GroundRun(State, name="ground_runs"):
    """Consecutive links that are near the ground."""

    first: int
    count: int


class PadPoint(Constants, capacity=16):
    offset: Vec


class TrackState(State, name="state"):
    take_up: float  # m by which each joint is drawn together, as a preload
    wheel_group_count: int
    pin_pair_count: int
    run_count: int
    # J. Sums over the track, renewed at each refresh, except for those that the contacts keep themselves.
    kinetic_energy: float
    potential_energy: float
    joint_stored: float
    joint_loss: float
    pin_loss: float
    bushing_loss: float
    tire_loss: float
    bearing_loss: float
    ground_stored: float
    ground_loss: float
    wheel_stored: float
    wheel_loss: float
    tooth_stored: float
    tooth_loss: float
    guard_stored: float
    guard_loss: float
    # Since the record last looked.
    tension_peak: float  # N
    pin_force_peak: float  # N
    gap_peak: float  # m
    sinkage: float  # m, of the deepest loaded point
    # Faults. A link's number here counts from 1.
    runaway_link: int
    derailed_link: int
    derailed_wheel: int  # its row, or -1 if the track has left the sprocket's teeth
    tooth_skips: int
    seated_link: int  # the pin by which skips are counted, and its pocket
    seated_pocket: int
    unseated_time: float  # s


class WallsState(State, name="state"):
    has_walls: int  # whether a flank could meet one before the next refresh
    is_touching: int
    stored: float  # J
    loss: float


class Walls(Constants, name="walls"):
    """The links' flanks against walls. The two kernels are absent on ground without edges."""

    find: Fn["Track", float]
    press: Fn["Track", float]
    ground: SolidGround
    lookout: Lookout
    contacts: Rows[Contact]  # one for each link
    part: int  # in the log of collisions
    half_width: float  # m
    # 1/kg; see `Mobility`. The second is for a force on a flank that turns the link.
    mobility: float
    turning_mobility: float
    mass: float  # kg, of the track
    safe_step: float  # s
    state: WallsState


class Track(Constants):
    links: Rows[Link]
    joints: Rows[Joint]
    connectors: Rows[Link]  # none for a single-pin track
    connector_joints: Rows[Joint]
    pins: Rows[Pin]  # those of `joints`, then those of `connector_joints`
    link: Piece
    connector: Piece
    bushing: Bushing
    filter: JointFilter
    link_filter: Rows[FilterRow]
    connector_filter: Rows[FilterRow]
    # Velocities belong to the middle of the last step, and levers to its end. This share of a step is allowed for in
    # the joints' rates and the teeth's loss, and the step before has this weight each time that a pin's force is
    # smoothed for its peak. It is one half for the filtered model, and zero for the other.
    lag: float
    pitch: float  # m
    wheel_path: float  # m, of the surface that the wheels roll on, above the link's centre
    wheel_friction: float
    wheels: Rows[Wheel]
    wheel_states: Rows[WheelState]
    guide: Guide
    teeth: Teeth  # their count is zero for a belt
    grip_law: Fn["Track", Struct, float]  # of a belt on its drive wheel, and its data; absent with teeth
    grip: Struct
    guard_height: (
        float  # m, above the hull's centre in its axes, that no link's centre passes; may be infinite
    )
    guard_stiffness: float  # N/m
    guard_damping: float
    pad: Rows[PadPoint]  # each link has a probe for each, in this order
    pad_radius: float  # m, from the link's centre to the furthest of them
    patch: Patch
    shear_law: ShearLaw
    walls: Walls
    footprints: Rows[LinkImpulse]
    motions: Rows[Motion]
    carrier: int  # the body that its wheels are mounted on
    surroundings: Surroundings
    wheel_groups: Rows[WheelGroup]
    pin_pairs: Rows[PinPair]
    runs: Rows[GroundRun]
    state: TrackState


@inline
def whole_lanes(count: int) -> int:
    """Round a number of rows up, so that a vectorised loop leaves none over."""
    return (count + LANES - 1) // LANES * LANES


@inline
def front_pin(link: Link, piece: Piece) -> Vec:
    """Give the way from the centre to the front pin."""
    return link.rotation.x * piece.half_length + link.rotation.z * piece.pin_height
