"""The points at which a link meets the ground.

The first four are the middles of its face's quarters, on which soil bears. Its grousers' tips follow, or else the
points that the user gives.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grouser.contact.soil_tables import QUARTERS
from grouser.files.errors import Refusal
from grouser.numerics.structs import Array
from grouser.running_gear.track.spec import LinkSpec

MOST_CONTACT_POINTS = 12  # of the user's, on one link
# This share of the face is left to a point that is not to bear, since the ground's laws divide by a point's area.
NEXT_TO_NOTHING = 1e-6
_LEVEL = 1e-3  # pitches, within which points are equally low


def standing_on(link: LinkSpec, points: Sequence[tuple[float, float, float]]) -> LinkSpec:
    """Give the link these points. The lowest is its grousers' height, which soil and the band go by."""
    if link.is_belt:
        raise Refusal(
            "a belt has no links to stand on; remove it, and give its tread_height", ("contact_points",)
        )
    for index, point in enumerate(points):
        ranges = [(-link.pitch / 2, link.pitch / 2), (-link.width / 2, link.width / 2), (0.0, link.pitch)]
        for axis, (value, (least, most)) in enumerate(zip(point, ranges, strict=True)):
            if not least - 1e-9 <= value <= most + 1e-9:
                problem = f"this lies off the link's face; give from {least:g} to {most:g} m"
                raise Refusal(problem, ("contact_points", index, axis))
        if point in points[:index]:
            raise Refusal("this point is given twice; remove it", ("contact_points", index))
    height = max(down for _, _, down in points)
    if link.shoe.grouser_height and not math.isclose(link.shoe.grouser_height, height):
        problem = (
            f"the lowest of the contact_points stands out by {height:g} m; give the same here, or remove it"
        )
        raise Refusal(problem, ("grouser_height",))
    return replace(
        link, shoe=link.shoe.model_copy(update={"grouser_height": height}), contact_points=tuple(points)
    )


def pad_points(link: LinkSpec, outward: float) -> Array:
    """Give the points in the link's axes. `outward` is the sign of y that points away from the vehicle.

    Of three grousers the outer two carry the link on firm ground.
    """
    shoe = link.shoe
    rows = [(x * link.pitch / 4, -shoe.thickness / 2) for x in (-1, 1)]
    if shoe.grouser_height and not link.contact_points:
        places = (0.0,) if shoe.grouser_count == 1 else (-link.pitch / 3, link.pitch / 3)
        rows += [(x, -shoe.thickness / 2 - shoe.grouser_height) for x in places]
    given = [(x, y * outward, -shoe.thickness / 2 - down) for x, y, down in link.contact_points]
    return np.array([(x, y * link.width / 4, z) for x, z in rows for y in (-1, 1)] + given)


def firm_shares(link: LinkSpec) -> Array:
    """Give each point's share of the link's stiffness on firm ground. The lowest of the user's have all of it."""
    shares = np.full(len(pad_points(link, 1.0)), 1 / QUARTERS)
    if link.contact_points:
        level = link.shoe.grouser_height - _LEVEL * link.pitch
        shares[QUARTERS:] = 1 / sum(down >= level for _, _, down in link.contact_points)
        if level <= 0:  # the face would otherwise bear beside them
            shares[:QUARTERS] = NEXT_TO_NOTHING
    return shares


def bearing_points(link: LinkSpec, outward: float) -> list[tuple[Array, float]]:
    """List the points that firm ground can meet at once, with their shares."""
    count = len(link.contact_points) or QUARTERS
    return list(zip(pad_points(link, outward)[-count:], firm_shares(link)[-count:].tolist(), strict=True))
