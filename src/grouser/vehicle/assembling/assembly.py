"""Gathering the bodies, force elements and shapes that files declare into one tree."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grouser.files.documents import Document, value_at
from grouser.files.errors import InputError, KeyPath, Refusal, suggest
from grouser.files.specs import Reading, read_number, validate
from grouser.multibody.element_packing import ForceElement
from grouser.multibody.element_spec import read_element
from grouser.multibody.packing import RigidBody
from grouser.multibody.path_packing import JointPath
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.shapes import ShapeSpec
from grouser.vehicle.assembling.spec import MOST_BODIES, BodySpec, HullSpec, WheelSpec


@dataclass(frozen=True, eq=False)
class Placement:
    """The place where a set of tables is used. They describe the left side; `side` = -1 mirrors them."""

    prefix: str  # of the names that they declare
    reading: Reading
    error: Callable[[KeyPath, str, Any], InputError]  # from the key at fault, the problem and the key's value
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    side: int = 1
    mount: str = "hull"

    @property
    def mirror(self) -> Array:
        return np.array([1.0, self.side, 1.0])

    def point(self, local: Any) -> Array:
        return np.asarray(np.array(self.origin) + self.mirror * local)

    @contextlib.contextmanager
    def blamed(self, path: KeyPath, table: Document) -> Iterator[None]:
        """Turn a `Refusal` of something in `table`, which stands at `path`, into an error."""
        try:
            yield
        except Refusal as refusal:
            raise self.error(path + refusal.path, refusal.problem, value_at(table, refusal.path)) from None


@dataclass(frozen=True, eq=False)
class PlacedShape:
    body: int
    vertices: Array  # in the vehicle's frame at the design pose
    spec: ShapeSpec
    placement: Placement


class Assembly:
    def __init__(self, hull: HullSpec, placement: Placement) -> None:
        centre = np.array(hull.centre)
        self.bodies = [
            RigidBody("hull", 0, "fixed", np.zeros(3), centre, centre, hull.mass, hull.inertia_tensor())
        ]
        self.indices = {"hull": 0}
        self.elements: list[ForceElement] = []
        self.shapes: list[PlacedShape] = []
        self._add_shapes(hull.shapes, placement, ("hull",))

    def add_bodies(self, tables: Mapping[str, Document], placement: Placement) -> dict[int, WheelSpec]:
        """Add bodies, and return the wheels among them. Parents may be declared after their children."""
        waiting = {}
        for name, table in tables.items():
            with placement.blamed(("bodies", name), table):
                if is_wanted(table, placement):
                    waiting[name] = validate(BodySpec, without_condition(table), placement.reading)
        wheels = {}
        while waiting:
            name = next((name for name, spec in waiting.items() if spec.parent not in waiting), "")
            if not name:
                path = ("bodies", next(iter(waiting)), "parent")
                raise placement.error(path, "the parents form a loop; let each chain end at the mount", None)
            spec = waiting.pop(name)
            with placement.blamed(("bodies", name), tables[name]):
                self._add_body(name, spec, placement)
            self._add_shapes(spec.shapes, placement, ("bodies", name))
            if spec.wheel:
                wheels[len(self.bodies) - 1] = spec.wheel
        return wheels

    def add_forces(self, tables: Mapping[str, Document], placement: Placement) -> None:
        for name, table in tables.items():
            with placement.blamed(("forces", name), table):
                if is_wanted(table, placement):
                    self._add_force(name, without_condition(table), placement)

    def find(self, name: Any, placement: Placement, path: KeyPath) -> int:
        """Find a body, by its name within `placement` or by its full name."""
        for candidate in (f"{placement.prefix}{name}", placement.mount if name == "mount" else name):
            if isinstance(candidate, str) and candidate in self.indices:
                return self.indices[candidate]
        names = [known.removeprefix(placement.prefix) for known in self.indices]
        raise Refusal(f"there is no such body; {suggest(str(name), names)}", path)

    def _add_body(self, name: str, spec: BodySpec, placement: Placement) -> None:
        if placement.prefix + name in self.indices or name in ("mount", "hull"):
            raise Refusal("this name is taken; choose another")
        if len(self.bodies) >= MOST_BODIES:
            raise Refusal(f"a vehicle has at most {MOST_BODIES} bodies beside its links; remove some")
        mirror = placement.mirror
        # An axis of rotation mirrors the opposite way to a direction.
        axis = mirror * spec.axis * (placement.side if spec.joint == "revolute" else 1)
        body = RigidBody(
            name=placement.prefix + name,
            parent=self.find(spec.parent, placement, ("parent",)),
            joint=spec.joint,
            axis=axis / np.linalg.norm(axis),
            anchor=placement.point(spec.at),
            centre=placement.point(spec.centre or spec.at),
            mass=spec.mass,
            inertia=spec.inertia_tensor() * np.outer(mirror, mirror),
            path=_path_of(spec, placement),
        )
        self.indices[body.name] = len(self.bodies)
        self.bodies.append(body)

    def _add_shapes(self, shapes: list[ShapeSpec], placement: Placement, path: KeyPath) -> None:
        for index, shape in enumerate(shapes):
            with placement.blamed((*path, "shapes", index), {}):
                self.shapes.append(
                    PlacedShape(len(self.bodies) - 1, placement.point(shape.vertices()), shape, placement)
                )

    def _add_force(self, name: str, table: Document, placement: Placement) -> None:
        joint = self._find_joint(table, "joint", placement)
        is_angular = bool(joint) and self.bodies[joint].joint == "revolute"
        spec = read_element(table, replace(placement.reading, angular=is_angular))
        body, other, points = joint, self._find_joint(table, "follows", placement), None
        if other and other == body:
            raise Refusal("a joint cannot follow itself; name another", ("follows",))
        if spec.between and spec.points:
            body, other = (self.find(end, placement, ("between", i)) for i, end in enumerate(spec.between))
            points = placement.point(np.array(spec.points))
            if body == other or np.linalg.norm(points[0] - points[1]) < 1e-6:
                raise Refusal("give two different bodies, and two different points")

        def error(path: KeyPath, problem: str) -> InputError:
            return placement.error(("forces", name, *path), problem, value_at(table, path))

        ratio = spec.ratio if spec.follows else 0.0
        gearing = _gearing_of(self.bodies[body].path, spec.strut) if spec.strut else None
        self.elements.append(
            ForceElement(
                placement.prefix + name, spec, body, other, ratio, points, is_angular, error, gearing
            )
        )

    def _find_joint(self, table: Document, key: str, placement: Placement) -> int:
        """Find a joint by the name of the body that it carries. An absent key gives 0."""
        if key not in table:
            return 0
        body = self.find(table[key], placement, (key,))
        if self.bodies[body].joint == "fixed":
            raise Refusal(
                "this body has no moving joint; name one that has, or use between and points", (key,)
            )
        return body


def _path_of(spec: BodySpec, placement: Placement) -> JointPath | None:
    if not spec.path:
        return None
    x, y, z = spec.at
    try:
        path = spec.path.build(np.array([x, abs(y), z]), math.copysign(1.0, spec.axis[2]))
    except Refusal as refusal:
        raise Refusal(refusal.problem, ("path", *refusal.path)) from None
    return path.mirrored() if (y < 0) != (placement.side < 0) else path


def _gearing_of(path: JointPath | None, strut: str) -> Array:
    if not path or not path.struts:
        raise Refusal("this joint has no path with struts; remove this key", ("strut",))
    if strut not in path.struts:
        raise Refusal(f"the joint's path has no such strut; {suggest(strut, path.struts)}", ("strut",))
    return np.column_stack([path.travels, path.slopes(path.struts[strut])])


def is_wanted(table: Document, placement: Placement) -> bool:
    """Tell whether a component's body or force is present, which its `when` makes depend on the parameters."""
    scope = placement.reading.scope
    if "when" not in table:
        return True
    try:
        condition = scope.substituted(table["when"]) if scope else table["when"]
        return bool(
            condition
            if condition is None or isinstance(condition, bool)
            else read_number(condition, "", scope)
        )
    except Refusal as refusal:
        raise Refusal(refusal.problem, ("when",)) from None


def without_condition(table: Document) -> Document:
    return {key: value for key, value in table.items() if key != "when"}
