"""The filter across the joints. Its kernel and its bound are held against dense matrices of the chain as it is laid."""

import numpy as np
import pytest
from vehicles import plain

import grouser
from grouser.engine.model import Model
from grouser.engine.setup import Request, keyword_overrides, read_setup
from grouser.files.documents import Source
from grouser.running_gear.links.bound import chain_bodies
from grouser.running_gear.links.filtering import filter_joints
from grouser.running_gear.track.losses import joint_constants

KINDS = {
    "bushing": ("carrier", {}),
    "double-pin": ("heavy", {}),
    "rigid": ("crawler", {}),
    "raised pins": ("carrier", {"pin_height": 0.01}),
    "stiff along": ("carrier", {"stiffness_x": 1e9, "pins": "outside"}),
    "soft upright": ("carrier", {"stiffness_z": 1e7}),
    "damped": ("carrier", {"damping_ratio": 0.3}),
}
TURN = {"speed": 5, "delta_v": 1, "duration": 3}


def changes(kind):
    return {f"vehicle.track.link.{key}": value for key, value in KINDS[kind][1].items()}


def model_of(vehicle, **options):
    overrides = keyword_overrides({"vehicle": vehicle, **options})
    setup = read_setup(Request(Source("the test", {})).changed(overrides))
    return Model(setup.vehicle, setup.ground, setup.settings, setup.driveline)


class DenseChain:
    """A track's bodies in their order round the loop. Motions are in the ground's axes, and openings in the joints'."""

    def __init__(self, unit):
        kinds = chain_bodies(unit._track)
        self.tables = [unit.packed.links, unit.packed.connectors][: len(kinds)]
        self.axes = self.column("rotation").transpose(0, 2, 1)
        count = len(self.axes)
        bodies = [kinds[index % len(kinds)] for index in range(count)]
        self.front, self.rear = (
            np.array(
                [a @ (end * b.length / 2, 0, b.pin_height) for a, b in zip(self.axes, bodies, strict=True)]
            )
            for end in (1, -1)
        )
        mobility, opening = np.zeros((2, count, 6, count, 6))
        for own, (axes, body) in enumerate(zip(self.axes, bodies, strict=True)):
            both = np.kron(np.eye(2), axes)
            mobility[own, :, own] = both / body.masses @ both.T
            ahead = (own + 1) % count
            for other, lever, sign in ((own, self.front[own], -1), (ahead, self.rear[ahead], 1)):
                at_pin = np.eye(6)
                at_pin[:3, 3:] = np.cross(np.eye(3), lever).T
                opening[own, :, other] = sign * both.T @ at_pin
        self.mobility, self.opening = mobility.reshape(6 * count, -1), opening.reshape(6 * count, -1)
        self.inertances = np.tile(unit.filter.inertances, count)

    def column(self, name):
        stacked = np.stack([table[name] for table in self.tables], axis=1)
        return stacked.reshape(-1, *stacked.shape[2:])


@pytest.mark.parametrize("kind", ["bushing", "double-pin", "stiff along", "soft upright"])
def test_the_kernel_gives_the_loads_of_the_dense_filter(kind):
    model = model_of(KINDS[kind][0], set=changes(kind))
    unit, random = model.running_gear.supports[0], np.random.default_rng(0)
    chain = DenseChain(unit)
    for table in chain.tables:
        for name, size in (
            ("force", 1e3),
            ("rear_force", 1e3),
            ("moment", 50),
            ("spin", 20),
            ("momentum", 1),
        ):
            table[name] = random.normal(0, size, (len(table), 3))
    filter_joints(unit.packed.table, model.step)

    spin = chain.column("spin")
    moment = chain.column("moment") + chain.column("rear_moment") - np.cross(spin, chain.column("momentum"))
    loads = np.hstack([chain.column("force") + chain.column("rear_force"), moment]).ravel()
    at_front, at_rear = (np.cross(spin, np.cross(spin, lever)) for lever in (chain.front, chain.rear))
    centripetal = np.einsum("nij,ni->nj", chain.axes, np.roll(at_rear, -1, axis=0) - at_front)
    centripetal, in_joints = np.hstack([centripetal, 0 * centripetal]).ravel(), np.zeros(len(loads))
    for gain in unit.filter.gains:
        parting = chain.opening @ chain.mobility @ (loads - chain.opening.T @ in_joints) + centripetal
        in_joints = gain * chain.inertances * parting
    expected = np.einsum("nij,nkj->nki", chain.axes, in_joints.reshape(-1, 2, 3))

    rows = [unit.packed.link_filter, unit.packed.connector_filter][: len(chain.tables)]
    found = np.stack([np.stack([table["pull"][1:], table["torque"][1:]], axis=1) for table in rows], axis=1)
    assert np.abs(expected).max() > 100
    np.testing.assert_allclose(found.reshape(-1, 2, 3), expected, atol=1e-8)  # rounding


@pytest.mark.parametrize("kind", KINDS)
def test_the_waves_bound_the_joints_of_a_chain_with_uneven_bends(kind):
    model = model_of(KINDS[kind][0], set=changes(kind))
    unit, step = model.running_gear.supports[0], model.step
    chain, joint = DenseChain(unit), joint_constants(unit._track)
    root = chain.opening @ np.linalg.cholesky(chain.mobility)
    shares, passed = (root.T * chain.inertances) @ root, np.eye(len(root))
    for gain in unit.filter.gains:
        passed = np.eye(len(root)) - gain * shares @ passed
    weights = [
        step**2 * joint[f"{name}stiffness"] + 2 * step * joint[f"{name}damping"] for name in ("", "angular_")
    ]
    filtered = root @ np.linalg.cholesky(passed)  # This fails unless the filtered mass is positive.
    assert np.linalg.eigvalsh((filtered.T * np.resize(weights, len(root))) @ filtered).max() < 3.6
    assert step > 1.4 * model_of(KINDS[kind][0], set=changes(kind), joint_filter=False).step


def test_the_filter_keeps_the_momentum_of_a_track():
    """Joints and contacts are the same with and without it, so the difference that one step makes is the filter's."""
    momenta, velocities = [], []
    for is_on in (True, False):
        model = model_of("heavy", joint_filter=is_on)
        unit, random = model.running_gear.supports[0], np.random.default_rng(1)
        chain = DenseChain(unit)
        for table in chain.tables:
            table["velocity"] = random.normal(0, 0.5, (len(table), 3))
        places = chain.column("position")
        model.clock["step"] = 1e-4
        model.run(1)
        masses = np.resize([body.masses[0] for body in chain_bodies(unit._track)], len(places))
        linear = masses[:, None] * chain.column("velocity")
        momenta.append(np.hstack([linear, chain.column("momentum") + np.cross(places, linear)]))
        velocities.append(chain.column("velocity"))
    moved = momenta[0] - momenta[1]
    assert np.abs(velocities[0] - velocities[1]).max() > 0.01
    assert np.abs(moved[:, :3].sum(axis=0)).max() < 1e-9
    # The halves of a pin lie apart by the joint's opening, which is under a thousandth of the levers here.
    assert np.abs(moved[:, 3:].sum(axis=0)).max() < 1e-4 * np.abs(moved[:, 3:]).sum()


@pytest.mark.parametrize("kind", ["raised pins", "stiff along", "soft upright", "damped"])
def test_links_of_each_kind_rest_without_chatter(kind):
    summary = grouser.run(KINDS[kind][0], "equilibrium", duration=0.3, set=changes(kind)).summary
    assert summary["result"]["link_chatter"] < 1e-3  # chatter is several rad/s


def test_a_pin_that_its_seat_pinches_shortens_the_step_and_rests():
    """The ten pieces of this seat all press the pin, which makes it several times as stiff."""
    snug = {"vehicle.track.sprocket.seat_radius": 0.0151}
    assert model_of("carrier", set=snug).step < 0.8 * model_of("carrier").step
    summary = grouser.run("carrier", "equilibrium", duration=0.3, set=snug).summary
    assert summary["result"]["link_chatter"] < 1e-3


def test_the_filtered_bound_wastes_little():
    summary = grouser.run("crawler", "straight", speed=1, duration=1, step_scale=1.25).summary
    assert summary["status"] == "diverged"


def test_a_shorter_step_takes_a_weaker_filter_and_then_none():
    full, half, quarter = (
        model_of("carrier", step_scale=scale).running_gear.supports[0].filter for scale in (1, 0.5, 0.25)
    )
    assert len(full.gains) == 2 and len(half.gains) == 1 and not quarter.gains
    assert half.inertances[0] < 0.5 * full.inertances[0]


def test_a_turn_is_that_of_the_unfiltered_model_at_any_tick():
    """The tolerances are those of the manual. Grip that was renewed only at each tick once cost 2% of the yaw rate."""
    unfiltered, default, quick = (
        grouser.run("carrier", "steer", **TURN, **options)
        for options in ({"joint_filter": False}, {}, {"sample_rate": 1000})
    )
    assert default.summary["step"] > 2 * unfiltered.summary["step"]
    for run in (default, quick):
        assert run.summary["energy_residual"] < 0.01
        for name in ("yaw_rate", "sprocket_torque_left", "sprocket_torque_right", "track_tension_left"):
            assert run.summary["mean"][name] == pytest.approx(unfiltered.summary["mean"][name], rel=0.01)


def test_the_99th_percentiles_of_the_peaks_are_those_of_the_unfiltered_model():
    default, unfiltered = (
        grouser.run("carrier", "straight", speed=5, duration=3, joint_filter=is_on).series
        for is_on in (True, False)
    )
    for name in ("pin_force_peak", "link_tension_peak"):
        own, other = (
            np.percentile([s[f"{name}_left"], s[f"{name}_right"]], 99) for s in (default, unfiltered)
        )
        assert own == pytest.approx(other, rel=0.05)  # as the manual gives them


def test_a_record_with_many_samples_gets_a_short_tick():
    model = model_of("carrier")
    ticks = []
    for rate in (200, 400, 5000):
        model.fit_tick(rate)
        ticks.append(model.clock.item("tick_steps") * model.step)
    assert ticks == pytest.approx([2.5e-3, 1.25e-3, 1e-3], abs=0.51 * model.step)


def test_peak_tension_does_not_depend_on_the_step_where_a_track_crosses_the_middle_of_uneven_lanes():
    """A track that changed lanes there met a jump in the ground, whose blow depended on the step."""
    waves = {"kind": "harmonic", "amplitude": "60 mm", "wavelength": "5 m", "right_shift": "1 m"}
    options = {"ground": waves, "speed": "25 km/h", "delta_v": 0.4, "duration": 3, "set": changes("damped")}
    peaks = []
    for scale in (1, 0.7):
        run = grouser.run("carrier", "steer", step_scale=scale, **options)
        assert run.series.y[-1] > 2.159 / 2
        assert np.abs(np.diff(run.series.energy_imbalance)).max() < 100  # J; that jump made 2,500
        peaks.append(max(run.series[f"link_tension_peak_{side}"].values.max() for side in ("left", "right")))
    assert peaks[0] == pytest.approx(peaks[1], rel=0.1)  # the manual's error of single peaks


def test_check_states_the_error_of_peaks_unless_the_filter_is_off():
    def figures(**options):
        return model_of("carrier", **options).running_gear.design_figures()["left_track"]

    assert "joint_filter = false" in figures()["filter_error"][0]
    assert "filter_error" not in figures(joint_filter=False)


@pytest.mark.parametrize("options", [{"vehicle": "carrier", "tracks": "band"}, {"vehicle": "loader"}])
def test_the_key_is_refused_without_links(options):
    with pytest.raises(grouser.InputError, match=r"joint_filter.*only on tracks of links"):
        grouser.Simulation(joint_filter=False, **options)


def test_a_slack_track_skips_as_many_teeth_as_without_the_filter():
    """It backs up a grade on low teeth. A skip that falls at the end of the run may count on either side or not."""
    sprocket, idler = {"tooth_height": 0.02, "pressure_angle": "35 deg"}, {"preload": 0, "stiffness": 1e5}
    vehicle = plain({"sprocket": sprocket, "idler": idler, "tension": "8 kN"})
    default, unfiltered = (
        grouser.run(vehicle, "straight", speed=-1, grade=-0.25, duration=3, joint_filter=is_on).summary
        for is_on in (True, False)
    )
    assert unfiltered["tooth_skips"] > 4
    assert default["tooth_skips"] == pytest.approx(unfiltered["tooth_skips"], abs=2)
