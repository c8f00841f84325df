"""The figures of ride and vibration that a drive gives."""

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.trials.measures.comfort import Comfort
from grouser.trials.measures.stretch import uneven_samples


def ride_figures(point: str | None, values: Values, model: Model, sample_rate: float) -> Figures:
    """The measures at the point and at the hull's centre of gravity, over the uneven ground that was driven."""
    counted = uneven_samples(values, model)
    distance = values["distance"][counted]
    return {
        **Comfort.at(point, model.vehicle, values, sample_rate, counted).figures(),
        "measured_from": (float(distance[0]), "m"),
        "measured_to": (float(distance[-1]), "m"),
        "vertical_acceleration_rms": (
            float(np.sqrt(np.mean(values["acceleration_z_rms"][counted] ** 2))),
            "m/s2",
        ),
        **link_passing(values, model, counted),
    }


def link_passing(values: Values, model: Model, counted: slice) -> Figures:
    """How often a link passes a wheel, as a mean over the samples and the tracks. Bands and tires have no links."""
    frequencies = [
        np.abs(values[f"track_speed_{design.name}"][counted]).mean() / design.link.pitch
        for design in (track.design for track in model.vehicle.tracks)
        if f"link_tension_{design.name}" in values and len(values["time"][counted])
    ]
    return {"link_passing_frequency": (float(np.mean(frequencies)), "Hz")} if frequencies else {}
