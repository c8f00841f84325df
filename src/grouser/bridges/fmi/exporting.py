"""Writing a vehicle on its ground as an FMU."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grouser.bridges.fmi.contents import write_contents
from grouser.bridges.hosted import HostedSimulation
from grouser.control.external_load import LoadAxes
from grouser.engine.setup import Request
from grouser.files.errors import InputError
from grouser.files.text import noting_reads
from grouser.files.version import VERSION
from grouser.files.writing import remedy, replacing

HOST_NEEDS = (
    "64-bit Linux or Windows, and a program that imports FMI 2.0 for co-simulation.",
    f"Python 3.11 or later with Grouser {VERSION} installed. The FMU holds the vehicle and its ground, not the solver.",
    "A host that is not itself Python must find that Python: put its folder first on PATH, set PYTHONPATH to the "
    "site-packages that hold Grouser, and on Linux set LD_PRELOAD to its libpython3.X.so.",
    "A folder to unpack it in whose path has only ASCII letters, digits, spaces, dots, - and _. PythonFMU crashes "
    "on others.",
    "About a minute at its first start, in which Grouser compiles its kernels.",
)
_LOADER_NAME = "grouser_unit"
_LOADER = '''"""The host's library runs this for each instance, and takes the class that it finds here."""

import ctypes
import sys

# PythonFMU's library releases these globals once too often each time, so that a later instance would crash.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(globals()))

try:
    from grouser.bridges.fmi.slave import VehicleSlave
except ImportError as error:
    problem = f"This FMU needs Grouser, which the Python in {sys.prefix} cannot import ({error}); install it there, "
    problem += "or set PYTHONPATH to the site-packages that hold it."
    print(problem, file=sys.stderr)
    raise ImportError(problem) from None
'''


def export_fmu(
    request: Request, out: Path, speed: float, axes: LoadAxes, plugins: Sequence[Path] = ()
) -> dict[str, Any]:
    """Write the file, and describe it. An earlier file of that name stays whole until the new one is."""
    if out.suffix != ".fmu" or out.is_dir():
        raise InputError(f"{out}: give the name of a file that ends in .fmu")
    try:
        import pythonfmu  # noqa: F401
    except ImportError:
        raise InputError(
            'writing an FMU needs PythonFMU; run pip install ".[fmi]" in your clone of Grouser'
        ) from None
    with noting_reads() as read:
        simulation = HostedSimulation(request, speed, axes)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            (resources := Path(scratch, "resources")).mkdir()
            contents = write_contents(resources, simulation, speed, axes, read, plugins)
            carried = sorted(path.name for path in resources.glob("*/**/*") if path.is_file())
            out.parent.mkdir(parents=True, exist_ok=True)
            _compress(_build(Path(scratch), resources), out)
    except OSError as error:
        raise InputError(f"{out}: {remedy(error, 'check the folder and its permissions')}") from None
    return {
        "file": str(out),
        "vehicle": contents.name,
        "solver_step": simulation.model.step,
        "inputs": {each.name: each.unit for each in contents.variables if each.start is not None},
        "outputs": {each.name: each.unit for each in contents.variables if each.start is None},
        "files": carried,
        "host_needs": list(HOST_NEEDS),
        "notes": simulation.notes,
        "warnings": simulation.warnings,
    }


def _build(scratch: Path, resources: Path) -> Path:
    from pythonfmu import FmuBuilder

    loader, documentation = scratch / f"{_LOADER_NAME}.py", scratch / "documentation"
    loader.write_text(_LOADER, encoding="utf-8")
    documentation.mkdir()
    needs = "".join(f"<li>{need}</li>" for need in HOST_NEEDS)
    page = f"<!doctype html><title>Grouser</title><h1>What the host machine needs</h1><ul>{needs}</ul>"
    (documentation / "index.html").write_text(page, encoding="utf-8")
    paths = list(sys.path)
    try:
        options = {"canGetAndSetFMUstate": True, "canSerializeFMUstate": True}
        return Path(
            FmuBuilder.build_FMU(loader, scratch / "unit.fmu", resources.iterdir(), documentation, **options)
        )
    finally:
        sys.path[:] = paths  # the builder leaves the loader's folder there


def _compress(built: Path, out: Path) -> None:
    with (
        replacing(out) as draft,
        zipfile.ZipFile(built) as plain,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as packed,
    ):
        for member in plain.infolist():
            is_large = member.file_size > zipfile.ZIP64_LIMIT // 2
            with (
                plain.open(member) as source,
                packed.open(member.filename, "w", force_zip64=is_large) as copy,
            ):
                shutil.copyfileobj(source, copy)
