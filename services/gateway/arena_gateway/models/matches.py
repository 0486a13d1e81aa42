from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from arena_gateway.models.base import MAX_NUMBER, Model, Page, Tally
from arena_gateway.models.competition import Environment
from arena_gateway.models.play import BoardView

Step = Literal["start", "move", "resign", "leave"]
Ending = Literal[
    "played_out", "illegal_moves", "out_of_time", "game_time", "resigned", "fault", "both_faulted"
]


class Rating(Model):
    rank: int
    handle: str
    rating: float
    games: int
    opponents: int
    qualifies: bool = Field(description="It would be in a playoff that started now.")


class Ratings(Model):
    ratings: list[Rating]
    page: Page
    least_games: int
    least_opponents: int


class MatchSummary(Model):
    id: int
    kind: Literal["playoff", "challenge", "friendly"]
    status: Literal["queued", "running", "halted", "finished", "cancelled"]
    created_at: datetime
    agents: list[str] = Field(description="The best-rated first.")
    person: str | None = Field(None, description="Who is playing the agent now.")
    people: list[str] = Field(description="The person who was named first, and the backups.")
    time_control: str
    is_casual: bool = Field(description="It has no winner and no arbiter, and its person has no clock.")
    has_backups: bool = Field(description="Staff can put a backup in its person's place.")

    @property
    def is_over(self) -> bool:
        return self.status in ("finished", "cancelled")


class MatchList(Model):
    matches: list[MatchSummary]


class MatchGame(Model):
    id: int
    number: int
    environment: str
    black: str
    white: str
    person_color: Literal[1, 0, -1] = Field(description="0 between two agents.")
    status: Literal["scheduled", "ready", "playing", "over", "void"] = Field(
        description="A scheduled game waits for its person, and a ready one for its agents."
    )
    ending: Ending | None = None
    winner: Literal[1, 0, -1]
    moves: int = Field(description="Placements, by both sides.")
    replays: int = Field(description="How often it has been begun again.")


class MatchStanding(Tally):
    handle: str
    is_person: bool
    points: float
    mean_moves: float | None = Field(None, description="Over its wins and draws.")
    seconds: float = Field(description="Of thinking, in finished games.")


class Clock(Model):
    move_seconds: float = Field(description="What is left of this move's time.")
    reserve_seconds: float


class ShownGame(Model):
    game: MatchGame
    board: BoardView
    actions: list[int] = Field(description="Every turn. -1 is one that placed nothing.")
    mover: Literal[1, 0, -1] = Field(description="0 unless it is being played.")
    black_clock: Clock | None = Field(None, description="A friendly's person has none.")
    white_clock: Clock | None = None
    environment: Environment | None = Field(None, description="Missing while K is secret.")
    steps: list[Step] = Field(description="What you may do now.")
    next_id: int | None = Field(
        None, description="Between games the last one is shown, and this is the one to start."
    )


class Match(Model):
    match: MatchSummary
    standings: list[MatchStanding] = Field(description="The first has won a finished playoff or challenge.")
    games: list[MatchGame]
    shown: ShownGame


class MatchQuery(Model):
    game: int = Field(
        0, ge=0, le=MAX_NUMBER, description="The number of the game to show. 0 is the present one."
    )
    turn: int | None = Field(
        None, ge=0, le=MAX_NUMBER, description="Shows its board after only so many turns."
    )


class MatchStep(Model):
    step: Step
    game_id: int = Field(
        ge=0, le=MAX_NUMBER, description="The shown game's id, or its next_id to start that."
    )
    turns: int = Field(ge=0, le=MAX_NUMBER, description="How many actions it had when you last saw it.")
    action: int | None = Field(None, ge=0, le=255, description="For a move.")

    @model_validator(mode="after")
    def _a_move_has_an_action(self) -> Self:
        if (self.step == "move") != (self.action is not None):
            raise ValueError("Give an action with a move, and with no other step.")
        return self


class ReplayOrder(Model):
    game: int = Field(ge=1, le=MAX_NUMBER, description="Its number.")
    reason: str = Field(min_length=1, max_length=500)


class LoggedTurn(Model):
    color: Literal[1, -1]
    action: int
    seconds: float
    reserve_seconds: float | None = Field(None, description="The mover's, afterwards.")


class LoggedGame(Model):
    game: MatchGame
    cols: int
    started_at: datetime | None = None
    changed_at: datetime
    turns: list[LoggedTurn]
    voided_by: str | None = Field(None, description="Missing where the arena did it.")
    void_reason: str | None = None


class MatchLog(Model):
    match: MatchSummary
    entries: list[LoggedGame]


class Opponent(Model):
    id: int
    handle: str
    playoff_id: int | None = Field(None, description="Its code is as it was in this playoff.")
    environments: list[Environment]
    time_control: str = Field(description="The agent's. You have no clock.")


class Opponents(Model):
    opponents: list[Opponent]
    friendlies: list[MatchSummary] = Field(description="Your latest, newest first.")


class NewFriendly(Model):
    opponent_id: int = Field(ge=1, le=MAX_NUMBER)
    environment: str = Field(max_length=100, description="The id of one of the opponent's.")
