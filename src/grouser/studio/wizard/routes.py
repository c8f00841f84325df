"""The wizard's routes. They give the text of a vehicle, which the page then holds as a draft."""

from pathlib import Path
from typing import Any, Literal

from starlette.requests import Request

from grouser.files import library, limits
from grouser.files.documents import Source, read_document
from grouser.files.errors import Refusal
from grouser.files.text import read_text
from grouser.studio.server.endpoints import RequestBody, folder_of, get, jobs_of, post
from grouser.studio.wizard.answers import keep_answers, read_answers


class _SheetRequest(RequestBody):
    gear: Literal["tracks", "tires"]
    figures: dict[str, str | int | float]


class _SampleRequest(RequestBody):
    name: str


class _UrdfRequest(RequestBody):
    path: str
    tracks: bool = False


class _TestRequest(RequestBody):
    vehicle: str
    keys: dict[Literal["speed", "duration", "driveline"], str]


class _AnswersRequest(RequestBody):
    path: str
    answers: dict[str, str]


def _from_figures(request: Request, body: _SheetRequest) -> dict[str, Any]:
    """Give the text with all its figures in SI, or the figure that is at fault."""
    from grouser.files.specs import Reading, validate
    from grouser.vehicle.importers.data_sheet.sheet import DataSheet
    from grouser.vehicle.importers.data_sheet.tracked import TrackedSheetSpec, tracked_file
    from grouser.vehicle.importers.data_sheet.wheeled import WheeledSheetSpec, wheeled_file

    has_tracks, reading = body.gear == "tracks", Reading(Source("the figures", dict(body.figures)))
    try:
        sheet = DataSheet(
            validate(TrackedSheetSpec if has_tracks else WheeledSheetSpec, body.figures, reading)
        )
        text = (tracked_file if has_tracks else wheeled_file)(sheet)
    except Refusal as refusal:
        return {"problem": refusal.problem, "key": refusal.path[0] if refusal.path else None}
    return {"text": text, "figures": sheet.figures}


def _from_sample(request: Request, query: _SampleRequest) -> dict[str, str]:
    return {"text": read_text(library.find("vehicles", query.name), limits.DOCUMENT_BYTES)}


async def _from_urdf(request: Request, body: _UrdfRequest) -> Any:
    folder_of(request).resolve(body.path)
    return await jobs_of(request).call(f"{__name__}:imported", name=body.path, has_tracks=body.tracks)


def imported(line: object, name: str, has_tracks: bool) -> dict[str, Any]:
    """This is a job, since a robot's meshes may be large."""
    from grouser.vehicle.importers.urdf.importing import import_urdf

    robot = import_urdf(Path(name), has_tracks)
    return {"text": robot.text, "warnings": robot.warnings}


def _drivelines(request: Request) -> dict[str, str]:
    entries = library.entries("drivelines")
    return {name: str(read_document(path).data.get("description", "")) for name, path in entries.items()}


def _check_test(request: Request, body: _TestRequest) -> dict[str, Any]:
    """Refuse the keys of a first run before they are written into a scenario."""
    from grouser.engine.setup import Override
    from grouser.scenario.run import read_run

    overrides = [Override((key,), value, "First run") for key, value in body.keys.items()]
    read_run(folder_of(request).resolve(body.vehicle), "straight", overrides)
    return {}


def _answers(request: Request) -> dict[str, dict[str, str]]:
    return read_answers(folder_of(request))


def _keep_answers(request: Request, body: _AnswersRequest) -> None:
    keep_answers(folder_of(request), body.path, body.answers)


routes = [
    get("/api/wizard/answers", _answers),
    post("/api/wizard/keep-answers", _keep_answers),
    post("/api/wizard/check-test", _check_test),
    post("/api/wizard/figures", _from_figures),
    get("/api/wizard/sample", _from_sample),
    post("/api/wizard/urdf", _from_urdf),
    get("/api/wizard/drivelines", _drivelines),
]
