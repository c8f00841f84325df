"""A robot on two rubber tracks, on an indoor floor."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import grouser
from verification.chart import Chart, Curve, Style
from verification.subject import Finding, Standing, Subject
from verification.validation import VEHICLES
from verification.validation.robots import Turns, read_log, steady_yaw_rates

LOG, VEHICLE = "measured/maxxii_indoor.csv", str(VEHICLES / "maxxii.toml")
GAUGE = 0.606  # m
LOWERED = {"vehicle.track.suspension.z": [-0.166, -0.188, -0.188, -0.131]}


def turns(tracks: str, every: int, changes: dict[str, list[float]] | None = None) -> Turns:
    log = read_log(LOG)[::every]
    speeds = np.array([log["derived_track_left_m_s"], log["derived_track_right_m_s"]])
    rates = (
        steady_yaw_rates(VEHICLE, speeds, 2.0, {"effects": on}, tracks=tracks, set=changes or {})
        for on in (True, False)
    )
    return Turns((speeds[1] - speeds[0]) / GAUGE, log["derived_yaw_rate_rad_s"], *rates)


def yaw_rates() -> Iterator[Finding | Chart]:
    """The band drives every pair of track speeds in the log, and links every thirteenth, at a friction of 0.8. The
    share of the load on each wheel is unknown and decides the gain. The last rows show that: they lower the two
    inner wheels by 2 mm, a figure that was chosen on this log for this robot alone.
    """
    band, links = turns("band", 1), turns("links", 13)
    yield from links.findings("on links")
    yield from band.findings("on the band")
    yield from turns("band", 4, LOWERED).findings("on the band, inner wheels lowered", is_calibrated=True)
    curves = [
        Curve("Measured", band.no_slip, band.measured, Style.LOGGED),
        Curve("Band", band.no_slip, band.predicted, Style.OTHER_SCATTER),
        Curve("Links", links.no_slip, links.predicted, Style.SCATTER),
    ]
    yield Chart("maxxii", "MAXXII indoors", "Yaw rate without slip, rad/s", "Yaw rate, rad/s", curves)


def calibration() -> Iterator[Sequence[str]]:
    """[`grouser fit`](optimizing.md#fitting) on the band, with the two guesses of the rows above as its keys: the
    height of the inner wheels, drawn at -186 mm, and the floor's friction. It sees a fifth of the turns. The height
    stands in for the unknown share of the load on each wheel, and is no measurement of the robot. All that it
    corrects is the yaw gain: a straight line through the log, with no model, does as well. The held-out turns are of
    the same robot on the same floor, and the bounds were set with the whole log in view, so this validates nothing.
    """
    log = read_log(LOG)
    left, right = log["derived_track_left_m_s"], log["derived_track_right_m_s"]
    rows = np.column_stack([(left + right) / 2, right - left, log["derived_yaw_rate_rad_s"]])
    inner = [f"vehicle.track.suspension.z.{wheel}" for wheel in (1, 2)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "turns.csv")
        np.savetxt(path, rows, "%.8g", ",", header="speed [m/s],delta_v [m/s],result.yaw_rate [rad/s]")
        plan = {
            "scenario": {"vehicle": VEHICLE, "trial": "steer", "tracks": "band", "duration": "2 s"},
            "measured": path,
            "hold_out": 0.8,
            "between": {
                "height": {"from": "-190 mm", "to": "-183 mm", "keys": inner},
                "friction": [0.4, 1.2],
            },
        }
        found = grouser.fit(plan)
    summary, held = found.summary, found.summary["held_out_rows"]
    yield "What", "Unfitted", "Fitted", "Standard error", "Standing"
    for key, what, drawn, size, unit in (
        ("height", "Height of the inner wheels", "-186 mm", 1e-3, " mm"),
        ("friction", "Friction", "0.8", 1.0, ""),
    ):
        error = found.standard_error[key]
        doubt = "not determined" if error is None else f"{error / size:.2f}{unit}"
        doubt += ", on its bound" * (key in summary["on_bound"]) + ", left as it was" * (
            key in summary["kept"]
        )
        yield what, drawn, f"{found.best[key] / size:.2f}{unit}", doubt, Standing.CALIBRATED
    for what, *errors in (
        (f"all {len(rows)} turns", summary["unfitted_error"], None),
        (f"the {len(rows) - held} turns that were fitted", None, found.rms_error),
        (
            f"the {held} turns that were held out",
            summary["unfitted_held_out_error"],
            summary["held_out_error"],
        ),
    ):
        cells = ["" if error is None else f"{error:.3f} rad/s" for error in errors]
        yield f"RMS error of yaw rate, {what}", *cells, "", "" if errors[1] is None else Standing.CALIBRATED
    (squares,) = np.linalg.lstsq(rows[:, 1:2], rows[:, 2], rcond=None)[1]
    line = f"{np.sqrt(squares / len(rows)):.3f} rad/s"
    yield "RMS error of a straight line through all turns, with no model", "", line, "", ""


SUBJECT = Subject(
    "MAXXII",
    """A robot of 61 kg on rubber tracks. The log is first-hand, from Focchi et al. at the University of Trento
    (arXiv 2409.18641; mfocchi/tracked_robot_simulator, Apache-2.0 licence).
    [Its file](../verification/validation/vehicles/maxxii.toml) has nothing fitted.
    """,
    [yaw_rates, calibration],
    {},
    """
    - Yaw gain hardly depends on the friction or on how the shear builds up, and no torque was logged. So this says
      little about a small robot's turning torque.
    """,
    [LOG],
)
