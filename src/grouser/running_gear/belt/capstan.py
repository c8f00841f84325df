"""The force that a friction drive can pass, in closed form. See docs/theory/rubber-tracks.md."""

import math

from grouser.multibody.element_spec import TensionerSpec
from grouser.numerics.figures import Figures
from grouser.running_gear.band.design import BandDesign
from grouser.running_gear.track.design import InstalledTrack
from grouser.running_gear.track.idler import idler_leverage
from grouser.running_gear.unit import ModelParts


def slip_force(tension: float, ratio: float, tight_compliance: float, slack_compliance: float) -> float:
    """Give the force, in N, at which two runs that share a `tension` at rest come to have this `ratio` of tensions.

    The tight run gains the length that the slack one loses. Compliances are in m/N.
    """
    slack = tension * (slack_compliance + tight_compliance) / (slack_compliance + ratio * tight_compliance)
    return (ratio - 1) * slack


def tensioner_of(
    track: InstalledTrack, band: BandDesign, site: ModelParts
) -> tuple[TensionerSpec, float] | None:
    """Give the tensioner, and the force on it for each N of tension."""
    if track.tensioner is None:
        return None
    tensioner = site.elements.elements[track.tensioner]
    assert isinstance(tensioner.spec, TensionerSpec)
    wrap = next(wrap for wheel, wrap in zip(band.wheels, band.wraps, strict=True) if wheel.role == "idler")
    return tensioner.spec, 2 * math.sin(wrap / 2) * idler_leverage(track.design, tensioner, site.tree)


def tensioner_compliance(track: InstalledTrack, band: BandDesign, site: ModelParts) -> float:
    """Give the m/N by which the tensioner's spring lengthens its run. It is zero while its cage holds it at rest."""
    if not (tensioner := tensioner_of(track, band, site)):
        return 0.0
    spec, gain = tensioner
    return gain**2 / spec.stiffness if gain * track.tension > spec.preload else 0.0


def run_compliances(track: InstalledTrack, band: BandDesign, site: ModelParts) -> list[float]:
    """Give the m/N of the run that driving forward tightens, and of the other, each up to the middle of the ground."""
    sprung = tensioner_compliance(track, band, site)
    return [
        band.strand_compliance(spans) + sprung * any(band.wheels[row].role == "idler" for row in spans[1:])
        for spans in band.strand_spans()
    ]


def capstan_figures(track: InstalledTrack, band: BandDesign, site: ModelParts, friction: float) -> Figures:
    """Give the limits at a creep, at the wanted tension, and with no load of the ground on the drive wheel."""
    ratio = math.exp(friction * band.wraps[band.sprocket])
    first, second = run_compliances(track, band, site)
    return {
        "tension_ratio_limit": (ratio, ""),
        "slip_force_forward": (slip_force(track.tension, ratio, first, second), "N"),
        "slip_force_reverse": (slip_force(track.tension, ratio, second, first), "N"),
    }
