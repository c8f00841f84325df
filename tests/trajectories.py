"""Reference trajectories: each running gear on each kind of ground, as the first release drove them.

    python tests/trajectories.py [NAME ...]      prints how far this code is from the stored ones

They are golden output, not physics: they show that a change of structure has changed no result. Four results of
that release were wrong, and are left out of the comparison; each has tests of its own. So are the
`effects`, which it did not have.

- Its band had only the sprocket's part of its angular momentum. The bands run here without the rest.
- Its band slid on edges that links hold on to. The band meets the step here by its profile alone.
- Its parked tires crept. The tires run here without the play that holds them.
- Its tracks and wheels changed profiles as they crossed y = 0. A run on waves is compared until that begins.
"""

import math
import sys
import tempfile
import tomllib
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

import numpy as np

import grouser
from grouser.contact.effects import Effects
from grouser.contact.ground import Ground
from grouser.running_gear.axles.unit import AxleControlsUnit
from grouser.running_gear.band.design import BandDesign
from grouser.running_gear.band.packing import PackedBand
from grouser.running_gear.band.unit import BandTrack

STORED = Path(__file__).parent / "stored"
FILE = STORED / "trajectories-format-1.npz"
CHANNELS = ("x", "y", "z", "roll", "pitch", "yaw", "speed", "sinkage", "drive_work", "loss_ground")
INTERVAL, SAMPLES = 0.2, 24
# J. The first release counted the elastic energy in the springs that make friction stick as lost. Those
# of the carrier's bands hold 300 J when they all slip, and half a step's work goes unbooked as a wheel lifts off.
FRICTION_SPRINGS = 500.0

SAND = {
    "n": 1.1,
    "kc": "1 kN/m^(n+1)",
    "kphi": "1500 kN/m^(n+2)",
    "cohesion": "1 kPa",
    "friction_angle": "28 deg",
}
MUD = SAND | {"n": 1.0, "kphi": "60 kN/m^(n+2)", "cohesion": "6 kPa"}
WAVES = {"kind": "harmonic", "amplitude": "0.04 m", "wavelength": "3 m", "right_shift": "0.7 m"}
ASTRIDE = 18  # samples of a run on waves before the first wheel, one of the loader's, crosses y = 0


def _vehicle(name):
    return tomllib.loads((STORED / f"{name}-format-1.toml").read_text())["vehicle"]


GEARS = {
    "links": {"vehicle": _vehicle("carrier"), "tracks": "links"},
    "band": {"vehicle": _vehicle("carrier"), "tracks": "band"},
    "tires": {"vehicle": _vehicle("loader")},
}
GROUNDS = {
    "flat": {},
    "grade": {"grade": 0.2},
    "waves": {"ground": WAVES},
    "step": {"ground": {"obstacles": [{"kind": "step", "at": 5, "height": 0.15}]}},
    "raster": {"ground": "RASTER"},
    "sand": {"soil": SAND},
    "sand_waves": {"soil": SAND, "ground": WAVES},
}
CASES = {f"{gear}_{ground}": a | b for gear, a in GEARS.items() for ground, b in GROUNDS.items()} | {
    "links_belly": GEARS["links"] | {"soil": MUD},
    "band_belly": GEARS["band"] | {"soil": MUD},
    "band_driveline": GEARS["band"] | {"driveline": "double-differential"},
    "world_sand": {"soil": SAND},
}


def _write_raster(folder):
    rows = [" ".join(f"{0.15 * math.sin(c / 3) * math.cos(r / 4):.4f}" for c in range(60)) for r in range(60)]
    path = Path(folder, "hills.asc")
    path.write_text("ncols 60\nnrows 60\nxllcorner 0\nyllcorner 0\ncellsize 1\n" + "\n".join(rows) + "\n")
    return str(path)


def _turn(options):
    return {"delta_v": 0.6} if "tracks" in options else {"steering": 0.4}


@contextmanager
def as_released():
    """Within this, bands and tires lack their corrections, and the effects and the joints' filter are off."""
    sag = BandDesign.strand_sag
    with (
        mock.patch("grouser.engine.settings.EVERY_EFFECT", Effects.model_validate(False)),
        mock.patch("grouser.engine.settings._FILTERS_JOINTS", False),
        mock.patch("grouser.running_gear.tire.packing._ROCKING_PLAY", 0.0),
        mock.patch.object(AxleControlsUnit, "hand_brakes_to_motors", lambda *arguments: None),
        mock.patch.object(PackedBand, "_circulation", lambda self: 0.0),
        mock.patch.object(BandTrack, "factor_travel", 0.0),  # It renewed the mass matrix at every tick.
        mock.patch.object(BandDesign, "strand_sag", lambda *arguments: (*sag(*arguments)[:2], 0.0)),
    ):
        yield


def compared(name):
    """The trajectory of this code and the stored one, as far as both are meant to agree."""
    with (
        as_released(),
        mock.patch.object(Ground, "features", None) if name == "band_step" else nullcontext(),
        mock.patch(
            "grouser.driveline.pacing._LEAST_GAIN", math.inf
        ),  # Its band took the step of a driveline.
    ):
        now, then = trajectory(name), stored(name)
    count = ASTRIDE if CASES[name].get("ground") == WAVES else SAMPLES
    return now[:count], then[:count]


def trajectory(name):
    """An array of samples by `CHANNELS`. The vehicle runs straight at 3 m/s for half of the time, and then turns."""
    options = CASES[name]
    if name.startswith("world"):
        return _convoy(options)
    with tempfile.TemporaryDirectory() as folder:
        if options.get("ground") == "RASTER":
            options = options | {"ground": _write_raster(folder)}
        simulation = grouser.Simulation(speed=3.0, **options)
        samples = [
            simulation.step(INTERVAL, **(_turn(options) if index == SAMPLES // 2 else {}))
            for index in range(SAMPLES)
        ]
    return np.array([[sample[channel] for channel in CHANNELS] for sample in samples])


def _convoy(options):
    """The trajectory of a band that drives into the ruts of another, with a wheeled vehicle beside them."""
    world = grouser.World(**options)
    world.add(x=6.0, speed=3.0, **GEARS["band"])
    world.add(y=8.0, speed=3.0, **GEARS["tires"])
    follower = world.add(speed=3.0, **GEARS["band"])
    samples = []
    for _ in range(SAMPLES):
        world.step(INTERVAL)
        samples.append([world.channels(follower)[channel] for channel in CHANNELS])
    return np.array(samples)


def stored(name):
    with np.load(FILE) as file:
        return file[name]


if __name__ == "__main__":
    print(f"{'':18}", *(f"{channel:>11}" for channel in CHANNELS))
    for case in [case for case in CASES if not sys.argv[1:] or case.startswith(tuple(sys.argv[1:]))]:
        errors = np.abs(np.subtract(*compared(case))).max(axis=0)
        print(f"{case:18}", *(f"{error:11.2g}" for error in errors) if errors.any() else ["the same bits"])
