"""A robot on four skid-steered tires, on asphalt and on sand."""

from collections.abc import Iterator

import numpy as np

import grouser
from verification.chart import Chart, Curve, Style
from verification.subject import Finding, Standing, Subject
from verification.validation import VEHICLES
from verification.validation.robots import Turns, read_log, steady_yaw_rates

LOG, VEHICLE = "measured/warthog_skid_steer.csv", str(VEHICLES / "warthog.toml")
RADIUS, GAUGE = 0.3, 1.12  # m
STEADY = 0.5  # rad/s: the wheels' rates scatter by less than this, and one of them is larger
GROUNDS = {"asphalt": {"friction": 0.8}, "sand": {"soil": "dry-sand"}}


def _rolling_radius() -> float:
    channels = grouser.Simulation(VEHICLE, speed=1.0).step(0.1)
    return float(channels["rim_speed_left"] / channels["wheel_rate"][0])


def turns(surface: str, every: int = 1, **ground: float) -> Turns:
    log = read_log(LOG)[::every]
    rates = np.array([log["wheel_left_rad_s"], log["wheel_right_rad_s"]])
    rows = np.char.startswith(log["surface"], surface) & (log["wheel_sd_rad_s"] < STEADY)
    rows &= abs(rates).max(axis=0) > STEADY
    speeds = rates[:, rows] * _rolling_radius()
    return Turns(
        (rates[1] - rates[0])[rows] * RADIUS / GAUGE,
        log["yaw_rate_gyro_rad_s"][rows],
        *(
            steady_yaw_rates(VEHICLE, speeds, 6.0, GROUNDS[surface] | ground | {"effects": on})
            for on in (True, False)
        ),
    )


def yaw_rates() -> Iterator[Finding | Chart]:
    """Each steady row of the log is driven for 6 s, as it was, at its measured wheel rates. The ground was not
    measured: asphalt has a friction of 0.8 here, and sand is `dry-sand`. Yaw gain is the yaw rate over its value
    without slip. The last rows show how much the unknown friction matters.
    """
    for surface in GROUNDS:
        found = turns(surface)
        for finding in found.findings(f"on {surface}"):
            yield finding._replace(standing=Standing.CALIBRATED) if surface == "asphalt" else finding
        curves = [
            Curve("Gyroscope", found.no_slip, found.measured, Style.LOGGED),
            Curve("Grouser", found.no_slip, found.predicted, Style.SCATTER),
        ]
        labels = "Yaw rate without slip, rad/s", "Yaw rate, rad/s"
        yield Chart(f"warthog-{surface}", f"The Warthog on {surface}", *labels, curves)
    yield from turns("asphalt", friction=0.9).findings(
        "on asphalt with a friction of 0.9", is_calibrated=True
    )


SUBJECT = Subject(
    "The Warthog",
    """A Clearpath Warthog of 470 kg, on four skid-steered tires. The logs are first-hand, from Norlab at
    Université Laval (norlab-ulaval/DRIVE, BSD-3-Clause licence).
    [Its file](../verification/validation/vehicles/warthog.toml) has nothing fitted.
    """,
    [yaw_rates],
    {},
    """
    - A tire that grips less across than along lets the robot yaw too fast, most of all in its turns at 0.3 g. Rig data
      show that loss at road speeds only. That it fades below a few m/s was chosen with this log in view, so the rows on
      asphalt are calibrated. The ideal tire has no such loss, and is the nearer at a friction of 0.8, but not at 0.9.
    - The centre of gravity and the tires' stiffness are estimates.
    - Wheelbase and gauge alone give nearly this gain, so it is a weak test of the tire. No torque was logged.
    """,
    [LOG],
)
