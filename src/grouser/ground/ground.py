"""The ground as Python sees it: one shape and one law, which any number of vehicles may stand on."""

import math
from dataclasses import dataclass

import numpy as np

from grouser.ground.asking import ask
from grouser.ground.contact import Conditions, Patch, Probe, Query, Shape
from grouser.ground.firm import press_firm_ground
from grouser.numerics.structs import Array, Table

GRAVITY = 9.81  # m/s2

_DROP_ITERATIONS = 4


@dataclass(frozen=True)
class Ground:
    shape: Table[Shape]
    friction: float
    grade: float  # rise over run along x, uphill positive

    @property
    def to_level(self) -> Array:
        """The rotation from the ground frame to the start frame, whose z is vertical."""
        cosine, sine = math.cos(math.atan(self.grade)), math.sin(math.atan(self.grade))
        return np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])

    @property
    def gravity(self) -> Array:
        """In the ground frame, m/s2."""
        return np.asarray(-GRAVITY * self.to_level[2])

    def new_conditions(self) -> Table[Conditions]:
        """One for each vehicle, shared by its patches."""
        return Table(Conditions, friction=self.friction)

    def new_patch(
        self, conditions: Table[Conditions], probes: Table[Probe], stiffness: float, damping: float
    ) -> Table[Patch]:
        return Table(
            Patch,
            law=press_firm_ground.address,
            shape=self.shape,
            conditions=conditions,
            query=Table(Query),
            probes=probes,
            stiffness=stiffness,
            damping=damping,
        )

    def ask(self, points: Array) -> Table[Query]:
        """The shape's answer for each of (n, 3) points."""
        return ask(self.shape, points)

    def heights(self, places: Array) -> Array:
        """The surface's z at each of (n, 2) places in the ground frame; NaN where it is not known."""
        points = np.column_stack([places, np.zeros(len(places))])
        for _ in range(_DROP_ITERATIONS):
            answers = self.ask(points)
            points[:, 2] += answers["depth"] / np.maximum(answers["normal"][:, 2], 0.1)
        return np.where(answers["is_unknown"], np.nan, points[:, 2])
