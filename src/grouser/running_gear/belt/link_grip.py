"""The friction and the lugs by which a drive wheel holds a belt's segments. See docs/theory/rubber-tracks.md."""

from grouser.contact.probes import is_resisting
from grouser.multibody.tree import push, velocity_at
from grouser.numerics.compiling import kernel
from grouser.numerics.structs import Constants, Rows, State
from grouser.numerics.vectors import TINY, across, clamp, dot, norm
from grouser.running_gear.belt.slipping import BeltSlip, watch_lugs
from grouser.running_gear.links.tables import Track
from grouser.running_gear.links.wheel_contact import overlap
from grouser.running_gear.track.sticking import stick_or_slip

_AT_LIMIT = 0.97  # of the friction of the whole wrap; below this only its end creeps, as the belt stretches


class SegmentGrip(State, name="segments"):
    spring: float  # N along the segment, in the spring that makes it stick
    damper: float


class GripEnergy(State, name="energy"):
    stored: float  # J
    loss: float


class LinkGrip(Constants, name="grip"):
    segments: Rows[SegmentGrip]
    friction: float
    lug_force: float  # N that a segment bears on the rim; zero without lugs
    lug_height: float  # m above the rim, at which that has fallen to zero
    reach: float  # m from the axle, beyond which a segment's centre has no contact
    stiffness: float  # N/m
    damping: float  # N s/m
    energy: GripEnergy
    slip: BeltSlip


@kernel
def grip_segments(track: Track, grip: LinkGrip, step: float) -> None:
    """Let each segment stick to the wheel or slide on it. The force acts at the cords, whose speed is the belt's."""
    wheel = track.wheels[0]
    motion = track.motions[wheel.body]
    holds = 1.0 if is_resisting(track.patch) else 0.0  # while the vehicle settles, the tension must even out
    stored = loss = pull = most = sliding = 0.0
    for index in range(len(track.links)):
        link, segment = track.links[index], grip.segments[index]
        to_wheel = motion.position - link.position
        if dot(to_wheel, to_wheel) > grip.reach * grip.reach and segment.spring == 0.0:
            continue
        along, height = link.rotation.x, dot(to_wheel, link.rotation.z) - track.wheel_path
        depth = max(0.0, wheel.radius - height) if height > 0.0 else 0.0
        load = wheel.area_stiffness * overlap(depth, dot(to_wheel, along), wheel.radius, track.pitch)[0]
        gap = norm(across(to_wheel, motion.rotation.y)) - track.wheel_path - wheel.radius
        limit = grip.friction * load + grip.lug_force * clamp(1.0 - gap / grip.lug_height, 0.0, 1.0)
        limit *= holds
        cords = link.position + link.rotation.z * track.link.pin_height
        rate = dot(velocity_at(link, cords) - velocity_at(motion, cords), along)
        segment.spring, segment.damper, energy, lost = stick_or_slip(
            segment.spring, segment.damper, rate, limit, grip.stiffness, grip.damping, step
        )
        force = segment.spring + segment.damper
        push(link, cords, along * force)
        push(motion, cords, along * -force)
        stored, loss = stored + energy, loss + lost
        pull, most, sliding = pull + force, most + limit, sliding + limit * rate
    grip.energy.stored = stored
    grip.energy.loss += loss
    slid = sliding / (most + TINY) * step
    grip.slip.travel += slid
    if abs(pull) > _AT_LIMIT * most:
        grip.slip.distance += abs(slid)
    if grip.lug_force:
        watch_lugs(grip.slip, -pull, motion.rate * wheel.radius * step)
