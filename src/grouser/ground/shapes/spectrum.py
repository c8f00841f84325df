"""The spectrum that random roughness is made from."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.numerics.structs import Array

POSTS = 1 << 17  # in a profile, after which it repeats


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The lines that a profile of `POSTS` posts is made of."""

    spacing: float  # m
    lines: Array  # whole numbers of waves in the profile's length
    density: Array  # m2/(cycle/m), one-sided

    @property
    def frequencies(self) -> Array:
        return np.fft.rfftfreq(POSTS, self.spacing)[self.lines]

    @property
    def line_width(self) -> float:
        return 1 / (POSTS * self.spacing)

    @property
    def rms_height(self) -> float:
        return math.sqrt(self.density.sum() * self.line_width)
