"""A plan and its study folder, as the first release with `optimize` wrote them. Never edit these files."""

import csv
import shutil
from pathlib import Path

FOLDER = Path(__file__).parent / "optimization-format-1"


def test_the_stored_plan_and_its_best_scenario_are_still_valid(cli):
    assert cli("check", FOLDER / "plan.toml", "--json").json["designs"] == 2
    assert cli("check", FOLDER / "best.toml").status == 0


def test_a_stored_optimization_still_gives_its_table_and_its_report(cli):
    assert cli("report", shutil.copytree(FOLDER, "study")).status == 0
    with Path("study/designs.csv").open(encoding="utf-8") as file:
        first, _ = csv.DictReader(file)
    assert (first["speed [m/s]"], first["result.drive_power [W]"]) == ("7.758", "2912.0218752084475")
    assert "7.758 m/s" in Path("study/report.html").read_text(encoding="utf-8")
