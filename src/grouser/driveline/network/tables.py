"""The tables of a driveline network.

A network is shafts and couplings. A coupling has one rate, a weighted sum of shaft speeds, and one force, which
acts on the same shafts with the same weights. Every element is a few couplings and a law that sets their limits
before each step: a clutch allows a range of force, a spring exactly one value, a speed source any. A slider is
a shaft in metres and newtons.
"""

from grouser.numerics.compiling import inline
from grouser.numerics.structs import Constants, Fn, Number, Rows, State, Struct

UNLIMITED = 1e30

# Where a coupling's work goes
RIGID = 0  # nowhere: it is built into the mobility, and its force is only recovered
SOURCE = 1
FRICTION = 2
STORE = 3  # its law states the energy that it holds

# Where a coupling's force stands within its limits
FREE, AT_LOW, AT_HIGH, PINNED = 0, 1, 2, 3


class Shaft(State, name="shafts"):
    inertia: float  # kg m2
    angle: float  # rad
    speed: float  # rad/s
    next_speed: float
    load: float  # N m, from all couplings but the rigid ones
    forward: float  # N m, the sum of the elements' positive torques on it
    backward: float
    carried: float  # N m: the larger of those two, smoothed for the record


class Term(State, name="terms"):
    shaft: int
    tap: int
    lever: float


class Coupling(State, name="couplings"):
    """One constraint or force between shafts.

    The solver makes rate + give * force = target, if a force from `low` to `high` can.
    """

    role: int
    meter: int
    first_term: int
    term_count: int
    low: float
    high: float
    target: float
    give: float
    force: float
    rate: float
    side: int
    last_force: float
    softening: float  # see the solver
    # A friction coupling may act through a spring and a damper, whose stiffness is otherwise zero.
    stiffness: float
    damping: float
    twist: float
    stored: float  # J


class ShaftTap(State, name="connections"):
    """The load between one element and one of its shafts."""

    shaft: int
    torque: float  # N m, on the shaft
    smoothed: float
    energy: float  # J, given to the shaft so far


class ElementTotals(State, name="element_totals"):
    """The quantities that are recorded of an element."""

    work: float  # J, put in so far
    heat: float  # J, taken out so far
    power: float  # W, put in; smoothed
    step_work: float


class Alarm(State, name="alarms"):
    count: int
    time: float  # s, of the first
    is_on: int
    is_fatal: int  # whether it ends the run


class Levers(State, name="levers"):
    """The controls as elements see them, whether a person or the driver works them."""

    throttle: float  # 0 to 1
    clutch: float  # 0 to 1; 1 is the pedal down
    brake: float  # 0 to 1
    steering: float  # -1 to 1, left positive
    turn_left: float  # the positive part of steering
    turn_right: float
    gear: float  # -1 is reverse, 0 neutral
    direction: float  # the sign of gear
    low_range: float  # 0 or 1


class NetworkTotals(State, name="totals"):
    time: float  # s
    work: float  # J
    loss: float  # J
    kinetic: float  # J
    elastic: float  # J
    is_unsettled: int  # set by a refinement
    is_stopped: int  # by an alarm that ends the run


class MobilityEntry(Constants):
    value: float


class Unknown(State, name="unknowns"):
    """A coupling whose force is being solved for."""

    coupling: int
    change: float
    pivot: float


class Law(Constants):
    """The law of one element, which is run as `code(network, data, step)`."""

    code: Fn["Network", Struct, float]
    data: Struct


class Network(Constants, name="network"):
    shafts: Rows[Shaft]
    couplings: Rows[Coupling]
    terms: Rows[Term]
    taps: Rows[ShaftTap]
    meters: Rows[ElementTotals]
    alarms: Rows[Alarm]
    laws: Rows[Law]
    refinements: Rows[Law]  # they follow the solve, and may change limits and ask for another
    mobility: Rows[MobilityEntry]  # shafts x shafts: acceleration per load, with the rigid couplings in force
    recovery: Rows[MobilityEntry]  # rigid couplings x shafts: force per load
    unknowns: Rows[Unknown]
    factor: Rows[Number]  # room for a matrix of couplings x couplings
    levers: Levers
    totals: NetworkTotals
    smoothing_time: float  # s; keeps the ripple of sprocket teeth from aliasing in the record


@inline
def allow(coupling: Coupling, limit: float) -> None:
    coupling.low, coupling.high = -limit, limit


@inline
def impose(coupling: Coupling, force: float) -> None:
    coupling.low = coupling.high = force


@inline
def term_of(network: Network, coupling: Coupling, index: int) -> Term:
    return network.terms[coupling.first_term + index]


@inline
def rate_of(network: Network, coupling: Coupling) -> float:
    rate = 0.0
    for index in range(coupling.term_count):
        term = term_of(network, coupling, index)
        rate += term.lever * network.shafts[term.shaft].speed
    return rate


@inline
def watch(network: Network, alarm_index: int, is_on: bool) -> None:
    alarm = network.alarms[alarm_index]
    if is_on and not alarm.is_on:
        if alarm.count == 0:
            alarm.time = network.totals.time
        alarm.count += 1
        network.totals.is_stopped |= alarm.is_fatal
    alarm.is_on = is_on
