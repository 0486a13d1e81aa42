"""Thousands of games on boards of one size, stepped in one call."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

import arena_engine
from arena_client.boards import folders
from expanded_othello.arguments import BoardSize, Obstacles, whole_number
from expanded_othello.env import OthelloEnv
from expanded_othello.presets import all_arguments, preset_arguments
from expanded_othello.tasks import arguments_by_game, draw_objectives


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
    as it is. Each call returns new arrays, or with `reuse_arrays` overwrites the same ones. Each rule
    but the board may be a list, with a value for each game.
    """

    def __init__(
        self,
        num_envs: int,
        board_size: BoardSize = 8,
        obstacles: Obstacles = None,
        win_cond: float | Sequence[float] = 1.01,
        n_turns: int | Sequence[int | None] | None = -1,
        turn_rule: str | Sequence[str] = "default",
        *,
        capture_through_obstacles: bool | Sequence[bool] = False,
        share_of: str | Sequence[str] = "discs",
        k_from: float | Sequence[float] = 0.5,
        on_illegal: Literal["raise", "ignore"] = "raise",
        reuse_arrays: bool = False,
        seed: int | None = None,
    ) -> None:
        if on_illegal not in ("raise", "ignore"):
            raise ValueError(f"on_illegal is 'raise' or 'ignore', not {on_illegal!r}")
        self._num_envs = whole_number("num_envs", num_envs)
        rules = {
            "board_size": board_size,
            "obstacles": None if obstacles is None else list(obstacles),
            "win_cond": win_cond,
            "n_turns": n_turns,
            "turn_rule": turn_rule,
            "capture_through_obstacles": capture_through_obstacles,
            "share_of": share_of,
            "k_from": k_from,
        }
        self._all_or_nothing, self._reuses = on_illegal == "raise", reuse_arrays
        self._random = np.random.default_rng(seed)
        self._start([OthelloEnv(**each) for each in arguments_by_game(self._num_envs, rules)])

    def _start(self, tasks: Sequence[OthelloEnv]) -> None:
        """The games take `tasks` in turn."""
        self._tasks = tasks
        rules = itertools.cycle([task.rules for task in tasks])
        self._games = arena_engine.Batch(tuple(itertools.islice(rules, max(self._num_envs, 0))))
        self.board_height, self.board_width = tasks[0].board_size
        self._reused = self._new_arrays() if self._reuses else None

    @classmethod
    def from_preset(cls, num_envs: int, preset_id: int, **options: Any) -> Self:
        return cls(num_envs, **preset_arguments(preset_id) | options)

    @classmethod
    def from_tasks(cls, num_envs: int, tasks: Sequence[dict[str, Any]], **options: Any) -> Self:
        """The games take the tasks in turn. Each has the arguments of an OthelloEnv, and all one size."""
        if not 0 < len(tasks) <= num_envs:
            raise ValueError(f"{num_envs} games can play 1 to {num_envs} tasks, not {len(tasks)}")
        if unknown := options.keys() - {"on_illegal", "reuse_arrays", "seed"}:
            raise TypeError(f"{min(unknown)} is not an option of the whole batch; put it in each task")
        games = [OthelloEnv(**{key: task[key] for key in task.keys() - {"id", "name"}}) for task in tasks]
        if len(sizes := sorted({game.board_size for game in games})) > 1:
            raise ValueError(f"one batch has one size of board, not {sizes}; make a batch for each")
        batch = cls(num_envs, **options)
        batch._start(games)
        return batch

    @classmethod
    def from_folder(cls, num_envs: int, folder: str | os.PathLike[str], **options: Any) -> Self:
        """Its environments are the tasks, in the order of their ids."""
        return cls.from_tasks(num_envs, list(map(all_arguments, folders.scan(Path(folder)))), **options)

    @classmethod
    def from_open_suite(
        cls, num_envs: int, board_size: BoardSize = 8, obstacles: Obstacles = None, **options: Any
    ) -> Self:
        """Each game has an objective and a turn limit of its own. `seed` fixes them."""
        drawn = draw_objectives(num_envs, OthelloEnv(board_size, obstacles).environment, options.get("seed"))
        return cls.from_tasks(num_envs, list(map(all_arguments, drawn)), **options)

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
        return self._step(self._checked(actions))

    def step_against_random(self, actions: ArrayLike | None, color: int, seed: int) -> BatchStep:
        """For the Gymnasium vector environment, as c/batch.h describes. Don't mix it with `step`."""
        arrays = self._reused or self._new_arrays()
        self._games.step(None if actions is None else self._checked(actions), arrays, False, (color, seed))
        return arrays

    @contextmanager
    def keeping(self, games: Iterable[int]) -> Iterator[None]:
        """Afterwards those games are as they were. For the vector environment's reset of some games."""
        positions = {game: self._games.get(game) for game in games}
        yield
        for game, position in positions.items():
            self._games.put(game, position)

    def _checked(self, actions: ArrayLike) -> NDArray[np.int64]:
        actions = np.asarray(actions)
        if actions.shape != (self._num_envs,):
            raise ValueError(
                f"actions must have the shape ({self._num_envs},), one for each game, not {actions.shape}"
            )
        if actions.dtype.kind not in "iu":
            raise TypeError(f"actions must be integers, not {actions.dtype}; convert them with astype(int)")
        return np.require(actions, np.int64, ["C", "A"])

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
        position, game = self._games.get(index), self._tasks[index % len(self._tasks)].clone()
        game.position = position
        return game

    def _new_arrays(self) -> BatchStep:
        count, shape = self._num_envs, self._tasks[0].board.shape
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
        over = [self._games.get(index).is_over for index in range(self._num_envs)]
        return self.__dict__ | {"_games": games, "_over": over, "_reused": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        over = state.pop("_over")
        self.__dict__.update(state)
        self._start(state["_games"])
        for index, game in enumerate(state["_games"]):
            self._games.put(index, game.position, over[index])
