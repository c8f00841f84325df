"""Noise as a hash of what it belongs to. It has no state, so it depends on no thread and on no earlier draw."""

import math

from grouser.numerics.compiling import inline, kernel, routine
from grouser.numerics.structs import Constants, Number, Rows, State
from grouser.numerics.values import Vec

# These are the constants of SplitMix64 (Steele, Lea and Flood, 2014), as signed numbers.
_GOLDEN, _FIRST, _SECOND = -0x61C8864680B583EB, -0x40A7B892E31B1A47, -0x6B2FB644ECCEEE15
_BITS = 53  # of a float's mantissa


class NoiseStream(State, name="/sensor_noise"):
    seed: int  # that tells this vehicle's noise from that of the others in a world


class ScanNoise(Constants):
    values: Rows[Number]
    key: int  # of the sensor


@inline
def _folded(word: int, bits: int) -> int:
    return word ^ ((word >> bits) & ((1 << (64 - bits)) - 1))


@routine
def mixed(key: int, number: int) -> int:
    """Give the key of the part of a key's noise that has this number."""
    word = key + (number + 1) * _GOLDEN
    return _folded(_folded(_folded(word, 30) * _FIRST, 27) * _SECOND, 31)


@inline
def _uniform(key: int) -> float:
    return ((key & ((1 << _BITS) - 1)) + 1) / (1 << _BITS)


@routine
def _gaussian(key: int, number: int) -> float:
    """Draw from the standard normal distribution, by the transform of Box and Muller."""
    radius = math.sqrt(-2.0 * math.log(_uniform(mixed(key, 2 * number))))
    return radius * math.cos(2.0 * math.pi * _uniform(mixed(key, 2 * number + 1)))


@routine
def gaussians(key: int, number: int) -> Vec:
    return Vec(_gaussian(key, 3 * number), _gaussian(key, 3 * number + 1), _gaussian(key, 3 * number + 2))


@kernel
def draw_scan_noise(noise: ScanNoise, seed: int, sample: int) -> None:
    key = mixed(mixed(noise.key, seed), sample)
    for index in range(len(noise.values)):
        noise.values[index].value = _gaussian(key, index)
