from typing import Literal, Self

from pydantic import Field, model_validator

from arena_gateway.models.base import MAX_NUMBER, Model
from arena_gateway.models.competition import Environment


class BoardView(Model):
    rows: list[str] = Field(description="Of B, W, . for an empty cell, and # for an obstacle.")
    legal: list[int] = Field(description="The actions, row * cols + col, that you may take now.")
    placed: int | None = Field(None, description="The last placement.")


class MysteryOutcome(Model):
    my_color: Literal[1, -1]
    winner: Literal[1, 0, -1]
    black_discs: int
    white_discs: int


class MysteryAnswer(Model):
    environment: Environment
    guess: float
    right: bool = Field(description="On the same side of 0.5 as K, and within 0.05.")
    games: int = Field(description="How many were finished before the guess.")


class Mystery(Model):
    secret: str = Field(description="Whoever has it may play.")
    steps: int
    board: BoardView
    my_color: Literal[1, -1] = Field(description="In the present game: 1 is black.")
    outcomes: list[MysteryOutcome]
    games_left: int = Field(description="After the present one.")
    answer: MysteryAnswer | None = Field(None, description="Only after the guess.")


class MysteryStep(Model):
    """Give exactly one of action, finish, next_game and guess."""

    steps: int = Field(ge=0, le=MAX_NUMBER, description="The mystery's, as you last saw it.")
    action: int | None = Field(None, ge=0, le=255)
    finish: bool | None = Field(None, description="Plays the rest of this game at random.")
    next_game: bool | None = None
    guess: float | None = Field(None, ge=-1, le=2, description="K. It ends the mystery.")

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        given = [self.action is not None, self.finish is True, self.next_game is True, self.guess is not None]
        if given.count(True) != 1:
            raise ValueError("Give exactly one of action, finish, next_game and guess.")
        self.finish, self.next_game = self.finish or None, self.next_game or None
        return self
