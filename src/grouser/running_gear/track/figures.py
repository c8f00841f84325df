"""What `grouser check` says of a track's route."""

from grouser.numerics.figures import Figures
from grouser.running_gear.track.design import TrackDesign
from grouser.running_gear.track.routing import TrackPath


def route_figures(design: TrackDesign, route: TrackPath, ground_length: float) -> Figures:
    pitch, counts = design.link.pitch, route.workable_counts
    return {
        "links": (route.link_count, ""),
        "pitch": (pitch, "m"),
        "chain_length": (route.link_count * pitch, "m"),
        "envelope_length": (route.envelope, "m"),
        "workable_links": ([counts[0], counts[-1]], ""),
        "recommended_links": (min(counts, key=lambda count: abs(count * pitch - route.envelope)), ""),
        "recommended_pitch": (route.envelope / route.link_count, "m"),
        "pitch_radius": (design.sprocket.pitch_radius, "m"),
        "mean_radius": (design.sprocket.mean_radius, "m"),
        "teeth_in_wrap": (route.wrap_angle * design.sprocket.mean_radius / pitch, ""),
        "ground_length": (ground_length, "m"),
    }
