"""Cheap plans, and reading what a sweep has written."""

import csv
import tempfile
from pathlib import Path

import tomli_w

from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.sweeps.plan import read_plan

QUICK = {"vehicle": "quarter-car", "trial": "straight", "duration": "0.3 s"}

# While the gate's file exists, a case that uses `stall` says which process runs it, and waits.
LAWS = """
import os, time as clock
from pathlib import Path
import grouser

GATE = Path({gate!r})

@grouser.force_law
def calm(travel, rate, time):
    return -100.0 * rate

@grouser.force_law
def stall(travel, rate, time):
    if time > 0.1 and GATE.exists():
        GATE.with_suffix(".pid").write_text(str(os.getpid()))
        while GATE.exists():
            clock.sleep(0.02)
    return -100.0 * rate

@grouser.force_law
def faulty(travel, rate, time):
    return 1 / (time < 0.1)
"""
LAW = "vehicle.forces.extra.function"
WITH_LAW = QUICK | {
    "set": {
        "vehicle.forces.extra": {
            "law": "python",
            "function": "calm",
            "joint": "axle1.left",
            "max_damping": 100,
        }
    }
}


def write_plan(path, scenario=QUICK, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomli_w.dumps({"scenario": scenario, **tables}))
    return path


def write_laws(folder):
    (folder / "laws.py").write_text(LAWS.format(gate=str(folder / "gate")))
    return folder / "laws.py"


def fingerprint(plan):
    with tempfile.TemporaryFile() as spool:
        return Jobs(read_plan(plan), [], spool, lambda *_: None).fingerprint


def rows(folder):
    with Path(folder, "cases.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
