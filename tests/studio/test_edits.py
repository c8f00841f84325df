"""An edit changes its own value, and no other character of the file."""

import codecs
import random
import tomllib
from pathlib import Path

import pytest

from grouser.files.errors import InputError
from grouser.files.library import SHIPPED
from grouser.studio.editing.text.edits import Edit, apply_edits
from grouser.studio.editing.text.encoding import encoded_like, text_of

# Every way to write a table, with arrays of tables that stand apart and text that looks like syntax.
AWKWARD = """\
# The opening remark.

title = 'a # b = "c"'  # after it
"odd.key" = \"\"\"two
[lines] \\\"\"\"\"
when = 1979-05-27 07:32:00

[[track.suspension]]  # the first
x = [ "1 m" ,"2 m" ]

# About the rollers.
[[track.rollers]]
x = [
    1,  # one
    # between
    2.50   # two
]

[[track.suspension]]
x = 3e0
spring.rate = "5 kN/m"
spring . 'free length' = 0x10

[track.suspension.stop]
at = []

[track]
  gauge = "85 in"
  idler = {x="-1ft",z = 0, arm.length = 1_000, more = { a = [{ b = true }, {}] }}

[wheels.tire]
width = +0.3"""
TEXTS = [AWKWARD, *(path.read_text(encoding="utf-8") for path in sorted(SHIPPED.rglob("*.toml")))]
VALUES = [
    7,
    -0.125,
    "3 ft",
    'a "b" # \\ é',
    True,
    [1, "2 m"],
    {"k": 1, "l m": {"n": [2]}},
    [{"a": 1}, {"a": 2}],
]


def paths_of(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_of(item, (*path, key))


def at(data, path):
    return at(data[path[0]], path[1:]) if path else data


def is_subsequence(short, long):
    characters = iter(long)
    return all(character in characters for character in short)


def without_empty(value):
    if isinstance(value, dict):
        return {
            key: item
            for key, item in ((k, without_empty(v)) for k, v in value.items())
            if item not in ({}, [])
        }
    return list(map(without_empty, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(4))
def test_an_edit_changes_only_its_own_value(seed):
    """The oracles are the standard library's parser, and comparisons of the bare texts."""
    chance = random.Random(seed)
    for _ in range(40):
        text = AWKWARD if chance.random() < 0.6 else chance.choice(TEXTS)
        for number in range(4):
            data = tomllib.loads(text)
            path = chance.choice(list(paths_of(data))[1:])
            holder, old, value = at(data, path[:-1]), at(data, path), chance.choice(VALUES)
            if chance.random() < 0.25:
                del holder[path[-1]]
                new = apply_edits(text, [Edit(path, remove=True)])
                assert is_subsequence(new, text) or holder == []
            elif isinstance(old, dict):
                old[f"new{number}"] = value
                new = apply_edits(text, [Edit((*path, f"new{number}"), value)])
                assert is_subsequence(text, new)
            elif isinstance(old, list):
                value = {"k": 1} if old and isinstance(old[0], dict) else value
                index = chance.randint(0, len(old))
                old.insert(index, value)
                new = apply_edits(text, [Edit((*path, index), value, insert=True)])
                assert is_subsequence(text, new)
            else:
                holder[path[-1]] = "marker"
                new = apply_edits(text, [Edit(path, "marker")])
                start = next(
                    (i for i, (a, b) in enumerate(zip(text, new, strict=False)) if a != b), len(text)
                )
                start = new.find('"marker"', max(start - 8, 0))
                before, after = new[:start], new[start + len('"marker"') :]
                assert text.startswith(before) and text.endswith(after)
                replaced = text[len(before) : len(text) - len(after)]
                assert tomllib.loads(f"k = {replaced}") == {"k": old} and replaced == replaced.strip()
                holder[path[-1]] = f"was {number}"
                new = apply_edits(new, [Edit(path, f"was {number}")])
            assert without_empty(tomllib.loads(new)) == without_empty(data)
            text = new


@pytest.mark.parametrize(
    ("text", "edit", "expected"),
    [
        ("[a]\nx = 1\n\n# of b\n[b]\n", Edit(("a", "y"), 2), "[a]\nx = 1\ny = 2\n\n# of b\n[b]\n"),
        ("[a]\ns.x = 1\nt = 2\n", Edit(("a", "s", "y"), 2), "[a]\ns.x = 1\ns.y = 2\nt = 2\n"),
        ("a = { x = 1 }  # k", Edit(("a", "y"), "2 m"), 'a = { x = 1, y = "2 m" }  # k'),
        ("a = { x = 1, y = 2 }", Edit(("a", "y"), remove=True), "a = { x = 1 }"),
        ("x = 1\n\n[a.b]\ny = 2\n", Edit(("a", "z"), 3), "x = 1\n\n[a]\nz = 3\n\n[a.b]\ny = 2\n"),
        ("[a]\nx = 1\n\n[b]\n", Edit(("a", "c", "y"), 2), "[a]\nx = 1\n\n[a.c]\ny = 2\n\n[b]\n"),
        ("[a]  # k\nx = 1\n", Edit(("a", 0, "x"), 2), "[a]  # k\nx = 2\n"),
        ("[a]  # k\nx = 1\n", Edit(("a", 1), {"x": 2}), "[[a]]  # k\nx = 1\n\n[[a]]\nx = 2\n"),
        ("", Edit(("a", 1, "x"), 2), "[[a]]\n\n[[a]]\nx = 2\n"),
        ("c = [\n  [0, 1],  # k\n  [2, 3],\n]", Edit(("c",), [[0, 1], [1, 5], [2, 3]]),
         "c = [\n  [0, 1],  # k\n  [1, 5],\n  [2, 3],\n]"),
        ("x = 1.50", Edit(("x",), 1.5), "x = 1.50"),
        ("x = 1", Edit(("x",), True), "x = true"),
        ("x = 1", Edit(("x",), 2, unless_given=True), "x = 1"),
        ("x = 1", Edit(("x",), toml='[1, "2 m"]'), 'x = [1, "2 m"]'),
        ("x = 1", Edit(("x",), toml="2 * pitch"), 'x = "2 * pitch"'),
    ],
)  # fmt: skip
def test_an_edit_is_written_in_the_style_of_its_neighbours(text, edit, expected):
    assert apply_edits(text, [edit]) == expected


@pytest.mark.parametrize(
    ("written", "si", "unit", "expected"),
    [
        ('"12 in"', 0.3175, "m", '"12.5 in"'),
        ('"1ft"', 0.6096, "m", '"2ft"'),
        ("0.3", 0.35, "m", "0.35"),
        ('"20 km/h"', 10.0, "m/s", '"36 km/h"'),
        ('"2 * pitch"', 0.5, "m", '"0.5 m"'),
        ('"5 kg"', 0.5, "m", '"0.5 m"'),
        ("0", 0.5235987755982988, "rad", '"30 deg"'),
    ],
)
def test_a_number_in_si_is_written_in_the_files_unit(written, si, unit, expected):
    assert apply_edits(f"x = {written}", [Edit(("x",), si=si, unit=unit)]) == f"x = {expected}"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (Edit(("ground", "height"), 1), "'flat' stands where this key's table would"),
        (Edit(("x", 5), 1), "5 is not a place in a list of 1"),
        (Edit(("x",), [None]), "give a number, text, a list or a table"),
        (Edit(("x", 0), si=float("inf")), "give a finite number"),
        (Edit(()), "give a key"),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused(edit, words):
    with pytest.raises(InputError, match=words):
        apply_edits('ground = "flat"\nx = [1]', [edit])


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"", "cp1252"), (codecs.BOM_UTF16_LE, "utf-16-le")],
)
@pytest.mark.parametrize("ends", [("\n", "\n"), ("\r\n", "\r\n"), ("\r\n", "\n")])
def test_an_edited_file_keeps_its_encoding_and_each_line_its_ending(mark, encoding, ends):
    def file(value, more=""):
        return mark + f"# 20 °C{ends[0]}x = {value}{ends[1]}y = 2{ends[0]}{more}".encode(encoding)

    path = Path("a.toml")
    for edit, expected in ((Edit(("x",), 5), file(5)), (Edit(("z",), 3), file(1, f"z = 3{ends[0]}"))):
        assert encoded_like(apply_edits(text_of(file(1), path), [edit]), file(1), path) == expected


def test_text_that_the_files_encoding_cannot_hold_is_saved_as_utf_8():
    assert (
        encoded_like("# 20 °C Ω\n", "# 20 °C\r\n".encode("cp1252"), Path("a.toml"))
        == "# 20 °C Ω\r\n".encode()
    )
