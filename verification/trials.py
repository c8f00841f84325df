"""The auxiliary trials, saved states and the searches for limits."""

import math
import tempfile
from collections.abc import Iterator
from typing import Any

from verification.subject import Held, Kind, Row, Subject, off, percent, run

# These are figures of `carrier`.
ARM = 0.3176  # m, the length of a suspension arm
ANGLE = math.radians(41.7)  # of the arm below the horizontal
BAR = 25e3  # N m/rad
LOAD = 11.4e3  # N, on a road wheel
HULL = 7819.24  # kg
WANTED = {"carrier": 22e3, "heavy": 90e3, "crawler": 30e3, "robot": 80.0}  # N


def _tension_settings(tracks: str) -> Iterator[Row]:
    for trial in ("tension", "preload"):
        misses = []
        for vehicle, wanted in WANTED.items():
            changes = run(vehicle, trial, tension=wanted, tracks=tracks).summary["result"]["set"]
            rest = run(vehicle, "equilibrium", set=changes, tracks=tracks).summary["result"]
            misses += [rest[f"tension_{side}"] / wanted - 1 for side in ("left", "right")]
        what = f"Tension in a new run with the setting of `{trial}`, worst of four samples"
        yield Row(what, "The wanted tension", Kind.ITSELF, percent(max(misses, key=abs), "+"))


def _stiffness(tracks: str, what: str, changes: dict[str, Any], has_losses: bool = True) -> Row:
    wheel_rate = (BAR - LOAD * ARM * math.sin(ANGLE)) / (ARM * math.cos(ANGLE)) ** 2
    contact = 1e6 * (LOAD / (HULL * 9.81 / 10)) ** (1 / 3)
    in_series = 10 / (1 / wheel_rate + 1 / contact)
    changes = changes | {"vehicle.track.tension": "6 kN"}
    options = {"tracks": tracks, "set": changes, "effects": {"running_losses": has_losses}}
    loaded = run("carrier", "harmonic-load", force="5 kN", **options).summary["result"]
    against = f"Ten wheel rates in series with their contacts: {in_series / 1e3:.0f} kN/m"
    return Row(what, against, Kind.THEORY, off(loaded["stiffness"], in_series))


def _rolling(tracks: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        held = run("carrier", "spin-up", tracks=tracks, out=folder).summary["result"]
        driven = run("carrier", "straight", speed=5, air_density=0, tracks=tracks).summary["result"]
        error = off(held["resistance"], driven["drive_force"])
        yield Row(
            "`resistance` in `spin-up` at 5 m/s",
            "The drive force in `straight` without air",
            Kind.ITSELF,
            error,
        )
        strays, skips = [], 0
        for speed in (2.0, 8.0, 15.0):
            again = run("carrier", "straight", speed=speed, duration=2, tracks=tracks, start_from=folder)
            strays.append(float(abs(again.series.speed / speed - 1).max()))
            skips += again.summary["tooth_skips"]
    what = "Speed over 2 s, from that state rescaled to 2, 8 and 15 m/s"
    yield Row(what, "The command", Kind.ITSELF, f"{percent(max(strays))}; {skips} teeth skipped")


def _rows(tracks: str) -> Iterator[Row]:
    yield from _tension_settings(tracks)
    yield _stiffness(tracks, "Stiffness under 5 kN at 0.1 Hz, with 6 kN of tension", {})
    yield from _rolling(tracks)


def auxiliary_trials() -> Iterator[list[str]]:
    """On `carrier`, unless others are named. The stiffness is above that of the wheels because the track pulls the hull
    down, and lets go as the hull sinks. The running losses, which stick under so small a load, add to that.
    """
    yield ["What", "Against", "Kind", "Error with links", "With the band"]
    for links, band in zip(_rows("links"), _rows("band"), strict=True):
        yield [*links, band.error]
    what = "Stiffness without running losses"
    free = _stiffness("band", what, {"vehicle.track.band.resistance": 1e-9}, has_losses=False)
    yield [*_stiffness("links", what, {}, has_losses=False), free.error]


SUBJECT = Subject(
    "Trials",
    "The [trials with the hull held](trials.md#with-the-hull-held), saved states, and the [searches](searches.md).",
    [auxiliary_trials],
    {
        "trials/test_auxiliary_trials.py": [
            Held(
                "Stiffness and damping of `quarter-car` in `harmonic-load`",
                "The closed form for two masses",
                Kind.THEORY,
                "2%",
                "test_a_quarter_car_has_the_complex_stiffness_of_two_masses",
            ),
        ],
        "mobility/test_limit_searches.py": [
            Held(
                "Grade limit of a wheel",
                "The friction",
                Kind.THEORY,
                "0.02 below",
                "test_a_driven_wheel_climbs_up_to_its_friction",
            ),
            Held(
                "On sand",
                "The greatest drawbar pull, less 0.005 for rounding down",
                Kind.ITSELF,
                "0.015",
                "test_the_grade_on_soil_agrees_with_the_drawbar_pull",
            ),
            Held(
                "Side slope of a stiff truck",
                "Sliding and tipping, less up to 0.01 for rounding down",
                Kind.THEORY,
                "0.011",
                "test_a_side_slope_is_held_until_it_slides_or_tips",
            ),
            Held(
                "Step limit of a stiff wheel",
                "The edge within the cone of friction",
                Kind.THEORY,
                "8%",
                "test_a_wheel_passes_a_step_and_a_gap_while_the_edge_is_within_its_cone_of_friction",
            ),
            Held(
                "Its gap limit",
                "The same, less 1/16 of the radius, at which a tire samples the ground",
                Kind.THEORY,
                "1/16 of the radius",
                "test_a_wheel_passes_a_step_and_a_gap_while_the_edge_is_within_its_cone_of_friction",
            ),
            Held(
                "Absorbed power at the ride limit, on a sine wave",
                "The closed form",
                Kind.THEORY,
                "2%",
                "test_the_ride_limit_is_where_a_sine_brings_the_absorbed_power",
            ),
        ],
    },
    """
    - A tensioner's setting holds for one track model only.
    - A search gives no rating. [`carrier`'s step and gap](searches.md#limits-of-carrier) are well above the M113's
      catalogue figures.
    - A search misses a failure that lies wholly between two of its steps, such as a sharp resonance.
    - Without a driveline the drive is ideal, so no result is limited by the engine.
    """,
)
