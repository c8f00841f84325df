import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import grouser
from grouser.numerics.structs import Constants, Number, Rows, Table
from grouser.numerics.values import Quat, Vec
from grouser.numerics.vectors import rotation_about, rotation_of, turned

PRESS = """
from grouser.ground.contact import Probe
from grouser.ground.firm import press_firm_ground
from grouser.ground.contact import Conditions, Patch
from grouser.numerics.structs import Table
probes = Table(Probe, area=1, position=(0, 0, -1), anchor_depth=0, normal=(0, 0, 1), reach=1e9)
press_firm_ground(Table(Patch, probes=probes, conditions=Table(Conditions), stiffness=7), 0, 1, 0.0)
print(probes.item("load"))
"""


def test_editing_a_function_that_a_kernel_calls_renews_the_cache(tmp_path):
    shutil.copytree(Path(grouser.__file__).parent, tmp_path / "grouser")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "GROUSER_CACHE": str(tmp_path / "cache")}

    def load():
        return float(subprocess.check_output([sys.executable, "-c", PRESS], env=environment))

    assert load() == 7
    callee = tmp_path / "grouser" / "ground" / "contact.py"
    callee.write_text(
        callee.read_text().replace("return probe.anchor_depth -", "return 1.0 + probe.anchor_depth -")
    )
    assert load() == 14


class Holder(Constants):
    numbers: Rows[Number]
    size: float


def test_constants_are_frozen_and_the_state_under_them_is_found():
    numbers = Table(Number, 3)
    holder = Table(Holder, numbers=numbers, size=2.0)
    assert holder.state_tables() == [numbers]
    with pytest.raises(ValueError, match="read-only"):
        holder["size"] = 3.0


def test_rotations_agree_with_scipy():
    random = np.random.default_rng(1)
    for _ in range(20):
        start, turn = Rotation.random(rng=random), random.normal(size=3) * 0.01
        matrix = np.array(rotation_of(turned(Quat(*start.as_quat(scalar_first=True)), Vec(*turn)))).T
        # The series is cut after the third order, which leaves angle^5 / 1000.
        np.testing.assert_allclose(matrix, (Rotation.from_rotvec(turn) * start).as_matrix(), atol=1e-9)
        vector = start.as_rotvec()
        angle = np.linalg.norm(vector)
        np.testing.assert_allclose(
            np.array(rotation_about(Vec(*vector / angle), angle)).T, start.as_matrix(), atol=1e-14
        )
