"""The trials, by name."""

from grouser.trials.accelerate import Accelerate
from grouser.trials.crossing import Gap, Step
from grouser.trials.drawbar import Drawbar
from grouser.trials.drop import Drop
from grouser.trials.equilibrium import Equilibrium
from grouser.trials.grade import Grade
from grouser.trials.half_round import HalfRound
from grouser.trials.harmonic_load import HarmonicLoad
from grouser.trials.ride import Ride
from grouser.trials.route import FollowRoute
from grouser.trials.spin_up import SpinUp
from grouser.trials.steer import Steer
from grouser.trials.straight import Straight
from grouser.trials.tension import Preload, Tension
from grouser.trials.trial import Trial

TRIALS: dict[str, type[Trial]] = {
    "equilibrium": Equilibrium,
    "tension": Tension,
    "preload": Preload,
    "harmonic-load": HarmonicLoad,
    "spin-up": SpinUp,
    "straight": Straight,
    "steer": Steer,
    "route": FollowRoute,
    "accelerate": Accelerate,
    "drawbar": Drawbar,
    "drop": Drop,
    "grade": Grade,
    "step": Step,
    "gap": Gap,
    "half-round": HalfRound,
    "ride": Ride,
}
