"""Random roughness with the spectrum of an ISO 8608 road class, over the whole plane.

It is a sum of ridged profiles that run in different directions (Matheron's turning bands) and share the
spectrum's lines between them. Every line along x then has the class's spectrum exactly, and two tracks are
alike in long waves and unlike in short ones, as on an isotropic surface.
"""

import math

import numpy as np

from grouser.ground.shapes.answers import AIR_REACH, GridPost, answer_height
from grouser.ground.shapes.query import Query, Shape
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, Rows, Table
from grouser.numerics.values import Vec

CLASSES = "ABCDEFGH"
_CLASS_A = 16e-6  # m3, the displacement spectrum at the reference frequency; each class has 4 times the last
_REFERENCE = 0.1  # cycle/m
_LOWEST, _HIGHEST = 0.011, 2.83  # cycle/m
_SPACING = 0.05  # m
_POSTS = 1 << 17  # in a profile, after which it repeats
_BANDS = 8


class WaveBand(Constants):
    posts: Rows[GridPost]  # one period, and the first post again
    skew: float  # the profile is read at x + skew y
    width: float  # m, of a straight piece, across its ridges


class Roughness(Constants):
    bands: Rows[WaveBand]
    steepest: float


@kernel
def rough_shape(roughness: Roughness, query: Query) -> None:
    plane, reach = Vec(0.0, 0.0, 0.0), AIR_REACH
    for band in roughness.bands:
        place = (query.point.x + band.skew * query.point.y) * (1.0 / _SPACING)
        whole = math.floor(place)
        share, index = place - whole, whole & (_POSTS - 1)
        height = band.posts[index].height
        rise = band.posts[index + 1].height - height
        plane += Vec(rise * (1.0 / _SPACING), rise * band.skew * (1.0 / _SPACING), height + rise * share)
        reach = min(reach, band.width * min(share, 1.0 - share))
    answer_height(query, plane, reach, roughness.steepest)


def rms_height(iso_class: str, longest_wave: float) -> float:
    """Give the RMS height in m of a class's waves up to this length."""
    return math.sqrt(_CLASS_A * 4 ** CLASSES.index(iso_class) * _REFERENCE**2 * (longest_wave - 1 / _HIGHEST))


def pack_roughness(iso_class: str, seed: int) -> Table[Shape]:
    frequencies = np.fft.rfftfreq(_POSTS, _SPACING)
    lines = np.flatnonzero((frequencies >= _LOWEST) & (frequencies <= _HIGHEST))
    density = _CLASS_A * 4 ** CLASSES.index(iso_class) * (_REFERENCE / frequencies[lines]) ** 2
    # Straight pieces between the posts weaken each wave by sinc squared, which is made up for here.
    amplitudes = np.sqrt(2 * density * frequencies[1]) / np.sinc(frequencies[lines] * _SPACING) ** 2
    # NumPy keeps a bit generator's raw stream the same for ever, but not that of its distributions.
    phases = np.random.PCG64(seed).random_raw(len(lines)) * (2 * math.pi / 2**64)
    spectra = np.zeros((_BANDS, len(frequencies)), complex)
    spectra[lines % _BANDS, lines] = _POSTS / 2 * amplitudes * np.exp(1j * phases)
    profiles = np.fft.irfft(spectra)
    profiles = np.column_stack([profiles, profiles[:, 0]])
    # On an isotropic surface with this spectrum, the sines of the waves' directions are spread evenly.
    sines = (2 * np.arange(_BANDS) + 1) / _BANDS - 1
    cosines = np.sqrt(1 - sines**2)
    bands = [
        {
            "posts": Table(GridPost, _POSTS + 1, height=profile),
            "skew": sine / cosine,
            "width": _SPACING * cosine,
        }
        for profile, sine, cosine in zip(profiles, sines, cosines, strict=True)
    ]
    steepest = np.sum(np.abs(np.diff(profiles)).max(axis=1) / (_SPACING * cosines))
    roughness = Table(Roughness, bands=Table.of(WaveBand, bands), steepest=steepest)
    return Table(Shape, code=rough_shape, data=roughness)
