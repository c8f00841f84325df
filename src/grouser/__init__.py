"""Grouser simulates off-road vehicles. The names here are its public interface; the submodules are not."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

# This comes first, so that a later change to the package's files is noticed.
from grouser.files.version import VERSION

if TYPE_CHECKING:
    from grouser.driveline.shaft_reduction import reduce_shafts
    from grouser.files.errors import InputError
    from grouser.multibody.user_laws import force_law
    from grouser.results.duty import duty_cycle
    from grouser.running_gear.tire.soil.user_models import tire_model
    from grouser.scenario.run import Run, run
    from grouser.simulation.simulation import Simulation, Stopped
    from grouser.simulation.world.world import World
    from grouser.state.snapshots import Snapshot
    from grouser.studies.fitting.study import Calibration, fit
    from grouser.studies.mobility.study import MobilityMap, mobility
    from grouser.studies.optimising.study import Optimization, optimize
    from grouser.studies.sweeps.sweep import Sweep, sweep
    from grouser.trials.measures.vibration import ride_measures
    from grouser.trials.user_trials import trial

# Kernels keep addresses in slots of eight bytes, and pass them as 64-bit integers.
if sys.maxsize <= 2**32:
    raise ImportError(
        f"Grouser needs a 64-bit Python, and {sys.executable} is a 32-bit one; install the 64-bit build of Python"
    )

__version__ = VERSION
__all__ = [
    "Calibration",
    "InputError",
    "MobilityMap",
    "Optimization",
    "Run",
    "Simulation",
    "Snapshot",
    "Stopped",
    "Sweep",
    "World",
    "duty_cycle",
    "fit",
    "force_law",
    "mobility",
    "optimize",
    "reduce_shafts",
    "ride_measures",
    "run",
    "sweep",
    "tire_model",
    "trial",
]

# Each name is loaded on first use, so that the command line starts without Numba.
_HOMES = {
    "InputError": "files.errors",
    "duty_cycle": "results.duty",
    "force_law": "multibody.user_laws",
    "reduce_shafts": "driveline.shaft_reduction",
    "tire_model": "running_gear.tire.soil.user_models",
    "trial": "trials.user_trials",
    "Run": "scenario.run",
    "ride_measures": "trials.measures.vibration",
    "run": "scenario.run",
    "Calibration": "studies.fitting.study",
    "fit": "studies.fitting.study",
    "MobilityMap": "studies.mobility.study",
    "mobility": "studies.mobility.study",
    "Optimization": "studies.optimising.study",
    "optimize": "studies.optimising.study",
    "Sweep": "studies.sweeps.sweep",
    "sweep": "studies.sweeps.sweep",
    "Simulation": "simulation.simulation",
    "Snapshot": "state.snapshots",
    "Stopped": "simulation.simulation",
    "World": "simulation.world.world",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'grouser' has no attribute '{name}'")
    return getattr(importlib.import_module(f"grouser.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
