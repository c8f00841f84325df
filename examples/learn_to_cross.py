"""A robot learns to cross a field of rocks by its lidar: a linear policy, trained by the cross-entropy method.

python examples/learn_to_cross.py
"""

import gymnasium
import numpy as np

import grouser.gym  # noqa: F401

POLICIES, BEST, GENERATIONS, STEPS = 32, 6, 8, 200
envs = gymnasium.make_vec("Grouser/CrossField-v0", POLICIES)
random = np.random.default_rng(0)


def episodes(act, seeds):
    """Run one episode in each environment, and give its return and whether it reached the goal."""
    observations = envs.reset(seed=seeds)[0]
    returns, arrived, is_over = np.zeros(POLICIES), np.zeros(POLICIES, bool), np.zeros(POLICIES, bool)
    for _ in range(STEPS):
        observations, rewards, ended, _, infos = envs.step(act(observations))
        returns += rewards * ~is_over
        arrived |= infos["is_success"] & ~is_over
        is_over |= ended
        if is_over.all():
            break
    return returns, arrived


def linear(weights):
    """Speed and steering are weighted sums of the goal's bearing and of how near the rocks are in five sectors."""

    def act(observations):
        nearness = 1 - observations[:, envs.observation_parts["lidar"]].reshape(-1, 5, 3).min(axis=2)
        right, left = nearness[:, :3], nearness[:, :1:-1]
        speed = np.column_stack([np.ones(POLICIES), (left + right) / 2])
        steering = np.column_stack([observations[:, 0], (right - left)[:, :2], nearness[:, 2]])
        return np.sum(weights * np.stack([speed, steering], axis=1), axis=2)

    return act


mean, spread = np.zeros((2, 4)), np.ones((2, 4))
for generation in range(GENERATIONS):
    weights = mean + spread * random.standard_normal((POLICIES, 2, 4))
    # All policies of a generation get the same start and goal, so that luck does not choose among them.
    returns = episodes(linear(weights), [generation] * POLICIES)[0]
    best = weights[np.argsort(returns)[-BEST:]]
    mean, spread = (mean + 2 * best.mean(axis=0)) / 3, (spread + best.std(axis=0)) / 2 + 0.05
    print(f"generation {generation}: mean return {returns.mean():.0f}")

policies = {
    "random": lambda observations: random.uniform(-1, 1, (POLICIES, 2)),
    "straight for the goal": lambda observations: np.column_stack(
        [np.ones(POLICIES), 2 * observations[:, 0]]
    ),
    "trained": linear(mean),
}
for name, act in policies.items():
    returns, arrived = episodes(act, 1000)  # these starts and goals were not trained on
    print(f"{name}: mean return {returns.mean():.0f}, {arrived.sum()} of {POLICIES} arrive")
