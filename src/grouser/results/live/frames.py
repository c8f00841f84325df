"""The vehicle and its ground, a frame at a time. This only reads the model."""

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from grouser.engine.model import Model
from grouser.engine.settings import FASTEST, LONGEST_RUN
from grouser.numerics.channels import Values
from grouser.numerics.structs import Array
from grouser.recording.film import moving_bodies
from grouser.results.live import Posts
from grouser.results.live.surroundings import GroundInSight
from grouser.results.replay.bodies import DrawnVehicle, top_of_scale
from grouser.results.replay.landscape import FIRM_COLOUR, grid_spacing, ground_colour, level_turn
from grouser.results.replay.scene import LOAD_COLOURS, SUN

_READINGS = (
    "speed",
    "yaw_rate",
    "distance",
    "roll",
    "pitch",
    "slip_left",
    "slip_right",
    "gear",
    "crank_speed",
)
_SCALE_MEMORY = 2.0  # s over which the colour scale follows the highest load
_SCALE_SLACK = 1.4  # the factor by which that load may leave the top of the scale before the scale moves
_DARKEST_RUT = 0.012  # reaches


class LiveScene:
    """Its frame is that of a `Scene`. `values` are samples of the channels, of which the last one is shown."""

    def __init__(self, model: Model, values: Values) -> None:
        self._model, self._turn = model, level_turn(model.ground)
        self._to_level = model.ground.to_level @ self._turn
        self._tables, loose = moving_bodies(model)
        self._vehicle = vehicle = DrawnVehicle(model, loose, *self._poses())
        self._colourings = vehicle.colourings(values)
        self._usual, self._highest = np.zeros((2, len(self._colourings)))
        self._time, self._travels = model.time, np.zeros((len(vehicle.bands), 1))
        self._surroundings = GroundInSight(model, vehicle.reach)
        own = ("track_tension_left", "track_tension_right") if model.vehicle.tracks else ("wheel_load",)
        names = (*_READINGS, *own, *(["sinkage"] if model.ground.soil else []))
        self._readings = [name for name in names if name in values]

    def opening(self) -> Posts:
        """All that stays the same."""
        vehicle = self._vehicle
        scene = {
            "bodies": vehicle.count,
            "parts": [mesh.arrays() | {"bodies": own} for mesh, own in vehicle.parts if own],
            "colourings": [
                {"name": name, "bodies": [body for bodies, _ in groups for body in bodies]}
                for name, groups in self._colourings.items()
            ],
            "to_level": self._to_level.tolist(),
            "sun": SUN,
            "load_colours": LOAD_COLOURS,
            "reach": vehicle.reach,
            "grid": grid_spacing(vehicle.reach),
            "rut_depth": _DARKEST_RUT * vehicle.reach,
            "firm_colour": FIRM_COLOUR,
            "ground_colour": ground_colour(self._model.ground),
        }
        return {"scene": scene}

    def frame(self, values: Values) -> Posts:
        """The present frame, after the ground that has changed. A state that has diverged gives nothing."""
        with np.errstate(all="ignore"):
            positions, axes = self._poses()
            hull, vehicle = positions[0], self._vehicle
            is_whole = np.abs(positions - hull).max() < 10 * vehicle.reach and np.linalg.det(axes).min() > 0.5
            if not (is_whole and np.abs(hull).max() < FASTEST * LONGEST_RUN and np.abs(axes).max() < 1.1):
                return {}
        elapsed, self._time = self._model.time - self._time, self._model.time
        for travel, band in zip(self._travels, vehicle.bands, strict=True):
            travel += elapsed * np.nan_to_num(values[f"track_speed_{band.name}"][-1])
        positions, axes = (drawn[0] for drawn in vehicle.posed(positions[None], axes[None], self._travels))
        ahead = self._to_level @ axes[0, 0]
        frame = {
            "time": self._time,
            "hull": hull.tolist(),
            "focus": (hull + vehicle.middle @ axes[0]).tolist(),
            "heading": math.atan2(ahead[1], ahead[0]),
            "offsets": (positions - hull).astype(np.float32),
            "turns": Rotation.from_matrix(axes.mT).as_quat().astype(np.float32),
            "colourings": self._loads(values, elapsed),
            "readings": {name: float(np.nan_to_num(values[name][-1]).max()) for name in self._readings},
        }
        return self._surroundings.follow(hull[:2], axes[0, 1, :2]) | {"frame": frame}

    def _poses(self) -> tuple[Array, Array]:
        positions, axes = (np.vstack([t[field] for t in self._tables]) for field in ("position", "rotation"))
        return positions @ self._turn, axes @ self._turn

    def _loads(self, values: Values, elapsed: float) -> list[dict[str, Any]]:
        """Give each colouring's loads, and the top of its scale. Both are in N."""
        found = []
        for index, groups in enumerate(self._colourings.values()):
            parts = [np.broadcast_to(values[channel][-1], len(bodies)) for bodies, channel in groups]
            loads = np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)
            share = min(1.0, elapsed / _SCALE_MEMORY) if self._usual[index] > 0 else 1.0
            self._usual[index] += share * (loads.max() - self._usual[index])
            wanted = max(_SCALE_SLACK * self._usual[index], 1.0)
            if not wanted / _SCALE_SLACK < self._highest[index] < wanted * _SCALE_SLACK:
                self._highest[index] = top_of_scale(wanted)
            found.append({"loads": loads.astype(np.float32), "highest": float(self._highest[index])})
        return found
