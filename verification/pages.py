"""The two pages: their subjects, and their openings."""

from verification import ROOT
from verification.page import Page
from verification.subject import ACCEPTED, DATA_VARIABLE

_VERIFICATION = f"""\
# Verification and limits

This page sets Grouser beside theory and other solvers, which shows that it solves its equations.
[Validation](validation.md) sets it beside measurements of real vehicles and wheels.

{{contents}}

| Kind | Grouser is compared with |
|---|---|
| theory | A closed form, a conservation law or a worked value |
| solver | Another program, or an independent numerical solution |
| published | The figures of a standard, a paper or a public file |
| measured | Measurements |
| itself | A finer step, another of its models, or the value asked for. This shows consistency only |

An error is Grouser's value less the reference, in % of the reference unless it has a unit. Tables headed "Held by
tests" give the test's tolerance, not the error. The other tables were computed when the page was built; figures under
"Limits" were not.

`make verification` builds this page from [verification/](../verification), so edit it there.
`make verification SUBJECTS="soil tires"` rebuilds only those sections. Some subjects read public files that are not in
the repository: set `{DATA_VARIABLE}` to their folder. Without them those sections stay as they are.
"""

_VALIDATION = f"""\
# Validation

This page sets Grouser beside measurements. [Verification](verification.md) sets it beside theory and other solvers.

**No full-size vehicle has been validated from its own drawings and logs.** For those there are only published
summaries, and the samples and the library's sands stand in for the vehicles and soils that were tested.

{{headlines}}

| Word | Meaning |
|---|---|
| validated | The measurement set no constant of Grouser, and the error is within {ACCEPTED:.0%} of it |
| missed | It set none, and the error is larger |
| calibrated | It set a constant, or a law was chosen with it in view. So it is no prediction |
| Ideal model | The same run with `effects = false`: no running losses, no shear distance, no digging, and so on |
| second-hand | Taken from a quotation or a digitised figure. The original is credited, but was not read |

An error is Grouser's value less the measurement, in % of the measurement. An RMS error is over all points of a test,
and is judged against the measurement's own RMS. A calibrated [constant](constants.md) applies to all vehicles alike.

**Not compared with any measurement:** loads on links, pins and teeth; ride and shock; steps and gaps; drivelines; a
tire's forces on a road; the turning circle of steered wheels; and pull or sinkage in clay and snow.
The soil's laws are [fitted to plate and shear tests](verification.md#soil), which predicts nothing.

`make verification SUBJECTS=validation` builds this page from [verification/validation](../verification/validation), so
edit it there. A subject's name, such as `turning`, rebuilds only that section. The robots and the smooth wheel need
public files that are not in the repository: set `{DATA_VARIABLE}` to their folder. Without them those sections stay as
they are.
"""

VERIFICATION = Page(
    ROOT / "docs" / "verification.md",
    "verification",
    (
        "links",
        "chrono",
        "band",
        "rubber_tracks",
        "soil",
        "terrain",
        "tires",
        "suspensions",
        "modes",
        "drivelines",
        "belts",
        "trials",
        "routes",
        "handling",
        "ride",
        "maps",
        "optimising",
        "fitting",
    ),
    _VERIFICATION,
)
VALIDATION = Page(
    ROOT / "docs" / "validation.md",
    "verification.validation",
    (
        "resistance",
        "turning",
        "sand",
        "pressure",
        "cone_index",
        "truck_tire",
        "warthog",
        "maxxii",
        "lugged_wheel",
        "smooth_wheel",
    ),
    _VALIDATION,
)
PAGES = (VERIFICATION, VALIDATION)
