from typing import Literal

from pydantic import Field

from arena_gateway.models.base import Model, Tally
from arena_gateway.models.competition import Environment, Letter


class Rung(Model):
    opponent: str
    worth: int


class Gauntlet(Model):
    environments: list[Environment] = Field(description="Empty while the gauntlet is closed.")
    rungs: list[Rung]
    games_a_match: int = Field(description="In each environment.")
    grades: list[Letter] = Field(description="From the best down.")


class RungRecord(Tally):
    pass  # the API's schema has this name


class RungResult(Rung):
    result: Literal["won", "drawn", "lost", "fault", "not reached"]
    record: RungRecord | None = Field(
        None, description="The frozen agent's games, over all the environments."
    )
    won_since_percent: int | None = Field(None, description="Won at this checkpoint, and at every later one.")
    points: float


class GauntletScore(Model):
    points: float = Field(description="Up to 120.")
    grade: str
    rungs: list[RungResult]
