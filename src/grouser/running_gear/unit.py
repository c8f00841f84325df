"""What one unit of running gear supplies to the model, its initialisation, its record and the trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grouser.contact.collisions import Collisions
from grouser.contact.ground import Ground
from grouser.contact.probes import Conditions
from grouser.contact.solids.ground import SolidGround, new_solid_ground
from grouser.contact.solids.packing import SolidPart
from grouser.driveline.connections import Connections
from grouser.driveline.ports import Commands
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.packing import PackedTree
from grouser.multibody.step_bound import Bound, Spring
from grouser.numerics.channels import Channel, Labels, Values
from grouser.numerics.figures import Figures
from grouser.numerics.spans import PackedLazyTables
from grouser.numerics.structs import Array, Table


@dataclass(frozen=True, eq=False)
class ModelParts:
    """The parts of a model that a unit is built into. The tree stands as it is drawn."""

    tree: PackedTree
    elements: PackedElements
    ground: Ground
    conditions: Table[Conditions]
    filters_joints: bool = False  # of tracks of links
    collisions: Collisions = field(default_factory=Collisions)
    lazy: list[PackedLazyTables] = field(default_factory=list)  # which a world copies only when they are used

    @cached_property
    def solid_ground(self) -> Table[SolidGround]:
        return new_solid_ground(self.ground, self.conditions, self.collisions)


@dataclass(frozen=True)
class Energies:
    """The fields of a unit's state that hold energy, in J, beyond those of the tree."""

    stored: list[Array] = field(default_factory=list)
    ground_loss: list[Array] = field(default_factory=list)
    losses: dict[str, tuple[str, list[Array]]] = field(default_factory=dict)  # by channel: meaning and parts
    steering_work: list[Array] = field(default_factory=list)
    kinetic: list[Array] = field(default_factory=list)
    potential: list[Array] = field(default_factory=list)


class Derailment(NamedTuple):
    part: str
    reason: str


def torque_channel(connection: int) -> str:
    """Name the hidden channel that holds the torque of one of the drive's connections."""
    return f"_connection_torque_{connection}"


def clamp_channel(clamp: int) -> str:
    """Name the hidden channel that holds the torque of a differential lock or a parking brake."""
    return f"_clamp_torque_{clamp}"


def weighted_sum(weights: Mapping[str, float], values: Values) -> Array:
    """Add up channels, each times its weight. With no weights the sum is zero at every sample."""
    zeros = np.zeros(len(values[torque_channel(0)]))
    return np.asarray(sum((weight * values[name] for name, weight in weights.items()), zeros))


class Unit(ABC):
    """A part of the running gear that has stages of its own in the step."""

    mass: float = 0.0  # kg, beside that of the vehicle's bodies
    longest_step: float = math.inf  # s, whatever the bound allows, for accuracy
    tick: float = 1e-3  # s, the longest time between two refreshes at the default step
    factor_travel: float = 0.0  # rad that joints may turn before a tick renews the mass matrix

    @abstractmethod
    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        """Give the fields of each of its `Stage`s."""

    @abstractmethod
    def springs(self) -> Iterator[Spring]:
        """Give all the stiffness and damping that it can put on the tree, for the step bound."""

    @abstractmethod
    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]: ...

    @abstractmethod
    def energies(self) -> Energies: ...


class Support(Unit):
    """A unit that stands on the ground: one track, or the tires.

    Its channels include `_gear_force_NAME`, which is the ground's normal force on it, and `_sinkage_NAME`. On soil
    they also include `_mean_sinkage_NAME` and `_resistance_NAME`.
    """

    name: str
    is_driven: bool
    time_scale: float  # the times of the initialisation, over those for a vehicle of usual size
    skid_spacing: float  # m between the contact points of a belly
    hitch_frequency: float  # rad/s, at which a dynamometer holds it stiffly enough to set its slip
    lowest_point: float  # m, as drawn

    def own_bounds(self) -> list[Bound]:
        """Give the step bounds of its bodies that are not in the tree."""
        return []

    def set_step(self, step: float) -> None:
        """Learn, once, the longest step that is meant to be stable."""

    def loose_bodies(self) -> dict[str, Table[Any]]:
        """Give its bodies that are not in the tree, by kind. Each table has a position, a rotation and a spin."""
        return {}

    def solids(self) -> list[SolidPart]:
        """Give the solids by which its wheels meet walls, edges and other vehicles."""
        return []

    def outlines(self) -> Mapping[str, Array]:
        """Give the (points, 3) round the outside of a track that has no bodies, in the ground frame, by its name."""
        return {}

    @abstractmethod
    def shift(self, offset: Array) -> None:
        """Follow the tree, which has been moved by hand, and ask the ground afresh."""

    def leave_ground(self) -> None:
        """Drop any soil that it would still carry after it has been lifted to come down elsewhere."""

    def start_run(self) -> None:
        """Forget what was counted during the initialisation."""

    @property
    def tooth_skips(self) -> int:
        return 0

    @property
    def has_belt_slipped(self) -> bool:
        return False

    @property
    def has_run_away(self) -> bool:
        return False

    def derailment(self) -> Derailment | None:
        return None

    def warnings(self, values: Values) -> list[str]:
        return []

    @property
    @abstractmethod
    def depth(self) -> float:
        """The height, in m, by which the vehicle would have to rise for this unit to clear the ground."""

    @abstractmethod
    def traction(self, values: Values) -> tuple[Array, Array]:
        """Give its slip, and the power that drives it."""

    @abstractmethod
    def peak_figures(self, values: Values) -> Figures:
        """Give its largest loads. Where several units give a figure, the largest counts."""

    @abstractmethod
    def rest_figures(self, values: Values) -> Figures:
        """Give its figures at rest. Where several units give a mapping of one name, those are joined."""

    @abstractmethod
    def design_figures(self) -> dict[str, Figures]:
        """Give the figures that `check` prints, by section."""
