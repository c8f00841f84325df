"""The sensors of a world's vehicles."""

from functools import partial

import numpy as np

from grouser.numerics.structs import Array, Table
from grouser.recording.sensors.readings import read_sensors
from grouser.recording.sensors.scanning import Scanner
from grouser.recording.sensors.scenery import PackedFan
from grouser.recording.sensors.sensed import SensedVehicles
from grouser.simulation.world.fleet import Fleet
from grouser.simulation.world.ground import WorldGround
from grouser.simulation.world.readings import Readings, merged
from grouser.simulation.world.roster import Group
from grouser.simulation.world.silhouettes import Crowd, Silhouette, cast_on_crowd


class WorldSensors:
    """Lidars see other vehicles, unless each has the ground to itself and passes through the others."""

    def __init__(self, fleets: list[Fleet], world_ground: WorldGround, has_collisions: bool) -> None:
        self._fleets, self._ground = fleets, world_ground
        self._sees_others = world_ground.shares_ruts or has_collisions
        self._scanners: dict[Fleet, Scanner] = {}
        self._silhouettes: dict[Fleet, Silhouette] = {}

    def scan(self) -> None:
        """Take the scans that are due."""
        crowds: dict[Fleet, Table[Crowd]] = {}  # packed when the first lidar needs them
        has_others = self._sees_others and sum(map(len, self._fleets)) > 1
        for fleet in self._fleets:
            if len(fleet) and fleet.model.sensors and fleet.model.sensors.scans:
                if fleet not in self._scanners:
                    self._scanners[fleet] = Scanner(self._sensed(fleet))
                others = partial(self._cast_on_others, crowds, fleet) if has_others else None
                self._scanners[fleet].scan(self._ground.ground, others)

    def read(self, groups: list[Group]) -> dict[str, Readings]:
        """Give the sensors that all these vehicles have."""
        self.scan()
        parts = [read_sensors(self._sensed(group.fleet), group.rows) for group in groups]
        places = [group.places for group in groups]
        kinds = [{n: s.spec.kind for n, s in g.fleet.model.vehicle.sensors.items()}.items() for g in groups]
        shared = (
            [name for name, kind in kinds[0] if all((name, kind) in own for own in kinds)] if kinds else []
        )
        return {name: merged([part[name] for part in parts], places) for name in shared}

    def _sensed(self, fleet: Fleet) -> SensedVehicles:
        return SensedVehicles(
            fleet.model, fleet.view, lambda row: fleet.own_ruts.get(fleet.slot("vehicle")[row])
        )

    def _cast_on_others(
        self,
        crowds: dict[Fleet, Table[Crowd]],
        own: Fleet,
        row: int,
        fan: PackedFan,
        position: Array,
        rotation: Array,
    ) -> None:
        for fleet in filter(len, self._fleets):
            if fleet not in self._silhouettes:
                self._silhouettes[fleet] = Silhouette(fleet.model.vehicle)
            if fleet not in crowds:
                poses = (fleet.view(fleet.model.tree.motions, name) for name in ("position", "rotation"))
                crowds[fleet] = self._silhouettes[fleet].crowd(*poses)
            most = float(np.max(fan.ranges))
            cast_on_crowd(fan.posed(position, rotation), crowds[fleet], row if fleet is own else -1, most)
