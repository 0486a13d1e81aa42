"""The Gymnasium environment: one learner against a chosen opponent."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from arena_client.engine import BLACK, WHITE
from expanded_othello import rendering
from expanded_othello.agents.base import BaseAgent
from expanded_othello.agents.named import named_agent
from expanded_othello.arguments import Mask, Planes, whole_number
from expanded_othello.env import OthelloEnv
from expanded_othello.players import mask_of, player_of
from expanded_othello.presets import with_preset
from expanded_othello.tasks import BY_GAME

COLORS = {"black": BLACK, "white": WHITE, "random": 0}


def color_of(name: str) -> int:
    """0 is a coin's toss for each game."""
    if name not in COLORS:
        raise ValueError(f"color is 'black', 'white' or 'random', not {name!r}")
    return COLORS[name]


def spaces_of(game: OthelloEnv) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(0, 1, game.board.shape, np.float32), spaces.Discrete(game.board[0].size)


class OthelloGymEnv(gymnasium.Env[Planes, np.int64]):
    """A step is the learner's move and the replies to it. An illegal move loses the game at once."""

    metadata = {"render_modes": list(rendering.MODES), "render_fps": 2}  # noqa: RUF012 (Gymnasium's)

    def __init__(
        self,
        opponent: object = "random",
        color: str = "random",
        preset: int | None = None,
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        if render_mode is not None:
            rendering.check_mode(render_mode)
        if listed := [name for name in BY_GAME if np.ndim(rules.get(name, 0))]:
            raise TypeError(
                f"one game has one {listed[0]}; for a list, use make_vec with no vectorization_mode"
            )
        self.render_mode = render_mode
        self.game = OthelloEnv(**with_preset(preset, rules))
        self.observation_space, self.action_space = spaces_of(self.game)
        self._opponent, self._wanted_color = opponent, color_of(color)
        player_of(self._new_opponent(0))  # refuses a wrong one now
        self.color, self._rival, self._has_forfeited = BLACK, opponent, False

    def _new_opponent(self, seed: int) -> object:
        if isinstance(self._opponent, BaseAgent):
            return self._opponent.seeded(seed)
        return named_agent(self._opponent, seed) if isinstance(self._opponent, str) else self._opponent

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        super().reset(seed=seed)
        self.color = self._wanted_color or (BLACK, WHITE)[self.np_random.integers(2)]
        self._rival, self._has_forfeited = self._new_opponent(int(self.np_random.integers(2**63))), False
        self.game.reset()
        return self._reply()

    def step(self, action: Any) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        action, position = whole_number("an action, row * board_width + col,", action), self.game.position
        if not self._is_over:
            self._has_forfeited = action not in position.moves()
            self.game.position = position if self._has_forfeited else position.play(action)
        observation, info = self._reply()
        result = -1 if self._has_forfeited else self.color * self.game.get_winner() * self._is_over
        return observation, float(result), self._is_over, False, info

    @property
    def _is_over(self) -> bool:
        return self._has_forfeited or self.game.is_done()

    def _reply(self) -> tuple[Planes, dict[str, Any]]:
        game = self.game
        while not self._is_over and (position := game.position).player != self.color:
            game.position = position  # in case a side has passed
            move = player_of(self._rival)(game)
            if move is None or not game.step(*move):
                raise ValueError(f"the opponent chose {move}, and the legal moves are {game.valid_moves()}")
        if self.render_mode == "human":
            self.render()
        planes = game.board.take((0, 1, 2) if self.color == BLACK else (1, 0, 2), axis=0)
        return planes, {"action_mask": self.action_masks(), "color": self.color}

    def action_masks(self) -> Mask:
        """By the name that sb3-contrib calls. Once the game is over any action will do, so all are 1."""
        return np.ones(self.game.board[0].size, np.int8) if self._is_over else mask_of(self.game)

    def render(self) -> Any:
        return self.game.render(self.render_mode or "human")
