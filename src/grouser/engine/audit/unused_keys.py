"""Warning of the keys of a track that the chosen track model does not use. One file serves both, so it is no error."""

from typing import Any

from grouser.engine.model import Model
from grouser.files import library
from grouser.files.documents import has_key, read_document, value_at
from grouser.running_gear.track.spec import GENERATED_TOOTH_KEYS
from grouser.vehicle.vehicle import Vehicle

_Key = tuple[str, ...]


def _keys(table: str, names: str) -> list[_Key]:
    return [(table, name) for name in names.split()]


_OF_BANDS = _keys("band", "resistance resistance_per_speed")
# The plain description of a link, which any complete file has. It draws a warning only when an option changes it.
_LINK_SHAPE = _keys(
    "link",
    "roll_inertia pitch_inertia yaw_inertia connector_roll_inertia connector_pitch_inertia pin_radius guide_height",
)
OF_LINKS = [
    ("guard_height",),
    *_LINK_SHAPE,
    *_keys("link", "stiffness_y stiffness_z roll_stiffness yaw_stiffness torque_preload"),
    *_keys("link", "damping_ratio friction_stiffness friction_damping"),
    *_keys("sprocket", " ".join(GENERATED_TOOTH_KEYS) + " tooth_profile pin_profile interpolation"),
    *_keys("contact", "ground_damping_ratio sprocket_friction wheel_friction"),
    *_keys("contact", "guide_stiffness guide_damping_ratio guide_roll_stiffness"),
]
_OF_LINKS_ON_FIRM_GROUND = _keys("contact", "ground_stiffness")  # on soil it also limits a band's stiffness
# A band takes its running losses from these.
_OF_HINGES = _keys("link", "hinge_stiffness hinge_damping angular_damping_ratio")


def unused_key_warnings(model: Model) -> list[str]:
    vehicle, is_band = model.vehicle, model.settings.tracks == "band"
    candidates = OF_LINKS + ([] if model.ground.soil else _OF_LINKS_ON_FIRM_GROUND) if is_band else _OF_BANDS
    if is_band and not model.ground.effects.running_losses:
        candidates = candidates + _OF_HINGES
    specs = [track.tables.spec for track in vehicle.tracks]
    given = [key for key in candidates if any(_is_given(spec, key) for spec in specs)]
    unused = [".".join(key) for key in given if _is_option(vehicle, key) or not _is_usual(vehicle, key)]
    if not unused:
        return []
    here, there = ("a band", "links") if is_band else ("links", "band")
    verb = "has" if len(unused) == 1 else "have"
    return [f'The track\'s {", ".join(unused)} {verb} no effect on {here}, only with tracks = "{there}".']


def _is_given(spec: Any, key: _Key) -> bool:
    table = getattr(spec, key[0]) if len(key) > 1 else spec
    return key[-1] in table.model_fields_set


def _is_option(vehicle: Vehicle, key: _Key) -> bool:
    return any(path[-len(key) :] == key for path in vehicle.source.options)


def _is_usual(vehicle: Vehicle, key: _Key) -> bool:
    """Whether the key describes the link's shape, or has the value that the library gives a vehicle of this name."""
    if key in _LINK_SHAPE:
        return True
    if not (shipped := library.entries("vehicles").get(vehicle.name)):
        return False
    path, data = ("track", *key), read_document(shipped).data
    return has_key(data, path) and value_at(data, path) == value_at(vehicle.source.data, path)
