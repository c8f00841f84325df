"""Measuring the ground pressure under a band, whose forces are spread over the pads that links would have."""

import math

from grouser.numerics.compiling import inline, kernel
from grouser.numerics.spans import fetch
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.values import Vec
from grouser.numerics.vectors import dot, into
from grouser.running_gear.band.tables import Band
from grouser.running_gear.track.pressure import FIRM, Stations, pad_pressure

_CENTROID = 3 / 8  # of half a tire's contact, under a parabola of pressure, over that half's length


class StationSoil(State, name="soils"):
    row: int


class BandPressureGauge(Constants, name="pressure_gauge"):
    band: Band
    stations: Stations
    soils: Rows[StationSoil]  # one for each station


@kernel
def step_pressure_gauge(gauge: BandPressureGauge, step: float) -> None:
    """Do nothing, since the gauge is read only at each refresh."""


@kernel
def read_band_pressures(gauge: BandPressureGauge, horizon: float) -> None:
    band, stations = gauge.band, gauge.stations
    for row in range(len(stations.rows)):  # each holds a load in N until the last loop
        stations.rows[row].pressure, gauge.soils[row].row = 0.0, FIRM
    forward = into(band.state.axes, band.motions[band.carrier].rotation.x) * (1.0 / stations.spacing)
    origin = (band.offset.x - stations.first) / stations.spacing
    if not band.state.soft_steps:
        fetch(band.firm_tables)
    for index in range(0 if band.state.soft_steps else band.low_count):
        wheel = band.wheel_states[index]
        for row in range(2 * index, 2 * index + 2):
            touch = band.touches[row]
            if touch.load > 0.0:
                radius = band.wheels[index].radius
                place = origin + dot(wheel.centre - touch.normal * (radius - touch.depth), forward)
                lean = 0.0 if touch.is_on_edge else touch.lean * touch.normal.z
                half_load = 0.5 * touch.load * math.sqrt(1.0 + lean * lean)
                aside = _CENTROID * math.sqrt(2.0 * radius * max(touch.depth, 0.0)) / stations.spacing
                _spread(gauge, place - aside, half_load, FIRM)
                _spread(gauge, place + aside, half_load, FIRM)
        if wheel.bend > 0.0:
            _spread(gauge, origin + dot(wheel.bend_at, forward), max(wheel.tension, 0.0) * wheel.bend, FIRM)
    if band.soil_law:
        for sample in band.samples:
            if sample.is_in_soil and sample.load > 0.0:
                point = Vec(sample.x, 0.0, sample.under_z)
                _spread(gauge, origin + dot(point, forward), sample.load, sample.soil)
    for row in range(len(stations.rows)):
        station = stations.rows[row]
        if station.pressure > 0.0:
            station.pressure = pad_pressure(stations, station.pressure, gauge.soils[row].row)


@inline
def _spread(gauge: BandPressureGauge, place: float, load: float, soil: int) -> None:
    """Add a force to the pads that are centred on the stations near `place`, which counts stations.

    On firm ground the pins pass a force on by the lever rule, up to a pitch away. Soil gives its force over half a
    pitch, and a pad takes the part of that which it covers.
    """
    rows = gauge.stations.rows
    if 1.0 <= place < len(rows) - 2.0:
        row = int(place)
        past = place - row
        if soil == FIRM:
            behind, ahead = 0.5 - 0.5 * past, 0.5 * past
        else:
            behind, ahead = max(0.5 - past, 0.0), max(past - 0.5, 0.0)
        rows[row - 1].pressure += load * behind
        rows[row].pressure += load * (1.0 - ahead)
        rows[row + 1].pressure += load * (1.0 - behind)
        rows[row + 2].pressure += load * ahead
        gauge.soils[row - 1].row = gauge.soils[row].row = soil
        gauge.soils[row + 1].row = gauge.soils[row + 2].row = soil
