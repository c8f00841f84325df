"""The spectrum of a road's roughness: that of an ISO 8608 class, or a user's own table.

Frequencies are in cycle/m, and densities are one-sided, in m2/(cycle/m).
"""

import math
import re
from pathlib import Path

import numpy as np

from grouser.files.errors import InputError
from grouser.files.tables import read_sheet
from grouser.files.units import is_kind, unit_factor
from grouser.ground.shapes.spectrum import POSTS, Spectrum
from grouser.numerics.structs import Array

CLASSES = "ABCDEFGH"

_CLASS_A = 16e-6  # m3, the displacement spectrum at the reference frequency; each class has 4 times the last
_REFERENCE = 0.1  # cycle/m
_LOWEST, _HIGHEST = 0.011, 2.83  # cycle/m, of the classes
_SPACING = 0.05  # m, of their posts: seven in the shortest wave
_WAVELENGTH = re.compile(r"length|lambda|λ", re.IGNORECASE)
_FINEST = 100.0  # cycle/m
_STEEPEST = 1.0  # the most RMS slope of a user's spectrum; class H has 0.54


def rms_height(iso_class: str, longest_wave: float) -> float:
    """Give the RMS height in m of a class's waves up to this length."""
    return math.sqrt(_CLASS_A * 4 ** CLASSES.index(iso_class) * _REFERENCE**2 * (longest_wave - 1 / _HIGHEST))


def class_spectrum(iso_class: str) -> Spectrum:
    frequencies = np.fft.rfftfreq(POSTS, _SPACING)
    lines = np.flatnonzero((frequencies >= _LOWEST) & (frequencies <= _HIGHEST))
    density = _CLASS_A * 4 ** CLASSES.index(iso_class) * (_REFERENCE / frequencies[lines]) ** 2
    return Spectrum(_SPACING, lines, density)


def read_spectrum(path: Path) -> Spectrum:
    """Each line takes the variance of its own band of the table, so that a narrow peak is kept whole."""
    frequencies, density = _read_rows(path)
    if frequencies[-1] > _FINEST:
        raise InputError(
            f"{path}: it reaches {frequencies[-1]:.4g} cycle/m, but the most is {_FINEST:g}; leave out the rows "
            "above that, or put the unit in the heading"
        )
    spacing = _SPACING * min(1.0, _HIGHEST / frequencies[-1])
    width = 1 / (POSTS * spacing)
    if frequencies[0] < 2 * width:
        raise InputError(
            f"{path}: beside {frequencies[-1]:.4g} cycle/m the lowest frequency can be {2 * width:.3g} cycle/m, but "
            f"it is {frequencies[0]:.3g}; leave out the rows below that, or the highest ones"
        )
    lines = np.arange(round(frequencies[0] / width), round(frequencies[-1] / width) + 1)
    edges = np.clip((np.append(lines, lines[-1] + 1) - 0.5) * width, frequencies[0], frequencies[-1])
    # Between two rows the density is a power of the frequency, which is a straight line on a log-log plot.
    fine = np.union1d(np.linspace(edges[0], edges[-1], 8 * len(edges)), np.append(edges, frequencies))
    values = np.exp(np.interp(np.log(fine), np.log(frequencies), np.log(np.maximum(density, 1e-200))))
    # A zero has no place on that plot, so beside one the density is linear.
    is_beside_zero = np.interp(fine, frequencies, density == 0) > 0
    values = np.where(is_beside_zero, np.interp(fine, frequencies, density), values)
    variance = np.append(0.0, np.cumsum(np.diff(fine) * (values[1:] + values[:-1]) / 2))
    spectrum = Spectrum(spacing, lines, np.diff(np.interp(edges, fine, variance)) / width)
    slope = 2 * math.pi * math.sqrt(np.sum(spectrum.density * spectrum.frequencies**2) * width)
    if slope > _STEEPEST:
        raise InputError(
            f"{path}: this road's RMS slope would be {slope:.3g}, which no vehicle can drive; check the units, "
            "which are cycle/m and m3 unless the headings give others"
        )
    return spectrum


def _read_rows(path: Path) -> tuple[Array, Array]:
    """A density whose unit names no angle, such as m3, is per cycle or per radian as its frequencies are."""
    sheet = read_sheet(path).pair(("1/m", "rad/m"), "m3")
    if not sheet.stated_unit(0, "1/m", "rad/m") and any(_WAVELENGTH.search(row[0]) for row in sheet.headings):
        raise InputError(f"{path}: this is headed as wavelengths; give their inverses, in cycle/m")
    of_x, of_y = sheet.stated_unit(0, "1/m", "rad/m") or "", sheet.stated_unit(1, "m3", "m3/rad") or ""
    is_angular = is_kind(of_x, "rad/m")
    frequencies = sheet.numbers(0, "rad/m") / math.tau if is_angular else sheet.numbers(0, "1/m")
    if is_kind(of_y, "m3/rad"):
        density = sheet.numbers(1, "m3/rad") * math.tau
    else:
        angle = unit_factor(of_x.partition("/")[0], "rad") if is_angular and "/" in of_x else 1.0
        density = sheet.numbers(1, "m3") * (math.tau / angle if is_angular else 1.0)
    for row in np.flatnonzero((frequencies < 0) | (density < 0))[:1]:
        raise sheet.error(
            row, "a frequency or a density is negative; give the values, and not their logarithms"
        )
    for row in np.flatnonzero(np.diff(frequencies) <= 0)[:1]:
        raise sheet.error(row + 1, "the frequencies must rise; sort the rows and remove repeats")
    waves = frequencies > 0  # an estimated spectrum begins with the mean, which is no wave
    if waves.sum() < 2 or not density[waves].any():
        raise InputError(f"{path}: give at least two rows of frequency and density above zero")
    return frequencies[waves], density[waves]
