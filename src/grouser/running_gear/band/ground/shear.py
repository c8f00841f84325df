"""How far the band under each wheel has slid on firm ground. The band carries that from wheel to wheel."""

from grouser.contact.shear_distance import missing_grip, roll_on
from grouser.numerics.compiling import inline, routine
from grouser.numerics.spans import fetch
from grouser.numerics.values import Vec
from grouser.numerics.vectors import ZERO, cross, dot, norm, shortened
from grouser.running_gear.band.tables import ALL_SOFT, Band

_FULLY_SLID = (
    7.0  # shear distances, beyond which sliding is not counted; the grip is then within 0.1% of full
)


@routine
def carry_shear(band: Band, step: float) -> None:
    """Go through the wheels in the order in which the band passes them, with their sliding of the step before."""
    state, law = band.state, band.shear_law
    speed = band.sprocket_radius * band.motions[band.wheels[band.sprocket].body].rate
    roll_on(law, speed, step)
    if state.soft_steps == ALL_SOFT and not _has_slid(band):
        return
    fetch(band.firm_tables)
    turning, travel = Vec(0.0, 0.0, state.spin.z), abs(state.speed) * step
    slid, sliding, farthest, x, was_touching = ZERO, ZERO, 0.0, 0.0, False
    for count in range(band.low_count):
        index = count if state.speed > 0.0 else band.low_count - 1 - count
        wheel = band.wheel_states[index]
        is_touching = band.touches[2 * index].load > 0.0
        own = wheel.sliding if is_touching else ZERO
        way, mean = band.touchdown, own
        if was_touching:
            way, mean = max(abs(wheel.centre.x - x), way), (own + sliding) * 0.5
        # The way that it has slid lies still on the ground, and so turns backward in the band's frame.
        moved = (mean - cross(turning, (wheel.slid + slid) * 0.5)) * step
        arrived = travel / way
        kept = 1.0 / (1.0 + arrived)
        wheel.slid = shortened((wheel.slid + slid * arrived + moved) * kept, _FULLY_SLID * law.distance)
        wheel.farthest = max((wheel.farthest + farthest * arrived) * kept, norm(wheel.slid))
        slid, sliding, farthest, x, was_touching = (
            wheel.slid,
            own,
            wheel.farthest,
            wheel.centre.x,
            is_touching,
        )


@inline
def _has_slid(band: Band) -> bool:
    farthest = 0.0
    for index in range(band.low_count):
        farthest = max(farthest, band.wheel_states[index].farthest)
    return farthest > 0.0


@inline
def missing_grip_at(band: Band, farthest: float, sliding: Vec, normal: Vec) -> float:
    """Give `missing_grip` on ground with this unit normal, in the band's frame."""
    if band.shear_law.distance == 0.0:
        return 0.0
    facing = dot(band.state.axes @ normal, band.motions[band.carrier].rotation.z)
    return missing_grip(band.shear_law, farthest, norm(sliding), facing)
