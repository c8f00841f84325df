"""Six carriers follow their leader's trail over sand. Those behind run in its ruts, and need less power.

python examples/convoy.py
"""

import numpy as np

import grouser

COUNT, SPACING, SPEED, PERIOD = 6, 12.0, 4.0, 0.02
LOOK_AHEAD = 5.0  # m

world = grouser.World(soil="dry-sand")
convoy = world.add("carrier", x=-SPACING * np.arange(COUNT), tracks="band")
trail = list(np.arange(-SPACING * COUNT, 0.0, 0.1) + 0j)  # the leader's places, as x + iy

while world.time < 30.0:
    state = world.state()
    places = state["position"][:, 0] + 1j * state["position"][:, 1]
    if abs(places[0] - trail[-1]) > 0.1:
        trail.append(places[0])

    # Pure pursuit: each follower takes the arc to the trail's point that lies a little ahead of it.
    points = np.array(trail)
    nearest = np.abs(points - places[1:, None]).argmin(axis=1)
    goals = points[np.minimum(nearest + round(LOOK_AHEAD / 0.15), len(points) - 1)]
    seen = (goals - places[1:]) * np.exp(-1j * state["yaw"][1:])
    yaw_rates = [0.06 * np.sin(0.2 * world.time), *(2 * SPEED * seen.imag / np.abs(seen) ** 2)]

    for vehicle, stop in world.step(PERIOD, speed=SPEED, yaw_rate=yaw_rates).items():
        raise SystemExit(f"vehicle {vehicle}: {stop}")

channels = world.channels()
for vehicle in convoy:
    work = channels["drive_work"][vehicle] / channels["distance"][vehicle]
    print(
        f"vehicle {vehicle}: {work / 1e3:.1f} kJ for each m, sunk {channels['sinkage'][vehicle] * 1e3:.0f} mm"
    )
