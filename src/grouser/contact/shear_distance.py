"""The grip of a rolling track on firm ground, which builds up over the distance that each pad has slid.

This sets only the limit of the spring and damper in `friction.py`. They stay stiff, and make no energy whatever the
limit does. See docs/theory/contact.md.
"""

import math

from grouser.numerics.compiling import inline
from grouser.numerics.powers import power
from grouser.numerics.structs import Constants, State
from grouser.numerics.vectors import TINY, clamp

_CREEPING = 0.005  # ground lengths a second; a track that is slower begins to count as standing
_BEDDING_TIME = 0.1  # s, in which a track that stands gains its full grip
# Sliding over the track's speed, from which a pad begins to skid, and at which it has its full grip at once.
_SKIDS_FROM, _SKIDDING = 0.25, 0.5
# The cosines of 10 and 20 degrees. A track lies along the ground within the first angle, and not beyond the second.
_ALONG, _ACROSS = 0.985, 0.94
_MOST_USED = 1e3  # of the play; an overrun that is longer is gone within a step anyway


class Rolling(State, name="rolling"):
    speed: float  # m/s, of the track round its wheels, either way
    share: float  # of its ground run that was laid since it last stood; the rest has its full grip


class ShearLaw(Constants, name="shear_law"):
    distance: float  # m, Janosi's K; 0 for plain Coulomb friction
    ground_length: float  # m, of the track
    play: float  # m, by which links may scrub to and fro before their friction turns round
    memory: float  # m of rolling, over which they forget the direction of their sliding
    most_debt: float  # J that one probe may give back through that play
    rolling: Rolling


@inline
def roll_on(law: ShearLaw, track_speed: float, step: float) -> None:
    rolling = law.rolling
    rolling.speed = abs(track_speed)
    renewal = rolling.speed / law.ground_length
    bedding = max(0.0, 1.0 - renewal / _CREEPING) / _BEDDING_TIME
    rolling.share = clamp(rolling.share + (renewal - bedding) * step, 0.0, 1.0)


@inline
def missing_grip(law: ShearLaw, slid: float, sliding: float, facing: float) -> float:
    """Give the share of Coulomb's limit that a pad lacks after it has slid so far (Janosi and Hanamoto, 1961).

    `sliding` is its speed over the ground. `facing` is the cosine between the ground's normal and that of the track's
    ground run. Walls and stairs bite at once.
    """
    lying = clamp((facing - _ACROSS) / (_ALONG - _ACROSS), 0.0, 1.0)
    skidding = (sliding / (law.rolling.speed + TINY) - _SKIDS_FROM) / (_SKIDDING - _SKIDS_FROM)
    return law.rolling.share * lying * clamp(1.0 - skidding, 0.0, 1.0) * power(math.e, -slid / law.distance)


@inline
def overrun_fading(law: ShearLaw, overrun_squared: float, stiffness: float, missing: float) -> float:
    """Give the rate, in 1/s, at which a pad that lacks this share of its grip forgets its overrun.

    The overrun is a force on a spring of this stiffness. The rate rises steeply beyond the play, which vanishes as the
    grip becomes full.
    """
    play = stiffness * law.play * missing  # N
    used_squared = min(overrun_squared / (play * play + TINY), _MOST_USED**2)
    speed = max(law.rolling.speed, _CREEPING * law.ground_length)
    return speed / law.memory * (1.0 + used_squared * used_squared)
