"""Camber, toe and the other figures of wheels whose uprights follow a path."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from grouser.multibody.packing import PackedTree, RigidBody
from grouser.multibody.path_packing import rotations_of
from grouser.numerics.channels import Channel, Formula, Tap, Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.running_gear.tire.wheels import AxleWheel


def _upright(wheel: AxleWheel, bodies: Sequence[RigidBody]) -> RigidBody:
    return bodies[bodies[wheel.knuckle or wheel.tire.body].parent]


def alignment_channels(wheels: Sequence[AxleWheel], tree: PackedTree) -> Iterator[Channel]:
    """Give camber and toe against the body that carries each axle, if any wheel follows a path."""
    if not any(_upright(wheel, tree.bodies).path for wheel in wheels):
        return
    axes, carriers = tree.motions["rotation"], sorted({wheel.carrier for wheel in wheels})
    bodies, rows = [wheel.tire.body for wheel in wheels], [carriers.index(wheel.carrier) for wheel in wheels]
    for part in range(3):
        yield Tap(f"_axle_{part}", "", dimension="_", view=axes[:, 1, part], rows=bodies)
        for axis in (0, 2):
            yield Tap(f"_carrier_{axis}_{part}", "", dimension="_", view=axes[:, axis, part], rows=carriers)
    sides = np.array([wheel.side or 1 for wheel in wheels])

    def along(axis: int, values: Values) -> Array:
        """Give the share of each wheel's outward axle along an axis of its carrier."""
        parts = (values[f"_axle_{part}"] * values[f"_carrier_{axis}_{part}"][:, rows] for part in range(3))
        return np.asarray(sum(parts) * sides)

    def angle(is_toe: bool, values: Values) -> Array:
        camber = -np.arcsin(np.clip(along(2, values), -1, 1))
        return np.asarray(np.arcsin(np.clip(along(0, values) / np.cos(camber), -1, 1)) if is_toe else camber)

    meaning = "against the body that carries the axle, positive with the top outward"
    yield Formula("wheel_camber", "rad", meaning, "wheel", compute=partial(angle, False))
    meaning = (
        "against the body that carries the axle, positive with the front inward; it includes the steering"
    )
    yield Formula("wheel_toe", "rad", meaning, "wheel", compute=partial(angle, True))


def kinematic_figures(wheels: Sequence[AxleWheel], bodies: Sequence[RigidBody]) -> dict[str, Figures]:
    """Give, by axle, the figures of its left wheel's path at rest. Gains are for each metre that the wheel rises."""
    sections: dict[str, Figures] = {}
    for wheel in wheels:
        if wheel.side < 0 or not (path := _upright(wheel, bodies).path):
            continue
        radius = wheel.tire.spec.radius - wheel.tire.deflection
        contacts = path.shifts - radius * rotations_of(path.angles * [1, 0, 1])[:, :, 2]
        sense = float(path.slope_at_rest(path.shifts[:, 2]))
        (camber, _, toe), outward = (
            -sense * path.slope_at_rest(path.angles),
            sense * path.slope_at_rest(contacts)[1],
        )
        figures: Figures = {
            "roll_centre_height": (float(wheel.centre[1] * outward), "m"),
            "camber_gain": (float(camber), "rad/m"),
            "toe_gain": (float(toe), "rad/m"),
        }
        for name, lengths in path.struts.items():
            figures[f"{name}_motion_ratio"] = (-sense * float(path.slope_at_rest(lengths)), "")
        if path.kingpin is not None and wheel.knuckle:
            x, y, z = path.kingpin[1] - path.kingpin[0]
            foot = path.kingpin[0] - np.array([x, y, z]) * (path.kingpin[0, 2] + radius) / z
            figures |= {
                "caster": (float(np.arctan2(-x, z)), "rad"),
                "kingpin_inclination": (float(np.arctan2(-y, z)), "rad"),
                "caster_trail": (float(foot[0]), "m"),
                "scrub_radius": (float(-foot[1]), "m"),
            }
        sections[f"axle{wheel.axle + 1}"] = figures
    return sections
