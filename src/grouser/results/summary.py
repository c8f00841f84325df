"""A run's summary, as `summary.json` holds it. All values are SI."""

import importlib.metadata
import math
from typing import Any

from grouser.simulation.energy import LOSS_PREFIX, WORK, relative_residual
from grouser.simulation.model import Model
from grouser.simulation.running import Record
from grouser.trials.trial import Figures, steady

FORMAT = 1
_NOTABLE_RESIDUAL = 0.05
_NOTABLE_STEP_SCALE = 1.1


def summarise(
    trial: str, model: Model, record: Record, figures: Figures, warnings: list[str]
) -> dict[str, Any]:
    values, stop = record.values, record.stop
    simulated = float(values["time"][-1])
    residual = relative_residual(values, model.weight)
    gains = {
        name: values[name][-1] - values[name][0]
        for name in ("kinetic_energy", "potential_energy", "elastic_energy")
    }
    summary = {
        "format": FORMAT,
        "grouser": importlib.metadata.version("grouser"),
        "vehicle": model.vehicle.name,
        "trial": trial,
        "status": stop.status if stop else "ok",
        "stop": stop and {"time": stop.time, "part": stop.part, "reason": stop.reason},
        "warnings": warnings + _warnings(model, record, residual),
        "mass": model.mass,
        "step": model.step,
        "simulated_time": simulated,
        "cpu_time": record.cpu_seconds,
        "energy_residual": residual,
        "tooth_skips": model.tooth_skips,
        "result": {name: value for name, (value, _) in figures.items()},
        "energy": {
            **{name: values[name][-1] for name in WORK},
            **gains,
            **{name: value[-1] for name, value in values.items() if name.startswith(LOSS_PREFIX)},
            "imbalance": values["energy_imbalance"][-1],
        },
        "mean": {name: steady(value) for name, value in values.items() if value.ndim == 1},
    }
    return {key: plain_json(value) for key, value in summary.items()}


def plain_json(value: Any) -> Any:
    """JSON has no NaN, so a figure that has none becomes null."""
    if isinstance(value, dict):
        return {key: plain_json(item) for key, item in value.items()}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def _warnings(model: Model, record: Record, residual: float) -> list[str]:
    warnings = []
    if model.tooth_skips:
        warnings.append(
            f"The track skipped {model.tooth_skips} teeth; raise its tension or the tensioner's preload."
        )
    if residual > _NOTABLE_RESIDUAL:
        warnings.append(f"The energy balance is off by {residual:.0%}; repeat with a smaller step_scale.")
    if model.settings.step_scale > _NOTABLE_STEP_SCALE:
        warnings.append("The step is above the stable bound, so links may chatter and forces may be wrong.")
    if (belly := record.values["belly_force"].max()) > 0:
        warnings.append(f"The hull or a part on it touched the ground, with up to {belly / 1000:.3g} kN.")
    return warnings
