"""The table and the report, from stored cases whose figures are made up so that each can be told apart."""

from pathlib import Path

import numpy as np
import pytest
from browser import choices, chromium, go_away_and_back, needs_chromium, opened
from plans import QUICK, rows

from grouser.studies.dispatching.outcomes import without_summary
from grouser.studies.sweeps.plan import read_plan
from grouser.studies.sweeps.results import write_results
from grouser.studies.sweeps.store import Store

SCRIPT = '</script><script>document.title="run"</script><a href="x">y</a>'
NAMES = ["=1+1", SCRIPT, "a;@SUM(1)\n-2"]


def made_up(folder, stopped=(), **tables):
    """Each case's force is its number."""
    plan = read_plan({"scenario": QUICK, **tables})
    store = Store(folder, SCRIPT, SCRIPT, plan.axes, {})
    store.begin()
    for case in store.cases:
        summary = {"vehicle": SCRIPT, "warnings": [SCRIPT], "result": {"force": case}, "mean": {"z": -case}}
        outcome = {"status": "ok", "reason": "", "summary": summary, "units": {"result": "N"}}
        store.put(
            case, plan.values(case), without_summary("diverged", SCRIPT) if case in stopped else outcome
        )
    return write_results(store)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def drawn(page):
    page.wait_for_selector("body[data-figures]")
    return page.evaluate("[...document.querySelectorAll('.plot')].map(plot => plot.data)")


def test_no_part_of_a_cell_can_start_a_formula_and_numbers_keep_their_sign(tmp_path):
    made_up(tmp_path, vary={"=key": NAMES})
    assert (rows(tmp_path)[2]["'=key"], rows(tmp_path)[2]["mean.z"]) == ("a;'@SUM(1)\n'-2", "-3")


def test_the_dataset_unstacks_into_the_grid(tmp_path):
    cases = made_up(tmp_path, stopped=[2], vary={"speed": ["36 km/h", "72 km/h"], "vehicle": ["a", "b", "c"]})
    grid = cases.set_index(case=["speed", "vehicle"]).unstack()["result.force"]
    np.testing.assert_array_equal(grid.values, [[1, np.nan, 3], [4, 5, 6]])
    assert (list(grid.speed.values), grid.units) == (pytest.approx([10, 20]), "N")
    assert list(rows(tmp_path)[1].values())[:5] == ["2", "10", "b", "diverged", ""]


def test_report_rebuilds_a_sweeps_table_and_page(cli, tmp_path):
    made_up(tmp_path, vary={"speed": [1, 2, 3]})
    for name in ("report.html", "cases/00002.json"):
        (tmp_path / name).unlink()
    assert Path(cli("report", tmp_path, "--json").json["report"]).samefile(tmp_path / "report.html")
    assert [row["status"] for row in rows(tmp_path)] == ["ok", "pending", "ok"]


@needs_chromium
def test_curves_and_heat_maps_show_each_case_in_its_place_and_names_as_text(browser, tmp_path):
    made_up(tmp_path, stopped=[3], vary={"speed": [3, 1, 2], "friction": [0.5, 0.8], "name": NAMES[:2]})
    with opened(browser, tmp_path / "report.html") as page:
        curves, heat = drawn(page)
        assert page.locator(".xtitle").first.text_content() == "speed [m/s]"
        assert [(line["x"], line["y"]) for line in curves[:2]] == [
            ([1, 2, 3], [5, 9, 1]),
            ([1, 2, 3], [7, 11, None]),
        ]
        assert heat[0]["z"] == [[5, 9, 1], [7, 11, None]]
        assert (heat[1]["x"], heat[1]["y"]) == ([2], [1])  # the cross on the case that diverged
        page.select_option("select[name='at name =']", index=1)
        assert drawn(page)[1][0]["z"] == [[6, 10, 2], [8, 12, 4]]
        page.select_option("select[name=across]", "name")
        page.select_option("select[name=add]", "mean: z")
        assert drawn(page)[1][0]["z"] == [[-5, -9, -1], [-6, -10, -2]]
        assert page.locator(".legendtext").all_text_contents()[:2] == ["=1+1", SCRIPT[:39] + "…"]
        assert page.title() == SCRIPT
        assert page.locator("main a[href]").count() == 0
        assert f"Case 3: diverged: {SCRIPT}" in page.locator(".note").all_text_contents()


@needs_chromium
def test_the_menus_agree_with_the_curves_after_back_and_the_cases_sort(browser, tmp_path):
    made_up(tmp_path, vary={"speed": ["36 km/h", "2 m/s"], "grade": [0.07, 0.3], "soil": ["clay", "snow"]})
    with opened(browser, tmp_path / "report.html") as page:
        first_choices = choices(page)
        page.select_option("select[name='at soil =']", "snow")
        for is_back in (False, True):
            if is_back:
                go_away_and_back(page, first_choices)
            cases = {"clay": [1, 3, 5, 7], "snow": [2, 4, 6, 8]}[page.input_value("select[name='at soil =']")]
            curves, heat = drawn(page)
            assert sorted(case for row in heat[0]["z"] for case in row) == cases
            assert sorted(curves[-1]["y"]) == cases  # the rings on the cases that have a warning
        assert page.locator(".legendtitletext").first.text_content() == "grade"
        assert page.locator(".legendtext").all_text_contents() == ["7 %", "30 %"]
        page.click("#cases th:nth-child(2) button")
        assert page.locator("#cases td:nth-child(2)").all_inner_texts() == ["2 m/s"] * 4 + ["36 km/h"] * 4


@needs_chromium
def test_the_samples_of_a_hypercube_are_drawn_where_they_lie(browser, tmp_path):
    cases = made_up(tmp_path, hypercube={"samples": 9, "between": {"speed": [1, 2], "friction": [0, 1]}})
    with opened(browser, tmp_path / "report.html") as page:
        samples = drawn(page)[1][0]
    by_speed = cases.sortby("speed")
    assert samples["x"] == pytest.approx(by_speed.speed.values)
    assert samples["y"] == pytest.approx(by_speed.friction.values)
    assert samples["marker"]["color"] == list(by_speed.case.values)
