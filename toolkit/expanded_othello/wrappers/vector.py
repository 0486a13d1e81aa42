"""Gymnasium's vector environment, at the speed of a BatchEnv."""

import itertools
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from expanded_othello.arguments import Planes
from expanded_othello.batch import BatchEnv, BatchStep
from expanded_othello.presets import with_preset
from expanded_othello.tasks import arguments_by_game
from expanded_othello.wrappers.single import OthelloGymEnv, color_of, spaces_of

Flags = NDArray[np.bool_]


def make_vector_env(
    num_envs: int = 1, opponent: object = "random", render_mode: str | None = None, **options: Any
) -> VectorEnv[Any, Any, Any]:
    """Only the random mover replies inside the batch. Any other opponent costs more than a Python call."""
    if opponent == "random" and render_mode is None:
        return OthelloVectorEnv(num_envs, **options)
    tasks = itertools.islice(itertools.cycle(arguments_by_game(num_envs, options)), num_envs)
    return SyncVectorEnv(
        [partial(OthelloGymEnv, opponent, render_mode=render_mode, **each) for each in tasks]
    )


class OthelloVectorEnv(VectorEnv[Planes, NDArray[np.int64], Any]):
    """Each game is an OthelloGymEnv's against the random mover. It starts again at the step after its end."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012 (Gymnasium's)

    def __init__(self, num_envs: int, color: str = "random", preset: int | None = None, **rules: Any) -> None:
        self._batch, self._color = BatchEnv(num_envs, **with_preset(preset, rules)), color_of(color)
        self.num_envs = self._batch.num_envs
        self.single_observation_space, self.single_action_space = spaces_of(self._batch.snapshot(0))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        super().reset(seed=seed)
        step, info = self._play(None)
        return step.observations, info

    def step(self, actions: Any) -> tuple[Planes, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        step, info = self._play(actions)
        return step.observations, step.rewards, step.dones, np.zeros(self.num_envs, np.bool_), info

    def _play(self, actions: Any) -> tuple[BatchStep, dict[str, Any]]:
        step = self._batch.step_against_random(actions, self._color, int(self.np_random.integers(2**63)))
        everyone = np.ones(self.num_envs, np.bool_)  # Gymnasium's mark of which games have an entry
        info = {
            "action_mask": step.masks,
            "_action_mask": everyone,
            "color": step.players,
            "_color": everyone,
        }
        return step, info
