"""What every ground table may hold, whatever its kind: profiles, roughness and obstacles to lay over its surface."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from grouser.files import limits
from grouser.files.errors import Refusal
from grouser.files.specs import ONE_OR_MORE, DataFile, Spec, whole
from grouser.ground.lane_spec import LanesOverlay
from grouser.ground.obstacles import Obstacle, check_counts, lying_across, obstacle_triangles
from grouser.ground.shapes.facets import pack_facets
from grouser.ground.shapes.query import Shape
from grouser.ground.shapes.roughness import pack_roughness
from grouser.ground.shapes.spectrum import Spectrum
from grouser.ground.spectra import class_spectrum, read_spectrum
from grouser.numerics.structs import Table

FORMAT = 1

_CAPITALS = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


class RoughnessSpec(Spec):
    # of ISO 8608; give this or a spectrum
    iso_class: Annotated[Literal["A", "B", "C", "D", "E", "F", "G", "H"], _CAPITALS] | None = None
    spectrum: DataFile | None = (
        None  # spatial frequency, in cycle/m, and the heights' one-sided density, in m3
    )
    seed: Annotated[int, whole(0, 2**32 - 1)] = 0  # the same seed gives the same road

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.iso_class is None) == (self.spectrum is None):
            raise Refusal("give either an iso_class, from A to H, or the file of a spectrum")
        if self.spectrum:
            self.lines()  # a sweep sends its workers the files that validation reads
        return self

    def lines(self) -> Spectrum:
        return read_spectrum(self.spectrum) if self.spectrum else class_spectrum(self.iso_class or "")


class GroundSpec(Spec):
    format: Annotated[int, whole(1, FORMAT)] = FORMAT  # the version of the file's format
    description: str = ""  # a note
    # a profile or a sine wave for each side, laid over the ground: a file, or a table as for those kinds of ground
    profile: LanesOverlay | None = None
    roughness: RoughnessSpec | None = None  # laid over the ground
    # laid over the ground
    obstacles: Annotated[
        tuple[Obstacle, ...], Field(max_length=limits.OBSTACLES), ONE_OR_MORE, AfterValidator(check_counts)
    ] = ()
    # A testing area also holds these, which have readers of their own.

    soil: Any = None  # of a testing area, unless the run gives one: a name, a file or a table
    routes: dict[str, Any] = Field(default_factory=dict)  # of a testing area, by name

    def pack_overlays(self) -> list[Table[Shape]]:
        """Pack the roughness and the obstacles that are not solids, each over the plane z = 0 of the start frame."""
        overlays = [pack_roughness(self.roughness.lines(), self.roughness.seed)] if self.roughness else []
        if numbered := lying_across(self.obstacles):
            overlays.append(pack_facets(*obstacle_triangles(numbered)))
        return overlays
