"""Joints that follow a path: the body shifts and turns as a function of its travel, as a wheel's upright does.

The path stands for a whole linkage in one degree of freedom. Velocities and forces go through its exact derivatives,
so it does no work. Only a tree that has such a joint uses this kernel. The equations are in docs/theory/suspension.md.
"""

import math

from grouser.multibody.dynamics import _gather_forces, _integrate, _place_body, _place_root, _solve
from grouser.multibody.tree import ROOT_FREEDOMS, Body, DegreeOfFreedom, Motion, Tree
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import ZERO, cross, sine_and_cosine


@kernel
def advance_tree_on_paths(tree: Tree, step: float) -> None:
    """Take the step of `advance_tree` for a tree in which some joints follow paths."""
    _gather_forces(tree)
    _solve(tree)
    _integrate(tree, step)
    _place_root(tree)
    origin = tree.motions[0].position
    for index in range(1, len(tree.bodies)):
        body, dof = tree.bodies[index], tree.dofs[index + ROOT_FREEDOMS - 1]
        if len(body.path):
            _place_on_path(body, tree.motions[index], tree.motions[body.parent], dof, origin)
        else:
            _place_body(body, tree.motions[index], tree.motions[body.parent], dof, origin)


@inline
def _with_derivatives(start: Vec, first: Vec, second: Vec, third: Vec, run: float) -> tuple[Vec, Vec, Vec]:
    """Give a cubic's value and its first two derivatives."""
    last = third * run
    value = start + (first + (second + last) * run) * run
    return value, first + (second * 2.0 + last * 3.0) * run, second * 2.0 + last * 6.0


@inline
def _place_on_path(body: Body, motion: Motion, parent: Motion, dof: DegreeOfFreedom, origin: Vec) -> None:
    path, rate = body.path, motion.rate
    place = (motion.travel - path[0].start) / (path[1].start - path[0].start)
    # A travel that is not a number takes the first piece, and the step's own checks then report it.
    piece = path[math.floor(min(place, len(path) - 1.0)) if place > 0.0 else 0]
    run = motion.travel - piece.start
    shift, shift_slope, shift_bend = _with_derivatives(
        piece.shift, piece.shift_first, piece.shift_second, piece.shift_third, run
    )
    angles, slopes, bends = _with_derivatives(
        piece.angles, piece.angles_first, piece.angles_second, piece.angles_third, run
    )

    # The body turns about the parent's z, then about the new x, and last about its own y.
    axes = parent.rotation
    sine, cosine = sine_and_cosine(angles.z)
    x, y = axes.x * cosine + axes.y * sine, axes.y * cosine - axes.x * sine
    sine, cosine = sine_and_cosine(angles.x)
    y, z = y * cosine + axes.z * sine, axes.z * cosine - y * sine
    sine, cosine = sine_and_cosine(angles.y)
    rotation = Mat(x * cosine - z * sine, y, x * sine + z * cosine)
    about_z, about_x, about_y = axes.z * slopes.z, x * slopes.x, y * slopes.y
    turn = about_z + about_x + about_y
    turn_slope = axes.z * bends.z + x * bends.x + y * bends.y
    turn_slope += cross(about_z, about_x) + cross(about_z + about_x, about_y)

    lever, direction = axes @ (body.joint_offset + shift), axes @ shift_slope
    joint, swing = parent.position + lever, cross(parent.spin, lever)
    velocity = parent.velocity + swing + direction * rate
    bias = parent.bias + cross(parent.spin_bias, lever) + cross(parent.spin, swing + direction * (2.0 * rate))
    bias += (axes @ shift_bend) * (rate * rate)
    spin = parent.spin + turn * rate
    spin_bias = parent.spin_bias + (cross(parent.spin, turn) + turn_slope * rate) * rate
    dof.turn, dof.shift = turn, direction + cross(joint - origin, turn)

    lever = rotation @ body.centre_offset
    swing = cross(spin, lever)
    motion.position, motion.rotation = joint + lever, rotation
    motion.velocity, motion.spin = velocity + swing, spin
    motion.bias, motion.spin_bias = bias + cross(spin_bias, lever) + cross(spin, swing), spin_bias
    motion.force = motion.moment = ZERO
    motion.effort = 0.0
