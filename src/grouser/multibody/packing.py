"""A list of bodies as the tables of a joint tree, and that tree as Python uses it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from grouser.multibody.dynamics import advance_tree, refresh_tree
from grouser.multibody.path_packing import JointPath
from grouser.multibody.paths import advance_tree_on_paths
from grouser.multibody.tree import (
    ROOT_FREEDOMS,
    Body,
    DegreeOfFreedom,
    MassMatrixEntry,
    Motion,
    PathPiece,
    Root,
    SparsityRow,
    Surroundings,
    Tree,
)
from grouser.numerics.structs import Array, Number, Table

JointKind = Literal["revolute", "prismatic", "fixed"]

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # after each axis


@dataclass(frozen=True, eq=False)
class RigidBody:
    """A body and the joint to its parent. The root's joint is unused.

    Points and directions are in the vehicle's frame, with all joints at zero.
    """

    name: str
    parent: int
    joint: JointKind
    axis: Array
    anchor: Array
    centre: Array
    mass: float
    inertia: Array  # (3, 3), about the centre
    path: JointPath | None = None  # that a prismatic joint follows in place of its axis


class PackedTree:
    def __init__(self, bodies: Sequence[RigidBody]) -> None:
        self.bodies = bodies
        self.advance = advance_tree_on_paths if any(body.path for body in bodies) else advance_tree
        self.lineages = _lineages(bodies)
        columns = [column for lineage in self.lineages for column in lineage]
        lengths = np.array([len(lineage) for lineage in self.lineages])
        self.motions = Table(Motion, len(bodies))
        self.motions["position"][0] = bodies[0].centre
        self.dofs = Table(DegreeOfFreedom, len(self.lineages))
        self.root = Table(Root, orientation=(1, 0, 0, 0))
        self.surroundings = Table(Surroundings)
        self.table = Table(
            Tree,
            bodies=Table.of(Body, [_body_row(body, bodies[body.parent]) for body in bodies]),
            motions=self.motions,
            dofs=self.dofs,
            ancestries=Table(
                SparsityRow, len(lengths), start=np.cumsum(lengths) - lengths, depth=lengths - 1
            ),
            entries=Table(MassMatrixEntry, len(columns), column=columns),
            factors=Table(Number, len(columns)).named("factors"),
            root=self.root,
            surroundings=self.surroundings,
        )
        self.place()

    def place(self) -> None:
        """Bring every body into line with the root's state and the joints' travels and rates."""
        self.advance(self.table, 0.0)
        refresh_tree(self.table)

    def rotation(self, body: int) -> Array:
        return np.array(self.motions["rotation"][body].T)

    def locate(self, body: int, points: Array) -> Array:
        """Find the present place of points that are given at the design pose."""
        offsets = np.asarray(points) - self.bodies[body].centre
        return np.asarray(self.motions["position"][body] + offsets @ self.motions["rotation"][body])

    def joint_gradient(self, body: int) -> Array:
        """Give the joint's rate for a unit rate of each degree of freedom."""
        return np.eye(1, len(self.dofs), body + ROOT_FREEDOMS - 1).ravel()

    def gradients(self, body: int, point: Array) -> tuple[Array, Array]:
        """Give the velocity of a point of `body`, and its angular velocity, for a unit rate of each degree of freedom.

        Each has the shape (degrees of freedom, 3).
        """
        moves = np.zeros((len(self.dofs), 1))
        moves[self.lineages[body + ROOT_FREEDOMS - 1]] = 1.0
        turn = self.dofs["turn"] * moves
        arm = point - self.motions["position"][0]
        swing = turn.take(_NEXT, 1) * arm[_LAST] - turn.take(_LAST, 1) * arm[_NEXT]  # np.cross is slower
        return self.dofs["shift"] * moves + swing, turn

    def mass_matrix(self) -> Array:
        """Compute the mass matrix at the present pose. A fixed joint's row is that of the identity."""
        matrix = np.zeros((len(self.dofs),) * 2)
        for index, body in enumerate(self.bodies):
            moved = self.lineages[index + ROOT_FREEDOMS - 1]
            linear, angular = (part[moved] for part in self.gradients(index, self.motions["position"][index]))
            local = angular @ self.rotation(index)
            matrix[np.ix_(moved, moved)] += body.mass * linear @ linear.T + local @ body.inertia @ local.T
        return np.asarray(matrix + np.diag(np.diag(matrix) == 0))


def _lineages(bodies: Sequence[RigidBody]) -> list[list[int]]:
    """List, for each degree of freedom, its ancestors from the root down and then itself."""
    lineages = [list(range(dof + 1)) for dof in range(ROOT_FREEDOMS)]
    for body in bodies[1:]:
        lineages.append([*lineages[body.parent + ROOT_FREEDOMS - 1], len(lineages)])
    return lineages


def _body_row(body: RigidBody, parent: RigidBody) -> dict[str, object]:
    spin = float(body.axis @ body.inertia @ body.axis)
    tilt = (float(np.trace(body.inertia)) - spin) / 2
    unevenness = body.inertia - tilt * np.eye(3) - (spin - tilt) * np.outer(body.axis, body.axis)
    is_round = np.abs(unevenness).max() <= 1e-14 * spin  # but for rounding
    return {
        "is_balanced": body.joint == "revolute" and is_round and np.array_equal(body.centre, body.anchor),
        "tilt_inertia": tilt,
        "spin_inertia": spin,
        "parent": body.parent,
        "is_sliding": body.joint != "revolute",
        "axis": body.axis * (body.joint != "fixed"),
        "joint_offset": body.anchor - parent.centre,
        "centre_offset": body.centre - body.anchor,
        "mass": body.mass,
        "inertia": body.inertia,
        "path": body.path.pack() if body.path else Table(PathPiece, 0),
    }
