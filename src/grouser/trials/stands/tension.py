"""Track tension against the rod's elongation or the joints' preload (Universal Mechanism manual, 18.2.4.5.2-3)."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import model_validator

from grouser.engine.initialisation import Preparation, prepare
from grouser.engine.model import Model
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.setup import Setup
from grouser.files.errors import InputError, Refusal
from grouser.files.specs import quantity
from grouser.multibody.element_spec import TensionerSpec
from grouser.numerics.channels import Values
from grouser.numerics.figures import Figures
from grouser.numerics.structs import Array
from grouser.recording.running import RunPlan
from grouser.trials.stands.held import Frictionless
from grouser.trials.stands.tension_ramp import Adjuster, TensionGauge, TensionRamp
from grouser.trials.stands.tension_search import Changes, Found, changed_vehicle, find_settings
from grouser.trials.trial import Curves
from grouser.vehicle.layout import wanted_tension
from grouser.vehicle.vehicle import Vehicle

_FROM, _TO = 0.6, 1.6  # of the wanted tension, unless the ramp's ends are given
_ROD_SPEED = 0.03  # pitches a second: about the manual's 5 mm/s
_MOST_TAKE_UP = 0.03  # of the pitch
_NOTABLE_MISS = 0.03
_PROBE = 1e-6  # m, an elongation by which its unit in the tensioner is found


class _Ramped(Frictionless):
    unused: ClassVar[tuple[str, ...]] = (*Frictionless.unused, "start_from")
    setting: ClassVar[str]  # the parameter that is turned
    part: ClassVar[str]  # of a track, that has it
    unit: ClassVar[str]
    shown_unit: ClassVar[tuple[str, float]]

    # the wanted mean tension at rest; default: the vehicle's own
    tension: Annotated[float, quantity("N", above=0)] | None = None
    ramp_delay: Annotated[float, quantity("s", least=0, most=3600)] = 1.0  # before the ramp begins
    ramp_from: float | None = None
    ramp_to: float | None = None
    ramp_rate: float | None = None
    _setup: Setup
    _wanted: Array
    _ramp: TensionRamp
    _gauge: TensionGauge
    _looked_at: float = 0.0
    _fixed: Changes  # what a new run must be given beside the setting
    _found: Found | None = None

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if self.ramp_from is not None and self.ramp_to is not None and self.ramp_to <= self.ramp_from:
            raise Refusal("the ramp tightens the track, so this must be above ramp_from", ("ramp_to",))
        return self

    @abstractmethod
    def _adjusters(self, model: Model) -> list[Adjuster]: ...

    @abstractmethod
    def _usual_rate(self, model: Model) -> float: ...

    def fit_to(self, setup: Setup) -> Setup:
        vehicle = setup.vehicle
        if not vehicle.tracks:
            raise Refusal(
                "this trial tightens tracks, and this vehicle has wheels; choose another", ("trial",)
            )
        self._wanted = np.array([self.tension or wanted_tension(vehicle, side) for side in vehicle.tracks])
        self._setup, self._fixed = super().fit_to(setup), {}
        return self._setup

    @property
    def _names(self) -> list[str]:
        return [track.tables.name for track in self._setup.vehicle.tracks]

    @property
    def _own_tables(self) -> list[str]:
        """Give the dotted key of the table that holds for each track alone."""
        return [
            ".".join(["vehicle", *map(str, track.tables.layers[-1])]) for track in self._setup.vehicle.tracks
        ]

    def new_model(self, setup: Setup) -> Model:
        return Model(
            _as_in_a_new_run(setup.vehicle), setup.ground, setup.settings, (), [self.lock(), self._new_ramp]
        )

    def _new_ramp(self, model: Model) -> TensionRamp:
        adjusters = self._adjusters(model)
        limit = min(adjuster.limit for adjuster in adjusters)
        for key in ("ramp_from", "ramp_to"):
            if abs(getattr(self, key) or 0.0) > limit:
                raise Refusal(
                    f"the {self.setting} goes to {limit:.4g} {self.unit} each way; give less", (key,)
                )
        if self.ramp_rate and 2 * limit / self.ramp_rate > LONGEST_RUN:
            raise Refusal("the trial could last over ten hours; raise this", ("ramp_rate",))
        self._ramp = TensionRamp(model, adjusters, self.setting, self.unit, self.ramp_delay)
        return self._ramp

    def prepare(self, model: Model, plan: RunPlan, on_round: Callable[[], None]) -> Preparation:
        preparation = prepare(model, on_round=on_round)
        ramp, rate = self._ramp, self.ramp_rate or self._usual_rate(model)
        self._fixed = self._fix(model)
        if not preparation.stop:
            starts = [-a.limit if self.ramp_from is None else self.ramp_from for a in ramp.adjusters]
            least = _FROM * self._wanted if self.ramp_from is None else np.full(len(starts), -np.inf)
            preparation.stop = ramp.wind_to(starts, self._usual_rate(model), least, on_round)
        start = max(adjuster.setting for adjuster in ramp.adjusters)
        if self.ramp_to is not None and self.ramp_to <= start and not preparation.stop:
            raise Refusal(
                f"the ramp starts at {start:.4g} {self.unit}; raise this, or give ramp_from", ("ramp_to",)
            )
        ramp.head_for([a.limit if self.ramp_to is None else self.ramp_to for a in ramp.adjusters], rate)
        self._gauge, self._looked_at = TensionGauge(model), 0.0
        return preparation

    def _fix(self, model: Model) -> Changes:
        return {}

    def plan(self) -> RunPlan:
        def is_over(model: Model) -> bool:
            tensions, self._looked_at = self._gauge.read(model.time - self._looked_at), model.time
            if self.ramp_to is None and model.time > self.ramp_delay:
                self._ramp.halt(tensions > _TO * self._wanted)
            return self._ramp.has_arrived

        return RunPlan(duration=LONGEST_RUN, is_over=is_over)

    def figures(self, values: Values, model: Model) -> Figures:
        lines = list(self._lines(values).values())
        self._found = found = find_settings(
            self._setup, lines, self._wanted, self._changes, self._ramp.adjusters
        )
        figures: Figures = {}
        points = self._points()
        for side, wanted, (_, tensions) in zip(self._names, self._wanted.tolist(), lines, strict=True):
            setting, tension = points.get(side, (None, None))
            figures[f"wanted_tension_{side}"] = (wanted, "N")
            figures[f"{self.setting}_{side}"] = (setting, self.unit)
            figures[f"tension_{side}"] = (tension, "N")
            figures[f"tension_range_{side}"] = ([float(tensions.min()), float(tensions.max())], "N")
        return figures | {
            "set": (self._changes(found.settings) if found and all(found.is_on_curve) else None, "")
        }

    def curves(self, values: Values, model: Model) -> list[Curves]:
        unit, size = self.shown_unit
        lines = {side: (x / size, y / 1e3) for side, (x, y) in self._lines(values).items()}
        for side, (x, y) in self._points().items():
            lines[f"{side}, in a new run"] = (np.array([x / size]), np.array([y / 1e3]))
        return [Curves(f"Mean track tension against {self.setting}", f"{self.setting} [{unit}]", "kN", lines)]

    def warnings(self, values: Values, model: Model) -> list[str]:
        has_ends = self.ramp_from is not None or self.ramp_to is not None or self.until
        remedy = "widen the ramp" if has_ends else "add or remove a link, or ask for another tension"
        points, warnings = self._points(), []
        for side, wanted in zip(self._names, self._wanted, strict=True):
            if side not in points:
                warnings.append(
                    f"No {self.setting} was found that gives the {side} track {wanted:.6g} N; {remedy}."
                )
            elif (miss := abs(points[side][1] / wanted - 1)) > _NOTABLE_MISS:
                warnings.append(
                    f"In a new run the best {self.setting} misses the {side} tension by {miss:.0%}."
                )
        return warnings

    def _points(self) -> dict[str, tuple[float, float]]:
        """Give, by track, the setting that was found and the tension that it gives."""
        rows = zip(self._names, *self._found[:3], strict=True) if self._found else ()
        return {side: (setting, tension) for side, setting, tension, is_on_curve in rows if is_on_curve}

    def final_model(self, model: Model) -> Model:
        return self._found.model if self._found else model

    def _lines(self, values: Values) -> dict[str, tuple[Array, Array]]:
        """Give each track's tension against its setting, for as long as that rose."""
        lines = {}
        for side in self._names:
            settings = values[f"{self.setting}_{side}"]
            rising = np.flatnonzero(np.diff(settings) > 0)
            rising = rising if len(rising) else np.array([0])
            lines[side] = (settings[rising], values[f"track_tension_{side}"][rising])
        return lines

    def _changes(self, settings: Sequence[float]) -> Changes:
        return dict(self._fixed) | {
            f"{table}.{self.part}.{self.setting}": f"{setting:.7g} {self.unit}"
            for table, setting in zip(self._own_tables, settings, strict=True)
        }

    def _probed(self, part: str, parameter: str, value: float) -> Vehicle:
        """Read the vehicle with that parameter given, which users' own components may lack."""
        try:
            changes = {f"{table}.{part}.{parameter}": value for table in self._own_tables}
            return changed_vehicle(self._setup.vehicle, changes)
        except InputError:
            raise Refusal(
                f"this trial needs the {part}'s component to have a parameter '{parameter}'; add it",
                ("trial",),
            ) from None

    def _rods(self, model: Model) -> list[Adjuster]:
        probed, states, rods = self._probed("idler", "elongation", _PROBE), model.elements.states, []
        for side in probed.tracks:
            assert side.tensioner is not None
            spec, row = (
                probed.assembly.elements[side.tensioner].spec,
                slice(side.tensioner, side.tensioner + 1),
            )
            assert isinstance(spec, TensionerSpec)
            if not spec.elongation:
                raise Refusal(
                    "this trial needs the idler's elongation to be that of its tensioner", ("trial",)
                )
            scale = spec.elongation / _PROBE
            limit = min(spec.adjustment / abs(scale), 2 * side.design.link.pitch)
            rods.append(Adjuster(states["setting"][row], scale, limit, states["force_integral"][row]))
        return rods


class Tension(_Ramped):
    """Lengthen the tensioner's rod: track tension against elongation, and the elongation for a wanted tension."""

    setting, part, unit, shown_unit = "elongation", "idler", "m", ("mm", 1e-3)

    # the first elongation; default: where a track has at most 0.6 of the wanted tension
    ramp_from: Annotated[float, quantity("m")] | None = None
    # the last; default: where it has 1.6 of it, or the adjustment ends
    ramp_to: Annotated[float, quantity("m")] | None = None
    # of the rod; default: 0.03 pitches a second
    ramp_rate: Annotated[float, quantity("m/s", above=0, most=1)] | None = None

    def fit_to(self, setup: Setup) -> Setup:
        if any(side.tensioner is None for side in setup.vehicle.tracks):
            raise Refusal("this vehicle has no idler with a tensioner; use the trial preload", ("trial",))
        return super().fit_to(setup)

    def _adjusters(self, model: Model) -> list[Adjuster]:
        return self._rods(model)

    def _usual_rate(self, model: Model) -> float:
        return _ROD_SPEED * model.vehicle.tracks[0].design.link.pitch


class Preload(_Ramped):
    """Draw the links' joints together: track tension against preload, and the preload for a wanted tension."""

    setting, part, unit, shown_unit = "preload", "link", "N", ("kN", 1e3)

    # the first preload; default: where a track has at most 0.6 of the wanted tension
    ramp_from: Annotated[float, quantity("N")] | None = None
    ramp_to: Annotated[float, quantity("N")] | None = None  # the last; default: where it has 1.6 of it
    # of the preload; default: what shortens the loop as fast as `tension` does
    ramp_rate: Annotated[float, quantity("N/s", above=0)] | None = None

    def fit_to(self, setup: Setup) -> Setup:
        if len({side.tensioner is None for side in setup.vehicle.tracks}) > 1:
            raise Refusal("this trial needs a tensioner in all tracks or in none", ("trial",))
        return super().fit_to(setup)

    def _adjusters(self, model: Model) -> list[Adjuster]:
        self._probed("link", "preload", 0.0)
        adjusters = []
        for track in model.running_gear.track_units:
            link, loop = track.design.link, track.loop
            stiffness = link.joint.stiffness[0]
            limit = _MOST_TAKE_UP * link.pitch / len(link.chords) * stiffness
            repeats = loop.joint_count // len(loop.impulses)
            adjusters.append(Adjuster(loop.state["take_up"], 1 / stiffness, limit, loop.impulses, repeats))
        return adjusters

    def _usual_rate(self, model: Model) -> float:
        """Give the rate of preload that shortens the loop as fast as the rod would."""
        track = model.running_gear.track_units[0]
        link = track.design.link
        return float(2 * _ROD_SPEED * link.pitch * link.joint.stiffness[0] / track.loop.joint_count)

    def _fix(self, model: Model) -> Changes:
        """Fix the tensioners' rods.

        Rods stay where the initialisation has put them. Left free, they would undo the preload in a new run.
        """
        if model.vehicle.tracks[0].tensioner is None:
            return {}
        return {
            f"{table}.idler.elongation": f"{rod.setting:.7g} m"
            for table, rod in zip(self._own_tables, self._rods(model), strict=True)
        }


def _as_in_a_new_run(vehicle: Vehicle) -> Vehicle:
    """Rebuild the setup as a new run with the found settings would have it.

    Springs whose load is left open are sized by `tension`, which a new run lacks. Settling still seeks it.
    """
    if vehicle.auto_stations:  # These go by the tension that the tracks have, however it is set.
        return vehicle
    bare, sides = changed_vehicle(vehicle, {}), []
    for side, given in zip(bare.tracks, vehicle.tracks, strict=True):
        tables = copy.copy(side.tables)
        tables.spec = tables.spec.model_copy(update={"tension": given.tables.spec.tension})
        sides.append(replace(side, tables=tables))
    return replace(bare, tracks=sides)
