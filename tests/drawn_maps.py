"""A scenario on the studio's map, without a page: its gestures are answered and their edits are made."""

import base64
import tomllib
from pathlib import Path

import numpy as np
import pyproj
import tomli_w
from terrain_files import write_tiff

from grouser.scenario.scenario import read_scenario, request_for
from grouser.studio.editing.text.edits import Edit, apply_edits
from grouser.studio.maps.surveyor import Surveyor
from grouser.studio.server.folder import Folder

# For each system: the lower left post and the cell of a raster of 201 posts a side. All are far from their
# projection's middle, where its north is not the true one.
RASTERS = {
    None: (1000.0, -500.0, 2.0),
    "EPSG:32633": (250_000.0, 7_000_000.0, 2.0),
    "EPSG:3857": (1_500_000.0, 8_400_000.0, 4.0),
    "EPSG:2232": (3_300_000.0, 1_600_000.0, 6.0),  # in feet
    "EPSG:4326": (10.0, 60.0, 2e-5),
}
PEAK = (130, 60)  # the column and row of the one post that stands out


def write_landmark(path, crs):
    """Level ground 100 m high, with one post that is higher. Gives that post's place as users type it."""
    west, south, cell = RASTERS[crs]
    heights = np.full((201, 201), 100.0)
    heights[PEAK[::-1]] += 0.05
    write_tiff(path, heights, west, south, cell, crs)
    place = [west + PEAK[0] * cell, south + PEAK[1] * cell]
    return place[::-1] if crs == "EPSG:4326" else place


def started(file, place, **keys):
    """A ground with its start given, since choosing one takes seconds."""
    return {"file": file, "start": list(place), "heading": "10 deg", **keys}


def metres_between(crs, a, b):
    if crs is None:
        return float(np.hypot(*np.subtract(a, b)))
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
    a, b = (place[::-1] if crs == "EPSG:4326" else to_degrees(*place) for place in (a, b))
    return pyproj.Geod(ellps="WGS84").inv(*a, *b)[2]


def unpacked(text, kind):
    return np.frombuffer(base64.b64decode(text), kind)


class Drawing:
    """The working folder is the studio's."""

    def __init__(self, text=None, path="drawn.toml", **keys):
        self.path = path
        self.text = text or tomli_w.dumps({"vehicle": "carrier", "trial": "straight", **keys})
        self.surveyor = Surveyor(Folder(Path.cwd()))

    def ask(self, question, **fields):
        return self.surveyor.answer({"ask": question, "path": self.path, "text": self.text, **fields})

    def edit(self, question, **fields):
        edits = [Edit(**edit | {"path": tuple(edit["path"])}) for edit in self.ask(question, **fields)]
        self.text = apply_edits(self.text, edits)

    def do(self, name, **fields):
        self.edit("edits", gesture={"do": name, **fields}, grain=0.001)

    @property
    def plan(self):
        return self.ask("plan")

    @property
    def data(self):
        return tomllib.loads(self.text)

    def saved(self):
        Path(self.path).write_text(self.text)
        return self.path

    def as_a_run_reads_it(self):
        return read_scenario(request_for(self.saved(), None, []))

    def heights(self, centre, step, count=41):
        """The relief round a place of the map, with each sample's place."""
        x, y = (np.asarray(centre) - step * (count - 1) / 2).tolist()
        relief = self.ask("relief", window={"x": x, "y": y, "step": step, "columns": count, "rows": count})
        offsets = np.stack(np.meshgrid(np.arange(count), np.arange(count)), axis=-1).reshape(-1, 2)
        return (x, y) + step * offsets, relief["base"] + unpacked(relief["heights"], "<f4").astype(float)

    def landmark(self):
        """Find the highest place in the pictures of the map, as a user would by zooming in."""
        place = np.mean(self.plan["ground"]["bounds"], axis=0)
        for step, count in ((1.0, 201), (0.1, 41), (0.005, 41)):
            places, heights = self.heights(place, step, count)
            place = places[np.nanargmax(heights)]
        return place
