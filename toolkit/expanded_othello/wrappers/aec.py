"""The PettingZoo environment."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from arena_client.engine import BLACK, WHITE
from arena_engine import Position, write_mask, write_planes
from expanded_othello import rendering
from expanded_othello.arguments import BoardSize, Obstacles, Planes, whole_number
from expanded_othello.env import OthelloEnv
from expanded_othello.observation import Observation

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "This environment needs PettingZoo; run `pip install pettingzoo`, or `pip install '.[research]'` in "
        "the arena's checkout. OthelloEnv, BatchEnv, evaluate and the agents work without it.",
        name=error.name,
    ) from error

COLORS = {"black": BLACK, "white": WHITE}
AGENTS = {BLACK: "black", WHITE: "white"}
INT8, FLOAT32 = np.dtype(np.int8), np.dtype(np.float32)  # looked up once, and not at every move


class OthelloAECEnv(AECEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """Passes are automatic, so one agent may be selected twice in a row. The turn limit terminates.

    In place of all the rules it takes an OthelloEnv, as in the paper's toolkit, and plays by a copy of that.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "expanded_othello_v0",
        "render_modes": list(rendering.MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        board_size: BoardSize | OthelloEnv = 8,
        obstacles: Obstacles = None,
        win_cond: float = 1.01,
        n_turns: int | None = -1,
        turn_rule: str = "default",
        *,
        capture_through_obstacles: bool = False,
        share_of: str = "discs",
        k_from: float = 0.5,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        if render_mode is not None:
            rendering.check_mode(render_mode)
        self.render_mode = render_mode
        rules: dict[str, Any] = {
            "obstacles": obstacles,
            "win_cond": win_cond,
            "n_turns": n_turns,
            "turn_rule": turn_rule,
            "capture_through_obstacles": capture_through_obstacles,
            "share_of": share_of,
            "k_from": k_from,
        }
        if not isinstance(board_size, OthelloEnv):
            self._new_game = OthelloEnv(board_size, **rules)
        elif (
            OthelloEnv(board_size.board_size, **rules).environment
            == OthelloEnv(board_size.board_size).environment
        ):
            self._new_game = board_size.clone()
        else:
            raise TypeError("an OthelloEnv brings its own rules; give the others to it instead")
        self._rules = self._new_game.rules
        self._shape = self._new_game.board.shape
        self.board_height, self.board_width = self._new_game.board_size
        self._cells = self.board_height * self.board_width
        self.possible_agents = list(COLORS)
        self.observation_spaces = {agent: spaces.Box(0, 1, self._shape, np.float32) for agent in COLORS}
        self.action_spaces: dict[str, Any] = {agent: spaces.Discrete(self._cells) for agent in COLORS}
        self._start()

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[Planes, dict[str, Any]]:
        """Returns the first mover's observation and info. The game has no chance for `seed` to fix."""
        self._start()
        if self.render_mode == "human":
            self.render()
        return self.observe(self.agent_selection), self.infos[self.agent_selection]

    def _start(self) -> None:
        self.agents = list(COLORS)
        self.rewards = dict.fromkeys(COLORS, 0)
        self._cumulative_rewards = dict.fromkeys(COLORS, 0)
        self.terminations = dict.fromkeys(COLORS, False)
        self.truncations = dict.fromkeys(COLORS, False)
        self._skip_agent_selection = None
        self.winner: int | None = None
        self._enter(self._rules.start())

    def _enter(self, position: Position) -> None:
        self._position = position
        self.current_player = player = position.player
        self.agent_selection = AGENTS[player]
        black, white = np.zeros(self._cells, INT8), np.zeros(self._cells, INT8)
        write_mask(position, black if player == BLACK else white)
        self._masks = {"black": black, "white": white}
        self.infos = {"black": {"action_mask": black}, "white": {"action_mask": white}}
        if position.is_over:
            self.winner = winner = position.winner()
            self.rewards = {agent: winner * color for agent, color in COLORS.items()}
            self._cumulative_rewards = dict(self.rewards)
            self.terminations = dict.fromkeys(COLORS, True)

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def step(self, action: Any) -> None:
        """None passes, and an illegal action changes nothing. After the end any action retires an agent."""
        if self.winner is not None:
            if self.agents:
                self._was_dead_step(None)
            return
        if action is None:
            after = self._position.lose_turn()
        else:
            if type(action) is not int:
                action = whole_number("an action, row * board_width + col,", action)
            try:
                after = self._position.play(action)
            except (ValueError, OverflowError):
                return
        self._enter(after)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Planes:
        """A new array: this agent's discs, the other's and the obstacles."""
        observation = Observation(self._shape, FLOAT32)
        write_planes(self._position, COLORS[agent], observation)
        observation.action_mask = self._masks[agent]
        return observation

    def last(self, observe: bool = True) -> tuple[Planes | None, int, bool, bool, dict[str, Any]]:
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        if self.agents:
            reward, info = self._cumulative_rewards[agent], self.infos[agent]
            return observation, reward, self.terminations[agent], self.truncations[agent], info
        # A loop that looks after each step also looks after both agents have retired.
        return (
            observation,
            (self.winner or 0) * COLORS[agent],
            True,
            False,
            {"action_mask": self._masks[agent]},
        )

    @property
    def position(self) -> Position:
        return self._position

    def snapshot(self) -> OthelloEnv:
        """A copy of the game as it stands, to search from or to show to an agent's `select_action`."""
        game = self._new_game.clone()
        game.position = self._position
        return game

    def render(self) -> rendering.Rendering:
        return self.snapshot().render(self.render_mode or "human")

    def close(self) -> None:
        """There is no window or process to release."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_rules": None, "_position": self.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        game = state["_position"]
        self.__dict__.update(state, _rules=game.rules, _position=game.position)
