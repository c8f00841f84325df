"""Routes from Google Earth's KML and KMZ."""

import socket
import zipfile

import pyproj
import pytest

from grouser.engine.setup import keyword_overrides
from grouser.files import limits
from grouser.files.cautions import collecting
from grouser.files.errors import InputError
from grouser.scenario.run import read_run

EARTH = pyproj.Geod(ellps="WGS84")
# A way 100 m to the north-east, and then 50 m to the north-west: a left turn.
SECOND = EARTH.fwd(-71.91, 44.31, 45, 100)[:2]
WAY = [(-71.91, 44.31), SECOND, EARTH.fwd(*SECOND, 315, 50)[:2]]


def kml(*parts):
    spaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return f'<?xml version="1.0"?><kml {spaces}><Document><Folder>{"".join(parts)}</Folder></Document></kml>'


def mark(shape, name=""):
    return f"<Placemark><name>{name}</name>{shape}</Placemark>"


def shape(tag="LineString", way=WAY, form="{},{},0"):
    return f"<{tag}><coordinates>\n{' '.join(form.format(*place) for place in way)}\n</coordinates></{tag}>"


def route_of(path, text=None, **keys):
    if path.suffix == ".kmz" and text is not None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("files/other.kml", kml())
            archive.writestr("doc.kml", text)
    elif text is not None:
        path.write_text(text)
    return read_run("robot", "route", keyword_overrides({"route": {"file": str(path), **keys}})).setup.route


OUTLINE = mark(f"<Polygon><outerBoundaryIs>{shape('LinearRing', WAY[::-1])}</outerBoundaryIs></Polygon>")
FORMS = {
    "path.kml": kml(mark(shape("Point", WAY[1:2])), OUTLINE, mark(shape())),
    "path.kmz": kml(mark(shape())),
    "spaced.kml": kml(mark(shape(form="{}, {}"))),
    "parts.kml": kml(mark(f"<MultiGeometry>{shape(way=WAY[:2])}{shape(way=WAY[1:])}</MultiGeometry>")),
    "pins.kml": kml(*(mark(shape("Point", [place])) for place in WAY)),
    "track.kml": kml(
        mark(f"<gx:Track>{''.join(f'<gx:coord>{x} {y} 9</gx:coord>' for x, y in WAY)}</gx:Track>")
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_route_in_true_metres(tmp_path, name):
    # The meridians converge by 1e-5 rad over the first leg, which moves the end by under 1 mm.
    assert route_of(tmp_path / name, FORMS[name]).line.places == pytest.approx([0, 100, 100 + 50j], abs=2e-3)


def test_one_of_several_paths_is_chosen_by_name(tmp_path):
    text = kml(mark(shape(), "out"), mark(shape(way=WAY[1:]), "short"))
    assert route_of(tmp_path / "a.kml", text, name="short").line.stations[-1] == pytest.approx(50)
    with pytest.raises(InputError, match=r"2 routes, \['out', 'short'\]"):
        route_of(tmp_path / "a.kml")


def test_no_link_or_entity_is_followed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.kml"
        link = f"<NetworkLink><Link><href>{address}</href></Link></NetworkLink>"
        with pytest.raises(InputError, match="only links to other files"):
            route_of(tmp_path / "a.kmz", kml(link))
        with collecting() as warnings:
            route_of(tmp_path / "a.kml", kml(link, mark(shape())))
        assert "not opened" in warnings[0]
        with pytest.raises(InputError, match="defines XML entities"):
            route_of(tmp_path / "a.kml", f'<!DOCTYPE kml [<!ENTITY a SYSTEM "{address}">]><kml>&a;</kml>')
        route_of(tmp_path / "a.kml", f'<!DOCTYPE kml SYSTEM "{address}"><kml>{mark(shape())}</kml>')
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (kml(), "no path, track or points"),
        (kml(mark(shape()))[:-9], "not valid XML"),
        (kml(mark(shape(form="-71,9,44,3,0"))), "point 1: .* is not a longitude"),
        (kml(mark(shape(form="{} {}"))), "point 1: .* is not a longitude"),
        (kml(mark(shape(form="{},144"))), "not on the Earth"),
        ("PK\3\4 cut short", "truncated or corrupt"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        route_of(tmp_path / "a.kml", text)


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROUTE_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to over"):
        route_of(tmp_path / "a.kmz", kml(" " * 20_000))


def test_a_public_route_has_its_length(public_data):
    line = route_of(public_data / "kml" / "route.kmz").line
    assert len(line.places) == 18 and line.stations[-1] == pytest.approx(135.8, abs=0.05)
