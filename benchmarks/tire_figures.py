"""The figures of docs/tires.md.

python benchmarks/tire_figures.py [single_wheel_smooth.csv]
"""

import sys
from pathlib import Path

import numpy as np

import grouser
from grouser.trials.drop import decay_time

EXAMPLES = Path(__file__).parents[1] / "examples" / "tires"
LOAM, SAND, ROAD = "rubicon-sandy-loam", "lete-sand", "asphalt"
SLIPS = (-0.7, -0.5, -0.2, 0.0, 0.23, 0.5, 0.75, 0.9)


def studies() -> None:
    for soil, pressure in ((LOAM, "4.5 bar"), (LOAM, "1 bar"), (SAND, "4.5 bar")):
        changes = {"vehicle.wheels.tire.pressure": pressure}
        rolling = grouser.run("wheel", "straight", speed=5, soil=soil, set=changes).summary["mean"]
        dropped = grouser.run(EXAMPLES / "pressure-and-soil.toml", soil=soil, set=changes).summary["result"]
        parts = (f"{name} {1e3 * rolling[name]:.1f} mm" for name in ("subsidence", "deflection", "sinkage"))
        print(soil, pressure, *parts, f"decay {dropped['decay_time']} s", sep=", ")
    for soil in (ROAD, LOAM):
        series = grouser.run(EXAMPLES / "bump.toml", soil=soil).series
        time, heave = series.time.values, series.z.values - series.z.values[-1]
        lasts = decay_time(time, heave, 0.05 * 0.06) - np.interp(11.0, series.x, time)
        print(f"quarter car on {soil}: within 5% of the bump's height after {lasts:.2f} s")
    for soil in (ROAD, LOAM):
        run = grouser.run(EXAMPLES / "loader-drop.toml", soil=soil)
        seat = abs(run.series.acceleration_of_seat)
        peaks = ", ".join(f"{float(seat.sel(time=slice(t, None)).max()):.2f} after {t} s" for t in (0, 3, 6))
        print(f"loader on {soil}: decay {run.summary['result']['decay_time']} s; seat [m/s2] {peaks}")
        turn = grouser.run("loader", "steer", speed=1.2, duration=20, soil=soil).summary["result"]
        drift = grouser.run("loader", "equilibrium", grade=0.3, duration=60, soil=soil).summary["result"][
            "drift"
        ]
        print(
            f"  radius {turn['radius']:.3f} m for {turn['no_slip_radius']:.3f} m; drift {1e3 * drift:.2g} mm"
        )


def single_wheel(load: float, slip: float, changes: dict[str, object]) -> tuple[float, float]:
    """The pull in N and the sinkage in mm."""
    tire = {"model": "rigid", "diameter": 0.116, "width": 0.05, "mass": 1.0}
    rig = {
        "hull": {"mass": load / 9.81 - 1.0, "centre": [0, 0, 0], "size": [0.1, 0.1, 0.1]},
        "wheels": {"guided": True, "tire": tire, "axles": {"x": 0, "z": 0, "gauge": 0}},
    }
    run = grouser.run(rig, "drawbar", soil="dry-sand", speed=0.01, slips=slip, passes=1, set=changes)
    return run.summary["result"]["pull"]["pass_1"][0], 1e3 * run.summary["result"]["sinkage"]["pass_1"][0]


def measurements(path: str) -> None:
    """Pavlov's smooth wheel (robomechanics/3d-terramechanics). Its sand's parameters are not in the file."""
    angle, _, slip, _, _, load, pull, *_, sinkage = np.loadtxt(path, delimiter=",", skiprows=1).T
    rows = [(angle == 0) & (abs(slip - wanted) < 0.02) for wanted in SLIPS]
    loads, pulls, sinkages = (
        np.array([column[row].mean() for row in rows]) for column in (load, pull, sinkage)
    )
    # The modulus is set by the sinkage without slip, and slip_sinkage by that at a slip of 0.75.
    # Only the last row is fitted to pull, by the shear deformation.
    fitted = {"soil.kphi": "1990 kN/m^(n+2)", "soil.slip_sinkage": 0.37}
    print("slip    ", *(f"{value:6.2f}" for value in SLIPS))
    print(
        "measured",
        *(f"{value:6.1f}" for value in pulls),
        "N |",
        *(f"{value:5.1f}" for value in sinkages),
        "mm",
    )
    for name, changes in (
        ("dry-sand", {}),
        ("sinkage", fitted),
        ("and pull", fitted | {"soil.shear_deformation": "4 mm"}),
    ):
        ours = np.array([single_wheel(*case, changes) for case in zip(loads.tolist(), SLIPS, strict=True)])
        print(
            f"{name:8}", *(f"{v:6.1f}" for v in ours[:, 0]), "N |", *(f"{v:5.1f}" for v in ours[:, 1]), "mm"
        )
        errors = (ours - np.column_stack([pulls, sinkages])) ** 2
        for label, part in (("driving", errors[3:]), ("braking", errors[:3])):
            print("  rms error {}: {:.1f} N, {:.1f} mm".format(label, *np.sqrt(part.mean(axis=0))))


if __name__ == "__main__":
    studies()
    for file in sys.argv[1:]:
        measurements(file)
