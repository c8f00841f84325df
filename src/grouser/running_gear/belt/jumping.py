"""The force from which a belt's lugs may jump, in closed form. See docs/theory/rubber-tracks.md."""

import numpy as np

from grouser.multibody.laws import tensioner_squeeze
from grouser.numerics.structs import Array
from grouser.running_gear.band.design import BandDesign
from grouser.running_gear.belt.capstan import tensioner_of
from grouser.running_gear.track.design import InstalledTrack, TrackDesign
from grouser.running_gear.unit import ModelParts

_LUG_MESH = 0.3  # of a guide lug's height: how near the rim a segment must come for its lugs to catch
_LEAST_TENSION = 1e-3  # of a road wheel's load; the runs' own weight gives more than this
_FORCES = np.geomspace(1.0, 1e5, 500)  # over the tension at rest


def mesh_height(design: TrackDesign) -> float:
    """Give the m by which the belt must rise off the rim to clear its lugs."""
    return _LUG_MESH * (design.link.shoe.guide_height - design.link.shoe.thickness / 2)


def jump_forces(track: InstalledTrack, band: BandDesign, site: ModelParts, gravity: float) -> list[float]:
    """Give the N, forward and in reverse, at which the slack run has no tension and enough length to ride up.

    The tight run then bears the whole force. What it has gained in length beyond what the slack one has lost is free.
    """
    tension = max(track.tension, _LEAST_TENSION * track.design.wheel_load)
    forces, tensioner = tension * _FORCES, tensioner_of(track, band, site)

    def stretch(spans: list[int]) -> Array:
        """Give the m by which each of the forces lengthens a run. The first is the tension at rest."""
        length = band.strand_compliance(spans) * forces
        if tensioner and any(band.wheels[row].role == "idler" for row in spans[1:]):
            spec, gain = tensioner
            law = spec.preload, spec.stiffness, spec.stroke
            length += [gain * tensioner_squeeze(gain * force, *law) for force in forces.tolist()]
        return np.asarray(length)

    runs = band.strand_spans()
    stretches = [stretch(spans) for spans in runs]
    sag = sum((band.strand_sag(spans, gravity)[0] / tension) ** 2 for spans in runs)  # m of length
    needed = mesh_height(track.design) + stretches[0][0] + stretches[1][0] - sag
    return [float(np.interp(needed, tight, forces)) for tight in stretches]
