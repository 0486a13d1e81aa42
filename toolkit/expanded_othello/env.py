"""The plain environment: a board that its callers may read, write and search from."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import arena_engine
from arena_client.engine import BLACK, WHITE
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.games import scored_winner
from expanded_othello import rendering
from expanded_othello.arguments import (
    BoardSize,
    Move,
    Obstacles,
    Planes,
    also_named,
    empty_board,
    engine_rules,
    environment_of,
    whole_number,
)
from expanded_othello.players import player_of

LOSING_ILLEGAL_MOVES = Limits().illegal_moves
ILLEGAL_MOVE_WARNING = (
    "An agent chose an illegal move or passed with a move to make. That loses the turn and turns "
    f"a win into a draw, and {LOSING_ILLEGAL_MOVES} in one game lose it."
)


class OthelloEnv:
    """`board`, `current_player`, `turn` and the rules are the whole state, and all may be assigned.

    Nothing passes by itself: where `valid_moves()` is empty, set `current_player`. Only `is_done` and
    `position` look at the turn limit.
    """

    def __init__(
        self,
        board_size: BoardSize = 8,
        obstacles: Obstacles = None,
        turn_rule: str = "default",
        win_cond: float = 1.01,
        n_turns: int | None = -1,
        *,
        capture_through_obstacles: bool = False,
        share_of: str = "discs",
        k_from: float = 0.5,
    ) -> None:
        self._board = empty_board(board_size, obstacles)
        self.turn_rule = turn_rule
        self.win_cond = win_cond
        self.n_turns = n_turns
        self.capture_through_obstacles = capture_through_obstacles
        self.share_of = share_of
        self.k_from = k_from
        self._start()

    def _start(self) -> None:
        self.position = self.rules.start()
        self._player = BLACK

    def reset(self) -> Planes:
        """Starts again, with the same obstacles, and returns black's view."""
        self._start()
        return self.get_board()

    @property
    def board(self) -> Planes:
        """Black's discs, white's and the obstacles. `step` changes this array in place."""
        return self._board

    @board.setter
    def board(self, planes: ArrayLike) -> None:
        board = np.require(planes, np.float32, ["C", "A", "W", "E"])
        if board.shape != self._board.shape:
            raise ValueError(f"board must have the shape {self._board.shape}, not {board.shape}")
        self._board = board

    @property
    def board_height(self) -> int:
        return int(self._board.shape[1])

    @property
    def board_width(self) -> int:
        return int(self._board.shape[2])

    @property
    def board_size(self) -> tuple[int, int]:
        return self.board_height, self.board_width

    @property
    def obstacles(self) -> list[Move]:
        return [(row, col) for row, col in np.argwhere(self._board[2]).tolist()]

    @property
    def current_player(self) -> int:
        return self._player

    @current_player.setter
    def current_player(self, player: int) -> None:
        if player not in (BLACK, WHITE):
            raise ValueError(f"current_player is 1 (black) or -1 (white), not {player!r}")
        self._player = int(player)

    @property
    def consecutive_count(self) -> int:
        """1 while a side's second move in a row is due, under `fewer_consecutive`, and otherwise 0."""
        return int(self._repeater == self._player)

    @consecutive_count.setter
    def consecutive_count(self, count: int) -> None:
        self._repeater = self._player if count else 0

    @property
    def rules(self) -> arena_engine.Rules:
        return engine_rules(*self._rule_arguments)

    @property
    def environment(self) -> Environment:
        """The board and the rules, as the kit has them."""
        return environment_of(*self._rule_arguments)

    @property
    def _rule_arguments(self) -> tuple[Any, ...]:
        return (
            self._board.shape[1:],
            self._board[2].tobytes(),
            self.win_cond,
            self.n_turns,
            self.turn_rule,
            self.capture_through_obstacles,
            self.share_of,
            self.k_from,
        )

    @property
    def position(self) -> arena_engine.Position:
        """The game as the engine sees it, where a side with no move has already passed."""
        return self._position_for(self._player, self.turn)

    @position.setter
    def position(self, position: arena_engine.Position) -> None:
        arena_engine.write_planes(position, BLACK, self._board)
        self._player = position.player
        self.turn = position.placements
        # Whose second move in a row is due, under fewer_consecutive; 0 for nobody's.
        self._repeater = position.player if position.repeating else 0

    def _position_for(self, player: int, turn: int) -> arena_engine.Position:
        return arena_engine.read_planes(self.rules, self._board, player, turn, self._repeater == player)

    def valid_moves(self, player: int | None = None) -> list[Move]:
        """Row by row, for the current player unless another is named."""
        player = self._player if player is None else whole_number("player", player)
        position, cols = self._position_for(player, 0), self.board_width
        return [divmod(action, cols) for action in position.moves()] if position.player == player else []

    @also_named(x="row", y="col")
    def is_valid_move(self, row: int, col: int, player: int | None = None) -> bool:
        return (row, col) in self.valid_moves(player)

    @also_named(x="row", y="col")
    def step(self, row: int, col: int) -> bool:
        """Places a disc and hands the turn over. An illegal move changes nothing and returns False."""
        player, cols = self._player, self.board_width
        position, col = self._position_for(player, 0), whole_number("col", col)
        action = whole_number("row", row) * cols + col
        if position.player != player or not 0 <= col < cols or action not in position.moves():
            return False
        after = position.play(action)
        arena_engine.write_planes(after, BLACK, self._board)
        self._repeater = player if after.repeating else 0
        self._player = self._repeater or -player
        self.turn += 1
        return True

    def is_done(self) -> bool:
        return self.position.is_over

    def get_winner(self) -> int:
        """1, -1, or 0 for a draw. Before the end, the board is judged as it stands."""
        return self.position.winner()

    def get_board(self) -> Planes:
        """A new array: the mover's discs, the other side's and the obstacles."""
        return self._board.copy() if self._player == BLACK else self._board.take((1, 0, 2), axis=0)

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _board=self._board.copy())
        return twin

    __copy__ = clone

    @also_named(x="row", y="col")
    def get_next_state(self, row: int, col: int) -> Self:
        """A clone that has made the move."""
        after = self.clone()
        after.step(row, col)
        return after

    @also_named(agent_black="black", agent_white="white")
    def play_game(self, black: object, white: object) -> int:
        """Plays on to the end, or plays a new game if this one is over, and returns the winner."""
        if self.is_done():
            self.reset()
        players, illegal = {BLACK: player_of(black), WHITE: player_of(white)}, {BLACK: 0, WHITE: 0}
        while not (position := self.position).is_over:
            color = self.current_player = position.player
            move = players[color](self)
            if move is not None and self.step(*move):
                continue
            warnings.warn(ILLEGAL_MOVE_WARNING, stacklevel=2)
            illegal[color] += 1
            if illegal[color] == LOSING_ILLEGAL_MOVES:
                return scored_winner(-color, illegal.__getitem__)
            self.position = position.lose_turn()
        return scored_winner(self.get_winner(), illegal.__getitem__)

    def render(self, mode: str = "human") -> rendering.Rendering:
        return rendering.render(self._view(), mode)

    def __str__(self) -> str:
        return rendering.text(self._view())

    def _view(self) -> rendering.View:
        if self.is_done():
            return rendering.View(self._board, self._player, [], self.get_winner())
        return rendering.View(self._board, self._player, self.valid_moves(), None)
