"""Many band vehicles on soil at 50 Hz, with all that Python does for each step. The figures of docs/performance.md.

python benchmarks/world.py [COUNT...]
"""

import os
import sys
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import gymnasium
import numpy as np

import grouser
import grouser.gym

PERIOD, THREADS = 0.02, 2
WARM_UP, TIMED = 25, 150  # steps


def fleet(count: int, threads: int) -> str:
    world = grouser.World(soil="dry-sand", threads=threads)
    world.remove(world.add("carrier", y=20.0 * np.arange(threads), speed=5.0, tracks="band"))
    index, began = np.arange(count), time.perf_counter()
    world.add("carrier", 40.0 * (index % 40), 20.0 * (index // 40), 0.1 * index, speed=5.0, tracks="band")
    adding, walls = time.perf_counter() - began, []
    for step in range(WARM_UP + TIMED):
        if step == WARM_UP:
            cpu = time.process_time()
        began, phase = time.perf_counter(), world.time + index
        if world.step(PERIOD, speed=5.0 + 0.5 * np.sin(phase), delta_v=0.5 * np.cos(phase)):
            raise RuntimeError(f"this run is not fit to time: {world.stopped}")
        world.state()
        walls.append(time.perf_counter() - began)
    cpu, timed = (time.process_time() - cpu) / TIMED, np.array(walls[WARM_UP:])
    return (
        f"| {count:,} | {threads} | {timed.mean() * 1e3:.3g} | {np.percentile(timed, 99) * 1e3:.3g} "
        f"| {PERIOD / timed.mean():.3g} | {cpu / count * 1e6:.0f} | {adding:.2g} |"
    )


def collisions(count: int = 150, rounds: int = 15) -> str:
    """Worlds with and without collisions take turns. Their vehicles drive side by side, 10 m apart."""
    worlds = [grouser.World(soil="dry-sand", threads=1, collisions=is_on) for is_on in (False, True)]
    index, costs = np.arange(count), np.zeros((rounds, 2))
    for world in worlds:
        world.add("carrier", 15.0 * (index % 15), 10.0 * (index // 15), speed=5.0, tracks="band")
        world.step(WARM_UP * PERIOD)
    for turn, side in np.ndindex(costs.shape):
        began = time.process_time()
        for _ in range(5):
            worlds[side].step(PERIOD, speed=5.0)
            worlds[side].state()
        costs[turn, side] = time.process_time() - began
    return f"With collisions, {count} vehicles apart take {np.median(costs[:, 1] / costs[:, 0]):.3f} times as long"


def learning(count: int = 64, steps: int = 150) -> str:
    envs = gymnasium.make_vec("Grouser/FollowRoute-v0", count, threads=THREADS, max_episode_steps=100)
    observations, began = envs.reset(seed=0)[0], time.perf_counter()
    for _ in range(steps):
        observations = envs.step(np.column_stack([np.full(count, 0.8), 4 * observations[:, 3]]))[0]
    rate = count * steps / (time.perf_counter() - began)
    return f"{count} environments on {THREADS} threads: {rate:,.0f} steps a second"


if __name__ == "__main__":
    counts = [int(count) for count in sys.argv[1:]]
    print(
        "| Vehicles | Threads | Step, ms | 99th percentile, ms | Times real time | CPU µs a vehicle | Adding, s |"
    )
    print("|---|---|---|---|---|---|---|")
    usual = [(1, 1), (150, 1), (15, THREADS), (150, THREADS), (500, THREADS), (1500, THREADS)]
    for count, threads in [(count, THREADS) for count in counts] or usual:
        print(fleet(count, threads), flush=True)
    if not counts:
        print(collisions())
        print(learning())
