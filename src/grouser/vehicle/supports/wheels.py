"""Axles and their wheels, from the `[wheels]` table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from grouser.files.documents import Document, Source, has_key, value_at
from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.files.specs import Reading, validate
from grouser.multibody.packing import RigidBody
from grouser.running_gear.tire.design import TireDesign
from grouser.running_gear.tire.soil.families import Family
from grouser.running_gear.tire.soil.user_models import find_model
from grouser.running_gear.tire.spec import TireSpec, laid_over
from grouser.running_gear.tire.wheels import Axles, AxleWheel
from grouser.vehicle.assembling.assembly import Placement
from grouser.vehicle.assembling.mounting import Mounter
from grouser.vehicle.assembling.stance import Prop
from grouser.vehicle.supports.wheel_spec import AxleMount, WheelsSpec

_GYRATION = 0.7  # radii, of a wheel about its axle by default
_KNUCKLE_SHARE = 0.1  # of a steered wheel's mass


def with_tire_options(source: Source) -> Source:
    """Lay options for `[wheels.tire]` over that table.

    Options cannot remove keys, so those for `[wheels.tire]` lie over it as the tire of an axle does.
    """
    tire = value_at(source.data, ("wheels", "tire"))
    if not isinstance(tire, dict):
        return source
    given = {key: value for key, value in tire.items() if ("wheels", "tire", key) in source.options}
    tire = laid_over({key: value for key, value in tire.items() if key not in given}, given)
    return replace(source, data=source.data | {"wheels": source.data["wheels"] | {"tire": tire}})


def axle_props(spec: WheelsSpec, mounter: Mounter, own: Placement) -> list[Prop]:
    """Describe each axle as a support. One that hangs from an earlier axle counts as mounted where that is."""
    props: list[Prop] = []
    for index, axle in enumerate(spec.axles):
        hosts = [prop for number, prop in enumerate(props, 1) if axle.parent.startswith(f"axle{number}.")]
        with mounter.source.blamed("wheels", "axles", index):
            body = hosts[0].body if hosts else mounter.assembly.find(axle.parent, own, ("parent",))
        props.append(Prop(body, axle.x, axle.x, axle.gauge > 0, axle.steered))
    return props


def mount_axles(
    spec: WheelsSpec, shares: Sequence[float], mass: float, is_skid: bool, mounter: Mounter
) -> Axles:
    """Mount the axles, each of which carries its share of the sprung `mass`, in kg."""
    wheels = [
        wheel
        for index, share in enumerate(shares)
        for wheel in _mount_axle(
            spec, index, share, mounter.knowing(axle_load=share * mass * mounter.facts["g"])
        )
    ]
    _check_overlaps(wheels, mounter.source)
    return Axles(wheels, _locks(spec, wheels, is_skid), spec.guided)


def _locks(
    spec: WheelsSpec, wheels: list[AxleWheel], is_skid: bool
) -> list[tuple[list[AxleWheel], list[AxleWheel]]]:
    axles = {
        index: [wheel for wheel in wheels if wheel.axle == index]
        for index, axle in enumerate(spec.axles)
        if axle.driven
    }
    pairs = [(ends[:1], ends[1:]) for i, ends in axles.items() if spec.axles[i].differential == "locked"]
    if is_skid and spec.differential != "open":  # as by chains along each side
        pairs += [
            ([one], [other]) for a, b in pairwise(axles.values()) for one, other in zip(a, b, strict=True)
        ]
    elif spec.differential == "locked":
        pairs += pairwise(axles.values())
    return pairs


def _check_overlaps(wheels: list[AxleWheel], source: Source) -> None:
    for index, wheel in enumerate(wheels):
        for other in wheels[:index]:
            (x, y, z), one, two = wheel.centre - other.centre, wheel.tire.spec, other.tire.spec
            if (
                math.hypot(x, z) < one.radius + two.radius - 1e-9
                and abs(y) < (one.width + two.width) / 2 - 1e-9
            ):
                raise source.error(
                    ("wheels", "axles", wheel.axle, "gauge" if wheel.axle == other.axle else "x"),
                    f"{other.tire.name} and {wheel.tire.name} overlap; move them apart or make them smaller",
                )


def _tire_error(source: Source, layers: list[KeyPath], path: KeyPath, problem: str) -> InputError:
    """Blame the table that has the last word on the key, or else the last one that there is."""
    for wanted in (path[:1], ()):
        for layer in reversed(layers):
            if has_key(source.data, layer + wanted):
                return source.error(layer + path, problem)
    return source.error(layers[0] + path, problem)


def _read_tire(spec: WheelsSpec, index: int, side: str, source: Source) -> tuple[TireSpec, Any]:
    axle, keys = spec.axles[index], ["tire", *([f"{side}_tire"] if side else [])]
    error = partial(
        _tire_error, source, [("wheels", "tire"), *(("wheels", "axles", index, key) for key in keys)]
    )
    try:
        tire = validate(
            TireSpec, reduce(laid_over, (getattr(axle, key) for key in keys), spec.tire), Reading(source)
        )
        if tire.function:
            find_model(tire.function)
        if tire.table:
            Family(tire.table)
    except Refusal as refusal:
        raise error(refusal.path, refusal.problem) from None
    return tire, error


def _mount_axle(spec: WheelsSpec, index: int, share: float, mounter: Mounter) -> list[AxleWheel]:
    axle, assembly, source = spec.axles[index], mounter.assembly, mounter.source
    path, prefix = ("wheels", "axles", index), f"axle{index + 1}."
    own = Placement(prefix, Reading(source), lambda key, problem, value: source.error(path, problem))
    with source.blamed(*path):
        parent = assembly.find(axle.parent, own, ("parent",))
    sides = {"left": 1, "right": -1} if axle.gauge else {"": 0}
    tires = {side: _read_tire(spec, index, side, source) for side in sides}
    first, first_body = next(iter(tires.values()))[0], len(assembly.bodies)
    knowing = mounter.knowing(gauge=axle.gauge, wheel_radius=first.radius, wheel_mass=first.mass)
    knowing.mount(axle, "axle", prefix, (axle.x, 0.0, axle.z), path, source.error, parent=axle.parent)
    unsprung = sum(body.mass for body in assembly.bodies[first_body:]) + sum(
        t.mass for t, _ in tires.values()
    )
    load = (mounter.facts["axle_load"] + unsprung * mounter.facts["g"]) / len(sides)

    wheels = []
    for side, sign in sides.items():
        tire, error = tires[side]
        centre, label = [axle.x, sign * axle.gauge / 2, axle.z], f"{side}_" * bool(side)
        carriers = (f"{prefix}{side or 'left'}", f"{prefix}beam")
        carrier = next((name for name in carriers if name in assembly.indices), axle.parent)
        with source.blamed(*path):
            key = f"{side}_parent"
            upright = assembly.bodies[assembly.find(getattr(axle, key, None) or carrier, own, (key,))]
        assembly.add_bodies(_wheel_bodies(axle, tire, label, upright, centre), own)
        name = f"{prefix}{label}wheel"
        design = TireDesign(name, assembly.indices[name], tire, load, axle.driven, error)
        _check_load(design)
        knuckle = assembly.indices.get(f"{prefix}{label}knuckle", 0)
        wheels.append(
            AxleWheel(
                design, index, np.array(centre), sign, knuckle, parent, share / len(sides), axle.brake_torque
            )
        )
    return wheels


def _check_load(tire: TireDesign) -> None:
    key = next(
        (key for key in ("file", "stiffness", "spring", "springs") if getattr(tire.spec, key)), "model"
    )
    if tire.spring[-1, 1] < tire.load or tire.deflection > tire.spec.radius / 2:
        problem = f"{tire.name} must carry about {tire.load / 1000:.3g} kN, which is beyond this or would press it flat"
        raise tire.error((key,), f"{problem}; check the units, or extend the curve")


def _wheel_bodies(
    axle: AxleMount, tire: TireSpec, label: str, carrier: RigidBody, centre: list[float]
) -> dict[str, Document]:
    spin = tire.spin_inertia or tire.mass * (_GYRATION * tire.radius) ** 2
    across = spin / 2 + tire.mass * tire.width**2 / 12
    wheel = {"parent": carrier.name, "at": centre, "mass": tire.mass, "inertia": [across, spin, across]}
    if not axle.steered:
        return {f"{label}wheel": wheel}
    mass = _KNUCKLE_SHARE * tire.mass
    knuckle = wheel | {"axis": [0, 0, 1], "mass": mass, "inertia": [0.01 * spin] * 3}
    if carrier.path and carrier.path.kingpin is not None:
        lower, upper = carrier.anchor + carrier.path.kingpin
        knuckle |= {"at": ((lower + upper) / 2).tolist(), "axis": (upper - lower).tolist(), "centre": centre}
    return {
        f"{label}knuckle": knuckle,
        f"{label}wheel": wheel | {"parent": f"{label}knuckle", "mass": tire.mass - mass},
    }
