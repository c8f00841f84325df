"""Vector, matrix and quaternion arithmetic, the same in Python and in kernels."""

import math
import operator
from collections.abc import Callable
from typing import Any

from numba.extending import overload

from grouser.numerics.compiling import ROUTINE_OPTIONS, inline
from grouser.numerics.intrinsics import choose, tally
from grouser.numerics.values import Mat, Quat, Vec

ZERO = Vec(0.0, 0.0, 0.0)
TINY = 1e-30  # keeps a division by a vanishing length finite, without a branch

# A quarter turn in rad, as the sum of two parts. Whole multiples of the first part are exact.
_QUARTER_TURN = (1.5707963267341256, 6.077100506506192e-11)
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8))
_LAST_OF_COSINE = 1 / math.factorial(16)


def _compile_operator(symbol: Callable[..., Any], owner: type, method: Callable[..., Any]) -> None:
    def binary(self: Any, other: Any) -> Any:
        return method if getattr(self, "instance_class", None) is owner else None

    def unary(self: Any) -> Any:
        return binary(self, None)

    options = {"forceinline": True, **ROUTINE_OPTIONS}
    overload(symbol, jit_options=options, strict=False)(unary if symbol is operator.neg else binary)


for _symbol in (operator.add, operator.iadd):
    _compile_operator(_symbol, Vec, Vec.__add__)
for _symbol in (operator.sub, operator.isub):
    _compile_operator(_symbol, Vec, Vec.__sub__)
for _symbol in (operator.mul, operator.imul):
    _compile_operator(_symbol, Vec, Vec.__mul__)
_compile_operator(operator.neg, Vec, Vec.__neg__)
_compile_operator(operator.matmul, Mat, Mat.__matmul__)


@inline
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inline
def updated(condition: bool, new: float, old: float) -> float:
    """Choose the value for a field that holds `old`, in a loop that vectorises.

    The added zero keeps LLVM from making this a masked store, which takes twenty times as long on some processors.
    """
    return choose(condition, new, old + 0.0)


@inline
def raised(old: float, new: float) -> float:
    """Give the larger value for a field that holds `old`, without a masked store; see `updated`."""
    return max(old + 0.0, new)


@inline
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def times(a: Vec, b: Vec) -> Vec:
    """Multiply two vectors component by component."""
    return Vec(a.x * b.x, a.y * b.y, a.z * b.z)


@inline
def tallied(total: Vec, term: Vec) -> Vec:
    """Add two vectors by `tally`, which exists only inside kernels."""
    return Vec(tally(total.x, term.x), tally(total.y, term.y), tally(total.z, term.z))


@inline
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inline
def shortened(a: Vec, limit: float) -> Vec:
    """Cut `a` to the length `limit` if it is longer."""
    return a * min(1.0, limit / (norm(a) + TINY))


@inline
def across(a: Vec, direction: Vec) -> Vec:
    """Give the part of `a` at right angles to a unit `direction`."""
    return a - direction * dot(a, direction)


@inline
def into(rotation: Mat, a: Vec) -> Vec:
    """Express a world vector in the body's coordinates. This is the inverse of `rotation @ a`."""
    return Vec(dot(rotation.x, a), dot(rotation.y, a), dot(rotation.z, a))


@inline
def compose(outer: Mat, inner: Mat) -> Mat:
    return Mat(outer @ inner.x, outer @ inner.y, outer @ inner.z)


@inline
def rotation_of(q: Quat) -> Mat:
    x2, y2, z2 = 2.0 * q.x, 2.0 * q.y, 2.0 * q.z
    return Mat(
        Vec(1.0 - q.y * y2 - q.z * z2, q.x * y2 + q.w * z2, q.x * z2 - q.w * y2),
        Vec(q.x * y2 - q.w * z2, 1.0 - q.x * x2 - q.z * z2, q.y * z2 + q.w * x2),
        Vec(q.x * z2 + q.w * y2, q.y * z2 - q.w * x2, 1.0 - q.x * x2 - q.y * y2),
    )


@inline
def sine_and_cosine(angle: float) -> tuple[float, float]:
    """Compute both to within rounding, from the Taylor series of the angle less its whole quarter turns.

    This needs no call to the C library.
    """
    quarters = math.floor(angle * (2.0 / math.pi) + 0.5)
    x = angle - quarters * _QUARTER_TURN[0] - quarters * _QUARTER_TURN[1]
    x2 = x * x
    sine, cosine = x * _series(_SINE, x2), _series(_COSINE, x2) + _LAST_OF_COSINE * (x2 * x2) ** 4
    if quarters & 1:
        sine, cosine = cosine, -sine
    return (-sine, -cosine) if quarters & 2 else (sine, cosine)


@inline
def _series(c: tuple[float, ...], x: float) -> float:
    """Sum a polynomial of eight terms in pairs, which the processor can work on at once (Estrin's scheme)."""
    x2 = x * x
    return (
        (c[0] + c[1] * x) + (c[2] + c[3] * x) * x2 + ((c[4] + c[5] * x) + (c[6] + c[7] * x) * x2) * (x2 * x2)
    )


@inline
def rotated(rotation: Mat, axis: Vec, angle: float) -> Mat:
    """Turn `rotation` by `angle` about an axis in its own frame. Most joints turn about y, which is cheaper."""
    if abs(axis.y) == 1.0:
        sine, cosine = sine_and_cosine(axis.y * angle)
        return Mat(
            rotation.x * cosine - rotation.z * sine, rotation.y, rotation.x * sine + rotation.z * cosine
        )
    return compose(rotation, rotation_about(axis, angle))


@inline
def rotation_about(axis: Vec, angle: float) -> Mat:
    """Give the rotation by `angle` about a unit axis, by Rodrigues' formula."""
    sine, cosine = sine_and_cosine(angle)
    s = axis * sine
    c = axis * (1.0 - cosine)
    return Mat(
        c * axis.x + Vec(cosine, s.z, -s.y),
        c * axis.y + Vec(-s.z, cosine, s.x),
        c * axis.z + Vec(s.y, -s.x, cosine),
    )


@inline
def turned(q: Quat, turn: Vec) -> Quat:
    """Turn `q` by a small rotation vector in world coordinates. The error is of fifth order in the angle."""
    squared = dot(turn, turn)
    c = 1.0 - 0.125 * squared
    s = turn * (0.5 - squared * (1.0 / 48.0))
    w = c * q.w - s.x * q.x - s.y * q.y - s.z * q.z
    x = c * q.x + s.x * q.w + s.y * q.z - s.z * q.y
    y = c * q.y + s.y * q.w + s.z * q.x - s.x * q.z
    z = c * q.z + s.z * q.w + s.x * q.y - s.y * q.x
    scale = 1.5 - 0.5 * (w * w + x * x + y * y + z * z)  # one Newton step holds the length at 1
    return Quat(w * scale, x * scale, y * scale, z * scale)
