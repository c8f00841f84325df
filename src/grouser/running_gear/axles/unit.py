"""The steering, differential locks, brakes and guide of a vehicle, as tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from grouser.driveline.connections import Connections, Terms
from grouser.driveline.ports import Commands
from grouser.multibody.packing import PackedTree
from grouser.multibody.step_bound import Spring
from grouser.numerics.channels import Channel, Labels, Tap
from grouser.numerics.curves import pack_curve
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array, Table
from grouser.running_gear.axles.alignment import alignment_channels, kinematic_figures
from grouser.running_gear.axles.controls import (
    FULL_BRAKING,
    AxleControls,
    AxleControlsState,
    Clamp,
    JointEffort,
    JointShare,
    Servo,
    refresh_axle_controls,
    step_axle_controls,
)
from grouser.running_gear.axles.steering import Steering
from grouser.running_gear.tire.wheels import Axles, AxleWheel
from grouser.running_gear.unit import Energies, Unit, clamp_channel

# rad/s. Springs stand in for rigidity. Each gives the inertia that it moves this natural frequency.
_FREQUENCY = 150.0
_KNUCKLE_FREQUENCY = 600.0  # a wheel has so little inertia that at the lower one its tire would steer it
_DAMPING_RATIO = 0.5
_BRAKE_STRENGTH = 2.0  # times a wheel's load at rest
_BRAKE_GIVE = 0.03  # rad, under that
_LEAST_BRAKING = 0.25  # of its load at rest, for which a wheel is braked even in the air
_KINGPIN_LOCKS = np.linspace(-1.0, 1.0, 201)


def gradient_of(terms: Terms, tree: PackedTree) -> Array:
    return np.asarray(sum(share * tree.joint_gradient(body) for body, share in terms.items()))


def _about_kingpin(axis: Array, headings: Array) -> Array:
    """Give the angles about a tilted axis that turn a wheel to these headings, as seen from above."""
    forward = np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
    fixed = axis * axis[1]  # the part of the wheel's axle that lies along the kingpin
    a, b = forward @ ([0.0, 1.0, 0.0] - fixed), forward @ np.cross(axis, [0.0, 1.0, 0.0])
    return np.asarray(np.arctan2(a, -b) + np.arcsin(np.clip(forward @ fixed / np.hypot(a, b), -1, 1)))


class AxleControlsUnit(Unit):
    def __init__(self, axles: Axles | None, steering: Steering, tree: PackedTree) -> None:
        self._steering, self._tree = steering, tree
        self._wheels = axles.wheels if axles else []
        self._mobility = np.linalg.inv(tree.mass_matrix())
        self._springs: list[Spring] = []
        self.state = Table(AxleControlsState)
        self.pedal: Array | None = None  # the field of a driveline's brake pedal
        self._retarders = Table(JointShare, 0)
        self._clamps: list[dict[str, Any]] = []
        self.clamp_terms: list[Terms] = []  # of each lock and brake
        if axles:
            for one, other in axles.locks:
                self.add_lock(self._difference(one, other))
        for tire in (wheel.tire for wheel in self._wheels):
            self.add_brake(tire.name, tire.body, tire.load, tire.rolling_radius)
        self._fields = {
            "servos": Table.of(Servo, self._servos()),
            "max_angle": steering.spec.max_angle,
            "lock_rate": 1 / steering.spec.time,
            **(self._guide() if axles and axles.is_guided else {}),
        }

    def stages(self, commands: Table[Commands]) -> list[dict[str, Any]]:
        motions, clamps = self._tree.motions, Table.of(Clamp, self._clamps)
        table = Table(
            AxleControls,
            motions=motions,
            commands=commands,
            state=self.state,
            clamps=clamps,
            pedal=0 if self.pedal is None else self.pedal.ctypes.data,
            retarders=self._retarders,
            **self._fields,
        )
        return [{"step": step_axle_controls, "refresh": refresh_axle_controls, "data": table}]

    def springs(self) -> Iterator[Spring]:
        return iter(self._springs)

    def channels(self, connections: Connections, labels: Labels) -> Iterator[Channel]:
        wheels = {wheel.tire.body for wheel in self._wheels}
        for row, (clamp, terms) in enumerate(zip(self._clamps, self.clamp_terms, strict=True)):
            if terms.keys() - wheels:  # only the torque on a sprocket includes these
                yield Tap(clamp_channel(row), "N m", view=clamp["effort"]["torque"])
        if self._steering.has_lock:
            meaning = "the steering's share of full lock, left positive"
            yield Tap("wheel_lock", "", meaning, view=self.state["lock"])
        yield from alignment_channels(self._wheels, self._tree)

    @property
    def lock_torques(self) -> list[tuple[Terms, Array]]:
        """The joints' shares in each differential lock, and the field that holds its torque."""
        clamps = zip(self._clamps, self.clamp_terms, strict=True)
        return [(terms, clamp["effort"]["torque"]) for clamp, terms in clamps if not clamp.get("is_brake")]

    def design_figures(self) -> dict[str, Figures]:
        return kinematic_figures(self._wheels, self._tree.bodies)

    def energies(self) -> Energies:
        losses = {
            "loss_wheels": ("in the wheels' brakes, parking brakes, locks and a guide", [self.state["loss"]])
        }
        return Energies(losses=losses if self._clamps else {}, steering_work=[self.state["steering_work"]])

    def _stiff_spring(
        self, name: str, gradient: Array, frequency: float = _FREQUENCY, stiffness: float | None = None
    ) -> dict[str, float]:
        inertia = 1 / float(gradient @ self._mobility @ gradient)
        frequency = math.sqrt(stiffness / inertia) if stiffness else frequency
        spring = Spring(name, gradient, inertia * frequency**2, 2 * _DAMPING_RATIO * inertia * frequency)
        self._springs.append(spring)
        return {"stiffness": spring.stiffness, "damping": spring.damping}

    def _servos(self) -> list[dict[str, Any]]:
        steering = self._steering
        places: dict[int, dict[str, Any]] = {
            wheel.knuckle: {
                "ahead": (wheel.centre[0] - steering.pivot_line) / steering.lever,
                "aside": wheel.centre[1] / steering.lever,
            }
            for wheel in self._wheels
            if wheel.knuckle
        }
        for knuckle, place in places.items():
            if (axis := self._tree.bodies[knuckle].axis)[2] < 1:
                slopes = np.tan(_KINGPIN_LOCKS * steering.spec.max_angle)
                headings = np.arctan2(place["ahead"] * slopes, 1 - place["aside"] * slopes)
                place["angles"] = pack_curve(
                    np.column_stack([_KINGPIN_LOCKS, _about_kingpin(axis, headings)])
                )
        frequency = _FREQUENCY if steering.frame_joint else _KNUCKLE_FREQUENCY
        if steering.frame_joint:
            places[steering.frame_joint] = {"sense": math.copysign(1.0, steering.frame_lever)}
        return [
            {
                "body": body,
                "effort": Table(JointEffort).named("servo_effort"),
                **place,
                **self._stiff_spring(
                    "the steering", self._tree.joint_gradient(body), frequency, steering.spec.stiffness
                ),
            }
            for body, place in places.items()
        ]

    def _difference(self, one: Sequence[AxleWheel], other: Sequence[AxleWheel]) -> Terms:
        """Give the joints' shares in the mean travel of one group of wheels less that of the other."""
        radius = float(np.mean([wheel.tire.rolling_radius for wheel in self._wheels if wheel.tire.is_driven]))
        return {
            wheel.tire.body: wheel.tire.rolling_radius / (sign * radius * len(group))
            for sign, group in ((1, one), (-1, other))
            for wheel in group
        }

    def add_lock(self, terms: Terms) -> None:
        """Hold this sum of joint angles at zero, as a locked differential does."""
        spring = self._stiff_spring("a locked differential", gradient_of(terms, self._tree))
        self._add_clamp(terms, spring | {"limit": math.inf})

    def add_brake(self, name: str, body: int, load: float, radius: float) -> None:
        """Put a parking brake on a wheel or a sprocket that carries this load, in N."""
        limit = _BRAKE_STRENGTH * load * radius
        stiffness, damping = limit / _BRAKE_GIVE, limit / _BRAKE_GIVE / _FREQUENCY
        self._springs.append(
            Spring(f"the brake of {name}", self._tree.joint_gradient(body), stiffness, damping)
        )
        brake = {"stiffness": stiffness, "damping": damping, "limit": limit, "is_brake": 1}
        self._add_clamp({body: 1.0}, brake)

    def add_service_brakes(
        self, connections: Connections, loads: Mapping[int, Array], weight: float, is_on_all: bool
    ) -> None:
        """Let the pedal work the brake of each wheel that the drive does not brake, or whose file sizes its brake.

        `loads` are the fields that hold the tires' loads, by body, and `weight` is the vehicle's, in N. Unless
        `is_on_all`, undriven wheels and those on ideal motors get no brake by default.
        """
        flags = connections.are_braked or [not is_on_all] * len(connections)
        driven = {port: flag for c, flag in zip(connections, flags, strict=True) for port in c.ports}
        is_braked = {port.body: flag for port, flag in driven.items()}
        needs_retarders = False
        for wheel in self._wheels:
            tire, clamp = wheel.tire, self._clamps[self.clamp_terms.index({wheel.tire.body: 1.0})]
            axle = [loads[other.tire.body].ctypes.data for other in self._wheels if other.axle == wheel.axle]
            clamp |= {"load": axle[0], "other_load": axle[-1], "is_driven": tire.is_driven}
            if wheel.brake_torque is not None:
                clamp["service"] = wheel.brake_torque
            elif not is_braked.get(tire.body, not is_on_all):
                leverage = FULL_BRAKING * tire.rolling_radius
                clamp |= {
                    "service": _LEAST_BRAKING * leverage * wheel.share * weight,
                    "leverage": leverage / 2,
                }
            needs_retarders |= bool(clamp.get("service")) and not tire.is_driven
        if needs_retarders:
            carried = weight * sum(port.load for port in driven)
            shares = [1 / (port.radius * carried) for port in driven]
            self._retarders = Table(
                JointShare, len(driven), body=[port.body for port in driven], share=shares
            )

    def hand_brakes_to_motors(self, connections: Connections, integrals: Array) -> None:
        """Let each ideal motor take over the torque of its wheels' parking brakes when it sets off."""
        for row, connection in enumerate(connections):
            for port in connection.ports:
                for clamp, terms in zip(self._clamps, self.clamp_terms, strict=True):
                    if clamp.get("is_brake") and port.body in terms:
                        clamp["integral"] = integrals[row:].ctypes.data
                        clamp["motor_ratio"] = connection.radius / port.radius

    def brake_by_pedal_only(self) -> None:
        """Keep undriven wheels from braking when ideal motors hold back, as those do against a dynamometer."""
        self.state["brakes_by_pedal_only"] = 1

    def _add_clamp(self, terms: Terms, fields: Mapping[str, float]) -> None:
        shares = Table(JointShare, len(terms), body=list(terms), share=list(terms.values()))
        self._clamps.append({"terms": shares, "effort": Table(JointEffort).named("clamp_effort"), **fields})
        self.clamp_terms.append(terms)

    def _guide(self) -> dict[str, Any]:
        springs = [
            self._stiff_spring("the guide", np.eye(len(self._mobility))[3 + axis]) for axis in range(3)
        ]
        return {f"guide_{key}": [spring[key] for spring in springs] for key in ("stiffness", "damping")}
