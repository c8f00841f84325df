"""Every kind of file that people type or export reads alike in the forms that they save it in."""

import re

import numpy as np
import pytest

from grouser import InputError
from grouser.files import library
from grouser.files.documents import read_document
from grouser.files.series import read_series_file
from grouser.ground.routes.table_files import read_table_route
from grouser.ground.soil.measurements import read_plate_trials, read_shear_trials
from grouser.running_gear.tire.soil.families import Family
from grouser.running_gear.track.outlines import read_outline_file
from grouser.vehicle.importers.entity_xml import read_entity

# By kind: a clean file, its reader, and the last values that it holds, in SI.
TABLES = {
    "profile": (
        "distance [m],height [mm]\n0,0\n0.5,-12.5\n1200.5,8",
        lambda path: read_series_file(path, ("m",), "m").points,
        [1200.5, 0.008],
    ),
    "speed": (
        "time [min],speed [km/h]\n0,0\n0.5,-10.5\n2,36",
        lambda path: read_series_file(path, ("s", "m"), "m/s").points,
        [120, 10],
    ),
    "engine": (
        "speed [rpm],torque [kN m]\n800,0.45\n1200,0.6\n3000,0.5",
        lambda path: read_series_file(path, ("rad/s",), "N m").points,
        [100 * np.pi, 500],
    ),
    "tooth": (
        "x [mm],z [mm]\n-60.5,40\n0,-18\n60.5,40",
        lambda path: read_outline_file(path, "tooth_profile").points,
        [0.0605, 0.04],
    ),
    "plate": (
        "width [mm],sinkage [mm],pressure [MPa]\n40,1.5,0.02\n40,5,0.06\n40,10,0.1",
        lambda path: [(t.width, t.sinkage[-1], t.pressure[-1]) for t in read_plate_trials([path])],
        [0.04, 0.01, 1e5],
    ),
    "shear": (
        "normal stress [kPa],shear stress [kPa]\n10,6.5\n20,12\n30,18.5",
        lambda path: [(*t.normal, *t.stress) for t in read_shear_trials([path])],
        [30e3, 18.5e3],
    ),
    "tire": (
        "pressure [bar],strength [kPa],load [kN],deflection [mm],sinkage [mm]\n1,100,3,3.5,27\n1,100,6,8,47.5",
        lambda path: Family(path).curve(1e5, 1e5, is_driven=False),
        [6000, 0.008, 0.0475],
    ),
    "route": (
        "x [km],y [ft],speed [km/h]\n0,0,10\n0.5,-20.5,20\n1.25,1000,36",
        lambda path: np.column_stack([(route := read_table_route(path, None)).places, route.speeds]),
        [1250, 304.8, 10],
    ),
}


def in_heading(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def in_rows(change):
    return lambda text: "\n".join(change(n, line) for n, line in enumerate(text.split("\n")))


def spaced_rows(text):
    heading, _, rows = text.partition("\n")
    return heading + "\n" + rows.replace(",", " ")


def with_unit_row(text):
    heading, _, rows = text.partition("\n")
    units = ",".join(re.findall(r"\[(.*?)]", heading))
    return "\n".join([re.sub(r" \[.*?]", "", heading), units, rows])


ENCODINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n") + "\n\n",
    "no-break spaces": lambda text: re.sub(r" (?=[=\[])", "\xa0", text),
}
FORMS = ENCODINGS | {
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned": lambda text: text.replace(",", "    "),
    "single spaces": lambda text: text.replace(",", " "),
    "commas in the heading only": spaced_rows,
    "quoted": in_rows(lambda n, line: '"' + line.replace(",", '","') + '"'),
    "title": lambda text: "Measured on site, 3 May\n,,\n" + text,
    "upper case": in_heading(str.upper),
    "lower case": in_heading(str.lower),
    "title case": in_heading(str.title),
    "round brackets": in_heading(lambda line: line.replace("[", "(").replace("]", ")")),
    "unit after a slash": in_heading(lambda line: line.replace(" [", "/").replace("]", "")),
    "unit after in": in_heading(lambda line: line.replace(" [", " in ").replace("]", "")),
    "identifiers": in_heading(lambda line: re.sub(r" \[|[ /]", "_", line).replace("]", "")),
    "words after the unit": in_heading(lambda line: line.replace("]", "] as read")),
    "unit row": with_unit_row,
    "columns reversed": in_rows(lambda n, line: ",".join(line.split(",")[::-1])),
    "remarks": in_rows(lambda n, line: line + ("," + ["Remarks", "checked", ""][min(n, 2)])),
}


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_table_reads_alike(tmp_path, form):
    for kind, (text, read, last) in TABLES.items():
        clean = read(saved(tmp_path / "clean.csv", text))
        np.testing.assert_allclose(clean[-1], last, rtol=1e-12, err_msg=kind)
        changed = read(saved(tmp_path / f"{kind}.csv", FORMS[form](text)))
        np.testing.assert_allclose(changed, clean, rtol=1e-12, err_msg=kind)


@pytest.mark.parametrize("form", ENCODINGS)
@pytest.mark.parametrize("name", ["carrier", "torsion-arm", "lete-sand", "hoist", "demo"])
def test_every_document_reads_alike(tmp_path, name, form):
    original = read_document(library.find_any(name))
    assert read_document(saved(tmp_path / "a.toml", ENCODINGS[form](original.text))).data == original.data


@pytest.mark.parametrize(
    "text",
    [
        ",x,z [mm]\n0,0,0\n1,2,5",  # as pandas saves it
        "No.;x;z [mm]\n1;0;0\n2;2;5",
        "z [mm],x\n0,0\n5,2",
        "m,mm\n0,0\n2,5",
        "distanceM,heightMm\n0,0\n2,5",
        "road distance [m] road height [mm]\n0 0\n2 5",
        '"road distance" "road height (mm)"\n0 0\n2 5',
        "# x[m],z[mm]\n0 0\n2 5",
        "All in m\nx,z_min\n0,0\n2,0.005",
        "Levelled in mm\nx [m],z [m]\n0,0\n2,0.005",
    ],
)
def test_a_profile_is_found_with_its_units(tmp_path, text):
    points = read_series_file(saved(tmp_path / "a.csv", text), ("m",), "m").points
    np.testing.assert_allclose(points, [[0, 0], [2, 0.005]], rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("All dimensions in mm\n0,0\n2,5", "line 1 speaks of mm"),
        ("Lane 2, all dimensions in mm\nx,z\n0,0\n2,5", "line 1 speaks of mm"),
        ("Units: cm\nx,z\n0,0\n2,5", "line 1 speaks of cm"),
        ("distance height [mm] of the road\n0 0\n2 5", "line 1 speaks of mm"),
        ("x,z_kg\n0,0\n2,5", "'kg' is the wrong kind"),
        ("x,left,right\n0,0,0\n1,5,5", "3 columns of numbers headed"),
        ("x,z\n0 m,0 m\n2 m,5 m", "a unit belongs in the heading"),
        ("x,z\n0 m,0\n2 m,5", "'0 m' in column 1 shows a unit that its heading does not"),
    ],
)
def test_a_doubtful_profile_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_series_file(saved(tmp_path / "a.csv", text), ("m",), "m")


ENTITY = """<entity name="Räumer" type="ground_vehicle">
<mass_balance><combat_weight unit ="t">9.5</combat_weight></mass_balance>
<tracks><track_width>0.4</track_width><track_length unit="cm">300</track_length></tracks>
</entity>"""


@pytest.mark.parametrize("form", ["byte-order mark", "UTF-16", "CRLF", "CR", "empty rows"])
def test_xml_reads_alike(tmp_path, form):
    minimal = {"mass": "9.5 t", "track_width": 0.4, "track_length": "300 cm"}
    assert read_entity(saved(tmp_path / "a.xml", ENCODINGS[form](ENTITY))).data == {
        "name": "Räumer",
        "minimal": minimal,
    }


@pytest.mark.parametrize("slip", ["units", "Unit"])
def test_a_misspelt_unit_attribute_is_not_passed_over(tmp_path, slip):
    with pytest.raises(InputError, match=f"line 2: <combat_weight>: {slip} is not known"):
        read_entity(saved(tmp_path / "a.xml", ENTITY.replace("unit ", slip)))
