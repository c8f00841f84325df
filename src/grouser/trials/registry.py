"""The trials, by name."""

from grouser.trials.driving.accelerate import Accelerate
from grouser.trials.driving.drawbar import Drawbar
from grouser.trials.driving.drop import Drop
from grouser.trials.driving.equilibrium import Equilibrium
from grouser.trials.driving.route import RouteTrial
from grouser.trials.driving.steer import Steer
from grouser.trials.driving.straight import Straight
from grouser.trials.handling.circle import CircleTrial
from grouser.trials.handling.lane_change import LaneChange
from grouser.trials.modal.trial import ModesTrial
from grouser.trials.searches.crossing import Gap, Step
from grouser.trials.searches.grade import Grade
from grouser.trials.searches.half_round import HalfRound
from grouser.trials.searches.ride import Ride
from grouser.trials.stands.harmonic_load import HarmonicLoad
from grouser.trials.stands.spin_up import SpinUp
from grouser.trials.stands.tension import Preload, Tension
from grouser.trials.trial import Trial

TRIALS: dict[str, type[Trial]] = {
    "equilibrium": Equilibrium,
    "modes": ModesTrial,
    "tension": Tension,
    "preload": Preload,
    "harmonic-load": HarmonicLoad,
    "spin-up": SpinUp,
    "straight": Straight,
    "steer": Steer,
    "route": RouteTrial,
    "accelerate": Accelerate,
    "drawbar": Drawbar,
    "drop": Drop,
    "grade": Grade,
    "step": Step,
    "gap": Gap,
    "half-round": HalfRound,
    "ride": Ride,
    "circle": CircleTrial,
    "lane-change": LaneChange,
}
