"""`replay.html`: a scene, packed for the player in replay.js."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from grouser.numerics.structs import Array
from grouser.results.page import packed, render
from grouser.results.replay.meshes import Mesh
from grouser.results.replay.scene import LOAD_COLOURS, SUN, CloseUp, Scene

_MOST_POSES = 480_000  # bodies times frames, which take up to 15 bytes each in the page
# The steps in the largest offset from the hull, in a quaternion's unit, and in the largest force on a pin
_STEPS = 8191
_RENDERER = Path(__file__).parents[1] / "renderer"
_MODULES = (
    "vectors",
    "shaders",
    "resources",
    "geometry",
    "painter",
    "orbit",
)  # each after those that it imports


def replay_page(scene: Scene, summary: Mapping[str, Any], notes: Sequence[str] = ()) -> str:
    count, bodies = scene.positions.shape[:2]
    frames = np.unique([*range(0, count, -(-count * bodies // _MOST_POSES)), count - 1])
    offsets = scene.positions[frames] - scene.positions[frames, :1]
    unit = max(float(np.abs(offsets).max()), scene.reach) / _STEPS
    follow = [scene.times, *scene.positions[:, 0].T, *scene.focus.T, scene.headings, scene.speeds]
    data = {
        "bodies": bodies,
        "follow": packed(np.array(follow)[:, frames]),
        "unit": unit,
        "offsets": _whole(offsets / unit),
        "turns": _whole(_STEPS * _quaternions(scene.axes[frames])),
        "parts": [_mesh(mesh) | {"bodies": own} for mesh, own in scene.parts if own],
        "obstacles": _mesh(scene.obstacles),
        "ribbons": _mesh(scene.ribbons),
        "colourings": [
            {
                "name": colouring.name,
                "bodies": colouring.bodies,
                "highest": colouring.highest,
                "shares": packed(_levels(colouring.loads[frames] / colouring.highest)),
            }
            for colouring in scene.colourings
        ],
        "close_ups": [_close_up(close_up, frames) for close_up in scene.close_ups],
        "tiles": [[*tile.corner.tolist(), tile.size, len(tile.heights)] for tile in scene.tiles],
        "heights": _rounded([tile.heights for tile in scene.tiles], scene.reach / 8000),
        "depths": _rounded([tile.depths for tile in scene.tiles], scene.rut_depth / 30),
        "pressed_at": _rounded([tile.times for tile in scene.tiles], 1 / 64),
        "to_level": scene.to_level.tolist(),
        "sun": SUN,
        "load_colours": LOAD_COLOURS,
        **{name: getattr(scene, name) for name in ("reach", "grid", "rut_depth", "ground_colour")},
    }
    title = f"{summary['vehicle']}: {summary['trial']}"
    values = {"title": title, "summary": summary, "notes": notes, "scene": scene, "data": data}
    return render("replay.html.j2", "replay", renderer=_renderer(), **values)


def _renderer() -> str:
    """The renderer's modules as one script, since a page that is one file cannot import. So their names must differ."""
    text = "\n".join((_RENDERER / f"{name}.js").read_text(encoding="utf-8") for name in _MODULES)
    return re.sub(r'^import \{[^}]*\} from "[^"]*";\n|^export ', "", text, flags=re.MULTILINE)


def _quaternions(axes: Array) -> Array:
    """Quaternions as (x, y, z, w), each with the sign that is nearer to the one before it."""
    turns = Rotation.from_matrix(axes.mT.reshape(-1, 3, 3)).as_quat().reshape(*axes.shape[:2], 4)
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=2, keepdims=True) < 0, -1, 1), axis=0)
    return np.asarray(turns)


def _whole(values: Array) -> dict[str, Any]:
    """Pack values as whole numbers, with their first axis, time, moved to the end."""
    return packed(np.moveaxis(np.round(values), 0, -1).astype(np.int16))


def _levels(shares: Array) -> Array:
    return np.asarray(np.round(63 * np.clip(shares.T, 0, 1)), np.uint8)


def _rounded(parts: list[Array], finest: float) -> dict[str, Any]:
    step = 2.0 ** np.floor(np.log2(finest))
    values = np.concatenate([np.zeros(0), *(part.ravel() for part in parts)])
    return packed((np.round(values / step) * step + 0.0).astype(np.float32))


def _mesh(mesh: Mesh) -> dict[str, Any]:
    return {name: packed(values) for name, values in mesh.arrays().items()}


def _close_up(close_up: CloseUp, frames: Array) -> dict[str, Any]:
    forces = close_up.pin_forces[frames]
    largest = max(float(forces.max()), 1e-9)
    return {
        **{
            name: getattr(close_up, name)
            for name in ("title", "is_right", "carrier", "sprocket", "reach", "pin_bodies", "pin_radius")
        },
        "teeth": close_up.teeth.round(5).tolist(),
        "outlines": [[bodies, outline.round(5).tolist()] for bodies, outline in close_up.outlines],
        "pin_offsets": close_up.pin_offsets.round(5).tolist(),
        "largest": largest,
        "unit": largest / _STEPS,
        "forces": _whole(_STEPS * forces / largest),
    }
