"""Write reference.md from the specs that validate users' files.

python docs/make_reference.py
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grouser.contact.effects import Effects
from grouser.control import route_following
from grouser.control.logs import spec as logs
from grouser.driveline import spec as network
from grouser.driveline.belts import belt_drive
from grouser.driveline.belts.pulley import BeltKindSpec
from grouser.driveline.controls import Controls
from grouser.driveline.elements import power as power_elements
from grouser.driveline.speed_control import SpeedControlSpec
from grouser.engine.settings import Settings
from grouser.files.parameters import Declaration
from grouser.files.schema import Key, Takes, keys_of, sentence
from grouser.files.specs import Spec
from grouser.ground import obstacles, overlays
from grouser.ground import spec as ground
from grouser.ground.lane_spec import Lanes
from grouser.ground.routes import spec as route
from grouser.ground.soil import cone as soil_cone
from grouser.ground.soil import reading as soil_layout
from grouser.ground.soil import spec as soil
from grouser.ground.solids import spec as solids
from grouser.ground.terrain import spec as terrain
from grouser.multibody import element_spec as forces
from grouser.running_gear.axles.steering import SteeringSpec
from grouser.running_gear.tire import spec as tire
from grouser.running_gear.track import spec as track
from grouser.studies.fitting.plan import FitSpec
from grouser.studies.mobility.land import tables as class_tables
from grouser.studies.optimising.plan import OptimizationSpec
from grouser.studies.sweeps import plan
from grouser.studies.varying.values import Range
from grouser.studio.editing.forms.loose_keys import UNTYPED
from grouser.trials.registry import TRIALS
from grouser.trials.stands import frame_spec, rig
from grouser.trials.trial import Trial
from grouser.vehicle.assembling import components, path_spec, sensor_spec, shapes
from grouser.vehicle.assembling import spec as vehicle
from grouser.vehicle.minimal import MinimalSpec
from grouser.vehicle.supports import wheel_spec

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# File reference

Every key of every file. `python docs/make_reference.py` writes this page from the code that reads them.

A quantity is a number with [any unit of its kind](input.md#units); a bare number is SI, but an angle needs its
unit. Where two units stand, the second is for a shaft or a revolute joint. A curve is a value, a list of pairs or a
[table](input.md). A [signal](driveline.md#writing-a-network) may also be
arithmetic over the controls. A default marked "scaled" is for a vehicle of middling size; the
[contacts](vehicles.md#contacts) and the [searches](searches.md) say how it scales.

`grouser check NAME` lists the parameters of a component of the library, such as `torsion-arm`.
"""

Row = tuple[str, str, str, str]  # key, value, default, meaning


@dataclass(frozen=True)
class Table:
    title: str
    spec: type[Spec] | None
    like: tuple[type[Spec], ...] = ()  # bases whose keys have a table of their own
    note: str = ""
    more: list[Row] = field(default_factory=list)  # keys that are read before the spec sees the table


def kinds(title: str, common: type[Spec], **specs: type[Spec]) -> list[Table]:
    """The tables of a family in which one key chooses the others."""
    return [Table(title.format(name.replace("_", "-")), spec, (common,)) for name, spec in specs.items()]


FORMAT: Row = ("format", "whole number", "1", "The version of the file's format")
DESCRIPTION: Row = ("description", "text", "", "A line for `grouser list`")
WHEN: Row = ("when", "arithmetic", "", "It exists only if this is not 0")
OUT: Row = ("out", "folder", "A new one under `runs/`", "The run folder")
MOUNTED = "Any other key is a parameter of the component."

# fmt: off
CHAPTERS = {
    "Vehicle file": [
        Table("Top level of a vehicle", vehicle.VehicleSpec, note="See [vehicles](vehicles.md).",
              more=[("minimal", "table", "", "A few figures, from which the other tables are estimated")]),
        Table("`[hull]`", vehicle.HullSpec),
        Table("`[track]`", vehicle.SideSpec,
              more=[(side, "table", "", "Any of these keys, for that side alone") for side in ("left", "right")]
              + [("pairs", "tables by name", "", "Several pairs of tracks, each with any of the keys above")]),
        Table("`[track.link]`", vehicle.LinkMount, note=MOUNTED),
        Table("`[track.sprocket]`", vehicle.SprocketMount, note=MOUNTED),
        Table("`[track.sprocket]` of a belt", track.DriveWheelSpec, note="See [rubber tracks](rubber-tracks.md)."),
        Table("`[track.idler]`", vehicle.IdlerMount, note=MOUNTED),
        Table("`[track.suspension]`", vehicle.SuspensionMount, note=MOUNTED),
        Table("`[track.rollers]`", vehicle.RollerMount, note=MOUNTED),
        Table("`[track.contact]`", track.ContactSpec),
        Table("`[track.band]`", track.BandSpec),
        Table("`[wheels]`", wheel_spec.WheelsSpec, note="See [tires](tires.md)."),
        Table("`[[wheels.axles]]`", wheel_spec.AxleMount, note=MOUNTED),
        Table("`[wheels.steering]`", SteeringSpec, note="The table `[steering]` has the same keys, for any vehicle."),
        Table("`[wheels.tire]`", tire.TireSpec),
        Table("`[wheels.tire.lugs]`", tire.LugSpec),
        Table("`[[wheels.tire.springs]]`", tire.InflatedSpring),
        Table("`[parts.NAME]`", vehicle.PartMount, note=MOUNTED),
        Table("`[points.NAME]`", vehicle.PointSpec),
        *(Table(f"Sensor `{kind}`", spec, note="A table `[sensors.NAME]`. See [sensors](sensors.md).")
          for kind, spec in sensor_spec.KINDS.items()),
        Table("`[minimal]`", MinimalSpec, note="See [minimal vehicles](importing.md#minimal-vehicles)."),
        Table("Shapes", shapes.ShapeSpec),
        *kinds("Shape `{}`", shapes.ShapeSpec, box=shapes.BoxSpec, prism=shapes.PrismSpec,
               cylinder=shapes.CylinderSpec, mesh=shapes.MeshShapeSpec),
    ],
    "Component file": [
        Table("Top level of a component", components.ComponentSpec, note="See [components](components.md)."),
        Table("`[parameters.NAME]` of a component", components.ParameterSpec),
        Table("`[bodies.NAME]`", vehicle.BodySpec,
              more=[("like", "text", "", "Another body, from whose keys it starts"), WHEN]),
        Table("`[bodies.NAME.wheel]`", vehicle.WheelSpec),
        Table("`[bodies.NAME.path]`", path_spec.PathSpec, note="See [suspensions](suspensions.md)."),
        *kinds("Path `{}`", path_spec.PathSpec, curves=path_spec.CurvesSpec, wishbones=path_spec.WishbonesSpec),
        Table("`[bodies.NAME.path.struts.NAME]`", path_spec.StrutSpec),
        Table("`[link]`", track.ShoeSpec),
        Table("`[joint]`", track.JointSpec),
        Table("`[connector]`", track.ConnectorSpec),
        Table("`[forces.NAME]`", forces.ElementSpec, more=[WHEN]),
        *kinds("Law `{}`", forces.ElementSpec, spring=forces.SpringSpec, gas=forces.GasSpec, damper=forces.DamperSpec,
               table=forces.TableSpec, friction=forces.FrictionSpec, stop=forces.StopSpec, bumper=forces.BumperSpec,
               efficiency=forces.EfficiencySpec, tensioner=forces.TensionerSpec, drive=forces.DriveSpec,
               python=forces.PythonSpec),
    ],
    "Soil file": [
        Table("Top level of a soil", soil_layout._LayoutSpec,
              note="See [soft soil](soil.md). Beside these stand the keys of a soft or of a firm soil.",
              more=[FORMAT, ("base", "name or file", "", "A soil that supplies the keys left out")]),
        Table("Soft soil", soil.SoftSoil),
        Table("Soil from a cone index", soil_cone.ConeSoil, (soil.SoftSoil,),
              note="See [soil from a cone index](soil.md#soil-from-a-cone-index). Those are optional here."),
        Table("Firm soil", soil.FirmSoil),
        Table("`[[regions]]`", soil_layout._RegionSpec),
        Table("`[map]`", soil_layout._MapSpec),
    ],
    "Ground file": [
        Table("Any ground", overlays.GroundSpec,
              note="See [terrain](terrain.md) and [profiles](terrain.md#profiles). A terrain's `kind` follows from "
                   "the ending of its `file`."),
        *kinds("Ground `{}`", overlays.GroundSpec, flat=ground.FlatSpec, harmonic=ground.HarmonicSpec,
               profile=ground.ProfileSpec, raster=terrain.RasterSpec, image=terrain.ImageSpec, mesh=terrain.MeshSpec,
               road=terrain.RoadSpec),
        Table("`[roughness]`", overlays.RoughnessSpec),
        Table("`[[obstacles]]`", obstacles.ObstacleSpec),
        *kinds("Obstacle `{}`", obstacles.ObstacleSpec, half_round=obstacles.HalfRoundSpec, step=obstacles.StepSpec,
               gap=obstacles.GapSpec, ditch=obstacles.DitchSpec, ramp=obstacles.RampSpec),
        Table("Solid obstacles", solids.SolidSpec, note="See [terrain](terrain.md#solids)."),
        *kinds("Obstacle `{}`", solids.SolidSpec, box=solids.BoxObstacleSpec, post=solids.PostSpec,
               rock=solids.RockSpec, stairs=solids.StairsSpec),
        Table("`field` of a solid obstacle", solids.FieldSpec),
    ],
    "Route file": [
        Table("Top level of a route", route.RouteSpec, note="See [routes](routes.md)."),
        Table("`[[points]]`", route._PointSpec),
    ],
    "Driveline file": [
        Table("Top level of a driveline", None,
              note="See [drivelines](driveline.md#writing-a-network). Beside these stand the tables of shafts and "
                   "elements below. Each of those may have `when`, which keeps it only if that arithmetic is not 0, "
                   "and `each_port`, which repeats it for every driven port.",
              more=[FORMAT, DESCRIPTION,
                    ("extends", "one or more: text", "", "Library entries or files that it adds to or changes"),
                    ("parameters", "table", "", "Values or declarations by name, for arithmetic"),
                    ("signals", "table", "", "Arithmetic over the controls, by name"),
                    ("driver", "table", "", "Who works the controls")]),
        Table("`[parameters.NAME]` of a driveline", Declaration),
        Table("`[driver]` of a driveline", network.DriverSpec),
        *(Table(f"`[{name}.NAME]`", spec, (BeltKindSpec,) * issubclass(spec, BeltKindSpec))
          for name, spec in (network._SHAFTS | network._ELEMENTS).items()),
        Table("Any belt", BeltKindSpec, note="See [belts and chains](belts-and-chains.md)."),
        Table("`[[belts.NAME.pulleys]]`", belt_drive.StationSpec),
        Table("A pulley's `tensioner`", belt_drive.BeltTensionerSpec),
        Table("`[[engines.NAME.part_load]]`", power_elements.PartLoadSpec),
    ],
    "Rig file": [
        Table("Top level of a rig", rig.RigRun, (Controls,),
              note="A rig is a [driveline file](#driveline-file) with these keys too. One with a `frame` has no "
                   "network, and of the controls only `gear`.",
              more=[("name", "text", "The file's", "In results"),
                    ("driveline", "name or file", "", "It drives the shafts `sprocket_left` and `sprocket_right`"),
                    ("frame", "table", "", "A free body with spinning shafts, in place of a network"), OUT]),
        Table("`[result.NAME]`", rig.ResultSpec),
        Table("`[frame]`", frame_spec.FrameSpec),
        Table("`[frame.shafts.NAME]`", frame_spec.SpinningShaftSpec),
    ],
    "Scenario file": [
        Table("Top level of a scenario", Settings,
              note="See [running](running.md#scenarios). Beside these stand the keys of its [trial](#trial-keys).",
              more=[FORMAT,
                    ("vehicle", "name, file or [table](#vehicle-file)", "Required", "What is simulated"),
                    ("trial", "text", "Required", "One of the [trials](trials.md)"),
                    ("ground", "name, file or [table](#ground-file)", "Flat", "The ground's shape"),
                    ("soil", "name, file or [table](#soil-file)", "Firm", "What it is made of"),
                    ("driveline", "name, file or [table](#driveline-file)", "Ideal motors", "What drives the vehicle"),
                    ("sensors", "tables by name", "", "[Sensors](sensors.md), which are laid over the vehicle's own"),
                    ("set", "table", "", "Changes by dotted key, also within the files that it names"), OUT,
                    ("replay", "true or false", "`false`", "Also write a [3D replay](results.md#the-replay)")]),
        Table("`[control]`", SpeedControlSpec, note="See [speed control](model.md#speed-control)."),
        Table("`[effects]`", Effects),
    ],
    "Trial keys": [
        Table("Any trial", Trial),
        Table("Controls", Controls, note="The [driver](driveline.md#controls) works each one that is left out."),
        *(Table(f"Trial `{name}`", spec, (Trial, *(Controls,) * issubclass(spec, Controls)),
                note=f"It refuses {', '.join(f'`{key}`' for key in spec.unused)}." * bool(spec.unused))
          for name, spec in TRIALS.items()),
        Table("`[commands]` of a replay", logs.LogSpec, note="See [replaying a log](routes.md#replaying-a-log)."),
        Table("`[driver]` of a route", route_following.PreviewDriverSpec,
              note="See [the driver](routes.md#the-driver)."),
    ],
    "Plan file": [
        Table("Top level of a plan", plan._PlanSpec, note="See [sweeps](sweeps.md#plans)."),
        Table("`[hypercube]`", plan._Hypercube),
        Table("A range", Range),
        Table("Top level of an optimisation", OptimizationSpec, note="See [optimising](optimizing.md#optimising)."),
        Table("Top level of a fit", FitSpec, note="See [fitting](optimizing.md#fitting)."),
    ],
    "Class table": [
        Table("Top level of a class table", class_tables.ClassTableSpec, note="See [layers](maps.md#layers)."),
        Table("`[classes.CODE]`", class_tables.ClassSpec),
    ],
}
# fmt: on
TABLES = {table.spec: table for tables in CHAPTERS.values() for table in tables if table.spec}

# What a field takes, by the function that reads it, where its type does not say.
READERS = {
    "_read_sensor": "table",
    "read_place": "two coordinates",
    "read_system": "text",
    "read_conditions": "one or more [conditions](running.md#finish-conditions)",
    "_read_state": "folder or file",
    "_read_grade": "slope: `60%`, `0.6` or `31 deg`",
    "_read_length_unit": "unit of length",
    "read_outline": "file, or list: `[x, z]`: m",
    "_read_force_table": "curve",
    "_stepwise": "value, or pairs of time and value",
}
PLAIN = {
    logs.CommandLog: "file or table",
    Lanes: "file or table",
    str: "text",
    bool: "true or false",
    Path: "file",
    Any: "varies",
}


def link_to(title: str, text: str = "") -> str:
    anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
    return f"[{text or title}](#{anchor})"


def units(unit: str, angular: str | None = None) -> str:
    return (unit or "number") + (f" or {angular}" if angular else "")


def bounded(text: str, bounds: Mapping[str, float]) -> str:
    signs = {"above": ">", "least": "≥", "most": "≤"}
    if bounds.keys() == {"least", "most"}:
        return f"{text}, {number(bounds['least'])} to {number(bounds['most'])}"
    return ", ".join([text, *(f"{signs[name]} {number(value)}" for name, value in bounds.items())])


def number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:g}"


def value_of(takes: Takes) -> tuple[str, str]:
    """What a key takes, and its SI unit if it has just one."""
    kind, unit = takes.kind, takes.unit
    if kind == "union":
        choices = [value_of(option) for option in takes.inner]
        return " or ".join(text for text, _ in choices), choices[0][1]
    if known := [text for name, text in READERS.items() if name in takes.readers]:
        return known[0], ""
    if given := takes.readers.get("_modulus"):
        return f"N/m^(n+{given['order']})", ""
    if kind == "quantity" and unit == "rad":
        return bounded("deg", {name: math.degrees(bound) for name, bound in takes.bounds.items()}), unit
    if kind in ("quantity", "whole"):
        return bounded("whole number" if kind == "whole" else units(unit, takes.angular), takes.bounds), unit
    if kind == "curve":
        return f"curve: {units(unit, takes.angular)} against {' or '.join(map(units, takes.against))}", unit
    if kind == "signal":
        return f"signal: {units(unit, takes.angular)}", unit
    if kind == "named":
        is_specified = takes.inner[0].kind not in ("any", "named")
        return f"{value_of(takes.inner[0])[0]} by name" if is_specified else "table", ""
    if kind in ("entries", "list"):
        text, unit = value_of(takes.inner[0])
        listed = "one or more" if takes.may_be_one else "list"
        return f"`[{', '.join(takes.names)}]`: {text}" if takes.names else f"{listed}: {text}", unit
    if kind == "choice":
        return ", ".join(f"`{word}`" for word in takes.names), ""
    if takes.type in TABLES:
        return link_to(TABLES[takes.type].title, "table"), ""
    return PLAIN[takes.type], ""


def default_of(key: Key, unit: str) -> str:
    if key.is_required:
        return "Required"
    value = key.default
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, str):
        return f'`"{value}"`' * bool(value)
    if isinstance(value, int | float):
        if math.isinf(value):
            return "No limit"
        return (
            f"{math.degrees(value):g} deg"
            if unit == "rad"
            else f"{number(value)} {unit * bool(value)}".strip()
        )
    if isinstance(value, list | tuple) and value:
        return f"`[{', '.join(map(number, value))}]`"
    return ""


def rows(table: Table) -> Iterator[Row]:
    for key in keys_of(table.spec) if table.spec else ():
        if any(issubclass(base, key.owner) for base in table.like):
            continue
        if not key.meaning:
            raise LookupError(f"{table.spec.__name__}.{key.name} has no meaning; add a comment to the field")
        value, unit = value_of(key.takes)
        if inner := UNTYPED.get((table.spec, key.name)):
            value = link_to(TABLES[inner].title, value)
        yield key.name, value, sentence(key.default_note) or default_of(key, unit), sentence(key.meaning)
    yield from table.more


def page() -> str:
    lines = [INTRODUCTION, " · ".join(map(link_to, CHAPTERS)), ""]
    for chapter, tables in CHAPTERS.items():
        lines += [f"## {chapter}", ""]
        for table in tables:
            also = " and ".join(link_to(TABLES[base].title) for base in table.like)
            note = f"{f'With the keys of {also}.' * bool(also)} {table.note}".strip()
            lines += [f"### {table.title}", "", *[note, ""] * bool(note)]
            lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
            lines += ["| `{}` | {} | {} | {} |".format(*row) for row in rows(table)] + [""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
