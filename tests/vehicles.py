"""Vehicles and grounds that several tests use."""

import copy
import math

import numpy as np

from grouser.files.documents import Source, merged
from grouser.vehicle.vehicle import read_vehicle

# Rear drive, with every part on its defaults.
PLAIN = {
    "hull": {"mass": "8 t", "centre": [0, 0, 0.6], "size": [4.2, 1.8, 1.3]},
    "track": {
        "gauge": 2.1,
        "link": {"pitch": 0.15, "width": 0.38, "mass": 16},
        "sprocket": {"x": -2.0, "z": 0.4, "teeth": 11},
        "idler": {"x": 2.0, "z": 0.4, "radius": 0.25},
        "suspension": {"x": [1.3, 0.65, 0, -0.65, -1.3], "z": 0, "radius": 0.28},
    },
}


def plain(track=None, without=(), **tables):
    """`PLAIN` with these tables laid over it, and without these keys of its track."""
    vehicle = copy.deepcopy(merged(PLAIN, {"track": track or {}, **tables}))
    for key in without:
        del vehicle["track"][key]
    return vehicle


def read(vehicle):
    return read_vehicle(Source("test vehicle", vehicle), "test")


def write_bump(path, height, length, at=11.0):
    """A profile with one smooth bump, after the level start and its fade."""
    x = np.linspace(0, length, 41)
    bump = np.column_stack([at + x, height * np.sin(math.pi * x / length) ** 2])
    np.savetxt(path, np.vstack([[0, 0], bump, [500, 0]]))
    return str(path)
