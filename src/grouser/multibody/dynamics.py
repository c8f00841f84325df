"""Forward dynamics of the joint tree, in reduced coordinates.

A Newton-Euler pass gives the generalised forces. The mass matrix comes from composite bodies and is factored
as L'DL without fill-in (Featherstone, Rigid Body Dynamics Algorithms, chapter 6). The root's degrees of freedom lie
along its own axes, so the matrix depends on the joints alone and is renewed less often than every step.
The equations are in docs/theory/tree.md.
"""

from grouser.multibody.tree import ROOT_FREEDOMS, Body, DegreeOfFreedom, Motion, Tree
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import ZERO, compose, cross, dot, into, rotated, rotation_of, turned


@kernel
def advance_tree(tree: Tree, step: float) -> None:
    """Take one symplectic Euler step under the loads that were added, and then clear those loads."""
    _gather_forces(tree)
    _solve(tree)
    _integrate(tree, step)
    _place_bodies(tree)


@kernel
def refresh_tree(tree: Tree) -> None:
    """Renew the factored mass matrix and the tree's energies."""
    _sum_energies(tree)
    _sum_branches(tree)
    _fill_mass_matrix(tree)
    _factor(tree)


@kernel
def refresh_tree_energies(tree: Tree) -> None:
    """Renew the energies alone, for a tick that keeps the mass matrix."""
    _sum_energies(tree)


@inline
def _place_root(tree: Tree) -> None:
    root, dofs = tree.motions[0], tree.dofs
    axes = root.rotation = rotation_of(tree.root.orientation)
    root.force = root.moment = ZERO
    dofs[0].shift = dofs[3].turn = axes.x
    dofs[1].shift = dofs[4].turn = axes.y
    dofs[2].shift = dofs[5].turn = axes.z


@routine
def _place_bodies(tree: Tree) -> None:
    _place_root(tree)
    root, dofs = tree.motions[0], tree.dofs
    for index in range(1, len(tree.bodies)):
        body = tree.bodies[index]
        dof = dofs[index + ROOT_FREEDOMS - 1]
        _place_body(body, tree.motions[index], tree.motions[body.parent], dof, root.position)


@inline
def _place_body(body: Body, motion: Motion, parent: Motion, dof: DegreeOfFreedom, origin: Vec) -> None:
    rotation, spin, spin_bias = parent.rotation, parent.spin, parent.spin_bias
    axis = rotation @ body.axis
    lever = rotation @ body.joint_offset
    if body.is_sliding:
        lever += axis * motion.travel
    swing = cross(spin, lever)
    joint = parent.position + lever
    velocity = parent.velocity + swing
    bias = parent.bias + cross(spin_bias, lever) + cross(spin, swing)
    joint_velocity = axis * motion.rate
    if body.is_sliding:
        velocity += joint_velocity
        bias += cross(spin, joint_velocity) * 2.0
        dof.shift = axis
    else:
        rotation = rotated(rotation, body.axis, motion.travel)
        spin_bias += cross(spin, joint_velocity)
        spin += joint_velocity
        dof.turn = axis
        dof.shift = cross(joint - origin, axis)
    if not body.is_balanced:
        lever = rotation @ body.centre_offset
        swing = cross(spin, lever)
        joint, velocity = joint + lever, velocity + swing
        bias += cross(spin_bias, lever) + cross(spin, swing)
    motion.position, motion.rotation = joint, rotation
    motion.velocity, motion.spin = velocity, spin
    motion.bias = bias
    motion.spin_bias = spin_bias
    motion.force = motion.moment = ZERO
    motion.effort = 0.0


@routine
def _gather_forces(tree: Tree) -> None:
    """Sum the net loads from the leaves to the root, moving each moment to the parent's centre on the way."""
    root = tree.motions[0]
    for index in range(len(tree.bodies) - 1, -1, -1):
        body, motion = tree.bodies[index], tree.motions[index]
        force = motion.force + (tree.surroundings.gravity - motion.bias) * body.mass
        if body.is_balanced:
            axis, excess = tree.dofs[index + ROOT_FREEDOMS - 1].turn, body.spin_inertia - body.tilt_inertia
            axial = axis * dot(axis, motion.spin_bias) + cross(motion.spin, axis) * dot(axis, motion.spin)
            moment = motion.moment - motion.spin_bias * body.tilt_inertia - axial * excess
        else:
            spin = into(motion.rotation, motion.spin)
            inertial = body.inertia @ into(motion.rotation, motion.spin_bias) + cross(
                spin, body.inertia @ spin
            )
            moment = motion.moment - motion.rotation @ inertial
        if index == 0:
            for row in range(ROOT_FREEDOMS):
                dof = tree.dofs[row]
                dof.acceleration = dot(dof.turn, moment) + dot(dof.shift, force)
        else:
            dof, parent = tree.dofs[index + ROOT_FREEDOMS - 1], tree.motions[body.parent]
            dof.acceleration = motion.effort + dot(dof.turn, moment)
            if not body.is_balanced:
                dof.acceleration += dot(dof.shift + cross(dof.turn, motion.position - root.position), force)
            parent.force += force
            parent.moment += moment + cross(motion.position - parent.position, force)


@routine
def _solve(tree: Tree) -> None:
    """Turn the generalised forces into accelerations, by substitution through the factors L'DL."""
    dofs, entries, factors = tree.dofs, tree.entries, tree.factors
    # Each joint's row begins with the root's six entries. Their sums are kept apart, so that no row waits for the last.
    along = about = ZERO
    for row in range(len(dofs) - 1, ROOT_FREEDOMS - 1, -1):
        ancestry, value = tree.ancestries[row], dofs[row].acceleration
        along += _three_factors(tree, ancestry.start) * value
        about += _three_factors(tree, ancestry.start + 3) * value
        for entry in range(ancestry.start + ROOT_FREEDOMS, ancestry.start + ancestry.depth):
            dofs[entries[entry].column].acceleration -= factors[entry].value * value
    of_joints = (along.x, along.y, along.z, about.x, about.y, about.z)
    for row in range(ROOT_FREEDOMS - 1, -1, -1):
        start, value = tree.ancestries[row].start, dofs[row].acceleration - of_joints[row]
        dofs[row].acceleration = value
        for column in range(row):
            dofs[column].acceleration -= factors[start + column].value * value
    for row in range(ROOT_FREEDOMS):
        start, value = tree.ancestries[row].start, dofs[row].acceleration * dofs[row].inverse_pivot
        for column in range(row):
            value -= factors[start + column].value * dofs[column].acceleration
        dofs[row].acceleration = value
    along = Vec(dofs[0].acceleration, dofs[1].acceleration, dofs[2].acceleration)
    about = Vec(dofs[3].acceleration, dofs[4].acceleration, dofs[5].acceleration)
    for row in range(ROOT_FREEDOMS, len(dofs)):
        ancestry, value = tree.ancestries[row], dofs[row].acceleration * dofs[row].inverse_pivot
        value -= dot(_three_factors(tree, ancestry.start), along)
        value -= dot(_three_factors(tree, ancestry.start + 3), about)
        for entry in range(ancestry.start + ROOT_FREEDOMS, ancestry.start + ancestry.depth):
            value -= factors[entry].value * dofs[entries[entry].column].acceleration
        dofs[row].acceleration = value


@inline
def _three_factors(tree: Tree, first: int) -> Vec:
    return Vec(tree.factors[first].value, tree.factors[first + 1].value, tree.factors[first + 2].value)


@routine
def _integrate(tree: Tree, step: float) -> None:
    root = tree.motions[0]
    kept = 1.0 - tree.surroundings.settling_damping * step  # the share of each velocity that settling leaves
    velocity, spin = root.velocity * kept, root.spin * kept
    for row in range(ROOT_FREEDOMS):
        dof = tree.dofs[row]
        velocity += dof.shift * (dof.acceleration * step)
        spin += dof.turn * (dof.acceleration * step)
    root.velocity, root.spin = velocity, spin
    root.position += velocity * step
    tree.root.orientation = turned(tree.root.orientation, spin * step)
    for index in range(1, len(tree.bodies)):
        motion = tree.motions[index]
        motion.rate = motion.rate * kept + tree.dofs[index + ROOT_FREEDOMS - 1].acceleration * step
        motion.travel += motion.rate * step


@inline
def _sum(a: Mat, b: Mat) -> Mat:
    return Mat(a.x + b.x, a.y + b.y, a.z + b.z)


@routine
def _sum_energies(tree: Tree) -> None:
    kinetic = potential = 0.0
    for index in range(len(tree.bodies)):
        body, motion = tree.bodies[index], tree.motions[index]
        spin = into(motion.rotation, motion.spin)
        kinetic += body.mass * dot(motion.velocity, motion.velocity) + dot(spin, body.inertia @ spin)
        potential -= body.mass * dot(tree.surroundings.gravity, motion.position)
    tree.root.kinetic_energy = 0.5 * kinetic
    tree.root.potential_energy = potential


@routine
def _sum_branches(tree: Tree) -> None:
    """Sum the mass, first moment and inertia of each body's branch about the root's centre."""
    for index in range(len(tree.bodies)):
        body, motion = tree.bodies[index], tree.motions[index]
        axes, lever = motion.rotation, motion.position - tree.motions[0].position
        inverse = Mat(
            Vec(axes.x.x, axes.y.x, axes.z.x),
            Vec(axes.x.y, axes.y.y, axes.z.y),
            Vec(axes.x.z, axes.y.z, axes.z.z),
        )
        inertia = compose(axes, compose(body.inertia, inverse))
        moment = lever * body.mass
        square = dot(moment, lever)
        shifted = Mat(
            Vec(square, 0.0, 0.0) - moment * lever.x,
            Vec(0.0, square, 0.0) - moment * lever.y,
            Vec(0.0, 0.0, square) - moment * lever.z,
        )
        motion.branch_mass = body.mass
        motion.branch_moment = moment
        motion.branch_inertia = _sum(inertia, shifted)
    for index in range(len(tree.bodies) - 1, 0, -1):
        motion, parent = tree.motions[index], tree.motions[tree.bodies[index].parent]
        parent.branch_mass += motion.branch_mass
        parent.branch_moment += motion.branch_moment
        parent.branch_inertia = _sum(parent.branch_inertia, motion.branch_inertia)


@routine
def _fill_mass_matrix(tree: Tree) -> None:
    """Set each entry to the momentum that a degree of freedom gives its branch, along an ancestor's motion."""
    for row in range(len(tree.dofs)):
        dof, ancestry = tree.dofs[row], tree.ancestries[row]
        branch = tree.motions[max(0, row - ROOT_FREEDOMS + 1)]
        linear = dof.shift * branch.branch_mass + cross(dof.turn, branch.branch_moment)
        angular = branch.branch_inertia @ dof.turn + cross(branch.branch_moment, dof.shift)
        for entry in range(ancestry.start, ancestry.start + ancestry.depth + 1):
            ancestor = tree.dofs[tree.entries[entry].column]
            tree.factors[entry].value = dot(ancestor.turn, angular) + dot(ancestor.shift, linear)


@routine
def _factor(tree: Tree) -> None:
    """Factor the mass matrix in place as L'DL, from the leaves to the root."""
    factors = tree.factors
    for row in range(len(tree.dofs) - 1, -1, -1):
        start, depth = tree.ancestries[row].start, tree.ancestries[row].depth
        pivot = factors[start + depth].value
        inverse = 1.0 / pivot if pivot != 0.0 else 0.0  # a fixed joint moves nothing, and never accelerates
        tree.dofs[row].inverse_pivot = inverse
        for level in range(depth - 1, -1, -1):
            ratio = factors[start + level].value * inverse
            ancestor_start = tree.ancestries[tree.entries[start + level].column].start
            for column in range(level + 1):
                factors[ancestor_start + column].value -= ratio * factors[start + column].value
            factors[start + level].value = ratio
