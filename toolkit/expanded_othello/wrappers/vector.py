"""Gymnasium's vector environment, at the speed of a BatchEnv."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import TimeLimit
from numpy.typing import NDArray

from expanded_othello.arguments import Planes
from expanded_othello.batch import BatchEnv, BatchStep
from expanded_othello.presets import with_preset
from expanded_othello.tasks import arguments_by_game
from expanded_othello.wrappers.single import OthelloGymEnv, color_of, spaces_of

Flags = NDArray[np.bool_]


def make_vector_env(
    num_envs: int = 1,
    opponent: object = "random",
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    """Only the random mover replies inside the batch. Any other opponent costs more than a Python call."""
    autoreset_mode = AutoresetMode(autoreset_mode)
    if (opponent, render_mode, max_episode_steps, autoreset_mode) == (
        "random",
        None,
        None,
        AutoresetMode.NEXT_STEP,
    ):
        return OthelloVectorEnv(num_envs, **options)

    make = partial(_single_env, max_episode_steps, opponent=opponent, render_mode=render_mode)
    tasks = itertools.islice(itertools.cycle(arguments_by_game(num_envs, options)), num_envs)
    return SyncVectorEnv([partial(make, **each) for each in tasks], autoreset_mode=autoreset_mode)


def _single_env(max_steps: int | None, **options: Any) -> Env[Any, Any]:
    env = OthelloGymEnv(**options)
    return TimeLimit(env, max_steps) if max_steps else env


class OthelloVectorEnv(VectorEnv[Planes, NDArray[np.int64], Any]):
    """Each game is an OthelloGymEnv's against the random mover. It starts again at the step after its end."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012 (Gymnasium's)

    def __init__(self, num_envs: int, color: str = "random", preset: int | None = None, **rules: Any) -> None:
        self._batch, self._color = BatchEnv(num_envs, **with_preset(preset, rules)), color_of(color)
        self.num_envs = self._batch.num_envs
        self.single_observation_space, self.single_action_space = spaces_of(self._batch.snapshot(0))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._last: BatchStep | None = None

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        """The games share one random stream, so a list of seeds makes one seed."""
        super().reset(
            seed=int(np.random.default_rng(seed).integers(2**63)) if isinstance(seed, Sequence) else seed
        )
        if (to_reset := (options or {}).get("reset_mask")) is None:
            step = self._play(None)
        else:
            step = self._reset_only(np.asarray(to_reset))
        return step.observations, self._info(step)

    def _reset_only(self, to_reset: Flags) -> BatchStep:
        if to_reset.shape != (self.num_envs,) or to_reset.dtype != np.bool_:
            raise ValueError(f"reset_mask must have a bool for each of the {self.num_envs} games")
        kept = np.flatnonzero(~to_reset)
        rows = {name: array[kept] for name, array in self._begun()._asdict().items()}
        with self._batch.keeping(kept):
            step = self._play(None)
        for name, array in step._asdict().items():
            array[kept] = rows[name]
        return step

    def step(self, actions: Any) -> tuple[Planes, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        self._begun()
        step = self._play(actions)
        return (
            step.observations,
            step.rewards,
            step.dones,
            np.zeros(self.num_envs, np.bool_),
            self._info(step),
        )

    def _begun(self) -> BatchStep:
        if self._last is None:
            raise ResetNeeded("call reset() for all the games first")
        return self._last

    def _play(self, actions: Any) -> BatchStep:
        self._last = self._batch.step_against_random(
            actions, self._color, int(self.np_random.integers(2**63))
        )
        return self._last

    def _info(self, step: BatchStep) -> dict[str, Any]:
        everyone = np.ones(self.num_envs, np.bool_)  # Gymnasium's mark of which games have an entry
        return {
            "action_mask": step.masks,
            "_action_mask": everyone,
            "color": step.players,
            "_color": everyone,
        }
