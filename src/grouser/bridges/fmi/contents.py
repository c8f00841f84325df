"""What a unit carries in its resources: the setup, the data files that it names, and the list of variables."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import tomli_w

from grouser.bridges.fmi.variables import FmiVariable, variables_of
from grouser.bridges.hosted import HostedSimulation
from grouser.control.external_load import LoadAxes
from grouser.engine.setup import Request
from grouser.files.documents import read_document
from grouser.files.errors import InputError
from grouser.files.version import VERSION
from grouser.scenario.plugins import load_plugins

FORMAT = 1
_INDEX, _SETUP = "unit.json", "setup.toml"


@dataclass(frozen=True)
class UnitContents:
    """The place of a variable in its list is its value reference, so a later release keeps the list as it is."""

    format: int
    grouser: str  # the release that wrote it
    name: str
    speed: float  # m/s at the start
    load_axes: LoadAxes
    plugins: list[str]
    variables: list[FmiVariable]

    def new_simulation(self, folder: Path) -> HostedSimulation:
        load_plugins(folder / name for name in self.plugins)
        return HostedSimulation(Request(read_document(folder / _SETUP)), self.speed, self.load_axes)


def write_contents(
    folder: Path,
    simulation: HostedSimulation,
    speed: float,
    axes: LoadAxes,
    read: Collection[Path],
    plugins: Sequence[Path],
) -> UnitContents:
    """`read` are the files that were read to build the simulation."""
    from grouser.studies.dispatching.inputs import Inputs

    setup, inputs = simulation.setup, Inputs()
    document, files = setup.document, setup.files
    if simulation.model.driveline:
        spec = simulation.model.driveline.driveline.spec
        document, files = document | {"driveline": spec.document}, files | {"driveline": spec.files}
    document, _ = inputs.portable(document, files, read)
    names = [inputs.add(path.absolute())[0] for path in plugins]
    for name, carried in inputs.by_name.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(carried.path, folder / name)
    variables = variables_of(simulation, speed, axes)
    contents = UnitContents(FORMAT, VERSION, setup.vehicle.name, speed, axes, names, variables)
    (folder / _SETUP).write_text(tomli_w.dumps(document), encoding="utf-8")
    (folder / _INDEX).write_text(json.dumps(asdict(contents)), encoding="utf-8")
    return contents


def read_contents(folder: Path) -> UnitContents:
    try:
        index = json.loads((folder / _INDEX).read_text(encoding="utf-8"))
        if index["format"] <= FORMAT:
            return UnitContents(**index | {"variables": [FmiVariable(**each) for each in index["variables"]]})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / _INDEX}: it cannot be read ({error}); write the FMU again") from None
    raise InputError(
        f"this FMU has format {index['format']}, and Grouser {VERSION} reads up to {FORMAT}; upgrade Grouser"
    )
