"""The sensors that a vehicle's file mounts on its bodies."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ValidationInfo, model_validator

from grouser.files.errors import Refusal
from grouser.files.specs import Angle, Factor, Point, Size, Spec, entries, one_of, quantity, whole
from grouser.numerics.structs import Array

MOST_SENSORS = 32
MOST_RAYS = 1 << 18  # of one scan, which is 128 by 2,048

FARTHEST = 500.0  # m that a scan reaches
_ROUNDING = 1e-9

Rate = Annotated[float, quantity("Hz", least=0.001, most=10_000)]
Deviation = Annotated[float, quantity("m", least=0)]
Acceleration = Annotated[float, quantity("m/s2")]
AccelerationDeviation = Annotated[float, quantity("m/s2", least=0)]
Spin = Annotated[float, quantity("rad/s")]
SpinDeviation = Annotated[float, quantity("rad/s", least=0)]
Seed = Annotated[int, whole(0, 2**32 - 1)]


def _check_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise Refusal("give the lower value first")
    return ends


Orientation = Annotated[tuple[Angle, Angle, Angle], entries("roll", "pitch", "yaw")]
Sector = Annotated[tuple[Angle, Angle], entries("from", "to"), AfterValidator(_check_order)]
Reach = Annotated[float, quantity("m", least=-FARTHEST, most=FARTHEST)]
Extent = Annotated[tuple[Reach, Reach], entries("from", "to"), AfterValidator(_check_order)]


class ImuSpec(Spec):
    kind: Literal["imu"]  # it may be left out if it is the table's name
    body: str = "hull"  # that carries it
    at: Point | None = None  # as the vehicle is drawn; default: the body's centre of gravity
    orientation: Orientation = (0.0, 0.0, 0.0)  # turns about the drawing's x, then its y, then its z
    rate: Rate = 100.0  # of its samples
    seed: Seed = 0  # of its noise
    acceleration_noise: AccelerationDeviation = 0.0  # the standard deviation of one sample, on each axis
    # added to every sample
    acceleration_bias: Annotated[tuple[Acceleration, Acceleration, Acceleration], entries("x", "y", "z")] = (
        0.0,
        0.0,
        0.0,
    )
    acceleration_drift: AccelerationDeviation = 0.0  # the standard deviation of the bias's random walk in 1 s
    angular_velocity_noise: SpinDeviation = 0.0  # the standard deviation of one sample, on each axis
    # added to every sample
    angular_velocity_bias: Annotated[tuple[Spin, Spin, Spin], entries("x", "y", "z")] = (0.0, 0.0, 0.0)
    angular_velocity_drift: SpinDeviation = 0.0  # the standard deviation of the bias's random walk in 1 s


class OdometrySpec(Spec):
    kind: Literal["odometry"]  # it may be left out if it is the table's name
    at: Point | None = None  # the point of the hull whose path it reckons; default: the centre of gravity
    rate: Rate = 50.0  # of its samples
    gauge: Size | None = None  # that it reckons a skid turn with; default: the vehicle's
    resolution: Deviation = 0.0  # a side's travel for one count of its encoder; zero is exact


class GnssSpec(Spec):
    kind: Literal["gnss"]  # it may be left out if it is the table's name
    body: str = "hull"  # that carries it
    at: Point | None = None  # of the antenna; default: the body's centre of gravity
    rate: Rate = 10.0  # of its samples
    seed: Seed = 0  # of its noise
    horizontal_noise: Deviation = 0.0  # the standard deviation of one sample, to the east and to the north
    vertical_noise: Deviation = 0.0  # the standard deviation of one sample
    velocity_noise: Annotated[float, quantity("m/s", least=0)] = 0.0  # the same, on each axis
    # in degrees, of x = y = 0 on a ground that has no place on Earth; x is then east; default: [0, 0]
    origin: Annotated[tuple[Factor, Factor], entries("latitude", "longitude")] | None = None

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if self.origin and not (abs(self.origin[0]) <= 90 and abs(self.origin[1]) <= 360):
            raise Refusal("give the latitude, from -90 to 90, and then the longitude", ("origin",))
        return self


class HeightScanSpec(Spec):
    kind: Literal["height_scan"]  # it may be left out if it is the table's name
    body: str = "hull"  # that carries it
    at: Point | None = None  # as the vehicle is drawn; default: the body's centre of gravity
    orientation: Orientation = (
        0.0,
        0.0,
        0.0,
    )  # the grid stays level, and follows the heading of this frame's x
    rate: Rate = 10.0  # of its scans
    seed: Seed = 0  # of its noise
    x: Extent = (-1.0, 1.0)  # of the grid, ahead of the sensor
    y: Extent = (-0.5, 0.5)  # of the grid, to its left
    spacing: Size = 0.1  # of the grid, which starts at the lower end of `x` and of `y`
    noise: Deviation = 0.0  # the standard deviation of one height

    @model_validator(mode="after")
    def _check_count(self) -> Self:
        if math.prod((high - low) / self.spacing + 1 for low, high in (self.x, self.y)) > MOST_RAYS:
            raise Refusal(f"a scan has at most {MOST_RAYS:,} points; widen the spacing", ("spacing",))
        return self

    @property
    def shape(self) -> tuple[int, int]:
        along, aside = (int((high - low) / self.spacing + _ROUNDING) + 1 for low, high in (self.x, self.y))
        return along, aside

    @property
    def places(self) -> Array:
        """Each point of the grid as x + iy."""
        along, aside = np.indices(self.shape).reshape(2, -1) * self.spacing
        return np.asarray(self.x[0] + along + 1j * (self.y[0] + aside))


class LidarSpec(Spec):
    kind: Literal["lidar"]  # it may be left out if it is the table's name
    body: str = "hull"  # that carries it
    at: Point | None = None  # as the vehicle is drawn; default: the body's centre of gravity
    orientation: Orientation = (0.0, 0.0, 0.0)  # turns about the drawing's x, then its y, then its z
    rate: Rate = 10.0  # of its scans
    seed: Seed = 0  # of its noise
    rows: Annotated[int, whole(1, MOST_RAYS)] = 16  # of rays, from the lowest up
    columns: Annotated[int, whole(1, MOST_RAYS)] = 360  # of rays, from right to left
    # of the lowest and the highest row; a single row lies midway
    elevation: Sector = (-math.pi / 12, math.pi / 12)
    # of the first and the last column, from x towards y; a full turn leaves out its end
    azimuth: Sector = (-math.pi, math.pi)
    min_range: Deviation = 0.0  # what is nearer blocks the ray and gives no return
    max_range: Annotated[float, quantity("m", above=0, most=FARTHEST)] = 100.0  # what is further gives none
    noise: Deviation = 0.0  # the standard deviation of one range

    @model_validator(mode="after")
    def _check_rays(self) -> Self:
        if self.rows * self.columns > MOST_RAYS:
            problem = (
                f"{self.rows:,} by {self.columns:,} rays are over the {MOST_RAYS:,} of a scan; give fewer"
            )
            raise Refusal(problem, ("columns" if "columns" in self.model_fields_set else "rows",))
        if np.abs(self.elevation).max() > math.pi / 2 + 1e-3:
            raise Refusal('give angles from "-90 deg" to "90 deg"', ("elevation",))
        if self.azimuth[1] - self.azimuth[0] > 2 * math.pi + 1e-3:
            raise Refusal("this spans over a full turn; give 360 deg at most", ("azimuth",))
        if self.min_range >= self.max_range:
            raise Refusal(f"give less than max_range, which is {self.max_range:g} m", ("min_range",))
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def elevations(self) -> Array:
        return _spread(self.elevation, self.rows)

    @property
    def azimuths(self) -> Array:
        return _spread(self.azimuth, self.columns)

    @property
    def directions(self) -> Array:
        """The (rays, 3) unit vectors in the sensor's axes, row by row."""
        up, around = self.elevations[:, None], self.azimuths
        parts = np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
        return np.stack(parts, axis=-1).reshape(-1, 3)


def _spread(sector: tuple[float, float], count: int) -> Array:
    if count == 1:
        return np.array([np.mean(sector)])
    return np.linspace(*sector, count, endpoint=sector[1] - sector[0] < 2 * math.pi - 1e-3)


SensorSpec = ImuSpec | OdometrySpec | GnssSpec | HeightScanSpec | LidarSpec
KINDS: dict[str, type[Spec]] = {
    "imu": ImuSpec,
    "odometry": OdometrySpec,
    "gnss": GnssSpec,
    "height_scan": HeightScanSpec,
    "lidar": LidarSpec,
}
_read_by_kind = one_of("kind", KINDS)


def _read_sensor(value: Any, info: ValidationInfo) -> Spec:
    return _read_by_kind(value, info.context)  # type: ignore[arg-type]


def with_kinds(tables: Any) -> Any:
    """Let a sensor that is named after a kind be of that kind, unless it says otherwise."""
    if not isinstance(tables, dict):
        return tables
    return {
        name: {"kind": name} | table if name in KINDS and isinstance(table, dict) else table
        for name, table in tables.items()
    }


AnySensor = Annotated[Spec, BeforeValidator(_read_sensor)]
