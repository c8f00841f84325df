"""The channels of a driveline."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from grouser.driveline.driveline import RunningDriveline
from grouser.driveline.network.packing import NetworkChannel
from grouser.numerics.channels import LOSS_PREFIX, Channel, Formula, Tap

SMOOTHED_FIELDS = (
    "carried",
    "power",
)  # of the readings that the network keeps only with their ripple taken out


def unsmoothed_loads(running: RunningDriveline) -> list[NetworkChannel]:
    """Give each element's torque or force as it is at the network's last step."""
    return [replace(reading, field="torque") for reading in running.readings() if reading.field == "smoothed"]


def driveline_channels(running: RunningDriveline, others: Iterable[Channel]) -> Iterator[Channel]:
    taken = {"time", *(channel.name for channel in others)}
    for reading in running.readings():
        if reading.name in taken or reading.name.startswith(LOSS_PREFIX):
            problem = f"its channel '{reading.name}' would be taken for another; rename it"
            raise running.driveline.layout.error([reading.owner], problem)
        taken.add(reading.name)
        is_gear = reading.name == "gear"
        yield Tap(
            "_gear" if is_gear else reading.name,
            reading.unit,
            reading.meaning,
            view=reading.table[reading.field],
            rows=[reading.row],
            from_start=reading.unit in ("J", "kg"),
        )
        if is_gear:  # a sample may fall between two readings
            yield Formula("gear", "", "-1 is reverse and 0 neutral", compute=lambda v: np.round(v["_gear"]))
