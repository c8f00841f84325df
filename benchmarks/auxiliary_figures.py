"""The figures of docs/auxiliary-trials.md."""

import math
import tempfile

import grouser

# Of `carrier`: an arm's length and angle, its bar's rate, its wheel's load, and the hull's mass.
ARM, ANGLE, BAR, LOAD, HULL = 0.3176, math.radians(41.7), 25e3, 11.4e3, 7819.24
WANTED = {"carrier": 22e3, "heavy": 90e3, "crawler": 30e3, "robot": 80.0}  # N


def main() -> None:
    wheel_rate = (BAR - LOAD * ARM * math.sin(ANGLE)) / (ARM * math.cos(ANGLE)) ** 2
    contact = 1e6 * (LOAD / (HULL * 9.81 / 10)) ** (1 / 3)
    in_series = 10 / (1 / wheel_rate + 1 / contact)
    print(f"ten wheel rates of {wheel_rate:.0f} N/m on contacts of {contact:.0f} N/m: {in_series:.0f} N/m")
    for tracks in ("links", "band"):
        for trial in ("tension", "preload"):
            for vehicle, wanted in WANTED.items():
                changes = grouser.run(vehicle, trial, tension=wanted, tracks=tracks).summary["result"]["set"]
                rest = grouser.run(vehicle, "equilibrium", set=changes, tracks=tracks).summary["result"]
                miss = max(abs(rest[f"tension_{side}"] / wanted - 1) for side in ("left", "right"))
                print(
                    f"{tracks}, {trial}, {vehicle}: {miss:.2%} off in a new run, with {[*changes.values()]}"
                )
        for extra in ({}, {"vehicle.track.band.resistance": 1e-9})[: 1 + (tracks == "band")]:
            options = {"force": "5 kN", "tracks": tracks, "set": {"vehicle.track.tension": "6 kN"} | extra}
            slope = grouser.run("carrier", "harmonic-load", **options).summary["result"]["stiffness"]
            print(f"{tracks}, slope at 6 kN {extra}: {slope:.0f} N/m, {slope / in_series - 1:+.1%}")
        with tempfile.TemporaryDirectory() as folder:
            held = grouser.run("carrier", "spin-up", tracks=tracks, out=folder).summary["result"]
            driven = grouser.run("carrier", "straight", speed=5, air_density=0, tracks=tracks).summary[
                "result"
            ]
            print(
                f"{tracks}, resistance: {held['resistance']:.0f} N held, {driven['drive_force']:.0f} N driven"
            )
            for speed in (2.0, 8.0, 15.0):
                run = grouser.run(
                    "carrier", "straight", speed=speed, duration=2, tracks=tracks, start_from=folder
                )
                stray = float(abs(run.series.speed / speed - 1).max())
                print(
                    f"{tracks}, from 5 m/s to {speed:g}: within {stray:.1%}, {run.summary['tooth_skips']} skips"
                )


if __name__ == "__main__":
    main()
