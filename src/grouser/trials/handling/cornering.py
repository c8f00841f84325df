"""The steady turns of a record, and the gradients of steering and roll against lateral acceleration."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.channels import Values
from grouser.numerics.structs import Array
from grouser.trials.trial import Curves

_FITTED_UP_TO = 0.12  # g
_FITTED_SHARE = 0.5  # of the highest lateral acceleration, if that is less
_LEAST_POINTS = 8


@dataclass(frozen=True)
class Gradient:
    """The tangent at no lateral acceleration, in rad and rad per g."""

    offset: float
    slope: float
    error: float  # the standard error of the slope


@dataclass(frozen=True, eq=False)
class Cornering:
    """Means over successive spans of time."""

    lateral: Array  # g, across the path of the hull's centre of gravity
    speed: Array  # m/s along it
    roll: Array  # rad
    sideslip: Array  # rad, of that path to the left of the hull's heading
    extra_steer: Array | None  # rad beyond what the same turn takes without slip; none for skid steering
    yaw_gain: Array  # the rate of turn over that without slip
    loads: dict[str, Array]  # N, on each tire

    @classmethod
    def of(cls, values: Values, model: Model, span: float, start: float, end: float) -> Self:
        time, geometry = values["time"], model.vehicle.steering_geometry
        # A span's turn is that between the chords of its neighbours, so the last span only serves the one before.
        edges = np.arange(start - span, min(end + span, time[-1]), span)
        edges = np.unique(np.searchsorted(time, edges).clip(max=len(time) - 1))
        edges = edges if len(edges) > 3 else edges[:0]
        firsts, lasts = edges[1:-2], edges[2:-1]

        def mean(samples: Array) -> Array:
            return np.array([samples[a : b + 1].mean() for a, b in zip(firsts, lasts, strict=True)])

        chords, middles = (
            np.diff((values["x"] + 1j * values["y"])[edges]),
            (time[edges][1:] + time[edges][:-1]) / 2,
        )
        courses = np.unwrap(np.angle(chords))
        speed = mean(np.hypot(values["speed"], values["lateral_speed"]))
        lateral = speed * (courses[2:] - courses[:-2]) / (middles[2:] - middles[:-2])
        yaw_rate = (values["yaw"][lasts] - values["yaw"][firsts]) / (time[lasts] - time[firsts])
        extra_steer = None
        if geometry.has_lock:
            locks = np.linspace(-1, 1, 2001)
            ideal = np.interp(yaw_rate / mean(values["speed"]), geometry.middle_curvature(locks), locks)
            extra_steer = (mean(values["wheel_lock"]) - ideal) * geometry.spec.max_angle
        no_slip = mean(values["no_slip_yaw_rate"])
        return cls(
            lateral / model.ground.surface_gravity,
            speed,
            mean(values["roll"]),
            np.arctan2(mean(values["lateral_speed"]), mean(values["speed"])),
            extra_steer,
            yaw_rate / np.where(no_slip, no_slip, np.nan),
            {w.tire.name: mean(values["wheel_load"][:, i]) for i, w in enumerate(model.vehicle.wheels)},
        )

    def understeer(self) -> Gradient | None:
        return None if self.extra_steer is None else self._gradient(self.extra_steer)

    def roll_gradient(self) -> Gradient | None:
        return self._gradient(self.roll)

    def _gradient(self, angles: Array) -> Gradient | None:
        """Fit a parabola to the gentle turns. Tires soften from the start, so a straight line would be too steep."""
        top = min(_FITTED_UP_TO, _FITTED_SHARE * self.lateral.max(initial=0.0))
        is_gentle = np.maximum.accumulate(self.lateral) <= top
        if is_gentle.sum() < _LEAST_POINTS:
            return None
        (_, slope, offset), spread = np.polyfit(self.lateral[is_gentle], angles[is_gentle], 2, cov=True)
        return Gradient(float(offset), float(slope), float(np.sqrt(spread[1, 1])))

    def curves(self) -> list[Curves]:
        if not len(self.lateral):
            return []

        def plot(title: str, unit: str, lines: dict[str, Array]) -> Curves:
            pairs = {name: (self.lateral, line) for name, line in lines.items()}
            return Curves(f"{title} against lateral acceleration", "lateral acceleration [g]", unit, pairs)

        def with_tangent(angles: Array) -> dict[str, Array]:
            gradient = self._gradient(angles)
            tangent = {"gradient": gradient.offset + gradient.slope * self.lateral} if gradient else {}
            return {name: np.degrees(line) for name, line in ({"measured": angles} | tangent).items()}

        if self.extra_steer is None:
            plots = [plot("Yaw gain", "share of the rate without slip", {"yaw gain": self.yaw_gain})]
        else:
            plots = [
                plot("Understeer", "steering beyond that without slip [deg]", with_tangent(self.extra_steer))
            ]
        plots.append(plot("Roll", "roll [deg]", with_tangent(self.roll)))
        plots.append(plot("Sideslip", "sideslip [deg]", {"hull": np.degrees(self.sideslip)}))
        if self.loads:
            plots.append(
                plot("Tire loads", "load [kN]", {name: load / 1e3 for name, load in self.loads.items()})
            )
        return plots
