"""From files to a driveline that fits a vehicle, or stands on a bench."""

import math
from collections.abc import Sequence

from grouser.driveline.connections import SIDE_SIGNS, DrivePort, DrivePorts
from grouser.driveline.driveline import Driveline, DrivenVehicle
from grouser.driveline.elements.passive import OutputSpec
from grouser.driveline.network.parameters import PORT_FIGURES, NetworkParameters
from grouser.driveline.spec import PortCopy, read_network
from grouser.files.documents import Source
from grouser.numerics.constants import GRAVITY

# A vehicle that states no power gets 14 kW/t at a gauge of 2.16 m, and otherwise that of the same Froude number.
_SPECIFIC_POWER, _AT_GAUGE = 14.0, 2.16
_OF_A_BENCH = ("vehicle_mass", "sprocket_radius", "gauge")


def usual_power(mass: float, gauge: float) -> float:
    return _SPECIFIC_POWER * mass * math.sqrt(gauge / _AT_GAUGE)


def _port_copies(ports: DrivePorts) -> list[PortCopy]:
    driven = [port for port in ports.all if port.is_driven]
    load, copies = sum(port.load for port in driven), []
    for port in driven:
        turn = 1 - 2 * port.leftness if ports.is_skid else 0.0
        figures = (port.radius, port.load / load, turn, float(port.is_track))
        copies.append(PortCopy(port.name, dict(zip(PORT_FIGURES, figures, strict=True)), {"port": port.name}))
    return copies


def _bench_copies(parameters: NetworkParameters) -> list[PortCopy]:
    radius = parameters.number("sprocket_radius")
    return [
        PortCopy(side, dict(zip(PORT_FIGURES, (radius, 0.5, -sign, 1.0), strict=True)), {"side": side})
        for side, sign in SIDE_SIGNS.items()
    ]


def fit_to_vehicle(sources: Sequence[Source], chassis: DrivenVehicle, power: float | None) -> Driveline:
    given = {
        "vehicle_mass": chassis.mass,
        "vehicle_weight": chassis.mass * GRAVITY,
        "vehicle_power": power or usual_power(chassis.mass, chassis.gauge),
        "sprocket_radius": sum(chassis.radii) / len(chassis.radii),
        "gauge": chassis.gauge,
    }
    return Driveline(
        read_network(sources, given, lambda _: _port_copies(chassis.ports)), chassis, is_bench=False
    )


def fit_to_bench(sources: Sequence[Source]) -> Driveline:
    """Build a rig's driveline. A rig with outputs stands for a vehicle, which its parameters describe."""
    spec = read_network(sources, {}, _bench_copies, for_outputs=_OF_A_BENCH)
    if not any(isinstance(element, OutputSpec) for element in spec.elements.values()):
        return Driveline(spec, None, is_bench=True)
    mass, radius, gauge = (spec.parameters[name][0] for name in _OF_A_BENCH)
    ports = [DrivePort(side, "", 0, radius, sign, (1 + sign) / 2, 0.5) for side, sign in SIDE_SIGNS.items()]
    return Driveline(spec, DrivenVehicle(mass, DrivePorts(ports, is_skid=True), gauge), is_bench=True)
