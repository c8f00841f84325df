from pathlib import Path


def test_the_demo_runs_by_name_unless_a_run_folder_has_that_name(cli):
    Path("demo").mkdir()
    assert cli("run", "demo", "--duration", 0.1, "--out", "demo", "--json").json["vehicle"] == "carrier"
    assert cli("run", "quarter-car", "straight", "--duration", 0.1, "--out", "demo").status == 0
    assert cli("run", "demo", "--json").json["vehicle"] == "quarter-car"
