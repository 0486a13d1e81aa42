"""A person's games on a board whose rule they have to guess."""

import math
import random
from dataclasses import dataclass, field

from arena_client.engine import Position
from arena_client.environment import Environment
from arena_client.play.random_mover import agent_color

MAX_GAMES = 200
NEAR_ENOUGH = 0.05


class NotNow(Exception):
    """The message says what can be done instead."""


@dataclass(frozen=True)
class Outcome:
    my_color: int
    winner: int
    black_discs: int
    white_discs: int


@dataclass
class Mystery:
    """Between two steps it is the person's turn, or the game is over."""

    environment: Environment
    game: int = 0
    actions: list[int] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    steps: int = 0
    guess: float | None = None

    @property
    def color(self) -> int:
        return agent_color(self.game)

    @property
    def position(self) -> Position:
        position = self.environment.rules.start()
        for action in self.actions:
            position = position.play(action)
        return position

    @property
    def is_guessed(self) -> bool:
        """The guess must be near K and on its side of 0.5. All K above 1 are one rule, as are all below 0."""
        if self.guess is None or (self.guess - 0.5) * (self.environment.k - 0.5) <= 0:
            return False
        guess, k = (min(max(value, 0), 1) for value in (self.guess, self.environment.k))
        return round(abs(guess - k), 9) <= NEAR_ENOUGH

    def begin(self) -> None:
        self._play_on(self.position, for_both=False)

    def move(self, action: int) -> None:
        position = self._going()
        if action not in position.moves():
            raise NotNow(f"{action} is not a legal move; the legal ones are {position.moves()}.")
        self.actions.append(action)
        self._play_on(position.play(action), for_both=False)

    def finish(self) -> None:
        self._play_on(self._going(), for_both=True)

    def next_game(self) -> None:
        if not self.position.is_over:
            raise NotNow("This game is not over; finish it first.")
        if len(self.outcomes) >= MAX_GAMES:
            raise NotNow(f"A mystery has {MAX_GAMES} games at most; make your guess.")
        self.game, self.actions = self.game + 1, []
        self.begin()

    def make_guess(self, k: float) -> None:
        if not math.isfinite(k):
            raise NotNow("K is a number, such as 0.6.")
        self.guess = k

    def _going(self) -> Position:
        if (position := self.position).is_over:
            raise NotNow("This game is over; start the next, or make your guess.")
        return position

    def _play_on(self, position: Position, *, for_both: bool) -> None:
        while not position.is_over and (for_both or position.player != self.color):
            self.actions.append(random.choice(position.moves()))
            position = position.play(self.actions[-1])
        if position.is_over:
            self.outcomes.append(Outcome(self.color, self.environment.winner(position), *position.counts()))
