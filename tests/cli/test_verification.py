"""The verification page says what its sources say, and the tests that it names hold what it claims."""

import ast
import re
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from verification import page, subject  # noqa: E402
from verification.__main__ import main  # noqa: E402


def numbers_in(file, test):
    """Those written in the test or in the constants that it names, and the reciprocals of its divisors."""
    body = ast.parse((ROOT / "tests" / file).read_text()).body
    nodes = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    assert test in nodes, f"tests/{file} has no {test}"
    parts = list(ast.walk(nodes[test]))
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    parts += [n.value for n in body if isinstance(n, ast.Assign) and ast.unparse(n.targets[0]) in names]
    divisors = [part.right for part in parts if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Div)]

    def values(nodes):
        return [n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) in (int, float)]

    return values(parts) + [1 / value for value in values(divisors)]


@pytest.mark.parametrize("name", page.NAMES)
def test_the_named_tests_exist_and_have_the_stated_tolerance(name):
    for file, comparisons in page.load(name).held.items():
        for held in comparisons:
            number, unit = re.match(r"([\d.e/-]+)(%| mm)?", held.within).groups()
            tolerance = float(Fraction(number)) * {"%": 1e-2, " mm": 1e-3, None: 1}[unit]
            assert pytest.approx(tolerance, rel=1e-9, abs=0) in numbers_in(file, held.test), held


def test_the_page_has_the_words_of_its_sources():
    text = page.PAGE.read_text("utf-8")
    sections = page.sections(text)
    assert page.assemble(sections) == text
    for name in page.NAMES:
        source = page.load(name)
        words = [page.head(source), *map(page.caption, source.studies), page.tail(source)]
        assert all(part in sections.get(source.title, "") for part in words), f"rebuild the subject {name}"


@pytest.fixture
def copy(monkeypatch, tmp_path):
    path = tmp_path / "verification.md"
    path.write_bytes(page.PAGE.read_bytes())
    monkeypatch.setattr(page, "PAGE", path)
    monkeypatch.delenv(subject.DATA_VARIABLE, raising=False)
    return path


def test_one_subject_is_rebuilt_alone(copy, monkeypatch):
    def study():
        """A caption."""
        yield subject.Row("Pull", "A closed form", subject.Kind.THEORY, subject.off(101.5, 100))

    monkeypatch.setattr("verification.belts.SUBJECT", replace(page.load("belts"), studies=[study]))
    before = page.sections(copy.read_text("utf-8"))
    main(["belts"])
    after = page.sections(copy.read_text("utf-8"))
    assert [title for title in before if after[title] != before[title]] == ["Belts and chains"]
    assert "| Pull | A closed form | theory | +1.5% |" in after["Belts and chains"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "tires needs measured/single_wheel_smooth.csv"), (["tyres"], "there is no subject 'tyres'")],
)
def test_missing_files_and_unknown_subjects_leave_the_page_alone(copy, capsys, arguments, message):
    before = copy.read_bytes()
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err
    assert copy.read_bytes() == before
