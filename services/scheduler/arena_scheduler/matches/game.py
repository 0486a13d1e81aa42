"""One game under a time control."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from arena_client.engine import Position
from arena_client.environment import Environment
from arena_client.play.games import ILLEGAL_MOVES, LOST_TURN, OUT_OF_TIME, PLAYED_OUT, scored_winner
from arena_scheduler.matches.time_control import TimeControl

GAME_TIME, RESIGNED, FAULT, BOTH_FAULTED = "game_time", "resigned", "fault", "both_faulted"


class Turn(NamedTuple):
    color: int
    action: int
    seconds: float


@dataclass(frozen=True)
class TimedGame:
    environment: Environment
    control: TimeControl
    illegal_moves: int  # this many lose the game
    untimed: int = 0  # the colour that has no clock, if any
    turns: tuple[Turn, ...] = ()
    ending: str | None = None
    winner: int = 0

    @cached_property
    def position(self) -> Position:
        position = self.environment.rules.start()
        for action in self.actions:
            position = position.lose_turn() if action == LOST_TURN else position.play(action)
        return position

    @property
    def actions(self) -> list[int]:
        return [turn.action for turn in self.turns]

    @property
    def placements(self) -> list[int]:
        return [action for action in self.actions if action != LOST_TURN]

    @property
    def mover(self) -> int:
        return 0 if self.ending else self.position.player

    @property
    def allowed(self) -> float:
        """The time that the mover may take for this turn, if it has a clock."""
        return self.control.move + self.reserve(self.mover)

    def times(self, color: int) -> list[float]:
        return [turn.seconds for turn in self.turns if turn.color == color]

    def reserve(self, color: int) -> float:
        return self.control.reserve_after(self.times(color))

    def is_late(self, seconds: float) -> bool:
        return self.mover != self.untimed and seconds > self.allowed

    def after(self, action: int, seconds: float) -> Self:
        """`action` is legal, or LOST_TURN."""
        if self.is_late(seconds):
            return self.given_up(OUT_OF_TIME, seconds)
        game = self._with(action, seconds)
        if game._lost_turns(self.mover) >= self.illegal_moves:
            return game._ended(ILLEGAL_MOVES, -self.mover)
        if game.position.is_over:
            return game._ended(PLAYED_OUT, self.environment.winner(game.position))
        if sum(turn.seconds for turn in game.turns) >= self.control.game:
            return game._ended(GAME_TIME, self.environment.winner(game.position))
        return game

    def given_up(self, ending: str, seconds: float) -> Self:
        """The mover loses. Its last turn's time is recorded like any other's."""
        return self._with(LOST_TURN, min(seconds, self.allowed))._ended(ending, -self.mover)

    def forfeited(self, colors: set[int]) -> Self:
        return self._ended(FAULT if len(colors) == 1 else BOTH_FAULTED, -sum(colors))

    def _with(self, action: int, seconds: float) -> Self:
        turn = Turn(self.mover, action, 0 if self.mover == self.untimed else seconds)
        return replace(self, turns=(*self.turns, turn))

    def _lost_turns(self, color: int) -> int:
        return sum(turn.color == color and turn.action == LOST_TURN for turn in self.turns)

    def _ended(self, ending: str, winner: int) -> Self:
        if ending != FAULT:  # as in a league round, a fault loses whatever the other side did
            winner = scored_winner(winner, self._lost_turns)
        return replace(self, ending=ending, winner=winner)
