"""Each generated shape is measured again from its outline, as one would measure a part."""

import math

import numpy as np
import pytest
from pytest import approx
from vehicles import plain, read

import grouser
from grouser.running_gear.track.sprocket import distances_to_pieces

SHAPES = [("wedge", "bushing-link"), *((shape, "double-pin-link") for shape in ("wedge", "hollow", "ridged"))]


def sprocket_of(component="bushing-link", **keys):
    return read(plain({"sprocket": keys, "link": {"component": component}})).tracks[0].design.sprocket


def circle_radii(points):
    """Of the circle through each three neighbours; positive where the outline is hollow."""
    a, b = np.diff(points, axis=0)[:-1], np.diff(points, axis=0)[1:]
    lengths = np.hypot(*a.T) * np.hypot(*b.T) * np.hypot(*(a + b).T)
    return lengths / (2 * (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) + 1e-300)


def test_a_wedge_has_its_height_tip_flanks_and_root():
    keys = {"tooth_height": 0.03, "tip_angle": "9 deg", "wedge_angle": "50 deg", "root_radius": 0.02}
    sprocket = sprocket_of(tooth_shape="wedge", **keys)
    half = sprocket.pocket[sprocket.pocket[:, 0] > 0]
    radii, half_pitch = np.hypot(*half.T), math.pi / 11
    corner = int(np.argmax(radii > radii.max() - 1e-12))
    assert radii.max() == approx(sprocket.pitch_radius + 0.03)
    assert 2 * (half_pitch - math.atan2(*half[corner])) == approx(math.radians(9))
    assert 2 * (math.atan2(*(half[corner] - half[corner - 1])) - half_pitch) == approx(math.radians(50))
    assert circle_radii(half[:corner]) == approx(0.02)
    assert half[0, 1] == approx(sprocket.pitch_radius - 0.015)  # the floor, under a pin of 15 mm


@pytest.mark.parametrize(("shape", "root"), [("hollow", 0.09), ("ridged", -0.09)])
def test_arcs_have_their_radii_and_meet_without_corners(shape, root):
    keys = {"seat_radius": 0.017, "root_radius": abs(root), "flank_radius": 0.08, "tooth_height": 0.025}
    sprocket = sprocket_of("double-pin-link", tooth_shape=shape, wedge_angle="30 deg", **keys)
    half = sprocket.pocket[sprocket.pocket[:, 0] >= 0]
    root_arc, seat, flank = half[:6], half[5:16], half[15:26]
    for arc, radius in ((root_arc, root), (seat, 0.017), (flank, -0.08)):
        assert circle_radii(arc) == approx(radius)

    def headings(arc):
        """Of the tangents at the two ends, from z. Each lies half a turn of the chords beyond its own chord."""
        chords = np.unwrap(np.arctan2(*np.diff(arc, axis=0).T))
        return 1.5 * chords[0] - 0.5 * chords[1], 1.5 * chords[-1] - 0.5 * chords[-2]

    assert headings(root_arc) == approx((math.pi / 2, headings(seat)[0]))
    assert (headings(seat)[1], headings(flank)[0]) == approx([math.pi / 11 + math.radians(15)] * 2)
    assert np.hypot(*half.T).max() == approx(sprocket.pitch_radius + 0.025)


@pytest.mark.parametrize("teeth", [6, 11, 25, 60])
@pytest.mark.parametrize(("shape", "component"), SHAPES)
def test_a_pin_swings_out_of_each_shape_without_touching(shape, component, teeth):
    sprocket = sprocket_of(component, tooth_shape=shape, teeth=teeth)
    pivot = complex(*sprocket.seats[0]) * np.exp(-2j * math.pi / teeth)
    swing = pivot + (complex(*sprocket.seats[-1]) - pivot) * np.exp(-1j * np.linspace(0, 1.2, 200))
    outline = sprocket.outline(range(-1, 2))
    clearance = distances_to_pieces(np.column_stack([swing.real, swing.imag]), outline).min(1)
    # The straight pieces cut each arc by under 1% of the pin's 15 mm.
    assert clearance[0] == approx(0.015, rel=0.01) and clearance.min() > 0.99 * 0.015
    assert (np.diff(np.arctan2(*sprocket.pocket.T)) > 0).all()


@pytest.mark.parametrize(("shape", "component"), [SHAPES[0], *SHAPES[2:]])
def test_each_shape_drives_up_a_grade_without_skipping(shape, component):
    vehicle = plain({"sprocket": {"tooth_shape": shape}, "link": {"component": component}})
    summary = grouser.run(vehicle, "straight", speed=4, grade="30%", duration=2).summary
    assert (summary["status"], summary["tooth_skips"]) == ("ok", 0)


def test_a_saved_outline_reads_back_and_replaces_nothing(cli, tmp_path):
    shape = "vehicle.track.sprocket.tooth_shape=wedge"
    assert cli("check", "robot", "--set", shape, "--outline", "teeth.csv").status == 0
    profile = "vehicle.track.sprocket.tooth_profile=teeth.csv"
    assert cli("check", "robot", "--set", profile, "--outline", "again.csv").status == 0
    first, again = (np.loadtxt(name, delimiter=",", skiprows=1) for name in ("teeth.csv", "again.csv"))
    assert again == approx(first[: len(again)], abs=2e-9) and len(again) >= len(first) - 1
    refused = cli("check", "robot", "--outline", "teeth.csv")
    assert refused.status == 2 and "give another name" in refused.err
    assert np.loadtxt("teeth.csv", delimiter=",", skiprows=1) == approx(first)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tooth_shape": "hollow"}, "tooth_shape.*seats for two pins"),
        ({"flank_radius": 0.1}, "flank_radius.*takes tooth_height, seat_radius, pressure_angle"),
        (
            {"tooth_shape": "wedge", "pressure_angle": "9 deg"},
            "pressure_angle.*takes tooth_height, wedge_angle",
        ),
        ({"tooth_shape": "wedge", "tip_angle": "31 deg"}, "tip_angle.*no room for the pin"),
        ({"tooth_shape": "wedge", "root_radius": 0.01}, "root_radius.*at least 0.015"),
        ({"tooth_shape": "wedge", "tooth_height": 0.3}, "tooth_height.*the flanks end 0.1"),
        ({"tooth_shape": "hollow", "root_radius": 0.02, "component": "double-pin-link"}, "cannot join"),
    ],
)
def test_a_shape_that_cannot_be_made_is_refused(keys, message):
    with pytest.raises(grouser.InputError, match=message):
        sprocket_of(**keys)
