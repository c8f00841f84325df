"""The manual's Python and TOML examples work as printed."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import grouser

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_python_examples_run(tmp_path):
    (tmp_path / "examples.py").write_text(
        "\n".join(blocks("README.md", "python") + blocks("docs/python.md", "python"))
    )
    assert subprocess.check_output([sys.executable, "examples.py"], cwd=tmp_path)


def test_the_vehicle_example_drives_with_its_damper(tmp_path):
    (tmp_path / "v.toml").write_text("\n".join(blocks("docs/vehicles.md", "toml")))
    run = grouser.run(tmp_path / "v.toml", "straight", duration=1)
    assert run.summary["status"] == "ok"
    assert abs(run.series.element_force.sel(linear_element="right.front_shock")).max() > 0


def test_the_scenario_example_runs(tmp_path):
    (tmp_path / "s.toml").write_text(blocks("docs/running.md", "toml")[0])
    assert grouser.run(tmp_path / "s.toml", duration=1).summary["mass"] == pytest.approx(
        11342.86 - 7819.24 + 9000
    )


def test_the_bogie_in_the_manual_is_the_one_that_the_tests_drive():
    example = tomllib.loads((ROOT / "examples/bogie/three-wheel-bogie.toml").read_text())
    del example["description"]
    assert tomllib.loads(blocks("docs/components.md", "toml")[0]) == example


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
