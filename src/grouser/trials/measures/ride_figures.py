"""The figures of ride and vibration that a drive gives."""

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.trials.measures.comfort import Comfort
from grouser.trials.measures.stretch import uneven_samples


def ripple_warnings(model: Model) -> list[str]:
    """Warn if segments stand for a belt, since they shake the vehicle as the belt does not."""
    if model.settings.tracks != "links" or not any(t.design.link.is_belt for t in model.vehicle.tracks):
        return []
    return [
        'The segments of a belt add vibration that the belt does not have; judge its ride with tracks = "band".'
    ]


def is_all_ripple(model: Model) -> bool:
    """Whether a belt's segments are all that shakes the vehicle, because its ground is flat."""
    return bool(ripple_warnings(model) and model.ground.layout is not None and model.ground.layout.is_flat)


def ride_figures(point: str | None, values: Values, model: Model, sample_rate: float) -> Figures:
    """The measures at the point and at the hull's centre of gravity, over the uneven ground that was driven."""
    if is_all_ripple(model):
        return link_passing(values, model, slice(None))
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
