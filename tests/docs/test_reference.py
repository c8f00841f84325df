"""The file reference is what its script makes of today's specs, and leaves no key out."""

import json
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"

# In a process of its own, so that the specs and trials that other tests define do not count.
SURVEY = """
import json, make_reference as reference
from grouser.driveline.spec import NETWORK_KEYS
from grouser.files.specs import Spec
from grouser.scenario import rig, scenario

def family(spec):
    return {spec}.union(*map(family, spec.__subclasses__()))

import grouser.scenario.soil_studies, grouser.studies.sweeps.sweep
covered = {base for spec in reference.TABLES for base in spec.__mro__}
print(json.dumps({
    "page": reference.page(),
    "uncovered": sorted(spec.__name__ for spec in family(Spec) - covered),
    "keys": {
        "Scenario file": [*scenario._OWN_KEYS, *scenario.SETUP_KEYS],
        "Driveline file": NETWORK_KEYS,
        "Rig file": sorted({*rig._OWN_KEYS, *rig._FRAME_KEYS} - {"format", "description", *rig.RigRun.model_fields}),
    },
}))
"""


def test_the_reference_is_current_and_complete():
    found = json.loads(subprocess.check_output([sys.executable, "-B", "-c", SURVEY], cwd=DOCS))
    page = (DOCS / "reference.md").read_text(encoding="utf-8")
    assert page == found["page"], "run python docs/make_reference.py"
    assert found["uncovered"] == [
        "MapOptions",
        "UserTrial",
        "_FileKeys",  # two of a tire's keys, which are read ahead of the rest
        "_PlateSpec",
    ]  # options and parameters, not files
    for chapter, keys in found["keys"].items():
        text = page.split(f"\n## {chapter}\n")[1].split("\n## ")[0]
        assert [key for key in keys if f"| `{key}` |" not in text and f"`[{key}.NAME]`" not in text] == []
