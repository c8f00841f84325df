"""The key `commands` of a scenario: a log's file, or a table that says how to read it."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool, StrictStr, ValidationInfo

from grouser.control.logs.bags import BAG_SUFFIXES, INDEX, read_bag
from grouser.control.logs.log import CommandLog
from grouser.control.logs.table_logs import read_table_log
from grouser.control.yaw_rate import FASTEST_TURN
from grouser.engine.settings import FASTEST, LONGEST_RUN
from grouser.files.cautions import warn
from grouser.files.errors import InputError, Refusal
from grouser.files.specs import DataFile, Reading, Spec, quantity, validate

_STREAMED, _SILENCE = (
    0.25,
    1.0,
)  # s between most commands of a stream, and of a gap in one that is worth a warning


class LogSpec(Spec):
    file: DataFile  # a table, a ROS 1 `.bag`, or a ROS 2 bag's folder, `.db3` or `.mcap`
    # of a bag's Twist or TwistStamped messages; default: the only one, or that named `cmd_vel`
    topic: StrictStr | None = None
    # the topic of a bag's Odometry messages, or false for none; default: the only one, or that named `odom`
    odometry: Annotated[StrictStr | StrictBool, Field(union_mode="left_to_right")] = True
    # after which the vehicle stops if no command has come; default: a command holds until the next
    timeout: Annotated[float, quantity("s", least=0.001)] | None = None


def read_log(value: Any, info: ValidationInfo) -> CommandLog:
    reading: Reading = info.context  # type: ignore[assignment]
    if not isinstance(value, str | dict):
        raise Refusal('give the file of a log, or a table like { file = "run.bag", topic = "/cmd_vel" }')
    table = value if isinstance(value, dict) else {"file": value}
    spec = validate(LogSpec, table, reading)
    path = spec.file
    if path.name == INDEX:  # a run folder must refer to the whole bag, and not copy its index alone
        path = reading.source.files[table["file"]] = path.parent
    if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES:
        log = read_bag(path, spec.topic, spec.odometry)
    elif spec.topic is not None or isinstance(spec.odometry, str):
        raise Refusal(
            "only a bag has topics; remove this", ("topic" if spec.topic is not None else "odometry",)
        )
    else:
        log = read_table_log(path)
        log = log if spec.odometry else CommandLog(log.times, log.speeds, log.yaw_rates, None)
    for values, most, unit in ((log.speeds, FASTEST, "m/s"), (log.yaw_rates, FASTEST_TURN, "rad/s")):
        if abs(worst := values[(row := np.abs(values).argmax())]) > most:
            raise InputError(
                f"{path}: the command at {log.times[row]:.4g} s is {worst:g} {unit}, and the most is {most:g}; "
                "check its unit"
            )
    if log.end > LONGEST_RUN:
        raise InputError(
            f"{path}: it spans {log.end:.4g} s, and a run at most {LONGEST_RUN:g} s; check its times"
        )
    if spec.timeout:
        return log.with_timeout(spec.timeout)
    gaps = np.diff(log.times, append=log.end)
    held = gaps * ((log.speeds != 0) | (log.yaw_rates != 0))
    if np.median(gaps) < _STREAMED and held.max() > _SILENCE:
        warn(
            f"The commands of {path.name} cease for {held.max():.3g} s at {log.times[held.argmax()]:.4g} s, and the "
            "last is held. If the robot stops by itself then, set commands.timeout."
        )
    return log
