"""What is asked of a mobility map, from the command line or from Python."""

import json
import shlex
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import PlainValidator

from grouser.engine.settings import FASTEST
from grouser.engine.setup import Override, Request
from grouser.files.documents import Source
from grouser.files.errors import InputError, suggest
from grouser.files.specs import DataFile, Reading, Spec, quantity, validate, whole
from grouser.ground.terrain.spec import read_place

# The keys of a scenario that every case of the characterisation shares.
CASE_KEYS = ("vehicle", "driveline", "tracks", "gravity", "air_density", "step_scale", "control", "effects")
_LAND_KEYS = ("ground", "soil", "friction")
_OPTIONS_OF_A_RUN = (*_LAND_KEYS, "driveline", "tracks", "gravity")

Place = Annotated[tuple[tuple[float, str], ...], PlainValidator(read_place)]
SightDistance = Annotated[float, quantity("m", above=0, most=1e5)]
SpeedCap = Annotated[float, quantity("m/s", least=0.01, most=FASTEST)]


class MapOptions(Spec):
    land_cover: DataFile | None = None
    cover_table: str = "nlcd"
    soil_map: DataFile | None = None
    soil_table: str | None = None
    roughness: Any = None
    roughness_unit: str | None = None
    sight_distance: SightDistance = 100.0
    top_speed: SpeedCap | None = None
    between: dict[str, Any] | None = None
    samples: Annotated[int, whole(2, 1000)] = 16
    point: str | None = None
    start: Place | None = None
    end: Place | None = None


@dataclass(frozen=True, eq=False)
class MapRequest:
    options: MapOptions
    whole: Request  # all that was given, so that an error can name its option

    @property
    def source(self) -> Source:
        return self.whole.source

    @property
    def for_cases(self) -> Request:
        """The part that says which vehicle is simulated, and how."""
        data = {key: value for key, value in self.source.data.items() if key in CASE_KEYS}
        options = {path: origin for path, origin in self.source.options.items() if path[0] in CASE_KEYS}
        nested = tuple(override for override in self.whole.nested if override.path[0] in CASE_KEYS)
        return Request(replace(self.source, data=data, options=options, files={}), nested)

    def route_command(self, route: str, soil: Any, has_tracks: bool) -> str | None:
        """Write the command that drives a planned route on the main soil, unless Python gave tables for it."""
        given = {key: value for key, value in self.source.data.items() if key in (*CASE_KEYS, *_LAND_KEYS)}
        keys = ({"tracks": "band"} if has_tracks else {}) | ({"soil": soil} if soil else {}) | given
        keys |= {".".join(map(str, override.path)): override.value for override in self.whole.nested}
        if not all(isinstance(value, str | int | float) for value in keys.values()):
            return None
        words = ["grouser", "run", keys.pop("vehicle"), "route", "--route", route]
        for key, value in keys.items():
            text = value if isinstance(value, str) else json.dumps(value)
            words += [f"--{key}", text] if key in _OPTIONS_OF_A_RUN else ["--set", f"{key}={text}"]
        return shlex.join(words)


def read_request(vehicle: Any, overrides: list[Override]) -> MapRequest:
    known = [*MapOptions.model_fields, *CASE_KEYS, *_LAND_KEYS]
    whole = Request(Source("the map", {})).changed(
        [Override(("vehicle",), vehicle, "the vehicle"), *overrides]
    )
    for override in overrides:
        if (key := str(override.path[0])) not in known:
            raise InputError(f"{override.origin}: a mobility map has no such key; {suggest(key, known)}")
    source = whole.source
    with source.blamed():
        given = {key: value for key, value in source.data.items() if key in MapOptions.model_fields}
        options = validate(MapOptions, given, Reading(source))
    for key, needed, remedy in (
        ("cover_table", "land_cover", "a layer of land cover"),
        ("soil_table", "soil_map", "a map of soils"),
        ("roughness_unit", "roughness", "a layer of roughness"),
        ("start", "end", "the route's other end"),
        ("end", "start", "the route's other end"),
    ):
        if key in given and needed not in given:
            raise source.error((key,), f"this has no effect without {remedy}; give that too, or remove this")
    return MapRequest(options, whole)
