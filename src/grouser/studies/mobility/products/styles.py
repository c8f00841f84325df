"""The colours of a map, and the style files that QGIS loads with a raster of the same name."""

from collections.abc import Sequence
from xml.sax.saxutils import quoteattr

from grouser.studies.mobility.reasons import Reason

Stop = tuple[float, str, str]  # a value, its colour and its label

NO_GO_COLOUR = "#c0262d"
_SPEED_COLOURS = ("#fee391", "#addd8e", "#41b6a4", "#2b7fb8", "#253494")
_SPEED_SHARES = (1e-5, 0.15, 0.35, 0.65, 1.0)  # of the fastest; slow ground gets more of the colours
CHANCE_STOPS: list[Stop] = [(0.0, NO_GO_COLOUR, "0%"), (0.5, "#fee391", "50%"), (1.0, "#2b7fb8", "100%")]
SLOPE_STOPS: list[Stop] = [
    (0.0, "#ffffe5", "0%"),
    (0.3, "#fec44f", "30%"),
    (0.6, "#cc4c02", "60%"),
    (1.0, "#4d1a04", "100%"),
]


def speed_stops(fastest: float) -> list[Stop]:
    speeds = [share * (fastest or 1.0) for share in _SPEED_SHARES]
    ramp = [
        (speed, colour, f"{round(speed, 3):.3g} m/s")
        for speed, colour in zip(speeds, _SPEED_COLOURS, strict=True)
    ]
    return [(0.0, NO_GO_COLOUR, "no-go"), *ramp]


def reason_palette() -> dict[int, tuple[int, ...]]:
    return {int(reason): (*bytes.fromhex(reason.colour[1:]), 255) for reason in Reason}


def ramp_style(stops: Sequence[Stop]) -> str:
    """Style a raster's first band with colours that blend between the stops."""
    low, high = stops[0][0], stops[-1][0]
    return _style(
        f'type="singlebandpseudocolor" classificationMin="{low:g}" classificationMax="{high:g}"',
        f'<rastershader><colorrampshader colorRampType="INTERPOLATED" classificationMode="1" clip="0" '
        f'minimumValue="{low:g}" maximumValue="{high:g}">\n{_entries("item", stops)}</colorrampshader></rastershader>',
    )


def reason_style() -> str:
    """The raster holds its own colours, but only a style can name them."""
    stops = [(float(reason), reason.colour, "no-go: " * reason.is_no_go + reason.text) for reason in Reason]
    return _style('type="paletted"', f"<colorPalette>\n{_entries('paletteEntry', stops)}</colorPalette>")


def _entries(tag: str, stops: Sequence[Stop]) -> str:
    return "".join(
        f'<{tag} value="{value:g}" color="{colour}" alpha="255" label={quoteattr(label)}/>\n'
        for value, colour, label in stops
    )


def _style(attributes: str, content: str) -> str:
    return (
        '<!DOCTYPE qgis>\n<qgis version="3.22.0" styleCategories="Symbology">\n<pipe>\n'
        f'<rasterrenderer {attributes} band="1" opacity="1" alphaBand="-1">\n{content}\n'
        "</rasterrenderer>\n</pipe>\n</qgis>\n"
    )
