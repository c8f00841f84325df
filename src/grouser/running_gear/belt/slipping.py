"""How far a belt has slid on its drive wheel, in either model."""

from grouser.numerics.structs import State


class BeltSlip(State, name="belt_slip"):
    travel: float  # m by which the wheel has outrun the belt, driving forward
    distance: float  # m that the whole wrap has slid, either way
