"""The speed along a route: the map's, less what bends, crests, gathering speed and braking take away."""

import math

import numpy as np

from grouser.numerics.structs import Array
from grouser.studies.mobility.routing.costs import BLOCKED, EASY_SHARE, RouteCosts

CREEP = 0.3  # m/s at both ends, which the trial `route` drives in place of a speed of 0

# In g: the least and the most acceleration, along the way or across it. Between them it is half of the slope to spare.
_GENTLEST, _BRISKEST = 0.04, 0.2
_OVER_CRESTS = 0.3  # g of vertical acceleration, over the bends of the terrain's profile
_RESISTANCE = 0.04  # of the weight, against which the engine gathers speed; estimated
_LEAST_GAIN = 0.01  # g, with which it does so up to the map's speed


def allowed_acceleration(ground: RouteCosts, points: Array) -> Array:
    """Give the m/s2 that turning, speeding up and braking may each use."""
    spare, limits = (ground.look_up(name, points, np.zeros(len(points))) for name in ("spare", "limits"))
    return np.asarray(
        ground.field.vehicle.gravity * np.clip(0.5 * (spare - 1 + EASY_SHARE) * limits, _GENTLEST, _BRISKEST)
    )


def planned_speeds(
    ground: RouteCosts, points: Array, stations: Array, heights: Array, curvatures: Array
) -> Array:
    """Give the speed along the surface at each point. `stations` are in m as seen from above."""
    vehicle = ground.field.vehicle
    runs, rises, gravity = np.diff(stations), np.diff(heights), vehicle.gravity
    lengths, grip = np.hypot(runs, rises), allowed_acceleration(ground, points)
    paces = ground.look_up("paces", (points[1:] + points[:-1]) / 2, np.angle(np.diff(points)))
    is_known = paces < BLOCKED  # a chord of an arc may face a little beyond the headings that were looked at
    paces = np.interp(stations[1:], stations[1:][is_known], paces[is_known])
    steady = np.pad(np.hypot(1, _grades(stations, heights, ground.cell)[1:]) / paces, 1, "edge")
    # The vehicle pitches by the change of slope under its length.
    bends = np.gradient(np.arctan(_grades(stations, heights, vehicle.length)), stations)
    with np.errstate(divide="ignore"):
        limits = [
            steady[1:] ** 2,
            steady[:-1] ** 2,
            grip / curvatures,
            _OVER_CRESTS * gravity / np.abs(bends),
        ]
    squares = np.minimum.reduce(limits).clip(max=vehicle.top_speed**2)
    squares[[0, -1]] = np.minimum(squares[[0, -1]], CREEP**2)

    found, grips = squares.tolist(), grip.tolist()
    for index, (length, rise) in enumerate(zip(lengths.tolist(), rises.tolist(), strict=True)):
        engine = vehicle.power / (vehicle.mass * math.sqrt(found[index])) - gravity * (
            rise / length + _RESISTANCE
        )
        gain = min(grips[index], max(engine, _LEAST_GAIN * gravity))
        found[index + 1] = min(found[index + 1], found[index] + 2 * gain * length)
    for index, length in reversed(list(enumerate(lengths.tolist()))):
        found[index] = min(found[index], found[index + 1] + 2 * grips[index] * length)
    return np.asarray(np.sqrt(found))


def _grades(stations: Array, heights: Array, length: float) -> Array:
    """Give the mean grade over this length round each station."""
    behind, ahead = (np.clip(stations + side * length / 2, 0, stations[-1]) for side in (-1, 1))
    return np.asarray(
        (np.interp(ahead, stations, heights) - np.interp(behind, stations, heights)) / (ahead - behind)
    )


def travel_time(stations: Array, heights: Array, speeds: Array) -> float:
    """The acceleration is even between two points."""
    return float(np.sum(2 * np.hypot(np.diff(stations), np.diff(heights)) / (speeds[1:] + speeds[:-1])))
