"""Draw the library's vehicles for the studio's tiles, into `studio/web/frame/samples/`."""

import re

from grouser.files import library
from grouser.files.documents import read_document
from grouser.results.views.as_drawn import sheet_as_drawn
from grouser.studio.server.pages import WEB
from grouser.vehicle.drawn import lay_out_vehicle
from grouser.vehicle.vehicle import read_vehicle

UNITS = 600  # along the longer side; places are rounded to these, which keeps the files small
# The fill and the stroke of each layer that shows at a tile's size.
STYLES = {
    "hull": ("#d5e1f2", "#6f8cb8"),
    "wheel": ("#fff", "#47525d"),
    "sprocket": ("#f7dfae", "#8a5a00"),
    "arm": ("none", "#47525d"),
    "tire": ("#56626e", "#1f2933"),
    "link": ("#56626e", "#1f2933"),
}


def picture(name: str) -> str:
    vehicle = read_vehicle(read_document(library.find("vehicles", name)), name)
    sheet = sheet_as_drawn(lay_out_vehicle(vehicle), 1.0)
    low, high = sheet.corners().min(axis=0), sheet.corners().max(axis=0)
    scale = UNITS / max(high - low)
    box = " ".join(f"{value:.0f}" for value in (*(scale * low - 6), *(scale * (high - low) + 12)))
    paths = [
        f'<path fill="{STYLES[layer][0]}" stroke="{STYLES[layer][1]}" vector-effect="non-scaling-stroke" d="'
        + re.sub(r"-?\d+\.\d+", lambda number: str(round(scale * float(number[0]))), outline)
        + '"/>'
        for layer, outline in sheet.paths()
        if layer in STYLES
    ]
    style = 'fill-rule="evenodd" stroke-width=".7" stroke-linejoin="round"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" {style}>{"".join(paths)}</svg>\n'


if __name__ == "__main__":
    for file in (library.SHIPPED / "vehicles").glob("*.toml"):
        (WEB / "frame" / "samples" / f"{file.stem}.svg").write_text(picture(file.stem), encoding="utf-8")
