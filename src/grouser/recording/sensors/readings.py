"""Each sensor's last sample, as arrays with an entry for each vehicle."""

from collections.abc import Callable

import numpy as np

from grouser.engine.model import Model
from grouser.engine.sensors.packing import PackedSensor
from grouser.ground.earth import Earth
from grouser.numerics.structs import Array
from grouser.recording.hull_state import quaternions
from grouser.recording.sensors.sensed import SensedVehicles
from grouser.vehicle.assembling.sensor_spec import GnssSpec, HeightScanSpec, ImuSpec, LidarSpec, OdometrySpec


def read_sensors(vehicles: SensedVehicles, rows: Array) -> dict[str, dict[str, Array]]:
    sensors = vehicles.model.sensors
    return (
        {name: _read(vehicles, sensor, rows) for name, sensor in sensors.by_name.items()} if sensors else {}
    )


def _read(vehicles: SensedVehicles, sensor: PackedSensor, rows: Array) -> dict[str, Array]:
    def field(name: str) -> Array:
        return np.asarray(vehicles.field(sensor.state, name)[rows])

    spec, reading = sensor.mounted.spec, {"time": vehicles.field(sensor.sample, "time")[rows]}
    if isinstance(spec, OdometrySpec):
        names = ("x", "y", "yaw", "speed", "lateral_speed", "yaw_rate")
        columns = np.hstack([field("pose"), field("twist")]).T.copy()
        return reading | dict(zip(names, columns, strict=True)) | {"travel": field("travel")[:, :2].copy()}
    if isinstance(spec, GnssSpec):
        return reading | _fix(vehicles.model, spec, field)
    rotations = field("attitude").transpose(0, 2, 1)
    reading["orientation"] = quaternions(rotations)
    if isinstance(spec, ImuSpec):
        return reading | {name: field(name) for name in ("acceleration", "angular_velocity")}
    reading["position"] = field("position")
    values = vehicles.view(sensor.values, "value")[rows].reshape(len(rows), *spec.shape)
    if isinstance(spec, HeightScanSpec):
        return reading | {"heights": values}
    assert isinstance(spec, LidarSpec)
    returns = np.where(np.isfinite(values), values, np.nan)
    return reading | {
        "ranges": values,
        "points": returns[..., None] * spec.directions.reshape(*spec.shape, 3),
    }


def _fix(model: Model, spec: GnssSpec, field: Callable[[str], Array]) -> dict[str, Array]:
    positions, (x, y, up) = field("position"), field("velocity").T
    earth, places = earth_for(model, spec), model.ground.on_terrain(positions)
    bearing = earth.bearings(places, np.zeros(len(places)))  # of the start frame's x
    east, north = x * np.sin(bearing) - y * np.cos(bearing), x * np.cos(bearing) + y * np.sin(bearing)
    return geodetic(model, spec, positions) | {
        "velocity": np.column_stack([east, north, up]),
        "position": positions,
    }


def earth_for(model: Model, spec: GnssSpec) -> Earth:
    assert model.sensors
    return model.sensors.earth or Earth(spec.origin or (0.0, 0.0))


def geodetic(model: Model, spec: GnssSpec, positions: Array) -> dict[str, Array]:
    """Turn (n, 3) positions of the start frame into latitude, longitude and height."""
    assert model.sensors
    earth = earth_for(model, spec)
    # A grade tilts a terrain, which keeps its own places. Any other ground is placed by its level frame.
    places = model.ground.on_terrain(positions) if model.sensors.earth else positions[:, :2]
    longitude, latitude = earth.to_degrees(places).T.copy()
    return {"latitude": latitude, "longitude": longitude, "height": positions[:, 2] + model.sensors.datum}
