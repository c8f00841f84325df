"""Random roughness with a given spectrum, over the whole plane.

It is a sum of ridged profiles that run in different directions (Matheron's turning bands) and share the
spectrum's lines between them. Every line along x then has that spectrum exactly, and two tracks are
alike in long waves and unlike in short ones, as on an isotropic surface.
"""

import math

import numpy as np

from grouser.ground.shapes.answers import AIR_REACH, GridPost, answer_height
from grouser.ground.shapes.query import Query, Shape
from grouser.ground.shapes.spectrum import POSTS, Spectrum
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, Rows, Table
from grouser.numerics.values import Vec

_BANDS = 8


class WaveBand(Constants):
    posts: Rows[GridPost]  # one period, and the first post again
    skew: float  # the profile is read at x + skew y
    width: float  # m, of a straight piece, across its ridges


class Roughness(Constants):
    bands: Rows[WaveBand]
    posts_per_metre: float
    steepest: float


@kernel
def rough_shape(roughness: Roughness, query: Query) -> None:
    plane, reach = Vec(0.0, 0.0, 0.0), AIR_REACH
    for band in roughness.bands:
        place = (query.point.x + band.skew * query.point.y) * roughness.posts_per_metre
        whole = math.floor(place)
        share, index = place - whole, whole & (POSTS - 1)
        height = band.posts[index].height
        rise = band.posts[index + 1].height - height
        plane += Vec(
            rise * roughness.posts_per_metre,
            rise * band.skew * roughness.posts_per_metre,
            height + rise * share,
        )
        reach = min(reach, band.width * min(share, 1.0 - share))
    answer_height(query, plane, reach, roughness.steepest)


def pack_roughness(spectrum: Spectrum, seed: int) -> Table[Shape]:
    spacing, lines = spectrum.spacing, spectrum.lines
    # Straight pieces between the posts weaken each wave by sinc squared, which is made up for here.
    amplitudes = (
        np.sqrt(2 * spectrum.density * spectrum.line_width) / np.sinc(spectrum.frequencies * spacing) ** 2
    )
    # NumPy keeps a bit generator's raw stream the same for ever, but not that of its distributions.
    phases = np.random.PCG64(seed).random_raw(len(lines)) * (2 * math.pi / 2**64)
    spectra = np.zeros((_BANDS, POSTS // 2 + 1), complex)
    spectra[lines % _BANDS, lines] = POSTS / 2 * amplitudes * np.exp(1j * phases)
    profiles = np.fft.irfft(spectra)
    profiles = np.column_stack([profiles, profiles[:, 0]])
    # On an isotropic surface with the spectrum of ISO 8608, the sines of the waves' directions are spread evenly.
    sines = (2 * np.arange(_BANDS) + 1) / _BANDS - 1
    cosines = np.sqrt(1 - sines**2)
    bands = [
        {
            "posts": Table(GridPost, POSTS + 1, height=profile),
            "skew": sine / cosine,
            "width": spacing * cosine,
        }
        for profile, sine, cosine in zip(profiles, sines, cosines, strict=True)
    ]
    steepest = np.sum(np.abs(np.diff(profiles)).max(axis=1) / (spacing * cosines))
    roughness = Table(
        Roughness, bands=Table.of(WaveBand, bands), posts_per_metre=1 / spacing, steepest=steepest
    )
    return Table(Shape, code=rough_shape, data=roughness)
