"""Ten minutes of random commands over their full range, for each kind of running gear, on rough sand.

A vehicle that stops is counted and placed anew. Every channel must stay finite. `links` takes minutes, so
it runs only by name.

python benchmarks/world_endurance.py [NAME...]
"""

import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

import grouser

DURATION = 600.0  # s
Commands = Callable[[np.random.Generator], dict[str, Any]]


def speeds(generator: np.random.Generator) -> dict[str, Any]:
    return {"speed": generator.uniform(-60, 60), "delta_v": generator.uniform(-60, 60)}


def lock(generator: np.random.Generator) -> dict[str, Any]:
    return {"speed": generator.uniform(-60, 60), "steering": generator.uniform(-1, 1)}


def controls(generator: np.random.Generator) -> dict[str, Any]:
    pedals = {name: generator.random() ** 4 for name in ("brake", "clutch")}
    levers = {"steering": generator.uniform(-1, 1), "gear": generator.integers(-1, 4)}
    return {"throttle": generator.random(), **pedals, **levers}


CASES: dict[str, tuple[str, dict[str, Any], Commands]] = {
    "bands": ("carrier", {"tracks": "band"}, speeds),
    "driveline": ("carrier", {"tracks": "band", "driveline": "double-differential"}, controls),
    "tires": ("loader", {}, lock),
    "links": ("carrier", {}, speeds),
}


def endure(vehicle: str, options: dict[str, Any], commands: Commands) -> str:
    world = grouser.World(soil="dry-sand", ground={"roughness": {"iso_class": "C"}})
    number, generator = world.add(vehicle, **options), np.random.default_rng(0)
    stops, fastest = Counter[str](), 0.0
    while world.time < DURATION:
        stopped = world.step(generator.uniform(0.02, 2.0), **commands(generator))
        channels = world.channels(number)
        if not all(np.isfinite(value).all() for value in channels.values()):
            raise RuntimeError(f"not finite at {world.time:.1f} s: {stopped}")
        fastest = max(fastest, abs(channels["speed"]))
        for stop in stopped.values():
            stops[stop.status] += 1
            world.place(number)
    return f"finite, up to {fastest:.1f} m/s, stops: {dict(stops) or 'none'}"


if __name__ == "__main__":
    for name in sys.argv[1:] or ["bands", "driveline", "tires"]:
        print(f"{name}: {endure(*CASES[name])}", flush=True)
