from pydantic import Field, computed_field

from arena_gateway.models.base import MAX_NUMBER, Model, Page, PageQuery, Tally
from arena_gateway.models.rounds import RoundSummary, Standing


class LeagueQuery(Model):
    round: int = Field(default=0, ge=0, le=MAX_NUMBER, description="0 is the newest published round.")


class StandingsQuery(LeagueQuery, PageQuery):
    per_page: int = Field(default=50, ge=1, le=100)


class HeadToHeadQuery(LeagueQuery, PageQuery):
    per_page: int = Field(default=40, ge=1, le=100, description="Of the rows, and of the columns.")
    opponents_page: int = Field(default=1, ge=1, le=1_000_000, description="The page of the columns.")


class LeaguePage(Model):
    round: RoundSummary | None = Field(None, description="Null before any round is published.")
    page: Page


class Leaderboard(LeaguePage):
    standings: list[Standing]
    own: Standing | None = Field(None, description="Your row, whichever page it is on.")


class RankedEntrant(Model):
    rank: int
    handle: str


class GameRecord(Tally):
    """With the games that a fault forfeited."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses


class HeadToHeadRow(RankedEntrant):
    records: list[GameRecord] = Field(description="One for each of `opponents`; no games against itself.")


class HeadToHead(LeaguePage):
    rows: list[HeadToHeadRow]
    opponents: list[RankedEntrant]
    opponents_page: Page


class ConditionResult(GameRecord):
    condition: str
    environments: int
    sae: float


class BreakdownRow(RankedEntrant):
    conditions: list[ConditionResult] = Field(description="Those that the round has an environment of.")


class Breakdown(LeaguePage):
    rows: list[BreakdownRow]


class PublishedRounds(Model):
    rounds: list[RoundSummary]
    page: Page
