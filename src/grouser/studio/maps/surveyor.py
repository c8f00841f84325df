"""The job that answers a map's questions, so that no compiling or reading of terrain holds up the server.

Each question brings the scenario's text as the page has it. The job changes no file: a gesture is answered with the
edits that the page then makes in its document.
"""

import traceback
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from grouser.files.cautions import collecting, warn
from grouser.files.documents import Document, Source, parse_toml
from grouser.files.errors import InputError, Refusal
from grouser.files.stamps import Stamps, stamps_of
from grouser.files.text import noting_reads
from grouser.ground.terrain.base import Footprint
from grouser.ground.terrain.spec import OpenTerrains, keeping_open
from grouser.scenario.scenario import read_scenario, request_of
from grouser.studio.editing.problems import problems_of
from grouser.studio.jobs.worker import JobLine
from grouser.studio.maps import gestures, route_gestures
from grouser.studio.maps.choices import choices, with_terrain
from grouser.studio.maps.course import LaidCourse, footprint_in, read_course
from grouser.studio.maps.plan import frame_mark, plan_of
from grouser.studio.maps.relief import Window, relief_of
from grouser.studio.maps.revision import Revision, edits_between
from grouser.studio.server.endpoints import RequestBody
from grouser.studio.server.folder import Folder

AnyGesture = Annotated[
    gestures.OwnGround
    | gestures.OwnSoil
    | gestures.AddObstacle
    | gestures.DragObstacle
    | gestures.RemoveObstacle
    | gestures.DragStart
    | gestures.SetStart
    | gestures.AddZone
    | gestures.DragZone
    | gestures.RemoveZone
    | gestures.ChooseSoil
    | gestures.ChooseSoilMap
    | route_gestures.DrawRoute
    | route_gestures.AddPoint
    | route_gestures.DragPoint
    | route_gestures.RemovePoint
    | route_gestures.SetSpeed
    | route_gestures.SetJoin
    | route_gestures.ChooseRoute
    | route_gestures.ChooseTrial,
    Field(discriminator="do"),
]


class Surveyor:
    """Keeps the terrain, the vehicle's size and the last course, so that a drag is answered quickly."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.terrains: OpenTerrains = {}
        self._footprints: dict[str, tuple[Footprint, set[Path], Stamps]] = {}
        self._course: LaidCourse | None = None

    def answer(self, question: Any) -> Any:
        try:
            asked = _QUESTIONS.validate_python(question)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{first['loc'][-1] if first['loc'] else 'the question'}: {first['msg']}"
            ) from None
        with keeping_open(self.terrains), collecting():
            return asked.answer(self)

    def forget(self) -> None:
        self._footprints, self._course = {}, None

    def path(self, name: str) -> Path:
        """Give a file of the folder by its name from there, which is the working folder."""
        return Path(self.folder.name_of(self.folder.resolve(name)))

    def course(self, source: Source) -> LaidCourse:
        last = self._course
        if last is None or (last.source.name, last.source.text) != (source.name, source.text):
            last = self._course = self.read(source)
        return last

    def read(self, source: Source) -> LaidCourse:
        key = repr((source.folder, source.data.get("vehicle"), source.data.get("set")))
        known = self._footprints.get(key)
        if known is None or stamps_of(known[1]) != known[2]:
            with noting_reads() as files:
                footprint = footprint_in(request_of(source, []))
            known = footprint, files, stamps_of(files)
            self._footprints = {key: known}
        return read_course(source, known[0])

    def course_anew(self, source: Source) -> LaidCourse:
        """Lay a course out even if its text is the last one's, since the files that it names may have changed."""
        self._course = None
        return self.course(source)


class _ViewOpened(RequestBody):
    """A view has opened. Files that a scenario names may have changed since the last one."""

    ask: Literal["open"]

    def answer(self, surveyor: Surveyor) -> Any:
        surveyor.forget()
        return choices()


class _OfScenario(RequestBody):
    path: str
    text: str

    def source(self, surveyor: Surveyor) -> Source:
        path = surveyor.path(self.path)
        return Source(str(path), parse_toml(self.text, str(path)), path.parent, self.text)

    def course(self, surveyor: Surveyor) -> LaidCourse:
        return surveyor.course(self.source(surveyor))


class _Plan(_OfScenario):
    ask: Literal["plan"]

    def answer(self, surveyor: Surveyor) -> Any:
        return plan_of(surveyor.course_anew(self.source(surveyor)))


class _Check(_OfScenario):
    """Read the scenario as a run does."""

    ask: Literal["check"]

    def answer(self, surveyor: Surveyor) -> Any:
        return problems_of(self.text, str(surveyor.path(self.path)), _read_as_a_run)


def _read_as_a_run(source: Source) -> None:
    setup = read_scenario(request_of(source, [])).setup
    for part in (setup.ground.layout, setup.route):
        for warning in part.warnings if part else ():
            warn(warning)


class _Relief(_OfScenario):
    ask: Literal["relief"]
    window: Window

    def answer(self, surveyor: Surveyor) -> Any:
        return relief_of(self.course(surveyor), self.window)


class _GestureMade(_OfScenario):
    """Give the edits that a gesture makes, or the plan that would come of them."""

    ask: Literal["edits", "preview"]
    gesture: AnyGesture
    grain: Annotated[float, Field(gt=0)] = 0.01  # m, the size of a pixel
    frame: str | None = None  # that of the plan on which the gesture was made

    def answer(self, surveyor: Surveyor) -> Any:
        course = self.course(surveyor)
        if self.frame not in (None, frame_mark(course)):
            raise InputError("The terrain has changed; try that again once the map shows it.")
        revision = Revision(course, self.grain)
        self.gesture.apply(revision)
        if self.ask == "edits":
            return edits_between(course.source.data, revision.data)
        return plan_of(surveyor.read(replace(course.source, data=revision.data, text="")))


class _Terrain(_OfScenario):
    """Give the edits for another terrain. The present one may be refused."""

    ask: Literal["terrain"]
    ground: Document | str

    def answer(self, surveyor: Surveyor) -> Any:
        data = self.source(surveyor).data
        return edits_between(data, with_terrain(data, self.ground))


class _Driven(_OfScenario):
    ask: Literal["driven"]
    run: str

    def answer(self, surveyor: Surveyor) -> Any:
        from grouser.studio.maps.driven import driven_path

        return driven_path(self.course(surveyor), surveyor.path(self.run))


class _MapFacts(_OfScenario):
    ask: Literal["map"]
    map: str

    def answer(self, surveyor: Surveyor) -> Any:
        from grouser.studio.maps.mobility import map_facts

        return map_facts(surveyor.path(self.map))


class _Layer(_OfScenario):
    ask: Literal["layer"]
    map: str
    band: Literal["omni", "up", "down", "across"]
    window: Window

    def answer(self, surveyor: Surveyor) -> Any:
        from grouser.studio.maps.mobility import layer_of

        return layer_of(self.course(surveyor), surveyor.path(self.map), self.band, self.window)


class _MapOrder(_OfScenario):
    """Give the keys of a new mobility map, a folder for it, and the command that makes it."""

    ask: Literal["order"]
    land_cover: str | None = None
    top_speed: str | None = None
    ends: tuple[gestures.Place, gestures.Place] | None = None

    def answer(self, surveyor: Surveyor) -> Any:
        from grouser.studio.maps.mobility import command_for, map_keys

        options = self.model_dump(include={"land_cover", "top_speed"}, exclude_none=True)
        keys = map_keys(self.course(surveyor), options, self.ends)
        out = surveyor.folder.free_name(f"maps/{Path(keys['vehicle']).stem}-{Path(keys['ground']).stem}")
        return {"keys": keys, "out": out, "command": command_for(keys, out)}


_Question = (
    _ViewOpened
    | _Plan
    | _Check
    | _Relief
    | _GestureMade
    | _Terrain
    | _Driven
    | _MapFacts
    | _Layer
    | _MapOrder
)
_QUESTIONS: TypeAdapter[_Question] = TypeAdapter(Annotated[_Question, Field(discriminator="ask")])


def survey(line: JobLine) -> None:
    """Answer each question in turn, until the page leaves."""
    surveyor = Surveyor(Folder(Path.cwd()))
    while True:
        question = line.receive(None)
        try:
            reply = {"answer": surveyor.answer(question)}
        except (InputError, Refusal) as error:
            reply = {"error": str(error).replace(f"{surveyor.folder.root}/", "")}
        except Exception as error:
            traceback.print_exc()
            reply = {"error": f"Grouser failed: {type(error).__name__}: {error}"}
        line.send({"type": "reply", **reply})
