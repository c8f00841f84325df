"""The softest clay that a vehicle crosses, beside its vehicle cone index."""

import math
from collections.abc import Iterator
from typing import Any

import grouser
from grouser.engine.setup import Override
from grouser.ground.soil.cone import PSI
from grouser.scenario.soil_studies import estimate_mobility
from verification.subject import Finding, Subject, bold, off, standing
from verification.validation import VEHICLES

# The keys of each case, by the name that a row gives it.
CASES: dict[str, dict[str, Any]] = {
    "`carrier` on links": {"vehicle": "carrier", "tracks": "links"},
    "`carrier` on the band": {"vehicle": "carrier", "tracks": "band"},
    "`heavy` on the band": {"vehicle": "heavy", "tracks": "band"},
    "a truck": {"vehicle": str(VEHICLES / "truck.toml")},
}
SPEED, DURATION = 1.5, 8.0  # m/s, s
HALVINGS = 6  # of the range from 0.4 to 2.5 times the vehicle cone index, which leaves 3%


def goes(index: float, vehicle: str, **options: Any) -> bool:
    soil = {"kind": "clay", "cone_index": index}
    try:
        summary = grouser.run(
            vehicle, "straight", speed=SPEED, duration=DURATION, soil=soil, **options
        ).summary
    except grouser.InputError:  # it sinks without coming to rest
        return False
    return summary["status"] == "ok" and summary["result"]["mean_speed"] > SPEED / 2


def softest(vci1: float, **options: Any) -> float:
    low, high = 0.4 * vci1, 2.5 * vci1
    for _ in range(HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if goes(middle, **options) else (middle, high)
    if low == 0.4 * vci1 or high == 2.5 * vci1:
        raise RuntimeError(f"the search with {options} found no limit")
    return math.sqrt(low * high)


def one_pass() -> Iterator[Finding]:
    """**The least cone index for one pass.** The column "Measured" is `vci1` of [`estimate`](soil.md#estimate), a law
    that WES fitted to trials; for an M113 it is quoted as 17 psi. Grouser's is the least cone index of level `clay` on
    which the trial `straight` keeps half of 1.5 m/s, found within 3%. The rule that turns a cone index into a soil was
    chosen with these figures in view.
    """
    for case, keys in CASES.items():
        overrides = [Override(("vehicle",), keys["vehicle"], "the vehicle")]
        vci1 = estimate_mobility(overrides).figures["vci1"][0]
        ours, ideal = (softest(vci1, effects=on, **keys) for on in (True, False))
        yield Finding(
            bold(f"Least cone index for one pass, {case}", "heavy" not in case),
            *(f"{index / PSI:.1f} psi" for index in (vci1, ours)),
            off(ours, vci1),
            f"{ideal / PSI:.1f} psi",
            standing(ours / vci1 - 1, is_calibrated=True),
        )


SUBJECT = Subject(
    "Cone index",
    """The US Army's Waterways Experiment Station (WES) judges go and no-go on fine-grained soil by a vehicle cone
    index. Its formulas are second-hand here. The runs are on
    [soil estimated from a cone index](soil.md#soil-from-a-cone-index).
    """,
    [one_pass],
    {},
    """
    - A negative error means that Grouser lets the vehicle cross softer soil than WES does. There, go by `vci1`.
    - The soil does not weaken under traffic, so nothing is set beside `vci50`.
    - The rule for sand is compared with no measurement.
    """,
)
