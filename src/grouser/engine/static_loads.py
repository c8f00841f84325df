"""Finding the values of `static_load = "auto"`, with which a vehicle stands as it is drawn.

The vehicle settles on a level floor, each load is corrected for what its station is off, and it is read and settled
again. Its springs' own stiffness gives the correction, and Anderson's method learns what that leaves out: the tires,
the tracks' pull and the rigid hull. So it needs to know nothing of a component but that it has this parameter.
"""

import json
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from grouser.contact.ground import Ground
from grouser.engine.initialisation import prepare
from grouser.engine.model import Model
from grouser.engine.settings import Settings
from grouser.files.cautions import muted, warn
from grouser.files.documents import Source
from grouser.files.errors import InputError
from grouser.ground.layout import lay_out
from grouser.multibody.element_spec import (
    ElementSpec,
    FrictionSpec,
    GasSpec,
    PythonSpec,
    SpringSpec,
    TableSpec,
)
from grouser.multibody.packing import PackedTree
from grouser.numerics.structs import Array
from grouser.vehicle.assembling.parameters import STATIC_LOAD
from grouser.vehicle.assembling.stations import AutoStation, StationLoads
from grouser.vehicle.footprint import footprint_of
from grouser.vehicle.vehicle import Vehicle

_MOST_SETTLINGS = 16
_MEMORY = 4  # earlier settlings that Anderson's method draws on
# These are in radii of the smallest wheel that the vehicle stands on.
_TOLERANCE = 0.002  # by which a station may be off
_NOTABLE_MISS = 0.01
_NUDGE = 0.01  # of a load, to see what it does to its springs
_WIDEST_STEP = 2.0  # the factor by which a load may change from one settling to the next
_LEAST_LOAD = 0.1  # of the first guess, for a support; default rates go by the load, and must not vanish
_MOST_BIAS = 0.9  # of the load
_DIGITS = 4  # so that another machine's rounding gives the same vehicle
_KEPT_RESULTS = 32

Found = tuple[StationLoads, str]  # and a warning, which is empty if the vehicle stands as drawn

# A world builds many models of one vehicle, and a search reads the same vehicle for each attempt.
_vehicles: WeakKeyDictionary[Vehicle, dict[str, tuple[Vehicle, str]]] = WeakKeyDictionary()
_results: OrderedDict[str, Found] = OrderedDict()


def with_found_loads(vehicle: Vehicle, ground: Ground, settings: Settings) -> Vehicle:
    """Give the vehicle with the loads for this gravity and track model. The ground's shape and soil do not count."""
    own = {"tracks": settings.tracks, "joint_filter": settings.filters_joints}
    conditions = json.dumps([own, ground.surface_gravity, ground.effects.model_dump()])
    known = _vehicles.setdefault(vehicle, {})
    if conditions not in known:
        key = conditions + _description(vehicle)
        with muted():
            if key not in _results:
                floor = Ground(
                    lay_out(Source("a level floor", {"kind": "flat"}), footprint_of(vehicle)).shape,
                    Settings().friction,
                    0.0,
                    surface_gravity=ground.surface_gravity,
                    effects=ground.effects,
                )
                _results[key] = _Search(vehicle, floor, Settings.model_construct(None, **own)).run()
            loads, warning = _results[key]
            known[conditions] = vehicle.with_loads(loads), warning
        if len(_results) > _KEPT_RESULTS:
            _results.popitem(last=False)
    found, warning = known[conditions]
    if warning:
        warn(warning)
    return found


def _description(vehicle: Vehicle) -> str:
    """Describe all that the loads depend on. A user's force law may be defined anew under its name."""
    files = [path for source in vehicle.sources() for path in source.files.values() if path.is_file()]
    has_own_law = any(isinstance(element.spec, PythonSpec) for element in vehicle.assembly.elements)
    stamps = [(str(path), path.stat().st_mtime_ns) for path in files]
    return json.dumps([vehicle.self_contained(), stamps, has_own_law and id(vehicle)], default=str)


class _Search:
    """The unknowns are the stations' parameters, end to end. The misses are those of their gauge points."""

    def __init__(self, vehicle: Vehicle, floor: Ground, settings: Settings) -> None:
        self._vehicle, self._floor, self._settings = vehicle, floor, settings
        self._stations = stations = vehicle.auto_stations
        self._unknowns = [(station, name) for station in stations for name in station.loads]
        self._guess = np.array([station.loads[name] for station, name in self._unknowns])
        self._is_load = np.array([name == STATIC_LOAD for _, name in self._unknowns])
        # The row of each unknown's own static load, which comes before its bias
        self._load_rows = np.maximum.accumulate(np.arange(len(self._guess)) * self._is_load)

        wheels = {wheel.tire.body: wheel.tire.spec.radius for wheel in vehicle.wheels}
        wheels |= {
            w.body: w.radius for t in vehicle.tracks for w in t.design.wheels if w.role == "road wheel"
        }
        self._size = min(wheels.values())
        self._points = [(s, weights) for s in stations for weights in _gauge_points(s, vehicle)]
        weights = np.array([weights for _, weights in self._points])
        self._weights, self._drawn = weights, weights @ [body.centre for body in vehicle.assembly.bodies]
        # A body can be levelled if all that it stands on is automatic.
        carriers = {w.body: t.design.carrier for t in vehicle.tracks for w in t.design.wheels}
        carriers |= {wheel.tire.body: wheel.carrier for wheel in vehicle.wheels}
        by_hand = {carriers[body] for body in wheels if not weights[:, body].any()}
        self._is_levelled = np.array([s.is_support and s.mount not in by_hand for s, _ in self._points])
        self._least = _LEAST_LOAD * self._guess * [station.is_support for station, _ in self._unknowns]
        first_rows = {
            station: row for row, (station, name) in enumerate(self._unknowns) if name == STATIC_LOAD
        }
        self._rows_of_points = [first_rows[station] for station, _ in self._points]

    def run(self) -> Found:
        values, tried, steps = self._guess, list[Array](), list[Array]()
        best, best_misses, least_miss = values, np.zeros(len(self._points)), np.inf
        was_spent = np.zeros(len(self._points), bool)
        for count in range(_MOST_SETTLINGS):
            try:
                tree = self._settled(values)
            except InputError:
                if not tried or count == _MOST_SETTLINGS - 1:
                    raise
                values = self._rounded((values + tried[-1]) / 2)  # The step may have gone too far.
                continue
            # A wheel that hangs too low on the least load is left so, and the others are judged without it.
            is_spent = (values < 1.01 * self._least)[self._rows_of_points] & (
                self._misses(tree, was_spent) < 0
            )
            if (is_spent != was_spent).any():
                tried, steps, was_spent = [], [], is_spent
            misses = self._misses(tree, is_spent)
            if (miss := np.abs(misses * ~is_spent).max()) < least_miss:
                best, best_misses, least_miss = values, misses, miss
            if miss < _TOLERANCE * self._size:
                break
            step = -np.linalg.lstsq(self._influence(values), misses, rcond=1e-9)[0]
            tried.append(values)
            steps.append(np.where(self._is_load & (values < 1.01 * self._least), step.clip(0), step))
            values = self._rounded(self._bounded(values, self._mixed(tried[-_MEMORY:], steps[-_MEMORY:])))
            if np.array_equal(values, tried[-1]):
                break
        return self._loads(best), self._warning(best_misses)

    def _loads(self, values: Array) -> StationLoads:
        loads: dict[str, dict[str, float]] = {}
        for (station, name), value in zip(self._unknowns, values.tolist(), strict=True):
            loads.setdefault(station.prefix, {})[name] = value
        return loads

    def _settled(self, values: Array) -> PackedTree:
        """Dry friction is left out of the stations. It would hold them off the place that they shake down to."""
        vehicle = self._vehicle.with_loads(self._loads(values))
        elements = vehicle.assembly.elements
        for row in (row for station in vehicle.auto_stations for row in station.elements):
            if isinstance(spec := elements[row].spec, FrictionSpec):
                elements[row] = replace(elements[row], spec=spec.model_copy(update={"limit": 0.0}))
        model = Model(vehicle, self._floor, self._settings)
        if stop := prepare(model).stop:
            problem = (
                f"no loads can be found, since the vehicle does not stand on a level floor: {stop.reason}"
            )
            raise self._stations[0].blame(
                (STATIC_LOAD,), f"{problem}; give a number, and look at its drawing"
            )
        return model.tree

    def _misses(self, tree: PackedTree, is_spent: Array) -> Array:
        """Give each gauge point's height over where it should be on its mount, in m.

        Tires give unevenly, so with every wheel just where it is drawn the hull would lean. The wheels of bodies that
        can be levelled therefore make up for that, and only their mean height is as drawn.
        """
        places = self._weights @ tree.motions["position"]
        lifts, sags = np.zeros((2, len(places)))
        for row, (station, _) in enumerate(self._points):
            mount, drawn = station.mount, self._drawn[row]
            home = tree.locate(mount, drawn)
            lifts[row], sags[row] = (places[row] - home) @ tree.rotation(mount)[:, 2], drawn[2] - home[2]
        misses, levelled = lifts.copy(), self._is_levelled & ~is_spent
        for mount in {station.mount for station, _ in self._points}:
            rows = levelled & [station.mount == mount for station, _ in self._points]
            if rows.any():
                plane = np.column_stack([np.ones(rows.sum()), self._drawn[rows, :2]])
                misses[rows] += sags[rows] - plane @ np.linalg.lstsq(plane, lifts[rows], rcond=1e-6)[0]
                misses[rows] += lifts[levelled].mean() - sags[levelled].mean()
        return misses

    def _influence(self, values: Array) -> Array:
        """Give the rise of each gauge point for a newton more of each unknown, against its station's springs alone."""
        plain = self._vehicle.with_loads(self._loads(values))
        tree, nudges = PackedTree(plain.assembly.bodies), _NUDGE * values[self._load_rows]
        rises = np.array([_rise(tree, station, weights) for station, weights in self._points])
        influence = np.zeros((len(rises), len(self._guess)))
        for is_nudged in (self._is_load, ~self._is_load):
            if not is_nudged.any():
                continue
            nudged = self._vehicle.with_loads(self._loads(values + nudges * is_nudged))
            for column in np.flatnonzero(is_nudged):
                station, name = self._unknowns[column]
                travels = _give(tree, plain, nudged, station.elements) / nudges[column]
                rows = [own is station for own, _ in self._points]
                influence[rows, column] = rises[rows] @ travels
                if name == STATIC_LOAD and np.abs(influence[:, column]).max() * values[column] < 1e-9:
                    problem = "this sets no spring's force at rest here, so it cannot be found"
                    raise station.blame(
                        (name,), f"{problem}; remove the preload that is given, or give a number"
                    )
        return influence

    def _mixed(self, tried: Sequence[Array], steps: Sequence[Array]) -> Array:
        """Mix the last tries so that their steps cancel as far as they can (Anderson, 1965)."""
        scale = self._guess[self._load_rows]
        changes, moves = np.diff(steps, axis=0).T, np.diff(tried, axis=0).T
        shares = np.linalg.lstsq(changes / scale[:, None], steps[-1] / scale, rcond=1e-3)[0]
        return np.asarray(tried[-1] + steps[-1] - (moves + changes) @ shares)

    def _bounded(self, before: Array, values: Array) -> Array:
        loads = np.clip(values, np.maximum(before / _WIDEST_STEP, self._least), before * _WIDEST_STEP)
        most_bias = _MOST_BIAS * loads[self._load_rows]
        return np.where(self._is_load, loads, np.clip(values, -most_bias, most_bias))

    def _rounded(self, values: Array) -> Array:
        unit = 10 ** (np.floor(np.log10(values[self._load_rows])) + 1 - _DIGITS)
        return np.asarray(np.round(np.round(values / unit) * unit, 9) + 0.0)

    def _warning(self, misses: Array) -> str:
        worst = int(np.abs(misses).argmax())
        if abs(misses[worst]) < _NOTABLE_MISS * self._size:
            return ""
        return (
            f'static_load = "auto" found no loads with which the vehicle stands as drawn: '
            f"{self._points[worst][0].name} stays {1000 * abs(misses[worst]):.2g} mm too "
            f"{'high' if misses[worst] > 0 else 'low'} on its mount. Check that all wheels are drawn on one ground, "
            "that the centre of gravity lies well between them, and any loads that are given by hand."
        )


def _gauge_points(station: AutoStation, vehicle: Vehicle) -> list[Array]:
    """Give the points by which a station's height is judged, each as weights on the centres of the bodies.

    These are each wheel of an axle, the middle of a suspension's wheels, or the centre of gravity of anything else.
    """
    bodies = vehicle.assembly.bodies
    each = np.eye(len(bodies))
    if station.kind == "axle":
        return [each[w.tire.body] for w in vehicle.wheels if w.tire.name.startswith(station.prefix)]
    if wheels := [w.body for t in vehicle.tracks for w in t.design.wheels if w.body in station.bodies]:
        return [each[wheels].mean(axis=0)]
    if not station.bodies:
        raise station.blame(
            (STATIC_LOAD,), "this component has no body that could stand as drawn; give a number"
        )
    return [np.average(each[station.bodies], axis=0, weights=[bodies[body].mass for body in station.bodies])]


def _rise(tree: PackedTree, station: AutoStation, weights: Array) -> Array:
    """Give a gauge point's rise on its mount, for a unit travel of each degree of freedom."""
    rise = np.zeros(len(tree.dofs))
    for body in np.flatnonzero(weights).tolist():
        place = tree.motions["position"][body]
        rise += (
            weights[body] * (tree.gradients(body, place)[0] - tree.gradients(station.mount, place)[0])[:, 2]
        )
    return rise


def _give(tree: PackedTree, plain: Vehicle, nudged: Vehicle, rows: range) -> Array:
    """Give the travel of each degree of freedom by which these force elements take up their change of force."""
    stiffness, force = np.zeros((len(tree.dofs),) * 2), np.zeros(len(tree.dofs))
    for row in rows:
        element = plain.assembly.elements[row]
        (before, rate), gradient = _at_rest(element.spec), element.gradient(tree)
        stiffness += rate * np.outer(gradient, gradient)
        force += (_at_rest(nudged.assembly.elements[row].spec)[0] - before) * gradient
    moved = np.flatnonzero(np.diag(stiffness) > 1e-12 * stiffness.max())
    travels = np.zeros(len(force))
    travels[moved] = np.linalg.lstsq(stiffness[np.ix_(moved, moved)], force[moved], rcond=1e-9)[0]
    return travels


def _at_rest(spec: ElementSpec) -> tuple[float, float]:
    """Give a force element's force and stiffness at no travel."""
    if isinstance(spec, SpringSpec):
        return spec.preload, spec.stiffness
    if isinstance(spec, GasSpec):
        return spec.preload, spec.exponent * spec.preload / spec.length
    if isinstance(spec, TableSpec) and spec.against == "travel":
        travels, forces = spec.table.points.T
        return -spec.table.at(0.0), float(np.interp(0.0, travels, np.gradient(forces, travels)))
    return 0.0, spec.max_stiffness if isinstance(spec, PythonSpec) else 0.0
