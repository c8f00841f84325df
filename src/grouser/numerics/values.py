"""The small value types that kernels pass around. `vectors` has their functions."""

from typing import NamedTuple


class Vec(NamedTuple):
    """A 3-vector. It is scaled from the right: `v * 2.0`."""

    x: float
    y: float
    z: float

    def __add__(self, other: "Vec") -> "Vec":  # type: ignore[override]
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vec") -> "Vec":
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: float) -> "Vec":  # type: ignore[override]
        return Vec(self.x * other, self.y * other, self.z * other)

    def __neg__(self) -> "Vec":
        return Vec(-self.x, -self.y, -self.z)


class Mat(NamedTuple):
    """A 3x3 matrix by its columns. For a rotation they are the body's axes, in world coordinates."""

    x: Vec
    y: Vec
    z: Vec

    def __matmul__(self, other: Vec) -> Vec:
        return self.x * other.x + self.y * other.y + self.z * other.z


class Quat(NamedTuple):
    """A unit quaternion, scalar first, that turns body coordinates into world coordinates."""

    w: float
    x: float
    y: float
    z: float
