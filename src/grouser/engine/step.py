"""The step of one vehicle. Each stage is a kernel of its own, called by address."""

import math

from grouser.contact.collisions import CollisionLog
from grouser.contact.probes import Conditions, carry_shape
from grouser.driveline.ports import Drive
from grouser.multibody.elements import Elements
from grouser.multibody.tree import Tree
from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.curves import Knot, held
from grouser.numerics.intrinsics import call, poke
from grouser.numerics.structs import Constants, Fn, Rows, State, Struct
from grouser.numerics.values import Mat, Vec
from grouser.numerics.vectors import TINY, clamp, compose, cross, dot, into, norm

_ON_ITS_SIDE = 0.98  # the sine of a roll of 79 degrees


class Clock(State, name="clock"):
    step: float  # s
    steps: int  # since the run began
    is_running: int  # 0 during the initialisation, when time stands still
    tick_steps: int  # between refreshes
    until_tick: int
    joint_travel: float  # rad since the mass matrix was renewed, summed over the fastest joint of each tick
    is_overturned: int  # 1 + the body that has fallen over; 0 while none has


class HullMeasures(State, name="hull_measures"):
    """The hull's motion, in the start frame."""

    position: Vec
    roll: float
    pitch: float
    yaw: float  # unwrapped
    distance: float  # m, without the hull's heave
    velocity_integral: Vec  # in the hull's axes, as are the next two
    spin_integral: Vec
    acceleration_integral: Vec
    heave_square_integral: float  # of the acceleration along the hull's z
    drag_loss: float  # J


class Stage(Constants):
    """Running gear, or anything else that loads the tree: `step(data, step)` and `refresh(data, horizon)`."""

    step: Fn[Struct, float]
    refresh: Fn[Struct, float]
    data: Struct
    is_gauge: int  # 1 if its refresh only measures the present state, so that one which nobody reads can be left out


class DrivenJoint(Constants):
    """A port turns at the sum of its joints' rates times their shares, and each gets that share of its torque."""

    body: int
    port: int
    share: float


class Carrier(Constants):
    """A body other than the hull that running gear is mounted on, and which can therefore fall on its side."""

    body: int


class CompiledModel(Constants):
    clock: Clock
    tree: Tree
    advance_tree: Fn[Tree, float]
    refresh_tree: Fn[Tree]
    refresh_tree_energies: Fn[Tree]  # absent if every tick renews the mass matrix
    factor_travel: float  # rad of `Clock.joint_travel`, after which a tick does so
    elements: Elements
    apply_elements: Fn[Elements, float, float]
    drive: Drive
    driven_joints: Rows[DrivenJoint]
    carriers: Rows[Carrier]
    stages: Rows[Stage]
    conditions: Conditions
    collisions: CollisionLog
    # These two hang here so that a vehicle has the same state on a ground that needs no stage for them.
    solids: Struct
    hull_box: Struct
    drag: float  # kg/m: the air's force over the speed squared
    to_level: Mat
    gauges: HullMeasures


class Program(Constants):
    """A command as a curve, and the field that it sets."""

    curve: Rows[Knot]
    is_by_distance: int
    target: int  # address


class StepObserver(Constants):
    """What reads the state after every step, as `observe(observer, step)`."""

    observe: Fn[Struct, float]
    observer: Struct


class RunControl(Constants):
    """What a trial adds to the steps: commands to follow, a place to stop, and observers of each tick and step."""

    programs: Rows[Program]
    distance: float  # m
    observe: Fn[Struct, float]  # `observe(observer, time)`; it may be absent
    observer: Struct
    reads_last_tick: int  # 1 if gauges are read only after the last tick of each call
    step_observers: Rows[StepObserver]  # most runs have none


@inline
def is_at_fault(compiled: CompiledModel) -> bool:
    """Tell whether any of the flags is set that keep a vehicle from going on."""
    flags = compiled.tree.surroundings.has_fault | compiled.conditions.has_left_data
    flags |= compiled.drive.commands.has_failed | compiled.elements.fault.element
    return flags != 0 or not math.isfinite(compiled.gauges.distance)


@kernel
def run_steps(compiled: CompiledModel, control: RunControl, count: int) -> None:
    """Take the steps, but stop early at a fault, or at the first tick at which the control's distance is passed."""
    clock = compiled.clock
    step = clock.step
    for done in range(count):
        time = clock.steps * step if clock.is_running else -1.0
        compiled.collisions.state.time = time
        _follow_programs(compiled, control, time)
        _drive(compiled, step)
        call(compiled.apply_elements, compiled.elements, time, step)
        if compiled.elements.fault.element:
            return
        _drag(compiled, step)
        carry_shape(compiled.conditions, compiled.tree.motions[0].position, step)
        for stage in compiled.stages:
            call(stage.step, stage.data, step)
        call(compiled.advance_tree, compiled.tree, step)
        _integrate_gauges(compiled, step)
        clock.steps += clock.is_running
        for each in control.step_observers:
            call(each.observe, each.observer, step)

        clock.until_tick -= 1
        if clock.until_tick <= 0:
            if compiled.factor_travel:
                clock.joint_travel += _fastest_joint(compiled.tree) * clock.tick_steps * step
            _refresh(compiled, not control.reads_last_tick or count - done <= clock.tick_steps)
            if is_at_fault(compiled):
                return
            if control.observe:
                call(control.observe, control.observer, clock.steps * step)
            if compiled.gauges.distance >= control.distance:
                return


@kernel
def refresh_model(compiled: CompiledModel) -> None:
    """Bring contacts, hull measures and energies up to date. This is needed after Python has moved anything."""
    _refresh(compiled, True)


@routine
def _refresh(compiled: CompiledModel, with_gauges: bool) -> None:
    clock, tree = compiled.clock, compiled.tree
    clock.until_tick = clock.tick_steps
    if clock.joint_travel < compiled.factor_travel:
        call(compiled.refresh_tree_energies, tree)
    else:
        call(compiled.refresh_tree, tree)
        clock.joint_travel = 0.0
    for stage in compiled.stages:
        if with_gauges or not stage.is_gauge:
            call(stage.refresh, stage.data, clock.tick_steps * clock.step)

    gauges, hull = compiled.gauges, tree.motions[0]
    axes = compose(compiled.to_level, hull.rotation)
    gauges.position = compiled.to_level @ hull.position
    gauges.roll = math.atan2(axes.y.z, axes.z.z)
    gauges.pitch = math.asin(clamp(-axes.x.z, -1.0, 1.0))
    turn = math.atan2(axes.x.y, axes.x.x) - gauges.yaw
    gauges.yaw += math.atan2(math.sin(turn), math.cos(turn))
    if axes.z.z < 0.05:  # tilted by 87 degrees: on its side or its end
        clock.is_overturned = tree.surroundings.has_fault = 1
    for carrier in compiled.carriers:
        # Only its roll counts, since a flipper may pitch right round.
        if abs((compiled.to_level @ tree.motions[carrier.body].rotation.y).z) > _ON_ITS_SIDE:
            clock.is_overturned = 1 + carrier.body
            tree.surroundings.has_fault = 1
    if not math.isfinite(tree.root.kinetic_energy):
        tree.surroundings.has_fault = 1


@inline
def _fastest_joint(tree: Tree) -> float:
    """Give the highest rate in rad/s of the joints on which the mass matrix depends. A bare wheel's is not one."""
    fastest = 0.0
    for index in range(1, len(tree.bodies)):
        body, rate = tree.bodies[index], abs(tree.motions[index].rate)
        if body.is_sliding:  # Its travel counts as the angle that it spans from its parent's centre.
            rate /= norm(body.joint_offset) + TINY
        if not body.is_balanced:
            fastest = max(fastest, rate)
        if body.parent and tree.bodies[body.parent].is_balanced:
            fastest = max(fastest, abs(tree.motions[body.parent].rate))
    return fastest


@inline
def _follow_programs(compiled: CompiledModel, control: RunControl, time: float) -> None:
    for program in control.programs:
        poke(
            program.target,
            held(program.curve, compiled.gauges.distance if program.is_by_distance else time)[0],
        )


@inline
def _drive(compiled: CompiledModel, step: float) -> None:
    drive, motions = compiled.drive, compiled.tree.motions
    for port in drive.ports:
        port.angle = port.rate = 0.0
    for joint in compiled.driven_joints:
        port, motion = drive.ports[joint.port], motions[joint.body]
        port.angle += joint.share * motion.travel
        port.rate += joint.share * motion.rate
    for tie in drive.ties:
        tie.rate = motions[tie.body].rate
    hull = motions[0]
    if drive.has_gyro:
        drive.gyro.hull_spin = into(hull.rotation, hull.spin)
    call(drive.code, drive, drive.data, step)
    if drive.has_gyro:
        hull.moment += hull.rotation @ (
            drive.gyro.reaction - cross(drive.gyro.hull_spin, drive.gyro.momentum)
        )
    for joint in compiled.driven_joints:
        motions[joint.body].effort += joint.share * drive.ports[joint.port].torque
    for tie in drive.ties:
        motions[tie.body].effort += tie.torque
    for port in drive.ports:
        port.torque_integral += port.torque * step


@inline
def _drag(compiled: CompiledModel, step: float) -> None:
    hull = compiled.tree.motions[0]
    force = hull.velocity * (-compiled.drag * norm(hull.velocity))
    hull.force += force
    compiled.gauges.drag_loss -= dot(force, hull.velocity) * step


@inline
def _integrate_gauges(compiled: CompiledModel, step: float) -> None:
    gauges, hull, dofs = compiled.gauges, compiled.tree.motions[0], compiled.tree.dofs
    velocity = into(hull.rotation, hull.velocity)
    acceleration = Vec(dofs[0].acceleration, dofs[1].acceleration, dofs[2].acceleration)
    gauges.distance += math.sqrt(velocity.x * velocity.x + velocity.y * velocity.y) * step
    gauges.velocity_integral += velocity * step
    gauges.spin_integral += into(hull.rotation, hull.spin) * step
    gauges.acceleration_integral += acceleration * step
    gauges.heave_square_integral += acceleration.z * acceleration.z * step
