"""The cases that characterise a vehicle, and their store."""

import contextlib
import json
import math

import numpy as np
import pytest
from made_maps import VEHICLE
from terrain_files import write_tiff

import grouser
from grouser.engine.setup import keyword_overrides
from grouser.files.cautions import collecting
from grouser.studies.dispatching.workers import Cluster
from grouser.studies.mobility.characterising import procedure, speed_limits, store
from grouser.studies.mobility.characterising.cases import PLAIN_CASE, CaseRunner
from grouser.studies.mobility.characterising.log import CaseLog
from grouser.studies.mobility.land.soils import AreaSoil
from grouser.studies.mobility.land.survey import AreaSurvey
from grouser.studies.mobility.options import read_request


@pytest.fixture(autouse=True)
def own_store(monkeypatch, tmp_path):
    monkeypatch.setattr(store, "store_root", lambda: tmp_path / "store")


def outcome(status="ok", warnings=(), attempts=(), finish=None, **result):
    summary = {
        "result": result,
        "warnings": list(warnings),
        "attempts": attempts,
        "finish": finish,
    }
    return {"status": status, "reason": "", "summary": summary}


def geared(grade):
    """The top speed of the highest of five gears that pulls the load."""
    return max(speed for speed in (1.8, 3, 5, 8, 13) if speed * (0.05 + grade) <= 1.4)


def characterised(throttle, roughest=0.0, obstacle=0.0):
    """Characterise a vehicle that is a few formulas. It cannot cross more than 0.4 m, or 0.15 m RMS."""

    def answer(case):
        keys = case.keys
        if keys["trial"] == "grade":
            return outcome(
                attempts=[{"verdict": "passed", "value": value, "measure": 0.5} for value in (0, 0.7)]
            )
        if keys["trial"] == "straight":
            return throttle(keys["grade"]) if "throttle" in keys else outcome(finish=True, distance=5.0)
        if keys.get("height", 0) > 0.4 or keys.get("ground.roughness.iso_class") == "H":
            return outcome(warnings=["It hit."], search="below_range", limited_by="stuck")
        return outcome(attempts=[{"verdict": "passed", "value": 3.0}], search="found", mean_speed=2.9)

    log, area = CaseLog(answer), AreaSurvey(1.0, {0: 1.0}, roughest={0: roughest}, highest_obstacle=obstacle)
    found = procedure.Procedure(log, VEHICLE, True, None).capability(
        [AreaSoil("made", None, {}, [], {}, [])], area
    )
    return found, log


def test_grades_are_added_until_a_gearbox_s_steps_are_followed():
    found, log = characterised(lambda grade: outcome(mean_speed=geared(grade)))
    grades = np.array([g for g in np.arange(0, 0.7, 0.001) if geared(max(g - 0.005, 0)) == geared(g + 0.005)])
    assert found.soils[0].speed_at(grades) == pytest.approx(list(map(geared, grades)), rel=0.05)
    assert len(log.rows) < 45


def test_no_gearbox_s_steps_hide_behind_a_grade_that_is_predicted_by_chance():
    random = np.random.default_rng(0)
    for _ in range(40):
        tops = 1.8 * np.cumprod([1, *random.uniform(1.15, 1.6, 7)])

        def held(grade, tops=tops):
            return tops[tops * (0.05 + grade) <= 1.4].max()

        found, _ = characterised(lambda grade: outcome(mean_speed=held(grade)))
        grades = np.arange(0, 0.7, 0.005)  # Those that may be driven; between two, a step cannot be placed.
        assert found.soils[0].speed_at(grades) == pytest.approx([held(round(g, 6)) for g in grades], rel=0.1)


def test_a_crawl_counts_where_full_throttle_digs_in_and_only_used_cases_warn():
    def throttle(grade):
        return (
            outcome("stuck", ["It sank."])
            if grade > 0.6
            else outcome(warnings=[f"It slips by {grade}."], mean_speed=5.0)
        )

    found, log = characterised(throttle)
    assert found.soils[0].speed_at(np.array([0.59, 0.62, 0.7])) == pytest.approx([5, 0.5, 0.5])
    (warning,) = log.warnings()
    assert "full throttle at 0% on firm (and" in warning and warning.endswith("It slips by 0.0.")
    assert any(row["warnings"] == ["It sank."] for row in log.rows)


def test_the_curves_reach_as_far_as_the_area_needs():
    def ends(**area):
        found, _ = characterised(lambda grade: outcome(mean_speed=5.0), **area)
        return [*found.soils[0].ride[-1], *found.shock[-1]]

    # Class A has 16e-6 m3 at 0.1 cycle/m, which gives 1.69 mm in waves up to 18.3 m. Each class doubles that.
    assert ends() == pytest.approx([32 * 1.69e-3, 2.9, 0.33, 2.9], rel=0.04)
    assert ends(roughest=0.12, obstacle=0.42) == pytest.approx([128 * 1.69e-3, 0, 0.45, 0], rel=0.01)


def test_a_case_is_stored_by_all_that_it_depends_on(tmp_path):
    def runner(**options):
        request = read_request("carrier", keyword_overrides({"tracks": "band", **options})).for_cases
        return CaseRunner(request, Cluster(), contextlib.ExitStack(), lambda stage, share: None)

    first = runner()
    assert first.outcome(PLAIN_CASE) is None
    first._store.put(*first.missing, outcome(mean_speed=2.0))
    assert runner(ground="elsewhere.tif").outcome(PLAIN_CASE)["summary"]["result"] == {"mean_speed": 2.0}
    assert runner(set={"vehicle.hull.mass": "8 t"}).outcome(PLAIN_CASE) is None
    assert runner(air_density=1).outcome(PLAIN_CASE) is None
    (path,) = tmp_path.glob("store/*/*.json")
    assert store.CaseStore("0" * 16).get(path.stem) is None
    path.write_text(path.read_text()[:40])
    assert runner().outcome(PLAIN_CASE) is None


def test_a_store_that_cannot_be_written_only_warns(tmp_path):
    (tmp_path / "store").write_text("")
    with collecting() as warnings:
        (kept := store.CaseStore("0" * 16)).put("key", outcome())
    assert kept.get("key") and "GROUSER_CACHE" in warnings[0]


def test_a_real_vehicle_meets_the_closed_forms_and_another_area_reuses_it(tmp_path, monkeypatch):
    few = {
        "_UPHILL": (0.5,),
        "_NEAR_SPEEDS": 99,
        "_USUAL_ROUGHNESS": 0,
        "_USUAL_HEIGHT": 0,
        "_RIDE_LENGTHS": 0,
    }
    for name, value in few.items():
        monkeypatch.setattr(procedure if hasattr(procedure, name) else speed_limits, name, value)
    options = {"friction": 0.24, "set": {"vehicle.power": "20 kW"}, "workers": 1}
    maps = [
        grouser.mobility(
            "carrier",
            write_tiff(tmp_path / f"{name}.tif", np.zeros((side, side)), cell=10.0),
            tmp_path / name,
            **options,
        )
        for name, side in (("a", 3), ("b", 4))
    ]
    assert [made.summary["ran"] for made in maps] == [maps[0].summary["cases"], 0]
    (soil,) = json.loads((tmp_path / "b/curves.json").read_text())["soils"]
    # A search rounds down by a point, and near the limit a vehicle gathers speed or stops too slowly to pass.
    assert list(soil["limits"].values()) == pytest.approx([0.225] * 3, abs=0.016)
    assert dict(soil["braking"])[0.0] == pytest.approx(0.24, rel=0.05)  # its weight shifts while it brakes
    # The power that the level takes is lost on a grade too, nearly; the rest lifts the vehicle.
    *_, (_, level), (grade, speed) = soil["speeds"]
    lifting = 11343 * 9.81 * math.sin(math.atan(grade))
    assert speed == pytest.approx(20e3 / (20e3 / level + lifting), rel=0.06)


def test_smoother_ground_is_searched_from_near_the_rougher_one_s_limit_or_else_from_a_crawl():
    limits, starts = {"F": 5.0, "E": 10.0, "D": 2.0}, []

    def answer(case):
        limit = limits[case.keys["ground.roughness.iso_class"]]
        starts.append(case.keys["lowest"])
        if starts[-1] > limit:
            return outcome(search="below_range", limited_by="stuck")
        return outcome(attempts=[{"verdict": "passed", "value": limit}], search="found", mean_speed=limit)

    searches = speed_limits.SpeedLimits(CaseLog(answer), VEHICLE, 20.0, None)
    assert [speed for _, speed in searches.ride(AreaSoil("made", None, {}, [], {}, []), 0.0)] == [2, 10, 5]
    assert starts == [0.5, 4, 8, 0.5]
