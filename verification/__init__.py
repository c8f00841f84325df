"""Builds docs/verification.md. Each subject is a module with a `SUBJECT`, and is listed in `page.NAMES`."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.append(str(ROOT / "tests"))  # for the reference solutions that the tests use too
