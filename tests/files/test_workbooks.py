"""Sheets of workbooks, as people save them."""

import contextlib
import datetime
import random
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import grouser
from grouser import InputError
from grouser.files.cautions import collecting
from grouser.files.series import read_series_file
from grouser.ground.routes.table_files import read_table_route
from grouser.ground.soil.measurements import read_plate_trials
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.sweeps.plan import read_plan

HEADING = ["time [s]", "speed [km/h]"]
ROWS = [[0, 0], [1.125, 18], [90, 36]]
POINTS = [[0, 0], [1.125, 5], [90, 10]]
NOON = datetime.datetime(2024, 3, 1, 12)


def workbook(path, rows, change=lambda sheet: None, **others):
    book = openpyxl.Workbook()
    for name, content in {"Run 1": rows, **others}.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    del book["Sheet"]
    change(book["Run 1"])
    book.save(path)
    return path


def formatted(column, number_format):
    def change(sheet):
        for cell in sheet[column][1:]:
            cell.number_format = number_format

    return change


def speeds(path, part="", unit="m/s"):
    return read_series_file(path.with_name(path.name + part), ("s",), unit).points


def timed(start):
    return [["time", HEADING[1]], *([start + datetime.timedelta(seconds=t), v] for t, v in ROWS)]


FORMS = {
    "clean": [HEADING, *ROWS],
    "titles and gaps": [
        [],
        [None, "Trial 3"],
        [None, "Date:", NOON],
        [],
        *([None, a, None, b] for a, b in [HEADING, *ROWS]),
    ],
    "facts above": [["Mass [kg]", 500], ["Duration [min]", 1.5], HEADING, *ROWS],
    "empty rows": [HEADING, [], ROWS[0], [], [], *ROWS[1:]],
    "units in a second row": [["time", "speed"], ["s", "km/h"], *ROWS],
    "wrapped headings": [["time\n[s]", "speed\n(km/h)"], *ROWS],
    "numbers as text": [HEADING, *([f" {t}", str(v)] for t, v in ROWS)],
    "a decimal comma in text beside true numbers": [HEADING, [0, "0,0"], *ROWS[1:]],
    "remarks": [[*HEADING, "remark"], ROWS[0], [*ROWS[1], "wet"], ROWS[2]],
    "a note below": [HEADING, *ROWS, [], ["Source: logger 2"]],
    "dates and times": timed(NOON),
    "from midnight": timed(NOON.replace(hour=0)),
    "durations": timed(datetime.timedelta()),
    "times of day": [timed(NOON)[0], *([t.time(), v] for t, v in timed(NOON)[1:])],
}


@pytest.mark.parametrize("form", FORMS)
def test_the_ways_that_people_lay_out_a_sheet_read_alike(tmp_path, form):
    with collecting() as warnings:
        np.testing.assert_allclose(speeds(workbook(tmp_path / "a.xlsx", FORMS[form])), POINTS, rtol=1e-12)
    assert not warnings


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([HEADING, *ROWS, ["=A4+1", "=B4"]], "formula in A5 has no stored value"),
        ([HEADING, *ROWS, ["#N/A", "#N/A"]], "row 5: '#N/A' in column A is a spreadsheet's error"),
        ([HEADING, ["#REF!", "#REF!"], *ROWS], "row 2: '#REF!'"),
        ([HEADING, [0, 0], [1, None], [2, 5]], "row 3: '' in column B"),
        ([HEADING, [0, 0], [1, True], [2, 5]], "row 3: 'TRUE'"),
        ([HEADING, [0, 0], [1, NOON], [2, 5]], "row 3: '2024-03-01"),
        ([HEADING, [0, 0], [1, "1,250"]], "decimal comma or a thousands"),
        ([HEADING, *ROWS, ["Mean", 18]], "row 5: 'Mean'"),
        ([["Speeds in km/h"], ["t", "v"], *ROWS], "speaks of km/h"),
        ([["Duration [min]", 1.5], ["t", "v"], *ROWS], "line 1 speaks of min"),
        ([], "no rows of numbers"),
    ],
)
def test_a_faulty_sheet_is_refused_at_its_cell(tmp_path, rows, cause):
    with pytest.raises(InputError, match=f"a.xlsx#Run 1.*{cause}"):
        speeds(workbook(tmp_path / "a.xlsx", rows))


def rewritten(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member], count = re.subn(old, lambda _: new, members[member])
    assert count == 1
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_formula_gives_its_stored_value_unless_that_is_a_placeholder(tmp_path):
    def with_value(value):
        path = workbook(tmp_path / "a.xlsm", [HEADING, *ROWS[:2], [90, "=2*B3"]])
        return rewritten(path, "xl/worksheets/sheet1.xml", rb"</f><v ?(/|></v)>", b"</f><v>%d</v>" % value)

    np.testing.assert_allclose(speeds(with_value(36)), POINTS)
    with pytest.raises(InputError, match="no stored value"):
        speeds(with_value(0))


@pytest.mark.parametrize("heading", ["throttle", "throttle [%]"])
def test_a_cell_that_shows_a_percentage_is_read_as_it_shows(tmp_path, heading):
    path = workbook(tmp_path / "a.xlsx", [["t", heading], [0, 0.07], [1, 1]], formatted("B", "0.0%"))
    np.testing.assert_allclose(speeds(path, unit="")[:, 1], [0.07, 1], rtol=1e-12)


def test_a_unit_in_a_number_format_must_agree_with_the_heading(tmp_path):
    change = formatted("B", '0.0 "km/h"')
    np.testing.assert_allclose(speeds(workbook(tmp_path / "a.xlsx", [HEADING, *ROWS], change)), POINTS)
    with pytest.raises(InputError, match=r"'0 km/h'.*its heading does not"):
        speeds(workbook(tmp_path / "a.xlsx", [["t", "v"], *ROWS], change))


def test_merged_cells_hold_for_all_that_they_span(tmp_path):
    rows = [
        ["Plate tests (wet)"],
        ["trial", "[mm]", None, "pressure [kPa]"],
        [None, "width", "sinkage"],
        *(["A", 40, 1, 20], [None, None, 5, 60], ["B", 80, 2, 30], [None, None, 6, 70]),
    ]

    def merge(sheet):
        for cells in ("A1:D1", "B2:C2", "A2:A3", "D2:D3", "A4:A5", "B4:B5", "A6:A7", "B6:B7"):
            sheet.merge_cells(cells)

    trials = read_plate_trials([workbook(tmp_path / "a.xlsx", rows, merge)])
    np.testing.assert_allclose(
        [(t.width, t.sinkage[-1], t.pressure[-1]) for t in trials], [(0.04, 0.005, 6e4), (0.08, 0.006, 7e4)]
    )


def test_a_sheet_is_chosen_by_name_or_as_the_only_visible_table(tmp_path):
    other = {
        "Run #2": [[*HEADING, "limit [km/h]"], [0, 0, 72], [1, 3.6, 72]],
        "Notes": [["Version", 2], ["Runs", 2]],
    }
    path = workbook(tmp_path / "a.xlsx", [HEADING, *ROWS], **other)
    with pytest.raises(InputError, match="2 of its sheets hold tables; name one of 'Run 1', 'Run #2'"):
        speeds(path)
    with pytest.raises(InputError, match="no sheet 'Run 3'"):
        speeds(path, "#Run 3")
    np.testing.assert_allclose(speeds(path, "#run 1"), POINTS)
    np.testing.assert_allclose(speeds(path, "#Run #2#A,C"), [[0, 20], [1, 20]])
    workbook(
        path,
        [HEADING, *ROWS],
        lambda sheet: setattr(sheet.parent["Run #2"], "sheet_state", "hidden"),
        **other,
    )
    np.testing.assert_allclose(speeds(path), POINTS)
    np.testing.assert_allclose(speeds(path, "#Run #2#speed"), [[0, 0], [1, 1]])


def test_tables_side_by_side_may_differ_in_length(tmp_path):
    rows = [[*row, None, *other] for row, other in zip([HEADING, *ROWS], [["x", "z"], *ROWS], strict=True)]
    path = workbook(tmp_path / "a.xlsx", [*rows, [None, None, None, 100, 0]])
    np.testing.assert_allclose(speeds(path, "##A,B"), POINTS)


def test_hidden_rows_are_read_with_a_warning(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", [HEADING, *ROWS], lambda s: setattr(s.row_dimensions[3], "hidden", True)
    )
    for _ in range(2):
        with collecting() as warnings:
            np.testing.assert_allclose(speeds(path), POINTS)
        assert "from row 3 on" in warnings[0]


def open_document(path, rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def cell(kind, value, more=""):
    stored = "" if kind == "string" else f'office:value="{value}"'
    return f'<table:table-cell office:value-type="{kind}" {stored} {more}><text:p>{value}</text:p></table:table-cell>'


def test_an_open_document_sheet(tmp_path):
    padding = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [cell("string", "t") + cell("string", "brake [%]") + padding]
    rows += [cell("float", t) + cell("percentage", share) for t, share in ((0, 0.25), (2, 1))]
    np.testing.assert_allclose(speeds(open_document(tmp_path / "a.ods", rows), unit=""), [[0, 0.25], [2, 1]])
    # LibreOffice saves a formula that gives "" as an empty paragraph without a value.
    blank = '<table:table-cell table:formula="of:=T(1)"><text:p/></table:table-cell>'
    assert len(speeds(open_document(tmp_path / "a.ods", [*rows, 2 * blank]), unit="")) == 2
    with pytest.raises(InputError, match="A4 has no stored value"):
        speeds(open_document(tmp_path / "a.ods", [*rows, blank.replace("<text:p/>", "")]), unit="")
    fault = cell("string", "#DIV/0!", 'table:formula="of:=1/0" office:string-value=""')
    with pytest.raises(InputError, match="row 4: '#DIV/0!'"):
        speeds(open_document(tmp_path / "a.ods", [*rows, 2 * fault]), unit="")
    with pytest.raises(InputError, match="span over 2,000,000 cells"):
        speeds(
            open_document(tmp_path / "a.ods", [cell("float", 1, 'table:number-columns-repeated="999999999"')])
        )


def test_the_old_binary_format_says_what_it_cannot_tell():
    """The file was written with xlwt. Its second sheet ends in a row of #N/A, and its third shows 20% and 100%."""
    path = Path(__file__).with_name("speeds.xls")
    with collecting() as warnings:
        np.testing.assert_allclose(speeds(path, "#Clean"), POINTS)
        assert not warnings
        np.testing.assert_allclose(speeds(path, "#Errors"), POINTS)
    assert "row 5 is passed over as empty" in warnings[0]
    with pytest.raises(InputError, match="headed as per cent"):
        speeds(path, "#Percent", unit="")


def test_text_under_the_suffix_of_a_workbook_is_read_as_text(tmp_path):
    (tmp_path / "a.xls").write_text("x\ty\n0\t0\n5\t1")
    assert read_table_route(tmp_path / "a.xls", None).places.tolist() == [[0, 0], [5, 1]]


@pytest.fixture
def study(tmp_path):
    """A scenario whose speed and ground are sheets of one workbook beside it."""
    (tmp_path / "study").mkdir()
    fast = [["t [s]", "limit [m/s]", "driven [m/s]"], [0, 9, 3], [5, 9, 3]]
    road = [["x [m]", "z [mm]"], [0, 0], [100, 5]]
    workbook(tmp_path / "study/a.xlsx", [HEADING, [0, 3.6], [5, 3.6]], Fast=fast, Road=road)
    (tmp_path / "study/run.toml").write_text(
        'vehicle = "quarter-car"\ntrial = "straight"\nduration = 0.2\n'
        'speed = "a.xlsx#Fast#t,driven"\nground = "a.xlsx#Road"\n'
    )
    return tmp_path / "study"


def mean_speed(scenario, **options):
    return grouser.run(scenario, **options).summary["result"]["mean_speed"]


def test_a_run_folder_keeps_the_workbook_with_its_sheets_and_columns(study, tmp_path):
    first = mean_speed(study / "run.toml", out=tmp_path / "first")
    assert first == pytest.approx(3, rel=0.05)  # the other column and the other sheet hold 9 and 1 m/s
    shutil.rmtree(study)
    assert len(list((tmp_path / "first/inputs").iterdir())) == 1
    assert mean_speed(tmp_path / "first") == first


def test_a_sweep_sends_the_workbook_and_keeps_each_cases_sheet(study, tmp_path):
    (study / "plan.toml").write_text(
        'scenario = "run.toml"\n[vary]\nspeed = ["a.xlsx#Run 1", "a.xlsx#Fast#A,C"]\n'
    )
    with tempfile.TemporaryFile() as spool:
        jobs = Jobs(read_plan(study / "plan.toml"), [], spool, lambda *_: None)
        cases = [jobs[1], jobs[2]]
    for name, item in jobs.inputs.by_name.items():
        (tmp_path / name).parent.mkdir()
        shutil.copy(item.path, tmp_path / name)
    shutil.rmtree(study)
    for job, speed in zip(cases, (1, 3), strict=True):
        (tmp_path / "case.toml").write_text(job.scenario)
        assert mean_speed(tmp_path / "case.toml") == pytest.approx(speed, rel=0.05)


def test_a_workbook_past_a_limit_is_refused(tmp_path):
    path = tmp_path / "a.xlsx"
    with pytest.raises(InputError, match="span over 2,000,000 cells, as far as XFD1048576"):
        speeds(workbook(path, [HEADING, *ROWS], lambda sheet: sheet.cell(1048576, 16384, 1)))
    workbook(path, [HEADING, *ROWS])
    with pytest.raises(InputError, match="over the limit of 100 MB"):
        speeds(
            rewritten(path, "xl/worksheets/sheet1.xml", b"<sheetData>", b"<sheetData>" + b" " * 100_000_000)
        )


def test_a_damaged_workbook_gives_the_right_numbers_or_our_own_error(tmp_path):
    whole = workbook(tmp_path / "a.xlsx", [HEADING, *ROWS]).read_bytes()
    generator = random.Random(1)
    for _ in range(60):
        place = generator.randrange(4, len(whole))
        rest = generator.choice([b"", generator.randbytes(1) + whole[place + 1 :]])
        (tmp_path / "b.xlsx").write_bytes(whole[:place] + rest)
        with contextlib.suppress(InputError):
            np.testing.assert_allclose(speeds(tmp_path / "b.xlsx"), POINTS)
