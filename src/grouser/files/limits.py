"""Limits on what is read. Each is well above real use; past it, input is refused at once."""

DOCUMENT_BYTES = 2_000_000  # a TOML file
TABLE_BYTES = 100_000_000  # a table of numbers
TABLE_LINES = 2_000_000
TABLE_LINE_CHARACTERS = 10_000
NESTING = 16  # tables and arrays within each other, and parts of a dotted key
QUANTITY_CHARACTERS = 80
EXPRESSION_CHARACTERS = 500
EXPRESSION_DEPTH = 100  # operations and parameters within each other
LARGEST_NUMBER = 1e20  # in SI; squares and products of such numbers stay finite
TERRAIN_BYTES = 500_000_000  # a terrain file that is read whole: a mesh, a road or an ASCII grid
TRIANGLES = 2_000_000  # in a mesh
RASTER_FILES = 5_000  # in one surface
RASTER_POSTS = 20_000_000_000  # in one raster
RASTER_BLOCK_POSTS = 200_000_000  # in the smallest piece of a raster that can be read by itself
OBSTACLES = 500
NETWORK_PARTS = 400  # shafts and elements of a driveline
SOILS = 256  # on one ground
SOIL_REGIONS = 1000
POLYGON_CORNERS = 10_000
SOIL_TEST_ROWS = 100_000  # in the table of a plate or shear test
SOIL_TRIALS = 200  # plate trials in one fit
SOIL_MAP_CELLS = 100_000_000
