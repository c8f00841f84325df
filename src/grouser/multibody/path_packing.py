"""A joint's path, from samples of its pose to the pieces that the kernel follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from grouser.multibody.tree import PathPiece
from grouser.numerics.structs import Array, Table

_MIRROR = np.array([1.0, -1.0, 1.0])


@dataclass(frozen=True, eq=False)
class JointPath:
    """The pose of a body against its joint's travel. Points are measured from the joint's place, as drawn."""

    travels: Array  # m, evenly spaced and rising, with zero in the middle
    shifts: Array  # (n, 3) in m, along the parent's axes
    angles: Array  # (n, 3) in rad, about x, y and z; the body turns about z, then x and then y
    struts: Mapping[str, Array] = field(
        default_factory=dict
    )  # by name: the growth of its length at each travel
    kingpin: Array | None = None  # (2, 3) on the body: the lower and the upper point of its steering axis
    links: Sequence[Array] = ()  # for pictures; each is (2, 3): a point on the parent and one on the body

    def mirrored(self) -> "JointPath":
        return replace(
            self,
            shifts=self.shifts * _MIRROR,
            angles=self.angles * -_MIRROR,
            kingpin=None if self.kingpin is None else self.kingpin * _MIRROR,
            links=[link * _MIRROR for link in self.links],
        )

    def slopes(self, values: Array) -> Array:
        """Give the derivative against the travel of something that is sampled as the path is."""
        return np.asarray(np.gradient(values, self.travels, axis=0, edge_order=2))

    def slope_at_rest(self, values: Array) -> Array:
        return np.asarray(self.slopes(values)[len(self.travels) // 2])

    def pack(self) -> Table[PathPiece]:
        """Join the samples by cubics with a continuous slope. The first and the last piece run straight on."""
        spacing = self.travels[1] - self.travels[0]
        fields = {}
        for name, values in (("shift", self.shifts), ("angles", self.angles)):
            slopes, chords = self.slopes(values), np.diff(values, axis=0) / spacing
            second = (3 * chords - 2 * slopes[:-1] - slopes[1:]) / spacing
            third = (slopes[:-1] + slopes[1:] - 2 * chords) / spacing**2
            fields[name] = np.vstack([values[0] - spacing * slopes[0], values])
            fields[f"{name}_first"] = np.vstack([slopes[0], slopes])
            fields[f"{name}_second"] = np.pad(second, ((1, 1), (0, 0)))
            fields[f"{name}_third"] = np.pad(third, ((1, 1), (0, 0)))
        starts = np.append(self.travels[0] - spacing, self.travels)
        return Table(PathPiece, len(starts), start=starts, **fields)


def rotations_of(angles: Array) -> Array:
    """Give the (..., 3, 3) matrices of angles in the order of a path's. Their columns are the body's axes."""
    (sx, sy, sz), (cx, cy, cz) = np.moveaxis(np.sin(angles), -1, 0), np.moveaxis(np.cos(angles), -1, 0)
    rows = [
        [cz * cy - sz * sx * sy, -sz * cx, cz * sy + sz * sx * cy],
        [sz * cy + cz * sx * sy, cz * cx, sz * sy - cz * sx * cy],
        [-cx * sy, sx, cx * cy],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def angles_of(rotations: Array) -> Array:
    """Invert `rotations_of`."""
    about_y = np.arctan2(-rotations[..., 2, 0], rotations[..., 2, 2])
    about_z = np.arctan2(-rotations[..., 0, 1], rotations[..., 1, 1])
    return np.stack([np.arcsin(rotations[..., 2, 1]), about_y, about_z], axis=-1)
