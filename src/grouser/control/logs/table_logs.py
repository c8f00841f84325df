"""A log as a table, such as `rostopic echo -p` or PlotJuggler writes, or as someone types it."""

import re
from pathlib import Path

import numpy as np

from grouser.control.logs.log import CommandLog, Odometry
from grouser.files.cautions import warn
from grouser.files.errors import InputError, shown
from grouser.files.tables import Sheet, read_sheet
from grouser.files.tables.times import seconds
from grouser.numerics.structs import Array

# By meaning, patterns for a heading whose words are joined by single spaces. Of several, the earlier pattern wins.
_HEADINGS = {
    "time": (r"^(time|t|timestamp|time stamp)\b", r"\b(time|stamp|timestamp)\b"),
    "speed": (r"\bcmd\b.*\blinear x\b", r"\blinear x\b", r"^(cmd )?(speed|velocity|linear|vx|v)\b"),
    "yaw_rate": (r"\bcmd\b.*\bangular z\b", r"\bangular z\b", r"^(cmd )?(yaw ?rate|angular|omega|wz|w)\b"),
    "sideways": (r"\bcmd\b.*\blinear y\b", r"\blinear y\b", r"^vy\b"),
    "x": (r"^(odom )?x\b|\bposition x\b",),
    "y": (r"^(odom )?y\b|\bposition y\b",),
    "yaw": (r"(^|\borientation |^odom )(yaw|theta)\b(?! ?rate)",),
}
_NEEDED = ("time", "speed", "yaw_rate")


def read_table_log(path: Path) -> CommandLog:
    sheet = read_sheet(path)
    sheet.refuse_one_named()
    columns = dict(zip(_NEEDED, sheet.named, strict=True)) if len(sheet.named) == 3 else _columns(sheet)
    times = seconds(sheet, columns["time"])
    if (falls := np.flatnonzero(np.diff(times) < 0)).size:
        raise sheet.error(int(falls[0]) + 1, "this is earlier than the row before; sort the rows by time")
    rows = _filled(sheet, columns["speed"], columns["yaw_rate"])
    if not len(rows):
        raise InputError(f"{sheet.path}: no row has a command; give at least one")
    times, commands = times - times[rows[0]], sheet.with_rows(rows.tolist())
    if "sideways" in columns:
        sideways = sheet.with_rows(_filled(sheet, columns["sideways"]).tolist())
        warn_of_sideways(sheet.path, sideways.numbers(columns["sideways"], "m/s"))
    speeds, yaw_rates = (
        commands.numbers(columns["speed"], "m/s"),
        commands.numbers(columns["yaw_rate"], "rad/s"),
    )
    return CommandLog(times[rows], speeds, yaw_rates, _odometry(sheet, columns, times))


def warn_of_sideways(path: Path, speeds: Array) -> None:
    if np.any(speeds):
        warn(
            f"{path} also commands up to {np.abs(speeds).max():.3g} m/s sideways, which no vehicle here can follow."
        )


def _filled(sheet: Sheet, *columns: int) -> Array:
    """Give the rows that have any of these columns. An export of several topics leaves each empty between its own."""
    return np.flatnonzero([any(cells[column] for column in columns) for cells in sheet.rows])


def _columns(sheet: Sheet) -> dict[str, int]:
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", sheet.heading(column)) for column in range(sheet.width))
    words = [" ".join(re.findall("[a-z]+", heading.lower())) for heading in spaced]
    columns = {}
    for meaning, patterns in _HEADINGS.items():
        matches = (
            [index for index, text in enumerate(words) if re.search(pattern, text)] for pattern in patterns
        )
        found = next(filter(None, matches), [])
        if len(found) > 1:
            raise InputError(
                f"{sheet.path}: the columns {shown([sheet.heading(column) for column in found])} could each be the "
                f"{meaning}; remove all but one, or name time, speed and yaw rate, as in {sheet.path}#1,2,3"
            )
        if found:
            columns[meaning] = found[0]
    if missing := [meaning for meaning in _NEEDED if meaning not in columns]:
        raise InputError(
            f"{sheet.path}: no column is headed as the {missing[0]}; head them time, speed and yaw_rate, or linear.x "
            f"and angular.z, or name those three, as in {sheet.path}#1,2,3"
        )
    return columns


def _odometry(sheet: Sheet, columns: dict[str, int], times: Array) -> Odometry | None:
    rows = _filled(sheet, columns["x"], columns["y"]) if {"x", "y"} <= columns.keys() else np.zeros(0, int)
    if len(rows) < 2:
        return None
    poses, headings = sheet.with_rows(rows.tolist()), None
    if "yaw" in columns:  # ROS's angles are radians, so a heading without a unit is taken as that
        unit = "rad" if poses.stated_unit(columns["yaw"], "rad") else ""
        headings = poses.numbers(columns["yaw"], unit)
        if not unit and np.abs(np.diff(np.unwrap(headings))).max() > 1:
            warn(
                f"The yaw of {sheet.path} is read in rad, but jumps as if it were in degrees; head it like yaw [deg]."
            )
    return Odometry(
        times[rows], poses.numbers(columns["x"], "m") + 1j * poses.numbers(columns["y"], "m"), headings
    )
