"""`static_load = "auto"`, against the statics of the drawn vehicle."""

import numpy as np
import pytest

import grouser
from grouser.engine import static_loads
from grouser.engine.setup import Request, keyword_overrides, read_setup
from grouser.files.documents import Source
from grouser.scenario.run import read_run, resolved

G = 9.81
ARMS = {"vehicle.track.suspension.static_load": "auto"}
AXLES = {f"vehicle.wheels.axles.{index}.static_load": "auto" for index in range(3)}
LEVEL = 5e-4  # rad: the search's 0.2% of a radius at each end of the gauge is 6e-4 or more


def standing(vehicle, changes, **options):
    summary = grouser.run(vehicle, "equilibrium", duration=0.1, set=changes, **options).summary
    return summary["result"], summary["warnings"]


@pytest.mark.parametrize("tracks", ["band", "links"])
def test_a_loaded_lopsided_carrier_stands_as_drawn(tracks):
    loaded = {
        "vehicle.hull.mass": 10000,
        "vehicle.hull.centre": [-2.3, 0.15, 0.4],
        "vehicle.track.tension": 22e3,
    }
    by_hand, _ = standing("carrier", loaded, tracks=tracks)
    result, warnings = standing("carrier", loaded | ARMS, tracks=tracks)
    assert min(abs(by_hand["pitch"]), abs(by_hand["roll"])) > 4 * LEVEL and "static_loads" not in by_hand
    assert max(abs(result["pitch"]), abs(result["roll"])) < LEVEL and not warnings
    assert abs(np.mean(list(result["wheel_lifts"].values()))) < 0.002 * 0.305
    assert result["tension_left"] == pytest.approx(22e3, rel=0.02)
    # The track pulls the first wheel up, although the weight lies behind.
    assert result["static_loads"]["left.suspension1"] > 1.3 * result["static_loads"]["left.suspension2"]


def test_a_truck_and_trailer_carry_what_the_lever_rule_says_on_mars():
    gravity = 3.7
    # On stiff tires no spring has to make up for their give, so each carries its load where it is drawn.
    changes = AXLES | {"vehicle.hull.centre": [0.4, 0.15, 0.57], "vehicle.wheels.tire.stiffness": "5 MN/m"}
    result, warnings = standing("truck-and-trailer", changes, gravity=gravity)
    loads, hitch = result["static_loads"], 2150 * gravity * 0.3 / 3.2
    front = (5000 * gravity * (0.4 + 1.651) - hitch * 0.95) / 3.302
    wanted = [front, 5000 * gravity + hitch - front, 2150 * gravity - hitch]
    # The search's 1 mm is up to 2.5% of these springs' loads under Mars' gravity.
    assert [loads[f"axle{n}.left"] + loads[f"axle{n}.right"] for n in (1, 2, 3)] == pytest.approx(
        wanted, rel=0.03
    )
    assert max(abs(result["pitch"]), abs(result["roll"])) < LEVEL and not warnings
    assert loads["axle1.left"] > loads["axle1.right"]


def test_both_cars_of_an_articulated_vehicle_carry_themselves():
    result, warnings = standing("articulated", ARMS | {"vehicle.track.suspension.z": 0}, tracks="band")
    assert abs(result["pitch"]) < LEVEL and not warnings
    assert max(map(abs, result["wheel_lifts"].values())) < 0.002
    # Each car's weight lies over its middle wheel. A force in the joint would load one end more than the other.
    for car in ("front", "rear"):
        loads = result["static_loads"]
        assert loads[f"{car}_left.suspension2"] == pytest.approx(loads[f"{car}_left.suspension4"], rel=0.25)


@pytest.mark.parametrize("default", [{}, {"default": "auto"}])
def test_a_part_of_the_users_own_carries_its_weight(default):
    cab = {
        "kind": "part",
        "parameters": {"static_load": {"unit": "N", "above": 0, **default}},
        "bodies": {"cab": {"joint": "prismatic", "axis": [0, 0, 1], "mass": 300, "size": [1, 1, 1]}},
        "forces": {
            "spring": {
                "law": "spring",
                "joint": "cab",
                "stiffness": 3e4,
                "damping": 2e3,
                "preload": "static_load / 2",
            }
        },
    }
    mount = {"component": "cab", "at": [0, 0, 2]} | ({} if default else {"static_load": "auto"})
    result, _ = standing("quarter-car", {"vehicle.components.cab": cab, "vehicle.parts.cab": mount})
    # 0.2% of the wheel's radius is 1.25 mm, or 1.3% of this spring's sag.
    assert result["static_loads"] == {"cab": pytest.approx(2 * 300 * G, rel=0.013)}


def test_a_list_may_mix_numbers_and_auto():
    mixed = {"vehicle.track.suspension.static_load": ["auto", 9500, 9500, 9500, "auto"]}
    result, _ = standing("carrier", mixed, tracks="band")
    assert list(result["static_loads"]) == [
        f"{side}.suspension{n}" for side in ("left", "right") for n in (1, 5)
    ]
    assert all(abs(result["wheel_lifts"][f"{name}.wheel"]) < 0.002 * 0.305 for name in result["static_loads"])


def test_a_wheel_that_is_drawn_in_the_air_draws_a_warning_each_time():
    raised = ARMS | {"vehicle.track.suspension.z": [-0.292, -0.292, -0.2, -0.292, -0.292]}
    for _ in range(2):
        _, (warning,) = standing("carrier", raised, tracks="band")
        assert "suspension3 stays" in warning and "too low" in warning


def test_simulations_worlds_and_snapshots_have_the_same_vehicle(tmp_path):
    changes = ARMS | {"vehicle.hull.centre": [-2.3, 0.15, 0.4]}
    simulation = grouser.Simulation("carrier", tracks="band", set=changes)
    simulation.step(0.2, speed=2)
    simulation.snapshot().save(tmp_path / "state.npz")
    static_loads._results.clear()
    other = grouser.Simulation("carrier", tracks="band", set=changes)
    assert max(abs(other.channels["pitch"]), abs(other.channels["roll"])) < LEVEL
    other.restore(grouser.Snapshot.load(tmp_path / "state.npz"))
    assert other.step(0.2)["z"] == simulation.step(0.2)["z"]
    world = grouser.World()
    world.add("carrier", tracks="band", set=changes)
    world.step(0.1)
    assert max(abs(world.channels()[name][0]) for name in ("pitch", "roll")) < LEVEL


def test_reading_and_checking_a_case_seek_no_loads(monkeypatch):
    monkeypatch.delattr(static_loads._Search, "run")
    overrides = keyword_overrides({"set": ARMS | {"vehicle.hull.mass": 7777}})
    assert (
        len(read_setup(Request(Source("", {"vehicle": "carrier"})).changed(overrides)).vehicle.auto_stations)
        == 10
    )
    assert resolved(read_run("carrier", "equilibrium", overrides)).document["trial"] == "equilibrium"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"static_load": "auto", "preload": "9 kN"},
            "static_load.*sets no spring's force.*remove the preload",
        ),
        ({"static_load": "Auto"}, 'only static_load may be "auto", in lower case'),
        ({"stiffness": "auto"}, 'only static_load may be "auto"'),
    ],
)
def test_what_cannot_be_automatic_is_refused(changes, message):
    with pytest.raises(grouser.InputError, match=message):
        standing("quarter-car", {f"vehicle.wheels.axles.0.{key}": value for key, value in changes.items()})
