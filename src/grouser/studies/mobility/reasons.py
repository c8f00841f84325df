"""What limits the speed in a cell, or forbids it. The numbers are stored in rasters, so they never change."""

from enum import IntEnum

NO_DATA = 255


class Reason(IntEnum):
    TOP_SPEED = 1
    POWER = 2
    BRAKING = 3
    RIDE = 4
    SHOCK = 5
    SPEED_CAP = 6
    SOFT_SOIL = 11
    CLIMB = 12
    DESCENT = 13
    SIDE_SLOPE = 14
    ROUGHNESS = 15
    OBSTACLES = 16
    LAND_COVER = 17

    @property
    def is_no_go(self) -> bool:
        return self >= Reason.SOFT_SOIL

    @property
    def key(self) -> str:
        """Its name in a summary."""
        return self.name.lower()

    @property
    def text(self) -> str:
        return _LEGEND[self][0]

    @property
    def colour(self) -> str:
        return _LEGEND[self][1]


# Limits have cool colours, and causes of no-go warm or dark ones.
_LEGEND = {
    Reason.TOP_SPEED: ("top speed", "#d9f0d3"),
    Reason.POWER: ("power and slip", "#7fbf7b"),
    Reason.BRAKING: ("stopping within sight", "#80cdc1"),
    Reason.RIDE: ("ride on rough ground", "#4393c3"),
    Reason.SHOCK: ("shock on obstacles", "#9e9ac8"),
    Reason.SPEED_CAP: ("the land cover's speed cap", "#c6dbef"),
    Reason.SOFT_SOIL: ("no traction on this soil", "#8c510a"),
    Reason.CLIMB: ("too steep to climb", "#d7191c"),
    Reason.DESCENT: ("too steep to go down", "#e7298a"),
    Reason.SIDE_SLOPE: ("too steep to cross", "#fd8d3c"),
    Reason.ROUGHNESS: ("too rough", "#e6c229"),
    Reason.OBSTACLES: ("obstacles too high", "#67001f"),
    Reason.LAND_COVER: ("impassable land cover", "#252525"),
}
