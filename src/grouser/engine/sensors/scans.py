"""The state of a lidar or a height scan. Its rays are cast between a user's steps, so its stage does nothing."""

from grouser.engine.sensors.sampling import SensorMount
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, Number, Rows, State
from grouser.numerics.values import Mat, Vec


class ScanPose(State, name="scan"):
    """Where the last scan was taken from, in the start frame."""

    is_taken: int
    position: Vec
    attitude: Mat


class Scan(Constants):
    mount: SensorMount
    state: ScanPose
    values: Rows[Number]  # m


@kernel
def keep_scan(scan: Scan, unused: float) -> None:
    """Do nothing. The stage only makes the scan a part of the model's state."""
