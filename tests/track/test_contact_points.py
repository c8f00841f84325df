"""A link that stands on the user's own points."""

import numpy as np
import pytest
from pytest import approx
from vehicles import plain, read

import grouser

PITCH, WIDTH = 0.15, 0.38
SOFT = {"ground_stiffness": 2e6}  # so that the ground's deflection, of about 4 mm, shows


def on(points, **link):
    return plain({"link": {"contact_points": points, **link} if points else link, "contact": SOFT})


def test_the_tips_of_two_grousers_as_points_are_those_grousers():
    tips = [[x * PITCH / 3, y * WIDTH / 4, 0.02] for x in (-1, 1) for y in (-1, 1)]
    vehicles = on(tips, grouser_count=2), on(None, grouser_count=2, grouser_height=0.02)
    given, made = (grouser.run(v, "straight", speed=2, duration=1, soil="dry-sand").series for v in vehicles)
    # Only the order of the right track's sums differs, but the links' rattle spreads that rounding.
    assert float(given.z.mean()) == approx(float(made.z.mean()), abs=1e-4)
    assert float(given.sinkage.mean()) == approx(float(made.sinkage.mean()), rel=0.01)


@pytest.mark.parametrize("across", [(0,), (-0.5, -0.2, 0.2, 0.5)])
def test_the_points_share_the_links_stiffness(across):
    """Points in the face carry the link alone, so the ground gives by as much as under the face's own quarters."""
    points = [[x * PITCH / 4, y * WIDTH, 0] for x in (-1, 1) for y in across]
    heights = [float(grouser.run(on(p), "equilibrium", duration=0.5).series.z[-1]) for p in (points, None)]
    # With the face bearing beside the points, the vehicle would stand 2 mm higher.
    assert heights[0] == approx(heights[1], abs=3e-4)


def test_points_in_the_face_leave_soil_as_it_is():
    points = [[PITCH / 2, 0, 0], [-PITCH / 2, 0, 0]]
    runs = [grouser.run(on(p), "straight", speed=2, duration=1, soil="dry-sand") for p in (points, None)]
    assert runs[0].summary["status"] == "ok"
    # The step differs, and with it the links' rattle.
    assert float(runs[0].series.z.mean()) == approx(float(runs[1].series.z.mean()), abs=1e-3)


def test_outward_is_mirrored_on_the_right():
    left, right = (track.design.pad_points()[-1] for track in read(on([[0.01, 0.1, 0.02]])).tracks)
    np.testing.assert_allclose([left, right], [[0.01, 0.1, -0.05], [0.01, -0.1, -0.05]])


@pytest.mark.parametrize(
    ("vehicle", "message"),
    [
        (on([[0, 190, 0]]), r"contact_points.*off the link's face; give from -0.19 to 0.19 m"),
        (on([[0, 0, -0.01]]), "give from 0 to 0.15 m"),
        (on([[0, 0, 0], [0, 0, 0]]), "given twice"),
        (on([[0, 0]]), "forward"),
        (on([[0, 0, 0.01]], grouser_height=0.03), "grouser_height.*stands out by 0.01 m"),
    ],
)
def test_bad_points_are_refused(vehicle, message):
    with pytest.raises(grouser.InputError, match=message):
        read(vehicle)
