"""Small URDF files of the kinds of robots that people have."""

import math

import numpy as np

ACROSS = (math.pi / 2, 0, 0)  # turns a cylinder to lie along y
SIDES = (("left", 1), ("right", -1))
ENDS = (("front", 1), ("rear", -1))


def words(values):
    return " ".join(f"{value:.12g}" for value in values)


def origin(xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'


def collision(geometry, xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return f"<collision>{origin(xyz, rpy)}<geometry>{geometry}</geometry></collision>"


def box(size, xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return collision(f'<box size="{words(size)}"/>', xyz, rpy)


def cylinder(radius, length, xyz=(0, 0, 0), rpy=ACROSS):
    return collision(f'<cylinder radius="{radius}" length="{length}"/>', xyz, rpy)


def sphere(radius, xyz=(0, 0, 0)):
    return collision(f'<sphere radius="{radius}"/>', xyz)


def mesh(name="package://nowhere/wheel.stl", scale=1):
    return collision(f'<mesh filename="{name}" scale="{scale} {scale} {scale}"/>')


def link(name, shapes="", mass=0.0, moments=None, centre=(0, 0, 0)):
    xx, yy, zz = moments or np.array([0.003, 0.005, 0.003]) * mass
    inertia = f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial>{origin(centre)}<mass value="{mass}"/>{inertia}</inertial>' if mass else ""
    return f'<link name="{name}">{inertial}{shapes}</link>\n'


def joint(
    child, parent, xyz=(0, 0, 0), kind="continuous", axis=(0, 1, 0), limit=None, rpy=(0, 0, 0), more=""
):
    if limit:
        kind = "revolute" if kind == "continuous" else kind
        more += f'<limit lower="{-limit}" upper="{limit}" effort="40" velocity="2"/>'
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    more += f'<axis xyz="{words(axis)}"/>'
    return f'<joint name="{child}_joint" type="{kind}">{ends}{origin(xyz, rpy)}{more}</joint>\n'


def robot(*parts):
    return f'<?xml version="1.0"?>\n<robot name="made">\n{"".join(parts)}</robot>\n'


def chassis(name="base_link", mass=20.0, centre=(0, 0, 0.05), size=(0.6, 0.3, 0.15)):
    return link(name, box(size, (0, 0, 0.05)), mass, (0.3, 0.7, 0.8), centre)


def wheel(name, parent, xyz, shape=None, mass=1.0, **keys):
    return link(name, cylinder(0.1, 0.05) if shape is None else shape, mass) + joint(
        name, parent, xyz, **keys
    )


def four_wheels(parent="base_link", y=0.0, **keys):
    """Wheels of radius 0.1 m, on a wheelbase of 0.5 m and a gauge of 0.4 m."""
    return "".join(
        wheel(f"{end}_{side}_wheel", parent, (0.25 * along, y + 0.2 * aside, 0), **keys)
        for end, along in ENDS
        for side, aside in SIDES
    )


def skid_steer(*more, **keys):
    return robot(chassis(), four_wheels(**keys), *more)


def driven(*links):
    return "".join(f'<transmission name="{n}"><joint name="{n}_joint"/></transmission>' for n in links)


def two_wheels(*casters, centre=-0.08):
    wheels = [wheel(side, "base_link", (0, 0.2 * sign, 0)) for side, sign in SIDES]
    return robot(chassis(centre=(centre, 0, 0.05)), *wheels, *casters)


def ball(name, x, y=0.0):
    return link(name, sphere(0.04), 0.1) + joint(name, "base_link", (x, y, -0.06), "fixed")


def swivel(name, x, y=0.0):
    fork = link(f"{name}_fork", "", 0.1) + joint(f"{name}_fork", "base_link", (x, y, -0.02), axis=(0, 0, 1))
    return fork + wheel(name, f"{name}_fork", (-0.03, 0, -0.04), cylinder(0.04, 0.02), 0.2)


def steered(name, parent, xyz, limit=0.6):
    hub = link(f"{name}_hub", "", 0.2) + joint(f"{name}_hub", parent, xyz, axis=(0, 0, 1), limit=limit)
    return hub + wheel(name, f"{name}_hub", (0, 0, 0))


def car(parent="base_link", steers=("front",), limit=0.6):
    parts = [chassis(parent)]
    for end, along in ENDS:
        for side, aside in SIDES:
            at = (0.25 * along, 0.2 * aside, 0)
            name = f"{end}_{side}"
            parts.append(steered(name, parent, at, limit) if end in steers else wheel(name, parent, at))
    return "".join(parts)


def rocker_bogie(mimic='<mimic joint="left_rocker_joint" multiplier="-1"/>'):
    parts = [chassis(centre=(0, 0, 0.05))]
    for side, sign in SIDES:
        rocker, bogie = f"{side}_rocker", f"{side}_bogie"
        parts += [
            link(rocker, "", 1.0, (0.01, 0.04, 0.04)),
            joint(rocker, "base_link", (0, 0.25 * sign, 0), limit=0.5, more=mimic * (sign < 0)),
            link(bogie, "", 0.5),
            joint(bogie, rocker, (-0.2, 0, -0.05), limit=0.6),
            steered(f"{side}_1", rocker, (0.4, 0, -0.2)),
            wheel(f"{side}_2", bogie, (0.2, 0, -0.15)),
            steered(f"{side}_3", bogie, (-0.2, 0, -0.15)),
        ]
    return robot(*parts)


def articulated():
    parts = [chassis(mass=10), chassis("rear", 10, (-0.35, 0, 0.05), (0.1, 0.1, 0.1))]
    parts.append(joint("rear", "base_link", (-0.35, 0, 0), axis=(0, 0, -1), limit=0.6))
    for side, sign in SIDES:
        parts.append(wheel(f"a_{side}", "base_link", (0.05, 0.2 * sign, 0)))
        parts.append(wheel(f"b_{side}", "rear", (-0.4, 0.2 * sign, 0)))
    return robot(*parts)


def trailer():
    parts = [
        chassis("cart", 5, (-0.5, 0, 0.05), (0.1, 0.1, 0.1)),
        joint("cart", "base_link", (-0.4, 0, 0), axis=(0, 0, 1)),
    ]
    return "".join(parts + [wheel(f"cart_{side}", "cart", (-0.6, 0.2 * sign, 0)) for side, sign in SIDES])


def flipper_robot():
    """Tracks as Gazebo's models draw them, by a box between two cylinders, and a flipper at each front corner."""
    parts = [chassis(size=(0.5, 0.25, 0.1))]
    for side, sign in SIDES:
        ends = cylinder(0.09, 0.1, (0.25, 0, 0)) + cylinder(0.09, 0.1, (-0.25, 0, 0))
        arm = cylinder(0.09, 0.05) + cylinder(0.04, 0.05, (0.3, 0, 0)) + box((0.3, 0.05, 0.08), (0.15, 0, 0))
        parts += [
            link(f"{side}_track", ends + box((0.5, 0.1, 0.18)), 5, (0.02, 0.12, 0.12)),
            joint(f"{side}_track", "base_link", (0, 0.2 * sign, 0), "fixed"),
            link(f"{side}_flipper", arm, 1.5, (0.003, 0.015, 0.015), (0.1, 0, 0)),
            joint(f"{side}_flipper", f"{side}_track", (0.25, 0.08 * sign, 0), limit=1.5),
        ]
    return robot(*parts)


def arm(parent="base_link"):
    """A mast that turns, and two fingers of which one mimics the other."""
    mimic = '<mimic joint="finger_joint" multiplier="-1"/>'
    return "".join(
        [
            link("mast", cylinder(0.03, 0.3, (0, 0, 0.15), (0, 0, 0)), 1.0, centre=(0, 0, 0.15)),
            joint("mast", parent, (0.1, 0, 0.13), axis=(0, 0, 1), limit=2.0),
            link("finger", box((0.1, 0.01, 0.01), (0.05, 0, 0)), 0.1, centre=(0.05, 0, 0)),
            joint("finger", "mast", (0, 0.02, 0.3), axis=(0, 0, 1), limit=0.8),
            link("thumb", box((0.1, 0.01, 0.01), (0.05, 0, 0)), 0.1, centre=(0.05, 0, 0)),
            joint("thumb", "mast", (0, -0.02, 0.3), axis=(0, 0, 1), limit=0.8, more=mimic),
        ]
    )


def quadruped():
    parts = [chassis()]
    for end, along in ENDS:
        for side, aside in SIDES:
            leg, foot = f"{end}_{side}_leg", f"{end}_{side}_foot"
            parts += [
                link(
                    leg, cylinder(0.04, 0.04) + box((0.03, 0.03, 0.3), (0, 0, -0.15)), 1, centre=(0, 0, -0.1)
                ),
                joint(leg, "base_link", (0.25 * along, 0.2 * aside, 0)),
                link(foot, sphere(0.03), 0.1),
                joint(foot, leg, (0, 0, -0.3), "fixed"),
            ]
    return robot(*parts)


def drone():
    rotors = four_wheels(shape=cylinder(0.12, 0.01, rpy=(0, 0, 0)), axis=(0, 0, 1))
    return robot(chassis(), rotors)


def tiny():
    """A robot of 1 kg, whose centre of gravity is barely behind its axle, on a skid that is a box."""
    parts = [
        link("base_link", box((0.14, 0.13, 0.14), (-0.03, 0, 0.05)), 0.9, (2e-3, 2e-3, 2e-3), (-0.005, 0, 0))
    ]
    parts += [
        link("caster", box((0.03, 0.02, 0.01)), 0.04),
        joint("caster", "base_link", (-0.08, 0, -0.0245), "fixed"),
    ]
    for side, sign in SIDES:
        parts += [
            link(side, cylinder(0.03, 0.02), 0.03, (1e-5, 2e-5, 1e-5)),
            joint(side, "base_link", (0, 0.08 * sign, 0)),
        ]
    return robot(*parts)


def legs_on_wheels():
    parts = [chassis()]
    for end, along in ENDS:
        for side, aside in SIDES:
            leg = f"{end}_{side}_leg"
            parts += [
                link(leg, "", 1, centre=(0, 0, -0.1)),
                joint(leg, "base_link", (0.25 * along, 0.2 * aside, 0), limit=1),
            ]
            parts.append(wheel(f"{end}_{side}", leg, (0, 0, -0.2)))
    return robot(*parts)


FOOTPRINT = link("base_footprint", box((0.001, 0.001, 0.001))) + joint(
    "base_link", "base_footprint", (0, 0, 0.1), "fixed"
)
_MIDDLE = [wheel(f"middle_{side}", "base_link", (0, 0.2 * sign, 0)) for side, sign in SIDES]
_REAR = [wheel(side, "base_link", (-0.25, 0.2 * sign, 0)) for side, sign in SIDES]

# Each with its steering, its number of wheels and casters, and its mass in kg.
WHEELED = {
    "skid": (skid_steer(), "skid", 4, 24),
    "six wheels": (skid_steer(*_MIDDLE), "skid", 6, 26),
    "ball caster": (two_wheels(ball("b", -0.25), FOOTPRINT), "skid", 3, 22.1),
    "two ball casters": (two_wheels(ball("b", -0.25), ball("c", 0.25), centre=0), "skid", 4, 22.2),
    "swivels": (two_wheels(swivel("a", -0.25, 0.12), swivel("b", -0.25, -0.12)), "skid", 4, 22.6),
    "tiny": (tiny(), "skid", 3, 1.0),
    "legs on wheels": (legs_on_wheels(), "skid", 4, 28),
    "no caster": (two_wheels(), "skid", 3, 22),
    "car": (robot(car(), driven("rear_left", "rear_right")), "ackermann", 4, 24.4),
    "four-wheel steering": (robot(car(steers=("front", "rear"), limit=None)), "ackermann", 4, 24.8),
    "tricycle": (
        robot(chassis(centre=(-0.1, 0, 0.05)), steered("nose", "base_link", (0.4, 0, 0)), *_REAR),
        "ackermann",
        3,
        23.2,
    ),
    "rocker-bogie": (rocker_bogie(), "ackermann", 6, 29.8),
    "rocker-bogie without a differential": (rocker_bogie(""), "ackermann", 6, 29.8),
    "articulated": (articulated(), "articulated", 4, 24),
    "car and trailer": (robot(car(), trailer()), "ackermann", 6, 31.4),
    "arm": (skid_steer(arm()), "skid", 4, 25.2),
}
