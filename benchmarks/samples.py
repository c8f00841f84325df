"""The cost of each sample vehicle, and how it grows with the number of links."""

import numpy as np
from timing import grouser_case, interleaved

import grouser

SAMPLES = {"carrier": 5.0, "heavy": 5.0, "crawler": 1.5, "robot": 2.0}  # at these speeds, in m/s
PITCH, WHEEL_SPACING = 0.15, 0.75  # m


def stretched(wheels: int) -> dict[str, object]:
    """A vehicle of any length: ten links and 1.6 t for each road wheel, with stiffnesses that stay the same."""
    places = (np.arange(wheels) - (wheels - 1) / 2) * WHEEL_SPACING
    end, radius = places[-1] + 0.65, {"radius": 0.28, "wheel_mass": 60}
    contacts = {"ground": 1e8, "sprocket": 1e7, "wheel": 1e6, "idler": 1e6, "guide": 1e7}
    link = {"stiffness": 1e8, "roll_stiffness": 1e6, "yaw_stiffness": 1e6, "hinge_stiffness": 500}
    arms = {"arm_mass": 50, "damping": 1000, "stop_stiffness": 1e7}
    return {
        "hull": {"mass": 1600 * wheels, "centre": [0, 0, 0.6], "size": [2 * end, 1.8, 1.3]},
        "track": {
            "gauge": 2.1,
            "tension": 16e3,
            "link": {"pitch": PITCH, "width": 0.38, "mass": 16, **link},
            "sprocket": {"x": -end, "z": 0.1, "teeth": 11, "wheel_mass": 400},
            "idler": {"x": end, "z": 0.1, "stiffness": 1e6, "carrier_mass": 10, "adjustment": 0.3, **radius},
            "suspension": {"x": places.tolist(), "z": 0, **radius, **arms},
            "contact": {f"{name}_stiffness": value for name, value in contacts.items()},
        },
    }


def main() -> None:
    costs = interleaved(
        {name: grouser_case(name, speed=speed, duration=5) for name, speed in SAMPLES.items()}
    )
    print("vehicle  CPU s per simulated s  times real time")
    for name, cost in costs.items():
        print(f"{name:7}  {cost:21.3f}  {1 / cost:15.1f}")

    vehicles = {wheels: stretched(wheels) for wheels in (4, 13, 28, 58)}
    costs = interleaved({str(n): grouser_case(v, speed=3, duration=2) for n, v in vehicles.items()}, rounds=3)
    print("\nlinks a side  step [µs]  CPU s per simulated s  ns per link and step")
    for vehicle, cost in zip(vehicles.values(), costs.values(), strict=True):
        run = grouser.run(vehicle, "equilibrium", duration=0.01)
        links, step = run.series.sizes["link_left"], run.summary["step"]
        print(f"{links:12}  {step * 1e6:9.0f}  {cost:21.3f}  {1e9 * cost * step / (2 * links):20.0f}")


if __name__ == "__main__":
    main()
