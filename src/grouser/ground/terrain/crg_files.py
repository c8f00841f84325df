"""OpenCRG files (ASAM OpenCRG 1.2), in all four encodings.

Modifiers that scale the road or replace missing values are applied. Those that only move it are not, so that
heights stay in the file's own datum; nor are the evaluation options, which say what lies beyond its edges.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grouser.files import limits
from grouser.files.errors import InputError, shown
from grouser.files.text import read_bytes
from grouser.ground.terrain.raster_checks import damaged
from grouser.numerics.structs import Array

_RECORD = 80  # bytes
_DATA_MARK = re.compile(rb"(?:^|(?<=\r))\$\$\$\$[^\r\n]*(?:\r\n|\n|\r(?![^\r]*\n))?", re.MULTILINE)
_LONG_SECTION = re.compile(r"long section (?:\d+|at v ?= ?(\S+))")
_LINE_CHANNELS = ("phi", "slope", "banking", "x", "y", "u")
_HIGHEST = 1e5  # m; a flipped bit in a float's exponent gives more


@dataclass(frozen=True)
class Road:
    encoding: str
    u: Array  # (n,)
    v: Array  # (m,), rising
    line: Array  # (n, 2): x and y of the reference line
    line_heights: Array  # (n,)
    banking: Array  # (n,)
    grid: Array  # (n, m); NaN where a value is missing


class _Header:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self.encoding = path, "KRBI"
        self.values: dict[str, tuple[int, str]] = {}
        self.channels: list[tuple[int, str]] = []
        section = ""
        for number, full in enumerate(re.split(r"\r\n|\n|\r", text.lower()), start=1):
            line = " ".join(full.partition("!")[0].split())
            if line.startswith("$"):
                section = line[1:].partition(" ")[0]
            elif not line or line.startswith("*"):
                continue
            elif section == "road_crg_file":
                raise InputError(
                    f"{path}, line {number}: it only refers to another file; give that file instead"
                )
            elif section in ("road_crg", "road_crg_mods"):
                key, _, value = line.partition("=")
                self.values[key.strip()] = (number, value.strip())
            elif section == "kd_definition" and line.startswith("#:"):
                self.encoding = line[2:].strip().upper()
            elif section == "kd_definition" and line.startswith("d:"):
                self.channels.append((number, line[2:].partition(",")[0].strip()))
        if not re.fullmatch("[KL][RD][FB]I", self.encoding):
            raise damaged(path, f"{shown(self.encoding)} is none of LRFI, LDFI, KRBI and KDBI")

    def number(self, key: str, default: float = math.nan) -> float:
        return self.parsed(*self.values[key]) if key in self.values else default

    def parsed(self, line: int, text: str) -> float:
        try:
            if abs(value := float(text.replace("d", "e"))) < 1e9:
                return value
        except ValueError:
            pass
        raise InputError(
            f"{self.path}, line {line}: {shown(text)} is not a number of sensible size; correct it"
        )


def read_road(path: Path) -> Road:
    data = read_bytes(path, limits.TERRAIN_BYTES).removeprefix(b"\xef\xbb\xbf")
    mark = _DATA_MARK.search(data, 0, limits.DOCUMENT_BYTES)
    header = _Header(path, data[: mark.start() if mark else limits.DOCUMENT_BYTES].decode("latin-1"))
    if not mark or not header.channels:
        raise damaged(path, "it lacks the channel definitions or the $$$$ line of an OpenCRG road")
    step, first = (
        header.number("reference_line_increment", 0.01),
        header.number("reference_line_start_u", 0.0),
    )
    if step < 1e-4:
        raise InputError(f"{path}: reference_line_increment is {step:g}; it must be at least 0.0001 m")
    stated_rows = (header.number("reference_line_end_u") - first) / step + 1
    first_line = data.count(b"\n", 0, mark.end()) + 1
    table = _table(
        header, data[mark.end() :], first_line, None if math.isnan(stated_rows) else round(stated_rows)
    )

    names = [name for _, name in header.channels]
    channels = {
        key: table[:, names.index(name)]
        for key in _LINE_CHANNELS
        if (name := f"reference line {key}") in names
    }
    for key, values in channels.items():
        if np.isnan(values[1:] if key in ("phi", "slope") else values).any():
            raise damaged(path, f"its reference line {key} has missing values")
    v, grid = _long_sections(header, table)
    length_scale = header.number("scale_length", 1.0)
    if min(length_scale, header.number("scale_width", 1.0)) < 1e-3:
        raise InputError(f"{path}: scale_length and scale_width must be at least 0.001; correct them")
    count = len(table)
    slopes = channels.get("slope", np.full(count, header.number("reference_line_start_s", 0.0)))
    heights = _integrated(header, "z", slopes[1:] * step)
    banking = channels.get("banking", np.full(count, header.number("reference_line_start_b", 0.0)))
    return Road(
        header.encoding,
        first + np.arange(count) * step * length_scale,
        v * header.number("scale_width", 1.0),
        _reference_line(header, channels, count, step) * length_scale,
        heights[0] + (heights - heights[0]) * length_scale * header.number("scale_slope", 1.0),
        banking * header.number("scale_banking", 1.0),
        _missing_replaced(header, grid * header.number("scale_z_grid", 1.0)),
    )


def _table(header: _Header, data: bytes, first_line: int, stated_rows: int | None) -> Array:
    path, width = header.path, len(header.channels)
    is_long, is_double, is_text = (header.encoding[i] == letter for i, letter in enumerate("LDF"))
    size = (10 if is_text else 4) * (2 if is_double else 1)
    per_record = _RECORD // size
    if is_text:
        values = _text_values(path, data, size, first_line)
    else:
        with np.errstate(invalid="ignore"):
            values = np.frombuffer(data, f">f{size}", len(data) // size).astype(float)
    stride = -(-width // per_record) * per_record if is_long and not is_text else width
    rows, rest = divmod(len(values), stride)
    if not is_long or not is_text:  # NaN fills the last record
        while (
            len(values) - (rows - 1) * stride < per_record
            and rows > (stated_rows or 0)
            and np.isnan(values[(rows - 1) * stride :]).all()
        ):
            rows -= 1
    is_whole = np.isnan(values[rows * stride :]).all() and (
        is_text or stated_rows or len(data) % _RECORD == 0
    )
    if rows != (stated_rows or rows) or rows < 2 or not is_whole or (rest and is_text and is_long):
        promised = f", but its header promises {stated_rows}" if stated_rows else ""
        raise damaged(path, f"it has {len(values) / stride:.6g} cross sections of {width} values{promised}")
    table = values[: rows * stride].reshape(rows, stride)[:, :width]
    if np.any(np.abs(table) > 1e9):
        raise damaged(path, "it holds values that are far too large")
    return table


def _text_values(path: Path, data: bytes, size: int, first_line: int) -> Array:
    """Fields have a fixed width, so numbers may touch."""
    values = []
    for number, line in enumerate(data.rstrip(b"\x1a").splitlines(), start=first_line):
        line = line.rstrip()
        for start in range(0, len(line), size):
            field = line[start : start + size]
            try:
                if len(field) < size and b"*" not in field:
                    raise ValueError(field)
                values.append(math.nan if b"*" in field else float(field.upper().replace(b"D", b"E")))
            except ValueError:
                text = shown(field.decode("latin-1"))
                raise damaged(path, f"line {number}: {text} is not a number of {size} characters") from None
    return np.array(values)


def _long_sections(header: _Header, table: Array) -> tuple[Array, Array]:
    columns, stated = [], []
    for column, (line, name) in enumerate(header.channels):
        if match := _LONG_SECTION.fullmatch(name):
            columns.append(column)
            stated.append(header.parsed(line, match[1]) if match[1] else math.nan)
        elif name.removeprefix("reference line ") not in _LINE_CHANNELS:
            raise InputError(
                f"{header.path}, line {line}: the channel {shown(name)} is not known; correct it"
            )
    v = np.array(stated)
    if len(v) > 1 and np.isnan(v).all():
        right, left = header.number("long_section_v_right"), header.number("long_section_v_left")
        spread = (left - right) / (len(v) - 1)
        step = header.number("long_section_v_increment", 0.01 if math.isnan(spread) else spread)
        if abs(step - spread) > 1e-3 * abs(spread):
            raise damaged(
                header.path, f"{len(v)} long sections {step:g} m apart do not span {right:g} to {left:g}"
            )
        step = step if math.isnan(spread) else spread
        span = step * (len(v) - 1)
        v = next(x for x in (right, left - span, -span / 2) if not math.isnan(x)) + step * np.arange(len(v))
    order = np.argsort(v)
    if len(v) < 2 or not np.all(np.diff(v[order]) > 0):
        raise InputError(
            f"{header.path}: a road needs two or more long sections, each at its own v; correct them"
        )
    grid = table[:, np.array(columns)[order]]
    if np.any(np.abs(grid) > _HIGHEST):
        raise damaged(header.path, f"it holds a height of {np.nanmax(np.abs(grid)):g} m")
    return v[order], grid


def _reference_line(header: _Header, channels: dict[str, Array], count: int, step: float) -> Array:
    if "x" in channels and "y" in channels:
        line = np.column_stack([channels["x"], channels["y"]])
    else:
        # A heading belongs to the piece that ends at its cross section.
        phi = channels.get("phi", np.full(count, header.number("reference_line_start_phi", 0.0)))[1:]
        line = np.column_stack(
            [_integrated(header, "x", step * np.cos(phi)), _integrated(header, "y", step * np.sin(phi))]
        )
    if (scale := header.number("scale_curvature", 1.0)) != 1:
        pieces = np.diff(line @ (1, 1j))
        phi = np.unwrap(np.angle(pieces))
        bent = np.cumsum(np.append(0, np.abs(pieces) * np.exp(1j * (phi[0] + scale * (phi - phi[0])))))
        line = line[0] + np.column_stack([bent.real, bent.imag])
    return line


def _integrated(header: _Header, axis: str, steps: Array) -> Array:
    """Where the header states the end, the rounding errors of the sum are spread over the road."""
    values = header.number(f"reference_line_start_{axis}", 0.0) + np.cumsum(np.append(0.0, steps))
    error = header.number(f"reference_line_end_{axis}", values[-1]) - values[-1]
    if abs(error) > 0.01 * len(steps) * header.number("reference_line_increment", 0.01):
        raise InputError(
            f"{header.path}: its reference line ends at {axis} = {values[-1]:g}, but reference_line_end_{axis} "
            f"says {values[-1] + error:g}; correct or remove that line"
        )
    return np.asarray(values + np.linspace(0, error, len(values)))


def _missing_replaced(header: _Header, grid: Array) -> Array:
    """grid_nan_mode 1 sets missing values to zero, and 2 holds the nearest value of the cross section."""
    mode, is_missing = header.number("grid_nan_mode", 0), np.isnan(grid)
    if mode not in (1, 2):
        return grid
    replaced = np.nan_to_num(grid)
    for row in np.flatnonzero(is_missing.any(axis=1) & ~is_missing.all(axis=1)) if mode == 2 else ():
        known = np.flatnonzero(~is_missing[row])
        replaced[row] = np.interp(np.arange(grid.shape[1]), known, grid[row, known])
    return np.asarray(replaced + is_missing * header.number("grid_nan_offset", 0.0))
