from pydantic import Field

from arena_gateway.models.base import Model, Page, PageQuery
from arena_gateway.models.rounds import RoundSummary


class RoundsQuery(PageQuery):
    kind: str = Field("", max_length=100)


class OutputQuery(Model):
    handle: str = Field(min_length=1, max_length=100)
    environment: str = Field("", max_length=100)


class StaffRound(RoundSummary):
    started_by: str
    rerun_of: int | None = None
    rerun_id: int | None = None
    sandbox: str | None = None
    sandbox_wait: str | None = None
    worker_wait: str | None = None
    waits_for_speed: bool = False
    is_run: bool
    is_rerun: bool
    has_standings: bool
    is_publishable: bool

    @property
    def may_be_published(self) -> bool:
        return self.is_publishable and self.status == "finished" and not self.published

    @property
    def name(self) -> str:
        names = {
            "scored": "scored run",
            "league": "league round",
            "rerun": "re-run",
            "references": "reference agents",
        }
        return "dry run" if self.dry_run else "final" if self.is_final else names.get(self.kind, self.kind)


class StaffRounds(Model):
    rounds: list[StaffRound]
    page: Page
