"""What comes before time zero: tension the tracks, settle, tilt to the grade, and reach the starting speed.

All of it happens on the plane z = 0, in rounds between which Python adjusts the model. Relief
under the start rises out of that plane at the end, and travels with the vehicle until time zero.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from grouser.driveline.controls import PEDALS, set_controls
from grouser.engine.faults import find_fault
from grouser.engine.model import Model
from grouser.engine.placement import PlacementCheck
from grouser.engine.settling import come_to_rest, forget_settling, is_still, settling_damping
from grouser.engine.stops import Stop
from grouser.numerics.structs import Array
from grouser.running_gear.track.tensioning import Tensioning

# Times are for a vehicle of usual size, and scale with the time scale of its running gear.
_ROUND = 0.05  # s
_RAMP = 0.5  # s, over which gravity, tension or tilt comes on
_LONGEST_SETTLING = 30.0  # s
_LONGEST_BEDDING = 5.0  # s for soil to take up shear, once it has memory
_STILL = 1e-4  # m/s, root mean square by mass
_RUN_IN_ROUND = 0.01  # s
_RUN_IN_ACCELERATION = 6.0  # m/s2 on average
_STEERING = 6.0  # 1/s, the yaw rate asked for over the error in heading
_RELIEF_FADE = 0.7  # s
_RUN_IN_DWELL = 2.0  # s at speed, for the controller and the suspension to come to rest
_RUN_IN_KEPT = 0.6  # of the hull's rocking, each round of that time
_TORQUE_ROUNDS = 10  # over which the sprockets' torque is averaged for a driveline to take over
_RUN_IN_LENGTHS = 2.0  # of the track on the ground
_LONGEST_DWELL = 15.0  # s
_NOTABLE_START_YAW = math.radians(5)
_LEAST_START_SPEED = 0.5  # of that asked for


@dataclass
class Preparation:
    warnings: list[str] = field(default_factory=list)
    stop: Stop | None = None


class _Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


def prepare(
    model: Model,
    speed: float = 0.0,
    on_round: Callable[[], None] = lambda: None,
    controls: Mapping[str, float] = {},
    keeps_tension: bool = False,
    run_up: Callable[[], None] = lambda: None,
) -> Preparation:
    """Leave the vehicle over the origin at time zero, at `speed` or on its brakes.

    `controls` are those that are given by hand, at their first values. `keeps_tension` is for a
    vehicle that has been settled before: its tensioners and preloads stay as they are. `run_up` is a trial's own
    last step before time zero.
    """
    PlacementCheck(model).refuse_if_inside(model.ground)
    preparation, initialiser = Preparation(), _Initialiser(model, on_round)
    # A step that the user has enlarged may fail, which should happen on the record.
    model.clock["step"] = min(model.step, model.safe_step)
    try:
        preparation.warnings += initialiser.relax() if keeps_tension else initialiser.settle()
        if model.ground.gravity[:2].any():
            preparation.warnings += initialiser.tilt(wait=not speed)
        if speed:
            initialiser.run_in(speed)
            reached = float(np.mean(model.drive.ports["rate"] * model.running_gear.radii))
            if reached / speed < 0.95 and abs(reached - speed) > 0.1:
                preparation.warnings.append(f"The drive reached only {reached:.3g} m/s before the run began.")
            preparation.warnings += initialiser.start_warnings(speed)
        elif initialiser.relief:
            preparation.warnings += initialiser.rest_on_relief()
        initialiser.engage(speed, controls)
        run_up()
    except _Stopped as stopped:
        note = "before the run began"
        if model.conditions.item("fade_rate"):
            note += f", on ground that is up to {initialiser.relief:.2g} m off a plane; start where it is smoother"
        preparation.stop = replace(stopped.stop, reason=f"{stopped.stop.reason} ({note})")
    initialiser.start_run()
    return preparation


def resume(
    model: Model, speed: float, torques: Array, controls: Mapping[str, float], to_origin: bool
) -> None:
    """Take the place of `prepare` for a vehicle that is already running at `speed`, driven by these torques."""
    initialiser = _Initialiser(model, lambda: None)
    initialiser.hand_over(speed, controls, torques, 0.0)
    initialiser.start_run(to_origin)


class _Initialiser:
    def __init__(self, model: Model, on_round: Callable[[], None]) -> None:
        self._model, self._on_round = model, on_round
        self._gravity = model.ground.surface_gravity  # m/s2
        self._surroundings = model.tree.surroundings
        self._torques: deque[Array] = deque(maxlen=_TORQUE_ROUNDS)
        self.relief = model.ground.layout.relief if model.ground.layout else 0.0  # m
        self._time_scale = model.running_gear.time_scale

    def settle(self) -> list[str]:
        """Settle without friction, so that the tension can even out under the road wheels."""
        model = self._model
        tensionings = model.running_gear.tensionings()
        model.conditions["friction"], model.conditions["is_settling"] = 0.0, 1
        self._surroundings["settling_damping"] = settling_damping(model)

        def measure() -> None:
            for tensioning in tensionings:
                tensioning.measure(duration)

        duration = round(_ROUND * self._time_scale / model.clock.item("step")) * model.clock.item("step")
        for share in self._ramp(_RAMP * self._time_scale, duration):
            self._surroundings["gravity"] = (0.0, 0.0, -share * self._gravity)
            for tensioning in tensionings:
                tensioning.ramp(share)
            measure()
        measure()
        warnings = []
        for _ in range(round(_LONGEST_SETTLING / _ROUND)):
            self._advance(duration)
            measure()
            if self._is_still() and all(tensioning.is_reached for tensioning in tensionings):
                break
            for tensioning in tensionings:
                tensioning.adjust()
        else:
            reached = " and ".join(f"{tensioning.tension:.4g}" for tensioning in tensionings)
            aside = f"; its tensions were {reached} N" if tensionings else ""
            warnings.append(f"The vehicle had not come to rest when the run began{aside}.")
        return warnings + self.bed_in(tensionings)

    def relax(self) -> list[str]:
        """Settle without friction, so that no force of an earlier turn or climb stays locked in the brakes."""
        model = self._model
        model.conditions["friction"], model.conditions["is_settling"] = 0.0, 1
        self._surroundings["settling_damping"] = settling_damping(model)
        self._surroundings["gravity"] = (0.0, 0.0, -self._gravity)
        for _ in range(round(_RAMP / _ROUND)):
            self._advance(_ROUND * self._time_scale)
        if self._come_to_rest(_LONGEST_SETTLING - _RAMP):
            return self.bed_in()
        return ["The vehicle had not come to rest when the run began.", *self.bed_in()]

    def bed_in(self, tensionings: Sequence[Tensioning] = ()) -> list[str]:
        """Settle with friction, and with the tensioners fixed."""
        model = self._model
        self._surroundings["settling_damping"] = settling_damping(model)
        self._surroundings["gravity"] = (0.0, 0.0, -self._gravity)
        # Enough friction to stand on any grade. If the real ground offers less, sliding starts at time zero.
        slope = math.hypot(*model.ground.gravity[:2]) / abs(model.ground.gravity[2])
        least, ample = 1.1 * slope + 0.05, 1.5 * slope + 0.3
        model.conditions["friction"] = model.ground.friction if model.ground.friction > least else ample
        model.conditions["is_settling"] = 0
        soil = model.ground.soil
        if soil and slope and soil.least_grip(model.running_gear.footing, math.atan(slope)) <= least:
            model.conditions["added_friction"] = ample
        warnings = [warning for tensioning in tensionings for warning in tensioning.finish()]
        self._come_to_rest(_LONGEST_BEDDING if model.ground.soil else _ROUND)
        return warnings

    def tilt(self, wait: bool) -> list[str]:
        upright = np.array([0.0, 0.0, -self._gravity])
        for share in self._ramp(2 * _RAMP * self._time_scale, _ROUND * self._time_scale):
            gravity = upright + share * (self._model.ground.gravity - upright)
            self._surroundings["gravity"] = gravity * (self._gravity / np.linalg.norm(gravity))
        if wait and not self._come_to_rest(_LONGEST_SETTLING):
            return ["The vehicle had not come to rest on the grade when the run began."]
        conditions, ground = self._model.conditions, self._model.ground
        slope = math.hypot(*ground.gravity[:2]) / abs(ground.gravity[2])
        if wait and slope < ground.friction < conditions.item("friction"):
            # The real friction can just hold it. Its wheels share out their forces anew while the damping is on.
            conditions["friction"] = ground.friction
            self._advance(_RAMP * self._time_scale)
            self._come_to_rest(_LONGEST_BEDDING)
        return []

    def run_in(self, speed: float) -> None:
        """A body force accelerates the vehicle, so that its drive has only the tracks and wheels to spin up."""
        model, commands = self._model, self._model.drive.commands
        self._surroundings["settling_damping"] = 0.0
        duration = max(abs(speed) / _RUN_IN_ACCELERATION, _RAMP * self._time_scale)
        rounds = math.ceil(duration / _RUN_IN_ROUND)
        for share in self._ramp(rounds * _RUN_IN_ROUND, _RUN_IN_ROUND):
            gain = share * speed - commands.item("speed")
            self._surroundings["gravity"] = model.ground.gravity + np.array([gain / _RUN_IN_ROUND, 0.0, 0.0])
            commands["speed"] = share * speed
        self._surroundings["gravity"] = model.ground.gravity
        if self.relief:
            self._raise_relief()
        steering = _STEERING if self._would_veer else 0.0
        yaw_integral = 0.0
        # On soil, every link on the ground must have come down at this speed, and the hull found its trim.
        renewal = _RUN_IN_LENGTHS * model.running_gear.length / abs(speed) if model.ground.soil else 0.0
        dwell = min(max(_RUN_IN_DWELL, renewal), _LONGEST_DWELL)
        for index in range(round(dwell / _ROUND)):
            if index * _ROUND < 0.75 * dwell:
                self._calm_hull()
            yaw = math.atan2(*model.tree.motions["rotation"][0, 0, 1::-1])
            yaw_integral += yaw * _ROUND
            model.running_gear.steer(commands, -steering * (yaw + 0.3 * _STEERING * yaw_integral))
            self._advance(_ROUND)
        model.running_gear.steer(commands, 0.0)

    def start_warnings(self, speed: float) -> list[str]:
        """Relief travels with the vehicle until time zero, so an edge under it can hold it back or turn it."""
        motions = self._model.tree.motions
        yaw = math.atan2(*motions["rotation"][0, 0, 1::-1])
        forward = float(motions["velocity"][0] @ motions["rotation"][0, 0])
        if not self.relief or (abs(yaw) < _NOTABLE_START_YAW and forward / speed > _LEAST_START_SPEED):
            return []
        return [
            f"On the uneven ground under its start the vehicle began at {forward:.2g} m/s and {math.degrees(yaw):.0f} "
            "deg off its heading; start where it is smoother, or put the obstacle further ahead."
        ]

    def _calm_hull(self) -> None:
        """Take out pitch, roll and heave, which a lightly damped suspension would carry into the run."""
        motions = self._model.tree.motions
        motions["spin"][0, :2] *= _RUN_IN_KEPT
        motions["velocity"][0, 2] *= _RUN_IN_KEPT
        self._model.tree.place()

    @property
    def _would_veer(self) -> bool:
        """Relief or a side slope would turn the vehicle off its heading before the run has begun."""
        return bool(self.relief or self._model.ground.gravity[1])

    def rest_on_relief(self) -> list[str]:
        self._raise_relief()
        if self._come_to_rest(_LONGEST_SETTLING, lambda: self._model.conditions.item("faded_in") == 1):
            return []
        return ["The vehicle had not come to rest on the uneven ground when the run began."]

    def _raise_relief(self) -> None:
        conditions = self._model.conditions
        conditions["fade_rate"] = 1 / _RELIEF_FADE
        # The relief was measured at samples, between which it may be higher.
        conditions["ceiling"] = 2 * self.relief + 0.01 * self._time_scale**2
        self._model.shift(np.zeros(3))

    def engage(self, speed: float, controls: Mapping[str, float]) -> None:
        """Any driveline and controls take over from speed control. A driver then has time to find the throttle."""
        torques = np.mean(self._torques, axis=0) if speed else self._model.drive.ports["torque"].copy()
        self.hand_over(speed, controls, torques, 0.0 if self._would_veer else _RUN_IN_DWELL)

    def hand_over(
        self, speed: float, controls: Mapping[str, float], torques: Array, lead_time: float
    ) -> None:
        model, commands = self._model, self._model.drive.commands
        if model.driveline:
            set_controls(
                commands, {name: controls[name] for name in ("gear", "low_range") if name in controls}
            )
            dwell = model.driveline.engage(speed, torques, lead_time)
            for _ in range(round(dwell / _ROUND)):
                self._advance(_ROUND)
        set_controls(commands, controls)
        if controls.keys() & PEDALS:
            commands["speed"] = 0.0  # nobody follows it any more

    def start_run(self, to_origin: bool = True) -> None:
        model = self._model
        self._surroundings["settling_damping"], self._surroundings["gravity"] = 0.0, model.ground.gravity
        model.conditions["friction"], model.conditions["is_levelled"] = model.ground.friction, 0
        model.conditions["is_settling"], model.conditions["added_friction"] = 0, 0.0
        model.clock["step"], model.clock["is_running"] = model.step, 1
        model.conditions["fade_rate"] = 0.0
        forget_settling(model)
        if to_origin:
            model.shift(np.array([*-model.tree.motions["position"][0, :2], 0.0]))
        else:
            model.refresh()

    def _ramp(self, duration: float, each: float) -> Iterator[float]:
        """Yield shares that rise smoothly to 1, and run a round after each."""
        rounds = round(duration / each)
        for index in range(1, rounds + 1):
            yield 0.5 - 0.5 * math.cos(math.pi * index / rounds)
            self._advance(each)

    def _advance(self, duration: float) -> None:
        impulses = self._model.drive.ports["torque_integral"]
        before = impulses.copy()
        self._model.advance(duration)
        self._torques.append((impulses - before) / duration)
        self._on_round()
        if stop := find_fault(self._model):
            raise _Stopped(stop)

    def _come_to_rest(self, longest: float, is_ready: Callable[[], bool] = lambda: True) -> bool:
        """Run rounds for at most this long, until the vehicle is still and `is_ready` agrees."""

        def run_round(vehicles: Array) -> Array:
            self._advance(_ROUND * self._time_scale)
            return np.array([is_ready() and self._is_still()])

        return come_to_rest(np.zeros(1, int), round(longest / _ROUND), run_round)

    def _is_still(self) -> bool:
        model = self._model
        of_gear = sum(part.item() for part in model.running_gear.energies().kinetic)
        return bool(is_still(model, model.tree.root["kinetic_energy"] + of_gear, _STILL).item())
