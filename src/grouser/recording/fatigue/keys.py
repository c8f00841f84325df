"""The bounds of the keys that ask for cycles to be counted, and what is said where there is no run to count over."""

from collections.abc import Mapping
from typing import Any

from grouser.files.errors import Refusal

SLOPE_BOUNDS = {"least": 1.0, "most": 30.0}
CYCLES_BOUNDS = {"least": 1e-3, "most": 1e9}
STEP_KEYS = ("fatigue", "fatigue_slope", "fatigue_cycles", "unfiltered", "unfiltered_rate")


def refuse_outside_runs(data: Mapping[str, Any]) -> None:
    for key in filter(data.__contains__, STEP_KEYS):
        raise Refusal(
            "this belongs to a recorded run; give it to grouser.run, which also takes a loop of your own as its trial",
            (key,),
        )
