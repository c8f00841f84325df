"""Ruts stay where they were made, for every vehicle, and take memory only there."""

import numpy as np
import pytest
from plate_rig import Plate, ground_of
from pytest import approx

FRESH = (990 / 0.38 + 1528e3) * 0.05**1.1  # Pa, of dry sand at 50 mm


def lay_rut(plate, start, heading, links=12, sinkage=0.05):
    for link in range(links):
        x, y = np.array(start) + 0.15 * link * np.array([np.cos(heading), np.sin(heading)])
        plate.move(z=1e-3, steps=2)
        plate.move(x, y, steps=1)
        plate.move(z=-sinkage, steps=3)
    plate.move(z=1e-3, steps=2)


@pytest.mark.parametrize("seed", range(6))
def test_a_later_pass_reloads_the_rut_in_any_place_and_direction(seed):
    random = np.random.default_rng(seed)
    start, heading = random.uniform(-5000, 5000, 2), random.uniform(0, 2 * np.pi)
    plate = Plate("dry-sand", heading=heading)
    lay_rut(plate, start, heading)
    middle = start + random.uniform(0.5, 1.0) * np.array([np.cos(heading), np.sin(heading)])
    plate.set_down(*middle, 0.0475)
    # Halfway down the unloading line. A corner of a cell may lie outside an oblique rut, hence the tolerance.
    assert plate.pressure == approx(FRESH / 2, rel=0.1)
    plate.set_down(*(middle + 0.6 * np.array([-np.sin(heading), np.cos(heading)])), 0.05)
    assert plate.pressure == approx(FRESH, rel=1e-4)


def test_a_plate_never_meets_its_own_rut():
    plate = Plate("dry-sand")
    plate.move(z=-0.05)
    assert plate.move(x=-8.0, steps=2000)[:, 2] / plate.area == approx(FRESH, rel=1e-4)
    plate.set_down(-4.0, 0.0, 0.04)
    assert plate.pressure == 0


def test_other_vehicles_meet_a_rut_once_it_is_merged():
    ground = ground_of("dry-sand")
    first, second, third = Plate(ground), Plate(ground), Plate(ground)
    lay_rut(first, (0, 0), 0.0)
    second.set_down(0.5, 0.0, 0.04)
    ground.soil.ruts.merge()
    third.set_down(0.5, 0.0, 0.04)
    assert second.pressure > 0
    assert third.pressure == 0


def test_memory_follows_the_rutted_area_and_old_ruts_stay():
    plate = Plate("dry-sand")
    ruts, counts = plate.ground.soil.ruts, []
    for kilometre in range(10):
        for place in range(10):
            lay_rut(plate, (1000.0 * kilometre, 100.0 * place), 0.0)
            ruts.merge()
        counts.append(len(ruts.shared))
    # A rut of 1.8 x 0.38 m touches 3 to 5 by 1 or 2 tiles of 0.61 m.
    assert all(30 <= added <= 100 for added in np.diff(counts, prepend=0))
    assert counts[-1] > 256, "the store should have grown"
    plate.set_down(0.5, 0.0, 0.0475)
    assert plate.pressure == approx(FRESH / 2, rel=1e-4)


def test_a_snapshot_brings_back_the_ruts_of_its_time():
    plate = Plate("dry-sand")
    ruts = plate.ground.soil.ruts
    lay_rut(plate, (0, 0), 0.0)
    saved = ruts.snapshot()
    for _ in range(2):
        lay_rut(plate, (0, 0), 0.0, links=1200, sinkage=0.08)
        ruts.restore(saved)
        for x, pressure in ((0.5, FRESH / 2), (50.0, FRESH * 0.95**1.1)):
            plate.set_down(x, 0.0, 0.0475)
            assert plate.pressure == approx(pressure, rel=1e-4)


def test_polygons_choose_the_soil_and_the_last_one_wins():
    notched = [[1, -2], [5, -2], [5, 2], [3, 0.5], [1, 2]]
    regions = [
        {"soil": "clay", "polygon": notched},
        {"soil": "asphalt", "polygon": [[4, -1], [9, -1], [9, 1], [4, 1]]},
    ]
    plate = Plate({"base": "dry-sand", "regions": regions})
    sand, clay = (990 / 0.38 + 1528e3) * 0.01**1.1, (13190 / 0.38 + 692e3) * 0.1
    for x, y, pressure in (
        (0, 0, sand),
        (2, 0, clay),
        (3, 1.5, sand),
        (4.5, 0, 1.7e9 * 0.01),
        (4.5, -1.5, clay),
    ):
        plate.set_down(x, y, 0.01)
        assert plate.pressure == approx(pressure, rel=1e-4)


def test_a_plate_that_has_diverged_does_no_harm():
    plate = Plate("dry-sand")
    plate.move(z=-0.05)
    for x in (1e7, 1e30, np.nan):
        with np.errstate(all="ignore"):
            plate.move(x=x, steps=2)
    assert len(plate.ground.soil.survey().depth) < 1000


def test_a_survey_shows_the_rut_under_a_standing_plate_and_changes_nothing():
    plate = Plate("dry-sand", width=0.4, length=1.0)
    plate.set_down(3.0, -2.0, 0.05)
    ruts = plate.ground.soil.survey()
    assert ruts.depth == approx(0.045)
    assert (ruts.x.mean(), ruts.y.mean()) == approx((3.0, -2.0), abs=ruts.cell / 2)
    assert len(plate.ground.soil.ruts.shared) == 0
