"""Whatever a parser is given, it answers with finite numbers or with our own error.

Set GROUSER_FUZZ to a number of examples to search longer, from a new seed.
"""

import contextlib
import math
import os

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from terrain_files import write_crg

from grouser import InputError
from grouser.files.errors import Refusal
from grouser.files.expressions import evaluate, names_in
from grouser.files.series import read_series_file
from grouser.files.tables import read_sheet
from grouser.files.units import looks_like_quantity, si_factor, to_si
from grouser.ground.routes.table_files import read_table_route
from grouser.ground.soil.measurements import is_shear_table, read_plate_trials, read_shear_trials
from grouser.ground.terrain.raster_files.ascii_grids import open_ascii_grid
from grouser.ground.terrain.road_files.reading import read_road
from grouser.running_gear.tire.soil.families import Family
from grouser.running_gear.track.outlines import read_outline_file
from grouser.running_gear.track.sprocket import _interpolated

LONG = int(os.environ.get("GROUSER_FUZZ", 0))
fuzzed = settings(max_examples=LONG or 60, derandomize=not LONG)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NUMBERS = [
    "0",
    "1",
    "-1",
    "2.5",
    "1,5",
    "1e-320",
    "1e-30",
    "9e8",
    "1e19",
    "1e308",
    "1e999",
    "nan",
    "inf",
    "9" * 400,
]
MARKS = [*" \t\n\r,;|\"'#%!$*=:._-+/^()[]{}\0\x1a\x1c\x85\xa0\u2212²°µ\u0663", "\n\n", "**"]
UNITS = "m mm km h s kg N kN Nm Pa deg rad rpm degC dB Np octave percent ton Qm qm pi nan".split()  # noqa: SIM905


def joined(pieces, most):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


# Random text seldom gets past a header, so valid files are damaged instead: (where, bytes cut, what is put in).
EDITS = st.lists(
    st.tuples(
        st.integers(0, 5000),
        st.integers(0, 12),
        st.sampled_from(["", *NUMBERS, *MARKS, *UNITS]).map(str.encode) | st.binary(max_size=4),
    ),
    min_size=1,
    max_size=4,
)


def edited(data, edits):
    for place, cut, insert in edits:
        place %= len(data) + 1
        data = data[:place] + insert + data[place + cut :]
    return data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def assert_finite_or_refused(path, content, read):
    path.write_bytes(content)
    try:
        arrays = read(path)
    except Refusal:
        return
    except InputError as error:
        assert path.name in str(error)
        return
    assert all(np.isfinite(array).all() for array in arrays)


def read_soil_test(path):
    if is_shear_table(path):
        return [trial.stress for trial in read_shear_trials([path])]
    return [trial.pressure for trial in read_plate_trials([path])]


TABLES = {
    "series": (
        "Lane 2\ntime [s];speed [km/h]\n0;0\n1,5;10\n2;1.200,5\n",
        lambda path: [read_series_file(path, ("s", "m"), "m/s").points],
    ),
    "tooth": (
        "# x z\n-0.06 0.04\n0 -0.018\n0.06 0.04\n",
        lambda path: [_interpolated(read_outline_file(path, "pin_profile"), "spline", True)],
    ),
    "plate": (
        "trial,diameter,depth,force\n,mm,mm,N\nA,40,1,20\nA,40,5,61\nB,80,2,70\nB,80,9,400\n",
        read_soil_test,
    ),
    "shear": ("normal_kPa\tj_mm\tshear_kPa\n10\t1\t3\n10\t4\t6\n30\t1\t8\n30\t4\t18\n", read_soil_test),
    "route": (
        "x [m],y [m],speed,join\n0,0,1,line\n5,0,,arc\n9,4,2,\n",
        lambda path: [read_table_route(path, None).places],
    ),
    "tire": (
        "pressure [bar],strength [kPa],load [kN],deflection [mm],sinkage [mm]\n1,100,3,3,27\n1,100,6,8,47\n",
        lambda path: [Family(path).curve(1e5, 1e5, is_driven=False)],
    ),
}


@pytest.mark.parametrize("kind", TABLES)
@fuzzed
@given(edits=EDITS)
def test_a_damaged_table(folder, kind, edits):
    text, read = TABLES[kind]
    assert_finite_or_refused(folder / "table.csv", edited(text.encode(), edits), read)


@fuzzed
@given(joined([*NUMBERS, *MARKS, *UNITS, *"\n\n\n,,;  ", "\n1,2", "\n3 4"], 30))
def test_any_text_as_a_table(folder, text):
    def read(path):
        sheet = read_sheet(path)
        assert all(len(row) == sheet.width for row in sheet.rows + sheet.headings)
        return [sheet.numbers(column, "m") for column in range(sheet.width)]

    assert_finite_or_refused(folder / "table.csv", text.encode(), read)


@fuzzed
@given(
    st.lists(st.lists(st.floats(-1e9, 1e9), min_size=3, max_size=3), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", "."), ("\t", ","), (" ", ",")]),
    st.sampled_from(["{!r}", "{:.4f}", "{:.6E}"]),
)
def test_numbers_that_were_written_are_read_back_or_refused_as_ambiguous(folder, rows, marks, form):
    cells = [[form.format(value) for value in row] for row in rows]
    path = folder / "written.csv"
    path.write_text("\n".join(marks[0].join(row).replace(".", marks[1]) for row in cells))
    try:
        sheet = read_sheet(path)
    except InputError as error:
        assert "decimal comma or a thousands" in str(error)
        return
    read = np.column_stack([sheet.numbers(column, "m") for column in range(3)])
    np.testing.assert_array_equal(read, np.array(cells, dtype=float))


CRG_KEYS = [
    *(
        f"reference_line_{end}_{axis}"
        for end in ("start", "end")
        for axis in ("u", "x", "y", "z", "phi", "s", "b")
    ),
    *(f"scale_{what}" for what in ("length", "width", "slope", "banking", "curvature", "z_grid")),
    *("reference_line_increment", "long_section_v_increment", "long_section_v_left", "grid_nan_offset"),
]


@fuzzed
@given(
    st.sampled_from(["LRFI", "LDFI", "KRBI", "KDBI"]),
    st.dictionaries(st.sampled_from(CRG_KEYS), st.sampled_from(NUMBERS), max_size=3),
    st.sampled_from([0, 1, 2]),
    st.just([]) | EDITS,
)
def test_a_damaged_road(folder, encoding, keys, nan_mode, edits):
    def read(path):
        road = read_road(path)
        assert road.grid.shape == (len(road.u), len(road.v))
        assert not np.isinf(road.grid).any()
        return road.u, road.v, road.line, road.line_heights, road.banking

    grid = np.array([[0.0, 0.1, np.nan], [0.1, 0.2, 0.3], [0.0, -0.1, 0.0], [0.0, 0.0, 0.0]])
    lines = "\n".join(f"{key} = {value}" for key, value in (keys | {"grid_nan_mode": nan_mode}).items())
    path = write_crg(folder / "road.crg", grid, 1.0, 1.5, encoding, lines, phi=0.1, slope=0.02, banking=0.01)
    assert_finite_or_refused(path, edited(path.read_bytes(), edits), read)


@fuzzed
@given(EDITS)
def test_a_damaged_ascii_grid(folder, edits):
    def read(path):
        grid = open_ascii_grid(path)
        assert grid.read_values().shape == (grid.rows, grid.columns)
        return grid.corner, grid.cell

    text = b"ncols 2\nnrows 2\nxllcorner 0\nyllcenter 5\ncellsize 2.5\nNODATA_value -9999\n1.5 2\n3 -9999\n"
    assert_finite_or_refused(folder / "grid.asc", edited(text, edits), read)


@fuzzed
@given(
    st.sampled_from(["", *NUMBERS]),
    joined([*UNITS, *UNITS, *MARKS, *"   //*", "2", "^-9", "^0.5", "99"], 10),
    st.sampled_from(["", "m", "rad", "m/s", "N m", "kg m2", "Pa"]),
)
@example("1", " ".join(["Qm"] * 11) + "/(" + " ".join(["qm"] * 11) + ")", "")
@example("1", " ".join(["kg9"] * 14), "")
@example("1", "g99 g99", "")
def test_any_quantity(number, unit, si_unit):
    looks_like_quantity(f"{number} {unit}")
    with contextlib.suppress(Refusal):
        assert math.isfinite(to_si(f"{number} {unit}", si_unit))
    with contextlib.suppress(Refusal):
        assert 0 < si_factor(unit) < math.inf


ARITHMETIC = st.recursive(
    st.sampled_from([*NUMBERS, "a", "b", "pi", "1j", "True", "None", "...", "0x1f", "''"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(
            [
                *(
                    f"({{}} {mark} {{}})"
                    for mark in ("+", "-", "*", "/", "^", "%", "<", "==", "and", "or", "in")
                ),
                *(f"{name}({{}})" for name in ("-", "not ", "sqrt", "exp", "log", "tan", "acos", "min", "a")),
                *(f"{name}({{}}, {{}})" for name in ("max", "hypot", "atan2", "log", "abs")),
                "({} if {} else 1)",
            ]
        ),
        part,
        part,
    ),
    max_leaves=8,
)


@fuzzed
@given(ARITHMETIC | joined([*NUMBERS, *MARKS, "a", "min", " if ", " else ", "lambda", "f'{", "\ud800"], 12))
def test_any_expression(text):
    def lookup(name):
        if name != "a":
            raise Refusal("no such parameter")
        return 2.0

    with contextlib.suppress(Refusal):
        names_in(text)
        assert math.isfinite(evaluate(text, lookup))


@pytest.mark.parametrize("mark", ["(", "[", " ", ",", "_m", "in ", "( ", "\t"])
def test_a_heading_as_long_as_a_line_may_be_is_passed_over(tmp_path, mark):
    (tmp_path / "a.csv").write_text(f"x;z{mark * (9990 // len(mark))}?\n0;1\n2;3")
    assert read_series_file(tmp_path / "a.csv", ("m",), "m").points.tolist() == [[0, 1], [2, 3]]
