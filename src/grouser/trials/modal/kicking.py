"""Kicking a standing vehicle, and following its free motion in the real stepping."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from grouser.engine.faults import find_fault
from grouser.engine.model import Model
from grouser.engine.settling import settling_damping
from grouser.multibody.element_spec import BumperSpec, StopSpec
from grouser.multibody.tree import ROOT_FREEDOMS
from grouser.numerics.structs import Array

MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")  # along and about a body's own axes

# Times and speeds are for a vehicle of usual size, and scale with the time scale of its running gear.
_KICK = 0.5  # m/s, which overcomes a track's running losses
_MOST_LOAD = 0.8  # of gravity; a kick that gave more would lift the vehicle off the ground
_FIRST_TRY = 0.2  # of the kick, to see what load it would give
_SOFTER_KICKS = 2  # times that a kick is halved if it strikes a stop
_LONGEST_SWING = 3.0  # s out to the first turn
_SWINGS = 16  # of those times are followed: about four periods
_SAMPLES = 96
_RELEASE = 0.5  # s after the brakes are released
_ROLLING = 0.01  # m/s by then, from which it counts as rolling away
_HEAVY = 0.05  # of the vehicle's mass, from which a body with running gear is kicked too


class NoModes(Exception):
    """The modes cannot be found. The text says why, as a clause."""


@dataclass(frozen=True)
class Freedom:
    """One of the `MOTIONS` of a body."""

    body: int
    motion: str


@dataclass(frozen=True, eq=False)
class Response:
    """The motion after a kick: half of the difference between two runs, with a kick each way.

    That takes out whatever the vehicle does by itself, and gives the mean of bump and rebound.
    """

    speed: float  # m/s of the kick; for a rotation, at the body's radius of gyration
    interval: float  # s between samples
    rates: Array  # (samples, degrees of freedom): the means over each interval
    # The part of the kicked motion that does not reverse with the kick, over the part that does
    unevenness: float
    stops: list[str]  # that were struck


def freedoms_of(model: Model) -> list[Freedom]:
    """List what is kicked: the hull, and each trailer or second car. A guided hull can only heave."""
    vehicle, bodies = model.vehicle, model.tree.bodies
    if vehicle.axles and vehicle.axles.is_guided:
        return [Freedom(0, "heave")]
    others = [body for body in sorted(vehicle.carriers - {0}) if bodies[body].mass > _HEAVY * model.mass]
    return [Freedom(body, motion) for body in (0, *others) for motion in ("heave", "pitch", "roll")]


@contextlib.contextmanager
def undone(model: Model) -> Iterator[None]:
    """Put the vehicle and its ruts back afterwards, as they were before this block."""
    tables, soil = model.compiled.state_tables(), model.ground.soil
    saved, ruts = [table.slots.copy() for table in tables], soil.ruts.snapshot() if soil else None
    try:
        yield
    finally:
        for table, slots in zip(tables, saved, strict=True):
            table.slots[...] = slots
        if soil and ruts:
            soil.ruts.restore(ruts)


class Kicker:
    """It takes the model's present pose as the equilibrium. The caller undoes what `release` and `bed_in` do."""

    def __init__(self, model: Model, on_kick: Callable[[], None] = lambda: None) -> None:
        self._model, self._on_kick, self._scale = model, on_kick, model.running_gear.time_scale
        tree = model.tree
        self.mass_matrix = tree.mass_matrix()
        self._axes = tree.rotation(0)
        self._gauges: dict[int, Array] = {}
        elements = model.elements.elements
        stops = [
            row for row, element in enumerate(elements) if isinstance(element.spec, StopSpec | BumperSpec)
        ]
        self.resting_stops = [elements[row].name for row in stops if model.elements.states["force"][row]]
        self._free_stops = {
            row: elements[row].name for row in stops if not model.elements.states["force"][row]
        }

    def gauges(self, body: int) -> Array:
        """Give the rate of each of a body's `MOTIONS` for a unit rate of each degree of freedom.

        Rotations count by the speed at the radius of gyration, so that equal figures mean equal energies.
        """
        if body not in self._gauges:
            tree, own = self._model.tree, self._model.tree.bodies[body]
            linear, angular = (
                part @ tree.rotation(body) for part in tree.gradients(body, tree.motions["position"][body])
            )
            self._gauges[body] = np.hstack([linear, angular * np.sqrt(np.diag(own.inertia) / own.mass)]).T
        return self._gauges[body]

    def gauge(self, freedom: Freedom) -> Array:
        return np.asarray(self.gauges(freedom.body)[MOTIONS.index(freedom.motion)])

    def moves_away(self, is_braked: bool) -> bool:
        """Tell whether a slope would carry the vehicle off."""
        ground = self._model.ground
        if not (ground.gravity[:2].any() or (ground.layout and ground.layout.relief)):
            return False
        with undone(self._model):
            self._wait(is_braked)
            return bool(np.linalg.norm(self._model.tree.motions["velocity"][0]) > _ROLLING * self._scale)

    def release(self) -> None:
        """Put the drive in neutral, take the brakes off, and let the vehicle come to rest without them."""
        surroundings = self._model.tree.surroundings
        surroundings["settling_damping"] = settling_damping(self._model)
        self._wait(is_braked=False)
        surroundings["settling_damping"] = 0.0

    def _wait(self, is_braked: bool) -> None:
        self._model.drive.commands["is_coasting"] = not is_braked
        self._run(round(_RELEASE * self._scale / self._model.step))

    def bed_in(self, freedom: Freedom, speed: float | None) -> None:
        """Rock the vehicle into soft soil, which gives way for good at the first kicks."""
        speed = speed or self._usual_speed(freedom)
        steps = _SWINGS * self._swing(freedom, speed)[0]
        for sign in (-1, 1):
            self.kick(freedom, sign * speed)
            self._run(steps)

    def respond(self, freedom: Freedom, speed: float | None, duration: float | None = None) -> Response:
        """Without a `speed`, the kick is as hard as the ground and the stops allow."""
        response = self._respond(freedom, speed or self._usual_speed(freedom), duration)
        for _ in range(0 if speed else _SOFTER_KICKS):
            if response.stops:
                response = self._respond(freedom, response.speed / 2, duration)
        return response

    def kick(self, freedom: Freedom, speed: float) -> None:
        """Strike the body alone, so that its wheels stay behind as far as their joints let them."""
        gauge, motions = self.gauge(freedom), self._model.tree.motions
        rates = np.linalg.solve(self.mass_matrix, gauge)
        rates *= speed / (gauge @ rates)
        motions["velocity"][0] += self._axes @ rates[:3]
        motions["spin"][0] += self._axes @ rates[3:ROOT_FREEDOMS]
        motions["rate"][1:] += rates[ROOT_FREEDOMS:]
        self._model.tree.place()

    def _usual_speed(self, freedom: Freedom) -> float:
        speed = _KICK * self._scale
        load = self._swing(freedom, _FIRST_TRY * speed)[1] / _FIRST_TRY / self._model.ground.surface_gravity
        return speed * min(1.0, _MOST_LOAD / load)

    def _swing(self, freedom: Freedom, speed: float) -> tuple[int, float]:
        """Count the steps from a kick until the body turns back, and give its acceleration there in m/s2."""
        model, gauge, steps, last = self._model, self.gauge(freedom), 0, speed
        with undone(model):
            start = self._rates()
            self.kick(freedom, -speed)
            while steps * model.step < _LONGEST_SWING * self._scale:
                self._run(more := 1 + steps // 8)
                steps += more
                if (rate := -float(gauge @ (self._rates() - start))) <= 0:
                    return max(1, round(steps + more * rate / (last - rate))), (last - rate) / (
                        more * model.step
                    )
                last = rate
        name = model.tree.bodies[freedom.body].name
        raise NoModes(f"nothing brings the {name} back after a kick in {freedom.motion}")

    def _respond(self, freedom: Freedom, speed: float, duration: float | None) -> Response:
        self._on_kick()
        model = self._model
        total = duration / model.step if duration else _SWINGS * self._swing(freedom, speed)[0]
        steps = max(1, round(total / _SAMPLES))
        runs, stops = [], set[str]()
        for sign in (1, -1):
            with undone(model):
                before = model.elements.states["force_integral"].copy()
                self.kick(freedom, sign * speed)
                runs.append(self._follow(steps))
                is_struck = model.elements.states["force_integral"] != before
                stops |= {name for row, name in self._free_stops.items() if is_struck[row]}
        odd, even, gauge = (runs[0] - runs[1]) / 2, (runs[0] + runs[1]) / 2, self.gauge(freedom)
        unevenness = float(np.linalg.norm(even @ gauge) / np.linalg.norm(odd @ gauge))
        return Response(speed, steps * model.step, odd, unevenness, sorted(stops))

    def _follow(self, steps: int) -> Array:
        """Give the mean rates over each of `_SAMPLES` intervals. A mean keeps the links' rattle from aliasing."""
        motions, places = self._model.tree.motions, []
        for sample in range(_SAMPLES + 1):
            if sample:
                self._model.run(steps)
            turn = motions["rotation"][0] @ self._axes  # transposed, and from the axes at rest
            angles = np.array([turn[1, 2] - turn[2, 1], turn[2, 0] - turn[0, 2], turn[0, 1] - turn[1, 0]]) / 2
            places.append(
                np.concatenate([motions["position"][0] @ self._axes, angles, motions["travel"][1:]])
            )
        self._check()
        return np.asarray(np.diff(places, axis=0) / (steps * self._model.step))

    def _rates(self) -> Array:
        motions = self._model.tree.motions
        return np.concatenate(
            [motions["velocity"][0] @ self._axes, motions["spin"][0] @ self._axes, motions["rate"][1:]]
        )

    def _run(self, steps: int) -> None:
        self._model.run(steps)
        self._check()

    def _check(self) -> None:
        if stop := find_fault(self._model):
            raise NoModes(f"after a kick {stop.reason}")
