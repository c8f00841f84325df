"""The outline of a tooth or of a pin as a field, with what is drawn round it."""

from typing import Any

import numpy as np

from grouser.results.replay.meshes import circle
from grouser.running_gear.track.spec import GENERATED_TOOTH_KEYS
from grouser.studio.editing.forms.places import KeyPlace
from grouser.studio.editing.forms.values import MOST_CURVE_POINTS, Node, axis_of, si_of, thinned
from grouser.vehicle.supports.tracks import MountedTrack
from grouser.vehicle.vehicle import Vehicle

_PIN_CORNERS = 12  # of the outline from which a round pin's is edited


def outline_node(place: KeyPlace, vehicle: Vehicle | None) -> Node | None:
    """A pocket that is generated has its points too, so that they can be the start of the user's own."""
    value, key = place.value, str(place.path[-1])
    node: Node = {"kind": "outline", "closed": key == "pin_profile"}
    rows = value if isinstance(value, list) else []
    if rows:
        points = [[si_of(cell, "m", place) for cell in row] if isinstance(row, list) else [] for row in rows]
        if any(len(point) != 2 or None in point for point in points):
            return None
        node |= {"points": points, "rows": rows if len(rows) <= MOST_CURVE_POINTS else None}
    elif isinstance(value, str | None):
        node |= {
            "file": value,
            "constant": {"kind": "text", "text": place.own or "", "hint": place.inherited},
        }
    else:
        return None
    if track := _track_of(place, vehicle):
        node = _of_track(track, key, is_generated=value is None) | node
    column = axis_of("m", [cell for row in rows for cell in row] or ["1 mm"])
    return thinned(node) | {"x": column, "y": column}


def _track_of(place: KeyPlace, vehicle: Vehicle | None) -> MountedTrack | None:
    """Find a track with teeth for which the table of this place holds."""
    table = place.path[place.path.index("track") : -2]
    tracks = [track for track in vehicle.tracks if table in track.tables.layers] if vehicle else []
    return next((track for track in tracks if track.design.sprocket.teeth), None)


def _of_track(track: MountedTrack, key: str, is_generated: bool) -> Node:
    sprocket, spec = track.design.sprocket, track.tables.spec.sprocket
    given, beads = getattr(spec, key), sprocket.beads
    around: dict[str, Any] = {"pins": beads.tolist()}
    points, displaced = circle(track.design.link.shoe.pin_radius, _PIN_CORNERS).round(9), []
    if key == "tooth_profile":
        origin = np.array([0.0, sprocket.pitch_radius])
        points, displaced = sprocket.pocket - origin, list(GENERATED_TOOTH_KEYS)
        # On the sprocket a link's z points at the axle.
        pins = [[*(seat - origin - bead[:2]), bead[2]] for seat in sprocket.seats for bead in beads]
        around = {"pins": pins, "pitch_radius": sprocket.pitch_radius, "teeth": sprocket.teeth}
        if given and spec.interpolation == "spline":
            around["spline"] = points.tolist()
    if not is_generated and given is None:
        return {"around": around}
    return {
        "around": around,
        "displaces": displaced,
        "points": (points if is_generated else given.points).tolist(),
    }
