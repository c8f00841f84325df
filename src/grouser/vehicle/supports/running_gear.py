"""Reading a vehicle's axles, tracks and steering, which must suit each other, and mounting them."""

from collections.abc import Sequence
from dataclasses import dataclass

from grouser.files.cautions import warn
from grouser.files.documents import Source
from grouser.files.errors import InputError, KeyPath
from grouser.files.specs import Reading, validate
from grouser.running_gear.axles.steering import Steering, SteeringKind, SteeringSpec
from grouser.running_gear.tire.wheels import Axles
from grouser.vehicle.assembling.assembly import Placement
from grouser.vehicle.assembling.mounting import Mounter
from grouser.vehicle.assembling.spec import VehicleSpec
from grouser.vehicle.assembling.stance import check_stance, weight_shares
from grouser.vehicle.assembling.steering import DeclaredSteering, lay_out_steering
from grouser.vehicle.supports.track_tables import TrackTables, read_track_tables
from grouser.vehicle.supports.tracks import MountedTrack, check_track_overlaps, mount_pair, pair_prop
from grouser.vehicle.supports.wheel_spec import WheelsSpec
from grouser.vehicle.supports.wheels import axle_props, mount_axles

Pairs = Sequence[Sequence[TrackTables]]


@dataclass(frozen=True, eq=False)
class MountedGear:
    tracks: list[MountedTrack]
    axles: Axles | None
    steering: Steering


def mount_running_gear(spec: VehicleSpec, mounter: Mounter, own: Placement) -> MountedGear:
    """Mount the axles and the tracks, and lay out the steering.

    The hull and its parts must be in the assembly already: their weight sets the springs' defaults.
    """
    source, assembly = mounter.source, mounter.assembly
    with source.blamed("wheels"):
        wheels = None if spec.wheels is None else validate(WheelsSpec, spec.wheels, Reading(source))
    pairs = read_track_tables(source)
    _check_driven(wheels, pairs, source)
    if spec.centre_differential and (not pairs or (len(pairs) == 1 and not wheels)):
        remedy = "remove it" if pairs else "between axles, give wheels.differential"
        problem = f"this has no effect unless a pair of tracks has another pair or axles beside it; {remedy}"
        raise source.error(("centre_differential",), problem)
    declared = _declared_steering(spec, wheels, pairs, own, mounter.steerings, source)
    _check_steering(declared, wheels, pairs, source)

    of_axles = axle_props(wheels, mounter, own) if wheels else []
    props = [*of_axles, *(pair_prop(pair, assembly, own) for pair in pairs)]
    is_guided = bool(wheels and wheels.guided)
    # The stance of a lone pair is checked when its tracks are routed, since its end wheels may stand on the ground.
    if not is_guided and (len(props) > 1 or not pairs or not props[0].has_width):
        with source.blamed(*(("track",) if pairs else ("wheels", "axles"))):
            check_stance(props, assembly.bodies, "road wheels and axles" if pairs else "axles")
    shares = weight_shares(props, assembly, spec.forces, is_guided)
    mass = sum(body.mass for body in assembly.bodies)
    is_skid = declared.spec.kind == "skid"
    axles = mount_axles(wheels, shares[: len(of_axles)], mass, is_skid, mounter) if wheels else None
    if axles and is_skid:
        _warn_of_fits(axles)
    tracks = [
        track
        for pair, share in zip(pairs, shares[len(of_axles) :], strict=True)
        for track in mount_pair(pair, share, mass, mounter, own)
    ]
    check_track_overlaps(tracks, axles, assembly)
    return MountedGear(
        tracks, axles, lay_out_steering(declared, props, _gauge(tracks, axles, is_skid), assembly)
    )


def _warn_of_fits(axles: Axles) -> None:
    """A fit knows slip but not speed, so it gives a slow skid the losses of grip of a fast one."""
    for name, speed in {f.name: f.formula.test_speed for w in axles.wheels if (f := w.tire.spec.fit)}.items():
        warn(
            f"{name} holds for rolling at {speed:.3g} m/s, but skid steering slides its tires slowly. "
            "Its turns on firm ground may be far off; compare them with those on the built-in tire."
        )


def _gauge(tracks: Sequence[MountedTrack], axles: Axles | None, is_skid: bool) -> float:
    """Give the distance between the outer driven tracks or wheels that steer by it, or else the widest gauge."""
    driven = [track.design.y for track in tracks if track.design.is_driven]
    if axles and is_skid and not driven:
        driven = [float(wheel.centre[1]) for wheel in axles.wheels if wheel.tire.is_driven]
    if driven and max(driven) > min(driven):
        return max(driven) - min(driven)
    if axles:
        return axles.gauge
    return max(track.design.y for track in tracks) - min(track.design.y for track in tracks)


def _check_driven(wheels: WheelsSpec | None, pairs: Pairs, source: Source) -> None:
    if any(track.spec.driven for pair in pairs for track in pair):
        return
    if wheels and any(axle.driven for axle in wheels.axles):
        return
    remedy = "drive one, and run with coast = true to roll freely"
    if pairs:
        raise pairs[0][0].error(("driven",), f"no track{' or axle' * bool(wheels)} is driven; {remedy}")
    raise source.error(("wheels", "axles"), f"no axle is driven; {remedy}")


def _declared_steering(
    spec: VehicleSpec,
    wheels: WheelsSpec | None,
    pairs: Pairs,
    own: Placement,
    of_parts: Sequence[DeclaredSteering],
    source: Source,
) -> DeclaredSteering:
    """Find the one steering that the file or a part declares.

    Without a table, a vehicle with a driven pair of tracks steers by them, and any other does not steer.
    """

    def at(steering: SteeringSpec, *path: str) -> DeclaredSteering:
        def error(key: KeyPath, problem: str) -> InputError:
            return source.error(path + key, problem)

        return DeclaredSteering(steering, own, error)

    found = list(of_parts)
    if spec.steering:
        found.append(at(spec.steering, "steering"))
    if wheels and wheels.steering:
        found.append(at(wheels.steering, "wheels", "steering"))
    if len(found) > 1:
        raise found[1].error(
            (), "a vehicle has one steering, and another table or part gives it already; remove one"
        )
    kind: SteeringKind = "skid" if any(map(_can_skid, pairs)) else "none"
    return found[0] if found else at(SteeringSpec.model_construct(kind=kind), "steering")


def _can_skid(pair: Sequence[TrackTables]) -> bool:
    return len(pair) == 2 and all(track.spec.driven for track in pair)


def _check_steering(
    declared: DeclaredSteering, wheels: WheelsSpec | None, pairs: Pairs, source: Source
) -> None:
    kind, axles = declared.spec.kind, wheels.axles if wheels else []
    if kind == "ackermann" and not any(axle.steered for axle in axles):
        raise declared.error(("kind",), "no axle steers; give one steered = true")
    for index, axle in enumerate(axles):
        path = ("wheels", "axles", index)
        if axle.steered and kind != "ackermann":
            raise source.error((*path, "steered"), 'this needs steering of kind "ackermann"; add that')
        if kind == "skid" and axle.driven and not axle.gauge:
            raise source.error((*path, "gauge"), "skid steering drives a left and a right wheel; widen this")
        if "differential" in axle.model_fields_set and (kind == "skid" or not axle.driven or not axle.gauge):
            problem = "this has no effect unless the axle's two wheels share a drive; remove it"
            raise source.error((*path, "differential"), problem)
    if kind == "skid" and not any(map(_can_skid, pairs)) and not any(axle.driven for axle in axles):
        raise declared.error(
            ("kind",), "skid steering drives a left and a right track or wheel; drive such a pair"
        )
    if wheels and wheels.guided and (kind != "none" or pairs):
        problem = "the guide holds the heading, so steering has no effect; remove one of them"
        raise source.error(
            ("wheels", "guided"), "a guide is for wheels alone; remove it" if pairs else problem
        )
