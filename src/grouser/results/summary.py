"""A run's summary, as `summary.json` holds it. All values are SI."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from grouser.contact.collisions import ContactEvent
from grouser.driveline.driveline import RunningDriveline
from grouser.engine.audit.vehicle_audit import VehicleAudit
from grouser.engine.audit.voids import is_on_filled_void
from grouser.engine.contacts import contact_events
from grouser.engine.energy import WORK, relative_residual
from grouser.engine.model import Model
from grouser.engine.stops import Stop
from grouser.files.version import VERSION
from grouser.numerics.channels import LOSS_PREFIX, Values, steady
from grouser.numerics.figures import Figures
from grouser.recording.running import Record

FORMAT = 1
SUMMARY_UNITS = {
    "mass": "kg",
    "energy": "J",
    **dict.fromkeys(("step", "simulated_time", "mean.time", "finish.time"), "s"),
    **dict.fromkeys(("energy_residual", "tooth_skips"), ""),
    **dict.fromkeys(("ground.start_height", "ground.distance_on_filled_voids"), "m"),
}
_PATH_POINTS = 5000


@dataclass(frozen=True)
class Subject:
    """What was run: a vehicle or a rig."""

    name: str
    mass: float | None  # kg
    step: float  # s
    energy_scale: float  # J, the least that the energy balance is measured against
    tooth_skips: int = 0
    driveline: RunningDriveline | None = None
    terrain: dict[str, Any] | None = None
    contacts: list[ContactEvent] | None = None  # a rig has none
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Model, values: Values) -> "Subject":
        return cls(
            model.vehicle.name,
            model.mass,
            model.step,
            model.weight * 1.0,
            model.tooth_skips,
            model.driveline,
            _terrain(model, values) if model.ground.layout and model.ground.layout.terrain else None,
            contact_events(model),
            tuple(model.ground.notes),
        )


def summarise(
    trial: str, subject: Subject, record: Record, figures: Figures, warnings: list[str]
) -> dict[str, Any]:
    """`warnings` are those of the set-up and the trial. The record's own and its audit's are added here."""
    values, stop = record.values, record.stop
    simulated = float(values["time"][-1])
    residual = relative_residual(values, subject.energy_scale)
    terrain, audit = subject.terrain, record.audit
    warnings = warnings + record.warnings
    if isinstance(audit, VehicleAudit):
        if terrain:  # the record knows the path more closely than the audit does
            audit.headway["filled_distance"] = terrain["distance_on_filled_voids"]
        warnings += audit.warnings() + ([] if stop else audit.course_warnings())
    else:
        warnings += (subject.driveline.warnings() if subject.driveline else []) + audit.warnings()
    gains = {
        name: values[name][-1] - values[name][0]
        for name in ("kinetic_energy", "potential_energy", "elastic_energy")
        if name in values
    }
    summary: dict[str, Any] = {
        "format": FORMAT,
        "grouser": VERSION,
        "vehicle": subject.name,
        "trial": trial,
        "status": stop.status if stop else "ok",
        "stop": stop and _stop(stop),
        **(
            {"finish": {"condition": record.finish.condition.text, "time": simulated}}
            if record.finish
            else {}
        ),
        **({"ground": terrain} if terrain else {}),
        "warnings": list(dict.fromkeys(warnings)),
        **({"notes": notes} if (notes := [*subject.notes, *record.notes]) else {}),
        "mass": subject.mass,
        "step": subject.step,
        "simulated_time": simulated,
        "cpu_time": record.cpu_seconds,
        "energy_residual": residual,
        "tooth_skips": subject.tooth_skips,
        "result": {name: value for name, (value, _) in figures.items()},
        "energy": {
            **{name: values[name][-1] for name in WORK if name in values},
            **gains,
            **{name: value[-1] for name, value in values.items() if name.startswith(LOSS_PREFIX)},
            "imbalance": values["energy_imbalance"][-1],
        },
        "mean": {name: steady(value) for name, value in values.items() if value.ndim == 1},
    }
    if subject.contacts is not None:
        summary["contacts"] = [
            plain_json(asdict(event)) | {"position": list(map(plain_json, event.position))}
            for event in subject.contacts
            if event.time <= simulated
        ]
    if subject.driveline:
        flows = subject.driveline.network.flows() if simulated and residual < math.inf else []
        summary["power_flow"] = [
            {"from": start, "to": end, "power": energy / (simulated + record.overrun)}
            for start, end, energy in flows
            if energy > 0
        ]
    return {key: plain_json(value) for key, value in summary.items()}


def plain_json(value: Any) -> Any:
    """JSON has no NaN, so a figure that has none becomes null."""
    if isinstance(value, dict):
        return {key: plain_json(item) for key, item in value.items()}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def _stop(stop: Stop) -> dict[str, Any]:
    position = {"position": list(stop.position)} if stop.position else {}
    return {"time": stop.time, "part": stop.part, "reason": stop.reason, **position}


def _terrain(model: Model, values: Values) -> dict[str, Any]:
    """Describe where the run lay on its terrain. Places are in the file's own coordinates."""
    layout = model.ground.layout
    assert layout and layout.terrain and layout.start
    path = np.column_stack([values[axis] for axis in ("x", "y", "z", "yaw", "distance")])
    path = np.vstack([np.zeros(5), path[np.isfinite(path).all(axis=1)]])
    path = path[np.unique(np.linspace(0, len(path) - 1, _PATH_POINTS).astype(int))]
    end = layout.site.to_file(model.ground.on_terrain(path[:, :3]))[-1]
    is_filled = is_on_filled_void(model.ground, model.vehicle.gauge, path[:, :3], path[:, 3])
    return {
        "start": list(layout.start.place),
        "heading": layout.start.heading,
        "start_text": layout.start_text() + " (chosen automatically)" * layout.is_start_chosen,
        "start_height": layout.datum,
        "end": end.tolist(),
        "distance_on_filled_voids": float(np.diff(path[:, 4]) @ is_filled[1:]),
    }
