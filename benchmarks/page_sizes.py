"""The sizes of the report and the replay of 60 s runs, and the CPU time that saving them takes."""

import tempfile
import time

import grouser

GROUND = {"kind": "harmonic", "amplitude": "60 mm", "wavelength": "5 m", "right_shift": "1 m"}
CASES = [
    ("carrier", {"soil": "dry-sand"}),
    ("heavy", {"soil": "dry-sand"}),
    ("carrier", {"soil": "dry-sand", "tracks": "band"}),
]

for vehicle, options in CASES:
    run = grouser.run(
        vehicle, "straight", speed="20 km/h", duration=60, ground=GROUND, replay=True, **options
    )
    with tempfile.TemporaryDirectory() as scratch:
        began = time.process_time()
        folder = run.save(scratch)
        sizes = [
            f"{name} {(folder / name).stat().st_size / 1e6:.1f} MB" for name in ("report.html", "replay.html")
        ]
        print(run, options, *sizes, f"saved in {time.process_time() - began:.1f} s", sep=", ", flush=True)
