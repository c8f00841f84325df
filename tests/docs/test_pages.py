"""Every command, Python block and TOML block of the manual works, and every example; see tests/manual.py."""

import re
import shutil
import tomllib
from pathlib import Path

import manual
import pytest
from made_maps import without_simulation
from manual import ROOT

import grouser
from grouser.files import library
from grouser.trials.registry import TRIALS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(path for path in ROOT.glob("examples/**/*") if path.suffix in (".toml", ".py"))
OTHER_PROGRAMS = ("make", "pip", "py", "dask", ".venvScriptsactivate", "pytest")  # shlex drops backslashes


def library_text(name):
    return library.find_any(name).read_text(encoding="utf-8")


# A TOML block that is only part of a file, by its first line: what must stand before it.
FRAGMENTS = {
    "[parts.trailer]": lambda: Path("block1.toml").read_text(),
    "[points]": lambda: Path("block1.toml").read_text(),
    "[track.forces.front_shock]": lambda: Path("block1.toml").read_text(),
    "[track.band]": lambda: library_text("robot"),
    "[belts.belt]": lambda: "shafts = { motor.inertia = 1, idler.inertia = 1, fan.inertia = 1 }\n",
}
# What needs a whole vehicle built round it; tests/driveline/test_vehicle_joints.py drives such a one.
ONLY_PARSED = ("joints.swing",)


class Reader:
    def __init__(self, cli, name):
        self.cli, self.name, self.namespace, self.files = cli, name, {}, 0

    def types(self, words):
        program, *arguments = words
        if program == "python" and arguments[0].startswith("examples/"):
            manual.run_python(Path(arguments[0]).read_text(encoding="utf-8"), arguments[0], {})
        elif program != "grouser":
            assert program in (*OTHER_PROGRAMS, "python"), f"nothing follows {words}"
        elif arguments[0] in ("sweep", "optimize", "fit") and self.name != "tutorial.md":
            manual.build_plan(Path(arguments[1]))
        else:
            self.commands(*arguments)

    def commands(self, *arguments):
        with pytest.MonkeyPatch.context() as patch:
            manual.shorten_commands(patch, arguments)
            try:
                outcome = self.cli(*arguments, "--json")
            except manual.OnlyBuilt:
                return
        assert outcome.status == 0, f"{arguments}: {outcome.err}"
        if isinstance(outcome.json, dict):
            assert outcome.json.get("status", "ok") == "ok", arguments
            assert set(outcome.json.get("statuses", ["ok"])) == {"ok"}, arguments

    def saves(self, text):
        """A block whose first line is a comment with a file's name is that file, or with "add to", its end."""
        self.files += 1
        first = text.splitlines()[0]
        if first.startswith(ONLY_PARSED):
            tomllib.loads(text)
            return
        if named := re.fullmatch(r"# (add to )?(\S+\.toml)", first):
            path = Path(named[2])
            before = path.read_text() if named[1] else ""
        else:
            path, before = Path(f"block{self.files}.toml"), FRAGMENTS.get(first, str)()
        path.write_text(before + text)
        if "scenario" in tomllib.loads(before + text):
            manual.build_plan(path)
        elif not named:  # the page's own commands use the others
            self.commands("check", path)


@pytest.fixture
def reader(cli, monkeypatch):
    manual.studies_in_this_process(monkeypatch)
    without_simulation(monkeypatch)

    def new(path):
        shutil.copytree(ROOT / "examples", "examples")
        Path("docs/images").mkdir(parents=True)
        text = path.read_text(encoding="utf-8")
        for name, write in manual.STAND_INS.items():
            if name in text:
                write(Path(name))
        return Reader(cli, path.name)

    trials = dict(TRIALS)
    yield new
    TRIALS.clear()  # of the trials that the examples have added
    TRIALS.update(trials)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text(encoding="utf-8")], ids=lambda page: page.name
)
def test_a_reader_can_follow_the_page(reader, page):
    one = reader(page)
    for language, text in manual.blocks(page.read_text(encoding="utf-8")):
        if language == "python":
            manual.run_python(text, page.name, one.namespace)
        elif language == "toml":
            one.saves(text)
        elif language != "text":  # which is what a command prints
            for words in manual.commands(text):
                one.types(words)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_example_works_as_its_header_says(reader, example):
    one, name = reader(example), str(example.relative_to(ROOT))
    commands = manual.commands_in_header(example)
    if not commands and example.suffix == ".py":  # a plugin, which a scenario's header must name
        assert any(name in words for other in EXAMPLES for words in manual.commands_in_header(other))
        return
    for words in commands or [["grouser", "check", name]]:
        one.types(words)


def test_check_blames_the_key_of_a_ground_file(cli):
    Path("g.toml").write_text(
        'roughness = { iso_class = "D" }\nobstacles = { kind = "gap", at = 9, length = 1 }'
    )
    assert cli("check", "g.toml", "--json").json["obstacles"] == 1
    Path("g.toml").write_text('kind = "harmonic"\namplitude = "1 kg"\nwavelength = 5')
    assert "line 2: amplitude" in cli("check", "g.toml").err


def test_the_vehicle_example_drives_with_its_damper(tmp_path):
    found = manual.blocks((ROOT / "docs/vehicles.md").read_text(encoding="utf-8"))
    (tmp_path / "v.toml").write_text("\n".join(text for language, text in found if language == "toml"))
    run = grouser.run(tmp_path / "v.toml", "straight", duration=1, tracks="band")
    assert abs(run.series.element_force.sel(linear_element="right.front_shock")).max() > 0


def test_the_bogie_in_the_manual_is_the_one_that_the_tests_drive():
    example = tomllib.loads((ROOT / "examples/bogie/three-wheel-bogie.toml").read_text())
    del example["description"]
    assert (
        tomllib.loads(manual.blocks((ROOT / "docs/components.md").read_text(encoding="utf-8"))[0][1])
        == example
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in manual.anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_the_indexes_are_complete():
    def missing(names, page, form):
        text = (ROOT / page).read_text(encoding="utf-8")
        return [name for name in names if form.format(name) not in text]

    own_trials = [name for name, trial in TRIALS.items() if trial.__base__.__name__ != "UserTrial"]
    packages = [path.parent.name for path in ROOT.glob("src/grouser/*/__init__.py")]
    assert missing([page.name for page in PAGES[1:]], "README.md", "(docs/{})") == []
    assert missing(own_trials, "docs/trials.md", "| [`{}`]") == []
    assert missing(grouser.__all__, "docs/python.md", "| `{}") == []
    assert missing(packages, "docs/architecture.md", "`{}`") == []
