"""What `compare.py` times. A worker process runs these on one version of Grouser, so they use only its public names.

Run as a script, this is that worker: for each name that it reads, it prints the cost of one round of that row.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import Case, grouser_case

import grouser

PERIOD = 0.02  # s, between two commands to a world
COMMAND = ["run", "carrier", "straight", "--duration"]


class Row(NamedTuple):
    unit: str
    prepare: Callable[[], Case]  # The case returns a cost.
    is_rate: bool = False  # The figure that is shown is then one over the cost.
    is_cold: bool = False  # Such a row is slow, and needs no round to warm up.
    mujoco_speed: float | None = None  # m/s, at which MuJoCo's cost is the unit


def _driving(vehicle: str, speed: float, duration: float, **options: str) -> Callable[[], Case]:
    return partial(grouser_case, vehicle, speed=speed, duration=duration, **options)


def _truck_on_a_file() -> Case:
    changes = {"vehicle.wheels.tire.file": str(Path(__file__).parents[1] / "examples/tires/truck.tir")}
    return grouser_case("truck", "steer", speed=10.0, steering=0.15, duration=30.0, set=changes)


def _world(count: int, threads: int, clock: Callable[[], float], unit: float, steps: int = 25) -> Case:
    """Cost is the clock's time for one vehicle and one period, over `unit`."""
    world, index = grouser.World(soil="dry-sand", threads=threads), np.arange(count)
    world.add("carrier", 40.0 * (index % 40), 20.0 * (index // 40), 0.1 * index, speed=5.0, tracks="band")

    def case() -> float:
        began = clock()
        for _ in range(steps):
            phase = world.time + index
            if world.step(PERIOD, speed=5.0 + 0.5 * np.sin(phase), delta_v=0.5 * np.cos(phase)):
                raise RuntimeError(f"this run is not fit to time: {world.stopped}")
            world.state()
        return (clock() - began) / (steps * count * unit)

    return case


def _lidar(ground: dict[str, Any], tracks: str = "band") -> Case:
    """A robot that drives round a wide circle, and reads 16 by 360 rays at 10 Hz."""
    simulation = grouser.Simulation(
        "robot", tracks=tracks, ground=ground, sensors={"lidar": {"at": [0, 0, 0.4]}}
    )

    def case() -> float:
        began = time.process_time()
        for _ in range(20):
            simulation.step(0.1, speed=1.0, delta_v=-0.1)
            simulation.sensors()
        return (time.process_time() - began) / 2.0

    return case


def _learning(count: int = 64, steps: int = 100) -> Case:
    import gymnasium

    import grouser.gym  # noqa: F401

    envs = gymnasium.make_vec("Grouser/FollowRoute-v0", count, threads=2, max_episode_steps=100)
    seeds = itertools.count()

    def case() -> float:
        observations, began = envs.reset(seed=next(seeds))[0], time.perf_counter()
        for _ in range(steps):
            observations = envs.step(np.column_stack([np.full(count, 0.8), 4 * observations[:, 3]]))[0]
        return (time.perf_counter() - began) / (count * steps)

    return case


def _command(duration: str, is_first: bool) -> float:
    """A first run may use several cores, so it is timed by the clock."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "GROUSER_CACHE": folder} if is_first else None
        command = [sys.executable, "-m", "grouser", *COMMAND, duration, "--out", f"{folder}/run"]
        before = os.times()
        subprocess.run(command, env=environment, capture_output=True, check=True)
        spent = os.times_result(np.subtract(os.times(), before))
    return spent.elapsed if is_first else spent.children_user + spent.children_system


_STEPPING, _MUJOCO = "CPU s for 1 s", "times as fast as MuJoCo"
_ROUGH = {"roughness": {"iso_class": "D"}}
_ROCKS = {
    "kind": "rock",
    "at": -20,
    "y": 23,
    "height": 0.4,
    "field": {"count": 300, "length": 40, "width": 40},
}
ROWS = {
    "carrier": Row(_STEPPING, _driving("carrier", 5.0, 5.0)),
    "carrier-sand": Row(_STEPPING, _driving("carrier", 5.0, 5.0, soil="dry-sand")),
    "heavy": Row(_STEPPING, _driving("heavy", 5.0, 3.0)),
    "crawler": Row(_STEPPING, _driving("crawler", 1.5, 3.0)),
    "mujoco-5": Row(_MUJOCO, _driving("carrier", 5.0, 10.0), is_rate=True, mujoco_speed=5.0),
    "mujoco-15": Row(_MUJOCO, _driving("carrier", 15.0, 10.0), is_rate=True, mujoco_speed=15.0),
    "band": Row("times real time", _driving("carrier", 5.0, 30.0, tracks="band"), is_rate=True),
    "band-driveline": Row(
        "times real time",
        _driving("carrier", 5.0, 15.0, tracks="band", driveline="double-differential"),
        is_rate=True,
    ),
    "truck-tir": Row("times real time", _truck_on_a_file, is_rate=True),
    "lidar": Row("times real time", partial(_lidar, _ROUGH), is_rate=True),
    "lidar-rocks": Row("times real time", partial(_lidar, _ROUGH | {"obstacles": [_ROCKS]}), True),
    "world": Row("CPU µs for a vehicle and 20 ms", partial(_world, 150, 1, time.process_time, 1e-6)),
    "real-time": Row("vehicles on two cores", partial(_world, 300, 2, time.perf_counter, PERIOD), True),
    "gym": Row("steps a second on two cores", _learning, is_rate=True),
    "command": Row("CPU s", lambda: partial(_command, "10", is_first=False)),
    "first-run": Row("s by the clock", lambda: partial(_command, "1", is_first=True), is_cold=True),
}


@cache
def _prepared(name: str) -> Case:
    case = ROWS[name].prepare()
    if not ROWS[name].is_cold:
        case()
    return case


if __name__ == "__main__":
    print(grouser.__file__, flush=True)
    for line in sys.stdin:
        print(_prepared(line.strip())(), flush=True)
