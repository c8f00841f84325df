"""A wheel-soil model of one's own: the tire flattens until it presses the soil with its inflation pressure.

grouser run wheel straight --soil rubicon-sandy-loam --plugin examples/tires/flat_patch.py \
    --set vehicle.wheels.tire.model=python --set vehicle.wheels.tire.function=flat_patch \
    --set vehicle.wheels.tire.pressure="1 bar"
"""

import math

import grouser


@grouser.tire_model
def flat_patch(subsidence, tire, soil):
    sinkage = min(subsidence, (tire.pressure / soil.modulus) ** (1 / soil.n))
    flat = math.sqrt(tire.diameter * (subsidence - sinkage))  # half the flat part's length
    curved = math.sqrt(tire.diameter * subsidence) - flat
    return tire.width * soil.modulus * sinkage**soil.n * (2 * flat + curved * (1 - soil.n / 3)), sinkage
