"""How far a belt has slid on its drive wheel, or would have jumped its lugs, in either model."""

from grouser.numerics.compiling import inline
from grouser.numerics.structs import State


class BeltSlip(State, name="belt_slip"):
    travel: float  # m by which the wheel has outrun the belt, driving forward
    distance: float  # m that the whole wrap has slid, either way
    jump_force_forward: float  # N on the lugs, from which they may jump
    jump_force_reverse: float
    overrun: float  # m that the belt has run with more than that on its lugs


@inline
def watch_lugs(slip: BeltSlip, force: float, travel: float) -> None:
    """Count the belt's `travel` in m if the wheel's `force` in N, positive forward, may make its lugs jump."""
    if force > slip.jump_force_forward or -force > slip.jump_force_reverse:
        slip.overrun += abs(travel)
