"""What components and drivelines share: files that extend each other, and lazy parameters."""

import pytest

from grouser.files import expressions
from grouser.files.documents import Source, read_document
from grouser.files.errors import Refusal
from grouser.files.layers import last_word, lineage
from grouser.files.parameters import Declaration, LazyValues
from grouser.files.specs import read_spec


def lazy(formulas):
    values = LazyValues(lambda name: expressions.evaluate(formulas[name], values.__getitem__))
    return values


def test_shared_base_comes_once_and_first_and_the_last_layer_answers_for_a_key(tmp_path):
    texts = {"base": "a.x = 1\na.y = 1", "left": "extends = 'base'\na.x = 2", "right": "extends = 'base'"}
    for name, text in (texts | {"top": "extends = ['left', 'right']"}).items():
        (tmp_path / name).write_text(text)
    layers = lineage([read_document(tmp_path / "top")], lambda name, *_: read_document(tmp_path / name), 1)
    base, left, _, top = layers
    assert [layer.name for layer in layers] == [str(tmp_path / name) for name in (*texts, "top")]
    paths = [("a", "x"), ("a", "y"), ("a", "missing"), ("b",)]
    assert [last_word(layers, path) for path in paths] == [left, base, left, top]


def test_only_what_is_needed_counts_as_used():
    values = lazy({"a": "2 * b", "b": "3", "checked": "b + 1", "spare": "1 / 0"})
    with values.uncounted():
        assert values["checked"] == 4
    assert values["a"] == 6
    assert values.known == {"a": 6, "b": 3}


def test_deep_arithmetic_in_many_parameters_is_refused():
    formulas = {f"p{index}": "-" * 90 + f"p{index + 1}" for index in range(15)} | {"p15": "1"}
    with pytest.raises(Refusal, match="nests too deep"):
        lazy(formulas)["p0"]


def test_bounds_are_in_si_or_have_a_unit():
    declaration = read_spec(Declaration, Source("file", {"unit": "rad", "least": 0, "most": "90 deg"}))
    assert declaration.number("45 deg", None) == pytest.approx(0.785398)
    with pytest.raises(Refusal, match=r"at most 1\.5708 rad"):
        declaration.number("91 deg", None)
