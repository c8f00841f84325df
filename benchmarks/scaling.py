"""CPU time and memory at a usual size of each input, and at ten times that. For Linux.

Name cases on the command line to measure only those.
"""

import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timing  # noqa: F401 (it keeps BLAS to one thread)
from samples import stretched

import grouser
from grouser.files.series import read_series_file
from grouser.ground.terrain.mesh_files.reading import read_triangles
from grouser.ground.terrain.raster_files.ascii_grids import open_ascii_grid
from grouser.ground.terrain.road_files.reading import read_road
from grouser.scenario.run import read_run
from grouser.studies.dispatching.jobs import Jobs
from grouser.studies.dispatching.outcomes import without_summary
from grouser.studies.sweeps.plan import read_plan
from grouser.studies.sweeps.results import write_results
from grouser.studies.sweeps.store import Store

Work = Callable[[], object]


def profile(folder: Path, rows: int) -> Work:
    x, path = 0.05 * np.arange(rows), folder / "profile.csv"
    np.savetxt(path, np.column_stack([x, np.sin(x)]), "%.3f", ",", header="x [m],z [mm]")
    return lambda: read_series_file(path, ("m",), "m")


def scenario(folder: Path, pairs: int) -> Work:
    speeds = ",\n".join(f'["{n / 100} s", "{n % 30} km/h"]' for n in range(pairs))
    (folder / "s.toml").write_text(f'vehicle = "robot"\ntrial = "straight"\nspeed = [{speeds}]')
    return lambda: read_run(folder / "s.toml", None, [])


def road(folder: Path, heights: int) -> Work:
    channels = "".join(f"D:long section {n + 1},m\n" for n in range(8))
    rows = (f"{0.01:10.4f}" * 8 + "\n") * (heights // 8)
    (folder / "road.crg").write_text(f"$KD_DEFINITION\n#:LRFI\n{channels}$\n$$$$\n{rows}")
    return lambda: read_road(folder / "road.crg")


def grid(folder: Path, posts: int) -> Work:
    header = f"ncols 500\nnrows {posts // 500}\nxllcorner 0\nyllcorner 0\ncellsize 1\n"
    (folder / "grid.asc").write_text(header + ("101.25 " * 500 + "\n") * (posts // 500))
    return lambda: open_ascii_grid(folder / "grid.asc").read_values()


def mesh(folder: Path, triangles: int) -> Work:
    faces = (f"v {n} 0 0\nv {n + 1} 0 0\nv {n} 1 0\nf -3 -2 -1\n" for n in range(triangles))
    (folder / "mesh.obj").write_text("".join(faces))
    return lambda: read_triangles(folder / "mesh.obj", 1.0, "z", "unit")


def links(folder: Path, count: int) -> Work:
    return lambda: grouser.run(
        stretched(count // 10 - 2), "straight", speed=3, duration=2, out=folder / "run"
    )


def duration(folder: Path, seconds: int) -> Work:
    return lambda: grouser.run("carrier", "straight", speed=5, duration=seconds, out=folder / "run")


def soil(folder: Path, seconds: int) -> Work:
    return lambda: grouser.run(
        "carrier", "straight", speed=5, soil="dry-sand", duration=seconds, out=folder / "run"
    )


def cases(folder: Path, count: int) -> Work:
    """All that a sweep does but run them; `sweeps.py many` measures the whole."""
    scenario = {"vehicle": "quarter-car", "trial": "straight", "duration": 0.1}
    outcome = without_summary("ok") | {
        "summary": grouser.run("quarter-car", "straight", duration=0.1).summary
    }

    def work() -> None:
        plan = read_plan({"scenario": scenario, "vary": {"speed": {"from": 1, "to": 9, "count": count}}})
        with tempfile.TemporaryFile() as spool:
            jobs = Jobs(plan, [], spool, lambda stage, share: None)
        store = Store(Path(tempfile.mkdtemp(dir=folder)), plan.name, "", plan.axes, jobs.fingerprint)
        store.begin()
        for case in store.missing():
            store.put(case, plan.values(case), outcome)
        write_results(store)

    return work


CASES = {  # each with what its size counts, a size to warm up with, and the usual size
    profile: ("rows of a table", 10, 50_000),
    scenario: ("pairs in a TOML file", 10, 5_000),
    road: ("heights of an OpenCRG road, as text", 80, 400_000),
    grid: ("posts of an ASCII grid", 1000, 1_000_000),
    mesh: ("triangles of an OBJ mesh", 10, 20_000),
    links: ("links a side, run for 2 s", 60, 60),
    duration: ("seconds of `carrier`, with its files", 1, 20),
    soil: ("seconds of `carrier` on soil, with its files", 1, 10),
    cases: ("cases of a sweep, checked, stored and tabled", 3, 100),
}


def _megabytes(name: str) -> float:
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(work: Work) -> tuple[float, float]:
    """CPU seconds, and MB by which memory peaks above its start, in a copy of this process."""
    forking = multiprocessing.get_context("fork")
    answers = forking.SimpleQueue()

    def child() -> None:
        memory, began = _megabytes("VmRSS"), time.process_time()
        work()
        answers.put((time.process_time() - began, _megabytes("VmHWM") - memory))

    process = forking.Process(target=child)
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError("the case failed")
    return answers.get()


def main() -> None:
    print("| Usual size | CPU s | At ten times | MB | At ten times |\n|---|---|---|---|---|")
    for case, (what, small, usual) in CASES.items():
        if sys.argv[1:] and case.__name__ not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            case(Path(folder), small)()
            (cpu, memory), (more_cpu, more_memory) = (measure(case(Path(folder), n * usual)) for n in (1, 10))
        print(
            f"| {usual:,} {what} | {cpu:.2f} | {more_cpu:.2f} | {memory:.0f} | {more_memory:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
