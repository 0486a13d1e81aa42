from datetime import datetime

from pydantic import Field

from arena_client import environment
from arena_client.engine import SHARES
from arena_gateway.models.base import Model


class Environment(Model):
    id: str
    board: list[str]
    k: float
    turn_limit: int | None = None
    capture_through_obstacles: bool
    turn_rule: str
    share_of: str = Field("discs", description="What K is a share of.", json_schema_extra={"enum": [*SHARES]})
    k_from: float = Field(0.5, description="The winner's share lies strictly between this and K.")
    baseline_games: int | None = None
    target_win_rate: float | None = None

    def playable(self) -> environment.Environment:
        """The kit's, which the charts, the replays and the rules' wording take."""
        return environment.Environment(**self.model_dump())


class StaffTier(Model):
    name: str
    environments: list[Environment]


class Environments(Model):
    practice: list[Environment]
    ladder: list[Environment]
    final: list[Environment] = Field(description="Empty until staff reveal the final.")
    staff_made: list[StaffTier]


class Deadline(Model):
    last_second: datetime = Field(
        description="An upload that arrives at any point in this second is in time."
    )
    local: str = Field(description="The same second, in the time zone that staff named.")
    passed: bool


class OwnDeadline(Model):
    deadline: Deadline | None = None
    extended: bool
    ended_by_final: bool
    late_until: Deadline | None = Field(None, description="The end of the late period, if there is one.")
    section: str = Field(description="Set where your section has a deadline of its own.")

    @property
    def is_over(self) -> bool:
        end = self.late_until or self.deadline
        return end is not None and end.passed


class Letter(Model):
    name: str
    lowest: float = Field(description="The lowest score that earns it.")


class Terms(Model):
    course_name: str
    announcement: str
    closed: bool = Field(
        description="A closed competition takes no uploads or runs, and its replays are open."
    )
    limits: dict[str, int | float]
    runs_per_week: int
    deadline: Deadline | None = Field(None, description="For uploads, by everyone who has no extension.")
    uploads_ended_at: datetime | None = Field(
        None,
        description="When the final started, which ends uploads for everyone who has no later extension.",
    )
    late_days: int = Field(description="For so many days after the deadline an upload still counts.")
    late_penalty: float = Field(description="The points that each of those days costs, once it has begun.")
    sae_weight: float = Field(description="SAE's share of a grade. The final fixes it when it starts.")
    letters: list[Letter] = Field(description="From the best down.")
