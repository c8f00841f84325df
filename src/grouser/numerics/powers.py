"""A power without a call to the C library, so that a loop that needs one still vectorises."""

import math

import numpy as np

from grouser.numerics.compiling import inline

_FRACTION_BITS, _BIAS = 52, 1023  # of a double
_ROOT_OF_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_TO_ONE = (_BIAS << _FRACTION_BITS) - _ROOT_OF_HALF
# The last bits of this number count in ones. So adding it rounds to a whole number, which those bits then hold.
_WHOLE = 1.5 * 2.0**_FRACTION_BITS
_WHOLE_BITS = int(np.float64(_WHOLE).view(np.int64))
_LOGARITHM = tuple(2 / (math.log(2) * (2 * k + 1)) for k in range(8))  # log2((1 + s) / (1 - s)) / s, in s^2
_EXPONENTIAL = tuple(math.log(2) ** k / math.factorial(k) for k in range(12))  # 2^x


@inline
def power(base: float, exponent: float) -> float:
    """Raise a positive base to an exponent, to 1 part in 1e13. Results beyond 2^-1000 and 2^1000 are cut to those."""
    # The base is 2^whole times a rest between the roots of 1/2 and 2.
    bits = _bits(base) + _TO_ONE
    whole = _number(_WHOLE_BITS | ((bits >> _FRACTION_BITS) & 0x7FF)) - (_WHOLE + _BIAS)
    rest = _number((bits & ((1 << _FRACTION_BITS) - 1)) + _ROOT_OF_HALF)
    s, c = (rest - 1.0) / (rest + 1.0), _LOGARITHM
    s2 = s * s
    series = _cubic(c[0], c[1], c[2], c[3], s2) + _cubic(c[4], c[5], c[6], c[7], s2) * ((s2 * s2) * (s2 * s2))
    logarithm = min(max(exponent * (whole + s * series), -1000.0), 1000.0)

    rounded = logarithm + _WHOLE
    x, e = logarithm - (rounded - _WHOLE), _EXPONENTIAL
    x4 = (x * x) * (x * x)
    high = _cubic(e[4], e[5], e[6], e[7], x) + _cubic(e[8], e[9], e[10], e[11], x) * x4
    scale = _number((_bits(rounded) - (_WHOLE_BITS - _BIAS)) << _FRACTION_BITS)
    return (_cubic(e[0], e[1], e[2], e[3], x) + high * x4) * scale


@inline
def _cubic(a: float, b: float, c: float, d: float, x: float) -> float:
    return (a + b * x) + (c + d * x) * (x * x)


@inline
def _bits(number: float) -> int:
    return int(np.float64(number).view(np.int64))


@inline
def _number(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))
