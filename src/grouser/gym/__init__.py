"""Gymnasium environments. Importing this registers `Grouser/FollowRoute-v0` and `Grouser/CrossField-v0`."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'grouser.gym needs Gymnasium: run pip install ".[gym]" in your clone of Grouser'
    ) from error

from grouser.gym.environments import (
    EPISODE_STEPS,
    CrossField,
    CrossFieldVector,
    FollowRoute,
    FollowRouteVector,
)

__all__ = ["CrossField", "CrossFieldVector", "FollowRoute", "FollowRouteVector"]

for _name in ("FollowRoute", "CrossField"):
    gymnasium.register(
        f"Grouser/{_name}-v0",
        entry_point=f"grouser.gym:{_name}",
        vector_entry_point=f"grouser.gym:{_name}Vector",
        max_episode_steps=EPISODE_STEPS,
    )
