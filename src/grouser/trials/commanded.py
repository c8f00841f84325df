"""What trials and rigs that take a driveline's controls have in common."""

from typing import Self

from pydantic import model_validator

from grouser.driveline.controls import Controls
from grouser.files.errors import Refusal
from grouser.files.series import Series


class Commanded(Controls):
    @property
    def has_pedals(self) -> bool:
        return self.throttle is not None or self.brake is not None

    @property
    def fixed_gear(self) -> int | None:
        return int(self.gear.at(0.0)) if self.gear and self.gear.is_constant else None

    @model_validator(mode="after")
    def _check_rivals(self) -> Self:
        given = self.model_fields_set
        if self.steering and "delta_v" in given:
            raise Refusal("the steering is given by hand, so this has no effect; remove one", ("delta_v",))
        speed: Series | None = getattr(self, "speed", None) if "speed" in given else None
        if speed and self.has_pedals and not speed.is_constant:
            raise Refusal(
                "with throttle or brake given, this is only the starting speed; give one value", ("speed",)
            )
        if speed and self.fixed_gear and (self.fixed_gear * speed.points[:, 1]).min() < 0:
            raise Refusal(
                "the gear that is given drives the other way; reverse is a negative speed", ("speed",)
            )
        return self
