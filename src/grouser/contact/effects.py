"""The effects that set a real vehicle apart from the ideal one of the textbooks. Each can be turned off."""

from typing import Any

from pydantic import model_validator

from grouser.files.specs import Spec


class Effects(Spec):
    running_losses: bool = True  # of a track's pins, bushings, road-wheel tires, bearings and seals
    shear_distance: bool = True  # a track's grip on firm ground builds up over a distance of sliding
    slip_sinkage: bool = True  # spinning grousers and lugs dig, and a skidding track or tire piles up soil
    soil_damping: bool = True  # soil damps a rolling wheel that bounces
    wave_resistance: bool = (
        True  # a wheel pays for the slope of waves in ruts, and a band bridges a narrow rut
    )
    slope_bearing: bool = True  # a slope of sand bears less, and holds nothing above its friction angle
    lugs: bool = True  # the lugs of a tire or a rigid wheel shear the soil at their tips
    # on firm ground a tire's grip falls with load and with sliding, is less across than along, and aligns the wheel
    tire_grip: bool = True
    wheel_brakes: bool = True  # every wheel has a service brake; without this, only the drive brakes

    @model_validator(mode="before")
    @classmethod
    def _all_alike(cls, data: Any) -> Any:
        """Read a bare `true` or `false` as that of every effect."""
        return dict.fromkeys(cls.model_fields, data) if isinstance(data, bool) else data


EVERY_EFFECT = Effects.model_construct()
