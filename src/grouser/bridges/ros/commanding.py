"""Turning messages into a vehicle's commands, and stopping it when they cease. This needs no ROS."""

from collections.abc import Callable
from typing import Any

from grouser.bridges.hosted import HostedSimulation
from grouser.files.errors import InputError


class Commanding:
    """`warn` takes the kind of a warning and its text. A message that is refused counts as not having come."""

    def __init__(
        self, simulation: HostedSimulation, timeout: float, warn: Callable[[str, str], None]
    ) -> None:
        self._simulation, self._timeout, self._warn = simulation, timeout, warn
        self._driven: float | None = None  # when the last twist came, while the vehicle follows it
        self._running: dict[str, float] = {}  # the same for each joint that holds a speed

    def take_twist(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        if not self._give("cmd_vel", speed=twist.linear.x, yaw_rate=twist.angular.z):
            return
        self._driven = self._simulation.time
        if any((twist.linear.y, twist.linear.z, twist.angular.x, twist.angular.y)):
            self._warn(
                "unused twist", "Only linear.x and angular.z of cmd_vel have an effect; the rest is not 0."
            )

    def take_joints(self, message: Any) -> None:
        names, columns = list(message.name), (list(message.position), list(message.velocity))
        if not any(columns) or any(column and len(column) != len(names) for column in columns):
            problem = "give a position or a velocity, or both, for each name"
            self._warn("joint_commands", f"A message on joint_commands was ignored: {problem}.")
            return
        positions, speeds = (dict(zip(names, column, strict=False)) for column in columns)
        if positions:  # senders commonly fill the velocities with zeros
            speeds = {name: speed for name, speed in speeds.items() if speed}
        if not self._give("joint_commands", joint_position=positions or None, joint_speed=speeds or None):
            return
        for name in names:
            for joint in self._simulation.joints:
                if joint == name or (name not in self._simulation.joints and joint.startswith(f"{name}.")):
                    self._running.pop(joint, None)
                    if not positions:
                        self._running[joint] = self._simulation.time

    def _give(self, topic: str, **commands: Any) -> bool:
        try:
            self._simulation.give(**commands)
        except InputError as error:
            self._warn(topic, f"A message on {topic} was ignored: {error}.")
            return False
        return True

    def stop_if_silent(self) -> None:
        """A joint that goes to a position keeps going, since that command ends by itself."""
        oldest = self._simulation.time - self._timeout
        if self._driven is not None and self._driven <= oldest:
            self._driven = None
            self._simulation.give(speed=0.0, yaw_rate=0.0)
        for joint in [joint for joint, time in self._running.items() if time <= oldest]:
            del self._running[joint]
            self._simulation.give(joint_speed={joint: 0.0})
