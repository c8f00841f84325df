"""Which keys a table may have, given what it and the tables above it say, and what it inherits."""

import contextlib
import functools
from dataclasses import replace
from typing import Any

from grouser.driveline import spec as network
from grouser.engine.settings import Settings
from grouser.files.documents import Source, patched
from grouser.files.errors import InputError, Refusal
from grouser.files.parameters import Declaration
from grouser.files.schema import Key, Takes, keys_of
from grouser.files.specs import Reading, validate
from grouser.ground.overlays import GroundSpec
from grouser.ground.soil import reading as soils
from grouser.ground.spec import with_kind
from grouser.multibody.element_spec import ElementSpec, TableSpec
from grouser.studio.editing.forms.loose_keys import GROUND, SOIL, by_name, reference, table_of, tightened
from grouser.studio.editing.forms.places import KeyPlace
from grouser.studio.editing.forms.vehicle_tables import VehicleTables, parameter_key
from grouser.trials.registry import TRIALS
from grouser.trials.stands.frame_spec import FrameSpec
from grouser.trials.stands.rig import RigRun
from grouser.vehicle.assembling.spec import VehicleSpec

Contents = list[tuple[Key, KeyPlace]]

_ANY, _TEXT = Takes("any"), Takes("text")
_FORMAT = Key("format", Takes("whole"), "the version of the file's format", 1)
_WHEN = Key("when", _ANY, "it exists only if this arithmetic is not 0")
_SENSORS = next(key for key in keys_of(VehicleSpec) if key.name == "sensors")
_DRIVELINE = Key("driveline", reference("drivelines", table_of("driveline")), "what drives the vehicle")
_OUT = Key("out", _TEXT, "the run folder", default_note="a new one under runs/")
_RIG_KEYS = [
    Key("name", _TEXT, "in results", default_note="the file's"),
    _DRIVELINE,
    *keys_of(RigRun),
    Key("frame", table_of(FrameSpec), "a free body with spinning shafts, in place of a network"),
    _OUT,
]


@functools.cache
def _spec_keys(spec: Any) -> tuple[Key, ...]:
    return tuple(map(tightened, keys_of(spec)))


class Tables:
    """A document that is wrong still has a form, so whatever cannot be read here is passed over."""

    def __init__(self, source: Source, vehicles: VehicleTables) -> None:
        self._source, self._vehicles = source, vehicles

    def contents(self, takes: Takes, place: KeyPlace) -> Contents:
        spec = takes.type
        if spec == "scenario":
            return self._scenario(place)
        if spec == "driveline":
            return self._driveline(place)
        if spec == "rig":
            return [*self._driveline(place), *((key, place.at(key.name)) for key in _RIG_KEYS)]
        if spec == "driveline parameters":
            return self._driveline_parameters(place)
        if spec == "soil":
            place = self._with_base_soil(place)
        elif spec is GroundSpec:
            with contextlib.suppress(InputError, Refusal):
                place = place.inheriting({"kind": with_kind(self._as_source(place)).data["kind"]})
        keys = self._family_keys(takes, place) if takes.family else list(_spec_keys(spec))
        if takes.family and place.path and place.path[-1] in takes.family.specs and place.inherited is None:
            place = place.inheriting(
                {takes.family.key: place.path[-1]}
            )  # a sensor that is named after its kind
            keys = self._family_keys(takes, place)
        if spec == "soil":
            base = Key("base", reference("soils", _TEXT), "a soil that supplies the keys left out")
            keys = [base, *keys, *_spec_keys(soils._LayoutSpec), _FORMAT]
        elif spec is ElementSpec:
            place = place.knowing(is_angular=self._vehicles.is_angular(place))
            joints = Takes("choice", names=tuple(self._vehicles.joints(place)))
            keys = [
                replace(key, takes=joints) if key.name == "joint" and joints.names else key for key in keys
            ]
            keys = [_with_table_units(key, place) for key in [*keys, _WHEN]]
        elif spec in (network._SHAFTS | network._ELEMENTS).values():
            keys += [_WHEN, Key("each_port", Takes("flag"), "repeats it for every driven port", False)]
        return self._vehicles.contents(spec, keys, place)

    def _as_source(self, place: KeyPlace) -> Source:
        return Source(
            self._source.name, place.own if isinstance(place.own, dict) else {}, self._source.folder
        )

    def _family_keys(self, takes: Takes, place: KeyPlace) -> list[Key]:
        assert takes.family is not None
        name, specs = takes.family.key, takes.family.specs
        spec = specs.get(str(place.table.get(name)))
        keys = {key.name: key for key in _spec_keys(spec)} if spec else {}
        choice = Takes("choice", names=tuple(specs), family=takes.family)
        meaning = keys.pop(name).meaning if name in keys else ""
        return [Key(name, choice, "" if "below" in meaning else meaning, is_required=True), *keys.values()]

    def _with_base_soil(self, place: KeyPlace) -> KeyPlace:
        inherited, source = {"kind": "soft"}, self._as_source(place)
        with contextlib.suppress(InputError, Refusal):
            if "base" in source.data:
                inherited |= soils._parameters(soils.find_soil(source, ("base",), source.data["base"]), (), 1)
        return place.inheriting(inherited)

    def _scenario(self, place: KeyPlace) -> Contents:
        trial = TRIALS.get(str(place.table.get("trial")))
        trials = Takes("choice", "trial", names=tuple(TRIALS))
        keys = [
            Key(
                "vehicle", reference("vehicles", table_of(VehicleSpec)), "what is simulated", is_required=True
            ),
            Key("trial", trials, (trial.__doc__ or "").split("\n")[0] if trial else "", is_required=True),
            *(_spec_keys(trial) if trial else ()),
            Key("ground", GROUND, "the ground's shape", "flat"),
            Key("soil", SOIL, "what it is made of", "firm"),
            replace(_DRIVELINE, default_note="ideal motors"),
            *(key for key in _spec_keys(Settings) if not (trial and key.name in trial.unused)),
            _SENSORS,
            Key("set", by_name(_ANY), "changes by dotted key, also within the files that it names"),
            _OUT,
            Key("replay", Takes("flag"), "whether a 3D replay is written too", False),
            _FORMAT,
        ]
        return [(key, place.at(key.name)) for key in keys]

    def _driveline(self, place: KeyPlace) -> Contents:
        inherited: dict[str, Any] = {}
        with contextlib.suppress(InputError, Refusal):
            extends = {"extends": place.table.get("extends", [])}
            *bases, _ = network._layers([Source(self._source.name, extends, self._source.folder)])
            for base in bases:
                changes = dict(base.data.get("parameters", {}))
                for name, declared in inherited.get("parameters", {}).items():
                    if isinstance(declared, dict) and not isinstance(changes.get(name, {}), dict):
                        changes[name] = {"default": changes[name]}  # a plain value keeps the declaration
                inherited = patched(inherited, base.data | {"parameters": changes})
        own = {
            key: value for key, value in inherited.items() if key not in ("extends", "format", "description")
        }
        place = place.inheriting(own).knowing(merges_lists=False, is_angular=True)
        names = Takes("list", inner=(reference("drivelines", _TEXT),), may_be_one=True)
        kinds = network._ELEMENTS | network._SHAFTS
        keys = [
            Key("extends", names, "library entries or files that it adds to or changes"),
            Key("parameters", table_of("driveline parameters"), "values by name, for arithmetic"),
            *(Key(name, by_name(table_of(spec)), "by name") for name, spec in kinds.items()),
            Key("signals", by_name(_ANY), "arithmetic over the controls, by name"),
            Key("driver", table_of(network.DriverSpec), "who works the controls"),
            Key("description", _TEXT, "a note"),
            _FORMAT,
        ]
        return [(key, place.at(key.name)) for key in keys]

    def _driveline_parameters(self, place: KeyPlace) -> Contents:
        contents: Contents = []
        for name in place.table:
            inner = place.at(name)
            key = Key(
                name, table_of(Declaration) if isinstance(inner.own, dict) else _ANY, default=inner.inherited
            )
            if isinstance(inner.inherited, dict) and not isinstance(inner.own, dict):
                with contextlib.suppress(Refusal):
                    key = parameter_key(name, validate(Declaration, inner.inherited, Reading(self._source)))
                if key.default_note and name in place.surrounds.numbers and inner.own is None:
                    key = replace(key, default=place.surrounds.numbers[name], default_note="")
            elif isinstance(inner.value, bool):
                key = replace(key, takes=Takes("flag"))
            contents.append((key, inner.inheriting(None)))
        return contents


def _with_table_units(key: Key, place: KeyPlace) -> Key:
    """The first column of a force's table is a travel or a rate, as its key `against` says."""
    if (key.owner, key.name) != (TableSpec, "table"):
        return key
    travel = "rad" if place.surrounds.is_angular else "m"
    against = travel if place.table.get("against") == "travel" else f"{travel}/s"
    return replace(key, takes=Takes("curve", unit="N", angular="N m", against=(against,)))
