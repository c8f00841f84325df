"""`grouser check` of a class table: each class's soil and ranges are validated."""

from pathlib import Path

from grouser.engine.setup import Override
from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.documents import Source, read_document
from grouser.files.errors import InputError
from grouser.numerics.figures import Figures
from grouser.scenario.checking import CheckReport
from grouser.studies.mobility.land.land import NO_SOIL
from grouser.studies.mobility.land.reading import soil_of_class
from grouser.studies.mobility.land.soils import SoilList
from grouser.studies.mobility.land.tables import read_table
from grouser.studies.mobility.options import MapOptions


def is_class_table(subject: str) -> bool:
    if subject.endswith(".toml"):
        return "classes" in read_document(Path(subject)).data
    return subject in library.entries("covers")


def check_class_table(subject: str, overrides: list[Override]) -> CheckReport:
    if overrides:
        raise InputError(f"{overrides[0].origin}: this has no effect on a class table; edit its file")
    with collecting() as warnings:
        table, soils = read_table(Source(subject, {}), "table", subject), SoilList(None, MapOptions().samples)
        main = soils.named(table.source, ("soil",), "firm" if table.spec.soil is None else table.spec.soil)
        soils.add(main, (table.source, (), None), is_main=True)
        numbers = [soil_of_class(table, label, soils) for label in table.spec.classes]
    figures: Figures = {
        "classes": (len(numbers), ""),
        "no_go_classes": (numbers.count(NO_SOIL), ""),
        "soils": (", ".join(soil.name for soil in soils.soils), ""),
    }
    return CheckReport(Path(subject).stem, {"table": figures}, warnings)
