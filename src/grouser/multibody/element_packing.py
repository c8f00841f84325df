"""Force elements, attached to their bodies, as tables for the kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grouser.files.errors import InputError, KeyPath, Refusal
from grouser.multibody.element_spec import DriveSpec, ElementSpec, PythonSpec, TensionerSpec
from grouser.multibody.elements import Element, ElementFault, Elements, ElementState, JointCommand
from grouser.multibody.packing import PackedTree
from grouser.multibody.user_laws import UserLaw
from grouser.numerics.curves import pack_curve
from grouser.numerics.structs import Array, Table


@dataclass(frozen=True, eq=False)
class ForceElement:
    name: str
    spec: ElementSpec
    body: int
    other: int  # the other end of a line, or the joint that is followed
    ratio: float  # to the joint that is followed, else 0
    points: Array | None  # (2, 3) in the vehicle's frame at the design pose, for a line
    is_angular: bool
    error: Callable[[KeyPath, str], InputError]  # blames a key of this element in its file
    gearing: Array | None = (
        None  # (n, 2) for a strut: the joint's travel, and the strut's rate over the joint's
    )

    @property
    def is_active(self) -> bool:
        """Tell whether the element's work counts as energy put in, and not as a loss."""
        return isinstance(self.spec, DriveSpec | PythonSpec)

    def travel(self, tree: PackedTree) -> float:
        if self.gearing is not None:
            return _area(self.gearing, float(tree.motions["travel"][self.body]))
        if self.points is None:
            travels = tree.motions["travel"]
            return float(travels[self.body] - self.ratio * travels[self.other])
        point, other_point = self.ends(tree)
        return float(np.linalg.norm(point - other_point) - np.linalg.norm(self.points[0] - self.points[1]))

    def gradient(self, tree: PackedTree) -> Array:
        """Give the rate of travel for a unit rate of each degree of freedom."""
        if self.gearing is not None:  # at its largest, since the step bound must hold over all of the travel
            return np.asarray(tree.joint_gradient(self.body) * np.abs(self.gearing[:, 1]).max())
        if self.points is None:
            return tree.joint_gradient(self.body) - self.ratio * tree.joint_gradient(self.other)
        point, other_point = self.ends(tree)
        relative = tree.gradients(self.body, point)[0] - tree.gradients(self.other, other_point)[0]
        return np.asarray(relative @ (point - other_point) / np.linalg.norm(point - other_point))

    def ends(self, tree: PackedTree) -> tuple[Array, Array]:
        assert self.points is not None
        return tree.locate(self.body, self.points[0]), tree.locate(self.other, self.points[1])


def _area(gearing: Array, travel: float) -> float:
    """Integrate a gearing from no travel to this one."""
    travels = np.linspace(0.0, travel, len(gearing))
    ratios = np.interp(travels, *gearing.T)
    return float(np.diff(travels) @ (ratios[1:] + ratios[:-1]) / 2)


class PackedElements:
    """The tables of a vehicle's force elements.

    `tree` must stand at its design pose. A joint that is driven by position is moved to its first position.
    """

    def __init__(self, elements: Sequence[ForceElement], tree: PackedTree, step: float | None = None) -> None:
        """If a fixed `step` is given, springs that stand in for rigidity are softened until they are stable at it."""
        self.elements = elements
        self._step = step
        self.states = Table(ElementState, len(elements))
        self.fault = Table(ElementFault)
        self._user_laws: dict[int, UserLaw] = {}
        mobility = np.linalg.inv(tree.mass_matrix())
        rows = [self._row(index, tree, mobility) for index in range(len(elements))]
        self.steepest = [element.spec.steepest(row) for element, row in zip(elements, rows, strict=True)]
        # Of the drives, by their rows
        self.commands: dict[int, Table[JointCommand]] = {
            index: row["command"] for index, row in enumerate(rows) if "command" in row
        }
        self.constants = Table.of(Element, rows)
        self.table = Table(
            Elements,
            elements=self.constants,
            states=self.states,
            motions=tree.motions,
            fault=self.fault,
        )
        for index, element in enumerate(elements):
            spec = element.spec
            if isinstance(spec, TensionerSpec):
                self.states["setting"][index] = spec.elongation or 0.0
            if (
                isinstance(spec, DriveSpec)
                and spec.position
                and spec.joint
                and not (spec.follows or spec.strut)
            ):
                tree.motions["travel"][element.body] = spec.position.at(0.0)
        tree.place()

    def failure(self) -> BaseException | None:
        """Give the error of a user's law that has failed, or None if none has."""
        index = self.fault.item("element") - 1
        return self._user_laws[index].error(self.elements[index].name) if index >= 0 else None

    def _row(self, index: int, tree: PackedTree, mobility: Array) -> dict[str, Any]:
        element = self.elements[index]
        row: dict[str, Any] = {"body": element.body, "other": element.other, "ratio": element.ratio}
        if element.gearing is not None:
            curve = pack_curve(element.gearing)
            row |= {"gearing": curve, "length": curve["area"][len(curve) // 2]}
        if element.points is not None:
            row |= {
                "is_line": 1,
                "point": element.points[0] - tree.bodies[element.body].centre,
                "other_point": element.points[1] - tree.bodies[element.other].centre,
                "length": np.linalg.norm(element.points[0] - element.points[1]),
            }
        gradient = element.gradient(tree)
        compliance = float(gradient @ mobility @ gradient)
        if isinstance(element.spec, PythonSpec):
            try:
                self._user_laws[index] = UserLaw(element.spec.function)
            except Refusal as refusal:
                raise element.error(refusal.path, refusal.problem) from None
            row["function"] = self._user_laws[index].address
        # A line at dead centre moves nothing at first; the lighter of its bodies then stands in.
        lighter = min(tree.bodies[element.body].mass, tree.bodies[element.other].mass)
        is_dead = element.points is not None and compliance * tree.bodies[0].mass < 1e-3
        inertia = lighter if is_dead else 1 / compliance
        row |= element.spec.constants(inertia)
        return row | element.spec.softened(row, inertia, self._step) if self._step else row
