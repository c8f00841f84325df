"""The `ground` key of a scenario: a file that holds the ground's shape, or a table that describes it."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import model_validator

from grouser.files.documents import Source, check_format, read_document
from grouser.files.errors import InputError, Refusal
from grouser.files.series import read_series_file
from grouser.files.specs import DataFile, Length, Reading, Size, Spec, one_of, quantity, whole
from grouser.ground import lanes
from grouser.ground.contact import Shape
from grouser.numerics.structs import Array, Table

FORMAT = 1
_PROFILE_SUFFIXES = (".irr", ".txt", ".csv", ".tsv", ".dat")
_HIGHEST_OFFSET = 0.5  # m; a profile that starts further from zero holds elevations, not irregularities


class ShapeSpec(Spec):
    format: Annotated[int, whole(1, FORMAT)] = FORMAT

    @abstractmethod
    def pack(self) -> Table[Shape]: ...


class FlatSpec(ShapeSpec):
    kind: Literal["flat"] = "flat"

    def pack(self) -> Table[Shape]:
        return lanes.pack_flat()


class HarmonicSpec(ShapeSpec):
    kind: Literal["harmonic"]
    amplitude: Annotated[float, quantity("m", least=0)]
    wavelength: Size
    right_shift: Length = 0.0

    def pack(self) -> Table[Shape]:
        return lanes.pack_harmonic(self.amplitude, self.wavelength, self.right_shift)


class ProfileSpec(ShapeSpec):
    kind: Literal["profile"]
    file: DataFile | None = None
    left: DataFile | None = None
    right: DataFile | None = None

    @model_validator(mode="after")
    def _check_sides(self) -> Self:
        if self.model_fields_set - {"kind", "format"} not in ({"file"}, {"left", "right"}):
            raise Refusal("give either file, for both tracks, or both left and right")
        return self

    def pack(self) -> Table[Shape]:
        profiles = [_read_profile(path) for path in (self.file, self.left, self.right) if path]
        left, right = profiles[0], profiles[-1]
        # One shift for both, so that they keep their place beside each other.
        start = max(left[0, 0], right[0, 0])
        level = (left[0, 1] + right[0, 1]) / 2
        origin = [start, level if abs(level) > _HIGHEST_OFFSET else 0.0]
        length = min(left[-1, 0], right[-1, 0]) - start
        if length <= lanes.LEVEL_START:
            raise InputError(
                f"{self.file or self.left}: the profile is {length:g} m long, but a run starts on "
                f"{lanes.LEVEL_START:g} m of level ground; lengthen it, or put its unit in the heading"
            )
        return lanes.pack_profiles(left - origin, right - origin)


_read_table = one_of("kind", {"flat": FlatSpec, "harmonic": HarmonicSpec, "profile": ProfileSpec})


def describe_shape(scenario: Source) -> Source:
    """The table that describes a scenario's ground, whether it stands there, in a TOML file, or is implied."""
    value = scenario.data.get("ground", "flat")
    if isinstance(value, dict):
        return scenario.within("ground")
    suffix = Path(value).suffix.lower() if isinstance(value, str) else ""
    if value == "flat":
        return Source(scenario.name, {"kind": "flat"})
    if suffix == ".toml":
        return read_document(scenario.file(value))
    if suffix in _PROFILE_SUFFIXES:
        return Source(scenario.name, {"kind": "profile", "file": str(scenario.file(value))})
    raise scenario.error(
        ("ground",),
        f"give a profile ({', '.join(_PROFILE_SUFFIXES)}) or a .toml file that describes the ground",
    )


def read_shape(source: Source) -> ShapeSpec:
    check_format(source, FORMAT)
    with source.blamed():
        spec = _read_table(source.data, Reading(source))
    assert isinstance(spec, ShapeSpec)
    return spec


def _read_profile(path: Path) -> Array:
    return read_series_file(path, ("m",), "m").points
