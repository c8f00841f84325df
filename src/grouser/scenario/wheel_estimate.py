"""What a wheeled vehicle can do on level ground, without a run."""

from grouser.ground.soil.spec import SoftSoil
from grouser.numerics.figures import Figures
from grouser.running_gear.tire.closed_forms import WheelEstimate, estimate_wheel
from grouser.running_gear.tire.wheels import Axles, AxleWheel


def estimate_wheels(
    axles: Axles, weight: float, soil: SoftSoil | None, friction: float
) -> tuple[Figures, list[str]]:
    """The figures and the notes. Wheels carry their loads at rest, and each meets the rut of those ahead."""
    scale = weight / sum(wheel.tire.load for wheel in axles.wheels)
    loads = {wheel: scale * wheel.tire.load for wheel in axles.wheels}
    found: dict[AxleWheel, WheelEstimate] = {}
    for wheel in sorted(axles.wheels, key=lambda wheel: -wheel.centre[0]):
        tire, load = wheel.tire, loads[wheel]
        if soil:
            ruts = [ahead.pressed for other, ahead in found.items() if _follows(wheel, other)]
            found[wheel] = estimate_wheel(tire, soil, load, max(ruts, default=0.0))
        else:
            found[wheel] = WheelEstimate(
                0.0, 0.0, tire.deflection, 0.0, friction * tire.road_grip(load).along * load, False
            )
    resistance = sum(one.resistance for one in found.values())
    traction = sum(one.strength for wheel, one in found.items() if wheel.tire.is_driven)
    towed = sum(w.tire.rolling_resistance * load for w, load in loads.items() if not w.tire.is_driven)
    figures: Figures = {
        "weight": (weight, "N"),
        "sinkage": (max(one.sinkage for one in found.values()), "m"),
        "resistance": (resistance, "N"),
        "rolling_resistance": (sum(w.tire.rolling_resistance * load for w, load in loads.items()), "N"),
        "max_traction": (traction, "N"),
        "max_pull": (traction - resistance - towed, "N"),
        "wheel_loads": ({wheel.tire.name: load for wheel, load in loads.items()}, "N"),
        "wheel_sinkages": ({wheel.tire.name: found[wheel].sinkage for wheel in loads}, "m"),
        "wheel_deflections": ({wheel.tire.name: found[wheel].deflection for wheel in loads}, "m"),
    }
    notes = []
    for wheel, one in found.items():
        if one.is_beyond_curves:
            notes.append(f"The load of {wheel.tire.name} is beyond its model's curves.")
        if one.sinkage > wheel.tire.spec.radius:
            notes.append(f"{wheel.tire.name} sinks past its axle, where no wheel-soil model holds.")
    if len({wheel.axle for wheel in axles.wheels if wheel.tire.is_driven}) > 1:
        notes.append(
            "The traction needs all driven wheels to grip fully; through open differentials the weakest sets it."
        )
    if soil:
        notes.append(
            "The wheels are taken not to dig. Slip deepens their ruts and lowers the pull; see drawbar."
        )
    return figures, notes


def _follows(wheel: AxleWheel, ahead: AxleWheel) -> bool:
    """Whether its middle runs in the other's rut."""
    return bool(abs(wheel.centre[1] - ahead.centre[1]) < ahead.tire.spec.width / 2)
