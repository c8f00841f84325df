"""Checking a vehicle, a scenario or a component, and saying what follows from it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grouser.driveline.driveline import Driveline
from grouser.engine.initialisation import prepare
from grouser.engine.model import Model
from grouser.engine.setup import SETUP_KEYS, Override, Request, Setup, read_setup, read_soil
from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.documents import Source, read_document
from grouser.files.errors import InputError, Refusal
from grouser.files.specs import refuse_unknown_keys
from grouser.files.xml import is_xml, read_xml
from grouser.ground.description import describe_ground
from grouser.ground.routes.placing import lay_out_route
from grouser.ground.routes.spec import find_route
from grouser.ground.soil.xml_files import split_soil_name, xml_soils
from grouser.ground.spec import read_shape
from grouser.ground.terrain.base import Footprint
from grouser.numerics.figures import Figures
from grouser.recording.channels import vehicle_meter
from grouser.recording.pose import capture_pose
from grouser.recording.running import run_plan
from grouser.results.views.drawings import drawing
from grouser.scenario.kinds import kind_of
from grouser.scenario.rig import Rig, find_rig, read_rig
from grouser.scenario.scenario import read_scenario, request_for
from grouser.scenario.soil_studies import parameter_rows, refuse_other_keys
from grouser.trials.driving.equilibrium import Equilibrium
from grouser.vehicle.assembling.components import load_component
from grouser.vehicle.equipping import running_resistances

_STANDING_TIME = 0.2  # s
_PAIR_UNITS = {"gear": "", "ratio": "", "axial_a": "kg m2", "axial_b": "kg m2"}
_SAMPLE_FOR = {"4x4": "truck"}  # a shipped driveline that names wheels cannot stand on the bench


@dataclass(frozen=True)
class Grid:
    units: dict[str, str]  # by column
    rows: list[dict[str, Any]]
    note: str = ""


@dataclass(frozen=True)
class CheckReport:
    name: str
    sections: dict[str, Figures]
    warnings: list[str]
    drawing: str | None = None  # SVG
    tables: dict[str, Grid] = field(default_factory=dict)
    outlines: dict[str, str] = field(
        default_factory=dict
    )  # the CSV of each toothed sprocket's pocket, by track


def check(subject: str, overrides: list[Override]) -> CheckReport:
    with collecting() as warnings:
        report = _check(subject, overrides)
    return replace(report, warnings=list(dict.fromkeys([*warnings, *report.warnings])))


def _check(subject: str, overrides: list[Override]) -> CheckReport:
    path = _find(subject)
    file, name = split_soil_name(subject)
    if is_xml(file):
        if read_xml(Path(file)).tag != "soil_database":
            return _check_vehicle(subject, path, overrides)
        names = [name] if name is not None else xml_soils(Path(file))
        found = {name: _check_soil(f"{file}#{name}", subject, overrides).sections["soil"] for name in names}
        return CheckReport(
            Path(file).stem,
            {"soils": {"names": (", ".join(found), "")}} | {f"soil_{n}": f for n, f in found.items()},
            [],
        )
    if rig := find_rig(path):
        if rig.folder.is_relative_to(library.SHIPPED) and path.stem in _SAMPLE_FOR:
            fitted = Override(("driveline",), path.stem, subject)
            return _check(_SAMPLE_FOR[path.stem], [fitted, *overrides])
        return _check_rig(read_rig(rig, overrides))
    source = read_document(path)
    kind = kind_of(source.data)
    if kind == "scenario":
        return check_setup(read_scenario(request_for(path, None, overrides)).setup)
    if kind in ("route", "area", "ground"):
        if overrides:
            raise InputError(
                f"{overrides[0].origin}: this has no effect here; check a scenario that uses the file"
            )
        return _check_ground(path, source) if kind == "ground" else _check_routes(path, source)
    if kind == "soil":
        return _check_soil(str(path), subject, overrides)
    if kind == "component":
        if overrides:
            raise InputError(f"{overrides[0].origin}: this has no effect on a component; remove it")
        return _check_component(path.stem, source)
    return _check_vehicle(subject, path, overrides)


def _check_vehicle(subject: str, path: Path, overrides: list[Override]) -> CheckReport:
    request = Request(Source("the check", {})).changed(
        [Override(("vehicle",), str(path), subject), *overrides]
    )
    with request.source.blamed():
        refuse_unknown_keys(request.source.data, list(SETUP_KEYS))
    return check_setup(read_setup(request))


def _find(subject: str) -> Path:
    try:
        return Path(subject) if library.is_file_name(subject) else library.find_any(subject)
    except Refusal as refusal:
        raise InputError(refusal.problem) from None


def check_setup(setup: Setup) -> CheckReport:
    """The loads at rest come from settling the vehicle, as a run would."""
    model = Model(setup.vehicle, setup.ground, setup.settings, setup.driveline)
    vehicle = model.vehicle
    preparation = prepare(model)
    trial = Equilibrium.model_construct(duration=_STANDING_TIME)
    record = run_plan(
        model, vehicle_meter(model), trial.plan(), trial.sample_rate, preparation.stop, lambda _: None
    )
    own = model.running_gear.design_figures()
    if vehicle.tracks and model.ground.effects.running_losses:
        drags = running_resistances(vehicle, model.ground.surface_gravity, has_bands=False)
        for track, drag in zip(vehicle.tracks, drags, strict=True):  # a band has given its own
            own[f"{track.design.name}_track"].setdefault("internal_resistance", (drag, "N"))
    sections: dict[str, Figures] = {
        "vehicle": {
            "mass": (model.mass, "kg"),
            "hull_mass": (vehicle.spec.hull.mass, "kg"),
            **own.pop("vehicle"),
            "other_mass": (vehicle.mass - vehicle.spec.hull.mass, "kg"),
            "bodies": (
                len(model.tree.bodies) + sum(map(len, model.running_gear.loose_bodies().values())),
                "",
            ),
            "gauge": (vehicle.gauge, "m"),
            "frontal_area_estimated" if vehicle.spec.hull.frontal_area is None else "frontal_area": (
                vehicle.frontal_area,
                "m2",
            ),
            "step": (model.step, "s"),
            "step_limited_by": (model.bound.cause, ""),
        },
        **({"estimated": vehicle.estimates} if vehicle.estimates else {}),
        **own,
        "at_rest": trial.figures(record.values, model) | vehicle.load_figures(),
    }
    warnings = (
        [*preparation.warnings, f"The vehicle is {record.stop}."] if record.stop else preparation.warnings
    )
    is_drawable = not (record.stop and record.stop.status == "diverged")
    sections["ground_pressure"] = _ground_pressures(model, sections["at_rest"])
    sections["modes"] = _main_modes(model, is_standing=not record.stop)
    tables = {}
    if model.driveline:
        sections |= _driveline_sections(model.driveline.driveline)
        tables = _driveline_tables(model.driveline.driveline)
        warnings = warnings + model.driveline.driveline.warnings
    svg = drawing(model, capture_pose(model)) if is_drawable else None
    designs = [track.design for track in vehicle.tracks]
    outlines = {design.name: design.sprocket.profile_table() for design in designs if design.sprocket.teeth}
    return CheckReport(vehicle.name, sections, warnings, svg, tables, outlines)


def _ground_pressures(model: Model, at_rest: Figures) -> Figures:
    """A tire's nominal pressure is its load over its width times its radius, as is usual."""
    figures: Figures = {}
    tires = [wheel.tire for wheel in model.vehicle.wheels]
    on_tires = sum(at_rest["wheel_loads"][0][tire.name] for tire in tires)
    if model.vehicle.tracks:
        figures["nominal_under_tracks"] = ((model.weight - on_tires) / model.running_gear.footing.area, "Pa")
        figures["mean_maximum"] = at_rest["mean_maximum_pressure"]
    if tires:
        figures["nominal_under_tires"] = (on_tires / sum(t.spec.width * t.spec.radius for t in tires), "Pa")
    return figures


def _main_modes(model: Model, is_standing: bool) -> Figures:
    from grouser.trials.modal.overview import main_modes  # Only vehicles need it.

    return main_modes(model) if is_standing else {"not_found": ("the vehicle does not stand", "")}


def _check_ground(path: Path, source: Source) -> CheckReport:
    facts = describe_ground(source).facts
    read_soil(Request(Source("the check", {})), source)
    figures: Figures = {"kind": (facts["kind"], ""), "obstacles": (len(facts.get("obstacles", ())), "")}
    return CheckReport(path.stem, {"ground": figures}, [])


def _check_routes(path: Path, source: Source) -> CheckReport:
    """Check the routes of an area, or a route by itself, which is then laid out on flat ground."""
    sections: dict[str, Figures] = {"file": {"description": (str(source.data.get("description", "")), "")}}
    warnings: list[str] = []
    is_area = "routes" in source.data
    ground = source if is_area else Source("flat ground", {})
    soils = read_soil(Request(Source("the check", {})), ground)
    for name in read_shape(ground).routes if is_area else [path.stem]:
        described = find_route(Source("the check", {"route": name}), ground)[0] if is_area else source
        _, route = lay_out_route(ground, described, name, Footprint(), bool(soils.polygons))
        sections[f"route {name}"] = {
            "length": (float(route.line.stations[-1]), "m"),
            "points": (len(route.line.marks), ""),
            "highest_speed": (float(route.speeds[:, 1].max()) if len(route.speeds) else None, "m/s"),
        }
        warnings += route.warnings
    return CheckReport(path.stem, sections, warnings)


def _check_rig(rig: Rig) -> CheckReport:
    sections: dict[str, Figures] = {"rig": {"step": (rig.new_bench().step, "s")}}
    if isinstance(rig.specimen, Driveline):
        sections |= _driveline_sections(rig.specimen)
        return CheckReport(rig.name, sections, [], tables=_driveline_tables(rig.specimen))
    pairs = {gear: rig.specimen.reduction(gear) for gear in range(1, rig.specimen.gear_count + 1)}
    added = pairs[1].frame_inertia
    entries = {
        a + b: float(added["xyz".index(a), "xyz".index(b)]) for a, b in ("xx", "yy", "zz", "xy", "xz", "yz")
    }
    sections["reduced_shafts"] = {
        "mass_of_each": (pairs[1].mass, "kg"),
        "centre": (dict(zip("xyz", pairs[1].centre.tolist(), strict=True)), "m"),
        "inertia_added_to_frame": (entries, "kg m2"),
    }
    shares = [f"torque_share_{name}" for name in rig.specimen.shafts]
    units = _PAIR_UNITS | {"transverse_a": "kg m2", "transverse_b": "kg m2"} | dict.fromkeys(shares, "")
    rows = [
        dict(
            zip(units, (gear, p.ratio, *p.axial, *p.transverse, *(p.ratios / p.ratio).tolist()), strict=True)
        )
        for gear, p in pairs.items()
    ]
    note = "a and b turn at +ratio and -ratio; a takes that share of a torque on each shaft, and the frame the rest"
    return CheckReport(rig.name, sections, [], tables={"shaft_reduction": Grid(units, rows, note)})


def _driveline_sections(driveline: Driveline) -> dict[str, Figures]:
    layout = driveline.layout
    figures: Figures = {
        "shafts": (len(layout.shafts), ""),
        "elements": (len(layout.elements), ""),
        "dofs": (driveline.reduction.motions.shape[1], ""),
        "controls": (", ".join(sorted(driveline.controls)) or None, ""),
    }
    for mover in layout.movers:
        figures[f"{mover.name}_power"] = (mover.power, "W")
        figures[f"{mover.name}_peak_torque"] = (mover.peak_torque, "N m")
        figures[f"{mover.name}_top_speed"] = (mover.top_speed, "rad/s")
    parameters = driveline.spec.parameters
    facts = {f"element_{name}": figures for name, figures in layout.facts.items()}
    return {
        "driveline": figures,
        **facts,
        **({"driveline_parameters": dict(parameters)} if parameters else {}),
    }


def _driveline_tables(driveline: Driveline) -> dict[str, Grid]:
    if not driveline.chassis:
        return {}
    units = {"gear": "", "straight": "m/s", "left": "m/s", "right": "m/s", "radius": "m"}
    note = "track speeds at the engine's top speed, straight and in a full left turn; radius without slip"
    if not driveline.chassis.ports.is_skid:
        note = "speeds at the engine's top speed; this vehicle does not steer by its driveline"
    tables = {"gears": Grid(units, driveline.gear_table(), note)}
    if pairs := driveline.shaft_pairs():
        note = (
            "running straight, the shafts along y act as two that turn at +ratio and -ratio times the engine"
        )
        rows = [dict(zip(_PAIR_UNITS, (gear, *pair), strict=True)) for gear, pair in pairs.items()]
        tables["shaft_reduction"] = Grid(_PAIR_UNITS, rows, note)
    return tables


def _check_soil(soil: str, origin: str, overrides: list[Override]) -> CheckReport:
    request = Request(Source("the check", {})).changed([Override(("soil",), soil, origin), *overrides])
    refuse_other_keys(request, ["soil"])
    layout = read_soil(request)
    sections: dict[str, Figures] = {
        f"soil_{index + 1}" if index else "soil": {key: (text, "") for key, text in parameter_rows(named)}
        for index, named in enumerate(layout.soils)
    }
    return CheckReport(layout.main.name, sections, [])


def _check_component(name: str, source: Source) -> CheckReport:
    spec = load_component(name, source).spec
    parameters: dict[str, Any] = {}
    for key, parameter in spec.parameters.items():
        default = "optional" if parameter.optional else "required"
        words = (
            " | ".join(parameter.choices or ()) or parameter.unit,
            default if parameter.default is None else f"default {parameter.default}",
            parameter.doc,
        )
        parameters[key] = ("; ".join(filter(None, words)), "")
    overview = {
        "kind": spec.kind,
        "description": spec.description,
        "bodies": list(spec.bodies),
        "forces": list(spec.forces),
    }
    return CheckReport(
        name, {"component": {key: (v, "") for key, v in overview.items()}, "parameters": parameters}, []
    )
