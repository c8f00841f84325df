"""Why the even crawler pulls more on sand at 2 % slip than the closed form: its pads slide as they enter the rut.

The slide is measured from the links' positions alone, without the soil's state, and put into the closed form.

python benchmarks/soil_entry_shear.py
"""

import math

import numpy as np
from soil_figures import SPREAD, beside

import grouser
from grouser.ground.soil.closed_forms import estimate, estimate_pull
from grouser.vehicle.footing import ground_run

SLIP = 0.02
STATION = 0.5  # m behind the idler's axle, where a link has come to lie flat
# By the pins' height above the pad, in mm: the sprocket's z, the idler's x and the links that then fit.
FITS = {50: (0.225, 1.72, 48), 30: (0.205, 1.87, 50), 10: (0.185, 1.83, 50), 1: (0.176, 1.81, 50)}


def entry_slide(model) -> float:
    """m that a pad has slid back by the station, beyond what the slip accounts for."""
    track = model.tracks[0]
    idler, count = ground_run(model.vehicle, track.design)[1], len(track.links)
    lowest = np.argmin(track.links["position"][:, 2])
    quarters = track.probes["position"].reshape(count, -1, 3)[lowest, :4]
    pad = (quarters - track.links["position"][lowest]) @ track.links["rotation"][lowest].T
    places, axes, fronts = [], [], []
    for _ in range(1500):
        model.advance(0.002)
        places.append(track.links["position"][:, None] + pad @ track.links["rotation"])
        axes.append(track.links["rotation"][:, 0].copy())
        fronts.append(model.tree.motions["position"][idler, 0])
    places, axes, slides = np.array(places), np.array(axes), []
    for link, quarter in np.ndindex(count, 4):
        path = places[:, link, quarter]
        behind, is_in_soil = (fronts - path[:, 0])[1:], path[1:, 2] < 0
        if path[0, 2] > 0 and is_in_soil[-1] and behind[-1] > STATION:
            forward = axes[1:, link] * np.sign(axes[1:, link, :1])
            steps = -np.sum(np.diff(path, axis=0) * forward, axis=1)
            slides.append(np.interp(STATION, behind[is_in_soil], np.cumsum(steps[is_in_soil])))
    return float(np.mean(slides)) - SLIP * STATION


if __name__ == "__main__":
    print(
        "| Pins above the pad, mm | Slide on entry, mm | Pull at 2%, kN | Closed form with that slide, kN |"
    )
    for height, (sprocket_z, idler_x, links) in FITS.items():
        changes = SPREAD | {
            "vehicle.track.link.pin_height": (height - 50) / 1000,
            "vehicle.track.sprocket.z": sprocket_z,
            "vehicle.track.idler.x": idler_x,
            "vehicle.track.links": links,
        }
        run = grouser.run("crawler", "drawbar", soil="dry-sand", set=changes, slips=SLIP, passes=1)
        soil, footing = run._model.ground.soil.layout.main.spec, run._model.footing
        pull, slide = run.summary["result"]["pull"]["pass_1"][0], entry_slide(run._model)
        closed, plain = estimate(soil, footing), estimate_pull(soil, footing, SLIP)
        most = closed.max_traction - closed.resistance
        with_slide = most - (most - plain) * math.exp(-slide / soil.shear_deformation)
        print(
            f"| {height} | {1e3 * slide:.0f} | {beside(pull, plain, 1e3)} | {with_slide / 1e3:.1f} |",
            flush=True,
        )
