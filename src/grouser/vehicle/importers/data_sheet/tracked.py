"""A tracked vehicle with the proportions of a minimal file, written with few keys, so that the rest follows edits."""

import math
from typing import Annotated, Literal

from grouser.files.documents import Document
from grouser.files.specs import Size, whole
from grouser.numerics.constants import GRAVITY
from grouser.vehicle.importers.data_sheet.sheet import (
    DataSheet,
    DataSheetSpec,
    body_shape,
    rough,
    rough_lengths,
    stated,
)
from grouser.vehicle.importers.writing import TomlTable
from grouser.vehicle.minimal import MinimalSpec, estimate_vehicle

# The estimates follow the library's vehicles of 50 kg, 11 t and 62 t.
_LENGTH = 0.117  # m of track on the ground, over the cube root of the mass in kg
_HEAVIEST_ON = {4: 1_000.0, 5: 20_000.0, 6: 45_000.0}  # kg, for each number of road wheels a side
_LIGHTEST_SPRUNG = 200.0  # kg


class TrackedSheetSpec(DataSheetSpec):
    track_length: Size | None = None  # on the ground, between the end road wheels' centres
    track_width: Size | None = None  # of one track
    width: Size | None = None  # over the tracks
    height: Size | None = None  # of the hull's roof, above the ground
    road_wheels: Annotated[int, whole(2, 12)] | None = None  # on each side
    suspension: Literal["torsion-arm", "fixed-wheel"] | None = None
    sprocket: Literal["rear", "front"] | None = None


def tracked_file(sheet: DataSheet) -> str:
    mass = sheet.spec.mass
    usual = _LENGTH * mass ** (1 / 3)
    length = sheet.size("track_length", usual, 0.4 * usual, 3 * usual)
    shoe = sheet.size("track_width", 0.145 * length, 0.03 * length, 0.6 * length)
    width = sheet.size("width", 0.78 * length + shoe, max(2.5 * shoe, 0.3 * length), 3 * length)
    count = sheet.figure("road_wheels", next((n for n, most in _HEAVIEST_ON.items() if mass <= most), 7))
    sprocket = min(length / (2.6 * (count - 1)), length / 6)
    height = sheet.size("height", max(0.55 * length, 4.2 * sprocket), 0.2 * length, 3 * length)
    sprocket = min(
        sprocket, height / 4.2
    )  # A low vehicle has smaller wheels, so that its tracks stay under the roof.
    sizes = {"track_length": length, "track_width": shoe, "width": width, "height": height}
    estimate, estimates = estimate_vehicle(
        MinimalSpec.model_construct(None, mass=mass, road_wheels=count, sprocket_radius=sprocket, **sizes)
    )
    top = sheet.top(
        f"tracked vehicle with {count} road wheels a side",
        "the middle of the road wheels' centres",
        estimate["power"],
    )
    shape, track = estimate["hull"]["shapes"][0], estimate["track"]
    corners_x, corners_z = zip(*shape["outline"], strict=True)
    belly, roof = min(corners_z), max(corners_z)
    hull = TomlTable("[hull]")
    hull.add("centre", rough_lengths([0.0, 0.0, belly + 0.4 * (roof - belly)]), estimated=True)
    hull.add(
        "size",
        rough_lengths([2 * max(corners_x), width, roof - belly]),
        estimated="as a box, for the inertia",
    )
    tables = [
        top,
        hull,
        body_shape(shape["outline"], shape["width"]),
        *_track(sheet, track),
        *_road_wheels(sheet, track),
    ]
    return sheet.finished(tables, hull, 2 * estimates["track_mass"][0])


def _track(sheet: DataSheet, track: Document) -> list[TomlTable]:
    whole_track = TomlTable(
        "[track]", "The left track. The right one is its mirror image. The links are counted to fit."
    )
    sheet.state(whole_track, "gauge", stated(track["gauge"], "m"), "width", "track_width")
    link = TomlTable("[track.link]")
    link.add("component", "bushing-link")
    sheet.state(link, "width", stated(track["link"]["width"], "m"), "track_width")
    link.add("pitch", rough(track["link"]["pitch"], "m"), estimated=True)
    link.add("mass", rough(track["link"]["mass"], "kg"), estimated=True)
    side = 1 if sheet.figure("sprocket", "rear") == "rear" else -1
    sprocket = TomlTable(
        "[track.sprocket]", "All estimated. Its size follows from the teeth and the links' pitch."
    )
    idler = TomlTable("[track.idler]", "All estimated. It is moved until the track has its tension.")
    idler.add("component", "slider-idler")
    for table, values in ((sprocket, track["sprocket"]), (idler, track["idler"])):
        table.add("x", rough(side * values["x"], "m"))
        table.add("z", rough(values["z"], "m"))
        table.add("wheel_mass", rough(values["wheel_mass"], "kg"))
    sprocket.add("teeth", track["sprocket"]["teeth"])
    idler.add("radius", rough(track["idler"]["radius"], "m"))
    idler.add("adjustment", rough(track["idler"]["adjustment"], "m"))
    return [whole_track, link, sprocket, idler]


def _road_wheels(sheet: DataSheet, track: Document) -> list[TomlTable]:
    values, length, mass = track["suspension"][0], sheet.figures["track_length"], sheet.spec.mass
    component = sheet.figure("suspension", "torsion-arm" if mass >= _LIGHTEST_SPRUNG else "fixed-wheel")
    wheels = TomlTable(
        "[[track.suspension]]", "The road wheels, from the front. A list gives each its own value."
    )
    wheels.add("component", component)
    sheet.state(wheels, "x", [stated(x, "m", 5) for x in values["x"]], "track_length", "road_wheels")
    wheels.add("z", "0 m")
    wheels.add("radius", rough(values["radius"], "m"), estimated=True)
    wheels.add("wheel_mass", rough(values["wheel_mass"], "kg"), estimated=True)
    if component == "torsion-arm":
        travel = mass * GRAVITY / (2 * len(values["x"]) * values["spring_rate"])
        frequency = math.sqrt(GRAVITY / travel) / (2 * math.pi)
        wheels.add("arm_length", rough(0.12 * length, "m"), estimated=True)
        wheels.add("arm_mass", rough(values["carrier_mass"], "kg"), estimated=True)
        wheels.add("static_travel", rough(travel, "m"), estimated=f"for a bounce at about {frequency:.2g} Hz")
        wheels.add("bump_travel", rough(1.5 * travel, "m"), estimated=True)
        wheels.add("wheel_damping", rough(values["damping_rate"], "N s/m"), estimated=True)
    values = track["rollers"][0]
    rollers = TomlTable("[[track.rollers]]", "All estimated. They carry the top run.")
    rollers.add("x", rough_lengths(values["x"]))
    for key, unit in (("z", "m"), ("radius", "m"), ("wheel_mass", "kg")):
        rollers.add(key, rough(values[key], unit))
    return [wheels, rollers]
