"""The hot loops must keep vectorising. One stray branch stops that, changes no result, and can double a run's time."""

import math
import re
import typing

import llvmlite.binding
import numba
import numpy as np
import pytest

from grouser.contact.firm import press_firm_ground
from grouser.contact.soil.probe_forces import load_elements
from grouser.numerics.compiling import JIT_OPTIONS
from grouser.numerics.lowering import numba_type
from grouser.numerics.powers import power
from grouser.numerics.values import Vec
from grouser.numerics.vectors import compose, rotated, rotation_about, sine_and_cosine
from grouser.running_gear.band.ground.soil import press_soil_with_band
from grouser.running_gear.band.profile import follow_planes, mark_for_survey
from grouser.running_gear.band.tables import Band
from grouser.running_gear.links.filtering import filter_joints
from grouser.running_gear.links.joints import join_links, move_links
from grouser.running_gear.links.wheel_contact import roll_wheel


def _survey(band: Band, way: Vec) -> None:
    mark_for_survey(band, way)
    follow_planes(band)


@pytest.mark.skipif(not llvmlite.binding.get_host_cpu_features().get("avx2"), reason="tuned for AVX2")
@pytest.mark.parametrize(
    ("function", "operation", "least"),
    [
        (press_firm_ground._function, r"call .*@llvm\.sqrt\.v\df64", 3),
        (load_elements._function, r"call .*@llvm\.sqrt\.v\df64", 4),
        (press_soil_with_band._function, r"fdiv .*<\d x double>", 21),
        (_survey, r"store <[48] x (double|i64)>", 4),
        (roll_wheel, r"call .*@llvm\.sqrt\.v\df64", 3),
        (join_links, r"fdiv .*<\d x double>|call .*@llvm\.sqrt\.v\df64", 3),
        (move_links, r"store <[48] x double>", 20),
        (filter_joints._function, r"store <[48] x double>", 24),
    ],
    ids=["firm ground", "soil", "soil under a band", "survey", "wheels", "joints", "links", "filter"],
)
def test_the_loop_is_compiled_to_vector_instructions(function, operation, least):
    hints = [hint for name, hint in typing.get_type_hints(function).items() if name != "return"]
    compiled = numba.njit(
        numba.void(*map(numba_type, hints)), no_cpython_wrapper=True, no_cfunc_wrapper=True, **JIT_OPTIONS
    )(function)
    assert len(re.findall(operation, compiled.inspect_llvm(compiled.signatures[0]))) >= least


def test_the_power_without_a_call_agrees_with_the_library():
    generator, compiled = np.random.default_rng(0), numba.njit(**JIT_OPTIONS)(lambda x, n: power(x, n))
    bases = [*10.0 ** generator.uniform(-30, 9, 2000), 1.0, 2.0, math.sqrt(0.5), math.sqrt(2.0)]
    for base, exponent in zip(bases, generator.uniform(0.05, 3.0, len(bases)), strict=True):
        # The binary logarithm is up to 300, and its rounding alone costs 300 x 2^-53 x ln 2.
        assert compiled(base, exponent) == pytest.approx(base**exponent, rel=1e-13, abs=0)


def test_the_series_for_sine_and_cosine_agree_with_the_library_to_rounding():
    random = np.random.default_rng(1)
    # A wheel turns by 1e5 rad in 30 km.
    for angle in [
        *random.uniform(-7, 7, 500),
        *random.uniform(-1e5, 1e5, 500),
        *(np.arange(-8, 9) * math.pi / 4),
    ]:
        assert sine_and_cosine(angle) == pytest.approx((math.sin(angle), math.cos(angle)), abs=4e-16, rel=0)


@pytest.mark.parametrize("sense", [1.0, -1.0])
def test_the_short_way_round_y_agrees_with_rodrigues(sense):
    start, axis = rotation_about(Vec(0.6, 0.0, 0.8), 1.1), Vec(0.0, sense, 0.0)
    short = rotated(start, axis, 2.3)
    np.testing.assert_allclose(short, compose(start, rotation_about(axis, 2.3)), atol=1e-15)
