"""The places on a vehicle whose component has `static_load = "auto"`."""

from collections.abc import Mapping
from dataclasses import dataclass

from grouser.vehicle.assembling.components import Kind
from grouser.vehicle.assembling.parameters import Blame

# By the prefix of a station's names: the values, in N, of its parameters that are found automatically
StationLoads = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class AutoStation:
    prefix: str  # of the names of its bodies and force elements
    kind: Kind
    mount: int  # the body that it is mounted on
    bodies: range  # its own
    elements: range  # its own, among the vehicle's force elements
    loads: Mapping[str, float]  # N, by parameter, with which it was mounted
    blame: Blame  # points at a key of its table

    @property
    def name(self) -> str:
        return self.prefix.removesuffix(".")

    @property
    def is_support(self) -> bool:
        """Whether the vehicle stands on it. Any other station carries only its own bodies."""
        return self.kind in ("suspension", "axle")
