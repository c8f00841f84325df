"""The Gymnasium environments."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from memory import growth_over_a_thousand

import grouser
import grouser.gym

NAME = "Grouser/FollowRoute-v0"


@pytest.fixture(scope="module")
def env():
    return gymnasium.make(NAME)


def pursue(observation):
    return np.stack([np.full_like(observation[..., 0], 0.8), 4 * observation[..., 3]], axis=-1)


def test_check_env_passes_without_a_warning(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


def test_steering_for_the_route_arrives_and_driving_straight_does_not(env):
    outcomes = []
    for policy in (pursue, lambda observation: np.array([1.0, 0.0])):
        observation, total, ended, truncated = env.reset(seed=3)[0], 0.0, False, False
        while not (ended or truncated):
            observation, reward, ended, truncated, info = env.step(policy(observation))
            total += reward
        outcomes.append((info["is_success"], total))
        # The offset is the distance to the nearest point of the route, which has one every 0.3 m.
        place = env.unwrapped.world.state(0)["position"][:2]
        assert abs(info["offset"]) == pytest.approx(
            np.linalg.norm(env.unwrapped.route - place, axis=1).min(), abs=0.4
        )
    assert [arrived for arrived, _ in outcomes] == [True, False]
    assert 200 < outcomes[0][1] < 251  # 120 m at 0.5 m for a reward of 1, and 10 for arriving


def test_each_of_a_vector_is_the_single_environment_with_its_seed(env):
    vector = gymnasium.make_vec(NAME, 3, threads=2, max_episode_steps=12)
    assert isinstance(vector.unwrapped, grouser.gym.FollowRouteVector)
    actions = np.random.default_rng(0).uniform(-0.2, 1, (20, 3, 2))
    first = vector.reset(seed=40)[0]
    steps = [vector.step(action) for action in actions]
    assert first in vector.observation_space and steps[11][3].all() and not steps[12][3].any()
    np.testing.assert_equal(env.reset(seed=42)[0], first[2])
    for index, (observations, rewards, *_) in enumerate(steps):
        alone = (env.reset()[0], 0.0) if index == 12 else env.step(actions[index, 2])[:2]
        np.testing.assert_equal((observations[2], rewards[2]), alone)
    before = steps[-1][0]
    after = vector.reset(options={"reset_mask": np.array([False, True, False])})[0]
    assert (before == after).all(axis=1).tolist() == [True, False, True]


def test_a_bad_action_or_option_is_refused(env):
    env.reset(seed=1)
    env.step(np.ones(2))
    before = env.unwrapped.world.snapshot().arrays
    for action in ([np.nan, 0], [0, np.inf], [1], "left"):
        with pytest.raises(grouser.InputError, match="action"):
            env.step(action)
    np.testing.assert_equal(env.unwrapped.world.snapshot().arrays, before)
    with pytest.raises(grouser.InputError, match="did you mean 'top_speed'"):
        gymnasium.make(NAME, topspeed=3)


def test_a_wheeled_vehicle_steers_its_wheels():
    env = gymnasium.make(NAME, vehicle="loader", soil="firm", ground="flat", set={"vehicle.hull.mass": "9 t"})
    env.reset(seed=0)
    for _ in range(15):
        observation = env.step(np.array([0.4, 1.0]))[0]
    assert observation[8] > 0.1


def test_a_thousand_resets_leave_memory_flat():
    env = gymnasium.make(NAME, ground="flat")

    def episode():
        env.reset()
        env.step(np.ones(2))

    assert growth_over_a_thousand(episode) < 20_000  # bytes; any object lost each time would be more


FIELD = "Grouser/CrossField-v0"
SENSORS = {
    "imu": {"acceleration_noise": 0.1},
    "odometry": {},
    "gnss": {},
    "lidar": {"at": [0, 0, 0.5], "rows": 2, "columns": 3, "noise": 0.01, "max_range": 10},
    "height_scan": {"spacing": 1.0},
}


def test_crossing_passes_check_env_with_its_frames():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(FIELD, render_mode="rgb_array").unwrapped, skip_close_check=True)


def test_a_frame_shows_the_vehicle_on_its_route_and_is_the_same_in_a_vector():
    env = gymnasium.make(NAME, render_mode="rgb_array")
    vector = gymnasium.make_vec(NAME, 2, render_mode="rgb_array")
    env.reset(seed=5), vector.reset(seed=4)
    frame, frames = env.render(), vector.render()
    assert frame.shape == (320, 480, 3) and frame.dtype == np.uint8
    assert np.array_equal(frame, frames[1]) and not np.array_equal(frame, frames[0])
    red, green, blue = np.moveaxis(frame.astype(int), -1, 0)
    assert (blue > red + 100).sum() > 200  # the route
    assert (green > red + 5)[150:220, 190:260].mean() > 0.2 and (red > green)[
        :, :100
    ].all()  # the hull, and sand
    with pytest.raises(grouser.InputError, match="rgb_array"):
        grouser.gym.FollowRoute(render_mode="human")


def test_sensors_are_observed_and_their_noise_follows_the_episodes_seed():
    env = gymnasium.make(FIELD, sensors=SENSORS)
    vector = gymnasium.make_vec(FIELD, 2, sensors=SENSORS, threads=2)
    np.testing.assert_equal(env.reset(seed=8)[0], vector.reset(seed=7)[0][1])
    for _ in range(10):
        observation, together = env.step(np.array([1.0, 0.0]))[0], vector.step(np.array([[0, 1], [1, 0]]))[0]
        np.testing.assert_equal(observation, together[1])
    parts, readings = env.unwrapped.observation_parts, env.unwrapped.world.sensors(0)
    assert observation.shape == (8 + 6 + 6 + 2 + 6 + 6,) and observation in env.observation_space
    assert observation[parts["imu"]][:3] * 9.81 == pytest.approx(readings["imu"]["acceleration"], rel=1e-5)
    assert observation[parts["lidar"]][:3] * 10 == pytest.approx(readings["lidar"]["ranges"][0], rel=1e-5)
    assert (observation[parts["lidar"]][3:] == 1).all() and (observation[parts["height_scan"]] < 0).all()
    reckoned, true = (np.hypot(*observation[parts[name]][:2]) for name in ("odometry", "gnss"))
    assert reckoned == pytest.approx(true, rel=0.1) and true > 0.05
    assert gymnasium.make(NAME, sensors=SENSORS, observe=["imu"]).observation_space.shape == (13 + 6,)
    with pytest.raises(grouser.InputError, match="did you mean 'lidar'"):
        gymnasium.make(FIELD, observe=["lidr"])


def test_driving_for_the_goal_arrives_on_an_empty_field_and_strikes_rocks_on_a_full_one():
    outcomes = []
    for rocks in (0, 50):
        env = gymnasium.make(FIELD, rocks=rocks)
        (observation, info), total, strikes = env.reset(seed=1), 0.0, 0
        distance = info["distance"]
        for _ in range(150 if rocks == 0 else 40):
            observation, reward, ended, _, info = env.step(np.array([1.0, 2 * observation[0]]))
            total, strikes = total + reward, strikes + info["has_struck"]
            if ended:
                break
        # A reward of 1 is 0.15 m of headway.
        assert total == pytest.approx(
            (distance - info["distance"]) / 0.15 - strikes + 10 * info["is_success"]
        )
        outcomes.append((info["is_success"], strikes > 0))
    assert outcomes == [(True, False), (False, True)]
