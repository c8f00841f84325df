"""Vehicle files that are written from a few figures."""

import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grouser
from grouser.files.documents import Source
from grouser.files.errors import Refusal
from grouser.files.specs import read_spec
from grouser.vehicle.importers.data_sheet.sheet import DataSheet
from grouser.vehicle.importers.data_sheet.tracked import TrackedSheetSpec, tracked_file
from grouser.vehicle.importers.data_sheet.wheeled import WheeledSheetSpec, wheeled_file
from grouser.vehicle.vehicle import read_vehicle

WRITERS = {"tracks": (TrackedSheetSpec, tracked_file), "tires": (WheeledSheetSpec, wheeled_file)}


def written(gear, **figures):
    spec, write = WRITERS[gear]
    return write(DataSheet(read_spec(spec, Source("the figures", figures))))


@pytest.mark.parametrize("gear", WRITERS)
@pytest.mark.parametrize("mass", [25, 1200, 60_000])
def test_the_mass_alone_gives_a_vehicle_that_turns_without_a_warning(gear, mass):
    speed = 0.25 * mass**0.25
    vehicle = tomllib.loads(written(gear, mass=mass))
    summary = grouser.run(vehicle, "steer", speed=speed, yaw_rate=0.1, duration=0.6 * mass**0.16).summary
    assert (summary["status"], summary["warnings"], summary["tooth_skips"]) == ("ok", [], 0)
    # The links are counted later, and two more or fewer on each side weigh 0.3% of the vehicle.
    assert summary["mass"] == pytest.approx(mass, rel=0.003)


def test_given_figures_stand_in_the_file_and_only_others_are_marked():
    sizes = {"track_length": "2667 mm", "track_width": "15 in", "width": 2.54}
    text = written("tracks", mass="11.3 t", road_wheels=5, sprocket="front", **sizes)
    track = tomllib.loads(text)["track"]
    assert (track["gauge"], track["link"]["width"]) == ("2.159 m", "0.381 m")
    assert [float(x.split()[0]) for x in track["suspension"][0]["x"][::2]] == [1.3335, 0, -1.3335]
    assert not track["sprocket"]["x"].startswith("-")
    marked = set(re.findall(r"^(\w+) = .*# estimated", text, re.MULTILINE))
    assert {"power", "pitch", "radius"} <= marked and not {"gauge", "width", "x"} & marked


@pytest.mark.parametrize(
    ("gear", "figures"),
    [
        ("tracks", {"track_length": "3 mm"}),
        ("tracks", {"track_width": 500}),
        ("tires", {"wheelbase": 3, "tire_diameter": 4}),
    ],
)
def test_a_figure_that_does_not_suit_the_others_is_refused_with_its_range(gear, figures):
    with pytest.raises(Refusal, match=r"give from \S+ to \S+ m") as refusal:
        written(gear, mass="9 t", **figures)
    assert refusal.value.path == (list(figures)[-1],)


@settings(max_examples=12)
@given(st.floats(1.4, 4.8), st.floats(0.6, 2.0), st.integers(2, 12), st.booleans())
def test_any_plausible_figures_give_a_valid_file(exponent, stretch, count, is_other):
    mass = 10**exponent
    size = stretch * mass ** (1 / 3)
    suspension, steering = ("torsion-arm", "skid") if is_other else ("fixed-wheel", "ackermann")
    tracked = written("tracks", mass=mass, track_length=0.12 * size, road_wheels=count, suspension=suspension)
    wheeled = written("tires", mass=mass, wheelbase=0.18 * size, axles=min(count, 6), steering=steering)
    on_tracks, on_tires = (read_vehicle(Source("v", tomllib.loads(text)), "v") for text in (tracked, wheeled))
    assert len(on_tracks.tracks) == 2 and len(on_tires.wheels) == 2 * min(count, 6)
    assert on_tires.mass == pytest.approx(mass, rel=1e-3)  # The hull's mass has four digits.


def test_a_tandem_stands_where_it_is_given_and_all_axles_share_the_load():
    vehicle = tomllib.loads(written("tires", mass="16 t", axles=3, wheelbase=5.2, tandem=1.4))
    assert [axle["x"] for axle in vehicle["wheels"]["axles"]] == ["2.6 m", "-1.2 m", "-2.6 m"]
    loads = grouser.run(vehicle, "equilibrium").summary["result"]["wheel_loads"]
    # The hull's centre has three digits, and the springs share the load out.
    assert list(loads.values()) == pytest.approx([16_000 * 9.81 / 6] * 6, rel=0.02)


def test_a_low_robot_gets_wheels_that_fit_under_its_roof():
    vehicle = tomllib.loads(written("tracks", mass=24, track_length=0.5, height=0.15))
    idler, roof = vehicle["track"]["idler"], max(z for _, z in vehicle["hull"]["shapes"][0]["outline"])
    assert sum(float(idler[key].split()[0]) for key in ("z", "radius")) < roof
    summary = grouser.run(vehicle, "straight", speed=1, duration=0.3).summary
    assert (summary["status"], summary["warnings"]) == ("ok", [])


def test_a_tandem_of_two_axles_and_a_power_in_the_wrong_unit_are_refused():
    with pytest.raises(Refusal, match="no tandem"):
        written("tires", mass=3000, tandem=1.2)
    with pytest.raises(Refusal, match="to 30 kW"):
        written("tracks", mass=30, power="150 kW")
