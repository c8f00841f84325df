"""Following the manual as a reader does: each page from top to bottom, in a folder of its own.

To keep that cheap:
- A command's run is read and built as printed, and then ends after `SHORT`. It is saved only with `--out`.
- A limit search is only built, and so are the commands that `ONLY_BUILT` matches.
- A `sweep` command only builds its first and last case, but for the tutorial's. No sweep starts or calls a cluster.
- A `studio` command only reads its options.
- A mobility map is made from curves that are given by hand, with no simulation.
- Python runs as printed, but for its loops and products, which end after `ROUNDS`, and for what is `SMALLER`.
"""

import ast
import itertools
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
from terrain_files import write_crg, write_dted, write_tiff

from grouser.files.documents import read_document
from grouser.recording.finishing import read_conditions
from grouser.scenario import run as running
from grouser.studies.checking import check_plan
from grouser.studies.dispatching import worker
from grouser.studies.sweeps.plan import read_plan
from grouser.trials.searches.search import Search

ROOT = Path(__file__).parents[1]
SHORT = "time >= 0.2 s"
ROUNDS = 3
SMALLER = {"examples/learn_to_cross.py": ("= 32, 6, 8, 200", "= 3, 2, 2, 10")}  # a text, and what replaces it
# Each settles links several times, or on soil under many rollers. Their trials have tests of their own.
ONLY_BUILT = re.compile(r"run carrier (tension|preload|harmonic-load|drawbar) |even-crawler")


def blocks(text):
    """The language and the content of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def commands(text):
    """The words of each command of a shell block."""
    lines = text.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def commands_in_header(path):
    """Those in an example's comments or docstring."""
    text = path.read_text(encoding="utf-8").replace("\\\n", " ")
    return commands("\n".join(re.findall(r"^(?:#.*?[: ] )?((?:grouser|python) .*)", text, re.MULTILINE)))


def anchors(page):
    text = re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


class OnlyBuilt(Exception):
    """The scenario was read and its model built."""


def shorten_commands(patch, arguments):
    is_run = not ONLY_BUILT.search(" ".join(map(str, arguments)))
    run_attempt, save = running._run_attempt, running.Run.save

    def shortened(scenario, progress, trial, setup, name):
        if isinstance(trial, Search) or not is_run:
            running.resolved(scenario)
            raise OnlyBuilt
        trial = trial.model_copy(update={"until": trial.until + read_conditions(SHORT)})
        return run_attempt(scenario, progress, trial, setup, name)

    patch.setattr(running, "_run_attempt", shortened)
    if "studio" in arguments:
        patch.setattr("grouser.studio.app.serve", lambda folder, port, announce: announce("about:blank"))
        patch.setattr("webbrowser.open", lambda url: None)
    patch.setattr(running.Run, "save", lambda run, folder: folder and save(run, folder))


def studies_in_this_process(patch):
    def run(pool, jobs, cases, finish, widest=0):
        for case in cases:
            for name in jobs[case].needs:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(jobs.inputs.by_name[name].path, name)
            finish(case, worker._outcome(jobs[case], Path.cwd()))

    patch.setattr("grouser.studies.dispatching.workers.WorkerPool.run", run)


def build_plan(path):
    if "between" in read_document(path).data:
        check_plan(str(path), [], lambda stage, share: None)
        return
    plan = read_plan(path)
    for case in (1, plan.count):
        running.resolved(plan.read_case(case))


class _FewRounds(ast.NodeTransformer):
    """Within a function a loop's end may be the point of the example, so only those outside are cut."""

    def visit_FunctionDef(self, node):
        return node

    def visit_For(self, node):
        node.iter = ast.Call(ast.Name("_few", ast.Load()), [node.iter], [])
        return node

    def visit_While(self, node):
        (loop,) = ast.parse(f"for _ in range({ROUNDS}):\n if not ({ast.unparse(node.test)}): break").body
        loop.body += node.body
        return loop

    def visit_Call(self, node):
        is_product = ast.unparse(node.func) == "itertools.product"
        return ast.Call(ast.Name("_few", ast.Load()), [node], []) if is_product else self.generic_visit(node)


def run_python(code, name, namespace):
    if name in SMALLER:
        assert SMALLER[name][0] in code
        code = code.replace(*SMALLER[name])
    code = ast.unparse(_FewRounds().visit(ast.parse(code)))
    namespace |= {
        "__name__": "__main__",
        "__file__": name,
        "_few": lambda items: itertools.islice(items, ROUNDS),
    }
    exec(compile(code, name, "exec"), namespace)


def _write_tile(path):
    rows, columns = np.indices((1201, 1201))
    (300 + rows // 4 + columns // 6).astype(">i2").tofile(path)


def _write_hills(path):
    rows, columns = np.indices((40, 40))
    write_tiff(path, 30 * np.sin(rows / 5) * np.cos(columns / 7), 500e3, 4900e3, 30.0, "EPSG:32619")


def _write_dted_folder(path):
    path.mkdir()
    write_dted(path / "n43.dt0", np.full((121, 121), 90), west=-80, south=43)


def _text(content):
    return lambda path: path.write_text(content)


_PLATES = [(b, z, (13 / b + 700) * z**0.5) for b in (0.05, 0.1) for z in (0.01, 0.02, 0.04, 0.08)]

# Files that the manual supposes its reader to have.
STAND_INS = {
    "hills.tif": _write_hills,
    "cover.tif": lambda path: write_tiff(
        path, np.array([[41, 81], [21, 11]], "uint8"), 500e3 + 300, 4900e3 + 300, 700.0, "EPSG:32619"
    ),
    "soils.geojson": _text(
        '{"type": "Feature", "properties": {"soil": "clay"}, "geometry": {"type": "Polygon", '
        '"coordinates": [[[-70, 44], [-68, 44], [-68, 45], [-70, 45]]]}}'
    ),
    "N44W072.hgt": _write_tile,
    "dted": _write_dted_folder,
    "course.crg": lambda path: write_crg(
        path, 0.02 * np.sin(np.arange(400) / 3)[:, None].repeat(3, 1), 0.25, 3
    ),
    "patrol.gpx": _text(
        '<gpx><rte><rtept lat="44.31" lon="-71.91"/><rtept lat="44.311" lon="-71.91"/></rte></gpx>'
    ),
    "plates.csv": _text(
        "width [m],sinkage [m],pressure [kPa]\n" + "".join(f"{b},{z},{p}\n" for b, z, p in _PLATES)
    ),
    "shear.csv": _text("normal stress [kPa],shear stress [kPa]\n20,14\n40,24\n80,44\n"),
    "m1a2.xml": _text(
        '<entity name="tank"><mass_balance><combat_weight unit="kg">62000</combat_weight></mass_balance>'
        "<tracks><track_width>0.63</track_width><track_length>4.6</track_length></tracks></entity>"
    ),
    "soil_types.xml": _text(
        '<soil_database><soil name="mud"><bekker_parameters><k_c unit="kN/m^(n+1)">5</k_c>'
        '<k_phi unit="kN/m^(n+2)">1000</k_phi><n>1</n><cohesion unit="kPa">2</cohesion>'
        '<friction_angle unit="deg">30</friction_angle></bekker_parameters></soil></soil_database>'
    ),
    "classes.tif": lambda path: write_tiff(path, np.array([[1, 2], [2, 1]], "int16"), cell=20.0),
    "plan.toml": lambda path: path.write_bytes((ROOT / "examples/speed-study.toml").read_bytes()),
}
