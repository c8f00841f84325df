"""The heights under the two tracks along a ground, as a table that is itself a ground."""

import numpy as np

from grouser.files.cautions import warn
from grouser.files.documents import Source
from grouser.files.errors import Refusal
from grouser.ground.layout import lay_out_opened
from grouser.ground.spec import read_shape
from grouser.ground.terrain.base import Footprint
from grouser.ground.terrain.spec import TerrainSpec

MOST_ROWS = 200_000
_SPACING = 0.02  # m, unless the roughness has shorter waves


def profile_table(source: Source, length: float, gauge: float) -> str:
    """Give the CSV of the profile straight ahead of the start. A `Refusal` is about the length."""
    spec = read_shape(source)
    with source.blamed():
        layout = lay_out_opened(spec, spec.open() if isinstance(spec, TerrainSpec) else None, Footprint())
    for warning in layout.warnings:
        warn(warning)
    spacing = min(_SPACING, 0.4 * spec.roughness.lines().spacing) if spec.roughness else _SPACING
    if length > (MOST_ROWS - 1) * spacing:
        raise Refusal(f"with rows {spacing:.3g} m apart, give at most {(MOST_ROWS - 1) * spacing:.0f} m")
    x = np.linspace(0.0, length, max(round(length / spacing), 1) + 1)
    sides = [layout.heights(np.column_stack([x, np.full(len(x), y)])) for y in (gauge / 2, -gauge / 2)]
    if (unknown := np.flatnonzero(np.isnan(sides).any(axis=0))).size:
        raise Refusal(f"the ground's data end {x[unknown[0]]:.6g} m ahead of the start; give less")
    rows = (f"{at:.6f},{left:.7f},{right:.7f}" for at, left, right in zip(x, *sides, strict=True))
    return "\n".join(["distance [m],left [m],right [m]", *rows, ""])
