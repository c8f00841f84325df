"""What soil costs beside firm ground, and over a long drive.

python benchmarks/soil_cost.py [KILOMETRES]
"""

import sys
import time

from timing import grouser_case, interleaved

import grouser

SPEED = 10.0  # m/s, of the long drive
CONTROL_PERIOD = 0.25  # s


def compare_grounds() -> None:
    print("carrier, CPU seconds per simulated second (at most 1.6 times firm ground)")
    for trial, options in (("straight", {"speed": 5}), ("steer", {"speed": 3, "delta_v": 1})):
        soils = ("firm", "dry-sand", "clay")
        costs = interleaved(
            {s: grouser_case("carrier", trial, soil=s, duration=10, **options) for s in soils}
        )
        for soil, cost in costs.items():
            print(f"  {trial:9} {soil:9} {cost:.3f}  {cost / costs['firm']:.2f} x")


def drive_far(kilometres: int) -> None:
    """A second vehicle, on fresh ground each time, shows how the machine's own speed drifts meanwhile."""
    far, near = (grouser.Simulation("carrier", soil="dry-sand", speed=SPEED) for _ in range(2))
    start, ruts = near.snapshot(), far._model.ground.soil.ruts
    print("   km   CPU s/s   over fresh ground's   ruts [MB]")
    for kilometre in range(1, kilometres + 1):
        spent = {far: 0.0, near: 0.0}
        near.restore(start)
        for period in range(round(1000 / SPEED / CONTROL_PERIOD)):
            for simulation in (far, near) if period % 10 == 0 else (far,):
                began = time.process_time()
                simulation.step(CONTROL_PERIOD)
                spent[simulation] += time.process_time() - began
        cost, megabytes = spent[far] * SPEED / 1000, ruts.shared.view().nodes.nbytes / 1e6
        print(
            f"{kilometre:5} {cost:9.3f} {spent[far] / (10 * spent[near]):21.2f} {megabytes:11.1f}", flush=True
        )


if __name__ == "__main__":
    compare_grounds()
    drive_far(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
