"""What the keys take whose fields are loosely typed, since they are laid over others or name another file."""

from dataclasses import replace
from typing import Any

from grouser.control.logs.log import CommandLog
from grouser.control.logs.spec import LogSpec
from grouser.files.schema import Key, Takes, family_of
from grouser.files.specs import Spec
from grouser.ground.lane_spec import Lanes
from grouser.ground.overlays import GroundSpec
from grouser.ground.routes.spec import RouteSpec
from grouser.ground.soil import reading as soils
from grouser.ground.spec import read_shape
from grouser.multibody.element_spec import ElementSpec, read_element
from grouser.running_gear.axles.steering import SteeringSpec
from grouser.running_gear.tire.spec import TireSpec
from grouser.running_gear.track.spec import ConnectorSpec, JointSpec, ShoeSpec
from grouser.trials.driving.route import RouteTrial
from grouser.vehicle.assembling.components import ComponentSpec
from grouser.vehicle.assembling.spec import BodySpec, SideSpec, VehicleSpec
from grouser.vehicle.supports.wheel_spec import AxleMount, WheelsSpec

# Tables that are laid over one another before they are read, so that their fields have no spec as a type.
UNTYPED: dict[tuple[Any, str], type[Spec]] = {
    (VehicleSpec, "track"): SideSpec,
    (VehicleSpec, "wheels"): WheelsSpec,
    (VehicleSpec, "bodies"): BodySpec,
    (VehicleSpec, "forces"): ElementSpec,
    (VehicleSpec, "components"): ComponentSpec,
    (SideSpec, "forces"): ElementSpec,
    (WheelsSpec, "tire"): TireSpec,
    **{(AxleMount, key): TireSpec for key in ("tire", "left_tire", "right_tire")},
    (ComponentSpec, "bodies"): BodySpec,
    (ComponentSpec, "forces"): ElementSpec,
    (ComponentSpec, "steering"): SteeringSpec,
    (ComponentSpec, "link"): ShoeSpec,
    (ComponentSpec, "joint"): JointSpec,
    (ComponentSpec, "connector"): ConnectorSpec,
}


def table_of(spec: Any) -> Takes:
    """`spec` is a spec, or a word for a table whose keys no one spec lists."""
    return Takes("table", spec, family=family_of(read_element) if spec is ElementSpec else None)


def by_name(item: Takes) -> Takes:
    return Takes("named", inner=(item,))


def reference(library_kind: str, table: Takes, *words: str) -> Takes:
    """Describe a key that takes the name of a library entry or of a file, one of these words, or a table."""
    return Takes("reference", library_kind, names=words, inner=(table,))


GROUND = reference("areas", Takes("table", GroundSpec, family=family_of(read_shape)), "flat")
SOIL = reference("soils", Takes("table", "soil", family=family_of(soils._read_soil)), soils.FIRM)
_ROUTE = reference("routes", table_of(RouteSpec))
_REFERENCES = {
    (GroundSpec, "soil"): SOIL,
    (GroundSpec, "routes"): by_name(_ROUTE),
    (soils._RegionSpec, "soil"): SOIL,
    (soils._MapSpec, "classes"): by_name(SOIL),
    (RouteTrial, "route"): _ROUTE,
}


def tightened(key: Key) -> Key:
    takes = key.takes
    if spec := UNTYPED.get((key.owner, key.name)):
        takes = by_name(table_of(spec)) if takes.inner[0].kind == "named" else table_of(spec)
    elif takes.type is CommandLog:
        takes = reference("", table_of(LogSpec))
    elif takes.type is Lanes:
        takes = reference("", takes)
    elif "read_place" in takes.readers:
        takes = Takes("entries", names=("x", "y"), inner=(Takes("quantity", unit="m"),))
    return replace(key, takes=_REFERENCES.get((key.owner, key.name), takes))  # type: ignore[arg-type]
