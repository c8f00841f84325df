"""Natural modes, beside a closed form and a kick test that shares none of the trial's code."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import curve_fit

import grouser
from grouser.numerics.structs import Array
from verification.subject import Held, Kind, Row, Subject, off, run

# By mode: the keyword and the axis of its load, and the channel that is watched
_KICKS = {
    "heave": ("external_force", 2, "z"),
    "pitch": ("external_torque", 1, "pitch"),
    "roll": ("external_torque", 0, "roll"),
}
_CARRIER_MASS, _CARRIER_INERTIAS = 7819.24, (13983.08, 27287.61)  # kg and kg m2, of the hull
_BLOW, _SAMPLE = 0.02, 0.01  # s
_SAMPLES = 300
_CARRIER_GAUGE = 2.159  # m
_SPEED = 0.5  # m/s


def two_masses(frequency: float = 1.8, damping_ratio: float = 0.3) -> tuple[float, float]:
    """Give the undamped frequency and the damping ratio of the body's mode of `quarter-car`, from its file's figures.

    They follow from the roots of (m s2 + c s + k)(u s2 + (c + d) s + k + t) = (c s + k)2.
    """
    body, wheel, tire, tire_damping = 2300.0, 250.0, 900e3, 4e3
    spring = body * (2 * math.pi * frequency) ** 2
    strut = [2 * damping_ratio * math.sqrt(spring * body), spring]
    both = np.polymul([body, *strut], [wheel, strut[0] + tire_damping, spring + tire])
    first, second = sorted(
        np.roots(np.polysub(both, np.polymul(strut, strut))), key=lambda s: (not s.imag, abs(s))
    )[:2]
    return abs(first) / (2 * math.pi), -(first + second).real / (2 * abs(first))


def kick_test(tracks: str, is_coasting: bool = False) -> dict[str, float]:
    """Strike `carrier`'s hull once for each mode through `Simulation`, and fit a damped sine to its motion.

    This gives each mode's damped frequency.
    """

    def sine(t: Array, along: float, across: float, rate: float, decay: float, rest: float) -> Array:
        return np.asarray(rest + np.exp(-decay * t) * (along * np.cos(rate * t) + across * np.sin(rate * t)))

    simulation = grouser.Simulation("carrier", tracks=tracks, external_load="hull")
    simulation.step(0.5, coast=is_coasting)
    standing, frequencies, times = simulation.snapshot(), {}, _SAMPLE * np.arange(_SAMPLES)
    for name, (load, axis, channel) in _KICKS.items():
        simulation.restore(standing)
        inertia = _CARRIER_MASS if name == "heave" else math.sqrt(_CARRIER_MASS * _CARRIER_INERTIAS[axis])
        simulation.step(_BLOW, **{load: -inertia * _SPEED / _BLOW * np.eye(3)[axis]})
        places = np.array([simulation.step(_SAMPLE, **{load: (0, 0, 0)})[channel] for _ in times])
        rate = math.pi / abs(times[places.argmax()] - times[places.argmin()])
        fitted = curve_fit(sine, times, places, [0.0, places.min() - places[-1], rate, 2.0, places[-1]])[0]
        frequencies[name] = abs(fitted[2]) / (2 * math.pi)
    return frequencies


def roll_stiffness(tracks: str, **changes: float) -> tuple[float, float]:
    """Give `carrier`'s stiffness in roll under ±20 kN m, and what its stiffness in heave gives at half of the gauge."""
    simulation = grouser.Simulation(
        "carrier",
        tracks=tracks,
        external_load="hull",
        set={f"vehicle.track.contact.{key}": value for key, value in changes.items()},
    )
    standing = simulation.snapshot()

    def place(name: str, size: float) -> float:
        load, axis, channel = _KICKS[name]
        simulation.restore(standing)
        for share in np.linspace(0.1, 1.0, 10):
            simulation.step(0.05, **{load: size * share * np.eye(3)[axis]})
        return float(np.mean([simulation.step(0.1)[channel] for _ in range(12)]))

    in_roll, in_heave = (4e4 / (place(name, 2e4) - place(name, -2e4)) for name in ("roll", "heave"))
    return in_roll, in_heave * (_CARRIER_GAUGE / 2) ** 2


def quarter_car() -> Iterator[Row]:
    """The heave mode of `quarter-car`."""
    result = run("quarter-car", "modes").summary["result"]
    frequency, ratio = two_masses()
    yield Row(
        "Frequency",
        f"{frequency:.4f} Hz, of two masses",
        Kind.THEORY,
        off(result["heave_frequency"], frequency),
    )
    yield Row("Damping ratio", f"{ratio:.4f}", Kind.THEORY, off(result["heave_damping_ratio"], ratio))


def carrier() -> Iterator[Row]:
    """The damped frequencies of `carrier`, beside a damped sine fitted to its motion after a blow of 0.5 m/s."""
    for tracks, brakes in itertools.product(("links", "band"), (True, False)):
        found = run("carrier", "modes", tracks=tracks, brakes=brakes).summary["result"]["damped_frequencies"]
        for name, frequency in kick_test(tracks, is_coasting=not brakes).items():
            yield Row(
                f"{name.capitalize()}, {tracks}, {'held' if brakes else 'free'}",
                f"{frequency:.3f} Hz",
                Kind.ITSELF,
                off(found[name], frequency),
            )


def roll() -> Iterator[Row]:
    """The stiffness of `carrier` in roll, beside its stiffness in heave times the square of half the gauge."""
    for name, tracks, changes in (
        ("Band", "band", {}),
        ("Links", "links", {}),
        ("Links, with a tire's `guide_roll_stiffness`", "links", {"guide_roll_stiffness": 1400.0}),
    ):
        found, of_springs = roll_stiffness(tracks, **changes)
        yield Row(name, f"{of_springs / 1e6:.2f} MN m/rad", Kind.THEORY, off(found, of_springs))


SUBJECT = Subject(
    "Modes",
    "The trial [`modes`](modes.md) finds them in the free motion of the model itself.",
    [quarter_car, carrier, roll],
    {
        "trials/test_modes.py": [
            Held(
                "Coupled heave and pitch of a truck with an off-centre load",
                "The eigenvalues of a half car",
                Kind.THEORY,
                "2%",
                "test_a_truck_has_the_modes_of_a_half_car",
            ),
        ],
    },
    """
    - No mode has been compared with a measured one.
    - Friction and contacts make a tracked vehicle's modes depend on the kick: on links, `carrier`'s frequencies are
      about 15% higher after a quarter of it.
    - Links are [too stiff in roll](modes.md#roll-on-links) by default.
    """,
)
