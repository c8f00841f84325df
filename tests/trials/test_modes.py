"""The trial `modes`, and what `check` prints of it."""

import math
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import grouser
from grouser.engine.initialisation import prepare
from grouser.engine.model import Model
from grouser.engine.setup import Request, read_setup
from grouser.files.documents import Source
from grouser.trials.modal import finding, overview
from grouser.trials.modal.identifying import identify
from grouser.trials.modal.kicking import NoModes

sys.path.append(str(Path(__file__).parents[2]))

from verification.modes import kick_test, roll_stiffness, two_masses

AXLE = "vehicle.wheels.axles.0."


def modes(vehicle, **options):
    summary = grouser.run(vehicle, "modes", **options).summary
    assert summary["status"] == "ok"
    return summary["result"], " ".join(summary["warnings"])


@pytest.mark.parametrize(("frequency", "ratio"), [(1.8, 0.3), (1.0, 0.03), (1.8, 1.5)])
def test_the_quarter_car_has_the_mode_of_two_masses(frequency, ratio):
    """The last damper nearly locks, so that the body bounces on the tire. The step of 1 ms takes under 1%."""
    result, warnings = modes(
        "quarter-car", set={AXLE + "frequency": frequency, AXLE + "damping_ratio": ratio}
    )
    wanted = two_masses(frequency, ratio)
    assert (result["heave_frequency"], result["heave_damping_ratio"]) == pytest.approx(wanted, rel=0.02)
    assert result["damped_frequencies"]["heave"] == pytest.approx(
        wanted[0] * math.sqrt(1 - wanted[1] ** 2), rel=0.02
    )
    assert result["pitch_frequency"] is result["roll_damping_ratio"] is None and not warnings


@pytest.mark.parametrize("tracks", ["links", "band"])
def test_the_carrier_swings_so_in_a_kick_test(tracks):
    """A swing's time changes as it dies away, so two ways of fitting it differ by a few per cent."""
    result, warnings = modes("carrier", tracks=tracks)
    for name, frequency in kick_test(tracks).items():
        assert result["damped_frequencies"][name] == pytest.approx(frequency, rel=0.05)
        assert result[f"{name}_frequency"] == pytest.approx(frequency, rel=0.05)
    coasting = kick_test(tracks, is_coasting=True)
    assert result["free_frequencies"]["pitch"] == pytest.approx(coasting["pitch"], rel=0.05)
    assert f"With the sprockets free, pitch is at {result['free_frequencies']['pitch']:.3g} Hz" in warnings
    for warning in ("After a quarter of the kick", 'guide_roll_stiffness = "1400 N m/rad"'):
        assert (warning in warnings) == (tracks == "links")


def test_the_guides_give_most_of_what_links_add_to_the_springs_in_roll():
    """This is what the warning tells. The rest is the chain's own twist, and its friction."""
    usual, softened = (
        np.divide(*roll_stiffness("links", **keys)) - 1 for keys in ({}, {"guide_roll_stiffness": 1400.0})
    )
    assert 0 < softened < usual / 2


def test_a_truck_has_the_modes_of_a_half_car():
    mass, inertia, wheels, springs, dampers, places = 5000, 9000, 300, [2e5, 3e5], [9e3, 6e3], [1.0, -2.0]
    axles = [
        {
            "component": "independent-axle",
            "x": x,
            "z": 0,
            "gauge": 2,
            "hub_mass": 60,
            "stiffness": k / 2,
            "damping": c / 2,
        }
        for x, k, c in zip(places, springs, dampers, strict=True)
    ]
    tire = {"diameter": 1, "width": 0.3, "mass": 90, "stiffness": 6e5, "damping": 1e3}
    # The hull's centre is level with the axles, so that pitch rolls no wheel. The hubs turn with it about that centre.
    hull = {"mass": mass, "centre": [0, 0, 0], "inertia": [3000, inertia, 9500]}
    result, warnings = modes({"hull": hull, "wheels": {"tire": tire, "axles": axles}})

    struts = np.array([[1, -places[0], -1, 0], [1, -places[1], 0, -1]])
    on_ground = np.diag([0, 0, 1, 1])
    forces = [
        struts.T @ np.diag(own) @ struts + 2 * each * on_ground
        for own, each in ((springs, 6e5), (dampers, 1e3))
    ]
    system = np.block(
        [[np.zeros((4, 4)), np.eye(4)], [-part / np.c_[[mass, inertia, wheels, wheels]] for part in forces]]
    )
    roots, shapes = np.linalg.eig(system)
    slow = sorted(np.flatnonzero(roots.imag > 0), key=lambda row: abs(roots[row]))[:2]
    for name, row in zip(("heave", "pitch"), slow, strict=True):
        assert result[f"{name}_frequency"] == pytest.approx(abs(roots[row]) / (2 * math.pi), rel=0.02)
        assert result[f"{name}_damping_ratio"] == pytest.approx(-roots[row].real / abs(roots[row]), abs=0.01)
    pitch_in_heave = (shapes[1, slow[0]] / shapes[0, slow[0]]).real * math.sqrt(inertia / mass)
    assert result["heave_shape"]["pitch"] == pytest.approx(pitch_in_heave, abs=0.03)
    assert abs(pitch_in_heave) > 0.5 and "called heave holds much pitch" in warnings
    assert result["brakes"] == "off" and result["free_frequencies"] == result["frequencies"]


@pytest.mark.parametrize("seed", range(12))
def test_an_oscillator_of_any_damping_is_found_beside_a_faster_one(seed):
    random = np.random.default_rng(seed)
    rate, ratio, times = random.uniform(5, 12), random.choice([0.0, 0.1, 0.7, 1.4]), 0.02 * np.arange(96)
    slow, fast = -ratio * rate + np.array([1, -1]) * rate * np.sqrt(complex(ratio**2 - 1))
    own = ((slow * np.exp(slow * times) - fast * np.exp(fast * times)) / (slow - fast)).real
    other = 0.3 * np.exp(-8 * times) * np.cos(60 * times)
    rates = np.outer(own, [1, 0.2]) + np.outer(other, [-0.2, 1])
    found = identify(rates, np.eye(2), np.array([1.0, 0.0]), 0.02)[0]
    assert (found.rate, found.damping_ratio) == pytest.approx((rate, ratio), abs=1e-3)
    assert found.shape == pytest.approx([1, 0.2], abs=1e-3)


def with_force(**table):
    return {"vehicle.forces.extra": {"joint": "axle1.left", **table}}


@pytest.mark.parametrize(
    ("changes", "options", "warning"),
    [
        (
            with_force(law="friction", limit=1500),
            {},
            "After a quarter of the kick, the heave frequency is .* higher",
        ),
        (
            with_force(law="table", against="velocity", table=[[-1, 0], [0, 0], [1, 4e4]]),
            {},
            "moves differently",
        ),
        ({AXLE + "preload": 5000, AXLE + "travel": 0.02}, {}, "rests on axle1.left_stop"),
        ({AXLE + "travel": 0.02}, {"kick": 1}, "kicks struck axle1.left_stop"),
        (
            {AXLE + "frequency": 0.5, AXLE + "damping_ratio": 1.3, AXLE + "travel": 0.5},
            {},
            "heave mode is overdamped",
        ),
        ({}, {"grade": 0.6, "friction": 0.2}, "No modes were found: it slides away"),
        ({}, {"grade": 0.1}, "would roll away here"),
        ({}, {"grade": 0.1, "brakes": False}, "No modes were found: it rolls away"),
    ],
)
def test_it_warns_where_a_linear_mode_means_little(changes, options, warning):
    assert re.search(warning, modes("quarter-car", set=changes, **options)[1])


def test_sliding_sideways_on_ice_is_not_taken_for_the_roll_mode():
    """With no grip the hull rolls about its own centre, and not about the ground, so it rolls faster."""
    on_ice, on_road = (modes("carrier", tracks="band", friction=grip)[0] for grip in (0.0, 0.8))
    assert on_ice["roll_frequency"] > on_road["roll_frequency"] and on_ice["roll_damping_ratio"] < 0.3


def test_the_usual_kick_stays_clear_of_the_stops():
    result, warnings = modes("quarter-car", set={AXLE + "travel": 0.02})
    assert result["heave_frequency"] == pytest.approx(two_masses()[0], rel=0.02) and not warnings


def test_a_trailer_has_modes_of_its_own_and_each_has_a_picture():
    run = grouser.run("truck-and-trailer", "modes")
    names = list(run.summary["result"]["frequencies"])
    assert names == ["heave", "pitch", "roll", "trailer.body heave", "trailer.body roll"]
    pictures = [plot for plot in run._curves() if plot.is_to_scale]
    assert [plot.title.partition(",")[0] for plot in pictures] == [f"Mode shape: {name}" for name in names]
    # The hull's outline comes first. In heave all of it rises, and in pitch only one end.
    rises = [(plot.lines["in the mode"][1] - plot.lines["at rest"][1])[:8] for plot in pictures[:2]]
    assert rises[0].min() > 0 and rises[1].min() < 0 < rises[1].max()


def test_soil_softens_the_modes_and_keeps_no_trace_of_the_kicks():
    def settled(**keys):
        setup = read_setup(Request(Source("the test", {"vehicle": "carrier", "tracks": "band", **keys})))
        prepare(model := Model(setup.vehicle, setup.ground, setup.settings))
        return model

    kicked, untouched = settled(soil="dry-sand"), settled(soil="dry-sand")
    on_sand, on_road = (
        finding.find_modes(model).figures()["heave_frequency"][0] for model in (kicked, settled())
    )
    assert 0.7 * on_road < on_sand < on_road
    for model in (kicked, untouched):
        model.drive.commands["speed"] = 1.0
        model.advance(0.5)
    assert np.array_equal(kicked.tree.motions["position"], untouched.tree.motions["position"])


def test_check_prints_the_modes_and_the_ground_pressure(cli):
    found = cli("check", "quarter-car", "--json").json
    assert found["modes"]["heave_frequency"] == pytest.approx(two_masses()[0], rel=0.02)
    assert found["ground_pressure"] == {
        "nominal_under_tires": pytest.approx(2550 * 9.81 / (0.36 * 0.625), rel=1e-3)
    }
    found = cli("check", "carrier", "--set", "tracks=band", "--json").json
    assert found["modes"]["pitch_frequency_with_brakes_off"] > 1.25 * found["modes"]["pitch_frequency"]
    nominal = found["ground_pressure"]["nominal_under_tracks"]
    assert nominal == pytest.approx(found["mass"] * 9.81 / (2 * 0.379 * 2.667), rel=1e-3)
    assert found["ground_pressure"]["mean_maximum"] > nominal


def test_check_succeeds_without_modes_and_says_why(cli, monkeypatch):
    def fail(model, **options):
        raise NoModes("nothing brings the hull back")

    monkeypatch.setattr(overview, "find_modes", fail)
    outcome = cli("check", "quarter-car")
    assert (
        outcome.status == 0 and "not found" in outcome.out and "nothing brings the hull back" in outcome.out
    )
