"""The preview driver fitted to a vehicle and a route: its settings, its channels, and when it has lost the route."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import StrictBool

from grouser.contact.ground import Ground
from grouser.control.anticipation import Anticipation, Learnt
from grouser.control.preview_driver import (
    MEMORY_PERIOD,
    PortLever,
    PreviewDriver,
    PreviewState,
    refresh_preview_driver,
    step_preview_driver,
)
from grouser.control.turning import turning_gauge
from grouser.engine.model import Model
from grouser.engine.stops import Stop
from grouser.files.specs import Size, Spec, quantity
from grouser.ground.routes.line import Line
from grouser.numerics.channels import Channel, Formula, Tap
from grouser.numerics.curves import Knot, pack_curve
from grouser.numerics.structs import Array, Number, Table
from grouser.running_gear.axles.steering import Steering
from grouser.vehicle.footprint import footprint_of

_PREVIEW_TIME = 1.0  # s, at the usual delay
_DELAY = 0.1  # s
_PREVIEW_FOR_DELAY = 3.0  # s more of preview for each second more of delay
_TRIM = 0.15  # over the preview time
_YAW_FEEDBACK = 0.5  # with 1, the skidding tracks of the sample carrier start to hunt
_FEEDBACK_GROWTH = 8.0  # times the tracks' understeer; at speed their yaw is damped, and bears more feedback
_URGING = 8.0  # without it, levers cross their free travel so late that a vehicle weaves at speed
_PLAY = 0.005  # a lever that is always half pulled would slip its clutch, and cost a quarter of the top speed
_ARTICULATED = 1.5  # times the preview, for a frame that must swing both of its halves round
_TELLING_TURN = 0.1  # g; in a gentler turn, understeer cannot be told from a steady pull
_BRISK_STEERING = 0.08  # 1/m of curvature a second; wheels that turn more slowly get a longer preview
_EASING = 0.9  # of the preview time
_LEEWAY = 2.0  # lengths of the vehicle
_RUN_OUT = 1000.0  # m of line beyond the route's end, for the driver to look at
_WATCHED = 5.0  # s over which it must make headway along the route ...
_WATCHED_LENGTHS = 4.0  # ... or for longer, until it should have gone this many of its lengths
_LEAST_HEADWAY = 0.05  # of the distance that it was told to go


class PreviewDriverSpec(Spec):
    # the preview distance over the speed; shorter cuts corners less, and may weave; default: 1 s, or 1.5 s if
    # articulated, or more with slow steering, plus 3 times any delay beyond 0.1 s
    preview_time: Annotated[float, quantity("s", least=0.05, most=15)] | None = None
    # that distance at low speed; default: half the vehicle's length; with steered wheels its length (1.5 if
    # articulated) or its tightest radius
    least_preview: Size | None = None
    delay: Annotated[float, quantity("s", least=0, most=3)] = _DELAY  # the reaction time
    # a fixed speed difference over offset, for skid steering; an unstable one gets a warning
    gain: Annotated[float, quantity("1/s", above=0)] | None = None
    # the rate of the integral term; 0 turns it off; default: 0.15 over the preview time
    trim: Annotated[float, quantity("1/s", least=0, most=10)] | None = None
    # the deviation at which the run ends as `off_route`; default: twice the vehicle's length
    leeway: Size | None = None
    # with steered wheels or a frame; false leaves pure pursuit, and starts straight even if the route begins in a bend
    anticipates: StrictBool = True
    # with steered wheels, the time before and after a change of curvature over which it is spread; shorter keeps
    # closer to the line and corners harder; default: 0.9 of the preview time
    easing: Annotated[float, quantity("s", least=0.05, most=15)] | None = None


def longest_stable_delay(gain: float, speed: float, gauge: float, preview_time: float) -> float:
    """Give the longest delay, in s, for a fixed gain on a straight, if the tracks answer at once and do not slip.

    The loop is G (1 + T s) exp(-s delay) / s^2 with G = gain x speed / gauge. This is its phase margin as a delay.
    """
    loop = gain * speed / gauge
    half = (loop * preview_time) ** 2 / 2
    crossover = math.sqrt(half + math.hypot(half, loop))
    return math.atan(preview_time * crossover) / crossover


class Follower:
    """The preview driver, as equipment that steers a model along a route.

    `speeds` are rows of station and speed; `is_evenly` changes them evenly in time.
    """

    def __init__(
        self,
        model: Model,
        line: Line,
        spec: PreviewDriverSpec,
        speeds: Array | None = None,
        is_evenly: bool = False,
    ) -> None:
        self._model, self._sight = model, Table(PreviewState)
        footprint = footprint_of(model.vehicle)
        self.size = max(footprint.ahead + footprint.behind, 2 * footprint.aside)
        usual = _PREVIEW_TIME * (_ARTICULATED if model.vehicle.steering == "articulated" else 1.0)
        self._slowness = _slowness(model.vehicle.steering_geometry) if spec.anticipates else 1.0
        usual *= self._slowness
        self.preview_time = spec.preview_time or usual + _PREVIEW_FOR_DELAY * max(spec.delay - _DELAY, 0)
        self.length = float(line.stations[-1])
        self.places = _as_recorded(line.places, model.ground)
        self._mark = (0.0, 0.0, 0.0)  # time, station and distance driven, when it last made headway
        stations, places = _with_run_out(line.stations, self.places, line.is_closed)
        fields = {
            "least_preview": self.size / 2,
            **self._steering(),
            **({"least_preview": spec.least_preview} if spec.least_preview else {}),
        }
        self._locks, self._learnt = fields.get("locks"), Table(Learnt)
        headings = _heading_integral(stations, places)
        # In 1/m. It is the lesser of that of the first piece and the mean over the vehicle's length.
        reaches = np.array([stations[1], self.size])
        bends = 2 * np.interp(reaches, stations, headings) / reaches**2
        self.first_curvature = float(min(bends, key=abs)) if spec.anticipates else 0.0
        self.leeway = spec.leeway or _LEEWAY * self.size
        table = Table(
            PreviewDriver,
            clock=model.clock,
            gauges=model.gauges,
            motions=model.tree.motions,
            commands=model.drive.commands,
            to_level=model.ground.to_level.T,
            x=pack_curve(np.column_stack([stations, places.real])),
            y=pack_curve(np.column_stack([stations, places.imag])),
            speeds=Table(Knot, 0) if speeds is None else pack_curve(speeds ** (1, 2 if is_evenly else 1)),
            are_speeds_squared=is_evenly,
            preview_time=self.preview_time,
            delay=spec.delay,
            # A frame that swings would feed its own swing back, and hunt at a walk.
            yaw_feedback=0.0 if model.vehicle.steering == "articulated" else _YAW_FEEDBACK,
            feedback_growth=_FEEDBACK_GROWTH * model.running_gear.understeer,
            urging=_URGING if model.driveline else 0.0,
            play=_PLAY if model.driveline and model.vehicle.steering == "skid" else 0.0,
            ports=model.drive.ports,
            port_levers=Table(
                PortLever, len(model.drive.ports), lever=model.running_gear.side_weights @ (-1, 1)
            ),
            gain=spec.gain or 0.0,
            trim_rate=_TRIM / self.preview_time if spec.trim is None else spec.trim,
            height=model.centre_height,
            anticipation=self._anticipation(spec, stations, headings),
            memory=Table(Number, math.ceil(spec.delay / MEMORY_PERIOD) + 3).named("memory"),
            sight=self._sight,
            **fields,
        )
        self.stage = {
            "step": step_preview_driver,
            "refresh": refresh_preview_driver,
            "data": table,
        }

    @property
    def station(self) -> float:
        return float(self._sight.item("station"))

    @property
    def worst_deviation(self) -> float:
        return float(self._sight.item("worst"))

    def lock_for(self, curvature: float) -> float:
        """Give the share of full lock that turns the vehicle at this curvature without slip."""
        assert self._locks is not None
        return float(np.interp(curvature, self._locks["x"], self._locks["y"]))

    def take_over(self, extra: float) -> None:
        """Go on with a steady turn at the first curvature, which takes steering for `extra` more, in 1/m."""
        model, motions = self._model, self._model.tree.motions
        self._sight["first_steering"] = model.drive.commands.item("wheel_lock")
        self._sight["yaw_rate"] = motions["spin"][0, 2]
        turn = self.first_curvature * model.drive.commands.item("speed") ** 2 / model.ground.surface_gravity
        if abs(turn) > _TELLING_TURN:
            self._learnt["understeer"] = extra / turn
        else:
            self._learnt["pull"] = extra

    def channels(self) -> Iterator[Channel]:
        sight, commands = self._sight, self._model.drive.commands
        yield Tap("route_distance", "m", "along the route, to its nearest point", view=sight["station"])
        meaning = "along the route, to its end"
        yield Formula("route_remaining", "m", meaning, compute=lambda v: self.length - v["route_distance"])
        yield Tap(
            "route_deviation", "m", "of the centre of gravity, to the route's left", view=sight["deviation"]
        )
        yield Tap("preview_offset", "m", "of the route, to the left of the point ahead", view=sight["offset"])
        yield Tap("speed_command", "m/s", "that the driver asks for", view=commands["speed"])
        if self._model.vehicle.steering == "skid":
            yield Tap("delta_v_command", "m/s", "that the driver asks for", view=sight["delta_v"])

    def fault(self) -> Stop | None:
        model, station = self._model, self.station
        x, y, _ = (model.gauges["position"] - self._sight["origin"])[0].tolist()
        where = f"after {station:.4g} m of its {self.length:.4g} m"
        if self.worst_deviation > self.leeway:
            reason = (
                f"the vehicle left the route by over {self.leeway:.3g} m {where}; "
                "lower the speed, ease the bend, or raise driver.leeway"
            )
            return Stop("off_route", model.time, "driver", reason, (x, y))
        driven = max(self._sight.item("asked"), model.gauges.item("distance"))
        time, headway, went = np.subtract((model.time, station, driven), self._mark)
        if time >= _WATCHED and went >= _WATCHED_LENGTHS * self.size:
            self._mark = (model.time, station, driven)
            if headway < _LEAST_HEADWAY * went:
                reason = f"the vehicle gained {headway:.2g} m along the route in {time:.3g} s, {where}"
                return Stop("stuck", model.time, "vehicle", reason, (x, y))
        return None

    def _anticipation(self, spec: PreviewDriverSpec, stations: Array, headings: Array) -> Table[Anticipation]:
        """A frame that bends swings both of its halves, and is left to pure pursuit, as are tracks that skid."""
        model, geometry = self._model, self._model.vehicle.steering_geometry
        if geometry.kind != "ackermann" or not spec.anticipates:
            return Table(Anticipation, headings=Table(Knot, 0), corners=Table(Knot, 0), learnt=self._learnt)
        tightest, reach = float(geometry.middle_curvature(1.0)), geometry.lever / 2
        ends = sum(np.interp(np.abs(stations[:-1] + step), stations, headings) for step in (-reach, reach))
        corners = stations[:-1][np.abs(ends - 2 * headings[:-1]) > tightest * reach**2]
        tires, gravity = [wheel.tire for wheel in model.vehicle.wheels], model.ground.surface_gravity
        stiffness = sum(tire.road_grip(tire.load, model.ground.effects).cornering_stiffness for tire in tires)
        return Table(
            Anticipation,
            headings=pack_curve(np.column_stack([stations, headings])),
            corners=Table(Knot, len(corners), x=corners),
            gravity=gravity,
            cornering=gravity * stiffness / sum(tire.load for tire in tires),
            lead=model.tree.bodies[0].centre[0] - geometry.pivot_line,
            tightest=tightest,
            easing=spec.easing or _EASING * self.preview_time,
            briskness=min(1.0, 1.5 * _DELAY / (spec.delay + 0.5 * _DELAY)) / self._slowness**2,
            learning=1.0 if spec.trim is None else spec.trim * self.preview_time / _TRIM,
            learnt=self._learnt,
        )

    def _steering(self) -> dict[str, Any]:
        model, geometry = self._model, self._model.vehicle.steering_geometry
        if geometry.kind == "skid":
            return {"turning_gauge": turning_gauge(model)}  # The trim learns the rest.
        eye, locks = geometry.pivot_line, np.linspace(-1, 1, 41)
        fields: dict[str, Any] = {}
        if geometry.frame_joint:
            # Bending the frame swings the hull the wrong way, but leaves a mean of both halves' headings as it is.
            levers = abs(geometry.lever) + abs(geometry.frame_lever)
            eye += math.copysign(geometry.lever, geometry.frame_lever)
            fields = {"frame_joint": geometry.frame_joint, "frame_share": abs(geometry.frame_lever) / levers}
        curvatures = geometry.curvature(locks, np.array([eye, 0.0]))
        return fields | {
            "eye": eye - model.tree.bodies[0].centre[0],
            "locks": pack_curve(np.column_stack([curvatures, locks])),
            "least_preview": max(
                self.size * (_ARTICULATED if geometry.frame_joint else 1.0), 1 / curvatures[-1]
            ),
        }


def _slowness(geometry: Steering) -> float:
    """Give the factor, from 1 up, on the time that steered wheels need to make up for a deviation."""
    if geometry.kind != "ackermann":
        return 1.0
    return math.sqrt(max(1.0, _BRISK_STEERING * geometry.spec.time / float(geometry.middle_curvature(1.0))))


def _heading_integral(stations: Array, places: Array) -> Array:
    """Integrate the heading along a line that starts along x. Second differences of this are mean curvatures."""
    return np.append(0.0, np.cumsum(np.unwrap(np.angle(np.diff(places))) * np.diff(stations)))


def _as_recorded(places: Array, ground: Ground) -> Array:
    """Put complex places on the terrain into the frame of the channels x and y. A grade tilts the route too."""
    assert ground.layout
    tilt = ground.to_level @ ground.layout.tilt.T
    if np.allclose(tilt, np.eye(3)):
        return places
    plan = np.column_stack([places.real, places.imag])
    heights = np.nan_to_num(ground.heights(plan))
    x, y, _ = tilt @ np.column_stack([plan, heights - heights[0]]).T
    return np.asarray(x + 1j * y)


def _with_run_out(stations: Array, places: Array, is_closed: bool) -> tuple[Array, Array]:
    """Extend the route beyond its end: a smooth ring goes on round, and any other route straight on."""
    first, last = places[1] - places[0], places[-1] - places[-2]
    if is_closed and abs(np.angle(first / last)) < math.radians(15):
        count = np.searchsorted(stations, _RUN_OUT) + 1
        stations, places = (
            np.append(stations, stations[-1] + stations[1:count]),
            np.append(places, places[1:count]),
        )
        last = places[-1] - places[-2]
    return np.append(stations, stations[-1] + _RUN_OUT), np.append(
        places, places[-1] + _RUN_OUT * last / abs(last)
    )


def follower_of(model: Model) -> Follower:
    return next(part for part in model.equipment if isinstance(part, Follower))
