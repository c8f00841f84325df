"""A vehicle as seen from above: a rectangle for the hull, and for each frame or trailer that runs on the ground."""

import numpy as np

from grouser.numerics.channels import Values
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.stance import ancestry, is_hinge
from grouser.vehicle.assembling.steering import frame_of
from grouser.vehicle.hull_box import hull_box
from grouser.vehicle.vehicle import Vehicle


class PlanOutline:
    """Each rectangle holds a frame's shapes, tires and tracks. It lies at the height of the axles, as cones are low."""

    def __init__(self, vehicle: Vehicle) -> None:
        assembly, self._bodies = vehicle.assembly, vehicle.assembly.bodies
        discs = [(w.carrier, w.centre, w.tire.spec.radius, w.tire.spec.width) for w in vehicle.wheels]
        for design in (track.design for track in vehicle.tracks):
            for wheel in design.wheels:
                x, _, z = self._bodies[wheel.body].centre
                radius = wheel.radius + design.link.shoe.thickness
                discs.append((design.carrier, np.array([x, design.y, z]), radius, design.link.width))
        points: dict[int, list[Array]] = {0: list(hull_box(vehicle))}
        for carrier, centre, radius, width in discs:
            half = np.array([radius, width / 2, 0.0])
            points.setdefault(frame_of(assembly, carrier), []).extend([centre - half, centre + half])
        for shape in assembly.shapes:
            points.get(frame_of(assembly, shape.body), []).extend(shape.vertices)
        self._height = min(float(centre[2]) for _, centre, _, _ in discs)
        # By frame, four corners x + iy as drawn
        self._corners: dict[int, Array] = {}
        for frame, some in points.items():
            (rear, right, _), (front, left, _) = np.min(some, axis=0), np.max(some, axis=0)
            self._corners[frame] = np.array([front, rear, rear, front]) + 1j * np.array(
                [left, left, right, right]
            )
        drawn = np.concatenate(list(self._corners.values()))
        self.width = float(np.ptp(drawn.imag))  # m
        self.behind = float(
            self._bodies[0].centre[0] - drawn.real.min()
        )  # m, from the hull's centre of gravity

    def corners(self, values: Values) -> Array:
        """Give the corners as x + iy, by sample, frame and corner."""
        bodies, centre = self._bodies, self._bodies[0].centre
        hinges = [row for row, body in enumerate(bodies) if body.joint == "revolute"]
        roll, pitch, yaw = (values[name][:, None] for name in ("roll", "pitch", "yaw"))
        frames = []
        for frame, drawn in self._corners.items():
            places = np.broadcast_to(drawn, (len(roll), 4))
            for row in ancestry(bodies, frame):
                if row and is_hinge(bodies[row], axis=2):
                    angle = np.sign(bodies[row].axis[2]) * values["joint_angle"][:, hinges.index(row), None]
                    pivot = complex(*bodies[row].anchor[:2])
                    places = pivot + (places - pivot) * np.exp(1j * angle)
            ahead, aside, above = places.real - centre[0], places.imag - centre[1], self._height - centre[2]
            aside, above = (
                aside * np.cos(roll) - above * np.sin(roll),
                aside * np.sin(roll) + above * np.cos(roll),
            )
            level = ahead * np.cos(pitch) + above * np.sin(pitch) + 1j * aside
            frames.append((values["x"] + 1j * values["y"])[:, None] + level * np.exp(1j * yaw))
        return np.stack(frames, axis=1)
