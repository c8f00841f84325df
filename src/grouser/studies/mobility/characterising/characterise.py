"""Characterising a vehicle for an area, in as many rounds of cases as that takes."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from grouser.driveline.fitting import usual_power
from grouser.engine.setup import Override, Setup
from grouser.files.cautions import warn
from grouser.ground.soil.cone import ConeSoil
from grouser.scenario.plugins import load_plugins
from grouser.scenario.run import Progress
from grouser.studies.dispatching.workers import Cluster
from grouser.studies.mobility.characterising.cases import PLAIN_CASE, CaseRunner, read_case
from grouser.studies.mobility.characterising.log import CaseLog
from grouser.studies.mobility.characterising.procedure import Procedure
from grouser.studies.mobility.curves import Build, Capability
from grouser.studies.mobility.land.soils import AreaSoil
from grouser.studies.mobility.land.survey import AreaSurvey
from grouser.studies.mobility.options import MapRequest
from grouser.trials.measures.comfort import choose_point
from grouser.vehicle.cone_indices import index_figures
from grouser.vehicle.footprint import footprint_of


@dataclass(frozen=True, eq=False)
class Characterisation:
    capability: Capability
    log: CaseLog
    ran: int  # of its cases; the others were stored


class MappedVehicle:
    """The vehicle that a map is for. Its tracks are bands, unless the request says otherwise."""

    def __init__(self, request: MapRequest, cluster: Cluster) -> None:
        load_plugins(cluster.plugins)
        self._cluster, self._point, self._request = cluster, request.options.point, request.for_cases
        scenario = read_case(self._request, PLAIN_CASE)
        if scenario.setup.vehicle.tracks and "tracks" not in request.source.data:
            self._request = self._request.changed([Override(("tracks",), "band", "the map")])
            scenario = read_case(self._request, PLAIN_CASE)
        self.setup: Setup = scenario.setup
        vehicle = self.setup.vehicle
        with request.source.blamed():
            choose_point(vehicle, self._point)
        if vehicle.axles and vehicle.axles.is_guided:
            raise request.source.error(
                ("vehicle",), "a rig holds this upright, so it cannot cross terrain; give a whole vehicle"
            )
        self._top_speed = request.options.top_speed or math.inf
        self._scenario = scenario

    def characterise(self, soils: list[AreaSoil], area: AreaSurvey, progress: Progress) -> Characterisation:
        with contextlib.ExitStack() as stack:
            runner, build = CaseRunner(self._request, self._cluster, stack, progress), self._build()
            while True:
                log = CaseLog(runner.outcome)
                procedure = Procedure(log, build, bool(self.setup.driveline), self._point)
                if capability := procedure.capability(soils, area):
                    break
                assert runner.missing
                runner.run_missing()
        for warning in log.warnings():
            warn(warning)
        self._warn_of_cone_indices(soils, capability)
        return Characterisation(capability, log, runner.ran)

    def _warn_of_cone_indices(self, soils: list[AreaSoil], capability: Capability) -> None:
        """Warn where the simulation goes on fine-grained soil that the empirical method calls too soft."""
        for number, curves in capability.soils.items():
            soil, weight = soils[number].spec, capability.vehicle.mass * capability.vehicle.gravity
            if isinstance(soil, ConeSoil) and soil.kind != "sand" and curves.speeds:
                needed = index_figures(self.setup.vehicle, weight)[0]["vci1"][0]
                if needed and soil.cone_index < needed:
                    warn(
                        f"The simulated vehicle moves on {curves.name}, but the cone index of "
                        f"{soil.cone_index / 1000:.0f} kPa is below its WES index for one pass, "
                        f"{needed / 1000:.0f} kPa. By that method all of this soil is no-go."
                    )

    def _build(self) -> Build:
        vehicle, model = self.setup.vehicle, self._scenario.trial.new_model(self.setup)
        footprint, steering = footprint_of(vehicle), vehicle.steering_geometry
        power = vehicle.spec.power or usual_power(model.mass, vehicle.gauge)
        if not vehicle.spec.power:
            warn(
                f"{vehicle.name} states no power, so {power / 1000:.3g} kW is estimated from its size for all that "
                "a driveline does not state. Speeds rest on it; give the vehicle a power."
            )
        curvature = float(np.abs(steering.middle_curvature(1.0)))
        return Build(
            vehicle.name,
            length=footprint.ahead + footprint.behind,
            width=2 * footprint.aside,
            gauge=vehicle.gauge,
            mass=model.mass,
            centre_height=model.centre_height,
            steering=vehicle.steering,
            turning_radius=0.0 if vehicle.steering == "skid" else 1 / curvature if curvature else math.inf,
            power=power,
            gravity=self.setup.settings.surface_gravity,
            top_speed=self._top_speed,
        )
