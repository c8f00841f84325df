"""The limits are those that the manual states, and input past them is refused."""

import re
from pathlib import Path

import pytest

from grouser.engine.settings import FASTEST, LONGEST_RUN
from grouser.files import archives, limits
from grouser.ground.saving import MOST_ROWS
from grouser.running_gear.track.contact_points import MOST_CONTACT_POINTS
from grouser.running_gear.track.limits import MOST_LINKS
from grouser.running_gear.track.outlines import MOST_PROFILE_POINTS
from grouser.vehicle.assembling.spec import MOST_BODIES
from grouser.vehicle.supports.wheel_spec import MOST_AXLES

IN_THE_MANUALS_ORDER = [
    *(limits.DOCUMENT_BYTES, limits.NESTING, limits.CHANGES, limits.EXPRESSION_CHARACTERS),
    *(limits.TABLE_BYTES, limits.TABLE_LINES, limits.TABLE_LINE_CHARACTERS),
    *(limits.WORKBOOK_BYTES, limits.WORKBOOK_CELLS, limits.SOIL_TEST_ROWS),
    *(limits.URDF_BYTES, limits.URDF_LINKS, limits.URDF_SHAPES, limits.URDF_WHEELS, limits.URDF_MESH_BYTES),
    limits.TIRE_FILE_BYTES,
    *(MOST_PROFILE_POINTS, MOST_CONTACT_POINTS, MOST_ROWS),
    *(limits.TERRAIN_BYTES, limits.TRIANGLES, limits.RASTER_FILES, limits.RASTER_POSTS),
    *(limits.OBSTACLES, limits.SOILS, limits.SOIL_REGIONS, limits.ROUTE_BYTES),
    *(limits.LIDAR_POINTS, limits.GRIDDED_POSTS, limits.ROUTE_POINTS),
    *(MOST_LINKS, MOST_BODIES, MOST_AXLES, limits.NETWORK_PARTS, FASTEST, LONGEST_RUN),
    limits.UNFILTERED_NUMBERS,
    *(limits.SWEEP_CASES, limits.SWEEP_KEYS, limits.OPTIMIZATION_DESIGNS),
    *(
        limits.STUDIO_UPLOAD_BYTES,
        limits.STUDIO_UPLOAD_FILES,
        limits.STUDIO_MESSAGE_BYTES,
        archives.MOST_BYTES,
    ),
]
RUN = ("run", "robot", "straight")
SCENARIO = 'vehicle = "robot"\ntrial = "straight"\n'


def test_the_manual_states_the_limits_that_hold():
    page = (Path(__file__).parents[2] / "docs" / "input.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| ([\d,]+) ?(\S*) \|$", page.split("## Limits")[1].split("##")[0], re.MULTILINE)
    factors = {"": 1, "MB": 1e6, "GB": 1e9, "m/s": 1, "h": 3600}
    assert [int(number.replace(",", "")) * factors[unit] for number, unit in rows] == IN_THE_MANUALS_ORDER


@pytest.mark.parametrize(
    ("name", "size", "command"),
    [
        ("a.toml", limits.DOCUMENT_BYTES, ("run",)),
        ("a.toml", limits.DOCUMENT_BYTES, ("sweep",)),
        ("a.xml", limits.DOCUMENT_BYTES, ("check",)),
        ("a.csv", limits.TABLE_BYTES, (*RUN, "--speed")),
        ("a.csv", limits.TABLE_BYTES, ("soil", "fit")),
        ("a.gpx", limits.ROUTE_BYTES, ("run", "robot", "route", "--route")),
        *((f"a.{suffix}", limits.TERRAIN_BYTES, ("ground",)) for suffix in ("crg", "obj", "stl", "asc")),
    ],
)
def test_a_file_that_is_too_large_is_refused_unread(cli, name, size, command):
    with Path(name).open("wb") as file:
        file.truncate(size + 1)  # it takes no room on the disk
    outcome = cli(*command, name)
    assert outcome.status == 2
    assert f"limit of {size / 1e6:g} MB" in outcome.err


TOO_MUCH = {
    "lines": ("a.csv", "\n" * (limits.TABLE_LINES + 1), (*RUN, "--speed"), "2,000,000 lines"),
    "line": ("a.csv", "1," * limits.TABLE_LINE_CHARACTERS, (*RUN, "--speed"), "10,000 characters"),
    "elements": ("a.xml", "<a>" * 5000, ("check",), "16 deep"),
    "changes": (
        "a.toml",
        SCENARIO + "[set]\n" + "".join(f"k{n} = 1\n" for n in range(1001)),
        ("run",),
        "1000 keys",
    ),
    "links": ("a.toml", SCENARIO + "set.vehicle.track.links = 1025", ("run",), "1024"),
    "duration": ("a.toml", SCENARIO + 'duration = "601 min"', ("run",), "36000 s"),
    "speed": ("a.toml", SCENARIO + "speed = 61", ("run",), "60 m/s"),
    "cases": (
        "a.toml",
        f"[scenario]\n{SCENARIO}[vary]\n"
        + "".join(
            f"{key} = {{ from = 1, to = 2, count = 1000 }}\n" for key in ("speed", "duration", "friction")
        ),
        ("sweep",),
        "20,?000",
    ),
}


@pytest.mark.parametrize("what", TOO_MUCH)
def test_too_much_is_refused_with_the_limit(cli, what):
    name, text, command, limit = TOO_MUCH[what]
    Path(name).write_text(text)
    outcome = cli(*command, name)
    assert outcome.status == 2
    assert re.search(limit, outcome.err)
    assert not Path("runs").exists()
