"""Putting a component onto the vehicle, with the parameters that its table gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from grouser.files.documents import Document, Source, value_at
from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.files.specs import validate
from grouser.multibody.path_packing import JointPath
from grouser.running_gear.axles.steering import SteeringSpec
from grouser.vehicle.assembling.assembly import Assembly, Placement, is_wanted, without_condition
from grouser.vehicle.assembling.components import Catalogue, Component, Kind
from grouser.vehicle.assembling.parameters import Blame, ComponentParameters
from grouser.vehicle.assembling.spec import MountSpec, WheelSpec
from grouser.vehicle.assembling.stations import AutoStation, StationLoads
from grouser.vehicle.assembling.steering import DeclaredSteering

# kg. Default masses and stiffnesses are meant for a hull in this range, and scale in proportion outside it.
_REFERENCE_HULL_MASS = (5000.0, 10000.0)


def scale_beyond(value: float, low: float, high: float) -> float:
    """Give a factor that is 1 from `low` to `high`, and in proportion to `value` outside that."""
    return value / min(max(value, low), high)


def mass_scale(mass: float) -> float:
    return scale_beyond(mass, *_REFERENCE_HULL_MASS)


def _strut_facts(path: JointPath) -> dict[str, float]:
    """Give each strut's motion ratio at rest, and the growth of that ratio for each metre that the wheel rises."""
    facts, sense = {}, float(path.slope_at_rest(path.shifts[:, 2]))
    for name, lengths in path.struts.items():
        facts[f"{name}_motion_ratio"] = -sense * float(path.slope_at_rest(lengths))
        facts[f"{name}_progression"] = -float(path.slope_at_rest(path.slopes(lengths)))
    return facts


@dataclass(frozen=True, eq=False)
class Mounter:
    assembly: Assembly
    catalogue: Catalogue
    source: Source
    facts: Mapping[str, float]  # what components may know of the vehicle
    steerings: list[DeclaredSteering] = field(default_factory=list)  # of the components mounted so far
    found_loads: StationLoads = field(default_factory=dict)
    auto_stations: list[AutoStation] = field(default_factory=list)  # among the components mounted so far
    layers: Sequence[KeyPath] = ((),)  # the tables of the file under which the paths of components stand
    # By the path of each table of the file that has a say in them.
    read_parameters: dict[KeyPath, list[ComponentParameters]] = field(default_factory=dict)

    def knowing(self, **facts: float) -> "Mounter":
        return replace(self, facts={**self.facts, **facts})

    def component(self, mount: MountSpec, kind: Kind, path: KeyPath, blame: Blame) -> Component:
        try:
            return self.catalogue.get(mount.component, kind)
        except Refusal as refusal:
            raise blame((*path, "component"), refusal.problem) from None

    def parameters(
        self,
        mount: MountSpec,
        kind: Kind,
        path: KeyPath,
        blame: Blame,
        station: tuple[int, int] | None = None,
        found: Mapping[str, float] = {},
    ) -> tuple[Component, ComponentParameters]:
        """Find the component, and read the parameters that its table gives.

        `station` is a place among several, and their number: a list then gives one value for each.
        """
        component = self.component(mount, kind, path, blame)
        given: dict[str, Any] = dict(mount.model_extra or {})
        listed: dict[str | int, KeyPath] = {}
        for key, value in given.items():
            declared = component.spec.parameters.get(key)
            if station and declared and not (declared.against or declared.point) and isinstance(value, list):
                if len(value) != station[1]:
                    raise blame((*path, key), f"give one value, or one for each of the {station[1]} stations")
                given[key], listed[key] = value[station[0]], (station[0],)

        def blame_key(key: KeyPath, problem: str) -> InputError:
            return blame(path + key[:1] + (listed.get(key[0], ()) if key else ()) + key[1:], problem)

        parameters = ComponentParameters(component, given, self.facts, self.source, blame_key, found)
        parameters.check_keys(type(mount).model_fields)
        for layer in self.layers:
            self.read_parameters.setdefault(layer + path, []).append(parameters)
        return component, parameters

    def mount(
        self,
        mount: MountSpec,
        kind: Kind,
        prefix: str,
        origin: tuple[float, float, float],
        path: KeyPath,
        blame: Blame,
        parent: str = "hull",
        side: int = 1,
        station: tuple[int, int] | None = None,
    ) -> dict[int, WheelSpec]:
        """Add the component to the assembly, and return its wheels, by body."""
        found = self.found_loads.get(prefix, {})
        component, parameters = self.parameters(mount, kind, path, blame, station, found)
        placement = Placement(prefix, parameters.reading, parameters.error, origin, side, parent)
        tables = {name: component.body_table(name) for name in component.spec.bodies}
        first, first_element = len(self.assembly.bodies), len(self.assembly.elements)
        wheels = self.assembly.add_bodies(tables, placement)
        if paths := [body.path for body in self.assembly.bodies[first:] if body.path]:
            parameters.learn(_strut_facts(paths[0]))
        self.assembly.add_forces(component.spec.forces, placement)
        if component.spec.steering is not None:
            self._declare_steering(component.spec.steering, placement)
        parameters.check_all_used()
        if loads := parameters.automatic_loads():
            own = range(first, len(self.assembly.bodies)), range(first_element, len(self.assembly.elements))
            carrier = self.assembly.find(parent, placement, ("parent",))
            self.auto_stations.append(AutoStation(prefix, kind, carrier, *own, loads, parameters.blame))
        wanted = {"part": "no", "axle": "no", "sprocket": "one", "idler": "one"}.get(kind, "at least one")
        if not {"no": not wheels, "one": len(wheels) == 1}.get(wanted, bool(wheels)):
            raise component.error(
                ("bodies",), f"a component of kind '{kind}' has {wanted} body with a wheel key"
            )
        return wheels

    def _declare_steering(self, table: Document, placement: Placement) -> None:
        def error(path: KeyPath, problem: str) -> InputError:
            return placement.error(("steering", *path), problem, value_at(table, path))

        with placement.blamed(("steering",), table):
            if is_wanted(table, placement):
                spec = validate(SteeringSpec, without_condition(table), placement.reading)
                self.steerings.append(DeclaredSteering(spec, placement, error))
