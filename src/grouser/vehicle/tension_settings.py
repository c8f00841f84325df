"""Giving a vehicle an idler's elongation or a joints' preload in place of its tension."""

from collections.abc import Iterable
from dataclasses import replace

from grouser.files.documents import Source, has_key

_SIDES = ("left", "right")


def with_setting_options(source: Source) -> Source:
    """Options cannot remove keys, so one that sets a track's tension another way replaces the file's `tension`."""

    def is_option(side: str, *path: str) -> bool:
        return ("track", *path) in source.options or ("track", side, *path) in source.options

    def is_set(side: str) -> bool:
        has_idler = has_key(source.data, ("track", "idler")) or has_key(source.data, ("track", side, "idler"))
        return is_option(side, "idler", "elongation") if has_idler else is_option(side, "link", "preload")

    return without_tension(source, [s for s in _SIDES if is_set(s) and not is_option(s, "tension")])


def without_tension(source: Source, sides: Iterable[str]) -> Source:
    sides, track = list(sides), source.data.get("track")
    if not (sides and isinstance(track, dict) and all(isinstance(track.get(s, {}), dict) for s in _SIDES)):
        return source  # what is not a table is refused later
    shared = {"tension": track["tension"]} if "tension" in track else {}
    track = {key: value for key, value in track.items() if key != "tension"}
    for side in _SIDES:
        own = shared | track.pop(side, {})
        if kept := {key: value for key, value in own.items() if key != "tension" or side not in sides}:
            track[side] = kept
    return replace(source, data=source.data | {"track": track})
