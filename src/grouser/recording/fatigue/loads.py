"""The loads of a vehicle whose cycles are counted."""

from collections.abc import Iterator

from grouser.engine.model import Model
from grouser.multibody import elements
from grouser.numerics.structs import Array
from grouser.recording.driveline_channels import unsmoothed_loads
from grouser.recording.fatigue.counter import CountedPart, LoadTerm, StateField
from grouser.running_gear.band.packing import PackedBand


def counted_parts(model: Model) -> list[CountedPart]:
    return [*_tracks(model), *_tires(model), *_springs(model), *_shafts(model), *_driveline(model)]


def _each_row(view: Array) -> list[StateField]:
    return [StateField(view, row) for row in range(len(view))]


def _tracks(model: Model) -> Iterator[CountedPart]:
    for track in model.running_gear.tracks:
        name, wheels = track.design.name, track.design.wheels
        if isinstance(track, PackedBand):
            yield CountedPart("track_tension", name, _each_row(track.state["tension_integral"]))
        else:
            if track.design.sprocket.teeth:
                yield from _pins(name, _each_row(track.pins["force_integral"]), len(track.links))
            yield CountedPart("link_tension", name, _each_row(track.joints["tension_integral"]))
        order = track.band.wheels if isinstance(track, PackedBand) else wheels
        for wheel in wheels[1:]:  # The first is the sprocket.
            source = StateField(track.wheel_states["load_integral"], order.index(wheel))
            yield CountedPart("wheel_load", wheel.name, [source])


def _pins(track: str, pins: list[StateField], links: int) -> Iterator[CountedPart]:
    """The teeth may drive on one of a link's two pins alone, so those are not averaged with each other."""
    if len(pins) == links:
        yield CountedPart("pin_force", track, pins)
    else:
        yield CountedPart("pin_force", f"{track}.front", pins[:links])
        yield CountedPart("pin_force", f"{track}.rear", pins[links:])


def _tires(model: Model) -> Iterator[CountedPart]:
    for tire in model.running_gear.tires:
        yield CountedPart("wheel_load", tire.design.name, _each_row(tire.state["load_integral"]))


def _springs(model: Model) -> Iterator[CountedPart]:
    """Only the elastic part of an element's force strains its spring. A plain damper has no stiffness."""
    constants, view = model.elements.constants, model.elements.states["elastic_integral"]
    for row, element in enumerate(model.elements.elements):
        law, effort = constants["law"][row], "torque" if element.is_angular else "force"
        if law == elements.TENSIONER:
            yield CountedPart(f"tensioner_{effort}", element.name, [StateField(view, row)])
        elif law == elements.TRAVEL_TABLE or (law == elements.SPRING and constants["stiffness"][row]):
            yield CountedPart(f"spring_{effort}", element.name, [StateField(view, row)])


def _shafts(model: Model) -> Iterator[CountedPart]:
    """The shaft of a sprocket or a wheel bears its share of the drive's torque, and that of any differential lock."""
    gear, torques = model.running_gear, model.drive.ports["torque_integral"]
    locks = gear.axle_controls.lock_torques if gear.axle_controls else []
    for port in gear.ports.all:
        terms = [
            LoadTerm(StateField(torques, row), connection.terms[port.body], is_integral=True)
            for row, connection in enumerate(gear.connections)
            if port.body in connection.terms
        ]
        terms += [
            LoadTerm(StateField(view, 0), shares[port.body], is_integral=False)
            for shares, view in locks
            if port.body in shares
        ]
        if terms:
            yield CountedPart("shaft_torque", port.name, terms=terms)


def _driveline(model: Model) -> Iterator[CountedPart]:
    for reading in unsmoothed_loads(model.driveline) if model.driveline else ():
        if reading.unit == "N m":
            term = LoadTerm(StateField(reading.table[reading.field], reading.row), 1.0, is_integral=False)
            yield CountedPart("driveline_torque", reading.owner, terms=[term])
