"""Timing that is fair on a busy machine: cases take turns, and each reports its median."""

import os
import statistics
from collections.abc import Callable, Mapping
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import grouser

Case = Callable[[], float]  # returns CPU seconds per simulated second


def grouser_case(vehicle: Any, trial: str = "straight", **options: Any) -> Case:
    """Stepping and recording every channel, as `cpu_time` in a run's summary counts them."""

    def case() -> float:
        summary = grouser.run(vehicle, trial, **options).summary
        if summary["status"] != "ok" or summary["tooth_skips"]:
            raise RuntimeError(f"this run is not fit to time: {summary['status']}, {summary['warnings']}")
        return float(summary["cpu_time"] / summary["simulated_time"])

    return case


def interleaved(cases: Mapping[str, Case], rounds: int = 5) -> dict[str, float]:
    costs: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            costs[name].append(case())
    return {name: statistics.median(values) for name, values in costs.items()}
