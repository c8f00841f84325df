"""The warning for figures of roll that the links' guide teeth falsify."""

from grouser.engine.model import Model

_NOTABLE_SHARE = 0.1  # of the vehicle's stiffness in roll


def guide_roll_warnings(model: Model, stiffness: float, consequence: str) -> list[str]:
    """`stiffness` is the whole vehicle's in roll, in N m/rad.

    A tire of stiffness k and width b resists tilting by k b2/12, and about two links are guided under it.
    """
    if model.settings.tracks == "band":
        return []
    wheels = [(t.design, w) for t in model.vehicle.tracks for w in t.design.wheels if w.role == "road wheel"]
    of_guides = sum(2 * design.guide_constants()["roll_stiffness"] for design, _ in wheels)
    of_tires = sum(design.wheel_stiffness(wheel) * wheel.width**2 / 12 for design, wheel in wheels)
    if of_guides <= 2 * of_tires or of_guides - of_tires <= _NOTABLE_SHARE * stiffness:
        return []
    fitting = float(f"{of_tires / len(wheels) / 2:.2g}")
    return [
        f"The links resist the road wheels' tilt {of_guides / of_tires:.0f} times as stiffly as the wheels' tires "
        f"would, until they lift at an edge, so {consequence}. Give the track's "
        f'contact.guide_roll_stiffness = "{fitting:.12g} N m/rad"; the band has the springs\' stiffness alone.'
    ]
