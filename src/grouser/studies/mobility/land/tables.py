"""The table that says what each class of a layer means to a vehicle."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import StrictBool

from grouser.files import library
from grouser.files.documents import Source, check_format, read_document
from grouser.files.specs import Spec, quantity, read_spec
from grouser.ground.soil.xml_files import split_soil_name
from grouser.studies.mobility.options import SightDistance, SpeedCap

FORMAT = 1
ROUGHEST = 0.5  # m RMS; more is taken for a slip of the unit


class ClassSpec(Spec):
    name: str = ""  # for the report
    go: StrictBool = True  # false forbids the class
    soil: Any = None  # a name, a file or a table; default: the main soil
    between: dict[str, Any] | None = None  # the two ends of a range for any key of that soil
    # the RMS height of waves up to 18 m long; default: that of the map, or smooth
    roughness: Annotated[float, quantity("m", least=0, most=ROUGHEST)] | None = None
    obstacle_height: Annotated[float, quantity("m", least=0, most=10)] = (
        0.0  # of logs or rocks that must be crossed
    )
    sight_distance: SightDistance | None = (
        None  # within which the vehicle must stop; default: that of the map
    )
    speed_cap: SpeedCap | None = None  # for all else, such as steering between trees


class ClassTableSpec(Spec):
    format: int = FORMAT  # the version of the file's format
    description: str = ""  # a line for the report
    estimated: StrictBool = False  # whether the report is to say that the values were not measured
    soil: Any = None  # the main soil, unless the map is given one
    classes: dict[str, ClassSpec]  # by the number or the text that the layer holds


@dataclass(frozen=True, eq=False)
class ClassTable:
    name: str
    spec: ClassTableSpec
    source: Source

    @property
    def main_soil(self) -> Any:
        """The main soil as a command would name it. The table names a file from its own folder."""
        soil = self.spec.soil
        is_file = isinstance(soil, str) and library.is_file_name(split_soil_name(soil)[0])
        return str(self.source.file(soil)) if is_file else soil


def read_table(owner: Source, key: str, name: str) -> ClassTable:
    """Read the table that `owner` names at `key`: a file, or an entry of the library."""
    with owner.blamed(key):
        source = read_document(
            owner.file(name) if library.is_file_name(name) else library.find("covers", name)
        )
    check_format(source, FORMAT)
    spec = read_spec(ClassTableSpec, source)
    for label, entry in spec.classes.items():
        idle = sorted(entry.model_fields_set - {"name", "go"})
        if idle and not entry.go:
            raise source.error(("classes", label, idle[0]), "this has no effect with go = false; remove one")
        if entry.between and entry.soil is None:
            raise source.error(
                ("classes", label, "between"), "these are ranges of the class's own soil; name that too"
            )
    return ClassTable(name, spec, source)


def class_key(label: Any) -> str:
    """Write a layer's value as a table's key, so that 41, 41.0 and "41" are one class."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label).strip()
