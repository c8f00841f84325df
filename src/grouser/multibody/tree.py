"""The data of a joint tree: a free root, and bodies that each hang from a parent by one joint.

Every body's origin is its centre of gravity, and its axes are the root's when all joints are at zero,
unless a joint's path turns it there.
"""

from typing import Protocol

from grouser.numerics.compiling import inline
from grouser.numerics.structs import Constants, Number, Rows, State
from grouser.numerics.values import Mat, Quat, Vec
from grouser.numerics.vectors import cross

ROOT_FREEDOMS = 6  # along and about the root's own axes; body i's joint is degree of freedom i + 5


class Surroundings(State, name="surroundings"):
    """The conditions that the tree shares with all that is attached to it."""

    gravity: Vec  # m/s2, in the ground frame
    settling_damping: float  # 1/s, artificial damping of every velocity; zero except while settling
    has_fault: int  # set by any part that cannot go on; its own state says why


class PathPiece(Constants):
    """A joint's shift and its angles about x, y and z, each as a cubic in the travel beyond `start`."""

    start: float  # m
    shift: Vec
    shift_first: Vec  # the factor of the first power
    shift_second: Vec
    shift_third: Vec
    angles: Vec
    angles_first: Vec
    angles_second: Vec
    angles_third: Vec


class Body(Constants):
    parent: int  # an earlier row
    is_sliding: int
    axis: Vec  # unit, or zero for a body that is fixed to its parent
    joint_offset: Vec  # m, from the parent's centre to the joint
    centre_offset: Vec  # m, from the joint to this body's centre
    mass: float  # kg
    inertia: Mat  # kg m2, about the centre
    is_balanced: (
        int  # 1 for a wheel: its centre is on its revolute joint, and its inertia is round about the axis
    )
    tilt_inertia: float  # kg m2, of such a wheel across its axis
    spin_inertia: float  # and about it
    path: Rows[PathPiece]  # that it follows in place of its axis, evenly spaced; none for most joints


class Motion(State, name="motions"):
    """The state of one body. Vectors are in ground-frame coordinates."""

    travel: float  # rad or m, of its joint
    rate: float
    position: Vec
    rotation: Mat
    velocity: Vec
    spin: Vec  # rad/s, the angular velocity
    # Loads, which others add to during a step.
    force: Vec
    moment: Vec  # about the centre
    effort: float  # N m or N, across the joint
    # The accelerations that the body would have if no degree of freedom accelerated.
    bias: Vec
    spin_bias: Vec
    # This body and all that hangs from it, about the root's centre.
    branch_mass: float
    branch_moment: Vec  # kg m
    branch_inertia: Mat


class DegreeOfFreedom(State, name="degrees_of_freedom"):
    turn: Vec  # the angular velocity that a unit rate gives
    shift: Vec  # the velocity that it gives the body's point at the root's centre
    acceleration: float  # holds the generalised force until the solve
    inverse_pivot: float


class SparsityRow(Constants):
    """A row of the mass matrix. It has one entry for each ancestor from the root down, and then the diagonal."""

    start: int
    depth: int


class MassMatrixEntry(Constants):
    column: int  # the ancestor's degree of freedom


class Root(State, name="root"):
    orientation: Quat
    kinetic_energy: float  # J, of the whole tree
    potential_energy: float


class Tree(Constants, name="tree"):
    bodies: Rows[Body]
    motions: Rows[Motion]
    dofs: Rows[DegreeOfFreedom]
    ancestries: Rows[SparsityRow]
    entries: Rows[MassMatrixEntry]
    factors: Rows[Number]  # one for each entry
    root: Root
    surroundings: Surroundings


class Moving(Protocol):
    """A body of the tree, or a free body such as a link."""

    position: Vec
    velocity: Vec
    spin: Vec
    force: Vec
    moment: Vec


@inline
def velocity_at(motion: Moving, point: Vec) -> Vec:
    return motion.velocity + cross(motion.spin, point - motion.position)


@inline
def push(motion: Moving, point: Vec, force: Vec) -> None:
    motion.force += force
    motion.moment += cross(point - motion.position, force)
