"""A few seconds of a scene as a GIF, drawn without a browser or a graphics card."""

import io
import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from grouser.numerics.structs import Array
from grouser.results.amounts import amount
from grouser.results.replay.landscape import GroundMesh
from grouser.results.replay.rasterising import Projection, shaded
from grouser.results.replay.scene import LOAD_COLOURS, Scene

LENGTH = 3.0  # s
COMMENT = b"grouser animation"
_INTERVAL = 0.05  # s, at least
_WIDTH, _HEIGHT = 560, 280
_BEARING, _ELEVATION = math.radians(-62), math.radians(17)  # of the eye, from the nose
_HALF_WIDTH = 1.4  # reaches
_COLOURS = 80
_UNSEEN = 3  # of 255: a pixel that changes by no more keeps its colour, which makes the file smaller
_TEXT = (31, 41, 51)


def animation(scene: Scene, start: float, progress: Callable[[float], None]) -> bytes:
    step = min(max(_INTERVAL, float(np.diff(scene.times).max(initial=0.0))), LENGTH)
    moments = np.arange(start, min(start + LENGTH - step, scene.times[-1]) + step / 2, step)
    pictures: list[Image.Image] = []
    for index, moment in enumerate(moments):
        pixels = np.asarray(_picture(scene, int(np.abs(scene.times - moment).argmin())))
        if pictures:
            before = np.asarray(pictures[-1])
            is_same = np.abs(pixels.astype(np.int16) - before).max(axis=2, keepdims=True) <= _UNSEEN
            pixels = np.where(is_same, before, pixels)
        pictures.append(Image.fromarray(pixels))
        progress(index / len(moments))
    # One palette for all, so that what stands still is not stored again.
    samples = Image.fromarray(np.vstack([np.asarray(picture) for picture in pictures[::10]]))
    palette = samples.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *others = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    file = io.BytesIO()
    first.save(
        file, "GIF", save_all=True, append_images=others, duration=round(1000 * step), loop=0, comment=COMMENT
    )
    return file.getvalue()


def _picture(scene: Scene, frame: int) -> Image.Image:
    """Draw one frame, with the same light as replay_drawing.js has."""
    focus = scene.focus[frame]
    view = Projection.towards(
        focus,
        scene.headings[frame] + _BEARING,
        _ELEVATION,
        _HALF_WIDTH * scene.reach,
        (_WIDTH, _HEIGHT),
        scene.to_level,
    )
    vehicle = scene.triangles(frame)
    grounds = [
        _ground(scene, tile, scene.times[frame])
        for tile in scene.tiles
        if np.abs(tile.corner + tile.size / 2 - focus[:2]).max() < tile.size / 2 + 4.2 * scene.reach
    ]
    triangles = np.vstack([vehicle, scene.obstacles.triangles, *(corners for corners, _ in grounds)])
    colours = np.vstack(
        [_vehicle_colours(scene, frame), scene.obstacles.colours[:, :3], *(colour for _, colour in grounds)]
    )
    return _with_scale(shaded(view, triangles, colours, vehicle, scene.reach), scene)


def _load_colours(shares: Array) -> Array:
    stops = np.linspace(0, 1, len(LOAD_COLOURS))
    return np.column_stack([np.interp(shares, stops, band) for band in np.transpose(LOAD_COLOURS)])


def _vehicle_colours(scene: Scene, frame: int) -> Array:
    loads = np.zeros((scene.positions.shape[1], 4))
    for colouring in scene.colourings[:1]:
        shares = colouring.loads[frame] / colouring.highest
        loads[colouring.bodies] = np.insert(_load_colours(shares), 3, 1, axis=1)
    colours = []
    for mesh, bodies in scene.parts:
        own, load = mesh.colours[:, :3], loads[bodies, None]
        colours.append(
            (own + mesh.colours[:, 3:] / 255 * load[..., 3:] * (load[..., :3] - own)).reshape(-1, 3)
        )
    return np.vstack(colours)


def _ground(scene: Scene, tile: GroundMesh, time: float) -> tuple[Array, Array]:
    depths, along = tile.depths * (tile.times <= time), np.linspace(0, tile.size, len(tile.heights))
    posts = np.dstack(
        [*np.meshgrid(tile.corner[0] + along, tile.corner[1] + along), tile.heights - depths, depths]
    )
    halves = [(corner, posts[1:, :-1], posts[:-1, 1:]) for corner in (posts[:-1, :-1], posts[1:, 1:])]
    corners = np.vstack([np.stack(half, axis=2).reshape(-1, 3, 4) for half in halves])
    corners = corners[np.isfinite(corners).all(axis=(1, 2))]
    darkness = np.minimum(corners[:, :, 3].mean(axis=1) / scene.rut_depth, 1.2)
    return corners[:, :, :3], np.array(scene.ground_colour) * (1 - np.outer(darkness, (0.3, 0.38, 0.46)))


def _with_scale(picture: Image.Image, scene: Scene) -> Image.Image:
    for colouring in scene.colourings[:1]:
        bar = _load_colours(np.linspace(0, 1, 120)).astype(np.uint8)
        picture.paste(Image.fromarray(np.tile(bar, (7, 1, 1))), (12, _HEIGHT - 18))
        label = f"{colouring.name}, 0 to {amount(colouring.highest, 'N')}"
        ImageDraw.Draw(picture).text((12, _HEIGHT - 36), label, _TEXT, ImageFont.load_default(13))
    return picture
