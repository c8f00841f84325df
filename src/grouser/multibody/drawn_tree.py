"""A joint tree that is placed without kernels, for drawing a vehicle before anything has been compiled."""

import numpy as np

from grouser.multibody.packing import PackedTree
from grouser.multibody.tree import ROOT_FREEDOMS


class DrawnTree(PackedTree):
    """The root stays as it is drawn, and nothing has a velocity. A joint on a path moves along its axis."""

    _is_started = False

    def place(self) -> None:
        positions, rotations, travels = (self.motions[key] for key in ("position", "rotation", "travel"))
        if not self._is_started:
            self._is_started, self._placed = True, np.full(len(self.bodies), np.nan)
            self._placed[0], rotations[0] = 0.0, np.eye(3)
            self.dofs["shift"][:3], self.dofs["turn"][3:ROOT_FREEDOMS] = np.eye(3), np.eye(3)
        is_moved = (travels != self._placed).tolist()
        self._placed = travels.copy()
        for index, body in enumerate(self.bodies):
            is_moved[index] |= is_moved[body.parent]
            if not is_moved[index]:
                continue
            anchor, axis = self.locate(body.parent, body.anchor), body.axis @ rotations[body.parent]
            rotations[index], row = rotations[body.parent], index + ROOT_FREEDOMS - 1
            x, y, z = axis
            across = np.array([[0.0, z, -y], [-z, 0.0, x], [y, -x, 0.0]])  # v @ across is axis x v
            if body.joint == "revolute":
                turn = np.sin(travels[index]) * across + (1 - np.cos(travels[index])) * across @ across
                rotations[index] += rotations[index] @ turn
                self.dofs["turn"][row], self.dofs["shift"][row] = axis, (positions[0] - anchor) @ across
            elif body.joint == "prismatic":
                anchor, self.dofs["shift"][row] = anchor + travels[index] * axis, axis
            positions[index] = anchor + (body.centre - body.anchor) @ rotations[index]
