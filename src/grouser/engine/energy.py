"""The channels of the energy balance. Each term is kept by the part that it belongs to."""

from collections.abc import Iterator, Sequence

import numpy as np

from grouser.engine.model import Model
from grouser.numerics.channels import LOSS_PREFIX, Channel, Formula, Tap, Values
from grouser.numerics.structs import Array

DIVERGED_RESIDUAL = 0.5  # a run whose relative residual passes this has diverged
WORK = (
    "drive_work",
    "actuator_work",
    "steering_work",
    "stand_work",
    "tensioning_work",
    "collision_work",
    "external_work",
)
# Other vehicles put energy in and take it out. The step's error grows with that as it does with the losses.
TURNOVER = "_collision_turnover"


def energy_channels(model: Model) -> Iterator[Channel]:
    root, drive, elements = model.tree.root, model.drive.energy, model.elements
    active = [row for row, element in enumerate(elements.elements) if element.is_active]
    passive = [row for row, element in enumerate(elements.elements) if not element.is_active]

    gear = model.running_gear.energies()

    def of_shapes(field: str) -> list[Array]:
        return [*(skid.state[field] for skid in model.skids), model.solids.state[field]]

    kinetic = [root["kinetic_energy"], *gear.kinetic, drive["kinetic"]]
    yield from total_channels("kinetic_energy", "of all bodies", kinetic, from_start=False)
    yield from total_channels("_kinetic_gain", "", kinetic)
    yield from total_channels(
        "potential_energy", "gained by height", [root["potential_energy"], *gear.potential]
    )
    stored = [*gear.stored, *of_shapes("stored"), elements.states["stored"], drive["stored"]]
    yield from total_channels("elastic_energy", "gained by springs, bushings, contacts and the drive", stored)
    yield from total_channels("drive_work", "net work of the drive", [drive["work"]])
    meaning = "net work of driven joints and users' force laws"
    yield from total_channels("actuator_work", meaning, [elements.states["work"]], rows=active)
    yield from total_channels(
        "loss_suspension", "in dampers, stops and friction", [elements.states["work"]], rows=passive, sign=-1
    )
    if gear.steering_work:
        yield from total_channels("steering_work", "net work of the steering", gear.steering_work)
    for name, (meaning, parts) in gear.losses.items():
        yield from total_channels(name, meaning, parts)
    yield from total_channels("loss_ground", "to the ground", [*gear.ground_loss, *of_shapes("loss")])
    yield from total_channels("loss_air", "to air drag", [model.gauges["drag_loss"]])
    yield from total_channels("loss_drive", "in brakes and the drive's other friction", [drive["loss"]])
    yield balance_channel()


def balance_channel() -> Formula:
    def residual(values: Values) -> Array:
        gained = values["_kinetic_gain"] + values.get("potential_energy", 0.0) + values["elastic_energy"]
        return np.asarray(sum(values.get(name, 0.0) for name in WORK) - gained - total_loss(values))

    return Formula("energy_imbalance", "J", "work put in, less energy gained and lost", compute=residual)


def total_loss(values: Values) -> Array:
    return np.asarray(sum(values[name] for name in values if name.startswith(LOSS_PREFIX)))


def relative_residual(values: Values, least_energy: float) -> float:
    """A record's last imbalance, over the largest of the drive's work, the losses and `least_energy` in J."""
    scale = np.maximum(np.maximum(np.abs(values["drive_work"]), total_loss(values)), least_energy)
    with np.errstate(invalid="ignore"):  # a diverged state gives NaN
        return float((np.abs(values["energy_imbalance"]) / scale)[-1])


def total_channels(
    name: str,
    meaning: str,
    views: Sequence[Array],
    rows: Sequence[int] | None = None,
    sign: int = 1,
    from_start: bool = True,
) -> Iterator[Channel]:
    parts = [f"_part{index}_of_{name}" for index in range(len(views))]
    for part, view in zip(parts, views, strict=True):
        yield Tap(part, "J", dimension="_", view=view, rows=rows, from_start=from_start)
    yield Formula(
        name, "J", meaning, compute=lambda v: sign * np.hstack([v[part] for part in parts]).sum(axis=1)
    )
