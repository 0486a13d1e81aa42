from datetime import datetime
from typing import Any, Literal

from pydantic import Field, model_validator

from arena_client.play.faults import FaultKind
from arena_gateway.models.base import Model, Page


class Finding(Model):
    severity: Literal["rejected", "warning", "note"]
    file: str
    line: int = Field(description="0 where the finding is about the whole file.")
    message: str
    remedy: str
    excerpt: str = Field(description="The source around the line.")
    excerpt_line: int = Field(description="The number of the first line of the excerpt.")


class BoardResult(Model):
    passed: bool
    moves: int
    mean_reached: float = Field(description="Seconds a move.")
    mean_allowed: float
    fault: FaultKind | None = None
    problem: str


class BoardReport(BoardResult):
    preset: int


class OddBoardReport(BoardResult):
    odd_board: str = Field(description="The board's id, such as smoke-9x9.")


class SmokeReport(Model):
    passed: bool
    problem: str
    warnings: list[str]
    boards: list[BoardReport] = Field(description="The presets, which are played first.")
    odd_boards: list[OddBoardReport] = Field(description="The boards with an odd side, which are no presets.")
    traceback: str = Field(description="From the first board that failed, if the agent raised an exception.")
    output: str = Field(description="The end of what else the agent wrote on that board.")

    @model_validator(mode="before")
    @classmethod
    def _list_odd_boards_apart(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Programs, older kits among them, look up each of `boards` by its preset."""
        return {
            "odd_boards": [board for board in fields["boards"] if board.get("odd_board")],
            **fields,
            "boards": [board for board in fields["boards"] if not board.get("odd_board")],
        }


class Submission(Model):
    id: int
    status: Literal["testing", "passed", "failed"] = Field(
        description="Testing is the screen and the smoke test."
    )
    late: bool = Field(
        description="It arrived after your deadline as that is now, so the final does not take it."
    )
    days_late: int = Field(description="How many days of the late period had begun when it arrived.")
    arena_failed: bool = Field(description="It failed only because the arena could not test it.")
    active: bool
    may_be_active: bool = Field(description="It has passed, and any warnings are acknowledged.")
    acknowledged: bool
    needs_answer: bool = Field(description="Staff have asked you a question about it.")
    handle: str
    filename: str
    created_at: datetime
    findings: list[Finding]
    smoke: SmokeReport | None = None
    blocker: str | None = Field(None, description="Why it cannot enter a round now.")


class Faults(Model):
    round_id: int = Field(description="The last run or published round that it finished, or 0.")
    is_run: bool
    count: int = Field(description="The environments in which it faulted.")
    environments: int


class Remark(Model):
    kind: Literal["question", "answer"]
    text: str
    at: datetime


class Questions(Model):
    notes: list[Remark] = Field(description="Oldest first.")


class Answer(Model):
    text: str = Field(min_length=1, max_length=4000, description="Up to 2,000 characters.")


class Submissions(Model):
    submissions: list[Submission]
    page: Page
    active: Submission | None = Field(None, description="Your active upload, whichever page it is on.")
