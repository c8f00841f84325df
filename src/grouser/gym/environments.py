"""A course as Gymnasium's two kinds of environment. With the same seed, an episode is the same in both."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.utils import EzPickle, seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from grouser.files.errors import InputError, shown
from grouser.gym.course import Course
from grouser.gym.crossing import Crossing
from grouser.gym.task import LARGEST_OBSERVATION, PERIOD, DrivingTask, read_actions
from grouser.numerics.structs import Array
from grouser.simulation.world.arguments import read_count

EPISODE_STEPS = 600

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": round(1 / PERIOD)}
_MOST_ENVIRONMENTS, _MOST_STEPS = 100_000, 1_000_000_000


class FollowRoute(gymnasium.Env[Array, Array], EzPickle):
    """Drive along a random winding route over soft, rough ground. docs/learning.md lists the options."""

    _kind: type[DrivingTask] = Course
    metadata = _METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        EzPickle.__init__(self, render_mode, **options)
        self.render_mode = _read_render_mode(render_mode)
        self._task = self._kind(1, 1, **options)
        self.observation_space, self.action_space = _spaces(self._task)
        self.world, self.observation_parts = self._task.world, self._task.parts
        self._has_started = False

    @property
    def route(self) -> Array:
        """(points, 2) places along this episode's route."""
        return np.asarray(self._task.routes()[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        _check_options(options, ())
        super().reset(seed=seed)
        self._task.start(np.zeros(1, int), [self.np_random])
        self._has_started = True
        return self._task.observations()[0], self._info()

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._has_started:
            raise ResetNeeded("call reset before step")
        rewards, ended = self._task.step(read_actions(action, (2,)))
        return self._task.observations()[0], float(rewards[0]), bool(ended[0]), False, self._info()

    def render(self) -> Any:
        """Draw the vehicle and its surroundings as (rows, columns, 3) bytes."""
        return _frames(self._task, self._has_started)[0] if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        return {name: values.item(0) for name, values in self._task.infos().items()}


class FollowRouteVector(VectorEnv[Array, Array, Array]):
    """Many of `FollowRoute` in one world, whose threads step them. An episode restarts in the step after its last."""

    _kind: type[DrivingTask] = Course
    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int = EPISODE_STEPS,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.render_mode = _read_render_mode(render_mode)
        self.metadata = dict(self.metadata)
        self.num_envs = read_count("num_envs", num_envs, _MOST_ENVIRONMENTS)
        self._most_steps = read_count("max_episode_steps", max_episode_steps, _MOST_STEPS)
        self._task = self._kind(self.num_envs, threads, **options)
        self.world, self.observation_parts = self._task.world, self._task.parts
        self.single_observation_space, self.single_action_space = _spaces(self._task)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._generators = [seeding.np_random()[0] for _ in range(self.num_envs)]
        self._steps, self._is_over = np.zeros(self.num_envs, int), np.zeros(self.num_envs, bool)
        self._has_started = False

    @property
    def routes(self) -> Array:
        """(environments, points, 2) places along the routes."""
        return self._task.routes()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Environment i gets `seed` + i, or the i-th of a list. The option `reset_mask` chooses some of them."""
        _check_options(options, ("reset_mask",))
        count = self.num_envs
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if mask.shape != (count,) or mask.dtype != bool or not (self._has_started or mask.all()):
            raise InputError(f"reset_mask: give True or False for each of {count}, and at first True for all")
        if isinstance(seed, int | np.integer):
            seed = range(seed, seed + count)
        seeds = [None] * count if seed is None else list(seed)
        if len(seeds) != count:
            raise InputError(
                f"seed = {shown(seed)}: give one number, or one for each of {count} environments"
            )
        self._generators = [
            seeding.np_random(own)[0] if is_chosen and own is not None else generator
            for generator, own, is_chosen in zip(self._generators, seeds, mask, strict=True)
        ]
        self._restart(np.flatnonzero(mask))
        self._has_started = True
        return self._task.observations(), self._infos()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._has_started:
            raise ResetNeeded("call reset before step")
        rewards, ended = self._task.step(read_actions(actions, (self.num_envs, 2)))
        self._steps += 1
        restarted = np.flatnonzero(self._is_over)
        self._restart(restarted)
        rewards[restarted], ended[restarted] = 0.0, False
        truncated = self._steps >= self._most_steps
        self._is_over = ended | truncated
        return self._task.observations(), rewards, ended, truncated, self._infos()

    def render(self) -> Any:
        """Draw a frame for each environment."""
        return _frames(self._task, self._has_started) if self.render_mode else None

    def _restart(self, which: Array) -> None:
        if len(which):
            self._task.start(which, [self._generators[index] for index in which])
            self._steps[which], self._is_over[which] = 0, False

    def _infos(self) -> dict[str, Any]:
        infos = self._task.infos()
        return infos | {f"_{name}": np.ones(self.num_envs, bool) for name in infos}


class CrossField(FollowRoute):
    """Reach a goal beyond a rough field of rocks. docs/learning.md lists the options."""

    _kind = Crossing


class CrossFieldVector(FollowRouteVector):
    """Many of `CrossField` in one world, whose threads step them. An episode restarts in the step after its last."""

    _kind = Crossing


def _spaces(task: DrivingTask) -> tuple[Box, Box]:
    most = LARGEST_OBSERVATION
    return Box(-most, most, (task.observation_count,), np.float32), Box(-1.0, 1.0, (2,), np.float32)


def _read_render_mode(mode: Any) -> str | None:
    if mode not in (None, "rgb_array"):
        raise InputError(f'render_mode = {shown(mode)}: give "rgb_array", or None')
    return None if mode is None else str(mode)


def _frames(task: DrivingTask, has_started: bool) -> tuple[Array, ...]:
    if not has_started:
        raise ResetNeeded("call reset before render")
    return task.frames()


def _check_options(options: dict[str, Any] | None, known: Sequence[str]) -> None:
    if unknown := list((options or {}).keys() - known):
        raise InputError(f"options: {shown(unknown[0])} would have no effect; give options to gymnasium.make")
