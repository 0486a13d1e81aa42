from typing import Literal

from pydantic import Field

from arena_client.limits import CHECKPOINT_PERCENTS
from arena_client.play.faults import FaultKind
from arena_gateway.models.base import Model, Page, PageQuery
from arena_gateway.models.competition import Environment


class GameQuery(PageQuery):
    environment: str = Field(default="", max_length=100, description="An environment's id.")
    entrant: str = Field(default="", max_length=100, description="A handle that played, with either colour.")
    opponent: str = Field(default="", max_length=100, description="The handle on the other side.")
    kind: Literal["league", "evaluation"] | None = None
    checkpoint: int | None = Field(
        default=None, ge=0, le=len(CHECKPOINT_PERCENTS) - 1, description="Only this one's evaluation games."
    )


class GameRound(Model):
    id: int
    kind: Literal["scored", "league", "match"]
    checkpoints: list[int] = Field(description="The self-play games before each checkpoint.")


class GameSide(Model):
    handle: str | None = Field(None, description="The random mover has none.")
    discs: int
    illegal_moves: int
    seconds: float
    fault: FaultKind | None = Field(
        None, description="A fault elsewhere in this environment, by which the game earned this side nothing."
    )


class GameSummary(Model):
    id: int
    environment: str
    black: GameSide
    white: GameSide
    checkpoint: int | None = Field(None, description="From 0. A league game has none.")
    number: int = Field(description="Within its checkpoint or its pairing, from 0.")
    winner: Literal[1, 0, -1] = Field(description="As scored: 1 for black, -1 for white, 0 for a draw.")
    ending: Literal["played_out", "illegal_moves", "out_of_time"]


class Games(Model):
    round: GameRound
    games: list[GameSummary]
    page: Page
    environments: list[str] = Field(description="All of the round's, whatever the filters.")
    entrants: list[str] = Field(description="All of the round's, whatever the filters.")


class Replay(Model):
    round: GameRound
    game: GameSummary
    environment: Environment
    actions: list[int] = Field(
        description="Every turn but the passes: row * cols + col, or -1 for one lost to an illegal move."
    )
