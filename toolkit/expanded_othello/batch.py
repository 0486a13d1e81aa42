"""Thousands of games of one environment, stepped in one call."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

import arena_engine
from expanded_othello.arguments import BoardSize, Obstacles, whole_number
from expanded_othello.env import OthelloEnv
from expanded_othello.presets import preset_arguments


class BatchStep(NamedTuple):
    """A row for each game. The C engine fills the arrays in this order."""

    # What is to be played next. Where a game has just ended, that is the start of a new one.
    observations: NDArray[np.float32]  # (n, 3, H, W), from the side of `players`
    masks: NDArray[np.int8]  # (n, H * W), never all 0
    players: NDArray[np.int8]  # 1 or -1
    # What the step did. All but `movers` are 0 where the game goes on.
    rewards: NDArray[np.float32]  # for the side in `movers`
    dones: NDArray[np.bool_]
    movers: NDArray[np.int8]  # the side that placed a disc, or 0 where none was placed
    winners: NDArray[np.int8]
    final_counts: NDArray[np.int16]  # (n, 2): black's discs and white's


class BatchEnv:
    """Passes are automatic, and a game that ends starts again within the same step.

    An illegal action raises ValueError and no game moves. With `on_illegal="ignore"` only that game stays
    as it is. Each call returns new arrays, or with `reuse_arrays` overwrites the same ones.
    """

    def __init__(
        self,
        num_envs: int,
        board_size: BoardSize = 8,
        obstacles: Obstacles = None,
        win_cond: float = 1.01,
        n_turns: int | None = -1,
        turn_rule: str = "default",
        *,
        capture_through_obstacles: bool = False,
        share_of: str = "discs",
        k_from: float = 0.5,
        on_illegal: Literal["raise", "ignore"] = "raise",
        reuse_arrays: bool = False,
        seed: int | None = None,
    ) -> None:
        if on_illegal not in ("raise", "ignore"):
            raise ValueError(f"on_illegal is 'raise' or 'ignore', not {on_illegal!r}")
        self._new_game = OthelloEnv(
            board_size,
            obstacles,
            turn_rule,
            win_cond,
            n_turns,
            capture_through_obstacles=capture_through_obstacles,
            share_of=share_of,
            k_from=k_from,
        )
        self._num_envs = whole_number("num_envs", num_envs)
        self._games = arena_engine.Batch(self._new_game.rules, self._num_envs)
        self.board_height, self.board_width = self._new_game.board_size
        self._all_or_nothing = on_illegal == "raise"
        self._reused = self._new_arrays() if reuse_arrays else None
        self._random = np.random.default_rng(seed)

    @classmethod
    def from_preset(cls, num_envs: int, preset_id: int, **options: Any) -> Self:
        return cls(num_envs, **preset_arguments(preset_id) | options)

    @property
    def num_envs(self) -> int:
        return self._num_envs

    def reset(self, seed: int | None = None) -> BatchStep:
        """Starts every game again. `seed` fixes `random_actions`."""
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._games.reset()
        return self._step(None)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Plays `row * board_width + col` in each game, for the side that is to move there."""
        actions = np.asarray(actions)
        if actions.shape != (self._num_envs,):
            raise ValueError(
                f"actions must have the shape ({self._num_envs},), one for each game, not {actions.shape}"
            )
        if actions.dtype.kind not in "iu":
            raise TypeError(f"actions must be integers, not {actions.dtype}; convert them with astype(int)")
        return self._step(np.require(actions, np.int64, ["C", "A"]))

    def _step(self, actions: NDArray[np.int64] | None) -> BatchStep:
        arrays = self._reused or self._new_arrays()
        refused = self._games.step(actions, arrays, self._all_or_nothing)
        if refused is not None and actions is not None:
            raise ValueError(
                f"action {actions[refused]} is illegal in game {refused}, which allows "
                f"{self._games.get(refused).moves()}, so no game has moved; choose from `masks`, or make the "
                "batch with on_illegal='ignore'"
            )
        return arrays

    def random_actions(self) -> NDArray[np.int64]:
        """A legal action for each game, each as likely as the others."""
        actions = np.empty(self._num_envs, np.int64)
        self._games.pick(self._random.random(self._num_envs), actions)
        return actions

    def snapshot(self, index: int) -> OthelloEnv:
        """A copy of one game, to render or to show to an agent's `select_action`."""
        game = self._new_game.clone()
        game.position = self._games.get(index)
        return game

    def _new_arrays(self) -> BatchStep:
        count, shape = self._num_envs, self._new_game.board.shape
        return BatchStep(
            observations=np.empty((count, *shape), np.float32),
            masks=np.empty((count, shape[1] * shape[2]), np.int8),
            players=np.empty(count, np.int8),
            rewards=np.empty(count, np.float32),
            dones=np.empty(count, np.bool_),
            movers=np.empty(count, np.int8),
            winners=np.empty(count, np.int8),
            final_counts=np.empty((count, 2), np.int16),
        )

    def __getstate__(self) -> dict[str, Any]:
        games = [self.snapshot(index) for index in range(self._num_envs)]
        return self.__dict__ | {"_games": games, "_reused": self._reused is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._reused = self._new_arrays() if state["_reused"] else None
        self._games = arena_engine.Batch(self._new_game.rules, self._num_envs)
        for index, game in enumerate(state["_games"]):
            self._games.put(index, game.position)
