"""The trials, by name."""

from grouser.trials.accelerate import Accelerate
from grouser.trials.drawbar import Drawbar
from grouser.trials.drop import Drop
from grouser.trials.equilibrium import Equilibrium
from grouser.trials.route import FollowRoute
from grouser.trials.steer import Steer
from grouser.trials.straight import Straight
from grouser.trials.trial import Trial

TRIALS: dict[str, type[Trial]] = {
    "equilibrium": Equilibrium,
    "straight": Straight,
    "steer": Steer,
    "route": FollowRoute,
    "accelerate": Accelerate,
    "drawbar": Drawbar,
    "drop": Drop,
}
