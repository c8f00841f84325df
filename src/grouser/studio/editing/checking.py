"""Validating a text by the readers of the command line, as far as that needs no kernel and no terrain."""

from dataclasses import dataclass
from pathlib import Path

from grouser.driveline.driveline import Driveline, DrivenVehicle
from grouser.driveline.fitting import fit_to_vehicle
from grouser.engine.setup import Request, driveline_sources, read_settings, read_soil, vehicle_source
from grouser.files.documents import Document, Source
from grouser.files.errors import InputError
from grouser.files.specs import read_spec
from grouser.ground.routes.spec import RouteSpec, find_route
from grouser.ground.soil.reading import read_layout
from grouser.ground.spec import describe_shape, read_shape
from grouser.scenario.kinds import kind_of
from grouser.scenario.rig import driveline_of
from grouser.scenario.scenario import read_trial, request_of
from grouser.studio.editing.problems import TextFindings, TextProblem, syntax_problem
from grouser.vehicle.assembling.components import load_component
from grouser.vehicle.drawn import VehicleLayout, lay_out_vehicle
from grouser.vehicle.vehicle import Vehicle, read_vehicle


@dataclass
class Checked:
    kind: str
    findings: TextFindings
    vehicle: Vehicle | None = None
    drawn: VehicleLayout | None = None
    driveline: Driveline | None = None


def _kind(data: Document) -> str:
    """A plan or a table of classes is only text here."""
    kind = kind_of(data)
    is_other = kind == "vehicle" and not data.keys() & {"hull", "minimal", "track", "wheels"}
    return "other" if is_other else "ground" if kind == "area" else kind


def check_text(text: str, path: str | Path) -> list[TextProblem]:
    try:
        return checked(text, str(path)).findings.problems
    except InputError as error:
        return [syntax_problem(error, text)]


def checked(text: str, name: str) -> Checked:
    """Only text that is not TOML raises an error."""
    findings = TextFindings(text, name)
    source = findings.source
    result = Checked(_kind(source.data), findings)
    with findings.noting():
        if result.kind == "vehicle":
            _check_vehicle(result, source, Path(name).stem)
        elif result.kind == "component":
            load_component(Path(name).stem, source)
        elif result.kind == "scenario":
            _check_scenario(result, request_of(source, []))
        elif result.kind == "rig":
            result.driveline = driveline_of(source)
        elif result.kind == "ground":
            read_shape(source)
            read_soil(Request(Source(name, {})), source)
        elif result.kind == "soil":
            read_layout(source)
        elif result.kind == "route":
            read_spec(RouteSpec, source)
    return result


def _check_vehicle(result: Checked, source: Source, name: str) -> None:
    result.vehicle = read_vehicle(source, name)
    result.drawn = lay_out_vehicle(result.vehicle)
    for track, route in zip(result.vehicle.tracks, result.drawn.routes, strict=True):
        if error := result.drawn.errors.get(track.design.name):
            result.findings.note(error)
            problem = result.findings.problems[-1]
            if route and (problem["path"] or ())[-1:] == ("links",):
                problem.setdefault("offer", (f"Use {route.link_count} links", route.link_count))


def _check_scenario(result: Checked, request: Request) -> None:
    """Each part is judged by itself, so that a fault in one does not hide those of the others."""
    noting, data = result.findings.noting, request.source.data
    with noting():
        read_trial(request)
    with noting():
        read_settings(request)
    with noting():
        shape = request.finished("ground", describe_shape(request.source))
        read_shape(shape)
        with noting():
            read_soil(request, shape)
        if data.get("trial") == "route":
            read_spec(RouteSpec, request.finished("route", find_route(request.source, shape)[0]))
    with noting():
        _check_vehicle(result, *vehicle_source(request))
        sources, drawn = driveline_sources(request), result.drawn
        if sources and drawn and not drawn.errors:
            chassis = DrivenVehicle(drawn.mass, drawn.ports, drawn.vehicle.gauge)
            result.driveline = fit_to_vehicle(sources, chassis, drawn.vehicle.spec.power)
