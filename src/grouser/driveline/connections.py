"""Which sprockets and wheels each motor or driveline output turns.

Every track and wheel of a vehicle offers a named drive port. A connection joins one motor or output to one or more
of those ports. Several ports on one connection get equal forces at their treads, as through open differentials.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from grouser.driveline.network.layout import NetworkLayout, Outlet, listed
from grouser.files.errors import InputError, suggest
from grouser.numerics.structs import Array

SIDE_SIGNS = {"left": 1, "right": -1}
LOCKS = np.linspace(-1.0, 1.0, 41)  # the shares of full lock at which a port's `lead` is given

Terms = dict[int, float]  # by body: the share of its joint


@dataclass(frozen=True, eq=False)
class DrivePort:
    name: str  # of its track or wheel
    group: str  # the name of its pair of tracks or of its axle, which stands for all of their ports
    body: int  # whose joint it turns
    radius: float  # m of travel for a radian
    side: int  # 1 left, -1 right, 0 in the middle
    leftness: float  # in skid steering it runs at this share of the left speed plus the rest of the right
    load: float  # its share of the vehicle's weight
    is_track: bool = True
    is_driven: bool = True
    lead: Array | None = None  # its speed without slip over the hull's, at each of `LOCKS`


def joint_terms(ports: Sequence[DrivePort], radius: float) -> Terms:
    """Give the joints' shares in a shaft that travels at the ports' mean speed on this radius."""
    return {port.body: port.radius / (radius * len(ports)) for port in ports}


@dataclass(frozen=True, eq=False)
class Connection:
    name: str
    ports: list[DrivePort]
    radius: float  # m of travel for a radian
    side: int
    leftness: float
    is_whole_side: bool = False  # whether it took its ports by their side, and not by their names
    is_of_each_port: bool = False  # whether a driveline gives every port an output like this one

    @property
    def terms(self) -> Terms:
        return joint_terms(self.ports, self.radius)

    @property
    def has_track(self) -> bool:
        return any(port.is_track for port in self.ports)


def _connection(name: str, ports: list[DrivePort]) -> Connection:
    sides = {port.side for port in ports}
    radius, leftness = np.mean([(port.radius, port.leftness) for port in ports], axis=0).tolist()
    return Connection(name, ports, radius, sides.pop() if len(sides) == 1 else 0, leftness)


class Connections(list[Connection]):
    """The connections of one drive, in the order of its `Port` table."""

    # The differential locks and parking brakes that act on the same joints, in the order of their table.
    clamps: Sequence[Terms] = ()
    # Whether each has a brake in its driveline. None stands for ideal motors.
    are_braked: Sequence[bool] | None = None

    @property
    def radii(self) -> list[float]:
        return [connection.radius for connection in self]

    @property
    def shares(self) -> Array:
        """Each connection's share of the weight on all driven ports."""
        members = [port for connection in self for port in connection.ports]
        loads = np.array([sum(port.load / members.count(port) for port in c.ports) for c in self])
        return np.asarray(loads / loads.sum())

    @property
    def side_weights(self) -> Array:
        """The matrix, in m/rad, that turns the connections' rates into the speeds of the left and the right side."""
        weights = np.array([[c.side != -sign for sign in SIDE_SIGNS.values()] for c in self], dtype=float)
        weights *= self._reference_shares[:, None]
        for side in np.flatnonzero(~weights.any(axis=0)):
            weights[:, side] = self._reference_shares
        return np.asarray(weights / weights.sum(axis=0) * np.array(self.radii)[:, None])

    @property
    def leads(self) -> Array:
        """The speed that each connection needs at each of `LOCKS` not to slip, over the commanded speed."""
        ones = np.ones(len(LOCKS))
        leads = np.array(
            [np.mean([ones if p.lead is None else p.lead for p in c.ports], axis=0) for c in self]
        )
        return np.asarray(leads / np.average(leads, axis=0, weights=self._reference_shares))

    @property
    def _reference_shares(self) -> Array:
        """The weights of the mean speed. Where tracks and wheels are both driven, only the tracks count."""
        has_track = np.array([connection.has_track for connection in self])
        return np.asarray(self.shares * has_track) if has_track.any() else self.shares


class DrivePorts:
    """All ports of a vehicle. Only skid steering drives its two sides apart."""

    def __init__(self, ports: Sequence[DrivePort], is_skid: bool, is_centre_locked: bool = False) -> None:
        self.all = list(ports)
        self.is_skid = is_skid
        self._is_centre_locked = is_centre_locked
        self._driven = [port for port in ports if port.is_driven]

    def for_speed_control(self) -> Connections:
        """Give each track a motor of its own, and the wheels one for each side."""
        tracks = [_connection(port.name, [port]) for port in self._driven if port.is_track]
        wheels = [port for port in self._driven if not port.is_track]
        sides = [self._side(side, wheels) for side in SIDE_SIGNS]
        return Connections([*tracks, *(side for side in sides if side)])

    def for_outputs(self, layout: NetworkLayout) -> tuple[Connections, list[DrivePort]]:
        """Connect a driveline's outputs, and also return the driven ports that none of them reaches.

        An output that gives a side takes all of that side's ports that no other output names.
        """
        owners: dict[DrivePort, Outlet] = {}
        for outlet in layout.outputs:
            for place, name in enumerate(outlet.ports):
                for port in self._named(name, outlet, place, layout):
                    if port in owners:
                        problem = f"'{owners[port].name}' drives {port.name} already; name each port once"
                        raise _port_error(layout, outlet, place, problem)
                    owners[port] = outlet
        rest, connections = [port for port in self._driven if port not in owners], Connections()
        for outlet in layout.outputs:
            if not outlet.side:
                named = _connection(outlet.name, [p for p in owners if owners[p] is outlet])
                connections.append(replace(named, is_of_each_port=outlet.is_of_each_port))
            elif connection := self._side(outlet.side, rest):
                connections.append(connection)
            else:
                problem = (
                    "the vehicle has nothing left to drive on this side; remove this output, or give a port"
                )
                raise layout.blames[outlet.name](("side",), problem)
        connections.are_braked = [layout.is_braked(outlet.shaft) for outlet in layout.outputs]
        reached = {port for connection in connections for port in connection.ports}
        return connections, [port for port in self._driven if port not in reached]

    def centre_locks(self, connections: Connections) -> list[Terms]:
        """Give the sums of joint angles that a locked centre differential holds at zero.

        Within each side's connection, every pair of tracks then travels as far as the next, and as the wheels do.
        The same holds where each port has a motor of its own.
        """
        locks: list[Terms] = []
        separate = [connection.ports[0] for connection in connections if connection.is_of_each_port]
        for connection in [*connections, *filter(None, (self._side(side, separate) for side in SIDE_SIGNS))]:
            if not (self._is_centre_locked and connection.is_whole_side):
                continue
            groups: dict[str | None, list[DrivePort]] = {}
            for port in connection.ports:
                if port.side or not self.is_skid:  # a single track would lock the two sides together
                    groups.setdefault(port.group if port.is_track else None, []).append(port)
            for one, other in pairwise(groups.values()):
                terms = joint_terms(one, connection.radius) | joint_terms(other, -connection.radius)
                if terms not in locks:
                    locks.append(terms)
        return locks

    def _side(self, side: str, ports: list[DrivePort]) -> Connection | None:
        sign = SIDE_SIGNS[side]
        own = [port for port in ports if port.side != -sign or not self.is_skid]
        if not own:
            return None
        # Wheels of different sizes on the two sides still share one radius, so that equal rates run straight.
        sized = own if any(port.is_track for port in own) else [port for port in ports if not port.is_track]
        radius = float(np.mean([port.radius for port in sized]))
        return Connection(side, own, radius, sign, (1 + sign) / 2, is_whole_side=True)

    def _named(self, name: str, outlet: Outlet, place: int, layout: NetworkLayout) -> list[DrivePort]:
        ports = [port for port in self.all if name and name in (port.name, port.group)]
        if not ports:
            known = dict.fromkeys(word for port in self._driven for word in (port.name, port.group) if word)
            problem = f"the vehicle has no track, wheel or axle of this name; {suggest(name, known)}"
            raise _port_error(layout, outlet, place, problem)
        if idle := [port.name for port in ports if not port.is_driven]:
            problem = (
                f"the vehicle's file has driven = false for {listed(idle)}; change that, or name another port"
            )
            raise _port_error(layout, outlet, place, problem)
        return ports


def _port_error(layout: NetworkLayout, outlet: Outlet, place: int, problem: str) -> InputError:
    return layout.blames[outlet.name](("port", place) if len(outlet.ports) > 1 else ("port",), problem)
