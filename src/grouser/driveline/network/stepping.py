"""One step of a network, by symplectic Euler with the friction forces solved at the step's end."""

from grouser.driveline.network.solver import solve_forces
from grouser.driveline.network.tables import FRICTION, RIGID, SOURCE, STORE, Coupling, Network
from grouser.numerics.compiling import inline, kernel
from grouser.numerics.intrinsics import call, part
from grouser.numerics.vectors import clamp

_MOST_SOLVES = 12  # in one step


@kernel
def advance_network(network: Network, step: float) -> None:
    network.totals.elastic = 0.0
    for law in network.laws:
        call(law.code, network, law.data, step)
    for _ in range(_MOST_SOLVES):
        solve_forces(network, step)
        _recover_rigid_forces(network)
        network.totals.is_unsettled = 0
        for law in network.refinements:
            call(law.code, network, law.data, step)
        if not network.totals.is_unsettled:
            break
    share = step / (step + network.smoothing_time)
    _book_couplings(network, step, share)
    _book_taps(network, step, share)
    _move_shafts(network, step, share)
    network.totals.time += step


@inline
def _recover_rigid_forces(network: Network) -> None:
    shafts, row = network.shafts, 0
    for coupling in network.couplings:
        if coupling.role == RIGID:
            force = 0.0
            for column in range(len(shafts)):
                force += network.recovery[row + column].value * shafts[column].load
            coupling.force = force
            row += len(shafts)


@inline
def _book_couplings(network: Network, step: float, share: float) -> None:
    """Work is taken at the mean of the speeds before and after the step, as kinetic energy changes."""
    for tap in network.taps:
        tap.torque = 0.0
    totals = network.totals
    for coupling in network.couplings:
        before = after = 0.0
        for term in part(network.terms, coupling.first_term, coupling.term_count):
            before += term.lever * network.shafts[term.shaft].speed
            after += term.lever * network.shafts[term.shaft].next_speed
            network.taps[term.tap].torque += term.lever * coupling.force
        coupling.rate = after
        if coupling.role == STORE:
            # Speeds belong to the middle of a step, and so must the energy that is added to theirs.
            totals.elastic -= 0.5 * coupling.force * after * step
        elif coupling.role in (SOURCE, FRICTION):
            work = 0.5 * (before + after) * coupling.force * step
            if coupling.stiffness > 0.0:
                work += _wind_up(coupling, step)
                totals.elastic += coupling.stored
            meter = network.meters[coupling.meter]
            meter.step_work += work
            if work < 0.0:
                meter.heat -= work
                totals.loss -= work
            elif coupling.role == SOURCE:  # any gain from friction stays out, to show in the balance
                meter.work += work
                totals.work += work
    per_step = 1.0 / step
    for meter in network.meters:
        meter.power += share * (meter.step_work * per_step - meter.power)
        meter.step_work = 0.0


@inline
def _wind_up(coupling: Coupling, step: float) -> float:
    """Advance the spring of a friction coupling, and return the energy that it has gained."""
    stiffness, before = coupling.stiffness, coupling.stored
    rate = -(coupling.force + stiffness * coupling.twist) / (0.5 * stiffness * step + coupling.damping)
    coupling.twist = clamp(
        coupling.twist + rate * step, -coupling.high / stiffness, -coupling.low / stiffness
    )
    coupling.stored = 0.5 * stiffness * coupling.twist**2
    return coupling.stored - before


@inline
def _book_taps(network: Network, step: float, share: float) -> None:
    for tap in network.taps:
        shaft = network.shafts[tap.shaft]
        tap.smoothed += share * (tap.torque - tap.smoothed)
        tap.energy += 0.5 * (shaft.speed + shaft.next_speed) * tap.torque * step
        shaft.forward += max(tap.torque, 0.0)
        shaft.backward -= min(tap.torque, 0.0)


@inline
def _move_shafts(network: Network, step: float, share: float) -> None:
    kinetic = 0.0
    for shaft in network.shafts:
        shaft.speed = shaft.next_speed
        shaft.angle += shaft.speed * step
        kinetic += 0.5 * shaft.inertia * shaft.speed**2
        shaft.carried += share * (max(shaft.forward, shaft.backward) - shaft.carried)
        shaft.forward = shaft.backward = 0.0
    network.totals.kinetic = kinetic
