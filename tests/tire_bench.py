"""One tire that is stepped by hand, as on a test machine that prescribes its motion."""

import math

import numpy as np

import grouser
from grouser.running_gear.tire.stepping import step_tire


class Bench:
    def __init__(self, vehicle, wheel=0, **options):
        self.simulation = grouser.Simulation(vehicle, **options)
        model = self.simulation._model
        self.tire, self._motions = model.running_gear.tires[wheel], model.tree.motions
        self.design = self.tire.design

    def move(self, load, slip=0.0, angle=0.0, camber=0.0, speed=10.0):
        """Set the motion in ISO axes. The slip and the angle count against the size of the speed."""
        design, motions, body = self.design, self._motions, self.design.body
        axle = np.array([0.0, math.cos(camber), math.sin(camber)])
        motions["rotation"][body] = [[1.0, 0.0, 0.0], axle, np.cross([1.0, 0.0, 0.0], axle)]
        deflection = np.interp(load, *design.spring.T[::-1])
        motions["position"][body, 2] = design.spec.radius * math.cos(camber) - deflection
        motions["velocity"][body] = [speed, abs(speed) * math.tan(angle), 0.0]
        motions["spin"][body] = axle * (speed + slip * abs(speed)) / design.rolling_radius
        self.tire.probes["reach"] = 0.0

    def step(self, step):
        """Give Fx and Fy in N and Mz in N m, from what the wheel's body is given, at the contact point."""
        step_tire(self.tire.table, step)
        force, axle = self.tire.state["force"][0], self._motions["rotation"][self.design.body, 1]
        lever = np.cross(axle, [1.0, 0.0, 0.0]) * self.design.rolling_radius
        couple = self.tire.state["moment"][0] - np.cross(lever, force)
        return np.array([force[0], force[1], couple[2] - couple[1] * axle[2] / axle[1]])

    def steady(self, *motion, **named):
        self.move(*motion, **named)
        return [self.step(0.05) for _ in range(60)][-1]
