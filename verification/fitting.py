"""Fits to synthetic measurements, whose truth is known."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

from grouser.scenario.run import run_scenario
from grouser.studies.dispatching.outcomes import Outcome
from grouser.studies.dispatching.worker import outcome_of
from grouser.studies.fitting.estimating import estimate
from grouser.studies.fitting.plan import read_fit_plan
from grouser.studies.varying.evaluator import Case
from verification.subject import Subject, percent, rms, run

SEEDS = 50
Columns = dict[str, np.ndarray]

_ROLLING, _AREA = "vehicle.wheels.tire.rolling_resistance", "vehicle.hull.frontal_area"
_FREQUENCY, _DAMPING = "vehicle.wheels.axles.frequency", "vehicle.wheels.axles.damping_ratio"


def _fits(
    case: str,
    plan: dict[str, Any],
    truth: dict[str, float],
    measure: Callable[[np.random.Generator], Columns],
) -> Iterator[list[str]]:
    """Fit as the command does, but in this process, and run no case twice."""
    outcomes: dict[str, Outcome] = {}

    def run_here(cases: Sequence[Case], stage: str) -> list[Outcome]:
        for each in cases:
            if each.key not in outcomes:
                outcomes[each.key] = outcome_of(run_scenario(each.read()), each.channels)
        return [outcomes[each.key] for each in cases]

    misses, errors = np.empty((2, SEEDS, len(truth)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "measured.csv")
        for seed in range(SEEDS):
            columns = measure(np.random.default_rng(seed))
            np.savetxt(path, np.column_stack([*columns.values()]), "%.8g", ",", header=",".join(columns))
            found = estimate(read_fit_plan(plan | {"measured": path}, Path(folder)), run_here)
            misses[seed], errors[seed] = found.values - [*truth.values()], found.errors
    is_within = (np.abs(misses) < 2 * errors) & np.isfinite(errors)
    scale = np.array([*truth.values()])
    yield [
        case,
        ", ".join(f"`{key.rpartition('.')[2]}`" for key in truth),
        ", ".join(percent(rms(column)) for column in (misses / scale).T),
        ", ".join(map(percent, np.median(errors, axis=0) / scale)),
        f"{is_within.sum()} of {is_within.size}",
    ]


def _steady() -> Iterator[list[str]]:
    scenario, truth = {"trial": "straight", "duration": 0.5}, {_ROLLING: 0.021, _AREA: 1.5}
    speeds = np.linspace(6, 24, 4)
    results = [run("quarter-car", **scenario, speed=speed, set=truth).summary["result"] for speed in speeds]
    power, force = (np.repeat([each[name] for each in results], 3) for name in ("drive_power", "drive_force"))

    def measure(generator: np.random.Generator) -> Columns:
        return {
            "speed [m/s]": np.repeat(speeds, 3),
            "result.drive_power [W]": power * generator.normal(1, 0.03, len(power)),
            "result.drive_force [N]": force + generator.normal(0, 20, len(force)),
        }

    plan = {
        "scenario": {"vehicle": "quarter-car", **scenario},
        "between": {_ROLLING: [0.005, 0.05], _AREA: [0.5, 3]},
    }
    return _fits("Steady", plan, truth, measure)


def _history(case: str, memory: float) -> Iterator[list[str]]:
    scenario, truth = {"trial": "drop", "height": 0.05, "duration": 2}, {_FREQUENCY: 1.6, _DAMPING: 0.2}
    series = run("quarter-car", **scenario, set=truth).series.isel(time=slice(None, None, 2))
    count = series.sizes["time"]

    def measure(generator: np.random.Generator) -> Columns:
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], generator.normal(size=(2, 2 * count)))[
            :, count:
        ]
        return {
            "time [s]": series.time.values,
            "z [m]": series.z.values + 0.002 * noise[0],
            "acceleration_z [m/s2]": series.acceleration_z.values + 0.5 * noise[1],
        }

    between = {_FREQUENCY: ["1 Hz", "3 Hz"], _DAMPING: [0.05, 0.6]}
    return _fits(
        case, {"scenario": {"vehicle": "quarter-car", **scenario}, "between": between}, truth, measure
    )


def coverage() -> Iterator[Sequence[str]]:
    """`quarter-car` is fitted to its own results with noise, for 50 seeds. The steady table has four speeds, three
    times each, with 3% of noise on the power and 20 N on the force. The history is a drop of 5 cm, 2 s at 100 Hz,
    with 2 mm on the height and 0.5 m/s² on the acceleration. Where that noise is correlated, each sample keeps 0.9 of
    the one before. An honest standard error holds the truth 95% of the time; here that share scatters by 2 to 3%.
    """
    yield "Measurements", "Keys", "RMS miss", "Median standard error", "Within two standard errors"
    yield from _steady()
    yield from _history("History, white noise", 0.0)
    yield from _history("History, correlated noise", 0.9)


SUBJECT = Subject(
    "Fitting",
    "The standard errors of [`grouser fit`](optimizing.md#fitting).",
    [coverage],
    {},
    """
    - The model is right here, by construction. On real measurements a standard error says how well the data fix a
      key of this model, and not that the key has its physical value.
    """,
)
