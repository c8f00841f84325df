"""Rubber belts."""

import math
from collections.abc import Iterator
from typing import Any

from verification.subject import Held, Kind, Subject, beside, digits, percent, run

MODELS = ("links", "band")
TENSION, WRAP, CORD_RADIUS = 45e3, math.radians(185), 0.746  # of `belt-tractor`, in N, rad and m
FLIPPERS = ("front_left", "front_right", "rear_left", "rear_right")


def track(**keys: Any) -> dict[str, Any]:
    return {f"vehicle.track.{key.replace('__', '.')}": value for key, value in keys.items()}


def capstan_limit() -> Iterator[list[str]]:
    """**The force that a slipping belt of `belt-tractor` passes**, on a dynamometer at 2 m/s, beside the capstan law
    (theory). Its sprung idler holds the top run at 45 kN. That is the slack run when it pulls, and the tight one when
    it brakes.
    """
    yield ["Drive", "Friction", "Closed form, kN", "Links", "Band", "Larger energy residual"]
    for slip, friction in ((0.2, 0.1), (0.2, 0.2), (-0.2, 0.3), (-0.2, 0.5)):
        ratio = math.exp(friction * WRAP)
        limit = TENSION * (ratio - 1) / (1 if slip > 0 else ratio)
        keys = {"speed": 2, "slips": slip, "passes": 1, "set": track(sprocket__friction=friction)}
        runs = [run("belt-tractor", "drawbar", tracks=model, **keys).summary for model in MODELS]
        yield [
            "Pulling" if slip > 0 else "Braking",
            digits(friction),
            digits(limit / 1e3, 3),
            *(beside(abs(each["mean"]["sprocket_torque_left"]) / CORD_RADIUS, limit, 1e3) for each in runs),
            percent(max(each["energy_residual"] for each in runs)),
        ]


def bending_loss() -> Iterator[list[str]]:
    """**The drag of bending a flipper's belt round its two end wheels**, in the air at 1 m/s, beside
    `π η EI / 4 r²` for each wheel (theory). The segments' error was [evened out](constants.md) on this case.
    """
    yield ["Segments, mm", "Closed form, N", "Links", "Band"]
    drag = math.pi * 0.15 * (8e6 * 0.05 * 0.008**3 / 12) / 4 * (1 / 0.089**2 + 1 / 0.054**2)
    for pitch in (0.034, 0.025, 0.017):
        keys = track(
            pairs__main__link__loss_factor=0, pairs__front__link__pitch=pitch, pairs__rear__link__pitch=pitch
        )
        runs = [
            run("flipper-robot", "straight", tracks=model, speed=1, duration=1, set=keys) for model in MODELS
        ]
        losses = [each.summary["energy"]["loss_bushing_hysteresis"] / len(FLIPPERS) for each in runs]
        yield [digits(1e3 * pitch), digits(drag, 3), *(beside(loss, drag) for loss in losses)]


def band_beside_links() -> Iterator[list[str]]:
    """**The band beside links** (itself). Turns are at 2 m/s with 1 m/s between the sides, and at a quarter and half of
    that for the robot. Segments lose in their impacts on the wheels, which a belt and the band do not.
    """
    yield ["Vehicle", "Quantity", "Links", "Band"]
    sand, turn = {"soil": "dry-sand"}, {"speed": 2, "delta_v": 1}
    for vehicle, what, trial, keys, channel, unit in (
        (
            "belt-tractor",
            "Drive power on firm ground at 3 m/s, kW",
            "straight",
            {"speed": 3},
            "drive_power",
            1e3,
        ),
        (
            "belt-tractor",
            "Drive power on sand at 2 m/s, kW",
            "straight",
            sand | {"speed": 2},
            "drive_power",
            1e3,
        ),
        ("belt-tractor", "Sinkage there, mm", "straight", sand | {"speed": 2}, "sinkage", 1e-3),
        ("belt-tractor", "Yaw rate, rad/s", "steer", turn, "yaw_rate", 1),
        ("belt-tractor", "Turning moment, kN m", "steer", turn, "turning_moment", 1e3),
        (
            "flipper-robot",
            "Drive power on firm ground at 1 m/s, W",
            "straight",
            {"speed": 1},
            "drive_power",
            1,
        ),
        (
            "flipper-robot",
            "Drive power on sand at 1 m/s, W",
            "straight",
            sand | {"speed": 1},
            "drive_power",
            1,
        ),
        ("flipper-robot", "Yaw rate, rad/s", "steer", {"speed": 0.5, "delta_v": 0.5}, "yaw_rate", 1),
    ):
        summaries = (run(vehicle, trial, tracks=model, duration=3, **keys).summary for model in MODELS)
        links, band = ((summary["mean"] | summary["result"])[channel] for summary in summaries)
        yield [f"`{vehicle}`", what, digits(links / unit, 3), beside(band, links, unit)]


SUBJECT = Subject(
    "Rubber tracks",
    "[Rubber belts](rubber-tracks.md), in segments and as a band.",
    [capstan_limit, bending_loss, band_beside_links],
    {
        "track/test_rubber_belts.py": [
            Held(
                "The tensions either side of a slipping drive wheel, at 10 m/s",
                "The capstan law, less the centrifugal tension",
                Kind.THEORY,
                "3%",
                "test_the_tensions_of_a_fast_belt_have_the_capstan_ratio_beyond_their_centrifugal_part",
            ),
            Held(
                "The force at which a belt slips between fixed centres",
                "The limit that `check` gives",
                Kind.THEORY,
                "5%",
                "test_check_gives_the_force_at_which_a_belt_slips_between_fixed_centres",
            ),
        ]
    },
    """No belt has been compared with a measurement. Lugs never jump; the force from which a run warns
    that they would is an estimate. Friction does not fall with sliding speed or with mud.
    The band has no width to scrub with, so it turns more readily than links where a belt is wide for
    its length.
    """,
)
