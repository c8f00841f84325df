"""What can be said of a soil without a run: its curves, a fit to tests, and a vehicle's closed forms."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, TypeVar, cast

from grouser.engine.setup import Override, Request, read_setup, read_soil
from grouser.files.documents import Source
from grouser.files.errors import InputError, Refusal
from grouser.files.specs import Reading, Size, Spec, quantity, refuse_unknown_keys, validate
from grouser.ground.soil import laws
from grouser.ground.soil.closed_forms import (
    BOGGED_SINKAGE,
    Footing,
    estimate,
    estimate_dug,
    estimate_pull,
    plain_law,
    sinkage_under,
)
from grouser.ground.soil.cone import ConeSoil
from grouser.ground.soil.fitting import Fit, fit_plates, fit_shear
from grouser.ground.soil.measurements import read_plate_trials, read_shear_trials
from grouser.ground.soil.reading import FORMAT, NamedSoil
from grouser.ground.soil.spec import UNLOADING_RATIO, SoftSoil
from grouser.multibody.packing import PackedTree
from grouser.numerics.figures import Figures
from grouser.results.plots import soil as soil_plots
from grouser.results.plots.figures import Figure
from grouser.scenario.wheel_estimate import estimate_wheels
from grouser.vehicle.cone_indices import index_figures
from grouser.vehicle.equipping import running_resistances
from grouser.vehicle.footing import footing_of
from grouser.vehicle.layout import lay_track
from grouser.vehicle.vehicle import Vehicle

T = TypeVar("T")

# By key: the unit that soil tables use, and its size in SI.
_UNITS = {
    "n": ("", 1.0),
    "kc": ("kN/m^(n+1)", 1e3),
    "kphi": ("kN/m^(n+2)", 1e3),
    "k0": ("kN/m3", 1e3),
    "au": ("kN/m4", 1e3),
    "cohesion": ("kPa", 1e3),
    "friction_angle": ("deg", math.pi / 180),
    "shear_deformation": ("mm", 1e-3),
    "density": ("kg/m3", 1.0),
}
_USUAL_SLIP = 0.2


@dataclass(frozen=True)
class Study:
    title: str
    data: dict[str, object]  # SI, for JSON
    rows: list[tuple[str, str]]  # the parameters, as people read them
    figures: Figures = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    plots: list[Figure] = field(default_factory=list)
    estimates: list[str] = field(default_factory=list)  # notes on the soil's values, which are no warnings


class _PlateSpec(Spec):
    width: Size = 0.38
    pressure: Annotated[float, quantity("Pa", least=200, most=1e8)] = 50e3


def _usual(key: str, value: float, digits: int = 6) -> str:
    unit, size = _UNITS[key]
    return f"{float(f'{value / size:.{digits}g}'):.10g} {unit}".strip()


def parameter_rows(soil: NamedSoil) -> list[tuple[str, str]]:
    spec = soil.spec
    rows = [(key, text) for key, text in (("description", spec.description), ("source", spec.source)) if text]
    if not isinstance(spec, SoftSoil):
        return [*rows, ("kind", "firm ground, which does not yield and grips by the scenario's friction")]
    if isinstance(spec, ConeSoil):
        rows.append(("estimated from", spec.origin))
    for key in _UNITS:
        if (value := getattr(spec, key)) is not None:
            rows.append((key, _usual(key, value) + " (estimated)" * (key in spec.estimates)))
    if not spec.has_unloading:
        rows.append(("unloading slope", f"{UNLOADING_RATIO:g} x pressure / sinkage (estimated)"))
    digging = "by the vehicle's grousers" if spec.slip_sinkage is None else f"{spec.slip_sinkage:g}"
    return [*rows, ("shear_law", spec.shear_law), ("slip_sinkage", digging)]


def show_soil(overrides: list[Override]) -> Study:
    """Describe a soil under a plate. The overrides give `soil`, and the plate's `width` and `pressure`."""
    request = Request(Source("the soil", {})).changed(overrides)
    given = {key: value for key, value in request.source.data.items() if key != "soil"}
    refuse_other_keys(request, ["soil", *_PlateSpec.model_fields])
    with request.source.blamed():
        plate = validate(_PlateSpec, given, Reading(request.source))
    layout = read_soil(request)
    soil = layout.main
    spec = soil.spec
    data = {"name": soil.name, **spec.model_dump()}
    notes = ["This is the main soil; its regions are not shown."] * (len(layout.soils) > 1)
    if not isinstance(spec, SoftSoil):
        return Study(soil.name, data, parameter_rows(soil), notes=notes)
    with soil.source.blamed():
        law = plain_law(spec, plate.width)
    sinkage = sinkage_under(law, plate.pressure)
    rut = laws.rut_depth(law, sinkage)
    figures: Figures = {
        "plate_width": (spec.width or plate.width, "m"),
        "pressure": (plate.pressure, "Pa"),
        "sinkage": (sinkage, "m"),
        "elastic_sinkage": (sinkage - rut, "m"),
        "plastic_sinkage": (rut if rut > 1e-9 * sinkage else 0.0, "m"),
        "shear_strength": (laws.shear_strength(law, plate.pressure), "Pa"),
    }
    if sinkage > BOGGED_SINKAGE:
        notes.append(f"The sinkage is past {BOGGED_SINKAGE:g} m, far beyond what plate tests reach.")
    plots = list(soil_plots.soil_curves(law, plate.pressure))
    return Study(soil.name, data | {"estimated": spec.estimates}, parameter_rows(soil), figures, notes, plots)


def refuse_other_keys(request: Request, keys: list[str]) -> None:
    with request.source.blamed():
        refuse_unknown_keys(request.source.data, keys)
    for override in request.nested:
        if override.path[0] not in keys:
            raise InputError(f"{override.origin}: this has no effect here; remove it")


def estimate_mobility(overrides: list[Override]) -> Study:
    """Estimate how the overrides' `vehicle` does on their `soil`, on level ground and under even pressure."""
    request = Request(Source("the estimate", {})).changed(overrides)
    refuse_other_keys(request, ["vehicle", "soil", "friction", "gravity"])
    setup, layout = read_setup(request), read_soil(request)
    vehicle, soil, friction = setup.vehicle, layout.main, setup.settings.friction
    soft = soil.spec if isinstance(soil.spec, SoftSoil) else None
    with soil.source.blamed():
        figures, notes = _estimate_vehicle(vehicle, soft, friction, setup.settings.surface_gravity)
    notes += ["This is for the main soil, not for its regions."] * (len(layout.soils) > 1)
    sinkage, pull = (cast(float, figures[name][0]) for name in ("sinkage", "max_pull"))
    if sinkage > BOGGED_SINKAGE:
        notes.append(
            f"The sinkage is past {BOGGED_SINKAGE:g} m: the vehicle is bogged down, or rests on its belly."
        )
    if pull <= 0:
        notes.append("The resistance is more than the soil can give in traction: the vehicle cannot move.")
    indices, remarks = index_figures(vehicle, _weight_of(vehicle, setup.settings.surface_gravity))
    figures |= indices
    if isinstance(soft, ConeSoil):
        figures["cone_index"] = (soft.cone_index, "Pa")
        if soft.kind == "sand":
            remarks.append("The vehicle's cone indices are for fine-grained soil, and do not apply to sand.")
        elif soft.cone_index < (figures["vci1"][0] or 0.0):
            notes.append(
                "The soil's cone index is below vci1: by that measure the vehicle cannot cross it once."
            )
    data = {"vehicle": vehicle.name, "soil": soil.name, "bogged": sinkage > BOGGED_SINKAGE}
    data["notes"] = estimates = replace(layout, soils=[soil]).notes + remarks
    how = "under its wheel loads at rest" if vehicle.axles else "under even pressure"
    return Study(f"{vehicle.name} on {soil.name}, {how}", data, [], figures, notes, estimates=estimates)


def _weight_of(vehicle: Vehicle, gravity: float) -> float:
    """Give its weight in N, with its tracks."""
    tree = PackedTree(vehicle.assembly.bodies)
    links = sum(
        lay_track(vehicle, track, tree).link_count * track.design.link.mass for track in vehicle.tracks
    )
    return (vehicle.mass + links) * gravity


def _estimate_vehicle(
    vehicle: Vehicle, soil: SoftSoil | None, friction: float, gravity: float
) -> tuple[Figures, list[str]]:
    """Tracks and wheels each carry their share of the weight, and their forces add."""
    weight = _weight_of(vehicle, gravity)
    driven = sum(t.share for t in vehicle.tracks if t.design.is_driven)
    if not vehicle.tracks and vehicle.axles:
        return estimate_wheels(vehicle.axles, weight, soil, friction)
    tracks = _estimate_tracks(
        footing_of(vehicle, weight), driven / sum(t.share for t in vehicle.tracks), soil, friction
    )
    # The sprocket of a driven track overcomes its internal resistance. That of a towed track costs pull.
    internal = running_resistances(vehicle, gravity, has_bands=True)
    towed = sum(drag for drag, t in zip(internal, vehicle.tracks, strict=True) if not t.design.is_driven)
    for name in ("max_pull", "pull_at_20_percent_slip"):
        tracks[name] = (cast(float, tracks[name][0]) - towed, "N")
    tracks["internal_resistance"] = (sum(internal), "N")
    if soil:
        height, length = max(t.design.dig_height for t in vehicle.tracks), tracks["ground_length"][0]
        dug = estimate_dug(soil, height, cast(float, length), _USUAL_SLIP)
        tracks["added_sinkage_at_20_percent_slip"] = (dug, "m")
    if not vehicle.axles:
        return tracks, []
    wheels, notes = estimate_wheels(
        vehicle.axles, weight * sum(w.share for w in vehicle.wheels), soil, friction
    )
    del tracks["pull_at_20_percent_slip"]  # wheels have no such figure to add
    figures = tracks | wheels | {"sinkage": max(tracks["sinkage"], wheels["sinkage"])}
    for name in ("weight", "resistance", "max_traction", "max_pull"):
        figures[name] = (tracks[name][0] + wheels[name][0], "N")
    return figures, [*notes, "Tracks and wheels are each taken to meet fresh soil."]


def _estimate_tracks(footing: Footing, driven: float, soil: SoftSoil | None, friction: float) -> Figures:
    """`driven` is the share of the tracks' load that is on driven ones."""
    sinkage = resistance = 0.0
    traction = pull = friction * footing.weight
    if soil:
        result = estimate(soil, footing)
        pull = estimate_pull(soil, footing, _USUAL_SLIP)
        sinkage, resistance, traction = result.sinkage, result.resistance, result.max_traction
    traction, pull = driven * traction, driven * pull - (1 - driven) * resistance
    return {
        "weight": (footing.weight, "N"),
        "track_width": (footing.width, "m"),
        "ground_length": (footing.length, "m"),
        "pressure": (footing.weight / footing.area, "Pa"),
        "sinkage": (sinkage, "m"),
        "resistance": (resistance, "N"),
        "max_traction": (traction, "N"),
        "max_pull": (traction - resistance, "N"),
        "pull_at_20_percent_slip": (pull, "N"),
    }


@dataclass(frozen=True)
class FittedSoil:
    study: Study
    text: str  # a soil file


def fit_soil(plate_files: Sequence[Path], shear_files: Sequence[Path]) -> FittedSoil:
    fits: list[Fit] = []
    plots: list[Figure] = []
    if plate_files:
        plates = read_plate_trials(plate_files)
        fits.append(_blaming(plate_files, lambda: fit_plates(plates)))
        plots.append(soil_plots.plate_fit_plot(plates, fits[-1].values))
    if shear_files:
        shears = read_shear_trials(shear_files)
        fits.append(_blaming(shear_files, lambda: fit_shear(shears)))
        plots.append(soil_plots.shear_fit_plot(shears, fits[-1].values))
    values = {key: value for fit in fits for key, value in fit.values.items()}
    errors = {key: error for fit in fits for key, error in fit.errors.items()}
    notes = [note for fit in fits for note in fit.notes]
    is_merged = bool(plate_files) and not fits[0].separates_moduli
    remarks = {key: f"+- {_usual(key, error, 2)}" for key, error in errors.items()}
    if is_merged:
        del errors["kc"]
        remarks["kc"] = "(not separated from kphi)"

    lines = [f"# {note}" for note in ("Fitted by least squares; +- is one standard error.", *notes)]
    lines += [f"format = {FORMAT}", *['estimated = ["kc", "kphi"]'] * is_merged]
    for key, value in values.items():
        text = f'"{_usual(key, value)}"' if _UNITS[key][0] else _usual(key, value)
        lines.append(f"{key} = {text}  # {remarks[key]}")
    if missing := [key for key in ("n", "kc", "kphi", "cohesion", "friction_angle") if key not in values]:
        notes.append(
            f'A run also needs {", ".join(missing)}: fit the other test too, or add base = "A SOIL".'
        )
        lines.append(f"# {notes[-1]}")
    rows = [(key, f"{_usual(key, value, 4)}  {remarks[key]}") for key, value in values.items()]
    data: dict[str, object] = {**values, "standard_errors": errors}
    if plate_files:
        data["separates_kc_from_kphi"] = not is_merged
    study = Study("Fitted soil, with one standard error", data, rows, notes=notes, plots=plots)
    return FittedSoil(study, "\n".join(lines) + "\n")


def _blaming(files: Sequence[Path], work: Callable[[], T]) -> T:
    try:
        return work()
    except Refusal as refusal:
        raise InputError(f"{', '.join(map(str, files))}: {refusal.problem}") from None
