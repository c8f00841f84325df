"""The plan of a fit, as its first release took it. Never edit these files; add to them."""

from pathlib import Path

from grouser.studies.fitting.plan import read_fit_plan

PLAN = Path(__file__).parent / "fit-format-1" / "plan.toml"


def test_a_stored_plan_of_a_fit_still_means_the_same(cli, tmp_path):
    assert cli("check", PLAN).status == 0
    table = read_fit_plan(PLAN, tmp_path).measurements
    assert table.cases == [{"grade": "0 %"}, {"grade": "2 %"}]
    assert table.values.round().ravel().tolist() == [510, 495, 990, 1005]
