"""The depth of the ruts at a point that a ray has reached."""

from grouser.contact.soil_tables import SoilContact
from grouser.ground.ruts.tiles import RutGrid, read_rut
from grouser.ground.shapes.rays import RutQuestion
from grouser.ground.soil.laws import rut_depth
from grouser.ground.soil.regions import soil_at
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants
from grouser.numerics.values import Mat


class RutTables(Constants):
    contact: SoilContact
    grid: RutGrid
    tilt: Mat  # from the ground frame to the grid's


@kernel
def find_rut(ruts: RutTables, question: RutQuestion) -> None:
    place = ruts.tilt @ question.point
    pressed, question.depth = read_rut(ruts.grid, place)
    if pressed > 0.0:
        soil = ruts.contact.soils[soil_at(ruts.contact.regions, place)]
        if not soil.is_firm:
            question.depth += rut_depth(soil, pressed)
