"""Natural modes, beside a closed form and a kick test that shares none of the trial's code."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

import grouser
from verification.subject import Held, Kind, Row, Subject, off, run

# By mode: the keyword and the axis of its load, and the channel that is watched
_KICKS = {
    "heave": ("external_force", 2, "z"),
    "pitch": ("external_torque", 1, "pitch"),
    "roll": ("external_torque", 0, "roll"),
}
_CARRIER_MASS, _CARRIER_INERTIAS = 7819.24, (13983.08, 27287.61)  # kg and kg m2, of the hull
_BLOW, _SAMPLE = 0.02, 0.01  # s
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


def kick_test(tracks: str) -> dict[str, float]:
    """Strike `carrier`'s hull through `Simulation`, and time three half swings from turn to turn.

    This gives each mode's damped frequency, as a stopwatch would, as the mean of a blow each way.
    """
    simulation = grouser.Simulation("carrier", tracks=tracks, external_load="hull")
    simulation.step(0.5, coast=True)
    standing, frequencies = simulation.snapshot(), dict.fromkeys(_KICKS, 0.0)
    for (name, (load, axis, channel)), sign in itertools.product(_KICKS.items(), (1, -1)):
        simulation.restore(standing)
        inertia = _CARRIER_MASS if name == "heave" else math.sqrt(_CARRIER_MASS * _CARRIER_INERTIAS[axis])
        simulation.step(_BLOW, **{load: sign * inertia * _SPEED / _BLOW * np.eye(3)[axis]})
        times, places = [], []
        for _ in range(220):
            places.append(simulation.step(_SAMPLE, **{load: (0, 0, 0)})[channel])
            times.append(simulation.time)
        rates, middles = np.diff(places), np.convolve(times, [0.5, 0.5], "valid")
        rows = np.flatnonzero(rates[:-1] * rates[1:] < 0)[:4]
        turns = middles[rows] + np.diff(middles)[rows] * rates[rows] / (rates[rows] - rates[rows + 1])
        frequencies[name] += 0.5 * (len(turns) - 1) / 2 / (turns[-1] - turns[0])
    return frequencies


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
    """The damped frequencies of `carrier` in neutral, beside its timed swings after a blow of 0.5 m/s each way."""
    for tracks in ("links", "band"):
        found = run("carrier", "modes", tracks=tracks).summary["result"]["damped_frequencies"]
        for name, frequency in kick_test(tracks).items():
            yield Row(
                f"{name.capitalize()}, {tracks}",
                f"{frequency:.3f} Hz",
                Kind.ITSELF,
                off(found[name], frequency),
            )


SUBJECT = Subject(
    "Modes",
    "The trial [`modes`](modes.md) finds them in the free motion of the model itself.",
    [quarter_car, carrier],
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
    - The band's roll frequency is below that of links, by 27% for `carrier` and by half for `heavy`.
    """,
)
